"""Many conversations in one process. They are started by name, and forgotten once ended or idle."""

import time
from collections import OrderedDict
from collections.abc import Callable, Iterable, Mapping
from heapq import heapify, heappop, heappush
from threading import Lock
from typing import Any, Unpack

from dialogue.core.errors import DialogueError
from dialogue.core.notation import excerpt
from dialogue.core.times import SECOND
from dialogue.core.types import TEXT
from dialogue.hosts.conversation import Clock, Conversation, ProtocolLike, read_clock
from dialogue.hosts.events import Event, Listener, notify, require_plain
from dialogue.hosts.limits import Limits
from dialogue.referee.setting import Predicate, SettingKeywords, check_keywords
from dialogue.referee.state.arguments import read
from dialogue.referee.verdict import Verdict


class Conversations:
    def __init__(self, *, clock: Clock = time.time, limits: Limits = Limits()) -> None:
        self.clock, self.limits = clock, limits
        self._idle = int(min(limits.idle, 1e11) * SECOND)
        self._lock = Lock()  # never held while a conversation is called
        self._open: dict[str, Conversation] = {}
        self._ended: OrderedDict[str, Conversation] = OrderedDict()
        self._listeners: dict[object, Listener] = {}
        self._alarm: dict[str, int] = {}  # when each open conversation must next be looked at
        self._alarms: list[tuple[int, str]] = []  # a heap of those, and of outdated ones

    def start(
        self,
        protocol: ProtocolLike,
        participants: Iterable[str] | None = None,
        *,
        id: str | None = None,
        **setting: Unpack[SettingKeywords],
    ) -> Conversation:
        """`setting` takes the arguments of `Protocol.referee`."""
        check_keywords(self.start, setting)
        started = Conversation(protocol, participants, id=id, clock=self.clock, limits=self.limits, **setting)
        return self._add(started)

    def restore(
        self,
        protocol: ProtocolLike,
        snapshot: Mapping[str, Any],
        *,
        hosts: Mapping[str, Predicate] | None = None,
    ) -> Conversation:
        restored = Conversation.restore(protocol, snapshot, clock=self.clock, limits=self.limits, hosts=hosts)
        return self._add(restored)

    def submit(self, id: str, move: Mapping[str, Any], speaker: str | None = None) -> Verdict:
        """A move never starts a conversation: if it did, a late one would start a forgotten one again."""
        self.tick()
        if conversation := self.get(id):
            return conversation.submit(move, speaker)
        return Verdict(False, "ended", f"{_unknown(id)}.")

    def tick(self) -> None:
        """Reports the deadlines that have passed, and closes the conversations that are idle."""
        now = read_clock(self.clock)
        while conversation := self._take_due(now):
            conversation.tick()
            conversation.close_if_idle(now - self._idle)
            self._set_alarm(conversation, now)

    def listen(self, listener: Listener) -> Callable[[], object]:
        """Calls the listener with each event of each conversation, until the function returned is called."""
        require_plain(listener)
        self._listeners[key := object()] = listener
        return lambda: self._listeners.pop(key, None)

    def get(self, id: str) -> Conversation | None:
        key = read("the conversation's id", id, TEXT)
        with self._lock:
            return self._open.get(key) or self._ended.get(key)

    def __getitem__(self, id: str) -> Conversation:
        if conversation := self.get(id):
            return conversation
        raise DialogueError(_unknown(id))

    def __contains__(self, id: str) -> bool:
        return self.get(id) is not None

    @property
    def open(self) -> list[Conversation]:
        with self._lock:
            return list(self._open.values())

    def _add(self, conversation: Conversation) -> Conversation:
        self.tick()
        conversation.log.tell()
        conversation.listen(lambda event: self._on_event(conversation, event))
        with self._lock:
            if conversation.id in self._open or conversation.id in self._ended:
                raise DialogueError(f"there is a conversation {excerpt(conversation.id)} already")
            if len(self._open) >= self.limits.open:
                raise DialogueError(f"at most {self.limits.open:,} conversations may be open")
            self._open[conversation.id] = conversation
        self._set_alarm(conversation)
        if conversation.ended:
            self._mark_ended(conversation)
        return conversation

    def _on_event(self, conversation: Conversation, event: Event) -> None:
        if event.kind == "ended":
            self._mark_ended(conversation)
        elif event.kind in ("owed", "settled"):
            self._set_alarm(conversation)
        for listener in self._listeners.copy().values():
            notify(listener, event)

    def _mark_ended(self, conversation: Conversation) -> None:
        with self._lock:
            self._open.pop(conversation.id, None)
            self._alarm.pop(conversation.id, None)
            self._ended[conversation.id] = conversation
            if len(self._ended) > self.limits.ended:
                self._ended.popitem(last=False)

    def _set_alarm(self, conversation: Conversation, earliest: int | None = None) -> None:
        """One that waits for a deadline is not idle. An alarm that is too early is only set again."""
        due, id = conversation.next_due, conversation.id
        when = conversation.active + self._idle if due is None else due
        when = when if earliest is None else max(when, earliest)
        with self._lock:
            if id in self._open and when < self._alarm.get(id, when + 1):
                self._alarm[id] = when
                heappush(self._alarms, (when, id))
                if len(self._alarms) > 2 * len(self._alarm) + 100:
                    self._alarms = [(at, each) for each, at in self._alarm.items()]
                    heapify(self._alarms)

    def _take_due(self, now: int) -> Conversation | None:
        with self._lock:
            while self._alarms and self._alarms[0][0] < now:
                when, id = heappop(self._alarms)
                if self._alarm.get(id) == when:
                    del self._alarm[id]
                    return self._open[id]
        return None


def _unknown(id: str) -> str:
    return f"there is no conversation {excerpt(id)}: it has ended, or was never started"
