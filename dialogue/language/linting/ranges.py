"""Decides whether a condition can hold, from the types of its integers and the comparisons between them.

It weighs two comparisons of sums at a time, and takes any other condition to be possible unless its
negation stands beside it. So it may fail to see that a condition cannot hold, but never says so wrongly.
"""

from collections import Counter
from collections.abc import Mapping
from itertools import combinations_with_replacement
from math import inf

from dialogue.core import expressions as x
from dialogue.core import types as t
from dialogue.core.expressions import Expr
from dialogue.core.protocol import Store

_CASES = 200


def can_hold(condition: Expr, stores: Mapping[str, Store]) -> bool:
    cases = [condition]
    for _ in range(_CASES):
        if not cases:
            return False
        parts = list(x.conjuncts(cases.pop()))
        if _contradictory(parts, stores):
            continue
        compound = next((part for part in parts if isinstance(part, x.Or | x.Exists)), None)
        if compound is None:
            return True
        parts.remove(compound)
        options = compound.args if isinstance(compound, x.Or) else (compound.body,)
        cases += [x.all_of(*parts, option) for option in options]
    return True


def _contradictory(parts: list[Expr], stores: Mapping[str, Store]) -> bool:
    types: dict[Expr, t.Type] = {}
    comparisons = []
    for part in parts:
        if x.negate(part) in parts:
            return True
        if isinstance(part, x.Holds):
            columns = stores[part.store].columns
            types |= {arg: column.type for arg, column in zip(part.args, columns, strict=True)}
        elif isinstance(part, x.Op) and part.operator in ("<", "<=") and all(map(_is_integer, part.args)):
            comparisons.append(part)
    return any(_most_slack(pair, types) < 0 for pair in combinations_with_replacement(comparisons, 2))


def _is_integer(value: Expr) -> bool:
    return isinstance(t.present(value.type), t.Ints)


def _most_slack(comparisons: tuple[x.Op, ...], types: Mapping[Expr, t.Type]) -> float:
    """The most by which the sum of the right sides can exceed what the comparisons ask of it."""
    factors: Counter[Expr] = Counter()
    slack: float = 0
    for comparison in comparisons:
        left, right = comparison.args
        _add(factors, left, -1)
        _add(factors, right, 1)
        slack -= comparison.operator == "<"
    for term, factor in factors.items():
        if not factor:
            continue
        type = t.present(term.type if isinstance(term, x.Const) else types.get(term, term.type))
        if not isinstance(type, t.Ints) or (bound := type.high if factor > 0 else type.low) is None:
            return inf
        slack += factor * bound
    return slack


def _add(factors: Counter[Expr], value: Expr, sign: int) -> None:
    match value:
        case x.Op("+" | "-" as operator, (left, right)):
            _add(factors, left, sign)
            _add(factors, right, sign if operator == "+" else -sign)
        case _:
            factors[value] += sign
