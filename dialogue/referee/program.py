"""A protocol compiled once: its referee's class, and code for the questions that are asked less often."""

import ast
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, TypeAlias

from dialogue.core import expressions as x
from dialogue.core.expressions import Expr, Local
from dialogue.core.protocol import Locution, Rules
from dialogue.core.search import Branch
from dialogue.core.types import Row, Value
from dialogue.referee.generation import judge, pyast
from dialogue.referee.generation.effects import Effects
from dialogue.referee.generation.pyast import expression, statements
from dialogue.referee.generation.translate import Names, Translator
from dialogue.referee.referee import Referee
from dialogue.referee.runtime.form import Form
from dialogue.referee.state.layout import Layout
from dialogue.referee.state.listing import Listing
from dialogue.referee.verdict import Verdict

Values: TypeAlias = Mapping[str, Value]
Search: TypeAlias = Callable[[Referee, Values, Callable[[Any], Iterable[Any]]], Iterator[Row]]
"""Takes the state, the locals' values, and a function that says which of a store's rows to go through."""

_START = """
self.setting = setting
self.members = setting.members
self.move_count = 0
SHARED = setting.start
FRESH
"""


class Program:
    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self.layout = layout = Layout(rules)
        self.form = Form(rules)
        self.listing = Listing(self)
        self.private = rules.private
        self.debts = rules.debts
        self._evaluators: dict[Expr, Callable[[Referee, Values], Value]] = {}
        facts = [name for name, store in rules.stores.items() if store.kind == "fact"]
        self.shared = [layout.slot[name] for name in rules.variables]
        self.shared += [slot for name in facts for slot in layout.slots_of(name)]
        own = [slot for name in rules.stores if name not in facts for slot in layout.slots_of(name)]
        members = {"__slots__": (*self.shared, *own), "__init__": self._start(own), "program": self}
        self.referee: type[Referee] = type("Referee", (Referee,), members)
        self.referee.submit = judge.generate(self, apply=True)  # type: ignore[method-assign]
        self.referee.submit.__doc__ = Referee.submit.__doc__

    @cached_property
    def check(self) -> Callable[..., Verdict]:
        return judge.generate(self, apply=False)

    @cached_property
    def glance(self) -> Callable[..., Verdict]:
        """As `check`, for those who will not read a refusal, whose words take a hundred times as long."""
        return judge.generate(self, apply=False, worded=False)

    def blank(self) -> Referee:
        return object.__new__(self.referee)

    def evaluate(self, expr: Expr, state: Referee, values: Values) -> Value:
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

    def effects(self, locution: Locution, known: Iterable[str]) -> Callable[[Referee, Values], None]:
        """Applies a move that is known to be legal."""
        python = Translator(self.layout)
        effects = Effects(python, locution, _from_values(python, known))
        function: Callable[[Referee, Values], None] = python.module.compile(
            python.module.function("self, values, number=0", effects.before + effects.apply)
        )
        return function

    def _start(self, own: list[str]) -> Any:
        python = Translator(self.layout)
        unset = {slot for store in self.layout.single for slot in self.layout.slots_of(store)}
        fresh = [
            line
            for slot in own
            for line in statements("A = None" if slot in unset else "A = {}", A=pyast.slot(slot))
        ]
        for name, container in self.layout.mutable.items():
            fresh += statements("A = F(A)", A=python.state(name), F=python.constant(container))
        body = statements(_START, SHARED=pyast.row(map(pyast.slot, self.shared)), FRESH=fresh)
        return python.module.compile(python.module.function("self, setting", body))


def _from_values(python: Translator, names: Iterable[str]) -> Names:
    found: dict[str, ast.expr] = {name: expression("values[A]", A=python.constant(name)) for name in names}
    return found
