"""A JSON array of objects, or objects one after another on any number of lines. Read as it arrives."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain

from dialogue.core.data import DECODER, RepeatedKey
from dialogue.core.limits import LINE_LENGTH
from dialogue.formats import json_lines
from dialogue.formats.format import Format, Source, Target
from dialogue.formats.records import Batch, ReadError, Record
from dialogue.formats.text import Chunk

_SPACE = re.compile(r"\s*")
_AFTER = {
    ("outside", "["): "first",
    ("outside", "{"): "outside",
    ("first", "{"): "item",
    ("first", "]"): "outside",
    ("item", ","): "comma",
    ("item", "]"): "outside",
    ("comma", "{"): "item",
    ("comma", "]"): "outside",
}
_EXPECTED = {
    "outside": "a move in { and }, or an array of moves",
    "first": "a move in { and }",
    "comma": "a move in { and }",
    "item": "a comma or ]",
}


def _recognises(source: Source) -> bool:
    first = source.head[0].strip()
    is_array = first.startswith("[") and first[1:].lstrip()[:1] in ("", "{", "]")
    return first.startswith("{") or is_array or source.suffix in (".json", ".jsonl", ".ndjson")


def _read(chunks: Iterable[Chunk], source: Source) -> Iterator[Batch]:
    """After a fault, it goes on at the next line that starts as the first record's did, if that is known."""
    source.tells_text_from_numbers = True
    state, text, line, wanted, last = "outside", "", 0, 0, 1
    opening: str | None = None  # a line break, the first record's indentation and its brace; or ""
    lost = False  # in a record that cannot be read
    for lines, more, _ in chain(chunks, [Chunk(range(1, 1), "")]):
        text, line = text + more, line or lines.start
        last = lines.stop - more.endswith("\n") if more else last
        if more and len(text) < wanted:
            continue
        records: list[Record] = []
        numbers: list[int] = []
        at = counted = wanted = 0
        while True:
            if lost and opening:
                if (found := text.find(opening, at)) < 0:
                    at = max(at, len(text) - len(opening))
                    break
                at, lost, state = found, False, "outside" if state == "outside" else "comma"
            if (at := _SPACE.match(text, at).end()) == len(text):  # type: ignore[union-attr]
                break
            line, counted = line + text.count("\n", counted, at), at
            if opening is None and text[at] == "{":
                before = text[text.rfind("\n", 0, at) + 1 : at]
                opening = "" if before.strip() else f"\n{before}{{"
            try:
                if (following := _AFTER.get((state, text[at]))) is None:
                    raise ReadError(line, f"this is not valid JSON: expected {_EXPECTED[state]}")
                if text[at] != "{":
                    state, at = following, at + 1
                elif decoded := _record(text, at, line, is_whole=not more):
                    records.append(decoded[0])
                    numbers.append(line)
                    state, at = following, decoded[1]
                else:
                    wanted = 2 * (len(text) - at)  # waiting for twice as much keeps the work linear
                    break
            except ReadError as error:
                if not opening:
                    yield Batch(records, numbers)
                    raise
                source.skip(error)
                lost = True
        yield Batch(records, numbers)
        text, line = text[at:], line + text.count("\n", counted, at)
    if state != "outside" and not lost:
        raise ReadError(last, "the array is never closed with ]; the file may be cut short")


def _record(text: str, at: int, line: int, is_whole: bool) -> tuple[Record, int] | None:
    """The record and its end; or None if more text may complete it."""
    try:
        return DECODER.raw_decode(text, at)
    except json.JSONDecodeError as error:
        if is_whole or (len(text) - error.pos > 10 and not error.msg.startswith("Unterminated")):
            place = line + text.count("\n", at, error.pos)
            raise ReadError(place, f"this is not valid JSON: {error.msg}") from None
        if len(text) - at > LINE_LENGTH:
            raise ReadError(line, f"a record may have at most {LINE_LENGTH:,} characters") from None
        return None
    except RepeatedKey as error:
        raise ReadError(line, f"this record {error}") from None
    except (RecursionError, ValueError):
        raise ReadError(line, "this record is nested too deeply, or has too long a number") from None


def _write(records: Iterable[Record], _target: Target) -> Iterator[str]:
    separator = "[\n"
    for line in json_lines.write(records):
        yield f"{separator}  {line.rstrip()}"
        separator = ",\n"
    yield "\n]\n"


JSON = Format("json", _recognises, _read, _write)
