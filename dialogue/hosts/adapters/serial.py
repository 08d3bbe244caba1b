"""One move at a time in a conversation, from its check, through its tool, to its submission.

Agents may run in different threads and event loops, which rules out an asyncio lock. Instead each caller
waits for the one before it.
"""

import asyncio
import json
import logging
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from contextvars import ContextVar
from inspect import isawaitable
from typing import Any
from weakref import WeakKeyDictionary

from dialogue.core.errors import DialogueError
from dialogue.hosts import Conversation
from dialogue.hosts.adapters.calls import Call, Unclear
from dialogue.hosts.entries import Entry
from dialogue.referee.verdict import LEGAL, Verdict

_log = logging.getLogger("dialogue")
_lock = threading.Lock()
_last: WeakKeyDictionary[Conversation, Future[None]] = WeakKeyDictionary()
_held = ContextVar[tuple[tuple[Conversation, Future[None]], ...]]("held", default=())


async def take(conversation: Conversation) -> "Turn":
    """Waits for a turn, in order of arrival."""
    held = _held.get() and tuple((each, turn) for each, turn in _held.get() if not turn.done())
    if held and any(each is conversation for each, _ in held):
        raise DialogueError(
            "a move's tool cannot make another move in the same conversation, since its own does not "
            "count until it returns: run the other agent afterwards, or from a tool that is not a move"
        )
    mine = Future[None]()
    mine.set_running_or_notify_cancel()  # so that a waiter who is cancelled cannot cancel it
    with _lock:
        before, _last[conversation] = _last.get(conversation), mine
    if before and not before.done():
        try:
            await asyncio.wrap_future(before)
        except BaseException:
            before.add_done_callback(lambda _: mine.set_result(None))
            raise
    _held.set((*held, (conversation, mine)))
    return Turn(conversation, mine)


class Turn:
    """One call's right to move. If the tool succeeds, its move is made, whatever became of the caller.

    A thread cannot be stopped. So the turn ends once the caller has left and the tool is no longer running.
    """

    def __init__(self, conversation: Conversation, done: Future[None]) -> None:
        self._conversation, self._done = conversation, done
        self._judged: tuple[Call, Entry, int] | None = None
        self._left = self._running = False
        self.succeeded = False

    def judge(self, call: Call) -> Verdict:
        """Reads the clock and asks the host's predicates once, so that a slow tool cannot lose its move."""
        conversation = self._conversation
        with conversation.lock:
            verdict, entry = conversation.judge(call.move)
            if not verdict.ok:
                return verdict
            if not entry:  # a repeat, which a conversation forgives; but the tool would run again
                return Verdict(False, "id", "you have already made the move with this id.")
            try:
                if call.unsettled:
                    call.settle(conversation.try_read_move(json.loads(entry.data)))
            except Unclear as refusal:
                return refusal.verdict
            self._judged = call, entry, len(conversation.entries)
        return verdict

    def in_thread(self, function: Callable[..., Any], /, *arguments: Any, **named: Any) -> Any:
        """Calls a synchronous tool."""
        self._start()
        try:
            result = function(*arguments, **named)
            self.succeeded = not isawaitable(result)
            return result
        finally:
            self._stop()

    async def elsewhere(self, call: Callable[[], Awaitable[Any]]) -> Any:
        """Awaits a tool that might run on if it were cancelled, such as a server's."""

        def stop(task: asyncio.Future[Any]) -> None:
            self.succeeded = not task.cancelled() and not task.exception()
            self._stop()

        self._start()
        task = asyncio.ensure_future(call())
        task.add_done_callback(stop)
        return await asyncio.shield(task)

    def leave(self) -> Verdict:
        """Says that the caller is done, or has given up. Only the first time counts."""
        with _lock:
            last, self._left = not self._left and not self._running, True
        return self._end() if last else LEGAL

    def finish(self, result: Any) -> Any:
        """Makes the move of a tool that has returned, and gives what to tell the model."""
        self.succeeded = True
        if verdict := self.leave():
            return result
        return (
            f"The tool ran, but meanwhile the host changed the conversation, so that your move breaks "
            f"the rule {verdict.rule}: {verdict.reason} Do not repeat it. The tool's result: {result}"
        )

    def _start(self) -> None:
        with _lock:
            if self._left:
                raise DialogueError("the call was given up before its tool started")
            self._running = True

    def _stop(self) -> None:
        with _lock:
            last, self._running = self._left, False
        if last:
            self._end()

    def _end(self) -> Verdict:
        try:
            return self._make(*self._judged) if self._judged and self.succeeded else LEGAL
        finally:
            self._done.set_result(None)

    def _make(self, call: Call, entry: Entry, seen: int) -> Verdict:
        conversation = self._conversation
        if conversation.record_if_current(entry, seen):
            return entry.verdict
        if not (verdict := conversation.submit(call.move)):  # the host has stepped in
            _log.error("a tool ran in %s, but its move now breaks %s", conversation.id, verdict.rule)
        return verdict
