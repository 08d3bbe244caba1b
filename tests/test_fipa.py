"""The FIPA specs against JADE's runs and DFKI's state machines, and what they keep from a bidder."""

import csv
from collections import Counter
from xml.etree import ElementTree

import pytest

import dialogue
from dialogue.hosts import Conversation
from dialogue.language.loading import library
from tests.helpers import ROOT, move, play

DATA = ROOT.parent / "shared" / "data"
JADE = DATA / "jade"
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="the third-party data in ../shared/data is absent")

LATE = {"query_if_late", "request_late", "subscribe_late", "cnet_late_propose"}
UNFINISHED = {"cnet_late_propose"}
MACHINES = {
    "brokering": "fipa-brokering",
    "contractNet": "fipa-contract-net",
    "dutchAuction": "fipa-auction-dutch",
    "iteratedContractNet": "fipa-iterated-contract-net",
    "query": "fipa-query",
    "request-when": "fipa-request-when",
    "request": "fipa-request",
    "subscribe": "fipa-subscribe",
}


@needs_data
@pytest.mark.parametrize("timed", [False, True], ids=["without times", "with times"])
def test_every_run_of_jade_gets_its_verdict(timed):
    with open(JADE / "expected.tsv", encoding="utf-8") as file:
        rows = {row["run"]: row for row in csv.DictReader(file, delimiter="\t")}
    assert set(rows) == {path.stem for path in JADE.glob("*.acl")}
    reports = {
        run: dialogue.check(JADE / f"{run}.acl", times=[JADE / f"{run}.times.tsv"] * timed) for run in rows
    }
    for run, report in reports.items():
        illegal = [str(each.move) for each in report.violations if not each.late]
        expected = int(rows[run]["messages"]), rows[run]["illegal_message"].split(), []
        assert (report.moves, illegal, report.not_checked) == expected, run
    late = {run for run, report in reports.items() if any(each.late for each in report.violations)}
    assert late == (LATE if timed else set())
    assert {run for run, report in reports.items() if report.unfinished} == UNFINISHED


def complete_paths(states, state, visits):
    """Those that enter no state more than three times, so each loop is taken up to twice."""
    if states[state].get("final") == "yes":
        yield []
    for step in states[state].findall("transition"):
        if visits[target := step.get("target")] < 3:
            for rest in complete_paths(states, target, visits + Counter([target])):
                yield [step, *rest]


@needs_data
@pytest.mark.parametrize(("machine", "name"), MACHINES.items())
def test_every_complete_path_of_a_dfki_machine_is_legal_and_complete(machine, name):
    root = ElementTree.parse(DATA / "fipa-machines" / f"rock_{machine}.scxml").getroot()
    paths = list(complete_paths({each.get("id"): each for each in root}, root.get("initial"), Counter()))
    protocol = dialogue.load(name)
    assert len(paths) >= 3
    for path in paths:
        # The machines have no content, so each message is given a lower price than the last.
        moves = [
            move(step.get("performative"), step.get("from"), to=step.get("to"))
            | ({"content": f"((price {100 - n}))"} if step.get("performative") == "cfp" else {})
            for n, step in enumerate(path)
        ]
        assert play(protocol.referee(), *moves).status == "complete", moves


WITH_PARTS = sorted({*MACHINES.values(), "fipa-propose", "fipa-recruiting", "fipa-auction-english"})
CANCEL, FAILURE = move("cancel", "ann", to="bob"), move("failure", "bob", to="ann")
SHARED_ACTS = {"cancel", "failure", "not-understood"}


def messages(protocol, speaker, to):
    acts = [act for act in protocol.rules.locutions if act not in SHARED_ACTS]
    return [move(act, speaker, to=to, content="((price 5))") for act in acts]


def position(referee):
    return frozenset(referee.store("phase")), frozenset(referee.store("answer")), referee.status


def histories(protocol):
    """One legal history for each state of bob's part."""
    found, waiting = {}, [[]]
    while waiting:
        history = waiting.pop(0)
        for message in messages(protocol, "ann", "bob") + messages(protocol, "bob", "ann"):
            referee = play(protocol.referee(roles={"initiator": "ann"}), *history)
            if referee.submit(message).ok and position(referee) not in found:
                found[position(referee)] = [*history, message]
                waiting.append([*history, message])
    return list(found.values())


@pytest.mark.parametrize("name", WITH_PARTS)
def test_a_cancel_that_fails_changes_nothing_whatever_message_crosses_it(name):
    protocol = dialogue.load(name)
    crossings = 0
    for history in histories(protocol):
        if not play(protocol.referee(), *history).check(CANCEL).ok:
            continue
        resumed = play(protocol.referee(), *history, CANCEL, FAILURE)
        assert position(resumed) == position(play(protocol.referee(), *history)), history
        for message in messages(protocol, "bob", "ann"):
            plain = play(protocol.referee(), *history)
            crossed = play(protocol.referee(), *history, CANCEL)
            is_legal = plain.submit(message).ok
            if message["locution"] == "inform":  # It reads as the cancel's answer, unless another follows.
                assert play(crossed, message).check(FAILURE).ok == is_legal, history
                continue
            assert crossed.submit(message).ok == is_legal, (history, message)
            if is_legal:
                crossings += 1
                assert position(play(crossed, FAILURE)) == position(plain), (history, message)
    assert crossings


@pytest.mark.parametrize("reply_to", ["cat", ["eve", "cat"]], ids=["one", "several"])
@pytest.mark.parametrize("name", WITH_PARTS)
def test_a_reply_goes_to_a_third_agent_only_if_that_is_the_reply_to(name, reply_to):
    protocol = dialogue.load(name)
    for history in histories(protocol):
        plain = play(protocol.referee(), *history)
        redirected = [
            each | {"replies-to": reply_to} if each["speaker"] == "ann" else each | {"to": "cat"}
            for each in history
        ]
        referee = play(protocol.referee(), *redirected)
        assert position(referee) == position(plain), history
        assert not any(referee.check(each).ok for each in messages(protocol, "bob", "dan"))
        assert not any(plain.check(each).ok for each in messages(protocol, "bob", "cat"))


def test_several_notifications_may_cross_the_cancel_of_a_subscription():
    news = move("inform", "bob", to="ann")
    referee = play(dialogue.load("fipa-subscribe").referee(), move("subscribe", "ann", to="bob"), CANCEL)
    assert [referee.submit(news).rule for _ in range(5)] == [None] * 5
    assert set(referee.store("phase")) == {("bob", "cancelled")}
    assert referee.status == "complete"


def test_no_notification_follows_a_refusal_that_crossed_the_cancel():
    answer = move("inform", "bob", to="ann")
    moves = [move("subscribe", "ann", to="bob"), CANCEL, move("refuse", "bob", to="ann"), answer]
    assert play(dialogue.load("fipa-subscribe").referee(), *moves).check(answer).rule == "crossing"


def test_a_cancel_does_not_put_off_the_deadline_of_a_call():
    call = move("cfp", "ann", to="bob", time=0, reply_by=10)
    moves = [call, CANCEL | {"time": 1}, FAILURE | {"time": 2}, move("propose", "bob", time=11)]
    referee = play(dialogue.load("fipa-contract-net").referee(), *moves)
    assert referee.check(move("accept-proposal", "ann", to="bob", time=12)).rule == "in-time"


def everything_shown(conversation, agent):
    attempts = [
        move(locution, agent, to=to, price=price)
        for locution in conversation.protocol.rules.locutions
        for to in ("chair", "rival")
        for price in (5, 50)
    ]
    return {
        "state": conversation.state(agent),
        "events": [(each.kind, each.data) for each in conversation.events(agent)],
        "legal moves": list(map(str, conversation.legal_moves(agent))),
        "briefing": conversation.briefing(agent),
        "refusals": [conversation.check(each) for each in attempts],
    }


def to_rival(locution, **fields):
    return move(locution, "chair", to="rival", **fields)


BID, ACCEPT = move("propose", "rival", content="((price 77))"), to_rival("accept-proposal")
AWARD = [to_rival("cfp"), BID, ACCEPT, move("inform", "rival")]
SALE = [to_rival("inform"), to_rival("cfp", price=20), BID, ACCEPT]
RIVALS_PART = {
    "fipa-contract-net": AWARD,
    "fipa-iterated-contract-net": [to_rival("cfp"), BID, *AWARD],
    "fipa-auction-dutch": [*SALE, to_rival("cfp", price=10), to_rival("inform")],
    "fipa-auction-english": [*SALE, to_rival("cfp", price=30), to_rival("inform"), to_rival("request")],
}


@pytest.mark.parametrize("has_bid", [False, True])
@pytest.mark.parametrize("name", RIVALS_PART)
def test_nothing_that_a_bidder_is_shown_changes_with_a_rivals_part(name, has_bid):
    conversation = Conversation(name, roles={"initiator": "chair"}, clock=lambda: 0.0)
    own = [move("inform", "chair", to="bidder")] * ("auction" in name)
    own += [move("cfp", "chair", to="bidder", content="20"), *[move("propose", "bidder")] * has_bid]
    play(conversation, *own)
    before = everything_shown(conversation, "bidder")
    assert len(conversation.moves("bidder")) == len(own)
    for each in RIVALS_PART[name]:
        chairs = conversation.state("chair")
        play(conversation, each)
        assert conversation.state("chair") != chairs
        assert everything_shown(conversation, "bidder") == before, each


def test_the_english_auction_terminates_whatever_its_highest_price():
    text = library.bundled()["fipa-auction-english"].read_text(encoding="utf-8")
    protocol = dialogue.loads(text.replace("highest-price: Int = 1000000000000", "highest-price: Int"))
    with pytest.raises(dialogue.DialogueError, match="highest-price"):
        protocol.referee()  # so the bound is open
    result = protocol.verify(only=["terminates"], way="proof", timeout=600)  # for a slow or busy machine
    assert result["terminates"].verdict == "proved"


def test_a_reply_without_an_id_finds_its_request_however_long_ago(tmp_path):
    asking = "(request :sender a :receiver b :protocol fipa-request :conversation-id c{0} :reply-with r{0})\n"
    log = tmp_path / "long.acl"
    log.write_text(
        "".join(map(asking.format, range(8000))) + "(inform :sender b :receiver a :in-reply-to r0)"
    )
    report = dialogue.check(log)
    assert (report.conversations, report.outcomes["done"], report.not_checked) == (8000, 1, [])
