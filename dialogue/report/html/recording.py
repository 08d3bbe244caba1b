"""Keeps a log's moves on disk while it is judged, since only then is it known which are worth showing."""

import marshal
from collections.abc import Container, Iterator, Sequence
from tempfile import TemporaryFile
from typing import Any, NamedTuple

from msgspec import Struct, structs

from dialogue.core.errors import DialogueError
from dialogue.report.html.film import MOST_PIECES
from dialogue.transcripts.court import AboutEnds, AboutMoves
from dialogue.transcripts.docket import Docket, conversation_id
from dialogue.transcripts.findings import Insincere, Unfinished, Unreadable, Violation
from dialogue.transcripts.records import Batch, Record

Kind = tuple[str, str]
"""A status, and the rule if there is one."""


class Mark(NamedTuple):
    """What is kept of a finding about a move."""

    status: str
    rule: str
    message: str
    first: bool
    to: Any
    silent: bool = False


class Case(Struct, eq=False, gc=False):
    """One conversation."""

    index: int
    docket: Docket
    file: str
    id: str | None
    moves: int = 0
    copies: int = 0  # further utterances, in its moves to several receivers
    faults: dict[Kind, list[int]] | None = None  # where the first few of each kind are, among its moves
    unfinished: str = ""

    def mark(self, kind: Kind, place: int) -> None:
        self.faults = self.faults or {}
        if len(places := self.faults.setdefault(kind, [])) < MOST_PIECES:
            places.append(place)


class Recording:
    """A court's `recorder`."""

    def __init__(self) -> None:
        self.cases: list[Case] = []
        self._open: dict[Docket, dict[Any, Case]] = {}  # by id, both as read and as written
        self._tape = TemporaryFile()  # noqa: SIM115  `replay` closes it
        self._silences: dict[tuple[int, str, int], list[Mark]] = {}  # found after their moves were kept
        self._sizes: list[int] = []
        self._failure = ""  # it waits, so that the check itself can finish

    def judged(
        self,
        docket: Docket,
        file: str,
        batch: Batch,
        numbers: Sequence[int],
        findings: AboutMoves,
    ) -> AboutMoves:
        marks: dict[int, list[tuple[Any, ...]]] = {}
        unreadable = set()
        for found in findings:
            if isinstance(found, Unreadable):
                unreadable.add(found.move)
            else:
                marks.setdefault(found.move, []).append(tuple(_mark(found)))
            yield found
        if unreadable:
            kept = [n for n, number in enumerate(numbers) if number not in unreadable]
            batch = Batch([batch.records[n] for n in kept], [batch.lines[n] for n in kept], batch.packing)
            numbers = [numbers[n] for n in kept]
        cases, indexes, packing = self._open.setdefault(docket, {}), [], batch.packing
        to_field = packing.attributes.get("to", "") if packing else "to"
        for number, move in zip(numbers, batch.records, strict=True):
            written = move.conversation if packing else move.get("conversation")
            if (case := cases.get(written)) is None:
                if (name := conversation_id(written)) not in cases:
                    cases[name] = Case(len(self.cases), docket, file, name)
                    self.cases.append(cases[name])
                case = cases[written] = cases[name]
            for status, rule, *_ in marks.get(number, ()):
                case.mark((status, rule), case.moves)
            if type(to := getattr(move, to_field, None) if packing else move.get(to_field)) is list:
                case.copies += len(to[1:])
            case.moves += 1
            indexes.append(case.index)
        fields = list(packing.attributes) if packing else None
        moves = list(map(structs.astuple, batch.records)) if packing else batch.records
        self._keep(file, fields, marks, indexes, moves, list(numbers), list(batch.lines))

    def concluded(self, docket: Docket, findings: AboutEnds) -> AboutEnds:
        cases = self._open.pop(docket, {})
        for start, found in findings:
            case = cases.get(found.conversation)
            if case and isinstance(found, Unfinished):
                case.unfinished = found.message
                case.mark(("unfinished", ""), case.moves - 1)
            elif case and isinstance(found, Violation):
                self._silences.setdefault((case.index, found.file, found.move), []).append(_mark(found))
                case.mark(("late", found.rule), case.moves - 1)
            yield start, found

    def replay(self, wanted: Container[int]) -> Iterator[tuple[int, Record, int, str, int, list[Mark]]]:
        """Each move of these cases: the case's index, the move, its number, file and line, and its marks."""
        if self._failure:
            raise DialogueError(f"cannot keep the moves for the report: {self._failure}")
        with self._tape as tape:
            tape.seek(0)
            for size in self._sizes:
                file, fields, marks, *columns = marshal.loads(tape.read(size))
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
                self._sizes.append(self._tape.write(marshal.dumps(data)))
                self._tape.flush()
        except OSError as error:
            self._failure = error.strerror or str(error)
        except ValueError:
            self._failure = "one is nested too deeply; drop that field with --ignore"


def _mark(found: Violation | Insincere) -> Mark:
    to = found.record.get("to")
    if isinstance(found, Insincere):
        return Mark("insincere", "", found.message, True, to)
    return Mark(
        "late" if found.late else "violation", found.rule, found.message, found.first, to, found.silent
    )
