"""One finite instance of a protocol: the values that moves may offer, and that the state may keep.

Sorts have the sizes asked for. Integers, times, terms, sequences and ids have no end, so they are
bounded, and `bounds` says how. A legal move whose effects would pass a bound leaves the instance.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import combinations, product
from typing import assert_never

from msgspec import Struct

from dialogue.core import expressions as x
from dialogue.core import types as t
from dialogue.core.budget import TooLarge
from dialogue.core.expressions import Const, Expr, Local
from dialogue.core.names import counted
from dialogue.core.properties import is_universe
from dialogue.core.protocol import Assign
from dialogue.core.terms import write_term
from dialogue.core.types import Row, Type, Value
from dialogue.verify import requirements, samples
from dialogue.verify.actions import Action, among, every_item, occurs
from dialogue.verify.moves import Moves
from dialogue.verify.vocabulary import ARITHMETIC, Vocabulary

Sizes = Mapping[str, int | range]
_LARGEST = 100_000  # values of one type that are listed
_WIDE = 16  # integers, past which trying each is wasteful


class BoundedAction(Struct):
    """An action with what the instance adds to it."""

    action: Action
    domains: dict[Local, Sequence[Value]]
    possible: Expr
    sure: Expr
    inside: Expr  # its effects stay within the bounds


class Instance:
    """`margin` is how far the bounds that nobody asked for reach beyond what is mentioned."""

    def __init__(self, vocabulary: Vocabulary, sizes: Sizes, margin: int = 1, asked: bool = True) -> None:
        self.vocabulary, self.rules, self.start = vocabulary, vocabulary.rules, vocabulary.start
        self.given, self.margin = sizes, margin
        self.asked = set(sizes) if asked else set()  # what the user chose
        least = vocabulary.smallest()
        least["Agent"] = max(least["Agent"], 1 if self.start.participants else 2)
        least |= {"Move": least["Move"] + margin - 1} if "Move" in least else {}
        self.sizes = {name: self._size(name, size) for name, size in least.items()}
        longest = self._longest_mentioned()
        self.length = max(self._size("Seq", margin + 1 + longest), longest)
        self._values: dict[Type, Sequence[Value]] = {}

    def values(self, type: Type) -> Sequence[Value]:
        """What a parameter or a column of the type may be."""
        if type not in self._values:
            self._values[type] = self._listed(type)
        return self._values[type]

    def of(self, vocabulary: Vocabulary) -> "Instance":
        """The same sizes, for a slice of the protocol."""
        return Instance(vocabulary, self.given, self.margin, bool(self.asked))

    @property
    def has_chosen_bounds(self) -> bool:
        """Whether each bound is one that the user asked for."""
        return all(("Int" if ".." in name else name) in self.asked for name in self.bounds)

    @cached_property
    def settings(self) -> Expr:
        """What is open meets the requirements, and the start is within the bounds."""
        required = requirements.among_terms(self.rules, self.start, lambda: self.values(t.TERM))
        return x.all_of(required, *self._starts_fit)

    @cached_property
    def _starts_fit(self) -> list[Expr]:
        """For starting values that depend on what is open. A number's span is made wide enough instead."""
        computed = (
            (name, each) for name, each in self.start.variables.items() if not isinstance(each, Const)
        )
        tests = (
            self._fits(value, self.rules.variables[name].type, variable=True)
            for name, value in computed
            if not self._ends(value)
        )
        return [each for each in tests if each != x.TRUE]

    def _ends(self, number: Expr) -> tuple[int, ...]:
        """The least and the greatest that a starting value can be, if it is a number and that is plain."""
        match number:
            case Const(int(value), type) if isinstance(t.present(type), t.Ints):
                return value, value
            case x.Var(_, t.Ints() as type):
                offered = self.values(type)
                return (
                    (offered[0], offered[-1]) if isinstance(offered, range) else (min(offered), max(offered))
                )
            case x.Op("+" | "-" | "*" as sign, (left, right)):
                ends = [ARITHMETIC[sign](a, b) for a, b in product(self._ends(left), self._ends(right))]
            case x.If(_, then, otherwise) if self._ends(then) and self._ends(otherwise):
                ends = [*self._ends(then), *self._ends(otherwise)]
            case _:
                ends = []
        return (min(ends), max(ends)) if ends else ()

    @property
    def lacks_settings(self) -> bool:
        """Whether an open parameter or fact may have values that the instance lacks."""
        rules, names = self.rules, self.start.open(self.rules)
        parts = [rules.variables[name] for name in names if name in rules.variables]
        columns = [column for name in names if name in rules.stores for column in rules.stores[name].columns]
        types = [each.type for each in parts] + [each.type for each in columns]
        return bool(self._starts_fit) or any(map(self.is_bounded, types))

    def covers(self, other: "Instance") -> bool:
        is_as_large = all(n >= other.sizes.get(name, 0) for name, n in self.sizes.items())
        return is_as_large and self.margin >= other.margin

    def unnamed(self, sort: Type) -> Sequence[Value]:
        """The values that nothing tells apart."""
        return self.values(sort)[len(self.vocabulary.mentioned.get(sort, ())) :]

    def kept(self, type: Type) -> Sequence[Value]:
        """What a variable or a column of the type may be."""
        if not isinstance(numbers := t.present(type), t.Ints):
            return self.values(type)
        return [None] * (type != numbers) + _few(self.span(numbers), type)

    def rows(self, store: str) -> list[Row]:
        columns = [_few(self.values(each.type), each.type) for each in self.rules.stores[store].columns]
        return _few(product(*columns), store)

    def span(self, type: t.Ints) -> range:
        """What a variable of the type may be."""
        if type.low is not None and type.high is not None:
            return range(type.low, type.high + 1)
        offered = self.values(type)
        ends = [
            *((offered[0], offered[-1]) if isinstance(offered, range) else offered),
            *self.vocabulary.numbers,
            *(end for each in self.start.variables.values() for end in self._ends(each)),
        ]
        return _clipped(range(min(ends), max(ends) + 1), type)

    def is_bounded(self, type: Type) -> bool:
        """Whether the instance lacks values of the type, beyond what the sizes of the sorts account for."""
        match type:
            case t.Maybe(item) | t.SetOf(item):
                return self.is_bounded(item)
            case t.Ints(int(low), int(high)):
                return width(self.values(type)) <= high - low
            case t.Ints() | t.Time() | t.Duration() | t.Term() | t.Json() | t.SeqOf():
                return True
            case t.Sort():
                return type == t.MOVE
            case t.Enum() | t.Bool() | t.Nothing():
                return False
            case _:
                assert_never(type)

    @cached_property
    def bounds(self) -> dict[str, str]:
        found = {}
        for type in filter(self.is_bounded, self.vocabulary.types):
            if isinstance(t.present(type), t.SeqOf):
                found["Seq"] = f"at most {counted(self.length, 'item')}"
            if self.is_bounded(base := t.base(type)):
                found[str(base)] = _described(self.values(base), base)
        return found

    @cached_property
    def steps(self) -> list[BoundedAction]:
        return [self._step(action) for action in self.vocabulary.actions]

    def closed(self, condition: Expr) -> Expr:
        """The condition with this instance's values for `every Agent` and the like."""
        return x.rewrite(
            condition,
            lambda e: Const(frozenset(self.values(t.base(e.type))), e.type) if is_universe(e) else None,
        )

    def beyond(self, moves: Moves) -> Expr:
        """Holds at least wherever one of the moves is legal with a value that the instance lacks."""
        cases = []
        for step in self.steps:
            legal = step.sure if moves.sure else step.possible
            lacking = [each for each in step.action.locals if self._may_lack(each, legal)]
            if lacking and moves.has(step.action.name):
                vague = {each.name for each, v in step.domains.items() if each in lacking or width(v) > 1000}
                chosen = [(each, v) for each in step.domains for name, v in moves.values if each.name == name]
                tests = [*x.conjuncts(legal), *(x.equal(each, Const(v, each.type)) for each, v in chosen)]
                tests = [each for each in tests if vague.isdisjoint(x.free(each))]
                names = x.free(*tests)  # by name, since a test may give an optional local a narrower type
                used = [each for each in step.domains if each.name in names]
                cases.append(x.exists(used, x.all_of(*tests, *(among(e, step.domains[e]) for e in used))))
        return x.any_of(*cases)

    def _may_lack(self, local: Local, guard: Expr) -> bool:
        """Not if the guard takes its value from the state, all of whose values are on offer."""
        type = t.present(local.type)
        for test in x.conjuncts(guard):
            match test.body if isinstance(test, x.Exists) else test:
                case x.Holds(store, args):
                    columns = zip(args, self.rules.stores[store].columns, strict=True)
                    if any(arg == local and t.present(column.type) == type for arg, column in columns):
                        return False
                case x.Op("==", (left, right)) if local in (left, right):
                    other = right if left == local else left
                    whole = not isinstance(type, t.Ints) or self.span(type) == self.values(type)
                    if isinstance(other, x.Var) and t.present(other.type) == type and whole:
                        return False
        return local.name != "id" and self.is_bounded(local.type)

    def _size(self, name: str, otherwise: int) -> int:
        size = self.given.get(name)
        return size if isinstance(size, int) else otherwise

    def _longest_mentioned(self) -> int:
        values = self.start.values(self.rules)
        return max((len(v or ()) for v, type in values if isinstance(t.present(type), t.SeqOf)), default=0)

    def _listed(self, type: Type) -> Sequence[Value]:
        mentioned = list(self.vocabulary.mentioned.get(type, ()))
        match type:
            case t.Maybe(item):
                return [None, *_few(self.values(item), item)]
            case t.Sort(name):
                return mentioned + samples.names(
                    type, mentioned, (self.sizes.get(name) or self._size(name, 1)) - len(mentioned)
                )
            case t.Ints():
                return self._integers(type)
            case t.SetOf(item):
                items = _few(self.values(item), item)
                sets = (frozenset(some) for n in range(len(items) + 1) for some in combinations(items, n))
                return _few(sets, type)
            case t.SeqOf(item):
                items = _few(self.values(item), item)
                return _few((some for n in range(self.length + 1) for some in product(items, repeat=n)), type)
            case t.Duration():
                return samples.durations(mentioned, self._size("Duration", self.margin + 1) - 1)
            case t.Time():
                spans = self.vocabulary.mentioned.get(t.DURATION, ())
                return samples.times(
                    mentioned, samples.durations(spans, self._size("Time", self.margin + 1) - 1)
                )
            case t.Term():
                return samples.terms(self.vocabulary, self._size("Term", self.margin))
            case t.Json():
                return list(
                    dict.fromkeys([*mentioned, *map(str, range(self._size("Json", self.margin + 1)))])
                )
            case t.Enum() | t.Bool() | t.Nothing():
                return t.values_of(type, 0) or ()
            case _:
                assert_never(type)

    def _integers(self, type: t.Ints) -> Sequence[int]:
        asked, numbers = self.given.get("Int"), self.vocabulary.numbers
        if isinstance(asked, range) and (clipped := _clipped(asked, type)):
            mentioned = self.vocabulary.mentioned.get(t.INT, ()) if self.vocabulary.lists_integers else ()
            started = (v for v, each in self.vocabulary.started if isinstance(each, t.Ints))
            more = {v for v in started if v in mentioned and v not in clipped and type.admits(v)}
            return [*_few(clipped, type), *sorted(more)] if more else clipped
        whole = _clipped(range(min(numbers) - self.margin, max(numbers) + self.margin + 1), type)
        exact = type.low is not None and type.high is not None
        tried_singly = self.vocabulary.lists_integers or self.vocabulary.structured
        if tried_singly and width(whole) > (4 * _WIDE if exact else _WIDE):
            return [each for each in samples.around(numbers, self.margin) if type.admits(each)]
        return whole

    def _step(self, action: Action) -> BoundedAction:
        domains = {local: self.values(local.type) for local in action.locals}
        for local, values in domains.items():
            if isinstance(values, range) and values[0] < 0 and width(values) <= _WIDE:
                domains[local] = samples.around(values, 0)  # so that examples have plain numbers
        possible, sure = action.possible, action.punctual
        for local in action.locals:
            if (
                local.name == "id" and local.type == t.MOVE
            ):  # when the state has all of ours, there is another
                (spare,) = samples.names(t.MOVE, domains[local], 1)
                used = (occurs(Const(each, t.MOVE), self.rules) for each in self.unnamed(t.MOVE))
                last = x.implies(x.equal(local, Const(spare, t.MOVE)), x.all_of(*used))
                possible, sure = x.all_of(possible, last), x.all_of(sure, last)
                domains[local] = [*domains[local], spare]
        return BoundedAction(action, domains, possible, sure, x.all_of(*self._inside(action)))

    def _inside(self, action: Action) -> Iterator[Expr]:
        for n, effect in enumerate(action.effects):
            if isinstance(effect, Assign):
                later = (each for each in action.effects[n + 1 :] if isinstance(each, Assign))
                last = (x.negate(each.condition) for each in later if each.variable == effect.variable)
                fits = self._fits(effect.value, self.rules.variables[effect.variable].type, variable=True)
                yield x.implies(x.all_of(effect.condition, *last), fits)
            elif effect.kind == "add":
                columns = self.rules.stores[effect.store].columns
                fits = x.all_of(*(self._fits(v, c.type) for v, c in zip(effect.args, columns, strict=True)))
                yield x.negate(x.exists(effect.binders, x.all_of(effect.condition, x.negate(fits))))

    def _fits(self, value: Expr, type: Type, variable: bool = False) -> Expr:
        type, base = t.present(type), t.base(type)
        if not self.is_bounded(type):
            return x.TRUE
        if variable and isinstance(type, t.Ints):
            return x.fits(value, t.Maybe(t.Ints(self.span(type)[0], self.span(type)[-1])))
        if type == base:
            return x.implies(x.given(value), among(value, self.values(type)))
        short = x.at_most(x.Op("size", (value,), t.INT), x.integer(self.length))
        listed = every_item(value, self.values(base)) if self.is_bounded(base) else x.TRUE
        return x.implies(x.given(value), x.all_of(listed, short if isinstance(type, t.SeqOf) else x.TRUE))


def width(values: Sequence[Value]) -> int:
    """As `len`, which fails on a range that is longer than a machine word."""
    return max(0, values.stop - values.start) if isinstance(values, range) else len(values)


def _clipped(numbers: range, type: t.Ints) -> range:
    low = numbers.start if type.low is None else max(numbers.start, type.low)
    return range(low, numbers.stop if type.high is None else min(numbers.stop, type.high + 1))


def _few(values: Iterable[Value], type: Type | str) -> list[Value]:
    found = [value for value, _ in zip(values, range(_LARGEST + 1), strict=False)]
    if len(found) > _LARGEST:
        raise TooLarge(f"{type} has more than {_LARGEST:,} values here")
    return found


def _described(values: Sequence[Value], type: Type) -> str:
    if isinstance(values, range):
        return f"{values[0]}..{values[-1]}"
    if (isinstance(type, t.Ints) or type == t.TERM) and len(values) <= 12:
        return ", ".join(map(write_term, values) if type == t.TERM else map(str, sorted(values)))
    if type == t.MOVE:
        return counted(len(values), "id")
    return f"{len(values)} sample values" + ", no deeper than the spec's own" * (type == t.TERM)
