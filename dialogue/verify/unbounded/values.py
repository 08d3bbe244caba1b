"""The core's values for z3, in a form that a model spells out in full.

The prover's logic says only what is true of all values, so its models may not be real. Here a term is an
algebraic datatype, text is a number, and a collection is a list of the items that it may have.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from typing import Any, TypeAlias, assert_never

import z3
from msgspec import Struct

from dialogue.core import expressions as x
from dialogue.core import types as t
from dialogue.core.terms import parts
from dialogue.core.times import SECOND
from dialogue.core.types import Type, Value
from dialogue.core.values import ordered
from dialogue.verify import samples
from dialogue.verify.vocabulary import Vocabulary

Formula: TypeAlias = Any  # z3's, or a plain bool
Term: TypeAlias = Any  # z3's, a plain int or bool, or None for a value that can only be none
ITEMS = 3  # the most in a collection that a move or the setting gives
_TIMES = range(946_728_000 * SECOND, 4_000_000_000 * SECOND)
_DURATIONS = range(-(10**9) * SECOND, 10**9 * SECOND)


class Scalar(Struct):
    none: Formula
    term: Term


class Items(Struct):
    """A set's items may occur twice. A sequence has a `size`, and its first so many items."""

    none: Formula
    items: list[tuple[Formula, Term]]  # each with the condition that it is there
    size: Term = None


Symbolic: TypeAlias = Any  # a Scalar or Items


def every(formulas: Iterable[Formula]) -> Formula:
    return _joined(formulas, True, z3.And)


def some(formulas: Iterable[Formula]) -> Formula:
    return _joined(formulas, False, z3.Or)


def both(*formulas: Formula) -> Formula:
    return every(formulas)


def either(*formulas: Formula) -> Formula:
    return some(formulas)


def no(formula: Formula) -> Formula:
    return not formula if isinstance(formula, bool) else z3.Not(formula)


def choose(test: Formula, then: Term, otherwise: Term) -> Term:
    if then is None or otherwise is None:
        return otherwise if then is None else then
    if isinstance(test, bool) or then is otherwise:
        return otherwise if test is False else then
    return z3.If(test, then, otherwise, test.ctx)


def equal(one: Term, other: Term) -> Formula:
    return False if one is None or other is None else one is other or one == other


def items_of(value: Symbolic) -> Items:
    """A bare `none` is also an empty collection."""
    return value if isinstance(value, Items) else Items(value.none, [], 0)


def sequence(none: Formula, size: Term, terms: Sequence[Term]) -> Items:
    return Items(none, [(n < size, term) for n, term in enumerate(terms)], size)


def has(items: Items, term: Term) -> Formula:
    return some(both(there, equal(term, each)) for there, each in items.items)


def at(items: Items, place: Term) -> Term:
    found = None
    for n, (_, term) in enumerate(items.items):
        found = choose(place == n, term, found)
    return found


def same(one: Symbolic, other: Symbolic) -> Formula:
    if isinstance(one, Scalar) and isinstance(other, Scalar):
        alike = equal(one.term, other.term)
    elif (one := items_of(one)).size is not None and (other := items_of(other)).size is not None:
        pairs = zip(one.items, other.items, strict=False)
        alike = both(
            one.size == other.size, *(either(no(there), equal(a, b)) for (there, a), (_, b) in pairs)
        )
    else:
        sides = (one, items_of(other)), (items_of(other), one)
        alike = every(either(no(there), has(b, each)) for a, b in sides for there, each in a.items)
    return either(both(one.none, other.none), both(no(one.none), no(other.none), alike))


def one_of(test: Formula, one: Symbolic, other: Symbolic) -> Symbolic:
    if isinstance(test, bool) or one is other:
        return other if test is False else one
    none = choose(test, one.none, other.none)
    if isinstance(one, Scalar) and isinstance(other, Scalar):
        return Scalar(none, choose(test, one.term, other.term))
    one, other = items_of(one), items_of(other)
    if one.size is not None and other.size is not None:
        length = max(len(one.items), len(other.items))
        terms = [choose(test, at(one, n), at(other, n)) for n in range(length)]
        return sequence(none, choose(test, one.size, other.size), terms)
    # A set is mostly the old one with a few items more, so items that are the same term are kept once.
    merged: dict[int, tuple[Formula, Term]] = {}
    for side, items in (test, one.items), (no(test), other.items):
        for there, term in items:
            before = merged[id(term)][0] if id(term) in merged else False
            merged[id(term)] = either(before, both(side, there)), term
    return Items(none, list(merged.values()))


def _joined(formulas: Iterable[Formula], neutral: bool, join: Any) -> Formula:
    parts = []
    for each in formulas:
        if each is (not neutral):
            return each
        if each is not neutral:
            parts.append(each)
    return join(parts) if len(parts) > 1 else parts[0] if parts else neutral


class Domains:
    """Makes constants and unknown values. Each text has a code from 0 up, and those named come first."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.context = z3.Context()
        z3.Z3_enable_concurrent_dec_ref(self.context.ref())  # any thread may collect our garbage
        self._serial = count()
        self.named: dict[Type, list[Value]] = {
            type: list(each) for type, each in vocabulary.mentioned.items()
        }
        terms = [part for term in self.named.get(t.TERM, ()) for part in parts(term)]
        self.named[t.TERM] = list(dict.fromkeys(each for each in terms if isinstance(each, str)))
        self.sizes = {
            sort: z3.Int(f"the number of {sort}", self.context) for sort in vocabulary.sorts if sort != t.MOVE
        }
        arities = [*_arities(vocabulary), *(len(each) for each in terms if isinstance(each, tuple))]
        self.arities = sorted({0, 1, 2, *arities})
        datatype = z3.Datatype("Term", self.context)
        datatype.declare("atom", ("code", z3.IntSort(self.context)))
        for arity in self.arities:
            datatype.declare(f"list{arity}", *((f"part{n}of{arity}", datatype) for n in range(arity)))
        self._terms = datatype.create()

    def constant(self, value: Value, type: Type) -> Symbolic:
        if item := t.item_of(type):
            values = ordered(value) if isinstance(value, frozenset) else value or ()
            items = [(True, self.constant(each, item).term) for each in values]
            return Items(value is None, items, len(items) if isinstance(t.present(type), t.SeqOf) else None)
        if value is None or isinstance(value, int):
            return Scalar(value is None, value)
        if isinstance(value, tuple):
            return Scalar(False, self.compound([self.constant(each, type).term for each in value]))
        base = t.present(type)
        names = list(base.values) if isinstance(base, t.Enum) else self.named.setdefault(base, [])
        if value not in names:
            names.append(value)
        code = names.index(value)
        return Scalar(False, self._terms.atom(code) if base == t.TERM else code)

    def unknown(self, type: Type, made: list[Term], limits: list[Formula]) -> Symbolic:
        """Any value of the type. Adds its constants to `made`, and what they must satisfy to `limits`."""
        none = self.fresh(z3.BoolSort(self.context), made) if isinstance(type, t.Maybe) else False
        if not (item := t.item_of(type)):
            return Scalar(none, self._scalar(t.present(type), made, limits))
        size = self.fresh(z3.IntSort(self.context), made)
        limits += size >= 0, size <= choose(none, 0, ITEMS)
        found = sequence(none, size, [self._scalar(item, made, limits) for _ in range(ITEMS)])
        return found if isinstance(t.present(type), t.SeqOf) else Items(none, found.items)

    def fresh(self, sort: Any, made: list[Term]) -> Term:
        made.append(z3.Const(f"unknown {next(self._serial)}", sort))
        return made[-1]

    def compound(self, items: Sequence[Term]) -> Term:
        blank = self._terms.list0
        return (
            getattr(self._terms, f"list{len(items)}")(*(blank if e is None else e for e in items))
            if items
            else blank
        )

    def arity(self, term: Term) -> Term:
        found = -1
        for arity in self.arities:
            found = choose(getattr(self._terms, f"is_list{arity}")(term), arity, found)
        return found

    def part(self, term: Term, place: int) -> Term:
        found = self.compound([])
        for arity in (each for each in self.arities if each > place):
            is_so_long = getattr(self._terms, f"is_list{arity}")(term)
            found = choose(is_so_long, getattr(self._terms, f"part{place}of{arity}")(term), found)
        return found

    def _scalar(self, type: Type, made: list[Term], limits: list[Formula]) -> Term:
        match type:
            case t.Bool():
                return self.fresh(z3.BoolSort(self.context), made)
            case t.Term():
                return self.fresh(self._terms, made)
            case t.Ints(low, high):
                return self._integer(low, high, made, limits)
            case t.Enum(_, values):
                return self._integer(0, len(values) - 1, made, limits)
            case t.Sort() if type in self.sizes:
                return self._integer(0, self.sizes[type] - 1, made, limits)
            case t.Sort() | t.Json() | t.Nothing():
                return self._integer(0, None, made, limits)
            case t.Time():
                return self._integer(*self._widened(_TIMES, type), made, limits)
            case t.Duration():
                return self._integer(*self._widened(_DURATIONS, type), made, limits)
            case t.SetOf() | t.SeqOf() | t.Maybe():
                raise AssertionError(f"{type} cannot be the item of a collection")
            case _:
                assert_never(type)

    def _integer(self, low: Term, high: Term, made: list[Term], limits: list[Formula]) -> Term:
        term = self.fresh(z3.IntSort(self.context), made)
        if low is not None:
            limits.append(term >= low)
        if high is not None:
            limits.append(term <= high)
        return term

    def _widened(self, usual: range, type: Type) -> tuple[int, int]:
        """Bounds that also reach well beyond each time or duration that the spec names."""
        named = self.named.get(type, [])
        low = min([usual.start, *(each + _DURATIONS.start for each in named)])
        high = max([usual.stop, *(each + _DURATIONS.stop for each in named)])
        return low, high


class Reader:
    """Reads values from a model. What the spec does not name is called a, b, c in the order of reading."""

    def __init__(self, domains: Domains, model: z3.ModelRef) -> None:
        self._domains, self._model = domains, model
        self._names: dict[Type, dict[int, str]] = {}

    def truth(self, formula: Formula) -> bool:
        return formula if isinstance(formula, bool) else z3.is_true(self._model.eval(formula, True))

    def number(self, term: Term) -> int:
        return term if isinstance(term, int) else int(self._model.eval(term, True).as_long())

    def value(self, value: Symbolic, type: Type) -> Value:
        if self.truth(value.none):
            return None
        if item := t.item_of(type):
            items = [self._scalar(term, item) for there, term in value.items if self.truth(there)]
            return tuple(items) if isinstance(t.present(type), t.SeqOf) else frozenset(items)
        return self._scalar(value.term, t.present(type))

    def _scalar(self, term: Term, type: Type) -> Value:
        match type:
            case t.Bool():
                return self.truth(term)
            case t.Term():
                found = self._model.eval(term, True)
                if found.decl().name() == "atom":
                    return self._text(self.number(found.arg(0)), type)
                return tuple(self._scalar(each, type) for each in found.children())
            case t.Enum(_, values):
                return values[self.number(term)]
            case t.Sort() | t.Json():
                return self._text(self.number(term), type)
            case t.Ints() | t.Time() | t.Duration() | t.Nothing():
                return self.number(term)
            case t.SetOf() | t.SeqOf() | t.Maybe():
                raise AssertionError(f"{type} cannot be the item of a collection")
            case _:
                assert_never(type)

    def _text(self, code: int, type: Type) -> Value:
        named, given = self._domains.named.get(type, []), self._names.setdefault(type, {})
        if 0 <= code < len(named):
            return named[code]
        if code not in given:
            taken = [*named, *given.values()]
            numerals = (str(n) for n in count() if str(n) not in taken)
            given[code] = next(numerals) if type == t.JSON else samples.names(type, taken, 1)[0]
        return given[code]


def _arities(vocabulary: Vocabulary) -> Iterator[int]:
    """Of the terms that the spec builds, or tests for."""
    required = (each.condition for each in vocabulary.rules.requirements)
    for node in x.walk(*vocabulary.conditions, *vocabulary.start.variables.values(), *required):
        match node:
            case x.Op("list", items):
                yield len(items)
            case x.Op("==", (x.Op("arity"), x.Const(arity))) if arity >= 0:
                yield arity
