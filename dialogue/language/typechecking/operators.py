"""The types and lowering of operators, collections and built-in functions."""

from functools import reduce
from typing import TYPE_CHECKING, cast

from dialogue.core import expressions as x
from dialogue.core import types as t
from dialogue.core.expressions import Const, Expr, Op, Operator
from dialogue.core.types import DURATION, INT, NOTHING, TIME, Type
from dialogue.language.parsing import syntax as s
from dialogue.language.typechecking.scope import MISTAKE, Scope

if TYPE_CHECKING:
    from dialogue.language.typechecking.expressions import Checker

FUNCTIONS = {
    "count": "a store with its arguments, as in count(bids(_, _))",
    "size": "a set or a sequence",
    "only": "a set",
    "min": "a set or a sequence of numbers or times",
    "max": "a set or a sequence of numbers or times",
    "first": "a sequence",
    "last": "a sequence",
    "front": "a sequence",
    "rest": "a sequence",
    "atomic": "a term",
}
_ORDERED = (INT, TIME, DURATION)
_ARITHMETIC: dict[tuple[Type, str, Type], Type] = {
    (INT, "+", INT): INT, (INT, "-", INT): INT, (INT, "*", INT): INT,
    (TIME, "+", DURATION): TIME, (DURATION, "+", TIME): TIME, (TIME, "-", DURATION): TIME,
    (TIME, "-", TIME): DURATION, (DURATION, "+", DURATION): DURATION, (DURATION, "-", DURATION): DURATION,
    (INT, "*", DURATION): DURATION, (DURATION, "*", INT): DURATION,
}  # fmt: skip
_ON_COLLECTIONS: dict[tuple[type, str], Operator] = {
    (t.SetOf, "+"): "union",
    (t.SetOf, "-"): "minus",
    (t.SeqOf, "+"): "concat",
}


def widened(type: Type) -> Type:
    """The type without none and without bounds."""
    match type := t.present(type):
        case t.Ints():
            return INT
        case t.SetOf(item):
            return t.SetOf(widened(item))
        case t.SeqOf(item):
            return t.SeqOf(widened(item))
    return type


def kind(value: Expr) -> str:
    return "none" if value == x.NONE else f"of type {widened(value.type)}"


def conditional(check: "Checker", node: s.If, scope: Scope, expected: Type | None) -> Expr:
    condition, if_true = check.condition(node.test, scope)
    if_false = scope.assuming(x.negate(condition))
    yes, no = _pair(check, (node.then, if_true), (node.otherwise, if_false), expected)
    type = _joined(check, node, yes, no, _narrowed(yes, if_true), _narrowed(no, if_false))
    return x.choose(condition, yes, no, type)


def otherwise(check: "Checker", node: s.Otherwise, scope: Scope, expected: Type | None) -> Expr:
    value, fallback = _pair(check, (node.value, scope), (node.fallback, scope), expected)
    type = _joined(check, node, value, fallback, t.present(value.type), _narrowed(fallback, scope))
    return x.choose(x.given(value), value, fallback, type)


def comprehension(check: "Checker", node: s.Comprehension, scope: Scope, expected: Type | None) -> Expr:
    binders, body, inside = check.search(node.each.binders, node.each.test, scope)
    item = _item(check, node.item, inside, t.item_of(expected) if expected else None)
    return x.Collect(binders, body, item, t.SetOf(t.present(item.type)))


def member(check: "Checker", item: s.Expression, collection: s.Expression, scope: Scope) -> Expr:
    if check.vagueness(collection, scope) > check.vagueness(item, scope):
        value = check.value(item, scope)
        items = check.definite(collection, scope, t.SetOf(t.present(value.type)))
    else:
        items = check.definite(collection, scope)
        value = check.value(item, scope, t.item_of(items.type) or NOTHING)
    if NOTHING in (items.type, value.type):
        return MISTAKE
    if (held := t.item_of(items.type)) is None or t.join(held, value.type) is None:
        cause = f"{item.words} is {kind(value)}, and cannot be in {collection.words}, {kind(items)}"
        check.error(collection, "type", cause, "After `in` comes a set or a sequence of such values.")
        return MISTAKE
    return Op("in", (value, items), t.BOOL)


def function(check: "Checker", call: s.Call, scope: Scope) -> Expr:
    name = call.name
    if len(call.arguments.items) == 1:
        (argument,) = call.arguments.items
        value = check.definite(argument, scope)
        type, item = t.present(value.type), t.item_of(value.type)
        match name.text:
            case _ if type == NOTHING:
                return MISTAKE
            case "count" if isinstance(argument, s.Call) and argument.name.text in check.symbols.stores:
                return _count(value)
            case "atomic" if type == t.TERM:
                return x.equal(Op("arity", (value,), INT), x.integer(-1))
            case "size" if item:
                return Op("size", (value,), t.Ints(0))
            case "only" if item and isinstance(type, t.SetOf):
                return Op("only", (value,), t.Maybe(item))
            case "min" | "max" if item and widened(item) in _ORDERED:
                return Op(cast(Operator, name.text), (value,), t.Maybe(item))
            case "first" | "last" if item and isinstance(type, t.SeqOf):
                return Op(cast(Operator, name.text), (value,), t.Maybe(item))
            case "front" | "rest" if isinstance(type, t.SeqOf):
                return Op(cast(Operator, name.text), (value,), type)
    check.error(name, "arguments", f"{name.text} cannot take this", f"Give it {FUNCTIONS[name.text]}.")
    return MISTAKE


def row_count(check: "Checker", node: s.RowCount, scope: Scope) -> Expr:
    if node.store.text not in check.symbols.stores:
        check.symbols.unknown(node.store, "store", check.symbols.stores)
        return MISTAKE
    limit = x.integer(1) if node.limit.text == "one" else check.typed(node.limit, scope, INT)
    limit = check.not_none(limit, node.limit, scope)
    rows = _count(check.value(s.Call(node.place, node.store, node.arguments), scope))
    if limit == MISTAKE:
        return MISTAKE
    return x.at_most(rows, limit) if node.bound == "at most" else x.at_most(limit, rows)


def _count(lookup: Expr) -> Expr:
    if isinstance(lookup, x.Exists):
        return x.Count(lookup.binders, lookup.body, t.Ints(0))
    return x.If(lookup, x.integer(1), x.integer(0), t.Ints(0, 1))


def _pair(
    check: "Checker",
    left: tuple[s.Expression, Scope],
    right: tuple[s.Expression, Scope],
    expected: Type | None = None,
) -> tuple[Expr, Expr]:
    """Two values that should be alike, the clearer one read first."""
    if check.vagueness(*left) > check.vagueness(*right):
        second = check.value(*right, expected)
        return check.value(*left, expected or second.type), second
    first = check.value(*left, expected)
    return first, check.value(*right, expected or (None if first == x.NONE else first.type))


def _narrowed(value: Expr, scope: Scope) -> Type:
    return value.type if scope.may_be_none(value) else t.present(value.type)


def _joined(check: "Checker", node: s.Expression, left: Expr, right: Expr, *types: Type) -> Type:
    if joined := t.join(*(types or (left.type, right.type))):
        return joined
    cause = f"one side is {kind(left)} and the other {kind(right)}"
    check.error(node, "type", cause, "Give both sides the same type.")
    return NOTHING


def comparison(check: "Checker", node: s.Comparison, scope: Scope) -> Expr:
    left, operator, right = node.left, node.operator, node.right
    if operator in ("in", "not in"):
        found = member(check, left, right, scope)
        return found if operator == "in" else x.negate(found)
    first, second = _pair(check, (left, scope), (right, scope))
    type = _joined(check, node, first, second)
    if operator in ("==", "is", "!=", "is not"):
        same = x.equal(first, second)
        return same if operator in ("==", "is") else x.negate(same)
    first, second = check.not_none(first, left, scope), check.not_none(second, right, scope)
    if NOTHING in (type, t.present(first.type), t.present(second.type)):
        return MISTAKE
    if widened(type) not in _ORDERED:
        check.error(
            node, "type", f"values of type {widened(type)} have no order", "Compare them with == or !=."
        )
        return MISTAKE
    ordered = x.at_most(first, second) if operator in ("<=", ">") else x.at_most(second, first)
    return ordered if operator in ("<=", ">=") else x.negate(ordered)


def arithmetic(check: "Checker", node: s.Arithmetic, scope: Scope) -> Expr:
    left, operator, right = node.left, node.operator, node.right
    first, second = _pair(check, (left, scope), (right, scope))
    args = check.not_none(first, left, scope), check.not_none(second, right, scope)
    one, other = (t.present(arg.type) for arg in args)
    if NOTHING in (one, other):
        return MISTAKE
    if result := _ARITHMETIC.get((widened(one), operator, widened(other))):
        return Op(operator, args, result)
    if (combine := _ON_COLLECTIONS.get((type(one), operator))) and (result := t.join(one, other)):
        return Op(combine, args, one if combine == "minus" else result)
    hint = "Add an item as `set + {item}` or `sequence + [item]`." if t.item_of(one) else ""
    cause = f"{operator} cannot combine {widened(one)} and {widened(other)}"
    check.error(node, "type", cause, hint or "Use it on numbers, or on times and durations such as `30 s`.")
    return MISTAKE


def _item(check: "Checker", node: s.Expression, scope: Scope, expected: Type | None) -> Expr:
    item = check.definite(node, scope, expected)
    if t.item_of(item.type):
        check.error(node, "type", "a collection cannot hold another", "Use a store.")
        return MISTAKE
    return item


def literal(check: "Checker", node: s.SetLiteral | s.SeqLiteral, scope: Scope, expected: Type | None) -> Expr:
    items = node.items
    item_type = t.item_of(expected) if expected else None
    values: list[Expr] = [MISTAKE] * len(items)
    for n in sorted(range(len(items)), key=lambda n: check.vagueness(items[n], scope)):
        values[n] = _item(check, items[n], scope, item_type)
        item_type = item_type or values[n].type
    types: list[Type | None] = [NOTHING, *(t.present(value.type) for value in values)]
    if (held := reduce(lambda one, other: one and other and t.join(one, other), types)) is None:
        check.error(node, "type", "these items are of different types", "Give them all the same type.")
        return MISTAKE
    is_set = isinstance(node, s.SetLiteral)
    type = t.SetOf(held) if is_set else t.SeqOf(held)
    if len(constants := [value.value for value in values if isinstance(value, Const)]) == len(values):
        return Const(frozenset(constants) if is_set else tuple(constants), type)
    return Op("set" if is_set else "seq", tuple(values), type)
