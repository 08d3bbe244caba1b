"""One dialogue that threads and tasks can share: a referee with a lock, a clock, ids and a log.

Whatever happens is first judged, then journalled, and only then applied. So a journal that fails leaves
the conversation as it was, and one that is read back rebuilds it by the same code.
"""

import json
import time
from collections import Counter
from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from os import PathLike
from threading import RLock
from typing import Any, Self, TypeAlias, Unpack
from uuid import uuid4

import msgspec

from dialogue.api import Protocol, load
from dialogue.core import types as t
from dialogue.core.errors import DialogueError
from dialogue.core.names import listed
from dialogue.core.notation import excerpt
from dialogue.core.protocol import Locution
from dialogue.core.times import SECOND, write_time
from dialogue.core.values import plain
from dialogue.hosts import utterances
from dialogue.hosts.entries import FORMAT, Answers, Entry, History, Position, read_history
from dialogue.hosts.events import Event, Listener, Log, require_plain
from dialogue.hosts.limits import Limits
from dialogue.hosts.obligations import ObligationTracker
from dialogue.hosts.privacy import require_no_leaks
from dialogue.hosts.utterances import EarlyRefusal
from dialogue.referee import restoring
from dialogue.referee.presentation import schema, summary
from dialogue.referee.referee import Referee
from dialogue.referee.runtime import multicast
from dialogue.referee.setting import Predicate, SettingKeywords, check_keywords
from dialogue.referee.state.arguments import by_name, read
from dialogue.referee.state.legal_moves import LegalMove
from dialogue.referee.verdict import Status, Verdict

Clock: TypeAlias = Callable[[], float | datetime]
ProtocolLike: TypeAlias = Protocol | str | PathLike[str]


class Conversation:
    """Where a method takes a `viewer`, it shows only what that agent may see."""

    def __init__(
        self,
        protocol: ProtocolLike,
        participants: Iterable[str] | None = None,
        *,
        id: str | None = None,
        clock: Clock = time.time,
        limits: Limits = Limits(),
        **setting: Unpack[SettingKeywords],
    ) -> None:
        check_keywords(Conversation, setting)
        self._prepare(protocol, uuid4().hex if id is None else id, clock, limits, setting.get("hosts"))
        require_no_leaks(self.protocol)
        setting["hosts"] = self._answers.predicates() or None
        self._begin(self.protocol.referee(participants, **setting))
        if self.protocol.rules.has_secrets:
            # Otherwise whoever spoke first in a role would get to see that role's secrets.
            require_roles(self.protocol, self._referee.variables())
        self._set_start_time(read_clock(clock))
        self._end_if_over()

    @classmethod
    def restore(
        cls,
        protocol: ProtocolLike,
        snapshot: Mapping[str, Any],
        *,
        clock: Clock = time.time,
        limits: Limits = Limits(),
        hosts: Mapping[str, Predicate] | None = None,
    ) -> Self:
        history = read_history(snapshot)
        self = object.__new__(cls)
        self._prepare(protocol, history.id, clock, limits, hosts)
        self._begin(self.protocol.restore(history.start, hosts=self._answers.predicates()))
        self._earlier_rules = history.earlier
        if (fingerprint := history.start["fingerprint"]) != self.protocol.rules.fingerprint:
            self._earlier_rules = [*history.earlier, fingerprint]
            # Release 0.1.0 kept only the entries, so the rules of that time must say what they led to.
            if history.reached is None and (old := self.protocol.earlier_version(fingerprint)):
                unasked = dict.fromkeys(old.rules.hosts, _never_asked)
                history.reached = Conversation.restore(old, snapshot, hosts=unasked).position()
        self._set_start_time(history.time)
        # Under unchanged rules the entries are replayed. Otherwise it goes on from where they led.
        reached = history.reached if self._earlier_rules else None
        if reached:
            self._referee = self.protocol.restore(reached.referee, hosts=self._answers.predicates())
        try:
            if reached:
                self._resume(reached, history.entries)
            else:
                self._rebuild(history.entries)
        except DialogueError as error:
            raise DialogueError(
                f"cannot restore this snapshot: at entry {len(self.entries)}, {error}"
            ) from None
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
            raise DialogueError(
                f"cannot restore this snapshot: its entry {len(self.entries)} is damaged"
            ) from None
        return self

    def submit(self, move: Mapping[str, Any], speaker: str | None = None) -> Verdict:
        """Judges the move and applies it, as one step. With `speaker`, it cannot be anyone else's."""
        with self._changing():
            verdict, entry = self.judge(move, speaker)
            if entry:
                self._record(entry)
            return verdict

    def check(self, move: Mapping[str, Any], speaker: str | None = None) -> Verdict:
        """The verdict that `submit` would give now. Nothing changes."""
        with self._changing():
            return self.judge(move, speaker)[0]

    def tick(self) -> None:
        """Reads the clock, and reports each deadline that has passed."""
        with self._changing():
            if (due := self.next_due) is not None and due < (now := self._now()):
                self._record(Entry("tick", now))

    def close(self, outcome: str = "closed", **details: Any) -> None:
        """Ends the conversation where it stands, unless it has ended."""
        text = read("the outcome", {"outcome": outcome, "details": details}, t.JSON)
        with self._changing():
            if not self.ended:
                self._record(Entry("end", self._now(), text))

    def close_if_idle(self, since: int) -> None:
        """One step, so that a move that has just been accepted keeps its conversation open."""
        with self._changing():
            if not self.ended and self.next_due is None and self.active < since:
                self._record(Entry("end", self._now(), json.dumps({"outcome": "abandoned", "details": {}})))

    def forfeit(self, debtor: str) -> None:
        """Ends the conversation against an agent that owes something."""
        with self._changing():
            if self.ended:
                raise DialogueError("the conversation has ended")
            if (agent := _agent(debtor)) not in (each["debtor"] for each in self._referee.obligations()):
                raise DialogueError(f"{excerpt(agent)} owes nothing, and so cannot forfeit")
            outcome = {"outcome": "forfeit", "details": {"debtor": agent}}
            self._record(Entry("end", self._now(), json.dumps(outcome)))

    def replay(self, entries: Iterable[Entry]) -> list[Verdict]:
        """Takes in entries that were journalled. Returns what the referee says of their moves today."""
        with self._changing():
            return [verdict for entry in entries if (verdict := self._apply(entry)) is not None]

    @property
    def ended(self) -> bool:
        return self._outcome is not None

    @property
    def next_due(self) -> int | None:
        with self.lock:
            return None if self.ended else self._obligations.next_due()

    def legal_moves(self, agent: str, values: Mapping[str, Iterable[Any]] | None = None) -> list[LegalMove]:
        with self.lock:
            return [] if self._why_closed() else self._referee.legal_moves(_agent(agent), values)

    def move_schema(self, agent: str, loose: bool = False) -> dict[str, Any]:
        return schema.of_moves(self.legal_moves(agent), loose)

    def tools(self, agent: str) -> list[dict[str, Any]]:
        with self.lock:
            return [] if self._why_closed() else self._referee.tools(agent)

    def tool_move(self, agent: str, tool: str, arguments: Mapping[str, Any]) -> dict[str, Any]:
        return self._referee.tool_move(agent, tool, arguments)

    def briefing(self, agent: str) -> str:
        with self.lock:
            return self._why_closed() or self._referee.briefing(agent)

    def state(self, viewer: str | None = None) -> dict[str, Any]:
        with self.lock:
            state = summary.of_state(self._referee, None if viewer is None else _agent(viewer))
            if self._outcome:
                ending = json.loads(self._outcome)
                # The referee knows which details this viewer may see, if it is the referee's own ending.
                if self._referee.status != Status.OVER or state["outcome"] != ending["outcome"]:
                    state |= {"status": Status.OVER.value, **ending}
            return {"id": self.id, "protocol": self.protocol.name} | state

    def moves(self, viewer: str | None = None) -> list[dict[str, Any]]:
        return [event.data for event in self.events(viewer) if event.kind == "move"]

    def events(self, viewer: str | None = None, after: int = 0) -> list[Event]:
        with self.lock:
            return self.log.seen_by(None if viewer is None else _agent(viewer))[after:]

    def news(self, viewer: str | None, after: int) -> tuple[int, bool, list[Event]]:
        """As of one moment: the whole log's length, whether it is finished, and the viewer's events."""
        with self.lock:
            return len(self.log.events), self.ended, self.events(viewer, after)

    def listen(self, listener: Listener, viewer: str | None = None) -> Callable[[], object]:
        """Calls the listener with each event from now on, until the function returned is called."""
        agent = None if viewer is None else _agent(viewer)
        require_plain(listener)
        return self.log.listen(lambda event: event.seen_by(agent) and listener(event))

    async def follow(self, viewer: str | None = None, after: int = 0) -> AsyncIterator[Event]:
        """The events so far and those to come, until the end."""
        while True:
            length, ended, events = self.news(viewer, after)
            for event in events:
                yield event
            if ended:
                return
            after += len(events)
            await self.log.longer_than(length)

    def snapshot(self) -> dict[str, Any]:
        """The whole history as JSON data, private parts included."""
        with self.lock:
            history = History(
                FORMAT, self.id, self._start_time, self._first_snapshot, self.entries, self._earlier_rules
            )
            if self.entries:
                history.reached = self.position()
            data: dict[str, Any] = json.loads(json.dumps(msgspec.to_builtins(history)))
            return data

    def __repr__(self) -> str:
        return f"<Conversation {self.id} under {self.protocol.name}>"

    # The next four methods are for the other hosts. An adapter runs a tool between judging and recording.

    def judge(self, move: Mapping[str, Any], speaker: str | None = None) -> tuple[Verdict, Entry | None]:
        """The verdict, and the entry to keep of it, if any. The caller holds `lock`."""
        try:
            agent = None if speaker is None else _agent(speaker)
            now = self._now()
            tidy = utterances.tidy(self.protocol.program.form, move, agent)
            tidy["time"] = write_time(now)
            text = utterances.written(tidy)
            if len(text) > self.limits.move_size:
                raise EarlyRefusal("limit", f"a move may have at most {self.limits.move_size:,} characters")
        except EarlyRefusal as refusal:
            return refusal.verdict, None
        # A move that is sent again with its id gets the verdict that it got the first time.
        first = self._ids.get((tidy.get("speaker", ""), tidy.get("id", "")))
        if first and utterances.content(json.loads(first.data)) == utterances.content(tidy):
            return first.verdict, None
        if not first and not self.ended and (reason := self._why_closed()):
            return Verdict(False, "limit", reason), None
        with self._answers.noting() as answers:
            verdict = self._verdict(tidy)
        if not verdict.ok and self._refusals[self._refusal_key(tidy)] >= self.limits.refusals:
            return verdict, None
        return verdict, Entry("move", now, text, answers, verdict)

    def record_if_current(self, entry: Entry, entries_seen: int) -> bool:
        """Records an entry from `judge`, unless others have been recorded since it was judged."""
        with self._changing():
            if len(self.entries) != entries_seen:
                return False
            self._record(entry)
            return True

    def try_read_move(self, move: Mapping[str, Any]) -> tuple[Locution, dict[str, Any]] | None:
        with self.lock:
            return self._referee.try_read_move(move)

    def position(self) -> Position:
        """What the entries have led to. The caller holds `lock`, if the conversation is shared."""
        events = [
            (event.kind, event.text, None if event.audience is None else sorted(event.audience))
            for event in self.log.events
        ]
        return Position(self._referee.snapshot(), events, self._public_moves)

    def _prepare(
        self,
        protocol: ProtocolLike,
        id: str,
        clock: Clock,
        limits: Limits,
        hosts: Mapping[str, Predicate] | None,
    ) -> None:
        self.protocol = protocol if isinstance(protocol, Protocol) else load(protocol)
        self.id: str = read("the conversation's id", id, t.TEXT)
        self.clock = clock
        self.limits = limits
        self.lock = RLock()
        self.log = Log()
        self.entries: list[Entry] = []
        self.journal: Callable[[int, Entry], object] = lambda number, entry: None
        self.size = 0  # This counts the characters in all entries.
        self._answers = Answers(by_name("host predicate", hosts, self.protocol.rules.hosts))
        self._outcome: str | None = None  # It is JSON, once the conversation has ended.
        self._earlier_rules: list[str] = []  # These are the fingerprints of rules that it ran under before.
        self._ids: dict[tuple[str, str], Entry] = {}  # The key is a speaker and a move's id.
        self._refusals: Counter[str | None] = Counter()
        self._moves = self._public_moves = 0

    def _begin(self, referee: Referee) -> None:
        self._referee = referee
        self._first_snapshot = referee.snapshot()
        self._obligations = ObligationTracker(referee, self.id)

    def _set_start_time(self, start: int) -> None:
        self._start_time = start
        self._latest_time = start
        self.active = start  # It has been idle since this time.

    def _rebuild(self, entries: list[Entry]) -> None:
        self._end_if_over()
        self.replay(entries)
        if self._earlier_rules:
            # A move that today's guards refuse may have left a value outside its type. This finds that.
            self.protocol.restore(self._referee.snapshot(), hosts=self._answers.predicates())

    def _resume(self, position: Position, entries: list[Entry]) -> None:
        """Goes on from where other rules left off. What they made of the past, and who saw it, stands."""
        self._obligations = ObligationTracker(self._referee, self.id)
        self._public_moves = position.public_moves
        for entry in entries:
            self._append(entry)
            if entry.kind == "move":
                self._count_move(entry, msgspec.json.decode(entry.data))
            if entry.verdict.ok:
                self.active = entry.time
        for kind, text, audience in position.events:
            self.log.events.append(
                Event(kind, self.id, text, None if audience is None else frozenset(audience))
            )
            if kind == "ended":
                self._outcome = text
        self._obligations.resume(self.log.events)
        if not self.ended:
            self._end_if_over()
        self.log.tell()

    @contextmanager
    def _changing(self) -> Iterator[None]:
        """Holds the lock for one change, and tells the listeners once it is released."""
        with self.lock:
            if self._answers.noted is not None:
                raise DialogueError("a host predicate cannot change the conversation that asks it")
            yield
        self.log.tell()

    def _now(self) -> int:
        # A clock that is set back must not undo a deadline.
        return max(self._latest_time, read_clock(self.clock))

    def _why_closed(self) -> str:
        """Why no move can be made any more, if that is so."""
        if self._outcome:
            return f"the conversation has ended ({json.loads(self._outcome)['outcome'] or 'over'})."
        if self._moves >= self.limits.moves or len(self.log.events) >= self.limits.events:
            most = f"{self.limits.moves:,} moves and {self.limits.events:,} events"
            return f"a conversation may have at most {most}."
        return ""

    def _verdict(self, move: dict[str, Any]) -> Verdict:
        if (move.get("speaker"), move.get("id")) in self._ids:
            return Verdict(False, "id", f"the id {excerpt(move['id'])} is that of another of your moves.")
        if self.ended:
            return Verdict(False, "ended", self._why_closed())
        return self._referee.check(move)

    def _refusal_key(self, move: Mapping[str, Any]) -> str | None:
        """Refusals are limited for each participant, so that none uses up another's. Strangers share None."""
        speaker = move.get("speaker")
        return speaker if speaker in self._referee.members else None

    def _record(self, entry: Entry) -> None:
        self.journal(len(self.entries), entry)
        self._apply(entry, judged=True)

    def _apply(self, entry: Entry, judged: bool = False) -> Verdict | None:
        """Gives a move's verdict. A refused move is judged again, unless it has just been `judged`."""
        self._append(entry)
        if not self.ended and (due := self._obligations.next_due()) is not None and due < entry.time:
            self.log.events += self._obligations.overdue(entry.time)
            self.active = entry.time
        if entry.kind == "end":
            # A damaged outcome must be refused now, and not when it is first read.
            msgspec.convert(json.loads(entry.data)["outcome"], str | None)
            self._end(entry.data)
        if entry.kind != "move":
            return None
        move = msgspec.json.decode(entry.data)
        with self._answers.noting(entry.answers):
            if entry.verdict.ok:
                verdict = self._accept(entry, move)
            else:
                verdict = entry.verdict if judged else self._verdict(move)
        self._count_move(entry, move)
        return verdict

    def _append(self, entry: Entry) -> None:
        self.entries.append(entry)
        self._latest_time = entry.time
        self.size += len(entry.data) + len(entry.verdict.message)

    def _count_move(self, entry: Entry, move: dict[str, Any]) -> None:
        """Counts it towards the limits, and keeps its id so that a repeat gets the same verdict."""
        if entry.verdict.ok:
            self._moves += 1
        else:
            self._refusals[self._refusal_key(move)] += 1
        # A host that failed to answer may answer a retry.
        if "id" in move and "speaker" in move and None not in entry.answers.values():
            self._ids.setdefault((move["speaker"], move["id"]), entry)

    def _accept(self, entry: Entry, move: dict[str, Any]) -> Verdict:
        locution = self.protocol.rules.locutions.get(move.get("locution", ""))
        events = [Event("move", self.id, entry.data)]
        private = locution is not None and locution.seen_by is not None
        if private:
            # The receivers of a multicast do not learn of each other.
            parts = multicast.utterances(self.protocol.program.form, move) or [move]
            audiences = (frozenset(self._referee.audience(each) or ()) for each in parts)
            events = [Event("move", self.id, json.dumps(p), s) for p, s in zip(parts, audiences, strict=True)]
        # Messages number the public moves alone, or they would give away how many others there were.
        number = self._public_moves + 1
        verdict = self._referee.submit(move, number)
        if not verdict.ok and not self._impose(move, number):
            raise DialogueError(
                f"the move of {plain(entry.time, t.TIME)} no longer replays: {verdict.reason}"
            )
        if not private:
            self._public_moves += 1
        self.active = entry.time
        self.log.events += events
        self.log.events += self._obligations.changes()
        self._end_if_over()
        return verdict

    def _impose(self, move: dict[str, Any], number: int) -> bool:
        """A move that earlier rules accepted has happened, even if today's guards would refuse it."""
        return bool(self._earlier_rules) and restoring.impose(self._referee, move, number)

    def _end_if_over(self) -> None:
        if self._referee.status == Status.OVER:
            self._end(json.dumps(summary.of_outcome(self._referee, frozenset(self.protocol.program.private))))

    def _end(self, outcome: str) -> None:
        self._outcome = outcome
        self.log.events.append(Event("ended", self.id, outcome))


def require_roles(protocol: Protocol, holders: Mapping[str, Any]) -> None:
    if lacking := [name for name in protocol.rules.roles if holders.get(name) is None]:
        example = f'"roles": {{"{lacking[0]}": ...}}'
        raise DialogueError(f"name an agent for {listed(lacking, 'and')}, as in {example}")


def read_clock(clock: Clock) -> int:
    if type(now := clock()) is float and 0 <= now < 1e11:
        return round(now * SECOND)
    return int(read("the clock's time", float(now) if isinstance(now, int) else now, t.TIME))


def _never_asked(*arguments: Any) -> bool:
    raise DialogueError("a replay takes the host's answers from the entries")


def _agent(name: str) -> str:
    return str(read("the agent", name, t.AGENT))
