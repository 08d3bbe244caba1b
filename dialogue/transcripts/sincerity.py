"""Follows the minds through each conversation of a log."""

from collections.abc import Iterator, Sequence
from copy import copy
from typing import TYPE_CHECKING

from dialogue.core.notation import write_value
from dialogue.referee.referee import Referee
from dialogue.referee.runtime import multicast
from dialogue.referee.verdict import Verdict
from dialogue.transcripts.findings import Answer, Insincere, Report
from dialogue.transcripts.records import Record

if TYPE_CHECKING:
    from dialogue.minds import Minds, Sincerity


class Listener:
    """Each conversation starts from the same minds."""

    def __init__(self, minds: "Minds", questions: Sequence[str], judges: bool = True) -> None:
        self._start, self._questions, self._judges = minds, questions, judges
        self._minds: dict[Referee, Minds] = {}
        self._last: Sincerity | None = None
        for each in questions:  # so that a mistake in one shows before a long log is read
            minds.follows(each)

    def submit(self, referee: Referee, move: Record, number: int) -> Verdict:
        if referee not in self._minds:
            self._minds[referee] = copy(self._start)
        whole = multicast.utterances(referee.program.form, move)  # its utterances follow
        self._last = None if whole else self._minds[referee].hear(referee, move)
        self._last = self._last if self._judges else None
        return referee.submit(move, number)

    def findings(
        self, report: Report, where: tuple[str, str | None, str, int, int], move: Record
    ) -> Iterator[Insincere]:
        """Of the move just submitted."""
        if (last := self._last) and last.insincere:
            report.insincere_moves += 1
            yield Insincere(*where, last.reason(write_value(move["speaker"])), last.lacks, last.holds, move)
        elif last and last.unknown:
            report.lacking["sincerity"] = "mind"

    def conclude(self, report: Report, referee: Referee, file: str, conversation: str | None) -> None:
        minds = self._minds.pop(referee)
        for each in self._questions:
            report.answers.append(answer := Answer(file, conversation, each, minds.follows(each)))
            if answer.follows is None:
                report.lacking["ask"] = "mind"
