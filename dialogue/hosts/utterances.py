"""A move as a host takes it in: as JSON data, with the speaker and the time that the host gives."""

import json
from collections.abc import Mapping
from typing import Any

import msgspec

from dialogue.core import types as t
from dialogue.core.errors import BadValue
from dialogue.core.names import field_key
from dialogue.core.notation import excerpt
from dialogue.core.times import is_relative
from dialogue.core.values import absent, plain, read_text, reader
from dialogue.messages import as_move
from dialogue.referee.runtime import multicast
from dialogue.referee.runtime.form import Form
from dialogue.referee.verdict import Verdict

_HOSTS_OWN = ("speaker", "conversation", "time", "id")


class EarlyRefusal(Exception):
    """The move is refused before any rule of the protocol is asked."""

    def __init__(self, rule: str, reason: str) -> None:
        self.verdict = Verdict(False, rule, f"{reason}.")


def tidy(form: Form, move: Any, speaker: str | None) -> dict[str, Any]:
    """One spelling for each move, so that a repeat is known by its text. It has no time yet."""
    if not isinstance(move, Mapping):
        try:
            move = as_move(move)
        except BadValue as error:
            raise EarlyRefusal("form", str(error)) from None
    own: dict[str, str] = {}
    fields: dict[str, Any] = {}
    for name, raw in move.items():
        if isinstance(name, str) and not absent(raw):
            if (key := field_key(name)) == "bounced" and speaker is not None:
                raise EarlyRefusal("speaker", "only the host can report that a message was not delivered")
            if key not in _HOSTS_OWN:
                fields[name] = raw
            elif key in ("speaker", "id") and own.setdefault(key, text := _text(key, raw)) != text:
                raise EarlyRefusal(
                    "speaker" if key == "speaker" else "form", f"the move has more than one {key}"
                )
    if speaker is not None and own.setdefault("speaker", speaker) != speaker:
        raise EarlyRefusal("speaker", f"{excerpt(speaker)} cannot speak for {excerpt(own['speaker'])}")
    if not (found := form.read(own | fields)):
        if not (parts := multicast.utterances(form, own | fields)):
            return _data(own | fields)
        tidy_parts = [tidy(form, each, speaker) for each in parts]
        return (
            tidy_parts[0] | {"to": [each["to"] for each in tidy_parts]}
            if "to" in tidy_parts[0]
            else _data(own | fields)
        )
    locution, values = found
    tidied, keys = {"speaker": None, "locution": locution.name} | own, form.keys[locution.name]
    for each in locution.parameters:
        if values[each.name] is not None:
            tidied[each.name] = plain(values[each.name], each.local.type)
    notes = {}
    for name, raw in fields.items():
        if (key := field_key(name)) not in keys and key != "locution":
            notes[name] = raw
        elif key in keys and is_relative(raw):  # it counts from the time that the move is yet to be given
            tidied[keys[key].name] = raw
    return tidied | _data(notes) if notes else tidied


def content(move: Mapping[str, Any]) -> str:
    """Equal for two tidy moves that say the same."""
    try:
        return str(reader(t.JSON)({name: raw for name, raw in move.items() if name != "time"}))
    except BadValue as error:
        raise EarlyRefusal("form", f"the move {error}") from None


def written(move: dict[str, Any]) -> str:
    try:
        return msgspec.json.encode(move).decode()
    except UnicodeError:
        raise EarlyRefusal("form", "the move has half of a surrogate pair, which is not text") from None


def _data(fields: dict[str, Any]) -> dict[str, Any]:
    """Fields that no parameter's type has vouched for."""
    return dict.fromkeys(fields) | dict(json.loads(content(fields)))


def _text(key: str, raw: Any) -> str:
    try:
        return read_text(raw)
    except BadValue as error:
        raise EarlyRefusal("form", f"{key} {error}") from None
