"""The minds of one dialogue's agents, as it goes on.

A mind is a set of formulas. A move is sincere if its speaker's mind meets the locution's preconditions, and
its postconditions are then added to the minds that they are about. None of this decides whether it is legal.
"""

from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from typing import Any, Self

import msgspec
from msgspec import Struct

from dialogue import logic
from dialogue.core.errors import DialogueError
from dialogue.core.notation import excerpt, shortened
from dialogue.core.protocol import Locution
from dialogue.core.terms import Term, atom, text_of, write_term
from dialogue.core.types import AGENT, Value, agents_in
from dialogue.logic.formulas import CONNECTIVES, split
from dialogue.minds import conditions
from dialogue.minds.mind import Formulas, Mind, coherent, conflict, entails
from dialogue.referee.referee import Referee
from dialogue.referee.state.arguments import read


class Revision(Struct, forbid_unknown_fields=True):
    """A change of mind that no move causes."""

    before: int  # the dialogue's move, counted from 1
    agent: str
    drop: list[str] = []
    add: list[str] = []


class _File(Struct, forbid_unknown_fields=True):
    minds: dict[str, list[str]]
    revisions: list[Revision] = []


class Sincerity(Struct):
    """The preconditions of a move that fail, and those that could not be decided."""

    lacks: list[str] = []  # the speaker's mind should entail these
    holds: list[str] = []  # and should not entail these
    unknown: list[str] = []

    @property
    def insincere(self) -> bool:
        return bool(self.lacks or self.holds)

    def reason(self, speaker: str) -> str:
        parts = [f"does not entail {formula}" for formula in self.lacks[:3]]
        parts += [f"entails {formula}" for formula in self.holds[:3]]
        return f"{speaker}'s mind {', and '.join(parts)}."


class Minds:
    """Each mind is a consistent set of its own agent's attitudes, in which not everything is a goal."""

    def __init__(self, minds: Mapping[str, Iterable[str]], revisions: Sequence[Revision] = ()) -> None:
        self._minds: dict[str, Mind] = {}
        self._met: dict[str, None] = {}  # the agents that moves have named
        self._revisions = revisions
        self._moves = 0  # how many have been heard
        for agent, formulas in minds.items():
            if isinstance(formulas, str):
                raise DialogueError(f"{excerpt(agent)}'s mind is a list of formulas")
            self.revise(agent, add=formulas)
        # Revisions are tried out first, so that a mistake shows even in a dialogue that stops before it.
        trial = copy(self) if revisions else self
        for each in sorted(revisions, key=lambda each: each.before):
            if each.before < 1 or each.agent not in self._minds:
                raise DialogueError(
                    "a revision comes before a move, from 1, and is of an agent that has a mind"
                )
            trial.revise(each.agent, each.add, each.drop)

    @classmethod
    def of(cls, data: Any) -> Self:
        """From a minds file's JSON data."""
        try:
            given = msgspec.convert(data, _File)
        except (msgspec.ValidationError, UnicodeError) as error:
            raise DialogueError(f'minds are {{"minds": {{AGENT: [FORMULA, ...]}}}}: {error}') from None
        return cls(given.minds, given.revisions)

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        twin.__dict__ = self.__dict__ | {"_minds": {a: Mind(a, m.held) for a, m in self._minds.items()}}
        return twin

    def __getitem__(self, agent: str) -> list[str]:
        return list(map(write_term, self._minds[agent].held if agent in self._minds else ()))

    def revise(self, agent: str, add: Iterable[str] = (), drop: Iterable[str] = ()) -> None:
        """What is added must be coherent. Older attitudes that conflict with it are dropped."""
        agent = read("a mind's agent", agent, AGENT)
        mind = self._minds.setdefault(agent, Mind(agent))
        new = _attitudes(agent, add)
        gone = _attitudes(agent, drop)
        if not (is_coherent := coherent(agent, new)):
            cause = "is inconsistent, or has or ascribes false as a goal"
            if is_coherent is None:
                cause = "is too hard to judge"
            raise DialogueError(f"{excerpt(agent)}'s mind {cause}: {shortened(conflict(agent, new))}")
        if not self._moves and (missing := [each for each in gone if each not in mind.held]):
            raise DialogueError(
                f"{excerpt(agent)} cannot drop {write_term(missing[0])}, which it does not hold"
            )
        mind.drop(gone)
        mind.add(new)

    def hear(self, referee: Referee, move: Mapping[str, Any]) -> Sincerity:
        """To be called just before the referee is given the move. An illegal one changes no mind."""
        self._moves += 1
        for revision in self._revisions:
            if revision.before == self._moves:
                self.revise(revision.agent, revision.add, revision.drop)
        if not referee.program.glance(referee, move):
            return Sincerity()
        locution, values = referee.read_move(move)
        self._meet(locution, values)
        agents = list(dict.fromkeys([*self._minds, *(referee.setting.participants or ()), *self._met]))
        filled = list(conditions.of_move(referee, move, locution, values, agents))
        sincerity = self._judge(values["speaker"], [each for each in filled if each.before])
        declared = referee.program.rules.attitudes.get(locution.name, ())
        if len(agents) < 2 and any(each.before and each.others for each in declared):
            sincerity.unknown.insert(0, "what it desires of its hearers, of whom none is known")
        for formula in (each.formula for each in filled if not each.before):
            if (owner := text_of(formula[1])) in self._minds:
                self._minds[owner].add((formula,))
        return sincerity

    def _meet(self, locution: Locution, values: Mapping[str, Value]) -> None:
        named = (agent for local in locution.locals for agent in agents_in(values[local.name], local.type))
        self._met = self._met | dict.fromkeys(named)  # a new dict, since copies share the old one

    def _judge(self, speaker: str, preconditions: list[conditions.Filled]) -> Sincerity:
        sincerity = Sincerity()
        for _, negated, formula in preconditions:
            entailed = self._minds[speaker].entails(formula) if speaker in self._minds else None
            if entailed is None:
                sincerity.unknown.append(write_term(formula))
            elif entailed and negated:
                sincerity.holds.append(write_term(formula))
            elif not entailed and not negated:
                sincerity.lacks.append(write_term(formula))
        return sincerity

    def follows(self, formula: str) -> bool | None:
        """Whether all the minds together now entail the formula. None if that could not be decided."""
        return entails(
            tuple(each for mind in self._minds.values() for each in mind.held), logic.formula(formula)
        )


def _attitudes(agent: str, formulas: Iterable[str]) -> Formulas:
    found = tuple(dict.fromkeys(map(logic.formula, formulas)))
    for formula in (each for each in found if not _is_own(agent, each)):
        text = write_term(formula)
        raise DialogueError(
            f"{text} is no attitude of {excerpt(agent)}; write, say, (Bel {atom(agent)} {text})"
        )
    return found


def _is_own(agent: str, formula: Term) -> bool:
    """Whether it is an attitude of the agent, or a combination of those."""
    operator, owner, operands = split(formula)
    if operator in CONNECTIVES:
        return all(_is_own(agent, operand) for operand in operands)
    return operator in ("Bel", "Int", "Goal") and owner == agent
