"""Values that depend on the state. One that does not is just its Python value.

A truth value is a formula, an integer is an `Amount`, a set is `Members`, and anything can be `Cases`.
"""

from collections.abc import Iterable, Sequence
from itertools import product
from typing import Any

from msgspec import Struct

from dialogue.core import types as t
from dialogue.core.budget import TooLarge
from dialogue.core.types import Type, Value
from dialogue.verify.ground import formulas as f
from dialogue.verify.ground.formulas import Formula, Node, Number

MOST_CASES = 5_000


class Cases(Struct):
    """Each value with its condition. Exactly one holds."""

    when: dict[Value, Formula]


class Amount(Struct):
    number: Number  # 0 where it is none
    none: Formula = False


class Members(Struct):
    when: dict[Value, Formula]  # all false where it is none
    none: Formula = False


_VARYING = (Node, Cases, Amount, Members)


def is_known(value: Any) -> bool:
    return not isinstance(value, _VARYING)


def grouped(pairs: Iterable[tuple[Value, Formula]]) -> dict[Value, Formula]:
    found: dict[Value, list[Formula]] = {}
    for value, condition in pairs:
        if condition is not False:
            found.setdefault(value, []).append(condition)
    return {value: f.some(conditions) for value, conditions in found.items()}


def from_cases(pairs: Iterable[tuple[Value, Formula]]) -> Any:
    when = grouped(pairs)
    return Cases(when) if len(when) > 1 else next(iter(when), None)


def cases(value: Any) -> dict[Value, Formula]:
    found: list[tuple[Value, Formula]]
    match value:
        case Cases(when):
            return when
        case Node():
            return {True: value, False: f.negation(value)}
        case Amount(number, none):
            low, high = f.bounds(number)
            affordable(high - low)
            found = [(n, f.equal(number, n)) for n in range(low, high + 1)]
        case Members(when, none):
            affordable(2 ** len(when))
            options = product(*([((item,), test), ((), f.negation(test))] for item, test in when.items()))
            found = [
                (frozenset().union(*(i for i, _ in each)), f.every(c for _, c in each)) for each in options
            ]
        case _:
            return {value: True}
    return grouped([(None, none), *((each, f.both(f.negation(none), test)) for each, test in found)])


def among(value: Any, values: Sequence[Value]) -> list[tuple[Value, Formula]]:
    """Those of the values that it may be, each with its condition."""
    if isinstance(value, Amount | Members):
        return [(each, test) for each in values if (test := same(value, each)) is not False]
    return [(each, test) for each, test in cases(value).items() if each in values]


def truth(value: Any) -> Formula:
    return value.when.get(True, False) if isinstance(value, Cases) else value or False


def amount(value: Any) -> Amount:
    if not isinstance(value, Cases):
        return value if isinstance(value, Amount) else Amount(value or 0, value is None)
    return Amount(selected([(n or 0, test) for n, test in value.when.items()]), value.when.get(None, False))


def selected(options: list[tuple[int, Formula]]) -> Number:
    """The number whose condition holds."""
    if len(options) < 2:
        return options[0][0] if options else 0
    first, second = options[: len(options) // 2], options[len(options) // 2 :]
    return f.choice(f.some(test for _, test in first), selected(first), selected(second))


def members(value: Any) -> Members:
    """The items of a set or a sequence."""
    if isinstance(value, Members):
        return value
    when = cases(value)
    pairs = ((item, test) for items, test in when.items() for item in sorted(items or (), key=repr))
    return Members(grouped(pairs), when.get(None, False))


def same(left: Any, right: Any) -> Formula:
    if isinstance(left, Amount) or isinstance(right, Amount):
        one, other = amount(left), amount(right)
        return f.both(_agree(one.none, other.none), f.equal(one.number, other.number))
    if isinstance(left, Members) or isinstance(right, Members):
        ours, theirs = members(left), members(right)
        items = (_agree(ours.when.get(i, False), theirs.when.get(i, False)) for i in ours.when | theirs.when)
        return f.every([_agree(ours.none, theirs.none), *items])
    fewer, more = sorted([cases(left), cases(right)], key=len)
    return f.some(f.both(test, more[value]) for value, test in fewer.items() if value in more)


def either(test: Formula, then: Any, otherwise: Any, type: Type) -> Any:
    if isinstance(test, bool):
        return then if test else otherwise
    if type == t.BOOL:
        return f.branch(test, truth(then), truth(otherwise))
    if isinstance(t.present(type), t.Ints):
        one, other = amount(then), amount(otherwise)
        return Amount(f.choice(test, one.number, other.number), f.branch(test, one.none, other.none))
    if isinstance(t.present(type), t.SetOf):
        ours, theirs = members(then), members(otherwise)
        items = ours.when | theirs.when
        when = {i: f.branch(test, ours.when.get(i, False), theirs.when.get(i, False)) for i in items}
        return Members(when, f.branch(test, ours.none, theirs.none))
    sides = (test, then), (f.negation(test), otherwise)
    return from_cases((v, f.both(side, c)) for side, value in sides for v, c in cases(value).items())


def affordable(count: int) -> None:
    if count > MOST_CASES:
        raise TooLarge("an expression has too many cases to write out")


def _agree(one: Formula, other: Formula) -> Formula:
    return f.branch(one, other, f.negation(other))
