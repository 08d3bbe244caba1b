"""Asks z3 for a dialogue of 0, 1, 2… moves that settles a question. What it does not find proves nothing."""

from collections import Counter
from collections.abc import Iterator
from functools import cache

from dialogue.core import expressions as x
from dialogue.core import types as t
from dialogue.core.names import counted
from dialogue.core.protocol import IDS
from dialogue.verify.decide import Example, Fault
from dialogue.verify.instance import Instance
from dialogue.verify.proof import endless
from dialogue.verify.proof.measures import is_finite
from dialogue.verify.questions import Question
from dialogue.verify.searcher import Searcher
from dialogue.verify.unbounded import values as v
from dialogue.verify.unbounded.dialogue import UnknownDialogue
from dialogue.verify.unbounded.states import Known, Rows, State
from dialogue.verify.unbounded.values import Formula, Reader, Scalar

WAY = "unbounded"
_LONGEST = 40  # moves
_LOOP = 8  # moves, the most in a loop
_TRIES = 3  # of loops with the same locutions that turn out not to repeat


class UnboundedSearch:
    def __init__(self, searcher: Searcher, instance: Instance | None) -> None:
        self._searcher, self._budget = searcher, searcher.budget
        self._asked = instance = instance and instance.of(searcher.vocabulary)
        self._dialogue = UnknownDialogue(searcher.program, searcher.vocabulary, instance, searcher.budget)
        self._rules = searcher.program.rules
        self._done: set[tuple[str, int]] = set()  # each question, with a length that was tried for it
        self._unsure: set[str] = set()  # the questions that may have a shorter dialogue than the one found
        self._failed: Counter[tuple[str, frozenset[str]]] = Counter()  # loops, by question and locutions
        self._whom = cache(self._choose_whom)
        self._stuck = cache(self._is_stuck)

    def run(self, questions: list[Question]) -> None:
        """Goes on from the length at which the time last ran out."""
        dialogue = self._dialogue
        while pending := [each for each in questions if not each.settled]:
            length = len(dialogue.moves)
            self._budget.begin(f"looking for a dialogue of {counted(length, 'move')}, with any values")
            for each in (each for each in pending if (each.name, length) not in self._done):
                self._try(each)
                self._budget.tick()  # or z3 may have given up only for lack of time
                self._done.add((each.name, length))
            if length == _LONGEST or dialogue.find(True) is False:
                return
            dialogue.lengthen()

    def _try(self, question: Question) -> None:
        dialogue, claim = self._dialogue, question.claim
        state = dialogue.states[-1]
        if question.name == "every-move-usable":
            for name in list(question.unused) if dialogue.moves else ():
                self._look(question, "usable", dialogue.uses(dialogue.moves[-1], [name]))
        elif claim and claim.kind == "sometimes":
            self._look(question, "true", state.truth(claim.condition, {}))
        elif claim and claim.kind == "always":
            broken = [v.no(each.truth(claim.condition, {})) for each in dialogue.states]
            self._look_for_fault(question, "false", v.both(broken[-1], v.no(v.some(broken[:-1]))))
        elif question.name in ("no-deadlock", "can-finish"):
            # An earlier state may be doomed already, and then it is not known which move is to blame.
            if question.name == "no-deadlock" or question.excused is None:
                self._look_for_fault(question, "stuck", self._stuck(state))
        else:
            if claim:
                waiting = self._waiting(question)[-1]
                if not claim.fairness:
                    may_stop = state.truth(self._rules.may_stop, {})
                    self._look_for_fault(question, "stops", v.both(waiting, may_stop))
                self._look_for_fault(question, "stuck", v.both(waiting, self._stuck(state)))
            self._look_for_loops(question)

    def _look_for_fault(self, question: Question, kind: Fault, goal: Formula) -> None:
        moves = self._dialogue.moves
        covered = self._dialogue.uses(moves[-1], question.excused) if moves and question.excused else False
        self._look(question, kind, v.both(goal, v.no(covered)))
        if not question.found:
            self._look(question, kind, v.both(goal, covered), known=True)

    def _look(self, question: Question, kind: Fault, goal: Formula, known: bool = False) -> None:
        if question.settled or not (found := self._example(question, kind, goal)):
            return
        instance, example = found
        if (kind == "stuck" and not self._searcher.confirm(instance, example, False)) or not question.offer(
            example, instance, WAY, known
        ):
            self._unsure.add(question.name)

    def _example(self, question: Question, kind: Fault, goal: Formula) -> tuple[Instance, Example] | None:
        model = self._dialogue.find(goal)
        if not isinstance(model, Reader):
            if model:
                self._unsure.add(question.name)
            return None
        instance, choice, moves = self._dialogue.read(model)
        binders = question.claim.binders if question.claim else ()
        whom = self._dialogue.read_locals(model, binders, self._whom(question))
        # Collections and open facts have only a few items here, and more might make a dialogue shorter.
        words = self._searcher.vocabulary
        is_exact = not (words.has_collections or choice.keys() & self._rules.stores.keys())
        shortest = is_exact and question.name not in (*self._unsure, "can-finish") and kind != "loops"
        example = Example(kind, choice, moves, None, shortest, whom, kept=self._searcher.kept)
        return self._asked or instance, example

    def _look_for_loops(self, question: Question) -> None:
        length = len(self._dialogue.moves)
        for start in reversed(range(max(0, length - _LOOP), length)):
            loop = self._dialogue.moves[start:]
            goal = v.every(self._loop_conditions(question, start))
            covered = v.every(self._dialogue.uses(each, question.excused or ()) for each in loop)
            self._look_for_loop(question, start, v.both(goal, v.no(covered)), known=False)
            if not question.found:
                self._look_for_loop(question, start, v.both(goal, covered), known=True)

    def _look_for_loop(self, question: Question, start: int, goal: Formula, known: bool) -> None:
        dialogue = self._dialogue
        while not question.settled:
            hopeless = (
                names for (asker, names), n in self._failed.items() if asker == question.name and n >= _TRIES
            )
            goal = v.both(goal, *(v.no(self._uses_just(names, start)) for names in hopeless))
            if not (found := self._example(question, "loops", goal)):
                return
            instance, example = found
            example.loop_start, example.repeats = start, True
            if endless.repeats(self._searcher.program, instance, example, question.claim, self._budget):
                question.offer(example, instance, WAY, known)
                return
            self._failed[question.name, frozenset(name for name, _ in example.moves[start:])] += 1
            same = (
                dialogue.uses(each, [name])
                for each, (name, _) in zip(dialogue.moves, example.moves, strict=True)
            )
            goal = v.both(goal, v.no(v.every(same)))

    def _uses_just(self, names: frozenset[str], start: int) -> Formula:
        dialogue, loop = self._dialogue, self._dialogue.moves[start:]
        each_used = (v.some(dialogue.uses(move, [name]) for move in loop) for name in sorted(names))
        return v.both(*each_used, *(dialogue.uses(move, names) for move in loop))

    def _loop_conditions(self, question: Question, start: int) -> Iterator[Formula]:
        """The loop ends as it began, but for the values of types that have no end, and it is fair."""
        dialogue, claim = self._dialogue, question.claim
        yield self._alike(dialogue.states[start], dialogue.states[-1])
        if not claim:
            return
        yield from self._waiting(question)[start:]
        for fairness in claim.fairness:
            for action in (each for each in dialogue.actions if each.name in fairness.locutions):
                for agent in range(dialogue.most(t.AGENT)):
                    made = (
                        v.both(dialogue.uses(move, [action.name]), move.speaker.term == agent)
                        for move in dialogue.moves[start:]
                    )
                    illegal = (dialogue.never(action, state, agent) for state in dialogue.states[start:-1])
                    let_off = v.every(illegal) if fairness.strong else v.some(illegal)
                    yield v.either(dialogue.domains.sizes[t.AGENT] <= agent, let_off, *made)

    def _alike(self, one: State, other: State) -> Formula:
        tests = []
        for name, variable in self._rules.variables.items():
            ours, theirs = one.variables[name], other.variables[name]
            if not is_finite(variable.type):
                ours, theirs = Scalar(False, ours.none), Scalar(False, theirs.none)
            tests.append(v.same(ours, theirs))
        for name, store in self._rules.stores.items():
            if store.kind != "fact" and name != IDS:
                places = [n for n, each in enumerate(store.columns) if is_finite(each.type)]
                sides: list[Rows] = [
                    [(there, [row[n] for n in places]) for there, row in state.stores[name]]
                    for state in (one, other)
                ]
                for rows, others in sides, sides[::-1]:
                    tests += (v.either(v.no(there), one.among(row, others)) for there, row in rows)
        return v.every(tests)

    def _waiting(self, question: Question) -> list[Formula]:
        """For each state: the premise has been true, and the goal not since."""
        claim, whom = question.claim, self._whom(question)
        assert claim
        found: list[Formula] = []
        for state in self._dialogue.states:
            may_begin = claim.kind == "leads to" or not found
            begins = may_begin and state.truth(claim.premise or x.TRUE, whom)
            found.append(v.both(v.either(begins, *found[-1:]), v.no(state.truth(claim.condition, whom))))
        return found

    def _choose_whom(self, question: Question) -> Known:
        binders = question.claim.binders if question.claim else ()
        return {each.name: self._dialogue.unknown(each.type) for each in binders}

    def _is_stuck(self, state: State) -> Formula:
        illegal = (self._dialogue.never(action, state) for action in self._dialogue.actions)
        return v.both(v.no(state.truth(self._rules.may_stop, {})), v.every(illegal))
