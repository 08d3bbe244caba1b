import os
import signal

import pytest
from distributed import LocalCluster

import dialogue
from dialogue.api import cluster
from tests.checking import logs
from tests.helpers import command


@pytest.fixture(scope="module")
def scheduler():
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as running:
        yield running.scheduler_address


@pytest.fixture
def reports(scheduler, monkeypatch):
    """On the cluster, in many small blocks, and here."""
    monkeypatch.setattr(cluster, "BLOCK", 40_000)

    def both(protocol, *files, **options):
        check = protocol.check if protocol else dialogue.check
        return check(*files, scheduler=scheduler, **options), check(*files, **options)

    return both


@pytest.mark.parametrize("join", [False, True])
def test_conversations_that_span_blocks_and_files_keep_their_order(reports, fatio, write, caplog, join):
    files = [write(f"{seed}.jsonl", logs.fatio(seed, 3000)) for seed in (1, 2)]
    translation = dialogue.Translation(skip={"kind": ["chatter"]})
    there, here = reports(fatio, *files, join=join, translation=translation)
    assert there == here
    assert here.violations and here.unfinished and here.skipped and "checked here" not in caplog.text


def test_other_formats_and_auto_are_shared_out_too(reports, write, caplog):
    there, here = reports(None, write("1.acl", logs.jade(1)), write("2.acl", logs.jade(2)))
    assert there == here
    assert here.not_checked and "checked here" not in caplog.text


def test_a_log_without_ids_is_checked_here_and_an_unusable_one_gets_its_usual_error(
    reports, fatio, write, caplog
):
    there, here = reports(fatio, write("one.jsonl", logs.fatio(1, 1500).replace('"conversation"', '"note"')))
    assert there == here and "checked here" in caplog.text
    with pytest.raises(dialogue.TranscriptError, match="not valid JSON"):
        reports(fatio, write("bad.jsonl", logs.fatio(1, 1500) + "{oops\n"))


def test_the_command_gives_the_same_output(scheduler, write):
    path = write("log.jsonl", logs.fatio(1, 300))
    arguments = "check", "fatio", path.name
    assert command(*arguments, "--scheduler", scheduler, cwd=path.parent) == command(
        *arguments, cwd=path.parent
    )
    assert "a file that the workers" in command("check", "fatio", "-", "--scheduler", scheduler)[2]


def test_a_worker_that_is_killed_midway_loses_nothing_and_repeats_nothing(reports, write, tmp_path):
    protocol = dialogue.loads(
        "protocol p extends fatio\nhost fine(c: Claim)\nextend assert\n  h: fine(claim)"
    )
    caller, mark = os.getpid(), tmp_path / "killed"

    def fine(claim):
        if claim == "fatal" and os.getpid() != caller and not mark.exists():
            mark.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return True

    fatal = '{"conversation": "x", "speaker": "a", "locution": "assert", "claim": "fatal"}\n'
    path = write("log.jsonl", logs.fatio(1, 1500) + fatal + logs.fatio(2, 1500))
    there, here = reports(protocol, path, hosts={"fine": fine})
    assert mark.exists() and there == here


def test_a_line_may_end_at_a_blocks_edge_or_be_longer_than_a_block(reports, fatio, write, caplog):
    def line(size):
        start = '{"conversation": "x", "speaker": "a", "locution": "retract", "claim": "r"'
        return start.ljust(size - 3) + "}\r\n"

    sizes = [cluster.BLOCK + extra for extra in (0, 1, 1, -3, 2 * cluster.BLOCK, -39_000)]
    there, here = reports(fatio, write("log.jsonl", "".join(map(line, sizes))))
    assert there == here and "checked here" not in caplog.text
    assert [each.line for each in here.violations] == [1, 2, 3, 4, 5, 6]
