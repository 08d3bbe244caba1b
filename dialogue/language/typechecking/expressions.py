"""Checks an expression's names and types, and lowers it to the core.

An `expected` type only helps to read what is ambiguous alone: an enum's value, text in quotes, a
quantified variable. `typed` is what enforces one.
"""

from collections.abc import Sequence
from itertools import count

from dialogue.core import expressions as x
from dialogue.core import types as t
from dialogue.core.expressions import Const, Expr, Local, Var
from dialogue.core.limits import EXPRESSION_SIZE, NESTING
from dialogue.core.names import listed
from dialogue.core.properties import universe
from dialogue.core.search import solve
from dialogue.core.times import read_duration
from dialogue.core.types import Type
from dialogue.language.parsing.syntax import Node
from dialogue.language.typechecking import operators, patterns
from dialogue.language.typechecking.scope import MISTAKE, Binder, Scope
from dialogue.language.typechecking.symbols import RESERVED, Symbols

_CONSTANTS = {"true": x.TRUE, "false": x.FALSE, "none": x.NONE}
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

    def typed(self, node: Node, scope: Scope, wanted: Type) -> Expr:
        """A value of the wanted kind. It may still be none, or out of range: see `fits`."""
        value = self.value(node, scope, wanted)
        if t.join(value.type, wanted) is not None:
            return value
        hint = "Compare it with something." if wanted == t.BOOL else f"Give a value of type {wanted}."
        self.error(node, "type", f"{node.words} is {operators.kind(value)}, but {wanted} is needed", hint)
        return MISTAKE

    def definite(self, node: Node, scope: Scope, expected: Type | None = None) -> Expr:
        value = self.value(node, scope, expected)
        return self.not_none(value, node, scope)

    def not_none(self, value: Expr, node: Node, scope: Scope) -> Expr:
        if not scope.may_be_none(value):
            return value
        hint = f"Test `{node.words} is not none` first, or write `{node.words} otherwise ...`."
        self.error(node, "maybe-none", f"{node.words} may be none here", hint)
        return MISTAKE

    def condition(self, node: Node, scope: Scope) -> tuple[Expr, Scope]:
        """The condition, and the scope where it is true."""
        match node.kind, node.items:
            case (("group" | "condition"), (inner,)):
                return self.condition(inner, scope)
            case "and", (left, right):
                first, scope = self.condition(left, scope)
                second, scope = self.condition(right, scope)
                return x.all_of(first, second), scope
            case "compare", (left, operator, right) if operator.text == "matches":
                value, scope = patterns.match(self, left, right, scope)
            case "absent", _:
                value = x.TRUE
            case _:
                value = self.not_none(self.typed(node, scope, t.BOOL), node, scope)
                value = x.equal(value, x.TRUE) if isinstance(value.type, t.Maybe) else value
                value = x.all_of(*self._stored(value, scope), value)
        return value, scope.assuming(value)

    def value(self, node: Node, scope: Scope, expected: Type | None = None) -> Expr:
        """Also stops definitions that, written out, would be too large or too deep to compile."""
        self._steps = self._steps + 1 if self._depth else 0
        self._depth += 1
        try:
            if self._depth > NESTING or self._steps > EXPRESSION_SIZE:
                raise _TooLarge
            value = self._lower(node, scope, t.present(expected) if expected else None)
            _measure(value)
        except (_TooLarge, RecursionError):
            if self._depth > 1:
                raise
            cause = f"written out, this has more than {EXPRESSION_SIZE:,} parts or {NESTING} levels"
            self.error(node, "limit", cause, "Keep intermediate results in variables or stores.")
            return MISTAKE
        finally:
            self._depth -= 1
        return value

    def _lower(self, node: Node, scope: Scope, expected: Type | None) -> Expr:
        match node.kind, node.items:
            case (("NAME" | "SIGN"), _):
                return self._name(node, scope, expected)
            case (("NUMBER" | "signed"), _):
                return x.integer(self.symbols.number(node, "".join(node.words.split())))
            case "DURATION", _ if len(node.text) <= 15:
                return Const(read_duration(node.text), t.DURATION)
            case "STRING", _:
                return self._string(node, expected)
            case "TERM", _:
                return patterns.build(self, node, scope)
            case "group", (inner,):
                return self.value(inner, scope, expected)
            case "call", (name, arguments):
                return self._call(name, arguments, scope)
            case "not", (operand,):
                return x.negate(self.condition(operand, scope)[0])
            case "and", _:
                return self.condition(node, scope)[0]
            case "compare", (_, operator, _) if operator.text == "matches":
                return self.condition(node, scope)[0]
            case "or", (left, right):
                first = self.condition(left, scope)[0]
                return x.any_of(first, self.condition(right, scope.assuming(x.negate(first)))[0])
            case "implies", (left, right):
                premise, inside = self.condition(left, scope)
                return x.implies(premise, self.condition(right, inside)[0])
            case "quantifier", (word, names, body):
                binders, found, _ = self.search(names, body, scope, refute=word.text == "forall")
                return (
                    x.negate(x.exists(binders, found)) if word.text == "forall" else x.exists(binders, found)
                )
        return operators.lower(self, node, scope, expected)

    def search(
        self, names: Node, body: Node, scope: Scope, refute: bool = False
    ) -> tuple[tuple[Local, ...], Expr, Scope]:
        """The variables of a quantifier, the condition that picks their values, and the scope there."""
        before = self.symbols.diagnostics.errors
        binders, ranges, scope = self.bind(names, body, scope)
        condition, inside = self.condition(body, scope)
        if self.symbols.diagnostics.errors > before:
            return (), MISTAKE, inside.naming(dict.fromkeys(binders, MISTAKE))
        locals = self.bound(names, binders)
        found = x.all_of(*ranges, x.negate(condition) if refute else condition)
        return locals, self.drawn(names, locals, found, refute), inside

    def bind(self, names: Node, body: Node, scope: Scope) -> tuple[dict[str, Binder], list[Expr], Scope]:
        """Names a quantifier's variables. The conditions put them in the collections after `in`."""
        binders, ranges = {}, []
        for name, domain in (each.items for each in names.items):
            if name.text in binders or self.resolves(name.text, scope) or name.text in RESERVED:
                self.error(name, "duplicate", f"the name {name.text} is taken", "Choose another.")
            binder = binders[name.text] = Binder(self._in_optional_column(name.text, body))
            if domain and (domain.kind == "RANGE" or domain.text in self.symbols.types):
                binder.local = self.fresh(name.text, t.present(self.symbols.type(domain)))
            elif domain:
                ranges.append(operators.member(self, name, domain, scope.naming(binders)))
        return binders, ranges, scope.naming(binders)

    def bound(self, names: Node, binders: dict[str, Binder]) -> tuple[Local, ...]:
        locals = tuple(binder.local for binder in binders.values() if binder.local)
        if len(locals) < len(binders):
            self.error(names, "unused", "a variable here is never used", "Remove it.")
        return locals

    def drawn(self, names: Node, locals: Sequence[Local], found: Expr, refute: bool) -> Expr:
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

    def _in_optional_column(self, name: str, node: Node) -> bool:
        if node.kind == "call":
            callee, arguments = node.items
            columns = self.symbols.columns_of(callee.text)
            for argument, column in zip(arguments.items, columns, strict=False):
                if argument.text == name and isinstance(column.type, t.Maybe):
                    return True
        return any(self._in_optional_column(name, item) for item in node.items)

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

    def row(self, name: Node, arguments: Node, scope: Scope) -> tuple[tuple[Expr, ...], tuple[Local, ...]]:
        """The arguments of a store, and the variables that stand for its wildcards."""
        values, wildcards = [], []
        for argument, column in self._paired(name, arguments, self.symbols.stores[name.text].columns):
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

    def vagueness(self, node: Node, scope: Scope) -> int:
        """How much the expression's type depends on its neighbours. The least vague is read first."""
        if node.kind == "NAME":
            found = scope.names.get(node.text)
            if isinstance(found, Binder):
                return 0 if found.local else 3
            return 0 if found else 2 if node.text == "none" else int(bool(self.symbols.enums_with(node.text)))
        if node.kind in ("set", "seq", "group", "if"):
            items = node.items[node.kind == "if" :]
            return min((self.vagueness(item, scope) for item in items), default=2)
        return {"SIGN": 1, "STRING": 2}.get(node.kind, 0)

    def lookup(self, node: Node, name: str, scope: Scope, expected: Type | None) -> Expr | None:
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
            return self._expand(node, name, Node("absent", (), node.place), scope)
        return found or self.symbols.derived.get(name)

    def _name(self, node: Node, scope: Scope, expected: Type | None) -> Expr:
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

    def _string(self, node: Node, expected: Type | None) -> Expr:
        text = self.symbols.string(node)
        if not text:
            self.error(node, "type", "empty text is no value", "An absent value is `none`.")
        if isinstance(expected, t.Sort) or (isinstance(expected, t.Enum) and text in expected.values):
            return Const(text, expected)
        return Const(text, t.TEXT)

    def _call(self, name: Node, arguments: Node, scope: Scope) -> Expr:
        symbols = self.symbols
        symbols.used.add(name.text)
        if name.text in symbols.stores:
            before = symbols.diagnostics.errors
            values, wildcards = self.row(name, arguments, scope)
            return (
                MISTAKE
                if symbols.diagnostics.errors > before
                else x.exists(wildcards, x.Holds(name.text, values))
            )
        if name.text in symbols.hosts:
            pairs = self._paired(name, arguments, symbols.hosts[name.text].columns)
            return x.Ask(name.text, tuple(self.typed(node, scope, column.type) for node, column in pairs))
        if name.text in symbols.definitions:
            return self._expand(name, name.text, arguments, scope)
        if name.text in operators.FUNCTIONS:
            return operators.function(self, name, arguments, scope)
        known = [*symbols.stores, *symbols.hosts, *symbols.definitions, *operators.FUNCTIONS]
        symbols.unknown(name, "store or definition", known, f"Declare it: `store {name.text}(...)`.")
        return MISTAKE

    def _paired(self, name: Node, arguments: Node, columns: Sequence[Local]) -> list[tuple[Node, Local]]:
        if len(arguments.items) == len(columns):
            return list(zip(arguments.items, columns, strict=True))
        cause = f"{name.text} takes {len(columns)} arguments, not {len(arguments.items)}"
        self.error(
            name, "arguments", cause, f"Write {name.text}({', '.join(each.name for each in columns)})."
        )
        return []

    def _expand(self, node: Node, name: str, arguments: Node, scope: Scope) -> Expr:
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
        *_, result, body = self.symbols.definitions[name].items
        self._expanding.append(name)
        try:
            return self.typed(body, scope, self.symbols.type(result)) if result else self.value(body, scope)
        finally:
            self._expanding.pop()


def _measure(expr: Expr) -> None:
    level, size = [expr], 0
    for _ in range(NESTING):
        size += len(level)
        if size > EXPRESSION_SIZE:
            break
        if not (level := [child for node in level for child in x.children(node)]):
            return
    raise _TooLarge
