import asyncio
import gc
import json
import random
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from pathlib import Path

import pytest

import dialogue
from dialogue.hosts import Conversation, Conversations, Limits
from tests.helpers import move, play, spec
from tests.hosts.specs import INVOICE, SEALED, Clock

HAGGLE = [
    move("cfp", "a"),
    move("propose", "b", price=5),
    move("accept", "a", price=5),
    move("inform", "b"),
]
FAIR = {"fair": lambda amount: amount < 100}


def kinds(conversation, viewer=None):
    return [event.kind for event in conversation.events(viewer)]


def test_of_many_threads_that_make_the_same_move_exactly_one_wins():
    before = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        conversation, heard = Conversation("fatio"), []
        conversation.listen(heard.append)
        moves = [move("assert", "a", claim=f"c{n // 8}") for n in range(1600)]
        with ThreadPoolExecutor(8) as pool:
            accepted = sum(verdict.ok for verdict in pool.map(conversation.submit, moves))
    finally:
        sys.setswitchinterval(before)
    assert accepted == len(conversation.moves()) == 200
    assert heard == conversation.events()


def test_a_repeated_id_gets_the_first_verdict_however_the_move_is_spelt():
    conversation = Conversation("fatio")
    early = move("question", "b", to="a", claim="r", id=1)
    refusal = conversation.submit(early)
    assert refusal.rule == "CR2"
    assert conversation.submit(move("assert", "a", claim="r", id=1)).ok
    assert conversation.submit({"Sender": " a", "performative": "ASSERT", "Claim": "r ", "ID": "1"}).ok
    assert conversation.submit(early) == refusal
    assert conversation.submit(move("assert", "a", claim="s", id=1)).rule == "id"
    assert conversation.submit(move("assert", "a", claim="r", id=1, note="new")).rule == "id"
    assert len(conversation.moves()) == 1


@pytest.mark.parametrize("field", ["speaker", "Sender", " SPEAKER "])
def test_the_host_says_who_speaks(field):
    conversation = Conversation("fatio")
    assert conversation.submit({field: "b", "locution": "assert", "claim": "r"}, "a").rule == "speaker"
    assert conversation.submit(move("assert", "a", claim="r") | {"sender": "b"}, "a").rule == "speaker"
    assert conversation.submit({"locution": "assert", "claim": "r"}, "a").ok
    assert [each["speaker"] for each in conversation.moves()] == ["a"]


@pytest.mark.parametrize(
    "bad", [None, [], {}, move("assert", "a", claim=object()), move("assert", "a", claim="r", id=[1])]
)
def test_what_is_no_move_breaks_form(bad):
    assert Conversation("fatio").submit(bad).rule == "form"


def test_python_values_are_kept_as_json():
    conversation = Conversation(spec("locution plan(at: Time, guests: Set[Agent])"))
    assert conversation.submit(move("plan", "a", at=datetime(2030, 1, 2), guests={"c", "b"})).ok
    (kept,) = conversation.moves()
    assert (kept["at"], kept["guests"]) == ("2030-01-02T00:00:00Z", ["b", "c"])


def test_deadlines_run_on_the_hosts_clock_and_not_the_speakers():
    room, heard = Conversations(clock=(clock := Clock())), []
    room.listen(heard.append)
    conversation = play(room.start(dialogue.loads(INVOICE), hosts=FAIR), move("bill", "a", to="b", amount=5))
    clock.now += 30
    room.tick()
    assert [event.kind for event in heard] == ["move", "owed"]
    clock.now += 1
    room.tick()
    room.tick()
    assert [event.kind for event in heard] == ["move", "owed", "overdue"]
    clock.now -= 20
    verdict = conversation.submit(move("transfer", "b", amount=5, time=clock.now - 10))
    assert (verdict.ok, verdict.late, verdict.rule) == (True, True, "prompt")
    assert [event.kind for event in heard[3:]] == ["move", "settled"]


def test_only_a_debtor_can_forfeit():
    conversation = play(Conversation("fatio"), move("assert", "a", claim="r"))
    play(conversation, move("challenge", "b", to="a", claim="r"))
    with pytest.raises(dialogue.DialogueError, match="owes nothing"):
        conversation.forfeit("b")
    conversation.forfeit("a")
    assert conversation.events()[-1].data == {"outcome": "forfeit", "details": {"debtor": "a"}}
    assert conversation.submit(move("retract", "a", claim="r")).rule == "ended"
    assert (conversation.state()["status"], conversation.legal_moves("a")) == ("over", [])


def test_ended_and_idle_conversations_are_let_go_and_late_moves_refused():
    room = Conversations(clock=(clock := Clock()), limits=Limits(ended=2, idle=60))
    ended = [weakref.ref(play(room.start("haggle", id=f"e{n}"), *HAGGLE)) for n in range(300)]
    idle = [weakref.ref(room.start("haggle", id=f"i{n}")) for n in range(5)]
    busy = room.start("fatio")
    clock.now += 59
    play(busy, move("assert", "a", claim="r"))
    clock.now += 2
    assert {room.submit(id, HAGGLE[0]).rule for id in ("e0", "e299", "i0", "i4", "never")} == {"ended"}
    gc.collect()
    assert sum(each() is not None for each in ended + idle) == 2
    assert room.open == [busy]
    assert room["i4"].state()["outcome"] == "abandoned"
    assert len(room._alarms) < 200


def test_a_conversation_that_waits_for_a_deadline_is_not_idle():
    room = Conversations(clock=(clock := Clock()), limits=Limits(idle=10))
    conversation = play(room.start(dialogue.loads(INVOICE), hosts=FAIR), move("bill", "a", to="b", amount=5))
    seen = []
    for _ in range(4):
        clock.now += 11
        room.tick()
        seen.append(kinds(conversation)[-1])
    assert seen == ["owed", "owed", "overdue", "ended"]


def test_the_caps_hold_and_one_participant_cannot_use_up_anothers_refusals():
    conversation = Conversation("fatio", ["a", "b"], limits=Limits(moves=2, refusals=3, move_size=200))
    for n in range(50):
        assert not conversation.submit(move("retract", "a", claim="r", id=n))
        assert not conversation.submit(move("retract", f"stranger{n}", claim="r", id=n))
    assert not conversation.submit(move("retract", "b", claim="r"))
    assert len(conversation.entries) == 7
    assert conversation.submit(move("assert", "a", claim="r" * 200)).rule == "limit"
    play(conversation, move("assert", "a", claim="r", id="x"), move("assert", "a", claim="s"))
    assert conversation.submit(move("assert", "a", claim="t")).rule == "limit"
    assert conversation.submit(move("assert", "a", claim="r", id="x")).ok
    room = Conversations(limits=Limits(open=1))
    room.start("fatio")
    with pytest.raises(dialogue.DialogueError, match="at most 1 conv"):
        room.start("fatio")


def test_a_listener_may_move_or_fail_and_the_others_hear_all_in_order(caplog):
    conversation, heard = Conversation("fatio"), []
    conversation.listen(lambda event: 1 / 0)
    conversation.listen(lambda e: e.kind == "owed" and conversation.submit(move("retract", "a", claim="r")))
    conversation.listen(heard.append)
    play(conversation, move("assert", "a", claim="r"), move("question", "b", to="a", claim="r"))
    assert [event.kind for event in heard] == ["move", "move", "owed", "move", "settled"]
    assert "a listener failed" in caplog.text


def test_a_task_follows_the_moves_that_threads_make():
    async def main():
        conversation = Conversation("haggle")

        async def follow():
            return [event.kind async for event in conversation.follow("a")]

        follower = asyncio.create_task(follow())
        for each in HAGGLE:
            await asyncio.to_thread(conversation.submit, each)
        return await asyncio.wait_for(follower, 30)

    assert asyncio.run(main()) == ["move"] * 4 + ["ended"]


def test_events_keep_step_with_what_is_owed():
    protocol = spec("""
        obligation owe(debtor: Agent, n: 0..3)
          met by pay(n)
          met by renew(n)
          met by clear
        locution lend(to: Agent, n: 0..3)
          oblige owe(to, n)
          oblige owe(speaker, 0)
        locution renew(n: 0..3)
          oblige owe(speaker, n)
        locution pay(n: 0..3)
        locution clear
    """)
    conversation, rng, owed = Conversation(protocol), random.Random(1), []
    conversation.listen(lambda e: {"owed": owed.append, "settled": owed.remove}.get(e.kind, id)(e.data))
    for _ in range(500):
        locution = rng.choice(["lend", "lend", "renew", "pay", "clear"])
        play(conversation, move(locution, rng.choice("ab"), to=rng.choice("ab"), n=rng.randrange(4)))
        assert owed == conversation.state()["obligations"]


def test_a_rival_sees_the_same_whether_or_not_a_sealed_bid_was_made():
    def seen(*bids):
        conversation = Conversation(
            dialogue.loads(SEALED),
            ["boss", "a", "b", "c"],
            roles={"auctioneer": "boss"},
            id="x",
            clock=Clock(),
        )
        for bidder, amount in (*bids, ("c", 900)):
            play(conversation, move("bid", bidder, amount=amount))
            yield view(conversation) if bidder == "c" else None
            play(conversation, move("receive", "boss", to=bidder))
        for each in (move("award", "boss", to="c"), move("settle", "c")):
            yield view(play(conversation, each))

    def view(conversation):
        asked = (conversation.state, conversation.events, conversation.briefing, conversation.tools)
        return [ask("b") for ask in (*asked, conversation.move_schema)], conversation.check(
            move("settle", "b")
        )

    views = list(seen())
    assert views == list(seen(("a", 777)))[1:]
    assert "900" not in str(views)


def test_a_snapshot_restores_without_asking_the_host_again(fatio):
    invoice, clock = dialogue.loads(INVOICE), Clock()
    conversation = play(
        Conversation(invoice, hosts=FAIR, clock=clock), move("bill", "a", to="b", amount=5, id=1)
    )
    refusal = conversation.submit(move("bill", "a", to="b", amount=500, id=2))
    clock.now += 60
    conversation.submit(move("transfer", "b", amount=5))
    saved = json.loads(json.dumps(conversation.snapshot()))
    again = Conversation.restore(invoice, saved, hosts={"fair": lambda amount: amount > 100})
    assert (again.events(), again.state()) == (conversation.events(), conversation.state())
    assert again.submit(move("bill", "a", to="b", amount=500, id=2)) == refusal
    with pytest.raises(dialogue.DialogueError, match="under other rules"):
        Conversation.restore(fatio, saved)
    with pytest.raises(dialogue.DialogueError, match="format 2"):
        Conversation.restore(invoice, saved | {"format": 2}, hosts=FAIR)


def test_a_stored_snapshot_still_opens():
    saved = json.loads(Path(__file__).with_name("conversation-format-1.json").read_text())
    conversation = Conversation.restore(dialogue.loads(INVOICE), saved, hosts=FAIR)
    assert kinds(conversation) == ["move", "owed", "overdue", "ended"]
    assert conversation.submit(move("bill", "a", to="b", amount=500, id=2)).rule == "fairness"


def test_a_journal_that_fails_leaves_the_conversation_as_it_was():
    conversation = Conversation("fatio")
    conversation.journal = lambda number, entry: 1 / 0
    with pytest.raises(ZeroDivisionError):
        conversation.submit(move("assert", "a", claim="r", id=1))
    assert (conversation.events(), conversation.state()["stores"]["DOS"]) == ([], [])


def test_a_host_predicate_cannot_move_in_the_middle_of_a_move():
    hosts = {"fair": lambda amount: conversation.submit(move("transfer", "b", amount=1)).ok}
    conversation = Conversation(dialogue.loads(INVOICE), hosts=hosts)
    assert conversation.submit(move("bill", "a", to="b", amount=5)).rule == "fairness"
    assert conversation.moves() == []


def test_no_rival_can_take_a_role_that_sees_secrets():
    with pytest.raises(dialogue.DialogueError, match="name an agent for auctioneer"):
        Conversation(dialogue.loads(SEALED), ["boss", "a", "b"])


def test_a_move_whose_host_predicate_failed_can_be_sent_again_with_its_id():
    answers = [True, "down"]
    conversation = Conversation(dialogue.loads(INVOICE), hosts={"fair": lambda amount: answers.pop()})
    bill = move("bill", "a", to="b", amount=5, id=1)
    assert [conversation.submit(bill).ok for _ in range(3)] == [False, True, True]
    assert Conversation.restore(conversation.protocol, conversation.snapshot(), hosts=FAIR).submit(bill).ok
    assert len(conversation.moves()) == 1


def test_half_a_surrogate_pair_is_refused_wherever_it_hides():
    conversation = Conversation(spec("locution note(data: Json)"))
    assert conversation.submit(move("note", "a", data='["\\ud800"]')).rule == "form"


def test_the_news_of_a_settled_debt_goes_to_those_who_may_see_it_then():
    protocol = spec("""
        var auditor: Agent
        obligation pay(debtor: Agent)
          seen by auditor
          met by transfer
        locution appoint(to: Agent)
          set auditor = to
        locution bill(to: Agent)
          oblige pay(to)
        locution transfer
        disclose pay through bill
    """)
    conversation = play(Conversation(protocol), move("appoint", "a", to="x"), move("bill", "a", to="b"))
    play(conversation, move("appoint", "a", to="y"), move("transfer", "b"))
    told = [[kind for kind in kinds(conversation, each) if kind != "move"] for each in "xy"]
    assert told == [["owed"], ["settled"]]


def test_a_full_conversation_offers_no_move():
    conversation = play(Conversation("fatio", limits=Limits(moves=1)), move("assert", "a", claim="r"))
    assert conversation.legal_moves("a") == conversation.tools("a") == []
    assert "at most 1 moves" in conversation.briefing("a")


def test_a_listener_can_start_the_next_conversation_in_the_place_of_one_that_ended():
    room = Conversations(limits=Limits(open=1))
    room.listen(lambda event: event.kind == "ended" and room.start("fatio", id=8))
    room.start("fatio", id=7).close()
    assert room.submit(8, move("assert", "a", claim="r")).ok
    assert room.open == [room[" 8"]]


async def unawaited(event):
    pass


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (lambda: Conversation("fatio").listen(unawaited), "follow"),
        (lambda: Conversations().listen(unawaited), "follow"),
        (lambda: Conversation("fatio").close(when=datetime(2030, 1, 1)), "JSON"),
        (lambda: Limits(idle=None), "must be a number"),
        (
            lambda: Conversation.restore(
                "fatio",
                Conversation("fatio").snapshot() | {"entries": [{"kind": "move", "time": 1, "data": "["}]},
            ),
            "entry 1 is damaged",
        ),
    ],
)
def test_a_hosts_mistake_is_named(mistake, cause):
    with pytest.raises(dialogue.DialogueError, match=cause):
        mistake()


@pytest.mark.parametrize("start", [Conversation, Conversations().start])
def test_a_wrong_keyword_is_refused_with_the_near_ones(start):
    with pytest.raises(TypeError, match=r"argument 'role'; did you mean roles\?"):
        start("haggle", role={"buyer": "a"})
    with pytest.raises(TypeError, match=r"argument 'zzz'; it takes protocol, participants, id, .*hosts"):
        start("haggle", zzz=1)
