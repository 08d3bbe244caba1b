import json
from runpy import run_path

import pytest

import dialogue
from dialogue.pictures.model import NODES
from tests.helpers import RESTAURANT, ROOT, example_setting, move, spec

FATIO = dialogue.load("fatio")


def arrows(picture):
    """Each arrow's label and whether it is dashed, by the first lines of its ends."""
    nodes = picture.figure.nodes
    ends = ((nodes[each.source].label[0], nodes[each.target].label[0]) for each in picture.figure.edges)
    return {pair: (*each.label, each.dashed) for pair, each in zip(ends, picture.figure.edges, strict=True)}


def transcript(folder, moves):
    (path := folder / "moves.jsonl").write_text("\n".join(map(json.dumps, moves)), encoding="utf-8")
    return path


def test_each_page_has_its_protocols_diagram():
    stale = run_path(str(ROOT / "docs" / "diagrams.py"))["stale"]
    assert [page for page, _ in stale()] == [], "run python docs/diagrams.py"


def test_a_flow_has_rules_on_its_arrows_and_one_arrow_from_any():
    found = arrows(dialogue.load("fipa-contract-net").draw())
    assert found["proposed", "accepted"] == ("initiator: accept-proposal (in-time)", False)
    assert [source for source, target in found if target == "broken-off"] == [
        "from any state but start or broken-off"
    ]


def test_setting_the_phase_is_an_arrow_from_that_edges_source_alone():
    picture = dialogue.load("debate").draw()
    assert [source for source, target in arrows(picture) if target == "judging"] == ["opposing"]
    assert {n.label[0] for n in picture.figure.nodes.values() if n.shape == "end"} == {"ruled", "conceded"}


def test_a_reply_graph_follows_from_stores_and_obligations():
    found = arrows(FATIO.draw())
    assert found["question", "justify"] == ("CR3, CR5, F4", False)
    assert found["justify", "question"] == ("CR2", True)  # a support is held with +, so CR4 is not met
    assert found["challenge", "question"] == ("CR2, CR4", True)
    assert not [pair for pair in found if pair[0] == "retract" or pair[1].startswith("assert")]


def test_a_huge_reply_graph_is_summarised():
    locutions = (f"locution l{n}\n  r{n}: s(speaker)\n  add s(speaker)\n" for n in range(120))
    notes = spec("store s(a: Agent)\n" + "".join(locutions)).draw().figure.notes
    assert notes[0] == "Summarised: only the first 100 of 120 locutions." and len(notes) == 30


def test_an_agents_machine_has_every_transition_rule():
    labels = [line for each in FATIO.draw("agent").figure.edges for line in each.label]
    assert sorted(line.partition(":")[0] for line in labels) == sorted(f"TR{n}" for n in range(1, 22))


def test_a_dead_end_is_marked_with_a_shortest_way_there():
    vote = spec("""
        store voted(voter: Agent)
        locution cast
          once: not voted(speaker)
          add voted(speaker)
        end when false
    """)
    graph = vote.draw(sizes={"Agent": 2}).figure
    assert [each.label for each in graph.nodes.values() if each.marked] == [
        ("voted(a)", "voted(b)", "DEAD END")
    ]
    assert [each.label for each in graph.edges if each.marked] == [("cast(a)",), ("cast(b)",)]
    assert graph.notes == ["There is no loop."]


def test_a_large_instance_is_summarised_around_its_loop():
    graph = FATIO.draw(sizes={"Agent": 3, "Claim": 2}).figure
    assert "at least" in graph.title and graph.notes[0].startswith("Summarised")
    assert "among the first" in graph.notes[1]
    assert [each.label for each in graph.edges if each.marked] == [
        ("LOOP", "assert(a, p)"),
        ("LOOP", "retract(a, p, +)"),
    ]


def test_a_strategy_marks_the_winners_moves():
    game = dialogue.load("grounded-discussion")
    graph = game.draw("strategy", **example_setting(game.name)).figure
    assert {(each.marked, "proponent" in each.label[0]) for each in graph.edges} == {
        (True, True),
        (False, False),
    }
    assert [each.label for each in graph.nodes.values() if each.shape == "end"] == [("proponent-wins",)]


def test_a_long_dialogue_keeps_its_late_fault_and_says_what_is_left_out(tmp_path):
    moves = [move("assert", f"agent {n}", claim=n) for n in range(11_000)]
    moves[300] = move("retract", "agent 0", claim="nothing")
    path = transcript(tmp_path, moves)
    sequence, graph = FATIO.draw(None, path).figure, FATIO.draw("arguments", path).figure
    assert [each.label[1] for each in sequence.messages if each.refused] == ["REFUSED under CR6"]
    gaps = [each.label[0] for each in sequence.messages if each.source is None]
    assert gaps == ["Summarised: 261 moves left out", "Summarised: 9,699 moves left out"]
    assert sequence.lanes[8:] == ["(all others)"] and "only the start" in sequence.notes[0]
    assert len(graph.nodes) == NODES and "40 of 9,999 nodes" in graph.notes[-1]


def test_of_several_conversations_the_first_is_drawn_and_none_is_exported(tmp_path):
    path = transcript(tmp_path, [move("assert", each, claim="p", conversation=each) for each in "ab"])
    sequence = FATIO.draw(None, path).figure
    assert sequence.lanes == ["a"] and "where=" in sequence.notes[0]
    with pytest.raises(dialogue.DialogueError, match="several conversations"):
        FATIO.aif(path)


def test_a_map_takes_a_default_from_the_state_before_the_move(tmp_path):
    moves = [
        move("assert", "a", claim="r"),
        move("challenge", "b", to="a", claim="r"),
        move("retract", "a", claim="r"),
        move("question", "a", to="b", claim="r"),
        move("justify", "b", claim="r", support="m"),
        move("retract", "b", claim="r", support="m"),
    ]
    found = arrows(FATIO.draw("arguments", transcript(tmp_path, moves)))
    assert found == {("“m”", "“r”"): ("5: b attacks", "6: b withdraws", True)}


def test_an_embedded_dialogue_brings_its_map():
    picture = dialogue.load("deliberation").draw("arguments", ROOT / "protocols/deliberation/phones.txt")
    assert arrows(picture) == {("“study”", "“safest”"): ("10: ann supports", False)}


def test_map_lines_leave_the_fingerprint_alone():
    text = "locution say(text: Text)\n"
    assert spec(text + "map say: asserts(text)").rules.fingerprint == spec(text).rules.fingerprint


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("map sya: asserts(text)", "say"),
        ("map say: asserts(txet)", "txet"),
        ("map say: support(text, text)", "supports"),
        ("map say: attacks(text)", "links two claims"),
    ],
)
def test_a_wrong_map_line_is_explained(line, said):
    with pytest.raises(dialogue.SpecError, match=said):
        spec(f"locution say(text: Text)\n{line}")


def test_aif_has_aifdbs_fields_and_anchors_each_argument_in_a_transition():
    document = FATIO.aif(RESTAURANT)
    assert {name: {tuple(each) for each in part} for name, part in document.items()} == {
        "nodes": {("nodeID", "text", "type", "timestamp")},
        "edges": {("edgeID", "fromID", "toID", "formEdgeID")},
        "locutions": {("nodeID", "personID", "timestamp", "start", "end", "source")},
    }
    nodes = {each["nodeID"]: each for each in document["nodes"]}
    edges = [(nodes[each["fromID"]], nodes[each["toID"]]) for each in document["edges"]]
    assert {f"{one['type']}-{other['type']}" for one, other in edges} == {
        "L-YA", "YA-I", "L-TA", "TA-L", "TA-YA", "YA-RA", "YA-CA", "I-RA", "RA-I", "I-CA", "CA-I",
    }  # fmt: skip
    texts = {(one["text"], other["text"]) for one, other in edges}
    assert {("n", "Default Inference"), ("m", "Default Conflict"), ("Default Conflict", "r")} <= texts
    assert [each["personID"] for each in document["locutions"]] == list("121321")


@pytest.mark.parametrize(
    ("effect", "detours"),
    [
        ("set phase = high if n > 1", {"high": "anyone: go if n > 1"}),
        ("set phase = if n > 1 then high else low", {"high": "anyone: go", "low": "anyone: go"}),
        (
            "set phase = (if n > 1 then high else low) if n < 9",
            dict.fromkeys(["high", "low"], "anyone: go if n < 9"),
        ),
        ("set phase = if phase == high then idle else low", {"low": "anyone: go"}),
    ],
)
def test_a_set_phase_is_drawn_to_its_targets_with_its_own_condition(effect, detours):
    protocol = spec(f"""
        flow
          idle -> busy anyone: go(n: Int)
            {effect}
          busy -> high anyone: rise
          high -> low anyone: fall
          end low
    """)
    drawn = arrows(protocol.draw())
    assert {target: label for (_, target), (label, dashed) in drawn.items() if dashed} == detours
