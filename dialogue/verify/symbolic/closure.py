"""Fixpoints. The order in which moves are applied decides whether the diagrams on the way stay small."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import reduce
from typing import TypeVar

from oxidd.bcdd import BCDDFunction as Diagram
from oxidd.util import BooleanOperator

from dialogue.verify.symbolic.encoding import NEXT, SAVED, Encoding
from dialogue.verify.symbolic.relations import Relation

T = TypeVar("T")
_PATIENCE = 6  # rounds, before a repeating run of moves is leapt over
_LEAP_MOVES, _LEAP_NODES = 12, 3_000
_EXCHANGE_BITS, _EXCHANGE_NODES = 40, 10_000  # past these, an exchange costs more than it saves


def saturated(
    states: Diagram,
    moves: Sequence[T],
    grow: Callable[[T, Diagram], Diagram],
    leaps: Callable[[Sequence[T]], Iterable[T]] | None = None,
) -> Diagram:
    """Closes the set under each half of the moves in turn, and so on down, so that near ones settle first."""
    closed: dict[tuple[int, int], Diagram] = {}
    fruitful: list[T] = []

    def close(low: int, high: int, states: Diagram) -> Diagram:
        rounds = 0
        while closed.get((low, high)) != states:
            closed[low, high], mark, middle = states, len(fruitful), (low + high) // 2
            if high - low > 1:
                states = close(middle, high, close(low, middle, states))
            elif (states := grow(moves[low], states)) != closed[low, high]:
                fruitful.append(moves[low])
            rounds += 1
            if leaps and rounds % _PATIENCE == 0:
                for leap in leaps(fruitful[mark:]):
                    states, old = grow(leap, states), states
                    if states == old:
                        break
        return states

    return close(0, len(moves), states) if moves else states


def doublings(run: Sequence[Relation]) -> Iterator[Relation]:
    """A counter is passed in as many steps as it has bits: by the run as one move, that twice, and so on."""
    if 0 < len(run) <= _LEAP_MOVES:
        leap = reduce(Relation.then, run)
        while leap.is_smaller_than(_LEAP_NODES):
            yield leap
            leap = leap.then(leap)


class Exchange:
    """Every run of the moves that open or meet one obligation, from where nothing is owed, as one step.

    Between exchanges nothing is owed, so the diagrams have no obligations to keep track of.
    """

    def __init__(self, encoding: Encoding, moves: list[Relation], quiet: Diagram) -> None:
        var = encoding.manager.var
        self.written = written = sorted({n for move in moves for n in move.updates}, reverse=True)

        def grow(move: Relation, pairs: Diagram) -> Diagram:  # stopping early only loses some of the runs
            encoding.budget.tick()
            return pairs | move.after(pairs) if pairs.node_count() < _EXCHANGE_NODES else pairs

        unchanged = encoding.all(var(n).equiv(var(n + SAVED)) for n in written)
        pairs = saturated(unchanged & quiet, moves, grow)
        shift = [pair for n in written for pair in ((n, var(n + NEXT)), (n + SAVED, var(n)))]
        self._runs, self._settled_runs = (
            each.substitute(Diagram.make_substitution(shift)) for each in (pairs, pairs & quiet)
        )
        self._forgotten = encoding.cube(written)
        self._renaming = Diagram.make_substitution((n + NEXT, var(n)) for n in written)

    def after(self, states: Diagram, settled: bool = True) -> Diagram:
        runs = self._settled_runs if settled else self._runs
        return states.apply_exists(BooleanOperator.AND, runs, self._forgotten).substitute(self._renaming)


def by_exchanges(
    encoding: Encoding,
    states: Diagram,
    moves: list[Relation],
    owed: list[int],
    grow: Callable[[Exchange | Relation, Diagram], Diagram],
) -> Diagram:
    """Some of the states that can be reached; in a game of demands and answers, all of them."""
    quiet = encoding.all(~encoding.manager.var(n) for n in sorted(owed, reverse=True))
    plain = [move for move in moves if move.updates.keys().isdisjoint(owed)]
    steps: list[Exchange | Relation] = []
    alone = dict.fromkeys(plain)
    for variable in owed:
        own = [move for move in moves if variable in move.updates]
        if 0 < len(written := {n for move in own for n in move.updates}) <= _EXCHANGE_BITS:
            near = [move for move in plain if move.updates.keys() <= written]
            steps.append(Exchange(encoding, sorted(own + near, key=Relation.depth), quiet))
            alone = {move: None for move in alone if move not in near}
    if not steps:
        return states
    steps = sorted([*steps, *alone], key=_middle)
    settled = saturated(states & quiet, steps, grow)
    unsettled = (step.after(settled, settled=False) for step in steps if isinstance(step, Exchange))
    return encoding.any([states, settled, *encoding.budget.paced(unsettled, 1)])


def _middle(step: Exchange | Relation) -> int:
    written = sorted(step.written if isinstance(step, Exchange) else step.updates)
    return written[len(written) // 2]
