"""Plans for finding the values that make conditions true, by joining over the stores.

Agents and claims are not known in advance, so nothing can be found by trying them all. Quantifiers,
effects and the list of legal moves all go through this planner; where it finds no complete plan for
a quantifier, the spec is refused.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import count
from math import prod
from typing import TypeAlias

from msgspec import Struct

from dialogue.core import expressions as x
from dialogue.core.expressions import Const, Exists, Expr, Holds, If, Local, Op, Or
from dialogue.core.protocol import Store
from dialogue.core.types import SeqOf, Type, item_of, values_of

_BRANCHES = 64  # alternatives in one plan
_COMBINATIONS = 1_000  # of small types' values, past which a parameter is left as a hole
_LOOPS = 18  # Python compiles at most 20 nested blocks


class Test(Struct, frozen=True):
    condition: Expr


class Bind(Struct, frozen=True):
    local: Local
    value: Expr


class Each(Struct, frozen=True):
    local: Local
    collection: Expr


class Scan(Struct, frozen=True):
    """Goes through the rows that have these keys, and names their other columns."""

    store: str
    keys: tuple[tuple[int, Expr], ...]
    binds: tuple[tuple[int, Local], ...]


PlanStep: TypeAlias = Test | Bind | Each | Scan


class Goal(Struct, frozen=True):
    condition: Expr
    rule: str = ""


class Branch(Struct, frozen=True):
    """One way to meet the goals: take the steps; then the `open` locals must still meet `left`."""

    steps: tuple[PlanStep, ...]
    open: tuple[Local, ...]
    left: tuple[Goal, ...]


def solve(binders: Sequence[Local], body: Expr, stores: dict[str, Store]) -> list[Branch] | None:
    """Branches that together find every choice of the binders, some perhaps twice; if there are such."""
    branches = list(_Planner(stores, holes=False).branches((), tuple(binders), _split(Goal(body))))
    return None if any(branch.open for branch in branches) else branches


def solve_with_holes(unknown: Sequence[Local], goals: list[Goal], stores: dict[str, Store]) -> list[Branch]:
    """Like `solve`, but leaves open whatever the stores do not settle."""
    goals = [part for goal in goals for part in _split(goal)]
    return list(_Planner(stores, holes=True).branches((), tuple(unknown), goals))


def filled(branch: Branch, holes: Iterable[Each]) -> Branch | None:
    """With a loop for each open local; unless that makes more than Python can compile."""
    if branch.open and len(branch.open) + sum(not isinstance(step, Test) for step in branch.steps) > _LOOPS:
        return None
    return Branch((*branch.steps, *holes, *(Test(goal.condition) for goal in branch.left)), (), ())


def bound_by(step: PlanStep) -> list[Local]:
    if isinstance(step, Scan):
        return [local for _, local in step.binds]
    return [] if isinstance(step, Test) else [step.local]


def _split(goal: Goal) -> list[Goal]:
    return [Goal(part, goal.rule) for part in x.conjuncts(goal.condition)]


_fresh = count()
_Found: TypeAlias = tuple[PlanStep, list[Expr]]  # a step that finds values, and what they must then satisfy


class _Planner:
    def __init__(self, stores: dict[str, Store], holes: bool) -> None:
        self.stores = stores
        self.holes = holes
        self.spare = _BRANCHES

    def branches(
        self, steps: tuple[PlanStep, ...], open: tuple[Local, ...], goals: list[Goal]
    ) -> Iterator[Branch]:
        while True:
            conditions = {goal.condition for goal in goals}
            facts = conditions.union(step.condition for step in steps if isinstance(step, Test))
            if x.FALSE in conditions or any(
                each.operand in facts for each in facts if isinstance(each, x.Not)
            ):
                return
            unknown = {local.name: local for local in open}
            steps += tuple(Test(goal.condition) for goal in goals if not _mentions(goal.condition, unknown))
            goals = [goal for goal in goals if _mentions(goal.condition, unknown)]
            if not open or sum(isinstance(step, Scan | Each) for step in steps) == _LOOPS:
                break
            if found := self.generator(steps, goals, unknown):
                used, (step, then) = found
                steps += (step,)
                open = tuple(local for local in open if local not in bound_by(step))
                rule = used.rule if used else ""
                goals = [*_split(Goal(x.all_of(*then), rule)), *(goal for goal in goals if goal is not used)]
            elif (lifted := _liftable(goals, steps, unknown)) and isinstance(lifted.condition, Exists):
                open += lifted.condition.binders
                goals = _replace(goals, lifted, lifted.condition.body)
            elif fork := self.fork(goals):
                for case in fork[1]:
                    yield from self.branches(steps, open, _replace(goals, fork[0], case))
                return
            else:
                break
        yield Branch(steps, open, tuple(goals))

    def generator(
        self, steps: tuple[PlanStep, ...], goals: list[Goal], unknown: dict[str, Local]
    ) -> tuple[Goal | None, _Found] | None:
        """The cheapest way to find values for some unknown, and the goal that it meets."""
        options = [(goal, found) for goal in goals if (found := self.finder(goal.condition, unknown))]
        if options:
            return min(options, key=lambda option: _cost(option[1][0]))
        mentioned = frozenset[str]().union(*(_names(goal.condition) for goal in goals))
        lists = (step.collection for step in steps if isinstance(step, Each))
        tried = prod(len(each.value) for each in lists if isinstance(each, Const))
        for local in unknown.values():
            values = values_of(local.type, 16 if self.holes else 10_000)
            if values is not None and (
                not self.holes or (local.name in mentioned and tried <= _COMBINATIONS)
            ):
                return None, (Each(local, Const(tuple(values), SeqOf(local.type))), [])
        return None

    def finder(self, condition: Expr, unknown: dict[str, Local]) -> _Found | None:
        match condition:
            case Op("==", (left, right)):
                for local, value in (left, right), (right, left):
                    if isinstance(local, Local) and local.name in unknown and not _mentions(value, unknown):
                        local = unknown[local.name]
                        return Bind(local, value), [_fits(local, value.type)]
            case Op("in", (Local(name), collection)) if name in unknown and not _mentions(
                collection, unknown
            ):
                local = unknown[name]
                return Each(local, collection), [_fits(local, item_of(collection.type) or local.type)]
            case Holds(store, args) if any(isinstance(arg, Local) and arg.name in unknown for arg in args):
                return _scan(self.stores[store], args, unknown)
        return None

    def fork(self, goals: list[Goal]) -> tuple[Goal, list[Expr]] | None:
        """A goal that holds in one of several cases, and those cases, which exclude each other."""
        for goal in goals:
            match goal.condition:
                case Or(args) if len(args) < self.spare:
                    cases = [x.all_of(*map(x.negate, args[:n]), arg) for n, arg in enumerate(args)]
                case If(condition, then, otherwise) if self.spare > 2:
                    cases = [x.all_of(condition, then), x.all_of(x.negate(condition), otherwise)]
                case _:
                    continue
            self.spare -= len(cases) - 1
            return goal, cases
        return None


def _scan(store: Store, args: tuple[Expr, ...], unknown: dict[str, Local]) -> _Found:
    keys, then = [], []
    binds: dict[Local, int] = {}
    for place, (arg, column) in enumerate(zip(args, store.columns, strict=True)):
        if not _mentions(arg, unknown):
            keys.append((place, arg))
        elif isinstance(arg, Local) and (local := unknown[arg.name]) not in binds:
            binds[local] = place
            then.append(_fits(local, column.type))
        else:
            cell = Local(f"(cell {next(_fresh)})", column.type)
            binds[cell] = place
            then.append(x.equal(cell, arg))
    return Scan(store.name, tuple(keys), tuple((place, local) for local, place in binds.items())), then


def _liftable(goals: list[Goal], steps: tuple[PlanStep, ...], unknown: dict[str, Local]) -> Goal | None:
    """An `exists` whose variables can join the unknowns: a definition's argument may occur twice."""
    taken = {*unknown, *(local.name for step in steps for local in bound_by(step))}
    for goal in goals:
        if isinstance(goal.condition, Exists) and not any(b.name in taken for b in goal.condition.binders):
            return goal
    return None


def _fits(local: Local, source: Type) -> Expr:
    return x.fits(Local(local.name, source), local.type)


def _mentions(expr: Expr, unknown: dict[str, Local]) -> bool:
    return not unknown.keys().isdisjoint(_names(expr))


@lru_cache(maxsize=4096)
def _names(expr: Expr) -> frozenset[str]:
    return frozenset(x.free(expr))


def _replace(goals: list[Goal], old: Goal, condition: Expr) -> list[Goal]:
    return [part for goal in goals for part in (_split(Goal(condition, old.rule)) if goal is old else [goal])]


def _cost(step: PlanStep) -> tuple[int, int]:
    """One value beats a keyed lookup, which beats going through everything."""
    if isinstance(step, Scan):
        return (1, -len(step.keys)) if step.keys else (3, 0)
    return (0, 0) if isinstance(step, Bind) else (2, 0)
