"""The verifier, with a look at short dialogues first: most changes that matter show within a few moves."""

from contextlib import suppress

from dialogue.core.budget import Spent
from dialogue.verify.instance import Instance, Sizes
from dialogue.verify.questions import Question
from dialogue.verify.verifier import Verifier

_MOVES, _SECONDS = 8, 5.0


class Seeker(Verifier):
    """For `sometimes` properties, of which the one with the shortest witness is wanted."""

    def usual_sizes(self) -> Sizes:
        """One more of each sort than is needed, so that there is always another to confuse it with."""
        least = self.vocabulary.smallest()
        fixed = {"Agent": least["Agent"]} if self.start.participants else {}
        return {name: size + 1 for name, size in least.items() if name != "Move"} | fixed

    @property
    def _open(self) -> list[Question]:
        return [] if self._has_witness else super()._open

    @property
    def _has_witness(self) -> bool:
        return any(each.found and each.found.witnessed for each in self.questions)

    def _decide(self, instance: Instance, prove: bool) -> None:
        self._glance(instance)
        if not self._has_witness:
            super()._decide(instance, prove)

    def _for_any_size(self) -> None:
        usual = Instance(self.vocabulary, self.usual_sizes(), asked=False)
        self._glance(usual)
        if not self._has_witness:
            with suppress(Spent), self.budget.share(0.6):
                super()._for_any_size()
        if self._open:  # a difference may take many moves
            self._search(self.searcher, usual, self._open)

    def _glance(self, instance: Instance) -> None:
        """Each depth is searched whole before the next, so what it finds is shortest."""
        self.result.sizes, self.result.bounds = instance.sizes, instance.bounds
        self.budget.begin("searching short dialogues")
        with suppress(Spent), self.budget.share(0.4, _SECONDS):
            space = self.searcher.space("symbolic", instance)
            layer = space.start
            for _ in range(_MOVES):
                pending = (each for each in self.questions if not each.found)
                met = [each for each in pending if each.claim and space.where(each.claim.condition)]
                self.searcher.search(space, met)
                if all(each.found for each in self.questions):
                    return
                layer = space.after(layer) - space.reachable
                space.reachable |= layer
