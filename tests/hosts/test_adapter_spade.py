import asyncio
import subprocess
import sys
from types import SimpleNamespace

import pytest
from spade.agent import Agent
from spade.container import Container
from spade.message import Message

from dialogue import DialogueError, loads
from dialogue.hosts import Conversations
from dialogue.hosts.adapters.spade import Platform, RefereedAgent
from tests.helpers import ROOT
from tests.hosts.specs import LEAKING, Clock


@pytest.fixture
def world():
    """SPADE changes the process's kind of event loop."""
    policy = asyncio.get_event_loop_policy()
    Container().reset()
    broken, sent, clock = [], [], Clock()
    platform = Platform(
        on_violation=lambda _, verdict: broken.append(verdict.rule), conversations=Conversations(clock=clock)
    )
    agents = {name: RefereedAgent(f"{name}@lab", "", platform=platform) for name in "ab"}
    agents["outsider"] = Agent("outsider@lab", "")

    def delivered(sender, to, act, thread="t", **metadata):
        metadata = {"performative": act, "protocol": "fipa-request"} | metadata
        message = Message(f"{to}@lab", f"{sender}@lab", "work", thread, metadata)
        return send(message)

    def send(message):
        sent.append(message)
        sender, receiver = agents[message.sender.node], agents[message.to.node]
        before = receiver.traces.len()
        Container().loop.run_until_complete(sender.container.send(message, None))
        return receiver.traces.len() > before

    def replied(act, **metadata):
        reply = sent[-1].make_reply()
        for name, value in {"performative": act, **metadata}.items():
            reply.set_metadata(name, value)
        return send(reply)

    yield SimpleNamespace(delivered=delivered, replied=replied, broken=broken, clock=clock, platform=platform)
    Container().loop.close()
    asyncio.set_event_loop_policy(policy)


@pytest.mark.parametrize(("client", "server"), [("a", "b"), ("a", "outsider"), ("outsider", "a")])
def test_each_message_is_judged_once_whichever_side_is_refereed(world, client, server):
    said = [(server, client, "inform"), (client, server, "request"), (client, server, "request")]
    said += [(server, client, "agree"), (server, client, "inform")]
    assert [world.delivered(*each) for each in said] == [False, True, False, True, True]
    assert world.broken == ["role", "flow"]
    assert world.platform.conversations["t"].state()["outcome"] == "done"


def test_a_late_answer_is_delivered_and_reported(world):
    assert world.delivered("a", "b", "request", **{"reply-by": "+00000000T000010000"})
    world.clock.now += 11
    assert (world.delivered("b", "a", "inform"), world.broken) == (True, ["reply-by"])


def test_other_traffic_passes_with_a_warning_but_not_inside_a_conversation(world, caplog):
    assert world.delivered("a", "b", "inform", protocol="chat")
    assert "not checked" in caplog.text
    assert not world.delivered("a", "b", "request", thread=None)
    assert not world.delivered("a", "b", "request", **{"reply-by": "20241301T000000000Z"})
    assert world.delivered("a", "b", "request")
    assert not world.delivered("a", "b", "inform", protocol="chat")


def test_the_example_runs_without_a_server():
    done = subprocess.run(
        [sys.executable, ROOT / "examples" / "with_spade.py"], capture_output=True, text=True
    )
    assert "refused: server@localhost cannot agree now" in done.stdout
    assert done.stdout.endswith("hears agree\nthe client hears inform\noutcome: done\n"), done.stderr


def test_a_message_to_an_address_with_a_resource_is_judged_once(world):
    sender, desk = (RefereedAgent(jid, "", platform=world.platform) for jid in ("c@lab", "d@lab/desk"))
    metadata = {"performative": "request", "protocol": "fipa-request"}
    message = Message("d@lab/desk", "c@lab", "work", "t", metadata)
    Container().loop.run_until_complete(sender.container.send(message, None))
    assert (desk.traces.len(), world.broken) == (1, [])


NET = {"protocol": "fipa-contract-net"}
SOON = "+00000000T000010000"


@pytest.mark.parametrize("thread", ["t", None])
@pytest.mark.parametrize(("manager", "bidder"), [("a", "b"), ("a", "outsider"), ("outsider", "a")])
def test_a_reply_does_not_inherit_the_deadline_that_it_meets(world, manager, bidder, thread):
    assert world.delivered(manager, bidder, "cfp", thread, **NET, **{"reply-by": SOON, "reply-with": "t"})
    for act in "propose", "accept-proposal", "inform":
        assert world.replied(act)
        world.clock.now += 60
    assert world.broken == []
    assert len(world.platform.conversations["t"].moves()) == 4


def test_a_reply_can_set_a_deadline_of_its_own(world):
    assert world.delivered("a", "b", "cfp", **NET, **{"reply-by": SOON})
    assert world.replied("propose", **{"reply-by": SOON})
    world.clock.now += 60
    assert (world.replied("accept-proposal"), world.broken) == (True, ["reply-by"])


def test_without_a_thread_each_label_leads_to_its_conversation_and_may_be_used_again(world):
    said = [
        ("a", "b", "cfp", {"reply-with": "k1"}),
        ("b", "a", "propose", {"reply-with": "k2", "in-reply-to": "k1"}),
        ("a", "b", "accept-proposal", {"reply-with": "k3", "in-reply-to": "k2"}),
        ("b", "a", "inform", {"in-reply-to": "k3"}),
    ]
    other = [("outsider" if s == "a" else s, "outsider" if to == "a" else to, *rest) for s, to, *rest in said]
    for sender, to, act, labels in (each for pair in zip(said, other, strict=True) for each in pair):
        assert world.delivered(sender, to, act, None, **NET, **labels), (sender, act)
    assert [len(world.platform.conversations[id].moves()) for id in ("k1", "k1 (2)")] == [4, 4]


def test_a_leaking_spec_begins_no_conversation_but_a_stored_one_goes_on():
    def said(claim, thread):
        return Message("b@lab", "a@lab", "", thread, {"performative": "assert", "claim": claim})

    leaking, meant = loads(LEAKING), loads(f"{LEAKING}disclose assert through said")
    with pytest.raises(DialogueError, match="disclose assert through said"):
        Platform(leaking)

    before, after = Platform(meant), Platform()
    assert before.admits(said("p", "t"))
    stored = after.conversations.restore(leaking, before.conversations["t"].snapshot())
    assert after.admits(said("q", "t"))
    assert stored.state()["stores"] == {"said": [["p"], ["q"]]}
