"""Chooses the way to each verdict: what to search and when to try a proof, and for how long."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple

from msgspec.structs import replace

from dialogue.core import expressions as x
from dialogue.core.budget import Budget, Spent
from dialogue.core.errors import DialogueError
from dialogue.core.names import counted, listed
from dialogue.core.notation import excerpt
from dialogue.core.options import option
from dialogue.core.properties import BUILT_IN, OF_AGENTS, Property
from dialogue.referee.program import Program
from dialogue.referee.state.arguments import by_name
from dialogue.verify import sizes, slices
from dialogue.verify.agents import without_agents
from dialogue.verify.instance import Instance
from dialogue.verify.questions import Question
from dialogue.verify.results import Verification, in_words
from dialogue.verify.searcher import Searcher
from dialogue.verify.slices import WHOLE, Slice
from dialogue.verify.space import Space
from dialogue.verify.start import Start
from dialogue.verify.vocabulary import Vocabulary

if TYPE_CHECKING:
    from dialogue.verify.proof.prover import Prover
    from dialogue.verify.unbounded.search import UnboundedSearch

WAYS = ("explicit", "symbolic", "proof")
_SHORTENING = 1.0  # seconds, to find a shorter dialogue at larger sizes
_DEFAULT = (None,)  # no way was named
_SEARCHES = (None, "explicit", "symbolic")


class Stage(NamedTuple):
    """One part of a run. It may well be in vain, so its time is bounded."""

    work: Callable[[], None]
    share: float  # of the time that is left
    seconds: float
    ways: tuple[str | None, ...]  # the values of `way` for which it runs


class Verifier:
    def __init__(
        self,
        program: Program,
        start: Start,
        only: Iterable[str] | None,
        reach: Property | None,
        way: str | None,
        budget: Budget,
    ) -> None:
        if way not in (None, *WAYS):
            raise DialogueError(f"the ways to verify are {listed(WAYS, 'and')}, not {excerpt(way)}")
        self.program, self.start, self.way, self.budget = program, start, way, budget
        rules = program.rules
        declared = rules.claims if rules.silent else without_agents(rules.claims, rules)
        claims = {each.name: each for each in (*declared.properties, *filter(None, [reach]))}
        names = [*BUILT_IN, *(OF_AGENTS if rules.silent else ()), *claims]
        if only or reach:
            asked = dict.fromkeys([only] if isinstance(only, str) else only or ())
            chosen = by_name("property", asked, names)
            names = [name for name in names if name in chosen or name == "reach"]
        elif start.snapshot and not rules.silent:  # what has been said already may be impossible to say again
            names.remove("every-move-usable")
        self.questions = [
            Question(program, name, claims.get(name), declared.known.get(name)) for name in names
        ]
        self.vocabulary = Vocabulary(rules, start, list(claims.values()))
        self.searcher = Searcher(program, self.vocabulary, way, budget)
        self.result = Verification(protocol=rules.name, notes=start.notes(rules))
        self._is_chosen = True
        self._provers: dict[Instance | None, Prover] = {}  # each keeps the invariants that it has found
        self._slice_of: dict[Question, Slice] = {}
        self._slices: dict[Slice, Searcher] = {}
        self._unbounded: dict[Searcher, UnboundedSearch] = {}
        self._large: dict[Searcher, list[Instance]] = {}

    def run(self, sizes: Mapping[str, Any] | None, prove: bool, is_chosen: bool = True) -> Verification:
        """Agents are always searched in one instance, which `is_chosen` only if the user gave its sizes."""
        self._is_chosen = is_chosen
        asked = self.vocabulary.read_sizes(sizes or {})
        if asked and self.way == "proof":
            raise DialogueError("a proof is for any size, so it takes none")
        work = partial(self._decide, Instance(self.vocabulary, asked), prove) if asked else self._for_any_size
        cut_short = self.budget.spend(work)
        findings = [each.finding(None if asked and each.searched else cut_short) for each in self.questions]
        notes = list(self.result.notes)
        for question, finding in zip(self.questions, findings, strict=True):
            if question.excused and finding.verdict == "proved":
                notes.append(f"{question.name} is proved, so its known violation can be removed")
            elif question.excused and finding.fails:
                notes.append(f"the known violation of {question.name} does not cover the moves shown")
        if cut_short and self.budget.detail and self.result.states is None:
            notes.append(f"the run stopped while {self.budget.doing}, at {self.budget.detail}")
        return replace(self.result, properties=findings, notes=notes)

    @property
    def _open(self) -> list[Question]:
        return [each for each in self.questions if not each.settled]

    def _decide(self, instance: Instance, prove: bool) -> None:
        """The user chose the sizes. Where the product chose a bound, a verdict must not depend on it."""
        self.result.sizes, self.result.bounds = instance.sizes, instance.bounds
        space = self.searcher.explored(instance)
        states = space.count(space.reachable)
        if space.cut_short:
            self.result.notes.append(f"the search stopped at {counted(states, 'state')}: {space.cut_short}")
        else:
            self.result.states = states
        self._settle(self.searcher, space, self.questions)
        if space.cut_short:
            return
        for searcher, questions in self._by_slice():
            if searcher is not self.searcher:
                with suppress(Spent), self.budget.share(0.3):
                    self._settle(searcher, searcher.explored(instance.of(searcher.vocabulary)), questions)
        if not self.program.rules.silent:  # z3 knows nothing of the agents' silent steps
            self._run(self._stages_beyond(instance))
        if prove and not self.program.rules.silent:
            self._prove([each for each in self.questions if not each.wants_witness])

    def _settle(self, searcher: Searcher, space: Space[Any], questions: list[Question]) -> None:
        """Settles what searching an instance that was asked for can settle."""
        instance = space.instance
        decider = searcher.search(space, questions)
        for each in (each for each in questions if instance in each.searched and not each.settled):
            if each.doubt or space.cut_short:
                continue
            if not self._is_chosen:
                each.doubt = f"nothing is proved of agents for any size, and no {option('size')} was given"
            elif each.wants_witness and decider.is_whole:
                each.refute(f" with {in_words(instance.sizes)}", space.way, instance)
            elif not each.wants_witness and (instance.has_chosen_bounds or decider.is_whole):
                each.holds_in(instance)
            else:
                each.doubt = "it may take values beyond the bounds"

    def _for_any_size(self) -> None:
        self._run(self._stages())
        if self.way != "proof":
            self._search_last()

    def _run(self, stages: list[Stage]) -> None:
        for stage in stages:
            if self.way in stage.ways and self._open:
                with suppress(Spent), self.budget.share(stage.share, stage.seconds):
                    stage.work()

    def _stages_beyond(self, instance: Instance) -> list[Stage]:
        """For what the bounds of an instance leave open."""
        patience = self.budget.patience
        return [
            Stage(partial(self._prove_open, instance), 0.3, 2 * patience, _SEARCHES),
            Stage(partial(self._search_unbounded, instance), 0.3, 1, _DEFAULT),
            Stage(partial(self._prove_open, instance), 0.6, 20 * patience, _SEARCHES),
            Stage(partial(self._search_unbounded, instance), 0.8, 3 * patience, _DEFAULT),
        ]

    def _stages(self) -> list[Stage]:
        """Most proofs are quick, and most that are not fail because the property does."""
        patience = self.budget.patience
        return [
            Stage(partial(self._search_small, 2), 0.2, 4 * patience, _SEARCHES),
            Stage(self._prove_open, 0.2, 2 * patience, _DEFAULT),
            Stage(self._search_slices, 0.1, 1.5, _SEARCHES),
            Stage(self._search_unbounded, 0.15, 2, _DEFAULT),
            Stage(self._search_small, 0.1, 2, _DEFAULT),
            Stage(self._search_large, 0.1, 1.5, _SEARCHES),
            Stage(self._prove_open, 0.5, 14 * patience, _DEFAULT),
            Stage(self._prove_open, 1, 16 * patience, ("proof",)),
            Stage(self._search_unbounded, 0.3, 3 * patience, _DEFAULT),
            Stage(self._search_large, 0.3, 3 * patience, _SEARCHES),
        ]

    def _search_last(self) -> None:
        """Only this stage reports that the time ran out, since the others leave their work to it."""
        if not all(each.searched for each in self._open):
            with suppress(Spent):  # even the smallest instance is large, and has to be searched
                self._search_small(1)
        effort = 4 * self.budget.patience if self._open else _SHORTENING
        hurried = self.budget.left < effort
        try:
            with self.budget.share(1, effort):
                self._search_small(shorten=True)
        except Spent:
            if hurried or self.budget.stopped or not any(each.searched for each in self.questions):
                raise

    @cached_property
    def _small(self) -> list[Instance]:
        """Those that have not been searched to the end yet."""
        return list(sizes.small(self.vocabulary))

    def _search_small(self, most: int | None = None, shorten: bool = False) -> None:
        for instance in self._small[:most]:
            improvable = [each for each in self.questions if shorten and each.settled and each.improvable]
            if not (pending := self._open + improvable):
                return
            self._search(self.searcher, instance, pending)
            self._small.remove(instance)

    def _search_slices(self) -> None:
        for searcher, questions in self._by_slice():
            for instance in (
                list(sizes.small(searcher.vocabulary))[:3] if searcher is not self.searcher else ()
            ):
                if pending := [each for each in questions if not each.settled]:
                    self._search(searcher, instance, pending)

    def _search_large(self) -> None:
        for searcher, questions in self._by_slice():
            instances = self._large.setdefault(searcher, list(sizes.large(searcher.vocabulary)))
            for instance in list(instances):
                if pending := [each for each in questions if not each.settled]:
                    with suppress(Spent), self.budget.share(0.5):  # a later one may be quicker
                        self._search(searcher, instance, pending)
                        instances.remove(instance)
                    self.budget.tick()

    def _search(self, searcher: Searcher, instance: Instance, questions: list[Question]) -> None:
        space = searcher.explored(instance)
        searcher.search(space, questions)
        if space.cut_short:
            raise Spent(space.cut_short)

    def _search_unbounded(self, instance: Instance | None = None) -> None:
        groups = list(self._by_slice())
        for n, (searcher, questions) in enumerate(groups):
            from dialogue.verify.unbounded.search import UnboundedSearch

            with suppress(Spent), self.budget.share(1 / (len(groups) - n)):
                if searcher not in self._unbounded:
                    self._unbounded[searcher] = UnboundedSearch(searcher, instance)
                self._unbounded[searcher].run(questions)

    def _by_slice(self) -> Iterator[tuple[Searcher, list[Question]]]:
        """The open questions, each with the least of the protocol that it depends on."""
        rules, groups = self.program.rules, dict[Slice, list[Question]]()
        for each in self._open:
            if each not in self._slice_of:
                self._slice_of[each] = (
                    WHOLE if rules.silent else slices.for_conditions(rules, each.conditions)
                )
            groups.setdefault(self._slice_of[each], []).append(each)
        for part, questions in groups.items():
            if part and part not in self._slices:
                program = Program(part.of(rules))
                vocabulary = Vocabulary(program.rules, self.start, self.vocabulary.properties)
                self._slices[part] = Searcher(program, vocabulary, self.way, self.budget, part.exact(rules))
            yield self._slices.get(part, self.searcher), questions

    def _prove_open(self, instance: Instance | None = None) -> None:
        self._prove(self._open, instance)

    def _prove(self, questions: list[Question], instance: Instance | None = None) -> None:
        """For the instance's sizes, or for any. Invariants go first, since each helps with what follows."""
        pending = sorted(
            (each for each in questions if each.can_be_proved),
            key=lambda q: (not (q.claim and q.claim.lemma), not (q.claim and q.claim.kind == "always")),
        )
        if not pending:
            return
        if instance not in self._provers:
            self._provers[instance] = self.searcher.prover(self.start, instance)
        for n, each in enumerate(pending):
            self.budget.begin(f"proving {each.name}")
            with suppress(Spent), self.budget.share(0.5 if pending[n + 1 :] else 1):
                if instance:
                    self._prove_in(instance, each, self._provers[instance])
                else:
                    self._prove_for_any_size(each, self._provers[instance])

    def _prove_in(self, instance: Instance, question: Question, prover: "Prover") -> None:
        if question.wants_witness and self._refutes(question, prover):
            question.refute(f" with {in_words(instance.sizes)}", "proof", instance)
        elif not question.wants_witness and self._proof(question, prover):
            question.holds_in(instance)

    def _prove_for_any_size(self, question: Question, prover: "Prover") -> None:
        question.tried_proof = True
        if question.wants_witness:
            if self._refutes(question, prover):
                question.refute(f", {prover.scope}", "proof")
            return
        if not question.proof and (proof := self._proof(question, prover)):
            question.prove(proof, "proof", self.vocabulary)
        if question.proof and not question.arose and question.claim:
            premise = x.exists(question.claim.binders, question.claim.premise or x.TRUE)
            question.never_arises = bool(prover.always(x.negate(premise)))

    def _proof(self, question: Question, prover: "Prover") -> str | None:
        if claim := question.claim:
            return prover.always(claim.condition) if claim.kind == "always" else prover.response(claim)
        if question.name == "terminates":
            return prover.terminates(question.excused if question.found else None)
        return prover.no_deadlock() if question.name == "no-deadlock" else prover.can_finish()

    def _refutes(self, question: Question, prover: "Prover") -> bool:
        if question.claim:
            return bool(prover.always(x.negate(question.claim.condition)))
        dead = [name for name in question.unused if prover.never_legal(name)]
        if dead and (dead == question.unused or not set(dead) <= (question.excused or set())):
            question.unused = dead
            return True
        return False
