"""What one agent may see. Everything that is shown to an agent goes through here."""

from typing import TYPE_CHECKING, Any

from dialogue.core import expressions as x
from dialogue.core import types as t
from dialogue.core.expressions import Expr
from dialogue.core.protocol import IDS, SPEAKER, Rules, Store, Viewers
from dialogue.core.types import Row
from dialogue.core.values import plain
from dialogue.referee.verdict import Status

if TYPE_CHECKING:
    from dialogue.referee.referee import Referee


def audience(referee: "Referee", viewers: Viewers, values: dict[str, Any]) -> set[str] | None:
    if viewers is None:
        return None
    evaluate = referee.program.evaluate
    return {agent for each in viewers for agent in t.agents_in(evaluate(each, referee, values), each.type)}


def columns(store: Store, row: Row) -> dict[str, Any]:
    return {column.name: value for column, value in zip(store.columns, row, strict=True)}


def sees_row(referee: "Referee", agent: str | None, store: Store, row: Row) -> bool:
    return store.seen_by is None or agent in (audience(referee, store.seen_by, columns(store, row)) or ())


def hidden_from(referee: "Referee", agent: str | None) -> frozenset[str]:
    """The stores and variables of which the agent may not see everything."""
    rules = referee.program.rules
    hidden = set()
    for name in referee.program.private:
        viewers = (rules.stores.get(name) or rules.variables[name]).seen_by or ()
        if agent not in (audience(referee, tuple(each for each in viewers if not x.free(each)), {}) or ()):
            hidden.add(name)
    return frozenset(hidden)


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


def outcome(referee: "Referee", hidden: frozenset[str]) -> dict[str, Any]:
    ending = referee.ending()
    details = (each for each in (ending.details if ending else ()) if hidden.isdisjoint(x.reads(each[1])))
    return {"outcome": ending and ending.outcome, "details": {k: referee.plain_value(v) for k, v in details}}


def state(referee: "Referee", viewer: str | None) -> dict[str, Any]:
    """As JSON data. Everyone learns that a dialogue is over, but whether it may stop can be a secret."""
    rules = referee.program.rules
    hidden = frozenset[str]() if viewer is None else hidden_from(referee, viewer)
    known = referee.status == Status.OVER or hidden.isdisjoint(x.reads(rules.may_stop))
    stores = (each for each in rules.stores.values() if each.kind != "obligation" and each.name != IDS)
    return {
        "status": referee.status.value if known else None,
        **(outcome(referee, hidden) if known else {"outcome": None, "details": {}}),
        "variables": referee.variables(viewer),
        "stores": {
            each.name: [plain_row(each, row) for row in referee.rows_seen(each, viewer)] for each in stores
        },
        "obligations": referee.obligations(viewer),
    }


def plain_row(store: Store, row: Row) -> list[Any]:
    return [plain(value, column.type) for value, column in zip(row, store.columns, strict=True)]
