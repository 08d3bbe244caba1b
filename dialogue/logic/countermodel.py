"""Makes a model of the worlds that a search has found.

A neighbourhood is the set of all worlds where an operand holds, so it is known only now. By chance it may
also be the set for another Does, which the label left free and which was already taken to be false. Then
the search has to take a stand on that one too.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import reduce
from operator import and_
from typing import Any, TypeAlias

from dialogue.logic.graph import TRUE
from dialogue.logic.model import Model
from dialogue.logic.search import Search, World

Cluster: TypeAlias = tuple[str, tuple[World, ...]]  # a believer, and the worlds that it holds possible
_LISTED = 32  # neighbourhoods of one world; past that, their intersections are left implicit


class Draft:
    """World 0 is the root. Sets of worlds are bit masks."""

    def __init__(self, search: Search, root: World) -> None:
        self.graph, self.budget = search.graph, search.budget
        # A world that is in several clusters has a copy in each.
        self.worlds: list[tuple[World, Cluster | None]] = []
        self._numbers: dict[tuple[World, Cluster | None], int] = {}
        self.sees: dict[tuple[str, str], list[list[int]]] = {
            attitude: [] for attitude in self.graph.attitudes if attitude[0] != "Does"
        }
        self.done: dict[str, dict[int, list[int]]] = defaultdict(dict)  # the Does nodes of agent and world
        self.holders: dict[int, list[int]] = defaultdict(list)  # the worlds whose label has a node
        self.truth = [0]
        # Most witnesses are not needed, since other worlds already tell the same formulas apart.
        wanted = [root]
        while wanted:
            self._grow(wanted)
            self.truth = [0]
            for node in range(1, len(self.graph.nodes) if self.done else 0):
                self.truth.append(self._evaluate(node))
            wanted = self._lacking()

    def accidents(self) -> Iterator[tuple[int, int]]:
        """Pairs of Does nodes: the first is done at a world, and so makes the second true there after all."""
        for node, (operator, agent, operands, _) in enumerate(self.graph.nodes[: len(self.truth)]):
            if operator == "Does":
                self.budget.tick()
                where = self._where(operands[0])
                suspects = where & ~self.truth[node]
                for world, done in self.done[agent].items():
                    if suspects >> world & 1 and (makers := self._makers(where, done)):
                        yield max(makers), node

    def model(self) -> Model:
        names = [f"w{number}" for number in range(len(self.worlds))]
        atoms = {
            node.atom: [names[world] for world in self.holders[number]]
            for number, node in enumerate(self.graph.nodes)
            if node.atom
        }
        agents: dict[str, dict[str, Any]] = {agent: {} for _, agent in self.graph.attitudes}
        for (operator, agent), sees in self.sees.items():
            agents[agent][operator] = {names[w]: [names[v] for v in seen] for w, seen in enumerate(sees)}
        for agent, worlds in self.done.items():
            agents[agent]["Does"] = {
                names[w]: self._neighbourhoods(done, names) for w, done in worlds.items()
            }
        return Model(names, atoms, agents)

    def _grow(self, wanted: list[World]) -> None:
        number = len(self.worlds)
        for world in wanted:
            self._number(world, None)
        assert number < len(self.worlds)
        while number < len(self.worlds):
            self._add(number, *self.worlds[number])
            number += 1

    def _lacking(self) -> list[World]:
        """The witnesses for each Does literal that some world's neighbourhoods would belie."""
        lacking: dict[int, list[World]] = {}
        for number, (world, _) in enumerate(self.worlds):
            for literal in world.witnesses.keys() - lacking.keys():
                where, agent = self._operand(abs(literal)), self.graph.nodes[abs(literal)].agent
                if (
                    where == self.truth[TRUE]
                    if literal > 0
                    else self._makers(where, self.done[agent][number])
                ):
                    lacking[literal] = world.witnesses[literal]
        return [witness for each in lacking.values() for witness in each]

    def _add(self, number: int, world: World, within: Cluster | None) -> None:
        self.budget.tick()
        for (operator, agent), sees in self.sees.items():
            seen, cluster = tuple(dict.fromkeys(world.sees.get((operator, agent), ()))), None
            if operator == "Bel":
                cluster = within if within and within[0] == agent else (agent, seen)
                seen = cluster[1]
            # Where nothing is asked of a serial relation, a loop will do.
            sees.append([self._number(each, cluster) for each in seen] or [number] * (operator != "Goal"))
        for node in (node for node in world.label if node > 0):
            self.holders[node].append(number)
            if self.graph.nodes[node].operator == "Does":
                self.done[self.graph.nodes[node].agent].setdefault(number, []).append(node)

    def _number(self, world: World, cluster: Cluster | None) -> int:
        number = self._numbers.setdefault((world, cluster), len(self.worlds))
        if number == len(self.worlds):
            self.worlds.append((world, cluster))
        return number

    def _evaluate(self, node: int) -> int:
        self.budget.tick()
        operator, agent, operands, _ = self.graph.nodes[node]
        if operator == "and":
            return reduce(and_, map(self._where, operands), (1 << len(self.worlds)) - 1)
        if not operator:
            return _mask(self.holders[node])
        where = self._where(operands[0])
        if operator == "Does":
            return _mask(
                world
                for world, done in self.done[agent].items()
                if where >> world & 1
                and -node not in self.worlds[world][0].label
                and (node in done or self._makers(where, [d for d in done if d < node]))
            )
        inside = set(_members(where))
        return _mask(w for w, seen in enumerate(self.sees[operator, agent]) if inside.issuperset(seen))

    def _where(self, literal: int) -> int:
        return self.truth[literal] if literal > 0 else self.truth[-literal] ^ (1 << len(self.worlds)) - 1

    def _operand(self, node: int) -> int:
        return self._where(self.graph.nodes[node].operands[0])

    def _makers(self, where: int, done: list[int]) -> list[int]:
        """The Does nodes whose neighbourhoods intersect in exactly these worlds, if there are any."""
        around = [node for node in done if not where & ~self._operand(node)]
        return around if around and reduce(and_, map(self._operand, around)) == where else []

    def _neighbourhoods(self, done: list[int], names: list[str]) -> Any:
        self.budget.tick()
        given, closed = set(map(self._operand, done)), set[int]()
        for each in given:
            closed |= {each, *(each & other for other in closed)}
            if len(closed) > _LISTED:
                return {"intersections": [[names[w] for w in _members(mask)] for mask in given]}
        return [[names[w] for w in _members(mask)] for mask in closed]


def _mask(worlds: Iterable[int]) -> int:
    return sum(1 << world for world in worlds)


def _members(mask: int) -> list[int]:
    return [world for world, bit in enumerate(reversed(bin(mask))) if bit == "1"]
