"""A locution's effects as Python.

They all read the state before the move. So the code has two halves: `before` works out whatever an
earlier write would spoil, and `apply` writes: removals, then additions, then assignments in order.
"""

import ast
from typing import Any

from dialogue.core import expressions as x
from dialogue.core.expressions import Expr
from dialogue.core.protocol import SPEAKER, Assign, Change, Locution
from dialogue.core.types import Row
from dialogue.referee.generation import pyast
from dialogue.referee.generation.pyast import Code, expression, statements
from dialogue.referee.generation.translate import Names, Translator, key_of

_IN_PLACE = {
    "union": "A.update(B)",
    "minus": "A.difference_update(B)",
    "concat": "A.extend(B)",
    "front": "del A[-1:]",
    "rest": "del A[:1]",
}


class Effects:
    def __init__(self, python: Translator, locution: Locution, names: Names) -> None:
        self.python, self.locution, self.names = python, locution, names
        self.before: Code = []
        self.apply: Code = []
        self._written: set[str] = set()
        self._saved: dict[Expr, ast.expr] = {}
        changes = [effect for effect in locution.effects if isinstance(effect, Change)]
        for change in sorted(changes, key=lambda change: change.kind == "add"):
            self.apply += self._change(change)
            self._written.add(change.store)
        assignments = [effect for effect in locution.effects if isinstance(effect, Assign)]
        for n, assignment in enumerate(assignments):
            self.apply += self._assign(assignment, assignments[n + 1 :])
            self._written.add(assignment.variable)

    def _old(self, expr: Expr, when: Expr = x.TRUE) -> ast.expr:
        """The value before the move. It may rely on its effect's condition, so it is only computed `when`."""
        if self._written.isdisjoint(x.reads(expr)):
            return self.python.value(expr, self.names)
        expr = x.choose(when, expr, x.NONE, expr.type)
        if expr not in self._saved:
            self._saved[expr] = self._save(self.python.value(expr, self.names))
        return self._saved[expr]

    def _save(self, value: ast.expr) -> ast.expr:
        saved = pyast.name(f"t{len(self.before)}")
        self.before += statements("A = B", A=saved, B=value)
        return saved

    def _when(self, condition: Expr, body: Code) -> Code:
        return body if condition == x.TRUE else statements("if A: BODY", A=self._old(condition), BODY=body)

    def _change(self, change: Change) -> Code:
        if change.binders:
            found = self.python.found(change.binders, change.condition, change.args, self.names)
            rows = self._save(expression("list(A)", A=found))
            return statements("for row in A: BODY", A=rows, BODY=self._write(change, pyast.name("row")))
        row = pyast.row(self._old(arg, change.condition) for arg in change.args)
        return self._when(change.condition, self._write(change, row))

    def _write(self, change: Change, row: ast.expr) -> Code:
        python = self.python
        store, indexes = python.state(change.store), python.layout.indexes[change.store]
        code = statements("row = A", A=row) if indexes else []
        row = pyast.name("row") if indexes else row
        single = python.layout.single.get(change.store)
        if change.kind != "add":
            code += statements("if A == ROW: A = None" if single else "A.pop(ROW, None)", A=store, ROW=row)
        elif python.layout.rules.stores[change.store].kind == "obligation":
            number, time = (
                expression("number or self.move_count"),
                self.names.get("time", python.constant(None)),
            )
            opener = pyast.row([number, self.names[SPEAKER.name], python.constant(self.locution.name), time])
            template = "A = ROW\nSLOT = B" if single else "A.setdefault(ROW, B)"
            code += statements(template, A=store, ROW=row, B=opener, SLOT=pyast.slot(single or ""))
        else:
            code += statements("A[ROW] = None", A=store, ROW=row)
        for columns, index in indexes.items():
            key = key_of([expression("row[N]", N=python.constant(column)) for column in columns])
            template = "A.setdefault(KEY, {})[row] = None" if change.kind == "add" else "UNLIST(A, KEY, row)"
            code += statements(template, A=pyast.slot(index), KEY=key, UNLIST=python.constant(_unlist))
        return code

    def _assign(self, assignment: Assign, later: list[Assign]) -> Code:
        name, value, condition = assignment.variable, assignment.value, assignment.condition
        target = self.python.state(name)
        if (container := self.python.layout.mutable.get(name)) is None:
            return self._when(condition, statements("A = B", A=target, B=self._old(value, condition)))
        # A change in place builds on the old value, so one that a later assignment overrules must not run.
        condition = x.all_of(
            condition, *(x.negate(each.condition) for each in later if each.variable == name)
        )
        match value:
            case x.Op(operator, (x.Var(base), *others)) if base == name and operator in _IN_PLACE:
                body = statements(
                    _IN_PLACE[operator], A=target, B=self._old(others[0] if others else x.NONE, condition)
                )
            case _:
                body = statements(
                    "A = F(B)", A=target, F=self.python.constant(container), B=self._old(value, condition)
                )
        return self._when(condition, body)


def _unlist(index: dict[Any, dict[Row, None]], key: Any, row: Row) -> None:
    if (rows := index.get(key)) is not None:
        rows.pop(row, None)
        if not rows:
            del index[key]
