"""Nothing in a log is dropped, merged or guessed in silence, and one bad record does not hide the rest."""

import json

import pytest

import dialogue
from dialogue import Translation
from dialogue.formats import text
from dialogue.transcripts.facts import read_facts
from dialogue.transcripts.reading import Reading
from dialogue.transcripts.transcript import Transcript
from tests.helpers import command, move, spec

LOOKUPS = """
store seen(order: Text)
locution lookup(order: Text)
  add seen(order)
locution cancel(order: Text)
  look-first: seen(order)
"""
KEYS = """protocol keys
store open(key: Json)
locution call(key: Json)
  add open(key)
locution answer(ref: Json)
  same-key: open(ref)
"""
CANCEL = json.dumps(move("cancel", "bot", order="x"))
ACL = "(cancel :sender bot :order x)"
SENDER = '<sender><agent-identifier><name id="bot"/></agent-identifier></sender>'
XML = f'<fipa-message act="cancel">{SENDER}</fipa-message>'


@pytest.fixture(scope="module")
def lookups():
    return spec(LOOKUPS)


def log(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def damaged(protocol, *paths, **options):
    with pytest.raises(dialogue.TranscriptError) as caught:
        protocol.check(*paths, **options)
    assert caught.value.report.exit_code() == 2
    return caught.value.report


@pytest.mark.parametrize(
    "lines",
    [
        ["", CANCEL, '{"speaker": "bot", "locu', CANCEL],
        ["", CANCEL, '{"speaker": "bot", "locution": "cancel", "locution": "lookup", "order": "x"}', CANCEL],
        ["", CANCEL, '{"event": "heartbeat"}', CANCEL],
        ["", CANCEL, '{"speaker": "a", "sender": "b", "locution": "lookup"}', CANCEL],
        ["", CANCEL, '{"speaker": "a", "locution": "lookup", "conversation": "c"}', CANCEL],
        ["[", f" {CANCEL},", ' {"speaker": bot},', f" {CANCEL}", "]"],
        ["[", f" {CANCEL},", " null,", f" {CANCEL}", "]"],
        ["speaker,locution,order", "bot,cancel,x", "bot,lookup,x,y", "bot,cancel,x"],
        ["speaker,locution,order", "bot,cancel,x", 'bot,lookup,"x', "bot,cancel,x"],
        ["speaker,locution,order", "bot,cancel,x", 'bot,lookup,"x', 'bot,cancel,"x"'],
        ["", "cancel(bot, x)", "lookup(bot, x", "cancel(bot, x)"],
        ["", ACL, "(lookup :sender bot :sender a)", ACL],
        ["", XML, "<fipa-message act=></fipa-message>", XML],
    ],
    ids=lambda lines: lines[2],
)
@pytest.mark.parametrize(("block", "jobs"), [(7, 1), (1 << 16, 1), (1 << 16, 2)])
def test_the_moves_around_a_bad_record_are_checked(lookups, write, monkeypatch, lines, block, jobs):
    monkeypatch.setattr(text, "_BLOCK", block)
    report = damaged(lookups, write("log", "\n".join(lines)), jobs=jobs)
    assert [each.line for each in report.violations] == [2, 4]
    assert [each.line for each in report.unreadable] == [3]
    assert (report.moves, report.conversations) == (2, 1)


def test_the_first_line_may_be_the_bad_one_and_a_line_may_have_bad_bytes(lookups, write):
    report = damaged(
        lookups,
        write("log", f'{{"spea\n{CANCEL}\n'.encode() + b'"\xd0"\n' + CANCEL.encode()),
        encoding="utf-8",
    )
    assert ([each.line for each in report.unreadable], report.moves) == ([1, 3], 2)


def test_a_repeated_key_is_found_in_a_long_log_with_nulls(fatio, write):
    lines = log(*(move("assert", "a", claim=f"c:{n}", to=None) for n in range(8000)))
    assert fatio.check(write("log", lines)).exit_code() == 0
    report = damaged(fatio, write("log", lines.replace('"c:7000"', '"c:1", "claim": "new"')))
    assert [each.line for each in report.unreadable] == [7001]


def test_a_bad_file_among_many_is_reported_and_the_rest_checked(write, tmp_path):
    files = write("empty.txt", ""), tmp_path / "absent.txt", write("bad.txt", "assert(a, p)\nassert(a, p)")
    code, out, err = command("check", "fatio", *files, "--json", "--html", tmp_path / "page.html")
    report = json.loads(out)
    assert (code, report["by_rule"]) == (2, {"F1": 1})
    assert [each["file"] for each in report["unreadable"]] == list(map(str, files[:2]))
    assert "empty.txt: the transcript is empty" in err
    assert "2 unreadable" in (tmp_path / "page.html").read_text()


def test_a_long_log_of_the_wrong_shape_gets_one_error(fatio, write):
    report = damaged(fatio, write("log", log(*[{"who": "a", "locution": "assert"}] * 5000)))
    assert [('fields={"speaker":' in each.message) for each in report.unreadable] == [True]


def test_a_log_that_grows_is_read_as_it_stood(fatio, write):
    path = write("log", "assert(a, p)\nassert(a, cut sh")
    transcript = Transcript(path, fatio.rules, Reading())
    with path.open("a") as file:
        file.write("ort)\nassert(a, later)\n")
    assert [each["claim"] for batch in transcript.batches() for each in batch.records] == ["p", "cut short"]


def test_runs_without_ids_are_conversations_of_their_own(lookups, write):
    steps = [move(name, "bot", order="x") for name in ("lookup", "cancel")]
    path = write("log", log(*({"calls": [step]} for step in steps)))
    report = lookups.check(path, path, join=True, translation=Translation(each="calls"))
    assert (report.conversations, report.by_rule) == (4, {"look-first": 2})
    assert lookups.check(path, translation=Translation(each="calls", ignore=["conversation"])).by_rule == {}


def test_the_calls_of_one_speakers_messages_stay_together(lookups, write):
    messages = [
        {"speaker": "bot", "calls": [{"locution": name, "order": "x"}]} for name in ("lookup", "cancel")
    ]
    report = lookups.check(write("log", log(*messages)), translation=Translation(each="calls"))
    assert (report.conversations, report.by_rule) == (1, {})
    assert "in a single dialogue" in report.notes[0]


def test_a_mapped_item_cannot_hide_its_neighbours(lookups, write):
    path = write("log", log(move("lookup", "bot", calls=[{"order": "x"}, {"order": "y"}])))
    for index in 0, 1:
        report = damaged(lookups, path, translation=Translation({"order": f"calls.{index}.order"}))
        assert 'each="calls"' in report.unreadable[0].message
    assert lookups.check(
        path, translation=Translation({"order": "calls.0.order", "also": "calls.1.order"})
    ).moves


@pytest.mark.parametrize("header", ["\ufeffspeaker,locution,claim", '\ufeff"Sender","Locution","claim"'])
def test_joined_exports_each_have_a_header(fatio, write, header):
    content = f"\ufeffspeaker,locution,claim\na,assert,x\n{header}\na,assert,y\n"
    content += "claim,locution,speaker\nx,assert,a\n"
    assert [(each.move, each.rule) for each in fatio.check(write("log", content)).violations] == [(3, "F1")]


@pytest.mark.parametrize("format", ["csv", "tsv", "paper", "json"])
@pytest.mark.parametrize("informed", [False, True])
@pytest.mark.parametrize("value", [1, True, 2.5])
def test_a_number_and_its_text_stay_apart(write, format, informed, value):
    source = write("keys.dlg", KEYS)
    keys, spelled = dialogue.load(source), json.dumps(value)
    path = write(
        "log", log(move("call", "c", key=spelled), *(move("answer", "s", ref=e) for e in (value, spelled)))
    )
    (found,) = keys.check(path).violations
    assert f'answer(s, "{spelled}")' in found.message
    converted = command("convert", path, "--to", format, *["--protocol", source] * informed)[1]
    assert [each.move for each in keys.check(write("converted", converted)).violations] == [2]


@pytest.mark.parametrize("format", ["csv", "paper"])
def test_several_receivers_stay_several(write, format):
    path = write("log", log(move("request", "a", to=["b", "c"]), move("inform", "b", to="a")))
    converted = write("converted", command("convert", path, "--to", format)[1])
    (unfinished,) = dialogue.load("fipa-request").check(converted).unfinished
    assert [each["debtor"] for each in unfinished.obligations] == ["c"]


def test_what_cannot_keep_them_apart_is_refused(write):
    typed = write("log", log(move("call", "c", key="1"), move("call", "c", key=1)))
    assert command("convert", typed, "--to", "acl")[0] == 2
    assert command("convert", write("paper", 'call(c, key="1")\ncall(c, key=1)'), "--to", "jsonl")[0] == 2


def test_facts_are_whole_and_given_once(write):
    game = dialogue.load("grounded-discussion")
    for facts, cause in ({"arg": ["a"]}, "needs the facts att"), ({"arg": [], "att": [], "ATT": []}, "twice"):
        with pytest.raises(dialogue.DialogueError, match=cause):
            game.referee(parameters={"thesis": "a"}, facts=facts)
    with pytest.raises(dialogue.DialogueError, match='"att" twice'):
        read_facts(write("f.json", '{"att": [["b", "a"]], "att": []}'))
    assert read_facts(write("f.apx", "arg(a).")) == {"arg": [["a"]], "att": []}


@pytest.mark.parametrize(
    ("name", "content"), [("f.json", '{"arg": [["привет"]], "att": []}'), ("f.apx", "arg(привет).")]
)
def test_a_code_page_is_never_garbled(fatio, write, name, content):
    path = write(name, content.encode("cp1251"))
    assert read_facts(path, "cp1251")["arg"] == [["привет"]]
    with pytest.raises(dialogue.DialogueError, match="encoding"):
        read_facts(path)
    assert (
        "encoding="
        in damaged(fatio, write("log", "assert(a, привет)".encode("cp1251"))).unreadable[0].message
    )


def test_listeners_outside_the_dialogue_are_named(write):
    haggle, talk = dialogue.load("haggle"), "cfp(ann, to={})\npropose(cat, 1, to=ann)"
    assert 'outside the dialogue, such as "bob"' in haggle.check(write("log", talk.format("bob"))).notes[0]
    assert haggle.check(write("log", talk.format("cat"))).notes == []
    assert haggle.check(write("log", "cfp(ann, to=bob)")).notes == []


def test_two_clients_may_have_chosen_one_id(write):
    request = "(request :sender {} :receiver s :protocol fipa-request :conversation-id 1)\n"
    report = dialogue.check(write("log.acl", request.format("c1") + request.format("c2")))
    assert "two dialogues may share this conversation id" in report.violations[0].message


@pytest.mark.parametrize(
    "arguments",
    [
        "check fatio --html a.txt b.txt",
        "verify haggle --only no-deadlock --html a.txt",
        "verify fatio --only terminates --save a.txt",
        "convert --protocol fatio --to jsonl -o a.txt b.txt",
        "convert --protocol fatio --to paper -o a.txt b.txt",
        "draw fatio --to mermaid -o a.txt b.txt",
        "export haggle --to promela -o a.txt",
        "simulate haggle -o a.txt",
    ],
)
def test_an_output_replaces_only_an_earlier_output(write, tmp_path, arguments):
    first, _ = write("a.txt", "assert(a, p)\n"), write("b.txt", "assert(a, q)\n")
    code, _, err = command(*arguments.split(), cwd=tmp_path)
    assert (code, first.read_text()) == (2, "assert(a, p)\n")
    assert "cannot save to a.txt" in err
    again = arguments.replace("a.txt", "out").split()
    assert [command(*again, cwd=tmp_path)[0] for _ in range(2)] == [0, 0]
