"""Where a formula holds in a model: one pass over the model for each subformula."""

from collections.abc import Iterator
from functools import cached_property
from itertools import compress

from dialogue.core.errors import DialogueError
from dialogue.core.names import listed
from dialogue.core.notation import shortened
from dialogue.core.terms import Term, write_term
from dialogue.logic import formulas
from dialogue.logic.formulas import split
from dialogue.logic.frames import Table, Worlds, written
from dialogue.logic.model import Model

_NOT = bytes.maketrans(b"\0\1", b"\1\0")


def check(model: Model, formula: Term) -> "Truth":
    return Truth(model, formulas.formula(formula))


class Truth:
    """A normal formula's value at each world of a model."""

    def __init__(self, model: Model, formula: Term) -> None:
        self.model, self.formula = model, formula
        self._known: dict[Term, bytes] = {}  # a byte for each world
        self._values = self._of(formula)

    @cached_property
    def worlds(self) -> frozenset[str]:
        return frozenset(compress(self.model.worlds, self._values))

    @property
    def unlisted(self) -> list[str]:
        """The formula's atoms that the model says nothing of, and that are therefore false."""
        atoms = (term for term in self._known if not split(term)[0] and term not in ("true", "false"))
        return [shortened(write_term(atom)) for atom in atoms if atom not in self.model.atoms]

    def holds(self, world: str | int) -> bool:
        return bool(self._values[self.model.number(world)])

    def why(self, world: str | int) -> list[str]:
        """Why it holds or fails there, a step a line."""
        return list(self._why(self.formula, self.model.number(world), ""))

    def _of(self, term: Term) -> bytes:
        if (values := self._known.get(term)) is None:
            values = self._known[term] = self._evaluate(term)
        return values

    def _evaluate(self, term: Term) -> bytes:
        size = len(self.model.worlds)
        operator, agent, operands = split(term)
        if agent and agent not in self.model.agents:
            raise DialogueError(f"the model has no agent {agent}; it has {listed(self.model.agents, 'and')}")
        if not operator:
            values = bytearray([term == "true"]) * size
            for world in self.model.atoms.get(term, ()):
                values[world] = 1
            return bytes(values)
        first, *rest = map(self._of, operands)
        if operator == "Does":
            if not (does := self.model.neighbourhoods.get(agent)):
                return bytes(size)
            where = _where(first)
            return bytes(map([each.has(where) for each in does.distinct].__getitem__, does.places))
        if agent:
            sees, value = self._relation(operator, agent), first.__getitem__
            return bytes(map([all(map(value, seen)) for seen in sees.distinct].__getitem__, sees.places))
        bits = int.from_bytes(first.translate(_NOT) if operator in ("not", "implies", "equiv") else first)
        for other in map(int.from_bytes, rest):
            bits = (
                bits & other if operator == "and" else bits ^ other if operator == "equiv" else bits | other
            )
        return bits.to_bytes(size)

    def _relation(self, operator: str, agent: str) -> Table[Worlds]:
        """To take a missing one as empty would make the agent believe, intend or want everything."""
        if (operator, agent) not in self.model.relations:
            raise DialogueError(
                f"the formula asks about {operator} of {agent}, which the model does not give"
            )
        return self.model.relations[operator, agent]

    def _why(self, term: Term, world: int, indent: str) -> Iterator[str]:
        holds = self._of(term)[world]
        remark, causes = self._causes(term, world, bool(holds))
        text = shortened(write_term(term))
        yield f"{indent}{text} {'holds' if holds else 'fails'} at {self.model.worlds[world]}{remark}"
        for part, there in causes:
            yield from self._why(part, there, indent + "  ")

    def _causes(self, term: Term, world: int, holds: bool) -> tuple[str, list[tuple[Term, int]]]:
        operator, agent, operands = split(term)
        names = self.model.worlds
        if operator == "Does":
            values = self._of(operands[0])
            if not values[world]:
                return "", [(operands[0], world)]
            done = shortened(write_term(operands[0]))
            if all(values):
                return f": {done} holds at every world, and nobody does that", []
            where = written(_where(values), names)
            verb = "is" if holds else "is not"
            return f": {done} holds at {where}, which {verb} a neighbourhood of {agent} there", []
        if agent:
            seen = self._relation(operator, agent)[world]
            if holds:
                return f", which sees {written(seen, names) if seen else 'no world'}", []
            there = min(each for each in seen if not self._of(operands[0])[each])
            return f", which sees {names[there]}", [(operands[0], there)]
        # One operand is enough to settle these; the rest need them all.
        settling = {"and": [0] * len(operands), "or": [1] * len(operands), "implies": [0, 1]}.get(
            operator, []
        )
        enough = [
            part for part, value in zip(operands, settling, strict=False) if self._of(part)[world] == value
        ]
        return "", [(part, world) for part in enough[:1] or operands]


def _where(values: bytes) -> Worlds:
    return frozenset(compress(range(len(values)), values))
