"""What the parallel tasks of one LangGraph step share. A handoff drops the writes of all the others."""

from collections import OrderedDict
from concurrent.futures import Future
from threading import Lock
from typing import Any

_KEPT = 1_000  # steps, since one may be interrupted and resumed
_lock = Lock()
_steps: OrderedDict[tuple[str, ...], "GraphStep"] = OrderedDict()

Made = Future[dict[str, Any] | None]
"""The dialogue after a step's move, or None if it made none."""


class GraphStep:
    def __init__(self) -> None:
        self._closed = False
        self._made = Made()
        self._made.set_result(None)

    def start(self) -> Made | None:
        """Where to put the outcome of a move that is about to run; or None, if it comes too late."""
        with _lock:
            if self._closed:
                self._closed = False  # the step may be run again, from its checkpoint
                return None
            self._made = Made()
            self._made.set_running_or_notify_cancel()  # so that a waiter who is cancelled cannot cancel it
            return self._made

    def close(self) -> Made:
        """For a handoff: the move that has started, if any. None starts from now on."""
        with _lock:
            self._closed = self._made.done() and self._made.result() is None
            return self._made


def step_of(request: Any) -> GraphStep:
    checkpoints = tuple(request.runtime.config["configurable"]["checkpoint_map"].values())
    with _lock:
        step = _steps.setdefault(checkpoints, GraphStep())
        if len(_steps) > _KEPT:
            _steps.popitem(last=False)
        return step
