"""Plays one side of a game as well as it can be played."""

from collections.abc import Sequence
from typing import Any

from dialogue.core.budget import Budget
from dialogue.referee.referee import Referee
from dialogue.solve import solver
from dialogue.solve.results import Position, Strategy

Move = dict[str, Any]
_SECONDS, _MEBIBYTES = 10, 2048  # for one move


class Expert:
    """It keeps to a strategy once it has one, since a new one at each move might never get anywhere."""

    def __init__(self, agents: Sequence[str], sizes: dict[str, Any]) -> None:
        self.agents, self.sizes = agents, sizes
        self._strategy: Strategy | None = None
        self._since: list[Move] = []

    def move(self, referee: Referee, history: list[Move]) -> Move | None:
        """A winning move for one of its agents, if it finds one."""
        if (position := self._position(history)) is None:
            found = solver.solve(referee, None, None, self.sizes, Budget(_SECONDS, _MEBIBYTES)).strategy
            self._strategy = found if found and set(found.agents) <= set(self.agents) else None
            self._since = list(history)
            position = self._position(history)
        return position.edges[0].move if position and position.turn == "winner" else None

    def _position(self, history: list[Move]) -> Position | None:
        if not self._strategy or history[: len(self._since)] != self._since:
            return None
        position = self._strategy.positions[0]
        for made in history[len(self._since) :]:
            edge = next((e for e in position.edges if e.move and e.move.items() <= made.items()), None)
            if edge is None:
                return None
            position = self._strategy.positions[edge.to]
        return position
