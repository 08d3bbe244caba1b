"""FIPA ACL's string form, and KQML: each message is an expression in parentheses."""

import re
from collections.abc import Iterable, Iterator
from functools import partial

from dialogue.core.options import option
from dialogue.formats import message_logs
from dialogue.formats.format import Format, Source
from dialogue.formats.records import Batch, Note, Record
from dialogue.formats.text import Chunk
from dialogue.messages import jade, reader, writer

_MESSAGE_START = re.compile(r"^\((?!agent-identifier)[\w-]+\s+:", re.MULTILINE | re.IGNORECASE)


def _language(source: Source) -> str | None:
    """Either acl or kqml, if the file's name or its first message shows which."""
    if source.suffix in (".acl", ".kqml"):
        return source.suffix[1:]
    return reader.language_of("".join(source.head))


def _is_acl(source: Source) -> bool:
    return _has_messages(source) and _language(source) == "acl"


def _has_messages(source: Source) -> bool:
    return reader.starts("".join(source.head))


def _read(chunks: Iterable[Chunk], source: Source) -> Iterator[Batch]:
    dialects = reader.dialects_for(source.named_format or _language(source), source.dialect)

    def read_message(text: str, start: int, is_whole: bool) -> tuple[Record | None, int]:
        if "jade" in dialects.likely and (usual := jade.read(text, start)):
            return usual
        end = reader.skip(text, start)
        return (None, end) if end > start else reader.read(text, start, dialects, is_whole)

    return message_logs.read(chunks, read_message, _MESSAGE_START, source.skip)


def _read_acl(chunks: Iterable[Chunk], source: Source) -> Iterator[Batch]:
    batches = _read(chunks, source)
    return _without_repeats(batches, source.note) if source.dialect in (None, "jade") else batches


def _without_repeats(batches: Iterable[Batch], note: Note) -> Iterator[Batch]:
    """JADE's Sniffer saves a message to several receivers once for each of them."""
    last, repeats_left = None, 0
    for batch in batches:
        records, lines = [], []
        for record, line in zip(batch.records, batch.lines, strict=True):
            if repeats_left and record == last:
                repeats_left -= 1
                every_copy = option("dialect", "fipa")
                note(f"a message that is repeated for each receiver counts once; {every_copy} counts all")
                continue
            repeats_left = 0
            if type(to := record.get("to")) is list:
                last, repeats_left = dict(record), len(to) - 1
            records.append(record)
            lines.append(line)
        yield Batch(records, lines)


ACL = Format("acl", _is_acl, _read_acl, partial(message_logs.write, writer.acl, "acl"), of_messages=True)
KQML = Format(
    "kqml", _has_messages, _read, partial(message_logs.write, writer.kqml, "kqml"), of_messages=True
)
