"""Keeps a log's moves on disk while it is judged, since only then is it known which are worth showing."""

import marshal
from collections.abc import Container, Iterator, Sequence
from tempfile import TemporaryFile
from typing import Any, NamedTuple

from msgspec import Struct, structs

from dialogue.checking.findings import Insincere, Unfinished, Unreadable, Violation
from dialogue.checking.observer import EndedConversation, JudgedBatch, Observer
from dialogue.core.errors import DialogueError
from dialogue.formats.records import Batch, Record
from dialogue.referee.referee import Referee
from dialogue.referee.setting import Setting
from dialogue.report.findings import reason_and_advice
from dialogue.report.html.playback import MOST_PIECES
from dialogue.transcripts.log import conversation_id

Kind = tuple[str, str]
"""A status, and the rule if there is one."""


class Mark(NamedTuple):
    """What is kept of a finding about a move."""

    status: str
    rule: str
    message: list[str]  # the reason, and perhaps what is legal instead
    first: bool
    to: Any
    silent: bool = False


class Case(Struct, eq=False, gc=False):
    """One conversation."""

    index: int
    setting: Setting
    file: str
    id: str | None
    moves: int = 0
    copies: int = 0  # further utterances, in its moves to several receivers
    faults: dict[Kind, list[int]] | None = None  # where the first few of each kind are, among its moves
    unfinished: list[str] = []

    def mark(self, kind: Kind, place: int) -> None:
        self.faults = self.faults or {}
        if len(places := self.faults.setdefault(kind, [])) < MOST_PIECES:
            places.append(place)


class Recording(Observer):
    def __init__(self) -> None:
        self.cases: list[Case] = []
        self._open: dict[Referee, Case] = {}
        self._spool = TemporaryFile()  # noqa: SIM115  `replay` closes it
        self._silences: dict[tuple[int, str, int], list[Mark]] = {}  # found after their moves were kept
        self._sizes: list[int] = []
        self._failure = ""  # it waits, so that the check itself can finish

    def after_batch(self, judged: JudgedBatch) -> None:
        marks: dict[int, list[tuple[Any, ...]]] = {}
        for found in (each for each in judged.findings if not isinstance(each, Unreadable)):
            marks.setdefault(found.move, []).append(tuple(_mark(found)))
        batch, numbers = _readable(judged)
        indexes, packing = [], batch.packing
        to_field = packing.attributes.get("to", "") if packing else "to"
        for number, move in zip(numbers, batch.records, strict=True):
            written = move.conversation if packing else move.get("conversation")
            referee = judged.referees[written]
            assert referee is not None  # this observer sees the whole log
            if (case := self._open.get(referee)) is None:
                case = self._open[referee] = Case(
                    len(self.cases), referee.setting, judged.file, conversation_id(written)
                )
                self.cases.append(case)
            for status, rule, *_ in marks.get(number, ()):
                case.mark((status, rule), case.moves)
            if type(to := getattr(move, to_field, None) if packing else move.get(to_field)) is list:
                case.copies += len(to[1:])
            case.moves += 1
            indexes.append(case.index)
        fields = list(packing.attributes) if packing else None
        moves = list(map(structs.astuple, batch.records)) if packing else batch.records
        self._keep(judged.file, fields, marks, indexes, moves, list(numbers), list(batch.lines))

    def after_conversation(self, ended: EndedConversation) -> None:
        if (case := self._open.pop(ended.referee, None)) is None:
            return
        for found in ended.findings:
            if isinstance(found, Unfinished):
                case.unfinished = reason_and_advice(found)
                case.mark(("unfinished", ""), case.moves - 1)
            else:
                self._silences.setdefault((case.index, found.file, found.move), []).append(_mark(found))
                case.mark(("late", found.rule), case.moves - 1)

    def replay(self, wanted: Container[int]) -> Iterator[tuple[int, Record, int, str, int, list[Mark]]]:
        """Each move of these cases: the case's index, the move, its number, file and line, and its marks."""
        if self._failure:
            raise DialogueError(f"cannot keep the moves for the report: {self._failure}")
        with self._spool as spool:
            spool.seek(0)
            for size in self._sizes:
                file, fields, marks, *columns = marshal.loads(spool.read(size))
                for index, move, number, line in zip(*columns, strict=True):
                    if index in wanted:
                        if fields:
                            move = {k: v for k, v in zip(fields, move, strict=True) if v is not None}
                        found = [Mark(*each) for each in marks.get(number, ())]
                        found += self._silences.get((index, file, number), ())
                        yield index, move, number, file, line, found

    def _keep(self, *data: Any) -> None:
        try:
            if not self._failure:
                self._sizes.append(self._spool.write(marshal.dumps(data)))
                self._spool.flush()
        except OSError as error:
            self._failure = error.strerror or str(error)
        except ValueError:
            self._failure = "one is nested too deeply; drop that field with --ignore"


def _readable(judged: JudgedBatch) -> tuple[Batch, Sequence[int]]:
    batch, numbers = judged.batch, judged.numbers
    if not (unreadable := {each.move for each in judged.findings if isinstance(each, Unreadable)}):
        return batch, numbers
    kept = [n for n, number in enumerate(numbers) if number not in unreadable]
    return Batch([batch.records[n] for n in kept], [batch.lines[n] for n in kept], batch.packing), [
        numbers[n] for n in kept
    ]


def _mark(found: Violation | Insincere) -> Mark:
    to = found.record.get("to")
    if isinstance(found, Insincere):
        return Mark("insincere", "", [found.message], True, to)
    status = "late" if found.late else "violation"
    return Mark(status, found.rule, reason_and_advice(found), found.first, to, found.silent)
