"""A plain model checker, written from docs/verify.md alone. It lists every state and every move."""

from collections import defaultdict, deque, namedtuple
from functools import cached_property
from itertools import product
from math import inf
from random import Random

import networkx as nx

from tests.oracle.worlds import TooBig, is_endless, key

Edge = namedtuple("Edge", "speaker locution sure target")  # with no target, it leaves what is explored
UNEXPLORED = Edge(None, None, True, None)


class Graph:
    """The states that can be reached. If `effort` moves are not enough to try, it is not `whole`."""

    def __init__(self, world, starts, effort):
        self.world, self.rules = world, world.rules
        self.states, self.edges, self.numbers, self.waiting = [], [], {}, []
        self.starts = [self.number(state) for state in starts]
        random, most = Random(0), world.tried + effort
        while self.waiting and world.tried < most:
            # Leaning to the newest, so that a search that is cut short still goes deep.
            at = self.waiting.pop(-1 if random.random() < 0.5 else random.randrange(len(self.waiting)))
            self.edges[at] = list(dict.fromkeys(self.leaving(self.states[at])))
        self.whole = not self.waiting
        self.nodes = range(len(self.states))

    def number(self, state):
        if key(state) not in self.numbers:
            self.numbers[key(state)] = len(self.states)
            self.waiting.append(len(self.states))
            self.states.append(state)
            self.edges.append([UNEXPLORED])
        return self.numbers[key(state)]

    def leaving(self, state):
        for move, sure in self.world.moves(state):
            after = self.world.after(state, move)
            target = self.number(after) if self.world.keeps(state, after) else None
            yield Edge(move["speaker"], move["locution"], sure, target)

    def with_moves_of(self, wide):
        """The same states, from which each move that only the wider world has is a way out."""
        graph = Graph(self.world, [], 0)
        graph.states, graph.starts, graph.nodes = self.states, self.starts, self.nodes
        for state, edges in zip(self.states, self.edges, strict=True):
            own = [move for move, _ in self.world.moves(state)]
            more = {(m["speaker"], m["locution"], sure) for m, sure in wide.moves(state) if m not in own}
            graph.edges.append([*edges, *(Edge(*each, None) for each in more)])
        return graph

    def inner(self, at):
        return [edge for edge in self.edges[at] if edge.target is not None]

    def where(self, condition, env=None):
        return {at for at in self.nodes if self.world.value(condition, self.states[at], env or {})}

    def digraph(self, nodes):
        graph = nx.DiGraph()
        graph.add_nodes_from(nodes)
        graph.add_edges_from((at, e.target) for at in nodes for e in self.edges[at] if e.target in nodes)
        return graph

    @cached_property
    def closed(self):
        """Whether no move leaves it."""
        return all(edge.target is not None for edges in self.edges for edge in edges)

    @cached_property
    def stops(self):
        return {at for at in self.nodes if self.world.may_stop(self.states[at])}

    @cached_property
    def able(self):
        """By state, the agents and locutions that have a sure move."""
        return [frozenset((e.speaker, e.locution) for e in edges if e.sure) for edges in self.edges]

    @cached_property
    def stuck(self):
        return {at for at in self.nodes if not self.able[at]}

    @cached_property
    def doomed(self):
        """The states from which no sure moves lead to a stop. What is not explored may have one."""
        sources = defaultdict(list)
        for at in self.nodes:
            for edge in self.edges[at]:
                sources[edge.target] += [at] * edge.sure
        return set(self.nodes) - distances([None, *self.stops], sources.__getitem__).keys()

    @cached_property
    def unusable(self):
        return set(self.rules.locutions) - {edge.locution for edges in self.edges for edge in edges}

    @cached_property
    def longest(self):
        return nx.dag_longest_path_length(self.digraph(self.nodes))


def distances(starts, following):
    found = dict.fromkeys(starts, 0)
    queue = deque(found)
    while queue:
        node = queue.popleft()
        for each in following(node):
            if each not in found:
                found[each] = found[node] + 1
                queue.append(each)
    return found


def bindings(world, claim, states):
    names = [each.name for each in claim.binders]
    ranges = [world.choices(each.type, states) for each in claim.binders]
    return [dict(zip(names, values, strict=True)) for values in product(*ranges)]


def fair_locutions(claim, strong):
    return {name for each in claim.fairness if each.strong == strong for name in each.locutions}


class Safety:
    """No state is among the `bad`. Violations whose last move is among the `accepted` are passed over."""

    def __init__(self, graph, bad):
        self.graph, self.bad = graph, bad

    def violated(self, accepted=()):
        return self.shortest(accepted) < inf

    def shortest(self, accepted=(), below=inf):
        graph, bad = self.graph, self.bad
        if not bad.isdisjoint(graph.starts):
            return 0
        good = distances(graph.starts, lambda at: (e.target for e in graph.inner(at) if e.target not in bad))
        last = ((n, edge) for at, n in good.items() for edge in graph.inner(at))
        return min((n + 1 for n, e in last if e.target in bad and e.locution not in accepted), default=inf)


class Liveness:
    """After a state among the `premises` comes one among the `goals`, unless the dialogue is unfair.

    So too after a start that is among the `first`. If dialogues may not `end`, only loops violate it.
    """

    def __init__(self, graph, premises, goals, first=(), weak=(), strong=(), end=True):
        self.graph, self.weak, self.strong, self.end = graph, weak, strong, end

        def following(node):
            at, pending = node
            return (arrive(edge.target, pending) for edge in graph.inner(at))

        def arrive(at, pending):
            return at, (pending or at in premises) and at not in goals

        self.arrive = arrive
        self.reached = distances([arrive(at, at in first) for at in graph.starts], following)
        self.pending = {at: n for (at, pending), n in self.reached.items() if pending}

    def may_end(self, at):
        graph = self.graph
        fair = any(name in self.weak or name in self.strong for _, name in graph.able[at])
        unexplored = graph.edges[at] == [UNEXPLORED] and (self.weak or self.strong)
        return self.end and not fair and not unexplored and (at in graph.stops or at in graph.stuck)

    def shortest_ending(self, accepted):
        lengths = [0 for at, n in self.pending.items() if n == 0 and self.may_end(at)]
        for (at, pending), n in self.reached.items():
            for edge in self.graph.inner(at):
                _, still = self.arrive(edge.target, pending)
                if still and edge.locution not in accepted and self.may_end(edge.target):
                    lengths.append(n + 1)
        return min(lengths, default=inf)

    def owed(self, at, locutions):
        return frozenset(each for each in self.graph.able[at] if each[1] in locutions)

    def fair_parts(self, nodes, accepted):
        """The sets of states that a fair loop, with some move that is not accepted, can go round."""
        for part in nx.strongly_connected_components(self.graph.digraph(nodes)):
            used = {(e.speaker, e.locution) for at in part for e in self.graph.edges[at] if e.target in part}
            if all(name in accepted for _, name in used):
                continue
            if frozenset.intersection(*(self.owed(at, self.weak) for at in part)) - used:
                continue
            if unfair := {at for at in part if self.owed(at, self.strong) - used}:
                yield from self.fair_parts(part - unfair, accepted)
            else:
                yield part

    def shortest_loop(self, home, part, accepted, below):
        """Breadth first, remembering what fairness asks for so far and what has been used."""
        layer = {(home, self.owed(home, self.weak), frozenset(), frozenset(), False)}
        seen = set(layer)
        length = 0
        while layer and (length := length + 1) < below:
            if len(seen) > 50_000:
                raise TooBig
            following = set()
            for at, weak, strong, used, news in layer:
                for speaker, name, _, target in self.graph.edges[at]:
                    if target in part:
                        now = used | {(speaker, name)} if name in self.weak or name in self.strong else used
                        asked = (weak & self.owed(target, self.weak)) - now
                        recurring = (strong | self.owed(target, self.strong)) - now
                        following.add((target, asked, recurring, now, news or name not in accepted))
            if any(
                at == home and news and not weak and not strong for at, weak, strong, _, news in following
            ):
                return length
            layer = following - seen
            seen |= layer
        return inf

    def violated(self, accepted=()):
        return self.shortest_ending(accepted) < inf or any(self.fair_parts(set(self.pending), accepted))

    def shortest(self, accepted=(), below=inf):
        """The length of the shortest violation. One of `below` moves or more may be missed."""
        best = self.shortest_ending(accepted)
        for part in self.fair_parts(set(self.pending), accepted):
            for home in sorted(part, key=self.pending.get):
                stem = self.pending[home]
                best = min(best, stem + self.shortest_loop(home, part, accepted, min(best, below) - stem))
        return best


class Question:
    """One property of a graph: what the verifier should say of it."""

    def __init__(self, graph, name, claim=None):
        self.graph, self.name, self.claim = graph, name, claim
        self.kind = claim.kind if claim else name
        self.accepted = graph.rules.claims.known.get(name, frozenset())
        self.wants_witness = self.kind in ("sometimes", "every-move-usable")

    @cached_property
    def cases(self):
        graph, claim = self.graph, self.claim
        match self.kind:
            case "terminates":
                return [Liveness(graph, graph.nodes, (), end=False)]
            case "no-deadlock":
                return [Safety(graph, graph.stuck - graph.stops)]
            case "can-finish":
                return [Safety(graph, graph.doomed)]
            case "always":
                return [Safety(graph, set(graph.nodes) - graph.where(claim.condition))]
            case "sometimes":  # a witness is a violation of the opposite
                return [Safety(graph, graph.where(claim.condition))]
        weak, strong = fair_locutions(claim, False), fair_locutions(claim, True)
        cases = []
        for env in bindings(graph.world, claim, graph.states):
            premises, goals = graph.where(claim.premise, env), graph.where(claim.condition, env)
            later = premises if self.kind == "leads to" else ()
            cases.append(Liveness(graph, later, goals, premises, weak, strong))
        return cases

    @cached_property
    def holds(self):
        if self.kind == "every-move-usable":
            return not self.graph.unusable
        return any(case.violated() for case in self.cases) == self.wants_witness

    @cached_property
    def known(self):
        if self.holds or not self.accepted:
            return False
        if self.kind == "every-move-usable":
            return self.graph.unusable <= self.accepted
        return not any(case.violated(self.accepted) for case in self.cases)

    @cached_property
    def vacuous(self):
        claim, graph = self.claim, self.graph
        if self.kind not in ("always", "leads to") or claim.premise is None:
            return False
        return not any(graph.where(claim.premise, env) for env in bindings(graph.world, claim, graph.states))

    def shortest(self, below=inf):
        """Of the violations that are not known, if there are any."""
        return min(case.shortest(() if self.known else self.accepted, below) for case in self.cases)


def goes_on(world, starts, length, effort):
    """Whether some dialogue has this many moves. Without bounds, one can go on for ever with no loop."""
    random, most = Random(0), world.tried + effort
    stack = [(state, 0) for state in starts]
    while stack and world.tried < most:
        state, depth = stack.pop()
        if depth == length:
            return True
        moves = [move for move, _ in world.moves(state)]
        stack += [(world.after(state, move), depth + 1) for move in random.sample(moves, min(2, len(moves)))]
    return False


def validate(world, start, finding, claim=None):
    """Asserts that a finding's trace is legal, and shows what it is said to show."""
    states, moves = [start], []
    for written in finding.trace:
        move = world.spelt_out(states[-1], written)
        assert move and world.judge(states[-1], move)[0], f"{written} is not legal"
        for local in world.rules.locutions[move["locution"]].locals:
            assert is_endless(local.type) or move[local.name] in world.values(local.type), "beyond the sizes"
        moves.append(move)
        states.append(world.after(states[-1], move))

    kind, at = claim.kind if claim else finding.name, finding.loop_start
    if at is not None:
        assert kind in ("terminates", "eventually", "leads to"), "a loop shows nothing here"
        assert 0 <= at < len(moves), "the loop is empty"
        closes = key(states[at]) == key(states[-1])
        assert closes or finding.endless, "the loop does not close"
        assert not (closes and finding.endless), "the loop closes, but is said to be endless"
    if finding.verdict == "violated" and kind != "every-move-usable":
        telling = moves[-1:] if at is None else moves[at:]
        accepted = world.rules.claims.known.get(finding.name, ())
        covered = bool(telling) and all(move["locution"] in accepted for move in telling)
        assert finding.known == covered, "it is wrongly said to be known, or not to be"

    def able(state):
        return {(move["speaker"], move["locution"]) for move, sure in world.moves(state) if sure}

    match kind:
        case "terminates":
            assert at is not None, "there is no loop"
        case "no-deadlock":
            assert not world.may_stop(states[-1]) and not able(states[-1]), "this is no deadlock"
        case "can-finish":
            assert not finishes(world, states[-1]), "the dialogue can finish from here"
        case "always":
            truths = [world.value(claim.condition, state, {}) for state in states]
            assert truths == [True] * len(moves) + [False], "it does not end at the first state at fault"
        case "sometimes":
            assert world.value(claim.condition, states[-1], {}), "this is no witness"
        case "eventually" | "leads to":
            assert any(neglects(world, claim, env, states, at) for env in bindings(world, claim, states))
            if at is None:
                assert world.may_stop(states[-1]) or not able(states[-1]), "the dialogue cannot end here"
            repeated = [able(state) for state in (states[-1:] if at is None else states[at:])]
            used = {(move["speaker"], move["locution"]) for move in ([] if at is None else moves[at:])}
            for strong, asked in (False, set.intersection(*repeated)), (True, set.union(*repeated)):
                unfair = {each for each in asked - used if each[1] in fair_locutions(claim, strong)}
                assert not unfair, f"the dialogue is unfair to {unfair}"


def finishes(world, state, effort=3000):
    """Whether sure moves are found that lead to where the dialogue may stop."""
    graph = Graph(world, [state], effort)
    reached = distances([0], lambda at: (edge.target for edge in graph.inner(at) if edge.sure))
    return not graph.stops.isdisjoint(reached)


def neglects(world, claim, env, states, loop_start):
    """Whether the premise is true at some point, and the goal never from there on."""
    for at in range(len(states) if claim.kind == "leads to" else 1):
        rest = states[at if loop_start is None else min(at, loop_start) :]
        if world.value(claim.premise, states[at], env) and not any(
            world.value(claim.condition, state, env) for state in rest
        ):
            return True
    return False
