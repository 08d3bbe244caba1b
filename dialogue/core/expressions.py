"""Expressions: total, pure but for host predicates, and with every definition written out.

Build conditions with the functions below. They keep `Not` off `And` and `Or`, and keep those
flat, which the search planner relies on.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Literal, TypeAlias

from msgspec import Struct
from msgspec.structs import replace

from dialogue.core.types import BOOL, INT, NOTHING, Enum, Ints, Maybe, Type, Value, item_of, maybe, present

Operator: TypeAlias = Literal[
    "==", "<", "<=", "+", "-", "*",  # arithmetic treats `none` as 0, but the type checker never lets it in
    "set", "seq", "in", "size", "union", "minus", "concat", "front", "rest",
    "first", "last", "min", "max", "only",  # none where there is no such item
    "list", "arity", "part",  # of terms; an atom has arity -1, and a part that is not there is ()
]  # fmt: skip
"""Each translation matches on these and ends with `assert_never`, so mypy names any that lacks one."""


class Const(Struct, frozen=True):
    value: Value
    type: Type


class Local(Struct, frozen=True):
    """The speaker, a parameter of the move, a column, or a quantified variable."""

    name: str
    type: Type


class Var(Struct, frozen=True):
    name: str
    type: Type


class _Condition(Struct, frozen=True, cache_hash=True):
    @property
    def type(self) -> Type:
        return BOOL


class Holds(_Condition, frozen=True):
    """The store has this row."""

    store: str
    args: tuple["Expr", ...]


class Ask(_Condition, frozen=True):
    """The host says yes."""

    host: str
    args: tuple["Expr", ...]


class Not(_Condition, frozen=True):
    operand: "Expr"


class And(_Condition, frozen=True):
    args: tuple["Expr", ...]


class Or(_Condition, frozen=True):
    args: tuple["Expr", ...]


class Exists(_Condition, frozen=True):
    binders: tuple[Local, ...]
    body: "Expr"


class Count(Struct, frozen=True):
    """How many choices of the binders make the body true."""

    binders: tuple[Local, ...]
    body: "Expr"
    type: Type = INT


class Collect(Struct, frozen=True):
    """The set of `item` over the choices of the binders that make the body true."""

    binders: tuple[Local, ...]
    body: "Expr"
    item: "Expr"
    type: Type


class If(Struct, frozen=True, cache_hash=True):
    condition: "Expr"
    then: "Expr"
    otherwise: "Expr"
    type: Type


class Op(Struct, frozen=True, cache_hash=True):
    operator: Operator
    args: tuple["Expr", ...]
    type: Type


Compound: TypeAlias = Holds | Ask | Not | And | Or | Exists | Count | Collect | If | Op
Expr: TypeAlias = Const | Local | Var | Compound

TRUE, FALSE, NONE = Const(True, BOOL), Const(False, BOOL), Const(None, Maybe(NOTHING))


def integer(value: int) -> Const:
    return Const(value, Ints(value, value))


def conjuncts(condition: Expr) -> tuple[Expr, ...]:
    if isinstance(condition, And):
        return condition.args
    return () if condition == TRUE else (condition,)


def disjuncts(condition: Expr) -> tuple[Expr, ...]:
    if isinstance(condition, Or):
        return condition.args
    return () if condition == FALSE else (condition,)


def all_of(*conditions: Expr) -> Expr:
    parts = tuple(dict.fromkeys(part for each in conditions for part in conjuncts(each)))
    if FALSE in parts:
        return FALSE
    if len(parts) > 1:
        return And(parts)
    return parts[0] if parts else TRUE


def any_of(*conditions: Expr) -> Expr:
    parts = tuple(dict.fromkeys(part for each in conditions for part in disjuncts(each)))
    if TRUE in parts or _exhaustive(parts):
        return TRUE
    if len(parts) > 1:
        return Or(parts)
    return parts[0] if parts else FALSE


def _exhaustive(alternatives: tuple[Expr, ...]) -> bool:
    """Whether they try one local against every value of its enum."""
    match alternatives:
        case (Op("==", (Local(_, Enum(_, values) as enum) as local, _)), *_):
            return all(equal(local, Const(value, enum)) in alternatives for value in values)
    return False


def negate(condition: Expr) -> Expr:
    match condition:
        case Const(value):
            return FALSE if value else TRUE
        case Not(operand):
            return operand
        case And(args):
            return any_of(*map(negate, args))
        case Or(args):
            return all_of(*map(negate, args))
        case Op("<" | "<=" as operator, (left, right)):
            return Op("<=" if operator == "<" else "<", (right, left), BOOL)
    return Not(condition)


def implies(premise: Expr, conclusion: Expr) -> Expr:
    return any_of(negate(premise), conclusion)


def equal(left: Expr, right: Expr) -> Expr:
    if isinstance(left, Const):
        if isinstance(right, Const):
            return TRUE if left.value == right.value else FALSE
        left, right = right, left
    return Op("==", (left, right), BOOL)


def given(value: Expr) -> Expr:
    """The value is not none."""
    return negate(equal(value, NONE)) if isinstance(value.type, Maybe) else TRUE


def at_most(left: Expr, right: Expr) -> Expr:
    if isinstance(left, Const) and isinstance(right, Const):
        return TRUE if left.value <= right.value else FALSE
    return Op("<=", (left, right), BOOL)


def choose(condition: Expr, then: Expr, otherwise: Expr, type: Type) -> Expr:
    if isinstance(condition, Const):
        return then if condition.value else otherwise
    return If(condition, then, otherwise, type)


def exists(binders: Iterable[Local], body: Expr) -> Expr:
    binders = tuple(binders)
    return Exists(binders, body) if binders and body != FALSE else body


def fits(value: Expr, target: Type) -> Expr:
    """When a value of the right kind is also one of `target`: not none, and within its bounds."""
    source, wanted = present(value.type), present(target)
    within: Expr = TRUE
    if isinstance(source, Ints) and isinstance(wanted, Ints):
        within = _between(value, value, source, wanted)
    elif isinstance(have := item_of(source), Ints) and isinstance(want := item_of(wanted), Ints):
        least, greatest = Op("min", (value,), maybe(have)), Op("max", (value,), maybe(have))
        within = implies(given(least), _between(least, greatest, have, want))
    return implies(given(value), within) if isinstance(target, Maybe) else all_of(given(value), within)


def _between(least: Expr, greatest: Expr, have: Ints, want: Ints) -> Expr:
    tests = []
    if want.low is not None and (have.low is None or have.low < want.low):
        tests.append(at_most(integer(want.low), least))
    if want.high is not None and (have.high is None or have.high > want.high):
        tests.append(at_most(greatest, integer(want.high)))
    return all_of(*tests)


def children(expr: Expr) -> tuple[Expr, ...]:
    if isinstance(expr, Const | Local | Var):
        return ()
    match expr:
        case Not(body) | Exists(_, body) | Count(_, body):
            return (body,)
        case Collect(_, body, item):
            return body, item
        case If(condition, then, otherwise):
            return condition, then, otherwise
    return expr.args


def rewrite(expr: Expr, replacement: Callable[[Expr], Expr | None]) -> Expr:
    """The expression, with each outermost part that has a replacement replaced."""
    if (found := replacement(expr)) is not None:
        return found
    old = children(expr)
    new = tuple(rewrite(child, replacement) for child in old)
    if all(one is other for one, other in zip(old, new, strict=True)):
        return expr
    match expr:
        case Not():
            return negate(new[0])
        case And() | Or():
            return (all_of if isinstance(expr, And) else any_of)(*new)
        case Exists(binders):
            return exists(binders, new[0])
        case Count(binders, _, type):
            return Count(binders, new[0], type)
        case Collect(binders, _, _, type):
            return Collect(binders, new[0], new[1], type)
        case Op("=="):
            return equal(*new)
        case If():
            return choose(new[0], new[1], new[2], expr.type)
    return replace(expr, args=new)


def walk(*roots: Expr) -> Iterator[Expr]:
    """Every node, parents first and from left to right."""
    stack = list(reversed(roots))
    while stack:
        node = stack.pop()
        yield node
        stack.extend(reversed(children(node)))


def free(*roots: Expr) -> dict[str, Local]:
    """The locals that the expressions use and do not bind, in order of first use."""
    found: dict[str, Local] = {}
    for root in roots:
        if isinstance(root, Local):
            found.setdefault(root.name, root)
        elif inner := children(root):
            used = free(*inner)
            if isinstance(root, Exists | Count | Collect):
                for binder in root.binders:
                    used.pop(binder.name, None)
            found |= used
    return found


def reads(*roots: Expr) -> set[str]:
    """The names of the stores and variables that the expressions look at."""
    return {
        node.store if isinstance(node, Holds) else node.name
        for node in walk(*roots)
        if isinstance(node, Holds | Var)
    }


def asks_host(expr: Expr) -> bool:
    return any(isinstance(node, Ask) for node in walk(expr))
