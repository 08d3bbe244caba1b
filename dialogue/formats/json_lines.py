"""JSON Lines: one object a line."""

import json
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

import msgspec

from dialogue.core.data import DECODER, RepeatedKey
from dialogue.core.errors import BadValue
from dialogue.formats.format import Format, Source, Target
from dialogue.formats.records import Batch, Record
from dialogue.formats.text import Chunk, by_line
from dialogue.referee.generation.packing import Packing

_decoder = lru_cache(maxsize=8)(msgspec.json.Decoder)
_TWO_OBJECTS = re.compile(r"\}[ \t]*\{")


def _recognises(source: Source) -> bool:
    first = source.head[0].strip()
    if not first.startswith(("{", "[")):
        return source.suffix in (".jsonl", ".ndjson")
    # The first line may be a damaged one, so the second counts too.
    has_lines = any(
        line.startswith("{") and line.rstrip().endswith("}") for line in (first, *source.head[1:2])
    )
    return first.startswith("{") and has_lines and source.suffix != ".json"


def _read(chunks: Iterable[Chunk], source: Source) -> Iterator[Batch]:
    """A chunk comes as structs if the source has a packing for all its fields, and otherwise as dicts."""
    source.tells_text_from_numbers = True
    for chunk in chunks:
        packed = source.packing
        yield (
            (packed and _at_once(chunk, packed))
            or _at_once(chunk, None)
            or by_line(chunk, _record, source.skip)
        )


def _at_once(chunk: Chunk, packing: Packing | None) -> Batch | None:
    """The quick way. It gives None wherever it might differ from reading each line alone."""
    # msgspec accepts two objects on one line. With a blank line too, counting the records would not show it.
    if _TWO_OBJECTS.search(chunk.text):
        return None
    try:
        records = _decoder(packing.struct if packing else dict).decode_lines(chunk.text)
        whole = records and len(records) == len(chunk.lines) and _has_every_key(records, chunk.text)
    except (msgspec.DecodeError, RecursionError, UnicodeError):
        return None
    return Batch(records, chunk.lines, packing) if whole else None


def _has_every_key(records: list[Any], text: str) -> bool:
    """msgspec keeps one value of a repeated key, so the records, written again, would have fewer colons."""
    if "\\" in text and ("\\u003a" in text or "\\u003A" in text):
        return False
    written = msgspec.json.encode(records)
    lost = text.count(":") - written.count(b":")
    # A struct is written without its nulls.
    return not lost or lost == text.count(":null") + text.count(": null") - written.count(b":null")


def _record(line: str) -> Record | None:
    if not (line := line.strip()):
        return None
    if not line.startswith("{"):
        raise BadValue("is not one object in { and }, as each line of JSON Lines must be")
    try:
        record: Record = DECODER.decode(line)  # it takes the NaN that Python writes, and places a fault
    except json.JSONDecodeError as error:
        raise BadValue(f"is not valid JSON: {error.msg} (column {error.colno})") from None
    except RepeatedKey:
        raise
    except (RecursionError, ValueError):
        raise BadValue("is nested too deeply, or has too long a number") from None
    return record


def write(records: Iterable[Record], _target: Target | None = None) -> Iterator[str]:
    for record in records:
        yield json.dumps(record, ensure_ascii=False) + "\n"


JSONL = Format("jsonl", _recognises, _read, write)
