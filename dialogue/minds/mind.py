"""One agent's attitudes, kept coherent as they change.

Formulas that share no atom cannot conflict, since the product of their models is a model of both. So an
update need only look at its neighbours. That fails for Does, and where a formula denies a goal, which
asks for a world that another's model may lack; a mind with any such formula is always taken whole.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import count

from dialogue import logic
from dialogue.core.terms import Term, atom, parts, write_term
from dialogue.logic.formulas import split

Formulas = tuple[Term, ...]  # oldest first
_SECONDS = 10  # for one entailment


class Mind:
    def __init__(self, agent: str, coherent_formulas: Iterable[Term] = ()) -> None:
        self.agent, self._ages = agent, count()
        self.held: dict[Term, int] = {}
        self._about: dict[Term | None, set[Term]] = {}  # by atom; under None, those that concern all
        self._put(coherent_formulas)

    def entails(self, formula: Term) -> bool | None:
        if formula in self.held or entails(self._near(_atoms(formula) - {None}), formula):
            return True
        return entails(tuple(self.held), formula)

    def add(self, new: Formulas) -> None:
        atoms = {each for formula in new for each in _atoms(formula)}
        old = tuple(self.held) if None in atoms or self._about.get(None) else self._near(atoms)
        kept = _updated(self.agent, old, new)
        self.drop(set(old) - set(kept) | set(new))
        self._put(each for each in kept if each not in self.held)

    def drop(self, formulas: Iterable[Term]) -> None:
        for formula in (each for each in formulas if self.held.pop(each, None) is not None):
            for each in _atoms(formula):
                self._about[each].discard(formula)

    def _put(self, formulas: Iterable[Term]) -> None:
        for formula in formulas:
            self.held[formula] = next(self._ages)
            for each in _atoms(formula):
                self._about.setdefault(each, set()).add(formula)

    def _near(self, atoms: Iterable[Term | None]) -> Formulas:
        """The formulas that these atoms lead to, directly or through others."""
        queue, found = list(atoms), set[Term]()
        seen = set(queue)
        for each in queue:
            for formula in self._about.get(each, set()) - found:
                found.add(formula)
                queue += (more := _atoms(formula) - seen)
                seen |= more
        return tuple(sorted(found, key=self.held.__getitem__))


@lru_cache(maxsize=4096)
def _atoms(formula: Term) -> frozenset[Term | None]:
    return frozenset(_subjects(formula, affirmed=True)) or frozenset([None])


def _subjects(formula: Term, affirmed: bool) -> Iterator[Term | None]:
    """Its atoms, and None if it can conflict with formulas about others."""
    operator, _, operands = split(formula)
    if operator == "Does" or (operator == "Goal" and not affirmed):
        yield None
    if not operands and formula not in ("true", "false"):
        yield formula
    for each in operands:
        yield from _subjects(each, affirmed and operator not in ("not", "implies", "equiv"))


@lru_cache(maxsize=4096)
def entails(mind: Formulas, formula: Term) -> bool | None:
    return formula in mind or logic.entails(mind, formula, timeout=_SECONDS).valid


def coherent(agent: str, mind: Formulas) -> bool | None:
    """Whether it is consistent, lacks false as a goal, and believes of nobody that they have that goal.

    Whoever has false as a goal wants everything. The answer is None if it could not be decided in time.
    """
    own = atom(agent)
    lists = (part for formula in mind for part in parts(formula) if isinstance(part, tuple))
    with_goals = dict.fromkeys(part[1] for part in lists if len(part) > 1 and part[0] == "Goal")
    absurdities = ("Goal", own, "false"), *(("Bel", own, ("Goal", other, "false")) for other in with_goals)
    # One countermodel mostly does for them all.
    if not mind or (with_goals and entails(mind, ("or", *absurdities)) is False):
        return True
    for absurd in absurdities:
        if (entailed := entails(mind, absurd)) is not False:
            return None if entailed is None else False
    return True


def _updated(agent: str, mind: Formulas, new: Formulas) -> Formulas:
    """The newer of two attitudes stays. One that is incoherent by itself never gets in."""
    old = tuple(each for each in mind if each not in new)
    if len(old) + len(new) == len(mind) or coherent(agent, old + new):
        return old + new
    if not coherent(agent, new):
        return mind
    return _kept(agent, old, new)


def _kept(agent: str, old: Formulas, kept: Formulas) -> Formulas:
    """Halving finds the few conflicts in a large mind with few questions."""
    if coherent(agent, old + kept):
        return old + kept
    half = len(old) // 2
    return _kept(agent, old[:half], _kept(agent, old[half:], kept)) if half else kept


def conflict(agent: str, mind: Formulas) -> str:
    for formula in mind:
        if coherent(agent, rest := tuple(each for each in mind if each != formula)) is False:
            mind = rest
    return " with ".join(map(write_term, mind))
