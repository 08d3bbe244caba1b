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

    def locution(self, name: str) -> Locution | None:
        """The protocol's locution that the file calls by this name."""

    def is_header(self, cells: list[str]) -> bool:
        """Whether this row of a table names its columns."""

    def holds_locution(self, column: str) -> bool:
        """Whether a table's column of this name has each move's locution."""

    def holds_json(self, column: str) -> bool:
        """Whether it has a parameter of the type Json, in which a bare 1 is the number."""


class Source(Struct, kw_only=True):
    """The file that is being recognised or read."""

    suffix: str  # of its name, in lower case and with the dot
    head: list[str]  # its first lines that are neither blank nor comments; there is at least one
    words: Vocabulary
    skip: Skip  # call it with each record that cannot be read
    note: Note  # call it with a remark for the summary

    # Most formats have no use for the rest.
    named_format: str | None = None  # if the user named one
    dialect: str | None = None  # of ACL or KQML, if the user named one
    naming: Naming | None = None  # names the arguments of a move, where no protocol is given to do that
    packing: Packing | None = None  # structs that JSON decodes to faster than dicts; it may change as we read
    tells_text_from_numbers: bool = False  # a reader sets it if the file keeps "1" and 1 apart


class Target(Struct):
    """What a writer may need besides the moves."""

    locution: Callable[[str], Locution | None]
    tells_text_from_numbers: bool = True  # the moves came from a source that does

    def locution_of(self, move: Record) -> Locution | None:
        return self.locution(str(move["locution"]))


class Format(Struct, frozen=True):
    """`read` passes a bad record to the source's `skip`, and raises ReadError only if it cannot go on.

    `write` raises BadValue for a move that would not read back the same. If the format has only text,
    `scalars.py` finds the fields in which "1" and 1 would be confused.
    """

    name: str
    recognises: Callable[[Source], bool]
    read: Callable[[Iterable[Chunk], Source], Iterator[Batch]]
    write: Callable[[Iterable[Record], Target], Iterator[str]] | None = None
    of_messages: bool = False  # the records are ACL or KQML messages, which need not name their sender

    def __str__(self) -> str:
        return self.name
