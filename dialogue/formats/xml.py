"""Messages in XML: FIPA ACL's and PADE's, and the XMPP stanzas of SPADE."""

import re
from collections.abc import Iterable, Iterator
from functools import partial

from dialogue.formats import message_logs
from dialogue.formats.format import Format, Source
from dialogue.formats.records import Batch, Record
from dialogue.formats.text import Chunk
from dialogue.messages import acl_xml, markup

_MESSAGE_START = re.compile(r"<(?:fipa-message|ACLMessage|message)[\s/>]")


def _is_xml(source: Source) -> bool:
    return markup.starts("".join(source.head))


def _is_xmpp(source: Source) -> bool:
    return _is_xml(source) and markup.is_xmpp("".join(source.head))


def _read(chunks: Iterable[Chunk], source: Source) -> Iterator[Batch]:
    return message_logs.read(chunks, _read_message, _MESSAGE_START, source.skip)


def _read_message(text: str, start: int, _is_whole: bool) -> tuple[Record | None, int]:
    end = markup.skip(text, start)
    return (None, end) if end > start else markup.read(text, start)


def _read_spade(chunks: Iterable[Chunk], source: Source) -> Iterator[Batch]:
    """SPADE's `make_reply` copies the `reply-by` that the reply is to meet, so such a copy is dropped."""
    given: dict[tuple[str, ...], str] = {}  # by conversation, sender and receiver
    for batch in _read(chunks, source):
        for record in (each for each in batch.records if "reply-by" in each):
            conversation, speaker, to = (str(record.get(name)) for name in ("conversation", "speaker", "to"))
            if given.get((conversation, to, speaker)) == record["reply-by"]:
                del record["reply-by"]
                source.note("a reply that repeats the reply-by that it was given sets no deadline")
            else:
                given[conversation, speaker, to] = record["reply-by"]
        yield batch


ACL_XML = Format(
    "acl-xml", _is_xml, _read, partial(message_logs.write, acl_xml.write, "acl-xml"), of_messages=True
)
SPADE = Format("spade", _is_xmpp, _read_spade, of_messages=True)
