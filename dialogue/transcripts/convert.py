"""One transcript format to another. Nothing is judged, and notes are kept."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice

from dialogue.core.errors import BadValue
from dialogue.core.names import fold, listed
from dialogue.core.notation import Argument
from dialogue.core.options import option
from dialogue.core.protocol import Rules
from dialogue.formats import papers
from dialogue.formats.format import Format, Target
from dialogue.formats.records import Record, TranscriptError
from dialogue.transcripts.reading import Reading
from dialogue.transcripts.transcript import File, Transcript


def written(moves: Iterable[Record], format: Format, target: Target) -> Iterator[str]:
    if format.write is None:
        raise BadValue(f"{format} can be read, but not written")
    return format.write(moves, target)


def first_move(path: File, format: str) -> Record:
    """The named fields of a file's first move, if it has one and is in this format."""

    def named(name: str, arguments: list[Argument]) -> Record:
        return {"locution": name} | {each.name: each.value for each in arguments if each.name}

    transcript = Transcript(path, None, Reading(), named)
    transcript.dates.fields.clear()
    try:
        first: Record = next(transcript.batches()).records[0]
    except TranscriptError:
        return {}
    alike = [{format}, {"csv", "tsv"}, {"acl", "kqml"}]  # these are not told apart at a glance
    return first if {str(transcript.format), format} in alike else {}


class Conversion:
    """Without `rules`, arguments are named as the `candidates` that fit would name them, if they agree."""

    def __init__(
        self,
        path: File,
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
            source = self.transcript.source
            target = Target(self.transcript.fields.locution, bool(source and source.tells_text_from_numbers))
            yield from written(chain(first, moves), format, target)
        except (BadValue, RecursionError) as error:
            cause = str(error) if isinstance(error, BadValue) else "this record is nested too deeply"
            raise TranscriptError(self.transcript.name, self._line, cause) from None
        except UnicodeError:
            cause = f"this record has half of a surrogate pair, which {format} cannot hold"
            raise TranscriptError(self.transcript.name, self._line, cause) from None
        for path in sorted(self.transcript.translator.unused_paths):
            raise TranscriptError(
                self.transcript.name, None, f"no move has {path}, which {option('map')} names"
            )

    def _moves(self, format: Format) -> Iterator[Record]:
        for batch in self.transcript.batches():
            # A message need not name its sender.
            anonymous = self.transcript.has_messages or format.of_messages
            fields = ["locution"] if anonymous and format is not papers.PAPER else ["speaker", "locution"]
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
            raise BadValue(
                f"has arguments without names, and {which}; say whose they are with {option('protocol')}"
            )
        return readings[0][1]
