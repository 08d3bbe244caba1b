"""What each verdict may and may not say."""

import pytest

import dialogue
from tests.helpers import move, play, spec

TICK = "var n: Int\nlocution tick\n  set n = n + 1\n"
LAMP = """
    var on: Bool
    var done: Bool
    locution flip
      set on = not on
    locution finish
      lit: on
      set done = true
    end finished when done
"""


def lamp(line):
    return spec(f"{LAMP}    {line}\n")


def locutions(finding):
    return [each["locution"] for each in finding.trace]


@pytest.mark.parametrize(
    ("fairness", "verdict"),
    [("", "violated"), ("with weak fairness", "violated"), ("with strong fairness of finish", "holds")],
)
@pytest.mark.parametrize("way", ["explicit", "symbolic"])
def test_only_strong_fairness_forces_a_move_that_comes_and_goes(fairness, verdict, way):
    found = lamp(f"property ends: eventually done {fairness}").verify({"Agent": 2}, only="ends", way=way)
    assert found["ends"].verdict == verdict


def test_a_dialogue_that_may_stop_early_breaks_eventually():
    found = spec("var said: Bool\nlocution say\n  set said = true\nproperty p: eventually said").verify()["p"]
    assert (found.verdict, found.trace, found.loop_start) == ("violated", [], None)


def test_a_counterexample_says_for_whom(fatio):
    text = "protocol p extends fatio\n"
    text += "property firm: always forall who, what: DOS(who, what, +) implies not DOS(_, what, -)"
    found = dialogue.loads(text).verify(only="firm")["firm"]
    assert locutions(found) == ["assert", "challenge"]
    assert 'false for who = a and what = "p"' in found.explanation


@pytest.mark.parametrize("claim", ["always done and not on implies false", "done and not on leads to false"])
@pytest.mark.parametrize("sizes", [None, {"Agent": 1}])
def test_a_premise_that_never_arises_is_flagged(claim, sizes):
    result = lamp(f"property p: {claim}\n    property q: always done implies on").verify(sizes)
    assert (result["p"].vacuous, result["q"].vacuous) == (True, False)
    assert result["p"].verdict in ("proved", "holds")


def test_a_known_violation_covers_no_other_and_is_not_inherited():
    known = "known violation of terminates: assert, question, challenge, justify, retract"
    assert dialogue.loads("protocol p extends fatio").verify(only="terminates").exit_code() == 1
    assert dialogue.loads(f"protocol p extends fatio\n{known}").verify(only="terminates").exit_code() == 0
    chatty = dialogue.loads(f"protocol p extends fatio\nlocution chat\n{known}").verify(only="terminates")
    assert (chatty.exit_code(), locutions(chatty["terminates"])) == (1, ["chat"])
    partly = dialogue.loads("protocol p extends fatio\nknown violation of terminates: assert, retract")
    assert "question" in locutions(partly.verify(only="terminates")["terminates"])


def test_hints_are_not_trusted():
    result = spec(TICK + "measure 5 - n\nlemma small: n < 3\nproperty smaller: always n < 5").verify()
    assert [result[name].verdict for name in ("terminates", "small", "smaller")] == ["violated"] * 3


def test_a_bound_causes_no_deadlock():
    text = "var best: Int\nlocution raise(n: Int)\n  higher: n > best\n  set best = n\nstop when false"
    assert spec(text).verify({"Agent": 1}, only="no-deadlock")["no-deadlock"].verdict == "holds"


@pytest.mark.parametrize(
    "guard",
    ["fine(speaker)", "not fine(speaker)", "time is none or time <= closes"],
    ids=["no", "yes", "late"],
)
def test_neither_the_host_nor_the_clock_is_counted_on(guard):
    text = "host fine(a: Agent)\nparameter closes: Time\nvar done: Bool\n"
    result = spec(text + f"locution go\n  may: {guard}\n  set done = true\nend gone when done").verify()
    verdicts = [result[name].verdict for name in ("no-deadlock", "can-finish", "every-move-usable")]
    assert verdicts == ["violated", "violated", "holds"]


def test_a_move_that_must_wait_is_sure():
    text = "parameter opens: Time\nvar done: Bool\nlocution go\n  due: time is not none and time > opens\n"
    assert spec(text + "  set done = true\nend gone when done").verify()["can-finish"].verdict == "proved"


def test_open_facts_may_be_anything_and_the_trace_says_which():
    protocol = spec("sort Node\nfact edge(a: Node, b: Node)\nlocution go(a: Node)\n  loops: edge(a, a)")
    found = protocol.verify(only="terminates")["terminates"]
    play(protocol.referee(**found.setting), *found.trace * 2)
    assert protocol.verify(facts={"edge": [["x", "y"]]})["terminates"].verdict == "proved"


def test_a_locution_that_nothing_allows_is_refuted():
    result = lamp("locution odd\n      never: done").verify(only="every-move-usable")
    assert (result.exit_code(), result["every-move-usable"].explanation[:20]) == (1, "No dialogue has odd,")


def test_reach_gives_a_shortest_dialogue_or_refutes(fatio):
    assert locutions(fatio.verify(reach="argued(_, _, _, -)")["reach"]) == [
        *("assert", "challenge", "justify", "question", "justify")
    ]
    assert fatio.verify(reach="count(defend(_, _, _)) > 1")["reach"].verdict == "violated"
    with pytest.raises(dialogue.SpecError, match="Did you mean DOS"):
        fatio.verify(reach="DOZ(_, _, _)")


def test_questions_can_start_where_a_dialogue_stands():
    protocol = dialogue.load("fatio-finite")
    referee = play(protocol.referee(), move("assert", "ann", claim="r"), move("retract", "ann", claim="r"))
    result = protocol.verify({"Agent": 1, "Claim": 1}, start=referee, reach='DOS("ann", "r", +)')
    assert (result.states, result["reach"].verdict) == (1, "violated")
    again = protocol.verify(start=referee, reach='DOS("ann", "r", +)')["reach"]
    assert ("ann", "r", "+") in play(referee, *again.trace).store("DOS")


def test_a_counter_is_not_walked_one_step_at_a_time():
    text = "roles x, y\nturns x, y\nvar n: 0..1000000000\nlocution say\n  set n = n + 1\nstop when true"
    result = spec(text).verify({"Agent": 2}, way="symbolic", timeout=30)
    assert (result.states, result.exit_code()) == (2_000_000_001, 0)


@pytest.mark.parametrize("budget", [{"timeout": 0.3}, {"memory": 1, "way": "explicit"}, {"memory": 1}])
def test_a_spent_budget_is_unknown(budget):
    result = dialogue.load("fatio-finite").verify({"Agent": 6, "Claim": 3}, only="can-finish", **budget)
    assert (result.states, result["can-finish"].verdict, result.exit_code()) == (None, "unknown", 3)
    assert "ran out" in result["can-finish"].explanation


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"sizes": {"Agnet": 2}}, "no sort called"),
        ({"sizes": {"Agent": 0}}, "from 1 to 1,000"),
        ({"sizes": {"Agent": 1}, "participants": ["x", "y"]}, "named already"),
        ({"only": ["ends"]}, "no property called"),
        ({"way": "guess"}, "ways to verify"),
    ],
)
def test_a_question_that_makes_no_sense_is_refused(fatio, arguments, cause):
    with pytest.raises(dialogue.DialogueError, match=cause):
        fatio.verify(**arguments)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("property p: on", "does not say when"),
        ("property p: always eventually on", "`eventually` cannot stand here"),
        ("property p: always on with weak fairness", "makes no difference"),
        ("property p: eventually on with weak fairness of flop", "no locution called flop"),
        ("property terminates: always on", "already"),
        ("property p: always forall n in Int: n > 0", "where to look"),
        ("known violation of termination: flip", "no property called"),
        ("measure on", "measures nothing"),
        ("locution bad\n      g: forall a in Agent: a == speaker", "where to look"),
    ],
)
def test_a_mistaken_property_is_explained(line, cause):
    with pytest.raises(dialogue.SpecError, match=cause):
        lamp(line)


def test_properties_leave_snapshots_alone():
    plain, claimed = spec(LAMP), lamp("property p: always true\n    known violation of terminates: flip")
    assert claimed.restore(plain.referee().snapshot()).status == "unfinished"


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("parameter p: Int\nlocution go\nproperty q: sometimes p > 10 * 10", "q"),
        (
            "var d: Bool\nlocution go(a: Move, b: Move, c: Move)\n  g: a != b and b != c and a != c\n"
            "  set d = true\nend e when d",
            "no-deadlock",
        ),
    ],
)
def test_what_lies_beyond_the_bounds_is_not_called_impossible(text, name):
    assert spec(text).verify({"Agent": 1}, only=name)[name].verdict != "violated"


@pytest.mark.parametrize("guard", ["s(n)", "n > 10 and n < 5"])
def test_a_fair_move_that_is_never_legal_does_not_hide_a_violation(guard):
    text = (
        f"store s(n: Int)\nlocution go(n: Int)\n  g: {guard}\nproperty p: eventually s(_) with weak fairness"
    )
    assert spec(text).verify({"Agent": 2}, only="p")["p"].verdict in ("violated", "unknown")


def test_nothing_is_called_vacuous_unsearched():
    assert not dialogue.load("haggle").verify(way="proof")["no-walking-away"].vacuous


DENIALS = """
    store held(owner: Agent, claim: Term)
    locution hold(claim: Term)
      shape: atomic(claim) or claim matches `(not ?_)` or claim matches `(or ?_ ?_)`
      add held(speaker, claim)
"""


def test_an_operator_is_not_tried_as_a_term_of_its_own():
    assert spec(DENIALS).verify({"Agent": 1}, only="no-deadlock").states == 2**3  # p, (not p) and (or p p)


def test_an_operator_that_the_state_starts_with_is_a_term():
    result = spec(DENIALS + "    var word: Term = `not`\n").verify({"Agent": 1}, only="no-deadlock")
    assert result.states == 2**4


def test_terms_with_too_many_states_to_list_are_searched_symbolically():
    result = spec(DENIALS).verify({"Agent": 10, "Term": 1}, only="no-deadlock")
    assert (result.states, result["no-deadlock"].way) == (2**30, "symbolic")


@pytest.mark.parametrize("way", ["explicit", "symbolic"])
@pytest.mark.parametrize(
    ("name", "setting", "cause"),
    [
        ("haggle", {"roles": {"buyer": "a", "seller": "a"}}, "one agent has one role"),
        ("lorenzen", {"parameters": {"thesis": "(xor p q)"}}, "is none of"),
        ("haggle", {"hosts": {"fair": bool}}, "takes no host"),
    ],
)
def test_a_setting_that_no_referee_would_take_gets_no_verdict(way, name, setting, cause):
    with pytest.raises(dialogue.DialogueError, match=cause):
        dialogue.load(name).verify({"Agent": 2}, way=way, **setting)
