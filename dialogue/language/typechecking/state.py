"""Declares a spec's types, stores, variables, hosts and definitions. Their order does not matter."""

from collections.abc import Iterable
from typing import TypeAlias, assert_never

from msgspec.structs import replace

from dialogue.core import expressions as x
from dialogue.core import types as t
from dialogue.core.expressions import Const, Expr, Local
from dialogue.core.protocol import Host, Store, Variable, Viewers
from dialogue.language.parsing import syntax as s
from dialogue.language.typechecking import sentences
from dialogue.language.typechecking.expressions import Checker
from dialogue.language.typechecking.scope import Scope
from dialogue.language.typechecking.symbols import RESERVED, Symbols

StateDeclaration: TypeAlias = s.Store | s.Fact | s.Obligation | s.Host | s.Definition | s.Var | s.Setting

_CALLED = {
    s.Store: "store",
    s.Fact: "fact",
    s.Obligation: "obligation",
    s.Host: "host",
    s.Definition: "definition",
    s.Var: "variable",
    s.Setting: "parameter",
}


def declare_types(symbols: Symbols, declarations: list[s.Declaration]) -> None:
    """Aliases come last, so that they may name any other type."""
    for declaration in sorted(declarations, key=_is_alias):
        if isinstance(declaration, s.Sort):
            _declare_sorts(symbols, declaration)
        elif isinstance(declaration, s.Enum):
            _declare_enum(symbols, declaration)


def _is_alias(declaration: s.Declaration) -> bool:
    return isinstance(declaration, s.Sort) and declaration.alias_of is not None


def _declare_sorts(symbols: Symbols, sort: s.Sort) -> None:
    for name in sort.names:
        if symbols.declare(name, "sort"):
            symbols.types[name.text] = symbols.type(sort.alias_of) if sort.alias_of else t.Sort(name.text)


def _declare_enum(symbols: Symbols, enum: s.Enum) -> None:
    if not symbols.declare(enum.name, "enum"):
        return
    values: dict[str, None] = {}
    for node in enum.values:
        value = symbols.string(node) if isinstance(node, s.String) else node.text
        if not value or value in values or node.text in RESERVED:
            symbols.error(node, "duplicate", f"{node.text} cannot be a new value", "Choose another.")
        values[value] = None
    if not values:
        symbols.error(enum, "syntax", "an enum needs a value", "List its values after the colon.")
    symbols.types[enum.name.text] = t.Enum(enum.name.text, tuple(values))


def declare_state(symbols: Symbols, declarations: list[s.Declaration]) -> list[StateDeclaration]:
    """Declares the names. Returns the declarations whose names were free, for `complete_state`."""
    declared = []
    for declaration in declarations:
        if not isinstance(declaration, StateDeclaration):
            continue
        if symbols.declare(declaration.name, _CALLED[type(declaration)]):
            _declare(symbols, declaration)
            declared.append(declaration)
    return declared


def _declare(symbols: Symbols, declaration: StateDeclaration) -> None:
    name = declaration.name.text
    if any(isinstance(node, s.SeenBy) for node in s.walk(declaration)):
        symbols.private.add(name)
    match declaration:
        case s.Definition():
            symbols.definitions[name] = declaration
        case s.Host():
            symbols.hosts[name] = Host(name, symbols.columns(declaration.parameters))
        case s.Setting():
            symbols.variables[name] = Variable(name, symbols.type(declaration.type), None, "parameter")
        case s.Var():
            type = symbols.type(declaration.type)
            start = default_value(type)
            if start == x.NONE and not declaration.start:
                type = t.maybe(type)
            symbols.variables[name] = Variable(name, type, start)
        case s.Store():
            symbols.stores[name] = Store(name, _columns(symbols, declaration), "store")
        case s.Fact():
            symbols.stores[name] = Store(name, _columns(symbols, declaration), "fact")
        case s.Obligation():
            symbols.stores[name] = Store(name, _columns(symbols, declaration), "obligation")
        case _:
            assert_never(declaration)


def _columns(symbols: Symbols, store: s.Store | s.Fact | s.Obligation) -> tuple[Local, ...]:
    columns = symbols.columns(store.columns)
    if not columns:
        symbols.error(store, "arguments", f"{store.name.text} has no columns", "Use `var NAME: Bool`.")
    return columns


def complete_state(check: Checker, declared: list[StateDeclaration]) -> None:
    """Checks the expressions in the declarations, now that every name is known."""
    symbols = check.symbols
    # Parameters come first, because starting values may read them.
    parameters: set[str] = set()
    for setting in s.only(s.Setting, declared):
        _complete_variable(check, setting, parameters)
        parameters.add(setting.name.text)
    for declaration in declared:
        name = declaration.name.text
        match declaration:
            case s.Definition():
                check.definition(name, Scope.of(symbols.columns(declaration.parameters)))
            case s.Store() | s.Fact():
                store = symbols.stores[name]
                seen_by = viewers(check, [declaration.seen_by], Scope.of(store.columns))
                symbols.stores[name] = replace(store, seen_by=seen_by)
            case s.Var():
                _complete_variable(check, declaration, parameters)


def _complete_variable(check: Checker, declaration: s.Var | s.Setting, parameters: set[str]) -> None:
    variable = check.symbols.variables[declaration.name.text]
    start = variable.start
    if declaration.start:
        start = _start(check, declaration.start, variable.type, parameters)
    if start is None and isinstance(variable.type, t.Maybe):
        start = x.NONE
    seen_by = viewers(check, [declaration.seen_by], Scope())
    check.symbols.variables[variable.name] = replace(variable, start=start, seen_by=seen_by)


def viewers(check: Checker, clauses: Iterable[s.Clause | None], scope: Scope) -> Viewers:
    """Who the `seen by` clauses among these name. With no such clause, everyone sees."""
    nodes = [node for clause in clauses if isinstance(clause, s.SeenBy) for node in clause.viewers]
    found = []
    for node in nodes:
        if node.text != "nobody":
            found.append(value := sentences.pure(check, node, check.value(node, scope, t.AGENT)))
            if t.base(value.type) not in (t.AGENT, t.NOTHING):
                hint = "Name a role, a value of type Agent, a set of agents, or `nobody`."
                check.error(node, "type", f"{node.words} is not an agent", hint)
    return tuple(found) if nodes else None


def _start(check: Checker, node: s.Expression, type: t.Type, parameters: set[str]) -> Expr:
    value = sentences.pure(check, node, check.typed(node, Scope(), type))
    if not x.reads(value) <= parameters:
        hint = "Use constants, and parameters that are declared earlier."
        check.error(node, "misplaced", "a starting value cannot look at the state", hint)
    return sure_to_fit(check, node, value, type)


def sure_to_fit(check: Checker, node: s.Expression, value: Expr, type: t.Type) -> Expr:
    if x.fits(value, type) != x.TRUE:
        check.error(
            node, "type", f"{node.words} may not be in {type}", "Widen the type, or narrow the value."
        )
    return value


def default_value(type: t.Type) -> Expr:
    match type:
        case t.Ints(low, high):
            return x.integer(low if low is not None and low > 0 else min(high or 0, 0))
        case t.SetOf():
            return Const(frozenset(), type)
        case t.SeqOf():
            return Const((), type)
    return x.FALSE if type == t.BOOL else x.NONE
