"""An agent's legal moves as a JSON Schema. What a schema cannot say is left to the referee."""

from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

from dialogue.core import expressions as x
from dialogue.core import types as t
from dialogue.core.protocol import Locution
from dialogue.core.values import json_schema, plain
from dialogue.referee.state.legal_moves import Hole, LegalMove

Schema: TypeAlias = dict[str, Any]
_NOTES = ("conversation", "to", "id", "reply_to", "time")
_EXCEPTED, _LENGTH = 50, 50  # texts that a loose schema keeps out, and the characters of each
_TRIMMED = r"^\S([\s\S]*\S)?$"


def of_moves(moves: Iterable[LegalMove], loose: bool) -> Schema:
    """The loose form has no `not`, and no fields that make no difference."""
    by_locution: dict[str, list[LegalMove]] = {}
    for move in moves:
        by_locution.setdefault(move["locution"], []).append(move)
    shapes = [shape for each in by_locution.values() for shape in _shapes(each, loose)]
    return {"type": "object", "anyOf": shapes} if shapes else {"enum": []}


def unjudged(locution: Locution) -> list[x.Local]:
    """A `time` or `reply_to` that no guard reads, and that legal moves therefore leave out."""
    judged = x.free(*(guard.condition for guard in locution.guards))
    return [each.local for each in locution.parameters if each.implicit and each.name not in judged]


def _shapes(moves: list[LegalMove], loose: bool) -> list[Schema]:
    """Of one locution. What all its moves share is added once they have been merged."""
    locution = moves[0].locution
    types = {each.name: each.type for each in locution.locals}
    shapes = _merged([_shape(move, types, loose) for move in moves])
    for shape in shapes:
        fields = shape["properties"] = {"locution": {"enum": [locution.name]}} | shape["properties"]
        fields |= {e.name: json_schema(e.type) for e in unjudged(locution) if not loose or e.name != "time"}
        if not loose:
            fields |= {name: {} for name in _NOTES if name not in types}
            fields |= {name: {"enum": [plain(each.value, each.type)]} for name, each in locution.assumes}
        shape["additionalProperties"] = False
    return shapes


def _shape(move: LegalMove, types: dict[str, t.Type], loose: bool) -> Schema:
    fields, required = {}, ["locution"]
    for name, value in move.items():
        if name != "locution":
            is_hole = isinstance(value, Hole)
            fields[name] = _hole(value, loose) if is_hole else _exactly(value, types[name])
            if name != "speaker" and not (is_hole and "optional" in value):
                required.append(name)
    return {"properties": fields, "required": required}


def _exactly(value: Any, type: t.Type) -> Schema:
    if isinstance(t.present(type), t.SetOf) and value:  # in any order
        return {"type": "array", "items": {"enum": value}, "minItems": len(value)}
    return {"enum": [value]}


def _hole(hole: Hole, loose: bool) -> Schema:
    if "among" in hole:
        return {"enum": list(hole["among"])}
    schema = json_schema(hole.type)
    schema |= {key: hole[end] for key, end in (("minimum", "min"), ("maximum", "max")) if end in hole}
    if isinstance(hole.type, t.Sort):
        schema["pattern"] = _TRIMMED
        if loose and (texts := _spellable(hole.get("except", ()))):
            schema["allOf"] = [{"pattern": f"^{_other_than(texts)}$"}]
    return schema | ({"not": {"enum": hole["except"]}} if "except" in hole and not loose else {})


def _spellable(texts: Sequence[str]) -> list[str]:
    """The newest that are short, and have no character that dialects of regular expressions disagree on."""
    return [text for text in texts if len(text) <= _LENGTH and max(text) < "\ud800"][-_EXCEPTED:]


def _other_than(texts: Sequence[str]) -> str:
    """A pattern for any other text, without the lookahead that decoders lack: it leaves their trie."""
    rests: dict[str, list[str]] = {}
    for text in filter(None, texts):
        rests.setdefault(
            text[0] if text[0].isascii() and text[0].isalnum() else f"\\u{ord(text[0]):04x}", []
        ).append(text[1:])
    leaving = f"[^{''.join(rests)}]" if rests else r"[\s\S]"
    ways = [leaving + r"[\s\S]*", *(first + _other_than(rest) for first, rest in rests.items())]
    pattern = f"(?:{'|'.join(ways)})"
    return pattern if "" in texts else f"{pattern}?"


def _merged(shapes: list[Schema]) -> list[Schema]:
    """Shapes that differ only in the values of one field become one. That admits nothing more."""
    for name in dict.fromkeys(name for shape in shapes for name in shape["properties"]):
        groups: dict[str, Schema] = {}
        for shape in shapes:
            fields = shape["properties"]
            listed = list(fields.get(name, ())) == ["enum"]
            key = repr([shape["required"], fields | {name: 0} if listed else fields])
            first = groups.setdefault(key, shape)
            if listed and first is not shape:
                first["properties"][name]["enum"] += fields[name]["enum"]
        shapes = list(groups.values())
    for field in (field for shape in shapes for field in shape["properties"].values() if "enum" in field):
        field["enum"] = distinct(field["enum"])
    return shapes


def distinct(values: Iterable[Any]) -> list[Any]:
    return list({repr(value): value for value in values}.values())
