"""`check --scheduler`: the same reading and judging, as tasks on a Dask cluster.

Each piece of a log is read by one task, which deals its moves out by conversation. Each share is then judged
by another, piece after piece, which keeps every conversation in order. Tasks change nothing outside
themselves, so Dask can run one again whose worker has died.
"""

import io
import os
import pickle
from contextlib import AbstractContextManager, ExitStack
from copy import deepcopy
from functools import lru_cache, partial
from heapq import merge
from operator import getitem, itemgetter
from typing import Any

from distributed import Client
from fsspec.utils import read_block
from msgspec import Struct

from dialogue import api
from dialogue.core.errors import BadValue, DialogueError
from dialogue.language.compiler import compile_sources
from dialogue.language.diagnostics import Source
from dialogue.referee.setting import Setting
from dialogue.transcripts.audit import Audit
from dialogue.transcripts.court import Court
from dialogue.transcripts.docket import conversation_of
from dialogue.transcripts.formats import Format
from dialogue.transcripts.records import Batch, TranscriptError
from dialogue.transcripts.router import Library
from dialogue.transcripts.shares import Placed, Tally, share_of
from dialogue.transcripts.transcript import Reading, Transcript

BLOCK = 16_000_000  # bytes of JSON Lines in one piece
_SHARE = 256_000_000  # bytes of log for one judge, which holds them all at once
_PATIENCE = 30  # seconds, for the scheduler and for its first worker


class Recipe(Struct):
    """What a worker needs to build the same referee, since generated code does not travel."""

    specs: list[tuple[Source, ...]]
    auto: bool
    given: dict[str, Any]

    def under(self) -> Setting | Library:
        return api.under(list(map(_compiled, self.specs)), self.auto, self.given)


class _Irregular(Exception):
    """The log is unusable, or its conversations can only be told apart by reading it from the start."""


class _Piece(Transcript):
    """A whole transcript; or, from `start`, a block of its lines."""

    def __init__(self, whole: Transcript, audit: Audit, start: int | None) -> None:
        as_block = Reading(Format.JSONL, "utf-8", whole.reading.translation, None, whole.reading.time_format)
        super().__init__(whole.path, audit.rules, whole.reading if start is None else as_block)
        self.path, self.order = os.path.abspath(whole.path), whole.order
        self.start, self.lines = start, 0
        if start is None:
            self.size = whole.size
        else:  # `read_block` goes on to the end of the line
            self.size, self._length = None, min(BLOCK, (whole.size or 0) - 1 - start)

    def _open(self) -> AbstractContextManager[io.BufferedReader]:
        if self.start is None:
            return super()._open()
        with open(self.path, "rb") as file:
            data = read_block(file, self.start, self._length, b"\n")
        self.lines = data.count(b"\n") + data.count(b"\r") - data.count(b"\r\n")
        return io.BufferedReader(io.BytesIO(data))

    def _finish(self) -> None:
        if self.start is None:
            super()._finish()

    def drop_text(self) -> None:
        """An open file cannot be sent to another worker."""
        self._text = None


def on_cluster(
    scheduler: str, recipe: Recipe, audit: Audit, transcripts: list[Transcript], clocks: list[Any]
) -> list[Placed] | None:
    """An engine for an Audit. None leaves the log to this process, which is also what words any error."""
    if not all(os.path.isfile(each.path) for each in transcripts):
        raise DialogueError("with a scheduler, each transcript is a file that the workers can read too")
    with ExitStack() as stack:
        try:
            client = stack.enter_context(Client(scheduler, timeout=_PATIENCE, set_as_default=False))
            client.wait_for_workers(1, timeout=_PATIENCE)
            return _run(client, recipe, audit, transcripts, clocks)
        except (_Irregular, TranscriptError):
            return None
        except Exception as error:
            raise DialogueError(f"the cluster failed: {type(error).__name__}: {error}") from None


def _run(
    client: Client, recipe: Recipe, audit: Audit, wholes: list[Transcript], clocks: list[Any]
) -> list[Placed]:
    submit = partial(client.submit, pure=False)
    size = sum(each.size or 0 for each in wholes)
    shares = max(1, sum(client.nthreads().values()), size // _SHARE)
    read = [
        submit(
            _read, recipe, _Piece(whole, audit, start), clock and os.path.abspath(clock), audit.join, shares
        )
        for whole, clock in zip(wholes, clocks, strict=True)
        for start in ([None] if clock else _starts(whole, audit))
    ]
    totals, offsets = deepcopy(wholes), []
    lines = [0] * len(wholes)
    for piece in _results(client, [submit(getitem, each, -1) for each in read]):
        offsets.append((piece.order, lines[piece.order], totals[piece.order].moves))
        if not totals[piece.order].go_on_with(piece, lines[piece.order]):
            raise _Irregular
        lines[piece.order] += piece.lines
    if not all(each.moves for each in totals):
        raise _Irregular
    dealt = ([submit(getitem, each, share) for each in read] for share in range(shares))
    judged = _results(client, [submit(_judge, recipe, totals, audit.join, offsets, hands) for hands in dealt])
    wholes[:] = totals
    for _, tally in judged:
        audit.court.tally.add(tally)
    return list(merge(*(found for found, _ in judged), key=itemgetter(0)))


def _results(client: Client, futures: list[Any]) -> list[Any]:
    """A task returns None rather than raise, which would have the worker log the user's mistake."""
    if None in (results := list(client.gather(futures))):
        raise _Irregular
    return results


def _starts(whole: Transcript, audit: Audit) -> list[int | None]:
    """Only JSON Lines can be entered in the middle."""
    if (size := whole.size or 0) > BLOCK and not whole.reading.encoding:
        next((head := Transcript(whole.path, audit.rules, whole.reading)).batches())
        if head.format == Format.JSONL:
            return list(range(0, size - 1, BLOCK))
    return [None]


def _read(recipe: Recipe, piece: _Piece, clock: str | None, join: bool, shares: int) -> list[Any]:
    """The moves of each share, and last what was learnt of the file."""
    os.stat(piece.path)  # a file that this worker lacks is no fault of the log
    audit, alone = Audit(recipe.under(), piece.reading), piece.start is None and not join
    hands: list[list[tuple[Any, int, int]]] = [[] for _ in range(shares)]
    places: dict[str | None, int] = {}
    try:
        for batch, numbers in audit.batches(piece, clock, packed=False):
            for entry in zip(batch.records, batch.lines, numbers, strict=True):
                if (place := places.get(conversation := conversation_of(entry[0]))) is None:
                    place = places[conversation] = share_of(conversation or piece.path, shares)
                hands[place].append(entry)
    except (TranscriptError, BadValue):
        return [None]
    if (None in places and len(places) > 1) or (
        not alone and (None in places or audit.threads.used or piece.runs)
    ):
        return [None]
    piece.drop_text()
    return [*map(pickle.dumps, hands), piece]


def _judge(
    recipe: Recipe,
    wholes: list[Transcript],
    join: bool,
    offsets: list[tuple[int, int, int]],
    hands: list[bytes],
) -> tuple[list[Placed], Tally]:
    court, found = Court(recipe.under()), list[Placed]()
    for n, ((order, line, move), hand) in enumerate(zip(offsets, hands, strict=True)):
        records, lines, numbers = list(zip(*pickle.loads(hand), strict=True)) or ((), (), ())
        batch = Batch(list(records), [line + each for each in lines])
        found += court.judge(wholes[order], batch, [move + each for each in numbers])
        if n + 1 == len(offsets) or (not join and offsets[n + 1][0] != order):
            found += court.conclude(wholes if join else [wholes[order]])
            court.forget()
    return found, court.tally


@lru_cache(maxsize=16)
def _compiled(sources: tuple[Source, ...]) -> api.Protocol:
    return api.Protocol(compile_sources(sources))
