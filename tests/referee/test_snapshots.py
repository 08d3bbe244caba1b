import json
from pathlib import Path

import pytest

import dialogue
from dialogue.language.loading import library
from tests.helpers import move, play

STORED = json.loads((Path(__file__).parent / "snapshots-format-1.json").read_text(encoding="utf-8"))
NEXT = {
    "fatio": move("retract", "a", claim="r"),
    "fatio-finite": move("retract", "a", claim="r"),
    "haggle": move("accept", "ann", price=120),
    "bargaining": move("accept", "ben"),
}


@pytest.mark.parametrize("name", STORED)
def test_a_stored_snapshot_still_opens_whole(name):
    referee = dialogue.load(name).restore(STORED[name])
    assert referee.snapshot() == STORED[name]
    assert referee.status == "unfinished"
    play(referee, NEXT[name])


def test_wording_and_layout_may_change_but_rules_may_not():
    text = library.bundled()["fatio"].read_text(encoding="utf-8")
    reworded = (
        text.replace("already stands by", "has said").replace("An agent", "Nobody").replace(", +)", ",+ )")
    )
    assert dialogue.loads(reworded + "# the end").restore(STORED["fatio"]).obligations()
    with pytest.raises(dialogue.DialogueError, match="other rules"):
        dialogue.loads(text.replace("to != speaker", "true")).restore(STORED["fatio"])


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        ({"format": 2}, "format 2"),
        ({"moves": "many"}, "moves"),
        ({"stores": {}}, "lacks"),
        ({"variables": {"x": 1}}, "should not have"),
        ({"stores": {"DOS": [["a", "r"]], "argued": [], "defend": []}}, "a row of DOS"),
        ({"stores": {"DOS": [["a", "r", "?"]], "argued": [], "defend": []}}, "must be"),
        (
            {
                "stores": {"DOS": [], "argued": [], "defend": [["a", "r", "+"], ["b", "r", "+"]]},
                "openers": {"defend": [[1, "c", "question", None]] * 2},
            },
            "only one defend",
        ),
        ({"openers": {"defend": []}}, "one opener"),
        ({"openers": {"defend": [[1, "b", "shout", None]]}}, "no locution"),
    ],
)
def test_a_damaged_snapshot_is_refused_with_the_cause(fatio, damage, cause):
    with pytest.raises(dialogue.DialogueError, match=cause):
        fatio.restore(STORED["fatio"] | damage)
