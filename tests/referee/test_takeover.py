import pytest

import dialogue
from dialogue.hosts import Conversation
from tests.helpers import move, play
from tests.hosts.specs import Clock

SHOP = """protocol shop
store ordered(buyer: Agent, amount: Int)
store unused(agent: Agent)
var total: Int
obligation pay(debtor: Agent)
  met by settle
locution settle
locution order(amount: Int)
  modest: amount <= 100
  add ordered(speaker, amount)
  set total = total + amount
  oblige pay(speaker)
"""
OLD = dialogue.loads(SHOP)
LINE = f"takes over from {OLD.rules.fingerprint}"
ORDER = move("order", "a", amount=80)
SAVED = play(OLD.referee(), ORDER).snapshot()


def changed(*replacements, line=LINE):
    text = SHOP
    for old, new in replacements:
        text = text.replace(old, new)
    return dialogue.loads(f"{text}{line}\n")


def test_the_refusal_gives_the_line_that_lets_new_rules_take_over():
    with pytest.raises(dialogue.DialogueError) as refusal:
        changed(("100", "50"), line="").restore(SAVED)
    referee = changed(("100", "50"), line=str(refusal.value).splitlines()[-1]).restore(SAVED)
    assert referee.obligations() == OLD.restore(SAVED).obligations()
    assert referee.submit(ORDER).rule == "modest"


def test_the_line_is_no_rule_and_is_not_inherited(write):
    assert (
        changed(line="takes over from 0123456789012345, 12e4567890abcdef").restore(SAVED).snapshot() == SAVED
    )
    write("shop.dlg", f"{SHOP}locution wave\n{LINE}")
    with pytest.raises(dialogue.DialogueError, match=LINE):
        dialogue.load(write("mall.dlg", "protocol mall extends shop\nlocution leave")).restore(SAVED)


def test_what_is_new_starts_afresh():
    new = "store seen-at(agent: Agent)\nparameter most: Int = 3\nvar left: Int = most\nroles clerk"
    referee = changed(
        ("store unused(agent: Agent)", new),
        ("Agent, amount: Int)", "Agent, amount: Int, note: Text?)"),
        ("(speaker, amount)", "(speaker, amount, none)"),
    ).restore(SAVED)
    assert referee.variables() == {"clerk": None, "most": 3, "left": 3, "total": 80}
    assert (referee.store("ordered"), referee.store("seen-at")) == ({("a", 80, None)}, set())


@pytest.mark.parametrize(
    ("replacements", "cause"),
    [
        ([("ordered", "bought")], "rows of .?ordered"),
        ([("total", "sum")], "value for .?total"),
        ([("var total: Int", "var total: 0..9")], "total is 80"),
        ([("var total: Int", "var total: Text"), ("total + amount", '"x"')], "total is 80"),
        ([("var total: Int", "var total: Time?"), ("total + amount", "none")], "total is 80"),
        ([("Agent, amount: Int)", "Agent)"), ("(speaker, amount)", "(speaker)")], "a row of ordered"),
        ([("obligation", "store"), ("  met by settle\n", ""), ("oblige", "add")], "rows of pay"),
        ([("var total", "parameter vat: Int\nvar total")], "needs the parameter vat"),
        ([("locution order", "locution buy")], "no locution .?order"),
    ],
)
def test_a_misfit_is_named(replacements, cause):
    with pytest.raises(dialogue.DialogueError, match=cause):
        changed(*replacements).restore(SAVED)


def entries_only(conversation):
    """A snapshot as release 0.1.0 took it."""
    return {key: value for key, value in conversation.snapshot().items() if key != "reached"}


@pytest.mark.parametrize("saved", [Conversation.snapshot, entries_only])
def test_a_hosted_move_stands_though_the_new_guards_would_refuse_it(saved):
    old, new = play(Conversation(OLD), ORDER), changed(("100", "50"))
    conversation = Conversation.restore(new, saved(old))
    assert (conversation.state(), conversation.events()) == (old.state(), old.events())
    assert conversation.submit(ORDER).rule == "modest"
    newer = changed(("100", "40"), line=f"takes over from {new.rules.fingerprint}")
    assert Conversation.restore(newer, conversation.snapshot()).state() == old.state()


@pytest.mark.parametrize(
    "change", [("var total: Int", "var total: 0..9"), ("locution order", "locution buy")]
)
def test_a_hosted_move_that_cannot_be_made_at_all_is_named(change):
    with pytest.raises(dialogue.DialogueError, match=r"at entry 1, the move of .* no longer replays"):
        Conversation.restore(changed(change), entries_only(play(Conversation(OLD), ORDER)))


def taken_over(old, text, **options):
    new = dialogue.loads(f"{text}\ntakes over from {old.protocol.rules.fingerprint}")
    conversation = Conversation.restore(new, old.snapshot(), **options)
    return Conversation.restore(new, conversation.snapshot(), **options)


def test_new_effects_apply_only_to_a_hosted_conversations_moves_to_come():
    old = play(Conversation(OLD), ORDER | {"id": "1"})
    conversation = taken_over(old, SHOP.replace("total + amount", "total + 2 * amount"))
    assert (conversation.state(), conversation.events()) == (old.state(), old.events())
    play(conversation, ORDER | {"id": "1"}, move("settle", "a"), move("order", "a", amount=1))
    assert [event.kind for event in conversation.events(after=2)] == ["move", "settled", "move", "owed"]
    again = Conversation.restore(conversation.protocol, conversation.snapshot())
    assert again.state()["variables"] == {"total": 82}


def test_a_move_that_was_private_stays_so():
    public = "protocol notes\nlocution note(n: Int)\n"
    old = play(Conversation(dialogue.loads(f"{public}  seen by nobody")), move("note", "a", n=1))
    conversation = play(taken_over(old, public), move("note", "a", n=2))
    assert [[each["n"] for each in conversation.moves(viewer)] for viewer in "ab"] == [[1, 2], [2]]


@pytest.mark.parametrize(
    ("before", "after", "outcome"),
    [
        ("sold when n >= 2", "sold when n >= 9", "sold"),
        ("sold when n >= 2", "void when n >= 2", "sold"),
        ("sold when n >= 9", "void when n >= 1", "void"),
    ],
)
def test_an_ending_stands_and_a_new_one_ends_what_was_open(before, after, outcome):
    text = "protocol sale\nvar n: Int\nlocution bid\n  set n = n + 1\nend "
    old = play(Conversation(dialogue.loads(text + before)), move("bid", "a"), move("bid", "a"))
    conversation = taken_over(old, text + after)
    assert [event.kind for event in conversation.events()] == ["move", "move", "ended"]
    assert (conversation.state()["outcome"], conversation.submit(move("bid", "a")).rule) == (outcome, "ended")


def test_each_missed_deadline_is_reported_once_across_a_change_of_rules():
    text, clock = SHOP.replace("met by settle", "met by settle\n  prompt: within 10 s"), Clock()
    old = play(Conversation(dialogue.loads(text), clock=clock), ORDER)
    clock.now += 11
    play(old, move("order", "b", amount=1))
    conversation = taken_over(old, text.replace("100", "50"), clock=clock)
    clock.now += 11
    conversation.tick()
    assert [e.data["debtor"] for e in conversation.events() if e.kind == "overdue"] == ["a", "b"]


def test_a_hosted_state_that_does_not_fit_is_named():
    with pytest.raises(dialogue.DialogueError, match="total is 80"):
        taken_over(play(Conversation(OLD), ORDER), SHOP.replace("total: Int", "total: 0..9"))
