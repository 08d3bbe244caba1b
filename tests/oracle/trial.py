"""Holds what the verifier says of one spec against what the plain model checker finds."""

from collections import Counter
from contextlib import nullcontext, suppress
from functools import cached_property
from itertools import islice
from random import Random

import dialogue
from dialogue.core.properties import BUILT_IN
from dialogue.core.values import plain
from dialogue.verify.instance import Instance
from dialogue.verify.start import from_referee, from_setting
from dialogue.verify.vocabulary import Vocabulary
from tests.oracle.checker import Graph, Question, goes_on, validate
from tests.oracle.specs import Case
from tests.oracle.unbounded import Oracle
from tests.oracle.worlds import MOST_STARTS, TooBig, WideWorld, World, is_endless

LONG = 120  # moves, which no small spec that terminates has in one dialogue


def written(row, columns):
    return [plain(value, column.type) for value, column in zip(row, columns, strict=True)]


class Trial:
    """`effort` is how many moves the oracle may try in one graph. `tally` counts what has been compared."""

    def __init__(self, case, effort, tally=None):
        self.protocol, self.setting, self.effort = dialogue.loads(case.text), case.settings, effort
        self.text = case.text
        self.rules, self.tally = self.protocol.rules, Counter() if tally is None else tally
        self.properties = [  # without those that are about agents' mechanisms
            each
            for each in self.rules.claims.properties
            if all(name in self.rules.locutions for fair in each.fairness for name in fair.locutions)
        ]
        self.claims = dict.fromkeys(BUILT_IN) | {each.name: each for each in self.properties}
        self.referee = self.state = None  # of a dialogue that is under way

    @cached_property
    def vocabulary(self):
        program = self.protocol.program
        start = from_referee(self.referee) if self.referee else from_setting(program, **self.setting)
        return Vocabulary(self.rules, start, self.properties)

    def sizes(self, more):
        """The least sizes, with `more(size)` added to each that is free."""
        sizes = {name: n + more(n) for name, n in self.vocabulary.smallest().items() if name != "Move"}
        return sizes | {"Agent": len(self.setting.get("participants", ())) or sizes["Agent"]}

    def some_sizes(self, seed):
        random = Random(seed)
        return self.sizes(lambda least: random.choice({1: [0, 1, 1, 1, 2], 2: [0, 0, 1]}.get(least, [0])))

    def world(self, sizes, kind=World):
        return kind(self.rules, Instance(self.vocabulary, sizes), self.setting)

    def starts(self, world):
        starts = [self.state] if self.referee else list(islice(world.starts(), MOST_STARTS + 1))
        if len(starts) > MOST_STARTS:
            raise TooBig
        return starts

    def graph(self, sizes, kind=World):
        world = self.world(sizes, kind)
        return Graph(world, self.starts(world), self.effort)

    def whole_graph(self, sizes):
        graph = self.graph(sizes)
        if not graph.whole:
            raise TooBig
        return graph

    def is_lively(self, seed):
        """Many random specs allow hardly a move."""
        world = self.world(self.some_sizes(seed))
        starts = self.starts(world)
        return len(Graph(world, starts, 40 * len(starts) + 200).states) >= len(starts) + 4

    def questions(self, graph):
        return {name: Question(graph, name, claim) for name, claim in self.claims.items()}

    def verify(self, sizes=None, **options):
        setting = {"start": self.referee} if self.referee else self.setting
        result = self.protocol.verify(sizes, **setting, **options)
        assert sorted(each.name for each in result.properties) == sorted(self.claims)
        return result

    def settle(self, seed):
        """Gives values to the parameters and facts that are open, and returns the start."""
        state = Random(seed).choice(self.starts(self.world(self.some_sizes(seed))))
        parameters = {
            name: plain(state.variables[name], each.type)
            for name, each in self.rules.variables.items()
            if each.kind == "parameter"
        }
        facts = {
            name: [written(row, store.columns) for row in sorted(state.stores[name], key=repr)]
            for name, store in self.rules.stores.items()
            if store.kind == "fact"
        }
        self.setting = self.setting | {"parameters": parameters, "facts": facts}
        del self.vocabulary
        return state

    def play(self, seed, length):
        """Makes some moves, so that what follows is about a dialogue that is under way."""
        self.state = self.settle(seed)
        random, world = Random(seed), self.world(self.some_sizes(seed))
        hosts = dict.fromkeys(self.rules.hosts, lambda *_: True)
        self.referee = self.protocol.referee(**self.setting, hosts=hosts)
        for _ in range(length):
            if moves := [move for move, sure in world.moves(self.state) if sure]:
                move = random.choice(moves)
                locals = self.rules.locutions[move["locution"]].locals
                fields = {each.name: plain(move[each.name], each.type) for each in locals}
                assert self.referee.submit(move | fields).ok
                self.state = world.after(self.state, move)
        del self.claims["every-move-usable"]  # which is about whole dialogues
        del self.vocabulary

    # Comparisons

    def check_trace(self, finding):
        claim = self.claims[finding.name]
        kind = claim.kind if claim else finding.name
        if kind == "every-move-usable":
            return
        if finding.trace is None:
            assert finding.verdict not in (("holds",) if kind == "sometimes" else ("violated",)), finding
            return
        if finding.verdict == "unknown":
            return
        world = self.world(finding.sizes, WideWorld)
        start = self.state or world.begin(finding.setting)
        try:
            validate(world, start, finding, claim)
        except AssertionError as error:
            raise AssertionError(f"{error}\n{finding}") from error
        if finding.endless:
            assert not self.referee, f"a finite instance has a loop that closes: {finding}"
            Oracle(Case(self.text, self.setting)).check_trace(finding)
        self.tally["traces"] += 1

    def check_instance(self, sizes, ways=("explicit", "symbolic"), **options):
        graph = self.whole_graph(sizes)
        questions = self.questions(graph)
        for way in ways:
            result = self.verify(sizes, way=way, **options)
            assert result.states == len(graph.states), f"{way} {sizes}: {result.states}, {len(graph.states)}"
            assert result.bounds or (graph.closed and not any(each.unsettled for each in result.properties))
            for finding in result.properties:
                self.check_trace(finding)
                self.compare(finding, questions[finding.name], exact=not result.bounds)
            if result.bounds:
                self.check_beyond([each for each in result.properties if overreaches(each)], sizes)
            failing = any(each.verdict == "violated" and not each.known for each in result.properties)
            assert (result.exit_code() == 1) == failing
        self.tally["bounded" if result.bounds else "exact"] += 1

    def compare(self, finding, question, exact):
        expected = "holds" if question.holds else "violated"
        said = f"expected {expected}: {finding}"
        # Other violations rest on what cannot happen, and beyond the bounds it may.
        certain = exact or (question.kind in ("terminates", "always") and not question.holds)
        certain |= question.wants_witness and question.holds
        self.tally[question.kind, finding.verdict] += 1
        if finding.verdict == "holds" and not (certain or question.holds or question.wants_witness):
            graph = question.graph.with_moves_of(self.world(finding.sizes, WideWorld))
            assert Question(graph, question.name, question.claim).holds, f"even beyond the bounds, {said}"
        elif certain or finding.verdict == "holds":  # any other violation is checked without the bounds
            assert finding.verdict == expected, said
        if finding.verdict == "holds":
            assert finding.vacuous == question.vacuous, said
            self.tally["vacuous"] += finding.vacuous
            if question.kind == "terminates" and (exact or finding.longest is not None):
                assert finding.longest == question.graph.longest, f"longest {question.graph.longest}, {said}"
        if finding.unsettled:
            return
        if certain and finding.verdict == "violated":
            assert finding.known == question.known, f"known is wrong, {said}"
            self.tally["known"] += finding.known
        if certain and finding.shortest and finding.trace is not None:
            least = question.shortest(below=len(finding.trace) + 1)
            assert len(finding.trace) == least, f"shortest {least}, {said}"
            self.tally["shortest"] += 1

    def check_beyond(self, findings, sizes, unsearched=False):
        """Looks, without bounds, for anything against these findings. Vacuity is of the sizes searched."""
        if not findings:
            return
        graph = self.graph(sizes, WideWorld)
        questions = self.questions(graph)
        for finding in findings:
            question, said = questions[finding.name], f"refuted at {sizes}: {finding}"
            assert question.holds != question.wants_witness, said
            assert not (unsearched and finding.vacuous) or question.vacuous, f"not vacuous, {said}"
            if (
                finding.name == "terminates"
                and any(map(is_endless, self.vocabulary.types))
                and not graph.whole
            ):
                assert not goes_on(graph.world, self.starts(graph.world), LONG, self.effort), said

    def check_any_size(self, **options):
        """With no sizes: what is proved stands at several, and the rest is right at those that it states."""
        result = self.verify(**options)
        for finding in result.properties:
            self.check_trace(finding)
            assert finding.verdict != "holds" or finding.witnessed, f"nobody chose these sizes: {finding}"
            claim = self.claims[finding.name]
            self.tally["any size", claim.kind if claim else finding.name, finding.verdict] += 1
        general = list(filter(overreaches, result.properties))
        is_exhaustive = any(each.way != "proof" for each in general)  # then go past what was searched
        extras = (0, 1, 2, 4) if is_exhaustive else (0, 1, 2)
        tried = [self.sizes(lambda _, more=more: more) for more in extras]
        for sizes in [each for at, each in enumerate(tried) if each not in tried[:at]]:
            with suppress(TooBig) if sizes != tried[0] else nullcontext():
                self.check_beyond(general, sizes, unsearched=options.get("way") == "proof")
        if not any(map(is_endless, self.vocabulary.types)):
            self.check_stated(result.properties)

    def check_stated(self, findings):
        graphs = {}
        for finding in findings:
            if finding.sizes and (finding.trace is not None or finding.verdict == "holds"):
                stated = str(finding.sizes)
                graph = graphs[stated] = graphs.get(stated) or self.graph(finding.sizes)
                if graph.whole:
                    self.compare(
                        finding, Question(graph, finding.name, self.claims[finding.name]), exact=True
                    )


def overreaches(finding):
    """Whether it speaks of every dialogue. No bounds are chosen here, so `holds` may not depend on any."""
    if finding.verdict == "violated":
        return finding.trace is None
    return finding.verdict != "unknown" and not finding.witnessed
