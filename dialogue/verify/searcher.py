"""Searches the instances of one protocol, and makes sure of the dead ends that it meets there."""

from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from dialogue.core.budget import Budget, Spent, TooLarge
from dialogue.referee.program import Program
from dialogue.referee.referee import Referee
from dialogue.verify.decide import Decider, Example
from dialogue.verify.instance import Instance
from dialogue.verify.moves import SURE
from dialogue.verify.questions import Question
from dialogue.verify.replay import Replay, Unconfirmed
from dialogue.verify.results import in_words
from dialogue.verify.space import CRAWLING, Space
from dialogue.verify.start import Start, from_referee
from dialogue.verify.stepper import Stepper
from dialogue.verify.vocabulary import Vocabulary

if TYPE_CHECKING:
    from dialogue.verify.proof.prover import Prover

_CONFIRMING = 3.0  # seconds for each dead end
_STATES_CHECKED = 500  # of those after a dead end


class Searcher:
    """If the program is a slice, `kept` names the state that is just as in the whole protocol."""

    def __init__(
        self,
        program: Program,
        vocabulary: Vocabulary,
        way: str | None,
        budget: Budget,
        kept: frozenset[str] | None = None,
    ) -> None:
        self.program, self.vocabulary, self.budget, self.kept = program, vocabulary, budget, kept
        self._way = way

    def explored(self, instance: Instance) -> Space[Any]:
        """Terms and sequences have many values, of which few occur: that suits explicit search.

        So does a long, irregular orbit. Whichever way goes first, the other has a try if it crawls.
        """
        self.budget.begin(f"searching {in_words(instance.sizes)}")
        ways = ["explicit", "symbolic"] if self.vocabulary.structured else ["symbolic", "explicit"]
        first, *others = [self._way] if self._way else ways
        try:
            space = self.space(first, instance)
        except TooLarge:
            if not others:
                raise
            space, others = self.space(others[0], instance), []
        space.explore(impatient=bool(others))
        if space.cut_short == CRAWLING:
            with suppress(Spent), self.budget.share(0.5):
                (rival := self.space(others[0], instance)).explore()
                if not rival.cut_short:
                    return rival
            space.explore()
        return space

    def space(self, way: str, instance: Instance) -> Space[Any]:
        if way == "explicit":
            from dialogue.verify.explicit import ExplicitSpace

            return ExplicitSpace(self.program, instance, self.budget)
        from dialogue.verify.symbolic.space import SymbolicSpace

        return SymbolicSpace(self.program, instance, self.budget)

    def search(self, space: Space[Any], questions: list[Question]) -> Decider[Any]:
        decider = Decider(space, partial(self.confirm, space.instance), self.kept)
        stalled = None
        for n, question in enumerate(questions):
            self.budget.begin(f"deciding {question.name} with {in_words(space.instance.sizes)}")
            try:
                with self.budget.share(0.5 if questions[n + 1 :] else 1):
                    question.search(decider)
            except Spent as spent:
                question.doubt = question.doubt if question.searched else str(spent)
                stalled = spent
        if stalled and not space.instance.asked:
            raise stalled
        return decider

    def confirm(self, instance: Instance, example: Example, is_certain: bool) -> bool:
        """Whether a dead end is one with no bounds. It `is_certain` if no value beyond them could help."""
        try:
            referee = Replay(self.program, instance, example, None).referee
        except Unconfirmed:
            return False
        if is_certain:
            return not self._goes_on(referee, instance, example.kind == "stuck")
        if self.program.rules.silent:  # z3 knows nothing of the agents' silent steps
            return False
        with suppress(Spent), self.budget.share(0.5, _CONFIRMING * self.budget.patience):
            prover = self.prover(from_referee(referee), instance)
            return prover.is_stuck() if example.kind == "stuck" else prover.is_doomed()
        return False

    def prover(self, start: Start, instance: Instance | None) -> "Prover":
        from dialogue.verify.proof.prover import Prover

        return Prover(self.program, start, self.vocabulary.properties, instance, self.budget)

    def _goes_on(self, referee: Referee, instance: Instance, is_stuck: bool) -> bool:
        """Whether the referee's own code finds a move, or a way to an end, where the search found none."""
        rules = self.program.rules
        with suppress(Spent), self.budget.share(0.5, _CONFIRMING):
            stepper = Stepper(self.program, instance)
            may_stop, may_leave = stepper.test(rules.may_stop, {}), stepper.test(instance.beyond(SURE), {})
            states = [stepper.of(referee)]
            for state in self.budget.paced(states, 1):
                if may_leave(state) or (may_stop(state) and not is_stuck):
                    return True
                for move in (each for each in stepper.legal(state) if each[0].sure):
                    after = stepper.after(state, move)
                    if after is None or (is_stuck and move[0].locution not in rules.silent):
                        return True
                    if len(states) < _STATES_CHECKED and after not in states:
                        states.append(after)
        return False
