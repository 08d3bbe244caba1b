"""Checks an expression's names and types, and lowers it to the core.

An `expected` type only helps to read what is ambiguous alone: an enum's value, text in quotes, a
quantified variable. `typed` is what enforces one.
"""

from collections.abc import Sequence
from itertools import count
from typing import assert_never

from dialogue.core import expressions as x
from dialogue.core import types as t
from dialogue.core.expressions import Const, Expr, Local, Var
from dialogue.core.limits import EXPRESSION_SIZE, NESTING
from dialogue.core.names import listed
from dialogue.core.properties import universe
from dialogue.core.search import solve
from dialogue.core.times import read_duration
from dialogue.core.types import Type
from dialogue.language.parsing import syntax as s
from dialogue.language.typechecking import operators, patterns
from dialogue.language.typechecking.scope import MISTAKE, Binder, Scope
from dialogue.language.typechecking.symbols import RESERVED, Symbols

_CONSTANTS = {"true": x.TRUE, "false": x.FALSE, "none": x.NONE}
_DURATION_LENGTH = 15  # characters
_HINTS = {
    "to": "Declare it as a parameter: `to: Agent`.",
    "speaker": "Only a locution has a speaker. Pass it in as an argument.",
    "_": "_ stands for any value only as an argument of a store.",
}


class _TooLarge(Exception):
    pass


class Checker:
    def __init__(self, symbols: Symbols) -> None:
        self.symbols = symbols
        self.error = symbols.error
        self.knows_universe = False
        self._serial = count()
        self._expanding: list[str] = []
        self._depth = self._steps = 0

    def typed(self, node: s.Expression, scope: Scope, wanted: Type) -> Expr:
        """A value of the wanted kind. It may still be none, or out of range: see `fits`."""
        value = self.value(node, scope, wanted)
        if t.join(value.type, wanted) is not None:
            return value
        hint = "Compare it with something." if wanted == t.BOOL else f"Give a value of type {wanted}."
        self.error(node, "type", f"{node.words} is {operators.kind(value)}, but {wanted} is needed", hint)
        return MISTAKE

    def definite(self, node: s.Expression, scope: Scope, expected: Type | None = None) -> Expr:
        """A value that cannot be none."""
        value = self.value(node, scope, expected)
        return self.not_none(value, node, scope)

    def not_none(self, value: Expr, node: s.Expression, scope: Scope) -> Expr:
        if not scope.may_be_none(value):
            return value
        hint = f"Test `{node.words} is not none` first, or write `{node.words} otherwise ...`."
        self.error(node, "maybe-none", f"{node.words} may be none here", hint)
        return MISTAKE

    def condition(self, node: s.Expression | s.Condition | None, scope: Scope) -> tuple[Expr, Scope]:
        """The condition, and the scope where it is true. One that is left out is true."""
        match node:
            case s.Group(inner=inner) | s.Condition(test=inner):
                return self.condition(inner, scope)
            case s.And():
                first, scope = self.condition(node.left, scope)
                second, scope = self.condition(node.right, scope)
                return x.all_of(first, second), scope
            case s.Matches():
                value, scope = patterns.match(self, node.subject, node.pattern, scope)
            case None:
                value = x.TRUE
            case _:
                value = self.not_none(self.typed(node, scope, t.BOOL), node, scope)
                value = x.equal(value, x.TRUE) if isinstance(value.type, t.Maybe) else value
                value = x.all_of(*self._stored(value, scope), value)
        return value, scope.assuming(value)

    def value(self, node: s.Expression, scope: Scope, expected: Type | None = None) -> Expr:
        """Lowers any expression. It refuses one whose definitions, written out, are too large or deep."""
        self._steps = self._steps + 1 if self._depth else 0
        self._depth += 1
        try:
            if self._depth > NESTING or self._steps > EXPRESSION_SIZE:
                raise _TooLarge
            value = self._lower(node, scope, t.present(expected) if expected else None)
            _require_small(value)
        except (_TooLarge, RecursionError):
            if self._depth > 1:
                raise
            cause = f"written out, this has more than {EXPRESSION_SIZE:,} parts or {NESTING} levels"
            self.error(node, "limit", cause, "Keep intermediate results in variables or stores.")
            return MISTAKE
        finally:
            self._depth -= 1
        return value

    def _lower(self, node: s.Expression, scope: Scope, expected: Type | None) -> Expr:
        match node:
            case s.Name() | s.Sign():
                return self._name(node, scope, expected)
            case s.Call():
                return self._call(node, scope)
            case s.Comparison():
                return operators.comparison(self, node, scope)
            case s.Number():
                return x.integer(self.symbols.number(node, "".join(node.words.split())))
            case s.Duration():
                return self._duration(node)
            case s.String():
                return self._string(node, expected)
            case s.Term():
                return patterns.build(self, node, scope)
            case s.Group():
                return self.value(node.inner, scope, expected)
            case s.Not():
                return x.negate(self.condition(node.operand, scope)[0])
            case s.And() | s.Matches():
                return self.condition(node, scope)[0]
            case s.Or():
                first, _ = self.condition(node.left, scope)
                second, _ = self.condition(node.right, scope.assuming(x.negate(first)))
                return x.any_of(first, second)
            case s.Implies():
                premise, inside = self.condition(node.premise, scope)
                conclusion, _ = self.condition(node.conclusion, inside)
                return x.implies(premise, conclusion)
            case s.Quantifier():
                return self._quantifier(node, scope)
            case s.Arithmetic():
                return operators.arithmetic(self, node, scope)
            case s.If():
                return operators.conditional(self, node, scope, expected)
            case s.Otherwise():
                return operators.otherwise(self, node, scope, expected)
            case s.SetLiteral() | s.SeqLiteral():
                return operators.literal(self, node, scope, expected)
            case s.Comprehension():
                return operators.comprehension(self, node, scope, expected)
            case s.RowCount():
                return operators.row_count(self, node, scope)
            case s.Temporal() | s.LeadsTo():
                word = node.word if isinstance(node, s.Temporal) else "leads to"
                hint = "It can only start a property. For `C implies eventually D`, write `C leads to D`."
                self.error(node, "misplaced", f"`{word}` cannot stand here", hint)
                return MISTAKE
            case s.NamedArgument():
                self.error(node.name, "arguments", "arguments go by position here", "Leave the name out.")
                return MISTAKE
            case _:
                assert_never(node)

    def _duration(self, node: s.Duration) -> Expr:
        if len(node.text) <= _DURATION_LENGTH:
            return Const(read_duration(node.text), t.DURATION)
        self.error(node, "limit", f"{node.words} is too long a duration", "Use a shorter one.")
        return MISTAKE

    def _quantifier(self, node: s.Quantifier, scope: Scope) -> Expr:
        """The core has only `exists`, so `forall` says that no counterexample exists."""
        is_forall = node.word == "forall"
        binders, found, _ = self.search(node.binders, node.body, scope, refute=is_forall)
        exists = x.exists(binders, found)
        return x.negate(exists) if is_forall else exists

    def search(
        self, names: s.Binders, body: s.Expression, scope: Scope, refute: bool = False
    ) -> tuple[tuple[Local, ...], Expr, Scope]:
        """The variables of a quantifier, the condition that picks their values, and the scope there."""
        before = self.symbols.diagnostics.errors
        binders, ranges, scope = self.bind(names, body, scope)
        condition, inside = self.condition(body, scope)
        if self.symbols.diagnostics.errors > before:
            return (), MISTAKE, inside.naming(dict.fromkeys(binders, MISTAKE))
        locals = self.bound_locals(names, binders)
        found = x.all_of(*ranges, x.negate(condition) if refute else condition)
        return locals, self.searchable(names, locals, found, refute), inside

    def bind(
        self, names: s.Binders, body: s.Expression, scope: Scope
    ) -> tuple[dict[str, Binder], list[Expr], Scope]:
        """Names a quantifier's variables. The conditions put them in the collections after `in`."""
        binders, ranges = {}, []
        for written in names.items:
            name, domain = written.name, written.domain
            if name.text in binders or self.resolves(name.text, scope) or name.text in RESERVED:
                self.error(name, "duplicate", f"the name {name.text} is taken", "Choose another.")
            binder = binders[name.text] = Binder(self._in_optional_column(name.text, body))
            if isinstance(domain, s.Range):
                binder.local = self.fresh(name.text, self.symbols.range(domain))
            elif domain and domain.text in self.symbols.types:
                self.symbols.used.add(domain.text)
                binder.local = self.fresh(name.text, t.present(self.symbols.types[domain.text]))
            elif domain:
                ranges.append(operators.member(self, name, domain, scope.naming(binders)))
        return binders, ranges, scope.naming(binders)

    def bound_locals(self, names: s.Node, binders: dict[str, Binder]) -> tuple[Local, ...]:
        locals = tuple(binder.local for binder in binders.values() if binder.local)
        if len(locals) < len(binders):
            self.error(names, "unused", "a variable here is never used", "Remove it.")
        return locals

    def searchable(self, names: s.Binders, locals: Sequence[Local], found: Expr, refute: bool) -> Expr:
        """Like `from_universe`, but a condition that cannot be searched is an error."""
        if (searchable := self.from_universe(locals, found)) is None:
            form = "forall x: store(x) implies ..." if refute else "x: store(x) and ..."
            cause = f"nothing says where to look for {names.words}"
            self.error(names, "unbounded", cause, f"Draw each from a store, a set or an enum: `{form}`")
        return searchable or found

    def from_universe(self, locals: Sequence[Local], found: Expr) -> Expr | None:
        """The condition in a form that can be searched. A property may go through a whole sort."""
        if not locals or found == x.FALSE or solve(locals, found, self.symbols.stores) is not None:
            return found
        for local in locals if self.knows_universe else ():
            if isinstance(sort := t.present(local.type), t.Sort) and sort != t.MOVE:
                among = x.Op("in", (local, universe(sort)), t.BOOL)
                found = x.all_of(found, x.implies(x.given(local), among))
        return None if solve(locals, found, self.symbols.stores) is None else found

    def _in_optional_column(self, name: str, body: s.Expression) -> bool:
        for call in s.only(s.Call, s.walk(body)):
            columns = self.symbols.columns_of(call.name.text)
            for argument, column in zip(call.arguments.items, columns, strict=False):
                if argument.text == name and isinstance(column.type, t.Maybe):
                    return True
        return False

    def _stored(self, condition: Expr, scope: Scope) -> list[Expr]:
        """What is in a column that cannot hold none is not none. Saying so lets later tests rely on it."""
        row = condition.body if isinstance(condition, x.Exists) else condition
        if not isinstance(row, x.Holds):
            return []
        outer, columns = x.free(condition), self.symbols.stores[row.store].columns
        return [
            x.given(arg)
            for arg, column in zip(row.args, columns, strict=True)
            if isinstance(arg, Local) and arg.name in outer
            if scope.may_be_none(arg) and not isinstance(column.type, t.Maybe)
        ]

    def row(
        self, name: s.Name, arguments: s.Arguments, scope: Scope
    ) -> tuple[tuple[Expr, ...], tuple[Local, ...]]:
        """The arguments of a store, and the variables that stand for its wildcards."""
        values, wildcards = [], []
        for argument, column in self._paired(name, arguments.items, self.symbols.stores[name.text].columns):
            if argument.text == "_":
                wildcards.append(self.fresh("_", column.type))
            values.append(wildcards[-1] if argument.text == "_" else self.typed(argument, scope, column.type))
        return tuple(values), tuple(wildcards)

    def fresh(self, name: str, type: Type) -> Local:
        return Local(f"{name} {next(self._serial)}", type)

    def resolves(self, name: str, scope: Scope) -> bool:
        symbols = self.symbols
        return any(
            name in each for each in (scope.names, symbols.variables, symbols.definitions, symbols.derived)
        )

    def vagueness(self, node: s.Expression, scope: Scope) -> int:
        """How much the expression's type depends on its neighbours. The least vague is read first."""
        match node:
            case s.Name():
                return self._vagueness_of_name(node.text, scope)
            case s.Sign():
                return 1
            case s.String():
                return 2
            case s.Group():
                return self.vagueness(node.inner, scope)
            case s.If():
                return min(self.vagueness(node.then, scope), self.vagueness(node.otherwise, scope))
            case s.SetLiteral() | s.SeqLiteral():
                return min((self.vagueness(item, scope) for item in node.items), default=2)
            case _:
                return 0

    def _vagueness_of_name(self, name: str, scope: Scope) -> int:
        found = scope.names.get(name)
        if isinstance(found, Binder) and not found.local:
            return 3
        if found:
            return 0
        if name == "none":
            return 2
        return 1 if self.symbols.enums_with(name) else 0

    def lookup(self, node: s.Node, name: str, scope: Scope, expected: Type | None) -> Expr | None:
        found = scope.names.get(name)
        if isinstance(found, Binder):
            if found.local is None and expected:
                type = operators.widened(expected)
                found.local = self.fresh(name, t.Maybe(type) if found.optional else type)
            if found.local is None:
                self.error(node, "type", f"the type of {name} is not known yet", f"Write `{name} in TYPE`.")
            return found.local or MISTAKE
        if found is None and name in self.symbols.variables:
            self.symbols.used.add(name)
            return Var(name, self.symbols.variables[name].type)
        if found is None and name in self.symbols.definitions:
            return self._expand(node, name, (), scope)
        return found or self.symbols.derived.get(name)

    def _name(self, node: s.Name | s.Sign, scope: Scope, expected: Type | None) -> Expr:
        name = node.text
        found = self.lookup(node, name, scope, expected) or _CONSTANTS.get(name)
        if isinstance(expected, t.Enum) and name in expected.values:
            return found if found and t.present(found.type) == expected else Const(name, expected)
        if found:
            return found
        enums = self.symbols.enums_with(name)
        if len(enums) == 1:
            self.symbols.used.add(enums[0].name)
            return Const(name, enums[0])
        if expected == t.NOTHING:
            return MISTAKE
        if enums:
            cause = f"{name} could be a value of {listed(map(str, enums))}"
            self.error(node, "type", cause, "Compare it with a value of one of them, or declare the type.")
        elif name in self.symbols.stores or name in self.symbols.hosts:
            self.error(node, "arguments", f"{name} needs arguments", f"Write {name}(...).")
        elif "-" in name[1:] and all(self.resolves(part, scope) for part in name.split("-")):
            self.error(
                node, "unknown-name", f"{name} reads as one name", f"Write {name.replace('-', ' - ')}."
            )
        elif name in self.symbols.types:
            self.error(
                node, "type", f"{name} is a type", f"To go through it, write `exists x in {name}: ...`."
            )
        elif name in _HINTS:
            self.error(node, "unknown-name", f"{name} means nothing here", _HINTS[name])
        else:
            values = expected.values if isinstance(expected, t.Enum) else ()
            self.symbols.unknown(node, "value", [*values, *scope.names, *self.symbols.variables])
        return MISTAKE

    def _string(self, node: s.String, expected: Type | None) -> Expr:
        text = self.symbols.string(node)
        if not text:
            self.error(node, "type", "empty text is no value", "An absent value is `none`.")
        if isinstance(expected, t.Sort) or (isinstance(expected, t.Enum) and text in expected.values):
            return Const(text, expected)
        return Const(text, t.TEXT)

    def _call(self, call: s.Call, scope: Scope) -> Expr:
        name, arguments = call.name, call.arguments
        symbols = self.symbols
        symbols.used.add(name.text)
        if name.text in symbols.stores:
            before = symbols.diagnostics.errors
            values, wildcards = self.row(name, arguments, scope)
            if symbols.diagnostics.errors > before:
                return MISTAKE
            return x.exists(wildcards, x.Holds(name.text, values))
        if name.text in symbols.hosts:
            pairs = self._paired(name, arguments.items, symbols.hosts[name.text].columns)
            return x.Ask(name.text, tuple(self.typed(node, scope, column.type) for node, column in pairs))
        if name.text in symbols.definitions:
            return self._expand(name, name.text, arguments.items, scope)
        if name.text in operators.FUNCTIONS:
            return operators.function(self, call, scope)
        known = [*symbols.stores, *symbols.hosts, *symbols.definitions, *operators.FUNCTIONS]
        symbols.unknown(name, "store or definition", known, f"Declare it: `store {name.text}(...)`.")
        return MISTAKE

    def _paired(
        self, name: s.Node, arguments: Sequence[s.Expression], columns: Sequence[Local]
    ) -> list[tuple[s.Expression, Local]]:
        if len(arguments) == len(columns):
            return list(zip(arguments, columns, strict=True))
        cause = f"{name.text} takes {len(columns)} arguments, not {len(arguments)}"
        names = ", ".join(column.name for column in columns)
        self.error(name, "arguments", cause, f"Write {name.text}({names}).")
        return []

    def _expand(self, node: s.Node, name: str, arguments: Sequence[s.Expression], scope: Scope) -> Expr:
        self.symbols.used.add(name)
        columns = self.symbols.columns_of(name)
        pairs = self._paired(node, arguments, columns)
        if name in self._expanding:
            self.error(node, "cycle", f"{name} is defined by itself", "Keep the result in a store instead.")
        if name in self._expanding or len(pairs) < len(columns):
            return MISTAKE
        values = {column.name: self.typed(argument, scope, column.type) for argument, column in pairs}
        return self.definition(name, Scope(values, scope.known))

    def definition(self, name: str, scope: Scope) -> Expr:
        """A definition's body, checked afresh at each use, so that its arguments keep their own types."""
        definition = self.symbols.definitions[name]
        self._expanding.append(name)
        try:
            if definition.result:
                return self.typed(definition.body, scope, self.symbols.type(definition.result))
            return self.value(definition.body, scope)
        finally:
            self._expanding.pop()


def _require_small(expr: Expr) -> None:
    level, size = [expr], 0
    for _ in range(NESTING):
        size += len(level)
        if size > EXPRESSION_SIZE:
            break
        if not (level := [child for node in level for child in x.children(node)]):
            return
    raise _TooLarge
