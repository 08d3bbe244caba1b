"""Core expressions as formulas. Quantifiers follow the referee's own plans, and odd operators are its own."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import product
from math import prod
from typing import Any, Literal, TypeAlias, assert_never

from dialogue.core import expressions as x
from dialogue.core import types as t
from dialogue.core.budget import Budget
from dialogue.core.expressions import Expr, Local
from dialogue.core.search import Bind, Each, PlanStep, Scan, Test
from dialogue.core.types import Row, Value
from dialogue.referee.program import Program
from dialogue.verify.ground import formulas as f
from dialogue.verify.ground import values as v
from dialogue.verify.ground.cells import Cells
from dialogue.verify.ground.formulas import Formula

Known: TypeAlias = Mapping[str, Any]


class Grounder:
    def __init__(self, program: Program, cells: Cells, budget: Budget) -> None:
        self.program, self.cells, self.budget = program, cells, budget
        self._blank = program.blank()
        self._free = cache(lambda expr: tuple(x.free(expr)))
        self._answers: dict[tuple[Expr, Row], Any] = {}

    def truth(self, expr: Expr, known: Known) -> Formula:
        return v.truth(self.value(expr, known))

    def value(self, expr: Expr, known: Known) -> Any:
        match expr:
            case Local():
                return known[expr.name]
            case x.Const():
                return expr.value
            case x.Var():
                return self.cells.variables[expr.name]
        # Most parts of a guard mention few of the move's parameters, so ground moves share them.
        key = tuple(known[name] for name in self._free(expr))
        if not all(map(v.is_known, key)):
            return self._compound(expr, known)
        if (expr, key) not in self._answers:
            self._answers[expr, key] = self._compound(expr, known)
        return self._answers[expr, key]

    def solutions(
        self, binders: tuple[Local, ...], body: Expr, known: Known
    ) -> Iterator[tuple[Known, Formula]]:
        if not binders:
            return self._along([Test(body)], known, True)
        branches = self.program.layout.plan(binders, body)
        return self.budget.paced(found for each in branches for found in self._along(each.steps, known, True))

    def rows(self, store: str, args: Sequence[Expr], known: Known) -> list[tuple[Row, Formula]]:
        """The rows within the instance that the arguments may make up."""
        values = [self.value(arg, known) for arg in args]
        if all(map(v.is_known, values)):
            return [(tuple(values), True)]
        domains = (self.cells.instance.values(each.type) for each in self.cells.rules.stores[store].columns)
        return _combined([v.among(value, domain) for value, domain in zip(values, domains, strict=True)])

    def _compound(self, expr: x.Compound, known: Known) -> Any:
        match expr:
            case x.Op():
                return self._operation(expr, [self.value(arg, known) for arg in expr.args])
            case x.Holds(store, args):
                return f.some(
                    f.both(c, self.cells.holds(store, row)) for row, c in self.rows(store, args, known)
                )
            case x.Not(operand):
                return f.negation(self.truth(operand, known))
            case x.And(args):
                return f.every(self.truth(arg, known) for arg in args)
            case x.Or(args):
                return f.some(self.truth(arg, known) for arg in args)
            case x.If(condition, then, otherwise):
                if isinstance(test := self.truth(condition, known), bool):
                    return self.value(then if test else otherwise, known)
                return v.either(test, self.value(then, known), self.value(otherwise, known), expr.type)
            case x.Exists(binders, body):
                return f.some(test for _, test in self.solutions(binders, body, known))
            case x.Count(binders, body):
                return v.Amount(f.total(list(self._found(binders, body, binders, known).values())))
            case x.Collect(binders, body, item):
                found = self._found(binders, body, [item], known)
                return v.Members({each: test for (each,), test in found.items() if each is not None})
            case x.Ask():
                raise AssertionError(f"a host is asked only in guards, where it has been answered: {expr}")
            case _:
                assert_never(expr)

    def _found(
        self, binders: tuple[Local, ...], body: Expr, items: Sequence[Expr], known: Known
    ) -> dict[Row, Formula]:
        return v.grouped(
            (row, f.both(test, case))
            for inner, test in self.solutions(binders, body, known)
            for row, case in _combined([list(v.cases(self.value(each, inner)).items()) for each in items])
        )

    def _along(
        self, steps: Sequence[PlanStep], known: Known, so_far: Formula
    ) -> Iterator[tuple[Known, Formula]]:
        if so_far is False:
            return
        if not steps:
            yield known, so_far
            return
        options: list[tuple[dict[str, Any], Formula]]
        match step := steps[0]:
            case Test(condition):
                options = [({}, self.truth(condition, known))]
            case Bind(local, value):
                options = [({local.name: self.value(value, known)}, True)]
            case Each(local, collection):
                items = v.members(self.value(collection, known)).when
                options = [({local.name: item}, test) for item, test in items.items()]
            case Scan(store, _, binds) as scan:
                rows = self._scanned(scan, known)
                options = [
                    (
                        {local.name: row[place] for place, local in binds},
                        f.both(c, self.cells.holds(store, row)),
                    )
                    for row, c in rows
                ]
            case _:
                assert_never(step)
        for more, test in options:
            yield from self._along(steps[1:], {**known, **more}, f.both(so_far, test))

    def _scanned(self, scan: Scan, known: Known) -> list[tuple[Row, Formula]]:
        keys, columns = dict(scan.keys), []
        for place, column in enumerate(self.cells.rules.stores[scan.store].columns):
            domain = self.cells.instance.values(column.type)
            if place in keys:
                columns.append(v.among(self.value(keys[place], known), domain))
            else:
                v.affordable(len(domain))
                columns.append([(each, True) for each in domain])
        return _combined(columns)

    def _operation(self, expr: x.Op, args: list[Any]) -> Any:
        if all(map(v.is_known, args)):
            return args[0] == args[1] if expr.operator == "==" else self._case_by_case(expr, args)
        types = [t.present(arg.type) for arg in expr.args]
        on_integers = all(isinstance(type, t.Ints) for type in types)
        on_set = isinstance(types[0], t.SetOf)
        match operator := expr.operator:
            case "==":
                return v.same(*args)
            case "<" if on_integers:
                return f.less(*_numbers(args))
            case "<=" if on_integers:
                return f.negation(f.less(*reversed(_numbers(args))))
            case "+" | "-" | "*" if on_integers:
                return v.Amount(f.arithmetic(operator, *_numbers(args)))
            case "in":
                return f.some(f.both(c, v.same(args[0], item)) for item, c in v.members(args[1]).when.items())
            case "set":
                pairs = (pair for arg in args for pair in v.cases(arg).items())
                return v.Members(v.grouped(pair for pair in pairs if pair[0] is not None))
            case "union":
                return v.Members(v.grouped(pair for arg in args for pair in v.members(arg).when.items()))
            case "minus":
                kept, dropped = (v.members(arg).when for arg in args)
                return v.Members({i: f.both(c, f.negation(dropped.get(i, False))) for i, c in kept.items()})
            case "size" if on_set:
                return v.Amount(f.total(list(v.members(args[0]).when.values())))
            case "min" | "max" | "only" if on_set:
                return _singled_out(operator, v.members(args[0]).when)
            case "<" | "<=" | "+" | "-" | "*":  # of times and durations
                return self._case_by_case(expr, args)
            case "seq" | "size" | "min" | "max" | "only" | "concat" | "front" | "rest" | "first" | "last":
                return self._case_by_case(expr, args)
            case "list" | "arity" | "part":
                return self._case_by_case(expr, args)
            case _:
                assert_never(operator)

    def _case_by_case(self, expr: x.Op, args: list[Any]) -> Any:
        """Runs the referee's own code on each combination of the values that the arguments may have."""
        rows = _combined([list(v.cases(arg).items()) for arg in args])
        result = v.from_cases((self._applied(expr, row), test) for row, test in rows)
        return v.truth(result) if expr.type == t.BOOL else result

    def _applied(self, expr: x.Op, args: Row) -> Value:
        return self.program.evaluate(_on_locals(expr), self._blank, {str(n): a for n, a in enumerate(args)})


@cache
def _on_locals(expr: x.Op) -> x.Op:
    return x.Op(
        expr.operator, tuple(Local(str(n), t.maybe(a.type)) for n, a in enumerate(expr.args)), expr.type
    )


def _numbers(values: list[Any]) -> list[f.Number]:
    return [v.amount(value).number for value in values]


def _combined(columns: list[list[tuple[Value, Formula]]]) -> list[tuple[Row, Formula]]:
    v.affordable(prod(map(len, columns)) // 10)
    return [(tuple(value for value, _ in row), f.every(c for _, c in row)) for row in product(*columns)]


def _singled_out(operator: Literal["min", "max", "only"], items: dict[Value, Formula]) -> Any:
    order = list(items) if operator == "only" else sorted(items, reverse=operator == "max")
    v.affordable(len(order) ** 2 // 10)
    found = []
    for place, item in enumerate(order):
        rivals = order[:place] + (order[place + 1 :] if operator == "only" else [])
        found.append((item, f.both(items[item], f.negation(f.some(items[each] for each in rivals)))))
    return v.from_cases([*found, (None, f.negation(f.some(test for _, test in found)))])
