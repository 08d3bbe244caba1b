import json
import random

import pytest

import dialogue
from dialogue.core.limits import LINE_LENGTH
from dialogue.formats import text
from dialogue.formats.registry import FORMATS, WRITABLE
from dialogue.transcripts.convert import Conversion
from dialogue.transcripts.reading import Reading
from dialogue.transcripts.transcript import Transcript

RULES = dialogue.load("fatio").rules
MOVES = [
    {"speaker": "José", "locution": "assert", "claim": "café, €5"},
    {"speaker": "b", "locution": "question", "to": "José", "claim": "café, €5"},
]
CSV = 'speaker,locution,to,claim\nJosé,assert,,"café, €5"\nb,question,José,"café, €5"\n'
JSONL = "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in MOVES)
PAPER = 'assert(José, "café, €5")\nquestion(b, José, "café, €5")\n'


def read(path, **reading):
    batches = Transcript(path, RULES, Reading(**reading)).batches()
    return [pair for batch in batches for pair in zip(batch.lines, batch.records, strict=True)]


@pytest.fixture(params=[7, 1 << 16], ids=["in small blocks", "at once"])
def blocks(request, monkeypatch):
    monkeypatch.setattr(text, "_BLOCK", request.param)


@pytest.mark.parametrize(
    ("content", "lines"),
    [
        (CSV, [2, 3]),
        (CSV.replace("\n", "\r\n"), [2, 3]),
        (CSV.replace("\n", "\r").rstrip(), [2, 3]),
        (
            "Sender;Performative;Receiver;CLAIM;\nJosé;assert;;café, €5;\n;;;;\nb;question;José;café, €5;",
            [2, 4],
        ),
        ("speaker\tlocution\tto\tclaim\nJosé\tassert\t\tcafé, €5\nb\tquestion\tJosé\tcafé, €5\n", [2, 3]),
        ("\nDebate of 3 May, second day\n\n" + CSV.replace(",a", ", a") + "  \n", [5, 6]),
        (
            "|speaker|locution|to|claim|\n|---|---|:-:|---|\n"
            "|José|assert||café, €5|\n|b|question|José|café, €5|",
            [3, 4],
        ),
        (JSONL, [1, 2]),
        ("\n" + JSONL.replace("\n", "\r\n \r\n"), [2, 4]),
        (json.dumps(MOVES), [1, 1]),
        (json.dumps(MOVES, indent=1), [2, 7]),
        ("\n".join(json.dumps(each, indent=1) for each in MOVES), [1, 6]),
        (PAPER, [1, 2]),
        (
            '# Title\n1. assert(José, “café, €5”). # a) so\n\n2. question(b, claim="café, €5", to=José)',
            [2, 4],
        ),
    ],
)
@pytest.mark.usefixtures("blocks")
def test_every_layout_gives_the_same_moves_on_their_own_lines(write, content, lines):
    assert read(write("log", content)) == list(zip(lines, MOVES, strict=True))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("content", [CSV, JSONL, PAPER])
def test_the_usual_encodings_need_no_option(write, content, encoding):
    assert [move for _, move in read(write("log", content.encode(encoding)))] == MOVES


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_first_accent_may_come_late(write, encoding):
    content = "assert(a, plain)\n" * 10_000 + PAPER
    assert [move for _, move in read(write("log", content.encode(encoding)))][-2:] == MOVES


def test_a_tables_title_may_look_like_a_move(write):
    assert read(write("log", "Debate(2)\n" + CSV)) == list(zip([3, 4], MOVES, strict=True))


def test_pythons_nan_may_be_in_a_note(fatio, write):
    assert fatio.check(write("log", json.dumps(MOVES[0] | {"loss": float("nan")}))).exit_code() == 0


def test_another_code_page_can_be_named(write):
    assert read(write("log", "assert(a, да)".encode("cp1251")), encoding="cp1251")[0][1]["claim"] == "да"


@pytest.mark.parametrize(
    ("line", "fields"),
    [
        ("justify(a, n |-+ r)", {"support": "n", "claim": "r", "sign": "+"}),
        ("justify(a, n⊢−r)", {"support": "n", "claim": "r", "sign": "-"}),
        ("justify(a, n |-- r)", {"support": "n", "claim": "r", "sign": "-"}),
        ("justify(a, n ⊢ + r)", {"support": "n", "claim": "r", "sign": "+"}),
        ("justify(a, n |- r)", {"support": "n", "claim": "r"}),
        ("retract(a, n |- r, -)", {"support": "n", "claim": "r", "sign": "-"}),
        ("retract(a, r, -)", {"claim": "r", "sign": "-"}),
        ("assert(a, it's #1 🙂)", {"claim": "it's #1 🙂"}),
        ("assert(a, good(food, wine))", {"claim": "good(food, wine)"}),
        ('assert(a, "x = \\"y\\" |- :) # z", id=3)', {"claim": 'x = "y" |- :) # z', "id": "3"}),
    ],
)
def test_the_papers_notation(write, line, fields):
    assert read(write("log", line)) == [(1, {"speaker": "a", "locution": line.split("(")[0], **fields})]


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        ("", None, "empty"),
        ("\n# only a comment\n", None, "empty"),
        ("[]", None, "empty"),
        ("speaker,locution\n", None, "empty"),
        (bytes(range(256)) * 9, None, "not a text file"),
        (JSONL + '{"speaker": "a", "locu', 3, "not valid JSON"),
        (JSONL + "[1]\n", 3, "one object"),
        (JSONL + '{"note": ' + "[" * 100_000 + "\n", 3, "nested too deeply"),
        (JSONL + '{"speaker": "a", "sender": "b", "locution": "assert"}', 3, "disagree"),
        (JSONL + '{"locution": "assert", "claim": "r"}', 3, "no speaker"),
        (json.dumps(MOVES, indent=1)[:-2], 12, "never closed"),
        (json.dumps(MOVES, indent=1).replace('"b"', "b"), 8, "not valid JSON"),
        (json.dumps(MOVES).replace("}, {", "} {"), 1, "expected a comma"),
        ("who,act\na,assert\n", 1, 'fields={"speaker": "COLUMN"}'),
        ("speaker,locution,claim,claim\na,assert,r,s\n", 1, "two columns"),
        (CSV + "a,assert,,cheap, and good\n", 4, "5 cells"),
        (CSV + 'a,assert,,"never closed\nb,assert,,s\n', 4, "quotation mark"),
        (CSV + 'a,assert,,"good\nb,retract,,x\na,assert,,it is 5"\n', 4, "look like moves"),
        ("a,retract,,r\n" + CSV, 1, "header is below it"),
        ("speaker,locution,claim,\na,assert,cheap, good", 2, "4 cells"),
        (CSV + "Total,,,2\n", 4, "no locution"),
        (PAPER + "assert(a, cheap, and good)", 3, "too many arguments"),
        (PAPER + "assert(a, r", 3, "does not end"),
        (PAPER + "assert(a, r) assert(a, s)", 3, "closes nothing"),
        (PAPER + "assert(a, n |-+ r)", 3, "turnstile"),
        (PAPER + "assert(a, r, Claim=s)", 3, "twice"),
        (PAPER + "assert()", 3, "speaker first"),
        (PAPER + "and so on", 3, "not a move"),
        ("My debate\n" + PAPER, 1, "a title with #"),
        (PAPER + "x" * (LINE_LENGTH + 1), 3, "at most 10,000,000"),
        ((PAPER + "#\n" * 50_000).encode() + b"assert(a, caf\xe9)", 50_003, "encoding="),
    ],
    ids=lambda value: repr(value)[-30:],
)
def test_what_is_malformed_is_refused_with_its_line_and_cause(fatio, write, content, line, cause):
    with pytest.raises(dialogue.TranscriptError) as caught:
        fatio.check(write("log", content))
    assert caught.value.line == line
    assert cause in caught.value.cause


def test_an_array_may_be_one_line_longer_than_the_limit(write):
    move = MOVES[0] | {"note": "x" * 100_000}
    assert len(read(write("log", json.dumps([move] * 110)))) == 110


@pytest.mark.parametrize("format", WRITABLE)
def test_what_is_written_reads_back_equal(write, format):
    rng = random.Random(format)
    pieces = [*"\"'\\,;=#()[]{}<>|-+@\t\n “”⊢", "é", "🙂", "word", "1", "|-", "\u2028"]
    pieces += ["\x1b"] * (format != "acl-xml")

    def words():
        return "".join(rng.choices(pieces, k=rng.randint(1, 5))).strip() or "x"

    moves = [
        {"speaker": words(), "locution": "justify", "support": words(), "claim": words(), "my note": words()}
        | rng.choice([{}, {"sign": "+"}, {"sign": "-"}])
        for _ in range(500)
    ]
    source = write("source", json.dumps(moves))
    written = "".join(Conversion(source, RULES, list, Reading()).text(FORMATS[format]))
    assert [move for _, move in read(write("written", written))] == moves


@pytest.mark.parametrize("format", ["csv", "tsv"])
@pytest.mark.parametrize("text", ["=a", "+a", "-1+a", "@a", "\ta", "\ra", " =a", "＝a", "'=a"])
def test_neither_a_header_nor_a_cell_can_hide_a_formula(format, text, write):
    source = write("log", json.dumps([{"speaker": "a", "locution": "x", text: text}]))
    written = "".join(Conversion(source, RULES, list, Reading()).text(FORMATS[format]))
    assert written.count(f"'{text}") == (1 if "\r" in text else 2)  # a header has no line breaks
    assert read(write("written", written))[0][1][text.strip()].strip() == text.strip()


def test_a_cell_never_becomes_a_formula(write):
    moves = [{"speaker": "a", "locution": "x", "t": each} for each in ("=1+1", "@a", "-b", "+", "-", -3)]
    written = "".join(Conversion(write("log", json.dumps(moves)), None, list, Reading()).text(FORMATS["csv"]))
    assert [row.split(",")[2] for row in written.split()[1:]] == ["'=1+1", "'@a", "'-b", "+", "-", "-3"]
