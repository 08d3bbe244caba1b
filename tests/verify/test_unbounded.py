"""The verifier against the referee played with no bounds; and that oracle against planted verdicts."""

from types import SimpleNamespace

import pytest

import dialogue
from tests.oracle.far_specs import FarCase, far_spec
from tests.oracle.specs import Case
from tests.oracle.unbounded import Contradiction, Oracle, check_mutant, check_verdicts

SPECS = {
    "square": """
var area: Int
locution draw(side: 1..)
  first: area == 0
  set area = side * side
stop when area > 0
property small: always area < 1000000
property large: sometimes area > 1000000
property signed: always area >= 0
property negative: sometimes area < 0
property drawn: eventually area > 0
property ample: eventually area > 1
""",
    "crowd": """
store voted(voter: Agent)
locution vote
  once: not voted(speaker)
  add voted(speaker)
stop when count(voted(_)) >= 2
property few: always count(voted(_)) < 7
""",
    "nest": """
store said(formula: Term)
store link(child: Move, parent: Move?)
locution say(formula: Term)
  known: reply_to is none or link(reply_to, _)
  add said(formula)
  add link(id, reply_to)
property shallow: always forall f: said(f) implies not f matches `(not (not (not ?_)))`
property short: always not exists a, b, c, d: link(a, b) and link(b, c) and link(c, d)
""",
    "guess": """
parameter secret: Int
require secret > 0
var found: Bool
locution guess(n: Int)
  right: n == secret * 37 + 1000
  set found = true
end when found
property positive: always secret > 0
""",
    "ticks": """
var ticks: Int
var full: Bool
locution tick
  set ticks = ticks + 1
locution fill
  set full = true
end when full
property fills: eventually full
property fairly: eventually full with weak fairness of fill
""",
    "trap": """
var caught: Bool
locution enter
  set caught = true
locution leave
  free: caught and not caught
stop when not caught
""",
    "auction": """
var best: Int
locution bid(amount: Int)
  higher: amount > best
  set best = amount
""",
    "capped": """
var best: Int
locution bid(amount: ..9)
  higher: amount > best
  set best = amount
""",
    "steps": """
var level: Int
var offer: Int
locution propose(n: Int)
  settled: offer == level
  set offer = n
locution accept
  exact: offer == level + 7
  set level = offer
""",
    "tell": """
var told: Bool
locution tell
  once: not told
  set told = true
""",
}


def oracle(name):
    return Oracle(Case(f"protocol {name}{SPECS[name]}"))


def said(name, verdict, *moves, agents=1, **fields):
    """A finding. A move is a locution of a's, or that with its values; `[]` is a trace with no moves."""
    moves = [(move, {}) if isinstance(move, str) else move for move in moves]
    trace = [{"speaker": "a", "locution": locution, **values} for locution, values in filter(None, moves)]
    defaults = {"trace": trace if moves else None, "loop_start": None, "setting": {}, "explanation": ""}
    return SimpleNamespace(name=name, verdict=verdict, sizes={"Agent": agents}, **defaults | fields)


BID = ("bid", {"amount": 1})
SAY = ("say", {"formula": "p", "id": "m1"})
FORBIDDEN, ALLOWED = ({"parameters": {"secret": secret}} for secret in (0, 5))


@pytest.mark.parametrize(
    ("spec", "finding", "cause"),
    [
        ("square", said("small", "proved"), "condition is False"),
        ("square", said("small", "holds"), "condition is False"),
        ("square", said("large", "violated"), "condition is True"),
        ("square", said("every-move-usable", "violated"), "all used"),
        ("square", said("ample", "proved"), "can end with the goal pending"),
        ("crowd", said("few", "proved"), "condition is False"),
        ("crowd", said("few", "holds", agents=7), "condition is False"),
        ("crowd", said("no-deadlock", "proved"), "stuck"),
        ("nest", said("shallow", "holds"), "condition is False"),
        ("nest", said("short", "holds"), "condition is False"),
        ("trap", said("can-finish", "proved"), "no stop can be reached"),
        ("ticks", said("terminates", "proved"), "can be repeated"),
        ("ticks", said("fills", "holds"), "fair loop"),
        ("guess", said("no-deadlock", "violated", [], setting=ALLOWED), "is legal"),
        ("guess", said("can-finish", "violated", [], setting=ALLOWED), "may stop"),
        ("guess", said("positive", "violated", [], setting=FORBIDDEN), "refuses the setting"),
        ("square", said("small", "violated", ("draw", {"side": 5})), "condition is True"),
        ("square", said("drawn", "violated", []), "cannot end"),
        ("square", said("drawn", "violated", ("draw", {"side": 5})), "not left pending"),
        ("ticks", said("fairly", "violated", "tick", loop_start=0, endless=True), "unfair"),
        ("auction", said("terminates", "violated", BID, BID, loop_start=1), "not legal"),
        ("auction", said("terminates", "violated", BID, loop_start=0), "does not close"),
        ("capped", said("terminates", "violated", BID, loop_start=0, endless=True), "no way was found"),
    ],
)
def test_the_oracle_rejects_a_false_verdict(spec, finding, cause):
    with pytest.raises(Contradiction, match=rf"^.*{cause}"):
        oracle(spec).check([finding], sized=True)


@pytest.mark.parametrize(
    ("spec", "finding"),
    [
        ("square", said("signed", "proved")),
        ("square", said("negative", "violated")),
        ("square", said("drawn", "proved")),
        ("square", said("small", "unknown")),
        ("crowd", said("few", "holds", agents=6)),
        ("crowd", said("terminates", "proved")),
        ("crowd", said("no-deadlock", "violated", "vote")),
        ("guess", said("positive", "proved")),
        ("guess", said("can-finish", "proved")),
        ("trap", said("can-finish", "violated", "enter")),
        ("ticks", said("fairly", "proved")),
        ("ticks", said("fills", "violated", "tick", loop_start=0, endless=True)),
        ("auction", said("terminates", "violated", BID, loop_start=0, endless=True)),
        (
            "steps",
            said("terminates", "violated", ("propose", {"n": 7}), "accept", loop_start=0, endless=True),
        ),
        ("nest", said("terminates", "violated", SAY, loop_start=0, endless=True)),
    ],
)
def test_the_oracle_accepts_a_true_verdict(spec, finding):
    judge = oracle(spec)
    judge.check([finding], sized=True)
    assert judge.tally[judge.kind(finding), finding.verdict] == 1


def test_the_oracle_rejects_termination_of_a_spec_that_was_written_to_be_endless():
    judge = Oracle(FarCase(oracle("auction").case.text, endless=True))
    with pytest.raises(Contradiction, match="go on for ever"):
        judge.check([said("terminates", "holds")], sized=True)


def test_the_oracle_rejects_holds_at_sizes_that_the_user_did_not_choose():
    with pytest.raises(Contradiction, match="only a witness holds"):
        oracle("square").check([said("signed", "holds")], sized=False)


@pytest.mark.parametrize(
    ("spec", "old", "new", "cause"),
    [
        ("square", "1..", "1..5000", "breaks form"),
        ("square", "when area > 0", "when area > 0 and area < 5000", "endings differ"),
        ("guess", "require secret > 0", "require secret > 0 and secret < 5000", "refuses the setting"),
        ("tell", "locution tell", "locution tell(to: Agent?)", "breaks once"),
    ],
)
def test_the_oracle_rejects_a_false_within(spec, old, new, cause):
    judge, within = oracle(spec), SimpleNamespace(verdict="within", any_size=True)
    judge.check_comparison(within, judge.protocol)
    with pytest.raises(Contradiction, match=rf"^.*{cause}"):
        judge.check_comparison(within, dialogue.loads(judge.case.text.replace(old, new)))


@pytest.mark.parametrize("seed", [0, 1, 2, 15, 16])
def test_no_far_play_contradicts_a_verdict(seed):
    assert check_verdicts(far_spec(seed), seed, timeout=2).total() >= 14


@pytest.mark.parametrize("seed", range(3))
def test_no_far_play_contradicts_a_comparison(seed):
    assert check_mutant(far_spec(seed), seed).total() >= 2
