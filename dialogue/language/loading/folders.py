"""Where the bundled specs are. The repository's `specs/` is installed as the package `dialogue.specs`."""

from importlib import import_module
from pathlib import Path

BUNDLED = Path(import_module("dialogue.specs").__path__[0])
EDITIONS = BUNDLED / "editions"
