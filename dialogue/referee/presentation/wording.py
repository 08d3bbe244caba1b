"""Sentences about a dialogue's state: values, what is owed, and what is legal now."""

from collections.abc import Iterable
from itertools import islice
from typing import Any

from dialogue.core import types as t
from dialogue.core.names import listed
from dialogue.core.notation import printable, quoted, shortened, write_value
from dialogue.core.protocol import Sentence, Store, Timing
from dialogue.core.types import Row, Value
from dialogue.core.values import ordered, plain
from dialogue.referee.state import views
from dialogue.referee.state.inspection import RefereeState, columns
from dialogue.referee.state.layout import Opener

_MOVES_SHOWN = 6
_ITEMS_SHOWN = 20
_ROWS_IN_ALL = 2_000
_ROWS_SEARCHED = 30  # of each store, newest first: a refusal costs no more in a long dialogue


def describe(value: Value, type: t.Type) -> str:
    type = t.present(type)
    if value is None:
        return "nobody yet" if type == t.AGENT else "none"
    if item := t.item_of(type):
        is_set = isinstance(type, t.SetOf)
        items = ordered(value) if is_set else value
        shown = [describe(each, item) for each in items[:_ITEMS_SHOWN]]
        if len(items) > _ITEMS_SHOWN:
            shown.append("…")
        text = ", ".join(shown)
        return f"{{{text}}}" if is_set else f"[{text}]"
    if isinstance(type, t.Sort) and type != t.AGENT:
        return quoted(shortened(value))
    if type in (t.TERM, t.JSON, t.TIME):
        return printable(shortened(value if type == t.JSON else plain(value, type)))
    text = shortened(write_value(plain(value, type)))
    return f"{text} s" if type == t.DURATION else text


def describe_row(row: Row, store: Store) -> str:
    return f"({', '.join(describe(v, column.type) for v, column in zip(row, store.columns, strict=True))})"


def say(state: RefereeState, sentence: Sentence, values: dict[str, Any]) -> str:
    evaluate = state.program.evaluate
    return "".join(
        printable(part) if isinstance(part, str) else describe(evaluate(part, state, values), part.type)
        for part in sentence
    )


def stop(text: str) -> str:
    return text if text.endswith((".", "?", "!")) else f"{text}."


def owed(state: RefereeState, store: Store, row: Row, timing: Timing | None, due: int | None = None) -> str:
    """What someone must do, and which move it stems from."""
    program, values = state.program, columns(store, row)
    if timing and timing.reason:
        text = say(state, timing.reason, values)
    else:
        debtor = store.debtor and program.evaluate(store.debtor, state, values)
        about = ", ".join(describe(values[column.name], column.type) for column in store.columns[1:])
        text = f"{describe(debtor, t.AGENT) if debtor else f'the {row[0]}'} owes {store.name}"
        text += f"({about})" if about else ""
        text += f" {timing.kind}" if timing and timing.due is None else ""
        text += f", to be met by {listed(store.met_by)}" if store.met_by else ""
    if opener := public_opener(state, store, row):
        text += f" (since {describe(opener.speaker, t.AGENT)}'s {opener.locution} in move {opener.number})"
    return text if due is None else f"{text}, due at {describe(due, t.TIME)}"


def public_opener(state: RefereeState, store: Store, row: Row) -> Opener | None:
    opener = state.opener(store, row)
    return opener if state.program.rules.locutions[opener.locution].seen_by is None else None


def legal_now(state: RefereeState, agent: str | None, all_seeing: bool = False) -> str:
    """The agent's own moves; if it has none, those of others, as far as it may know them."""
    hidden = frozenset[str]() if all_seeing else views.hidden_from(state, agent)
    cut_short, budget = False, _ROWS_IN_ALL

    def newest(rows: Any) -> Iterable[Any]:
        nonlocal cut_short, budget
        allowed = min(len(rows), _ROWS_SEARCHED, budget)
        budget -= allowed
        cut_short |= allowed < len(rows)
        return rows if allowed == len(rows) else islice(reversed(rows), allowed)

    for speaker in dict.fromkeys([agent, None]):
        if moves := list(islice(state.program.list_moves(state, speaker, hidden, newest), _MOVES_SHOWN + 1)):
            speakers = [move["speaker"] for move in moves]
            one = isinstance(speakers[0], str) and speakers.count(speakers[0]) == len(speakers)
            whose = f", for {describe(speakers[0], t.AGENT)}" if one else ""
            more = ", among others" if len(moves) > _MOVES_SHOWN or cut_short else ""
            return f"Legal now{whose}: {listed(map(str, moves[:_MOVES_SHOWN]))}{more}."
    return "A quick search found no legal move." if cut_short else "No move is legal now."
