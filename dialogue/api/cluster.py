"""`check --scheduler`: the same reading and judging, as tasks on a Dask cluster.

Each piece of a log is read by one task, which sorts its moves into shares by conversation. Each share is then
judged by another, piece after piece, which keeps every conversation in order. Tasks change nothing outside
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
from msgspec import Struct, field
from msgspec.structs import replace

from dialogue.api.checking import under
from dialogue.api.protocol import Protocol
from dialogue.checking.check import Check
from dialogue.checking.checker import ShareChecker
from dialogue.checking.router import Library
from dialogue.checking.shares import Placed, share_of
from dialogue.checking.totals import Totals
from dialogue.core.errors import BadValue, DialogueError
from dialogue.core.options import Spelling
from dialogue.core.protocol import Rules
from dialogue.formats.json_lines import JSONL
from dialogue.formats.records import Batch, TranscriptError
from dialogue.language.compiler import compile_sources
from dialogue.language.diagnostics import Source
from dialogue.referee.setting import Setting, SettingArguments
from dialogue.transcripts.log import Log, conversation_of
from dialogue.transcripts.transcript import Transcript

BLOCK = 16_000_000  # bytes of JSON Lines in one piece
_SHARE = 256_000_000  # bytes of log for one judge, which holds them all at once
_PATIENCE = 30  # seconds, for the scheduler and for its first worker


class Recipe(Struct):
    """What a worker needs to build the same referee, since generated code does not travel."""

    specs: list[tuple[Source, ...]]
    auto: bool
    setting: SettingArguments
    as_flags: bool = field(default_factory=lambda: Spelling.as_flags)

    def under(self) -> Setting | Library:
        Spelling.as_flags = self.as_flags  # a worker's notes must name options as the caller's do
        protocols = list(map(_compiled, self.specs))
        return under(protocols if self.auto else protocols[0], self.setting)


class _Irregular(Exception):
    """The log is unusable, or its conversations can only be told apart by reading it from the start."""


class _Piece(Transcript):
    """A whole transcript; or, from `start`, a block of its lines."""

    def __init__(self, whole: Transcript, rules: Rules | None, start: int | None) -> None:
        reading = (
            whole.reading if start is None else replace(whole.reading, format=JSONL.name, encoding="utf-8")
        )
        super().__init__(whole.name, rules, reading, order=whole.order)
        self.path = os.path.abspath(whole.name)
        self.start, self.lines = start, 0
        self.size = whole.size if start is None else None
        self._length = min(
            BLOCK, (whole.size or 0) - 1 - (start or 0)
        )  # `read_block` goes on to the line's end

    def _open(self, path: str) -> AbstractContextManager[io.BufferedReader]:
        if self.start is None:
            return super()._open(path)
        with open(path, "rb") as file:
            data = read_block(file, self.start, self._length, b"\n")
        self.lines = data.count(b"\n") + data.count(b"\r") - data.count(b"\r\n")
        return io.BufferedReader(io.BytesIO(data))

    def _finish(self) -> None:
        if self.start is None:
            super()._finish()
        self._text = self.source = None  # they cannot travel back


def on_cluster(scheduler: str, recipe: Recipe, check: Check) -> tuple[list[Placed], Totals] | None:
    """None leaves the log to this process, which is also what words any error."""
    if any(each.size is None for each in check.transcripts):
        raise DialogueError("with a scheduler, each transcript is a file that the workers can read too")
    with ExitStack() as stack:
        try:
            client = stack.enter_context(Client(scheduler, timeout=_PATIENCE, set_as_default=False))
            client.wait_for_workers(1, timeout=_PATIENCE)
            return _run(client, recipe, check)
        except (_Irregular, TranscriptError):
            return None
        except Exception as error:
            raise DialogueError(f"the cluster failed: {type(error).__name__}: {error}") from None


def _run(client: Client, recipe: Recipe, check: Check) -> tuple[list[Placed], Totals]:
    submit = partial(client.submit, pure=False)
    size = sum(each.size or 0 for each in check.transcripts)
    shares = max(1, sum(client.nthreads().values()), size // _SHARE)
    read = [
        submit(
            _read,
            recipe,
            _Piece(whole, check.rules, start),
            times and os.path.abspath(times),
            check.join,
            shares,
        )
        for whole, times in zip(check.transcripts, check.times, strict=True)
        for start in ([None] if times else _starts(whole, check.rules))
    ]
    wholes = deepcopy(check.transcripts)  # the check's own stay unread, in case it has to read them itself
    offsets, lines = [], [0] * len(wholes)
    for piece in _results(client, [submit(getitem, each, -1) for each in read]):
        offsets.append((piece.order, lines[piece.order], wholes[piece.order].moves))
        if not wholes[piece.order].go_on_with(piece, lines[piece.order]):
            raise _Irregular
        lines[piece.order] += piece.lines
    if not all(each.moves for each in wholes):
        raise _Irregular
    moves_by_share = ([submit(getitem, each, share) for each in read] for share in range(shares))
    judged = _results(
        client, [submit(_judge, recipe, wholes, check.join, offsets, each) for each in moves_by_share]
    )
    check.transcripts[:] = wholes
    totals = Totals()
    for _, of_share in judged:
        totals.add(of_share)
    return list(merge(*(found for found, _ in judged), key=itemgetter(0))), totals


def _results(client: Client, futures: list[Any]) -> list[Any]:
    """A task returns None rather than raise, which would have the worker log the user's mistake."""
    if None in (results := list(client.gather(futures))):
        raise _Irregular
    return results


def _starts(whole: Transcript, rules: Rules | None) -> list[int | None]:
    """Only JSON Lines can be entered in the middle."""
    if (size := whole.size or 0) > BLOCK and not whole.reading.encoding:
        next((head := Transcript(whole.name, rules, whole.reading)).batches())
        if head.format is JSONL:
            return list(range(0, size - 1, BLOCK))
    return [None]


def _read(recipe: Recipe, piece: _Piece, times: str | None, join: bool, shares: int) -> list[Any]:
    """The moves of each share, and last what was learnt of the file."""
    os.stat(piece.path or "")  # a file that this worker lacks is no fault of the log
    judged_by = recipe.under()
    log = Log(judged_by.program.rules if isinstance(judged_by, Setting) else None, piece.reading)
    moves: list[list[tuple[Any, int, int]]] = [[] for _ in range(shares)]
    share_by_id: dict[str | None, int] = {}
    try:
        for batch, numbers in log.batches(piece, times):
            for entry in zip(batch.records, batch.lines, numbers, strict=True):
                conversation = conversation_of(entry[0])
                if (share := share_by_id.get(conversation)) is None:
                    share = share_by_id[conversation] = share_of(conversation or piece.path, shares)
                moves[share].append(entry)
    except (TranscriptError, BadValue):
        return [None]
    lacks_ids = None in share_by_id or log.threads.used or piece.translator.runs
    stands_alone = piece.start is None and not join
    if (None in share_by_id and len(share_by_id) > 1) or (lacks_ids and not stands_alone):
        return [None]
    return [*map(pickle.dumps, moves), piece]


def _judge(
    recipe: Recipe,
    wholes: list[Transcript],
    join: bool,
    offsets: list[tuple[int, int, int]],
    pieces: list[bytes],
) -> tuple[list[Placed], Totals]:
    """`offsets` has each piece's file, and the lines and moves before it in that file."""
    checker, found = ShareChecker(recipe.under()), list[Placed]()
    for n, ((order, lines_before, moves_before), piece) in enumerate(zip(offsets, pieces, strict=True)):
        records, lines, numbers = list(zip(*pickle.loads(piece), strict=True)) or ((), (), ())
        batch = Batch(list(records), [lines_before + each for each in lines])
        found += checker.judge(wholes[order], batch, [moves_before + each for each in numbers])
        if n + 1 == len(offsets) or (not join and offsets[n + 1][0] != order):
            found += checker.conclude(wholes if join else [wholes[order]])
            checker.forget()
    return found, checker.totals


@lru_cache(maxsize=16)
def _compiled(sources: tuple[Source, ...]) -> Protocol:
    return Protocol(compile_sources(sources))
