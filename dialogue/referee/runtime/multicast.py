"""Where a locution has one addressee, a move to a list of them is an utterance to each."""

from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from dialogue.core import types as t
from dialogue.core.names import field_key, fold
from dialogue.core.values import absent
from dialogue.referee.runtime.form import Form
from dialogue.referee.state.inspection import RefereeState
from dialogue.referee.verdict import Verdict

APART = Verdict(False, "form", "submit each of its utterances.")
"""The answer where the setting is `piecemeal`."""


def utterances(form: Form, move: Mapping[Any, Any]) -> list[dict[str, Any]] | None:
    for name, raw in move.items():
        if raw and isinstance(raw, list | tuple) and isinstance(name, str) and field_key(name) == "to":
            named = (v for k, v in move.items() if isinstance(k, str) and field_key(k) == "locution")
            locution = form.locutions.get(fold(str(next(named, ""))))
            to = locution and form.keys[locution.name].get("to")
            if (
                to
                and not t.item_of(to.type)
                and not any(isinstance(e, list | tuple) or absent(e) for e in raw)
            ):
                return [{**move, name: each} for each in raw]
    return None


def together(state: RefereeState, parts: list[dict[str, Any]], number: int, apply: bool) -> Verdict:
    """All are made, or none is. They count as one move."""
    if state.setting.piecemeal:
        return APART
    layout, verdicts = state.program.layout, []
    trial = layout.copy(state)
    for each in parts:
        verdicts.append(verdict := trial.submit(each, number or state.move_count + 1))
        if not verdict.ok:  # what would be legal after the earlier ones is not legal now
            alone = state.check(each)
            return replace(verdict, legal_now="") if alone.ok else alone
    if apply:
        trial.move_count = min(trial.move_count, state.move_count + 1)
        layout.adopt(state, trial)
    unchecked = tuple(dict.fromkeys(rule for each in verdicts for rule in each.unchecked))
    return replace(max(verdicts, key=lambda each: each.late), unchecked=unchecked)
