"""What checking a log finds. As JSON, these are the fields of `dialogue check --json`."""

from typing import Any, Literal

from msgspec import Struct

from dialogue.formats.records import TranscriptError
from dialogue.referee.presentation.obligations import OpenObligation

Lack = Literal["time", "order", "host", "protocol", "mind"]


class Violation(Struct):
    file: str
    conversation: str | None
    protocol: str
    move: int  # counts the file's moves from 1
    line: int
    rule: str
    message: str
    first: bool  # in its conversation; later ones may only follow from it
    late: bool  # a deadline was missed, which keeps no move from taking effect
    record: dict[str, Any]  # the move as it was read, notes included
    silent: bool = False  # the debtor never answered; the move is the one that released it, or else the last
    legal_now: str = ""  # the end of the message, which says what is legal instead


class Unreadable(Struct):
    """A record that could not be read; or a file, from this line on."""

    file: str
    line: int | None
    message: str
    move: int | None = None  # the number that it took, if it passed for a move at first


class Unfinished(Struct):
    file: str
    conversation: str | None
    protocol: str
    obligations: list[OpenObligation]
    message: str
    legal_now: str = ""  # as for a violation


class Insincere(Struct):
    """A legal move whose speaker's mind does not meet its preconditions."""

    file: str
    conversation: str | None
    protocol: str
    move: int
    line: int
    message: str
    lacks: list[str]  # what the mind should entail
    holds: list[str]  # what it should not
    record: dict[str, Any]


class Answer(Struct):
    """Whether a formula follows from the minds at the end of a conversation; None if that is unknown."""

    file: str
    conversation: str | None
    formula: str
    follows: bool | None


class NotChecked(Struct):
    """The moves that name one protocol that is not at hand, or that name none; and where the first is."""

    protocol: str | None
    reason: str
    moves: int = 0
    file: str = ""
    move: int = 0
    line: int = 0


AboutMove = Violation | Insincere | Unreadable
AboutEnd = Violation | Unfinished
Finding = AboutMove | AboutEnd


class Report(Struct, kw_only=True):
    format: int = 1
    protocol: str
    conversations: int = 0
    moves: int = 0
    skipped: int = 0
    violations: list[Violation] = []
    unfinished: list[Unfinished] = []
    unreadable: list[Unreadable] = []
    insincere: list[Insincere] = []
    answers: list[Answer] = []
    unchecked: list[str] = []
    lacking: dict[str, Lack] = {}  # for each unchecked rule
    timed: bool = False  # a time is lacking in a log that gives others
    not_checked: list[NotChecked] = []
    protocols: dict[str, int] = {}  # the conversations of each
    outcomes: dict[str, int] = {}
    by_rule: dict[str, int] = {}
    insincere_moves: int = 0
    notes: list[str] = []
    allow_unfinished: bool = False

    def exit_code(self, allow_unfinished: bool = False) -> int:
        if self.unreadable:
            return 2
        is_cut_off = "unfinished" in self.outcomes and not (allow_unfinished or self.allow_unfinished)
        if self.by_rule or self.insincere_moves or is_cut_off:
            return 1
        return 3 if self.timed or set(self.lacking.values()) - {"time"} else 0


class PartlyUnreadable(TranscriptError):
    """Names the first thing that was unreadable. The report has what was found in all the rest."""

    def __init__(self, report: Report) -> None:
        first = report.unreadable[0]
        super().__init__(first.file, first.line, first.message)
        self.report = report

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.report,)
