"""Legal moves as tools for a language model, in the part of JSON Schema that strict providers all take.

That is one flat object, with every field required, null for an absent one, and no limits on numbers.
Gemini lists only texts in an `enum`, and OpenAI only those that JSON writes without an escape.
"""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any

from dialogue.core import types as t
from dialogue.core.expressions import Local
from dialogue.core.names import field_key
from dialogue.core.protocol import Locution, Rules
from dialogue.core.values import json_schema
from dialogue.referee.presentation.schema import Schema, distinct, unjudged
from dialogue.referee.state.legal_moves import Hole, LegalMove

_ENUM, _ENUM_TEXT = 100, 5_000  # values of one field, and their characters
_ENUMS, _ENUMS_TEXT = 1_000, 100_000  # the same for a whole tool, within OpenAI's limits
_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]{0,63}")
_ESCAPED = re.compile(r'["\\\x00-\x1f\x7f\x85\u2028\u2029]')
_EXAMPLES = 6
_DESCRIPTION = 1_000  # characters
_FORMS: dict[t.Type, str] = {
    t.TIME: "ISO 8601",
    t.DURATION: "in seconds",
    t.TERM: "an S-expression",
    t.JSON: "as JSON text",
}


def definitions(rules: Rules, moves: Iterable[LegalMove]) -> list[Schema]:
    by_name: dict[str, list[LegalMove]] = {}
    for move in moves:
        by_name.setdefault(move["locution"], []).append(move)
    names = {theirs: ours for ours, theirs in _tool_names(rules.locutions).items()}
    return [_tool(names[name], rules.locutions[name], each) for name, each in by_name.items()]


def move_of(rules: Rules, speaker: str, tool: str, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Whatever the model wrote, it cannot say who speaks, when, or with which locution."""
    name = _tool_names(rules.locutions).get(tool, tool)
    own = _tool_names(e.name for e in rules.locutions[name].parameters) if name in rules.locutions else {}
    fields = {own.get(key, key): value for key, value in arguments.items()}
    kept = {
        k: v
        for k, v in fields.items()
        if field_key(str(k)) not in ("speaker", "locution", "conversation", "time")
    }
    return {"speaker": speaker, "locution": name, **kept}


def _tool_names(names: Iterable[str]) -> dict[str, str]:
    """The spec's name for each name that providers are given."""
    own = list(names)
    found = {}
    for number, name in enumerate(own):
        given = name
        if not _NAME.fullmatch(name):
            given = f"{re.sub('[^A-Za-z0-9]', '_', name)[:50]}_{number}"
            while given in own:
                given += "_"
        found[given] = name
    return found


def _tool(name: str, locution: Locution, moves: list[LegalMove]) -> Schema:
    keys = {theirs: ours for ours, theirs in _tool_names(each.name for each in locution.parameters).items()}
    free = {each.name: Hole(t.present(each.type), optional=True) for each in unjudged(locution)}
    locals = [each.local for each in locution.parameters if each.name != "time"]
    fields = {keys[e.name]: _field(e, [move.get(e.name, free.get(e.name)) for move in moves]) for e in locals}
    share = 1 / max(len(fields), 1)
    for each in fields.values():
        _limit_enum(each, each, share)
    shown = "; ".join(map(str, moves[:_EXAMPLES]))
    if len(moves) > _EXAMPLES:
        shown += "; and more"
    description = f"Make the move {locution.name}. Legal now, with you as the first argument: {shown}."
    return {
        "name": name,
        "description": description[:_DESCRIPTION],
        "parameters": {
            "type": "object",
            "properties": fields,
            "required": list(fields),
            "additionalProperties": False,
        },
    }


def _field(local: Local, values: list[Any]) -> Schema:
    type = t.present(local.type)
    schema = _plain(type)
    holes = [each for each in values if isinstance(each, Hole)]
    given = [each for each in values if each is not None and not isinstance(each, Hole)]
    listed = distinct([*given, *(value for hole in holes for value in hole.get("among", ()))])
    if listed and all("among" in hole for hole in holes) and not t.item_of(type) and type != t.JSON:
        schema["enum"] = listed
    if None in values or any("optional" in hole for hole in holes):
        schema = {"anyOf": [schema, {"type": "null"}]}
    form = _FORMS.get(t.base(type))
    return schema | {"description": f"{type}, {form}" if form else str(type)}


def _limit_enum(field: Schema, part: Schema, share: float) -> None:
    """Takes out an `enum` that a provider would refuse. If it is short, the description has it instead."""
    for inner in [part["items"]] if "items" in part else part.get("anyOf", ()):
        _limit_enum(field, inner, share)
    if "enum" not in part:
        return
    values = part["enum"]
    text = json.dumps(values, ensure_ascii=False)
    short = len(values) <= min(_ENUM, _ENUMS * share) and len(text) < min(_ENUM_TEXT, _ENUMS_TEXT * share)
    if short and all(isinstance(each, str) and not _ESCAPED.search(each) for each in values):
        return
    del part["enum"]
    if len(text) < _DESCRIPTION // 2:
        field["description"] += f"; one of {text}"


def _plain(type: t.Type) -> Schema:
    if item := t.item_of(type):
        return {"type": "array", "items": _plain(item)}
    if isinstance(type, t.Ints):
        return json_schema(t.INT)
    return json_schema(t.TEXT if type == t.JSON else type)
