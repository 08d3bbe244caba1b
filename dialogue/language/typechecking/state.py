"""Declares a spec's types, stores, variables, hosts and definitions. Their order does not matter."""

from msgspec.structs import replace

from dialogue.core import expressions as x
from dialogue.core import types as t
from dialogue.core.expressions import Const, Expr
from dialogue.core.protocol import Host, Store, Variable, Viewers
from dialogue.language.parsing.syntax import Declaration, Node
from dialogue.language.typechecking import sentences
from dialogue.language.typechecking.expressions import Checker
from dialogue.language.typechecking.scope import Scope
from dialogue.language.typechecking.symbols import RESERVED, Symbols


def declare_types(symbols: Symbols, heads: list[Node]) -> None:
    for head in sorted(heads, key=lambda head: head.kind == "sort" and bool(head.items[1])):  # aliases last
        if head.kind == "sort":
            names, alias = head.items
            for name in names.items:
                if symbols.declare(name, "sort"):
                    symbols.types[name.text] = symbols.type(alias) if alias else t.Sort(name.text)
        elif head.kind == "enum" and symbols.declare(name := head.items[0], "enum"):
            values: dict[str, None] = {}
            for node in head.items[1].items:
                value = symbols.string(node) if node.kind == "STRING" else node.text
                if not value or value in values or node.text in RESERVED:
                    symbols.error(node, "duplicate", f"{node.text} cannot be a new value", "Choose another.")
                values[value] = None
            if not values:
                symbols.error(head, "syntax", "an enum needs a value", "List its values after the colon.")
            symbols.types[name.text] = t.Enum(name.text, tuple(values))


def declare_state(symbols: Symbols, declarations: list[Declaration]) -> list[Declaration]:
    """Declares the names alone. Returns the declarations that got theirs, for `complete_state`."""
    declared = []
    for declaration in declarations:
        head = declaration.head
        if head.kind not in ("store", "fact", "obligation", "host", "def", "var", "setting"):
            continue
        name = head.items[0].items[0] if head.kind in ("var", "setting") else head.items[0]
        what = {"def": "definition", "var": "variable", "setting": "parameter"}.get(head.kind, head.kind)
        if not symbols.declare(name, what):
            continue
        declared.append(declaration)
        if any(each.kind == "seen" for each in (*head.items, *declaration.clauses)):
            symbols.private.add(name.text)
        match head.kind:
            case "def":
                symbols.definitions[name.text] = head
            case "host":
                symbols.hosts[name.text] = Host(name.text, symbols.columns(head.items[1]))
            case "setting":
                type = symbols.type(head.items[0].items[1])
                symbols.variables[name.text] = Variable(name.text, type, None, "parameter")
            case "var":
                _, declared_type, initial = head.items[0].items
                type = symbols.type(declared_type)
                start = resting_value(type)
                type = t.maybe(type) if start == x.NONE and not initial else type
                symbols.variables[name.text] = Variable(name.text, type, start)
            case "store" | "fact" | "obligation" as kind:
                if not (columns := symbols.columns(head.items[1])):
                    symbols.error(head, "arguments", f"{name.text} has no columns", "Use `var NAME: Bool`.")
                symbols.stores[name.text] = Store(name.text, columns, kind)
    return declared


def complete_state(check: Checker, declared: list[Declaration]) -> None:
    """Checks the expressions in the declarations, now that every name is known."""
    symbols = check.symbols
    settled: set[str] = set()
    for head in sorted((each.head for each in declared), key=lambda head: head.kind != "setting"):
        if head.kind == "def":
            check.definition(head.items[0].text, Scope.of(symbols.columns(head.items[1])))
        elif head.kind in ("store", "fact"):
            store = symbols.stores[head.items[0].text]
            seen_by = viewers(check, [head.items[2]], Scope.of(store.columns))
            symbols.stores[store.name] = replace(store, seen_by=seen_by)
        elif head.kind in ("var", "setting"):
            name, _, initial = head.items[0].items
            variable = symbols.variables[name.text]
            start = _start(check, initial, variable.type, settled) if initial else variable.start
            if start is None and isinstance(variable.type, t.Maybe):
                start = x.NONE
            seen_by = viewers(check, [head.items[1]], Scope())
            symbols.variables[name.text] = replace(variable, start=start, seen_by=seen_by)
            if variable.kind == "parameter":
                settled.add(name.text)


def viewers(check: Checker, clauses: list[Node], scope: Scope) -> Viewers:
    """Who the `seen by` clauses among these name. With no such clause, everyone sees."""
    nodes = [node for clause in clauses if clause.kind == "seen" for node in clause.items]
    found = []
    for node in nodes:
        if node.text != "nobody":
            found.append(value := sentences.pure(check, node, check.value(node, scope, t.AGENT)))
            if t.base(value.type) not in (t.AGENT, t.NOTHING):
                hint = "Name a role, a value of type Agent, a set of agents, or `nobody`."
                check.error(node, "type", f"{node.words} is not an agent", hint)
    return tuple(found) if nodes else None


def _start(check: Checker, node: Node, type: t.Type, parameters: set[str]) -> Expr:
    value = sentences.pure(check, node, check.typed(node, Scope(), type))
    if not x.reads(value) <= parameters:
        hint = "Use constants, and parameters that are declared earlier."
        check.error(node, "misplaced", "a starting value cannot look at the state", hint)
    return sure_to_fit(check, node, value, type)


def sure_to_fit(check: Checker, node: Node, value: Expr, type: t.Type) -> Expr:
    if x.fits(value, type) != x.TRUE:
        check.error(
            node, "type", f"{node.words} may not be in {type}", "Widen the type, or narrow the value."
        )
    return value


def resting_value(type: t.Type) -> Expr:
    match type:
        case t.Ints(low, high):
            return x.integer(low if low is not None and low > 0 else min(high or 0, 0))
        case t.SetOf():
            return Const(frozenset(), type)
        case t.SeqOf():
            return Const((), type)
    return x.FALSE if type == t.BOOL else x.NONE
