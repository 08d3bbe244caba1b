"""What is fixed when a dialogue starts: participants, roles, parameters, facts and host predicates."""

import inspect
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import TYPE_CHECKING, Any, TypedDict

from dialogue.core import types as t
from dialogue.core.errors import DialogueError
from dialogue.core.expressions import Ask, Expr, walk
from dialogue.core.names import listed, nearest
from dialogue.core.notation import excerpt
from dialogue.core.protocol import Host, Requirement, Store
from dialogue.core.terms import parts
from dialogue.core.types import Row, Value
from dialogue.core.values import plain
from dialogue.referee.presentation import wording
from dialogue.referee.runtime.predicates import HostFailed, NotSupplied
from dialogue.referee.state.arguments import by_name, read, read_facts, read_participants

if TYPE_CHECKING:
    from dialogue.referee.program import Program

Predicate = Callable[..., bool]


class SettingKeywords(TypedDict, total=False):
    """`SettingArguments` for a function that has `participants` as a parameter of its own."""

    roles: Mapping[str, str] | None
    parameters: Mapping[str, Any] | None
    facts: Mapping[str, Iterable[Any]] | None
    hosts: Mapping[str, Predicate] | None


class SettingArguments(SettingKeywords, total=False):
    """The arguments of `Protocol.referee`, for use as `**setting: Unpack[SettingArguments]`."""

    participants: Iterable[str] | None


def check_keywords(
    function: Callable[..., object], given: Mapping[str, object], options: type = SettingArguments
) -> None:
    """Refuses a keyword that was `given` to the function's `**`, and is not in the TypedDict `options`."""
    for keyword in given:
        if keyword not in options.__annotations__:
            parameters = inspect.signature(function).parameters.values()
            own = [p.name for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)]
            known = list(dict.fromkeys([*own, *options.__annotations__]))
            near = nearest(keyword, known)
            hint = f"did you mean {listed(near)}?" if near else f"it takes {listed(known, 'and')}"
            raise TypeError(f"{function.__name__}() got an unexpected keyword argument {keyword!r}; {hint}")


class Setting:
    """Checked once, and shared by any number of referees."""

    # If this is set, the caller makes the utterances of a multicast one by one.
    piecemeal = False
    # This is told of the obligations with deadlines that a move is about to meet (True) or release (False).
    settling: Callable[[Any, Store, Iterable[Row], bool], None] | None = None

    def __init__(
        self,
        program: "Program",
        participants: Iterable[str] | None = None,
        roles: Mapping[str, str] | None = None,
        parameters: Mapping[str, Any] | None = None,
        facts: Mapping[str, Iterable[Any]] | None = None,
        hosts: Mapping[str, Predicate] | None = None,
        without_hosts: bool = False,
        vetted: bool = False,
    ) -> None:
        """With `without_hosts`, predicates may be missing. With `vetted`, requirements are not tested."""
        self.program = program
        rules = program.rules
        self.participants = read_participants(participants)
        self.members = frozenset(self.participants or ())
        self.hosts = by_name("host predicate", hosts, rules.hosts)
        if not without_hosts and (lacking := [name for name in rules.hosts if name not in self.hosts]):
            raise DialogueError(
                f"{rules.name} needs a function for {listed(lacking, 'and')}: pass hosts={{...}}"
            )
        for name, predicate in self.hosts.items():
            if not callable(predicate):
                raise DialogueError(f"the host predicate {name} must be a function")

        start = program.blank()
        self._set_variables(program, start, roles, parameters)
        for name, rows in read_facts(rules, facts).items():
            program.layout.fill(start, name, dict.fromkeys(rows))
        self.start = tuple(getattr(start, slot) for slot in program.shared)
        for requirement in () if vetted else rules.requirements:
            require(program, start, requirement)

    def ask(self, host: Host, row: Row) -> bool:
        if host.name not in self.hosts:
            raise NotSupplied
        arguments = [plain(value, column.type) for value, column in zip(row, host.columns, strict=True)]
        try:
            answer = self.hosts[host.name](*arguments)
            if answer in (True, False):  # a forgotten await or a "no" would otherwise pass for yes
                return bool(answer)
        except Exception as error:
            raise HostFailed(f"{host.name} raised {type(error).__name__}") from error
        raise HostFailed(f"{host.name} answered with a {type(answer).__name__}, not True or False")

    def lacks_host_for(self, condition: Expr) -> bool:
        return any(isinstance(node, Ask) and node.host not in self.hosts for node in walk(condition))

    def _set_variables(
        self,
        program: "Program",
        start: Any,
        roles: Mapping[str, str] | None,
        parameters: Mapping[str, Any] | None,
    ) -> None:
        variables = program.rules.variables.values()
        holders = by_name("role", roles, [each.name for each in variables if each.kind == "role"])
        given = holders | by_name(
            "parameter", parameters, [each.name for each in variables if each.kind == "parameter"]
        )
        require_role_holders(holders, self.members)
        for variable in sorted(variables, key=lambda each: each.kind != "parameter"):
            name = variable.name
            if name in given:
                value = read(name, given[name], variable.type)
            elif variable.start:
                value = program.evaluate(variable.start, start, {})
            else:
                raise DialogueError(f"{program.rules.name} needs the parameter {name} ({variable.type})")
            setattr(start, program.layout.slot[name], value)


def require(program: "Program", start: Any, requirement: Requirement) -> None:
    cases: Iterable[dict[str, Value]] = [{}]
    if requirement.parts:
        local, whole = requirement.parts
        cases = ({local.name: part} for part in parts(program.evaluate(whole, start, {})))
    for values in cases:
        if not program.evaluate(requirement.condition, start, values):
            raise DialogueError(f"{program.rules.name}: {wording.say(start, requirement.reason, values)}")


def require_role_holders(roles: Mapping[str, Any], members: Collection[str] | None) -> None:
    holders: dict[str, str] = {}
    for name, raw in roles.items():
        if (agent := read(name, raw, t.Maybe(t.AGENT))) is None:
            continue
        if holders.setdefault(agent, name) != name:
            raise DialogueError(
                f"one agent has one role, but {excerpt(agent)} is {holders[agent]} and {name}"
            )
        if members and agent not in members:
            raise DialogueError(f"the {name} {excerpt(agent)} is not among the participants")
