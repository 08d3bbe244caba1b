"""Takes a referee through an instance's moves, with its states as hashable values."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import product
from typing import Any, TypeAlias

from msgspec import Struct

from dialogue.core import expressions as x
from dialogue.core.budget import TooLarge
from dialogue.core.expressions import Expr
from dialogue.core.protocol import Effect, target
from dialogue.core.search import solve
from dialogue.core.types import Row, Value
from dialogue.referee.program import Program
from dialogue.referee.referee import Referee
from dialogue.verify.actions import among
from dialogue.verify.instance import BoundedAction, Instance, width
from dialogue.verify.moves import Moves
from dialogue.verify.start import Choice

State: TypeAlias = tuple[Value, ...]
"""Each variable's value, and then each store's rows."""
_MOVES = 1_000_000


class Label(Struct):
    locution: str
    values: dict[str, Value]
    sure: bool

    def among(self, moves: Moves) -> bool:
        return (self.sure or not moves.sure) and moves.admits(self.locution, self.values)


Legal: TypeAlias = tuple[Label, bool, Callable[[Referee, Mapping[str, Value]], None], list[int]]
"""A move, whether it stays in the instance, its effects, and the parts of the state that they write."""


class States:
    """One referee that is put into whichever state is asked for."""

    def __init__(self, program: Program) -> None:
        self.program, self.layout = program, program.layout
        self.names = [*program.rules.variables, *program.rules.stores]
        self.referee = program.blank()
        self.referee.move_count = 0
        self._loaded: list[Value] = [self] * len(self.names)  # nothing that a state could hold

    def of(self, referee: Referee) -> State:
        return tuple(self._read(referee, name) for name in self.names)

    def written(self, effects: Iterable[Effect]) -> list[int]:
        targets = set(map(target, effects))
        return [place for place, each in enumerate(self.names) if each in targets]

    def changed(self, written: list[int]) -> State:
        """The state, once effects have written these parts of it."""
        for place in written:
            self._loaded[place] = self._read(self.referee, self.names[place])
        return tuple(self._loaded)

    def load(self, state: State) -> Referee:
        for place, value in enumerate(state):
            if self._loaded[place] is not value:
                self._loaded[place], name = value, self.names[place]
                if name in self.program.rules.stores:
                    self.layout.fill(self.referee, name, dict.fromkeys(value))
                else:
                    container = self.layout.mutable.get(name)
                    setattr(self.referee, self.layout.slot[name], container(value) if container else value)
        return self.referee

    def _read(self, referee: Referee, name: str) -> Value:
        if name in self.program.rules.stores:
            return frozenset(self.layout.rows(referee, name))
        value = getattr(referee, self.layout.slot[name])
        container = self.layout.mutable.get(name)
        return frozenset(value) if container is set else tuple(value) if container else value


class Stepper(States):
    def __init__(self, program: Program, instance: Instance) -> None:
        super().__init__(program)
        self.instance = instance
        self._steps = [self._compiled(step) for step in instance.steps]

    def starts(self) -> Iterator[tuple[Choice, State | None]]:
        for choice in _choices(self.instance, self.instance.start.open(self.program.rules)):
            yield choice, self.start(choice)

    def start(self, choice: Choice) -> State | None:
        """None if the instance does not have this setting."""
        referee = self.instance.start.referee(self.program, choice, vetted=True)
        return self.of(referee) if self.program.evaluate(self.instance.settings, referee, {}) else None

    def legal(self, state: State) -> list[Legal]:
        self.load(state)
        return [move for step in self._steps for move in step()]

    def after(self, state: State, move: Legal) -> State | None:
        """None if the move leaves the instance."""
        label, inside, apply, written = move
        if not inside:
            return None
        apply(self.load(state), label.values)
        return self.changed(written)

    def test(self, condition: Expr, values: Mapping[str, Value]) -> Callable[[State], bool]:
        places = [place for place, name in enumerate(self.names) if name in x.reads(condition)]
        answers: dict[State, bool] = {}

        def holds(state: State) -> bool:
            if (seen := tuple(state[place] for place in places)) not in answers:
                answers[seen] = bool(self.program.evaluate(condition, self.load(state), values))
            return answers[seen]

        return holds

    def _compiled(self, step: BoundedAction) -> Callable[[], Iterator[Legal]]:
        name, locals = step.action.name, step.action.locals
        offered = (among(local, values) for local, values in step.domains.items())
        branches = solve(locals, x.all_of(step.possible, *offered), self.program.rules.stores)
        if branches is None or any(width(values) > _MOVES for values in step.domains.values()):
            raise TooLarge(f"{name} has too many moves to try one by one")
        sure = x.TRUE if step.sure == step.possible else step.sure
        search = self.program.search(branches, [], [*locals, sure, step.inside])
        apply = self.program.effects(self.program.rules.locutions[name], [each.name for each in locals])
        written = self.written(step.action.effects)
        labels: dict[Row, tuple[list[int], Label]] = {}

        def labelled(row: Row) -> tuple[list[int], Label]:
            if row not in labels:  # its place makes the order of moves independent of hashing
                values = {local.name: value for local, value in zip(locals, row, strict=False)}
                place = [step.domains[local].index(values[local.name]) for local in locals]
                labels[row] = place, Label(name, values, bool(row[-2]))
            return labels[row]

        def moves() -> Iterator[Legal]:
            for row in sorted(set(search(self.referee, {}, iter)), key=lambda row: labelled(row)[0]):
                yield labelled(row)[1], row[-1], apply, written

        return moves


def _choices(instance: Instance, names: list[str]) -> Iterator[dict[str, Any]]:
    """Lazily, since facts can be chosen in more ways than could ever be listed."""
    if not names:
        yield {}
        return
    rules, (name, *rest) = instance.rules, names
    options: Iterable[Any]
    if name in rules.variables:
        options = instance.values(rules.variables[name].type)
    else:
        rows = instance.rows(name)
        picks = product((False, True), repeat=len(rows))
        options = (frozenset(row for row, pick in zip(rows, each, strict=True) if pick) for each in picks)
    for option in options:
        yield from ({name: option, **others} for others in _choices(instance, rest))
