"""What a report holds, and how it is written."""

import errno
import io
import random
from pathlib import Path

import pytest

import dialogue
from benchmarks import workloads
from dialogue.referee.presentation.wording import describe_row
from dialogue.report.html import checks, document, recording
from tests.helpers import command, example_setting, move, spec
from tests.report.pages import FATIO, data, log, notes, steps

fatio = dialogue.load("fatio")
FAULT = move("retract", "alice", claim="never said")


@pytest.fixture
def page(tmp_path):
    return tmp_path / "report.html"


def checked(protocol, moves, page, **options):
    protocol.check(log(page.with_name("log.jsonl"), moves), html=page, **options)
    return data(page)


@pytest.mark.parametrize("option", ["--json", "--stores"])
def test_output_and_exit_stay_as_they_are_with_standard_input(option, page):
    text = (FATIO / "breaks-CR3.txt").read_text("utf-8")
    plain = command("check", "fatio", "-", option, stdin=text)
    assert command("check", "fatio", "-", option, "--html", page, stdin=text) == plain
    (entry,) = data(page)["entries"]
    assert (plain[0], entry["name"], entry["rules"]) == (1, "<stdin>", ["CR3"])


@pytest.mark.parametrize("name", ["fatio", "fipa-contract-net", "deliberation", "mackenzie-dc", "haggle"])
def test_each_step_shows_the_rows_that_the_referee_has_and_those_that_changed(name, page):
    protocol, setting = dialogue.load(name), example_setting(name)
    moves = max(protocol.simulate(runs=10, **setting), key=len)
    ((piece,),) = (entry["pieces"] for entry in checked(protocol, moves, page, **setting)["entries"])
    referee, views = protocol.referee(**setting), piece["views"]
    for each, step in zip(moves, piece["steps"], strict=True):
        before = {store: set(referee.rows(store)) for store in views.keys() & protocol.rules.stores}
        assert referee.submit(each).ok
        views |= (fresh := step.get("views", {}))
        for store, old in before.items():
            rows, declared = referee.rows(store), protocol.rules.stores[store]
            changes = [len(fresh.get(store, {}).get(part, ())) for part in ("added", "removed")]
            assert changes == [len(rows.keys() - old), len(old - rows.keys())]
            shown = [piece["texts"][n] for n in views[store]["rows"]]
            assert len(shown) == len(rows)
            assert declared.kind == "obligation" or shown == [describe_row(row, declared) for row in rows]


def test_each_receivers_copy_has_its_own_verdict_and_the_end_says_what_is_owed(page):
    moves = [
        move("cfp", "m", to=["a", "b", "b"], time=0, reply_by=10),
        move("propose", "a", to="m", time=20, content="(price 3)"),
    ]
    (entry,) = checked(dialogue.load("fipa-contract-net"), moves, page)["entries"]
    kinds = [[note["kind"] for note in step.get("notes", ())] for step in steps(entry)]
    assert kinds == [[], [], ["violation"], ["late"]]
    assert dict(notes(entry)[0]["lines"])["Rule"] == "the part is at start"
    assert steps(entry)[-1]["text"].endswith('content: "(price 3)"')
    assert entry["statuses"] == ["violation", "late", "unfinished"]
    assert dict(entry["ending"]["lines"])["Owed"] == "m owes a an answer."


def test_an_insincere_move_is_marked_and_takes_effect(page):
    minds = page.with_name("minds.json")
    minds.write_text('{"minds": {"a": [], "b": []}}')
    (entry,) = checked(fatio, [move("assert", "a", claim="r")], page, minds=minds)["entries"]
    assert [note["kind"] for note in notes(entry)] == entry["statuses"] == ["insincere"]
    assert steps(entry)[0]["views"]["DOS"]["added"]


def test_a_host_is_not_asked_again(page):
    answers = iter([False, True])
    protocol = spec("host fine(n: Int)\nvar last: Int\nlocution say(n: Int)\n  ok: fine(n)\n  set last = n")
    hosts = {"fine": lambda n: next(answers)}
    (entry,) = checked(protocol, [move("say", "a", n=1)] * 2, page, hosts=hosts)["entries"]
    assert [("notes" in step, "views" in step) for step in steps(entry)] == [(True, False), (False, True)]
    assert dict(notes(entry)[0]["lines"])["Rule"] == "fine(n)"


@pytest.mark.parametrize(("join", "moves"), [(False, [1, 1, 1, 1]), (True, [2, 2])])
def test_protocols_and_files_that_share_an_id_are_kept_apart(join, moves, page):
    both = [
        move("assert", "a", claim="r", protocol="fatio", conversation=1),
        move("cfp", "a", protocol="haggle", conversation=" 1"),
    ]
    dialogue.check(*(log(page.with_name(name), both) for name in "xy"), join=join, html=page)
    entries = data(page)["entries"]
    assert [len(steps(entry)) for entry in entries] == moves
    assert {entry["about"].split(",")[0] for entry in entries} == {"fatio", "haggle"}


def test_a_long_conversation_shows_its_fault_and_its_ends(page):
    moves = workloads.fatio(random.Random(1), 8_000)
    shown = checked(fatio, [*moves[:7_000], FAULT, *moves[7_000:]], page)
    (entry,) = shown["entries"]
    places = [step["place"] for step in steps(entry)]
    assert (places[0], places[-1]) == ("move 1, line 1", "move 8001, line 8001")
    assert [step["place"] for step in steps(entry) if "notes" in step] == ["move 7001, line 7001"]
    assert f"parts of 1 conversation: {8_001 - len(places):,} moves, with 0 findings" in shown["left_out"]


@pytest.mark.parametrize("limit", [(checks, "_STEPS", 10), (document, "ROOM", 9_000)])
def test_faults_come_first_and_a_rare_one_is_not_crowded_out(limit, page, monkeypatch):
    monkeypatch.setattr(*limit)
    moves = [move("assert", "a", claim="r"), *[FAULT] * 98, move("question", "a", to="a", claim="r")]
    shown = checked(fatio, [each | {"conversation": n} for n, each in enumerate(moves)], page)
    names = [entry["name"] for entry in shown["entries"]]
    assert (names[0], names[-1]) == ("1", "99")
    assert f"{100 - len(names)} conversations ({99 - len(names)} faulty)" in shown["left_out"]


def test_a_counterexample_has_the_setting_that_it_needs(page):
    protocol = spec("parameter limit: 0..2\nlocution go\n  open: limit == 2")
    protocol.verify({"Agent": 1}, only=["terminates"], html=page)
    ((piece,),) = (entry["pieces"] for entry in data(page)["entries"])
    assert [piece["texts"][n] for n in piece["views"]["limit"]["rows"]] == ["2"]


def test_an_example_goes_on_from_a_transcript(page):
    line = "verify", "fatio", "--from", FATIO / "unanswered.txt", "--reach", "may-stop", "--size", "Claim=1"
    assert command(*line, "--html", page)[0] == 0
    ((piece,),) = (entry["pieces"] for entry in data(page)["entries"])
    assert (piece["status"], piece["steps"][-1]["status"]) == ("unfinished", "complete")


@pytest.mark.parametrize("error", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left on device")])
def test_a_write_that_is_cut_short_leaves_the_old_file_alone(error, page, monkeypatch):
    def fail(*_):
        raise error

    fatio.check(FATIO / "restaurant.txt", html=page)
    page.write_text(old := page.read_text() + "old")
    monkeypatch.setattr(Path, "replace", fail)
    with pytest.raises(type(error)):
        fatio.check(FATIO / "restaurant.txt", html=page)
    assert [each.read_text() for each in page.parent.iterdir()] == [old]


def test_no_room_for_the_moves_is_said_plainly(page, monkeypatch):
    class Full(io.BytesIO):
        def write(self, _):
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(recording, "TemporaryFile", Full)
    with pytest.raises(dialogue.DialogueError, match="cannot keep the moves for the report: No space"):
        fatio.check(FATIO / "restaurant.txt", html=page)
    assert not page.exists()


def test_the_transcript_is_not_overwritten(page):
    page.write_text("assert(a, r)")
    code, _, err = command("check", "fatio", page, "--html", page)
    assert (code, page.read_text()) == (2, "assert(a, r)")
    assert "would overwrite" in err
