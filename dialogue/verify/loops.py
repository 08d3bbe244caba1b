"""Dialogues that go on for ever: a path into a loop, which may have to be fair."""

from collections.abc import Sequence
from typing import Generic

from msgspec import Struct

from dialogue.core.budget import Spent
from dialogue.verify.moves import Moves
from dialogue.verify.paths import Path, Search
from dialogue.verify.space import S, Space

_FEW, _EARLY = 8, 300  # states


class Duty(Struct, Generic[S]):
    """A loop must have one of the moves, unless it is let off by being able to avoid them."""

    moves: Moves
    enabled: S | None = None  # None lets no loop off
    strong: bool = False


class Lasso(Struct, Generic[S]):
    stem: Path[S]
    loop: Path[S]
    shortest: bool

    def __len__(self) -> int:
        return len(self.stem.moves) + len(self.loop.moves)


def hull(space: Space[S], within: S, duties: Sequence[Duty[S]]) -> S:
    """Has every loop that does its duties, and is empty if there is none (Emerson and Lei)."""
    while core := space.endless(within):
        within = core
        for duty in duties:
            free = space.nothing if duty.enabled is None else within - duty.enabled
            done = within & space.before(within, duty.moves)
            within = (
                space.reaching(done, within) | free if duty.strong else space.reaching(done | free, within)
            )
        if within == core:
            break
    return core


def lasso(search: Search[S], core: S, duties: Sequence[Duty[S]], effort: float) -> Lasso[S]:
    """`core` is a hull that is not empty, and that the search can reach."""
    space = search.space
    best: Lasso[S] | None = None
    rest = core
    floor = float("inf")  # no lasso is shorter than this, dutiful or not
    try:
        with space.budget.share(0.5, effort):
            best = _early_lasso(search, core, duties)
            for depth, layer in search.layers():
                candidates = layer & rest
                if space.count(candidates) > _FEW:
                    candidates &= space.after(rest)
                while candidates and depth + 1 < (len(best) if best else float("inf")):
                    state = space.pick(candidates) if best else search.path(depth, candidates).end
                    candidates -= state
                    limit = len(best) - depth if best else float("inf")
                    if loop := _shortest_loop(space, state, rest, limit):
                        if all(_does(duty, loop) for duty in duties):
                            best = Lasso(search.path(depth, state), loop, True)
                        elif best or floor < float("inf"):
                            floor = min(floor, depth + len(loop.moves))
                        else:
                            floor, best = depth + len(loop.moves), _any_lasso(search, core, duties)
                if best and depth + 2 >= len(best):
                    break
                if layer & rest:  # a loop through one of these has been met already, by a shorter way
                    rest = (
                        rest - layer if best and space.count(layer) <= _FEW else space.endless(rest - layer)
                    )
                if not rest:
                    break
    except Spent:
        floor = 0
    best = best or _any_lasso(search, core, duties)
    best.shortest = len(best) <= floor
    return best


def _early_lasso(search: Search[S], core: S, duties: Sequence[Duty[S]]) -> Lasso[S] | None:
    """A short loop near the start. It bounds the search for the shortest, which is otherwise vast."""
    space, tries = search.space, _EARLY
    for depth, layer in search.layers():
        if (tries := tries - space.count(candidates := layer & core)) < 0:
            break
        while candidates:
            candidates -= (state := search.path(depth, candidates).end)
            if (loop := _shortest_loop(space, state, core, 3)) and all(_does(each, loop) for each in duties):
                return Lasso(search.path(depth, state), loop, True)
    return None


def _shortest_loop(space: Space[S], state: S, within: S, limit: float) -> Path[S] | None:
    if path := Search(space, state, within).to(space.before(state), limit - 1):
        path.step(state)
    return path


def _does(duty: Duty[S], loop: Path[S]) -> bool:
    if any(duty.moves.admits(name, values) for name, values in loop.moves):
        return True
    free = (duty.enabled is not None and not state & duty.enabled for state in loop.states)
    return all(free) if duty.strong else any(free)


def _any_lasso(search: Search[S], core: S, duties: Sequence[Duty[S]]) -> Lasso[S]:
    """Goes down to a part of the hull that cannot be left. There, every duty can be done."""
    space, part = search.space, core
    while True:
        stem = _some(search.to(part))
        part = space.reached(stem.end, core)
        if not (below := part - space.reaching(stem.end, part)):
            break
        part = below
    loop = Path(space, stem.end)
    while True:
        if duty := next((each for each in duties if not _does(each, loop)), None):
            ready = part & space.before(part, duty.moves)
            free = space.nothing if duty.enabled is None or duty.strong else part - duty.enabled
            loop.extend(_some(Search(space, loop.end, part).to(ready | free)))
            if not loop.end & free:
                loop.step(part, duty.moves)
        elif loop.moves and loop.end == stem.end:
            return Lasso(stem, loop, False)
        else:  # the way back may bring new duties into force
            loop.extend(_some(Search(space, loop.end, part).to(space.before(stem.end))))
            loop.step(stem.end)


def _some(path: Path[S] | None) -> Path[S]:
    assert path
    return path
