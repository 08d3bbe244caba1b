"""A shortcut for the message that JADE usually writes. It gives what `reader.read` would, or declines."""

import re
from functools import lru_cache

from dialogue.core.errors import BadValue
from dialogue.messages import reader
from dialogue.messages.record import FIELDS, Record, as_meant
from dialogue.messages.zones import read_deadline

_SPACE = r"[ \n]*+"
_WORD = r"[!$-'*-9<-{}~][!$-'*-:<-{}~]*+"  # ASCII, without what may start a string, a comment or a parameter
_AGENT = rf"\( ?agent-identifier ++:name {_WORD} *+(?::addresses \(sequence(?: {_WORD})*+ *+\) *+)?+\)"
_NAMES = list(FIELDS)[4:]  # JADE writes them in this order
_USUAL = re.compile(
    rf"\(([A-Z-]++)\n :sender ++({_AGENT})\n :receiver ++\(set ({_AGENT}) ?\){_SPACE}"
    rf'(?::content ++"([^"\\]*+(?:\\"[^"\\]*+)*+)"{_SPACE})?+'
    + "".join(rf"(?::{name} ++({_WORD}){_SPACE})?+" for name in _NAMES)
    + r"\)\n*+"
)
_FIELDS = [FIELDS[name] for name in _NAMES]
_DIALECTS = reader.dialects_for("acl", "jade")


@lru_cache(maxsize=4096)
def _opening(act: str, sender: str) -> Record:
    return reader.read(f"({act} :sender {sender})", 0, _DIALECTS)[0]


@lru_cache(maxsize=4096)
def _receiver(receiver: str) -> Record:
    record = reader.read(f"(inform :receiver {receiver})", 0, _DIALECTS)[0]
    del record["locution"]
    return record


def read(text: str, start: int) -> tuple[Record, int] | None:
    if not (found := _USUAL.match(text, start)):
        return None
    act, sender, receiver, content, *words = found.groups()
    try:
        record = _opening(act, sender) | _receiver(receiver)
        if content and (content := content.strip()):
            record["content"] = reader.unescaped(content)
        for field, word in zip(_FIELDS, words):  # noqa: B905 (the keyword would slow every message)
            if word:
                record[field] = word
        if "reply-by" in record:
            record["reply-by"] = read_deadline(record["reply-by"])
    except BadValue:
        return None
    return as_meant(record), found.end()
