"""What every reader gives: records in batches, each with its line."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from msgspec import Struct

from dialogue.core.data import RepeatedKey
from dialogue.core.errors import DialogueError
from dialogue.core.notation import printable
from dialogue.referee.generation.packing import Packing

Record: TypeAlias = dict[str, Any]


class Batch(Struct):
    """Records travel in batches so that the work for each stays in C, or in one tight loop."""

    records: list[Any]  # each a Record; or if there is a packing, one of its structs
    lines: Sequence[int]
    packing: Packing | None = None

    def changed(self, change: Callable[[Any, int], list[Record]], skip: "Skip") -> "Batch":
        """With the moves that `change` makes of each record and its line. It may raise ReadError for one."""
        records, lines = [], []
        for record, line in zip(self.records, self.lines, strict=True):
            try:
                moves = change(record, line)
            except RepeatedKey as error:
                skip(ReadError(line, f"this record holds JSON text that {error}"))
            except ReadError as error:
                skip(error)
            else:
                records += moves
                lines += [line] * len(moves)
        return Batch(records, lines)


class ReadError(Exception):
    """A reader's complaint. Whoever knows the file's name makes it a TranscriptError."""

    def __init__(self, line: int | None, cause: str) -> None:
        self.line, self.cause = line, cause


Skip: TypeAlias = Callable[[ReadError], object]
"""A reader calls this for a record that it cannot read, and goes on. It raises if it cannot go on."""
Note: TypeAlias = Callable[[str], object]
"""Takes a remark for the summary."""


class TranscriptError(DialogueError):
    def __init__(self, file: str, line: int | None, cause: str) -> None:
        super().__init__(printable(f"{file}{'' if line is None else f':{line}'}: {cause}"))
        self.file, self.line, self.cause = file, line, cause

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.file, self.line, self.cause)
