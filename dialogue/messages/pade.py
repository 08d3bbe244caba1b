"""PADE's own XML, and its message objects."""

from datetime import datetime
from typing import Any
from xml.etree.ElementTree import Element, tostring

from dialogue.core.errors import BadValue
from dialogue.core.times import read_time, write_time
from dialogue.messages.acl_xml import inner
from dialogue.messages.record import FIELDS, Record, from_texts

_PARTS = ("year", "month", "day", "hour", "minute", "second", "microsecond")


def read(root: Element) -> Record:
    found: list[tuple[str, Any]] = []
    for each in root:
        if each.tag in ("receivers", "reply-to"):
            found.append((each.tag.removesuffix("s"), [agent.text or "" for agent in each]))
        elif each.tag == "datetime":
            found.append(("time", _time(each) if len(each) else None))
        elif each.tag != "performative":
            found.append((each.tag, inner(each)))
    return from_texts(root.findtext("performative", "").strip(), found)


def _time(element: Element) -> str:
    try:
        year, month, day, hour, minute, second, micro = (int(element.findtext(part, "0")) for part in _PARTS)
        return datetime(year, month, day, hour, minute, second, micro).isoformat()
    except (ValueError, OverflowError) as error:
        raise BadValue(f"has a <datetime> that is no time: {error}") from None


def from_object(message: Any) -> Record:
    found = {name: getattr(message, name.replace("-", "_"), None) for name in FIELDS}
    found["sender"] = _name(message.sender)
    found["receiver"] = [_name(each) for each in message.receivers]
    found["reply-to"] = [_name(each) for each in found["reply-to"] or ()]
    if isinstance(content := found["content"], Element):
        found["content"] = tostring(content, encoding="unicode")
    elif isinstance(content, bytes):  # often a pickle, which is never loaded
        found["content"] = content.decode(errors="backslashreplace")
    if sent := getattr(message, "datetime", None):
        found["time"] = write_time(read_time(sent))
    return from_texts(message.performative, found.items())


def _name(agent: Any) -> Any:
    return getattr(agent, "name", agent)
