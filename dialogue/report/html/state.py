"""A referee's state, move by move, at a cost that does not depend on the size of its stores."""

from itertools import islice
from typing import Any

from dialogue.core.names import counted, is_declared
from dialogue.core.protocol import Rules, Store, Variable
from dialogue.core.types import Row
from dialogue.referee.presentation import wording
from dialogue.referee.referee import Referee
from dialogue.report.html.data import View, clipped

_ROWS = 60  # of each store, the newest
_ITEMS = 1_000  # of a collection, past which it is only counted


def parts(rules: Rules) -> dict[str, list[str]]:
    """A name with a space is the referee's own bookkeeping."""
    headings = {"obligation": "Obligations", "store": "Stores", "var": "Variables", "role": "Variables"}
    found: dict[str, list[str]] = {heading: [] for heading in (*headings.values(), "Given")}
    state: list[Store | Variable] = [*rules.stores.values(), *rules.variables.values()]
    for each in (each for each in state if is_declared(each.name)):
        found[headings.get(each.kind, "Given")].append(each.name)
    return {heading: names for heading, names in found.items() if names}


class _Rows(dict[Row, Any]):
    """Stands in for a store, and notes the rows that are written. These are the writes of `effects.py`."""

    def __init__(self, rows: dict[Row, Any]) -> None:
        super().__init__(rows)
        self.touched: dict[Row, bool] = {}  # whether each was there before

    def __setitem__(self, row: Row, value: Any) -> None:
        self.touched.setdefault(row, row in self)
        super().__setitem__(row, value)

    def setdefault(self, row: Row, value: Any = None) -> Any:
        self.touched.setdefault(row, row in self)
        return super().setdefault(row, value)

    def pop(self, row: Row, default: Any = None) -> Any:
        self.touched.setdefault(row, row in self)
        return super().pop(row, default)


class Watch:
    def __init__(self, referee: Referee) -> None:
        self._referee, program = referee, referee.program
        self._stores = [each for name, each in program.rules.stores.items() if is_declared(name)]
        self._variables = [each for name, each in program.rules.variables.items() if is_declared(name)]
        for store in self._stores:
            if store.kind != "fact" and store.name not in program.layout.single:
                setattr(referee, program.layout.slot[store.name], _Rows(referee.rows(store.name)))
        self._texts: list[str] = []
        self._places: dict[str, dict[Row, int]] = {}  # in `_texts`, of the rows that have been worded
        self._last: dict[str, Any] = {}  # of the parts that note no writes

    def begin(self, texts: list[str]) -> dict[str, View]:
        """All the parts. From now on, the words for rows go into `texts`."""
        self._texts, self._places = texts, {store.name: {} for store in self._stores}
        views = {}
        for store in self._stores:
            self._touched(store)
            views[store.name] = self._view(store, [], [])
        for variable in self._variables:
            self._last[variable.name] = text = self._value(variable)
            views[variable.name] = View([self._add(text)])
        return views

    def changes(self) -> dict[str, View]:
        """The parts that differ since the last call."""
        views = {}
        for store in self._stores:
            if touched := self._touched(store):
                rows = self._referee.rows(store.name)
                added = [row for row, was in touched.items() if not was and row in rows]
                removed = [row for row, was in touched.items() if was and row not in rows]
                for row in touched.keys() & rows.keys():  # an obligation may have been met, and opened anew
                    self._places[store.name].pop(row, None)
                views[store.name] = self._view(store, added, removed)
        for variable in self._variables:
            if (text := self._value(variable)) != (old := self._last[variable.name]):
                self._last[variable.name], place = text, self._add(text)
                views[variable.name] = View([place], added=[place], removed=[self._add(old)])
        return views

    def _touched(self, store: Store) -> dict[Row, bool]:
        rows = self._referee.rows(store.name)
        if isinstance(rows, _Rows):
            touched, rows.touched = rows.touched, {}
            return touched
        before, self._last[store.name] = self._last.get(store.name, {}), rows
        if store.kind == "fact" or before == rows:
            return {}
        return {row: row in before for row in before | rows}

    def _view(self, store: Store, added: list[Row], removed: list[Row]) -> View:
        rows = self._referee.rows(store.name)
        newest = list(islice(reversed(rows), _ROWS))[::-1]
        listed, gained, lost = (self._worded(store, each[-_ROWS:]) for each in (newest, added, removed))
        unlisted = len(added) + len(removed) - len(gained) - len(lost)
        return View(listed, len(rows) - len(listed), gained, lost, unlisted)

    def _worded(self, store: Store, rows: list[Row]) -> list[int]:
        places = self._places[store.name]
        for row in (row for row in rows if row not in places):
            if store.kind == "obligation" and row in self._referee.rows(store.name):
                text = self._referee.describe_obligation(store, row, discreet=False)["message"]
                places[row] = self._add(text + " It may lapse." * store.lapses)
            else:
                places[row] = self._add(wording.describe_row(row, store))
        return [places[row] for row in rows]

    def _value(self, variable: Variable) -> str:
        value = self._referee.value(variable.name)
        if not isinstance(value, set | list) or not value:
            return wording.describe(value, variable.type)
        size = counted(len(value), "item")
        return size if len(value) > _ITEMS else f"{wording.describe(value, variable.type)} ({size})"

    def _add(self, text: str) -> int:
        self._texts.append(clipped(text))
        return len(self._texts) - 1
