"""The state after so many unknown moves. A store is a list of the rows that it may have by then."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from operator import gt, lt
from typing import TypeAlias, assert_never

from dialogue.core import expressions as x
from dialogue.core import types as t
from dialogue.core.budget import Budget
from dialogue.core.expressions import Const, Expr, Local, Op
from dialogue.core.protocol import Assign, Effect
from dialogue.core.search import Bind, Each, PlanStep, Scan, Test
from dialogue.referee.program import Program
from dialogue.verify.unbounded import values as v
from dialogue.verify.unbounded.values import Domains, Formula, Items, Scalar, Symbolic, Term

Known: TypeAlias = Mapping[str, Symbolic]
Rows: TypeAlias = list[tuple[Formula, list[Symbolic]]]
"""Each row with the condition that it is there. One may occur twice."""


class State:
    """`variables` also has a set for each sort that a property goes through."""

    def __init__(
        self,
        program: Program,
        domains: Domains,
        budget: Budget,
        variables: dict[str, Symbolic],
        stores: dict[str, Rows],
    ) -> None:
        self.program, self.domains, self.budget = program, domains, budget
        self.variables, self.stores = variables, stores
        self._closed: dict[Expr, Symbolic] = {}  # the values of expressions that use no local

    def after(self, moves: Sequence[tuple[Formula, Sequence[Effect], Known]]) -> "State":
        """Each move comes with the condition that it is the one made."""
        variables = dict(self.variables)
        added: dict[str, Rows] = {name: [] for name in self.stores}
        removed: dict[str, Rows] = {name: [] for name in self.stores}
        for made, effects, known in moves:
            for effect in effects:
                if not isinstance(effect, Assign):
                    rows = self._found(effect.binders, effect.condition, effect.args, known)
                    changes = added if effect.kind == "add" else removed
                    changes[effect.store] += ((v.both(made, test), row) for test, row in rows)
                elif (test := v.both(made, self.truth(effect.condition, known))) is not False:
                    value = self.value(effect.value, known)
                    variables[effect.variable] = v.one_of(test, value, variables[effect.variable])
        stores = {}
        for name, rows in self.stores.items():
            kept = ((v.both(there, v.no(self.among(row, removed[name]))), row) for there, row in rows)
            stores[name] = [each for each in (*kept, *added[name]) if each[0] is not False]
        return State(self.program, self.domains, self.budget, variables, stores)

    def truth(self, expr: Expr, known: Known) -> Formula:
        value = self.value(expr, known)
        return False if value.term is None else v.both(v.no(value.none), value.term)

    def value(self, expr: Expr, known: Known) -> Symbolic:
        match expr:
            case Const(value, type):
                return self.domains.constant(value, type)
            case Local(name):
                return known[name]
            case x.Var(name):
                return self.variables[name]
        if x.free(expr):
            return self._compound(expr, known)
        if expr not in self._closed:
            self._closed[expr] = self._compound(expr, {})
        return self._closed[expr]

    def _compound(self, expr: x.Compound, known: Known) -> Symbolic:
        self.budget.tick()
        match expr:
            case x.Holds(store, args):
                return _condition(self.among([self.value(arg, known) for arg in args], self.stores[store]))
            case x.Not(operand):
                return _condition(v.no(self.truth(operand, known)))
            case x.And(args):
                return _condition(v.every(self.truth(arg, known) for arg in args))
            case x.Or(args):
                return _condition(v.some(self.truth(arg, known) for arg in args))
            case x.If(condition, then, otherwise):
                return v.one_of(
                    self.truth(condition, known), self.value(then, known), self.value(otherwise, known)
                )
            case x.Exists(binders, body):
                return _condition(v.some(test for test, _ in self._found(binders, body, (), known)))
            case x.Count(binders, body):
                return Scalar(False, self._count(self._found(binders, body, binders, known)))
            case x.Collect(binders, body, item):
                found = self._found(binders, body, [item], known)
                return Items(False, [(v.both(test, v.no(each.none)), each.term) for test, (each,) in found])
            case Op("in", (item, Const(range() as numbers))):
                value = self.value(item, known)
                number = _number(value)
                return _condition(v.both(v.no(value.none), number >= numbers.start, number < numbers.stop))
            case Op():
                return self._operation(expr, [self.value(arg, known) for arg in expr.args])
            case x.Ask():
                raise AssertionError(f"a host is asked only in guards, where it has been answered: {expr}")
            case _:
                assert_never(expr)

    def _operation(self, expr: Op, args: list[Symbolic]) -> Symbolic:
        items = [v.items_of(arg) for arg in args]  # for the operators that take collections
        match expr.operator:
            case "==":
                return _condition(v.same(*args))
            case "<":
                return _condition(_number(args[0]) < _number(args[1]))
            case "<=":
                return _condition(_number(args[0]) <= _number(args[1]))
            case "+":
                return Scalar(False, _number(args[0]) + _number(args[1]))
            case "-":
                return Scalar(False, _number(args[0]) - _number(args[1]))
            case "*":
                return Scalar(False, _number(args[0]) * _number(args[1]))
            case "set":
                return Items(False, [(v.no(each.none), each.term) for each in args])
            case "seq":
                return v.sequence(False, len(args), [each.term for each in args])
            case "in":
                return _condition(v.both(v.no(args[0].none), v.has(items[1], args[0].term)))
            case "size":
                return Scalar(False, self._size(items[0]))
            case "union":
                return Items(False, items[0].items + items[1].items)
            case "minus":
                kept = [(v.both(there, v.no(v.has(items[1], term))), term) for there, term in items[0].items]
                return Items(False, kept)
            case "concat":
                return _concatenation(items[0], items[1])
            case "front":
                return _one_shorter(items[0], slice(None, -1))
            case "rest":
                return _one_shorter(items[0], slice(1, None))
            case "first":
                return Scalar(items[0].size == 0, v.at(items[0], 0))
            case "last":
                return Scalar(items[0].size == 0, v.at(items[0], items[0].size - 1))
            case "min":
                return _best(items[0], lt)
            case "max":
                return _best(items[0], gt)
            case "only":
                return _only(items[0])
            case "list":
                return Scalar(False, self.domains.compound([each.term for each in args]))
            case "arity" if args[0].term is None:
                return Scalar(False, -1)
            case "arity":
                return Scalar(False, self.domains.arity(self._term(args[0])))
            case "part":
                return Scalar(False, self.domains.part(self._term(args[0]), args[1].term))
            case _:
                assert_never(expr.operator)

    def _size(self, items: Items) -> Term:
        if items.size is not None:
            return items.size
        return self._count([(there, [Scalar(False, term)]) for there, term in items.items])

    def _term(self, value: Scalar) -> Term:
        """Like the referee, it takes none for an atom."""
        atom = self.domains.constant("none", t.TERM).term if value.none is not False else None
        return v.choose(value.none, atom, value.term)

    def among(self, row: Sequence[Symbolic], rows: Rows) -> Formula:
        self.budget.tick()
        return v.some(v.both(there, *map(v.same, row, each)) for there, each in rows)

    def _count(self, rows: Rows) -> Term:
        new = (v.both(there, v.no(self.among(row, rows[:n]))) for n, (there, row) in enumerate(rows))
        return sum(v.choose(each, 1, 0) for each in new)

    def _found(self, binders: tuple[Local, ...], body: Expr, items: Sequence[Expr], known: Known) -> Rows:
        """It follows the referee's own plan."""
        plans = (
            [each.steps for each in self.program.layout.plan(binders, body)] if binders else [[Test(body)]]
        )
        solutions = (found for steps in plans for found in self._along(steps, known, True))
        return [(test, [self.value(each, inner) for each in items]) for inner, test in solutions]

    def _along(
        self, steps: Sequence[PlanStep], known: Known, so_far: Formula
    ) -> Iterator[tuple[Known, Formula]]:
        if so_far is False:
            return
        if not steps:
            yield known, so_far
            return
        for test, more in self._options(steps[0], known):
            yield from self._along(steps[1:], {**known, **more}, v.both(so_far, test))

    def _options(self, step: PlanStep, known: Known) -> Iterator[tuple[Formula, Known]]:
        self.budget.tick()
        match step:
            case Test(condition):
                yield self.truth(condition, known), {}
            case Bind(local, value):
                yield True, {local.name: self.value(value, known)}
            case Each(local, Const(values, type)) if values is not None:
                item = t.item_of(type) or local.type
                yield from (
                    (True, {local.name: self.domains.constant(each, item)})
                    for each in sorted(values, key=repr)
                )
            case Each(local, collection):
                for there, term in v.items_of(self.value(collection, known)).items:
                    yield there, {local.name: Scalar(False, term)}
            case Scan(store, keys, binds):
                wanted = [(place, self.value(key, known)) for place, key in keys]
                for there, row in self.stores[store]:
                    fits = v.both(there, *(v.same(row[place], value) for place, value in wanted))
                    yield fits, {local.name: row[place] for place, local in binds}
            case _:
                assert_never(step)


def _condition(formula: Formula) -> Scalar:
    return Scalar(False, formula)


def _terms(items: Items) -> list[Term]:
    return [term for _, term in items.items]


def _concatenation(one: Items, other: Items) -> Items:
    places = range(len(one.items) + len(other.items))
    joined = [v.choose(n < one.size, v.at(one, n), v.at(other, n - one.size)) for n in places]
    return v.sequence(False, one.size + other.size, joined)


def _one_shorter(items: Items, kept: slice) -> Items:
    size = v.choose(items.size > 0, items.size - 1, 0)
    return v.sequence(False, size, _terms(items)[kept])


def _best(items: Items, beats: Callable[[Term, Term], Formula]) -> Scalar:
    """The first item that no other beats, or none if there are no items."""
    found, is_empty = None, True
    for there, term in items.items:
        is_better = found is not None and term is not None and beats(term, found)
        found = v.choose(v.both(there, v.either(is_empty, is_better)), term, found)
        is_empty = v.both(is_empty, v.no(there))
    return Scalar(is_empty, found)


def _only(items: Items) -> Scalar:
    first = _best(items, lambda one, other: False)
    has_another = v.some(v.both(there, v.no(v.equal(term, first.term))) for there, term in items.items)
    return Scalar(v.either(first.none, has_another), first.term)


def _number(value: Scalar) -> Term:
    """Arithmetic takes none for 0."""
    return v.choose(value.none, 0, value.term)
