"""The minds of one dialogue's agents, as it goes on."""

from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from typing import Any, Self

import msgspec
from msgspec import Struct

from dialogue import logic
from dialogue.core.errors import DialogueError
from dialogue.core.notation import excerpt, shortened
from dialogue.core.terms import Term, atom, text_of, write_term
from dialogue.core.types import AGENT, agents_in
from dialogue.minds import conditions
from dialogue.minds.mind import Formulas, Mind, coherent, conflict, entails
from dialogue.referee.referee import Referee
from dialogue.referee.state.arguments import read


class Revision(Struct, forbid_unknown_fields=True):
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
        parts = [f"does not entail {each}" for each in self.lacks[:3]] + [
            f"entails {e}" for e in self.holds[:3]
        ]
        return f"{speaker}'s mind {', and '.join(parts)}."


class Minds:
    """Each mind is a consistent set of its own agent's attitudes, in which not everything is a goal."""

    def __init__(self, minds: Mapping[str, Iterable[str]], revisions: Sequence[Revision] = ()) -> None:
        self._minds: dict[str, Mind] = {}
        self._met: dict[str, None] = {}  # the agents that moves have named
        self._revisions, self._moves = revisions, 0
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
        """What is added must be coherent, and whatever older conflicts with it gives way."""
        agent = read("a mind's agent", agent, AGENT)
        mind, new, gone = (
            self._minds.setdefault(agent, Mind(agent)),
            _attitudes(agent, add),
            _attitudes(agent, drop),
        )
        if (sound := coherent(agent, new)) is not True:
            cause = (
                "is inconsistent, or has or ascribes false as a goal"
                if sound is False
                else "is too hard to judge"
            )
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
        for each in (each for each in self._revisions if each.before == self._moves):
            self.revise(each.agent, each.add, each.drop)
        found = Sincerity()
        if not referee.program.glance(referee, move):
            return found
        locution, values = referee.read_move(move)
        speaker = values["speaker"]
        named = (agent for each in locution.locals for agent in agents_in(values[each.name], each.type))
        self._met = self._met | dict.fromkeys(named)
        agents = list(dict.fromkeys([*self._minds, *(referee.setting.participants or ()), *self._met]))
        if not agents[1:] and any(
            e.before and e.others for e in referee.program.rules.attitudes.get(locution.name, ())
        ):
            found.unknown.append("what it desires of its hearers, of whom none is known")
        filled = list(conditions.of_move(referee, move, agents))
        for _, negated, formula in (each for each in filled if each.before):
            entailed = self._minds[speaker].entails(formula) if speaker in self._minds else None
            if entailed is None or entailed == negated:
                (found.unknown if entailed is None else found.holds if negated else found.lacks).append(
                    write_term(formula)
                )
        for formula in (each.formula for each in filled if not each.before):
            if (owner := text_of(formula[1])) in self._minds:
                self._minds[owner].add((formula,))
        return found

    def follows(self, formula: str) -> bool | None:
        """From all the minds together, with what has been said. None if that could not be decided."""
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
    if isinstance(formula, tuple) and formula[:1] in (("not",), ("and",), ("or",), ("implies",), ("equiv",)):
        return all(_is_own(agent, part) for part in formula[1:])
    return formula[:1] in (("Bel",), ("Int",), ("Goal",)) and text_of(formula[1]) == agent
