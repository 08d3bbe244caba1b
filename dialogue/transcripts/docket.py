"""The conversations that one protocol judges: a referee for each, however they interleave."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from dialogue.core.errors import BadValue
from dialogue.core.names import fold, listed
from dialogue.core.notation import excerpt, printable
from dialogue.core.values import absent, read_text
from dialogue.referee.generation.packing import Packing
from dialogue.referee.presentation import wording
from dialogue.referee.referee import Referee
from dialogue.referee.runtime import multicast
from dialogue.referee.setting import Setting
from dialogue.referee.verdict import LEGAL, Status, Verdict
from dialogue.transcripts.deadlines import Deadlines, Outcome
from dialogue.transcripts.findings import Insincere, Unfinished, Unreadable, Violation
from dialogue.transcripts.listeners import Listeners
from dialogue.transcripts.records import Batch, Record, TranscriptError
from dialogue.transcripts.shares import Remark, Tally
from dialogue.transcripts.sincerity import Listener
from dialogue.transcripts.threads import Threads
from dialogue.transcripts.transcript import Transcript

_LONG = 5_000  # moves
_SHARED_ID = "This move could open a dialogue of its own: two dialogues may share this conversation id."


class Step(Struct):
    """One move, just after it was judged."""

    transcript: Transcript
    conversation: str | None
    number: int
    line: int
    move: Record
    verdict: Verdict
    referee: Referee


Watcher = Callable[[Step], None]
AboutMove = Violation | Insincere | Unreadable
_Place = tuple[Transcript, int, int]  # a move's file, number and line


class Docket:
    """It judges the tally's share of them, and adds to its totals."""

    def __init__(self, setting: Setting, tally: Tally, listener: Listener | None) -> None:
        self.program, self.setting, self.listener = setting.program, copy(setting), listener
        self.setting.piecemeal = True  # each receiver's copy was sent, whatever became of the others
        self.tally, self.report = tally, tally.report
        self.referees: dict[str | None, Referee] = {}
        self.ignored = tally.ignored[self.program.rules.name] = Counter[tuple[str, str]]()
        self.refused = tally.refused[self.program.rules.name] = set[tuple[str, str]]()
        self._found: dict[Any, Referee | None] = {}  # by the id as it was written; None in another's share
        self._packings: dict[tuple[tuple[str, str], ...], Packing] = {}
        self._starts: list[tuple[Transcript, int]] = []  # of each referee's first move
        self._have_ids: bool | None = None
        self._deadlines, self._listeners = Deadlines(self.program.rules), Listeners(setting)
        self.setting.settling = self._deadlines.settling
        self._faulty: set[str | None] = set()

    def packing(self, transcript: Transcript) -> Packing | None:
        """For the fields seen so far, once the log is long enough to repay generating code for them."""
        if (
            transcript.moves < _LONG
            or self.listener
            or self._deadlines.follows_moves
            or transcript.reading.translation
            or not transcript.fields.keys().isdisjoint(transcript.dates.fields)
            or not Packing.suits(transcript.spelling)
        ):
            return None
        if (key := tuple(transcript.spelling.items())) not in self._packings:
            self._packings[key] = Packing(self.program, transcript.spelling)
        return self._packings[key]

    def judge(
        self, transcript: Transcript, batch: Batch, numbers: Sequence[int], watcher: Watcher | None
    ) -> Iterator[AboutMove]:
        """The loop that every move goes through."""
        found, packing, quiet = self._found, batch.packing, None if watcher or self.listener else LEGAL
        fields = packing.unpack if packing else _without_nulls

        def place(number: int) -> _Place:
            return transcript, number, batch.lines[bisect_left(numbers, number)]

        plainly = self.listener.submit if self.listener else self.program.referee.submit
        submit = packing.submit if packing else plainly
        self._deadlines.follows_moves |= bool(self._deadlines) and transcript.dates.has_times
        if self._deadlines.follows_moves:
            submit = plainly = self._timed(plainly, place)  # such moves are never packed
        outcomes = self._deadlines.outcomes
        noted = None  # a log without times gets the same verdict over and over
        for number, move in zip(numbers, batch.records, strict=True):
            try:
                referee = found[move.conversation if packing else move.get("conversation")]
            except (KeyError, TypeError):
                try:
                    referee = self._open(move, fields, place(number))
                except TranscriptError as error:
                    if not self.tally.share.number:  # all processes see it, and the first reports it
                        yield self._unreadable(error, number)
                    continue
            if referee is None:
                continue
            verdict = submit(referee, move, number)
            if (verdict is not quiet and verdict is not noted) or outcomes:
                move = fields(move)
                noted = None if quiet is None or verdict.rule or verdict.ignored else verdict
                parts = multicast.utterances(self.program.form, move) if verdict is multicast.APART else None
                try:
                    for each in parts or [move]:
                        verdict = plainly(referee, each, number) if parts else verdict
                        yield from self._take(referee, each, place(number), verdict, watcher)
                except TranscriptError as error:
                    yield self._unreadable(error, number)
        if self._listeners.wanted and "to" in transcript.fields:
            self._listeners.hear(batch, found)

    def conclude(self, latest: int | None) -> Iterator[tuple[tuple[int, int], Violation | Unfinished]]:
        """Each after the place where its conversation began. `latest` is the latest time in the log."""
        outcomes, name = self.report.outcomes, self.program.rules.name
        self.report.conversations += len(self.referees)
        self.report.protocols[name] = self.report.protocols.get(name, 0) + len(self.referees)
        for (conversation, referee), (file, number) in zip(self.referees.items(), self._starts, strict=True):
            if self.listener:
                self.listener.conclude(self.report, referee, file.name, conversation)
            for last, deadline in self._deadlines.at_end(referee, latest) if self._deadlines else ():
                for violation in self._deadline(deadline, *(last or ((file, number, 0), {}))):
                    yield (file.order, number), violation
            if outsiders := self._listeners.outsiders(referee):
                whom = listed(map(excerpt, outsiders[:5]), "and")
                where = file.name if conversation is None else f"conversation {excerpt(conversation)}"
                text = f"`to` names agents outside the dialogue, such as {whom} in {where}"
                hint = "no rule reads it there, so if these are several dialogues, give each a conversation"
                self.tally.remark("outsiders", Remark((file.order, number), printable(f"{text}; {hint}")))
            ending = referee.ending()
            outcome = (ending.outcome or "complete") if ending else Status.UNFINISHED.value
            outcomes[outcome] = outcomes.get(outcome, 0) + 1
            if ending is None:
                owed = referee.obligations()
                reasons = " ".join(each["message"] for each in owed[:5]) or "The protocol may not stop here."
                debtor = owed[0]["debtor"] if owed else None
                message = f"{reasons} {wording.legal_now(referee, debtor, all_seeing=True)}"
                yield (file.order, number), Unfinished(file.name, conversation, name, owed, message)

    def forget(self) -> None:
        for each in (self.referees, self._found, self._starts, self._faulty):
            each.clear()
        self._have_ids = None

    def _timed(
        self, submit: Callable[..., Verdict], place: Callable[[int], _Place]
    ) -> Callable[..., Verdict]:
        deadlines = self._deadlines

        def timed(referee: Referee, move: Record, number: int) -> Verdict:
            deadlines.before(move.get("time"))
            verdict = submit(referee, move, number)
            deadlines.after(referee, (place(number), move))
            return verdict

        return timed

    def _take(
        self, referee: Referee, move: Record, place: _Place, verdict: Verdict, watcher: Watcher | None
    ) -> Iterator[Violation | Insincere]:
        transcript, number, line = place
        if verdict.rule == "form":
            transcript.require_move(move, line)
        if verdict.ambiguous:
            raise TranscriptError(transcript.name, line, verdict.reason)
        conversation = conversation_of(move)
        if watcher:
            watcher(Step(transcript, conversation, number, line, move, verdict, referee))
        self._tally(transcript, move, verdict)
        if self.listener:
            where = transcript.name, conversation, self.program.rules.name, number, line
            yield from self.listener.findings(self.report, where, move)
        if rule := verdict.rule:
            if not verdict.ok and self._may_share_id(referee, conversation, move):
                verdict = replace(verdict, reason=f"{verdict.reason} {_SHARED_ID}")
                text = f"two dialogues may share one conversation id, such as {excerpt(conversation)}"
                self.tally.remark("shared id", Remark((transcript.order, number), text))
            yield self._violation(place, move, rule, verdict.message, verdict.late)
        for deadline in self._deadlines.outcomes:
            yield from self._deadline(deadline, place, move)
        self._deadlines.outcomes.clear()

    def _violation(self, place: _Place, move: Record, rule: str, message: str, late: bool) -> Violation:
        transcript, number, line = place
        conversation = conversation_of(move)
        first = conversation not in self._faulty
        self._faulty.add(conversation)
        self.report.by_rule[rule] = self.report.by_rule.get(rule, 0) + 1
        where = transcript.name, conversation, self.program.rules.name, number, line
        return Violation(*where, rule, message, first, late, _without_nulls(move))

    def _deadline(self, deadline: Outcome, place: _Place, move: Record) -> Iterator[Violation]:
        transcript, number, line = place
        if deadline.kind == "missed":
            yield replace(self._violation(place, move, deadline.rule, deadline.message, True), silent=True)
            return
        self.tally.lack(deadline.rule, deadline.kind)
        if deadline.kind == "time":
            self.tally.untimed.add(transcript.order)
        else:
            text = printable(f"{transcript.name}:{line}: {deadline.message}")
            self.tally.remark("order", Remark((transcript.order, number), text))

    def _unreadable(self, error: TranscriptError, number: int) -> Unreadable:
        self.tally.not_moves += 1
        return Unreadable(error.file, error.line, error.cause, number)

    def _may_share_id(self, referee: Referee, conversation: str | None, move: Record) -> bool:
        """Whether a refused move could open a dialogue, and comes from a stranger or after the end."""
        rules = self.program.rules
        if conversation in (None, Threads.LOOSE) or rules.hosts or not rules.roles:
            return False
        holders = [referee.value(role) for role in rules.roles]
        if str(move["speaker"]).strip() in holders and referee.status == Status.UNFINISHED:
            return False
        return self.program.glance(self.program.referee(self.setting), move).ok

    def _open(self, move: Any, fields: Callable[[Any], Record], place: _Place) -> Referee | None:
        transcript, number, line = place
        if not _is_move(move):  # it must not start a conversation
            transcript.require_move(fields(move), line)
        raw = move.get("conversation") if isinstance(move, dict) else move.conversation
        try:
            conversation = conversation_id(raw)
        except BadValue:
            cause = f"a conversation's id is text or a whole number, not {excerpt(raw)}"
            raise TranscriptError(transcript.name, line, cause) from None
        if self._have_ids is None:
            self._have_ids = conversation is not None
        elif self._have_ids != (conversation is not None):
            transcript.require_move(fields(move), line)
            has, earlier = ("no", "have") if conversation is None else ("a", "have none")
            cause = f"this move has {has} conversation, but earlier ones {earlier}"
            hint = "give every move one, or read all as one dialogue with --ignore conversation"
            raise TranscriptError(transcript.name, line, f"{cause}; {hint}")
        if conversation not in self.referees and self.tally.share.has(conversation):
            self.referees[conversation] = self.program.referee(self.setting)
            self._starts.append((transcript, number))
        referee = self._found[raw] = self.referees.get(conversation)
        return referee

    def _tally(self, transcript: Transcript, move: Record, verdict: Verdict) -> None:
        if not (locution := self.program.form.locutions.get(fold(str(move["locution"])))):
            return
        for rule in verdict.unchecked:
            guards = (guard for guard in locution.guards if guard.rule == rule)
            if any(self.setting.lacks_host_for(guard.condition) for guard in guards):
                self.tally.lack(rule, "host")
            else:
                self.tally.lack(rule, "time")
                self.tally.untimed.add(transcript.order)
        if verdict.ignored or verdict.rule == "form":
            self.ignored.update((locution.name, name) for name in verdict.ignored)
            for name, meant in locution.assumes:
                if not absent(move.get(name)) and move[name] != meant.value and not verdict.ok:
                    self.refused.add((locution.name, name))


def _is_move(move: Any) -> bool:
    if type(move) is dict:
        return bool(move.get("speaker") and move.get("locution"))
    return bool(move.speaker and move.locution)


def _without_nulls(move: Record) -> Record:
    return {name: value for name, value in move.items() if value is not None}


def conversation_of(move: Record) -> str | None:
    return conversation_id(move.get("conversation"))


def conversation_id(raw: object) -> str | None:
    if type(raw) is str and raw.isascii():
        return raw.strip() or None
    return (
        None if absent(raw) else read_text(int(raw) if isinstance(raw, float) and raw.is_integer() else raw)
    )
