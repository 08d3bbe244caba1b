"""Symbolic search: a set of states is one diagram, however many it has."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache, cached_property
from itertools import count

from msgspec import Struct
from oxidd.bcdd import BCDDFunction as Diagram

from dialogue.core.budget import Budget, Spent
from dialogue.core.expressions import Expr
from dialogue.core.types import Value
from dialogue.referee.program import Program
from dialogue.verify.ground import formulas as f
from dialogue.verify.ground.formulas import Cell
from dialogue.verify.ground.model import GroundMove, Model
from dialogue.verify.instance import Instance
from dialogue.verify.moves import ALL, Moves
from dialogue.verify.space import CRAWLING, Move, Space
from dialogue.verify.start import Choice
from dialogue.verify.symbolic import closure, order
from dialogue.verify.symbolic.encoding import Encoding
from dialogue.verify.symbolic.relations import Relation

_PATIENCE = 50  # images for each move, before it is asked whether they have found few states


class Region(Struct, frozen=True):
    diagram: Diagram

    def __and__(self, other: "Region") -> "Region":
        return Region(self.diagram & other.diagram)

    def __or__(self, other: "Region") -> "Region":
        return Region(self.diagram | other.diagram)

    def __sub__(self, other: "Region") -> "Region":
        return Region(self.diagram & ~other.diagram)

    def __bool__(self) -> bool:
        return self.diagram.satisfiable()


class SymbolicSpace(Space[Region]):
    way = "symbolic"

    def __init__(self, program: Program, instance: Instance, budget: Budget) -> None:
        super().__init__(instance, budget)
        self.model = model = Model(program, instance, budget, inputs=True)
        self.encoding = e = Encoding(order.groups(model), budget)
        bits = sorted(
            (pair for cell, value in model.start.items() for pair in e.written(cell, value)),
            key=lambda p: -p[0],
        )
        start = e.all(e.manager.var(n).equiv(value) for n, value in bits)
        ranges = (e.in_range(cell) for cell in model.cells if cell.bounds)
        allowed = map(e.formula, [*model.cells.valid, model.settings])
        self.start = self.reachable = Region(e.all([start, *ranges, *allowed]))
        self._updates = {id(move): dict(self._written(move)) for move in budget.paced(model.moves)}
        self._relations: dict[Moves, list[Relation]] = {}
        self._enabled: dict[Moves, Region] = {}

    def _explore(self, impatient: bool) -> None:
        e, moves = self.encoding, [each for each in self._merged(ALL) if each.updates]
        steps = count(1)
        debts = {store.name for store in self.instance.rules.obligations}
        owed = sorted(
            e.variables[cell][0] for (store, _), cell in self.model.cells.rows.items() if store in debts
        )

        def grow(move: closure.Exchange | Relation, states: Diagram) -> Diagram:
            self.budget.tick(lambda: f"{self.count(self.reachable):,} states")
            step = next(steps)
            if (
                impatient
                and step % (_PATIENCE * (len(moves) + 10)) == 0
                and self.count(self.reachable) < 3 * step
            ):
                raise Spent(CRAWLING)
            states = e.grown(states, move.after)
            self.reachable = Region(states) | self.start
            return states

        if owed:
            for move in (
                moves if any(self.model.start[c] for c in self.model.cells if c.name in debts) else ()
            ):
                grow(move, self.reachable.diagram)
            self.reachable = Region(closure.by_exchanges(e, self.reachable.diagram, moves, owed, grow))
        closure.saturated(self.reachable.diagram, moves, grow, closure.doublings)

    def count(self, states: Region) -> int:
        variables = self.encoding.manager.num_vars()
        return states.diagram.sat_count(variables) >> (variables - len(self.encoding.state))

    def where(self, condition: Expr, values: Mapping[str, Value] | None = None) -> Region:
        return self.reachable & Region(self.encoding.formula(self.model.formula(condition, values)))

    def enabled(self, moves: Moves) -> Region:
        if moves not in self._enabled:
            self._enabled[moves] = self._legal(moves, lambda move: True)
        return self._enabled[moves]

    def leaving(self, moves: Moves) -> Region:
        return self._legal(moves, lambda move: f.negation(move.inside))

    def after(self, states: Region) -> Region:
        return Region(self.encoding.any(move.after(states.diagram) for move in self._each(ALL)))

    def before(self, states: Region, moves: Moves = ALL) -> Region:
        known = self.reachable.diagram
        return Region(self.encoding.any(move.before(states.diagram) & known for move in self._each(moves)))

    def reaching(self, targets: Region, within: Region, moves: Moves = ALL) -> Region:
        def grow(move: Relation, found: Diagram) -> Diagram:
            if not (within - Region(found)):
                return found
            return self.encoding.grown(found, lambda states: move.before(states) & within.diagram)

        leaps = within == self.reachable and not self.cut_short  # only then can no leap stray from `within`
        return Region(
            closure.saturated(
                targets.diagram, self._merged(moves), grow, closure.doublings if leaps else None
            )
        )

    def reached(self, sources: Region, within: Region) -> Region:
        def grow(move: Relation, found: Diagram) -> Diagram:
            return self.encoding.grown(found, lambda states: move.after(states) & within.diagram)

        return Region(closure.saturated(sources.diagram, self._merged(ALL), grow))

    def endless(self, within: Region) -> Region:
        core = within.diagram
        while True:
            stuck = core
            for move in self.budget.paced(self._recurring, 1):
                if stuck.satisfiable():
                    stuck &= ~move.before(core)
            if not stuck.satisfiable() or not self._recurring:
                return Region(core & ~stuck)
            core &= ~stuck
            self.encoding.tidy()

    def pick(self, states: Region) -> Region:
        e, bits = self.encoding, states.diagram.pick_cube() or []
        return Region(e.all(e.manager.var(n) if bits[n] else e.manager.not_var(n) for n in reversed(e.state)))

    def step(self, state: Region, targets: Region, moves: Moves = ALL) -> tuple[Move, Region]:
        e = self.encoding
        for move in self._selected(moves):
            if not (legal := self._guard(move, moves, move.inside) & state.diagram).satisfiable():
                continue
            relation = self._relation(move, legal)
            if (chosen := relation.leading_to(targets.diagram)).satisfiable():
                values = dict(move.values)
                for name, cell in move.inputs.items():
                    values[name] = e.plainest(cell, chosen)
                    chosen &= e.formula(f.equal(cell, values[name]))
                return (move.locution, values), Region(relation.after(chosen))
        raise AssertionError("no move leads there")

    def choice(self, state: Region) -> Choice:
        bits, names = state.diagram.pick_cube() or [], self.instance.start.open(self.instance.rules)
        return {
            name: self.model.cells.read(name, lambda cell: self.encoding.value(cell, bits)) for name in names
        }

    @cached_property
    def _recurring(self) -> list[Relation]:
        """The moves that may lie on a cycle. If all of them push a cell one way, none that shifts it does."""
        e, moves = self.encoding, self._merged(ALL)

        @cache
        def shifts(move: Relation, cell: Cell) -> tuple[bool, bool, bool]:
            old = e.unsigned(cell)
            new = [move.updates.get(n, bit) for n, bit in zip(e.variables[cell], old, strict=False)] + old[
                -1:
            ]
            legal = move.guard & e.in_range(cell)
            rises, falls = e.less(old, new), e.less(new, old)
            up, down, level = ((legal & each).satisfiable() for each in (rises, falls, ~(rises | falls)))
            return up, down, level

        while True:
            before = len(moves)
            for cell in self.budget.paced(self.model.cells, 1):
                writers = [move for move in moves if not move.updates.keys().isdisjoint(e.variables[cell])]
                if not all(any(shifts(move, cell)[way] for move in writers) for way in (0, 1)):
                    spent = {move for move in writers if not shifts(move, cell)[2]}
                    moves = [move for move in moves if move not in spent]
            if len(moves) == before:
                return moves

    def _written(self, move: GroundMove) -> Iterator[tuple[int, Diagram]]:
        """A bit that the guard settles is written as a constant, or not at all, which is far cheaper."""
        e = self.encoding
        legal = e.formula(move.possible)
        for n, bit in (pair for cell, value in move.updates.items() for pair in e.written(cell, value)):
            same = (
                each
                for each in (e.manager.var(n), e.true, e.false)
                if not (legal & (bit ^ each)).satisfiable()
            )
            if (bit := next(same, bit)) != e.manager.var(n):
                yield n, bit

    def _selected(self, moves: Moves) -> Iterator[GroundMove]:
        return (move for move in self.model.moves if moves.admits(move.locution, move.values))

    def _guard(self, move: GroundMove, moves: Moves, also: f.Formula) -> Diagram:
        e = self.encoding
        legal = e.formula(move.sure if moves.sure else move.possible)
        return e.all([legal, e.formula(also), *map(e.in_range, move.inputs.values())])

    def _legal(self, moves: Moves, also: Callable[[GroundMove], f.Formula]) -> Region:
        e, rest = self.encoding, self.reachable.diagram
        guards = {
            self._guard(move, moves, also(move)).exists(e.cube(self._inputs(move))): None
            for move in self._selected(moves)
        }
        some = e.false  # their union may be huge outside the reachable states, so it is taken in portions
        for guard in self.budget.paced(guards, 1):
            if (some := some | guard).node_count() > 2_000:
                rest, some = rest & ~some, e.false
        return self.reachable - Region(rest & ~some)

    def _inputs(self, move: GroundMove) -> frozenset[int]:
        return frozenset(n for cell in move.inputs.values() for n in self.encoding.variables[cell])

    def _relation(self, move: GroundMove, guard: Diagram) -> Relation:
        return Relation(self.encoding, guard, self._updates[id(move)], self._inputs(move))

    def _merged(self, moves: Moves) -> list[Relation]:
        """One relation for all the ground moves that have the same effect."""
        if moves not in self._relations:
            found: dict[object, Relation] = {}
            for move in self._selected(moves):
                if (guard := self._guard(move, moves, move.inside)).satisfiable():
                    effect = frozenset(self._updates[id(move)].items()), self._inputs(move)
                    found.setdefault(effect, self._relation(move, guard)).guard |= guard
            self._relations[moves] = sorted(found.values(), key=Relation.depth)
        return self._relations[moves]

    def _each(self, moves: Moves) -> Iterator[Relation]:
        for move in self._merged(moves):
            self.encoding.tidy()
            yield move
