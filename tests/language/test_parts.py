import copy

import pytest

import dialogue
from dialogue.hosts import Conversation
from tests.helpers import move, play, spec
from tests.hosts.specs import Clock

POLL = """
    roles chair
    extend any(to: Agent = chair)
      seen by to
    obligation reply(debtor: Agent, creditor: Agent)
      may lapse
      met by any(to = creditor)
      prompt: within 10 s
    flow between chair and member
      start -> asked    chair:  ask   oblige reply(member, speaker)
      asked -> answered member: answer(price: Int)
        reads price from content
      answered -> start chair:  reset
      any, any-end -> void anyone: object
      asked -> left member: leave
      end left, void
      stop answered
"""


@pytest.fixture
def poll():
    return play(spec(POLL).referee(), move("ask", "c", to=["a", "b"], time=100))


def test_each_part_has_its_own_state(poll):
    play(poll, move("answer", "a", price=1, time=101))
    assert poll.store("phase") == {("a", "answered"), ("b", "asked")}
    assert (poll.status, poll.check(move("answer", "a", price=2)).rule) == ("unfinished", "flow")
    play(poll, move("leave", "b", time=102))
    assert (poll.status, poll.outcome) == ("complete", "left")
    play(poll, move("object", "c", to="b"), move("reset", "c", to="a"))
    assert poll.store("phase") == {("b", "void")}
    assert [poll.check(move("object", "c", to=each)).rule for each in "ab"] == ["flow", "flow"]


def test_a_refusal_tells_a_member_nothing_of_another_part(poll):
    before = poll.check(move("reset", "b", to="a")), poll.legal_moves("b"), poll.briefing("b")
    play(poll, move("answer", "a", price=1, time=101))
    assert (poll.check(move("reset", "b", to="a")), poll.legal_moves("b"), poll.briefing("b")) == before
    assert not any(each.provided for each in before[1])


def test_what_may_lapse_is_not_owed_but_can_be_late(poll):
    assert poll.obligations() == []
    assert poll.submit(move("answer", "a", price=1, time=111)).late
    assert poll.submit(move("answer", "b", price=1)).unchecked == ("prompt",)


def test_a_multicast_is_made_whole_or_not_at_all(poll):
    before, twin = poll.snapshot(), copy.copy(poll)
    lists = ["d", "a"], ["d", "d"], [], [["d"]]
    assert [poll.submit(move("ask", "c", to=to)).rule for to in lists] == ["flow", "flow", "form", "form"]
    assert poll.check(move("ask", "c", to=["d", "e"])).ok
    assert poll.snapshot() == before
    play(poll, move("ask", "c", Receiver=["d", "e"]))
    assert (len(poll.store("phase")), twin.snapshot()) == (4, before)


@pytest.mark.parametrize(
    ("content", "price"),
    [("((price 15))", 15), ("((sell book :PRICE 7))", 7), ("12", 12), ("((3))", 3), ('(price "4")', 4)]
    + [(each, None) for each in ("((price 1) (price 2))", "(sell book 9)", "(price", "((price low))")],
)
def test_a_parameter_is_read_from_the_content(content, price):
    protocol = spec(
        "var paid: Int\nlocution pay(price: Int = 0)\n  reads price from content\n  set paid = price"
    )
    for _ in range(2):  # the second time, the field's name is known
        verdict = (referee := protocol.referee()).submit(move("pay", "a", content=content))
        assert (verdict.rule, referee.variables()["paid"]) == ((None, price) if price else ("form", 0))


@pytest.mark.parametrize(
    "start", [lambda p: p.referee(), lambda p: Conversation(p, roles={"initiator": "a"})]
)
def test_the_referee_takes_messages_as_text_or_objects(start):
    import kqml

    referee = start(dialogue.load("fipa-request"))
    assert referee.submit("(request :sender a :receiver (set b c) :reply-by +00000001T000000000)").ok
    assert referee.submit(kqml.KQMLPerformative.from_string("(agree :sender b :receiver a)")).ok
    assert referee.submit("(agree :sender b :receiver a)").rule == "flow"
    assert "never closed" in referee.submit("(inform :sender b").reason


def test_each_receiver_of_a_multicast_sees_its_own_copy():
    protocol = spec(f"{POLL}\n    disclose any through reply, phase")
    conversation = play(Conversation(protocol, roles={"chair": "c"}), move("ask", "c", to=["a", "b"]))
    assert [[made["to"] for made in conversation.moves(each)] for each in "abd"] == [["a"], ["b"], []]


def test_a_relative_deadline_counts_from_the_time_of_its_move():
    protocol, clock = dialogue.load("fipa-request"), Clock()
    request = move("request", "a", to="b", reply_by="+00000000T000001000", id=1)
    assert protocol.referee().submit(request).unchecked == ("reply-by",)
    assert play(protocol.referee(), request | {"time": 5}).submit(move("inform", "b", time=7)).late
    conversation = play(Conversation(protocol, roles={"initiator": "a"}, clock=clock), request)
    clock.now += 2
    assert conversation.submit(request).ok
    assert conversation.submit(move("failure", "a", to="b", bounced="ams"), speaker="a").rule == "speaker"
    assert conversation.submit(move("inform", "b")).late


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("extend any(to: Agent = chair)\n      seen by to", "", "does not say whom it is for"),
        ("between chair and", "between boss and", "no role called boss"),
        ("member: leave", "guest: leave", "no side of this flow called guest"),
        ("stop answered", "stop answered when true", "with no condition"),
        ("within 10 s", "at once", "what may lapse cannot be owed at once"),
        ("reads price", "reads cost", "no parameter of answer called cost"),
        ("any(to = creditor)", "any(whom = creditor)", "called whom"),
        (" between chair and member", "", "nothing can follow the end of a dialogue"),
    ],
)
def test_a_mistake_in_a_flow_with_parts_is_named(old, new, cause):
    with pytest.raises(dialogue.SpecError, match=cause):
        spec(POLL.replace(old, new))
