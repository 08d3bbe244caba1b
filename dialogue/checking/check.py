"""A whole check: reads the transcripts, has their moves judged in one process or several, and sums up."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import TypeAlias

from dialogue.checking import jobs, summary
from dialogue.checking.checker import ShareChecker
from dialogue.checking.findings import Finding, PartlyUnreadable, Report, Unreadable
from dialogue.checking.observer import Observer
from dialogue.checking.router import Library
from dialogue.checking.shares import Placed, Share
from dialogue.checking.totals import Totals
from dialogue.core.errors import DialogueError
from dialogue.core.names import fold
from dialogue.core.options import option
from dialogue.core.protocol import Rules
from dialogue.formats.records import TranscriptError
from dialogue.referee.setting import Setting
from dialogue.transcripts.log import Log
from dialogue.transcripts.reading import Reading
from dialogue.transcripts.transcript import File, FileOrMoves, Transcript

Cluster: TypeAlias = Callable[["Check"], tuple[list[Placed], Totals] | None]
"""Does the reading and the judging elsewhere; or gives None, if the log cannot be shared out."""


class Check:
    """It runs once. `times` has a file of send times for each transcript, or none.

    With `jobs` as None, it uses as many processes as will help.
    """

    def __init__(
        self,
        under: Setting | Library,
        transcripts: Sequence[FileOrMoves],
        reading: Reading,
        *,
        times: Sequence[File] = (),
        join: bool = False,
        observers: Sequence[Observer] = (),
        jobs: int | None = 1,
        cluster: Cluster | None = None,
    ) -> None:
        if not transcripts:
            raise DialogueError("there is no transcript to check")
        if times and len(times) != len(transcripts):
            raise DialogueError(f"give {option('times')} once for each transcript, in the same order")
        self._is_local = any(each.sees_whole_log for each in observers)
        if cluster and self._is_local:
            raise DialogueError("a scheduler cannot follow stores or minds, or make a page; leave it out")
        self.rules = under.program.rules if isinstance(under, Setting) else None
        self.transcripts = [
            Transcript(each, self.rules, reading, order=order, goes_on=True)
            for order, each in enumerate(transcripts)
        ]
        self.times: Sequence[File | None] = times or [None] * len(transcripts)
        self.join = join
        self._under, self._reading, self._observers = under, reading, observers
        self._jobs, self._cluster = jobs, cluster
        self._totals = Totals()
        self._unreadable: list[Unreadable] = []
        self._checker: ShareChecker | None = None  # it is kept so that its stores need not be freed

    def rules_of(self, protocol: str) -> Rules:
        setting = self._under if isinstance(self._under, Setting) else self._under(fold(protocol))
        return setting.program.rules

    def run(self) -> Report:
        return require_readable(self.report(list(self.findings())))

    def findings(self) -> Iterator[Finding]:
        """As they are found. What is unreadable is a finding like any other."""
        judged = (finding for _, finding in self._placed())
        for finding in chain(judged, summary.misread(self.transcripts, self._totals)):
            if isinstance(finding, Unreadable):
                self._unreadable.append(finding)
            yield finding

    def readable_findings(self) -> Iterator[Finding]:
        """For those who have no use for part of a log: the first thing that is unreadable is an error."""
        for finding in self.findings():
            if isinstance(finding, Unreadable):
                raise TranscriptError(finding.file, finding.line, finding.message)
            yield finding

    def report(self, kept: Iterable[Finding] = ()) -> Report:
        """Call it after the last finding. It lists those that were `kept`, and all that is unreadable."""
        findings = [*(each for each in kept if not isinstance(each, Unreadable)), *self._unreadable]
        name = self.rules.name if self.rules else "auto"
        report = summary.report(name, self.transcripts, self.join, self._totals, findings, self.rules_of)
        for observer in self._observers:
            observer.add_to(report)
        return report

    def _placed(self) -> Iterable[Placed]:
        if self._cluster:
            if done := self._cluster(self):
                self._totals.add(done[1])
                return done[0]
            logging.getLogger("dialogue").warning("this log cannot be shared out, so it is checked here")
        paths = [*(each.path for each in self.transcripts), *(str(each) for each in self.times if each)]
        count = jobs.count(self._jobs, paths)
        return jobs.shared_out(self._rounds, self._totals, 1 if self._is_local else count)

    def _rounds(self, share: Share, totals: Totals) -> jobs.Rounds:
        self._checker = checker = ShareChecker(self._under, share, self._observers)
        log, bytes_done = Log(self.rules, self._reading), 0
        for transcript, times in zip(self.transcripts, self.times, strict=True):
            if not self.join:
                log = Log(self.rules, self._reading)
                checker.forget()
            failure = None
            try:
                for batch, numbers in log.batches(transcript, times, checker.packing):
                    if unreadable := _unreadable(transcript):
                        yield 0, unreadable if share.is_first else []
                    yield transcript.moves, checker.judge(transcript, batch, numbers)
                    for observer in self._observers if share.is_first else ():
                        observer.after_reading(bytes_done + transcript.bytes_read)
            except TranscriptError as error:
                failure = error
            yield 0, _unreadable(transcript, failure) if share.is_first else []
            bytes_done += transcript.bytes_read
            if not self.join:
                yield 0, checker.conclude([transcript])
        if self.join:
            yield 0, checker.conclude(self.transcripts)
        totals.add(checker.totals)


def require_readable(report: Report) -> Report:
    """A program that looks only at the violations must not take a log for legal that was not all read."""
    if report.unreadable:
        raise PartlyUnreadable(report)
    return report


def _unreadable(transcript: Transcript, failure: TranscriptError | None = None) -> list[Placed]:
    """What the reader has passed over since the last call, and what stopped it."""
    found = [Unreadable(transcript.name, each.line, each.cause) for each in transcript.take_unreadable()]
    if failure:
        found.append(Unreadable(failure.file, failure.line, failure.cause))
    return [((transcript.order, 0, 0), each) for each in found]
