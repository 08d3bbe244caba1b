"""Explicit search: the referee's own code makes every move, and networkx finds the cycles."""

from collections.abc import Mapping, Set
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING

from dialogue.core.budget import Budget, Spent
from dialogue.core.expressions import Expr
from dialogue.core.types import Value
from dialogue.referee.program import Program
from dialogue.verify.instance import Instance
from dialogue.verify.moves import ALL, Moves
from dialogue.verify.space import CRAWLING, Move, Space
from dialogue.verify.start import Choice
from dialogue.verify.stepper import Label, State, Stepper

if TYPE_CHECKING:
    import networkx

Numbers = Set[int]
_MANY = 5_000  # states, beyond which symbolic search is worth a try


class ExplicitSpace(Space[Numbers]):
    way = "explicit"

    def __init__(self, program: Program, instance: Instance, budget: Budget) -> None:
        super().__init__(instance, budget)
        self.stepper = Stepper(program, instance)
        self.numbers: dict[State, int] = {}
        self.states: list[State] = []
        self.edges: list[list[tuple[Label, int | None]]] = []  # a move that leaves the instance has no target
        self.choices: dict[int, Choice] = {}
        for choice, state in self.stepper.starts():
            budget.tick()
            if state is not None:
                self.choices[self._number(state)] = choice
        self.start = frozenset(self.choices)

    def _explore(self, impatient: bool) -> None:
        try:
            # The list grows as it goes, which makes this a breadth-first search.
            for state in islice(self.states, len(self.edges), None):
                if impatient and len(self.states) > _MANY:
                    raise Spent(CRAWLING)
                self.budget.tick(lambda: f"{len(self.states):,} states")
                successors = (
                    (move[0], self.stepper.after(state, move)) for move in self.stepper.legal(state)
                )
                self.edges.append([(move, None if s is None else self._number(s)) for move, s in successors])
        finally:
            self.reachable = frozenset(range(len(self.edges)))

    def _number(self, state: State) -> int:
        number = self.numbers.setdefault(state, len(self.states))
        if number == len(self.states):
            self.states.append(state)
        return number

    @property
    def nothing(self) -> Numbers:
        return set()

    def count(self, states: Numbers) -> int:
        return len(states)

    def where(self, condition: Expr, values: Mapping[str, Value] | None = None) -> Numbers:
        holds = self.stepper.test(self.instance.closed(condition), values or {})
        return frozenset(n for n in self.budget.paced(self.reachable) if holds(self.states[n]))

    def enabled(self, moves: Moves) -> Numbers:
        edges = self.budget.paced(enumerate(self.edges))
        return frozenset(n for n, out in edges if any(move.among(moves) for move, _ in out))

    def leaving(self, moves: Moves) -> Numbers:
        edges = self.budget.paced(enumerate(self.edges))
        return frozenset(n for n, out in edges for move, to in out if to is None and move.among(moves))

    def after(self, states: Numbers) -> Numbers:
        expanded = self.budget.paced(states & self.reachable)
        return frozenset(to for n in expanded for _, to in self.edges[n] if to is not None)

    def before(self, states: Numbers, moves: Moves = ALL) -> Numbers:
        sources = self._sources
        return frozenset(
            n for to in self.budget.paced(states) for move, n in sources[to] if move.among(moves)
        )

    def endless(self, within: Numbers) -> Numbers:
        import networkx

        graph = self._graph(within)
        components = self.budget.paced(networkx.strongly_connected_components(graph))
        cyclic = (n for each in components if len(each) > 1 for n in each)
        return frozenset([*cyclic, *networkx.nodes_with_selfloops(graph)])

    def longest(self) -> int:
        import networkx

        return int(networkx.dag_longest_path_length(self._graph(self.reachable)))

    def pick(self, states: Numbers) -> Numbers:
        return frozenset([min(states)])

    def step(self, state: Numbers, targets: Numbers, moves: Moves = ALL) -> tuple[Move, Numbers]:
        edges = self.edges[min(state)]
        move, to = next((m, to) for m, to in edges if to is not None and to in targets and m.among(moves))
        return (move.locution, move.values), frozenset([to])

    def choice(self, state: Numbers) -> Choice:
        return self.choices[min(state)]

    @cached_property
    def _sources(self) -> list[list[tuple[Label, int]]]:
        sources: list[list[tuple[Label, int]]] = [[] for _ in self.states]
        for n, edges in self.budget.paced(enumerate(self.edges)):
            for move, to in edges:
                if to is not None:
                    sources[to].append((move, n))
        return sources

    def _graph(self, within: Numbers) -> "networkx.DiGraph[int]":
        import networkx

        nodes = self.budget.paced(within)
        return networkx.DiGraph((n, to) for n in nodes for _, to in self.edges[n] if to in within)
