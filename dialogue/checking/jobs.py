"""`check --jobs`. Every process reads the whole log, and judges its own share of the conversations.

To read a move again costs less than to pass it from one process to another. And since all see the same
batches, their findings can be merged batch by batch.
"""

import os
import signal
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from heapq import merge
from operator import itemgetter
from typing import TYPE_CHECKING, Any

from dialogue.checking.shares import Placed, Share
from dialogue.checking.totals import Totals
from dialogue.core.errors import DialogueError
from dialogue.core.options import option

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

Rounds = Iterator[tuple[int, Iterable[Placed]]]
"""The findings of each batch, with the number of moves read so far."""
Work = Callable[[Share, Totals], Rounds]
"""Judges a share, and at the end adds what it counted to the totals."""

MOST = 64
_LARGE = 8_000_000  # bytes
_USEFUL = 4  # processes, past which the reading that they all do is most of the time
_Round = tuple[int, list[Placed]]


def count(asked: int | None, paths: Sequence[str | None]) -> int:
    """A pipe can be read only once, and without `fork` each process would have to compile the spec."""
    if asked is not None and not 1 <= asked <= MOST:
        raise DialogueError(f"the number of jobs is from 1 to {MOST}")
    files = [path for path in paths if path and path != "-" and os.path.isfile(path)]
    if not hasattr(os, "fork") or len(files) < len(paths):
        return 1
    if asked == 1 or (not asked and sum(map(os.path.getsize, files)) < _LARGE):
        return 1
    from multiprocessing import current_process

    if current_process().daemon:  # such as a pool's worker, which may have no children
        return 1
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return asked or min(cores or 1, _USEFUL)


def shared_out(rounds: Work, totals: Totals, jobs: int) -> Iterator[Placed]:
    """This process takes the first share, and `totals` ends up with those of all."""
    if jobs == 1:
        yield from (each for _, found in rounds(Share(), totals) for each in found)
        return
    from multiprocessing import get_context

    context, pipes, processes = get_context("fork"), [], []
    try:
        for number in range(1, jobs):
            ours, theirs = context.Pipe(duplex=False)
            pipes.append(ours)
            arguments = rounds, Share(number, jobs), theirs, pipes
            processes.append(context.Process(target=_work, args=arguments, daemon=True))
            processes[-1].start()
            theirs.close()
        for own in _whole(rounds(Share(0, jobs), totals)):
            yield from _merged([own, *(_received(pipe, tuple) for pipe in pipes)])
        for pipe in pipes:
            totals.add(_received(pipe, Totals))
    finally:
        for process in (each for each in processes if each.pid):
            process.kill()
            process.join()


def _work(rounds: Work, share: Share, pipe: "Connection", inherited: list["Connection"]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the first process sees to Ctrl-C
    for each in inherited:  # or the pipe would outlive the first process
        each.close()
    with suppress(BrokenPipeError, MemoryError):  # the first process reports a job that stops
        totals = Totals()
        for found in _whole(rounds(share, totals)):
            pipe.send(found)
        pipe.send(totals)


def _whole(rounds: Rounds) -> Iterator[_Round]:
    return ((moves, list(placed)) for moves, placed in rounds)


def _received(pipe: "Connection", kind: type) -> Any:
    try:
        message = pipe.recv()
    except (EOFError, OSError):
        cause = "one of the jobs was stopped, so the check is incomplete"
        raise DialogueError(f"{cause}; try {option('jobs', '1')}") from None
    if not isinstance(message, kind):
        raise _changed()
    return message


def _merged(parts: list[_Round]) -> Iterator[Placed]:
    if len({moves for moves, _ in parts}) > 1:
        raise _changed()
    return merge(*(found for _, found in parts), key=itemgetter(0))


def _changed() -> DialogueError:
    return DialogueError(
        f"a transcript was rewritten while the jobs were reading it; copy it, or use {option('jobs', '1')}"
    )
