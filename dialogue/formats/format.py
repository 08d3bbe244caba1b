"""What a format's module provides, and what it is given."""

from collections.abc import Callable, Iterable, Iterator
from typing import Protocol, TypeAlias

from msgspec import Struct

from dialogue.core.notation import Argument
from dialogue.core.protocol import Locution
from dialogue.formats.records import Batch, Note, Record, Skip
from dialogue.formats.text import Chunk
from dialogue.referee.generation.packing import Packing

Naming: TypeAlias = Callable[[str, list[Argument]], Record]
"""Gives each argument of a move in the papers' notation its name, or raises BadValue."""


class Vocabulary(Protocol):
    """What the protocol and the user's options say of a file's names."""

    def locution(self, name: str) -> Locution | None: ...

    def is_header(self, cells: list[str]) -> bool: ...

    def holds_locution(self, column: str) -> bool: ...

    def holds_json(self, column: str) -> bool: ...


class Source(Struct, kw_only=True):
    """The file that is being recognised or read."""

    suffix: str  # of its name, in lower case and with the dot
    head: list[str]  # its first lines that are neither blank nor comments; there is at least one
    words: Vocabulary
    skip: Skip
    note: Note
    named_format: str | None = None  # if the user named one
    dialect: str | None = None
    naming: Naming | None = None  # in place of the protocol's order of parameters
    packing: Packing | None = None  # structs that are quicker to decode; it may change between batches
    tells_text_from_numbers: bool = False  # a reader sets it if the file keeps "1" and 1 apart


class Target(Struct):
    """What a writer may need besides the moves."""

    locution: Callable[[str], Locution | None]
    tells_text_from_numbers: bool = True  # the moves came from a source that does

    def locution_of(self, move: Record) -> Locution | None:
        return self.locution(str(move["locution"]))


class Format(Struct, frozen=True):
    """`read` passes a bad record to the source's `skip`, and raises ReadError only if it cannot go on."""

    name: str
    recognises: Callable[[Source], bool]
    read: Callable[[Iterable[Chunk], Source], Iterator[Batch]]
    write: Callable[[Iterable[Record], Target], Iterator[str]] | None = None
    of_messages: bool = False  # it is an agent platform's, so a sender may be missing and any field may occur

    def __str__(self) -> str:
        return self.name
