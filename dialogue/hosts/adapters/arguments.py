"""A call's arguments as its tool will get them, and each place in them where a value has a name."""

import dataclasses
import inspect
import json
from collections.abc import Callable, Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass, field
from datetime import timedelta
from functools import lru_cache
from typing import Any

from pydantic_core import from_json, to_json

from dialogue.referee.presentation.schema import Schema

SCALARS = str, int, float, type(None)
_JSON_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean", list: "array", dict: "object"}


@dataclass(slots=True)
class Place:
    holder: Any
    name: str
    alias: str  # what the model writes
    value: Any
    schema: Schema
    declared: bool  # the tool is known to read it under this name
    stray: bool = False  # the tool lists its arguments, and this is not among them


@dataclass(slots=True)
class Arguments:
    """`values` is a dict or an object, and is the tool's own: it runs with whatever is put there.

    They are `validated` if the framework has made them into the very values that a function will get.
    Otherwise they are JSON for a tool that is known by its schema alone, such as an MCP server's.
    """

    values: Any
    schema: Schema
    validated: bool = True
    aliases: Mapping[str, str] = field(default_factory=dict)
    # The whole schema, where that is slow to make, and `schema` only names arguments that are all scalars.
    describe: Callable[[], Schema] | None = None
    changed: bool = False
    # What the model wrote. The framework adds defaults of the tool's own, which may be such things as keys.
    written: Callable[[], Mapping[str, Any]] | None = None

    def outermost(self) -> list[Place]:
        return list(self._places(self.values, self.schema, self.aliases))

    def note(self, place: Place) -> Any:
        """As much of an outermost argument as the model wrote, as JSON data."""
        if not self.written:
            return as_data(place.value)
        written = self.written()
        key = place.alias if place.alias in written else place.name
        return _restricted(as_data(place.value), written[key]) if key in written else None

    def inside(self, place: Place) -> Iterator[tuple[Place, bool]]:
        """The places one level down, and whether each is in one of several items of a list."""
        return self._inside(place.value, place.schema, False)

    def put(self, place: Place, value: Any) -> None:
        self.changed, place.value = True, value
        if isinstance(place.holder, dict):
            place.holder[place.name] = value
        else:
            object.__setattr__(place.holder, place.name, value)

    def takes(self, place: Place, value: Any) -> bool:
        """Whether the tool expects this JSON value just as it is, and not as a date, say, or an enum."""
        return not self.validated or _expects(self._described(place), value)

    def wants_text(self, place: Place) -> bool:
        return any("string" in _types(each) for each in self._options(self._described(place)))

    def _described(self, place: Place) -> Schema:
        if not self.describe:
            return place.schema
        self.schema = self.describe()
        properties: dict[str, Schema] = self.schema.get("properties", {})
        return properties.get(place.alias) or properties.get(place.name, {})

    def _inside(self, value: Any, schema: Schema, several: bool) -> Iterator[tuple[Place, bool]]:
        if isinstance(value, list | tuple | set | frozenset):
            options = self._options(schema)
            for number, item in enumerate(value):
                items = [_item_schema(each, number) for each in options]
                yield from self._inside(item, {"anyOf": items}, several or len(value) > 1)
        elif not isinstance(value, SCALARS):
            yield from ((each, several) for each in self._places(value, schema, {}))

    def _places(self, holder: Any, schema: Schema, aliases: Mapping[str, str]) -> Iterator[Place]:
        options = self._options(schema)
        objects = [each for each in options if each.get("properties")]
        objects = [each for each in objects if not _is_another_case(each, holder)] or objects
        properties: dict[str, Any] = {
            name: each if isinstance(each, dict) else {}
            for option in objects
            for name, each in option["properties"].items()
        }
        if not isinstance(holder, dict):
            for name, alias in fields_of(holder.__class__).items():
                described = properties.get(alias) or properties.get(name, {})
                yield Place(holder, name, alias, getattr(holder, name, None), described, True)
            yield from self._places(getattr(holder, "__pydantic_extra__", None) or {}, {}, {})
            return
        closed = bool(objects) and not any(each.get("additionalProperties") for each in objects)
        others = [
            each["additionalProperties"]
            for each in options
            if isinstance(each.get("additionalProperties"), dict)
        ]
        for name, value in list(holder.items()):
            if isinstance(name, str):
                alias = aliases.get(name, name)
                described = properties.pop(alias, None)
                if described is None and self.validated:
                    described = properties.pop(name, None)
                declared = described is not None or (closed and self.validated)
                if described is None:
                    described = {"anyOf": others} if others else {}
                yield Place(holder, name, alias, value, described, declared, closed and not declared)
        for name, described in properties.items():
            yield Place(holder, name, name, None, described, True)

    def embedded(self, place: Place) -> Any:
        """The object that a text spells where the schema has one. MCP servers parse such texts."""
        if self.validated or not isinstance(place.value, str):
            return None
        if not any({"object", "array"} & set(_types(each)) for each in self._options(place.schema)):
            return None
        try:
            found = json.loads(place.value)
        except (ValueError, RecursionError):
            return None
        return found if isinstance(found, dict | list) else None

    def default(self, place: Place) -> Any:
        """What the schema says that the tool will use for an argument that was left out."""
        if self.validated or not isinstance(place.holder, dict) or place.name in place.holder:
            return None
        return deepcopy(next((e["default"] for e in self._options(place.schema) if "default" in e), None))

    def unseen(self, place: Place) -> Iterator[Place]:
        """The places in an object that was left out, and whose default the schema does not give."""
        if self.validated or not isinstance(place.holder, dict) or place.name in place.holder:
            return
        found, schemas = [place], [place.schema]
        for outer in found:
            if not any("default" in each for each in self._options(outer.schema)):
                for inner in self._places({}, outer.schema, {}):
                    yield inner
                    if inner.schema not in schemas:  # a schema may refer to itself
                        schemas.append(inner.schema)
                        found.append(inner)

    def _options(self, schema: Schema) -> list[Schema]:
        """The schema, with those that it refers to or combines."""
        found = [schema]
        for each in found:
            parts = [*each.get("anyOf", ()), *each.get("oneOf", ()), *each.get("allOf", ())]
            if "$ref" in each:
                target: Any = self.schema
                for step in each["$ref"].split("/")[1:]:
                    target = target.get(step, {}) if isinstance(target, dict) else {}
                parts.append(target)
            found += [part for part in parts if isinstance(part, dict) and part not in found]
        return found


def _types(schema: Schema) -> list[str]:
    named = schema.get("type", [])
    return named if isinstance(named, list) else [named]


def _item_schema(schema: Schema, number: int) -> Any:
    """A tuple has a schema for each position. Older drafts of JSON Schema list those under `items`."""
    items = schema.get("items", {})
    positions = items if isinstance(items, list) else schema.get("prefixItems", [])
    return positions[number] if number < len(positions) else items


def _is_another_case(schema: Schema, holder: Any) -> bool:
    """Whether a tag in the object rules out this case of a union."""
    return isinstance(holder, dict) and any(
        holder[name] not in ([tag["const"]] if "const" in tag else tag.get("enum", [holder[name]]))
        for name, tag in schema["properties"].items()
        if name in holder and isinstance(tag, dict)
    )


def _restricted(data: Any, written: Any) -> Any:
    """The data without the fields, at any depth, that were not written."""
    if isinstance(data, dict):
        if not isinstance(written, dict):
            return written
        return {name: _restricted(each, written[name]) for name, each in data.items() if name in written}
    if isinstance(data, list) and isinstance(written, list):
        return [_restricted(*pair) for pair in zip(data, written, strict=False)]
    return data


def _expects(schema: Schema, value: Any) -> bool:
    if "anyOf" in schema:
        return any(_expects(each, value) for each in schema["anyOf"])
    if "$ref" in schema or "format" in schema:
        return False
    if isinstance(value, list) and not all(_expects(schema.get("items", {}), each) for each in value):
        return False
    types = _types(schema)
    return not types or _JSON_TYPES[type(value)] in types or (type(value) is int and "number" in types)


@lru_cache(maxsize=1024)
def fields_of(kind: Any) -> dict[str, str]:
    """The alias of each field of a pydantic model or a dataclass, or else its name again."""
    fields = getattr(kind, "__pydantic_fields__", None) or getattr(kind, "__fields__", None)
    if not fields and dataclasses.is_dataclass(kind):
        fields = {each.name: each.default for each in dataclasses.fields(kind)}
    return {name: _alias(each) or name for name, each in (fields or {}).items()}


def _alias(info: Any) -> str | None:
    alias = getattr(info, "validation_alias", None) or getattr(info, "alias", None)
    return next((each for each in getattr(alias, "choices", [alias]) if isinstance(each, str)), None)


def defaults_of(function: Callable[..., Any]) -> dict[str, Any]:
    """A function has these whatever its tool's schema says."""
    parameters = inspect.signature(function).parameters.values()
    return {
        each.name: each.default
        for each in parameters
        if isinstance(each.default, str | int | float | list | dict) and each.kind != each.POSITIONAL_ONLY
    }


def with_defaults(schema: Schema, function: Callable[..., Any]) -> Schema:
    """The schema of a tool that hands its arguments to this function as they are."""
    if not (defaults := defaults_of(function)):
        return schema
    given = schema.get("properties", {})
    properties = given | {name: given.get(name, {}) | {"default": each} for name, each in defaults.items()}
    return {"additionalProperties": not given} | schema | {"properties": properties}


def as_data(value: Any) -> Any:
    """JSON has no infinity, so that becomes text."""
    if type(value) in (str, int, bool):
        return value
    return from_json(to_json(value, fallback=str, bytes_mode="base64", inf_nan_mode="strings"))


def as_judged(value: Any) -> Any:
    """As `as_data`, but without what pydantic would mask, leave out, encode or format in its own way."""
    if type(value) in SCALARS:
        return value
    if hasattr(value, "get_secret_value"):
        return as_judged(value.get_secret_value())
    if isinstance(value, timedelta):
        return value.total_seconds()
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, list | tuple | set | frozenset):
        return [as_judged(each) for each in value]
    if isinstance(value, dict):
        return {str(as_judged(key)): as_judged(each) for key, each in value.items()}
    if getattr(value, "__pydantic_root_model__", False):
        return as_judged(value.root)
    if fields := fields_of(value.__class__):
        named = {alias: getattr(value, name) for name, alias in fields.items()}
        return as_judged(named | (getattr(value, "__pydantic_extra__", None) or {}))
    return as_data(value)
