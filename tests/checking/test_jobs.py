import multiprocessing
import os

import pytest

import dialogue
from tests.checking import logs
from tests.helpers import command

pytestmark = pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")


@pytest.mark.parametrize("options", [[], ["--json", "--join"], ["--stream", "--skip", "kind=chatter"]])
def test_jobs_give_the_same_output_in_the_same_order(write, options):
    files = [write(f"{seed}.jsonl", logs.fatio(seed)) for seed in (1, 2)]
    alone, shared = (command("check", "fatio", *files, *options, "--jobs", jobs) for jobs in (1, 3))
    assert alone == shared
    assert alone[0] == 1 and "unfinished" in alone[1] and "CR3" in alone[1]


def test_so_they_do_where_conversations_name_their_protocols(write):
    path = write("log.acl", logs.jade(1))
    alone = dialogue.check(path)
    assert alone == dialogue.check(path, jobs=3)
    assert (len(alone.not_checked), len(alone.protocols)) == (3, 2)


@pytest.mark.parametrize("fault", ["{oops", '{"conversation": 3}', '{"speaker": "a", "locution": "assert"}'])
def test_an_unusable_line_gives_the_same_findings_and_error(write, fault):
    path = write("log.jsonl", logs.fatio(1, 900) + f"{fault}\n" + logs.fatio(2, 900))
    alone, shared = (command("check", "fatio", path, "--jobs", jobs) for jobs in (1, 2))
    assert alone == shared
    assert alone[0] == 2 and "breaks" in alone[1]


def test_a_job_that_dies_is_never_a_pass(write):
    protocol = dialogue.loads("protocol p\nhost fine(a: Agent)\nlocution assert\n  h: fine(speaker)")
    parent, path = os.getpid(), write("log.jsonl", logs.fatio(1, 200))
    with pytest.raises(dialogue.DialogueError, match="incomplete"):
        protocol.check(path, jobs=2, hosts={"fine": lambda _: os.getpid() == parent or os._exit(1)})


def test_a_pipe_is_read_once():
    assert command("check", "fatio", "-", "--jobs", 2, stdin="assert(a, r)")[:1] == (0,)
    assert command("check", "fatio", "-", "--jobs", 0, stdin="assert(a, r)")[:1] == (2,)


def test_a_pools_worker_may_have_no_children_and_so_works_alone(fatio, write, monkeypatch):
    path = write("log.jsonl", logs.fatio(1, 200))
    monkeypatch.setattr(multiprocessing.current_process(), "daemon", True)
    assert fatio.check(path, jobs=2) == fatio.check(path)
