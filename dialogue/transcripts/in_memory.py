"""Moves that a program has in hand, as if they had been read from a file with one on each line."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import timedelta
from typing import Any

import msgspec

from dialogue import messages
from dialogue.core.errors import BadValue
from dialogue.formats.records import Batch, ReadError, Record, Skip

_BATCH = 1000  # moves


class MovesInMemory:
    def __init__(self, moves: Iterable[Any]) -> None:
        self._moves = moves
        self.has_messages = False  # some of those read so far are an agent platform's

    def read(self, dialect: str | None, skip: Skip) -> Iterator[Batch]:
        """Each move is copied as it is drawn, since a generator may go on to change it."""
        records: list[Record] = []
        lines: list[int] = []
        try:
            for line, move in enumerate(self._moves, 1):
                self.has_messages |= not isinstance(move, Mapping)
                try:
                    records.append(_copied(move, dialect, line))
                    lines.append(line)
                except ReadError as error:
                    skip(error)
                if line % _BATCH == 0:
                    yield Batch(records, lines)
                    records, lines = [], []
        except OSError:  # as for a file, what was read until then is still checked
            yield Batch(records, lines)
            raise
        yield Batch(records, lines)


def _copied(move: Any, dialect: str | None, line: int) -> Record:
    try:
        record = dict(move) if isinstance(move, Mapping) else messages.as_move(move, dialect=dialect)
        copy: Record = msgspec.to_builtins(record, builtin_types=[timedelta], str_keys=True, enc_hook=str)
        return copy
    except BadValue as error:
        raise ReadError(line, str(error)) from None
    except (TypeError, RecursionError):
        raise ReadError(line, "this move is not JSON data with text for its names") from None
