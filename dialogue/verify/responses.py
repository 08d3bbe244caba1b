"""Decides `eventually` and `leads to` in one instance: no whole, fair dialogue may leave the goal waiting."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Generic

from dialogue.core import expressions as x
from dialogue.core import types as t
from dialogue.core.properties import Property
from dialogue.core.protocol import SPEAKER
from dialogue.core.types import Value
from dialogue.verify.decide import DEAD_END, Answer, Decider, Example
from dialogue.verify.loops import Duty
from dialogue.verify.moves import SURE, Moves
from dialogue.verify.paths import Search
from dialogue.verify.space import S


class Response(Generic[S]):
    def __init__(self, decider: Decider[S], claim: Property) -> None:
        self.decider, self.space, self.instance, self.claim = decider, decider.space, decider.instance, claim

    def is_triggered(self) -> bool:
        return any(self._premise(whom) for whom in self._choices())

    def decide(self, excused: frozenset[str] | None) -> Answer:
        """At first a fair move counts as legal if it may be so beyond the bounds: a violation is real."""
        lenient, strict = self._duties(beyond=True), self._duties(beyond=False)
        answer = self._under(lenient, excused)
        if (
            not (answer.example or answer.doubt)
            and lenient != strict
            and self._under(strict, excused).example
        ):
            return Answer(doubt="the search met a dialogue that may only seem fair because of the bounds")
        return answer

    def _under(self, duties: list[Duty[S]], excused: frozenset[str] | None) -> Answer:
        decider, space = self.decider, self.space
        ends = decider.may_stop | decider.silent
        for duty in duties:
            ends -= duty.enabled or space.nothing
        certain = ends & decider.may_stop | ends - decider.beyond(SURE)
        found: list[Example] = []
        has_end = False  # even if the referee would not confirm it
        # Beyond the bounds, the premise of `leads to` may come true anew.
        cut = space.nothing | decider.at_bounds if self.claim.kind == "leads to" else space.nothing
        doubtful = space.nothing
        for whom in self._choices():
            waiting = space.where(x.negate(self.claim.condition), whom)
            if not (triggered := waiting & self._premise(whom)):
                continue
            pending = space.reached(triggered, waiting)
            search = Search(
                space, triggered, waiting, decider.everywhere if self.claim.kind == "leads to" else None
            )
            loop = decider.loop(search, pending & decider.endless, duties + decider.unexcused(excused))
            for example in filter(None, [loop, self._ending(search, pending & ends, certain, excused)]):
                example.whom = whom
                found.append(example)
            cut |= pending & decider.at_bounds
            doubtful |= pending & (ends - certain)
            has_end |= bool(pending & ends) and excused is None
        if found:
            best = min(found, key=lambda each: len(each.moves))
            best.shortest = all(each.shortest for each in found) and not doubtful
            return Answer(best)
        return Answer(doubt=DEAD_END) if doubtful or has_end else decider.answer(None, cut)

    def _premise(self, whom: dict[str, Value]) -> S:
        true = self.space.where(self.claim.premise or x.TRUE, whom)
        return true & self.space.start if self.claim.kind == "eventually" else true

    def _ending(
        self, search: Search[S], ends: S, certain: S, excused: frozenset[str] | None
    ) -> Example | None:
        decider = self.decider
        for targets in filter(None, [ends & certain, ends - certain]):
            if excused is None:
                path = search.to(targets)
            else:
                start = self.space.start & search.sources
                paths = [decider.entering(search, targets, start, excused)]
                if search.feeder:  # the last move may also be the one that makes the premise true
                    paths.append(decider.entering(search.feeder, targets & search.sources, start, excused))
                path = min(filter(None, paths), key=lambda each: len(each.moves), default=None)
            if path:
                example = decider.example("stops" if path.end & decider.may_stop else "stuck", path)
                if example.kind == "stops" or decider.confirm(example, bool(path.end & certain)):
                    return example
        return None

    def _duties(self, beyond: bool) -> list[Duty[S]]:
        duties = []
        for fairness in self.claim.fairness:
            for names in (
                [fairness.locutions] if fairness.together else [(each,) for each in fairness.locutions]
            ):
                locals = self.instance.rules.locutions[names[0]].locals
                apart = [each for each in locals if each == SPEAKER or each.name in fairness.apart]
                for row in product(*(self.instance.values(each.type) for each in apart)):
                    values = tuple(zip((each.name for each in apart), row, strict=True))
                    sure = Moves(frozenset(names), values, sure=True)
                    enabled = self.space.enabled(sure) | (
                        self.decider.beyond(sure) if beyond else self.space.nothing
                    )
                    duties += [Duty(Moves(frozenset(names), values), enabled, fairness.strong)] * bool(
                        enabled
                    )
        return duties

    def _choices(self) -> Iterator[dict[str, Value]]:
        """Of choices that differ only by renaming agents or claims that nothing mentions, the first."""
        binders, instance = self.claim.binders, self.instance
        sorts = [] if any(t.item_of(each.type) for each in binders) else instance.vocabulary.sorts
        for row in self.space.budget.paced(product(*(instance.kept(each.type) for each in binders))):
            typed = [(value, t.present(each.type)) for value, each in zip(row, binders, strict=True)]
            if all(
                _in_order([v for v, type in typed if type == sort], instance.unnamed(sort)) for sort in sorts
            ):
                yield {binder.name: value for binder, value in zip(binders, row, strict=True)}


def _in_order(values: list[Value], unnamed: Sequence[Value]) -> bool:
    used = list(dict.fromkeys(value for value in values if value in unnamed))
    return used == list(unnamed[: len(used)])
