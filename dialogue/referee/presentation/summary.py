"""A dialogue's state as JSON data, as far as one agent may see it."""

from typing import Any

from dialogue.core import expressions as x
from dialogue.core.protocol import IDS
from dialogue.referee.presentation import obligations
from dialogue.referee.state import views
from dialogue.referee.state.inspection import RefereeState
from dialogue.referee.verdict import Status


def of_state(state: RefereeState, viewer: str | None) -> dict[str, Any]:
    """Everyone learns that a dialogue is over, but whether it may stop can be a secret."""
    rules = state.program.rules
    hidden = frozenset[str]() if viewer is None else views.hidden_from(state, viewer)
    knows_status = state.status == Status.OVER or hidden.isdisjoint(x.reads(rules.may_stop))
    stores = {
        name: [views.plain_row(store, row) for row in views.rows_seen(state, store, viewer)]
        for name, store in rules.stores.items()
        if store.kind != "obligation" and name != IDS
    }
    return {
        "status": state.status.value if knows_status else None,
        **(of_outcome(state, hidden) if knows_status else {"outcome": None, "details": {}}),
        "variables": views.variables(state, viewer),
        "stores": stores,
        "obligations": obligations.seen_by(state, viewer),
    }


def of_outcome(state: RefereeState, hidden: frozenset[str]) -> dict[str, Any]:
    """The outcome, with those of its details that read nothing hidden."""
    ending = state.ending()
    if ending is None:
        return {"outcome": None, "details": {}}
    details = {
        name: state.plain_value(expr) for name, expr in ending.details if hidden.isdisjoint(x.reads(expr))
    }
    return {"outcome": ending.outcome, "details": details}
