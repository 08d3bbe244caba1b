"""The rule `form`: reads a move however it is spelled, or says why it is not one."""

from collections.abc import Mapping
from typing import Any

from dialogue.core import terms, times
from dialogue.core import types as t
from dialogue.core.errors import BadValue
from dialogue.core.expressions import Local
from dialogue.core.names import ENVELOPE, field_key, fold, listed, misspells, nearest
from dialogue.core.notation import excerpt, write_value
from dialogue.core.protocol import SPEAKER, Locution, Parameter, Rules
from dialogue.core.values import absent, plain, read_text, reader
from dialogue.referee.runtime import refusals

Fields = dict[str, tuple[str, Any]]  # by key: the name as written, and the value
_AGENTS = 10_000
_REMEMBERED = 500  # spellings of locutions, and names of harmless notes for each


class Malformed(Exception):
    """A move breaks the rule `form`, for the reason given."""


class Tidy(dict[str, Any]):
    """A move that `Form.tidy` has put into its usual spelling."""


class Form:
    def __init__(self, rules: Rules) -> None:
        self.locutions = {fold(name): locution for name, locution in rules.locutions.items()}
        self.keys = {
            name: {field_key(local.name): local for local in locution.locals}
            for name, locution in rules.locutions.items()
        }
        self.parameters = {key for keys in self.keys.values() for key in keys} - set(ENVELOPE)
        self.spellings = dict(rules.locutions)  # grows with those that moves have used
        self.agents: dict[str, str] = {}
        self._readers = {
            name: {SPEAKER.name: read_text}
            | {p.name: reader(p.local.type if p.required else t.maybe(p.local.type)) for p in each.parameters}
            for name, each in rules.locutions.items()
        }
        # These field names need no tidying. The generated code tests moves against these sets.
        self.known = {
            name: {*ENVELOPE, *(local.name for local in keys.values())} for name, keys in self.keys.items()
        }
        # Optional parameters that may be inside another: a move can lack them and still look tidy.
        self.nested = {
            name: [
                (each.name, holder.name)
                for each in locution.parameters
                if not each.required and (holder := self.keys[name].get(field_key(each.within or "")))
            ]
            for name, locution in rules.locutions.items()
        }

    def read_agent(self, raw: object) -> str:
        """Agents are few and recur, so each name is read once, and all stores share one copy of it."""
        agent = read_text(raw)
        if type(raw) is str and len(raw) < 100:
            if len(self.agents) >= _AGENTS:
                self.agents.clear()
            self.agents[raw] = agent
        return agent

    def read(self, move: Any) -> tuple[Locution, dict[str, Any]] | None:
        """A well-formed move's locution, and the values that it gives."""
        try:
            if self.known[move["locution"]].issuperset(move) and not self.nested[move["locution"]]:
                return self._values(move)
        except (LookupError, TypeError, BadValue):
            pass
        try:
            return self._values(self.tidy(move, {})[0])
        except Malformed:
            return None

    def _values(self, tidy: Mapping[str, Any]) -> tuple[Locution, dict[str, Any]]:
        name = tidy["locution"]
        return self.spellings[name], {key: read(tidy.get(key)) for key, read in self._readers[name].items()}

    def tidy(self, move: Any, fields: Fields) -> tuple[dict[str, Any], tuple[str, ...]]:
        """The move in its usual spelling, and the names of its ignored fields.

        It fills in `fields` as it goes, so that the caller can tell who spoke even if it raises Malformed.
        """
        move, clashes = as_mapping(move), dict[str, str]()
        for name, raw in move.items():
            if isinstance(name, str) and not absent(raw):
                first, value = fields.setdefault(key := field_key(name), (name, raw))
                if value is not raw and value != raw:
                    clashes[key] = f"{excerpt(first)} and {excerpt(name)} name the same field, and disagree"
        if "locution" in clashes:
            raise Malformed(clashes["locution"])
        locution = self._locution(fields)
        keys = self.keys[locution.name]
        tidy = Tidy(locution=locution.name)
        for each in locution.parameters:
            if (
                each.within
                and field_key(each.name) not in fields
                and (held := fields.get(field_key(each.within)))
                and (part := _within(each, *held)) is not None
            ):
                fields[field_key(each.name)] = each.name, part
        for key, local in keys.items():
            if key in clashes:
                raise Malformed(clashes[key])
            if key in fields and local.type == t.Maybe(t.TIME) and times.is_relative(fields[key][1]):
                tidy[local.name] = _counted_from(local.name, fields[key][1], fields.get("time"))
            elif key in fields:
                value = _read(local.name, fields[key][1], local.type)
                tidy[local.name] = value if isinstance(t.present(local.type), t.Sort) else fields[key][1]
        others = [key for key in fields if key not in keys and key not in ENVELOPE]
        self._check_absent(locution, tidy, [fields[key][0] for key in others if key not in self.parameters])
        self._remember(locution, move)
        return tidy, self._ignored(locution, fields, [key for key in others if key in self.parameters])

    def _locution(self, fields: Fields) -> Locution:
        names = [locution.name for locution in self.locutions.values()]
        if "locution" not in fields:
            raise Malformed(f"the move has no locution, such as {listed(names)}")
        raw = fields["locution"][1]
        if isinstance(raw, str) and (locution := self.locutions.get(fold(raw))):
            if len(raw) < 100 and len(self.spellings) < len(names) + _REMEMBERED:
                self.spellings[raw] = locution
            return locution
        near = nearest(raw, names) if isinstance(raw, str) else []
        hint = f"did you mean {listed(near)}?" if near else f"the locutions are {listed(names, 'and')}"
        raise Malformed(f"there is no locution {excerpt(raw)}; {hint}")

    def _check_absent(self, locution: Locution, tidy: dict[str, Any], notes: list[str]) -> None:
        required = {SPEAKER.name, *(each.name for each in locution.parameters if each.required)}
        for local in (*locution.locals, *(Local(name, value.type) for name, value in locution.assumes)):
            if local.name in tidy:
                continue
            for note in notes:
                if misspells(note, local.name):
                    raise Malformed(
                        f"{locution.name} has no {local.name}, but has the field {excerpt(note)}; "
                        f"rename it if it means {local.name}, and otherwise leave it out"
                    )
            if local.name in required:
                raise Malformed(refusals.lacks(locution, local))

    def _ignored(self, locution: Locution, fields: Fields, foreign: list[str]) -> tuple[str, ...]:
        assumed = {field_key(name): (name, value) for name, value in locution.assumes}
        for key in (key for key in foreign if key in assumed):
            name, meant = assumed[key]
            if _read(name, raw := fields[key][1], meant.type) != meant.value:
                usual = write_value(plain(meant.value, meant.type))
                raise Malformed(
                    f"{locution.name} always means {name} {usual}, but this "
                    f"move has {name} {excerpt(raw)}; use another locution, or leave {name} out"
                )
        return tuple(fields[key][0] for key in foreign if key not in assumed)

    def is_plain(self, locution: Locution, field: str) -> bool:
        """Whether a field needs no tidying: it has its usual name, or is a note unlike any parameter."""
        keys, key = self.keys[locution.name], field_key(field)
        if field in self.known[locution.name]:
            return True
        if any(field_key(each.within) == key for each in locution.parameters if each.within):
            return False
        if key == "locution" or key in keys or key in self.parameters:
            return False
        return not any(misspells(field, name) for name in (*keys, *dict(locution.assumes)))

    def _remember(self, locution: Locution, move: Mapping[Any, Any]) -> None:
        known = self.known[locution.name]
        for name in move.keys() - known if len(known) < _REMEMBERED else ():
            if isinstance(name, str) and len(name) < 100 and self.is_plain(locution, name):
                known.add(name)


def as_mapping(move: Any) -> Mapping[Any, Any]:
    if isinstance(move, Mapping):
        return move
    from dialogue import messages

    try:
        return messages.as_move(move)
    except BadValue as error:
        raise Malformed(str(error)) from error


def _counted_from(name: str, span: str, time: tuple[str, Any] | None) -> str | None:
    """FIPA's relative time. In a move that has no time of its own, it binds nobody."""
    try:
        return time and times.absolute(span, time[1])
    except BadValue as error:
        raise Malformed(f"{name} counts from the move, which {error}") from error


def _within(parameter: Parameter, field: str, raw: Any) -> str | None:
    name, path = parameter.name, parameter.path
    try:
        term = terms.read_term(read_text(raw))
        part = terms.at(term, *path) if path else terms.slot(term, name)
        if part is None and parameter.required:
            raise BadValue(f"has nothing at {' '.join(map(str, path))}")
        return None if part is None else terms.text_of(part)
    except BadValue as error:
        raise Malformed(f"{name} is to be read from {field}, but {excerpt(raw)} {error}") from error


def _read(name: str, raw: Any, type: t.Type) -> Any:
    try:
        return reader(type)(raw)
    except BadValue as error:
        raise Malformed(f"{name} is {excerpt(raw)}, but it {error}") from error
