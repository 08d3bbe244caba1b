"""An instance's reachable states, as sets. Properties are decided in these terms, once for both ways."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Generic, Protocol, Self, TypeAlias, TypeVar

from dialogue.core.budget import Budget, Spent
from dialogue.core.expressions import Expr
from dialogue.core.types import Value
from dialogue.verify.instance import Instance
from dialogue.verify.moves import ALL, Moves
from dialogue.verify.start import Choice

Move: TypeAlias = tuple[str, Mapping[str, Value]]
"""A locution, with the speaker and the parameters that make a difference."""

CRAWLING = "the search was too slow"


class States(Protocol):
    def __and__(self, other: Self, /) -> Self: ...
    def __or__(self, other: Self, /) -> Self: ...
    def __sub__(self, other: Self, /) -> Self: ...


S = TypeVar("S", bound=States)


class Space(ABC, Generic[S]):
    """A set is false when it is empty."""

    way: str
    start: S
    reachable: S  # all of them, or as many as were found before the search was `cut_short`
    cut_short: str | None = None

    def __init__(self, instance: Instance, budget: Budget) -> None:
        self.instance, self.budget = instance, budget

    def explore(self, impatient: bool = False) -> None:
        """Leaves time to look for violations among the states found, even if they are not all."""
        self.cut_short = None
        try:
            with self.budget.share(0.75):
                self._explore(impatient)
        except Spent as spent:
            self.cut_short = str(spent)
        except MemoryError:
            self.cut_short = "the memory ran out"

    @property
    def nothing(self) -> S:
        """A new empty set, which `|=` may change in place: a deep search has as many rounds as states."""
        return self.start - self.start

    def reaching(self, targets: S, within: S, moves: Moves = ALL) -> S:
        found, frontier = self.nothing | targets, targets
        while frontier := (self.before(frontier, moves) & within) - found:
            found |= frontier
        return found

    def reached(self, sources: S, within: S) -> S:
        found, frontier = self.nothing | sources, sources
        while frontier := (self.after(frontier) & within) - found:
            found |= frontier
        return found

    def longest(self) -> int:
        """The number of moves in the longest dialogue, where none goes on for ever."""
        moves, layer = 0, self.start
        while layer := self.after(layer):
            moves += 1
        return moves

    @abstractmethod
    def _explore(self, impatient: bool) -> None:
        """If `impatient`, it may give up as `CRAWLING`, and go on when it is called again."""

    @abstractmethod
    def count(self, states: S) -> int: ...

    @abstractmethod
    def where(self, condition: Expr, values: Mapping[str, Value] | None = None) -> S:
        """The reachable states that satisfy the condition."""

    @abstractmethod
    def enabled(self, moves: Moves) -> S:
        """The reachable states where one of the moves is legal, even if it leaves the instance."""

    @abstractmethod
    def leaving(self, moves: Moves) -> S:
        """The reachable states where one of the moves is legal, and leaves the instance."""

    @abstractmethod
    def after(self, states: S) -> S: ...

    @abstractmethod
    def before(self, states: S, moves: Moves = ALL) -> S: ...

    @abstractmethod
    def endless(self, within: S) -> S:
        """A part of `within` that has all its cycles, and in which every state has a successor."""

    @abstractmethod
    def pick(self, states: S) -> S:
        """One of the states, as a set."""

    @abstractmethod
    def step(self, state: S, targets: S, moves: Moves = ALL) -> tuple[Move, S]:
        """The first of the moves that takes this one state to a target, and that target."""

    @abstractmethod
    def choice(self, state: S) -> Choice:
        """What the open parameters and facts are in this one state."""
