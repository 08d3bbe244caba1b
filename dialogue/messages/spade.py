"""SPADE's XMPP stanzas, and its message objects. FIPA's parameters are in their metadata."""

from collections.abc import Iterable
from typing import Any
from xml.etree.ElementTree import Element

from dialogue.core.names import fold
from dialogue.messages.record import Record, from_texts

_THREAD = "_thread_node"


def read(stanza: Element) -> Record:
    fields = stanza.iterfind("x[title='spade:x:metadata']/field")
    metadata = [(field.get("var", ""), field.findtext("value")) for field in fields]
    thread = dict(metadata).get(_THREAD) or stanza.findtext("thread")
    return _record(stanza.get("from"), stanza.get("to"), stanza.findtext("body"), thread, metadata)


def from_object(message: Any) -> Record:
    """SPADE has no public way to list a message's metadata."""
    metadata = message._metadata  # noqa: SLF001
    return _record(message.sender, message.to, message.body, message.thread, metadata.items())


def _record(sender: Any, to: Any, body: Any, thread: Any, metadata: Iterable[tuple[str, Any]]) -> Record:
    own = {"sender": _bare(sender), "receiver": _bare(to), "content": body}
    act, found = None, list(own.items())
    for name, value in metadata:
        if fold(name) == "performative":
            act = value
        elif name and name != _THREAD:
            found.append((f"metadata-{name}" if fold(name) in own else name, value))
    record = from_texts(act, found)
    if (thread := str(thread or "").strip()) and record.setdefault("conversation", thread) != thread:
        record["thread"] = thread
    return record


def _bare(address: Any) -> str:
    """The server adds a resource to the sender's address, and replies need not have it."""
    return str(address or "").partition("/")[0]
