import asyncio
import subprocess
import sys

import pytest

import dialogue
from dialogue.agents import Arguer, RandomPlayer, Scripted
from dialogue.transcripts.reading import Reading
from dialogue.transcripts.transcript import Transcript
from tests.helpers import RESTAURANT, ROOT, move, play, spec

SEALED = """
    store bids(bidder: Agent, amount: Int) seen by bidder
    locution bid(amount: 1..9)
      seen by nobody
      once: not bids(speaker, _)
      add bids(speaker, amount)
"""


def silent(view, options):
    return None


def restaurant(fatio):
    (batch,) = Transcript(RESTAURANT, fatio.rules, Reading()).batches()
    return batch.records


def test_three_knowledge_bases_hold_the_papers_dialogue():
    example = subprocess.run(
        [sys.executable, ROOT / "protocols" / "fatio" / "restaurant.py"],
        capture_output=True,
        text=True,
        check=True,
    )
    assert [line for line in example.stdout.splitlines() if not line.startswith(" ")] == [
        "assert(a, r)   [TR2 a, TR3 b, TR3 c]",
        "challenge(b, a, r, +)   [TR8 b, TR9 a, TR10 c]",
        "justify(a, n |-+ r)   [TR12 a, TR13 b, TR13 c]",
        "question(c, b, r, -)   [TR5 c, TR6 b, TR7 a]",
        "justify(b, m |-- r)   [TR12 b, TR13 a, TR13 c]",
        "retract(a, r, +)   [TR15 a, TR16 b, TR16 c]",
    ]


def test_an_arguer_defends_a_chain_and_uses_another_protocols_words():
    text = "protocol p extends fatio\nlocution hold(claim: Claim)\n"
    text += "  new: not DOS(speaker, claim, +)\n  add DOS(speaker, claim, +)"
    words = {"assert": "hold"}
    players = {
        "a": Arguer(["p", "s"], ["p and s -> q", "q -> r"], topics=["r"], words=words),
        "b": Arguer(["not r", "not q"], words=words),
    }
    run = dialogue.loads(text).play(players, mechanisms=False)
    assert [each["locution"] for each in run.moves] == ["hold", *["challenge", "justify"] * 2]
    assert [each.get("support") for each in run.moves[2::2]] == ["q", "p and s"]


@pytest.mark.parametrize("mechanisms", [True, False])
def test_scripted_players_keep_to_their_script(fatio, mechanisms):
    script = restaurant(fatio)
    run = fatio.play({agent: Scripted(script) for agent in "cba"}, mechanisms=mechanisms)
    assert (run.moves, run.ended, run.faults) == (script, "silence", [])


# Each rule: the place that it leaves, and where it puts the agent.
RULES = {
    **{
        f"TR{n}": (f"{d}, listen", "D5")
        for n, d in zip((1, 4, 11, 14, 17), ["D1", "D2", "D3", "D4", "D5"], strict=True)
    },
    **{f"TR{17 + n}": (f"D5, do D{n}", f"D{n}") for n in range(1, 5)},
    **dict.fromkeys(["TR2", "TR5", "TR7", "TR8", "TR10", "TR12", "TR15", "TR16"], (None, "D5, listen")),
    **dict.fromkeys(["TR3", "TR13"], (None, "D5, do D2")),
    **dict.fromkeys(["TR6", "TR9"], (None, "D5, do D3")),
}


def test_each_of_the_21_rules_fires_and_leads_where_it_should(fatio):
    run = fatio.play({agent: RandomPlayer(agent) for agent in "abc"}, max_moves=40)
    at, fired = dict.fromkeys("abc", "D5"), set()
    for step in run.steps:
        for rule, agent in step.fired:
            source, target = RULES[rule]
            assert source in (None, at[agent]) and (source is None) == bool(step.move)
            at[agent] = target
            fired.add(rule)
        if not step.fired:
            assert step.place.mechanism == at[step.agent]
            at[step.agent] = str(step.place)
        assert str(step.place) == at[step.agent]
    assert fired == {f"TR{n}" for n in range(1, 22)}
    play(fatio.referee(), *run.moves)


def test_a_decision_for_each_mechanism_sees_its_own_options(fatio):
    seen = {}

    def defend(view, options):
        seen[view.mechanism] = view.arguments, [str(each) for each in options[1:]], len(view.obligations())
        return options[1] | {"support": "n"}

    script = restaurant(fatio)
    a = {
        "D5": lambda view, _: None if view.heard else {"do": "D1", "claim": "r"},
        "D1": lambda _, o: o[1],
        "D3": defend,
    }
    run = fatio.play({"a": a, "b": Scripted(script)})
    assert [each["locution"] for each in run.moves] == ["assert", "challenge", "justify"]
    assert seen == {"D3": ({"claim": "r"}, ["justify(a, <support> |-+ r)"], 1)}


@pytest.mark.parametrize(
    ("decision", "message"),
    [
        (lambda view, options: 1 / 0, "raised ZeroDivisionError"),
        (lambda view, options: move("retract", "a", claim="r"), "breaks CR6"),
        (lambda view, options: move("assert", "b", claim="r"), "only speak for itself"),
        (lambda view, options: move("assert", "a", claim="s"), 'deciding about the claim "r"'),
        (lambda view, options: {"do": "D2"}, "its outputs are listen and utter assert"),
        (lambda view, options: "assert", "returns one of its options"),
    ],
)
def test_a_faulty_decision_is_reported_and_changes_nothing(fatio, decision, message):
    run = fatio.play(
        {"a": {"D5": lambda *_: {"do": "D1", "claim": "r"}, "D1": decision}, "b": silent}, max_moves=1
    )
    assert (run.moves, run.referee.store("DOS"), run.ended) == ([], set(), "limit")
    assert str(run.faults[0]).startswith("a in D1: ") and message in run.faults[0].message


def test_async_decisions_work_with_and_without_a_loop_and_cannot_hang(fatio):
    async def eager(view, options):
        await asyncio.sleep(0)
        return None if view.heard else options[1] | {"claim": "r"}

    async def stuck(view, options):
        await asyncio.Event().wait()

    players, options = {"a": eager, "b": stuck}, {"mechanisms": False, "timeout": 0.01}
    for run in fatio.play(players, **options), asyncio.run(fatio.play_async(players, **options)):
        assert (len(run.moves), run.faults[0].agent, type(run.faults[0].error)) == (1, "b", TimeoutError)


def test_every_run_ends(fatio):
    assert (
        len(
            fatio.play(
                {"a": Scripted([move(x, "a", claim="r") for x in ("assert", "retract")] * 9)}, max_moves=7
            ).moves
        )
        == 7
    )
    asked = fatio.play({"a": Scripted(restaurant(fatio)[:1]), "b": Scripted(restaurant(fatio)[:2])})
    assert (asked.ended, asked.referee.status) == ("silence", "unfinished")
    assert dialogue.load("haggle").play({"x": RandomPlayer(1), "y": RandomPlayer(2)}).ended == "over"


def test_an_agent_sees_only_what_it_may_and_cannot_change_it():
    views = {}

    def bidder(view, options):
        for each in view.heard:
            each["amount"] = 0
        views[view.agent] = list(view.heard), view.store("bids")
        return options[1] | {"amount": 3} if options[1:] else None

    spec(SEALED).play({"a": bidder, "b": bidder})
    assert views["b"] == ([move("bid", "b", amount=3)], {("b", 3)})


def test_an_utterance_that_is_overtaken_falls_back_to_listening():
    protocol = spec("""
        var taken: Bool
        locution take
          free: not taken
          set taken = true
        mechanism M: wait, utter take
        agents start in M
        transition again: M, wait -> M
        transition done: M, utter take -> speaker: M
    """)
    run = protocol.play(dict.fromkeys("ab", lambda view, options: options[-1]))
    assert (run.moves, str(run.steps[3].place), run.faults) == ([move("take", "a")], "M, wait", [])


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ("mechanism M: utter go\ntransition t: M, utter go -> M", "nothing else"),
        ("mechanism M: wait, utter og\ntransition t: M, wait -> M", "no locution called og"),
        ("mechanism M: wait, utter go\ntransition t: M, wait -> M", "no rule leads on from M, utter go"),
        ("mechanism M: wait\ntransition t: M, wait -> others: M", "only an utterance"),
        ("mechanism M: wait\nmechanism N(n: Int): wait\ntransition t: M, wait -> N", "needs n: Int"),
        ("mechanism M: wait\ntransition t: M, wait -> M\ntransition u: M, wait -> M", "covers this case"),
    ],
)
def test_a_mistaken_machine_is_explained(lines, cause):
    with pytest.raises(dialogue.SpecError, match=cause):
        spec(f"locution go\nagents start in M\n{lines}")


def test_a_private_move_shows_through_no_rule_and_no_id():
    private = "locution tell(to: Agent)\n  seen by to\n  add told(id)\nstore told(m: Move) seen by nobody\n"
    referee = play(spec(private).referee(), move("tell", "a", to="b", id="secret"))
    assert "secret" not in repr(referee.legal_moves("c"))
    machine = "mechanism M: wait, utter tell\nagents start in M\ntransition t: M, wait -> M\n"
    machine += "transition u: M, utter tell -> M\ntransition v: M, utter tell -> "
    spec(private + machine + "to: M")
    with pytest.raises(dialogue.SpecError, match="give it away"):
        spec(private + machine + "others: M")


def test_agents_may_start_in_one_mechanism_and_idle_in_another():
    protocol = spec("""
        locution greet
        mechanism Boot: ready
        mechanism Talk: wait, utter greet
        agents start in Boot
        transition up: Boot, ready -> Talk
        transition again: Talk, wait -> Talk
        transition said: Talk, utter greet -> Talk
    """)
    run = protocol.play({"a": Scripted([{"locution": "greet"}]), "b": silent})
    assert (len(run.moves), run.ended, len(run.steps) < 20) == (1, "silence", True)


def test_a_script_does_not_wait_for_moves_that_it_cannot_hear_or_hide_a_slip():
    script = [move("bid", "a", amount=3), move("bid", "b", amount=4), move("bdi", "a")]
    run = spec(SEALED).play({agent: Scripted(script) for agent in "ab"})
    assert (run.moves, "breaks form" in run.faults[0].message) == (script[:2], True)


def test_a_late_move_and_a_cancelled_decision_are_on_record():
    async def cancelled(view, options):
        raise asyncio.CancelledError

    text = "obligation pay(debtor: Agent)\n  met by give\n  soon: within 1 s\nlocution give\n"
    script = [move("bill", "a", time="2020-01-01"), move("give", "a", time="2021-01-01")]
    run = spec(text + "locution bill\n  oblige pay(speaker)").play({"a": Scripted(script), "b": cancelled})
    assert [step.verdict.rule for step in run.steps if step.move] == [None, "soon"]
    assert "CancelledError" in run.faults[0].message
