"""The types and lowering of operators, collections and built-in functions."""

from functools import reduce
from typing import TYPE_CHECKING, cast

from dialogue.core import expressions as x
from dialogue.core import types as t
from dialogue.core.expressions import Const, Expr, Op, Operator
from dialogue.core.types import DURATION, INT, NOTHING, TIME, Type
from dialogue.language.parsing.syntax import Node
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


def lower(check: "Checker", node: Node, scope: Scope, expected: Type | None) -> Expr:
    match node.kind, node.items:
        case "compare", (left, operator, right):
            return _compare(check, node, left, operator.words, right, scope)
        case "arithmetic", (left, operator, right):
            return _arithmetic(check, node, left, operator.text, right, scope)
        case "if", (test, yes, no):
            condition, inside = check.condition(test, scope)
            sides = (yes, inside), (no, scope.assuming(x.negate(condition)))
            then, otherwise = _pair(check, *sides, expected)
            types = (_narrowed(then, sides[0][1]), _narrowed(otherwise, sides[1][1]))
            return x.choose(condition, then, otherwise, _joined(check, node, then, otherwise, *types))
        case "otherwise", (left, right):
            value, fallback = _pair(check, (left, scope), (right, scope), expected)
            type = _joined(check, node, value, fallback, t.present(value.type), _narrowed(fallback, scope))
            return x.choose(x.given(value), value, fallback, type)
        case (("set" | "seq"), items):
            return _literal(check, node, items, scope, t.item_of(expected) if expected else None)
        case "collect", (element, each):
            binders, body, inside = check.search(each.items[0], each.items[1], scope)
            item = _item(check, element, inside, t.item_of(expected) if expected else None)
            return x.Collect(binders, body, item, t.SetOf(t.present(item.type)))
        case "at_most", (words, number, name, arguments):
            return _at_most(check, words, number, Node("call", (name, arguments), node.place), scope)
        case (("temporal" | "leads"), _):
            word = node.items[0].text if node.kind == "temporal" else "leads to"
            hint = "It can only start a property. For `C implies eventually D`, write `C leads to D`."
            check.error(node, "misplaced", f"`{word}` cannot stand here", hint)
        case "named", (name, _):
            check.error(name, "arguments", "arguments go by position here", "Leave the name out.")
        case _:
            check.error(node, "limit", f"{node.words} is too long a duration", "Use a shorter one.")
    return MISTAKE


def member(check: "Checker", item: Node, collection: Node, scope: Scope) -> Expr:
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


def function(check: "Checker", name: Node, arguments: Node, scope: Scope) -> Expr:
    if len(arguments.items) == 1:
        argument = arguments.items[0]
        value = check.definite(argument, scope)
        type, item = t.present(value.type), t.item_of(value.type)
        match name.text:
            case _ if type == NOTHING:
                return MISTAKE
            case "count" if argument.kind == "call" and argument.items[0].text in check.symbols.stores:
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


def _at_most(check: "Checker", words: Node, number: Node, call: Node, scope: Scope) -> Expr:
    if call.items[0].text not in check.symbols.stores:
        check.symbols.unknown(call.items[0], "store", check.symbols.stores)
        return MISTAKE
    limit = x.integer(1) if number.text == "one" else check.typed(number, scope, INT)
    limit, rows = check.not_none(limit, number, scope), _count(check.value(call, scope))
    if limit == MISTAKE:
        return MISTAKE
    return x.at_most(rows, limit) if words.text.endswith("most") else x.at_most(limit, rows)


def _count(lookup: Expr) -> Expr:
    if isinstance(lookup, x.Exists):
        return x.Count(lookup.binders, lookup.body, t.Ints(0))
    return x.If(lookup, x.integer(1), x.integer(0), t.Ints(0, 1))


def _pair(
    check: "Checker", left: tuple[Node, Scope], right: tuple[Node, Scope], expected: Type | None = None
) -> tuple[Expr, Expr]:
    """Two values that should be alike, the clearer one read first."""
    if check.vagueness(*left) > check.vagueness(*right):
        second = check.value(*right, expected)
        return check.value(*left, expected or second.type), second
    first = check.value(*left, expected)
    return first, check.value(*right, expected or (None if first == x.NONE else first.type))


def _narrowed(value: Expr, scope: Scope) -> Type:
    return value.type if scope.may_be_none(value) else t.present(value.type)


def _joined(check: "Checker", node: Node, left: Expr, right: Expr, *types: Type) -> Type:
    if joined := t.join(*(types or (left.type, right.type))):
        return joined
    cause = f"one side is {kind(left)} and the other {kind(right)}"
    check.error(node, "type", cause, "Give both sides the same type.")
    return NOTHING


def _compare(check: "Checker", node: Node, left: Node, operator: str, right: Node, scope: Scope) -> Expr:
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


def _arithmetic(check: "Checker", node: Node, left: Node, operator: str, right: Node, scope: Scope) -> Expr:
    first, second = _pair(check, (left, scope), (right, scope))
    args = check.not_none(first, left, scope), check.not_none(second, right, scope)
    one, other = (t.present(arg.type) for arg in args)
    if NOTHING in (one, other):
        return MISTAKE
    if result := _ARITHMETIC.get((widened(one), operator, widened(other))):
        return Op(cast(Operator, operator), args, result)
    if (combine := _ON_COLLECTIONS.get((type(one), operator))) and (result := t.join(one, other)):
        return Op(combine, args, one if combine == "minus" else result)
    hint = "Add an item as `set + {item}` or `sequence + [item]`." if t.item_of(one) else ""
    cause = f"{operator} cannot combine {widened(one)} and {widened(other)}"
    check.error(node, "type", cause, hint or "Use it on numbers, or on times and durations such as `30 s`.")
    return MISTAKE


def _item(check: "Checker", node: Node, scope: Scope, expected: Type | None) -> Expr:
    item = check.definite(node, scope, expected)
    if t.item_of(item.type):
        check.error(node, "type", "a collection cannot hold another", "Use a store.")
        return MISTAKE
    return item


def _literal(
    check: "Checker", node: Node, items: tuple[Node, ...], scope: Scope, expected: Type | None
) -> Expr:
    values: list[Expr] = [MISTAKE] * len(items)
    for n in sorted(range(len(items)), key=lambda n: check.vagueness(items[n], scope)):
        values[n] = _item(check, items[n], scope, expected)
        expected = expected or values[n].type
    types: list[Type | None] = [NOTHING, *(t.present(value.type) for value in values)]
    if (held := reduce(lambda one, other: one and other and t.join(one, other), types)) is None:
        check.error(node, "type", "these items are of different types", "Give them all the same type.")
        return MISTAKE
    type = t.SetOf(held) if node.kind == "set" else t.SeqOf(held)
    if len(constants := [value.value for value in values if isinstance(value, Const)]) == len(values):
        return Const(frozenset(constants) if node.kind == "set" else tuple(constants), type)
    return Op("set" if node.kind == "set" else "seq", tuple(values), type)
