"""Decides each kind of property in one instance."""

from collections.abc import Callable, Mapping
from functools import cached_property
from itertools import product
from typing import Generic, Literal, TypeAlias

from msgspec import Struct
from msgspec.structs import replace

from dialogue.core import expressions as x
from dialogue.core.types import Value
from dialogue.verify import loops
from dialogue.verify.agents import spoken, undecided
from dialogue.verify.loops import Duty
from dialogue.verify.moves import ALL, SURE, Moves
from dialogue.verify.paths import Path, Search
from dialogue.verify.space import Move, S, Space
from dialogue.verify.start import Choice

Fault: TypeAlias = Literal["false", "true", "stuck", "doomed", "stops", "loops", "mute", "usable"]
DEAD_END = "the search met a dead end that may only be due to the bounds"
_PAST_BOUNDS = "some dialogues run past the bounds of the search"
_EFFORT = 2.0  # seconds spent on making sure that a loop is the shortest


class Example(Struct):
    """A dialogue, and what is so at its end. `true` and `usable` are witnesses, and the rest are faults."""

    kind: Fault
    choice: Choice
    moves: list[Move]
    loop_start: int | None = None
    shortest: bool = True
    whom: Mapping[str, Value] = {}
    wanted: Move | None = None  # the legal move that no mechanism will make
    kept: frozenset[str] | None = None  # if it was found in a slice: the state that its loop restores
    repeats: bool = False  # its loop may restore nothing, since z3 shows that it can be repeated


class Answer(Struct):
    example: Example | None = None
    doubt: str | None = None  # why the lack of one does not settle the matter


class Decider(Generic[S]):
    """`confirm` says whether a dialogue that ends in a fault here does so without the bounds too.

    Its second argument says that no value beyond the bounds could make a difference there.
    `excused` are the locutions of a known violation: only another one is looked for.
    """

    def __init__(
        self, space: Space[S], confirm: Callable[[Example, bool], bool], kept: frozenset[str] | None = None
    ) -> None:
        self.space, self.confirm, self._kept = space, confirm, kept
        self.instance, self.rules = space.instance, space.instance.rules
        self._unspoken = self.rules.silent
        self.everywhere = Search(space, space.start, space.reachable)
        self.may_stop = space.where(self.rules.may_stop)

    def unused(self) -> list[str]:
        names = (name for name in self.rules.locutions if name not in self._unspoken)
        return [name for name in names if not self.space.enabled(Moves(frozenset([name])))]

    @cached_property
    def is_whole(self) -> bool:
        """Whether the states found are all that there are at these sizes, whatever the bounds."""
        return not (self.space.cut_short or self.instance.lacks_settings or self.at_bounds)

    @cached_property
    def at_bounds(self) -> S:
        """Where a legal move may have a value that the instance lacks, or lead to one."""
        return self.space.leaving(ALL) | self.beyond(ALL)

    def arises(self, condition: x.Expr) -> bool:
        return bool(self.space.where(condition))

    def witness(self, condition: x.Expr) -> Answer:
        return self.answer(self._first("true", self.space.where(condition), None))

    def always(self, condition: x.Expr, excused: frozenset[str] | None) -> Answer:
        return self.answer(self._first("false", self.space.where(x.negate(condition)), excused))

    def terminates(self, excused: frozenset[str] | None) -> Answer:
        excused = self._unspoken.union(excused or ()) or None  # to think for ever is not to talk for ever
        example = self.loop(self.everywhere, self.endless, self.unexcused(excused))
        return self.answer(example) if example else self.answer(None, self.at_bounds)

    def no_deadlock(self, excused: frozenset[str] | None) -> Answer:
        stuck = self.silent - self.may_stop
        return self._real("stuck", stuck, lambda: stuck - self.beyond(SURE), excused)

    def can_finish(self, excused: frozenset[str] | None) -> Answer:
        space, all = self.space, self.space.reachable
        if space.cut_short:  # a way out may lie among the states not seen; but a deadlock has none
            return self.answer(None if excused else self.no_deadlock(None).example)
        if not (self.silent - self.may_stop or space.leaving(SURE) or self.endless):
            return Answer()
        doomed = all - space.reaching(self.may_stop, all, SURE)
        cut = space.reaching(space.leaving(SURE), all, SURE) if doomed else doomed
        answer = self._real(
            "doomed", doomed, lambda: doomed - cut - space.reaching(self.beyond(SURE), all, SURE), excused
        )
        if answer.doubt and not excused and (stuck := self.no_deadlock(None).example):
            return Answer(replace(stuck, shortest=False))  # a deadlock is easier to confirm beyond the bounds
        return answer

    def producible(self) -> Answer:
        """Where no agent is about to speak, silent steps lead to any legal move, and it to such a state.

        By induction, the mechanisms can then produce every legal dialogue.
        """
        space, silently = self.space, Moves(self._unspoken)
        free = space.where(undecided(self.rules))
        for step in (each for each in self.instance.steps if each.action.name not in self._unspoken):
            name, legal = step.action.name, spoken(self.rules, step.action.name)
            for row in product(*(self.instance.values(each.type) for each in step.domains)):
                values = dict(zip((each.name for each in step.domains), row, strict=True))
                move = Moves(frozenset([name]), tuple(values.items()))
                if wanted := free & space.where(legal, values):
                    ready = space.before(free, move) | space.leaving(move)
                    if (
                        mute := wanted - space.reaching(ready, space.reachable, silently)
                    ) and not space.cut_short:
                        example = self._first("mute", mute, None)
                        return self.answer(example and replace(example, wanted=(name, values)))
        return self.answer(None)

    @cached_property
    def endless(self) -> S:
        return self.space.endless(self.space.reachable)

    @cached_property
    def silent(self) -> S:
        """Where no move is sure, even after silent steps."""
        space = self.space
        if not self._unspoken:
            return space.reachable - space.enabled(SURE)
        ready = space.enabled(Moves(frozenset(self.rules.locutions) - self._unspoken, sure=True))
        mute = space.reachable - space.reaching(ready, space.reachable, Moves(self._unspoken, sure=True))
        return space.nothing if space.cut_short else mute

    def beyond(self, moves: Moves) -> S:
        return self.space.where(self.instance.beyond(moves))

    def answer(self, example: Example | None, cut: S | None = None) -> Answer:
        if example or self.space.cut_short:
            return Answer(example, None if example else self.space.cut_short)
        return Answer(None, _PAST_BOUNDS if cut else None)

    def example(self, kind: Fault, path: Path[S]) -> Example:
        return Example(kind, self.space.choice(path.states[0]), path.moves)

    def _others(self, excused: frozenset[str]) -> Moves:
        return Moves(frozenset(self.rules.locutions) - excused)

    def _first(
        self, kind: Fault, faulty: S, excused: frozenset[str] | None, among: S | None = None
    ) -> Example | None:
        """A shortest dialogue that ends at its first faulty state, and in one `among` these."""
        targets = faulty if among is None else among
        if not targets:
            return None
        if excused is None:
            path = self.everywhere.to(targets)
        else:
            search = Search(self.space, self.space.start, self.space.reachable - faulty)
            path = self.entering(search, targets, self.space.start, excused)
        return self.example(kind, path) if path else None

    def entering(self, search: Search[S], targets: S, start: S, excused: frozenset[str]) -> Path[S] | None:
        if start & targets:
            return Path(self.space, self.space.pick(start & targets))
        ready = self.space.before(targets, self._others(excused)) & search.within
        if path := search.to(ready) if ready else None:
            path.step(targets, self._others(excused))
        return path

    def _real(
        self, kind: Fault, faulty: S, certain: Callable[[], S], excused: frozenset[str] | None
    ) -> Answer:
        if not (example := self._first(kind, faulty, excused)):
            return self.answer(None)
        sure = certain()
        other = example if sure == faulty else self._first(kind, faulty, excused, sure)
        if other and not self.confirm(other, True):
            other = None
        if other and len(other.moves) == len(example.moves):
            return Answer(other)
        if self.confirm(example, False):
            return Answer(example)
        if other:
            other.shortest = False
        return Answer(other, None if other else DEAD_END)

    def loop(self, search: Search[S], within: S, duties: list[Duty[S]]) -> Example | None:
        if not within or not (core := loops.hull(self.space, within, duties)):
            return None
        lasso = loops.lasso(search, core, duties, _EFFORT * self.space.budget.patience)
        choice, stem = self.space.choice(lasso.stem.states[0]), lasso.stem.moves
        return Example("loops", choice, stem + lasso.loop.moves, len(stem), lasso.shortest, kept=self._kept)

    def unexcused(self, excused: frozenset[str] | None) -> list[Duty[S]]:
        return [] if excused is None else [Duty(self._others(excused))]
