"""Messages of agent platforms (FIPA ACL, KQML, SPADE and PADE) as flat records, and back. No I/O.

What cannot be read raises BadValue, whose text completes "the message ...".
"""

from typing import Any

from dialogue.core.errors import BadValue
from dialogue.core.terms import Malformed
from dialogue.core.times import absolute
from dialogue.messages import markup, pade, reader, spade
from dialogue.messages.record import Record

__all__ = ["Record", "absolute", "as_move", "parse", "record_of"]


def parse(text: str, dialect: str | None = None) -> Record:
    """One message, in whichever form it is written. `dialect` is one of `reader.DIALECTS`."""
    text = text.removeprefix("\ufeff")
    is_xml = text.lstrip().startswith("<")
    skip = markup.skip if is_xml else reader.skip
    start = skip(text, 0)
    if is_xml:
        record, end = markup.read(text, start)
    else:
        record, end = reader.read(text, start, reader.dialects_for(reader.language_of(text), dialect))
    if (rest := skip(text, end)) < len(text):
        raise Malformed("has more text after its end", text, rest)
    return record


def as_move(message: Any, dialect: str | None = None) -> Record:
    """A message in any form. Its BadValue is a whole sentence."""
    try:
        if not (record := parse(message, dialect) if _is_text(message) else record_of(message)):
            raise BadValue("is not a mapping with a speaker, a locution and its parameters, nor a message")
    except BadValue as error:
        raise BadValue(f"the move {error}") from None
    return record


def _is_text(message: Any) -> bool:
    return isinstance(message, str) and message.lstrip("\ufeff \t\r\n").startswith(("(", "<", ";"))


def record_of(message: Any) -> Record | None:
    """A message object of SPADE, PADE or pykqml, known by its attributes; None for anything else."""

    def has(*names: str) -> bool:
        return all(hasattr(message, name) for name in names)

    if has("to", "sender", "body", "thread", "_metadata"):
        return spade.from_object(message)
    if has("performative", "sender", "receivers", "conversation_id"):
        return pade.from_object(message)
    if has("head", "gets", "to_string"):
        return parse(message.to_string(), "jade")  # pykqml, too, escapes nothing but quotation marks
    return None
