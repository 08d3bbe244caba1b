"""Transcripts that are read as one log, with each move's number, time and conversation settled."""

from collections.abc import Callable, Iterator

from dialogue.core.protocol import Rules
from dialogue.core.values import absent, read_text
from dialogue.formats.records import Batch, Record, TranscriptError
from dialogue.referee.generation.packing import Packing
from dialogue.transcripts.advice import LookalikeFields
from dialogue.transcripts.reading import Reading
from dialogue.transcripts.send_times import SendTimes
from dialogue.transcripts.threads import Threads
from dialogue.transcripts.transcript import HOPELESS, File, Transcript


class Log:
    """Without `rules`, each conversation names its own protocol."""

    def __init__(self, rules: Rules | None, reading: Reading) -> None:
        self._has_rules = rules is not None
        self.threads = Threads(rules, reading)

    def batches(
        self,
        transcript: Transcript,
        times: File | None,
        packing: Callable[[Transcript], Packing | None] | None = None,
    ) -> Iterator[tuple[Batch, range]]:
        """Each with its moves' numbers. `packing` is asked whenever the records need no further care."""
        lookalikes, send_times = LookalikeFields(transcript), SendTimes(times, transcript)
        for batch in transcript.batches():
            numbers = range(transcript.moves - len(batch.records) + 1, transcript.moves + 1)
            if not batch.packing:
                try:
                    self._require_moves(transcript, batch)
                    send_times.stamp(batch, numbers)
                    lookalikes.watch(batch)
                except TranscriptError:
                    transcript.moves -= len(numbers)  # they are not judged
                    raise
                is_threaded = self.threads.follow(transcript, batch, numbers)
                needs_care = is_threaded or send_times.given or not lookalikes.settled
                if packing and transcript.source:
                    transcript.source.packing = None if needs_care else packing(transcript)
            yield batch, numbers
        send_times.finish()

    def _require_moves(self, transcript: Transcript, batch: Batch) -> None:
        """A long log with a field in the wrong place gets one error, and not one for each record."""
        if self._has_rules and not transcript.has_messages and transcript.moves >= HOPELESS:
            lacking = [name for name in ("speaker", "locution") if name not in transcript.fields]
            transcript.require_move(batch.records[0], batch.lines[0], lacking)


def conversation_of(move: Record) -> str | None:
    return conversation_id(move.get("conversation"))


def conversation_id(raw: object) -> str | None:
    if type(raw) is str and raw.isascii():
        return raw.strip() or None
    if isinstance(raw, float) and raw.is_integer():
        raw = int(raw)
    return None if absent(raw) else read_text(raw)
