"""One transcript, in any format, as batches of moves whose fields have their usual names."""

import io
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext, suppress
from itertools import chain, islice
from os import PathLike
from typing import cast

from msgspec import Struct, field

from dialogue.core import types as t
from dialogue.core.data import RepeatedKey
from dialogue.core.errors import BadValue
from dialogue.core.names import ENVELOPE, counted, field_key, fold, listed
from dialogue.core.notation import Argument, excerpt, spells_scalar
from dialogue.core.protocol import Locution, Rules
from dialogue.core.values import absent
from dialogue.core.values import reader as value_reader
from dialogue.messages import reader
from dialogue.referee.generation.packing import Packing
from dialogue.transcripts import formats, json_array, json_lines, lookalikes, papers, platforms, table, trips
from dialogue.transcripts.dates import Dates
from dialogue.transcripts.formats import Format
from dialogue.transcripts.mapping import Translation
from dialogue.transcripts.records import Batch, ReadError, Record, TranscriptError
from dialogue.transcripts.text import WESTERN, Chunk, Text

_HOPELESS = 100  # records at the start of a file, of which none is a move


class Reading(Struct):
    """How to read transcripts. What is left as None is found from each file."""

    format: Format | None = None
    encoding: str | None = None
    translation: Translation = field(default_factory=Translation)
    dialect: str | None = None  # of ACL or KQML
    time_format: str | None = None  # one of `dates.FORMATS`, or a pattern for `strptime`


class Transcript:
    def __init__(
        self,
        path: str | PathLike[str],
        rules: Rules | None,
        reading: Reading,
        naming: papers.Naming | None = None,
    ) -> None:
        self.path = str(path)
        self.name = "<stdin>" if self.path == "-" else self.path
        self.reading = reading
        self.format = reading.format  # known by the first batch
        self.fields: dict[str, int] = {}  # each field's usual name, and the line where it first occurs
        self.notes: dict[str, None] = {}
        self.moves = self.skipped = self.order = 0  # `order` is its place among those of one run
        self._text: Text | None = None
        self._locutions = {fold(name): each for name, each in rules.locutions.items()} if rules else {}
        parameters = (each.name for locution in self._locutions.values() for each in locution.parameters)
        self.usual_names = {field_key(name): name for name in (*parameters, *ENVELOPE)}
        self._meaningful = set(self.usual_names)
        self.spelling: dict[str, str] = {}  # the usual name for each name in the file
        self.packing: Packing | None = None  # a reader of batches may set this as it goes
        self._naming = naming or self._named
        self.opening = ""  # its first lines, once reading has begun
        self.paths_found: set[str] = set()
        # A log that grows is read as it stands now, so that every process sees the same moves.
        self.size = os.path.getsize(path) if self.path != "-" and os.path.isfile(path) else None
        self.unreadable: list[ReadError] | None = None  # if a list, reading goes on past a bad record
        self._faults = 0
        self.has_json_columns = False
        self._json = _fields_of_type(t.JSON, rules) if rules else []
        times = _fields_of_type(t.TIME, rules) if rules else ["time", "reply-by"]
        self.usual_names |= {field_key(name): name for name in times}
        self.dates = Dates(times, reading.time_format)
        self.lookalike_time: tuple[str, int] | None = None  # a note that may be the time, and its line
        self.runs = 0  # records that `--each` read as conversations of their own
        self._quoted: dict[str, bool] = {}  # for each number in the papers' notation, whether it is text

    @property
    def bytes_read(self) -> int:
        return self._text.bytes_read if self._text else 0

    @property
    def is_typed(self) -> bool:
        """Whether it tells the text "1" from the number 1 without a protocol's help."""
        return self.format in (Format.JSONL, Format.JSON) or self.has_json_columns

    def field(self, name: str) -> str:
        """How the records spell a field."""
        return self.usual_names.get(field_key(name), name)

    def heeds(self, path: str) -> bool:
        return ("", field_key(path)) not in self.reading.translation.ignore

    def locution(self, name: str) -> Locution | None:
        return self._locutions.get(fold(self.reading.translation.locutions.get(fold(name), name)))

    def batches(self) -> Iterator[Batch]:
        try:
            with self._open() as stream:
                self._text = Text(stream, self.reading.encoding, self.size)
                batches = map(self._with_usual_names, self._records(self._text.chunks(self._skip)))
                for batch in self.dates.settled(batches, self.fields, self._skip, self.notes.setdefault):
                    self.moves += len(batch.records)
                    if batch.records:
                        yield batch
                    elif not self.moves and self._faults >= _HOPELESS:
                        raise ReadError(None, "none of its first records can be read, so the rest was left")
            self._finish()
        except ReadError as error:
            raise TranscriptError(self.name, error.line, error.cause) from None
        except OSError as error:
            raise TranscriptError(self.name, None, error.strerror or str(error)) from None

    def take_unreadable(self) -> list[ReadError]:
        found, self.unreadable = self.unreadable or [], []
        return sorted(found, key=lambda each: each.line or 0)

    def require_some_move(self, batch: Batch) -> None:
        """A long log with a field in the wrong place gets one error, and not one for each record."""
        if self.moves >= _HOPELESS:
            lacking = [name for name in ("speaker", "locution") if name not in self.fields]
            self.require_move(batch.records[0], batch.lines[0], lacking)

    def require_move(
        self, record: Record, line: int, fields: Iterable[str] = ("speaker", "locution")
    ) -> None:
        """A record with no speaker or no locution is not a move at all, and may not be meant as one."""
        for name in fields:
            if absent(record.get(name)):
                path = self.reading.translation.source_of(name)
                has = listed(
                    (excerpt(key) for key, value in list(record.items())[:12] if not absent(value)), "and"
                )
                lists = (key for key, value in record.items() if isinstance(value, list) and value)
                if key := next((key for key in lists if isinstance(record[key][0], dict)), None):
                    has += f". If each item of {key} is a move, add --each {key}"
                raise TranscriptError(
                    self.name,
                    line,
                    f"this record has no {name}{f' at {path}' if path else ''}; it has {has}. Say where it "
                    f"is with --map {name}=PATH, or skip what is not a move with --skip {path or name}=",
                )

    def _open(self) -> AbstractContextManager[io.BufferedReader]:
        return (
            nullcontext(cast(io.BufferedReader, sys.stdin.buffer))
            if self.path == "-"
            else open(self.path, "rb")
        )

    def _skip(self, error: ReadError) -> None:
        if self.unreadable is None:
            raise error
        self.unreadable.append(error)
        self._faults += 1

    def _with_usual_names(self, batch: Batch) -> Batch:
        if batch.packing:
            return batch
        return self._with_lists(
            self._respelled(self._each_record(batch, self._translated) if self.reading.translation else batch)
        )

    def _with_lists(self, batch: Batch) -> Batch:
        """A table or the papers' notation has several receivers as text: `[b, c]`, or a JSON array."""
        if "to" in self.fields and self.format in (Format.CSV, Format.TSV, Format.PAPER):
            for record in batch.records:
                if type(to := record.get("to")) is str and to[:1] == "[" and ("," in to or to[1:2] == '"'):
                    with suppress(BadValue):
                        record["to"] = list(value_reader(t.SeqOf(t.AGENT))(to))
        return batch

    def _records(self, chunks: Iterator[Chunk]) -> Iterable[Batch]:
        for chunk in chunks:
            if head := list(islice(filter(papers.is_code, io.StringIO(chunk.text)), table.TITLE_LINES)):
                break
        else:
            return []
        self.opening = chunk.text
        passed = range(1, chunk.lines.start)  # blank, but a table counts lines for itself
        chunks = chain([Chunk(passed, "\n" * len(passed))] if passed else [], [chunk], chunks)
        self.format = self.format or formats.recognise(
            self.path, head, lambda line: bool(table.header_in(line, self))
        )
        match self.format:
            case Format.ACL | Format.KQML:
                return self._expressions(chunks, head)
            case Format.ACL_XML:
                return platforms.read(chunks, platforms.xml, platforms.XML_START, self._skip)
            case Format.SPADE:
                batches = platforms.read(chunks, platforms.xml, platforms.XML_START, self._skip)
                return platforms.without_copied_deadlines(batches, self.notes.setdefault)
            case Format.TRIPS:
                return trips.read(chunks, reader.dialects_for("kqml", self.reading.dialect), self._skip)
            case Format.JSONL:
                return json_lines.read(chunks, lambda: self.packing, self._skip)
            case Format.JSON:
                return json_array.read(chunks, self._skip)
            case Format.PAPER:
                return papers.read(chunks, self._naming, self._skip)
        return table.read(chunks, self, self._skip, self.notes.setdefault)

    def _expressions(self, chunks: Iterator[Chunk], head: list[str]) -> Iterator[Batch]:
        dialect = self.reading.dialect
        dialects = reader.dialects_for(self.reading.format or formats.language(self.path, head), dialect)
        batches = platforms.read(
            chunks, platforms.expressions(dialects), platforms.EXPRESSION_START, self._skip
        )
        if self.format == Format.ACL and dialect in (None, "jade"):
            return platforms.without_repeats(batches, self.notes.setdefault)
        return batches

    def is_locution(self, cell: str) -> bool:
        return self.locution(cell) is not None

    def holds_locution(self, column: str) -> bool:
        return self._holds(column, "locution")

    def holds_json(self, column: str) -> bool:
        return any(self._holds(column, field_key(name)) for name in self._json)

    def _holds(self, column: str, key: str) -> bool:
        path = self.reading.translation.source_of(key)
        return fold(column) == fold(path) if path else field_key(column) == key

    def is_header(self, cells: list[str]) -> bool:
        keys, folded = {field_key(cell) for cell in cells}, {fold(cell) for cell in cells}
        if (each := self.reading.translation.each) is not None:
            return fold(each.split(".")[0]) in folded
        for name in ("speaker", "locution"):
            path = self.reading.translation.source_of(name)
            if not (folded & {fold(path), fold(path.split(".")[0])} if path else name in keys):
                return False
        return True

    def _named(self, name: str, arguments: list[Argument]) -> Record:
        if not self._locutions:
            self.require_one_reading(arguments)
        return papers.named(name, arguments, self.locution(name))

    def require_one_reading(self, arguments: list[Argument]) -> None:
        """Only the protocol knows whether `1` and `"1"` are the same value."""
        for each in (each for each in arguments if spells_scalar(each.value)):
            if self._quoted.setdefault(each.value, each.quoted) != each.quoted:
                raise BadValue(
                    f"has {each.value}, which the file writes both bare and in quotes; name the protocol"
                )

    def _translated(self, whole: Record, line: int) -> list[Record]:
        translation, moves = self.reading.translation, []
        for record in translation.split(whole, line):
            if translation.keeps(record):
                translation.require_one_move(record, line, self.notes.setdefault)
                moves.append(translation.apply(record, self.paths_found))
            else:
                self.skipped += 1
        if translation.each and moves and self.heeds("conversation") and not any(map(self._has_id, moves)):
            if not translation.holds_dialogue(whole):
                note = f"each record's {translation.each} were read as one message's, in a single dialogue"
                self.notes[f"{note}; to tell dialogues apart, give each record a conversation"] = None
                return moves
            self.runs += 1
            name = f"record {self.runs}" + (f" of file {self.order + 1}" if self.order else "")
            return [_without_conversation(move) | {"conversation": name} for move in moves]
        return moves

    def _has_id(self, move: Record) -> bool:
        """Whether it has a conversation, or a field that the user will be asked about."""
        if any(field_key(name) == "conversation" and not absent(value) for name, value in move.items()):
            return True
        notes = {name: value for name, value in move.items() if field_key(name) not in self._meaningful}
        return any(map(self.heeds, lookalikes.conversations(notes)))

    def _respelled(self, batch: Batch) -> Batch:
        spelling = self.spelling
        names = set[str]().union(*batch.records)
        if not spelling.keys() >= names:
            for record, line in zip(batch.records, batch.lines, strict=True):
                for name in (name for name in record if name not in spelling):
                    spelling[name] = self.usual_names.setdefault(field_key(name), name)
                    self.fields.setdefault(spelling[name], line)
        if all(spelling[name] == name for name in names):
            return batch
        return self._each_record(batch, lambda record, line: [self._renamed(record, line)])

    def _each_record(self, batch: Batch, moves_of: Callable[[Record, int], list[Record]]) -> Batch:
        records, lines = [], []
        for record, line in zip(batch.records, batch.lines, strict=True):
            try:
                moves = moves_of(record, line)
            except RepeatedKey as error:
                self._skip(ReadError(line, f"this record holds JSON text that {error}"))
            except ReadError as error:
                self._skip(error)
            else:
                records += moves
                lines += [line] * len(moves)
        return Batch(records, lines)

    def _renamed(self, record: Record, line: int) -> Record:
        renamed = {self.spelling[name]: value for name, value in record.items()}
        if len(renamed) == len(record):
            return renamed
        renamed = {}
        source: dict[str, str] = {}
        for name, value in record.items():
            if not absent(value) and renamed.setdefault(usual := self.spelling[name], value) != value:
                cause = f"{excerpt(source[usual])} and {excerpt(name)} name the same field, and disagree"
                raise ReadError(line, f"{cause}; choose one with --map {usual}={name}")
            if not absent(value):
                source[usual] = name
        return renamed

    def _finish(self) -> None:
        if not self.moves and not self._faults:
            skipped = f" after the filters skipped {counted(self.skipped, 'record')}" if self.skipped else ""
            raise ReadError(None, f"the transcript is empty: it has no moves{skipped}")
        if self._text and not self.reading.encoding and self._text.encoding == WESTERN:
            self.notes[
                "read as Windows-1252; if its accents look wrong, name the code page with --encoding"
            ] = None

    def go_on_with(self, piece: "Transcript", lines: int) -> bool:
        """Takes in what was learnt of a piece that begins after so many lines, if it spells fields alike."""
        if not self.dates.go_on_with(piece.dates) and self.moves:
            return False
        if piece.lookalike_time and not self.lookalike_time:
            self.lookalike_time = piece.lookalike_time[0], lines + piece.lookalike_time[1]
        self.format, self.notes = piece.format, self.notes | piece.notes
        self.moves += piece.moves
        self.skipped += piece.skipped
        self.paths_found |= piece.paths_found
        for name, line in piece.fields.items():
            self.fields.setdefault(name, lines + line)
        return all(self.usual_names.setdefault(key, name) == name for key, name in piece.usual_names.items())

    def unused_paths(self) -> set[str]:
        return set(self.reading.translation.fields.values()) - self.paths_found


def _without_conversation(move: Record) -> Record:
    return {name: value for name, value in move.items() if field_key(name) != "conversation"}


def _fields_of_type(type: t.Type, rules: Rules) -> list[str]:
    """The parameters that have this type in every locution."""
    found = [each.local for locution in rules.locutions.values() for each in locution.parameters]
    others = {each.name for each in found if t.present(each.type) != type}
    return list(dict.fromkeys(each.name for each in found if each.name not in others))
