"""Proves that a loop can be repeated for ever with other values, such as higher bids or new ids.

The loop is made a protocol of its own, in which only the next of its moves may be made, by the same speaker.
If that protocol never gets stuck, there is a dialogue that never ends.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations

from msgspec.structs import replace

from dialogue.core import expressions as x
from dialogue.core import types as t
from dialogue.core.budget import Budget
from dialogue.core.expressions import Const, Expr, Local, Op, Var
from dialogue.core.properties import Property
from dialogue.core.protocol import IDS, SPEAKER, Assign, Store, Variable
from dialogue.core.types import Row
from dialogue.referee.program import Program
from dialogue.verify.actions import Action
from dialogue.verify.decide import Example
from dialogue.verify.instance import Instance
from dialogue.verify.proof import invariants
from dialogue.verify.proof.measures import is_finite
from dialogue.verify.proof.system import System, Transition
from dialogue.verify.replay import Replay, Unconfirmed
from dialogue.verify.start import Start

_PLACE = Var("(place in the loop)", t.INT)
_NUMBERS = 6  # variables that are compared with each other


def repeats(
    program: Program, instance: Instance, example: Example, claim: Property | None, budget: Budget
) -> bool:
    try:
        replay = Replay(program, instance, example, claim)
    except Unconfirmed:
        return False
    if not replay.endless and not (claim and claim.fairness):
        return True
    # First every value that has no end may vary. Some may have to stay, though, or the loop would be left.
    return any(
        _Loop(program, instance, example, replay.loop_states, varying, budget).goes_on(claim)
        for varying in _varying(instance, example)
    )


def _varying(instance: Instance, example: Example) -> list[frozenset[t.Type]]:
    names = {name for name, _ in example.moves[example.loop_start :]}
    locals = (
        each for action in instance.vocabulary.actions if action.name in names for each in action.locals
    )
    types = frozenset(t.base(each.type) for each in locals if not is_finite(each.type))
    return list(dict.fromkeys([types, types & {t.MOVE}]))


class _Loop:
    """`states` are those before each of its moves, the first time round."""

    def __init__(
        self,
        program: Program,
        instance: Instance,
        example: Example,
        states: Sequence[Start],
        varying: frozenset[t.Type],
        budget: Budget,
    ) -> None:
        self.rules, self.instance, self.example, self.states = program.rules, instance, example, states
        self.moves = example.moves[example.loop_start :]
        self.actions = {each.name: each for each in instance.vocabulary.actions}
        self.steps = [self._step(place, varying) for place in range(len(self.moves))]
        counter = Variable(_PLACE.name, t.Ints(0, len(self.moves) - 1), x.integer(0))
        rules = replace(self.rules, variables=self.rules.variables | {counter.name: counter})
        start = replace(states[0], variables=states[0].variables | {counter.name: x.integer(0)})
        closed = {sort: instance.values(sort) for sort in instance.vocabulary.sorts if sort != t.MOVE}
        self.system = System(rules, start, self.steps, closed, budget)

    def goes_on(self, claim: Property | None) -> bool:
        system = self.system
        whom = {
            each: Const(self.example.whom[each.name], each.type) for each in (claim.binders if claim else ())
        }
        waiting = (
            [x.negate(x.rewrite(claim.condition, lambda e: whom.get(e) if isinstance(e, Local) else None))]
            if claim
            else []
        )
        guesses = [
            x.implies(_at(place), each) for place in range(len(self.moves)) for each in self._guesses(place)
        ]
        invariants.establish(system, [*waiting, *self._of_ids(), *guesses], system.transitions)
        if not all(each in system.invariants for each in waiting):
            return False
        for place, step in enumerate(system.transitions):
            if not system.impossible(system.truth(_at(place)), step.never(step.possible)):
                return False
        return not claim or self._is_fair(claim)

    def _step(self, place: int, varying: frozenset[t.Type]) -> Action:
        name, values = self.moves[place]
        action = self.actions[name]
        fixed = (each for each in action.locals if t.base(each.type) not in varying)
        legal = x.all_of(
            _at(place),
            *(x.equal(each, Const(values[each.name], each.type)) for each in fixed),
            action.possible,
        )
        onward = Assign(_PLACE.name, x.integer((place + 1) % len(self.moves)))
        return Action(f"{name} at {place}", action.locals, legal, legal, (*action.effects, onward))

    def _is_fair(self, claim: Property) -> bool:
        system, made = self.system, {(name, values[SPEAKER.name]) for name, values in self.moves}
        for fairness in claim.fairness:
            for name in fairness.locutions:
                move = Transition(system, self.actions[name])
                for agent in (each for each in self.instance.values(t.AGENT) if (name, each) not in made):
                    speaks = system.logic.same(
                        move.known[SPEAKER.name], system.logic.constant(agent, t.AGENT), t.AGENT
                    )
                    illegal = (
                        system.impossible(system.truth(_at(place)), move.unhindered, speaks)
                        for place in range(len(self.moves))
                    )
                    if not (all(illegal) if fairness.strong else any(illegal)):
                        return False
        return True

    def _guesses(self, place: int) -> Iterator[Expr]:
        """What is so at this place the first time round, and may be so every time."""
        state, step = self.states[place], self.steps[place]
        tests = [each for each in x.conjuncts(step.possible) if "id" not in x.free(each)]
        yield from (each for each in tests if not x.free(each))
        yield x.exists(x.free(*tests).values(), x.all_of(*tests))
        values = {
            Var(name, each.type): each.value
            for name, each in state.variables.items()
            if isinstance(each, Const)
        }
        for variable, value in values.items():
            yield x.equal(variable, Const(value, variable.type))
            if value is not None:
                yield x.given(variable)
            if isinstance(value, frozenset | tuple) and t.item_of(variable.type):
                yield x.at_most(x.integer(len(value)), Op("size", (variable,), t.INT))
        numbers = [
            (each, value) for each, value in values.items() if _is_number(each.type) and value is not None
        ]
        for number, value in numbers:
            yield from _bounds(number, value, value)
        for (one, first), (other, second) in combinations(numbers[:_NUMBERS], 2):
            yield from _bounds(Op("-", (one, other), t.INT), first - second, first - second)
        for name, rows in state.stores.items():
            if self.rules.stores[name].kind != "fact" and name != IDS:
                yield from _of_store(self.rules.stores[name], sorted(rows, key=repr), values)
            elif name != IDS and not rows:
                yield x.negate(self.rules.stores[name].has_rows)

    def _of_ids(self) -> Iterator[Expr]:
        """That an id in the state has been used, so that a new one differs from it."""
        if IDS not in self.rules.stores:
            return
        for variable in self.rules.variables.values():
            if t.present(variable.type) == t.MOVE:
                id = Var(variable.name, variable.type)
                yield x.implies(x.given(id), x.Holds(IDS, (id,)))
        for store in (each for each in self.rules.stores.values() if each.name != IDS):
            row = _row(store)
            for column in (each for each in row if t.present(each.type) == t.MOVE):
                yield _for_all(store, row, x.implies(x.given(column), x.Holds(IDS, (column,))))


def _at(place: int) -> Expr:
    return x.equal(_PLACE, x.integer(place))


def _of_store(store: Store, rows: list[Row], variables: dict[Var, t.Value]) -> Iterator[Expr]:
    row = _row(store)
    holds = x.Holds(store.name, row)

    def like(cells: Row, only_finite: bool) -> Expr:
        pairs = (each for each in zip(row, cells, strict=True) if is_finite(each[0].type) or not only_finite)
        return x.all_of(*(x.equal(column, Const(cell, column.type)) for column, cell in pairs))

    for only_finite in True, False:
        kinds = dict.fromkeys(like(each, only_finite) for each in rows)
        yield from (x.exists(row, x.all_of(holds, each)) for each in kinds)
        yield _for_all(store, row, x.any_of(*kinds))
    if len(rows) == 1:
        yield x.at_most(x.Count(row, holds), x.integer(1))
    for place, column in enumerate(row):
        cells = [each[place] for each in rows]
        if is_finite(column.type) or not cells or None in cells:
            continue
        yield _for_all(store, row, x.given(column))
        if _is_number(column.type):
            yield from (_for_all(store, row, each) for each in _bounds(column, min(cells), max(cells)))
        for variable, value in variables.items():
            if value in cells and t.join(variable.type, column.type):
                yield x.exists(row, x.all_of(holds, x.equal(column, variable)))
                yield _for_all(store, row, x.equal(column, variable))
                if _is_number(column.type):
                    yield _for_all(store, row, x.at_most(column, variable))
                    yield _for_all(store, row, x.at_most(variable, column))


def _bounds(number: Expr, least: int, greatest: int) -> Iterator[Expr]:
    yield from (x.at_most(x.integer(each), number) for each in {least, min(least, 0), min(least, 1)})
    yield from (
        x.at_most(number, x.integer(each)) for each in {greatest, max(greatest, 0), max(greatest, -1)}
    )


def _row(store: Store) -> tuple[Local, ...]:
    return tuple(Local(f"{each.name} (each)", each.type) for each in store.columns)


def _for_all(store: Store, row: tuple[Local, ...], condition: Expr) -> Expr:
    return x.negate(x.exists(row, x.all_of(x.Holds(store.name, row), x.negate(condition))))


def _is_number(type: t.Type) -> bool:
    return isinstance(t.present(type), t.Ints) or t.present(type) in (t.TIME, t.DURATION)
