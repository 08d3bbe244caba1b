"""Decides whether everyone in one audience is also in another, from what the guards say of who is who.

It knows equality and membership, and takes any other condition to be possible. So it may fail to see
that one audience lies within another, but never says so wrongly.
"""

from collections.abc import Iterable, Iterator
from functools import lru_cache

from dialogue.core import expressions as x
from dialogue.core import types as t
from dialogue.core.expressions import Expr
from dialogue.core.protocol import Viewers

_CASES = 2_000


def within(inner: Viewers, outer: Viewers, known: Iterable[Expr]) -> bool:
    """Whether each of `inner` is among `outer`, wherever the `known` conditions hold."""
    if outer is None or inner is None:
        return outer is None
    members = list(_members(outer))
    strangers = [viewer for viewer in _members(inner) if viewer not in members]
    if not strangers:
        return True
    facts = x.all_of(*map(_about_agents, known))
    return not any(
        _possible(x.all_of(_about_agents(_outside(viewer, members)), facts)) for viewer in strangers
    )


def _members(viewers: Iterable[Expr]) -> Iterator[Expr]:
    for viewer in viewers:
        if isinstance(viewer, x.Op) and viewer.operator in ("set", "seq"):
            yield from viewer.args
        else:
            yield viewer


def _outside(viewer: Expr, members: list[Expr]) -> Expr:
    """The viewer is somebody, and none of the members."""
    if t.item_of(viewer.type):
        return x.TRUE
    tests = (x.Op("in" if t.item_of(member.type) else "==", (viewer, member), t.BOOL) for member in members)
    return x.all_of(x.negate(x.equal(viewer, x.NONE)), *map(x.negate, tests))


@lru_cache(4096)
def _about_agents(condition: Expr) -> Expr:
    """What follows from the condition, in equalities and memberships of agents alone."""
    match condition:
        case x.Op("==" | "in", sides) | x.Not(x.Op("==" | "in", sides)) if (
            t.present(sides[0].type) == t.AGENT
        ):
            choice = next((side for side in sides if isinstance(side, x.If)), None)
            return _about_agents(_by_cases(condition, choice)) if choice else condition
        case x.And(parts):
            return x.all_of(*map(_about_agents, parts))
        case x.Or(parts):
            return x.any_of(*map(_about_agents, parts))
    return condition if condition == x.FALSE else x.TRUE


def _by_cases(condition: Expr, choice: x.If) -> Expr:
    def given(value: Expr) -> Expr:
        return x.rewrite(condition, lambda part: value if part == choice else None)

    chosen = x.all_of(choice.condition, given(choice.then))
    return x.any_of(chosen, x.all_of(x.negate(choice.condition), given(choice.otherwise)))


def _possible(condition: Expr) -> bool:
    cases = [condition]
    for _ in range(_CASES):
        if not cases:
            return False
        parts = x.conjuncts(cases.pop())
        literals: list[Expr] = [part for part in parts if not isinstance(part, x.Or)]
        if not _consistent(literals):
            continue
        choices = [_still_open(part, literals) for part in parts if isinstance(part, x.Or)]
        if not choices:
            return True
        first, *rest = sorted(choices, key=len)
        cases += [x.all_of(*literals, option, *(x.any_of(*other) for other in rest)) for option in first]
    return True


def _still_open(choice: x.Or, literals: list[Expr]) -> list[Expr]:
    return [option for option in choice.args if _consistent([*literals, *x.conjuncts(option)])]


def _consistent(conditions: list[Expr]) -> bool:
    """Looks at the literals among the conditions, and passes over the rest."""
    same: dict[Expr, Expr] = {}

    def representative(agent: Expr) -> Expr:
        while agent in same:
            agent = same[agent]
        return agent

    for condition in conditions:
        if isinstance(condition, x.Op) and condition.operator == "==":
            left, right = map(representative, condition.args)
            if left != right:
                same[left] = right
    for condition in conditions:
        match condition:
            case x.Not(x.Op("==", (left, right))) if representative(left) == representative(right):
                return False
            case x.Not(x.Op("in", (agent, group))):
                for other in conditions:
                    listed = isinstance(other, x.Op) and other.operator == "in" and other.args
                    if listed and listed[1] == group and representative(listed[0]) == representative(agent):
                        return False
    return x.FALSE not in conditions
