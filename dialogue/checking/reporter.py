"""Turns what a protocol's referees say into findings, and counts them."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from dialogue.checking.deadlines import Outcome
from dialogue.checking.findings import Unfinished, Unreadable, Violation
from dialogue.checking.totals import Remark, Totals
from dialogue.core.names import fold, listed
from dialogue.core.notation import excerpt, printable
from dialogue.core.values import absent
from dialogue.formats.records import Record, TranscriptError
from dialogue.referee.presentation import wording
from dialogue.referee.referee import Referee
from dialogue.referee.setting import Setting
from dialogue.referee.verdict import Status, Verdict
from dialogue.transcripts.log import conversation_of
from dialogue.transcripts.threads import Threads
from dialogue.transcripts.transcript import Transcript

_SHARED_ID = "This move could open a dialogue of its own: two dialogues may share this conversation id."


class Place(NamedTuple):
    """Where a move is."""

    transcript: Transcript
    number: int
    line: int


class Reporter:
    def __init__(self, setting: Setting, totals: Totals) -> None:
        self._setting, self._program, self._totals = setting, setting.program, totals
        self._protocol = setting.program.rules.name
        self._faulty: set[str | None] = set()  # the conversations that have had a violation

    def forget(self) -> None:
        self._faulty.clear()

    def of_verdict(
        self, verdict: Verdict, referee: Referee, move: Record, place: Place
    ) -> Iterator[Violation]:
        self._count_oddities(verdict, move, place)
        if not (rule := verdict.rule):
            return
        if not verdict.ok and self._may_share_id(referee, move):
            verdict = replace(verdict, reason=f"{verdict.reason} {_SHARED_ID}")
            example = excerpt(conversation_of(move))
            self._remark(
                "shared id", place, f"two dialogues may share one conversation id, such as {example}"
            )
        yield self._violation(rule, verdict, move, place)

    def of_deadline(self, deadline: Outcome, move: Record, place: Place) -> Iterator[Violation]:
        if deadline.kind == "missed":
            verdict = Verdict(True, deadline.rule, deadline.message, late=True)
            yield replace(self._violation(deadline.rule, verdict, move, place), silent=True)
        elif deadline.kind == "time":
            self._lack_time(deadline.rule, place)
        else:
            self._totals.lack(deadline.rule, "order")
            self._remark("order", place, f"{place.transcript.name}:{place.line}: {deadline.message}")

    def of_ending(self, referee: Referee, conversation: str | None, start: Place) -> Unfinished | None:
        if ending := referee.ending():
            self._totals.outcomes[ending.outcome or "complete"] += 1
            return None
        self._totals.outcomes[Status.UNFINISHED.value] += 1
        owed = referee.obligations()
        reason = " ".join(each["message"] for each in owed[:5]) or "The protocol may not stop here."
        legal = wording.legal_now(referee, owed[0]["debtor"] if owed else None, all_seeing=True)
        return Unfinished(
            start.transcript.name, conversation, self._protocol, owed, f"{reason} {legal}", legal
        )

    def of_unreadable(self, error: TranscriptError, number: int) -> Unreadable:
        self._totals.not_moves += 1
        return Unreadable(error.file, error.line, error.cause, number)

    def note_outsiders(self, outsiders: list[str], conversation: str | None, start: Place) -> None:
        whom = listed(map(excerpt, outsiders[:5]), "and")
        where = start.transcript.name if conversation is None else f"conversation {excerpt(conversation)}"
        text = f"`to` names agents outside the dialogue, such as {whom} in {where}"
        hint = "no rule reads it there, so if these are several dialogues, give each a conversation"
        self._remark("outsiders", start, f"{text}; {hint}")

    def _violation(self, rule: str, verdict: Verdict, move: Record, place: Place) -> Violation:
        conversation = conversation_of(move)
        is_first = conversation not in self._faulty
        self._faulty.add(conversation)
        self._totals.violations[rule] += 1
        return Violation(
            file=place.transcript.name,
            conversation=conversation,
            protocol=self._protocol,
            move=place.number,
            line=place.line,
            rule=rule,
            message=verdict.message,
            first=is_first,
            late=verdict.late,
            record=without_nulls(move),
            legal_now=verdict.legal_now,
        )

    def _remark(self, topic: str, place: Place, text: str) -> None:
        self._totals.remark(topic, Remark((place.transcript.order, place.number), printable(text)))

    def _lack_time(self, rule: str, place: Place) -> None:
        self._totals.lack(rule, "time")
        self._totals.untimed.add(place.transcript.order)

    def _count_oddities(self, verdict: Verdict, move: Record, place: Place) -> None:
        """The rules that could not be judged, and the fields that belong to other locutions."""
        if not (locution := self._program.form.locutions.get(fold(str(move["locution"])))):
            return
        for rule in verdict.unchecked:
            guards = (guard for guard in locution.guards if guard.rule == rule)
            if any(self._setting.lacks_host_for(guard.condition) for guard in guards):
                self._totals.lack(rule, "host")
            else:
                self._lack_time(rule, place)
        for name in verdict.ignored:
            self._totals.ignored[self._protocol, locution.name, name] += 1
        if not verdict.ok and (verdict.ignored or verdict.rule == "form"):
            for name, meant in locution.assumes:
                if not absent(move.get(name)) and move[name] != meant.value:
                    self._totals.refused.add((self._protocol, locution.name, name))

    def _may_share_id(self, referee: Referee, move: Record) -> bool:
        """Whether a refused move could open a dialogue, and comes from a stranger or after the end."""
        rules = self._program.rules
        if rules.hosts or not rules.roles or conversation_of(move) in (None, Threads.LOOSE):
            return False
        holders = [referee.value(role) for role in rules.roles]
        if str(move["speaker"]).strip() in holders and referee.status == Status.UNFINISHED:
            return False
        return self._program.glance(self._program.referee(self._setting), move).ok


def without_nulls(move: Record) -> Record:
    return {name: value for name, value in move.items() if value is not None}
