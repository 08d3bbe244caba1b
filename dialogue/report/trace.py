"""The stores, move by move."""

from typing import Any
from weakref import WeakKeyDictionary

from dialogue.core.names import is_declared
from dialogue.core.notation import shortened, write_json
from dialogue.referee.referee import Referee

State = dict[str, Any]


class Trace:
    """Says what each move changed. Comparing states costs their size, so this is for reading by eye."""

    def __init__(self, start: Referee) -> None:
        self._start = _state(start)
        self._last: WeakKeyDictionary[Referee, State] = WeakKeyDictionary()

    def changes(self, referee: Referee) -> dict[str, Any]:
        before, after = self._last.get(referee, self._start), _state(referee)
        self._last[referee] = after
        return {
            "added": _only_in(after["stores"], before["stores"]),
            "removed": _only_in(before["stores"], after["stores"]),
            "set": {
                name: value
                for name, value in after["variables"].items()
                if value != before["variables"][name]
            },
        }

    def stores(self, referee: Referee) -> dict[str, list[Any]]:
        return {
            name: list(rows.values()) for name, rows in self._last.get(referee, self._start)["stores"].items()
        }


def changed(changes: dict[str, Any]) -> list[str]:
    signs = ("-", changes["removed"]), ("+", changes["added"])
    rows = [
        f"{sign} {name}{_row(row)}" for sign, stores in signs for name, each in stores.items() for row in each
    ]
    return rows + [f"{name} = {_value(value)}" for name, value in changes["set"].items()]


def contents(stores: dict[str, list[Any]]) -> list[str]:
    return [f"{name}: {', '.join(map(_row, rows)) or 'empty'}" for name, rows in stores.items()]


def _state(referee: Referee) -> State:
    snapshot, declared = referee.snapshot(), referee.program.rules.stores
    stores = {
        name: rows
        for name, rows in snapshot["stores"].items()
        if declared[name].kind != "fact" and is_declared(name)
    }
    return snapshot | {"stores": {name: {repr(row): row for row in rows} for name, rows in stores.items()}}


def _only_in(one: State, other: State) -> dict[str, list[Any]]:
    found = {name: [row for key, row in rows.items() if key not in other[name]] for name, rows in one.items()}
    return {name: rows for name, rows in found.items() if rows}


def _value(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_value, value))}]"
    return "none" if value is None else shortened(write_json(value))


def _row(row: list[Any]) -> str:
    return f"({', '.join(map(_value, row))})"
