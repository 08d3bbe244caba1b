import re

import pytest

import dialogue
from dialogue.checking import expectations
from dialogue.language.loading.outline import outlines
from dialogue.transcripts.reading import Reading
from dialogue.transcripts.transcript import Transcript
from tests.helpers import RESTAURANT, ROOT, play


@pytest.mark.parametrize("name", dialogue.protocols())
def test_a_bundled_protocol_is_clean_and_its_examples_exercise_every_rule(name):
    protocol, folder = dialogue.load(name), ROOT / "protocols" / name
    results = expectations.run(protocol.program, folder)
    assert (results.failures, results.unexercised, dialogue.lint(name)) == ([], [], [])
    assert protocol.name == name
    assert (folder / "README.md").exists()


@pytest.mark.parametrize("name", ["fatio", "fatio-finite"])
def test_the_papers_example_is_legal_and_complete(name):
    protocol = dialogue.load(name)
    (batch,) = Transcript(RESTAURANT, protocol.rules, Reading()).batches()
    referee = play(protocol.referee(), *batch.records)
    assert (len(batch.records), referee.status, referee.obligations()) == (6, "complete", [])
    assert referee.store("DOS") == {("a", "n", "+"), ("b", "r", "-"), ("b", "m", "+")}
    assert referee.store("argued") == {("a", "n", "r", "+"), ("b", "m", "r", "-")}


@pytest.mark.parametrize("outline", outlines(), ids=lambda outline: outline.name)
def test_the_list_tells_the_truth_about_a_protocol(outline):
    protocol = dialogue.load(outline.name)
    assert (outline.about, outline.type) == (protocol.rules.about, protocol.rules.type or "a type")
    # Proofs are slow, and test_docs.py already holds each page to the verifier.
    page = (ROOT / "protocols" / outline.name / "README.md").read_text(encoding="utf-8")
    verdicts = set(re.findall(r"(?m)^terminates  +(\w+)", page))
    assert verdicts
    assert verdicts <= ({"holds", "proved"} if outline.terminates else {"violated"})


def test_the_index_has_a_row_for_each_protocol():
    lines = (ROOT / "protocols" / "README.md").read_text(encoding="utf-8").splitlines()
    assert [line for line in lines if line.startswith("| [")] == [
        f"| [{o.name}]({o.name}/README.md) | {o.type} | {'yes' if o.terminates else 'no'} | {o.about} |"
        for o in outlines()
    ]
