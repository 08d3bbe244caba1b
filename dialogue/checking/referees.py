"""A referee for each conversation of one protocol, however the log interleaves them."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from typing import Any

from dialogue.checking.addressees import Addressees
from dialogue.checking.deadlines import Deadlines
from dialogue.checking.findings import AboutEnd, AboutMove
from dialogue.checking.observer import EndedConversation, JudgedBatch, JudgedMove, Observer
from dialogue.checking.reporter import Place, Reporter, without_nulls
from dialogue.checking.shares import Share
from dialogue.checking.totals import Totals
from dialogue.core.errors import BadValue
from dialogue.core.notation import excerpt
from dialogue.core.options import option
from dialogue.formats.records import Batch, Record, TranscriptError
from dialogue.referee.generation.packing import Packing
from dialogue.referee.referee import Referee
from dialogue.referee.runtime import multicast
from dialogue.referee.setting import Setting
from dialogue.referee.verdict import LEGAL, Verdict
from dialogue.transcripts.log import conversation_id, conversation_of
from dialogue.transcripts.transcript import Transcript

_LONG = 5_000  # moves, after which it pays to generate code for a file's own fields
Submit = Callable[[Referee, Any, int], Verdict]


class Referees:
    """Only the conversations in the `share` get a referee. What they come to is counted in `totals`."""

    def __init__(self, setting: Setting, share: Share, totals: Totals, observers: Sequence[Observer]) -> None:
        self._program, self._share, self._totals = setting.program, share, totals
        self._observers = [each for each in observers if each.sees_whole_log]
        self._move_observers = [each for each in observers if each.sees_each_move]
        self._deadlines = Deadlines(setting.program.rules)
        self._addressees = Addressees(setting)
        self._setting = copy(setting)
        self._setting.piecemeal = True  # each receiver's copy was sent, whatever became of the others
        self._setting.settling = self._deadlines.settling
        self._reporter = Reporter(self._setting, totals)
        self._packings: dict[tuple[tuple[str, str], ...], Packing] = {}

        # These last until the log ends.
        self.by_id: dict[str | None, Referee] = {}
        self._starts: list[Place] = []  # of each one's first move
        self._by_written_id: dict[Any, Referee | None] = {}  # None for a conversation in another share
        self._have_ids: bool | None = None

    def packing(self, transcript: Transcript) -> Packing | None:
        """For the fields seen so far, if the rest of the file can be decoded as structs."""
        spelling = transcript.fields.spelling
        has_times = self._deadlines.follows_moves or any(
            name in transcript.fields for name in transcript.dates.fields
        )
        needs_dicts = has_times or self._move_observers or transcript.reading.translation
        if transcript.moves < _LONG or needs_dicts or not Packing.suits(spelling):
            return None
        if (key := tuple(spelling.items())) not in self._packings:
            self._packings[key] = Packing(self._program, spelling)
        return self._packings[key]

    def judge(self, transcript: Transcript, batch: Batch, numbers: Sequence[int]) -> Iterator[AboutMove]:
        findings = []
        for finding in self._judge(transcript, batch, numbers):
            findings.append(finding)
            yield finding
        if self._addressees.wanted and "to" in transcript.fields:
            self._addressees.hear(batch, self._by_written_id)
        for observer in self._observers:
            observer.after_batch(JudgedBatch(transcript.name, batch, numbers, self._by_written_id, findings))

    def conclude(self, latest: int | None) -> Iterator[tuple[tuple[int, int], AboutEnd]]:
        """Ends the log, whose `latest` time is given. Each finding comes after its conversation's start."""
        self._totals.conversations[self._program.rules.name] += len(self.by_id)
        for (conversation, referee), start in zip(self.by_id.items(), self._starts, strict=True):
            findings: list[AboutEnd] = []
            for last, deadline in self._deadlines.at_end(referee, latest) if self._deadlines else ():
                findings += self._reporter.of_deadline(deadline, *(last or ({}, start)))
            if outsiders := self._addressees.outsiders(referee):
                self._reporter.note_outsiders(outsiders, conversation, start)
            if unfinished := self._reporter.of_ending(referee, conversation, start):
                findings.append(unfinished)
            for observer in self._observers:
                observer.after_conversation(
                    EndedConversation(start.transcript.name, conversation, referee, findings)
                )
            for finding in findings:
                yield (start.transcript.order, start.number), finding

    def forget(self) -> None:
        """Makes ready for another log."""
        self.by_id.clear()
        self._starts.clear()
        self._by_written_id.clear()
        self._reporter.forget()
        self._have_ids = None

    def _judge(self, transcript: Transcript, batch: Batch, numbers: Sequence[int]) -> Iterator[AboutMove]:
        """The loop that every move goes through. Most are legal, and nothing more is done with those."""

        def place(number: int) -> Place:
            return Place(transcript, number, batch.lines[bisect_left(numbers, number)])

        referees, packing, deadline_outcomes = self._by_written_id, batch.packing, self._deadlines.outcomes
        as_record = packing.unpack if packing else without_nulls
        submit_record = self._submitter(transcript, place)
        submit = packing.submit if packing else submit_record
        legal = None if self._move_observers else LEGAL
        counted = None  # in a log without times, one verdict says over and over that a time is lacking
        for number, move in zip(numbers, batch.records, strict=True):
            try:
                referee = referees[move.conversation if packing else move.get("conversation")]
            except (KeyError, TypeError):
                try:
                    referee = self._open(move, as_record, place(number))
                except TranscriptError as error:
                    if self._share.is_first:
                        yield self._reporter.of_unreadable(error, number)
                    continue
            if referee is None:
                continue
            verdict = submit(referee, move, number)
            if (verdict is legal or verdict is counted) and not deadline_outcomes:
                continue
            counted = None if self._move_observers or verdict.rule or verdict.ignored else verdict
            move = as_record(move)
            try:
                if verdict is multicast.APART:
                    for copy_ in multicast.utterances(self._program.form, move) or ():
                        yield from self._report(
                            submit_record(referee, copy_, number), referee, copy_, place(number)
                        )
                else:
                    yield from self._report(verdict, referee, move, place(number))
            except TranscriptError as error:
                yield self._reporter.of_unreadable(error, number)

    def _submitter(self, transcript: Transcript, place: Callable[[int], Place]) -> Submit:
        """The referee's own `submit`, unless deadlines or observers have to follow each move."""
        submit: Submit = self._program.referee.submit
        deadlines, observers = self._deadlines, self._move_observers
        deadlines.follows_moves |= bool(deadlines) and transcript.dates.has_times

        def observed(referee: Referee, move: Record, number: int) -> Verdict:
            for observer in observers:
                observer.before_move(referee, move)
            return submit(referee, move, number)

        inner = observed if observers else submit

        def timed(referee: Referee, move: Record, number: int) -> Verdict:
            deadlines.before(move.get("time"))
            verdict = inner(referee, move, number)
            deadlines.after(referee, (move, place(number)))
            return verdict

        return timed if deadlines.follows_moves else inner

    def _report(self, verdict: Verdict, referee: Referee, move: Record, place: Place) -> Iterator[AboutMove]:
        transcript, number, line = place
        if verdict.rule == "form":
            transcript.require_move(move, line)
        if verdict.ambiguous:
            raise TranscriptError(transcript.name, line, verdict.reason)
        for observer in self._move_observers:
            judged = JudgedMove(transcript.name, conversation_of(move), number, line, move, verdict, referee)
            for insincere in observer.after_move(judged):
                self._totals.insincere += 1
                yield insincere
        yield from self._reporter.of_verdict(verdict, referee, move, place)
        for deadline in self._deadlines.outcomes:
            yield from self._reporter.of_deadline(deadline, move, place)
        self._deadlines.outcomes.clear()

    def _open(self, move: Any, as_record: Callable[[Any], Record], place: Place) -> Referee | None:
        """For a move whose conversation's id has not been written in this way before."""
        transcript, _, line = place
        if type(move) is dict:
            written, is_move = move.get("conversation"), move.get("speaker") and move.get("locution")
        else:
            written, is_move = move.conversation, move.speaker and move.locution
        if not is_move:  # it must not start a conversation
            transcript.require_move(as_record(move), line)
        try:
            conversation = conversation_id(written)
        except BadValue:
            cause = f"a conversation's id is text or a whole number, not {excerpt(written)}"
            raise TranscriptError(transcript.name, line, cause) from None
        if self._have_ids is None:
            self._have_ids = conversation is not None
        elif self._have_ids != (conversation is not None):
            transcript.require_move(as_record(move), line)
            raise TranscriptError(transcript.name, line, _about_mixed_ids(self._have_ids))
        if conversation not in self.by_id and self._share.has(conversation):
            self.by_id[conversation] = self._program.referee(self._setting)
            self._starts.append(place)
        referee = self._by_written_id[written] = self.by_id.get(conversation)
        return referee


def _about_mixed_ids(earlier_have_ids: bool) -> str:
    cause = (
        "no conversation, but earlier ones have"
        if earlier_have_ids
        else "a conversation, but earlier ones have none"
    )
    hint = f"give every move one, or read all as one dialogue with {option('ignore', 'conversation')}"
    return f"this move has {cause}; {hint}"
