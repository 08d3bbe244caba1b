"""Looks for a world where some literals hold, and for the other worlds that it needs.

z3 proposes what holds at one world, taking modal formulas as variables. If a world that this needs cannot
exist, the reason becomes a lemma, and z3 proposes again. Each lemma is valid in the logic, so it serves at
every world, and a refutation is a proof. What is needed has only earlier nodes in it, so the search ends.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, TypeAlias

from dialogue.core.budget import Budget
from dialogue.logic.graph import Graph

if TYPE_CHECKING:
    from dialogue.logic.clauses import Clauses

Clash: TypeAlias = frozenset[int]  # literals that hold together at no world of any model


@dataclass(eq=False)
class World:
    label: set[int]  # what must hold here; the rest is free
    sees: dict[tuple[str, str], list["World"]] = field(default_factory=dict)
    witnesses: dict[int, list["World"]] = field(default_factory=dict)  # for each Does literal


class Search:
    def __init__(self, graph: Graph, budget: Budget) -> None:
        self.graph, self.budget = graph, budget
        self._found: dict[tuple[frozenset[int], str], World | Clash] = {}
        self._companions: dict[int, set[int]] = defaultdict(set)
        self._beliefs: dict[tuple[str, int], frozenset[int]] = {}
        self._holders: dict[int, set[int]] = defaultdict(set)  # places in `_worlds`, by literal
        self._worlds: list[World] = []

    def find(self, literals: Iterable[int], believer: str = "") -> World | Clash:
        """With a `believer`, the world is in that agent's cluster, which answers for its beliefs."""
        key = frozenset(literals), believer
        if key not in self._found:
            self._found[key] = (not believer and self._recall(key[0])) or self._search(*key)
        return self._found[key]

    def accompany(self, pairs: Iterable[tuple[int, int]]) -> None:
        """From now on, a world that has the first Does of a pair takes a stand on the second, earlier one."""
        for later, earlier in pairs:
            self._companions[later].add(earlier)
        self._beliefs.clear()
        stale: set[World] = set()
        for key, world in list(self._found.items()):  # each comes after those that it needs
            if isinstance(world, World):
                due = (each for node in world.label for each in self._companions.get(node, ()))
                needed = chain(*world.sees.values(), *world.witnesses.values())
                if any(world.label.isdisjoint([each, -each]) for each in due) or not stale.isdisjoint(needed):
                    stale.add(world)
                    del self._found[key]
        gone = {place for place, world in enumerate(self._worlds) if world in stale}
        for places in self._holders.values():
            places -= gone

    @cached_property
    def _clauses(self) -> "Clauses":
        from dialogue.logic.clauses import Clauses

        return Clauses(self.graph, self.budget)

    def _recall(self, literals: frozenset[int]) -> World | None:
        """A world that was found for another purpose, and will do."""
        holders = sorted((self._holders[each] for each in literals), key=len)
        places = holders and set.intersection(*holders)
        return self._worlds[min(places)] if places else None

    def _search(self, literals: frozenset[int], believer: str) -> World | Clash:
        self.budget.tick()
        for each in (each for each in literals if -each in literals):
            return frozenset([each, -each])
        label = self._label(literals, believer)  # a guess, which is usually good enough
        while True:
            if label is not None and (world := self._complete(label, believer)):
                if not believer:
                    for each in label:
                        self._holders[each].add(len(self._worlds))
                    self._worlds.append(world)
                return world
            solution = self._clauses.solve(literals)
            if isinstance(solution, frozenset):
                return solution
            label = self._label(literals, believer, solution)
            assert label is not None

    def _label(
        self, literals: Iterable[int], believer: str, holds: Callable[[int], bool] | None = None
    ) -> set[int] | None:
        """As little as makes the literals true, choosing among what `holds`, or else guessing."""
        label: set[int] = set()
        needed = list(literals)
        choices: list[list[int]] = []
        while needed or choices:
            if not needed:
                if label.isdisjoint(options := choices.pop()):
                    if not (
                        chosen := next((o for o in options if -o not in label and (not holds or holds(o))), 0)
                    ):
                        return None
                    needed.append(chosen)
            elif -(literal := needed.pop()) in label:
                return None
            elif literal not in label:
                label.add(literal)
                operator, agent, operands, _ = self.graph.nodes[abs(literal)]
                if operator in ("and", "Does") and literal > 0:
                    needed += operands
                    choices += ([-each, each] for each in self._companions.get(literal, ()))
                elif operator == "and":
                    choices.append([-each for each in operands])
                elif operator == "Does" and not holds:  # what is false is not done, and needs no witness
                    choices.append([-operands[0], operands[0]])
                elif operator == "Bel" and agent != believer:
                    choices += ([-each, each] for each in self._own_beliefs(agent, abs(operands[0])))
        return label

    def _own_beliefs(self, agent: str, number: int) -> frozenset[int]:
        """The agent's Bel nodes that may get into a label along with this node."""
        if (found := self._beliefs.get((agent, number))) is None:
            operator, whose, operands, _ = self.graph.nodes[number]
            found = frozenset([number] if (operator, whose) == ("Bel", agent) else [])
            for each in (*operands, *self._companions.get(number, ())) if operator in ("and", "Does") else ():
                found |= self._own_beliefs(agent, abs(each))
            self._beliefs[agent, number] = found
        return found

    def _complete(self, label: set[int], believer: str) -> World | None:
        """Finds the worlds that a label needs, or else learns why it is impossible."""
        attitudes: dict[tuple[str, str], tuple[dict[int, int], dict[int, int]]] = {}
        for literal in sorted(label, key=abs):
            operator, agent, operands, _ = self.graph.nodes[abs(literal)]
            if agent and (operator, agent) != ("Bel", believer):
                attitudes.setdefault((operator, agent), ({}, {}))[literal < 0][operands[0]] = literal
        world = World(label)
        for (operator, agent), (held, denied) in attitudes.items():
            if operator == "Does":
                clashes = self._actions(world, held, denied)
            else:
                clashes = self._successors(world, operator, agent, held, denied)
            if clash := next(iter(clashes), None):
                self._clauses.add([-each for each in clash])
                return None
        return world

    def _successors(
        self, world: World, operator: str, agent: str, held: dict[int, int], denied: dict[int, int]
    ) -> Iterable[Clash]:
        """`held` and `denied` map each operand to the literal that it comes from."""
        seen = world.sees[operator, agent] = []
        believer = agent if operator == "Bel" else ""
        demands = [{-operand: literal} for operand, literal in reversed(denied.items())]
        for demand in demands or ([] if operator == "Goal" else [{}]):
            if any(demand.keys() <= each.label for each in seen):
                continue
            reasons = demand | held
            # By introspection, the agent believes the same there as here.
            for operand in list(reasons) if believer else ():
                for belief in self._own_beliefs(agent, abs(operand)):
                    literal = belief if belief in world.label else -belief
                    reasons[literal] = literal
            found = self.find(reasons, believer)
            if isinstance(found, World):
                seen.append(found)
                continue
            # A clash that owes nothing to introspection rules out far more.
            if not found <= (plain := demand | held).keys():
                found = wider if isinstance(wider := self._clauses.solve(plain), frozenset) else found
            # Goal is not serial: only the demand says that there is a successor at all.
            yield frozenset(
                [*map(reasons.__getitem__, found), *(demand.values() if operator == "Goal" else ())]
            )

    def _actions(self, world: World, held: dict[int, int], denied: dict[int, int]) -> Iterable[Clash]:
        """What is done must fail somewhere. What is not done must differ from each conjunction of what is."""

        def witnessed(purpose: int, *literals: int) -> bool:
            if isinstance(found := self.find(literals), World):
                world.witnesses.setdefault(purpose, []).append(found)
            return isinstance(found, World)

        for operand, literal in held.items():
            if not witnessed(literal, -operand):
                yield frozenset([literal])
        for operand, literal in denied.items():
            if -operand not in world.label:
                # Only what follows from the operand can be a conjunct of it.
                conjuncts = [each for each in held if not witnessed(literal, operand, -each)]
                if conjuncts and not witnessed(literal, -operand, *conjuncts):
                    yield frozenset([literal, *map(held.__getitem__, conjuncts)])
