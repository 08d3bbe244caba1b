"""The times of one file, read together, since one value can settle how the others are meant.

`1/15/2024` shows that its column puts the month first, and a bare `2024` among dates is not a number of
seconds. What is settled here is written into the record in ISO 8601. What stays doubtful is unreadable.
"""

import pickle
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from itertools import chain
from tempfile import TemporaryFile
from typing import Any

from dialogue.core.errors import AmbiguousValue, BadValue, DialogueError
from dialogue.core.names import fold, listed
from dialogue.core.notation import excerpt
from dialogue.core.options import option
from dialogue.core.times import SECOND, UNITS, read_time, write_time
from dialogue.core.values import absent
from dialogue.formats.records import Batch, ReadError, Record, Skip
from dialogue.messages.zones import is_local
from dialogue.transcripts.lookalikes import is_time_of_day

_DAY_FIRST, _MONTH_FIRST = "day-first", "month-first"
_MICROSECONDS: dict[str, int | Decimal] = {
    "s": SECOND,
    "ms": 1000,
    "us": 1,
    "ns": Decimal("0.001"),
    "spreadsheet": UNITS["d"],
}
_SPREADSHEET_START = -25_569 * UNITS["d"]  # its day 0 is 30 December 1899
FORMATS = (_DAY_FIRST, _MONTH_FIRST, *_MICROSECONDS)

_YEAR_2000, _YEAR_2100 = 946_684_800 * SECOND, 4_102_444_800 * SECOND
_SMALL = 10**8 * SECOND  # a time before 1973 counts seconds from the start of something else
_NUMBER = re.compile(r"[+-]?\d{1,30}(?:\.\d{1,30})?")
_DAY_AND_MONTH = re.compile(r"(?:[A-Za-z]{2,9}\.?,? +)?(\d\d?)([/.-])(\d\d?)\2(\d{4}|\d\d)(?!\d),? *(.*)")
_NO_ZONE = re.compile(r".*\d:\d\d(?:[.,]\d+)? ?(?:[AaPp][Mm])?")
_ROUNDED = re.compile(r"\d[.,]\d+E\+\d+")  # as a spreadsheet shows a long number
_CLOCK_FIELDS, _ZONE_FIELDS = ("time-of-day", "clock", "hour"), ("timezone", "time-zone", "tz", "zone")
_DATE_FIELDS = ("date", "day")
_CHOICES = listed([*FORMATS, "a pattern such as '%Y-%m-%d %H%M'"])


def is_day(raw: object) -> bool:
    """Whether it is a date with no time of day."""
    return isinstance(raw, str) and len(raw) < 12 and bool(re.fullmatch(r"\s*\d+[/.-]\d+[/.-]\d+\s*", raw))


def require_format(format: str | None) -> None:
    if format is not None and format not in FORMATS and "%" not in format:
        raise DialogueError(f"a time format is {_CHOICES}")


class Dates:
    """`format` is one of FORMATS or a pattern for `strptime`, if the user has said how times are written."""

    def __init__(self, fields: Iterable[str], format: str | None) -> None:
        self.fields, self._format = list(fields), format
        self.latest: int | None = None  # of the moves' own times
        self.has_times = False  # some move says when it was made, however badly
        self.orders: dict[str, set[str]] = {}  # by field: the orders of day and month that it has shown
        self._relied_on_order: set[str] = set()
        self.has_dates = False
        self.has_zones = False  # some move's time has one
        self._local_deadline: tuple[int, str] | None = None  # the line and value of a reply-by that has none
        self._zone = ""  # the field that names the zone, if there is one
        self.first_small: tuple[int, str, Any] | None = None  # the line, field and value of a small number

    def settled(
        self, batches: Iterable[Batch], names: dict[str, int], skip: Skip, note: Callable[[str], object]
    ) -> Iterator[Batch]:
        """`names` has the fields of the file so far."""
        batches = iter(batches)
        for batch in batches:
            if names.keys().isdisjoint(self.fields):
                yield batch
                continue
            doubtful = self._survey(batch, names)
            for each in self._held_back(batch, batches, doubtful, names) if doubtful else [batch]:
                yield self._read(each, skip, note)

    def require_one_clock(self, batch: Batch) -> None:
        """FIPA's date with no zone is in its writer's local time, which may be hours from UTC."""
        if "reply-by" not in self.fields:
            return
        for record, line in zip(batch.records, batch.lines, strict=True):
            if not self.has_zones and isinstance(time := record.get("time"), str):
                self.has_zones = not is_local(time)
            if not self._local_deadline and is_local(record.get("reply-by")):
                self._local_deadline = line, record["reply-by"]
        if self.has_zones and self._local_deadline:
            line, due = self._local_deadline
            cause = f"reply-by is {excerpt(due)}, with no zone, but the messages' times have one"
            raise ReadError(line, f"{cause}; give both a zone, or neither")

    def note_move_at(self, time: int) -> None:
        self.has_times = True
        if self.latest is None or time > self.latest:
            self.latest = time

    def go_on_with(self, later: "Dates") -> bool:
        """Takes in a later piece of the file. False if either could have settled the other's values."""
        self.latest = max((each for each in (self.latest, later.latest) if each is not None), default=None)
        self.has_times |= later.has_times
        self.has_dates |= later.has_dates
        self.first_small = self.first_small or later.first_small
        self.orders |= later.orders
        return not self.orders and not (self.has_dates and self.first_small)

    def _survey(self, batch: Batch, names: Iterable[str]) -> set[str]:
        """Notes each field's order of day and month. Returns the fields that need one and have shown none."""
        if "time" in self.fields:
            date, clock = _named(names, _DATE_FIELDS), _named(names, _CLOCK_FIELDS)
            for record in batch.records if date or clock else ():
                self._join(record, date, clock)
        self._zone = _named(names, _ZONE_FIELDS)
        doubtful = set()
        for field in self.fields if self._format not in (_DAY_FIRST, _MONTH_FIRST) else ():
            for record in batch.records:
                if date_parts := _day_and_month(record.get(field)):
                    shown = self.orders.setdefault(field, set())
                    first, second = int(date_parts[1]), int(date_parts[3])
                    if first > 12 >= second or (date_parts[2] == "." and len(date_parts[4]) == 4):
                        shown.add(_DAY_FIRST)
                    elif second > 12 >= first:
                        shown.add(_MONTH_FIRST)
                    elif first != second:
                        doubtful.add(field)
        return {field for field in doubtful if not self.orders[field] and "%" not in (self._format or "")}

    def _join(self, record: Record, date: str, clock: str) -> None:
        """A table often has the date in one column, and the time of day in another."""
        time = str(record.get("time") or "").strip()
        fits_pattern = "%" in (self._format or "") and 0 < len(time) <= len("093000")
        if not absent(record.get(date)) and (is_time_of_day(time) or fits_pattern):
            record["time"] = f"{str(record[date]).strip()} {time}"
        elif is_time_of_day(record.get(clock)) and is_day(time):
            record["time"] = f"{time} {record[clock].strip()}"

    def _held_back(
        self, first: Batch, rest: Iterator[Batch], doubtful: set[str], names: Iterable[str]
    ) -> Iterator[Batch]:
        """Reads ahead until the doubtful fields show their order. That may take the whole file."""
        with TemporaryFile() as spool:
            failure, count = None, 0
            try:
                for batch in chain([first], rest):
                    doubtful |= self._survey(batch, names)
                    pickle.dump(batch, spool)
                    count += 1
                    if all(self.orders[field] for field in doubtful):
                        break
            except ReadError as error:
                failure = error
            spool.seek(0)
            yield from (pickle.load(spool) for _ in range(count))
        if failure:
            raise failure

    def _read(self, batch: Batch, skip: Skip, note: Callable[[str], object]) -> Batch:
        faults: dict[int, str] = {}  # by the record's place in the batch
        small: list[tuple[int, str]] = []
        self.has_times = self.has_times or not all(absent(record.get("time")) for record in batch.records)
        for field in self.fields:
            if field in self._relied_on_order and len(self.orders[field]) > 1:
                cause = f"from here on, {field} has both day-first and month-first dates"
                raise ReadError(batch.lines[0], f"{cause}; write them all in one way")
            for place, record in enumerate(batch.records):
                if (raw := record.get(field)) is None:
                    continue
                try:
                    if self._format or type(raw) is not str or not _is_iso(raw):
                        record[field] = raw = self._plain(field, raw, note, bool(small or self.first_small))
                    if self._zone and not absent(record.get(self._zone)) and _NO_ZONE.fullmatch(str(raw)):
                        record[field] = raw = _in_zone(raw, record[self._zone])
                    time = read_time(raw)
                except AmbiguousValue as error:
                    faults[place] = _in_doubt(field, raw, error)
                    continue
                except BadValue:  # the referee says so, if it reads the field
                    continue
                if time >= _YEAR_2000:
                    self.has_dates = True
                elif abs(time) < _SMALL and _number(raw) is not None:
                    small.append((place, field))
                    continue
                if field == "time":
                    self.note_move_at(time)
        faults |= self._small_numbers(batch, small)
        if self.first_small:
            note(
                f"{self.first_small[1]} was read as a number of seconds; "
                f"{option('time-format')} names another reading"
            )
        for place in sorted(faults):
            skip(ReadError(batch.lines[place], faults[place]))
        if not faults:
            return batch
        kept = [place for place in range(len(batch.records)) if place not in faults]
        return Batch([batch.records[place] for place in kept], [batch.lines[place] for place in kept])

    def _small_numbers(self, batch: Batch, small: list[tuple[int, str]]) -> dict[int, str]:
        """They are seconds, unless the file has dates too. Then they are more likely dates cut short."""
        if self.has_dates and self.first_small:
            line, field, raw = self.first_small
            raise ReadError(line, _among_dates(field, raw))
        if self.has_dates:
            return {place: _among_dates(field, batch.records[place][field]) for place, field in small}
        for place, field in small:
            raw = batch.records[place][field]
            self.first_small = self.first_small or (batch.lines[place], field, raw)
            if field == "time":
                self.note_move_at(read_time(raw))
        return {}

    def _plain(self, field: str, raw: Any, note: Callable[[str], object], counts_seconds: bool) -> Any:
        """The value in a spelling that needs no context, if there is one."""
        format = self._format or ""
        if "%" in format:
            with suppress(ValueError, re.error):
                return write_time(read_time(datetime.strptime(str(raw).strip(), format)))
        if format == "spreadsheet" and isinstance(raw, str):
            raw = raw.replace(",", ".") if _NUMBER.fullmatch(raw.replace(",", ".").strip()) else raw
        if (number := _number(raw)) is not None:
            if format in _MICROSECONDS:
                start = _SPREADSHEET_START if format == "spreadsheet" else 0
                return write_time(start + round(number * _MICROSECONDS[format]))
            for unit, name in ("ms", "milliseconds"), ("us", "microseconds"), ("ns", "nanoseconds"):
                if _YEAR_2000 <= (time := number * _MICROSECONDS[unit]) < _YEAR_2100:
                    note(f"{field} was read as {name} since 1970; {option('time-format')} names another unit")
                    return write_time(round(time))
            if counts_seconds and 0 < number * SECOND < _SMALL and not str(raw).strip().startswith("0"):
                return f"{number} s"  # though it could be a spreadsheet's day, or a date such as 20240601
        elif isinstance(raw, str) and _ROUNDED.fullmatch(raw.strip()):
            raise AmbiguousValue("was rounded by a spreadsheet; export it with all its digits")
        elif date_parts := _day_and_month(raw):
            if len(date_parts[4]) == 2:
                note(f"{field} has dates with two digits for the year, which was taken to come last")
            orders = {format} if format in (_DAY_FIRST, _MONTH_FIRST) else self.orders.get(field, set())
            if len(orders) == 1:
                if format not in orders and max(int(date_parts[1]), int(date_parts[3])) <= 12:
                    self._relied_on_order.add(field)
                return _year_first(date_parts, _DAY_FIRST in orders)
        return raw


def _named(names: Iterable[str], meant: Iterable[str]) -> str:
    return next((name for name in names if fold(name) in meant), "")


def _in_zone(text: str, zone: Any) -> str:
    """A time that has no zone of its own, in the one that another field names."""
    from dateutil.tz import gettz

    name = str(zone).strip()
    if re.fullmatch(r"Z|(UTC|GMT)? ?([+-]\d\d?(:?\d\d)?)?", name):
        return f"{text} {name}"
    if not (re.fullmatch(r"\w+(/[\w+-]+)+", name) and (found := gettz(name))):
        raise AmbiguousValue(f"has the zone {excerpt(name)}, which is not one such as +01:00 or Europe/Paris")
    return datetime.fromisoformat(write_time(read_time(text))).replace(tzinfo=found).isoformat()


def _number(raw: Any) -> Decimal | None:
    if type(raw) in (int, float):
        return Decimal(repr(raw)) if abs(raw) < 1e30 else None
    return Decimal(raw) if isinstance(raw, str) and _NUMBER.fullmatch(raw.strip()) else None


def _day_and_month(raw: Any) -> re.Match[str] | None:
    return _DAY_AND_MONTH.fullmatch(raw.strip()) if type(raw) is str and not _is_iso(raw) else None


def _is_iso(text: str) -> bool:
    """A quick test for the usual spelling, which needs nothing settled."""
    return text[4:5] == "-" and text[:4].isdigit()


def _year_first(date_parts: re.Match[str], day_first: bool) -> str:
    first, _, second, year, rest = date_parts.groups()
    day, month = (first, second) if day_first else (second, first)
    if len(year) == 2:
        year = str(datetime.strptime(year, "%y").year)
    if rest[1:2] == ":":
        rest = f"0{rest}"
    return f"{year}-{month:0>2}-{day:0>2} {rest}".strip()


def _in_doubt(field: str, raw: Any, error: BadValue) -> str:
    hint = f"Or say how times are written, with {option('time-format')} and {_CHOICES}"
    return f"{field} is {excerpt(raw)}, but it {error}. {hint}"


def _among_dates(field: str, raw: Any) -> str:
    cause = f"{field} is {excerpt(raw)}, but the file's other times are dates, so it may be cut short"
    return f"{cause}. If it is a number of seconds since 1970, add {option('time-format', 's')}"
