"""What `import dialogue` offers."""

from dialogue.api.checking import check
from dialogue.api.protocol import Protocol, import_aea, lint, load, loads, protocols

__all__ = ["Protocol", "check", "import_aea", "lint", "load", "loads", "protocols"]
