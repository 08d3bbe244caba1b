import json

import pytest

import dialogue
from dialogue import Translation
from tests.helpers import move

SAYS = move("assert", "a", claim="r")


def log(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def test_interleaved_conversations_are_judged_apart(fatio, write):
    one, two = {"conversation": 1}, {"Conversation_ID": "2"}
    asks = move("question", "b", to="a", claim="r")
    moves = SAYS | one, SAYS | two, SAYS | {"conversation": " 1"}, asks | two, SAYS | two, SAYS | one
    report = fatio.check(write("log", "\n" + log(*moves)))
    assert [(v.conversation, v.move, v.line, v.rule, v.first) for v in report.violations] == [
        ("1", 3, 4, "F1", True),
        ("2", 5, 6, "CR3", True),
        ("1", 6, 7, "F1", False),
    ]
    assert "in move 4" in report.violations[1].message
    assert [(each.conversation, each.obligations[0]["debtor"]) for each in report.unfinished] == [("2", "a")]
    assert (report.moves, report.conversations) == (6, 2)
    assert (report.outcomes, report.by_rule) == ({"complete": 1, "unfinished": 1}, {"F1": 2, "CR3": 1})


def test_files_stand_alone_unless_joined(fatio, write):
    files = [write(name, log(SAYS | {"conversation": "c"})) for name in "ab"]
    apart, joined = fatio.check(*files), fatio.check(*files, join=True)
    assert (apart.conversations, apart.violations) == (2, [])
    assert "join=" in apart.notes[0]
    assert [(v.file, v.move, v.rule) for v in joined.violations] == [(str(files[1]), 1, "F1")]


def test_a_foreign_log_is_mapped_renamed_and_filtered(fatio, write):
    def event(agent, tool, **arguments):
        call = {"name": tool, "arguments": json.dumps(arguments)}
        return {"type": "Call", "thread_id": 7, "meta": {"agent": agent}, "calls": [call]}

    events = (
        event("a", "state", p="r"),
        {"type": "heartbeat"},
        event("bot", "ping"),
        event("a", "STATE", p="r"),
    )
    fields = {"speaker": "meta.agent", "locution": "calls.0.name", "claim": "calls.0.arguments.p"}
    translation = Translation(
        fields | {"conversation": "thread_id"},
        {"state": "assert"},
        {"type": ["call"]},
        {"meta.agent": ["bot"]},
    )
    report = fatio.check(write("log", log(*events)), translation=translation)
    assert (report.moves, report.skipped) == (2, 2)
    assert [(v.conversation, v.move, v.line, v.rule) for v in report.violations] == [("7", 2, 4, "F1")]


def test_each_item_of_a_list_is_a_move_with_the_fields_around_it(fatio, write):
    calls = [{"locution": "assert", "claim": claim, "meta": {"run_id": claim}} for claim in "rsr"]
    path = write("log", "\n" + log({"speaker": "a", "calls": calls}))
    report = fatio.check(path, translation=Translation(each="calls", ignore=["meta.run_id"]))
    assert [(v.move, v.line, v.rule) for v in report.violations] == [(3, 2, "F1")]


def test_a_tables_columns_can_be_mapped(fatio, write):
    translation = Translation({"speaker": "who", "locution": "act", "claim": "speaker"})
    report = fatio.check(write("log", "Who;Act;Speaker\na;assert;r\na;assert;r"), translation=translation)
    assert [v.record for v in report.violations] == [SAYS]


@pytest.mark.parametrize(
    ("records", "translation", "cause"),
    [
        ([SAYS | {"thread_id": n} for n in (1, 2)], {}, 'fields={"conversation": "thread_id"}'),
        ([SAYS | {"conversationId": n} for n in (1, 2)], {}, 'fields={"conversation": "conversationId"}'),
        ([SAYS, SAYS | {"converstion": 1}], {}, 'ignore=["converstion"]'),
        (
            [SAYS | {"meta": {"thread": {"id": n}}} for n in (1, 2)],
            {},
            'fields={"conversation": "meta.thread.id"}',
        ),
        ([SAYS | {"meta": {"contextId": n}} for n in (1, 2)], {}, 'ignore=["meta.contextId"]'),
        ([{"messages": [SAYS]}], {}, 'each="messages"'),
        (
            [{"speaker": "a", "calls": [SAYS, SAYS]}],
            {"fields": {"locution": "calls.0.locution"}},
            'each="calls"',
        ),
        ([SAYS | {"conversation": 1}, SAYS], {}, "has no conversation"),
        ([SAYS, SAYS | {"conversation": 1}], {}, "earlier ones have none"),
        ([SAYS | {"conversation": {"id": 1}}], {}, "text or a whole number"),
        ([SAYS], {"fields": {"conversation": "thraed"}}, 'no move has "thraed"'),
        ([SAYS], {"where": {"type": ["move"]}}, "skipped 1 record"),
    ],
)
def test_an_ambiguous_log_is_not_guessed_at(fatio, write, records, translation, cause):
    with pytest.raises(dialogue.TranscriptError) as caught:
        fatio.check(write("log", log(*records)), translation=Translation(**translation))
    assert cause in caught.value.cause


@pytest.mark.parametrize(
    ("odd", "rules", "advice", "ignore"),
    [
        (move("retract", "a", claim="r", sing="-"), {"form": 1}, 'fields={"sign": "sing"}', "sing"),
        (move("assert", "a", claim="s", sing="-"), {"form": 1}, 'fields={"sign": "sing"}', "sing"),
        (move("assert", "a", claim="s", sign="-"), {"form": 1}, 'ignore=["assert:sign"]', "assert:sign"),
        (move("assert", "a", claim="s", support="n"), {}, 'ignore=["assert:support"]', "Assert:support"),
    ],
)
def test_a_doubtful_field_is_named_with_the_way_to_settle_it(fatio, write, odd, rules, advice, ignore):
    path = write("log", log(SAYS, odd))
    report = fatio.check(path)
    assert report.by_rule == rules
    assert advice in report.notes[-1]
    settled = fatio.check(path, translation=Translation(ignore=[ignore]))
    assert (settled.by_rule, settled.notes) == ({}, [])


def test_an_ambiguous_value_is_the_files_fault_and_a_wrong_one_the_speakers(write):
    haggle = dialogue.load("haggle")
    assert haggle.check(write("log", "cfp(a)\npropose(b, 1.25)")).by_rule == {"form": 1}
    with pytest.raises(dialogue.TranscriptError, match=r'log:2: price is "1\.250", but it may have'):
        haggle.check(write("log", "cfp(a)\npropose(b, 1.250)"))


def test_a_thread_field_with_one_value_is_named_but_changes_nothing(fatio, write):
    report = fatio.check(write("log", log(SAYS | {"thread_id": 1})))
    assert report.exit_code() == 0
    assert 'fields={"conversation": "thread_id"}' in report.notes[-1]


def test_a_filter_tells_a_minus_from_nothing(fatio, write):
    path = write("log", log(SAYS, move("retract", "a", claim="r", sign="-")))
    report = fatio.check(path, translation=Translation(skip={"sign": ["-"]}))
    assert (report.moves, report.skipped, report.violations) == (1, 1, [])


def test_notes_are_named_once(fatio, write):
    report = fatio.check(
        write("log", log(*(move("assert", "a", claim=n, model="x", Cost=1) for n in range(3))))
    )
    assert (report.notes, report.exit_code()) == (["kept as notes: model and Cost"], 0)


def test_deadlines_without_times_are_unchecked_and_with_them_may_be_missed(write):
    protocol = dialogue.loads(
        "protocol p extends fatio\n"
        + """
obligation reply(debtor: Agent)
  met by retract
  prompt: within 1 min
extend assert
  oblige reply(speaker)"""
    )
    path = write("log", log(SAYS | {"timestamp": 0}, move("retract", "a", claim="r", timestamp=61)))
    with pytest.raises(dialogue.TranscriptError, match='"time": "timestamp"'):
        protocol.check(path)
    report = protocol.check(path, translation=Translation(ignore=["timestamp"]))
    assert (report.lacking, report.exit_code()) == ({"prompt": "time"}, 0)
    report = protocol.check(path, translation=Translation({"time": "timestamp"}))
    assert [(v.rule, v.late) for v in report.violations] == [("prompt", True)]
    assert (report.unfinished, report.exit_code()) == ([], 1)
