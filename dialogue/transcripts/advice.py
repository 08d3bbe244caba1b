"""Fields that may mean more than a note. Nothing is guessed: each is named, with the way to settle it."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

from dialogue.core.names import ENVELOPE, counted, field_key, listed, misspells
from dialogue.core.notation import excerpt, printable, shortened
from dialogue.core.options import option
from dialogue.core.protocol import Rules
from dialogue.formats.records import Batch, TranscriptError
from dialogue.transcripts import lookalikes
from dialogue.transcripts.mapping import follow
from dialogue.transcripts.transcript import Transcript


def parameters(rules: Rules) -> set[str]:
    return {field_key(each.name) for locution in rules.locutions.values() for each in locution.parameters}


def _notes_among(rules: Rules, fields: Iterable[str]) -> list[str]:
    meaningful = {*ENVELOPE, *parameters(rules)}
    return [name for name in fields if field_key(name) not in meaningful]


class LookalikeFields:
    """Refuses a log that has no conversation field, once a field that looks like one takes a second value.

    It also notes a field that looks like the time, which matters only if a rule turns out to need one.
    """

    def __init__(self, transcript: Transcript) -> None:
        self.transcript = transcript
        self._fields_seen = 0
        self._first: dict[str, list[Any]] = {}  # of each such path: its first value, once it has one

    @property
    def settled(self) -> bool:
        """Whether more moves with the same fields can go unwatched."""
        fields = self.transcript.fields
        return "conversation" in fields or not any(map(fields.is_note, fields))

    def watch(self, batch: Batch) -> None:
        transcript = self.transcript
        if len(transcript.fields.first_lines) > self._fields_seen:
            self._fields_seen = len(transcript.fields.first_lines)
            self._look_at_notes(batch)
        if (small := transcript.dates.first_small) and small[1] == "time" and transcript.lookalike_time:
            line, _, raw = small
            cause = f"time is {excerpt(raw)}, which may be seconds or a time of day"
            path = transcript.lookalike_time[0]
            hint = (
                f"write it as 09:30, or add {option('map', f'time={path}')}, or {option('time-format', 's')}"
            )
            raise TranscriptError(transcript.name, line, f"{cause}, and {path} looks like a date; {hint}")
        for path, first in self._first.items() if "conversation" not in transcript.fields else ():
            for record, line in zip(batch.records, batch.lines, strict=True):
                first += [] if first else [follow(record, path)]
                if follow(record, path) != first[0]:
                    raise TranscriptError(transcript.name, line, _about_thread(path))

    def _look_at_notes(self, batch: Batch) -> None:
        transcript = self.transcript
        names = set(filter(transcript.fields.is_note, transcript.fields))
        for record, line in zip(batch.records, batch.lines, strict=True) if names else ():
            notes = {name: value for name, value in record.items() if name in names}
            if "conversation" not in transcript.fields:
                for path in filter(transcript.reading.heeds, lookalikes.conversations(notes)):
                    self._first.setdefault(path, [])
            if "time" in transcript.dates.fields and not transcript.lookalike_time:
                paths = filter(transcript.reading.heeds, lookalikes.times(notes))
                transcript.lookalike_time = next(((path, line) for path in paths), None)


def about_time(path: str) -> str:
    return (
        f"a rule needs the moves' times, and there is no time field, but {path} looks like one. If it is, "
        f"add {option('map', f'time={path}')}; to leave such rules unchecked, add {option('ignore', path)}"
    )


def _about_thread(name: str) -> str:
    return (
        f"there is no conversation field, but {name} looks like one. If it is, add "
        f"{option('map', f'conversation={name}')}; "
        f"to read all moves as one dialogue, add {option('ignore', name)}"
    )


def notes(
    rules: Rules,
    fields: Collection[str],
    ignored: Mapping[tuple[str, str], int],
    refused: Iterable[tuple[str, str]],
) -> Iterator[str]:
    """`ignored` counts, and `refused` lists, the parameters that came with a locution that has none such."""
    others = _notes_among(rules, fields)
    if others:
        names = [printable(shortened(name)) for name in others[:20]] + [f"{len(others) - 20} more"] * (
            len(others) > 20
        )
        yield f"kept as notes: {listed(names, 'and')}"
    wanted = dict.fromkeys(local.name for locution in rules.locutions.values() for local in locution.locals)
    for name in others[:200]:
        if "conversation" not in fields and lookalikes.names_conversation(name):
            yield printable(_about_thread(name))
        for meant in wanted:
            if misspells(name, meant):
                yield printable(
                    f"{name} may mean {meant}: settle it with "
                    f"{option('map', f'{meant}={name}')} or {option('ignore', name)}"
                )
    for (locution, name), number in ignored.items():
        yield (
            f"{locution} has no parameter {name}, so it meant nothing in {counted(number, 'move')}: "
            f"correct those moves, or confirm with {option('ignore', f'{locution}:{name}')}"
        )
    for locution, name in refused:
        yield (
            f"some {locution} has a {name} that would change its meaning: "
            f"correct it, or drop it with {option('ignore', f'{locution}:{name}')}"
        )
