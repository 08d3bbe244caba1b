"""Logs of agent platforms: messages one after another, each on any number of lines."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import TypeAlias

from dialogue.core.limits import LINE_LENGTH
from dialogue.core.terms import Malformed, Unclosed
from dialogue.messages import jade, markup, reader
from dialogue.transcripts.records import Batch, ReadError, Record, Skip
from dialogue.transcripts.text import Chunk

Step: TypeAlias = Callable[[str, int, bool], tuple[Record | None, int]]
"""Reads one message, or what lies between two, and says where that ends. The flag says that no more comes."""


# Where the next message may begin, after one that cannot be read.
EXPRESSION_START = re.compile(r"^\((?!agent-identifier)[\w-]+\s+:", re.MULTILINE | re.IGNORECASE)
XML_START = re.compile(r"<(?:fipa-message|ACLMessage|message)[\s/>]")
_MOST_UNCLOSED = 20  # messages, each of which is read to the end of the file


def read(chunks: Iterable[Chunk], step: Step, message_start: re.Pattern[str], skip: Skip) -> Iterator[Batch]:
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
                    record, end = step(text, start, whole)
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


def expressions(dialects: reader.Dialects) -> Step:
    def step(text: str, start: int, whole: bool) -> tuple[Record | None, int]:
        if "jade" in dialects.likely and (usual := jade.read(text, start)):
            return usual
        end = reader.skip(text, start)
        return (None, end) if end > start else reader.read(text, start, dialects, whole)

    return step


def xml(text: str, start: int, _whole: bool) -> tuple[Record | None, int]:
    end = markup.skip(text, start)
    return (None, end) if end > start else markup.read(text, start)


def without_copied_deadlines(batches: Iterable[Batch], note: Callable[[str], object]) -> Iterator[Batch]:
    """SPADE's `make_reply` copies the `reply-by` that the reply is to meet."""
    given: dict[tuple[str, ...], str] = {}  # by conversation, sender and receiver
    for batch in batches:
        for record in (each for each in batch.records if "reply-by" in each):
            conversation, speaker, to = (str(record.get(name)) for name in ("conversation", "speaker", "to"))
            if given.get((conversation, to, speaker)) == record["reply-by"]:
                del record["reply-by"]
                note("a reply that repeats the reply-by that it was given sets no deadline")
            else:
                given[conversation, speaker, to] = record["reply-by"]
        yield batch


def without_repeats(batches: Iterable[Batch], note: Callable[[str], object]) -> Iterator[Batch]:
    """JADE's Sniffer saves a message to several receivers once for each of them."""
    last, owed = None, 0
    for batch in batches:
        records, lines = [], []
        for record, line in zip(batch.records, batch.lines, strict=True):
            if owed and record == last:
                owed -= 1
                note("a message that is repeated for each receiver counts once; --dialect fipa counts all")
                continue
            last, owed = (dict(record), len(to) - 1) if type(to := record.get("to")) is list else (None, 0)
            records.append(record)
            lines.append(line)
        yield Batch(records, lines)
