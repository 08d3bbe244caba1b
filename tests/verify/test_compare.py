import json
from collections import Counter
from contextlib import suppress
from random import Random

import pytest

import dialogue
from dialogue.verify.compare.comparer import Comparer
from dialogue.verify.instance import Instance
from dialogue.verify.vocabulary import Vocabulary
from tests.helpers import command
from tests.oracle.lockstep import mutant, shortest_difference
from tests.oracle.specs import Writer, arbitrary_host
from tests.oracle.worlds import TooBig, is_endless

SHOP = """protocol shop
sort Item
enum Speed: slow fast
roles buyer, seller
parameter most: 0..3 = 2
host stocked(item: Item)
var orders: 0..3
obligation deliver(debtor: Agent, item: Item)
  met by send(item)
  prompt: within 10 s
locution open by seller
locution order(item: Item, amount: 1..3 = 1, speed: Speed?) by buyer
  opened: seller is not none
  few: orders < most
  known: stocked(item)
  small: amount < 3 or speed is slow
  set orders = orders + 1
  oblige deliver(seller, item)
locution send(item: Item) by seller
stop served when orders > 0
"""


def changed(old, new):
    assert old in SHOP
    return dialogue.loads(SHOP).compare(dialogue.loads(SHOP.replace(old, new)), {"Agent": 2, "Item": 1})


@pytest.mark.parametrize(
    ("old", "new", "kind", "rule", "moves"),
    [
        ("locution open", "locution begin", "refused", "form", 1),
        ("amount", "number", None, None, 0),
        ("1..3 = 1", "1..2 = 1", "refused", "form", 2),
        ("1..3 = 1", "1..3 = 3", "refused", "small", 2),
        ("1..3 = 1", "1..3", "refused", "form", 2),
        ("1..3 = 1", "1..4 = 2", None, None, 0),
        ("slow fast", "slow", "refused", "form", 2),
        ("slow fast", "slow fast instant", None, None, 0),
        ("Speed?", "Speed?, note: Text", "refused", "form", 2),
        ("Speed?", "Speed?, note: Text?", None, None, 0),
        ("Item", "Thing", None, None, 0),
        ("Speed?) by buyer", "Speed?) by seller", "refused", "role", 2),
        ("0..3 = 2", "0..3 = 1", "refused", "few", 3),
        ("0..3 = 2", "0..3 = 3", None, None, 0),
        ("0..3 = 2", "0..3", None, None, 0),
        ("10 s", "5 s", "late", "prompt", 3),
        ("10 s", "20 s", None, None, 0),
        ("known: stocked(item)", "known: stocked(item) or amount == 1", None, None, 0),
        (
            "locution send(item: Item) by seller",
            "locution send(item: Item) by seller\n  has: stocked(item)",
            "refused",
            "has",
            1,
        ),
        ("orders > 0", "orders > 1", "unfinished", None, 3),
        ("stop served", "stop done", "outcome", None, 3),
    ],
)
def test_each_kind_of_change_gives_its_shortest_difference(old, new, kind, rule, moves):
    result = changed(old, new)
    assert result.verdict == ("differs" if kind else "within"), result
    assert (result.kind, result.rule, len(result.trace or ())) == (kind, rule, moves)


def test_what_is_not_compared_is_said():
    assert "order no longer has amount" in changed("amount", "number").notes
    moved = changed("  few:", "  reads item from content\n  few:")
    assert (moved.verdict, moved.exit_code()) == ("unknown", 3)


def test_open_parameters_and_facts_are_shared_by_name():
    text = "protocol p\nparameter limit: 0..2\nfact may(who: Agent)\n"
    text += "locution say(n: 0..2)\n  ok: may(speaker) and "
    strict, lax = dialogue.loads(text + "n < limit"), dialogue.loads(text + "n <= limit")
    assert strict.compare(lax).verdict == "within"
    result = lax.compare(strict)
    assert result.trace[0]["n"] == result.setting["parameters"]["limit"]
    assert lax.compare(strict, parameters={"limit": 1}, facts={"may": ["ann"]}).trace == [
        {"speaker": "ann", "locution": "say", "n": 1}
    ]
    assert lax.compare(strict, facts={}).verdict == "within"


def test_a_difference_beyond_the_bounds_is_never_called_within():
    text = "protocol p\nvar n: Int\nlocution up\n  set n = n + 1\n"
    assert (
        dialogue.loads(text).compare(dialogue.loads(text + "  low: n * n < 2 * n + 3"), {"Int": 2}).verdict
        != "within"
    )


@pytest.mark.parametrize(
    "name", ["a2a-task", "fatio-finite", "fipa-directory", "fipa-request-when", "kqml-ask", "mackenzie-dc"]
)
def test_a_bundled_protocol_is_within_itself(name):
    result = dialogue.load(name).compare(dialogue.load(name))
    assert (result.verdict, result.any_size) == ("within", True)


def test_the_command_saves_a_dialogue_that_only_the_first_protocol_accepts(tmp_path):
    code, out, _ = command("compare", "fatio", "fatio-finite", "--json", "--save", "d.txt", cwd=tmp_path)
    result = json.loads(out)
    assert (code, result["rule"], len(result["trace"])) == (1, "N1", 3)
    fatio, finite = dialogue.load("fatio"), dialogue.load("fatio-finite")
    assert [len(each.check(tmp_path / "d.txt").violations) for each in (fatio, finite)] == [0, 1]
    assert [finite.compare(fatio).exit_code(), fatio.compare(finite, timeout=0).exit_code()] == [0, 3]
    assert command("compare", "fatio", "fatio", "--size", "Topic=2")[0] == 2


def against_lockstep(seed):
    """The verdicts, each way round, on a random spec with finite types and some mutants of it."""
    writer = Writer(random := Random(seed))
    writer.write.types = ["Agent", *random.sample(["Claim", "Small", "Colour", "Bool"], 2)]
    writer.holder = None
    text = (case := writer.case()).text
    given = {name: value for name, value in case.settings.items() if name != "hosts"}
    rules = (original := dialogue.loads(text)).rules
    locals = [local for each in rules.locutions.values() for local in each.locals]
    locals += [column for each in (*rules.stores.values(), *rules.hosts.values()) for column in each.columns]
    if any(is_endless(e.type) for e in (*locals, *rules.variables.values()) if e.name != "origin"):
        return
    for _ in range(4):
        with suppress(dialogue.SpecError, TooBig):
            pair = original, dialogue.loads(mutant(random, text))
            for a, b in pair, pair[::-1]:
                yield from agreed(a, b, given)


def test_an_optional_set_of_numbers_may_be_narrower_in_the_other_protocol():
    text = "protocol sets\nstore said(f: Term)\nlocution say(f: Term, ns: Set[0..{}]?)\n  add said(f)"
    result = dialogue.loads(text.format(2)).compare(dialogue.loads(text.format(1)))
    assert (result.verdict, result.rule) == ("differs", "form")


def agreed(a, b, given):
    setting = given | {"hosts": dict.fromkeys(a.rules.hosts, arbitrary_host)}
    try:
        a.referee(**setting), b.referee(**setting)
    except dialogue.DialogueError:  # the mutant has no use for the setting
        return
    comparer = Comparer(a.program, b.program, **given)  # only for the names of each sort's values
    vocabulary = Vocabulary(comparer.program.rules, comparer.start, comparer.program.rules.claims.properties)
    sizes = {name: max(2, size) for name, size in vocabulary.smallest().items()}
    sizes["Agent"] = len(setting.get("participants", ())) or sizes["Agent"]
    least = shortest_difference(a.rules, b.rules, setting, Instance(vocabulary, sizes).values, 3_000)
    result = a.compare(b, sizes, **given)
    found = None if result.trace is None else len(result.trace)
    assert result.verdict != "unknown", result
    if a.rules.hosts:  # the lockstep search has just one of the hosts that there may be
        assert least is None or found <= least, result
    else:
        assert found == least, result
    yield "evident" if result.any_size else result.verdict


def test_it_agrees_with_a_lockstep_search_on_random_specs_and_their_mutants():
    tally = Counter(verdict for seed in range(10) for verdict in against_lockstep(seed))
    assert min(tally["within"], tally["differs"]) >= 3, tally
