import random

import pytest

from dialogue.core.errors import BadValue
from dialogue.messages import acl_xml, jade, parse, reader, writer

PIECES = [*"\"\\();|#:<&' \né🙂", '#2"', "word", "7", "(p q)", ":content", "set", "protocol", "]]>"]
USUAL = """(%s
 :sender  ( agent-identifier :name ams@p  :addresses (sequence http://p:7778/acc ))
 :receiver  (set ( agent-identifier :name b@p ) )
 :content  "((MTS-error (agent-identifier :name c@p) \\"x\\"))"\x20
 :reply-with  R1_0  :in-reply-to  b@p17  :language  kif  :reply-by  20260102T030405006Z
 :protocol  fipa-request
 :conversation-id  C1 )
"""


def some_record(rng):
    def text():
        return "".join(rng.choices(PIECES, k=rng.randint(1, 5))).strip() or "x"

    fields = {name: text() for name in ("speaker", "content", "conversation", "reply-with", "ontology")}
    fields |= {name: text() for name in ("X-Own", "claim", "my note", "message-to", "id")}
    fields |= {name: rng.choice([text(), [text() + "1", text() + "2"]]) for name in ("to", "replies-to")}
    fields["reply-by"] = rng.choice(
        ["2026-01-02T03:04:05Z", "2026-01-02T03:04:05", "0900-01-02T03:04:05.000006Z"]
    )
    record = dict(rng.sample(sorted(fields.items()), rng.randint(0, 6)))
    record |= rng.choice([{}, {"time": "2026-01-02T03:04:05Z"}, {"reply-by": "+00000001T000000000"}])
    if rng.random() < 0.2:
        record["speaker"] = "a"
        record["speaker-identifier"] = (
            '(agent-identifier :name a :addresses (sequence u "1 2") '
            ":resolvers (sequence (agent-identifier :name r)) :X-k v)"
        )
    return record | {"locution": rng.choice(["inform", "request", "tell"])}


@pytest.mark.parametrize("write", [writer.acl, writer.kqml, acl_xml.write])
def test_what_is_written_reads_back_equal(write):
    rng = random.Random(1)
    for record in [parse(USUAL % "FAILURE"), *(some_record(rng) for _ in range(2000))]:
        assert parse(write(record)) == record


def test_the_shortcut_for_jade_agrees_with_the_reader_or_declines():
    rng, taken = random.Random(2), 0
    for _ in range(10_000):
        text = USUAL % rng.choice(["FAILURE", "CALL-FOR-PROPOSAL", "INFORM"])
        for _ in range(rng.randint(0, 2)):
            at = rng.randrange(len(text))
            text = text[:at] + rng.choice(["", *PIECES]) + text[at + rng.choice([0, 1, 1, 20]) :]
        if quick := jade.read(text, 0):
            record, end = reader.read(text, 0, reader.dialects_for("acl", None))
            assert quick[0] == record
            assert not text[end : quick[1]].strip()
            taken += 1
    assert 4000 < taken < 9000


@pytest.mark.parametrize("write", [writer.acl, acl_xml.write])
def test_a_damaged_message_is_read_or_refused_with_a_place(write):
    rng, refusals = random.Random(3), []
    for _ in range(2000):
        text = write(some_record(rng))
        at = rng.randrange(len(text))
        try:
            parse(text[:at] + rng.choice(PIECES) + text[at + rng.randint(0, 9) :])
        except BadValue as error:
            refusals.append(str(error))
    assert refusals
    assert all("(line " in each for each in refusals)


def test_xml_refuses_a_character_that_it_cannot_hold():
    with pytest.raises(BadValue, match=r"U\+001B"):
        acl_xml.write({"locution": "inform", "content": "a\x1bb"})
