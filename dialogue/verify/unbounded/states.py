"""The state after so many unknown moves. A store is a list of the rows that it may have by then."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TypeAlias

from dialogue.core import expressions as x
from dialogue.core import types as t
from dialogue.core.budget import Budget
from dialogue.core.expressions import Const, Expr, Local, Op
from dialogue.core.protocol import Assign, Effect
from dialogue.core.search import Bind, Each, Scan, Step, Test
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

    def _compound(self, expr: Expr, known: Known) -> Symbolic:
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
        raise AssertionError(f"a host is asked only in guards, where it has been answered: {expr}")

    def _operation(self, expr: Op, args: list[Symbolic]) -> Symbolic:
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
                return _condition(v.both(v.no(args[0].none), v.has(v.items_of(args[1]), args[0].term)))
            case "list":
                return Scalar(False, self.domains.compound([each.term for each in args]))
            case "arity":
                return Scalar(
                    False, self.domains.arity(self._term(args[0])) if args[0].term is not None else -1
                )
            case "part":
                return Scalar(False, self.domains.part(self._term(args[0]), args[1].term))
        return self._of_items(expr, *map(v.items_of, args))

    def _of_items(self, expr: Op, one: Items, other: Items | None = None) -> Symbolic:
        terms = [term for _, term in one.items]
        match expr.operator:
            case "size" if one.size is not None:
                return Scalar(False, one.size)
            case "size":
                return Scalar(False, self._count([(test, [Scalar(False, term)]) for test, term in one.items]))
            case "union" if other:
                return Items(False, one.items + other.items)
            case "minus" if other:
                return Items(
                    False, [(v.both(test, v.no(v.has(other, term))), term) for test, term in one.items]
                )
            case "concat" if other:
                places = range(len(one.items) + len(other.items))
                joined = [v.choose(n < one.size, v.at(one, n), v.at(other, n - one.size)) for n in places]
                return v.sequence(False, one.size + other.size, joined)
            case "front" | "rest":
                size = v.choose(one.size > 0, one.size - 1, 0)
                return v.sequence(False, size, terms[:-1] if expr.operator == "front" else terms[1:])
            case "first" | "last":
                return Scalar(one.size == 0, v.at(one, 0 if expr.operator == "first" else one.size - 1))
        found, is_empty = None, True
        for there, term in one.items:
            beats = found is not None and term is not None and expr.operator != "only"
            beats = beats and (term < found if expr.operator == "min" else term > found)
            found = v.choose(v.both(there, v.either(is_empty, beats)), term, found)
            is_empty = v.both(is_empty, v.no(there))
        others = (v.both(there, v.no(v.equal(term, found))) for there, term in one.items)
        return Scalar(v.either(is_empty, expr.operator == "only" and v.some(others)), found)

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

    def _along(self, steps: Sequence[Step], known: Known, so_far: Formula) -> Iterator[tuple[Known, Formula]]:
        if so_far is False:
            return
        if not steps:
            yield known, so_far
            return
        for test, more in self._options(steps[0], known):
            yield from self._along(steps[1:], {**known, **more}, v.both(so_far, test))

    def _options(self, step: Step, known: Known) -> Iterator[tuple[Formula, Known]]:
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


def _condition(formula: Formula) -> Scalar:
    return Scalar(False, formula)


def _number(value: Scalar) -> Term:
    """Arithmetic takes none for 0."""
    return v.choose(value.none, 0, value.term)
