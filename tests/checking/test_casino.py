"""The CaSiNo corpus (Chawla et al., 2021) is not part of the project; these tests skip without it."""

import csv
import json
import random
from itertools import groupby

import pytest

import dialogue
from tests.helpers import ROOT, move

CORPUS = ROOT.parent / "shared" / "data" / "casino" / "train.csv"
pytestmark = pytest.mark.skipif(not CORPUS.exists(), reason="the corpus is not in ../shared/data/casino")


def test_all_900_negotiations_are_legal_and_complete():
    report = dialogue.load("bargaining").check(CORPUS)
    assert (report.conversations, report.moves, report.violations) == (900, 12_501, [])
    assert report.outcomes == {"deal": 876, "walk-away": 24}


def fault(rng, rows):
    """Where to insert an illegal move, the move, and the rule that it breaks."""
    place = rng.randrange(2, len(rows) + 1)
    last = rows[place - 1]
    other = next(row["speaker"] for row in rows if row["speaker"] != last["speaker"])
    if place == len(rows):
        return place, move("say", other, text="One more thing"), "ended"
    if last["locution"] == "offer":
        choices = (move("say", other, text="Hm"), "answer-first"), (move("accept", last["speaker"]), "turn")
        return place, *rng.choice(choices)
    due, idle = (last["speaker"], other) if last["locution"] == "reject" else (other, last["speaker"])
    return place, *rng.choice(
        [
            (move("say", idle, text="And another thing"), "turn"),
            (move("say", "a stranger", text="Hello"), "role"),
            (move(rng.choice(["accept", "reject"]), due), "offer-first"),
            (move("offer", due, food=4, water=0, firewood=0), "form"),
        ]
    )


def test_a_fault_planted_in_each_is_found_at_its_move(write):
    rng = random.Random(0)
    moves, planted = [], []
    with CORPUS.open(encoding="utf-8", newline="") as file:
        for conversation, group in groupby(csv.DictReader(file), lambda row: row["conversation"]):
            rows = list(group)
            place, illegal, rule = fault(rng, rows)
            planted.append((conversation, len(moves) + place + 1, rule))
            moves += [*rows[:place], illegal | {"conversation": conversation}, *rows[place:]]
    report = dialogue.load("bargaining").check(write("planted.json", json.dumps(moves)))
    assert [(v.conversation, v.move, v.rule) for v in report.violations] == planted
    assert len(report.by_rule) == 6
    assert report.outcomes == {"deal": 876, "walk-away": 24}
