"""The bundled protocols' known counts and verdicts."""

import pytest

import dialogue
from tests.helpers import play

COUNTS = [
    ("fatio", 2, 1, 768),
    ("fatio", 3, 1, 16_384),
    ("fatio", 4, 1, 327_680),
    ("fatio", 5, 1, 6_291_456),
    ("fatio", 2, 2, 83_886_080),
    ("fatio", 3, 3, 47_223_664_828_696_452_136_960),
    ("fatio-finite", 2, 1, 2_045),
    ("fatio-finite", 3, 1, 66_513_399),
]


@pytest.mark.parametrize(("name", "agents", "claims", "states"), COUNTS)
def test_the_number_of_states_is_exact(name, agents, claims, states):
    result = dialogue.load(name).verify({"Agent": agents, "Claim": claims})
    assert (result.states, result.bounds, result.exit_code()) == (states, {}, 0)


@pytest.mark.parametrize("way", ["explicit", "symbolic"])
def test_each_way_finds_the_longest_finite_dialogue(way):
    result = dialogue.load("fatio-finite").verify({"Agent": 2, "Claim": 1}, only=["terminates"], way=way)
    assert (result.states, result["terminates"].longest, result["terminates"].way) == (2_045, 22, way)


def test_fatio_goes_round_in_two_moves(fatio):
    loop = fatio.verify(only=["terminates"])["terminates"]
    assert (loop.verdict, loop.known, loop.loop_start, loop.shortest) == ("violated", True, 0, True)
    assert [move["locution"] for move in loop.trace] == ["assert", "retract"]
    assert loop.sizes == {"Agent": 1, "Claim": 1}


def test_finite_fatio_is_proved_with_no_hint_and_says_why():
    protocol = dialogue.load("fatio-finite")
    proof = protocol.verify(only=["terminates"])["terminates"]
    assert (proof.verdict, protocol.rules.claims.measures) == ("proved", ())
    for words in "asserted only grows", "asked only grows", "agents and claims are finite in number":
        assert words in proof.explanation


@pytest.mark.parametrize(("rule", "moves"), [("N1", 3), ("N2", 5)])
def test_without_either_of_its_rules_it_loops(rule, moves):
    protocol = dialogue.loads(f"protocol loose extends fatio-finite\ndrop {rule}")
    result = protocol.verify(only=["terminates"])
    loop = result["terminates"]
    assert (loop.verdict, len(loop.trace), result.exit_code()) == ("violated", moves, 1)
    referee = play(protocol.referee(), *loop.trace[: loop.loop_start])
    stores = [referee.store(name) for name in protocol.rules.stores]
    play(referee, *loop.trace[loop.loop_start :])
    assert [referee.store(name) for name in protocol.rules.stores] == stores


@pytest.mark.parametrize("limit", ["parameter limit: Int", "parameter limit: Int = 1000000"])
def test_haggle_with_a_limit_on_rounds_is_proved_by_a_number(limit):
    text = f"protocol brief extends haggle\n{limit}\nvar rounds: Int\n"
    text += "extend counter\n  limited: rounds < limit\n  set rounds = rounds + 1"
    proof = dialogue.loads(text).verify(only=["terminates"])["terminates"]
    assert proof.verdict == "proved"
    assert "rounds only" in proof.explanation
