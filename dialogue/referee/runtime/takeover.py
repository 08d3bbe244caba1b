"""Fits what was saved under earlier rules to those that take over from them, or names what does not fit."""

from collections.abc import Mapping
from typing import Any

from dialogue.core import types as t
from dialogue.core.errors import DialogueError
from dialogue.core.notation import excerpt
from dialogue.core.protocol import IDS, Rules, Store
from dialogue.core.values import plain
from dialogue.referee.state.arguments import read

Rows = list[list[Any]]


def variables(rules: Rules, saved: Mapping[str, Any]) -> dict[str, Any]:
    """The saved values of the variables that remain."""
    for name, raw in saved.items():
        if name in rules.variables:
            _require_same(name, raw, rules.variables[name].type)
        elif raw not in (None, []):
            raise DialogueError(f"it has a value for {excerpt(name)}, which the spec no longer declares")
    return {name: raw for name, raw in saved.items() if name in rules.variables}


def stores(rules: Rules, saved: Mapping[str, Rows], openers: Mapping[str, Any]) -> dict[str, Rows]:
    """The rows of every store. A new one has none."""
    for name, rows in saved.items():
        if not rows or name == IDS:  # where no rule reads ids any more, the used ones mean nothing
            continue
        if name not in rules.stores:
            raise DialogueError(f"it has rows of {excerpt(name)}, which the spec no longer declares")
        if (name in openers) != (rules.stores[name].kind == "obligation"):
            raise DialogueError(f"it has rows of {name}, which is an obligation in only one of the versions")
    return {name: [_row(store, row) for row in saved.get(name, ())] for name, store in rules.stores.items()}


def _row(store: Store, cells: list[Any]) -> list[Any]:
    """Optional columns that were added at the end are none."""
    added = store.columns[len(cells) :]
    if len(cells) > len(store.columns) or not all(isinstance(column.type, t.Maybe) for column in added):
        shape = ", ".join(column.name for column in store.columns)
        raise DialogueError(f"a row of {store.name} is now [{shape}], but it has {excerpt(cells)}")
    for cell, column in zip(cells, store.columns, strict=False):
        _require_same(f"{store.name}'s {column.name}", cell, column.type)
    return [*cells, *[None] * len(added)]


def _require_same(name: str, raw: Any, type: t.Type) -> None:
    """Readers are lenient, and would take the text "12" for a number, or a sequence for a set."""
    if (now := plain(read(name, raw, type), type)) != raw:
        raise DialogueError(f"{name} is {excerpt(raw)}, which as {type} would become {excerpt(now)}")
