"""A TRIPS facilitator's log: KQML in <R> when it receives a message, and in <S> each time it sends it on."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from decimal import Decimal

from dialogue.core.terms import Unclosed
from dialogue.formats import message_logs
from dialogue.formats.format import Format, Source
from dialogue.formats.records import Batch, Record
from dialogue.formats.text import Chunk
from dialogue.messages import reader

_START = re.compile(r"\s*<(?:[RS]\s+[TRS]|LOG\s+[A-Z]+)=")
_MESSAGE = re.compile(r"<[RS]\s+[TRS]=")
_TAG = re.compile(r"<(/?\w*)([^<>]*+)>")
_ATTRIBUTE = re.compile(r'\b(\w+)="([^"]+)"')
_ELAPSED = re.compile(r"(\d{1,9}):(\d\d):(\d\d(?:\.\d{1,9})?)")
_SENT = "sent on"  # no parameter's name has a space
_WAIT = 100  # messages, for one to be sent on


def _recognises(source: Source) -> bool:
    return bool(_START.match(source.head[0]))


def _read(chunks: Iterable[Chunk], source: Source) -> Iterator[Batch]:
    dialects = reader.dialects_for("kqml", source.dialect)

    def read_message(text: str, start: int, whole: bool) -> tuple[Record | None, int]:
        if (end := reader.skip(text, start)) > start:
            return None, end
        if not (tag := _TAG.match(text, start)):
            return reader.read(text, start, dialects, whole)
        if tag[1].upper() not in ("R", "S"):
            return None, tag.end()
        if (inside := reader.skip(text, tag.end())) == len(text):
            raise Unclosed("is missing after its tag", text, start)
        record, end = reader.read(text, inside, dialects, whole)
        return _tagged(record, tag), end

    return _joined(message_logs.read(chunks, read_message, _MESSAGE, source.skip))


def _tagged(record: Record, tag: re.Match[str]) -> Record:
    said = {name.upper(): value for name, value in _ATTRIBUTE.findall(tag[2])}
    if "S" in said:
        record.setdefault("speaker", said["S"])
    if "R" in said:
        record["to"] = said["R"]
    if elapsed := _ELAPSED.fullmatch(said.get("T", "")):
        hours, minutes, seconds = map(Decimal, elapsed.groups())
        record["time"] = f"{(hours * 60 + minutes) * 60 + seconds} s"
    elif "T" in said:
        record["time"] = said["T"]
    return record | {_SENT: tag[1].upper() == "S"}


def _joined(batches: Iterable[Batch]) -> Iterator[Batch]:
    """A message and its deliveries are one move."""
    waiting: deque[tuple[Record, int, object, list[str]]] = deque()

    def release(keep: int) -> Batch:
        ready = [waiting.popleft() for _ in range(len(waiting) - keep)]
        return Batch([each[0] for each in ready], [each[1] for each in ready])

    for batch in batches:
        for record, line in zip(batch.records, batch.lines, strict=True):
            sent, to = record.pop(_SENT, False) and "to" in record, record.get("to", "")
            key = [record.get(name, "") for name in ("locution", "content", "reply-with", "in-reply-to")]
            key.append(record.get("speaker", "").upper())
            for first, _, same, reached in waiting if sent else ():
                if same == key and to not in reached:
                    reached.append(to)
                    first["to"] = reached if len(reached) > 1 else to
                    break
            else:
                waiting.append((record, line, key, [to] if sent else []))
                if len(waiting) > _WAIT:
                    yield release(_WAIT)
    yield release(0)


TRIPS = Format("trips", _recognises, _read, of_messages=True)
