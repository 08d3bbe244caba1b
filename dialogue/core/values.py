"""Values as people write them, in moves, settings and snapshots: reading them, and writing them back."""

import json
import re
from collections.abc import Callable, Mapping
from decimal import Decimal
from functools import lru_cache
from typing import Any, TypeAlias, assert_never
from unicodedata import normalize

from msgspec import Struct

from dialogue.core import times
from dialogue.core import types as t
from dialogue.core.data import DECODER, RepeatedKey
from dialogue.core.errors import AmbiguousValue, BadValue
from dialogue.core.limits import DIGITS, NESTING
from dialogue.core.names import listed
from dialogue.core.notation import split_arguments
from dialogue.core.terms import read_term, write_term
from dialogue.core.types import Type, Value

Reader: TypeAlias = Callable[[Any], Value]

_NUMBER = re.compile(rf"[+-]?\d{{1,{DIGITS}}}([.,]\d{{0,{DIGITS}}})?([eE][+-]?\d{{1,3}})?")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([.,'’ \xa0\u202f])\d{3}(?:\1\d{3})*")
_ONE_NAME = re.compile(r"[^\[{,;][^,;]*")
_TOO_LARGE = 10**DIGITS
AS_THEY_ARE = t.Sort, t.Enum, t.Ints  # their values are JSON data already


class Spelling(Struct, frozen=True):
    """How the values of one scalar type are written outside the engine."""

    read: Reader  # turns what was written into a value, or raises BadValue
    write: Callable[[Value], Any] | None  # turns a value into JSON data; None if it is that already
    schema: Mapping[str, Any]  # the JSON Schema of that data
    samples: tuple[Any, ...]  # a few values as JSON data, for random players and for tests


@lru_cache(maxsize=1024)
def spelling(type: t.Scalar) -> Spelling:
    """The table of scalar types."""
    text = {"type": "string"}
    match type:
        case t.Sort():
            return Spelling(read_text, None, text, ("a", "b"))
        case t.Enum(_, values):
            return Spelling(lambda raw: _read_enum(raw, values), None, {**text, "enum": values}, values)
        case t.Ints(low, high):
            ends = {key: end for key, end in (("minimum", low), ("maximum", high)) if end is not None}
            samples = tuple(n for n in dict.fromkeys([0, 1, *ends.values()]) if type.admits(n))
            return Spelling(lambda raw: _read_int(raw, type), None, {"type": "integer", **ends}, samples)
        case t.Bool():
            return Spelling(_read_bool, None, {"type": "boolean"}, (False, True))
        case t.Time():
            return Spelling(times.read_time, times.write_time, text, ("2000-01-01T12:00:00Z",))
        case t.Duration():
            return Spelling(times.read_duration, times.write_duration, {"type": "number"}, (1, 60))
        case t.Term():
            return Spelling(lambda raw: read_term(read_text(raw)), write_term, text, ("p", "(not p)"))
        case t.Json():
            return Spelling(_read_json, json.loads, {}, (0, {"a": [True]}))
        case t.Nothing():
            return Spelling(read_text, None, text, ())
        case _:
            assert_never(type)


def absent(raw: object) -> bool:
    return raw is None or (isinstance(raw, str) and not raw.strip())


@lru_cache(maxsize=1024)
def reader(type: Type) -> Reader:
    """Turns what was written into a value of the type, or raises BadValue."""
    match type:
        case t.Maybe(item):
            read = reader(item)
            return lambda raw: None if absent(raw) else read(raw)
        case t.SetOf(item):
            return lambda raw: frozenset(
                _read_items(_listed(raw, item), reader(item), (list, tuple, set, frozenset))
            )
        case t.SeqOf(item):
            return lambda raw: tuple(_read_items(raw, reader(item), (list, tuple)))
    return spelling(type).read


def plain(value: Value, type: Type) -> Any:
    """The value as JSON data, which `reader(type)` reads back."""
    if value is None or type.__class__ in AS_THEY_ARE:
        return value
    write = _writer(type)
    return write(value) if write else value


@lru_cache(maxsize=1024)
def _writer(type: Type) -> Callable[[Value], Any] | None:
    match type:
        case t.Maybe(item):
            return _writer(item)
        case t.SetOf(item):
            return lambda items: [plain(each, item) for each in ordered(items)]
        case t.SeqOf(item):
            return lambda items: [plain(each, item) for each in items]
    return spelling(type).write


def json_schema(type: Type) -> dict[str, Any]:
    """A JSON Schema of what `plain` writes. The reader also takes other spellings, such as "12" for 12."""
    match type:
        case t.Maybe(item):
            return json_schema(item)
        case t.SetOf(item) | t.SeqOf(item):
            return {"type": "array", "items": json_schema(item)}
    # The caller may change what it gets, so it gets a copy.
    return {key: list(each) if key == "enum" else each for key, each in spelling(type).schema.items()}


def ordered(items: Any) -> list[Value]:
    """A set's items in an order that does not depend on hashing."""
    return sorted(items, key=lambda item: write_term(item) if isinstance(item, tuple) else item)


def read_text(raw: object) -> str:
    if isinstance(raw, str):
        if text := normalize("NFC", str.strip(raw)):
            return text
    elif type(raw) is int and abs(raw) < _TOO_LARGE:  # a table cannot tell 7 from "7"
        return str(raw)
    raise BadValue("must be text")


def _read_enum(raw: object, values: tuple[str, ...]) -> str:
    if isinstance(raw, str) and (text := normalize("NFC", raw.strip())) in values:
        return text
    raise BadValue(f"must be {listed(values)}")


def _read_int(raw: object, bounds: t.Ints) -> int:
    value = raw
    if isinstance(raw, str):
        text = raw.strip()
        if grouped := _GROUPED.fullmatch(text):
            if grouped[1] in ".," and text.count(grouped[1]) == 1:
                raise AmbiguousValue("may have decimals or thousands after its mark; write its digits alone")
            text = text.replace(grouped[1], "")
        if _NUMBER.fullmatch(text):
            number = Decimal(text.replace(",", "."))
            value = int(number) if number == int(number) else None
    elif isinstance(raw, float) and raw.is_integer() and abs(raw) <= 2**53:
        value = int(raw)
    if isinstance(value, bool) or not isinstance(value, int):
        raise BadValue("must be a whole number, in digits alone")
    if abs(value) >= _TOO_LARGE:
        raise BadValue(f"must have at most {DIGITS:,} digits")
    if not bounds.admits(value):
        limits = (("at least", bounds.low), ("at most", bounds.high))
        raise BadValue("must be " + " and ".join(f"{word} {n}" for word, n in limits if n is not None))
    return int(value)


def _read_bool(raw: object) -> bool:
    if isinstance(raw, str) and (word := raw.strip().casefold()) in ("true", "false"):
        return word == "true"
    if isinstance(raw, bool):
        return raw
    raise BadValue("must be true or false")


def _listed(raw: object, item: Type) -> object:
    """One agent's name stands for the set of it, as in a message. Text that may list several does not."""
    is_name = type(raw) is int or (isinstance(raw, str) and _ONE_NAME.fullmatch(raw.strip()))
    return [raw] if is_name and item == t.AGENT else raw


def _read_items(raw: Any, read: Reader, containers: tuple[type, ...]) -> list[Value]:
    if isinstance(raw, str) and (text := raw.strip())[:1] + text[-1:] in ("[]", "{}"):
        raw = _embedded_json(text)
        if not isinstance(raw, list):
            raw = [argument.value for argument in split_arguments(text[1:-1], plain=True)]
    if not isinstance(raw, containers):
        raise BadValue("must be a list, such as [a, b]")
    try:
        return [read(item) for item in raw]  # type: ignore[attr-defined]
    except BadValue as error:
        raise type(error)(f"has an item that {error}") from None


def _embedded_json(text: str) -> Any:
    """A table's cell holds a list or an object as its JSON text."""
    try:
        return DECODER.decode(text) if text.startswith(("[", "{")) else text
    except RepeatedKey as error:
        raise AmbiguousValue(str(error)) from None
    except ValueError:
        return text
    except RecursionError:
        raise BadValue(f"is nested more than {NESTING} deep") from None


def _read_json(raw: object) -> str:
    if absent(raw):
        raise BadValue("must be given")
    data = _embedded_json(read_text(raw)) if isinstance(raw, str) else raw
    try:
        return json.dumps(_canonical(data, NESTING), ensure_ascii=False, sort_keys=True, allow_nan=False)
    except BadValue:
        raise
    except (TypeError, ValueError):
        raise BadValue("must be JSON data") from None


def _canonical(data: Any, depth: int) -> Any:
    if depth < 0:
        raise BadValue(f"is nested more than {NESTING} deep")
    match data:
        case dict():
            return {normalize("NFC", key): _canonical(value, depth - 1) for key, value in data.items()}
        case list() | tuple():
            return [_canonical(item, depth - 1) for item in data]
        case str():
            return normalize("NFC", data)
        case float() if data.is_integer():
            return int(data)
    return data
