"""The types of the core, and the Python values that stand for them.

Every value is hashable, so that any of them can sit in a store:

    Sort, Enum   str, trimmed and in NFC        Term    str, or a tuple of terms
    Ints         int                            Json    its canonical JSON text
    Bool         bool                           SetOf   frozenset
    Time         int, microseconds since 1970   SeqOf   tuple
    Duration     int, microseconds              Maybe   None, or a value

`Type` is a closed union. Whatever must treat each type in its own way matches on it and ends with
`assert_never`, so that mypy names every place that a new type has yet to reach.
"""

from collections.abc import Sequence
from typing import Any, TypeAlias, assert_never

from msgspec import Struct

Value: TypeAlias = Any
Row: TypeAlias = tuple[Value, ...]


class Sort(Struct, frozen=True):
    """Opaque text: two values are the same or they differ, and no rule can look inside."""

    name: str

    def __str__(self) -> str:
        return self.name


class Enum(Struct, frozen=True):
    name: str
    values: tuple[str, ...]

    def __str__(self) -> str:
        return self.name


class Ints(Struct, frozen=True):
    """The integers from `low` to `high`, both included. None means that there is no such bound."""

    low: int | None = None
    high: int | None = None

    def __str__(self) -> str:
        if self.low is None and self.high is None:
            return "Int"
        return "..".join("" if bound is None else str(bound) for bound in (self.low, self.high))

    def admits(self, value: int) -> bool:
        return (self.low is None or self.low <= value) and (self.high is None or value <= self.high)


class _Primitive(Struct, frozen=True):
    """A type that takes no arguments. A spec calls it by the name of its class."""

    def __str__(self) -> str:
        return self.__class__.__name__


class Bool(_Primitive, frozen=True):
    """True or false."""


class Time(_Primitive, frozen=True):
    """An instant."""


class Duration(_Primitive, frozen=True):
    """The difference between two instants."""


class Term(_Primitive, frozen=True):
    """An S-expression, which rules can build and take apart."""


class Json(_Primitive, frozen=True):
    """Any JSON data. Rules can only compare it for equality."""


class Nothing(Struct, frozen=True):
    """It has no value, and so fits any type. `{}` is a `SetOf` it, and `none` is a `Maybe` of it."""

    def __str__(self) -> str:
        return "nothing"


class SetOf(Struct, frozen=True):
    item: "Type"

    def __str__(self) -> str:
        return f"Set[{self.item}]"


class SeqOf(Struct, frozen=True):
    item: "Type"

    def __str__(self) -> str:
        return f"Seq[{self.item}]"


class Maybe(Struct, frozen=True):
    """A value of `item`, or none. The item is never itself a `Maybe`."""

    item: "Type"

    def __str__(self) -> str:
        return f"{self.item}?"


Scalar: TypeAlias = Sort | Enum | Ints | Bool | Time | Duration | Term | Json | Nothing
Type: TypeAlias = Scalar | SetOf | SeqOf | Maybe

AGENT, TEXT, MOVE = Sort("Agent"), Sort("Text"), Sort("Move")
INT = Ints()
BOOL: Type = Bool()
TIME: Type = Time()
DURATION: Type = Duration()
TERM: Type = Term()
JSON: Type = Json()
NOTHING: Type = Nothing()

BUILT_IN: dict[str, Type] = {
    str(type): type for type in (AGENT, TEXT, MOVE, INT, BOOL, TIME, DURATION, TERM, JSON)
}
"""The types that a spec can name without declaring them."""


def present(type: Type) -> Type:
    """The type without its `none`."""
    return type.item if isinstance(type, Maybe) else type


def maybe(type: Type) -> Maybe:
    return Maybe(present(type))


def item_of(type: Type) -> Type | None:
    """The type of a collection's items, or None if the type is not a collection."""
    type = present(type)
    return type.item if isinstance(type, SetOf | SeqOf) else None


def base(type: Type) -> Type:
    """The type of a collection's items. For any other type, it is the type without its `none`."""
    return item_of(type) or present(type)


def agents_in(value: Value, type: Type) -> Sequence[str]:
    """The agents that a value names: itself, or its items."""
    if value is None:
        return ()
    if present(type) == AGENT:
        return [value]
    return list(value) if item_of(type) == AGENT else ()


def join(one: Type, other: Type) -> Type | None:
    """A type that has the values of both, if they are of one kind."""
    if one == other or other == NOTHING:
        return one
    if one == NOTHING:
        return other
    match one, other:
        case (Maybe(), _) | (_, Maybe()):
            item = join(present(one), present(other))
            return Maybe(item) if item else None
        case Ints(low, high), Ints(other_low, other_high):
            least = None if low is None or other_low is None else min(low, other_low)
            greatest = None if high is None or other_high is None else max(high, other_high)
            return Ints(least, greatest)
        case SetOf(left), SetOf(right):
            item = join(left, right)
            return SetOf(item) if item else None
        case SeqOf(left), SeqOf(right):
            item = join(left, right)
            return SeqOf(item) if item else None
    return None


def values_of(type: Type, most: int) -> Sequence[Value] | None:
    """All the values of a type that is small enough to list. A range may have at most `most` of them."""
    match type:
        case Bool():
            return False, True
        case Enum(_, values):
            return values
        case Ints(low, high):
            if low is None or high is None or high - low >= most:
                return None
            return range(low, high + 1)
        case Maybe(item):
            inner = values_of(item, most)
            return None if inner is None else (*inner, None)
        case Sort() | Time() | Duration() | Term() | Json() | Nothing() | SetOf() | SeqOf():
            return None
        case _:
            assert_never(type)
