"""One transcript, in any format, as batches of moves whose fields have their usual names."""

import io
import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext, suppress
from itertools import chain, islice
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias, cast

from dialogue.core import types as t
from dialogue.core import values
from dialogue.core.errors import BadValue, DialogueError
from dialogue.core.names import counted, listed
from dialogue.core.notation import excerpt
from dialogue.core.options import option
from dialogue.core.protocol import Rules
from dialogue.formats import papers, registry, table
from dialogue.formats.format import Format, Naming, Source
from dialogue.formats.records import Batch, ReadError, Record, TranscriptError
from dialogue.formats.text import WESTERN, Chunk, Text
from dialogue.transcripts.dates import Dates
from dialogue.transcripts.fields import Fields
from dialogue.transcripts.in_memory import MovesInMemory
from dialogue.transcripts.reading import Reading
from dialogue.transcripts.translator import Translator

File: TypeAlias = str | PathLike[str]
FileOrMoves: TypeAlias = File | Iterable[Mapping[str, Any]]
HOPELESS = 100  # records at the start of a file, of which none is a move


class Transcript:
    """`order` is its place among those that are checked together.

    If it `goes_on`, a record that cannot be read is kept for `take_unreadable`, and is not an error.
    """

    def __init__(
        self,
        given: FileOrMoves,
        rules: Rules | None,
        reading: Reading,
        naming: Naming | None = None,
        order: int = 0,
        goes_on: bool = False,
    ) -> None:
        if isinstance(given, Mapping | bytes) or not isinstance(given, str | PathLike | Iterable):
            raise DialogueError(f"a transcript is a file's path or a list of moves, not {excerpt(given)}")
        self.path = str(given) if isinstance(given, str | PathLike) else None
        self._in_memory = MovesInMemory(() if isinstance(given, str | PathLike) else given)
        self.name = {None: f"<moves {order + 1}>" if order else "<moves>", "-": "<stdin>"}.get(
            self.path, str(self.path)
        )
        # A log that grows is read as it stands now, so that every process sees the same moves.
        self.size = (
            os.path.getsize(self.path)
            if self.path and self.path != "-" and os.path.isfile(self.path)
            else None
        )
        self.reading, self.order = reading, order
        self._naming, self._goes_on = naming, goes_on
        self.fields = Fields(rules, reading.translation)
        self.translator = Translator(reading, self.fields, order)
        self.dates = Dates(self.fields.times, reading.time_format)

        # These are learnt while it is read.
        self.format: Format | None = None
        self.source: Source | None = None
        self.opening = ""  # the text of its first lines
        self.moves = 0
        self.notes: dict[str, None] = {}  # for the summary, in order and once each
        self.lookalike_time: tuple[str, int] | None = None  # a field that may be the time, and its line
        self._text: Text | None = None
        self._unreadable: list[ReadError] = []
        self._faults = 0

    @property
    def bytes_read(self) -> int:
        return self._text.bytes_read if self._text else 0

    @property
    def has_messages(self) -> bool:
        return self.format.of_messages if self.format else self._in_memory.has_messages

    def batches(self) -> Iterator[Batch]:
        try:
            records = map(self._with_usual_names, self._records())
            for batch in self.dates.settled(records, self.fields.first_lines, self._skip, self.note):
                if self.has_messages:
                    self.dates.require_one_clock(batch)
                self.moves += len(batch.records)
                if batch.records:
                    yield batch
                elif not self.moves and self._faults >= HOPELESS:
                    raise ReadError(None, "none of its first records can be read, so the rest was left")
            self._finish()
        except ReadError as error:
            raise TranscriptError(self.name, error.line, error.cause) from None
        except OSError as error:
            raise TranscriptError(self.name, None, error.strerror or str(error)) from None

    def note(self, remark: str) -> None:
        self.notes[remark] = None

    def take_unreadable(self) -> list[ReadError]:
        found, self._unreadable = self._unreadable, []
        return sorted(found, key=lambda error: error.line or 0)

    def require_move(
        self, record: Record, line: int, fields: Iterable[str] = ("speaker", "locution")
    ) -> None:
        """A record with no speaker or no locution is not a move at all, and may not be meant as one."""
        for name in (name for name in fields if values.absent(record.get(name))):
            present = [key for key, value in islice(record.items(), 12) if not values.absent(value)]
            has = listed(map(excerpt, present), "and")
            if key := next((key for key, value in record.items() if _is_list_of_objects(value)), None):
                has += f". If each item of {key} is a move, add {option('each', key)}"
            path = self.reading.translation.source_of(name)
            cause = f"this record has no {name}{f' at {path}' if path else ''}; it has {has}"
            mapping, skipping = option("map", f"{name}=PATH"), option("skip", f"{path or name}=")
            hint = f"Say where it is with {mapping}, or skip what is not a move with {skipping}"
            raise TranscriptError(self.name, line, f"{cause}. {hint}")

    def go_on_with(self, piece: "Transcript", lines_before: int) -> bool:
        """Takes in what was learnt of a later piece. False if the file has to be read as a whole."""
        if not self.dates.go_on_with(piece.dates) and self.moves:
            return False
        if piece.lookalike_time and not self.lookalike_time:
            path, line = piece.lookalike_time
            self.lookalike_time = path, lines_before + line
        self.format = piece.format
        self.notes |= piece.notes
        self.moves += piece.moves
        self.translator.skipped += piece.translator.skipped
        self.translator.paths_found |= piece.translator.paths_found
        return self.fields.go_on_with(piece.fields, lines_before)

    def _open(self, path: str) -> AbstractContextManager[io.BufferedReader]:
        return nullcontext(cast(io.BufferedReader, sys.stdin.buffer)) if path == "-" else open(path, "rb")

    def _skip(self, error: ReadError) -> None:
        if not self._goes_on:
            raise error
        self._unreadable.append(error)
        self._faults += 1

    def _records(self) -> Iterator[Batch]:
        if self.path is None:
            yield from self._in_memory.read(self.reading.dialect, self._skip)
            return
        with self._open(self.path) as stream:
            self._text = Text(stream, self.reading.encoding, self.size)
            chunks = self._text.chunks(self._skip)
            for chunk in chunks:
                if head := list(islice(filter(papers.is_code, io.StringIO(chunk.text)), table.TITLE_LINES)):
                    self.opening = chunk.text
                    passed = range(1, chunk.lines.start)  # blank, but a table counts lines for itself
                    before = [Chunk(passed, "\n" * len(passed))] if passed else []
                    yield from self._read(
                        chain(before, [chunk], chunks), Path(self.path).suffix.lower(), head
                    )

    def _read(self, chunks: Iterable[Chunk], suffix: str, head: list[str]) -> Iterator[Batch]:
        named = self.reading.format
        self.source = Source(
            suffix=suffix,
            head=head,
            words=self.fields,
            skip=self._skip,
            note=self.note,
            named_format=named,
            dialect=self.reading.dialect,
            naming=self._naming,
        )
        self.format = registry.named(named) if named else registry.recognise(self.source)
        return self.format.read(chunks, self.source)

    def _with_usual_names(self, batch: Batch) -> Batch:
        if batch.packing:
            return batch
        if self.reading.translation:
            batch = batch.changed(
                lambda record, line: self.translator.moves(record, line, self.note), self._skip
            )
        batch = self.fields.respelled(batch, self._skip)
        if "to" in self.fields and self.format in (table.CSV, table.TSV, papers.PAPER):
            _list_receivers(batch)
        return batch

    def _finish(self) -> None:
        if not self.moves and not self._faults:
            skipped = self.translator.skipped
            after = f" after the filters skipped {counted(skipped, 'record')}" if skipped else ""
            raise ReadError(None, f"the transcript is empty: it has no moves{after}")
        if self._text and not self.reading.encoding and self._text.encoding == WESTERN:
            self.note(
                f"read as {WESTERN}; if its accents look wrong, name the code page with {option('encoding')}"
            )


def _list_receivers(batch: Batch) -> None:
    """A table or the papers' notation has several receivers as text: `[b, c]`, or a JSON array."""
    for record in batch.records:
        to = record.get("to")
        if type(to) is str and to[:1] == "[" and ("," in to or to[1:2] == '"'):
            with suppress(BadValue):
                record["to"] = list(values.reader(t.SeqOf(t.AGENT))(to))


def _is_list_of_objects(value: object) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)
