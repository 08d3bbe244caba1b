"""Follows a referee's obligations from move to move, and turns the changes into events."""

import json
from collections.abc import Iterable, Iterator
from heapq import heapify, heappop, heappush
from itertools import count, takewhile
from typing import Any, NamedTuple

from dialogue.core.protocol import Store
from dialogue.core.types import Row
from dialogue.hosts.events import Event, Kind
from dialogue.referee.referee import Referee
from dialogue.referee.state import views
from dialogue.referee.state.inspection import columns, earliest_deadline


class _Tracked(NamedTuple):
    opener: Any
    text: str  # The obligation as JSON, as its events give it.
    due: int | None


class ObligationTracker:
    def __init__(self, referee: Referee, conversation: str) -> None:
        self._referee, self._conversation = referee, conversation
        self._open: dict[str, dict[Row, _Tracked]] = {each.name: {} for each in referee.program.debts}
        self._deadlines: list[tuple[int, int, str, Row, _Tracked]] = []
        self._order = count()

    def changes(self) -> Iterator[Event]:
        for store in self._referee.program.debts:
            if self._open[store.name] or self._referee.rows(store.name):
                yield from self._changes(store)

    def resume(self, past: Iterable[Event]) -> None:
        """Takes up what is owed with no new events. A missed deadline that was reported stays reported."""
        list(self.changes())
        reported = {event.text for event in past if event.kind == "overdue"}
        self._deadlines = [deadline for deadline in self._deadlines if deadline[-1].text not in reported]
        heapify(self._deadlines)

    def next_due(self) -> int | None:
        """The earliest deadline that has not been reported as missed."""
        while self._deadlines:
            due, _, store, row, tracked = self._deadlines[0]
            if self._open[store].get(row) is tracked:
                return due
            heappop(self._deadlines)
        return None

    def overdue(self, now: int) -> Iterator[Event]:
        while (due := self.next_due()) is not None and due < now:
            _, _, name, row, tracked = heappop(self._deadlines)
            yield self._event("overdue", self._referee.program.rules.stores[name], row, tracked)

    def _changes(self, store: Store) -> Iterator[Event]:
        rows, known = self._referee.rows(store.name), self._open[store.name]
        # New rows are the last ones. So is one that the move both met and opened again.
        new = list(takewhile(lambda r: r not in known or known[r].opener is not rows[r], reversed(rows)))
        gone = [row for row in new if row in known]
        missing = len(known) - len(gone) + len(new) - len(rows)
        # Old rows tend to be settled first, so this search usually stops early.
        for row in known:
            if not missing:
                break
            if row not in rows:
                gone.append(row)
                missing -= 1
        for row in gone:
            yield self._event("settled", store, row, known.pop(row))
        for row in reversed(new):
            tracked = known[row] = self._track(store, row, rows[row])
            if tracked.due is not None:
                heappush(self._deadlines, (tracked.due, next(self._order), store.name, row, tracked))
            yield self._event("owed", store, row, tracked)

    def _track(self, store: Store, row: Row, opener: Any) -> _Tracked:
        referee = self._referee
        text = json.dumps(referee.describe_obligation(store, row, discreet=True))
        due = earliest_deadline(referee.timings(store, row))
        return _Tracked(opener, text, due)

    def _event(self, kind: Kind, store: Store, row: Row, tracked: _Tracked) -> Event:
        """For those who may see the row now, who need not be those who saw it opened."""
        audience = views.audience(self._referee, store.seen_by, columns(store, row))
        return Event(
            kind, self._conversation, tracked.text, None if audience is None else frozenset(audience)
        )
