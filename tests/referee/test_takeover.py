import pytest

import dialogue
from dialogue.hosts import Conversation
from tests.helpers import move, play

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
        ([("Agent, amount: Int)", "Agent)"), ("(speaker, amount)", "(speaker)")], "a row of ordered"),
        ([("obligation", "store"), ("  met by settle\n", ""), ("oblige", "add")], "rows of pay"),
        ([("var total", "parameter vat: Int\nvar total")], "needs the parameter vat"),
        ([("locution order", "locution buy")], "no locution .?order"),
    ],
)
def test_a_misfit_is_named(replacements, cause):
    with pytest.raises(dialogue.DialogueError, match=cause):
        changed(*replacements).restore(SAVED)


def test_a_hosted_move_stands_though_the_new_guards_would_refuse_it():
    old, new = play(Conversation(OLD), ORDER), changed(("100", "50"))
    conversation = Conversation.restore(new, old.snapshot())
    assert (conversation.state(), conversation.events()) == (old.state(), old.events())
    assert conversation.submit(ORDER).rule == "modest"
    newer = changed(("100", "40"), line=f"takes over from {new.rules.fingerprint}")
    assert Conversation.restore(newer, conversation.snapshot()).state() == old.state()


@pytest.mark.parametrize(
    "change", [("var total: Int", "var total: 0..9"), ("locution order", "locution buy")]
)
def test_a_hosted_move_that_cannot_be_made_at_all_is_named(change):
    with pytest.raises(dialogue.DialogueError, match=r"at entry 1, the move of .* no longer replays"):
        Conversation.restore(changed(change), play(Conversation(OLD), ORDER).snapshot())
