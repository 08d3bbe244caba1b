"""One transcript format to another. Nothing is judged, and notes are kept."""

import json
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from os import PathLike

from dialogue.core.errors import BadValue
from dialogue.core.names import ENVELOPE, fold, listed
from dialogue.core.notation import Argument, json_parameters, spells_scalar
from dialogue.core.protocol import Locution, Rules
from dialogue.messages import acl_xml, writer
from dialogue.transcripts import json_array, json_lines, papers, table
from dialogue.transcripts.formats import Format
from dialogue.transcripts.records import Record, TranscriptError
from dialogue.transcripts.transcript import Reading, Transcript

_MESSAGES = {Format.ACL: writer.acl, Format.ACL_XML: acl_xml.write, Format.KQML: writer.kqml}
WRITABLE = [each for each in Format if each in _MESSAGES or not each.of_messages]


def written(
    moves: Iterable[Record], format: Format, locution: Callable[[str], Locution | None], is_typed: bool = True
) -> Iterator[str]:
    """The moves are `is_typed` if their source tells the text "1" from the number."""
    if format not in WRITABLE:
        raise BadValue(f"{format} can be read, but not written")
    if format == Format.JSONL:
        yield from json_lines.write(moves)
    elif format == Format.JSON:
        yield from json_array.write(moves)
    elif format == Format.PAPER:
        yield from (papers.write(move, locution(str(move["locution"])), is_typed) for move in moves)
    elif format in _MESSAGES:
        scalars = _Scalars(locution)
        for move in moves:
            scalars.note(move)
            if name := scalars.clash:
                raise BadValue(
                    f'{name} has a value both as text and not, as "1" and 1; {format} has only text'
                )
            yield _MESSAGES[format](move)
    else:
        # The header needs every field's name, so the moves wait on disk.
        with tempfile.TemporaryFile("w+", encoding="utf-8", errors="surrogatepass", newline="\n") as spool:
            columns: Record = {}
            scalars = _Scalars(locution)
            for move in moves:
                columns |= move
                scalars.note(move)
                spool.writelines(json_lines.write([move]))
            spool.seek(0)
            separator = "," if format == Format.CSV else "\t"
            yield from table.write(map(json.loads, spool), list(columns), separator, scalars.to_tell_apart())


def first_move(path: str | PathLike[str], format: Format) -> Record:
    """The named fields of a file's first move, if it has one and is in this format."""

    def named(name: str, arguments: list[Argument]) -> Record:
        return {"locution": name} | {each.name: each.value for each in arguments if each.name}

    transcript = Transcript(path, None, Reading(), named)
    transcript.dates.fields.clear()
    try:
        first: Record = next(transcript.batches()).records[0]
    except TranscriptError:
        return {}
    alike = [{Format.CSV, Format.TSV}, {Format.ACL, Format.KQML}]  # these are not told apart at a glance
    return first if transcript.format == format or {transcript.format, format} in alike else {}


class _Scalars:
    """Finds the fields in which the text "1" could be taken for the number 1, or the reverse."""

    def __init__(self, locution: Callable[[str], Locution | None]) -> None:
        self._locution = locution
        self._texts: dict[str, set[str]] = defaultdict(set)  # by field: the texts that spell a scalar
        self._scalars: dict[str, set[str]] = defaultdict(set)
        self._declared: set[str] = set()  # those with such a text that the protocol says are JSON
        self.clash: str | None = None  # a field that has had both

    def note(self, move: Record) -> None:
        for name, value in move.items():
            is_text = spells_scalar(value)
            if name in ENVELOPE or not (is_text or isinstance(value, int | float)):
                continue
            locution = self._locution(str(move["locution"]))
            if locution and name not in json_parameters(locution):
                continue
            spelling = value.strip() if is_text else json.dumps(value)
            (self._texts if is_text else self._scalars)[name].add(spelling)
            if locution and is_text:
                self._declared.add(name)
            if spelling in (self._scalars if is_text else self._texts)[name]:
                self.clash = name

    def to_tell_apart(self) -> set[str]:
        both = set[str]().union(*self._texts.values()) & set[str]().union(*self._scalars.values())
        fields = [*self._texts.items(), *self._scalars.items()]
        return self._declared | {name for name, spellings in fields if not both.isdisjoint(spellings)}


class Conversion:
    """Without `rules`, arguments are named as the `candidates` that fit would name them, if they agree."""

    def __init__(
        self,
        path: str | PathLike[str],
        rules: Rules | None,
        candidates: Callable[[set[str]], list[Rules]],
        reading: Reading,
    ) -> None:
        self._candidates = candidates
        self.fitting: list[Rules] | None = None
        self.transcript = Transcript(path, rules, reading, None if rules else self._guess)
        if not reading.time_format:  # otherwise times are kept as they are written
            self.transcript.dates.fields.clear()
        self._line = 0

    def text(self, format: Format) -> Iterator[str]:
        try:
            moves = self._moves(format)
            first = list(islice(moves, 1))  # by then its format is known
            yield from written(
                chain(first, moves), format, self.transcript.locution, self.transcript.is_typed
            )
        except (BadValue, RecursionError) as error:
            cause = str(error) if isinstance(error, BadValue) else "this record is nested too deeply"
            raise TranscriptError(self.transcript.name, self._line, cause) from None
        except UnicodeError:
            cause = f"this record has half of a surrogate pair, which {format} cannot hold"
            raise TranscriptError(self.transcript.name, self._line, cause) from None
        for path in sorted(self.transcript.unused_paths()):
            raise TranscriptError(self.transcript.name, None, f"no move has {path}, which --map names")

    def _moves(self, format: Format) -> Iterator[Record]:
        for batch in self.transcript.batches():
            # A message need not name its sender.
            anonymous = any(each and each.of_messages for each in (self.transcript.format, format))
            fields = ["locution"] if anonymous and format != Format.PAPER else ["speaker", "locution"]
            for record, self._line in zip(batch.records, batch.lines, strict=True):
                self.transcript.require_move(record, self._line, fields)
                yield record

    def _likely(self) -> list[Rules]:
        """One line may fit many protocols, so they must have the locutions of the lines to come as well."""
        lines = self.transcript.opening.split("\n")
        names = {fold(found[1]) for found in map(papers.START.match, lines) if found}
        return [each for each in self._candidates(names) if names <= set(map(fold, each.locutions))]

    def _guess(self, name: str, arguments: list[Argument]) -> Record:
        if all(each.name for each in arguments[1:]):
            self.transcript.require_one_reading(arguments)
            return papers.named(name, arguments, None)
        readings = []
        for rules in self._likely() if self.fitting is None else self.fitting:
            for locution in (each for each in rules.locutions.values() if fold(each.name) == fold(name)):
                with suppress(BadValue):
                    readings.append((rules, papers.named(name, arguments, locution)))
        self.fitting = [rules for rules, _ in readings]
        if not readings or any(record != readings[0][1] for _, record in readings):
            which = (
                f"could be {listed(rules.name for rules in self.fitting)}"
                if readings
                else "fits no bundled protocol"
            )
            raise BadValue(f"has arguments without names, and {which}; say whose they are with --protocol")
        return readings[0][1]
