"""Core expressions as formulas about a state. The state after a move is a formula about the one before."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import combinations
from operator import gt, lt
from typing import Literal, TypeAlias, assert_never

import z3

from dialogue.core import expressions as x
from dialogue.core import types as t
from dialogue.core.expressions import Const, Expr, Local, Op
from dialogue.core.properties import is_universe
from dialogue.core.protocol import Assign, Change, Effect, Rules
from dialogue.verify.proof.logic import Formula, Items, Logic, Plain, Symbolic, Term

Known: TypeAlias = Mapping[str, Symbolic]
_Comparison: TypeAlias = Literal["==", "<", "<="]
_Relation: TypeAlias = Callable[[Term, Term], Formula]
_COUNTED = 5  # up to this many, "at least so many" is spelt out


class State:
    def __init__(
        self,
        logic: Logic,
        rules: Rules,
        variable: Callable[[str], Symbolic],
        holds: Callable[[str, Sequence[Symbolic]], Formula],
        before: "State | None" = None,
    ) -> None:
        self.logic, self.rules, self.variable, self.holds = logic, rules, variable, holds
        self.before = before

    def after(self, effects: Sequence[Effect], known: Known) -> "State":
        logic = self.logic

        def variable(name: str) -> Symbolic:
            value = self.variable(name)
            for each in (each for each in effects if isinstance(each, Assign) and each.variable == name):
                value = logic.either(self.truth(each.condition, known), self.value(each.value, known), value)
            return value

        def holds(store: str, row: Sequence[Symbolic]) -> Formula:
            def touches(change: Change, inner: Known) -> Formula:
                args = zip(change.args, row, self.rules.stores[store].columns, strict=True)
                return logic.all(*(logic.same(self.value(a, inner), v, c.type) for a, v, c in args))

            added, removed = list[Formula](), list[Formula]()
            for each in (each for each in effects if isinstance(each, Change) and each.store == store):
                test = self._exists(each.binders, each.condition, known, partial(touches, each))
                (added if each.kind == "add" else removed).append(test)
            return logic.any(*added, logic.all(self.holds(store, row), logic.no(logic.any(*removed))))

        return State(logic, self.rules, variable, holds, self)

    def truth(self, expr: Expr, known: Known) -> Formula:
        logic = self.logic
        match expr:
            case x.Holds(store, args):
                return self.holds(store, [self.value(arg, known) for arg in args])
            case x.Not(operand):
                return logic.no(self.truth(operand, known))
            case x.And(args) | x.Or(args):
                return (logic.all if isinstance(expr, x.And) else logic.any)(
                    *(self.truth(a, known) for a in args)
                )
            case x.Exists(binders, body):
                return self._exists(binders, body, known)
            case Op("==" | "<" | "<=" as operator, (left, right)):
                return self._comparison(operator, left, right, known)
            case Op("in", (item, items)):
                return self._membership(item, items, known)
        value = self.value(expr, known)
        return logic.false if value.term is None else logic.all(logic.no(value.none), value.term)

    def number(self, expr: Expr, known: Known) -> Term:
        value, zero = self.value(expr, known), z3.IntVal(0, self.logic.context)
        return self.logic.choose(value.none, zero, value.term)

    def value(self, expr: Expr, known: Known) -> Symbolic:
        logic = self.logic
        match expr:
            case Const(value, type):
                return logic.constant(value, type)
            case Local(name):
                return known[name]
            case x.Var(name):
                return Items(logic.false, lambda _: logic.true) if is_universe(expr) else self.variable(name)
            case x.If(condition, then, otherwise):
                return logic.either(
                    self.truth(condition, known), self.value(then, known), self.value(otherwise, known)
                )
            case x.Collect(binders, body, item):

                def has(term: Term) -> Formula:
                    wanted = Plain(logic.false, term)
                    return self._exists(
                        binders, body, known, lambda k: logic.same(self.value(item, k), wanted, item.type)
                    )

                return Items(logic.false, has)
            case x.Count():
                return Plain(logic.false, self.count(expr, known))
            case Op():
                return self._operation(expr, known)
            case x.Holds() | x.Not() | x.And() | x.Or() | x.Exists():
                return Plain(logic.false, self.truth(expr, known))
            case x.Ask():
                raise AssertionError(f"a host is asked only in guards, where it has been answered: {expr}")
            case _:
                assert_never(expr)

    def _exists(
        self,
        binders: Sequence[Local],
        body: Expr,
        known: Known,
        also: Callable[[Known], Formula] | None = None,
    ) -> Formula:
        def formula(*values: Symbolic) -> Formula:
            inner = {**known, **{each.name: value for each, value in zip(binders, values, strict=True)}}
            return self.logic.all(self.truth(body, inner), also(inner) if also else self.logic.true)

        return self.logic.exists([each.type for each in binders], formula)

    def counted(self, count: x.Count, known: Known, row: Sequence[Symbolic]) -> Formula:
        return self.truth(
            count.body, {**known, **{b.name: v for b, v in zip(count.binders, row, strict=True)}}
        )

    def at_least(self, n: int, count: x.Count, known: Known, unless: "State | None" = None) -> Formula:
        """There are n rows to count, apart from those that are also counted in the other state."""
        logic, types = self.logic, [each.type for each in count.binders]

        def distinct(*values: Symbolic) -> Formula:
            rows = [values[n : n + len(types)] for n in range(0, len(values), len(types))]
            twins = [logic.all(*map(logic.same, one, other, types)) for one, other in combinations(rows, 2)]
            old = [unless.counted(count, known, row) for row in rows] if unless else []
            return logic.all(*(self.counted(count, known, row) for row in rows), *map(logic.no, twins + old))

        return logic.exists(types * n, distinct) if n > 0 else logic.true

    def count(self, count: x.Count, known: Known) -> Term:
        """Logic cannot count. It is told about small numbers, and about a move that changes a row or two."""
        logic = self.logic

        def facts(number: Term) -> Formula:
            small = [(number >= n) == self.at_least(n, count, known) for n in (0, 1, 2)]
            if not (before := self.before):
                more = (
                    z3.Implies(number >= n, self.at_least(n, count, known)) for n in range(3, _COUNTED + 1)
                )
                return logic.all(*small, *more)
            gained = [self.at_least(n, count, known, before) for n in (1, 2)]
            lost = [before.at_least(n, count, known, self) for n in (1, 2)]
            change = number - before.count(count, known)
            return logic.all(
                number >= 0,
                logic.any(gained[1], change <= z3.If(gained[0], 1, 0) - z3.If(lost[0], 1, 0)),
                logic.any(lost[1], change >= z3.If(gained[0], 1, 0) - z3.If(lost[0], 1, 0)),
                *small,
            )

        return logic.defined("count", self.at_least(1, count, known), logic.integers, facts)

    def _membership(self, item: Expr, collection: Expr, known: Known) -> Formula:
        logic = self.logic
        value, items = self.value(item, known), logic.items(self.value(collection, known))
        return logic.false if value.term is None else logic.all(logic.no(value.none), items.has(value.term))

    def _comparison(self, operator: _Comparison, left: Expr, right: Expr, known: Known) -> Formula:
        if (spelt_out := self._count_comparison(operator, left, right, known)) is not None:
            return spelt_out
        match operator:
            case "==":
                one, other = self.value(left, known), self.value(right, known)
                return self.logic.same(one, other, t.join(left.type, right.type) or left.type)
            case "<":
                return self.number(left, known) < self.number(right, known)
            case "<=":
                return self.number(left, known) <= self.number(right, known)
            case _:
                assert_never(operator)

    def _count_comparison(self, operator: _Comparison, left: Expr, right: Expr, known: Known) -> Formula:
        """A count that is compared with a small constant needs no numbers. None for any other comparison."""
        logic = self.logic
        for counted, limit in (left, right), (right, left):
            if isinstance(limit, Const) and limit.value in range(_COUNTED) and (count := _as_count(counted)):
                at_least = partial(self.at_least, count=count, known=known)
                n = limit.value
                match operator:
                    case "==":
                        return logic.all(at_least(n), logic.no(at_least(n + 1)))
                    case "<":
                        return at_least(n + 1) if limit is left else logic.no(at_least(n))
                    case "<=":
                        return at_least(n) if limit is left else logic.no(at_least(n + 1))
                    case _:
                        assert_never(operator)
        return None

    def _operation(self, expr: Op, known: Known) -> Symbolic:
        logic, args = self.logic, expr.args

        def number(place: int) -> Term:
            return self.number(args[place], known)

        def items(place: int) -> Items:
            return logic.items(self.value(args[place], known))

        def terms(type: t.Type, parts: Sequence[Expr] = args) -> list[Term]:
            """The type checker lets no none reach these."""
            values = [self.value(part, known) for part in parts]
            return [logic.flat(value, type)[0] for value in values]

        match operator := expr.operator:
            case "==" | "<" | "<=":
                return Plain(logic.false, self._comparison(operator, args[0], args[1], known))
            case "+":
                return Plain(logic.false, number(0) + number(1))
            case "-":
                return Plain(logic.false, number(0) - number(1))
            case "*":
                return Plain(logic.false, number(0) * number(1))
            case "set" | "seq":
                return logic.listing(terms(t.base(expr.type)), expr.type, logic.false)
            case "in":
                return Plain(logic.false, self._membership(args[0], args[1], known))
            case "size" if count := _as_count(expr):
                return Plain(logic.false, self.count(count, known))
            case "size":
                size, _ = _sequence(items(0))
                return Plain(logic.false, size)
            case "union":
                one, other = items(0), items(1)
                return Items(logic.false, lambda term: logic.any(one.has(term), other.has(term)))
            case "minus":
                one, other = items(0), items(1)
                return Items(logic.false, lambda term: logic.all(one.has(term), logic.no(other.has(term))))
            case "concat":
                return self._concatenation(items(0), items(1))
            case "front":
                return self._one_shorter(items(0), start=0)
            case "rest":
                return self._one_shorter(items(0), start=1)
            case "first":
                size, at = _sequence(items(0))
                return Plain(size == 0, at(size * 0))
            case "last":
                size, at = _sequence(items(0))
                return Plain(size == 0, at(size - 1))
            case "min":
                return self._extreme(operator, items(0), t.present(expr.type), lt)
            case "max":
                return self._extreme(operator, items(0), t.present(expr.type), gt)
            case "only":
                return self._only(items(0), t.present(expr.type))
            case "list":
                return Plain(logic.false, logic.compound(terms(t.TERM)))
            case "arity":
                return Plain(logic.false, self._arity(self.value(args[0], known)))
            case "part":
                assert isinstance(args[1], Const)
                (whole,) = terms(t.TERM, args[:1])
                return Plain(logic.false, logic.apply(f"part {args[1].value}", whole.sort(), whole))
            case _:
                assert_never(operator)

    def _arity(self, value: Plain) -> Term:
        """Like the referee, it takes none for an atom."""
        logic = self.logic
        term = logic.flat(value, t.TERM)[0]
        of_atom = z3.IntVal(-1, logic.context)
        return logic.choose(value.none, of_atom, logic.apply("arity", logic.integers, term))

    def _concatenation(self, one: Items, other: Items) -> Items:
        logic = self.logic
        size, at = _sequence(one)
        other_size, other_at = _sequence(other)
        joined = logic.sequence(
            logic.false, size + other_size, lambda n: logic.choose(n < size, at(n), other_at(n - size))
        )
        joined.has = lambda term: logic.any(one.has(term), other.has(term))
        return joined

    def _one_shorter(self, items: Items, start: int) -> Items:
        size, at = _sequence(items)
        return self.logic.sequence(self.logic.false, z3.If(size > 0, size - 1, 0), lambda n: at(n + start))

    def _extreme(self, name: str, items: Items, type: t.Type, beats: _Relation) -> Plain:
        """The item that no other beats."""
        logic = self.logic
        some = self._has_item(items, type)

        def is_it(term: Term) -> Formula:
            is_item = items.has(term)
            is_beaten = self._has_item(items, type, lambda other: beats(other, term))
            return z3.Implies(some, logic.all(is_item, logic.no(is_beaten)))

        term = logic.defined(name, some, logic.sort(type), is_it)
        return Plain(logic.no(some), term)

    def _only(self, items: Items, type: t.Type) -> Plain:
        logic = self.logic
        some = self._has_item(items, type)
        term = logic.defined("only", some, logic.sort(type), lambda term: z3.Implies(some, items.has(term)))
        is_empty = logic.no(some)
        has_another = self._has_item(items, type, lambda other: other != term)
        return Plain(logic.any(is_empty, has_another), term)

    def _has_item(self, items: Items, type: t.Type, test: Callable[[Term], Formula] | None = None) -> Formula:
        def is_wanted(item: Plain) -> Formula:
            passes = test(item.term) if test else self.logic.true
            return self.logic.all(items.has(item.term), passes)

        return self.logic.exists([t.INT if isinstance(type, t.Ints) else type], is_wanted)


def _sequence(items: Items) -> tuple[Term, Callable[[Term], Term]]:
    """Its size, and its item at each place. The type checker lets no set reach this."""
    assert items.at and items.size is not None
    return items.size, items.at


def _as_count(expr: Expr) -> x.Count | None:
    """The number of some rows, or of a set's items."""
    match expr:
        case Op("size", (items,)) if isinstance(type := t.present(items.type), t.SetOf):
            item = Local("(counted)", t.INT if isinstance(type.item, t.Ints) else type.item)
            return x.Count((item,), Op("in", (item, items), t.BOOL))
    return expr if isinstance(expr, x.Count) else None
