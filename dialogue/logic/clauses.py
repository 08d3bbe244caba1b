"""What z3 knows: clauses that hold at every world of every model, with a variable for each node.

A question takes thousands of tiny checks, so this calls z3's C functions, and not its classes.
"""

import threading
from collections.abc import Callable, Collection, Iterable
from functools import cache
from typing import Any

import z3

from dialogue.core.budget import Budget, Spent
from dialogue.logic.graph import Graph

_SLACK = 0.1  # seconds by which z3's own timeout may be stale


class _Variables(threading.local):
    """A context takes longer to make than most questions take, so each thread keeps one."""

    def __init__(self) -> None:
        self.context = z3.Context()
        self.kept: list[Any] = []
        self.terms: dict[int, Any] = {}
        self.literals: dict[int, int] = {}  # by a term's address
        self.declarations: list[Any] = []

    def provide(self, count: int) -> None:
        for number in range(len(self.declarations), count):
            variable = z3.Bool(number, self.context)
            for literal, term in (-number, z3.Not(variable)), (number, variable):
                self.kept.append(term)
                self.terms[literal], self.literals[term.ast.value] = term.ast, literal
            self.declarations.append(variable.decl())


_variables = _Variables()


class Clauses:
    def __init__(self, graph: Graph, budget: Budget) -> None:
        _variables.provide(len(graph.nodes))
        self._budget, self._allowed = budget, float("inf")
        self._solver = z3.SimpleSolver(ctx=_variables.context)
        # Give every variable a value, try false first, and restart ever more rarely: pigeonholes need that.
        self._solver.set(relevancy=0, phase_selection=0, restart_strategy=0, restart_factor=1.5)
        self._handles = _variables.context.ref(), self._solver.solver
        for number, (operator, _, operands, _) in enumerate(graph.nodes):
            if operator == "and":
                self.add([number, *(-each for each in operands)])
            if operator in ("and", "Does"):
                for each in operands:
                    self.add([-number, each])

    def add(self, clause: Collection[int]) -> None:
        z3.Z3_solver_assert(*self._handles, z3.Z3_mk_or(self._handles[0], len(clause), _array(clause)))

    def solve(self, literals: Collection[int]) -> Callable[[int], bool] | frozenset[int]:
        """Which literals hold in a solution; or, if there is none, some of the given ones that clash."""
        self._budget.tick()
        if (left := self._budget.left) < self._allowed - _SLACK:
            self._allowed = left
            self._solver.set(timeout=int(min(left, 1e6) * 1000) + 1)
        answer = z3.Z3_solver_check_assumptions(*self._handles, len(literals), _array(sorted(literals)))
        if answer == z3.Z3_L_FALSE:
            return frozenset(self._core())
        if answer == z3.Z3_L_TRUE:
            return self._solution()
        self._budget.tick()
        reason = self._solver.reason_unknown()
        raise Spent("the run was interrupted" if "cancel" in reason or "interrupt" in reason else reason)

    def _core(self) -> Iterable[int]:
        context, core = self._handles[0], self._solver.unsat_core()
        for place in range(len(core)):
            yield _variables.literals[z3.Z3_ast_vector_get(context, core.vector, place).value]

    def _solution(self) -> Callable[[int], bool]:
        context, model, declarations = self._handles[0], self._solver.model(), _variables.declarations

        @cache
        def value(number: int) -> bool:
            found = z3.Z3_model_get_const_interp(context, model.model, declarations[number].ast)
            return bool(found) and z3.Z3_get_bool_value(context, found) == z3.Z3_L_TRUE

        return lambda literal: value(abs(literal)) == (literal > 0)


def _array(literals: Collection[int]) -> Any:
    return (z3.Ast * len(literals))(*map(_variables.terms.__getitem__, literals))
