"""Deadlines in logs: silence, times that are lacking or contradictory, and the ways of writing times."""

import json

import pytest

import dialogue
from dialogue.formats import text
from tests.helpers import command, spec

INVOICE = """
obligation pay(debtor: Agent, amount: Int)
  met by transfer(amount)
  prompt: within 30 d
locution bill(to: Agent, amount: Int)
  oblige pay(to, amount)
locution transfer(amount: Int)
locution waive(to: Agent)
  release pay(to, _)
locution chat
"""
JANUARY, FEBRUARY, JUNE = "2024-01-01T09:00:00Z", "2024-01-20T09:00:00Z", "2024-06-01T09:00:00Z"
ROWS = {
    "bill": "ann,bill,bob,100",
    "pay": "bob,transfer,,100",
    "waive": "ann,waive,bob,",
    "chat": "cat,chat,,",
}


@pytest.fixture(scope="module")
def invoice():
    return spec(INVOICE)


def table(*moves, time="time"):
    """Each move is its name, and the cells of the columns in `time`."""
    return "\n".join(
        [f"speaker,locution,to,amount,{time}", *(f"{ROWS[name]},{at}" for name, at in moves), ""]
    )


def report_of(protocol, *paths, **options):
    try:
        return protocol.check(*paths, **options)
    except dialogue.TranscriptError as error:
        return error.report


@pytest.mark.parametrize(
    ("moves", "found", "code"),
    [
        ([("bill", JANUARY), ("waive", JUNE)], [(2, True)], 1),
        ([("bill", JANUARY), ("chat", JUNE)], [(2, True)], 1),
        ([("bill", JANUARY), ("chat", JUNE), ("waive", "")], [(3, True)], 1),
        ([("bill", JANUARY), ("chat", JUNE), ("pay", JUNE)], [(3, False)], 1),
        ([("bill", JANUARY), ("waive", FEBRUARY), ("chat", JUNE)], [], 0),
        ([("bill", JANUARY), ("chat", "2024-01-31T09:00:00Z")], [], 0),
        ([("bill", JANUARY), ("chat", ""), ("pay", FEBRUARY)], [], 0),
        ([("bill", ""), ("pay", "")], [], 0),
        ([("bill", ""), ("waive", "")], [], 0),
        ([("bill", JANUARY), ("pay", "")], [], 3),
        ([("bill", ""), ("pay", JUNE)], [], 3),
        ([("bill", ""), ("chat", JUNE)], [], 3),
        ([("bill", JANUARY), ("waive", "")], [], 3),
        ([("bill", JANUARY), ("chat", "")], [], 3),
        ([("bill", JUNE), ("pay", JANUARY)], [], 3),
        ([("bill", JUNE), ("waive", JANUARY)], [], 3),
        ([("bill", JANUARY), ("chat", JUNE), ("pay", FEBRUARY)], [], 3),
    ],
)
def test_a_deadline_is_kept_missed_or_not_judged(invoice, write, moves, found, code):
    report = invoice.check(write("log.csv", table(*moves)))
    assert [(each.move, each.silent) for each in report.violations] == found
    assert report.exit_code(allow_unfinished=True) == code


def test_a_bare_date_does_not_decide_a_deadline_on_that_day(invoice, write):
    assert invoice.check(write("log", table(("bill", JANUARY), ("pay", "2024-01-31")))).exit_code() == 3
    assert invoice.check(write("log", table(("bill", JANUARY), ("pay", "2024-01-01")))).exit_code() == 0


@pytest.mark.parametrize("cut", ["2024-01-2", "2024-01-31T09", "2024-01-31T09:00:00"])
def test_a_file_that_ends_inside_a_time_is_not_trusted(invoice, write, cut):
    report = report_of(invoice, write("log", table(("bill", JANUARY), ("pay", cut)).rstrip()))
    assert "cut short" in report.unreadable[0].message


def test_a_mapped_date_keeps_its_time_of_day(invoice, write):
    path = write("log", table(("bill", "2024-01-01,09:00"), ("pay", "2024-01-31,09:30"), time="date,time"))
    assert invoice.check(path, translation=dialogue.Translation({"time": "date"})).by_rule == {"prompt": 1}


def test_a_records_time_does_not_hide_its_items(invoice, write):
    steps = [
        {"speaker": "b", "locution": name, "to": "b", "amount": 1, "ts": 1} for name in ("bill", "transfer")
    ]
    path = write("log", json.dumps({"time": JANUARY, "steps": steps}))
    report = report_of(invoice, path, translation=dialogue.Translation(each="steps"))
    assert 'fields={"time": "ts"}' in report.unreadable[0].message


def test_a_reply_in_spade_does_not_inherit_its_deadline(write):
    def message(act, sender, to, time):
        said = {"performative": act, "protocol": "fipa-contract-net", "reply-by": FEBRUARY, "time": time}
        fields = "".join(
            f'<field var="{name}"><value>{value}</value></field>' for name, value in said.items()
        )
        form = f'<x xmlns="jabber:x:data" type="form"><title>spade:x:metadata</title>{fields}</x>'
        return f'<message from="{sender}@h" to="{to}@h"><thread>t</thread>{form}</message>\n'

    log = message("cfp", "a", "b", JANUARY) + message("propose", "b", "a", JANUARY)
    report = dialogue.check(write("log.xml", log + message("reject-proposal", "a", "b", JUNE)))
    assert (report.moves, report.exit_code()) == (3, 0)
    assert "sets no deadline" in report.notes[0]


def test_contradictory_times_are_named(invoice, write):
    report = invoice.check(write("log.csv", table(("bill", JUNE), ("pay", JANUARY))))
    assert report.lacking == {"prompt": "order"}
    assert f"log.csv:3: this move is dated {JANUARY}, before move 1" in report.notes[0]


def test_what_may_lapse_may_go_unanswered(write):
    offer = spec(INVOICE.replace("  prompt:", "  may lapse\n  prompt:"))
    for last in "chat", "waive":
        assert offer.check(write("log.csv", table(("bill", JANUARY), (last, JUNE)))).exit_code() == 0


@pytest.mark.parametrize("jobs", [1, 3])
def test_any_conversation_shows_that_time_has_passed(invoice, write, jobs):
    moves = [("bill", f"{JANUARY},{n}") for n in range(5)] + [("pay", f"{JUNE},3"), ("chat", f"{JUNE},9")]
    report = invoice.check(write("log.csv", table(*moves, time="time,conversation")), jobs=jobs)
    found = [(each.move, each.conversation, each.silent) for each in report.violations]
    assert found == [(1, "0", True), (2, "1", True), (3, "2", True), (5, "4", True), (6, "3", False)]


def test_another_file_counts_only_when_joined(invoice, write):
    files = write("a.csv", table(("bill", JANUARY))), write("b.csv", table(("chat", JUNE)))
    assert invoice.check(*files).by_rule == {}
    assert invoice.check(*files, join=True).by_rule == {"prompt": 1}
    untimed = write("c.csv", table(("bill", ""), ("pay", "")))
    assert invoice.check(files[1], untimed).exit_code() == 0
    assert invoice.check(files[1], untimed, join=True).exit_code() == 3


def test_a_cancel_does_not_excuse_a_missed_reply_by(write):
    log = f"request(ann, bob, time={JANUARY}, reply-by={FEBRUARY})\ncancel(ann, bob, time={JUNE})"
    assert dialogue.load("fipa-request").check(write("log", log)).by_rule == {"reply-by": 1}


def test_a_silence_is_on_the_page_and_can_be_expected(write, tmp_path):
    source = write("invoice.dlg", f"protocol invoice\n{INVOICE}")
    rows = ("bill", f"{JANUARY},,"), ("chat", f"{JUNE},prompt,unfinished")
    log = write("log.csv", table(*rows, time="time,expect,ends"))
    assert command("test", source, log)[0] == 0
    assert command("test", source, write("plain.csv", log.read_text().replace("prompt", "")))[0] == 1
    dialogue.load(source).check(log, html=tmp_path / "page.html")
    assert "silence breaks prompt" in (tmp_path / "page.html").read_text()


@pytest.mark.parametrize(
    "name", ["timestamp", "Created At", "@timestamp", "sent_at_ms", "Zeitpunkt", "meta.ts"]
)
def test_a_field_that_looks_like_the_time_must_be_settled(invoice, write, name):
    def record(locution, at):
        outer, _, inner = name.partition(".")
        return json.dumps(
            {
                "speaker": "b",
                "locution": locution,
                "to": "b",
                "amount": 1,
                outer: {inner: at} if inner else at,
            }
        )

    path = write("log", f"{record('bill', JANUARY)}\n{record('transfer', JUNE)}")
    assert f'"time": "{name}"' in report_of(invoice, path).unreadable[0].message
    assert invoice.check(path, translation=dialogue.Translation({"time": name})).by_rule == {"prompt": 1}
    assert invoice.check(path, translation=dialogue.Translation(ignore=[name])).exit_code() == 0


@pytest.mark.parametrize("name", ["reply-by", "deadline", "due_date"])
def test_a_deadline_does_not_look_like_the_time(invoice, write, name):
    assert invoice.check(write("log.csv", table(("bill", JUNE), ("pay", ""), time=name))).exit_code() == 0


@pytest.mark.parametrize(
    ("bill", "pay", "columns", "format"),
    [
        ("1/15/2024 9:00", "12/1/2024 9:00", "time", None),
        ("1/2/2024 9:00 AM", "12/31/2024 9:00 PM", "time", None),
        ("01-02-24", "13-03-24", "time", None),
        ("1.2.2024", "2.4.2024", "time", None),
        ("1/2/2024", "1/4/2024", "time", "day-first"),
        ("2/1/2024", "4/1/2024", "time", "month-first"),
        ("1704099600000", "1733043600000", "time", None),
        ("1704099600000000000", "1733043600000000000", "time", None),
        ("0", "2592000001", "time", "ms"),
        ("45292.375", "45627", "time", "spreadsheet"),
        ("20240101", "20240601", "time", "%Y%m%d"),
        ("2024-01-01,09:00", "2024-01-31,9:30", "Date,time", None),
        ("2024-01-01,09:00", "2024-01-31,09:30", "time,clock", None),
        ("2024-01-01 09:00,+09:00", "2024-01-31 08:00,America/Los_Angeles", "time,timezone", None),
        ("50", "20240601", "time", None),
        ("1/1/2024,09:00", "1/31/2024,09:30", "date,time", None),
        ("2024-01-01,0900", "2024-01-31,0930", "date,time", "%Y-%m-%d %H%M"),
    ],
)
@pytest.mark.parametrize("block", [7, 1 << 16])
def test_times_as_people_write_them(invoice, write, monkeypatch, bill, pay, columns, format, block):
    monkeypatch.setattr(text, "_BLOCK", block)
    report = invoice.check(
        write("log.csv", table(("bill", bill), ("pay", pay), time=columns)), time_format=format
    )
    assert [(each.line, each.rule, each.silent) for each in report.violations] == [(3, "prompt", False)]


@pytest.mark.parametrize(
    ("times", "columns", "cause"),
    [
        ([JANUARY, "2024"], "time", "cut short"),
        (["2024", JUNE], "time", "cut short"),
        (["1704099600", "17"], "time", "cut short"),
        (["1.70531E+12"], "time", "rounded"),
        (["15.01.2024,930"], "Datum,time", "a time of day"),
        (["0900", "0930"], "time", "a time of day"),
        (["2024-01-01,1000", "2024-12-01,1030"], "date,time", "a time of day"),
        (["1/2/2024", "1/4/2024"], "time", "time_format="),
        (["1/13/2024", "1/2/2024", "13/1/2024"], "time", "day"),
    ],
)
@pytest.mark.parametrize("block", [7, 1 << 16])
def test_a_time_in_doubt_is_never_guessed(invoice, write, monkeypatch, times, columns, cause, block):
    monkeypatch.setattr(text, "_BLOCK", block)
    moves = zip(["bill", "pay", "chat"], times, strict=False)
    report = report_of(invoice, write("log.csv", table(*moves, time=columns)))
    assert report.exit_code() == 2
    assert cause in report.unreadable[0].message
