"""The core's types and values in first-order logic.

A proof shows that some formulas have no model. That is sound so long as the real values are a model of
all that is said here about the sorts, even where z3 knows less about them than is true.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeAlias, assert_never

import z3
from msgspec import Struct

from dialogue.core import types as t
from dialogue.core.types import Type, Value
from dialogue.core.values import ordered

Formula: TypeAlias = Any  # z3 has no type hints
Term: TypeAlias = Any  # or None, for a value that can only be none


class Plain(Struct):
    none: Formula
    term: Term  # arbitrary where it is none


class Items(Struct):
    """A set or a sequence. One that is none has no items."""

    none: Formula
    has: Callable[[Term], Formula]
    size: Term = None  # of a sequence
    at: Callable[[Term], Term] | None = None
    whole: Term = None  # the collection as one value, where it has a name


Symbolic: TypeAlias = Any


class Logic:
    def __init__(self) -> None:
        self.context = z3.Context()
        z3.Z3_enable_concurrent_dec_ref(self.context.ref())  # any thread may collect our garbage
        self.true, self.false = z3.BoolVal(True, self.context), z3.BoolVal(False, self.context)
        self.integers = z3.IntSort(self.context)
        self._axioms: dict[int, Formula] = {}
        self._sorts: dict[Type, Any] = {t.BOOL: self.true.sort()}
        self._named: dict[Type, dict[Value, Term]] = {}
        self._closed: set[Type] = set()
        self._bound: list[Term] = []
        self._fixed: frozenset[int] = frozenset()
        self._described: set[tuple[object, ...]] = set()
        self._defined: dict[tuple[object, ...], str] = {}

    @property
    def axioms(self) -> list[Formula]:
        names = (list(each.values()) for type, each in self._named.items() if not isinstance(type, t.Enum))
        return [*self._axioms.values(), *(z3.Distinct(each) for each in names if len(each) > 1)]

    def assume(self, formula: Formula) -> None:
        axiom = self.for_all([each for each in self._bound if each.get_id() not in self._fixed], formula)
        self._axioms[axiom.get_id()] = axiom

    def close(self, sort: Type, values: Sequence[Value]) -> None:
        """The sort has just these values. Any other name is for one of them, lest the axioms conflict."""
        listed = self.constant(frozenset(values), t.SetOf(sort))
        self.assume(self.no(self.exists([sort], lambda each: self.no(listed.has(each.term)))))
        self._closed.add(sort)

    def all(self, *formulas: Formula) -> Formula:
        return self._joined(formulas, self.true, self.false, z3.And)

    def any(self, *formulas: Formula) -> Formula:
        return self._joined(formulas, self.false, self.true, z3.Or)

    def no(self, formula: Formula) -> Formula:
        return self.false if formula is self.true else self.true if formula is self.false else z3.Not(formula)

    def choose(self, test: Formula, then: Term, otherwise: Term) -> Term:
        if then is None or otherwise is None:
            return otherwise if then is None else then
        if test is self.true or then is otherwise:
            return then
        return otherwise if test is self.false else z3.If(test, then, otherwise)

    def for_all(self, terms: Sequence[Term], formula: Formula) -> Formula:
        return z3.ForAll(list(terms), formula) if terms else formula

    def sort(self, type: Type) -> Any:
        type = _kind(type)
        if type == t.INT:
            return self.integers
        if type not in self._sorts:
            self._sorts[type] = self._declared(f"{type} {len(self._sorts)}", type)
        return self._sorts[type]

    def _declared(self, name: str, type: Type) -> Any:
        match type:
            case t.Enum(_, values) if values:  # a protocol may name no outcomes
                labels = [f"{name} {n}" for n in range(len(values))]
                sort, constants = z3.EnumSort(name, labels, self.context)
                self._named[type] = dict(zip(values, constants, strict=True))
                return sort
            case t.Enum() | t.Sort() | t.Term() | t.Json() | t.Nothing() | t.SetOf() | t.SeqOf():
                return z3.DeclareSort(name, self.context)
            case t.Bool() | t.Ints() | t.Time() | t.Duration() | t.Maybe():
                raise AssertionError(f"{type} has one of z3's own sorts")
            case _:
                assert_never(type)

    def apply(self, name: str, result: Any, *terms: Term) -> Term:
        return z3.Function(name, *(each.sort() for each in terms), result)(*terms)

    def constant(self, value: Value, type: Type) -> Symbolic:
        none = self.true if value is None else self.false
        if item := t.item_of(type):
            items = ordered(value) if isinstance(value, frozenset) else value or ()
            return self.listing([self.constant(each, item).term for each in items], type, none)
        if value is None:
            return Plain(none, None)
        if isinstance(value, bool):
            return Plain(none, self.true if value else self.false)
        if isinstance(value, int):
            return Plain(none, z3.IntVal(value, self.context))
        sort = self.sort(type)
        named = self._named.setdefault(_kind(type), {})
        if value not in named and _kind(type) in self._closed:
            return Plain(none, z3.Const(f"{sort} stranger {value!a}", sort))
        if value not in named:
            term = named[value] = z3.Const(f"{sort} value {len(named)}", sort)
            if t.present(type) == t.TERM:
                parts = (
                    [self.constant(each, type).term for each in value] if isinstance(value, tuple) else None
                )
                self.assume(self.shaped(term, parts))
        return Plain(none, named[value])

    def shaped(self, term: Term, parts: list[Term] | None) -> Formula:
        """The term is a list of these parts, or an atom."""
        same = (self.apply(f"part {n}", term.sort(), term) == part for n, part in enumerate(parts or ()))
        return self.all(
            self.apply("arity", self.integers, term) == (-1 if parts is None else len(parts)), *same
        )

    def compound(self, parts: list[Term]) -> Term:
        """The one term that is the list of these."""
        sort = self.sort(t.TERM)
        term = self.apply("list", sort, *parts)

        def is_it(name: Term) -> Formula:
            other = self.exists([t.TERM], lambda e: self.all(self.shaped(e.term, parts), e.term != name))
            return self.all(name == term, self.shaped(name, parts), self.no(other))

        return self.defined("list", term, sort, is_it)

    def listing(self, terms: list[Term], type: Type, none: Formula) -> Items:
        def at(place: Term) -> Term:
            found = None
            for n, term in enumerate(terms):
                found = self.choose(place == n, term, found)
            return found

        items = Items(none, lambda term: self.any(*(term == each for each in terms)))
        if isinstance(t.present(type), t.SeqOf):
            items.size, items.at = z3.IntVal(len(terms), self.context), at
        return items

    def sequence(self, none: Formula, size: Term, at: Callable[[Term], Term]) -> Items:
        def has(term: Term) -> Formula:
            return self.exists(
                [t.INT], lambda n: self.all(n.term >= 0, n.term < size, self.equal(at(n.term), term))
            )

        return Items(none, has, size, at)

    def equal(self, one: Term, other: Term) -> Formula:
        """Nothing equals an item of an empty sequence."""
        return self.false if one is None or other is None else one == other

    def unknown(self, name: str, type: Type) -> tuple[Symbolic, list[Term]]:
        """A value that may be anything of its kind, and the constants that make it up."""
        term = z3.Const(name, self.sort(type))
        none = z3.Bool(f"{name} is none", self.context) if isinstance(type, t.Maybe) else self.false
        return self.value(term, none, type), [term] + [none] * isinstance(type, t.Maybe)

    def value(self, term: Term, none: Formula, type: Type) -> Symbolic:
        if not (item := t.item_of(type)):
            return Plain(none, term)
        if isinstance(t.present(type), t.SetOf):
            items = Items(
                none, lambda each: self.all(self.no(none), self.apply("has", self.true.sort(), term, each))
            )
        else:
            size = self.choose(
                none, z3.IntVal(0, self.context), z3.Abs(self.apply("size", self.integers, term))
            )
            items = self.sequence(none, size, lambda n: self.apply("at", self.sort(item), term, n))
        items.whole = term
        return items

    def fits(self, value: Symbolic, type: Type) -> Formula:
        """The value is within the type's bounds, or none."""
        bounds = t.item_of(type) or t.present(type)
        if not isinstance(bounds, t.Ints) or bounds == t.INT:
            return self.true
        if isinstance(value, Items):
            return self.no(
                self.exists([t.INT], lambda n: self.all(value.has(n.term), self.no(self.fits(n, bounds))))
            )
        if value.term is None:
            return self.true
        low = [] if bounds.low is None else [value.term >= bounds.low]
        return self.any(
            value.none, self.all(*low, *([] if bounds.high is None else [value.term <= bounds.high]))
        )

    @contextmanager
    def varying(self, terms: list[Term]) -> Iterator[None]:
        """Whatever is defined meanwhile may depend on these."""
        self._bound += terms
        try:
            yield
        finally:
            del self._bound[len(self._bound) - len(terms) :]

    @contextmanager
    def given(self, terms: list[Term]) -> Iterator[None]:
        """As `varying`, but z3 is told only about these very terms, which spares it a quantifier."""
        fixed = self._fixed
        self._fixed = fixed.union(each.get_id() for each in terms)
        try:
            with self.varying(terms):
                yield
        finally:
            self._fixed = fixed

    def exists(self, types: Sequence[Type], body: Callable[..., Formula]) -> Formula:
        """Variables are named by depth, so that none captures another, and like formulas are identical."""
        unknowns = [self.unknown(f"x {len(self._bound)} {n}", type) for n, type in enumerate(types)]
        values, terms = [value for value, _ in unknowns], [term for _, terms in unknowns for term in terms]
        with self.varying(terms):
            formula = self.all(*map(self.fits, values, types), body(*values))
        return z3.Exists(terms, formula) if terms and formula is not self.false else formula

    def defined(self, what: str, by: Formula, sort: Any, property: Callable[[Term], Formula]) -> Term:
        """A name for something that is known to exist, and that depends on no more than `by` does."""
        shape, terms = _shape(by, self._bound)
        name = self._defined.setdefault((what, sort.name(), shape), f"{what} {len(self._defined)}")
        term = self.apply(name, sort, *terms)
        key = name, *(each.decl().name() if each.get_id() in self._fixed else None for each in terms)
        if key not in self._described:
            self._described.add(key)
            self.assume(property(term))
        return term

    def same(self, one: Symbolic, other: Symbolic, type: Type) -> Formula:
        if one.none is self.true or other.none is self.true:
            return self.all(one.none, other.none)
        if not (item := t.item_of(type)):
            alike = self.equal(one.term, other.term)
        elif isinstance(one, Plain) or isinstance(other, Plain):  # which can only be none
            alike = self.false
        elif one.at and other.at:

            def differ(n: Plain) -> Formula:
                return self.all(
                    n.term >= 0, n.term < one.size, self.no(self.equal(one.at(n.term), other.at(n.term)))
                )

            alike = self.all(one.size == other.size, self.no(self.exists([t.INT], differ)))
        else:
            alike = self.no(self.exists([_kind(item)], lambda x: one.has(x.term) != other.has(x.term)))
        given = self.all(self.no(one.none), self.no(other.none), alike)
        return self.any(self.all(one.none, other.none), given)

    def either(self, test: Formula, one: Symbolic, other: Symbolic) -> Symbolic:
        none = self.choose(test, one.none, other.none)
        if isinstance(one, Plain) and isinstance(other, Plain):
            return Plain(none, self.choose(test, one.term, other.term))
        one, other = self.items(one), self.items(other)
        found = Items(none, lambda term: self.choose(test, one.has(term), other.has(term)))
        if one.at and other.at:
            found.size = self.choose(test, one.size, other.size)
            found.at = lambda n: self.choose(test, one.at(n), other.at(n))
        return found

    def items(self, value: Symbolic) -> Items:
        """A bare `none` is also an empty collection."""
        return value if isinstance(value, Items) else self.listing([], t.SeqOf(t.NOTHING), value.none)

    def flat(self, value: Symbolic, type: Type) -> list[Term]:
        """The value as arguments of a relation."""
        blank = z3.Const(f"blank {self.sort(type)}", self.sort(type))
        if isinstance(value, Plain):
            term = value.term
        elif (term := value.whole) is None:

            def names_it(name: Term) -> Formula:
                return self.same(self.value(name, value.none, type), value, type)

            term = self.defined("whole", names_it(blank), self.sort(type), names_it)
        if term is None or not isinstance(type, t.Maybe):
            return [blank if term is None else term] + [self.true] * isinstance(type, t.Maybe)
        return [self.choose(value.none, blank, term), value.none]

    @staticmethod
    def _joined(formulas: Sequence[Formula], neutral: Formula, decisive: Formula, join: Any) -> Formula:
        parts = [each for each in formulas if each is not neutral]
        if any(each is decisive for each in parts):
            return decisive
        return join(parts) if len(parts) > 1 else parts[0] if parts else neutral


def _shape(formula: Formula, variables: list[Term]) -> tuple[tuple[object, ...], list[Term]]:
    """What the formula says, whatever its variables are called; and those that it uses, in order."""
    free, used = {each.get_id() for each in variables}, list[Term]()
    places: dict[int, int] = {}
    parts: list[object] = []

    def visit(node: Term) -> int:
        if (key := node.get_id()) not in places:
            head: object
            if key in free:
                used.append(node)
                head = "free", node.sort().name()
            elif z3.is_var(node):
                head = "bound", z3.get_var_index(node), node.sort().name()
            elif z3.is_quantifier(node):
                head = node.is_forall(), *(node.var_sort(n).name() for n in range(node.num_vars()))
            elif z3.is_int_value(node):
                head = node.as_string()
            else:
                head = node.decl().kind(), node.decl().name(), node.sort().name()
            parts.append((head, *map(visit, node.children())))
            places[key] = len(parts)
        return places[key]

    visit(formula)
    return tuple(parts), used


def _kind(type: Type) -> Type:
    """The type without none and without bounds. Times and durations are integers here."""
    match type:
        case t.Maybe(item):
            return _kind(item)
        case t.SetOf(item):
            return t.SetOf(_kind(item))
        case t.SeqOf(item):
            return t.SeqOf(_kind(item))
        case t.Ints() | t.Time() | t.Duration():
            return t.INT
        case t.Sort() | t.Enum() | t.Bool() | t.Term() | t.Json() | t.Nothing():
            return type
        case _:
            assert_never(type)
