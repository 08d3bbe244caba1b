"""An instance's states, with the nearest dead end and the nearest loop marked."""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any

import networkx

from dialogue.core.budget import Budget
from dialogue.core.errors import DialogueError
from dialogue.core.names import counted, listed
from dialogue.core.notation import write_move
from dialogue.core.options import option
from dialogue.core.values import plain
from dialogue.pictures.model import NODES, Edge, Graph, Node, Shape, few
from dialogue.referee.presentation.wording import describe, describe_row
from dialogue.referee.program import Program
from dialogue.verify.explicit import ExplicitSpace
from dialogue.verify.instance import Instance
from dialogue.verify.results import in_words
from dialogue.verify.start import Start
from dialogue.verify.stepper import Label
from dialogue.verify.vocabulary import Vocabulary

_WHOLE, _SAMPLE = 20, 8  # up to the first, all states are drawn; past it, the second many and the marked
_MEBIBYTES = 1024
_ENTRY = -1  # comes before every start


def graph(program: Program, start: Start, sizes: Mapping[str, Any], seconds: float) -> Graph:
    budget = Budget(seconds, _MEBIBYTES)
    vocabulary = Vocabulary(program.rules, start, program.rules.claims.properties)
    instance, drawn = Instance(vocabulary, vocabulary.read_sizes(sizes)), []

    def work() -> None:
        space = ExplicitSpace(program, instance, budget)
        space.explore(impatient=True)
        drawn.append(_Drawing(space).graph())

    if cause := budget.spend(work):
        remedies = f"{option('size')}, {option('set')} or {option('facts')}"
        raise DialogueError(f"this instance is too large to draw: {cause}; try {remedies}")
    return drawn[0]


class _Drawing:
    """States are numbered breadth first, so the least is the nearest."""

    def __init__(self, space: ExplicitSpace) -> None:
        self.space, self.rules = space, space.instance.rules
        self.may_stop, self.over = space.where(self.rules.may_stop), space.where(self.rules.over)
        self.dead = {n for n in space.reachable - self.may_stop if not space.edges[n]}
        self.links: networkx.DiGraph[int] = networkx.DiGraph((_ENTRY, n) for n in sorted(space.start))
        self.links.add_edges_from(
            (n, to) for n, out in enumerate(space.edges) for _, to in out if to is not None
        )

    def graph(self) -> Graph:
        space, loop = self.space, self._loop()
        ways = [networkx.shortest_path(self.links, _ENTRY, n)[1:] for n in sorted(self.dead)[:1] + loop[:1]]
        fatal, looping = set(pairwise(ways[0] if self.dead else [])), set(pairwise(loop))
        whole = not space.cut_short and len(space.states) <= _WHOLE
        needed = [*(n for way in ways for n in way), *loop]
        nearest = sorted(space.reachable)[: _WHOLE if whole else _SAMPLE]
        shown = dict.fromkeys(list(dict.fromkeys(needed + nearest))[:NODES])
        size = ("at least " if space.cut_short else "") + counted(len(space.states), "state")
        found = Graph(f"{self.rules.name} with {in_words(space.instance.sizes)}: {size}")
        for n in shown:
            found.nodes[n] = self._node(n, beyond=any(to not in shown for _, to in space.edges[n]))
            for to in (each for each in self.links[n] if each in shown):
                moves = [move for move, target in space.edges[n] if target == to]
                label = ("LOOP",) * ((n, to) in looping) + few(map(self._move, moves), len(moves), 2)
                found.edges.append(Edge(n, to, label, marked=(n, to) in looping | fatal))
        found.edges.sort(key=lambda edge: not edge.marked)
        if not whole:
            found.notes.append(
                f"Summarised: {len(shown)} states are drawn. From those with …, more moves lead on."
            )
        if lacking := ["dead end"] * (not self.dead) + ["loop"] * (not loop):
            among = f" among the first {len(space.reachable):,}" * bool(space.cut_short)
            found.notes.append(f"There is no {listed(lacking)}{among}.")
        found.notes += (f"Bound on {name}: {said}." for name, said in space.instance.bounds.items())
        return found

    def _loop(self) -> list[int]:
        """From a state round to itself."""
        if not (cyclic := self.space.endless(self.space.reachable)):
            return []
        paths = networkx.single_source_shortest_path(self.links, first := min(cyclic))
        return [*min((paths[n] for n in self.links.pred[first] if n in paths), key=len), first]

    def _node(self, n: int, beyond: bool) -> Node:
        rest: Shape = "end" if n in self.over else "stop" if n in self.may_stop else "plain"
        contents = list(self._contents(n))
        label = few(contents, len(contents), 6) or ("nothing stored",)
        status = ("DEAD END",) if n in self.dead else ("(may stop)",) if rest == "stop" else ()
        shape: Shape = "start" if n in self.space.start else rest
        return Node(label + status + ("…",) * beyond, shape, n in self.dead)

    def _contents(self, n: int) -> Iterator[str]:
        """Without what is the same in every state, or has no value yet."""
        start = self.space.instance.start
        for name, value in zip(self.space.stepper.names, self.space.states[n], strict=True):
            if store := self.rules.stores.get(name):
                if store.kind != "fact" or name not in start.stores:
                    yield from sorted(name + describe_row(row, store) for row in value)
            elif value is not None:
                variable = self.rules.variables[name]
                if variable.kind != "parameter" or name not in start.variables:
                    yield f"{name} = {describe(value, variable.type)}"

    def _move(self, move: Label) -> str:
        locution = self.rules.locutions[move.locution]
        given = (each for each in locution.locals if move.values.get(each.name) is not None)
        fields = {each.name: plain(move.values[each.name], each.type) for each in given}
        return write_move(fields | {"locution": locution.name}, locution)
