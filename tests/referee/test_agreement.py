"""The referee against the plain interpreter, on random specs and on the bundled ones."""

import json
from collections import Counter
from functools import cache
from random import Random
from unittest.mock import patch

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import dialogue
from dialogue.core.expressions import free
from dialogue.core.types import TIME, Maybe
from dialogue.core.values import plain, reader
from dialogue.referee.presentation import wording
from tests.helpers import example_setting
from tests.oracle.interpreter import Interpreter, State
from tests.oracle.moves import AGENTS, ground_moves, random_dialogue, universe, universes
from tests.oracle.seeding import seeded, seeds
from tests.oracle.specs import Case, specs

bundled = st.sampled_from(dialogue.protocols()).map(
    lambda name: Case(f"protocol same extends {name}", example_setting(name))
)
load = cache(dialogue.loads)


def begin(case):
    protocol = load(case.text)
    return protocol, protocol.referee(**case.settings), Interpreter(protocol.rules, **case.settings)


def state_of(referee, rules):
    """The referee's whole state, in the interpreter's terms."""
    snapshot = referee.snapshot()
    variables = {name: reader(rules.variables[name].type)(raw) for name, raw in snapshot["variables"].items()}
    stores, opened = {}, {}
    for name, written in snapshot["stores"].items():
        columns = rules.stores[name].columns
        rows = [tuple(reader(c.type)(raw) for c, raw in zip(columns, row, strict=True)) for row in written]
        stores[name] = frozenset(rows)
        assert len(rows) == len(stores[name])
        if rules.stores[name].kind == "obligation":
            for row, (*_, time) in zip(rows, snapshot["openers"][name], strict=True):
                opened[name, row] = reader(Maybe(TIME))(time)
    return State(variables, stores, opened)


def timed(state, rules):
    """The state without the opening times that no deadline can read."""
    opened = {key: time for key, time in state.opened.items() if rules.stores[key[0]].deadlines}
    return state.variables, state.stores, opened


def told(verdict):
    return verdict.ok, verdict.rule, verdict.late, verdict.unchecked, verdict.message


def assert_same_state(referee, oracle, state):
    assert timed(state_of(referee, oracle.rules), oracle.rules) == timed(state, oracle.rules)
    assert referee.status == oracle.status(state)
    assert (referee.outcome, referee.outcome_details) == oracle.outcome(state)


def agrees(case, seed):
    _, referee, oracle = begin(case)
    assert_same_state(referee, oracle, oracle.start)
    for move, step in random_dialogue(Random(seed), oracle, 25):
        before = referee.snapshot()
        foretold = told(referee.check(move))
        assert referee.snapshot() == before, move
        verdict = referee.submit(move)
        assert told(verdict) == foretold, move
        assert (verdict.ok, verdict.late) == (step.ok, bool(step.missed)), move
        assert verdict.rule in (step.missed or {step.broken}), move
        assert set(verdict.unchecked) == step.unchecked, move
        assert verdict.ok or referee.snapshot() == before, move
        assert_same_state(referee, oracle, step.state)


def positions(case, seed):
    """Yields the referee, the interpreter and its state, at a few points of a dialogue."""
    _, referee, oracle = begin(case)
    random = Random(seed)
    stops = random.sample(range(16), 2)
    state = oracle.start
    for number, (move, step) in enumerate(random_dialogue(random, oracle, max(stops) + 1)):
        if number in stops:
            yield referee, oracle, state
        referee.submit(move)
        state = step.state


@patch.object(wording, "legal_now", lambda *_, **__: "")  # only `ok` is read, and the advice is slow
def accepted_moves(referee, oracle, state):
    """Each move over the universe that `check` accepts, with its arguments."""
    moves = [move for move in ground_moves(oracle.rules) if referee.check(move).ok]
    return [(move, oracle.arguments(state, move)) for move in moves]


def covers(listed, move, arguments, rules):
    """Whether filling the listed move's holes can give this move, whose defaults are in `arguments`."""
    if listed["locution"] != move["locution"]:
        return False
    locution = rules.locutions[move["locution"]]
    for local in locution.locals:
        name, value = local.name, arguments[local.name]
        if name in listed.holes:
            if not listed.holes[name].admits(plain(value, local.type)):
                return False
        elif name not in listed and is_unread(name, locution):
            continue
        elif reader(local.type)(listed.get(name)) != value:
            return False
    return True


def is_unread(name, locution):
    """A `time` or `reply_to` on which no guard depends need not be listed."""
    return name in ("time", "reply_to") and name not in free(*(guard.condition for guard in locution.guards))


def fillings(listed, rules):
    """The listed move with its holes filled in every way that they admit, from the universe and beyond."""
    moves = [dict(listed)]
    for local in rules.locutions[listed["locution"]].locals:
        if hole := listed.holes.get(local.name):
            stated = listed[local.name]
            tried = [*universe(local.type), *stated.get("among", ()), stated.get("min"), stated.get("max")]
            values = {json.dumps(value): value for value in [*tried, "new"] if hole.admits(value)}
            moves = [move | {local.name: value} for move in moves for value in values.values()]
    return moves


def assert_lists_what_is_accepted(listing, agent, accepted, referee, rules):
    for move, arguments in accepted:
        if agent in (None, move["speaker"]):
            assert any(covers(listed, move, arguments, rules) for listed in listing), (move, listing)
    for listed in listing:
        assert agent in (None, listed["speaker"])
        for move in fillings(listed, rules):
            verdict = referee.check(move)
            assert verdict.ok or verdict.rule in listed.provided, (listed, listed.provided, move, verdict)


def uses_a_default(move, rules):
    """Such a move may have a value from outside the universe."""
    parameters = rules.locutions[move["locution"]].parameters
    return any(each.default is not None and each.name not in move for each in parameters)


def lists_exactly(case, seed):
    for referee, oracle, state in positions(case, seed):
        rules, before = oracle.rules, referee.snapshot()
        accepted = accepted_moves(referee, oracle, state)
        explicit = [each for each in accepted if not uses_a_default(each[0], rules)]
        for agent in (None, Random(seed).choice(AGENTS)):
            assert_lists_what_is_accepted(referee.legal_moves(agent), agent, accepted, referee, rules)

            ground = referee.legal_moves(agent, values=universes(rules))
            assert_lists_what_is_accepted(ground, agent, explicit, referee, rules)
            assert len({json.dumps(move, sort_keys=True) for move in ground}) == len(ground), ground
            assert not any(move.holes for move in ground), ground
            assert (agent and rules.private) or not any(move.provided for move in ground), ground
        assert referee.snapshot() == before


def restores(case, seed):
    protocol, referee, oracle = begin(case)
    random = Random(seed)
    cut, restored = random.randrange(12), None
    for number, (move, _) in enumerate(random_dialogue(random, oracle, 20)):
        if number == cut:
            saved = json.loads(json.dumps(referee.snapshot()))
            restored = protocol.restore(saved, hosts=case.settings.get("hosts"))
        verdict = referee.submit(move)
        if restored:
            assert told(restored.submit(move)) == told(verdict), move
            assert observed(restored) == observed(referee), move


def observed(referee):
    moves = [(move, move.provided) for move in referee.legal_moves()]
    return referee.snapshot(), referee.status, referee.outcome, referee.obligations(), moves


@seeded(200)
@given(specs())
def test_the_referee_agrees_with_the_interpreter_on_random_specs(case):
    agrees(case, seed=case.text)


@seeded(60)
@given(bundled, seeds)
def test_the_referee_agrees_with_the_interpreter_on_bundled_specs(case, seed):
    agrees(case, seed)


@seeded(70)
@given(specs())
def test_legal_moves_are_what_check_accepts_on_random_specs(case):
    assume(len(ground_moves(load(case.text).rules)) <= 600)  # each is checked, several times over
    lists_exactly(case, seed=case.text)


@seeded(30)
@given(bundled, seeds)
def test_legal_moves_are_what_check_accepts_on_bundled_specs(case, seed):
    lists_exactly(case, seed)


@seeded(70)
@given(specs())
def test_a_restored_referee_behaves_the_same_on_random_specs(case):
    restores(case, seed=case.text)


@seeded(30)
@given(bundled, seeds)
def test_a_restored_referee_behaves_the_same_on_bundled_specs(case, seed):
    restores(case, seed)


@pytest.mark.parametrize(
    "host", [lambda n: 1 // n > 0, lambda n: n or None], ids=["raises", "no truth value"]
)
def test_a_host_that_fails_refuses_the_move_even_under_a_negation(host):
    text = "protocol asks\nhost bad(n: Int)\nlocution say(n: 0..2)\n  fine: not bad(n)"
    agrees(Case(text, {"hosts": {"bad": host}}), seed=0)


@pytest.mark.parametrize(("type", "one"), [("Seq[Int]", "[1]"), ("Set[Int]", "{1}")])
def test_an_assignment_whose_condition_is_false_is_not_computed(type, one):
    referee = dialogue.loads(
        f"protocol twice\nvar v: {type}?\nlocution say(p: {type}, b: Bool)\n"
        f"  set v = p\n  set v = (if b then v else p) + {one} if v is not none"
    ).referee()
    assert referee.submit({"speaker": "a", "locution": "say", "p": [2], "b": True}).ok
    assert referee.variables() == {"v": [2]}


def test_random_dialogues_have_plenty_of_legal_moves_and_of_each_kind_of_refusal():
    tally = Counter()

    @seeded(120)
    @given(specs())
    def play(case):
        *_, oracle = begin(case)
        for _, step in random_dialogue(Random(case.text), oracle, 25):
            accepted = "late" if step.missed else "unchecked" if step.unchecked else "legal"
            tally[(step.broken or accepted).rstrip("0123456789")] += 1

    play()
    assert 0.35 < tally["legal"] / tally.total() < 0.75
    assert tally["late"] and tally["unchecked"]
    guard, timing = "G", "T"
    assert tally.keys() >= {
        "form",
        "participants",
        "ended",
        timing,
        "flow",
        "role",
        "turn",
        guard,
        "bounds",
        "id",
    }
