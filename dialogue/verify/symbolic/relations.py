"""A move as a guard and a function of the state, and its images."""

from collections import deque
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate
from operator import and_

from oxidd.bcdd import BCDDFunction as Diagram
from oxidd.bcdd import BCDDSubstitution
from oxidd.util import BooleanOperator

from dialogue.verify.symbolic.encoding import NEXT, Encoding

_TIED = 10  # times as many nodes as its parts have, for the whole relation


class Relation:
    def __init__(
        self, encoding: Encoding, guard: Diagram, updates: dict[int, Diagram], inputs: frozenset[int]
    ) -> None:
        self.encoding, self.guard, self.updates, self.inputs = encoding, guard, updates, inputs
        constants = encoding.true, encoding.false
        self._computed = [n for n, value in updates.items() if value not in constants]

    def is_smaller_than(self, nodes: int) -> bool:
        """Each bit of a product is a small diagram, but the relation that ties them all need not be."""
        if sum(each.node_count() for each in (self.guard, *self.updates.values())) >= nodes:
            return False
        return all(each.node_count() < _TIED * nodes for each in self._partial_relations())

    def depth(self) -> tuple[int, int]:
        return max(self.updates, default=-1), min(self.updates, default=-1)

    def after(self, states: Diagram) -> Diagram:
        found = states.apply_exists(BooleanOperator.AND, self._relation, self._forgotten)
        return (found.substitute(self._renaming) if self._computed else found) & self._settings

    def before(self, states: Diagram) -> Diagram:
        found = self.leading_to(states)
        return found.exists(self.encoding.cube(self.inputs)) if self.inputs else found

    def leading_to(self, states: Diagram) -> Diagram:
        """The states, with the inputs, from which the move leads into these."""
        if self._computed:
            return states.substitute(self._substitution) & self.guard
        return states.apply_exists(BooleanOperator.AND, self._settings, self._forgotten_state) & self.guard

    def then(self, other: "Relation") -> "Relation":
        """One move after the other. Where they share an input, this is only some of the ways to make them."""
        updates = {n: value.substitute(self._substitution) for n, value in other.updates.items()}
        guard = self.leading_to(other.guard)
        return Relation(self.encoding, guard, self.updates | updates, self.inputs | other.inputs)

    @cached_property
    def _relation(self) -> Diagram:
        return deque(self._partial_relations(), maxlen=1).pop()

    def _partial_relations(self) -> Iterator[Diagram]:
        var = self.encoding.manager.var
        links = (var(n + NEXT).equiv(self.updates[n]) for n in sorted(self._computed, reverse=True))
        return accumulate(self.encoding.budget.paced(links, 1), and_, initial=self.guard)

    @cached_property
    def _settings(self) -> Diagram:
        var, fixed = self.encoding.manager.var, self.updates.keys() - self._computed
        return self.encoding.all(var(n).equiv(self.updates[n]) for n in sorted(fixed, reverse=True))

    @cached_property
    def _forgotten(self) -> Diagram:
        return self.encoding.cube([*self.updates, *self.inputs])

    @cached_property
    def _forgotten_state(self) -> Diagram:
        return self.encoding.cube(self.updates)

    @cached_property
    def _renaming(self) -> BCDDSubstitution:
        return Diagram.make_substitution((n + NEXT, self.encoding.manager.var(n)) for n in self._computed)

    @cached_property
    def _substitution(self) -> BCDDSubstitution:
        return Diagram.make_substitution(self.updates.items())
