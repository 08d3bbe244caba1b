"""Generates the functions beside `submit`: for an expression, a search, effects and a new referee."""

import ast
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from dialogue.core import expressions as x
from dialogue.core.expressions import Expr, Local
from dialogue.core.protocol import Locution, Rules
from dialogue.core.search import Branch
from dialogue.core.types import Value
from dialogue.referee.generation import pyast
from dialogue.referee.generation.effects import Effects
from dialogue.referee.generation.pyast import expression, statements
from dialogue.referee.generation.translate import Names, Translator
from dialogue.referee.runtime.form import Form
from dialogue.referee.state.inspection import RefereeState, Search, Values
from dialogue.referee.state.layout import Layout

_START = """
self.setting = setting
self.members = setting.members
self.move_count = 0
SHARED = setting.start
FRESH
"""


class CompiledRules:
    """A protocol's rules, with the layout of its state and the form of its moves."""

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self.layout = Layout(rules)
        self.form = Form(rules)
        self.private = rules.private
        self.debts = rules.debts
        self._evaluators: dict[Expr, Callable[[RefereeState, Values], Value]] = {}

    def evaluate(self, expr: Expr, state: RefereeState, values: Values) -> Value:
        match expr:
            case x.Const(value):
                return value
            case Local(name):
                return values[name]
        if (function := self._evaluators.get(expr)) is None:
            python = Translator(self.layout)
            body = statements("return A", A=python.value(expr, _from_values(python, x.free(expr))))
            function = self._evaluators[expr] = python.module.compile(
                python.module.function("self, values", body)
            )
        return function(state, values)

    def search(self, branches: Sequence[Branch], known: Iterable[str], items: Sequence[Expr]) -> Search:
        python = Translator(self.layout)
        names = _from_values(python, known)
        body = [
            line
            for each in branches
            for line in python.loops(each.steps, names, "yield ROW", items, cut=True)
        ]
        function: Search = python.module.compile(
            python.module.function("self, values, some", body + statements("return\nyield"))
        )
        return function

    def effects(self, locution: Locution, known: Iterable[str]) -> Callable[[RefereeState, Values], None]:
        """Applies a move that is known to be legal."""
        python = Translator(self.layout)
        effects = Effects(python, locution, _from_values(python, known))
        function: Callable[[RefereeState, Values], None] = python.module.compile(
            python.module.function("self, values, number=0", effects.before + effects.apply)
        )
        return function

    def constructor(self, shared: list[str], own: list[str]) -> Any:
        """A referee's `__init__`. It takes the `shared` slots from the setting, and empties its `own`."""
        python = Translator(self.layout)
        unset = {slot for store in self.layout.single for slot in self.layout.slots_of(store)}
        fresh = [
            line
            for slot in own
            for line in statements("A = None" if slot in unset else "A = {}", A=pyast.slot(slot))
        ]
        for name, container in self.layout.mutable.items():
            fresh += statements("A = F(A)", A=python.state(name), F=python.constant(container))
        body = statements(_START, SHARED=pyast.row(map(pyast.slot, shared)), FRESH=fresh)
        return python.module.compile(python.module.function("self, setting", body))


def _from_values(python: Translator, names: Iterable[str]) -> Names:
    found: dict[str, ast.expr] = {name: expression("values[A]", A=python.constant(name)) for name in names}
    return found
