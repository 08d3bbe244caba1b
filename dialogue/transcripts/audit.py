"""Checks whole logs: reads them, has a court judge their moves, and sums up."""

import logging
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from os import PathLike
from typing import TypeAlias

from dialogue.core.errors import DialogueError
from dialogue.core.names import counted
from dialogue.core.notation import excerpt, printable
from dialogue.referee.setting import Setting
from dialogue.transcripts import advice, jobs
from dialogue.transcripts.court import Court
from dialogue.transcripts.docket import Docket, Watcher
from dialogue.transcripts.findings import Finding, Report, Unreadable
from dialogue.transcripts.records import Batch, TranscriptError
from dialogue.transcripts.router import Library
from dialogue.transcripts.send_times import SendTimes
from dialogue.transcripts.shares import Placed
from dialogue.transcripts.sincerity import Listener
from dialogue.transcripts.threads import Threads
from dialogue.transcripts.transcript import Reading, Transcript

Paths = Iterable[str | PathLike[str]]
TimesFile: TypeAlias = str | PathLike[str] | None  # a transcript's file of send times
Engine: TypeAlias = Callable[["Audit", list[Transcript], list[TimesFile]], Iterable[Placed] | None]


class Audit:
    """`findings` streams what it finds. The report has the totals, and the findings that `run` kept."""

    def __init__(
        self, under: Setting | Library, reading: Reading, join: bool = False, listener: Listener | None = None
    ) -> None:
        self.reading, self.join, self._listener = reading, join, listener
        self.court = Court(under, listener)
        self.rules, self.report, self.rules_of = (
            self.court.rules,
            self.court.tally.report,
            self.court.rules_of,
        )
        if listener and self.rules and not self.rules.attitudes:
            raise DialogueError(f"{self.rules.name} says nothing of minds: it has no `before` or `after`")
        self.goes_on = False  # past what is unreadable, which is then a finding and not an error
        self.watcher: Watcher | None = None
        self.on_progress: Callable[[int], None] | None = None
        self.jobs: int | None = 1  # None is as many as will help
        self.cluster: Engine | None = None
        self.threads = Threads(self.rules, reading)

    @property
    def dockets(self) -> list[Docket]:
        return self.court.dockets

    def run(self, files: Paths, times: Paths = ()) -> Report:
        """Checks all that can be read. The error for the first record that cannot has the whole report."""
        self.goes_on = True
        report = self.report
        for finding in self.findings(files, times):
            report.keep(finding)
        if report.unreadable:
            error = _error(report.unreadable[0])
            error.report = report
            raise error
        return report

    def findings(self, files: Paths, times: Paths = ()) -> Iterator[Finding]:
        """`times` has a file of send times for each transcript, or none."""
        transcripts, clocks = (
            [Transcript(path, self.rules, self.reading) for path in files],
            list[TimesFile](times),
        )
        if not transcripts:
            raise DialogueError("there is no transcript to check")
        if clocks and len(clocks) != len(transcripts):
            raise DialogueError("give --times once for each transcript, in the same order")
        for order, transcript in enumerate(transcripts):
            transcript.order = order
        placed = self._placed(transcripts, clocks or [None] * len(transcripts))
        for finding in chain((finding for _, finding in placed), self._misread(transcripts)):
            if isinstance(finding, Unreadable):
                if not self.goes_on:
                    raise _error(finding)
                self.report.unreadable.append(finding)
            yield finding
        self._summarise(transcripts)

    def batches(
        self, transcript: Transcript, clock: TimesFile, packed: bool = True
    ) -> Iterator[tuple[Batch, range]]:
        """With each move's number, time and conversation settled."""
        suspects, times = advice.Suspects(self.rules, transcript), SendTimes(clock, transcript)
        for batch in transcript.batches():
            numbers = range(transcript.moves - len(batch.records) + 1, transcript.moves + 1)
            if not batch.packing:
                try:
                    if self.rules and not (transcript.format and transcript.format.of_messages):
                        transcript.require_some_move(batch)
                    times.stamp(batch, numbers)
                    suspects.watch(batch)
                except TranscriptError:
                    transcript.moves -= len(numbers)  # they are not judged
                    raise
                threaded = self.threads.follow(transcript, batch, numbers)
                plain = packed and self.rules and suspects.settled and not threaded and not times.given
                transcript.packing = self.dockets[0].packing(transcript) if plain else None
            yield batch, numbers
        times.finish()

    def _placed(self, transcripts: list[Transcript], clocks: list[TimesFile]) -> Iterable[Placed]:
        # These keep what they learn in this process.
        alone = self.watcher or self._listener or self.court.recorder
        if self.cluster and alone:
            raise DialogueError("a scheduler cannot follow stores or minds, or make a page; leave it out")
        if self.cluster:
            if (found := self.cluster(self, transcripts, clocks)) is not None:
                return found
            logging.getLogger("dialogue").warning("this log cannot be shared out, so it is checked here")
        paths = [*(each.path for each in transcripts), *map(str, filter(None, clocks))]
        rounds = partial(self._rounds, transcripts, clocks)
        if (count := jobs.count(self.jobs, paths)) > 1 and not alone:
            return jobs.shared_out(rounds, self.court.tally, count)
        return (each for _, found in rounds() for each in found)

    def _rounds(self, transcripts: list[Transcript], clocks: list[TimesFile]) -> jobs.Rounds:
        court, done = self.court, 0
        for transcript, clock in zip(transcripts, clocks, strict=True):
            if not self.join:
                self.threads = Threads(self.rules, self.reading)
                court.forget()
            transcript.unreadable = []
            try:
                for batch, numbers in self.batches(transcript, clock):
                    if transcript.unreadable:
                        yield 0, self._unreadable(transcript)
                    yield transcript.moves, court.judge(transcript, batch, numbers, self.watcher)
                    if self.on_progress and not court.tally.share.number:
                        self.on_progress(done + transcript.bytes_read)
                yield 0, self._unreadable(transcript)
            except TranscriptError as error:
                yield 0, self._unreadable(transcript, error)
            done += transcript.bytes_read
            if not self.join or transcript is transcripts[-1]:
                yield 0, court.conclude(transcripts if self.join else [transcript])

    def _unreadable(self, transcript: Transcript, failure: TranscriptError | None = None) -> list[Placed]:
        """What the reader has passed over since the last call, and what stopped it."""
        found = [Unreadable(transcript.name, each.line, each.cause) for each in transcript.take_unreadable()]
        if failure:
            found.append(Unreadable(failure.file, failure.line, failure.cause))
        # All processes read the same records, and the first reports them.
        return [] if self.court.tally.share.number else [((transcript.order, 0, 0), each) for each in found]

    def _misread(self, transcripts: list[Transcript]) -> Iterator[Unreadable]:
        """Mistakes in how the fields were taken, which show only once everything has been judged."""
        if read := [each for each in transcripts if each.moves]:
            for path in sorted(set.intersection(*(each.unused_paths() for each in read))):
                yield Unreadable(read[0].name, None, f"no move has {excerpt(path)}, which --map names")
        for transcript in (transcripts[order] for order in sorted(self.court.tally.untimed)):
            if transcript.lookalike_time and not transcript.dates.has_times:
                path, line = transcript.lookalike_time
                yield Unreadable(transcript.name, line, advice.about_time(path))

    def _summarise(self, transcripts: list[Transcript]) -> None:
        report, tally, fields = self.report, self.court.tally, dict[str, int]()
        lacking_times = [transcripts[order] for order in tally.untimed]
        logs = transcripts if self.join and lacking_times else lacking_times
        report.timed = any(each.dates.has_times for each in logs)
        report.moves -= tally.not_moves
        for each in transcripts:
            report.moves += each.moves
            report.skipped += each.skipped
            report.notes += (printable(f"{each.name}: {note}") for note in each.notes)
            if not (each.format and each.format.of_messages):  # whose fields are no surprise
                fields = each.fields | fields
        tally.settle([each.name for each in transcripts])
        notes = (
            advice.notes(
                self.rules_of(name),
                fields,
                dict(sorted(tally.ignored[name].items())),
                sorted(tally.refused[name]),
            )
            for name in report.protocols
        )
        report.notes += dict.fromkeys(note for each in notes for note in each)
        for remark in sorted(tally.remarks.values(), key=lambda each: (each.place, each.text)):
            report.notes.append(remark.text + f" (and {remark.count - 1:,} more)" * (remark.count > 1))
        if shared := sorted(tally.shared_ids):
            examples = ", ".join(map(excerpt, shared[:3])) + ", …" * (len(shared) > 3)
            report.notes.append(
                f"{counted(len(shared), 'conversation id')} ({examples}) occurred in "
                "several files, each of which stood alone; --join reads them as one log"
            )


def _error(found: Unreadable) -> TranscriptError:
    return TranscriptError(found.file, found.line, found.message)
