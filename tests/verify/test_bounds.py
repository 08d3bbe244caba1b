"""No verdict may rest on sizes or bounds that nobody chose."""

import pytest

import dialogue
from dialogue import cli
from tests.helpers import command, move, play, spec

AUCTION = """
    var best: Int
    var sold: Bool
    locution bid(n: Int)
      higher: n > best
      set best = n
    locution hammer
      set sold = true
    end done when sold
"""
AREA = """
    parameter side: 1..5
    var area: Int = side * side
    locution shrink
      more: area > 0
      set area = area - 1
"""
QUORUM = """
    store voted(a: Agent)
    var closed: Bool
    locution cast
      once: not voted(speaker)
      add voted(speaker)
    locution close
      quorum: count(voted(_)) >= {}
      set closed = true
    property open: always not closed
"""
HANDING_ON = """
    roles one, other
    store open(task: Move, of: Agent)
    var begun: Bool
    locution ask(to: Agent) by one
      first: not begun and to != speaker
      set begun = true
      add open(id, to)
    locution hand-back(to: Agent)
      yours: open(reply_to, speaker) and to != speaker
      remove open(reply_to, speaker)
      add open(id, to)
"""
NO_DEADLOCKS = {
    "a start beyond the bounds": """
        parameter rounds: 1..
        var left: Int = 2 * rounds
        locution speak
          more: left > 0
          set left = left - 1
        end done when left == 0""",
    "a term made from a parameter": """
        parameter thesis: Term
        var goal: Term = `(not ?thesis)`
        var done: Bool
        locution deny(f: Term)
          right: f == goal
          set done = true
        end fin when done""",
    "ids that are held but not used": """
        store reserved(m: Move)
        var done: Bool
        locution reserve(m: Move)
          new: not reserved(m)
          few: at most one reserved(_)
          add reserved(m)
        locution post
          free: not reserved(id)
          set done = true
        end fin when done""",
    "a required number": """
        parameter rounds: Int
        require rounds >= 1
        var n: Int
        locution go
          g: n < rounds
          set n = n + 1
        end fin when n == rounds""",
    "a required fact": """
        fact may(who: Agent)
        require may(_)
        var done: Bool
        locution go
          g: may(speaker)
          set done = true
        end fin when done""",
    "a required shape": """
        parameter thesis: Term
        require each part of thesis: atomic(part) or part matches `(not ?_)`
        var done: Bool
        locution go
          g: not thesis matches `(not (and ?_ ?_))`
          set done = true
        end fin when done""",
}


def verdict(text, name, sizes=None, **options):
    return spec(text).verify(sizes, only=name, **options)[name]


@pytest.mark.parametrize("text", NO_DEADLOCKS.values(), ids=NO_DEADLOCKS)
def test_what_an_instance_lacks_causes_no_deadlock(text):
    assert verdict(text, "no-deadlock").verdict == "proved"
    for way in "explicit", "symbolic":
        assert verdict(text, "no-deadlock", {"Agent": 2}, way=way).verdict == "holds"


def test_requirements_that_nothing_meets_prove_nothing():
    text = "parameter n: Int\nrequire n > 3 and n < 2\nlocution go\nproperty p: always false"
    with pytest.raises(dialogue.DialogueError, match="no setting meets"):
        verdict(text, "p")
    assert verdict(text, "p", {"Agent": 1}).verdict == "unknown"


@pytest.mark.parametrize("way", ["explicit", "symbolic"])
def test_a_starting_value_fits_its_instance(way):
    found = verdict(AREA + "    property small: always area <= 5 + 5 + 5 + 5", "small", way=way)
    assert (found.verdict, found.setting) == ("violated", {"parameters": {"side": 5}})


@pytest.mark.parametrize(("quorum", "way"), [(5, None), (5, "symbolic"), (23, "symbolic")])
def test_the_numbers_in_a_spec_are_tried_as_sizes(quorum, way):
    found = verdict(QUORUM.format(quorum), "open", way=way, timeout=600)
    assert (found.verdict, found.sizes, len(found.trace)) == ("violated", {"Agent": quorum}, quorum + 1)


@pytest.mark.parametrize("type", ["Set[Agent]", "Seq[Agent]", "Set[Term]"])
def test_a_move_may_need_a_large_collection(type):
    text = f"var hit: Bool\nlocution go(items: {type})\n  many: size(items) > 6\n  set hit = true"
    found = verdict(f"{text}\nproperty p: always not hit", "p", way="explicit", timeout=600)
    assert (found.verdict, len(found.trace[0]["items"])) == ("violated", 7)


def test_a_search_without_a_proof_is_unknown_and_says_how_far_it_got():
    result = spec(QUORUM.format(500)).verify(only="open", way="symbolic")
    assert (result["open"].verdict, result.exit_code()) == ("unknown", 3)
    assert "no violation with 8 agents" in result["open"].explanation
    assert verdict(QUORUM.format(500), "open", {"Agent": 3}).verdict == "holds"


def test_bounds_that_nobody_chose_do_not_make_a_property_hold():
    text = "var n: Int\nlocution say(k: Int)\n  set n = 7 * k + 2\nproperty p: always n != 9 * 9 * 9 + 1"
    assert verdict(text, "p", {"Agent": 1}).trace == [move("say", "a", k=104)]
    assert verdict(text, "p", {"Agent": 1}, way="symbolic").verdict == "unknown"
    assert verdict(text, "p", {"Agent": 1, "Int": 3}).verdict == "holds"


@pytest.mark.parametrize(
    ("text", "moves"),
    [
        (
            "store s(f: Term)\nlocution say(f: Term)\n  add s(f)\n"
            "property p: always forall f: s(f) implies not s(`(not ?f)`)",
            2,
        ),
        (
            "var t: Term = `p`\nlocution no\n  set t = `(not ?t)`\n"
            "property p: always not t matches `(not (not (not ?_)))`",
            3,
        ),
        ("store s(m: Move)\nlocution say\n  add s(id)\nproperty p: always count(s(_)) < 3 * 3", 9),
        ("var s: Seq[Bool]\nlocution say(b: Bool)\n  set s = s + [b]\nproperty p: always size(s) < 3 * 3", 9),
        ("var y: Int = -7\nlocution mul\n  set y = y * -3\nproperty p: always y != -567", 4),
    ],
    ids=["a template", "a deep term", "many ids", "a long sequence", "a product"],
)
def test_a_counterexample_that_no_small_instance_has(text, moves):
    found = verdict(text, "p", timeout=600)
    assert (found.verdict, len(found.trace)) == ("violated", moves)


def test_a_search_that_larger_sizes_add_nothing_to_is_a_proof():
    text = "roles x, y\nturns x, y\nstore said(who: Agent, n: 0..1)\n"
    text += "locution say(n: 0..1)\n  add said(speaker, n)\n"
    few = text + "property p: always count(said(_, _)) <= 4"
    assert verdict(few, "p", way="symbolic").verdict == "proved"
    assert (
        verdict(few.replace("roles x, y\nturns x, y\n", "").replace("4", "400"), "p", way="symbolic").verdict
        == "unknown"
    )
    counting = text + "property p: always size({a for a in Agent: not said(a, 0)}) < 400"
    assert verdict(counting, "p", way="symbolic").verdict == "unknown"


@pytest.mark.parametrize("sizes", [None, {"Agent": 2}, {"Int": 4}])
@pytest.mark.parametrize(
    ("text", "loop"),
    [
        (AUCTION, ["bid"]),
        ("var last: Int = 1\nlocution lower(n: Int)\n  below: n < last\n  set last = n", ["lower"]),
        ("var ticks: Int\nlocution tick\n  set ticks = ticks + 1", ["tick"]),
        ("store seen(n: Int)\nlocution say(n: Int)\n  new: not seen(n)\n  add seen(n)", ["say"]),
        (HANDING_ON, ["hand-back"] * 2),
    ],
    ids=["higher bids", "lower ones", "a counter", "new numbers", "a chain of ids"],
)
def test_a_dialogue_that_never_repeats_a_state_is_shown(text, loop, sizes):
    found = verdict(text, "terminates", sizes, timeout=600)
    assert (found.verdict, found.endless) == ("violated", True)
    assert [each["locution"] for each in found.trace[found.loop_start :]] == loop
    play(spec(text).referee(), *found.trace)


@pytest.mark.parametrize(
    ("fairness", "expected"), [("", "violated"), ("with weak fairness of hammer", "proved")]
)
def test_an_endless_dialogue_counts_only_if_it_is_fair(fairness, expected):
    assert verdict(f"{AUCTION}    property ends: eventually sold {fairness}", "ends").verdict == expected


@pytest.mark.parametrize(
    ("reading", "expected"),
    [
        ("log(speaker, _)", "holds"),
        ("(exists k: log(speaker, k) and k > 9 * 9)", "unknown"),
        ("count(log(_, _)) > 9 * 9", "unknown"),
    ],
)
def test_a_column_that_nothing_reads_needs_no_bounds(reading, expected, monkeypatch):
    monkeypatch.setattr("dialogue.verify.verifier.Verifier._prove_open", lambda *_: None)
    text = f"store log(a: Agent, n: Int)\nlocution say(n: Int)\n  new: not {reading}\n  add log(speaker, n)\n"
    text += "property p: always not log(_, _) or exists a: log(a, _)"
    assert verdict(text, "p", {"Agent": 1}, way="explicit").verdict == expected


def test_a_loop_that_runs_out_is_not_endless():
    capped = AUCTION.replace("n > best", "n > best and n < 1000 * 1000")
    assert verdict(capped, "terminates").verdict == "proved"
    assert verdict(AUCTION, "terminates", {"Int": 4}, way="symbolic").verdict == "unknown"


def test_a_proof_says_what_it_assumes():
    once = "store said(t: Text)\nlocution say(t: Text)\n  new: not said(t)\n  add said(t)"
    assert "texts are finite in number" in verdict(once, "terminates").explanation
    deep = "var t: Term = `p`\nlocution no(f: Term)\n  same: f == t\n  set t = `(not ?f)`\nstop when false"
    assert "limit of 100 levels of nesting" in verdict(deep, "no-deadlock").explanation


def test_a_violated_property_names_the_part_that_is_false():
    text = "store x(a: Agent)\nstore y(a: Agent)\nlocution go\n  add x(speaker)\n"
    found = verdict(text + "property p: always forall a: x(a) implies x(a) and (y(a) and x(a))", "p")
    assert found.explanation == "With 1 agent, y(a) is false after this."


def test_an_optional_sequence_can_be_cleared():
    text = "var order: Seq[Agent]?\nlocution fix(s: Seq[Agent])\n  set order = s\n"
    text += "locution clear\n  set order = none"
    assert verdict(text, "can-finish").verdict == "proved"


def test_a_crash_is_not_a_finding(monkeypatch):
    stopped = []
    monkeypatch.setattr(cli, "app", lambda **_: 1 / 0)
    monkeypatch.setattr(
        cli, "_stop", lambda code, cause: stopped.append((code, "ZeroDivisionError" in cause))
    )
    monkeypatch.setattr("sys.stdout", None)
    monkeypatch.setattr("sys.stderr", None)
    cli.main()
    assert stopped == [(70, True)]


def test_two_protocols_are_within_only_as_far_as_that_is_shown():
    assert spec(AREA).compare(spec(AREA + "      cap: area <= 5 + 5 + 5 + 5")).verdict == "differs"
    small = spec(QUORUM.format(6))
    assert small.compare(spec(QUORUM.format(7))).sizes == {"Agent": 6}
    sized = small.compare(spec(QUORUM.format(7)), {"Agent": 3})
    assert (sized.verdict, sized.any_size) == ("within", False)


@pytest.mark.parametrize(("ours", "theirs"), [("(to: Agent)", ""), ("", "(to: Agent?)")])
def test_a_list_of_receivers_is_compared(ours, theirs, write, tmp_path):
    text = "protocol p\nvar n: 0..2\nlocution tell{}\n  set n = n + 1\nend done when n == 2"
    files = [write(name, text.format(each)) for name, each in (("a.dlg", ours), ("b.dlg", theirs))]
    assert command("compare", *files, "--save", tmp_path / "saved.jsonl")[0] == 1
    reports = [dialogue.load(each).check(tmp_path / "saved.jsonl") for each in files]
    assert reports[0].violations == []
    assert (reports[0].outcomes, reports[0].by_rule) != (reports[1].outcomes, reports[1].by_rule)
