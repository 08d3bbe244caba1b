"""Open obligations as JSON data."""

from typing import Any, TypedDict

from dialogue.core import expressions as x
from dialogue.core import types as t
from dialogue.core.protocol import Store
from dialogue.core.types import Row
from dialogue.core.values import plain
from dialogue.referee.presentation import wording
from dialogue.referee.state import views
from dialogue.referee.state.inspection import RefereeState, columns, earliest_deadline

_URGENCY = {"at once": 0, "by a deadline": 1, "before the end": 2}


class OpenedBy(TypedDict):
    move: int
    speaker: str
    locution: str


class OpenObligation(TypedDict):
    obligation: str
    debtor: str | None
    about: dict[str, Any]
    rule: str
    when: str
    due: str | None
    met_by: list[str]
    opened_by: OpenedBy | None
    message: str


def seen_by(state: RefereeState, viewer: str | None) -> list[OpenObligation]:
    return [
        describe(state, store, row, discreet=viewer is not None)
        for store in state.program.debts
        for row in views.rows_seen(state, store, viewer)
    ]


def describe(state: RefereeState, store: Store, row: Row, discreet: bool) -> OpenObligation:
    """With `discreet`, it leaves out the move that opened the obligation, if that move was private."""
    values = columns(store, row)
    timings = state.timings(store, row)
    most_urgent = min(
        (timing for timing, _ in timings), key=lambda timing: _URGENCY[timing.kind], default=None
    )
    due = earliest_deadline(timings)
    opener = wording.public_opener(state, store, row) if discreet else state.opener(store, row)
    opened_by = None
    if opener:
        opened_by = OpenedBy(move=opener.number, speaker=opener.speaker, locution=opener.locution)
    return {
        "obligation": store.name,
        "debtor": state.plain_value(store.debtor or x.NONE, values),
        "about": {column.name: state.plain_value(column, values) for column in store.columns[1:]},
        "rule": most_urgent.rule if most_urgent else store.name,
        "when": most_urgent.kind if most_urgent else "before the end",
        "due": plain(due, t.TIME),
        "met_by": list(store.met_by),
        "opened_by": opened_by,
        "message": wording.stop(wording.owed(state, store, row, most_urgent, due)),
    }
