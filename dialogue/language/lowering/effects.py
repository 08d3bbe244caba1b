"""Lowers `add`, `remove`, `oblige`, `release` and `set`."""

from dialogue.core import expressions as x
from dialogue.core import types as t
from dialogue.core.expressions import Expr, Local
from dialogue.core.protocol import Assign, Change, Effect, Guard
from dialogue.language.parsing import syntax as s
from dialogue.language.typechecking import sentences
from dialogue.language.typechecking.expressions import Checker
from dialogue.language.typechecking.scope import Scope

_VERBS = {"store": ("add", "remove"), "obligation": ("oblige", "release")}


def assign(check: Checker, clause: s.Assign, scope: Scope, when: Expr) -> tuple[list[Effect], list[Guard]]:
    """The effect, and the guards that keep what it writes within its type."""
    name, node = clause.variable, clause.value
    condition, inside = check.condition(clause.condition, scope)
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
    test = clause.condition.test.words if clause.condition else ""
    return [Assign(name.text, value, condition, clause.words, is_stated=True, condition_text=test)], guards


def change(check: Checker, clause: s.Change, scope: Scope, when: Expr) -> tuple[list[Effect], list[Guard]]:
    """The effect, and the guards that keep the rows that it adds within their types."""
    verb, name, arguments = clause.verb, clause.store, clause.arguments
    symbols = check.symbols
    before = symbols.diagnostics.errors
    binders: tuple[Local, ...] = ()
    if isinstance(clause.condition, s.Each):
        binders, condition, inside = check.search(clause.condition.binders, clause.condition.test, scope)
    else:
        condition, inside = check.condition(clause.condition, scope)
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
    effect = Change(
        "add" if adds else "remove", store.name, args, binders + wildcards, condition, clause.words
    )
    return [effect], guards


def bounds(
    check: Checker,
    node: s.Expression,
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
