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


class _Debt(NamedTuple):
    opener: Any
    text: str
    due: int | None


class Ledger:
    def __init__(self, referee: Referee, conversation: str) -> None:
        self._referee, self._conversation = referee, conversation
        self._open: dict[str, dict[Row, _Debt]] = {each.name: {} for each in referee.program.debts}
        self._deadlines: list[tuple[int, int, str, Row, _Debt]] = []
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
            due, _, store, row, debt = self._deadlines[0]
            if self._open[store].get(row) is debt:
                return due
            heappop(self._deadlines)
        return None

    def overdue(self, now: int) -> Iterator[Event]:
        while (due := self.next_due()) is not None and due < now:
            _, _, name, row, debt = heappop(self._deadlines)
            yield self._event("overdue", self._referee.program.rules.stores[name], row, debt)

    def _changes(self, store: Store) -> Iterator[Event]:
        rows, known = self._referee.rows(store.name), self._open[store.name]
        # New rows are the last ones. So is one that the move both met and opened again.
        new = list(takewhile(lambda r: r not in known or known[r].opener is not rows[r], reversed(rows)))
        gone = [row for row in new if row in known]
        missing = len(known) - len(gone) + len(new) - len(rows)
        for row in known if missing else ():
            if row not in rows:
                gone.append(row)
                if not (missing := missing - 1):
                    break
        for row in gone:
            yield self._event("settled", store, row, known.pop(row))
        for row in reversed(new):
            debt = known[row] = self._debt(store, row, rows[row])
            if debt.due is not None:
                heappush(self._deadlines, (debt.due, next(self._order), store.name, row, debt))
            yield self._event("owed", store, row, debt)

    def _debt(self, store: Store, row: Row, opener: Any) -> _Debt:
        referee = self._referee
        text = json.dumps(referee.describe_obligation(store, row, discreet=True))
        due = earliest_deadline(referee.timings(store, row))
        return _Debt(opener, text, due)

    def _event(self, kind: Kind, store: Store, row: Row, debt: _Debt) -> Event:
        """For those who may see the row now, who need not be those who saw it opened."""
        seers = views.audience(self._referee, store.seen_by, columns(store, row))
        return Event(kind, self._conversation, debt.text, None if seers is None else frozenset(seers))
