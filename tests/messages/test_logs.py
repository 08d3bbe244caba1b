import re

import pytest

from dialogue.core.terms import LISP, read_term, read_terms, write_term
from dialogue.formats import text
from dialogue.formats.records import TranscriptError
from dialogue.formats.registry import FORMATS
from dialogue.messages import parse
from dialogue.transcripts.convert import Conversion
from dialogue.transcripts.reading import Reading
from dialogue.transcripts.transcript import Transcript
from tests.helpers import ROOT

DATA = ROOT.parent / "shared" / "data"
needs_samples = pytest.mark.skipif(not DATA.is_dir(), reason="other projects' messages are not distributed")

ACL = (
    '(request :sender (agent-identifier :name a)\n :content "x\ny")\n\n(agree :sender b) (inform :sender b)\n'
)
KQML = "; a log\n(ask-one :sender a\n :content (p ?x)) ; )\n(tell :sender b)\n(eos :sender b)"
XML = '<?xml version="1.0"?>\n<fipa-message act="inform">\n<sender>%s</sender></fipa-message>\n'
SPADE = '<log xmlns="jabber:client">\n<iq><a>x</a>\n</iq>\n<message from="a"/>\n<!-- <message/>\n-->\n'
TRIPS = """<LOG DATE="1/2/26">
<R T="01:00:01.50" S="A">
(tell :content (p))
</R>
<R T="01:00:02" S="B">
(tell :content (p))
</R>
<S T="01:00:03" R="C">
(tell :content (p) :sender A)
</S>
<S T="01:00:03" R="D">
(tell :content (p) :sender A)
<S T="01:00:04" R="A">
(sorry :sender B)
</S>
"""


def read(path, **reading):
    transcript = Transcript(path, None, Reading(**reading))
    batches = list(transcript.batches())
    lines = [line for batch in batches for line in batch.lines]
    return transcript, lines, [record for batch in batches for record in batch.records]


@pytest.fixture(params=[7, 1 << 16], ids=["in small blocks", "at once"])
def blocks(request, monkeypatch):
    monkeypatch.setattr(text, "_BLOCK", request.param)


@pytest.mark.parametrize(
    ("content", "format", "lines"),
    [
        (ACL, "acl", [1, 5, 5]),
        (ACL.replace("\n", "\r\n"), "acl", [1, 5, 5]),
        (KQML, "kqml", [2, 4, 5]),
        (XML % "a" + XML % "b" + XML % "b", "acl-xml", [2, 5, 8]),
        (SPADE + '<message from="b"/><message from="b">\n</message></log>', "spade", [4, 7, 7]),
        (TRIPS, "trips", [2, 5, 13]),
    ],
)
def test_a_log_is_recognised_and_each_message_has_its_line(write, blocks, content, format, lines):
    transcript, found, records = read(write("log", content))
    assert (transcript.format.name, found) == (format, lines)
    assert [each["speaker"].lower() for each in records] == ["a", "b", "b"]


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        (ACL + "  (inform :content (p)\n" + ACL, 6, "( that is never closed (column 3)"),
        (ACL + '(inform\n:content "x\n)\n(inform\n:content "y"\n)\n', 10, "quotation mark"),
        (ACL + "oops", 6, "must start with ("),
        (XML % "a" + XML % "<b>", 6, "mismatched tag"),
        ('<!DOCTYPE x [\n<!ENTITY a "b">]>\n' + XML % "&a;", 1, "entities are never loaded"),
        (TRIPS + '<R T="01:00:05" S="A">\n', 16, "missing"),
    ],
)
def test_a_fault_has_its_line(write, blocks, content, line, cause):
    with pytest.raises(TranscriptError, match=re.escape(cause)) as caught:
        read(write("log", content))
    assert caught.value.line == line


def test_a_message_that_trips_passes_on_is_one_move(write):
    move = {"locution": "tell", "content": "(p)", "speaker": "A", "to": ["C", "D"], "time": "3601.50 s"}
    assert read(write("log", TRIPS))[2][0] == move


def test_a_sniffers_copies_of_a_multicast_count_once(write, blocks):
    path = write("log", "(cfp :sender a :receiver (set b c))\n" * 3 + "(inform :sender a :receiver b)\n" * 2)
    transcript, lines, _ = read(path)
    assert lines == [1, 3, 4, 5]
    assert 'dialect="fipa"' in next(iter(transcript.notes))
    assert read(path, dialect="fipa")[1] == [1, 2, 3, 4, 5]


REFUSED = {  # these hold content, and not only messages
    "bioagents_test_dtda.kqml": 28,
    "jade_SLMessages.msg": 1,
    "sumo_Communications.kif": 21,
    "sumo_Justice.kif": 16,
}


@needs_samples
@pytest.mark.parametrize(("name", "line"), REFUSED.items())
def test_a_file_of_content_is_no_log_but_reads_as_terms(name, line):
    with pytest.raises(TranscriptError) as caught:
        read(path := DATA / "messages" / name)
    assert caught.value.line == line
    terms = list(read_terms(path.read_text(encoding="utf-8"), LISP))
    assert len(terms) > 5
    assert [read_term(write_term(term)) for term in terms] == terms


@needs_samples
@pytest.mark.parametrize("format", ["acl", "acl-xml", "kqml", "jsonl"])
def test_the_platforms_own_logs_read_back_equal(write, format):
    for path in [*DATA.glob("jade/*.acl"), *DATA.glob("messages/*")]:
        if path.name not in REFUSED and path.suffix != ".tsv":
            written = "".join(Conversion(path, None, list, Reading()).text(FORMATS[format]))
            assert read(write("written", written))[2] == read(path)[2], path.name


@needs_samples
def test_messages_are_numbered_as_their_send_times_are():
    for path in DATA.glob("jade/*.acl"):
        rows = [line.split("\t") for line in path.with_suffix(".times.tsv").read_text().splitlines()]
        assert [each["locution"] for each in read(path)[2]] == [row[4].lower() for row in rows]


@needs_samples
def test_what_jade_accepts_is_read_unless_it_is_wrong():
    wrong = (':content "a" :content', "20261345", "trailing")
    for row in (DATA / "messages" / "acl-edge-cases.tsv").read_text(encoding="utf-8").splitlines()[1:]:
        message, verdict = row.split("\t")
        if any(each in message for each in wrong):
            with pytest.raises(ValueError, match="column"):
                parse(message)
        elif (content := re.search("content=<(.+?)>", verdict)) and " rw=" not in verdict:
            assert parse(message)["content"] == content[1]
        else:
            assert parse(message)["locution"] == re.match(r"\((\w+)", message)[1].lower()
