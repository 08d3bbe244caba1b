"""When searching one instance is as good as searching all larger ones.

No rule can tell apart two agents, or two claims, that the spec does not name and the state does not hold.
Suppose that every reachable state leaves out as many of them as one move and the property can mention.
Then whatever happens with more of them happens here too, under other names.
"""

from collections.abc import Iterator
from itertools import product
from typing import Any

from dialogue.core import expressions as x
from dialogue.core import types as t
from dialogue.core.expressions import Const, Expr, Local
from dialogue.core.properties import Property, is_universe
from dialogue.core.protocol import Assign
from dialogue.verify.actions import occurs
from dialogue.verify.instance import Instance
from dialogue.verify.space import Space


def is_large_enough(space: Space[Any], claim: Property | None) -> bool:
    """Whether larger sizes add no states. The search must have met no bound."""
    instance = space.instance
    if instance.rules.silent or (claim and claim.fairness and not _stay_put(instance)):
        return False
    return all(_has_room(space, sort, claim) for sort in instance.vocabulary.sorts)


def smaller_sizes(instance: Instance) -> Iterator[dict[str, int]]:
    """Each must be searched too, since a dialogue can get stuck for lack of an agent."""
    least = instance.vocabulary.smallest()
    names = [name for name in least if name != "Move"]
    for sizes in product(*(range(least[name], instance.sizes[name] + 1) for name in names)):
        yield dict(zip(names, sizes, strict=True))


def _has_room(space: Space[Any], sort: t.Type, claim: Property | None) -> bool:
    instance = space.instance
    words, rules = instance.vocabulary, instance.rules
    settable = [rules.stores.get(name) or rules.variables[name] for name in instance.start.open(rules)]
    columns = [each.type for store in settable for each in getattr(store, "columns", ())]
    parameters = [each.type for each in settable if hasattr(each, "type")]
    is_open = sort in map(t.base, [*columns, *parameters])
    if sort == t.MOVE or (sort == t.AGENT and instance.start.participants and not is_open):
        return True  # ids are a bound, and participants are all the agents that there are
    moves = [[each.type for each in action.locals] for action in words.actions]
    asked = list(_asked_about(claim))
    if sort in map(t.base, columns) or any(
        t.item_of(each) == sort for types in (*moves, parameters, asked) for each in types
    ):
        return False  # any number of them can come at once

    def count(types: list[t.Type]) -> int:
        return sum(t.present(each) == sort for each in types)

    spare = max(map(count, moves), default=0) + count(asked)
    unnamed = instance.unnamed(sort)
    if len(unnamed) < max(spare, count(parameters)):
        return False
    # By symmetry, if a state holds so many of them, then some state holds the first so many.
    crowd = unnamed[: len(unnamed) - spare + 1]
    if len(crowd) > len(unnamed):
        return True
    return not space.where(x.all_of(*(occurs(Const(each, sort), rules) for each in crowd)))


def _asked_about(claim: Property | None) -> Iterator[t.Type]:
    """The types of the values that a property can pick from a whole sort."""
    if claim is None:
        return
    yield from (each.type for each in claim.binders)
    for condition in filter(None, [claim.condition, claim.premise]):
        yield from _picked(condition, counts=False)


def _picked(expr: Expr, counts: bool) -> Iterator[t.Type]:
    match expr:
        case x.Op("in", (Local(), sort)) if is_universe(sort) and not counts:
            yield t.base(sort.type)
        case _ if is_universe(expr):
            yield expr.type  # as a set, which can be counted
        case _:
            for child in x.children(expr):
                yield from _picked(child, counts or isinstance(expr, x.Count | x.Collect))


def _stay_put(instance: Instance) -> bool:
    """Fairness is to each agent. It is the same at all sizes if no agent can pass through the state."""
    rules = instance.rules
    for effect in rules.effects():
        if isinstance(effect, Assign):
            variable = rules.variables[effect.variable]
            if t.base(variable.type) == t.AGENT and variable.kind != "role":
                return False
        elif any(t.base(each.type) == t.AGENT for each in rules.stores[effect.store].columns):
            return False
    return True
