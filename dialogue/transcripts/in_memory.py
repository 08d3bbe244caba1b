"""Moves that a program has in hand, as if they had been read from a file with one on each line."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import timedelta
from itertools import islice
from typing import Any

import msgspec

from dialogue import messages
from dialogue.core.errors import BadValue
from dialogue.formats.records import Batch, ReadError, Record, Skip

_BATCH = 1000  # moves


def read(moves: Iterable[Any], skip: Skip) -> Iterator[Batch]:
    numbered = enumerate(moves, 1)
    while some := list(islice(numbered, _BATCH)):
        yield Batch([move for _, move in some], [line for line, _ in some]).changed(_copied, skip)


def _copied(move: Any, line: int) -> list[Record]:
    """The caller's own move is never changed."""
    try:
        record = dict(move) if isinstance(move, Mapping) else messages.as_move(move)
        return [msgspec.to_builtins(record, builtin_types=[timedelta], str_keys=True, enc_hook=str)]
    except BadValue as error:
        raise ReadError(line, str(error)) from None
    except (TypeError, RecursionError):
        raise ReadError(line, "this move is not JSON data with text for its names") from None
