"""Reads the names, values and rows that a caller gives, by the spec's declarations."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from dialogue.core import types as t
from dialogue.core.errors import BadValue, DialogueError
from dialogue.core.names import fold, listed
from dialogue.core.notation import excerpt
from dialogue.core.protocol import Rules, Store
from dialogue.core.types import Row, Value
from dialogue.core.values import reader

T = TypeVar("T")


def by_name(what: str, given: Mapping[str, T] | None, known: Iterable[str]) -> dict[str, T]:
    """The mapping with its keys as the spec spells them."""
    if not isinstance(given, Mapping | None):
        raise DialogueError(f"give each {what} by name, in a mapping")
    known = list(known)
    spellings = {fold(name): name for name in known}
    found = {}
    for name, value in (given or {}).items():
        if (proper := name if name in known else spellings.get(fold(str(name)))) is None:
            choice = f"it has {listed(known, 'and')}" if known else "it has none"
            raise DialogueError(f"the protocol has no {what} called {excerpt(name)}; {choice}")
        if proper in found:
            raise DialogueError(f"the {what} {proper} is given twice")
        found[proper] = value
    return found


def read(name: str, raw: Any, type: t.Type) -> Value:
    try:
        return reader(type)(raw)
    except BadValue as error:
        raise DialogueError(f"{name} is {excerpt(raw)}, but it {error}") from None


def read_participants(given: Iterable[str] | None) -> tuple[str, ...] | None:
    if given is None:
        return None
    names = given if isinstance(given, str) or not isinstance(given, Iterable) else list(given)
    if not (participants := tuple(dict.fromkeys(read("participants", names, t.SeqOf(t.AGENT))))):
        raise DialogueError("participants is empty: name them, or leave it out to admit anyone")
    return participants


def read_facts(rules: Rules, facts: Mapping[str, Iterable[Any]] | None) -> dict[str, list[Row]]:
    known = [store.name for store in rules.stores.values() if store.kind == "fact"]
    given = by_name("fact", facts, known)
    if facts is not None and not facts:  # this says outright that there are none
        given = dict.fromkeys(known, ())
    if missing := [name for name in known if name not in given]:
        names = listed(missing, "and")
        raise DialogueError(f"{rules.name} needs the facts {names}: give each, even if it has no rows")
    return {name: read_rows(rules.stores[name], given[name]) for name in known}


def read_rows(store: Store, rows: Any) -> list[Row]:
    """Rows as lists. A store of one plain column may list its values alone."""
    columns = store.columns
    if isinstance(rows, str | Mapping) or not isinstance(rows, Iterable):
        raise DialogueError(f"{store.name} must be a list of rows")
    found = []
    for row in rows:
        cells = row if isinstance(row, list | tuple) else [row]
        if len(cells) != len(columns):
            shape = ", ".join(column.name for column in columns)
            raise DialogueError(f"a row of {store.name} is [{shape}], not {excerpt(row)}")
        pairs = zip(cells, columns, strict=True)
        found.append(
            tuple(read(f"{store.name}'s {column.name}", cell, column.type) for cell, column in pairs)
        )
    return found
