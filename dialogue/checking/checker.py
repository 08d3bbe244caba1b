"""Judges one share of a log: under one protocol, or under whichever each conversation names."""

from collections.abc import Iterable, Iterator, Sequence
from heapq import merge
from operator import itemgetter

from dialogue.checking.observer import Observer
from dialogue.checking.referees import Referees
from dialogue.checking.router import Library, Router
from dialogue.checking.shares import Placed, Share
from dialogue.checking.totals import Totals
from dialogue.formats.records import Batch
from dialogue.referee.generation.packing import Packing
from dialogue.referee.setting import Setting
from dialogue.transcripts.threads import Threads
from dialogue.transcripts.transcript import Transcript

WHOLE = Share()


class ShareChecker:
    def __init__(
        self, under: Setting | Library, share: Share = WHOLE, observers: Sequence[Observer] = ()
    ) -> None:
        self.share, self.totals, self._observers = share, Totals(), observers
        self._referees: list[Referees] = []  # for each protocol
        self._earlier_ids: set[str] = set()
        self._router = None
        if isinstance(under, Setting):
            self._take_on(under)
        else:
            self._router = Router(lambda name: self._take_on(under(name)), share, self.totals)

    def packing(self, transcript: Transcript) -> Packing | None:
        return None if self._router else self._referees[0].packing(transcript)

    def judge(self, transcript: Transcript, batch: Batch, numbers: Sequence[int]) -> Iterator[Placed]:
        in_order = any(each.sees_each_move for each in self._observers)
        if self._router:
            parts = self._router.parts(transcript, batch, numbers, in_order)
        else:
            parts = [(self._referees[0], batch, numbers)]
        found: Iterable[Placed] = (
            ((transcript.order, 0, finding.move or 0), finding)
            for referees, part, part_numbers in parts
            for finding in referees.judge(transcript, part, part_numbers)
        )
        yield from found if in_order or len(parts) == 1 else sorted(found, key=itemgetter(0))

    def conclude(self, transcripts: Sequence[Transcript]) -> Iterator[Placed]:
        """The conversations of these transcripts, which were read as one log, have ended."""
        ids = {id for each in self._referees for id in each.by_id if id and id != Threads.LOOSE}
        self.totals.shared_ids |= ids & self._earlier_ids
        self._earlier_ids |= ids
        times = [each.dates.latest for each in transcripts if each.dates.latest is not None]
        ends = [each.conclude(max(times, default=None)) for each in self._referees]
        for start, finding in merge(*ends, key=itemgetter(0)):
            yield (transcripts[-1].order, 1, *start), finding

    def forget(self) -> None:
        """Makes ready for another log."""
        for each in self._referees:
            each.forget()
        if self._router:
            self._router.forget()

    def _take_on(self, setting: Setting) -> Referees:
        self._referees.append(Referees(setting, self.share, self.totals, self._observers))
        return self._referees[-1]
