"""What one agent may see. Everything that is shown to an agent goes through here."""

from typing import Any

from dialogue.core import expressions as x
from dialogue.core import types as t
from dialogue.core.expressions import Expr
from dialogue.core.protocol import SPEAKER, Rules, Store, Viewers
from dialogue.core.types import Row
from dialogue.core.values import plain
from dialogue.referee.state.inspection import RefereeState, columns


def audience(state: RefereeState, viewers: Viewers, values: dict[str, Any]) -> set[str] | None:
    if viewers is None:
        return None
    evaluate = state.program.evaluate
    return {agent for each in viewers for agent in t.agents_in(evaluate(each, state, values), each.type)}


def sees_row(state: RefereeState, agent: str | None, store: Store, row: Row) -> bool:
    return store.seen_by is None or agent in (audience(state, store.seen_by, columns(store, row)) or ())


def hidden_from(state: RefereeState, agent: str | None) -> frozenset[str]:
    """The stores and variables of which the agent may not see everything."""
    rules = state.program.rules
    hidden = set()
    for name in state.program.private:
        viewers = (rules.stores.get(name) or rules.variables[name]).seen_by or ()
        if agent not in (audience(state, tuple(each for each in viewers if not x.free(each)), {}) or ()):
            hidden.add(name)
    return frozenset(hidden)


def rows_seen(state: RefereeState, store: Store, viewer: str | None) -> dict[Row, Any]:
    """The rows that the viewer may see, or all of them without a viewer. It may not be a copy."""
    rows = state.rows(store.name)
    if viewer is None or store.seen_by is None:
        return rows
    return {row: opener for row, opener in rows.items() if sees_row(state, viewer, store, row)}


def variables(state: RefereeState, viewer: str | None) -> dict[str, Any]:
    """The variables that the viewer may see, or all of them without a viewer, as JSON data."""
    hidden = () if viewer is None else hidden_from(state, viewer)
    return {
        name: state.plain_value(x.Var(name, variable.type))
        for name, variable in state.program.rules.variables.items()
        if name not in hidden
    }


def gives_away(rules: Rules, condition: Expr, hidden: frozenset[str], to_speaker: bool) -> bool:
    """Whether the condition's truth could tell something hidden. The speaker's own rows tell it nothing."""
    for node in x.walk(condition):
        if isinstance(node, x.Var) and node.name in hidden:
            return True
        if isinstance(node, x.Holds) and node.store in hidden:
            store = rules.stores[node.store]
            cells = zip(store.columns, node.args, strict=True)
            if not (
                to_speaker
                and any(arg == SPEAKER and column in (store.seen_by or ()) for column, arg in cells)
            ):
                return True
    return False


def plain_row(store: Store, row: Row) -> list[Any]:
    return [plain(value, column.type) for value, column in zip(row, store.columns, strict=True)]
