"""Takes the winner's strategy out of a finished search, and plays it through a referee."""

from collections import deque
from collections.abc import Iterator
from copy import copy
from graphlib import CycleError, TopologicalSorter

from dialogue.core.budget import Budget, Spent
from dialogue.referee.referee import Referee
from dialogue.referee.verdict import Status
from dialogue.solve.game import Choice, Game
from dialogue.solve.results import Edge, Position, Strategy
from dialogue.solve.search import Search

_AGAIN = 300  # further states to replay, where one position stands for several


def extract(search: Search, forced: bool) -> tuple[Strategy, bool]:
    """The strategy, and whether it covers moves with any values."""
    game, found, numbers, positions, whole = search.game, [0], {0: 0}, [], True
    for number in found:  # grows as it goes
        turn = game.turns.get(number)
        whole = whole and not (turn and ((not forced) in turn.unlisted or turn.silent))
        if not turn or not turn.options:
            positions.append(Position(None, []))
            continue
        options = turn.options
        if turn.by_role == forced:
            options = [next(each for each in options if each[1] == search.chosen[number])]
        for _, target in options:
            if numbers.setdefault(target, len(found)) == len(found):
                found.append(target)
        edges = [_edge(choice, numbers[target]) for choice, target in options]
        positions.append(Position("winner" if turn.by_role == forced else "loser", edges))
    agents = [each for each in game.referee.setting.participants or () if (each == game.agent) == forced]
    return Strategy(agents, positions), whole


def finishes(strategy: Strategy) -> bool:
    """Every loop needs a move that can be made only once."""
    graph = {n: [e.to for e in each.edges if not e.once] for n, each in enumerate(strategy.positions)}
    try:
        TopologicalSorter(graph).prepare()
    except CycleError:
        return False
    return True


def replay(strategy: Strategy, game: Game, forced: bool, budget: Budget) -> None:
    """Holds the strategy to the referee's own verdicts, and writes in the outcomes."""
    _confirm(not forced or finishes(strategy))
    queue, spare = deque([(0, game.referee)]), _AGAIN
    seen = {0: {game.states.of(game.referee)}}
    while queue:
        budget.tick()
        number, referee = queue.popleft()
        position = strategy.positions[number]
        if position.turn is None or referee.status == Status.OVER:
            position.outcome = referee.outcome
            _confirm((referee.status != Status.UNFINISHED and game.accepts(referee.outcome)) == forced)
            continue
        for edge, after in _followed(position, referee, strategy.agents):
            states, state = seen.setdefault(edge.to, set()), game.states.of(after)
            _confirm(not game.role_must_finish or states <= {state})
            if not states or (spare and state not in states):
                spare -= bool(states)
                states.add(state)
                queue.append((edge.to, after))


def _followed(position: Position, referee: Referee, winners: list[str]) -> Iterator[tuple[Edge, Referee]]:
    if position.turn == "loser":
        answered = [edge.move for edge in position.edges]
        waits = (move for move in referee.legal_moves() if not move.holes and move["speaker"] not in winners)
        _confirm(all(move in answered or not referee.check(move).ok for move in waits))
    for edge in position.edges:
        after = copy(referee)
        if edge.move is None:
            _confirm(edge.kind == "wait" or referee.status != Status.UNFINISHED)
        elif not after.submit(edge.move).ok:
            _confirm(edge.once)
            continue
        yield edge, after


def _edge(choice: Choice, to: int) -> Edge:
    if isinstance(choice, str):
        return Edge(choice, to)
    mover, row = choice
    return Edge("move", to, mover.move(row), mover.once)


def _confirm(agreed: bool) -> None:
    if not agreed:
        raise Spent("the referee did not bear out the strategy that was found")
