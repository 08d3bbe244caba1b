import json

import pytest

import dialogue
from tests.helpers import command


def acl(act, sender, receiver, *more, protocol="fipa-request"):
    named = f" :protocol {protocol}" if protocol else ""
    return f"({act} :sender {sender} :receiver {receiver} {' '.join(more)}{named})\n"


def found(report):
    return [(each.move, each.conversation, each.rule) for each in report.violations]


def test_each_conversation_follows_the_protocol_that_it_names_and_findings_keep_their_order(write):
    one, two = ":conversation-id one", ":conversation-id two"
    log = acl("request", "a", "b", one) + acl("cfp", "a", "b", two, protocol="FIPA-Contract-Net")
    log += acl("inform", "b", "a", two, protocol=None) + acl("request", "a", "b", one)
    log += acl("inform", "b", "a", one, protocol=None) + acl("agree", "b", "a", two, protocol=None)
    report = dialogue.check(write("log.acl", log))
    assert found(report) == [(3, "two", "flow"), (4, "one", "flow"), (6, "two", "form")]
    assert report.protocols == {"fipa-request": 1, "fipa-contract-net": 1}


@pytest.mark.parametrize("protocol", [None, "ours", "haggle.dlg", "_fipa"])
def test_a_message_without_a_protocol_at_hand_is_no_clean_pass(write, tmp_path, protocol):
    write("haggle.dlg", "protocol haggle\nlocution inform")
    log = acl("request", "a", "b") + acl("inform", "b", "a")
    path = write("log.acl", log + acl("inform", "a", "b", ":conversation-id c", protocol=protocol) * 2)
    code, out, _ = command("check", "auto", path, cwd=tmp_path)
    assert (code, "2 moves not checked" in out, "log.acl:3 on" in out) == (3, True, True)


def test_a_users_own_spec_can_be_named(write):
    mine = write("mine.dlg", "protocol ours\nparameter most: Int\nlocution inform\n  small: most < 3")
    path = write("log.acl", acl("inform", "a", "b", protocol="ours") + acl("request", "a", "b"))
    code, out, _ = command("check", "auto", path, "--protocol", mine, "--set", "most=3", "--json")
    assert (code, json.loads(out)["by_rule"], len(json.loads(out)["unfinished"])) == (1, {"small": 1}, 1)


@pytest.mark.parametrize("check", [dialogue.check, lambda path: dialogue.load("fipa-request").check(path)])
@pytest.mark.parametrize("format", ["acl", "jsonl", "csv"])
def test_messages_without_an_id_are_threaded_by_their_labels(write, check, format):
    log = acl("request", "a", "s", ":reply-with q1") + acl("request", "b", "s", ":reply-with q1")
    log += acl("request", "c", "s", ":reply-with q2 :conversation-id kept")
    log += acl("agree", "s", "a", ":in-reply-to q1 :reply-with r1") + acl(
        "refuse", "s", "b", ":in-reply-to q1"
    )
    log += acl("cancel", "a", "s", ":in-reply-to r1 :reply-with x") + acl(
        "inform", "s", "a", ":in-reply-to x"
    )
    log += acl("inform", "s", "c", ":in-reply-to q2") + acl("inform", "s", "c", ":in-reply-to never")
    report = check(write(f"log.{format}", command("convert", "-", "--to", format, stdin=log)[1]))
    assert found(report) == [(9, "never (message 9)", "role")]
    assert report.outcomes == {"cancelled": 1, "refused": 1, "done": 1, "unfinished": 1}


@pytest.mark.parametrize(
    "ids", [("", ""), (":conversation-id q", ":conversation-id r"), ("", ":conversation-id q")]
)
@pytest.mark.parametrize("pairs", [("cs", "ds"), ("cs", "ct")])
def test_a_label_that_is_used_twice_is_told_apart_by_sender_and_receiver(write, ids, pairs):
    log = [acl("request", a, b, ":reply-with q", id) for (a, b), id in zip(pairs, ids, strict=True)]
    log += [acl("inform", b, a, ":in-reply-to q") for a, b in pairs]
    report = dialogue.check(write("log.acl", "".join(log)))
    assert (found(report), report.outcomes) == ([], {"done": 2})


def test_in_a_log_the_legal_copies_of_a_multicast_count(write):
    log = acl("request", "a", "b") + acl("request", "a", "(set b c)")
    report = dialogue.check(write("log.acl", log + acl("inform", "c", "a") + acl("inform", "b", "a")))
    assert (found(report), report.violations[0].record["to"]) == ([(2, "(no id)", "flow")], "b")
    assert report.outcomes == {"done": 1}


@pytest.mark.parametrize("due", ["20270102T090001000Z", "+00000000T000001000"])
@pytest.mark.parametrize(
    "times",
    [
        "1\t20270102T090000000Z\ta\tb\tREQUEST\n2\t20270102T090002000Z\tb\ta\tINFORM\n",
        "Run 7\n\nmessage;sent\r\n2;2027-01-02 09:00:02\r\n;\r\n1;2027-01-02 09:00:00\r\n",
        "1 2027-01-02 09:00:00 a b request\n2 2027-01-02T09:00:02Z",
    ],
)
def test_an_answer_is_late_only_once_the_times_are_supplied(write, due, times):
    path = write(
        "log.acl", acl("request", "a@lab", "b@lab", f":reply-by {due}") + acl("inform", "b@lab", "a@lab")
    )
    report = dialogue.check(path)
    assert (report.exit_code(), report.unchecked) == (0, ["reply-by"])
    assert found(dialogue.check(path, times=[write("times.tsv", times)])) == [(2, "(no id)", "reply-by")]


def test_a_deadline_in_local_time_is_compared_only_with_local_times(write):
    asks = acl("request", "a", "b", ":reply-by 20270102T090001000")
    path = write("log.acl", asks + acl("inform", "b", "a"))
    local = write("local.tsv", "1\t2027-01-02 09:00:00\n2\t2027-01-02 09:00:02")
    assert found(dialogue.check(path, times=local)) == [(2, "(no id)", "reply-by")]
    zoned = write("zoned.tsv", "1\t2027-01-02 09:00:00+01:00\n2\t2027-01-02 09:00:02+01:00")
    with pytest.raises(dialogue.TranscriptError, match="give both a zone, or neither"):
        dialogue.check(path, times=zoned)


@pytest.mark.parametrize(
    ("times", "cause"),
    [
        ("1\t20270102T090000000Z\tz\tb\trequest", "which this row is not"),
        ("2\t20270102T090000000Z", "has no message 2"),
        ("1\t5\n1\t6", "times.tsv:2: a row starts with a new"),
        ("1\t20271302T090000000Z", "month"),
        ("", "no row starts"),
    ],
)
def test_times_that_do_not_fit_the_log_are_refused(write, times, cause):
    with pytest.raises(dialogue.DialogueError, match=cause):
        dialogue.check(write("log.acl", acl("request", "a", "b")), times=[write("times.tsv", times)])
