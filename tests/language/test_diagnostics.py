import random
import re
from itertools import cycle, islice
from textwrap import dedent

import pytest

import dialogue
from dialogue.language.loading import library
from tests.helpers import example_setting, spec

STATE = """\
sort Claim
enum Sign: + -
store held(owner: Agent, claim: Claim)
store secret(n: Int) seen by nobody
fact rank(agent: Agent)
host likes(claim: Claim)
var n: 0..3
obligation owe(debtor: Agent, amount: Int)
locution say(claim: Claim, limit: Int?, amount: Int)
"""


def mistakes(text):
    with pytest.raises(dialogue.SpecError) as caught:
        spec(text)
    return caught.value.diagnostics


@pytest.mark.parametrize(
    ("line", "marked", "cause", "suggestion"),
    [
        ("  R: hold(speaker, claim)", "hold", "no store or definition called hold", "held"),
        ("  R: held(speaker, cliam)", "cliam", "no value called cliam", "claim"),
        ("  R: held(speaker)", "held", "takes 2 arguments, not 1", "held(owner, claim)"),
        ("  R: held(speaker, amount)", "amount", "Claim is needed", "Claim"),
        ("  R: claim == speaker", "claim == speaker", "one side is of type Claim", "same type"),
        ("  R: claim < claim", "claim < claim", "no order", "=="),
        ("  R: limit < 3", "limit", "may be none", "is not none"),
        ("  R: amount", "amount", "Bool is needed", "Compare"),
        ("  R: amount = 3", "=", "cannot stand here", "=="),
        ("  R: amount-n > 0", "amount-n", "one name", "amount - n"),
        ("  R: to != speaker", "to", "means nothing", "to: Agent"),
        ("  R: exists c: not held(speaker, c)", "c", "where to look", "store"),
        ("  R: forall c: held(speaker, c)", "c", "where to look", "implies"),
        ('  R: n > 0 else "it is {m}"', "m", "no value called m", "n"),
        ('  R: n > 0 else "{count(secret(_))} so far"', "count(secret(_))", "private", "Leave it out"),
        ('  R: n > 0 else "oops', '"', "never closed", "Close it"),
        ("  R: (n > 0", "", "ends too soon", ")"),
        ("  flow: n > 0", "flow", "built-in rule", "another"),
        ("  held(speaker, claim)", "held", "no clause starts", "A guard has a name"),
        ("  ad held(speaker, claim)", "ad", "no clause starts", "add"),
        ("  add held(speaker, _)", "(speaker, _)", "every value", "Replace _"),
        ("  add rank(speaker)", "rank", "never changes", "store"),
        ("  add owe(speaker, 1)", "add", "obligation", "oblige"),
        ("  set n = 4", "4", "not in 0..3", "widen"),
        ("  set n = 1 if likes(claim)", "set n = 1 if likes(claim)", "only a guard", "guard"),
        ("  keep turn", "keep turn", "no turns", "turns"),
        ("  R: at once", "R: at once", "cannot say this", "obligation"),
        ("add held(speaker, claim)", "add", "no declaration starts", "Indent"),
        ("locuton ask", "locuton", "cannot stand here", "locution"),
        ("locution Say", "Say", "already declared", "extend"),
        ("locution ask(sender: Agent)", "sender", "already has the field speaker", "another name"),
        ("locution ask(n: Int)", "n", "also the name of a variable", "Rename"),
        ("locution ask(what: Clam)", "Clam", "no type called Clam", "Claim"),
        ("locution ask by judge", "judge", "no role", "roles judge"),
        ("extend sya", "sya", "no locution", "say"),
        ("var held: Int", "held", "already declared", "Rename"),
        ("var m: Int = n", "n", "cannot look at the state", "constants"),
        ("def loop(a: Int) = loop(a) + 1", "loop", "defined by itself", "store"),
        ('rule R9 "text"', "R9", "no rule", "guard"),
        ("drop R9", "R9", "no rule", "Declare"),
        ("end done", "end done", "a condition", "when"),
        ("obligation o(amount: Int)", "amount: Int", "who owes it", "debtor"),
        ("obligation o(debtor: Agent)\n  met by sya", "sya", "no locution", "say"),
        ("obligation o(debtor: Agent, amount: Int)\n  met by say if amount > 1", "amount", "both", "Rename"),
        ("obligation o(debtor: Agent)\n  R: within n * 1 s", "R: within n * 1 s", "may change", "column"),
        ("flow\n  a -> called anyone: x\n  caled -> a anyone: y", "caled", "no reachable state", "called"),
        ("flow\n  a -> b anyone: x\n  a -> c anyone: x", "x", "an earlier edge", "set phase"),
        ("flow\n  a -> b anyone: x\n  b -> a anyone: y\n  end b", "b", "nothing can follow", "stop b"),
    ],
)
def test_a_mistake_is_reported_once_with_its_place_cause_and_suggestion(line, marked, cause, suggestion):
    (found,) = mistakes(STATE + line)
    assert found.source in line.split("\n")
    assert found.source[found.column - 1 :][: found.length] == marked
    assert cause in found.cause
    assert suggestion in found.suggestion


def test_syntax_name_and_type_mistakes_all_show_in_one_run():
    found = mistakes("""\
        store held(owner Agent)
        var n: Itn
        locution say(text: Text)
          R1: held(speaker) and txet == 1
          R2: text >
          R3: text == 3
        """)
    assert [(each.line, each.code) for each in found] == [
        (2, "syntax"),
        (3, "unknown-name"),
        (5, "unknown-name"),
        (6, "syntax"),
        (7, "type"),
    ]
    assert str(found[1]) == dedent("""\
        <spec>:3:8: error: there is no type called Itn
            var n: Itn
                   ^^^
          Did you mean Int?""")


@pytest.mark.parametrize(
    "text",
    [
        "locution a\n  R: " + "(" * 5000 + "true" + ")" * 5000,
        "locution a\n  R: true" + " and true" * 5000,
        "locution a\ndef d0 = 1\n" + "".join(f"def d{n + 1} = d{n} + d{n}\n" for n in range(40)),
        "def twice(n: Int) = n + n\nlocution a(k: Int)\n  R: " + "twice(" * 25 + "k" + ")" * 25 + " > 0",
    ],
    ids=["deep", "long", "doubling definitions", "doubling arguments"],
)
def test_an_expression_past_the_limits_is_refused(text):
    assert {each.code for each in mistakes(text)} == {"limit"}


def test_lint_warns_of_what_is_never_used(write):
    found = dialogue.lint(
        write("idle.dlg", "protocol idle\nroles judge\nparameter p: Int\ndef d = 1\n" + STATE)
    )
    assert {each.severity for each in found} == {"warning"}
    named = [re.match(r"the \w+ (\S+)", each.cause)[1] for each in found]
    assert named == ["judge", "p", "d", "Sign", "held", "secret", "rank", "likes", "n", "owe"]


def test_lint_warns_of_a_private_parameter_that_goes_into_public_state(write):
    text = "protocol p\nstore bids(n: Int)\nlocution bid(n: Int)\n  seen by nobody\n  add bids(n)"
    assert [each.code for each in dialogue.lint(write("p.dlg", text))] == ["private"]


@pytest.mark.parametrize("part", range(4))
def test_a_damaged_spec_gives_diagnostics_or_a_working_referee(part):
    rng, outcomes = random.Random(part), set()
    for name in islice(cycle(dialogue.protocols()[part::4]), 150):
        tokens = re.findall(r"\s+|[\w-]+|.", library.bundled()[name].read_text(encoding="utf-8"))
        damaged, setting = list(tokens), example_setting(name)
        for _ in range(rng.randint(1, 3)):
            damaged[rng.randrange(len(tokens))] = rng.choice(["", *tokens[:: rng.randint(1, 9)]])
        try:
            referee = dialogue.loads("".join(damaged)).referee(**setting)
        except dialogue.SpecError as error:
            assert error.diagnostics and all(each.cause and each.suggestion for each in error.diagnostics)
            outcomes.add("refused")
        except dialogue.DialogueError:
            assert setting  # which no longer fits the spec
        else:
            assert all(referee.check(each).ok for each in referee.legal_moves("a") if not each.holes)
            outcomes.add("compiled")
    assert outcomes == {"refused", "compiled"}


@pytest.mark.parametrize("word", ["met", "assumes", "written", "set", "keep", "out", "seen", "add", "end"])
def test_a_word_that_starts_a_clause_can_name_a_rule_and_a_state(word):
    protocol = dialogue.loads(f"protocol p\nflow\n  {word} -> done anyone: go(n: Int)\n    {word}: n > 0")
    assert protocol.referee().check({"speaker": "a", "locution": "go", "n": 0}).rule == word
