import json
import os
import signal
import subprocess
import sys

import pytest

from tests.helpers import RESTAURANT, ROOT, command


def test_json_has_the_count_and_the_loop():
    code, out, _ = command("verify", "fatio", "--size", "agent=2", "--size", "Claim=1", "--json")
    report = json.loads(out)
    loop = report["properties"][0]
    assert (code, report["format"], report["states"]) == (0, 1, 768)
    assert (loop["name"], loop["verdict"], loop["loop_start"]) == ("terminates", "violated", 0)
    assert loop["trace"][0] == {"speaker": "a", "locution": "assert", "claim": "p"}


def test_require_proved_is_not_content_with_holds(write):
    text = "protocol p\nstore s(a: Agent)\nlocution go\n  add s(speaker)\nproperty few: always at most 2 s(_)"
    sized = "verify", write("p.dlg", text), "--only", "few", "--size", "Agent=1"
    assert command(*sized)[0] == 0
    assert command(*sized, "--require", "proved")[0] == 3
    assert command("verify", "fatio-finite", "--size", "Agent=2", "--require", "proved")[0] == 0


@pytest.mark.parametrize("name", ["found.jsonl", "found.json", "found.txt"])
def test_a_saved_dialogue_goes_on_from_the_transcript_and_is_legal(tmp_path, name):
    path = tmp_path / name
    assert (
        command("verify", "fatio", "--from", RESTAURANT, "--reach", 'DOS("c", "m", -)', "--save", path)[0]
        == 0
    )
    report = json.loads(command("check", "fatio", path, "--json")[1])
    assert (report["moves"], report["violations"]) == (7, [])


def test_an_illegal_transcript_is_no_place_to_start():
    code, _, err = command("verify", "fatio", "--from", "-", stdin="retract(a, r)\n")
    assert (code, "move 1 breaks CR6" in err) == (2, True)


@pytest.mark.skipif(os.name != "posix", reason="needs a terminal and signals")
def test_a_long_run_shows_progress_and_ctrl_c_gives_unknown():
    terminal, screen = os.openpty()
    arguments = ["verify", "fatio-finite", "--size", "Agent=6", "--size", "Claim=3", "--json"]
    with subprocess.Popen(
        [sys.executable, "-m", "dialogue", *arguments],
        stdout=subprocess.PIPE,
        stderr=screen,
        cwd=ROOT,
        env=os.environ | {"TERM": "xterm"},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        os.close(screen)
        shown = b""
        while b"searching 6 agents" not in shown:
            shown += os.read(terminal, 1000)
        process.send_signal(signal.SIGINT)
        report = json.loads(process.communicate()[0])
    os.close(terminal)
    assert (process.returncode, report["states"], report["properties"][0]["verdict"]) == (3, None, "unknown")


def test_a_specs_text_stays_out_of_the_exported_code(write):
    path = write(
        "p.dlg", 'protocol p\nenum E: "*/ c_code { x } /*" b\nstore é(e: E)\nlocution go(e: E)\n  add é(e)'
    )
    code, out, _ = command("export", path, "--to", "promela")
    assert (code, "{ x }" in out, out.isascii()) == (0, False, True)


def test_saving_overwrites_no_input(write):
    talk = write("talk.txt", "cfp(ann)\n")
    assert command("verify", "haggle", "--from", talk, "--save", talk)[0] == 2
    assert (command("verify", "haggle", "--from", talk)[0], talk.read_text()) == (0, "cfp(ann)\n")


def test_a_saved_dialogue_comes_with_the_setting_that_it_needs(write):
    text = "protocol p\nsort Node\nparameter n: Int\nfact edge(a: Node)\n"
    text += "locution go(a: Node)\n  g: edge(a) and n > 5"
    folder = write("p.dlg", text).parent
    out = command("verify", "p.dlg", "--only", "terminates", "--save", "loop.csv", cwd=folder)[1]
    arguments = out.partition("to check terminates, add ")[2].split()
    assert command("check", "p.dlg", "loop.csv", *arguments, cwd=folder)[0] == 0
