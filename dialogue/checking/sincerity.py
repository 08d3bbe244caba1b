"""Follows the minds through each conversation of a log."""

from collections.abc import Iterator, Sequence
from copy import copy

from dialogue.checking.findings import Answer, Insincere, Report
from dialogue.checking.observer import EndedConversation, JudgedMove, Observer
from dialogue.core.notation import write_value
from dialogue.formats.records import Record
from dialogue.minds import Minds, Sincerity
from dialogue.referee.referee import Referee
from dialogue.referee.runtime import multicast


class MindsObserver(Observer):
    """Each conversation starts from the same minds. Unless it `judges`, it only answers the questions."""

    sees_each_move = True

    def __init__(self, minds: Minds, questions: Sequence[str], judges: bool = True) -> None:
        self._start, self._questions, self._judges = minds, questions, judges
        self._minds: dict[Referee, Minds] = {}
        self._last: Sincerity | None = None  # of the move that is being judged
        self._answers: list[Answer] = []
        self._lacked_a_mind = False
        for question in questions:  # so that a mistake in one shows before a long log is read
            minds.follows(question)

    def before_move(self, referee: Referee, move: Record) -> None:
        if referee not in self._minds:
            self._minds[referee] = copy(self._start)
        has_copies = multicast.utterances(referee.program.form, move)  # each of them is heard in its turn
        self._last = None if has_copies else self._minds[referee].hear(referee, move)

    def after_move(self, judged: JudgedMove) -> Iterator[Insincere]:
        if not (self._judges and (last := self._last)):
            return
        if last.insincere:
            where = (
                judged.file,
                judged.conversation,
                judged.referee.program.rules.name,
                judged.number,
                judged.line,
            )
            reason = last.reason(write_value(judged.move["speaker"]))
            yield Insincere(*where, reason, last.lacks, last.holds, judged.move)
        elif last.unknown:
            self._lacked_a_mind = True

    def after_conversation(self, ended: EndedConversation) -> None:
        minds = self._minds.pop(ended.referee)
        self._answers += (
            Answer(ended.file, ended.conversation, each, minds.follows(each)) for each in self._questions
        )

    def add_to(self, report: Report) -> None:
        report.answers += self._answers
        if any(each.follows is None for each in self._answers):
            report.lacking["ask"] = "mind"
        if self._lacked_a_mind:
            report.lacking["sincerity"] = "mind"
        report.unchecked = sorted(report.lacking)
