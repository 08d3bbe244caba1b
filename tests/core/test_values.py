from datetime import UTC, datetime, timedelta

import pytest

from dialogue.core import types as t
from dialogue.core.errors import BadValue
from dialogue.core.values import plain, reader

SIGN = t.Enum("Sign", ("+", "-"))
NOON = "2024-01-31T12:00:00Z"


@pytest.mark.parametrize(
    ("type", "raw", "meant"),
    [
        (t.TEXT, "  cafe\u0301\n", "café"),
        (t.AGENT, 7, "7"),
        (SIGN, " + ", "+"),
        *((t.INT, raw, 1200) for raw in (1200, 1200.0, "1200", " +1200 ", "1200.0", "1.2E+03", "１２００")),
        *((t.INT, raw, 1200000) for raw in ("1,200,000", "1 200 000", "1200000,00")),
        (t.BOOL, "TRUE", True),
        (t.DURATION, "5 min", 300),
        (t.DURATION, timedelta(milliseconds=250), 0.25),
        *(
            (t.TIME, raw, NOON)
            for raw in (
                "2024-01-31 12:00",
                "2024-01-31T13:00:00+01:00",
                "2024/01/31 12:00",
                "31.01.2024 12:00",
                "31/01/2024 12:00",
                "1/31/2024 12:00 PM",
                "31 Jan 2024 12:00 GMT",
                "31 Jan 2024 13:00 GMT+1",
                1706702400,
                "1706702400",
                datetime(2024, 1, 31, 12, tzinfo=UTC),
            )
        ),
        (t.TIME, "45444.5 s", "1970-01-01T12:37:24.500000Z"),
        (t.TIME, "01.02.2024", "2024-02-01T00:00:00Z"),
        (t.TIME, "2024/02/01", "2024-02-01T00:00:00Z"),
        (t.TERM, ' ( implies  p\n"a (b" ) ', '(implies p "a (b")'),
        (t.JSON, '{"b": 1.0, "a": [true]}', {"a": [True], "b": 1}),
        (t.SetOf(t.AGENT), "{b, a, b}", ["a", "b"]),
        (t.SeqOf(t.INT), "[2, 1, 2]", [2, 1, 2]),
        (t.SeqOf(t.TERM), "[(and p q), r]", ["(and p q)", "r"]),
        (t.Maybe(t.INT), " ", None),
    ],
)
def test_a_value_is_read_as_it_was_meant_and_reads_back(type, raw, meant):
    value = reader(type)(raw)
    assert plain(value, type) == meant
    assert reader(type)(meant) == value


@pytest.mark.parametrize(
    ("type", "raw", "cause"),
    [
        *((t.TEXT, raw, "must be text") for raw in (True, 1.5, ["a"], b"a", "")),
        (SIGN, "plus", "must be + or -"),
        *((t.INT, raw, "whole number") for raw in (True, 1.5, "1,5", "1_200", "12 kg", float("nan"), 1e30)),
        (t.INT, "1.000", "decimals or thousands"),
        (t.INT, "1,200", "decimals or thousands"),
        pytest.param(t.INT, 10**1000, "1,000 digits", id="huge"),
        (t.Ints(0, 3), 4, "at least 0 and at most 3"),
        (t.BOOL, 1, "true or false"),
        (t.TIME, "01/02/2024", "does not settle"),
        (t.TIME, "09:30", "does not settle"),
        (t.TIME, "31 Jan 2024 12:00 CST", "time zone"),
        (t.TIME, "2024-13-45", "must be a time"),
        (t.TIME, "2024-01-31 10:00 +99:00", "must be a time"),
        (t.TIME, 1706702400000, "milliseconds"),
        *((t.TIME, raw, "seconds or a date") for raw in ("45322.395833", "45444", "20240601", 20240601)),
        (t.TERM, "(and p (or q r)", "( that is never closed (line 1, column 1)"),
        (t.TERM, "p)", ") that closes nothing (line 1, column 2)"),
        (t.TERM, "p q", "one term"),
        (t.TERM, "(" * 101 + ")" * 101, "nested more than 100"),
        (t.JSON, "[" * 102 + "]" * 102, "nested more than 100"),
        (t.JSON, {1, 2}, "JSON data"),
        (t.SetOf(t.INT), [1, "x"], "an item that"),
        (t.SeqOf(t.INT), {1, 2}, "must be a list"),
        *((t.SetOf(t.AGENT), raw, "must be a list") for raw in ("ann, bob", "ann;bob", "[ann", "")),
    ],
)
def test_a_bad_or_ambiguous_value_is_refused_with_its_cause(type, raw, cause):
    with pytest.raises(BadValue) as caught:
        reader(type)(raw)
    assert cause in str(caught.value)
