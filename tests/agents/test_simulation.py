import json
import re
from random import Random

import pytest
from hypothesis import given

import dialogue
from tests.helpers import command, example_options, play, spec
from tests.oracle.seeding import seeded
from tests.oracle.specs import specs

SETS = """protocol sets
sort Item
var bag: Set[Item]
locution put(items: Set[Item], note: Term, n: Int)
  set bag = bag + items
locution take(item: Item)
  there: item in bag
  set bag = bag - {item}
"""


@pytest.mark.parametrize("name", dialogue.protocols())
def test_check_reads_what_simulate_writes_and_every_rule_is_exercised(name, tmp_path):
    # By chance, few get as far as a preference, or as the winner's answer that crosses a cancel.
    runs = 2000 if name in ("deliberation", "fipa-auction-english") else 200
    setting = example_options(name, tmp_path)
    _, out, summary = command("simulate", name, "--runs", runs, "--seed", 1, *setting)
    code, report, _ = command("check", name, "-", "--json", *setting, stdin=out)
    unexercised = re.findall(r"[\w-]+", summary.partition("unexercised")[2])
    # Simulated moves keep no clock, so a deadline is the one kind of rule that never has a say.
    deadlines = {each.rule for store in dialogue.load(name).rules.obligations for each in store.deadlines}
    assert (code, json.loads(report)["conversations"], set(unexercised) - deadlines) == (0, runs, set())


@pytest.mark.parametrize(
    "options", [["fatio"], ["fatio", "--agents"], ["bargaining", "--plant", 0.3], ["sets.dlg"]]
)
def test_the_same_seed_gives_the_same_bytes(options, write):
    folder = write("sets.dlg", SETS).parent
    outputs = [
        command("simulate", *options, "--seed", seed, cwd=folder, PYTHONHASHSEED=hashing)
        for seed, hashing in ((5, "1"), (5, "2"), (6, "1"))
    ]
    assert outputs[0] == outputs[1] != outputs[2]


def test_planted_moves_are_labelled_with_the_rules_that_they_break(fatio, write):
    planted = list(fatio.simulate(runs=30, plant=0.2))
    path = write("planted.jsonl", "".join(json.dumps(move) + "\n" for moves in planted for move in moves))
    labels = [
        (n, m["expect"]) for n, m in enumerate((m for moves in planted for m in moves), 1) if "expect" in m
    ]
    assert [(each.move, each.rule) for each in fatio.check(path).violations] == labels
    assert {rule for _, rule in labels} == set(fatio.rules.rule_names()) - {"CR1"}
    assert [[m for m in moves if "expect" not in m] for moves in planted] == list(fatio.simulate(runs=30))


def test_the_sizes_are_kept_and_every_legal_move_comes_up(fatio):
    said = {
        tuple(move.values())[1:]
        for moves in fatio.simulate({"Agent": 2, "Claim": 1}, runs=200)
        for move in moves
    }
    assert len(said) == 2 * (1 + 2 + 2 + 2 + 4)


def test_a_rule_that_never_applies_is_named():
    simulation = spec(
        "var on: Bool\nlocution go(n: 0..1)\n  idle: on implies n == 0\n  busy: n == 1"
    ).simulate()
    list(simulation)
    assert (simulation.summary.exercised, simulation.summary.unexercised) == (["busy"], ["idle"])


def test_a_dialogue_that_cannot_stop_is_cut_off():
    simulation = spec("locution go\nstop when false").simulate(runs=2, length=3)
    assert ([len(moves) for moves in simulation], simulation.summary.outcomes) == (
        [30, 30],
        {"cut off": 2},
    )


@seeded(60)
@given(specs())
def test_simulated_moves_are_legal_on_random_specs(case):
    protocol = dialogue.loads(case.text)
    for moves in protocol.simulate(runs=3, length=5, seed=Random(case.text).randrange(99), **case.settings):
        play(protocol.referee(**case.settings), *moves)


def test_debts_are_paid_and_ever_higher_bids_are_found():
    debts = "obligation pay(debtor: Agent, n: Int)\n  met by give(n)\nlocution bill(to: Agent, n: Int)\n"
    debts += "  oblige pay(to, n)\nlocution give(n: Int)\n  owed: pay(speaker, n)"
    bids = "var best: Int\nvar made: 0..10\nlocution bid(n: Int)\n  higher: n > best\n  set best = n\n"
    bids += "  set made = made + 1\nend complete when made == 10"
    for text in debts, bids:
        list(simulation := spec(text).simulate())
        assert simulation.summary.outcomes == {"complete": 10}


def test_a_host_that_raises_is_not_taken_for_a_refusal():
    protocol = spec("host fine(n: Int)\nlocution go(n: Int)\n  g: fine(n)")
    with pytest.raises(dialogue.DialogueError, match="fine raised KeyError"):
        list(protocol.simulate(hosts={"fine": {}.__getitem__}))


def test_a_range_far_from_the_specs_numbers_is_sampled():
    runs = dialogue.load("haggle").simulate({"Int": "1000..2000"}, seed=1)
    prices = [move["price"] for run in runs for move in run if "price" in move]
    assert prices and all(1000 <= each <= 2000 for each in prices)
