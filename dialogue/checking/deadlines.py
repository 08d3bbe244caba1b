"""Deadlines that pass in silence. The referee judges a late answer; in a log, there may be no answer at all.

A debtor is at fault if its obligation is released after the deadline, or is still open when the log ends
and some move of the log is later than the deadline.
"""

from collections.abc import Iterable, Iterator
from typing import Any, Literal, NamedTuple

from msgspec import Struct

from dialogue.core.errors import BadValue
from dialogue.core.protocol import Rules, Store, Timing
from dialogue.core.times import UNITS, read_time, write_time
from dialogue.core.types import Row
from dialogue.referee.presentation import wording
from dialogue.referee.referee import Referee
from dialogue.transcripts.dates import is_day


class Outcome(NamedTuple):
    """What became of a deadline: it was missed, or a time is lacking, or the times contradict each other."""

    kind: Literal["missed", "time", "order"]
    rule: str
    message: str = ""


class _Waiting(Struct, gc=False):
    """A conversation in which something with a deadline is owed."""

    latest: int | None  # the latest time among its moves
    last_is_timed: bool
    last: Any  # its last move, as the caller describes it


class Deadlines:
    """Call `before` and `after` around each move. The referee calls `settling` in between."""

    def __init__(self, rules: Rules) -> None:
        self._stores = [store for store in rules.obligations if store.deadlines]
        self._waiting: dict[Referee, _Waiting] = {}
        self._now: int | None = None
        self._is_day = False  # the move has a date, and no time of day
        self._met: set[tuple[str, Row]] = set()
        self.follows_moves = False  # `before` and `after` cost time, and so wait for the log's first time
        self.outcomes: list[Outcome] = []  # of the current move

    def __bool__(self) -> bool:
        return bool(self._stores)

    def before(self, time: object) -> None:
        self._is_day = is_day(time)
        try:
            self._now = None if time is None else read_time(time)
        except BadValue:
            self._now = None

    def settling(self, referee: Referee, store: Store, rows: Iterable[Row], met: bool) -> None:
        """The move is about to meet these obligations, or else to release them. Meeting comes first."""
        if met and not self.follows_moves:  # the referee itself says that the time is lacking
            return
        owed = referee.rows(store.name)
        for row in rows:
            if row in owed and (store.name, row) not in self._met:
                if self.follows_moves:
                    self._met.add((store.name, row))
                if met and not self._is_day and self._now is not None and self._now == self._latest(referee):
                    continue  # the times are in order, and the referee judges the answer
                for timing, due in referee.timings(store, row):
                    if timing.due and (outcome := self._settled(referee, store, row, timing, due, met)):
                        self.outcomes.append(outcome)

    def after(self, referee: Referee, move: Any) -> None:
        self._met.clear()
        for store in self._stores:
            if referee.rows(store.name):
                break
        else:
            self._waiting.pop(referee, None)
            return
        self._waiting[referee] = _Waiting(self._latest(referee), self._now is not None, move)

    def at_end(self, referee: Referee, latest: int | None) -> Iterator[tuple[Any, Outcome]]:
        """A missed one comes with the conversation's last move. `latest` is the whole log's latest time."""
        waiting = self._waiting.pop(referee, None)
        for store in self._stores:
            for row in () if store.lapses else referee.rows(store.name):
                for timing, due in referee.timings(store, row):
                    if waiting and due is not None and latest is not None and due < latest:
                        message = _silence(referee, store, row, timing, due, "the log goes on until", latest)
                        yield waiting.last, Outcome("missed", timing.rule, message)
                    elif timing.due and (due is None or not (waiting and waiting.last_is_timed)):
                        yield None, Outcome("time", timing.rule)

    def _settled(
        self, referee: Referee, store: Store, row: Row, timing: Timing, due: int | None, met: bool
    ) -> Outcome | None:
        if store.lapses and not met:
            return None
        now, latest = self._now, self._latest(referee)
        opener = referee.opener(store, row)
        if self._is_day and now is not None and due is not None and now < due < now + UNITS["d"]:
            return Outcome("time", timing.rule)  # the deadline falls during that day
        until = None if now is None else now + (UNITS["d"] - 1) * self._is_day
        if now is not None and until is not None and opener.time is not None and until < opener.time:
            earlier = f"move {opener.number}, which it answers and which is dated {write_time(opener.time)}"
            return Outcome("order", timing.rule, f"this move is dated {write_time(now)}, before {earlier}")
        if due is None or latest is None:
            return Outcome("time", timing.rule)
        if now is not None and now <= due < latest:
            earlier = f"an earlier move of its conversation is dated {write_time(latest)}, past the deadline"
            return Outcome("order", timing.rule, f"this move is dated {write_time(now)}, but {earlier}")
        if due < latest and not met:
            message = _silence(referee, store, row, timing, due, "it was still owed at", latest)
            return Outcome("missed", timing.rule, message)
        return Outcome("time", timing.rule) if now is None else None

    def _latest(self, referee: Referee) -> int | None:
        """The latest time in the conversation, up to the current move."""
        earlier = waiting.latest if (waiting := self._waiting.get(referee)) else None
        return earlier if self._now is None or (earlier is not None and earlier > self._now) else self._now


def _silence(
    referee: Referee, store: Store, row: Row, timing: Timing, due: int, until: str, time: int
) -> str:
    owed = wording.owed(referee, store, row, timing, due)
    return f"a deadline passed in silence: {owed}, and {until} {write_time(time)}."
