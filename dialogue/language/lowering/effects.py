"""Lowers `add`, `remove`, `oblige`, `release` and `set`."""

from dialogue.core import expressions as x
from dialogue.core import types as t
from dialogue.core.expressions import Expr, Local
from dialogue.core.protocol import Assign, Change, Effect, Guard
from dialogue.language.parsing.syntax import Node
from dialogue.language.typechecking import sentences
from dialogue.language.typechecking.expressions import Checker
from dialogue.language.typechecking.scope import Scope

_VERBS = {"store": ("add", "remove"), "obligation": ("oblige", "release")}


def lower(check: Checker, clause: Node, scope: Scope, when: Expr) -> tuple[list[Effect], list[Guard]]:
    """The effect, and the guards that keep what it writes within its type."""
    return (_assign if clause.kind == "assign" else _change)(check, clause, scope, when)


def _assign(check: Checker, clause: Node, scope: Scope, when: Expr) -> tuple[list[Effect], list[Guard]]:
    name, node, test = clause.items
    condition, inside = check.condition(test, scope)
    variable = check.symbols.variables.get(name.text)
    value = check.typed(node, inside, variable.type if variable else t.NOTHING)
    if variable is None:
        known = (each.name for each in check.symbols.variables.values() if each.kind == "var")
        check.symbols.unknown(name, "variable", known, f"Declare it: `var {name.text}: TYPE`.")
        return [], []
    if variable.kind != "var":
        check.error(name, "misplaced", f"{name.text} is a {variable.kind}, and cannot be set", "Use a `var`.")
    check.symbols.written.add(name.text)
    condition = x.all_of(when, condition)
    sentences.pure(check, clause, x.And((condition, value)))
    guards = bounds(check, node, value, variable.type, inside, (), condition, name.text)
    return [Assign(name.text, value, condition, clause.words)], guards


def _change(check: Checker, clause: Node, scope: Scope, when: Expr) -> tuple[list[Effect], list[Guard]]:
    verb, name, arguments, test = clause.items
    symbols = check.symbols
    before = symbols.diagnostics.errors
    binders: tuple[Local, ...] = ()
    if test.kind == "each":
        binders, condition, inside = check.search(test.items[0], test.items[1], scope)
    else:
        condition, inside = check.condition(test, scope)
    adds = verb.text in ("add", "oblige")
    if (store := symbols.stores.get(name.text)) is None:
        what = "store" if verb.text in _VERBS["store"] else "obligation"
        symbols.unknown(name, what, symbols.stores, f"Declare it: `{what} {name.text}(...)`.")
        return [], []
    if store.kind == "fact":
        check.error(
            name, "misplaced", f"{name.text} is a fact, and never changes", "Declare it as a `store`."
        )
    elif verb.text not in _VERBS[store.kind]:
        hint = f"Write `{_VERBS[store.kind][not adds]} {name.text}(...)`."
        check.error(verb, "misplaced", f"{name.text} is declared with `{store.kind}`", hint)
    args, wildcards = check.row(name, arguments, inside)
    if adds and wildcards:
        check.error(arguments, "arguments", f"{verb.text} needs every value", "Replace _ with one.")
    (symbols.written if adds else symbols.released).add(name.text)
    if symbols.diagnostics.errors > before:
        return [], []
    condition = x.all_of(when, condition, x.Holds(store.name, args) if wildcards else x.TRUE)
    sentences.pure(check, clause, x.And((condition, *args)))
    guards = []
    for node, value, column in zip(arguments.items, args, store.columns, strict=True) if adds else ():
        target = f"{store.name}'s {column.name}"
        guards += bounds(check, node, value, column.type, inside, binders, condition, target)
    change = Change(
        "add" if adds else "remove", store.name, args, binders + wildcards, condition, clause.words
    )
    return [change], guards


def bounds(
    check: Checker,
    node: Node,
    value: Expr,
    type: t.Type,
    scope: Scope,
    binders: tuple[Local, ...],
    condition: Expr,
    target: str,
) -> list[Guard]:
    fits = x.all_of(*(test for test in x.conjuncts(x.fits(value, type)) if test not in scope.known))
    if fits == x.TRUE or t.NOTHING in (value.type, type):
        return []
    if fits == x.FALSE:
        check.error(node, "type", f"{node.words} is not in {type}", "Change the value, or widen the type.")
    guard = x.negate(x.exists(binders, x.all_of(condition, x.negate(fits))))
    text = f"{node.words} is a value of type {type}"
    return [
        Guard("bounds", guard, (f"{target} cannot become {node.words}, which is not now in {type}",), text)
    ]
