"""What the Python API has beside the command."""

import copy
import inspect
import json
import re
from datetime import UTC, datetime, timedelta

import msgspec
import pytest

import dialogue
from dialogue.api.options import CheckOptions
from dialogue.cli import app
from dialogue.core.options import Spelling, option
from tests.checking import logs
from tests.helpers import command, move

SAYS = move("assert", "a", claim="r")


def without_files(report):
    return re.sub(r'"file":"[^"]*"', "", msgspec.json.encode(report).decode())


def test_moves_in_memory_are_judged_as_in_a_file(fatio, write):
    text = "".join(line for line in logs.fatio(1, 2500).splitlines(True) if line.startswith("{"))
    moves = [json.loads(line) for line in text.splitlines()]
    before = copy.deepcopy(moves)
    translation = dialogue.Translation(skip={"kind": ["chatter"]})
    report = fatio.check(iter(moves), translation=translation)
    assert report.violations and report.unfinished and moves == before
    assert without_files(report) == without_files(fatio.check(write("log", text), translation=translation))


def test_a_generator_may_reuse_its_move():
    def bids():
        bid = move("bid", "a", amounts=[])
        for amount in 9, 1:
            bid["amounts"][:] = [amount]
            yield bid

    protocol = dialogue.loads("protocol p\nlocution bid(amounts: Seq[Int])\n  low: not 9 in amounts")
    assert [each.move for each in protocol.check(bids()).violations] == [1]


def test_what_a_generator_gave_before_it_failed_is_checked(fatio):
    def moves():
        yield from (SAYS, SAYS)
        raise OSError("the line went dead")

    with pytest.raises(dialogue.TranscriptError, match="went dead") as caught:
        fatio.check(moves())
    assert caught.value.report.by_rule == {"F1": 1}


def test_minds_may_be_data(fatio):
    assert fatio.check([SAYS], minds={"minds": {"a": [], "b": []}}).insincere_moves == 1


def test_moves_in_memory_may_be_messages_and_have_pythons_times():
    request = dialogue.load("fipa-request")
    now = datetime(2024, 1, 31, tzinfo=UTC)
    asks = move("request", "a", to="b", content="x", time=now) | {"reply-by": now + timedelta(hours=1)}
    for hours, is_late in (0.5, False), (2, True):
        answer = move("refuse", "b", to="a", time=now + timedelta(hours=hours))
        assert [each.late for each in request.check([asks, answer]).violations] == [True] * is_late
    texts = ["(request :sender a :receiver b :content x)", "(refuse :sender b :receiver a)"]
    assert request.check(texts).exit_code() == 0


@pytest.mark.parametrize("odd", [5, None, "assert(a, p", {"speaker": "a"}])
def test_what_is_no_move_is_named_by_its_place(fatio, odd):
    with pytest.raises(dialogue.TranscriptError) as caught:
        fatio.check([SAYS, odd])
    assert caught.value.line == 2


def test_one_move_is_not_taken_for_a_transcript(fatio):
    with pytest.raises(dialogue.DialogueError, match="list"):
        fatio.check(SAYS)


def test_findings_and_moves_can_be_followed_as_they_come(fatio):
    findings, verdicts = [], []
    moves = [SAYS, SAYS, move("question", "b", to="a", claim="r")]
    report = fatio.check(
        moves, on_finding=findings.append, on_move=lambda judged: verdicts.append(judged.verdict.ok)
    )
    assert verdicts == [True, False, True]
    assert [type(each).__name__ for each in findings] == ["Violation", "Unfinished"]
    assert report.by_rule == {"F1": 1} and report.exit_code() == 1
    assert fatio.check([SAYS, moves[2]], allow_unfinished=True).exit_code() == 0


def test_each_option_of_the_command_has_an_argument():
    arguments = {*CheckOptions.__annotations__, *inspect.signature(dialogue.check).parameters, "Translation"}
    flags = {max(each.opts, key=len) for each in app.commands["check"].params if each.opts[0][0] == "-"}
    only_for_printing = {"--json", "--stream", "--stores"}  # on_finding and on_move give the same data
    named = {re.match(r"\w+", option(flag[2:]))[0] for flag in flags - only_for_printing}
    assert len(named) > 10 and named <= arguments


@pytest.mark.parametrize("method", ["check", "verify", "solve", "simulate", "draw"])
def test_a_misspelt_keyword_is_named(fatio, method):
    with pytest.raises(TypeError, match=rf"{method}\(\) .* 'participant'; did you mean participants"):
        getattr(fatio, method)(participant=["a"])


@pytest.mark.parametrize(
    ("flag", "value", "argument"),
    [
        ("map", "time=ts", 'Translation(fields={"time": "ts"})'),
        ("where", "kind=move", 'Translation(where={"kind": ["move"]})'),
        ("time-format", "", "time_format=..."),
        ("set", "", "parameters=..."),
        ("join", "", "join=True"),
    ],
)
def test_an_option_is_named_as_its_user_would_give_it(monkeypatch, flag, value, argument):
    assert option(flag, value) == argument
    monkeypatch.setattr(Spelling, "as_flags", True)
    assert option(flag, value) == f"--{flag} {value}".strip()


def test_the_command_gives_the_version():
    assert command("--version") == (0, f"dialogue {dialogue.__version__}\n", "")
