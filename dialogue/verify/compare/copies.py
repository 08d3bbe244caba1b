"""A move with a list in `to`, where only one of two protocols has that parameter.

To the one it is an utterance for each receiver, and to the other a single move. So in the product, a further
copy is a move of the one alone, which may follow a move that is the same but for its receiver.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from dialogue.core import expressions as x
from dialogue.core import types as t
from dialogue.core.expressions import Const, Expr, Var
from dialogue.core.protocol import Assign, Locution, Variable

FURTHER = " (a further copy)"  # after a locution's name


def is_multicast(locution: Locution) -> bool:
    return any(each.name == "to" and not t.item_of(each.local.type) for each in locution.parameters)


class Copies:
    """`locutions` have the fields of the written moves. `read` names the fields that make a difference."""

    def __init__(self, locutions: Sequence[Locution], read: Mapping[str, set[str]]) -> None:
        self._names = t.Enum("(locution)", tuple(each.name for each in locutions))
        self._last = Var("(last locution)", t.Maybe(self._names))
        self._fields = {
            each.name: {
                local: Var(f"(last {local.name} of {each.name})", t.maybe(local.type))
                for local in each.locals
                if local.name != "to" and local.name in {"speaker", *read[each.name]}
            }
            for each in locutions
        }

    @property
    def variables(self) -> dict[str, Variable]:
        kept = [self._last, *(each for fields in self._fields.values() for each in fields.values())]
        return {each.name: Variable(each.name, each.type, x.NONE) for each in kept} if self._fields else {}

    def noted(self, locution: Locution) -> list[Assign]:
        """The effects by which any move records whether further copies may follow it."""
        forgotten = [Assign(name, x.NONE) for name in self.variables]
        if locution.name not in self._fields:
            return forgotten
        kept: list[tuple[Var, Expr]] = [(self._last, Const(locution.name, self._names))]
        kept += ((variable, local) for local, variable in self._fields[locution.name].items())
        return forgotten + [Assign(variable.name, value, _has_receiver(locution)) for variable, value in kept]

    def may_follow(self, locution: Locution) -> Expr:
        same = (x.equal(local, variable) for local, variable in self._fields[locution.name].items())
        is_next = x.equal(self._last, Const(locution.name, self._names))
        return x.all_of(is_next, _has_receiver(locution), *same)


def merged(trace: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """With each further copy's receiver added to the move before it."""
    moves: list[dict[str, Any]] = []
    for move in trace:
        if move["locution"].endswith(FURTHER):
            to = moves[-1]["to"]
            moves[-1] = moves[-1] | {"to": [*(to if isinstance(to, list) else [to]), move["to"]]}
        else:
            moves.append(move)
    return moves


def _has_receiver(locution: Locution) -> Expr:
    return x.all_of(*(x.given(each) for each in locution.locals if each.name == "to"))
