"""Fields that look as if they held a move's conversation or its time, under another name."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

from dialogue.core.names import fold, misspells

_CONVERSATION = re.compile(
    r"(conv(ersation|o)?|dialog(ue)?|thread|session|chat|discussion|negotiation|debate|episode|game|trace|run)"
    r"(id|uuid|key|no|nr|num|number|name|idx|index)?|(context|task|room|channel|correlation|case|ticket)id"
)
_EVENT = (
    "sent|send|sending|created?|creation|received?|posted|logged|log|event|msg|message|occurred|start(ed)?"
)
_TIME = re.compile(
    rf"(x|unix|epoch|utc|local|iso|{_EVENT})*(time|timestamp|tstamp|stamp|ts|date|datetime|epoch)"
    rf"(utc|local|iso|unix|epoch|s|secs?|seconds|ms|millis|milliseconds|us|micros|ns|nanos?|sent|created)*"
    rf"|({_EVENT})(at|on)"
)
_PERHAPS_TIME = re.compile(
    r"t|at|when|sent|created|received|posted|logged|clock|hour|day|datum|(uhr)?zeit|fecha|hora|heure|időpont|idő"
)
_DEADLINE = re.compile(r"deadline|due|expir|until|valid|timeout|(reply|respond|answer|pay|complete)by")
_WORD = r"(?:[A-Za-z]{3,9}\.?,? )"
_HAS_CLOCK = re.compile(
    rf"{_WORD}{{0,2}}[\d ,/.-]{{1,12}}{_WORD}?[\d ,]{{0,6}}[T ]\d\d?:\d\d[\w :.,+-]{{0,30}}"
)
_TIME_OF_DAY = re.compile(r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)? ?(?:[AaPp][Mm])? ?(?:Z|UTC|[+-]\d\d:?\d\d)?")
_DEPTH = 3


def conversations(record: Mapping[str, Any]) -> Iterator[str]:
    """The paths in the record that may be its conversation."""
    for path, name, value in _fields(record, _DEPTH):
        if names_conversation(name):
            if not isinstance(value, dict):
                yield path
            elif "id" in value:
                yield f"{path}.id"


def times(record: Mapping[str, Any]) -> Iterator[str]:
    """The paths in the record that may say when it was made, by their names or by their values."""
    for path, name, value in _fields(record, _DEPTH):
        if value is None or isinstance(value, bool):
            continue
        key, text = _squeezed(name), str(value).strip()
        is_named = _TIME.fullmatch(key) or (_PERHAPS_TIME.fullmatch(key) and re.search(r"\d", text[:20]))
        is_dated = isinstance(value, str) and _HAS_CLOCK.fullmatch(text) and not _DEADLINE.search(key)
        if text and (is_named or is_dated):
            yield path


def is_time_of_day(value: Any) -> bool:
    return isinstance(value, str) and bool(_TIME_OF_DAY.fullmatch(value.strip()))


def names_conversation(name: str) -> bool:
    return bool(_CONVERSATION.fullmatch(_squeezed(name))) or misspells(name, "conversation")


def _fields(record: Mapping[str, Any], depth: int, prefix: str = "") -> Iterator[tuple[str, str, Any]]:
    for name, value in record.items():
        yield prefix + name, name, value
        if depth and isinstance(value, dict):
            yield from _fields(value, depth - 1, f"{prefix}{name}.")


@lru_cache(maxsize=1024)
def _squeezed(name: str) -> str:
    return re.sub(r"[\W_]", "", fold(name))
