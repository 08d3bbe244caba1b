"""When messages were sent, for a log that does not say."""

import re
from collections.abc import Iterator, Sequence
from os import PathLike
from typing import NamedTuple

from dialogue.core.errors import BadValue
from dialogue.core.names import fold
from dialogue.core.notation import excerpt
from dialogue.core.times import read_time, write_time
from dialogue.formats.records import Batch, ReadError, Record, TranscriptError
from dialogue.formats.text import Text
from dialogue.messages.zones import is_local
from dialogue.transcripts.dates import Dates
from dialogue.transcripts.transcript import Transcript


class _Row(NamedTuple):
    line: int
    number: int
    time: str
    speaker: str
    locution: str


class SendTimes:
    """Each row of the file is a message's number and time, and then perhaps its sender, receiver and act."""

    def __init__(self, path: str | PathLike[str] | None, transcript: Transcript) -> None:
        self._name, self._transcript = str(path), transcript
        self.given = path is not None
        self._rows = {row.number: row for row in self._settled(list(self._read()))} if self.given else {}

    def stamp(self, batch: Batch, numbers: Sequence[int]) -> None:
        for record, number in zip(batch.records, numbers, strict=True) if self.given else ():
            if row := self._rows.pop(number, None):
                self._require_same(row, record)
                record["time"] = row.time
                self._transcript.dates.note_move_at(read_time(row.time))

    def finish(self) -> None:
        for row in self._rows.values():
            raise TranscriptError(
                self._name, row.line, f"{self._transcript.name} has no message {row.number}{self._hint()}"
            )

    def _hint(self) -> str:
        """How the log was read may have changed how its messages are numbered."""
        return "".join(f"; {note}" for note in self._transcript.notes)

    def _read(self) -> Iterator[_Row]:
        try:
            with open(self._name, "rb") as file:
                lines = "".join(chunk.text for chunk in Text(file, None).chunks()).splitlines()
        except OSError as error:
            raise TranscriptError(self._name, None, error.strerror or str(error)) from None
        except ReadError as error:
            raise TranscriptError(self._name, error.line, error.cause) from None
        seen: set[int] = set()
        for line, text in enumerate(lines, 1):
            separator = re.match(r'\s*"?\d+"?( *[\t,;|]| +)', text)
            if not separator and not (seen and text.strip(" \t,;|")):
                continue  # a title, a header or an empty row
            mark = separator[1].strip(" ") if separator else ""
            # Between spaces, a date and its time of day are still one cell.
            parts = text.strip().split(mark) if mark else re.split(r" ++(?!\d\d?:\d)", text.strip())
            cells = [cell.strip(' "') for cell in parts]
            if not (separator and re.fullmatch(r"\d{1,18}", cells[0])) or (number := int(cells[0])) in seen:
                raise TranscriptError(
                    self._name, line, "a row starts with a new message's number, and its time"
                )
            seen.add(number)
            time, speaker, _, locution = (*cells[1:], "", "", "", "")[:4]
            if time:
                yield _Row(line, number, time, speaker, locution)
        if not seen:
            raise TranscriptError(self._name, None, "no row starts with a message's number, and its time")

    def _settled(self, rows: list[_Row]) -> Iterator[_Row]:
        """With their times in ISO 8601."""

        def refuse(error: ReadError) -> None:
            raise TranscriptError(self._name, error.line, error.cause)

        batch = Batch([{"time": row.time} for row in rows], [row.line for row in rows])
        dates = Dates(["time"], self._transcript.reading.time_format)
        (batch,) = dates.settled([batch], {"time": 1}, refuse, self._transcript.note)
        for row, record in zip(rows, batch.records, strict=True):
            self._transcript.dates.has_zones |= not is_local(record["time"])
            try:
                yield row._replace(time=write_time(read_time(record["time"])))
            except BadValue as error:
                raise TranscriptError(self._name, row.line, f"{excerpt(row.time)} {error}") from None

    def _require_same(self, row: _Row, record: Record) -> None:
        """The times of another run would make deadlines seem kept, or missed."""
        speakers = [str(record.get(field, "")) for field in ("speaker", "bounced")]
        names = {"", *speakers, *(name.partition("@")[0] for name in speakers)}
        if row.speaker not in names or fold(row.locution) not in ("", fold(str(record.get("locution")))):
            has = f"{excerpt(record.get('locution'))} from {excerpt(record.get('speaker'))}"
            cause = f"message {row.number} of {self._transcript.name} is {has}, which this row is not"
            raise TranscriptError(self._name, row.line, cause + self._hint())
