import json
import re

import pytest

import dialogue
from tests.aea_import.samples import LEND, PUBLISHED, published, saved
from tests.helpers import ROOT, command, move, play


def imported(file, folder):
    """The spec must also be free of warnings."""
    (path := folder / "imported.dlg").write_text(dialogue.import_aea(file), encoding="utf-8")
    assert dialogue.lint(path) == []
    return dialogue.load(path)


@pytest.mark.parametrize("name", PUBLISHED)
def test_a_published_specification_imports_and_can_be_played(name, tmp_path):
    assert imported(published(name), tmp_path).name == name
    code, moves, _ = command("simulate", tmp_path / "imported.dlg", "--runs", 3)
    assert code == 0 and moves
    assert command("check", tmp_path / "imported.dlg", "-", "--allow-unfinished", stdin=moves)[0] == 0


def test_an_import_can_be_shown_verified_and_held_to_a_log_in_aeas_own_fields(tmp_path):
    code, text, _ = command("import", "-", stdin=LEND)
    assert code == 0
    (spec := tmp_path / "lend.dlg").write_text(text, encoding="utf-8")
    assert "said(reply_to, ask)" in command("show", spec)[1]
    assert command("verify", spec, "--size", "Agent=2", "--size", "Move=2")[0] == 0
    log = "sender,to,performative,message_id,target,tool\na,b,ask,1,0,saw\nb,a,refuse,-1,1,\n"
    assert (
        command("check", spec, "-", "--map", "id=message_id", "--map", "reply_to=target", stdin=log)[0] == 0
    )


def test_contents_keep_their_types(tmp_path):
    contents = (
        "{a: 'pt:list[pt:int]', b: 'pt:set[pt:bytes]', c: 'pt:optional[pt:union[pt:str, ct:X]]', d: ct:Int}"
    )
    text = dialogue.import_aea(saved(tmp_path, f"name: types\nspeech_acts:\n  tell: {contents}"))
    assert "locution tell(a: Seq[Int], b: Set[Bytes], c: Json?, d: Aea_Int)" in text


def test_without_a_dialogue_section_anything_goes(tmp_path):
    referee = imported(saved(tmp_path, LEND.partition("---")[0]), tmp_path).referee()
    play(referee, move("refuse", "a"), move("ask", "b", tool="saw"))
    assert referee.submit(move("ask", "c")).rule == "form"


def test_a_readme_gives_the_same_spec_and_its_own_line_numbers(tmp_path):
    readme = (
        f"# Lend: a protocol\n\n```bash\nls: [\n```\n\n```yaml\n---\n{LEND}...\n```\n\n## Links\n* none\n"
    )
    plain = dialogue.import_aea(saved(tmp_path, LEND))
    assert dialogue.import_aea(saved(tmp_path, readme)) == plain
    with pytest.raises(dialogue.SpecError, match=r":13:11: error: pt:string is not"):
        dialogue.import_aea(saved(tmp_path, readme.replace("pt:str", "pt:string")))


GRAMMAR = (ROOT / "dialogue/language/parsing/grammar.lark").read_text(encoding="utf-8")
AWKWARD = [
    *sorted(set(re.findall(r"[a-z]{2,}", " ".join(re.findall(r'"[a-z]+"|/\(?[a-z|]+', GRAMMAR))))),
    *(
        "any",
        "true",
        "none",
        "speaker",
        "role",
        "nobody",
        "id",
        "reply_to",
        "time",
        "Sender",
        "said",
        "party",
    ),
    *(
        "Act",
        "Text",
        "_",
        "-",
        "2fa",
        "a-or",
        "a b",
        'say "no"',
        "{speaker}",
        "x\nlocution y",
        "\\",
        "é",
        "\x1b[2J",
    ),
    *("Other", "\n\u0303", "`#"),
]


@pytest.mark.parametrize("word", AWKWARD)
def test_any_name_or_description_stays_text(word, tmp_path):
    document = {
        "name": word,
        "description": f"a {word} b",
        "protocol_specification_id": word,
        "speech_acts": {word: {word: "pt:optional[pt:str]"}, "other": {word: "pt:optional[pt:int]"}},
        "initiation": ["other"],
        "reply": {"other": [word], word: [word]},
        "termination": [word],
        "roles": [word],
        "end_states": [word],
        "keep_terminal_state_dialogues": True,
    }
    protocol = imported(saved(tmp_path, json.dumps(document)), tmp_path)
    answer, opening = protocol.rules.locutions
    referee = play(protocol.referee(), move(opening, "a", id=1))
    assert referee.submit(move(answer, "b", id=2)).rule == "reply"
    play(referee, move(answer, "b", id=2, reply_to=1), move(answer, "a", id=3, reply_to=2))
    assert referee.submit(move(answer, "c", id=4, reply_to=1)).rule == "parties"


def test_one_act_may_answer_as_many_as_there_can_be(tmp_path):
    acts = [f"act{n}" for n in range(80)]
    rules = {"initiation": acts, "reply": dict.fromkeys(acts, acts[:1]), "termination": acts}
    text = json.dumps({"name": "wide", "speech_acts": {act: {} for act in acts}, **rules})
    assert len(imported(saved(tmp_path, text), tmp_path).rules.locutions) == 80


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
BAD = [
    ("", "1:1", "needs speech_acts"),
    ("Dear reader", "1:1", "must be a mapping"),
    ("name: [a\nb: c", "2:2", "not YAML"),
    ("name: \0", "1:7", "control character"),
    ('name: "\\UFFFFFFFF"', "1:10", "not YAML"),
    ("name: !!python/object/apply:os.getcwd []", "1:7", "tags"),
    ("name: &a [*a]", "1:11", "aliases"),
    (BOMB, "12:12", "aliases"),
    ("[" * 100_000, "1:21", "nested"),
    (LEND.replace("refuse: {}", "no: {}"), "9:3", "Put it in quotes"),
    (LEND.replace("tool:", "on:"), "5:5", "Put it in quotes"),
    (LEND.replace("refuse: {}", "ask: {}"), "9:3", "given twice"),
    (LEND.replace("ask: [lend,", "ask: [lent,"), "13:9", "Did you mean lend"),
    (LEND.replace("  lend: []\n", ""), "12:1", "leaves out lend"),
    (LEND.replace("termination", "terminations"), "16:1", "needs termination"),
    (LEND.replace("[ask]", "[]"), "11:13", "is empty"),
    (LEND.replace("[ask]", "ask"), "11:13", "must be a list"),
    (LEND.replace("false", "never"), "19:32", "true or false"),
    *(
        (LEND.replace("pt:str", type), "5:11", "not a content type")
        for type in ("str", "pt:list", "pt:list[", "pt:list[pt:str", "pt:dict[pt:str]", "pt:str]")
    ),
]


@pytest.mark.parametrize(("text", "place", "cause"), BAD, ids=[cause for *_, cause in BAD])
def test_a_bad_file_is_refused_at_its_place(text, place, cause, tmp_path):
    with pytest.raises(dialogue.SpecError, match=rf"(?s)sample.yaml:{place}: error: .*{cause}"):
        dialogue.import_aea(saved(tmp_path, text))


@pytest.mark.parametrize("text", [BOMB, "#" * 1_000_001, b"\xff\xfe"], ids=["bomb", "huge", "binary"])
def test_the_command_exits_with_2_and_writes_no_spec(text):
    code, out, err = command("import", "-", stdin=text)
    assert (code, out) == (2, "") and err
