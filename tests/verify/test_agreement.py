"""The verifier against the plain model checker, on random specs, on traps and on the bundled specs."""

from collections import Counter
from itertools import count
from textwrap import dedent

import pytest
from msgspec.structs import replace

from tests.oracle.claims import claiming_spec
from tests.oracle.specs import Case
from tests.oracle.traps import TRAPS
from tests.oracle.trial import Trial
from tests.oracle.worlds import TooBig

KINDS = ["terminates", "no-deadlock", "can-finish", "always", "eventually", "leads to"]
WITNESSED = ["every-move-usable", "sometimes"]


def on_random_specs(check, first, wanted, effort, endless=None):
    """Checks the first specs that are neither dull nor too big, and returns what was compared."""
    tally = Counter()
    for seed in count(first):
        case = claiming_spec(seed, endless)
        trial = Trial(case, effort, tally)
        try:
            if trial.is_lively(seed):
                check(trial, seed)
                tally["specs"] += 1
        except TooBig:
            pass
        except Exception as error:
            error.add_note(f"seed {seed}\n{case.text}{case.settings}")
            raise
        if tally["specs"] == wanted:
            break
    return tally


def at_some_sizes(trial, seed):
    trial.check_instance(trial.some_sizes(seed), timeout=10)


def trap(name, effort=1000):
    return Trial(Case("protocol trap\n" + dedent(TRAPS[name])), effort)


def test_both_searches_agree_with_the_oracle_and_each_verdict_is_common():
    tally = on_random_specs(at_some_sizes, 0, 45, 1500, endless=False)
    for kind in KINDS + WITNESSED:
        assert min(tally[kind, "holds"], tally[kind, "violated"]) >= 12, (kind, tally)
    assert tally["exact"] >= 40
    assert min(tally["known"], tally["vacuous"]) >= 10 and tally["shortest"] >= 150, tally


def test_both_searches_agree_with_the_oracle_within_bounds():
    tally = on_random_specs(at_some_sizes, 121, 10, 1000, endless=True)
    assert tally["bounded"] >= 8


def test_a_violation_that_follows_an_unconfirmed_dead_end_is_not_taken_for_the_known_one():
    assert on_random_specs(at_some_sizes, 428391674, 1, 1000, endless=True)["specs"] == 1


def test_both_searches_agree_with_the_oracle_on_a_dialogue_under_way():
    def later(trial, seed):
        trial.play(seed, 2)
        at_some_sizes(trial, seed)

    on_random_specs(later, 200, 8, 1000, endless=False)


@pytest.mark.parametrize(
    ("name", "sizes"),
    [
        ("fatio", {"Agent": 1, "Claim": 2}),
        ("fatio-finite", {"Agent": 1, "Claim": 2}),
        ("haggle", {"Agent": 3}),
    ],
    ids=["fatio", "fatio-finite", "haggle"],
)
def test_both_searches_agree_with_the_oracle_on_bundled_specs(name, sizes):
    Trial(Case(f"protocol same extends {name}"), 20_000).check_instance(sizes)


def test_what_is_proved_is_true_at_several_sizes_and_much_is_proved():
    tally = on_random_specs(lambda trial, _: trial.check_any_size(way="proof", timeout=1.5), 300, 13, 500)
    assert all(tally["any size", kind, "proved"] for kind in KINDS), tally
    assert all(tally["any size", kind, "violated"] for kind in WITNESSED), tally
    assert sum(tally["any size", kind, "proved"] for kind in KINDS) >= 20, tally


def test_with_no_options_every_verdict_is_true():
    on_random_specs(lambda trial, _: trial.check_any_size(timeout=1.5), 400, 3, 500, endless=False)


@pytest.mark.parametrize("name", TRAPS)
def test_nothing_false_is_proved_of_a_trap(name):
    trap(name, 300).check_any_size(way="proof", timeout=2)


@pytest.mark.parametrize("name", TRAPS)
def test_both_searches_agree_with_the_oracle_on_a_trap(name):
    # Beyond the bounds that store grows for ever, and each step costs the oracle more than the last.
    effort = 300 if name == "a store of sequences grows" else 5000
    trap(name, effort).check_instance({"Agent": 2})


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"trace": [{"speaker": "a", "locution": "leave"}]}, "not legal"),
        ({"loop_start": 1}, "does not close"),
        ({"loop_start": None}, "cannot end here"),
        ({"name": "strongly"}, "unfair"),
        ({"known": True}, "known"),
    ],
)
def test_the_oracle_rejects_a_spoiled_trace(change, fault):
    trial = trap("weak fairness is not strong")
    finding = trial.verify({"Agent": 1})["weakly"]
    trial.check_trace(finding)
    with pytest.raises(AssertionError, match=rf"^.*{fault}"):
        trial.check_trace(replace(finding, **change))
