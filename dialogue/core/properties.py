"""What a spec claims about its own dialogues. The verifier settles it; the referee never reads it."""

from typing import Literal

from msgspec import Struct

from dialogue.core import types as t
from dialogue.core.expressions import Expr, Local, Var

BUILT_IN = {
    "terminates": "no legal dialogue goes on for ever",
    "no-deadlock": "wherever the dialogue may not stop, some move is legal",
    "can-finish": "from every reachable state, one where it may stop is reachable",
    "every-move-usable": "each locution occurs in some legal dialogue",
}
OF_AGENTS = {"every-move-producible": "the mechanisms can produce every legal dialogue, move by move"}


class Fairness(Struct, frozen=True):
    """No agent for ever neglects one of these locutions that stays legal; or if strong, that recurs."""

    strong: bool
    locutions: tuple[str, ...]
    apart: tuple[str, ...] = ()  # parameters for each of whose values it holds separately
    together: bool = False  # to use any one of the locutions is enough


class Property(Struct, frozen=True):
    name: str
    kind: Literal["always", "sometimes", "eventually", "leads to"]
    text: str
    condition: Expr
    premise: Expr | None = None  # of `eventually`, it is tested at the start; of `always`, only for vacuity
    binders: tuple[Local, ...] = ()  # of `eventually` and `leads to`, which hold for each choice of them
    fairness: tuple[Fairness, ...] = ()
    lemma: bool = False
    goal: str = ""  # the text of `condition`, for the same two kinds
    parts: tuple[tuple[str, Expr], ...] = ()  # of `always`: each conjunct's text, and that conjunct


class Claims(Struct, frozen=True):
    properties: tuple[Property, ...] = ()
    known: dict[str, frozenset[str]] = {}  # by property, the locutions that its known violations concern
    measures: tuple[tuple[str, Expr], ...] = ()  # hints for termination, each with its text


def universe(sort: t.Type) -> Var:
    """All the values of a sort. Only a property can mention it, since only a verifier knows it."""
    return Var(f"every {sort}", t.SetOf(sort))


def is_universe(expr: Expr) -> bool:
    return isinstance(expr, Var) and expr.name.startswith("every ")
