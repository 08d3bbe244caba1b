"""What one agent can see when it has to decide."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from typing import Any, TypeAlias, overload

from dialogue.core.mechanisms import Machine
from dialogue.core.names import fold
from dialogue.core.types import Row
from dialogue.core.values import plain
from dialogue.referee.presentation.obligations import OpenObligation
from dialogue.referee.referee import Referee
from dialogue.referee.state.legal_moves import LegalMove
from dialogue.referee.verdict import Status, Verdict

Move: TypeAlias = dict[str, Any]


class Heard(Sequence[Move]):
    """The moves are shared between agents, so each gets copies, and only of those that it looks at."""

    def __init__(self, moves: list[Move]) -> None:
        self._moves = moves

    def __len__(self) -> int:
        return len(self._moves)

    @overload
    def __getitem__(self, index: int) -> Move: ...
    @overload
    def __getitem__(self, index: slice) -> list[Move]: ...
    def __getitem__(self, index: int | slice) -> Move | list[Move]:
        return deepcopy(self._moves[index])


class View:
    """`heard` has the moves that the agent could see, its own included, with their defaults spelt out."""

    def __init__(
        self,
        referee: Referee,
        agent: str,
        heard: list[Move],
        machine: Machine | None = None,
        mechanism: str | None = None,
        arguments: Mapping[str, Any] | None = None,
    ) -> None:
        self._referee = referee
        self.agent, self.heard = agent, Heard(heard)
        self.machine, self.mechanism, self.arguments = machine, mechanism, dict(arguments or {})

    @property
    def participants(self) -> list[str]:
        return list(self._referee.setting.participants or ())

    @property
    def may_stop(self) -> bool:
        return self._referee.status != Status.UNFINISHED

    def store(self, name: str) -> set[Row]:
        return self._referee.store(name, self.agent)

    def variables(self) -> dict[str, Any]:
        return self._referee.variables(self.agent)

    def obligations(self) -> list[OpenObligation]:
        return self._referee.obligations(self.agent)

    def legal_moves(self) -> list[LegalMove]:
        return self._referee.legal_moves(self.agent)

    def check(self, move: Mapping[str, Any]) -> Verdict:
        """The referee's verdict if this agent made the move now."""
        return self._referee.check({**move, "speaker": self.agent})

    def refused_by(self, move: Mapping[str, Any]) -> str | None:
        """The rule under which `check` would refuse the move, if any. It spares the words."""
        verdict = self._referee.program.glance(self._referee, {**move, "speaker": self.agent})
        return None if verdict.ok else verdict.rule

    def is_public(self, move: Mapping[str, Any]) -> bool:
        locution = self._referee.program.form.locutions.get(fold(str(move.get("locution"))))
        return locution is None or locution.seen_by is None

    def spelt_out(self, move: Mapping[str, Any]) -> Move:
        """A well-formed move of this agent, as it would be heard."""
        return spelt_out(self._referee, {**move, "speaker": self.agent})


def spelt_out(referee: Referee, move: Mapping[str, Any]) -> Move:
    locution, values = referee.read_move(move)
    fields = {each.name: plain(values[each.name], each.type) for each in locution.locals}
    given = {name: value for name, value in fields.items() if value is not None}
    return {"speaker": given["speaker"], "locution": locution.name, **given}
