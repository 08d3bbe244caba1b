"""A spec put together from its files."""

from msgspec import Struct

from dialogue.language.diagnostics import Source
from dialogue.language.parsing.syntax import Declaration


class RuleText(Struct, frozen=True, omit_defaults=True):
    """What one file adds to a fingerprint. It names other files by their keys."""

    lines: tuple[str, ...]
    extends: tuple[str, ...] = ()
    embeds: dict[str, str] = {}


class Spec(Struct):
    declarations: list[Declaration] = []
    broken: set[str] = set()  # names on lines that did not parse; their absence is not a second mistake
    sources: list[Source] = []  # each after those that it extends
    embedded: dict[str, "Spec"] = {}
    key: str = ""  # of the main file: a bundled spec's name, or a path
    files: dict[str, Source] = {}  # by their keys, those of embedded specs too
    texts: dict[str, RuleText] = {}  # of each file, by its key
    takeovers: dict[str, frozenset[str]] = {}  # the fingerprints that each file takes over from
    only_rules: bool = False  # whether all that is no part of its fingerprint was left out

    @property
    def own(self) -> list[Declaration]:
        """The declarations of the main file, without those that it inherits."""
        main = self.sources[-1]
        return [declaration for declaration in self.declarations if declaration.place.source == main]
