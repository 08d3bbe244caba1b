"""What a spec keeps private is shown to others only where the spec says so."""

import re
from pathlib import Path

import pytest

import dialogue
from dialogue.hosts import Conversation, Conversations
from dialogue.hosts.privacy import require_no_leaks
from dialogue.hosts.service.conversations import StoredConversations
from dialogue.hosts.service.journal import Journal
from tests.helpers import move, play

HEAD = "protocol sample\nroles chair\nlocution begin by chair\n"
LIMIT = "parameter limit: Int = 5 seen by chair\n"
BIDS = "store bids(bidder: Agent, amount: Int) seen by bidder, chair\n"
BID = "locution bid(amount: Int)\n  seen by chair\n"
SEALED = f"{BIDS}{BID}  add bids(speaker, amount)\n"
PAY = "obligation pay(debtor: Agent)\n  met by settle\n"
BILL = "locution settle\nlocution bill(to: Agent)\n  oblige pay(to)\n"
FINE = (
    "obligation pay(debtor: Agent, amount: Int)\n  seen by debtor, chair\n  met by settle(amount)\n{}\n"
    "locution settle(amount: Int)\n  seen by chair\n"
    "locution fine(to: Agent, amount: Int) by chair\n  seen by to\n  oblige pay(to, amount){}\n"
)
DONE = "var done: Bool\nextend begin\n  set done = true\nend up when done"
PURSE = f"{LIMIT}var left: 0.. = 9 seen by chair\n{BID}  set left = limit - amount\n"
VOTES = "locution yes\n  seen by chair\nlocution no\n  seen by chair\n"

LEAKS = {
    "a public move fills a private store": (
        f"{BIDS}locution bid(amount: Int)\n  add bids(speaker, amount)",
        "bids through bid",
    ),
    "a public move sets a private variable": (
        "var best: Int seen by chair\nlocution bid(amount: Int)\n  set best = amount",
        "best through bid",
    ),
    "a public move stores its field beside a secret": (
        f"{LIMIT}store log(a: Int, b: Int) seen by chair\nlocution bid(n: Int)\n  add log(n, limit)",
        "log through bid",
    ),
    "a private move fills a public store": (
        f"store bids(amount: Int)\n{BID}  add bids(amount)",
        "bid through bids",
    ),
    "a private move fills a store that a rival sees": (
        f"roles rival\nstore bids(amount: Int) seen by rival\n{BID}  add bids(amount)",
        "bid through bids",
    ),
    "a private move fills another's row": (
        f"{BIDS}locution bid(to: Agent, amount: Int)\n  seen by chair\n  add bids(to, amount)",
        "bid through bids",
    ),
    "a private move decides an effect": (
        f"var high: Bool\n{BID}  set high = true if amount > 9",
        "bid through high",
    ),
    "a private move is counted": (
        f"var ayes: Int\n{VOTES}extend yes\n  set ayes = ayes + 1",
        "yes through ayes",
    ),
    "a private move meets a public debt": (
        f"{PAY}{BILL}extend settle\n  seen by chair",
        "settle through pay",
    ),
    "a private move opens a public debt": (f"{PAY}{BILL}extend bill\n  seen by to", "bill through pay"),
    "private moves lead to different states": (
        f"{VOTES}flow\n  asked -> passed anyone: yes\n  asked -> asked anyone: no",
        "yes through phase",
    ),
    "a private move chooses the state": (
        f"{BID}  set phase = high if amount > 9\nflow\n  high, low -> low anyone: bid",
        "bid through phase",
    ),
    "a private move opens a dialogue": (f"embed deal: haggle\n{BID}  open deal", None),
    "a parameter is copied": (f"{LIMIT}var n: Int\nlocution peek\n  set n = limit", "limit through n"),
    "a definition hides the copy": (
        f"{LIMIT}var n: Int\ndef twice = 2 * limit\nlocution peek\n  set n = twice",
        "limit through n",
    ),
    "a parameter decides an effect": (
        f"{LIMIT}var hit: Bool\nlocution guess(n: Int)\n  set hit = true if n == limit",
        "limit through hit",
    ),
    "a fact is copied": (
        "fact deck(card: Int) seen by nobody\nstore table(card: Int)\n"
        "locution deal\n  add table(c) for c: deck(c)",
        "deck through table",
    ),
    "a store is counted": (
        f"{SEALED}var n: Int\nlocution tally\n  set n = count(bids(_, _))",
        "bids through n",
    ),
    "a store decides a removal": (
        f"{SEALED}store waiting(agent: Agent)\nlocution sift\n  remove waiting(a) for a: bids(a, 1)",
        "bids through waiting",
    ),
    "one agent's row is copied to another's": (
        f"{SEALED}locution peek\n  seen by chair\n  add bids(speaker, n) for n: bids(_, n)",
        "bids through bids",
    ),
    "a store decides whether a debt is met": (
        f"{SEALED}obligation pay(debtor: Agent)\n  met by settle if bids(speaker, 1)\n{BILL}",
        "bids through pay",
    ),
    "a variable starts from a parameter": (f"{LIMIT}var left: Int = limit", "limit through left"),
    "a parameter defaults to another": (f"{LIMIT}parameter most: Int = limit + 1", "limit through most"),
    "a deadline": (
        f"parameter grace: Duration = 5 s seen by chair\n{PAY}  prompt: within grace\n{BILL}",
        "grace through pay",
    ),
    "a timing's condition": (f"{LIMIT}{PAY}  prompt: at once if limit > 3\n{BILL}", "limit through pay"),
    "the id of a private move": (
        f"store sent(move: Move) seen by chair\n{BID}  add sent(id)",
        "bid through id",
    ),
    "a value that does not fit": (PURSE, "limit through bid"),
    "a guard that tests something else": (f"{PURSE}  funded: limit > 0", "limit through bid"),
    "a guard that is too weak": (f"{PURSE}  enough: amount <= limit + 1", "limit through bid"),
    "a guard about another row": (
        "fact funds(n: Int) seen by chair\nstore rest(n: 0..) seen by chair\n"
        f"{BID}  some: exists n: funds(n) and amount <= n\n  add rest(n - amount) for n: funds(n)",
        "funds through bid",
    ),
    "a count that may overflow": (f"var n: 0..3 seen by chair\n{BID}  set n = n + 1", "n through bid"),
    "a private value makes a debt urgent": (
        FINE.format("  prompt: at once if amount > 9", ""),
        "fine through pay",
    ),
    "a parameter makes a private debt urgent": (
        LIMIT + "obligation pay(debtor: Role)\n  seen by chair\n  met by begin\n  now: at once if limit > 9",
        "limit through pay",
    ),
    "a private value holds up the end": (FINE.format("", " if amount > 9") + DONE, "fine through pay"),
    "an ending": (f"{SEALED}end rich when bids(_, 100)", "bids through outcome"),
    "an embedded dialogue's private state": (
        "embed ask: kqml-ask\nvar busy: Bool\nlocution look\n  set busy = ask-answer(_, _, _)",
        "ask-answer through busy",
    ),
}

SOUND = {
    "a sealed bid": SEALED,
    "a guard": f"{SEALED}locution award(to: Agent) by chair\n  bidder: bids(to, _)",
    "an ending's detail": f"{LIMIT}var done: Bool\nextend begin\n  set done = true\nend up(limit) when done",
    "a guard that keeps a value within bounds": f"{PURSE}  enough: amount <= limit",
    "a guard that keeps a count within bounds": (
        f"var n: 0..3 seen by chair\n{BID}  room: n < 3\n  set n = n + 1"
    ),
    "bounds that the speaker can see": PURSE.replace("(amount: Int)", "(amount: Int) by chair"),
    "a private count": f"var n: 0.. seen by chair\n{BID}  set n = n + 1",
    "an effect that keeps a value within bounds": (
        f"var left: 0..9 = 9 seen by chair\n{BID}  set left = left - amount if amount > 0 and amount <= left"
    ),
    "a sum in another's row": (
        "store sums(owner: Agent, n: 0..) seen by chair\nlocution give(to: Agent, n: 1..)\n  seen by chair\n"
        "  add sums(to, m + n) for m: sums(to, m)"
    ),
    "a private debt that always comes first": FINE.format("  prompt: at once", "") + DONE,
    "a private debt that nobody else waits for": FINE.format("", " if amount > 9"),
    "a place to stop": f"{SEALED}stop when bids(_, _)",
    "a smaller audience": f"{SEALED}var best: Int seen by chair\nextend bid\n  set best = best + amount",
    "the speaker's role": f"{BIDS}locution note(to: Agent) by chair\n  seen by to\n  add bids(to, 1)",
    "a member of the audience": (
        "var jury: Set[Agent]\nstore told(agent: Agent) seen by agent\n"
        "locution tell(to: Agent)\n  seen by jury\n  juror: to in jury\n  add told(to)"
    ),
    "a deadline of those who know it": (
        f"parameter grace: Duration = 5 s seen by chair\n{PAY}  seen by chair\n  prompt: within grace\n{BILL}"
        "extend bill, settle\n  seen by chair"
    ),
    "a secret balance": f"{LIMIT}var left: Int = limit seen by chair\nlocution spend\n  set left = left - 1",
    "a private tally": f"{SEALED}var n: Int seen by chair\nlocution tally\n  set n = count(bids(_, _))",
    "a card that is played": f"{SEALED}locution show(amount: Int)\n  remove bids(speaker, amount)",
    "turns": f"roles other\nturns chair, other\n{VOTES}",
    "a flow that only moves on": f"{VOTES}flow\n  asked -> voted anyone: yes\n  asked -> voted anyone: no",
    "parts with public moves": (
        "var n: Int\nflow between chair and member\n  start -> asked chair: ask(to: Agent)\n"
        "  asked -> done member: answer(to: Agent)\n  done -> more member: answer  set n = n + 1"
    ),
    "a role that is told": (
        f"{BIDS}locution bid(amount: Int)\n  seen by nobody\n"
        "  add bids(speaker, amount)\ndisclose any to chair"
    ),
}


def lines_to_add(protocol):
    with pytest.raises(dialogue.DialogueError, match="cannot be hosted") as refusal:
        Conversation(protocol)
    return re.findall(r"(?m)^disclose .*", str(refusal.value))


@pytest.mark.parametrize(("text", "words"), LEAKS.values(), ids=LEAKS)
def test_a_leak_is_refused_until_the_spec_has_the_words_that_the_refusal_and_lint_give(text, words, write):
    leaking = dialogue.load(path := write("leak.dlg", HEAD + text))
    lines = lines_to_add(leaking)
    assert words is None or lines == [f"disclose {words}"]
    advice = " ".join(each.suggestion for each in dialogue.lint(path) if each.code == "private")
    assert sorted(re.findall("`(disclose .*?)`", advice)) == sorted(lines)

    meant = dialogue.loads("\n".join([HEAD + text, *lines]))
    require_no_leaks(meant)
    assert meant.rules.fingerprint == leaking.rules.fingerprint


@pytest.mark.parametrize("text", SOUND.values(), ids=SOUND)
def test_a_spec_that_keeps_its_secrets_is_hosted(text):
    protocol = dialogue.loads(HEAD + text)
    assert not Conversation(protocol, roles={role: role for role in protocol.rules.roles}).ended


def test_bundled_specs_and_those_built_on_them_are_hosted():
    built_on = Path(__file__).parent.parent.glob("stored/0.1.0/[egm]*.dlg")
    for name in (*dialogue.protocols(), *built_on):
        require_no_leaks(dialogue.load(name))


def test_leaks_and_disclosures_pass_to_specs_that_extend_or_embed(write):
    text = HEAD + LEAKS["a private move fills a public store"][0]
    child = write("child.dlg", "protocol child extends inner")
    outer = write("outer.dlg", "protocol outer\nembed sale: inner\nlocution sell\n  open sale")
    write("inner.dlg", text)
    assert lines_to_add(child) == ["disclose bid through bids"]
    assert lines_to_add(outer) == ["disclose sale-bid through sale-bids"]
    assert [each.line for each in dialogue.lint(child) if each.code == "private"] == [1]
    write("inner.dlg", f"{text}\ndisclose bid through bids")
    require_no_leaks(dialogue.load(child))
    require_no_leaks(dialogue.load(outer))


def test_a_disclosure_covers_only_what_it_names():
    text = f"{HEAD}var n: Int\nvar m: Int\n{BID}  set n = amount\n  set m = amount\ndisclose bid through n"
    assert lines_to_add(dialogue.loads(text)) == ["disclose bid through m"]
    with pytest.raises(dialogue.SpecError, match="no role called n"):
        dialogue.loads(f"{text}\ndisclose bid to n")
    with pytest.raises(dialogue.SpecError, match="Did you mean bid"):
        dialogue.loads(f"{text}\ndisclose bids through m")


def test_no_host_starts_a_leaking_spec_but_a_stored_conversation_opens(tmp_path):
    text = HEAD + LEAKS["a private move fills a public store"][0]
    leaking, roles = dialogue.loads(text), {"chair": "c"}
    journal = Journal(f"sqlite:///{tmp_path / 'd.db'}")
    with pytest.raises(dialogue.DialogueError, match="its amount goes into bids"):
        StoredConversations(journal, [leaking]).start("sample", ["a", "c"], roles)
    journal.engine.dispose()
    with pytest.raises(dialogue.DialogueError, match="its amount goes into bids"):
        Conversations().start(leaking, roles=roles)

    meant = dialogue.loads(f"{text}\ndisclose bid through bids")
    saved = play(Conversation(meant, roles=roles), move("bid", "a", amount=3)).snapshot()
    assert Conversations().restore(leaking, saved).state()["stores"] == {"bids": [[3]]}
