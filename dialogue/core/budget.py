"""Limits on time and memory.

Every long loop calls `tick`, which raises `Spent` once the time is up. That is enough for work whose steps
are short. `spend` also runs the work in a thread of its own, while the caller's thread watches the clock,
the memory and Ctrl-C, so that it can answer even while one step of a solver will not return.
"""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from threading import Event, Thread
from time import monotonic
from typing import TypeVar

T = TypeVar("T")
_PAUSE = 0.1  # seconds between looks
_GRACE = 1.0  # seconds for the work to wind up by itself
_LATE = "the time ran out"


class Spent(Exception):
    """The work was cut short. The text says by what."""


class TooLarge(Spent):
    """This way of searching cannot hold the instance; another may."""


def room() -> int:
    """Half of the bytes that `ulimit -v` leaves. Where it is reached, a solver aborts the process."""
    if sys.platform != "win32":
        import resource

        if (limit := resource.getrlimit(resource.RLIMIT_AS)[0]) != resource.RLIM_INFINITY:
            import psutil

            return max(0, limit - psutil.Process().memory_info().vms) // 2
    return sys.maxsize


class Budget:
    def __init__(
        self, seconds: float, mebibytes: int | None = None, progress: Callable[[str], None] | None = None
    ) -> None:
        self.bytes = sys.maxsize if mebibytes is None else min(mebibytes * 2**20, room())
        self.progress = progress
        self.doing = self.detail = ""
        self.patience = max(1, seconds / 60)  # a longer budget also lengthens the stages that may be in vain
        self.stopped: str | None = None  # why nothing more is to be done
        self._deadline = self._end = monotonic() + seconds
        self._next_detail = monotonic() + _PAUSE

    @property
    def left(self) -> float:
        return self._deadline - monotonic()

    def begin(self, doing: str) -> None:
        self.doing, self.detail = doing, ""

    def tick(self, detail: Callable[[], str] | None = None) -> None:
        if self.stopped or (now := monotonic()) > self._deadline:
            raise Spent(
                self.stopped or (_LATE if self._deadline == self._end else "its share of the time ran out")
            )
        if detail and now > self._next_detail:
            self.detail = detail()
            self._next_detail = now + _PAUSE + 30 * (monotonic() - now)  # counting states takes time

    def paced(self, items: Iterable[T], stride: int = 256) -> Iterator[T]:
        for n, item in enumerate(items):
            if not n % stride:
                self.tick()
            yield item

    @contextmanager
    def share(self, fraction: float, at_most: float = float("inf")) -> Iterator[None]:
        """Keeps one step from using up the time that later ones need."""
        whole = self._deadline
        self._deadline = min(whole - self.left * (1 - fraction), monotonic() + at_most)
        try:
            yield
        finally:
            self._deadline = whole

    def spend(self, work: Callable[[], None]) -> str | None:
        """Does the work, and says why it was cut short, if it was."""
        done, errors = Event(), list[BaseException]()

        def run() -> None:
            try:
                work()
            except BaseException as error:
                errors.append(error)
            done.set()

        worker = Thread(target=run, name="dialogue verify", daemon=True)
        try:
            worker.start()
            self._watch(done)
        except KeyboardInterrupt:
            self.stopped = "the run was interrupted"
        finally:
            self.stopped = self.stopped or (None if done.is_set() else _LATE)
        if not done.wait(_GRACE):
            return self.stopped
        worker.join()
        match errors:
            case [Spent() as spent]:
                return str(spent)
            case [MemoryError() | RecursionError()]:
                return "the memory ran out"
            case [error]:
                raise error
        return None

    def _watch(self, done: Event) -> None:
        """The program that calls us may be large already, so only growth counts."""
        before = None
        while not (done.wait(_PAUSE) or self.stopped or monotonic() > self._end):
            import psutil

            resident = psutil.Process().memory_info().rss
            if resident - (before := before or resident) > self.bytes:
                self.stopped = f"the memory ran out ({self.bytes >> 20:,} MiB)"
            if self.progress:
                self.progress(": ".join(filter(None, [self.doing, self.detail])))
