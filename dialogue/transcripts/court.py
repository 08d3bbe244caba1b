"""Judges the batches of a log: under one protocol, or under whichever each conversation names."""

from collections.abc import Iterable, Iterator, Sequence
from heapq import merge
from operator import itemgetter
from typing import Protocol

from dialogue.core.names import fold
from dialogue.core.protocol import Rules
from dialogue.referee.setting import Setting
from dialogue.transcripts.docket import AboutMove, Docket, Watcher
from dialogue.transcripts.findings import Report, Unfinished, Violation
from dialogue.transcripts.records import Batch
from dialogue.transcripts.router import Library, Router
from dialogue.transcripts.shares import Placed, Tally
from dialogue.transcripts.sincerity import Listener
from dialogue.transcripts.threads import Threads
from dialogue.transcripts.transcript import Transcript

AboutMoves = Iterable[AboutMove]
AboutEnds = Iterable[tuple[tuple[int, int], Violation | Unfinished]]


class Recorder(Protocol):
    """Sees whole batches, so unlike a watcher it costs the referee no speed. It passes the findings on."""

    def judged(
        self, docket: Docket, file: str, batch: Batch, numbers: Sequence[int], findings: AboutMoves
    ) -> AboutMoves: ...

    def concluded(self, docket: Docket, findings: AboutEnds) -> AboutEnds: ...


class Court:
    def __init__(self, under: Setting | Library, listener: Listener | None = None) -> None:
        self._under = under
        self.rules = under.program.rules if isinstance(under, Setting) else None
        self.tally = tally = Tally(Report(protocol=self.rules.name if self.rules else "auto"))
        self._router = None if isinstance(under, Setting) else Router(under, tally, listener)
        self.dockets = [Docket(under, tally, listener)] if isinstance(under, Setting) else []
        self.recorder: Recorder | None = None
        self._earlier_ids: set[str] = set()

    def rules_of(self, protocol: str) -> Rules:
        return (
            self._under if isinstance(self._under, Setting) else self._under(fold(protocol))
        ).program.rules

    def judge(
        self, transcript: Transcript, batch: Batch, numbers: Sequence[int], watcher: Watcher | None = None
    ) -> Iterator[Placed]:
        parts: list[tuple[Docket, Batch, Sequence[int]]] = (
            [(self.dockets[0], batch, numbers)] if not self._router else []
        )
        if self._router:
            parts += self._router.parts(transcript, batch, numbers, in_order=bool(watcher))
            self.dockets = self._router.dockets
        found: Iterable[Placed] = (
            ((transcript.order, 0, each.move or 0), each)
            for docket, part, at in parts
            for each in self._judged(docket, transcript, part, at, watcher)
        )
        yield from sorted(found, key=itemgetter(0)) if parts[1:] and not watcher else found

    def conclude(self, transcripts: Sequence[Transcript]) -> Iterator[Placed]:
        """The conversations of these transcripts, which were read as one log, have ended."""
        times = [each.dates.latest for each in transcripts if each.dates.latest is not None]
        ends = [self._concluded(docket, max(times, default=None)) for docket in self.dockets]
        ids = {each for docket in self.dockets for each in docket.referees if each and each != Threads.LOOSE}
        self.tally.shared_ids |= ids & self._earlier_ids
        self._earlier_ids |= ids
        for start, each in merge(*ends, key=itemgetter(0)):
            yield (transcripts[-1].order, 1, *start), each

    def forget(self) -> None:
        for docket in self.dockets:
            docket.forget()
        if self._router:
            self._router.forget()

    def _judged(
        self, docket: Docket, transcript: Transcript, batch: Batch, at: Sequence[int], watcher: Watcher | None
    ) -> AboutMoves:
        found = docket.judge(transcript, batch, at, watcher)
        return self.recorder.judged(docket, transcript.name, batch, at, found) if self.recorder else found

    def _concluded(self, docket: Docket, latest: int | None) -> AboutEnds:
        found = docket.conclude(latest)
        return self.recorder.concluded(docket, found) if self.recorder else found
