"""Core expressions and search plans as Python. The state is always `self`."""

import ast
from collections.abc import Callable, Collection, Sequence
from itertools import count, takewhile
from typing import Any, TypeAlias, assert_never, cast

from dialogue.core import expressions as x
from dialogue.core import types as t
from dialogue.core.expressions import Expr, Local
from dialogue.core.search import Bind, Branch, Each, PlanStep, Scan, Test, bound_by
from dialogue.core.values import ordered
from dialogue.referee.generation import pyast
from dialogue.referee.generation.pyast import Code, Module, expression, statements
from dialogue.referee.state.layout import Layout

Names: TypeAlias = dict[str, ast.expr]
"""The Python expression for each local."""


class Translator:
    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.module = Module()
        self.constant = self.module.constant
        self._serial = count()

    def state(self, name: str) -> ast.expr:
        return pyast.slot(self.layout.slot[name])

    def value(self, expr: Expr, names: Names) -> ast.expr:
        match expr:
            case x.Const(value):
                return self.constant(value)
            case Local(name):
                return names[name]
            case x.Var(name) if name in self.layout.mutable:
                frozen = "frozenset(A)" if self.layout.mutable[name] is set else "tuple(A)"
                return expression(frozen, A=self.state(name))
            case x.Var(name):
                return self.state(name)
            case x.Holds(store, args):
                template = (
                    "STORE is not None and STORE == ROW" if store in self.layout.single else "ROW in STORE"
                )
                return expression(template, ROW=self.row(args, names), STORE=self.state(store))
            case x.Ask(host, args):
                asked = self.constant(self.layout.rules.hosts[host])
                return expression("self.setting.ask(HOST, ROW)", HOST=asked, ROW=self.row(args, names))
            case x.Not(operand):
                return expression("not A", A=self.value(operand, names))
            case x.And(args) | x.Or(args):
                operator = ast.And() if isinstance(expr, x.And) else ast.Or()
                return ast.BoolOp(operator, [self.value(arg, names) for arg in args])
            case x.If(condition, then, otherwise):
                return ast.IfExp(*(self.value(part, names) for part in (condition, then, otherwise)))
            case x.Op():
                return self._operation(expr, names)
            case x.Exists() | x.Count() | x.Collect():
                return self._quantifier(expr, names)
            case _:
                assert_never(expr)

    def row(self, items: Sequence[Expr], names: Names) -> ast.expr:
        return pyast.row(self.value(item, names) for item in items)

    def operand(self, expr: Expr, names: Names) -> ast.expr:
        """A value that is only looked at: never a copy, and never none."""
        if isinstance(expr, x.Var) and expr.name in self.layout.mutable:
            return self.state(expr.name)
        if _may_be_none(expr):
            return expression("A or ()" if t.item_of(expr.type) else "A or 0", A=self.value(expr, names))
        return self.value(expr, names)

    def found(self, binders: tuple[Local, ...], body: Expr, items: Sequence[Expr], names: Names) -> ast.expr:
        """A generator of `items` as a row, for each choice of the binders; some perhaps twice."""
        inner = self._parameters(x.Exists(binders, x.And((body, *items))))
        code = [
            statement
            for branch in self.layout.plan(binders, body)
            for statement in self.loops(branch.steps, inner, "yield ROW", items)
        ]
        return self._call(code + statements("return\nyield"), inner, names)

    def loops(
        self,
        steps: Sequence[PlanStep],
        names: Names,
        template: str,
        items: Sequence[Expr] = (),
        cut: bool = False,
    ) -> Code:
        """Runs the template for each solution. With `cut`, rows come through the function `some`."""
        if not steps:
            return statements(template, ROW=self.row(items, names))
        step = steps[0]
        if isinstance(step, Test):
            run = takewhile(lambda each: isinstance(each, Test), steps)
            tests = [cast(Test, each).condition for each in run]
            body = self.loops(steps[len(tests) :], names, template, items, cut)
            return statements("if A: BODY", A=self.value(x.all_of(*tests), names), BODY=body)
        inner = names | {local.name: self._fresh() for local in bound_by(step)}
        body = self.loops(steps[1:], inner, template, items, cut)
        match step:
            case Bind(local, value):
                return statements("A = B", A=inner[local.name], B=self.value(value, names)) + body
            case Each(local, collection):
                target, rows = inner[local.name], self.operand(collection, names)
                if isinstance(t.present(collection.type), t.SetOf) and "yield" in template:
                    rows = pyast.call(self.constant(ordered), rows)
            case Scan(store, keys, binds):
                cells = {place: inner[local.name] for place, local in binds}
                if (found := self._lookup(step, names)) is None:
                    for place, key in keys:
                        cell = cells[place] = self._fresh()
                        body = statements("if A == B: BODY", A=cell, B=self.value(key, names), BODY=body)
                width = len(self.layout.rules.stores[store].columns)
                target = pyast.row(cells.get(place, pyast.name("_")) for place in range(width))
                rows = found or self._rows(store)
            case _:
                assert_never(step)
        return statements(f"for A in {'some(B)' if cut else 'B'}: BODY", A=target, B=rows, BODY=body)

    def _operation(self, expr: x.Op, names: Names) -> ast.expr:
        def operands(nullable: int) -> list[ast.expr]:
            """So many of the first arguments may be none. In the others, none becomes 0 or is empty."""
            values = [self.value(arg, names) for arg in expr.args[:nullable]]
            return values + [self.operand(arg, names) for arg in expr.args[nullable:]]

        def inline(template: str, nullable: int = 0) -> ast.expr:
            return expression(template, **dict(zip("AB", operands(nullable), strict=False)))

        def call(function: Callable[..., Any], nullable: int = 0) -> ast.expr:
            arguments = operands(nullable)
            return pyast.call(self.constant(function), *arguments)

        match expr.operator:
            case "==" if expr.args[1] == x.NONE:
                return expression("A is None", A=self.value(expr.args[0], names))
            case "==":
                return inline("A == B", nullable=2)
            case "<":
                return inline("A < B")
            case "<=":
                return inline("A <= B")
            case "+":
                return inline("A + B")
            case "-":
                return inline("A - B")
            case "*":
                return inline("A * B")
            case "set":
                return expression("frozenset(A)", A=self._items(expr.args, names))
            case "seq":
                return self._items(expr.args, names)
            case "in":
                return inline("A in B", nullable=1)
            case "size":
                return inline("len(A)")
            case "union":
                return inline("frozenset(A).union(B)")
            case "minus":
                return inline("frozenset(A).difference(B)")
            case "concat":
                return inline("(*A, *B)")
            case "front":
                return inline("tuple(A[:-1])")
            case "rest":
                return inline("tuple(A[1:])")
            case "first":
                return call(_first)
            case "last":
                return call(_last)
            case "min":
                return inline("min(A, default=None)")
            case "max":
                return inline("max(A, default=None)")
            case "only":
                return call(_only)
            case "list":
                return self.row(expr.args, names)
            case "arity":
                return call(_arity, nullable=1)
            case "part":
                return call(_part, nullable=1)
            case _:
                assert_never(expr.operator)

    def _items(self, items: Sequence[Expr], names: Names) -> ast.expr:
        """A tuple of those that are not none."""
        row = self.row(items, names)
        return pyast.call(self.constant(_given), row) if any(map(_may_be_none, items)) else row

    def _quantifier(self, expr: x.Exists | x.Count | x.Collect, names: Names) -> ast.expr:
        if isinstance(expr, x.Collect):
            items = self.found(expr.binders, expr.body, [expr.item], names)
            return expression("frozenset(item for item, in A if item is not None)", A=items)
        branches = self.layout.plan(expr.binders, expr.body)
        match branches:
            case [Branch((Scan(store, ()),))] if isinstance(expr, x.Exists):
                return expression("not not A", A=self.state(store))
            case [Branch((Scan() as scan,))] if rows := self._lookup(scan, names):
                return expression("len(A)" if isinstance(expr, x.Count) else "not not A", A=rows)
        if isinstance(expr, x.Count):
            return expression("len(set(A))", A=self.found(expr.binders, expr.body, expr.binders, names))
        inner = self._parameters(expr)
        code = [
            statement for branch in branches for statement in self.loops(branch.steps, inner, "return True")
        ]
        search = self._call(code + statements("return False"), inner, names)
        for needed in x.conjuncts(expr.body):
            if isinstance(needed, x.Holds):  # spares the call
                return expression("not not (STORE and A)", A=search, STORE=self.state(needed.store))
        return search

    def _lookup(self, scan: Scan, names: Names) -> ast.expr | None:
        """Exactly the rows with the scan's keys, if they can be had without a search."""
        if not scan.keys:
            return self._rows(scan.store)
        if (index := self.layout.indexes[scan.store].get(tuple(dict(scan.keys)))) is None:
            return None
        keys = [self.value(key, names) for _, key in scan.keys]
        return expression("A.get(B, ())", A=pyast.slot(index), B=key_of(keys))

    def _rows(self, store: str) -> ast.expr:
        return expression("(A,) if A else ()" if store in self.layout.single else "A", A=self.state(store))

    def _fresh(self) -> ast.expr:
        return pyast.name(f"v{next(self._serial)}")

    def _parameters(self, expr: Expr) -> Names:
        return {name: self._fresh() for name in x.free(expr)}

    def _call(self, body: Code, inner: Names, outer: Names) -> ast.expr:
        """A search gets a function of its own: a closure would slow every move of the caller."""
        function = self.module.function(", ".join(["self", *map(ast.unparse, inner.values())]), body)
        return pyast.call(pyast.name(function), pyast.name("self"), *(outer[name] for name in inner))


def _may_be_none(expr: Expr) -> bool:
    """The conditions around a value may rule none out, but a search can look at it without them."""
    if isinstance(expr, x.If):
        return _may_be_none(expr.then) or _may_be_none(expr.otherwise)
    return isinstance(expr.type, t.Maybe)


def _first(items: Sequence[Any]) -> Any:
    return items[0] if items else None


def _last(items: Sequence[Any]) -> Any:
    return items[-1] if items else None


def _only(items: Collection[Any]) -> Any:
    return next(iter(items)) if len(items) == 1 else None


def _arity(term: Any) -> int:
    return len(term) if isinstance(term, tuple) else -1


def _part(term: Any, place: int) -> Any:
    return term[place] if isinstance(term, tuple) and place < len(term) else ()


def _given(items: tuple[Any, ...]) -> tuple[Any, ...]:
    return tuple(item for item in items if item is not None)


def key_of(cells: list[ast.expr]) -> ast.expr:
    """An index's key has the shape that `operator.itemgetter` gives."""
    return cells[0] if len(cells) == 1 else pyast.row(cells)
