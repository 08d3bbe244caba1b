import json

import pytest

import dialogue
from dialogue.checking import expectations
from dialogue.transcripts.facts import read_facts
from tests.helpers import command, spec

FRAMEWORK = "--facts", "protocols/preferred-discussion/framework.apx"


def test_json_has_the_winner_and_a_closed_graph_whatever_the_hashing():
    arguments = "solve", "preferred-discussion", *FRAMEWORK, "--set", "thesis=c", "--json"
    (code, out, _), again = (command(*arguments, PYTHONHASHSEED=each) for each in "12")
    found = json.loads(out)
    positions = found["strategy"]["positions"]
    assert (code, found["format"], found["winner"], out) == (0, 1, "opponent", again[1])
    assert {edge["to"] for each in positions for edge in each["edges"]} == set(range(1, len(positions)))


def test_a_thesis_that_is_no_argument_is_unusable():
    code, _, err = command("solve", "grounded-discussion", *FRAMEWORK, "--set", "thesis=z")
    assert (code, err) == (2, 'grounded-discussion: the thesis "z" is not among the arguments\n')


def test_a_long_strategy_is_cut_with_a_note():
    _, out, _ = command("solve", "preferred-discussion", *FRAMEWORK, "--set", "thesis=a", "--lines", 3)
    assert (len(out.splitlines()), "cut short" in out) == (5, True)


def test_the_solver_wins_at_the_terminal_even_after_an_undo():
    options = "--as", "opponent", "--solver", "--set", "thesis=(not (not (or p (not p))))"
    _, out, _ = command("play", "lorenzen", *options, stdin="1\n1\nundo\n1\n1\n1\n")
    assert out.endswith("9 moves; the dialogue is over (proponent-wins).\n")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["f.apx", "f.txt"])
def test_apx_is_read_as_people_write_it(name, encoding, tmp_path):
    text = """% made by hand\r\natt( é , "b, c" ) . // early\r\n\r\n"""
    text += "arg(é).arg('b, c')\r\n/* arg(x). */ arg(1). # end"
    (tmp_path / name).write_bytes(text.encode(encoding))
    assert read_facts(tmp_path / name) == {"arg": [["é"], ["b, c"], ["1"]], "att": [["é", "b, c"]]}


@pytest.mark.parametrize(
    ("line", "cause"), [("att(a,b).", "no `arg` declares"), ("att(a).", "expected"), ("arg(a", "expected")]
)
def test_a_faulty_apx_line_is_named(line, cause, write):
    with pytest.raises(dialogue.DialogueError, match=f"f.apx:2: .*{cause}"):
        read_facts(write("f.apx", f"arg(a).\n{line}\n"))


def test_a_subfolders_setting_overrules_its_parents_and_options_overrule_both(tmp_path):
    program = spec("parameter a: Int\nparameter b: Int\nlocution sum(n: Int)\n  right: n == a + b").program
    (tmp_path / "more").mkdir()
    for folder, parameters, total in (tmp_path, {"a": 1, "b": 2}, 3), (tmp_path / "more", {"b": 5}, 6):
        (folder / "setting.json").write_text(json.dumps({"parameters": parameters}))
        (folder / "t.txt").write_text(f"sum(x, {total})")
    passed = [expectations.run(program, tmp_path, given).passed for given in ({}, {"parameters": {"b": 2}})]
    assert [len(each) for each in passed] == [2, 1]
