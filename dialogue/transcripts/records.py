"""What every reader gives: records in batches, each with its line."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from msgspec import Struct

from dialogue.core.errors import DialogueError
from dialogue.core.notation import printable
from dialogue.referee.generation.packing import Packing

if TYPE_CHECKING:
    from dialogue.transcripts.findings import Report

Record: TypeAlias = dict[str, Any]


class Batch(Struct):
    """Records travel in batches so that the work for each stays in C, or in one tight loop."""

    records: list[Any]  # each a Record; or if there is a packing, one of its structs
    lines: Sequence[int]
    packing: Packing | None = None


class ReadError(Exception):
    """A reader's complaint. Whoever knows the file's name makes it a TranscriptError."""

    def __init__(self, line: int | None, cause: str) -> None:
        self.line, self.cause = line, cause


Skip: TypeAlias = Callable[[ReadError], object]
"""A reader calls this for a record that it cannot read, and goes on. It raises if it cannot go on."""


class TranscriptError(DialogueError):
    report: "Report | None" = None  # from `check`: what was found in all that could be read

    def __init__(self, file: str, line: int | None, cause: str) -> None:
        super().__init__(printable(f"{file}{'' if line is None else f':{line}'}: {cause}"))
        self.file, self.line, self.cause = file, line, cause

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.file, self.line, self.cause), {"report": self.report}
