"""Which of an agent's tool calls are moves, and what moves they are.

A move is read from the values that the tool will get, never from what the model wrote. Where the rules then
supply a value or read one differently, the tool is given theirs. So it runs with exactly what was judged.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from secrets import token_hex
from typing import Any

from dialogue.core import types as t
from dialogue.core.errors import BadValue, DialogueError
from dialogue.core.limits import NESTING
from dialogue.core.names import field_key, fold, listed
from dialogue.core.notation import excerpt
from dialogue.core.protocol import Locution, Parameter, Rules
from dialogue.core.values import absent, plain, read_text, reader
from dialogue.hosts.adapters.arguments import SCALARS, Arguments, Place, as_data, as_judged
from dialogue.referee.presentation.tools import move_of
from dialogue.referee.verdict import Verdict

Move = dict[str, Any]


class Unclear(Exception):
    """It cannot be told what the tool would run with, so the call is refused."""

    def __init__(self, reason: str) -> None:
        self.verdict = Verdict(False, "form", f"{reason}.")


@dataclass(slots=True)
class Call:
    move: Move
    arguments: Arguments
    # Where the rules may mean something other than what stands there.
    unsettled: list[tuple[Parameter, Place]] = field(default_factory=list)

    def settle(self, found: tuple[Locution, dict[str, Any]] | None) -> None:
        """Gives the tool the values that the rules took for this legal move, before it is made.

        `found` is from `try_read_move`. It is None for a move to several agents, which has no one reading.
        """
        values = found[1] if found else {}
        for parameter, place in self.unsettled:
            value = plain(values.get(parameter.name), parameter.local.type)
            if found and (value is None or value == place.value):
                continue
            if not found or not self.arguments.takes(place, value):
                raise Unclear(f"give {place.alias} a value, of the type that the tool asks for")
            self.arguments.put(place, value)


class ToolMoves:
    """A tool is a move if `locutions` maps its name to a locution, or if it has a locution's name."""

    def __init__(self, rules: Rules, name: str, locutions: Mapping[str, str] | None) -> None:
        self._rules, self._name, self._mapped = rules, name, dict(locutions or {})
        self._locutions = {fold(each.name): each for each in rules.locutions.values()}
        # Both depend on names alone. They are bounded, since a model can invent names without end.
        self._locution, self._field = lru_cache(self._find_locution), lru_cache(1024)(self._find_field)
        self._reading_ids = {
            each.name for each in rules.locutions.values() if any(p.name == "id" for p in each.parameters)
        }
        for tool, locution in self._mapped.items():
            if fold(locution) not in self._locutions:
                raise DialogueError(
                    f"the tool {tool} is mapped to {locution}, "
                    f"but the locutions of {rules.name} are {listed(rules.locutions, 'and')}"
                )

    def check_tools(self, tools: Collection[str]) -> None:
        """A misspelt name would otherwise let its tool run unjudged."""
        if missing := [tool for tool in self._mapped if tool not in tools]:
            raise DialogueError(
                f"`locutions` names {listed(missing, 'and')}, but {self._name} has {listed(tools, 'and')}"
            )
        if not any(map(self.is_move, tools)):
            raise DialogueError(
                f"no tool of {self._name} is a move of {self._rules.name}: "
                f"name one {listed(self._rules.locutions)}, or map it with `locutions`"
            )

    def is_move(self, tool: str) -> bool:
        return self._locution(tool) is not None

    def call(self, tool: str, arguments: Arguments) -> Call:
        """Raises `Unclear`."""
        locution = self._locution(tool)
        assert locution is not None
        call = Call({"speaker": self._name, "locution": locution.name}, arguments)
        found: dict[str, tuple[Parameter, list[Place]]] = {}
        outermost = arguments.outermost()
        for place in outermost:
            name, parameter = self._named(tool, place)
            if parameter:
                found.setdefault(parameter.name, (parameter, []))[1].append(place)
            elif name and place.value is not None:
                note = as_data(place.value) if _is_read(locution, name) else arguments.note(place)
                if note is not None:
                    call.move[name] = note
            if not arguments.validated:
                _spell_out(arguments, place, bool(parameter))
        # What the tool takes under a parameter's own name is that parameter, whatever its objects hold.
        taken = {name for name, (_, places) in found.items() if any(map(_given, places))}
        for place in outermost:
            if not isinstance(place.value, SCALARS) and not self._named(tool, place)[1]:
                for parameter, inner in self._nested(tool, arguments, place, taken, False, NESTING):
                    found.setdefault(parameter.name, (parameter, []))[1].append(inner)
        for parameter, places in found.values():
            _read(call, parameter, places)
            if parameter.name not in call.move and (stray := next((e for e in outermost if e.stray), None)):
                raise Unclear(f"the tool has no argument {excerpt(stray.name)}")  # it may be another name
        if not arguments.validated and any(
            e.name not in found for e in locution.parameters if not e.implicit
        ):
            self._check_left_out(tool, arguments, found.keys())
        if locution.name in self._reading_ids:
            call.move.setdefault("id", token_hex(6))
        return call

    def _nested(
        self, tool: str, arguments: Arguments, outer: Place, taken: set[str], repeated: bool, depth: int
    ) -> Iterator[tuple[Parameter, Place]]:
        if not depth:
            raise Unclear(f"the arguments are nested more than {NESTING} deep")
        for place, several in arguments.inside(outer):
            _, parameter = self._named(tool, place)
            if parameter and (parameter.implicit or parameter.name in taken):
                continue
            _spell_out(arguments, place, bool(parameter))
            if not parameter:
                yield from self._nested(tool, arguments, place, taken, repeated or several, depth - 1)
            elif repeated or several:
                raise Unclear(f"a move has one {parameter.name}, so make one call for each")
            else:
                yield parameter, place

    def _check_left_out(self, tool: str, arguments: Arguments, found: Collection[str]) -> None:
        """A server makes up an object that is left out, and with it a parameter that nobody has judged."""
        for outer in arguments.outermost():
            for place in arguments.unseen(outer):
                _, parameter = self._named(tool, place)
                if not parameter or parameter.implicit or parameter.name in found:
                    continue
                if parameter.default or arguments.default(place) is not None:
                    raise Unclear(f"give {place.alias} a value, within {outer.alias}")

    def _named(self, tool: str, place: Place) -> tuple[str | None, Parameter | None]:
        """A spec may use a field's name in Python, or the alias that the model writes."""
        by_alias = self._field(tool, place.alias)
        if by_alias[1] or place.alias == place.name:
            return by_alias
        by_name = self._field(tool, place.name)
        return by_name if by_name[1] else by_alias

    def _find_locution(self, tool: str) -> Locution | None:
        name = self._mapped.get(tool) or move_of(self._rules, self._name, tool, {})["locution"]
        return self._locutions.get(fold(name))

    def _find_field(self, tool: str, argument: str) -> tuple[str | None, Parameter | None]:
        """The move's field for an argument, unless it is the host's to give; and its parameter, if any."""
        locution = self._locution(tool)
        assert locution is not None
        _, _, *fields = move_of(self._rules, self._name, locution.name, {argument: None})
        if not fields:
            return None, None
        key = field_key(fields[0])
        parameter = next((each for each in locution.parameters if field_key(each.name) == key), None)
        # Unless the rules read it, a tool's `id` is that of something else, such as an order.
        return (None if key == "id" and not parameter else fields[0]), parameter


def _is_read(locution: Locution, name: str) -> bool:
    """Whether the rules look at this field, though it is no parameter of the locution."""
    holders = (each.within for each in locution.parameters if each.within)
    return field_key(name) in map(field_key, (*holders, *dict(locution.assumes)))


def _given(place: Place) -> bool:
    return place.declared and not absent(place.value)


def _spell_out(arguments: Arguments, place: Place, is_parameter: bool) -> None:
    """Sends what the tool would make of a parameter, or of an object that may hold one."""
    if (embedded := arguments.embedded(place)) is not None:
        arguments.put(place, embedded)
    default = arguments.default(place)
    items = default if isinstance(default, list) else [default]
    if default is not None and (is_parameter or any(each and isinstance(each, dict) for each in items)):
        arguments.put(place, default)


def _read(call: Call, parameter: Parameter, places: list[Place]) -> None:
    name, arguments = parameter.name, call.arguments
    for place in places:
        if not place.declared:
            _check_spelling(name, place, places)
        if isinstance(place.value, list | tuple | set | frozenset):
            _settle_items(arguments, place, t.present(parameter.local.type))
        if absent(value := as_judged(place.value)):
            continue
        if call.move.setdefault(name, value) != value:
            raise Unclear(f"the call gives {name} more than once, and the values disagree")
        if isinstance(place.value, str) and _is_respelt(arguments, place, t.present(parameter.local.type)):
            call.unsettled.append((parameter, place))
    if name not in call.move and (parameter.default or parameter.within):
        call.unsettled += [(parameter, place) for place in places]


def _check_spelling(name: str, place: Place, places: list[Place]) -> None:
    """A tool that does not declare an argument may not find it, and use a value of its own instead."""
    if declared := next((each for each in places if each.declared), None):
        if place.holder is declared.holder or absent(declared.value):
            raise Unclear(f"the tool takes {name} as {declared.alias}, so write it there alone")
    elif place.stray:
        raise Unclear(f"the tool has no argument {excerpt(place.name)}")
    elif place.name.replace("_", "-") != name.replace("_", "-"):
        raise Unclear(f"write {excerpt(place.name)} as {name}")


def _is_respelt(arguments: Arguments, place: Place, type: t.Type) -> bool:
    """Whether the rules read this text as something else. Free text keeps its spaces, which may matter."""
    if isinstance(type, t.Ints) or type == t.BOOL or t.item_of(type):
        return not arguments.wants_text(place)  # a tool might take "false" for true
    return _is_name(type) and read_text(place.value) != place.value


def _is_name(type: t.Type) -> bool:
    return isinstance(type, t.Sort | t.Enum) and type != t.TEXT


def _settle_items(arguments: Arguments, place: Place, declared: t.Type) -> None:
    """Gives the tool each name as the rules compare it, and each member of a set once."""
    item_type = t.item_of(declared) or declared  # a move may go to a list of agents
    if item_type == t.JSON and item_type is declared:
        return
    try:
        values = [reader(item_type)(as_judged(item)) for item in place.value]
    except BadValue:  # the referee will say what is wrong with it
        return
    kept: dict[Any, Any] = {}
    for number, (item, value) in enumerate(zip(place.value, values, strict=True)):
        respelt = type(item) is str and _is_name(item_type)
        kept.setdefault(value if isinstance(declared, t.SetOf) else number, value if respelt else item)
    if (items := list(kept.values())) != list(place.value):
        arguments.put(place, type(place.value)(items))
