"""Formulas as decision diagrams. A number is its bits in two's complement, the least first."""

import gc
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import reduce
from operator import and_, or_
from typing import Any, assert_never

from oxidd.bcdd import BCDDFunction as Diagram
from oxidd.bcdd import BCDDManager

from dialogue.core.budget import Budget, TooLarge, room
from dialogue.verify.ground import formulas as f
from dialogue.verify.ground.formulas import Cell, Formula, Node, Number

Bits = list[Diagram]
NEXT, SAVED = 1, 2
"""Beside each variable n are two copies: for its value after a move, and before a run of them."""
_GARBAGE = 1_000_000  # nodes
_BITS = 10_000  # oxidd recurses once for each
_STACK = 2**26  # bytes; oxidd would reserve a gibibyte
_BYTES_A_NODE = 64  # with its share of the unique table


class Encoding:
    """A cell's bits hold its distance from its least value."""

    def __init__(self, groups: Sequence[Sequence[Cell]], budget: Budget) -> None:
        self.budget = budget
        cells = [cell for group in groups for cell in group]
        self.variables: dict[Cell, list[int]] = {cell: [] for cell in cells}
        count = 0
        for group in groups:
            for bit in reversed(range(max(map(_width, group)))):
                for cell in (each for each in group if bit < _width(each)):
                    self.variables[cell].insert(0, count)
                    count += SAVED + 1
        if count > _BITS * (SAVED + 1):
            raise TooLarge(f"a state has more than {_BITS:,} bits")
        # The table cannot grow, but its pages are only touched as they are needed. The cache's are at once.
        capacity = min(budget.bytes // _BYTES_A_NODE, 2 ** min(31, 20 + count // 6))
        if capacity > 2**23 or room() < budget.bytes:
            gc.collect()  # gives back the address space of earlier tables
        if (spare := room() - _STACK) < _STACK // 8:
            raise TooLarge("the memory ran out")
        capacity = min(capacity, spare // _BYTES_A_NODE)
        os.environ.setdefault("OXIDD_STACK_SIZE", str(_STACK))
        cache = min(capacity // 4, 2 ** (16 if len(cells) < 25 else 19 if len(cells) < 80 else 21))
        self.manager = BCDDManager(capacity, cache, 1)
        self.manager.add_vars(count)
        self.true, self.false = self.manager.true(), self.manager.false()
        self.state = sorted(n for cell in cells if not cell.is_input for n in self.variables[cell])
        self._done: dict[Node, Any] = {}
        self._alive = 0

    def tidy(self) -> None:
        """Left alone, oxidd collects only when its table is nearly full, and a full table is a slow one."""
        self.budget.tick()
        if self.manager.approx_num_inner_nodes() > 2 * self._alive + _GARBAGE:
            self.manager.gc()
            self._alive = self.manager.num_inner_nodes()

    def grown(self, states: Diagram, image: Callable[[Diagram], Diagram]) -> Diagram:
        self.tidy()
        return states | image(states)

    def formula(self, formula: Formula) -> Diagram:
        if isinstance(formula, bool):
            return self.true if formula else self.false
        if formula not in self._done:
            self.budget.tick()
            self._done[formula] = self._formula(formula)
        diagram: Diagram = self._done[formula]
        return diagram

    def written(self, cell: Cell, value: Formula | Number) -> Iterator[tuple[int, Diagram]]:
        """Each of the cell's variables, and what it is when the cell has this value."""
        if cell.bounds is None:
            bits = [self.formula(value)]  # type: ignore[arg-type]
        else:
            shifted = f.arithmetic("-", value, cell.bounds[0]) if cell.bounds[0] else value
            bits = _resized(self._number(shifted), _width(cell))
        return zip(self.variables[cell], bits, strict=True)

    def in_range(self, cell: Cell) -> Diagram:
        low, high = f.bounds(cell)
        return ~self.less(self._number(high - low), self.unsigned(cell))

    def unsigned(self, cell: Cell) -> Bits:
        return [*map(self.manager.var, self.variables[cell]), self.false]

    def value(self, cell: Cell, assignment: Sequence[bool | None]) -> int:
        return f.bounds(cell)[0] + sum(
            1 << n for n, each in enumerate(self.variables[cell]) if assignment[each]
        )

    def plainest(self, cell: Cell, allowed: Diagram) -> int:
        """The least value that is allowed and not negative, or failing that the least."""
        natural = allowed & self.formula(f.less(-1, cell))
        allowed = natural if natural.satisfiable() else allowed
        for variable in map(self.manager.var, reversed(self.variables[cell])):
            allowed &= ~variable if (allowed & ~variable).satisfiable() else variable
        return self.value(cell, allowed.pick_cube() or [])

    def cube(self, variables: Iterable[int]) -> Diagram:
        return self.all(map(self.manager.var, sorted(variables, reverse=True)))

    def all(self, diagrams: Iterable[Diagram]) -> Diagram:
        return reduce(and_, diagrams, self.true)

    def any(self, diagrams: Iterable[Diagram]) -> Diagram:
        return reduce(or_, diagrams, self.false)

    def less(self, left: Bits, right: Bits) -> Diagram:
        size = max(len(left), len(right))
        pairs = list(zip(_resized(left, size), _resized(right, size), strict=True))
        pairs[-1] = pairs[-1][::-1]  # the sign counts against
        return reduce(lambda rest, pair: (pair[0] ^ pair[1]).ite(pair[1], rest), pairs, self.false)

    def _formula(self, node: Node) -> Diagram:
        match node.operator:
            case "cell":
                return self.manager.var(self.variables[node][0])  # type: ignore[index]
            case "not":
                return ~self.formula(node.args[0])
            case "and":
                return self.all(map(self.formula, node.args[::-1]))
            case "or":
                return self.any(map(self.formula, node.args[::-1]))
            case "<":
                return self.less(*map(self._number, node.args))
            case "==":
                return self._equal(*map(self._number, node.args))
            case "if" | "+" | "-" | "*":
                raise AssertionError(f"{node.operator} gives a number, and not a truth value")
            case _:
                assert_never(node.operator)

    def _equal(self, left: Bits, right: Bits) -> Diagram:
        size = max(len(left), len(right))
        return self.all(a.equiv(b) for a, b in zip(_resized(left, size), _resized(right, size), strict=True))

    def _number(self, number: Number) -> Bits:
        size = max(end.bit_length() for end in f.bounds(number)) + 1
        if isinstance(number, int):
            return [self.true if number >> n & 1 else self.false for n in range(size)]
        if number not in self._done:
            self.budget.tick()
            self._done[number] = self._computed(number, size)
        bits: Bits = self._done[number]
        return bits

    def _computed(self, node: Node, size: int) -> Bits:
        """Arithmetic wraps around, which loses nothing, since the result is known to fit."""
        if isinstance(node, Cell):
            least = self._number(f.bounds(node)[0])
            return self._sum(_resized(self.unsigned(node), size), _resized(least, size), self.false)
        left, right = (_resized(self._number(each), size) for each in node.args[-2:])
        match node.operator:
            case "if":
                return [self.formula(node.args[0]).ite(a, b) for a, b in zip(left, right, strict=True)]
            case "+":
                return self._sum(left, right, self.false)
            case "-":
                return self._sum(left, [~bit for bit in right], self.true)
            case "*":
                return self._product(left, right)
            case "cell" | "not" | "and" | "or" | "==" | "<":
                raise AssertionError(f"{node.operator} computes no number")
            case _:
                assert_never(node.operator)

    def _product(self, left: Bits, right: Bits) -> Bits:
        size = len(left)
        rows = ([self.false] * n + [bit & each for each in left[: size - n]] for n, bit in enumerate(right))
        return reduce(lambda one, other: self._sum(one, other, self.false), rows)

    def _sum(self, left: Bits, right: Bits, carry: Diagram) -> Bits:
        bits = []
        for a, b in zip(left, right, strict=True):
            self.budget.tick()
            differ = a ^ b
            bits.append(differ ^ carry)
            carry = differ.ite(carry, a)
        return bits


def _width(cell: Cell) -> int:
    low, high = f.bounds(cell)
    return (high - low).bit_length()


def _resized(bits: Bits, size: int) -> Bits:
    return bits[:size] + bits[-1:] * (size - len(bits))
