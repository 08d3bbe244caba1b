"""Termination. A measure that no remaining move raises can only be lowered finitely often, so the moves that
lower it are set aside, and the next measure has fewer to contend with. The order is the explanation."""

from collections.abc import Iterator
from itertools import groupby

import z3

from dialogue.core import expressions as x
from dialogue.core import types as t
from dialogue.core.names import listed
from dialogue.verify.assumptions import plural
from dialogue.verify.proof.logic import Formula, Symbolic, Term
from dialogue.verify.proof.measures import Control, Measure, Number, Rows, measures
from dialogue.verify.proof.states import State
from dialogue.verify.proof.system import System, Transition
from dialogue.verify.vocabulary import Vocabulary

_EDGES = 500
_Edges = dict[tuple[str, str], Formula]


class Ranking:
    """`steps` has the condition for each locution's moves. `rest` is those not yet shown to run out."""

    def __init__(self, system: System, vocabulary: Vocabulary, steps: dict[Transition, Formula]) -> None:
        self.system, self.logic, self.steps = system, system.logic, steps
        self.measures = list(dict.fromkeys(measures(vocabulary)))
        numbers = [
            *vocabulary.computed_numbers,
            *vocabulary.mentioned.get(t.TIME, ()),
            *vocabulary.mentioned.get(t.DURATION, ()),
        ]
        # Any constant is sound as the floor of a number. This one is below all that the guards can mean.
        self.floor = -2 * max(map(abs, numbers)) - 2
        self.stages: list[tuple[Measure, list[str]]] = []
        # Each measure is tried again after every stage, but few moves have been narrowed by then.
        self._never_raises: set[tuple[Measure, Transition]] = set()
        self._never_lowers: set[tuple[Measure, Transition]] = set()
        self._raises: dict[Measure, tuple[Transition, Formula]] = {}
        self._graphs: dict[tuple[Control, Transition], tuple[Formula, _Edges | None]] = {}
        self.rest = dict.fromkeys(steps, self.logic.true)
        self.rest = self.narrowed(self.rest)

    def run(self) -> bool:
        """A number that does part of a job comes last, or the floor would make any counter seem to help."""
        while self.rest and any(self._use(each, whole) for whole in (True, False) for each in self.measures):
            pass
        return not self.rest

    def reconsider(self) -> None:
        """More invariants are known. What has been shown still stands, and what failed may now work."""
        self._raises.clear()
        self._graphs.clear()
        self.rest = self.narrowed(dict.fromkeys(self.rest, self.logic.true))

    def narrowed(self, conditions: dict[Transition, Formula]) -> dict[Transition, Formula]:
        rest = dict(self.rest)
        for move, condition in conditions.items():
            rest[move] = self.logic.all(rest[move], condition)
            if self.system.impossible(self.steps[move], rest[move]):
                del rest[move]
        return rest

    def in_words(self) -> str:
        sentences = []
        # Stages that empty one store value by value make one sentence.
        runs = groupby(self.stages, lambda s: s[0].text if isinstance(s[0], Rows) and s[0].value else id(s))
        for n, run in enumerate(list(each) for _, each in runs):
            measure, names = run[0][0], list(dict.fromkeys(name for _, each in run for name in each))
            who = listed(names, "and")
            if values := [m.value for m, _ in run if isinstance(m, Rows) and m.value]:
                said = f"rows of {measure.text} only leave {', then '.join(values)}, by {who}"
            elif isinstance(measure, Control):
                said = f"{who} {'change' if names[1:] else 'changes'} {measure.text} for good"
            elif isinstance(measure, Rows):
                said = f"{measure.text} only {'grows' if measure.grows else 'shrinks'}, by {who}"
            else:
                said = (
                    f"{measure.text} only {'rises' if measure.grows else 'falls'}, by {who}, and has a limit"
                )
            sentences.append(
                f"{'Of the moves that remain, ' if n == 1 else 'Then ' if n else 'First, '}{said}."
            )
        return " ".join([*sentences, self.assumption()]).strip()

    def assumption(self) -> str:
        growing = (b.type for m, _ in self.stages if isinstance(m, Rows) and m.grows for b in m.binders)
        sorts = dict.fromkeys(plural(s) for each in growing if isinstance(s := t.base(each), t.Sort))
        return f"This assumes that {listed(sorts, 'and')} are finite in number." if sorts else ""

    def _use(self, measure: Measure, whole: bool) -> bool:
        writers = [move for move in self.rest if not move.writes.isdisjoint(x.reads(measure.body))]
        if not writers or not (whole or isinstance(measure, Number)):
            return False
        if isinstance(measure, Control):
            level = self._within_components(measure, writers)
        else:
            level = self._level(measure, writers)
        rest = self.narrowed(level)
        if not level or (whole and isinstance(measure, Number) and len(rest) == len(self.rest)):
            return False
        self.rest = rest
        self.stages.append((measure, [move.name for move in level]))
        if not isinstance(measure, Control):  # its graph has fewer cycles once more moves are set aside
            self.measures.remove(measure)
        return True

    def _level(self, measure: Rows | Number, writers: list[Transition]) -> dict[Transition, Formula]:
        """If none raises the measure: for those that may lower it, the condition that they do not."""
        if self._may_rise(measure, writers):
            return {}
        level = {}
        for move in (each for each in writers if (measure, each) not in self._never_lowers):
            falls = self._lowers(measure, move)
            if self.system.impossible(self.steps[move], self.rest[move], falls):
                self._never_lowers.add((measure, move))
            else:
                level[move] = self.logic.no(falls)
        return level

    def _may_rise(self, measure: Rows | Number, writers: list[Transition]) -> bool:
        culprit, condition = self._raises.get(measure, (None, None))
        if culprit in self.rest and self.rest[culprit] is condition:
            return True
        for move in (each for each in writers if (measure, each) not in self._never_raises):
            rises = self._lowers(measure, move, backwards=True)
            if not self.system.impossible(self.steps[move], self.rest[move], rises):
                self._raises[measure] = move, self.rest[move]
                return True
            self._never_raises.add((measure, move))
        return False

    def _lowers(self, measure: Rows | Number, move: Transition, backwards: bool = False) -> Formula:
        if (measure, backwards) not in move.changes:
            move.changes[measure, backwards] = self._falls(measure, move, backwards)
        return move.changes[measure, backwards]

    def _falls(self, measure: Rows | Number, move: Transition, backwards: bool) -> Formula:
        logic = self.logic
        old, new = (move.state, self.system.now) if backwards else (self.system.now, move.state)
        with logic.given(move.terms):
            if isinstance(measure, Number):
                before, after = old.number(measure.body, {}), new.number(measure.body, {})
                return logic.all(after < before, before > self.floor)
            lacks, has = (old, new) if measure.grows else (new, old)

            def differs(*values: Symbolic) -> Formula:
                known = {each.name: value for each, value in zip(measure.binders, values, strict=True)}
                return logic.all(has.truth(measure.body, known), logic.no(lacks.truth(measure.body, known)))

            return logic.exists([each.type for each in measure.binders], differs)

    def _within_components(self, measure: Control, writers: list[Transition]) -> dict[Transition, Formula]:
        """For the moves that may take an edge which lies on no cycle, the condition that they do not."""
        import networkx

        for move in writers:
            if self._graphs.get((measure, move), [None])[0] is not self.rest[move]:
                self._graphs[measure, move] = self.rest[move], self._edges(measure, move)
        edges = {move: self._graphs[measure, move][1] for move in writers}
        if any(each is None for each in edges.values()):
            return {}
        graph: networkx.DiGraph[str] = networkx.DiGraph(
            edge for each in edges.values() for edge in each or ()
        )
        part = {
            node: n for n, nodes in enumerate(networkx.strongly_connected_components(graph)) for node in nodes
        }
        onward = {
            m: [taken for (a, b), taken in (each or {}).items() if part[a] != part[b]]
            for m, each in edges.items()
        }
        return {move: self.logic.no(self.logic.any(*taken)) for move, taken in onward.items() if taken}

    def _edges(self, measure: Control, move: Transition) -> _Edges | None:
        logic, system = self.logic, self.system
        with logic.given(move.terms):
            terms = [*self._node(measure, system.now), *self._node(measure, move.state)]
        names = [z3.Const(f"node {n}", term.sort()) for n, term in enumerate(terms)]
        naming = (name == term for name, term in zip(names, terms, strict=True))
        solver = system.solver(*system.invariants.values(), self.steps[move], self.rest[move], *naming)
        edges: _Edges = {}
        while len(edges) < _EDGES and (answer := system.check(solver)) == z3.sat:
            values = [solver.model().eval(name, model_completion=True) for name in names]
            ends = values[: len(values) // 2], values[len(values) // 2 :]
            source, target = (" ".join(each.sexpr() for each in end) for end in ends)
            edges[source, target] = logic.all(
                *(term == value for term, value in zip(terms, values, strict=True))
            )
            solver.add(logic.any(*(name != value for name, value in zip(names, values, strict=True))))
        return edges if answer == z3.unsat else None

    def _node(self, measure: Control, state: State) -> Iterator[Term]:
        for part in measure.body.args:
            value = state.value(part, {})
            if isinstance(part.type, t.Maybe):
                filler = self.logic.constant((t.values_of(part.type.item, 0) or ())[0], part.type.item)
                yield value.none
                value = self.logic.either(value.none, filler, value)
            yield value.term
