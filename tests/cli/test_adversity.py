"""Input past the limits, little memory, a full disk, a closed pipe and Ctrl-C."""

import json
import os
import signal
import subprocess
import sys

import psutil
import pytest

import dialogue
from dialogue import logic
from dialogue.core import limits
from dialogue.report.files import write_whole
from dialogue.transcripts.facts import read_facts
from tests.aea_import.samples import LEND
from tests.helpers import RESTAURANT, ROOT, command

linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits and signals")


def lines(template, count):
    return "".join(template.format(n, n + 1) for n in range(count))


@pytest.mark.parametrize(
    "text",
    [
        lines("locution go{}\n", limits.STATEMENTS),
        "enum E:" + lines(" v{}", limits.STATEMENT_LENGTH // 5),
        "flow\n" + lines("  any -> s{0} anyone: go{0}\n", 150),
        "flow\n" + lines("  s{} -> s{} anyone: go\n", limits.LOCUTION_EDGES + 1),
        f"locution go({lines('p{}: Bool, ', limits.PARAMETERS)}q: Bool)",
    ],
    ids=["statements", "statement", "edges", "locution's edges", "parameters"],
)
def test_a_spec_past_a_limit_has_that_one_error(text):
    with pytest.raises(dialogue.SpecError) as caught:
        dialogue.loads(f"protocol p\n{text}")
    assert [each.code for each in caught.value.diagnostics] == ["limit"]


def test_only_so_many_errors_are_reported(write):
    assert len(dialogue.lint(write("p.dlg", "protocol p\n" + "?\n" * 300))) == limits.DIAGNOSTICS


def test_other_input_past_a_limit_is_refused(write, fatio, monkeypatch):
    monkeypatch.setattr("dialogue.core.files.DATA_SIZE", 10)
    monkeypatch.setattr("dialogue.core.terms.TOKENS", 10)
    monkeypatch.setattr("dialogue.formats.table.LINE_LENGTH", 100_000)
    for read in read_facts, logic.Model.load:
        with pytest.raises(dialogue.DialogueError, match=r"big\.json: this may have at most 10 bytes"):
            read(write("big.json", " " * 11))
    with pytest.raises(dialogue.DialogueError, match="more than 10 words"):
        logic.formula("(and p p p p p p p p)")
    with pytest.raises(dialogue.DialogueError, match=r"log\.csv:2: a row may have at most"):
        fatio.check(write("log.csv", "speaker,locution\n" + '"\n",' * 100_000))
    with pytest.raises(dialogue.DialogueError, match="worlds times its agents"):
        logic.Model(range(5_001), agents={f"a{n}": {} for n in range(1_000)})


@linux
def test_the_verifier_keeps_within_the_address_space(write):
    text = f"protocol p\nvar n: 0..{10**30} = 0\nlocution go(b: 0..{10**30})\n  up: b > n\n  set n = b\n"
    arguments = ["verify", write("p.dlg", text), "--only", "no-deadlock", "--way", "symbolic"]
    line = ["sh", "-c", 'ulimit -v 1048576; exec "$@"', "sh", sys.executable, "-m", "dialogue", *arguments]
    assert b"proved" in subprocess.run(line, capture_output=True, cwd=ROOT, check=True).stdout


WRITERS = [
    ["convert", RESTAURANT, "--to", "jsonl", "-o"],
    ["simulate", "haggle", "-o"],
    ["export", "haggle", "-o"],
    ["import", "../lend.yaml", "-o"],
    ["draw", "haggle", "--to", "dot", "-o"],
    ["check", "fatio", RESTAURANT, "--html"],
    ["verify", "fatio", "--only", "terminates", "--html"],
    ["verify", "fatio", "--only", "terminates", "--save"],
    ["compare", "fatio", "fatio-finite", "--save"],
]


@linux
@pytest.mark.parametrize("arguments", WRITERS, ids=lambda each: f"{each[0]} {each[-1]}")
def test_a_full_disk_is_an_error_that_costs_no_verdict(arguments, tmp_path, write):
    write("lend.yaml", LEND)
    (folder := tmp_path / "work").mkdir()
    code, out, err = command(*arguments, "/dev/full", cwd=folder)
    assert (code, err) == (2, "/dev/full: No space left on device\n")
    assert bool(out) == (arguments[-1] != "-o")


@pytest.mark.parametrize("error", [KeyboardInterrupt(), OSError(28, "full")])
def test_a_write_that_fails_leaves_what_was_there(error, write):
    def parts():
        yield "new"
        raise error

    path = write("out", "old")
    with pytest.raises(type(error)):
        write_whole(path, parts())
    assert [each.read_text() for each in path.parent.iterdir()] == ["old"]


def test_no_output_overwrites_an_input(write, fatio):
    log, spec = write("log.dot", "assert(a, r)\n"), write("spec.html", "protocol p\nlocution go\n")
    for overwrite in (
        lambda: fatio.check(log, html=log),
        lambda: dialogue.check(RESTAURANT, times=[log], html=log),
        lambda: fatio.draw(transcript=log).save(log),
        lambda: dialogue.load(spec).verify(html=spec),
    ):
        with pytest.raises(dialogue.DialogueError, match="would overwrite"):
            overwrite()
    assert "would overwrite" in command("convert", log, "--to", "csv", "-o", log)[2]
    assert log.read_text() == "assert(a, r)\n"


def test_saved_facts_take_a_name_that_is_free(write, tmp_path):
    text = "protocol p\nsort C\nfact ok(c: C)\nlocution go(c: C)\n  known-one: ok(c)\n"
    mine = write("out.txt.terminates.facts.json", "mine")
    arguments = ["--only", "terminates", "--size", "C=1", "--save", "out.txt"]
    command("verify", write("p.dlg", text), *arguments, cwd=tmp_path)
    assert mine.read_text() == "mine"
    assert json.loads((tmp_path / "out.txt.terminates.2.facts.json").read_text())["ok"]


@linux
@pytest.mark.parametrize("code", [130, 141])
def test_ctrl_c_and_a_closed_pipe_leave_no_job_behind(code, write):
    move = '{{"conversation": "{}", "speaker": "a", "locution": "no"}}\n'
    with subprocess.Popen(
        [sys.executable, "-m", "dialogue", "check", "fatio", write("log", lines(move, 9_000)), "--jobs", "2"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        cwd=ROOT,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        process.stdout.readline()
        (job,) = psutil.Process(process.pid).children()
        if code == 130:
            os.killpg(process.pid, signal.SIGINT)
        else:
            process.stdout.close()
        assert process.wait() == code
        assert not job.is_running()
        assert process.stderr.read() == b"interrupted\n" * (code == 130)
