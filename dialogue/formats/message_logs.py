"""Logs of agent platforms: messages one after another, each on any number of lines."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import TypeAlias

from dialogue.core.errors import BadValue
from dialogue.core.limits import LINE_LENGTH
from dialogue.core.terms import Malformed, Unclosed
from dialogue.formats.format import Target
from dialogue.formats.records import Batch, ReadError, Record, Skip
from dialogue.formats.scalars import Scalars
from dialogue.formats.text import Chunk

ReadMessage: TypeAlias = Callable[[str, int, bool], tuple[Record | None, int]]
"""Reads one message, or what lies between two, and says where that ends. The flag says that no more comes."""

_MOST_UNCLOSED = 20  # messages, each of which is read to the end of the file


def read(
    chunks: Iterable[Chunk], read_message: ReadMessage, message_start: re.Pattern[str], skip: Skip
) -> Iterator[Batch]:
    """After a message that cannot be read, it goes on at the next `message_start`."""
    text, start, line, wanted = "", 0, 1, 0  # `line` is the one that `start` is on
    lost, unclosed = False, 0  # `lost` in a message that cannot be read
    for chunk in chain(chunks, [None]):
        text += chunk.text if chunk else ""
        if chunk and len(text) < wanted:
            continue
        records: list[Record] = []
        lines: list[int] = []
        wanted, size = 0, len(text)
        while start < size:
            whole = not chunk or size - start > LINE_LENGTH
            record, end = None, start + 1
            try:
                if lost:
                    found = message_start.search(text, start)
                    end, lost = found.start() if found else size, not found
                else:
                    record, end = read_message(text, start, whole)
            except Malformed as fault:
                if isinstance(fault, Unclosed) and not whole:
                    wanted = 2 * (size - start)  # so that a long message is not read again for every chunk
                    break
                unclosed += isinstance(fault, Unclosed)
                limit = f" within {LINE_LENGTH:,} characters" if chunk and isinstance(fault, Unclosed) else ""
                place = line + fault.line - 1 - text.count("\n", 0, start)
                error = ReadError(place, f"this message {fault.cause}{limit} (column {fault.column})")
                if unclosed > _MOST_UNCLOSED or limit:
                    yield Batch(records, lines)
                    raise error from None
                skip(error)
                lost = True
            if record is not None:
                records.append(record)
                lines.append(line)
            line += text.count("\n", start, end)
            start = end
        yield Batch(records, lines)
        kept = text.rfind("\n", 0, start) + 1  # whole lines, for the sake of columns
        text, start = text[kept:], start - kept


def write(
    message: Callable[[Record], str], format: str, moves: Iterable[Record], target: Target
) -> Iterator[str]:
    scalars = Scalars(target)
    for move in moves:
        scalars.note(move)
        if name := scalars.clash:
            raise BadValue(f'{name} has a value both as text and not, as "1" and 1; {format} has only text')
        yield message(move)
