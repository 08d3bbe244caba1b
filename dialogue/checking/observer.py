"""The one way to follow a check as it goes: for the stores, the minds, a page or a progress bar."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from msgspec import Struct

from dialogue.checking.findings import AboutEnd, AboutMove, Insincere, Report
from dialogue.formats.records import Batch, Record
from dialogue.referee.referee import Referee
from dialogue.referee.verdict import Verdict


class JudgedMove(Struct):
    """One move, or one receiver's copy of it, just after the referee has judged it."""

    file: str
    conversation: str | None
    number: int
    line: int
    move: Record
    verdict: Verdict
    referee: Referee


class JudgedBatch(Struct):
    """Moves of one protocol, all of which have been judged."""

    file: str
    batch: Batch
    numbers: Sequence[int]
    referees: Mapping[Any, Referee | None]  # by the conversations' ids, as the file writes them
    findings: list[AboutMove]


class EndedConversation(Struct):
    file: str
    conversation: str | None
    referee: Referee
    findings: list[AboutEnd]


class Observer:
    """Override what you need."""

    sees_each_move = False  # only then are `before_move` and `after_move` called, which slows the check
    sees_whole_log = True  # so the log cannot be shared out among processes

    def before_move(self, referee: Referee, move: Record) -> None:
        pass

    def after_move(self, judged: JudgedMove) -> Iterable[Insincere]:
        """It may add findings of its own."""
        return ()

    def after_batch(self, judged: JudgedBatch) -> None:
        pass

    def after_reading(self, bytes_read: int) -> None:
        pass

    def after_conversation(self, ended: EndedConversation) -> None:
        pass

    def add_to(self, report: Report) -> None:
        pass
