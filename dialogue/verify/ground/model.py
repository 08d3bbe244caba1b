"""An instance written out: its cells, where they start, and each ground move's guard and updates."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import product
from math import prod
from typing import Any

from msgspec import Struct

from dialogue.core import types as t
from dialogue.core.budget import Budget, TooLarge
from dialogue.core.expressions import Expr, Local
from dialogue.core.protocol import Assign, Change
from dialogue.referee.program import Program
from dialogue.verify.ground import formulas as f
from dialogue.verify.ground import values as v
from dialogue.verify.ground.cells import Cells
from dialogue.verify.ground.formulas import Cell, Formula, Number
from dialogue.verify.ground.grounder import Grounder, Known
from dialogue.verify.instance import BoundedAction, Instance, width

_MOVES = 100_000  # of one locution


class GroundMove(Struct):
    locution: str
    values: dict[str, Any]  # an input's is an `Amount`
    possible: Formula
    sure: Formula
    inside: Formula
    updates: dict[Cell, Formula | Number]

    @property
    def inputs(self) -> dict[str, Cell]:
        numbers = {name: each.number for name, each in self.values.items() if isinstance(each, v.Amount)}
        return {name: cell for name, cell in numbers.items() if isinstance(cell, Cell)}


class Model:
    """With `inputs`, a parameter that has a wide range is a cell, and does not multiply the moves."""

    def __init__(self, program: Program, instance: Instance, budget: Budget, inputs: bool) -> None:
        self.instance, self.budget, self._inputs = instance, budget, inputs
        self.cells = Cells(instance)
        self._grounder = Grounder(program, self.cells, budget)
        self.moves = [move for step in instance.steps for move in self._moves(step)]
        self.cells.sealed = True
        self.settings = self._grounder.truth(instance.settings, {})
        self.start: dict[Cell, Formula | Number] = {}  # a cell of an open fact has none
        for name in self.cells.parts:
            start = instance.start.variables.get(name)
            value = self._grounder.value(start, {}) if start else self.cells.variables[name]
            self.start.update(self.cells.written(name, value))
        for (store, row), cell in self.cells.rows.items():
            if store in instance.start.stores:
                self.start[cell] = row in instance.start.stores[store]

    def formula(self, condition: Expr, values: Mapping[str, Any] | None = None) -> Formula:
        return self._grounder.truth(self.instance.closed(condition), values or {})

    def _moves(self, step: BoundedAction) -> Iterator[GroundMove]:
        domains = [self._offered(local, values) for local, values in step.domains.items()]
        if prod(map(width, domains)) > _MOVES:
            raise TooLarge(f"{step.action.name} has more than {_MOVES:,} ground moves")
        truth, names = self._grounder.truth, [local.name for local in step.domains]
        for row in self.budget.paced(product(*domains)):
            known = dict(zip(names, row, strict=True))
            if (possible := truth(step.possible, known)) is not False:
                sure = possible if step.sure == step.possible else truth(step.sure, known)
                updates = self._changes(step, known) | self._assignments(step, known)
                updates = {cell: value for cell, value in updates.items() if value is not cell}
                yield GroundMove(step.action.name, known, possible, sure, truth(step.inside, known), updates)

    def _offered(self, local: Local, values: Sequence[Any]) -> Sequence[Any]:
        numbers = self.instance.values(t.present(local.type))
        if not (self._inputs and isinstance(numbers, range) and width(numbers) > 8):
            return values
        if self.instance.vocabulary.lists_integers:
            return values
        cell = Cell(local.name, (), (numbers[0], numbers[-1]), is_input=True)
        return [None] * isinstance(local.type, t.Maybe) + [v.Amount(cell)]

    def _changes(self, step: BoundedAction, known: Known) -> dict[Cell, Formula | Number]:
        tests: dict[Cell, tuple[list[Formula], list[Formula]]] = {}
        for change in (each for each in step.action.effects if isinstance(each, Change)):
            for inner, test in self._grounder.solutions(change.binders, change.condition, known):
                for row, case in self._grounder.rows(change.store, change.args, inner):
                    if isinstance(cell := self.cells.holds(change.store, row), Cell):
                        tests.setdefault(cell, ([], []))[change.kind != "add"].append(f.both(test, case))
        return {
            cell: f.some([*adds, f.both(cell, f.negation(f.some(removals)))])
            for cell, (adds, removals) in tests.items()
        }

    def _assignments(self, step: BoundedAction, known: Known) -> dict[Cell, Formula | Number]:
        """Cell by cell: a choice among whole values would list them all again for each assignment."""
        after: dict[Cell, Formula | Number] = {}
        for each in (each for each in step.action.effects if isinstance(each, Assign)):
            if (test := self._grounder.truth(each.condition, known)) is not False:
                for cell, part in self.cells.written(each.variable, self._grounder.value(each.value, known)):
                    choose: Callable[..., Formula | Number] = f.choice if cell.bounds else f.branch
                    after[cell] = choose(test, part, after.get(cell, cell))
        return after
