from random import Random

import pytest

import dialogue
from dialogue.referee.verdict import Status
from dialogue.solve import solver, strategies
from dialogue.solve.results import Position
from tests.helpers import command, move, play, spec

PLAYERS = "roles proponent, opponent\n"
MAZE = """sort Place
fact road(source: Place, target: Place, owner: Role)
fact goal(place: Place)
var here: Place = "0"
locution go(place: Place) by proponent, opponent
  road: road(here, place, role)
  set here = place
end proponent-wins when goal(here)
"""
# The opponent burns each of its roads as it goes, and some sets of burnt places decide the game.
FIRES = """sort Place
turns proponent, opponent
fact road(source: Place, target: Place)
fact fatal(burnt: Place, unburnt: Place)
store burnt(place: Place)
var here: Place = "0"
locution go(place: Place) by proponent
  road: road(here, place)
  set here = place
locution burn(place: Place) by opponent
  road: road(here, place)
  new: not burnt(place)
  add burnt(place)
  set here = place
end opponent-wins when exists a, b: fatal(a, b) and burnt(a) and not burnt(b)
end opponent-wins when stuck and turn is proponent
end proponent-wins when stuck
"""
PILE = """turns proponent, opponent
parameter start: 0..99
var pile: 0..99 = start
locution take(n: 1..2)
  enough: n <= pile
  set pile = pile - n
end opponent-wins when stuck and turn is proponent
end proponent-wins when stuck
"""


def test_whoever_cannot_move_loses():
    game = spec(PLAYERS + PILE)
    winners = [game.solve(parameters={"start": n}).winner for n in range(7)]
    assert winners == ["opponent", "proponent", "proponent"] * 2 + ["opponent"]
    referee = play(game.referee(parameters={"start": 2}), move("take", "a", n=2))
    assert (referee.status, referee.outcome) == (Status.OVER, "proponent-wins")


@pytest.mark.parametrize("breadth", [400, 1])
def test_cycles_and_shared_turns_agree_with_a_plain_fixed_point(breadth, monkeypatch):
    monkeypatch.setattr(solver, "_BREADTH", breadth)
    game, random, answers = spec(PLAYERS + MAZE), Random(breadth), set()
    places = "0123456"
    for _ in range(100):
        odds = {"proponent": 0.35, "opponent": 0.08}
        roads = [(a, b, who) for a in places for b in places for who in odds if random.random() < odds[who]]
        won = {"6"}
        for a in places * len(places):
            own, others = ([b in won for s, b, o in roads if (s, o) == (a, who)] for who in odds)
            won |= {a} if (own or others) and all(others) and (any(own) or not own) else set()
        answers.add(forced := game.solve(facts={"road": roads, "goal": ["6"]}).forced)
        assert forced == ("0" in won), roads
    assert answers == {True, False}


def test_the_loose_game_never_changes_a_winner(monkeypatch):
    game, random, loose_wins = spec(PLAYERS + FIRES), Random(1), 0
    pairs = [(a, b) for a in "01234" for b in "01234"]
    for n in range(80):
        facts = {"road": random.sample(pairs, 12), "fatal": random.sample(pairs, n % 3)}
        monkeypatch.setattr(solver, "_BREADTH", 10_000)
        exact = game.solve(facts=facts)
        monkeypatch.setattr(solver, "_BREADTH", 1)
        found = game.solve(facts=facts)
        assert found.winner == exact.winner != "unknown", facts
        loose_wins += any(edge.once for each in found.strategy.positions for edge in each.edges)
    assert loose_wins > 5


def test_a_loop_that_spends_nothing_is_no_win_in_the_loose_game(monkeypatch):
    monkeypatch.setattr(solver, "_BREADTH", 1)
    game = spec(PLAYERS + FIRES + "locution idle by opponent")
    assert game.solve(facts={"road": [("0", "1"), ("1", "0"), ("1", "1")], "fatal": []}).winner == "opponent"


@pytest.mark.parametrize(("mover", "forced"), [("proponent", True), ("opponent", False)])
def test_whoever_has_the_move_decides_whether_to_stop(mover, forced):
    text = f"var on: Bool\nlocution go by {mover}\n  set on = true\nstop early when not on\nend late when on"
    assert [spec(PLAYERS + text).solve(outcome=each).forced for each in ("early", "late")] == [forced] * 2


def test_endless_play_stays_the_proponents_loss_when_asked_for_the_opponent():
    game = spec(PLAYERS + MAZE)
    facts = {"road": [("0", "0", "proponent")], "goal": []}
    assert game.solve("opponent", facts=facts).winner == "opponent"


def test_values_that_the_loser_lacked_leave_the_winner_unknown():
    haggle = dialogue.load("haggle")
    open_ended = haggle.solve("buyer", "done")
    assert (open_ended.winner, open_ended.strategy, open_ended.exit_code()) == ("unknown", None, 3)
    assert haggle.solve("buyer", "done", sizes={"Int": 3}).winner == "buyer"
    assert haggle.solve("seller", "done", sizes={"Int": 3}).winner == "buyer"


def test_a_spent_budget_leaves_the_winner_unknown():
    game = spec(
        PLAYERS + "var n: Int\nlocution up by proponent\n  set n = n + 1\nend proponent-wins when n < 0"
    )
    found = game.solve(timeout=0.1)
    assert (found.winner, found.explanation) == ("unknown", "Not settled: the time ran out.")


def test_hosts_are_asked_and_agents_need_no_role():
    text = "host fine(a: Agent)\nvar won: Bool\nlocution go\n  g: fine(speaker)\n"
    text += "  set won = true\nend done when won"
    answers = [
        spec(text).solve("a", "done", hosts={"fine": test}).winner for test in ("a".__eq__, "c".__eq__)
    ]
    assert answers == ["a", "b"]


@pytest.mark.parametrize(
    "damage",
    [
        lambda positions: positions[0].edges[0].move.update(speaker="opponent"),
        lambda positions: positions[1].edges.pop(),
        lambda positions: positions.__setitem__(1, Position(None, [])),
    ],
    ids=["an illegal move", "an unanswered move", "an early end"],
)
def test_the_referee_catches_a_faulty_strategy(damage, monkeypatch):
    def extract(*arguments, real=strategies.extract):
        strategy, whole = real(*arguments)
        damage(strategy.positions)
        return strategy, whole

    monkeypatch.setattr(strategies, "extract", extract)
    assert "did not bear out" in spec(PLAYERS + PILE).solve(parameters={"start": 4}).explanation


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            "var n: Int\nlocution go(m: Int)\n  g: m > n\n  set n = m\nend x when stuck",
            "cannot tell whether go",
        ),
        ("var n: Int\nlocution go\n  set n = 1\nrequire n == 0", "n is neither"),
    ],
)
def test_what_stuck_and_require_cannot_mean_is_an_error(text, cause):
    with pytest.raises(dialogue.SpecError, match=cause):
        spec(text)


def test_a_missing_outcome_is_named_as_each_caller_would_give_it():
    with pytest.raises(dialogue.DialogueError, match=r"name one with outcome=\.\.\.: "):
        dialogue.load("haggle").solve("buyer")
    assert "name one with --outcome: " in command("solve", "haggle", "--for", "buyer")[2]
