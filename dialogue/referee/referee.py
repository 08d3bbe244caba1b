"""The referee of one dialogue. Each protocol has a generated subclass, whose slots are the state."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar

from dialogue.core import types as t
from dialogue.core.errors import DialogueError
from dialogue.core.protocol import Locution, Store
from dialogue.core.types import Row, Value
from dialogue.core.values import AS_THEY_ARE, plain
from dialogue.referee.presentation import briefing, obligations, schema, tools
from dialogue.referee.presentation.obligations import OpenObligation
from dialogue.referee.runtime import multicast, snapshots
from dialogue.referee.setting import Setting
from dialogue.referee.state import listing, views
from dialogue.referee.state.arguments import by_name, read
from dialogue.referee.state.inspection import RefereeState
from dialogue.referee.state.legal_moves import LegalMove
from dialogue.referee.verdict import Verdict

if TYPE_CHECKING:
    from dialogue.referee.program import Program


class Referee(RefereeState):
    """Not thread-safe. Where a method takes a `viewer`, it shows only what that agent may see."""

    __slots__ = ()
    program: ClassVar["Program"]
    setting: Setting

    def __init__(self, setting: Setting) -> None:
        raise TypeError("get a referee from a protocol: dialogue.load(...).referee()")

    def check(self, move: Mapping[str, Any], number: int = 0) -> Verdict:
        """The verdict that `submit` would give. Nothing changes."""
        return self.program.check(self, move, number)

    def legal_moves(
        self, agent: str | None = None, values: Mapping[str, Iterable[Any]] | None = None
    ) -> list[LegalMove]:
        """The agent's legal moves, or everyone's. `values` fills holes, by parameter or type name."""
        speaker = _agent(agent)
        hidden = frozenset[str]() if speaker is None else views.hidden_from(self, speaker)
        moves: Iterable[LegalMove] = self.program.list_moves(self, speaker, hidden)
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

    def obligations(self, viewer: str | None = None) -> list[OpenObligation]:
        """What is owed, oldest first within each kind."""
        return obligations.seen_by(self, _agent(viewer))

    def store(self, name: str, viewer: str | None = None) -> set[Row]:
        """A copy of the rows of a store, a fact or an obligation."""
        stores = self.program.rules.stores
        (proper,) = by_name("store", {name: None}, stores)
        types = [column.type for column in stores[proper].columns]
        rows = views.rows_seen(self, stores[proper], _agent(viewer))
        if all(isinstance(each, AS_THEY_ARE) for each in types):
            return set(rows)
        return {tuple(map(_frozen, row, types)) for row in rows}

    def variables(self, viewer: str | None = None) -> dict[str, Any]:
        """The variables, parameters and roles, by name."""
        return views.variables(self, _agent(viewer))

    def audience(self, move: Mapping[str, Any]) -> set[str] | None:
        """Who would see this move if it were made now, or None for everyone."""
        if isinstance(move, Mapping) and (utterances := multicast.utterances(self.program.form, move)):
            audiences = [self.audience(each) for each in utterances]
            return None if None in audiences else set().union(*filter(None, audiences))
        locution, values = self.read_move(move)
        agents = views.audience(self, locution.seen_by, values)
        return None if agents is None else agents | {values["speaker"]}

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

    # These add to the interface for inspection, which `RefereeState` describes.

    def read_move(self, move: Mapping[str, Any]) -> tuple[Locution, dict[str, Value]]:
        """A well-formed move's locution and values, with its defaults as they are now."""
        if (found := self.try_read_move(move)) is None:
            reason = self.check(move).reason
            raise DialogueError(reason or "here, a move to several agents is made to each in turn")
        return found

    def try_read_move(self, move: Mapping[str, Any]) -> tuple[Locution, dict[str, Value]] | None:
        """As `read_move`, but None for a move that is malformed or is a multicast."""
        if (found := self.program.form.read(move)) is None:
            return None
        locution, values = found
        for parameter in locution.parameters:
            if parameter.default and values[parameter.name] is None:
                values[parameter.name] = self.program.evaluate(parameter.default, self, values)
        return locution, values

    def describe_obligation(self, store: Store, row: Row, discreet: bool) -> OpenObligation:
        """One item of `obligations`. With `discreet`, a private move that opened it is left out."""
        return obligations.describe(self, store, row, discreet)


def _agent(name: str | None) -> str | None:
    return None if name is None else _named(name)


def _named(agent: str) -> str:
    return str(read("the agent", agent, t.AGENT))


def _frozen(value: Value, type: t.Type) -> Any:
    """As `plain`, but hashable: a collection is a tuple, and JSON stays text."""
    if value is None or t.JSON in (t.present(type), t.item_of(type)):
        return tuple(sorted(value)) if isinstance(value, frozenset) else value
    return tuple(plain(value, type)) if t.item_of(type) else plain(value, type)
