"""What is wrong with a spec, and where."""

from collections import Counter
from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

from dialogue.core.errors import DialogueError
from dialogue.core.limits import DIAGNOSTICS
from dialogue.core.names import listed, nearest
from dialogue.core.notation import printable


class Source(Struct, frozen=True):
    name: str
    text: str
    within: tuple[str, ...] = ()  # the embeddings that lead to it from the main spec


class Place(Struct, frozen=True):
    source: Source
    start: int
    end: int

    @property
    def line(self) -> int:
        return self.source.text.count("\n", 0, self.start) + 1


class Diagnostic(Struct, frozen=True):
    severity: Literal["error", "warning"]
    code: str
    file: str
    line: int
    column: int
    length: int
    source: str  # the line itself
    cause: str
    suggestion: str

    def __str__(self) -> str:
        skipped = max(0, self.column - 120)
        shown = self.source[skipped : self.column + 120].replace("\t", " ")
        indent = len(printable(shown[: self.column - 1 - skipped]))
        return (
            f"{printable(self.file)}:{self.line}:{self.column}: {self.severity}: {printable(self.cause)}\n"
            f"    {printable(shown)}\n"
            f"    {' ' * indent}{'^' * min(self.length, 120)}\n"
            f"  {printable(self.suggestion)}"
        )


class SpecError(DialogueError):
    """A spec with mistakes. `diagnostics` has them all."""

    def __init__(self, diagnostics: list[Diagnostic]) -> None:
        super().__init__("\n\n".join(map(str, diagnostics)))
        self.diagnostics = diagnostics


class Diagnostics:
    def __init__(self) -> None:
        self._found: dict[tuple[str, int, str], Diagnostic] = {}
        self._kept: Counter[str] = Counter()
        self.errors = 0  # raised so far, repeats included: it tells whether a step went well

    def error(self, place: Place, code: str, cause: str, suggestion: str) -> None:
        self.errors += 1
        self._add("error", place, code, cause, suggestion)

    def warning(self, place: Place, code: str, cause: str, suggestion: str) -> None:
        self._add("warning", place, code, cause, suggestion)

    def unknown(self, place: Place, what: str, name: str, known: Iterable[str], otherwise: str = "") -> None:
        known = list(known) if self._kept["error"] < DIAGNOSTICS else []
        if near := nearest(name, known):
            otherwise = f"Did you mean {listed(near)}?"
        choice = f"Choose from {listed(known[:12])}." if known else "Declare it first."
        self.error(place, "unknown-name", f"there is no {what} called {name}", otherwise or choice)

    def all(self) -> list[Diagnostic]:
        return [self._found[key] for key in sorted(self._found)]

    def _add(self, severity: Literal["error", "warning"], place: Place, code: str, *words: str) -> None:
        key = place.source.name, place.start, code
        if key in self._found or self._kept[severity] == DIAGNOSTICS:
            return
        self._kept[severity] += 1
        text = place.source.text
        begin = text.rfind("\n", 0, place.start) + 1
        end = text.find("\n", place.start)
        line = text[begin : end if end >= 0 else None]
        column = place.start - begin + 1
        length = max(1, min(place.end - place.start, len(line) - column + 1))
        found = Diagnostic(severity, code, place.source.name, place.line, column, length, line, *words)
        self._found[key] = found
