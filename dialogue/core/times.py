"""Times and durations, as whole microseconds so that they compare exactly."""

import re
from datetime import UTC, datetime, timedelta
from decimal import Decimal

from dialogue.core.errors import AmbiguousValue, BadValue

SECOND = 1_000_000
UNITS = {"ms": SECOND // 1000, "s": SECOND, "min": 60 * SECOND, "h": 3600 * SECOND, "d": 86400 * SECOND}

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_TICK = timedelta(microseconds=1)
_DURATION = re.compile(r"([+-]?\d{1,15}(?:\.\d+)?) *(ms|s|min|h|d)?")
_SECONDS = re.compile(r"([+-]?\d{1,30}(?:\.\d+)?)(?: ?s)?")
_DAY_NUMBER = re.compile(r"(3[6-9]|[45]\d)\d{3}([.,]\d+)?")  # how spreadsheets keep this century's dates
_COMPACT_DATE = re.compile(r"(19|20)\d\d(0\d|1[012])[0-3]\d")
_CLOCK = re.compile(r"0\d[0-5]\d([0-5]\d)?")
_FIPA = re.compile(r"(\d{8})[TZ](\d{6})(\d{3})([A-Za-z]?)")  # early JADE had the Z in the middle
_RELATIVE = re.compile(r"([+-])(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)(\d{3})[A-Za-z]?")
_ISO = "write it as 2024-01-31T09:30:00Z"


def read_duration(raw: object) -> int:
    if isinstance(raw, timedelta):
        return raw // _TICK
    if type(raw) in (int, float) and isinstance(raw, int | float) and abs(raw) < 1e15:
        return round(Decimal(repr(raw)) * SECOND)
    if isinstance(raw, str) and (match := _DURATION.fullmatch(raw.strip())):
        return round(Decimal(match[1]) * UNITS[match[2] or "s"])
    raise BadValue("must be a duration, such as 30 (seconds) or 5 min")


def write_duration(value: int) -> int | float:
    return value // SECOND if value % SECOND == 0 else value / SECOND


def read_time(raw: object) -> int:
    """A date and time, in UTC unless it says otherwise; or a number of seconds."""
    if type(raw) is str and raw[10:11] == "T" and raw[-1] == "Z":  # as we write it, which is the usual case
        try:
            return (datetime.fromisoformat(raw) - _EPOCH) // _TICK
        except ValueError:
            pass
    if type(raw) is int and 10**7 <= raw < 10**8:  # as text, to be tested for a date
        raw = str(raw)
    if isinstance(raw, str):
        text = raw.strip()
        if fipa := _FIPA.fullmatch(text):
            return (_read_fipa(fipa) - _EPOCH) // _TICK
        if _DAY_NUMBER.fullmatch(text) or _COMPACT_DATE.fullmatch(text):
            raise AmbiguousValue(f"may be seconds or a date; put s after it, or {_ISO}")
        if _CLOCK.fullmatch(text):
            raise AmbiguousValue(f"may be seconds or a time of day; put s after it, or {_ISO}")
        seconds = _SECONDS.fullmatch(text)
        raw = (float if "." in text else int)(seconds[1]) if seconds else _read_date(text)
    if isinstance(raw, datetime):
        return ((raw if raw.tzinfo else raw.replace(tzinfo=UTC)) - _EPOCH) // _TICK
    if isinstance(raw, bool) or not isinstance(raw, int | float) or raw != raw:
        raise BadValue(f"must be a time; {_ISO}")
    if abs(raw) > 6e10:
        raise AmbiguousValue(f"is too large for seconds since 1970 (milliseconds?); {_ISO}")
    return read_duration(raw)


def write_time(value: int) -> str:
    try:
        return (_EPOCH + value * _TICK).isoformat().replace("+00:00", "Z")
    except OverflowError:
        return f"{value // SECOND} seconds from 1970"


def is_relative(text: object) -> bool:
    return isinstance(text, str) and text.startswith(("+", "-")) and bool(_RELATIVE.fullmatch(text))


def read_deadline(text: str) -> str:
    """A message's reply-by as ISO text; or as it is, if it counts from the sending."""
    if fipa := _FIPA.fullmatch(text):
        return _read_fipa(fipa).isoformat().replace("+00:00", "Z")
    return text if is_relative(text) else write_time(read_time(text))


def write_deadline(raw: object) -> str:
    """In FIPA's spelling, unless that would lose microseconds."""
    if isinstance(raw, str) and _RELATIVE.fullmatch(raw):
        return raw
    text = write_time(value := read_time(raw))
    if value % UNITS["ms"] or not text.endswith("Z"):
        return text
    return re.sub(r"[-:.Z]", "", text).ljust(18, "0")[:18] + "Z"


def absolute(reply_by: str, time: object) -> str:
    """A relative reply-by, such as +00000000T000100000, counted from `time`. Any other is left as it is."""
    if not (relative := _RELATIVE.fullmatch(reply_by)):
        return reply_by
    from dateutil.relativedelta import relativedelta

    years, months, days, hours, minutes, seconds, ms = (int(relative[1] + n) for n in relative.groups()[1:])
    try:
        day = _EPOCH + read_time(time) * _TICK + relativedelta(years=years, months=months, days=days)
        due = day + timedelta(hours=hours, minutes=minutes, seconds=seconds, milliseconds=ms)
    except BadValue as error:
        raise type(error)(f"has a time that {error}") from None
    except (ValueError, OverflowError):
        raise BadValue("has a reply-by outside the years 1 to 9999") from None
    return write_time(read_time(due))


def _read_fipa(date: re.Match[str]) -> datetime:
    day, clock, ms, zone = date.groups()
    if zone != "Z":
        _zone(zone.upper() or None, None)
    try:
        return datetime.fromisoformat(f"{day}T{clock}.{ms}Z")
    except ValueError as error:
        raise BadValue(f"must be a time, but its {error}") from None


def _read_date(text: str) -> datetime:
    if _RELATIVE.fullmatch(text):
        raise BadValue("counts from the sending of its message, whose time is not known")
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        pass
    from dateutil.parser import parse

    if len(text) > 100:
        raise BadValue(f"must be a time; {_ISO}")
    # The parser guesses. Reading twice, with opposite guesses, shows whether it had to.
    year_first = bool(re.match(r"\d{4}\D", text))
    dotted = bool(re.match(r"\d\d?\.\d\d?\.\d{4}", text))  # always day.month.year
    text = re.sub(r"(GMT|UTC) ?(?=[+-]\d)", " ", text)  # the parser would put GMT+1 west of Greenwich
    try:
        one = parse(text, default=datetime(2000, 1, 1), dayfirst=dotted, tzinfos=_zone)
        other = parse(text, default=datetime(2004, 3, 3), dayfirst=not year_first, tzinfos=_zone)
        one.utcoffset()  # the parser takes an offset of a day or more, which fails only when it is used
    except AmbiguousValue:
        raise
    except (ValueError, OverflowError):
        raise BadValue(f"must be a time; {_ISO}") from None
    if one != other:
        raise AmbiguousValue(f"does not settle the day, month and year; {_ISO}")
    return one


def _zone(name: str | None, offset: int | None) -> int:
    """Other zones' abbreviations are ambiguous: there are three CSTs."""
    if name not in (None, "UTC", "GMT", "Z"):
        raise AmbiguousValue(f"has a time zone that is known only by its letters; {_ISO}")
    return offset or 0
