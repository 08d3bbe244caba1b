"""CSV and TSV. The header is the first row that names a speaker and a locution."""

import csv
import io
import json
import re
from collections import Counter, deque
from collections.abc import Container, Iterable, Iterator
from functools import partial
from itertools import chain, islice
from tempfile import TemporaryFile
from typing import Any

from dialogue.core.data import DECODER
from dialogue.core.limits import LINE_LENGTH
from dialogue.core.names import counted
from dialogue.core.notation import excerpt, scalar
from dialogue.core.options import option
from dialogue.formats import json_lines
from dialogue.formats.format import Format, Source, Target, Vocabulary
from dialogue.formats.records import Batch, ReadError, Record
from dialogue.formats.scalars import Scalars
from dialogue.formats.text import Chunk

_SEPARATORS = ",;\t|"
TITLE_LINES = 100
_QUOTING = "a cell that starts with a quotation mark must end with one, and double those inside it"
# What a spreadsheet would run as a formula is written after an apostrophe, which reading takes off.
_FORMULA = re.compile(r"'*(?:[\t\r\n]|\s*(?:[=@＝＠＋－]|[-+](?!\d*(?:\.\d+)?\Z)))")
_DATE = re.compile(r"\s*\d+[/.-]\d+[/.-]\d")
_JSON_COLUMN = " (JSON)"  # after a column's name: its cells are JSON text, which tells "1" from 1


def _recognises(source: Source) -> bool:
    return source.suffix in (".csv", ".tsv") or any(_header_in(line, source.words) for line in source.head)


def _read(chunks: Iterable[Chunk], source: Source) -> Iterator[Batch]:
    skip, note, lines = source.skip, source.note, _Lines(chunks)
    above, header, separator = _header(lines.starting_at(1), source.words)
    table = _Table(header, separator, source, len(above))
    for number, title in enumerate(above[:-1], 1):
        if table.looks_like_move(title):
            skip(
                ReadError(number, f"this looks like a move, but the header is below it, on line {len(above)}")
            )
    if titles := sum(bool(line.strip(f"{_SEPARATORS} \n")) for line in above[:-1]):
        note(f"{counted(titles, 'line')} above the header passed over")
    records: list[Record] = []
    numbers: list[int] = []
    for line, row, several_lines in lines.rows(len(above) + 1, separator):
        if not isinstance(row, csv.Error) and table.is_header(row):
            note("a repeated header was passed over")
            yield Batch(records, numbers)
            table, records, numbers = _Table(row, separator, source, line), [], []
            continue
        try:
            if isinstance(row, csv.Error):
                raise ReadError(line, f"{_QUOTING} ({row})")
            if lines.is_spent and not lines.is_ended:
                table.require_whole(row, line)
            if record := table.record(row, line, several_lines):
                records.append(record)
                numbers.append(line)
        except ReadError as error:
            skip(error)
            lines.go_back = several_lines
        if lines.is_spent or len(records) == 1000:  # never hold a move back while waiting for input
            yield Batch(records, numbers)
            records, numbers = [], []
    yield Batch(records, numbers)


class _Lines:
    """A stray quotation mark takes the lines below it into its row, so those can be read again."""

    def __init__(self, chunks: Iterable[Chunk]) -> None:
        self._chunks = iter(chunks)
        self._kept: deque[Chunk] = deque()
        self._row = 0  # the line on which the current row starts
        self._size = 0  # of the chunks that lie wholly within that row
        self.is_spent = False  # the last row ended where the text read so far does
        self.go_back = False  # to the second line of the last row

    @property
    def is_ended(self) -> bool:
        return self._kept[-1].is_ended

    def rows(self, first: int, separator: str) -> Iterator[tuple[int, list[str] | csv.Error, bool]]:
        """Each with its first line, and whether it has more."""
        self._row = first
        while True:
            before, self.go_back = self._row - 1, False
            lines = self.starting_at(self._row)
            reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
            while not self.go_back:
                try:
                    row: list[str] | csv.Error = next(reader)
                except csv.Error as error:
                    row = error
                except StopIteration:
                    return
                line, end = self._row, before + reader.line_num
                self.is_spent = end + 1 >= self._kept[-1].lines.stop
                yield line, row, end > line
                self._row, self._size = (line if self.go_back else end) + 1, 0

    def starting_at(self, line: int) -> Iterator[str]:
        for chunk in list(self._kept):
            yield from islice(io.StringIO(chunk.text), max(line - chunk.lines.start, 0), None)
        for chunk in self._chunks:
            while self._kept and self._kept[0].lines.stop <= self._row:
                self._kept.popleft()
            if self._row and len(self._kept) > 1:
                self._size += len(self._kept[-1].text)
            if self._size > LINE_LENGTH:
                raise ReadError(self._row, f"a row may have at most {LINE_LENGTH:,} characters: {_QUOTING}")
            self._kept.append(chunk)
            yield from io.StringIO(chunk.text)


class _Table:
    def __init__(self, header: list[str], separator: str, source: Source, line: int) -> None:
        words = source.words
        self.separator, self.words, self._line = separator, words, line
        width = max(n for n, cell in enumerate(header, 1) if cell.strip())
        written = [_unescaped(cell).strip() or f"column {n}" for n, cell in enumerate(header[:width], 1)]
        self.names = [name.removesuffix(_JSON_COLUMN) for name in written]
        if twice := [name for name, times in Counter(self.names).items() if times > 1]:
            raise ReadError(line, f"two columns are called {excerpt(twice[0])}; rename or remove one")
        self._json = [name for name, whole in zip(self.names, written, strict=True) if name != whole]
        source.tells_text_from_numbers |= bool(self._json)
        self._scalar = [name for name in self.names if name not in self._json and words.holds_json(name)]
        self._locution = next((n for n, name in enumerate(self.names) if words.holds_locution(name)), 0)
        self._last: list[str] = []  # the row before
        self._locutions: set[str] = set()

    def is_header(self, row: list[str]) -> bool:
        """Joined exports have a header each, perhaps with other columns. A row with a locution is none."""
        cell = row[self._locution] if len(row) > self._locution else ""
        if cell in self._locutions:
            return False
        if self.words.locution(cell) or not self.words.is_header(row):
            if cell and len(self._locutions) < 1000:
                self._locutions.add(cell)
            return False
        return True

    def record(self, row: list[str], line: int, several_lines: bool) -> Record:
        if line == self._line + 1 and self.separator == "|" and not "".join(row).strip("-: "):
            return {}  # Markdown's rule under the header
        if len(row) > len(self.names) and any(cell.strip() for cell in row[len(self.names) :]):
            cause = f"this row has {len(row)} cells and the header {len(self.names)}"
            raise ReadError(
                line, f"{cause}; put text that contains {excerpt(self.separator)} in double quotes"
            )
        if several_lines and any(self.looks_like_move(text) for cell in row for text in cell.split("\n")[1:]):
            raise ReadError(line, f"a quoted cell here takes in lines that look like moves: {_QUOTING}")
        self._last = row
        cells = zip(self.names, row, strict=False)
        record = {name: _unescaped(cell) if cell[0] == "'" else cell for name, cell in cells if cell.strip()}
        return self._typed(record, line) if self._json or self._scalar else record

    def require_whole(self, row: list[str], line: int) -> None:
        """A time that is cut short is often still a time, but it lacks the end of the one above it."""
        if row and len(row) <= len(self._last) and _DATE.match(above := self._last[len(row) - 1]):
            ours, theirs = (re.sub(r"\d+", "0", each.strip()) for each in (row[-1], above))
            if ours and ours != theirs and theirs.startswith(ours):
                cause = f"the file ends in {excerpt(row[-1])}, which looks like a time cut short"
                raise ReadError(line, f"{cause}; if it is whole, end the line")

    def _typed(self, record: Record, line: int) -> Record:
        record |= {name: scalar(record[name]) for name in self._scalar if name in record}
        for name in (name for name in self._json if name in record):
            try:
                record[name] = DECODER.decode(record[name])
            except (ValueError, RecursionError):
                cause = f"{excerpt(record[name])} is not JSON, as the header says that {name} is"
                raise ReadError(line, cause) from None
        return record

    def looks_like_move(self, text: str) -> bool:
        """Whether a line that would be passed over, or taken for text, has a row's shape and a locution."""
        cells = text.split(self.separator)
        return len(cells) >= max(2, len(self.names) // 2) and any(
            self.words.locution(c.strip(' "\n')) for c in cells
        )


def _header_in(line: str, words: Vocabulary) -> tuple[list[str], str] | None:
    """The line's cells and their separator, if it is the header."""
    return next((each for each in _readings(line) if words.is_header(each[0])), None)


def _readings(line: str) -> Iterator[tuple[list[str], str]]:
    csv.field_size_limit(max(csv.field_size_limit(), LINE_LENGTH))
    for separator in _SEPARATORS:
        yield next(csv.reader([line], delimiter=separator, skipinitialspace=True), []), separator


def _header(lines: Iterator[str], words: Vocabulary) -> tuple[list[str], list[str], str]:
    """The lines up to and with the header, its cells, and the separator."""
    seen = []
    for line in islice(lines, TITLE_LINES):
        seen.append(line)
        if found := _header_in(line, words):
            return seen, *found
    rows = ((number, cells) for number, line in enumerate(seen, 1) for cells, _ in _readings(line))
    number, cells = next(((number, cells) for number, cells in rows if len(cells) > 1), (1, []))
    columns = f"; this one has {', '.join(map(excerpt, cells[:12]))}" if cells else ""
    raise ReadError(
        number,
        f"found no moves: a table needs a header row with the columns speaker and locution{columns}. Name "
        f"other columns with {option('map', 'speaker=COLUMN')} and {option('map', 'locution=COLUMN')}, "
        f"or another format with {option('format')}",
    )


def _unescaped(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _write(separator: str, moves: Iterable[Record], target: Target) -> Iterator[str]:
    """The header needs every field's name, so the moves wait on disk."""
    with TemporaryFile("w+", encoding="utf-8", errors="surrogatepass", newline="\n") as spool:
        columns: Record = {}
        scalars = Scalars(target)
        for move in moves:
            columns |= move
            scalars.note(move)
            spool.writelines(json_lines.write([move]))
        spool.seek(0)
        yield from _rows(map(json.loads, spool), list(columns), separator, scalars.to_tell_apart())


def _rows(
    records: Iterable[Record], columns: list[str], separator: str, as_json: Container[str] = ()
) -> Iterator[str]:
    buffer = io.StringIO()
    writer = csv.writer(buffer, delimiter=separator)  # with its CRLF, it quotes both kinds of line break
    # The header is read as one line.
    header = [_cell(re.sub(r"[\r\n]", " ", name) + _JSON_COLUMN * (name in as_json)) for name in columns]
    rows = ([_cell(record.get(name), name in as_json) for name in columns] for record in records)
    for row in chain([header], rows):
        writer.writerow(row)
        yield buffer.getvalue().removesuffix("\r\n") + "\n"
        buffer.seek(0)
        buffer.truncate()


def _cell(value: Any, as_json: bool = False) -> str:
    if value is None:
        return ""
    text = value if isinstance(value, str) and not as_json else json.dumps(value, ensure_ascii=False)
    return f"'{text}" if _FORMULA.match(text) else text


CSV = Format("csv", _recognises, _read, partial(_write, ","))
TSV = Format("tsv", _recognises, _read, partial(_write, "\t"))
