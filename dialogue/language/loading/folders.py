"""Where the bundled specs are. The repository's `specs/` is installed as the package `dialogue.specs`."""

from importlib.util import find_spec
from pathlib import Path

_installed = find_spec("dialogue.specs")
# Python run from the top of a clone imports `dialogue` from there, whether or not that is what was installed.
BUNDLED = (
    Path(_installed.origin).parent
    if _installed and _installed.origin
    else Path(__file__).parents[3] / "specs"
)
EDITIONS = BUNDLED / "editions"
