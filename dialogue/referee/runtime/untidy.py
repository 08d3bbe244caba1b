"""Where the generated code sends a move that it cannot read directly."""

from typing import Any

from msgspec.structs import replace

from dialogue.core.errors import AmbiguousValue, BadValue
from dialogue.core.values import read_text
from dialogue.referee.runtime import multicast, refusals
from dialogue.referee.runtime.form import Fields, Form, Malformed, as_mapping
from dialogue.referee.state.inspection import RefereeState
from dialogue.referee.verdict import Verdict


def retry(form: Form, state: RefereeState, move: Any, number: int, apply: bool) -> Verdict:
    """Tidies the move and judges it again, or refuses it under the rule `form`."""
    judge = state.submit if apply else state.check
    if type(move) is dict:
        # Some logs have nulls in every move, so that case is kept quick.
        given = {name: raw for name, raw in move.items() if raw is not None}
        if len(given) < len(move):
            return judge(given, number)
    fields: Fields = {}
    try:
        move = as_mapping(move)
        if utterances := multicast.utterances(form, move):
            return multicast.together(state, utterances, number, apply)
        tidy, ignored = form.tidy(move, fields)
    except Malformed as error:
        refusal = refusals.refuse(state, _speaker(fields), "form", str(error))
        return replace(refusal, ambiguous=isinstance(error.__cause__, AmbiguousValue))
    verdict = judge(tidy, number)
    unchecked = (*verdict.unchecked, *(name for name, raw in tidy.items() if raw is None))
    return replace(verdict, ignored=ignored, unchecked=unchecked) if ignored or unchecked else verdict


def _speaker(fields: Fields) -> str | None:
    try:
        return read_text(fields["speaker"][1])
    except (KeyError, BadValue):
        return None
