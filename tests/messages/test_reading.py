from datetime import datetime
from types import SimpleNamespace

import pytest

from dialogue.core.errors import BadValue
from dialogue.core.terms import LISP, Malformed, read_term, write_term
from dialogue.core.times import read_time
from dialogue.messages import absolute, parse, record_of

BOUNCE = r"""(FAILURE :sender (agent-identifier :name %s) :content "((action (agent-identifier :name a@p)
 (ACLMessage)) (MTS-error (agent-identifier :name gone@p) (internal-error \"not found\")))")"""
STANZA = """<message xmlns="jabber:client" from="a@h/laptop" to="b@h"><body>1 &lt; 2</body>
<x xmlns="jabber:x:data"><field var="performative"><value>refuse-proposal</value></field>
<field var="reply_by"><value>2026-01-02T04:00:00+01:00</value></field>
<field var="_thread_node"><value>t</value></field><title>spade:x:metadata</title></x></message>"""


@pytest.mark.parametrize(
    ("text", "term"),
    [
        ("((; a (| b (| c d))))", ((";", "a", ("|", "b", ("|", "c", "d"))),)),
        ("(p |- q |- r)", ("p", "|-", "q", "|-", "r")),
        ("(|a b| W::|(| x)", ("|a b|", "W::|(|", "x")),
        ('(#4"a)"\\ "b\\"")', ('"a)\\"\\\\"', '"b\\""')),
    ],
)
def test_a_term_is_read_and_reads_back(text, term):
    assert read_term(text) == read_term(write_term(term)) == term


def test_a_semicolon_starts_a_comment_only_in_lisp():
    assert read_term('; (\n(p;)\n ";")', LISP) == ("p", '";"')


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        ("(InFoRm :SENDER a :Receiver b)", {"locution": "inform", "speaker": "a", "to": "b"}),
        ("(inform :receiver (set a (agent-identifier :name józsef@p) a))", {"to": ["a", "józsef@p"]}),
        (
            "(inform :content (price  x\n 5) :reply-with 2F0B)",
            {"content": "(price x 5)", "reply-with": "2F0B"},
        ),
        ("(inform :reply-to (set c) :X-Mine 1)", {"replies-to": "c", "X-Mine": "1"}),
        (r'(inform :content "a\\"b\n")', {"content": r"a\"b\n"}),
        (r'(inform :content "a\\" :reply-with "r")', {"content": "a\\", "reply-with": "r"}),
        ('(INFORM\n :content  "C:\\tmp\\" \n :language x )', {"content": "C:\\tmp\\", "language": "x"}),
        ('(inform :content #1"é)', {"content": "é"}),
        ('(inform :content #2"é)', {"content": "é"}),
        ("(cfp :reply-by 20260102T030405006Z)", {"reply-by": "2026-01-02T03:04:05.006000Z"}),
        ("(cfp :reply-by +00000000T000100000)", {"reply-by": "+00000000T000100000"}),
        ("(cfp :reply-by +00000000T000100000 :time 0)", {"reply-by": "1970-01-01T00:01:00Z"}),
        (BOUNCE % "ams@p", {"speaker": "gone@p", "bounced": "ams@p"}),
        (BOUNCE % "amy@p", {"speaker": "amy@p", "bounced": None}),
        (
            '(cfp \n:conversationID c\n:content "say "hi"\nnow"\n:protocol fipa-request protocol\n)\n',
            {"conversation": "c", "content": 'say "hi"\nnow', "protocol": "fipa-request"},
        ),
        ('(tell ; why\n :content "a\\\\b")', {"content": "a\\b"}),
        ('(tell :language KIF :content "(p ; why\n q)")', {"content": "(p q)"}),
        ("(forward :to c :receiver f :id 1)", {"to": "f", "message-to": "c", "message-id": "1", "id": None}),
        (
            STANZA,
            {"speaker": "a@h", "to": "b@h", "locution": "reject-proposal", "conversation": "t"}
            | {"content": "1 < 2", "reply-by": "2026-01-02T03:00:00Z"},
        ),
        (
            '<?xml version="1.0"?><!DOCTYPE fipa-message SYSTEM "absent.dtd">'
            '<fipa-message act="inform" conversation-id="c">'
            "<receiver><agent-identifier><name>a</name></agent-identifier></receiver>"
            '<receiver><agent-identifier><name id="b"/></agent-identifier></receiver>'
            "<content><![CDATA[</fipa-message>]]></content></fipa-message>",
            {"to": ["a", "b"], "conversation": "c", "content": "</fipa-message>"},
        ),
        (
            "<ACLMessage><performative>cfp</performative><receivers><receiver>b</receiver></receivers>"
            "<reply-by/><reply-by/><datetime><day>2</day><month>1</month><year>2026</year></datetime>"
            "</ACLMessage>",
            {"locution": "cfp", "to": "b", "time": "2026-01-02T00:00:00", "reply-by": None},
        ),
    ],
)
def test_a_message_is_read_as_it_was_meant(text, fields):
    record = parse(text)
    assert {name: record.get(name) for name in fields} == fields


@pytest.mark.parametrize(
    ("text", "cause", "place"),
    [
        ("", "must start with", (1, 1)),
        ("(cfp\n :reply-by 20261302T030405006Z)", "month must be", (2, 2)),
        ("(cfp :reply-by 20260102T030405006B)", "time zone", (1, 6)),
        ("(inform :content a :CONTENT b)", "twice", (1, 20)),
        ("(inform :content :language x)", "no value", (1, 9)),
        ("(inform :sender (set a b))", "one agent", (1, 9)),
        ("(inform :sender (agent-identifier :addresses (sequence u)))", ":name", (1, 9)),
        ("\n (tell :content (p (q)) (next)", "( that is never closed", (2, 2)),
        ('(inform :content "a)', "quotation mark", (1, 18)),
        ('(inform :content #9"a)', "shorter", (1, 18)),
        ("(inform) more", "after its end", (1, 10)),
        ("(tell :content " + "(" * 10**6, "nested", (1, 115)),
        ('<!DOCTYPE m [<!ENTITY e SYSTEM "secret.txt">]><message>&e;</message>', "never loaded", (1, 1)),
        ("<message>\n<body>&e;</body></message>", "undefined entity", (2, 7)),
        ("<fipa-message/>", "no act", (1, 1)),
        ("<message><body>" + "<a>" * 5000, "never closed", (1, 1)),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_fault_is_named_with_its_place(text, cause, place):
    with pytest.raises(Malformed) as caught:
        parse(text)
    assert cause in caught.value.cause
    assert (caught.value.line, caught.value.column) == place


@pytest.mark.parametrize(
    ("text", "readings"),
    [
        (r'(request :content "a\\b")', {"kqml": r"a\b", "jade": r"a\\b"}),
        ('(inform :content #14"ééééééé :X-a 1)', {"fipa": "ééééééé", "jade": "ééééééé :X-a 1"}),
    ],
)
def test_two_readings_are_refused_until_a_dialect_is_named(text, readings):
    with pytest.raises(BadValue, match='dialect="jade"'):
        parse(text)
    assert {dialect: parse(text, dialect)["content"] for dialect in readings} == readings


def test_a_relative_deadline_counts_in_the_calendar():
    assert absolute("+00000101T000000500", "20260131T000000000Z") == "2026-03-01T00:00:00.500000Z"
    assert absolute("-00000000T010000000", "2026-01-01T00:00Z") == "2025-12-31T23:00:00Z"
    assert absolute("2026-01-01T00:00:00Z", 5) == "2026-01-01T00:00:00Z"
    with pytest.raises(BadValue, match="sending"):
        read_time("+00000000T000100000")


def test_message_objects_are_known_by_their_attributes():
    move = {"speaker": "a", "to": "b", "locution": "cfp", "conversation": "c", "content": "x"}
    spade = SimpleNamespace(sender="a", to="b", body="x", thread="c", _metadata={"performative": "cfp"})
    pade = SimpleNamespace(
        performative="call-for-proposal",
        sender=SimpleNamespace(name="a"),
        receivers=[SimpleNamespace(name="b")],
        conversation_id="c",
        content="x",
        datetime=datetime(2026, 1, 2),
    )
    assert record_of(spade) == move
    assert record_of(pade) == move | {"time": "2026-01-02T00:00:00Z"}
    assert record_of(move) is record_of("(inform)") is None


def test_a_pykqml_performative_is_read():
    message = pytest.importorskip("kqml").KQMLPerformative("tell")
    message.sets("content", 'a\\"b')
    assert record_of(message) == {"locution": "tell", "content": 'a\\"b'}
