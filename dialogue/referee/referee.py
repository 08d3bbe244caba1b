"""The referee of one dialogue. Each protocol has a generated subclass, whose slots are the state."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar

from dialogue.core import expressions as x
from dialogue.core import types as t
from dialogue.core.errors import DialogueError
from dialogue.core.protocol import Ending, Locution, Store
from dialogue.core.types import Row, Value
from dialogue.core.values import AS_THEY_ARE, plain
from dialogue.referee.presentation import briefing, schema, tools, wording
from dialogue.referee.runtime import multicast, refusals, snapshots
from dialogue.referee.setting import Setting
from dialogue.referee.state import listing, views
from dialogue.referee.state.arguments import by_name, read
from dialogue.referee.state.legal_moves import LegalMove
from dialogue.referee.verdict import Status, Verdict

if TYPE_CHECKING:
    from dialogue.referee.program import Program


class Referee:
    """Not thread-safe. Where a method takes a `viewer`, it shows only what that agent may see."""

    __slots__ = ("__weakref__", "members", "move_count", "setting")
    program: ClassVar["Program"]
    setting: Setting
    members: frozenset[str]
    move_count: int  # accepted so far; counted only where there are obligations to word

    def __init__(self, setting: Setting) -> None:
        raise TypeError("get a referee from a protocol: dialogue.load(...).referee()")

    def submit(self, move: Mapping[str, Any], number: int = 0) -> Verdict:
        """Judges the move, and applies it if it is legal. `number` is what later messages call it."""
        raise NotImplementedError

    def check(self, move: Mapping[str, Any], number: int = 0) -> Verdict:
        """The verdict that `submit` would give. Nothing changes."""
        return self.program.check(self, move, number)

    def legal_moves(
        self, agent: str | None = None, values: Mapping[str, Iterable[Any]] | None = None
    ) -> list[LegalMove]:
        """The agent's legal moves, or everyone's. `values` fills holes, by parameter or type name."""
        speaker = _agent(agent)
        hidden = frozenset[str]() if speaker is None else views.hidden_from(self, speaker)
        moves: Iterable[LegalMove] = self.program.listing.moves(self, speaker, hidden)
        if values is not None:
            offered = listing.offered(self.program.rules, values)
            moves = (each for move in moves for each in listing.filled(move, offered))
        found: dict[str, LegalMove] = {}
        for move in moves:
            if move.provided and not move.holes and not hidden:
                if not self.program.glance(self, move).ok:
                    continue
                move.provided = ()
            found.setdefault(repr(move), move)
        return list(found.values())

    def move_schema(self, agent: str, loose: bool = False) -> dict[str, Any]:
        """A JSON Schema of the agent's legal moves. The loose form suits constrained decoders."""
        return schema.of_moves(self.legal_moves(_named(agent)), loose)

    def tools(self, agent: str) -> list[dict[str, Any]]:
        """A tool definition for each locution that the agent can use now."""
        return tools.definitions(self.program.rules, self.legal_moves(_named(agent)))

    def tool_move(self, agent: str, tool: str, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """The move that a call of one of those tools stands for, with the agent as its speaker."""
        return tools.move_of(self.program.rules, _named(agent), tool, arguments)

    def briefing(self, agent: str) -> str:
        """The rules, the state and what is owed, in words and as the agent may see them."""
        return "\n".join(briefing.lines(self, _named(agent)))

    def obligations(self, viewer: str | None = None) -> list[dict[str, Any]]:
        """What is owed, oldest first within each kind."""
        return [
            self.describe_obligation(store, row, viewer is not None)
            for store in self.program.debts
            for row in self.rows_seen(store, viewer)
        ]

    def store(self, name: str, viewer: str | None = None) -> set[Row]:
        """A copy of the rows of a store, a fact or an obligation."""
        stores = self.program.rules.stores
        (proper,) = by_name("store", {name: None}, stores)
        types, rows = [each.type for each in stores[proper].columns], self.rows_seen(stores[proper], viewer)
        if all(isinstance(each, AS_THEY_ARE) for each in types):
            return set(rows)
        return {tuple(map(_frozen, row, types)) for row in rows}

    def variables(self, viewer: str | None = None) -> dict[str, Any]:
        """The variables, parameters and roles, by name."""
        hidden = () if viewer is None else views.hidden_from(self, _agent(viewer))
        variables = self.program.rules.variables.values()
        return {
            each.name: self.plain_value(x.Var(each.name, each.type))
            for each in variables
            if each.name not in hidden
        }

    def audience(self, move: Mapping[str, Any]) -> set[str] | None:
        """Who would see this move if it were made now, or None for everyone."""
        if isinstance(move, Mapping) and (utterances := multicast.utterances(self.program.form, move)):
            audiences = [self.audience(each) for each in utterances]
            return None if None in audiences else set().union(*filter(None, audiences))
        locution, values = self.read_move(move)
        agents = views.audience(self, locution.seen_by, values)
        return None if agents is None else agents | {values["speaker"]}

    @property
    def status(self) -> Status:
        ending = self.ending()
        return Status.UNFINISHED if ending is None else Status.OVER if ending.final else Status.COMPLETE

    @property
    def outcome(self) -> str | None:
        """How the dialogue ends if it stops here, where the spec has a name for that."""
        ending = self.ending()
        return ending.outcome if ending else None

    @property
    def outcome_details(self) -> dict[str, Any]:
        ending = self.ending()
        return {name: self.plain_value(value) for name, value in (ending.details if ending else ())}

    def snapshot(self) -> dict[str, Any]:
        """The whole state as JSON data, private parts included."""
        return snapshots.take(self)

    def __copy__(self) -> "Referee":
        """Copies share nothing that a move can change."""
        return self.program.layout.copy(self)

    def __deepcopy__(self, memo: object) -> "Referee":
        return self.__copy__()

    def __repr__(self) -> str:
        return f"<Referee of {self.program.rules.name}: {self.status}>"

    def read_move(self, move: Mapping[str, Any]) -> tuple[Locution, dict[str, Value]]:
        """A well-formed move's locution and values, with its defaults as they are now."""
        if (found := self.program.form.read(move)) is None:
            raise DialogueError(
                self.check(move).reason or "here, a move to several agents is made to each in turn"
            )
        locution, values = found
        for parameter in locution.parameters:
            if parameter.default and values[parameter.name] is None:
                values[parameter.name] = self.program.evaluate(parameter.default, self, values)
        return locution, values

    def value(self, variable: str) -> Value:
        return self.program.evaluate(x.Var(variable, self.program.rules.variables[variable].type), self, {})

    def rows(self, store: str) -> dict[Row, Any]:
        return self.program.layout.rows(self, store)

    def rows_seen(self, store: Store, viewer: str | None) -> dict[Row, Any]:
        """Not a copy, where all of it is seen."""
        agent, rows = _agent(viewer), self.rows(store.name)
        if agent is None or store.seen_by is None:
            return rows
        return {row: note for row, note in rows.items() if views.sees_row(self, agent, store, row)}

    def plain_value(self, expr: x.Expr, values: Mapping[str, Value] | None = None) -> Any:
        return plain(self.program.evaluate(expr, self, values or {}), expr.type)

    def ending(self) -> Ending | None:
        program = self.program
        for store in program.debts:
            if self.rows(store.name):
                return None
        for ending in program.rules.endings:
            if program.evaluate(ending.condition, self, {}):
                return ending
        return None

    def describe_obligation(self, store: Store, row: Row, discreet: bool) -> dict[str, Any]:
        values = views.columns(store, row)
        timings = refusals.timings(self, store, row)
        timing = min((each for each, _ in timings), key=lambda each: _URGENCY[each.kind], default=None)
        due = min((due for _, due in timings if due is not None), default=None)
        number, speaker, locution, _ = self.rows(store.name)[row]
        secret = discreet and not wording.public_opener(self, store, row)
        return {
            "obligation": store.name,
            "debtor": self.plain_value(store.debtor or x.NONE, values),
            "about": {column.name: self.plain_value(column, values) for column in store.columns[1:]},
            "rule": timing.rule if timing else store.name,
            "when": timing.kind if timing else "before the end",
            "due": plain(due, t.TIME),
            "met_by": list(store.met_by),
            "opened_by": None if secret else {"move": number, "speaker": speaker, "locution": locution},
            "message": wording.stop(wording.owed(self, store, row, timing, due)),
        }


_URGENCY = {"at once": 0, "by a deadline": 1, "before the end": 2}


def _agent(name: str | None) -> str | None:
    return None if name is None else _named(name)


def _named(agent: str) -> str:
    return str(read("the agent", agent, t.AGENT))


def _frozen(value: Value, type: t.Type) -> Any:
    """As `plain`, but hashable: a collection is a tuple, and JSON stays text."""
    if value is None or t.JSON in (t.present(type), t.item_of(type)):
        return tuple(sorted(value)) if isinstance(value, frozenset) else value
    return tuple(plain(value, type)) if t.item_of(type) else plain(value, type)
