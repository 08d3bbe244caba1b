"""Where the dialogues under study begin: at a protocol's start, or where a real one stands."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from msgspec import Struct

from dialogue.core import expressions as x
from dialogue.core.errors import DialogueError
from dialogue.core.expressions import Const, Expr, Var
from dialogue.core.names import listed
from dialogue.core.protocol import Rules
from dialogue.core.types import Row, Type, Value
from dialogue.core.values import plain
from dialogue.referee import restoring
from dialogue.referee.presentation.wording import describe
from dialogue.referee.program import Program
from dialogue.referee.referee import Referee
from dialogue.referee.setting import Setting, require, require_role_holders
from dialogue.referee.state.arguments import by_name, read, read_facts, read_participants

Choice = Mapping[str, Any]
"""Values for the open parameters, and rows for the open facts."""


class Start(Struct):
    """A parameter or a fact that nobody gave is open: it is missing here, and may be anything."""

    variables: dict[str, Expr]  # constants, unless they depend on open parameters
    stores: dict[str, frozenset[Row]]
    participants: tuple[str, ...] | None
    snapshot: dict[str, Any] | None = None  # of a dialogue that is under way

    def open(self, rules: Rules) -> list[str]:
        names = (*rules.variables, *rules.stores)
        return [name for name in names if name not in self.variables and name not in self.stores]

    def notes(self, rules: Rules) -> list[str]:
        """What the verdicts take for granted."""
        parameters = (name for name, each in rules.variables.items() if each.kind == "parameter")
        fixed = [(name, v) for name in parameters if isinstance(v := self.variables.get(name), Const)]
        said = [f"{name} is {describe(value.value, value.type)}" for name, value in fixed]
        notes = [f"these verdicts are for the case that {listed(said, 'and')}"] if said else []
        if names := self.open(rules):
            allowed = " that `require` allows" * bool(rules.requirements)
            notes.append(f"{listed(names, 'and')} may be anything{allowed}, since no value was given")
        return notes

    def values(self, rules: Rules) -> Iterator[tuple[Value, Type]]:
        for name, expr in self.variables.items():
            yield from ((c.value, rules.variables[name].type) for c in [expr] if isinstance(c, Const))
        for name, rows in self.stores.items():
            for row in rows:
                yield from zip(row, (column.type for column in rules.stores[name].columns), strict=True)

    def setting(self, rules: Rules, choice: Choice) -> dict[str, Any]:
        """The arguments of `referee` for one choice of what is open."""
        known = {name: each.value for name, each in self.variables.items() if isinstance(each, Const)}
        parameters, roles = (
            {
                name: plain(value, rules.variables[name].type)
                for name, value in {**known, **choice}.items()
                if name in rules.variables and rules.variables[name].kind == kind
            }
            for kind in ("parameter", "role")
        )
        facts = {
            name: sorted(
                ([plain(v, c.type) for v, c in zip(row, store.columns, strict=True)] for row in rows),
                key=repr,
            )
            for name, rows in {**self.stores, **choice}.items()
            if (store := rules.stores.get(name)) and store.kind == "fact"
        }
        return {"participants": self.participants, "roles": roles, "parameters": parameters, "facts": facts}

    def referee(self, program: Program, choice: Choice, vetted: bool = False) -> Referee:
        """It lets pass whatever only a host could refuse. If `vetted`, it does not test `require`."""
        if self.snapshot:
            return restoring.restore(program, self.snapshot, None, without_hosts=True)
        given = self.setting(program.rules, choice)
        return program.referee(Setting(program, **given, without_hosts=True, vetted=vetted))


def from_referee(referee: Referee) -> Start:
    program = referee.program
    variables: dict[str, Expr] = {
        name: Const(referee.value(name), each.type) for name, each in program.rules.variables.items()
    }
    stores = {name: frozenset(referee.rows(name)) for name in program.rules.stores}
    return Start(variables, stores, referee.setting.participants, referee.snapshot())


def from_setting(
    program: Program,
    participants: Iterable[str] | None = None,
    roles: Mapping[str, str] | None = None,
    parameters: Mapping[str, Any] | None = None,
    facts: Mapping[str, Iterable[Any]] | None = None,
) -> Start:
    rules = program.rules
    given: dict[str, Any] = {}
    for kind, values in ("role", roles), ("parameter", parameters):
        given |= by_name(kind, values, [name for name, each in rules.variables.items() if each.kind == kind])
    variables: dict[str, Expr] = {}
    for each in sorted(rules.variables.values(), key=lambda each: each.kind != "parameter"):
        if each.name in given:
            variables[each.name] = Const(read(each.name, given[each.name], each.type), each.type)
        elif each.start:
            start = x.rewrite(each.start, lambda e: variables.get(e.name) if isinstance(e, Var) else None)
            settled = not x.reads(start)
            variables[each.name] = (
                Const(program.evaluate(start, program.blank(), {}), each.type) if settled else start
            )
    stores = {name: frozenset[Row]() for name, store in rules.stores.items() if store.kind != "fact"}
    if facts is not None:
        stores |= {name: frozenset(rows) for name, rows in read_facts(rules, facts).items()}
    return Start(variables, stores, read_participants(participants))


def as_given(program: Program, setting: Mapping[str, Any]) -> Start:
    """From a user's setting, which must be one that a referee would take, as far as it goes."""
    require_no_hosts(setting)
    start = from_setting(program, **{name: value for name, value in setting.items() if name != "hosts"})
    require_role_holders(start.setting(program.rules, {})["roles"], start.participants)
    require_allowed(program, start)
    return start


def require_allowed(program: Program, start: Start) -> None:
    """Refuses a setting that breaks a requirement about what was given."""
    rules, unknown = program.rules, set(start.open(program.rules))
    given = program.blank()
    for name, value in start.variables.items():
        if isinstance(value, Const):
            setattr(given, program.layout.slot[name], value.value)
        else:
            unknown.add(name)
    for name, rows in start.stores.items():
        program.layout.fill(given, name, dict.fromkeys(rows))
    for each in rules.requirements:
        sentence = (part for part in each.reason if not isinstance(part, str))
        if unknown.isdisjoint(x.reads(each.condition, *(each.parts or ()), *sentence)):
            require(program, given, each)


def require_no_hosts(setting: Mapping[str, Any]) -> None:
    if setting.get("hosts"):
        raise DialogueError("this takes no host predicates: it allows for every answer that they could give")


def agents_needed(rules: Rules) -> int:
    """With fewer agents than roles, some role could never be taken."""
    return max(1, len(rules.roles) + bool(rules.flow and rules.flow.other))
