"""One reader's events, as the text of a server-sent stream.

A reader may stop reading at any time. Its stream then holds one small write, and soon nothing else.
"""

import asyncio
import json
from collections.abc import AsyncIterator, Callable
from contextlib import suppress

from fastapi.concurrency import run_in_threadpool
from sqlalchemy.exc import SQLAlchemyError

from dialogue.hosts.events import Event
from dialogue.hosts.service.conversations import Access, StoredConversations

_WRITE = 65_536  # characters after which a write takes no more events; a write costs far more than an event
_HEARTBEAT = 1  # seconds between a quiet stream's looks at the clock and at other servers' entries
_STALLED = 1  # seconds that a write may wait before the stream lets go of its conversation
_COMMENT = ":\n\n"


class Stream:
    def __init__(
        self, conversations: StoredConversations, id: str, token: str, after: int, queue: asyncio.Lock
    ) -> None:
        self._conversations, self._id, self._token, self._queue = conversations, id, token, queue
        self._sent = after
        self._kept_access: Access | None = None

    async def is_finished(self) -> bool:
        """Whether the reader has had every event that there will be."""
        async with self._queue:
            await run_in_threadpool(self._refresh)
            _, ended, events = await run_in_threadpool(self._news)
        return ended and not events

    async def text(self, stopping: Callable[[], bool]) -> AsyncIterator[str]:
        loop = asyncio.get_running_loop()
        async for write in self._writes(stopping):
            # Otherwise each stalled reader would keep a conversation that the cache has dropped.
            timer = loop.call_later(_STALLED, self._let_go)
            yield write
            timer.cancel()

    async def _writes(self, stopping: Callable[[], bool]) -> AsyncIterator[str]:
        loop = asyncio.get_running_loop()
        yield _COMMENT
        beat = loop.time() + _HEARTBEAT
        while not stopping():
            try:
                async with self._queue:
                    length, is_last, write = await run_in_threadpool(self._next_write)
            except SQLAlchemyError:  # It is too late for a 503, so the stream waits and looks again.
                await asyncio.sleep(_HEARTBEAT)
                continue
            if write:
                yield write
            if is_last:
                return
            # The beat is steady, so that it does not tell of hidden moves.
            if length is not None:
                await self._wait(length, beat - loop.time())
            if loop.time() >= beat:
                beat = loop.time() + _HEARTBEAT
                async with self._queue:
                    with suppress(SQLAlchemyError):
                        await run_in_threadpool(self._refresh)
                yield _COMMENT

    def _next_write(self) -> tuple[int | None, bool, str]:
        """The log's length if the reader has now caught up, whether this write is the last, and its text."""
        length, ended, events = self._news()
        lines: list[str] = []
        size = 0
        for event in events:
            if size >= _WRITE:
                return None, False, "".join(lines)
            self._sent += 1
            lines.append(f"id: {self._sent}\nevent: {event.kind}\ndata: {json.dumps(event.data)}\n\n")
            size += len(lines[-1])
        return length, ended, "".join(lines)

    async def _wait(self, length: int, seconds: float) -> None:
        if self._kept_access:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._kept_access.conversation.log.longer_than(length), seconds)

    def _news(self) -> tuple[int, bool, list[Event]]:
        access = self._access()
        return access.conversation.news(access.agent, self._sent)

    def _refresh(self) -> None:
        self._conversations.refresh(self._access().conversation)

    def _access(self) -> Access:
        self._kept_access = self._kept_access or self._conversations.authorize(self._id, self._token)
        return self._kept_access

    def _let_go(self) -> None:
        self._kept_access = None
