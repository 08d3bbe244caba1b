"""An argument for each kind of property. Each gives its explanation, or None if it finds no proof."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property

from msgspec.structs import replace

from dialogue.core import expressions as x
from dialogue.core import types as t
from dialogue.core.budget import Budget, TooLarge
from dialogue.core.errors import DialogueError
from dialogue.core.expressions import Expr, Local
from dialogue.core.properties import Property
from dialogue.referee.program import Program
from dialogue.verify import assumptions
from dialogue.verify.instance import Instance
from dialogue.verify.proof import invariants
from dialogue.verify.proof.guesses import Guesser
from dialogue.verify.proof.logic import Formula
from dialogue.verify.proof.ranking import Ranking
from dialogue.verify.proof.system import System, Transition
from dialogue.verify.start import Start
from dialogue.verify.vocabulary import Vocabulary

_STRATEGIES = 12  # sets of locutions to try, in search of one that always leads to an end


class Prover:
    """With an instance, the sorts are just its own. Integers, terms and ids are never bounded here."""

    def __init__(
        self,
        program: Program,
        start: Start,
        properties: Sequence[Property],
        instance: Instance | None,
        budget: Budget,
    ) -> None:
        self.program, self.rules, self.budget = program, program.rules, budget
        self.vocabulary = words = Vocabulary(self.rules, start, properties)
        if instance:
            self.closed = {sort: instance.values(sort) for sort in words.sorts if sort != t.MOVE}
        else:  # a parameter or a fact may name an agent who takes no part
            known = start.participants and t.AGENT not in map(t.base, self._open_types(start))
            self.closed = {t.AGENT: list(words.mentioned[t.AGENT])} if known else {}
        self.system = System(self.rules, start, words.actions, self.closed, budget)
        self.logic, self.moves = self.system.logic, self.system.transitions
        self._longest_guess = 1
        self._termination: Ranking | None = None  # once it is proved of every locution
        if words.required and self.system.impossible():  # anything would follow
            if instance:
                raise TooLarge("no setting of these sizes meets the requirements")
            raise DialogueError(f"{self.rules.name}: no setting meets all of its requirements")

    @property
    def scope(self) -> str:
        return assumptions.scope(self.vocabulary, self.closed)

    def always(self, condition: Expr) -> str | None:
        return self._said("") if self._invariant(condition) else None

    def never_legal(self, locution: str) -> bool:
        (move,) = (each for each in self.moves if each.name == locution)
        return self._with_help(lambda: self.system.impossible(move.possible))

    def terminates(self, excused: frozenset[str] | None) -> str | None:
        """Each locution, but for those excused, occurs finitely often."""
        ranking = self._ranking({move: move.possible for move in self.moves})
        for attempt, _ in enumerate(self._attempts()):
            if attempt:
                ranking.reconsider()
            ranking.run()
            if all(move.name in (excused or ()) for move in ranking.rest):
                self._termination = None if ranking.rest else ranking
                return self._said(ranking.in_words())
        return None

    def no_deadlock(self) -> str | None:
        return self._said("") if self._with_help(lambda: self._some_move(self._going, self.moves)) else None

    def can_finish(self) -> str | None:
        for _ in self._attempts():
            if self._some_move(self._going, self.moves):
                if self._termination:  # the moves run out, and can do so only where the dialogue may stop
                    return self._said(self._termination.assumption())
                for ranking in filter(self._leads_out, self._strategies()):
                    return self._said(ranking.assumption())
        return None

    def response(self, claim: Property) -> str | None:
        """While the goal is awaited, the dialogue can neither end nor go on for ever."""
        waiting = x.negate(claim.condition)
        regions = [x.all_of(claim.premise or x.TRUE, waiting), waiting]
        for _ in self._attempts():
            for ranking in filter(None, (self._is_left(each, claim) for each in dict.fromkeys(regions))):
                return self._said(ranking.assumption())
        return None

    def is_stuck(self) -> bool:
        """At the start."""
        for name, each in self.rules.variables.items():
            self.logic.assume(
                self.logic.same(self.system.now.variable(name), self.system.first.variable(name), each.type)
            )
        for name, store in self.rules.stores.items():

            def differs(*row: object, name: str = name) -> Formula:
                return self.system.now.holds(name, row) != self.system.first.holds(name, row)

            self.logic.assume(
                self.logic.no(self.logic.exists([each.type for each in store.columns], differs))
            )
        return all(self.system.impossible(move.unhindered) for move in self.moves)

    def is_doomed(self) -> bool:
        """No sure moves lead from the start to where the dialogue may stop."""
        for move in self.moves:
            move.possible = move.unhindered
        return self._invariant(x.negate(self.rules.may_stop))

    @property
    def _going(self) -> Formula:
        return self.system.truth(x.negate(self.rules.may_stop))

    def _open_types(self, start: Start) -> Iterator[t.Type]:
        for name in start.open(self.rules):
            store = self.rules.stores.get(name)
            yield from (each.type for each in (store.columns if store else [self.rules.variables[name]]))

    def _said(self, argument: str) -> str:
        return f"F{self.scope[1:]}. {argument}".strip()

    def _invariant(self, condition: Expr) -> bool:
        claimed = (each.condition for each in self.vocabulary.properties if each.kind == "always")
        for guesses in self._ever_more([condition, *claimed]):
            invariants.establish(self.system, guesses, self.moves)
            if condition in self.system.invariants:
                return True
        return False

    def _ever_more(self, conditions: list[Expr]) -> Iterator[list[Expr]]:
        yield conditions[:1]
        yield conditions
        with suppress(TooLarge):
            for longest in 2, 3:
                yield conditions + self._guesses(longest)
                self._longest_guess = max(longest, self._longest_guess)

    def _attempts(self) -> Iterator[None]:
        """Once with what is known, and again whenever more invariants have been found."""
        yield
        lemmas = [each.condition for each in self.vocabulary.properties if each.kind == "always"]
        if invariants.establish(self.system, lemmas, self.moves):
            yield
        with suppress(TooLarge):
            for longest in range(self._longest_guess + 1, 4):
                has_grown = invariants.establish(self.system, lemmas + self._guesses(longest), self.moves)
                self._longest_guess = longest  # only now, so that a later try with more time does it again
                if has_grown:
                    yield

    def _with_help(self, attempt: Callable[[], bool]) -> bool:
        return any(attempt() for _ in self._attempts())

    @cached_property
    def _guesses(self) -> Callable[[int], list[Expr]]:
        sizes = {name: size + 2 for name, size in self.vocabulary.smallest().items()}
        sizes |= {str(sort): max(len(values), sizes[str(sort)] - 2) for sort, values in self.closed.items()}
        return cache(Guesser(self.program, Instance(self.vocabulary, sizes, margin=2), self.budget).clauses)

    def _ranking(self, steps: dict[Transition, Formula]) -> Ranking:
        return Ranking(self.system, self.vocabulary, steps)

    def _some_move(self, where: Formula, moves: Sequence[Transition]) -> bool:
        return self.system.impossible(where, *(move.never(move.sure) for move in moves))

    def _strategies(self) -> Iterator[Ranking]:
        """Rankings of ever fewer locutions: each leaves out one that kept an earlier one from ending."""
        queue, tried = [tuple(self.moves)], set[tuple[Transition, ...]]()
        while queue and len(tried) < _STRATEGIES:
            moves = queue.pop()
            if moves not in tried and self._some_move(self._going, moves):
                tried.add(moves)
                ranking = self._ranking({move: self.logic.all(self._going, move.sure) for move in moves})
                ranking.rest = ranking.narrowed(
                    {m: self.logic.no(m.after(self.rules.may_stop)) for m in ranking.rest}
                )
                ranking.run()
                yield ranking
                queue += [
                    tuple(each for each in moves if each is not move) for move in reversed(ranking.rest)
                ]

    def _leads_out(self, ranking: Ranking) -> bool:
        """Wherever the dialogue may not stop, there is a sure move that ends it or lowers a measure."""
        logic = self.logic
        helps = {m: logic.all(m.sure, logic.no(ranking.rest.get(m, logic.false))) for m in ranking.steps}
        return self.system.impossible(self._going, *(move.never(each) for move, each in helps.items()))

    def _is_left(self, region: Expr, claim: Property) -> Ranking | None:
        """Shows that the region lasts from the premise until the goal, and no whole dialogue stays in it."""
        system, logic = self.system, self.logic
        inside = logic.all(system.typed(claim.binders), system.truth(region))
        steps = {m: logic.all(inside, m.possible, logic.no(m.after(claim.condition))) for m in self.moves}
        if not all(system.impossible(step, logic.no(move.after(region))) for move, step in steps.items()):
            return None
        fair = {
            m: each.strong
            for each in sorted(claim.fairness, key=lambda e: e.strong)
            for m in self.moves
            if m.name in each.locutions
        }
        stopping = logic.all(inside, system.truth(self.rules.may_stop))
        if not (self._some_move(inside, self.moves) and self._some_move(stopping, list(fair))):
            return None
        agents = [None, *(each for each in claim.binders if each.type == t.AGENT)]
        duties = [(move, agent) for move in fair for agent in agents]
        ranking = self._ranking(steps)
        while not ranking.run():
            # A fair locution that can only occur finitely often is, from some point on, never legal.
            spent = [
                (m, agent)
                for m, agent in duties
                if m not in ranking.rest
                or (agent and system.impossible(steps[m], ranking.rest[m], m.spoken_by(agent)))
                if fair[m] or self._stays_legal(m, agent, ranking)
            ]
            if not spent:
                return None
            illegal = logic.all(*(m.never(logic.all(m.sure, m.spoken_by(agent))) for m, agent in spent))
            ranking.rest = ranking.narrowed(dict.fromkeys(ranking.rest, illegal))
            duties = [each for each in duties if each not in spent]
        return ranking

    def _stays_legal(self, locution: Transition, agent: Local | None, ranking: Ranking) -> bool:
        """No remaining move takes one of this locution's away, so weak fairness is as good as strong."""
        if locution.action.timed:
            return False
        # A copy has parameters of its own, since the remaining move may be of the same locution.
        fair = Transition(self.system, replace(locution.action, name=f"another {locution.name}"))
        legal = self.logic.all(fair.sure, fair.spoken_by(agent))
        for move, rest in ranking.rest.items():
            with self.logic.given(move.terms + fair.terms):
                still = move.state.truth(fair.action.sure, fair.known)
            if not self.system.impossible(ranking.steps[move], rest, legal, self.logic.no(still)):
                return False
        return True
