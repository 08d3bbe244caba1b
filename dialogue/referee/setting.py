"""What is fixed when a dialogue starts: participants, roles, parameters, facts and host predicates."""

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import TYPE_CHECKING, Any, TypeVar

from dialogue.core import types as t
from dialogue.core.errors import BadValue, DialogueError
from dialogue.core.expressions import Ask, Expr, walk
from dialogue.core.names import fold, listed
from dialogue.core.notation import excerpt
from dialogue.core.protocol import Host, Requirement, Rules, Store
from dialogue.core.terms import parts
from dialogue.core.types import Row, Value
from dialogue.core.values import plain, reader
from dialogue.referee import wording

if TYPE_CHECKING:
    from dialogue.referee.program import Program

T = TypeVar("T")
Predicate = Callable[..., bool]


class NotSupplied(Exception):
    """A guard asked a host predicate that the setting was allowed to go without."""


class HostFailed(Exception):
    pass


class Setting:
    """Checked once, and shared by any number of referees."""

    piecemeal = False  # the caller makes a multicast's utterances one by one
    # Told of the obligations with deadlines that a move is about to meet (True) or to release (False).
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
        self.program, rules = program, program.rules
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
        cast = by_name("role", roles, [each.name for each in variables if each.kind == "role"])
        given = cast | by_name(
            "parameter", parameters, [each.name for each in variables if each.kind == "parameter"]
        )
        require_cast(cast, self.members)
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


def require_cast(roles: Mapping[str, Any], members: Collection[str] | None) -> None:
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


def by_name(what: str, given: Mapping[str, T] | None, known: Iterable[str]) -> dict[str, T]:
    """The mapping with its keys as the spec spells them."""
    if not isinstance(given, Mapping | None):
        raise DialogueError(f"give each {what} by name, in a mapping")
    known = list(known)
    spellings = {fold(name): name for name in known}
    found = {}
    for name, value in (given or {}).items():
        if (proper := name if name in known else spellings.get(fold(str(name)))) is None:
            choice = f"it has {listed(known, 'and')}" if known else "it has none"
            raise DialogueError(f"the protocol has no {what} called {excerpt(name)}; {choice}")
        if proper in found:
            raise DialogueError(f"the {what} {proper} is given twice")
        found[proper] = value
    return found


def read(name: str, raw: Any, type: t.Type) -> Value:
    try:
        return reader(type)(raw)
    except BadValue as error:
        raise DialogueError(f"{name} is {excerpt(raw)}, but it {error}") from None


def read_participants(given: Iterable[str] | None) -> tuple[str, ...] | None:
    if given is None:
        return None
    names = given if isinstance(given, str) or not isinstance(given, Iterable) else list(given)
    if not (participants := tuple(dict.fromkeys(read("participants", names, t.SeqOf(t.AGENT))))):
        raise DialogueError("participants is empty: name them, or leave it out to admit anyone")
    return participants


def read_facts(rules: Rules, facts: Mapping[str, Iterable[Any]] | None) -> dict[str, list[Row]]:
    known = [store.name for store in rules.stores.values() if store.kind == "fact"]
    given = by_name("fact", facts, known)
    if facts is not None and not facts:  # this says outright that there are none
        given = dict.fromkeys(known, ())
    if missing := [name for name in known if name not in given]:
        names = listed(missing, "and")
        raise DialogueError(f"{rules.name} needs the facts {names}: give each, even if it has no rows")
    return {name: read_rows(rules.stores[name], given[name]) for name in known}


def read_rows(store: Store, rows: Any) -> list[Row]:
    """Rows as lists. A store of one plain column may list its values alone."""
    columns = store.columns
    if isinstance(rows, str | Mapping) or not isinstance(rows, Iterable):
        raise DialogueError(f"{store.name} must be a list of rows")
    found = []
    for row in rows:
        cells = row if isinstance(row, list | tuple) else [row]
        if len(cells) != len(columns):
            shape = ", ".join(column.name for column in columns)
            raise DialogueError(f"a row of {store.name} is [{shape}], not {excerpt(row)}")
        pairs = zip(cells, columns, strict=True)
        found.append(
            tuple(read(f"{store.name}'s {column.name}", cell, column.type) for cell, column in pairs)
        )
    return found
