"""A change to a bundled spec strands nobody."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from msgspec.structs import replace

import dialogue
from dialogue.hosts import Conversation
from dialogue.hosts.service.conversations import StoredConversations
from dialogue.hosts.service.journal import Journal
from dialogue.language import compiler
from dialogue.language.loading import editions, fingerprints, folders
from tests.helpers import move, play

STORED = Path(__file__).parent.parent / "stored" / "0.1.0"


def stored(name):
    return json.loads((STORED / name).read_text(encoding="utf-8"))


def assert_holds(stores, earlier):
    """A row may have gained optional columns, and a spec may have gained stores."""
    for name, rows in earlier.items():
        assert [row[: len(old)] for row, old in zip(stores[name], rows, strict=True)] == rows


def test_each_bundled_spec_takes_over_from_its_earlier_editions_and_is_recorded():
    specs = editions.bundled_specs()
    lacking = {
        f"{name}.dlg: takes over from {then}"
        for spec in specs
        for edition in fingerprints.editions()
        for name, then in fingerprints.not_taken_over(spec, edition).items()
    }
    assert not lacking
    assert not editions.unrecorded(specs), "run `python -m dialogue.language.loading.editions`"


@pytest.mark.parametrize(("name", "saved"), stored("referees.json").items(), ids=stored("referees.json"))
def test_a_released_snapshot_opens_whole(name, saved):
    protocol = dialogue.load(STORED / name if name.endswith(".dlg") else name)
    referee = protocol.restore(saved["snapshot"])
    now, then = referee.snapshot(), saved["snapshot"]
    assert_holds(now["stores"], then["stores"])
    assert then["variables"].items() <= now["variables"].items()
    assert then["openers"].items() <= now["openers"].items()
    assert referee.status == saved["status"]
    assert [[owed["obligation"], owed["debtor"], owed["due"]] for owed in referee.obligations()] == saved[
        "owed"
    ]
    assert referee.legal_moves()
    assert protocol.restore(now).snapshot() == now


@pytest.mark.parametrize("saved", stored("cancels.json"), ids=lambda saved: saved["protocol"])
def test_a_released_conversation_keeps_the_past_that_its_own_rules_gave_it(saved):
    name, then = saved["protocol"], saved["state"]
    first = Conversation.restore(STORED / name if name.endswith(".dlg") else name, saved["snapshot"])
    for conversation in (first, Conversation.restore(first.protocol, first.snapshot())):
        now = conversation.state()
        for part in ("status", "outcome", "details", "obligations"):
            assert now[part] == then[part]
        assert_holds(now["stores"], then["stores"])
        assert [[event.kind, event.data] for event in conversation.events()] == saved["events"]


def test_a_released_conversation_of_a_spec_with_a_host_and_a_dropped_lemma_is_replayed(write):
    text = (
        "protocol vetted extends fipa-request\ndrop one-state-each\nhost known(agent: Agent)\n"
        "extend request\n  vetted: known(to)\n"
    )
    protocol = dialogue.load(write("vetted.dlg", text))
    released = {**protocol._spec.texts, **fingerprints.editions()[0]}
    then = protocol.earlier_version(fingerprints.fingerprint_in(released, protocol._spec.key))
    start = then.referee(roles={"initiator": "a"}, hosts={"known": bool}).snapshot()
    request = json.dumps(move("request", "a", to="b", content="go"))
    entry = {"kind": "move", "time": 0, "data": request, "answers": {'["known", "b"]': True}}
    snapshot = {"format": 1, "id": "c", "time": 0, "start": start, "entries": [entry]}
    conversation = Conversation.restore(protocol, snapshot, hosts={"known": lambda agent: False})
    assert conversation.submit(move("agree", "b")).ok
    assert conversation.submit(move("request", "a", to="c", content="go")).rule == "vetted"


@pytest.mark.parametrize("name", dialogue.protocols())
def test_the_tokens_of_an_edition_give_the_same_rules_again(name):
    def meaning(rules):
        moves = rules.locutions.values()
        return (
            [(guard.rule, guard.condition) for each in moves for guard in each.guards],
            [replace(effect, text="") for each in moves for effect in each.effects],
            [replace(ending, text="") for ending in rules.endings],
            [(store.name, store.columns, store.seen_by) for store in rules.stores.values()],
            rules.fingerprint,
        )

    today = dialogue.load(name)
    again = compiler.compile_earlier(replace(today._spec, files={}), today.rules.fingerprint)
    assert meaning(again.rules) == meaning(today.rules)


def test_a_released_conversation_opens_whole():
    saved = stored("conversation.json")
    conversation = Conversation.restore(STORED / "errands.dlg", saved["snapshot"])
    assert conversation.moves() == saved["moves"]
    assert_holds(conversation.state()["stores"], saved["stores"])
    assert conversation.submit({"locution": "agree", "id": "m2"}, "bob").rule == "flow"
    assert conversation.submit({"locution": "inform"}, "bob").ok
    assert (
        Conversation.restore(STORED / "errands.dlg", conversation.snapshot()).state() == conversation.state()
    )


@pytest.mark.parametrize(
    ("name", "following"),
    [("errands", move("inform", "bob")), ("public-store", move("bid", "cy", amount=9))],
)
def test_a_released_database_opens_whole(tmp_path, name, following):
    with closing(sqlite3.connect(tmp_path / "old.db")) as database:
        database.executescript((STORED / "service.sql").read_text(encoding="utf-8"))
    saved, journal = stored("service.json")[name], Journal(f"sqlite:///{tmp_path / 'old.db'}")
    conversation = StoredConversations(journal).authorize(saved["id"], saved["token"]).conversation
    assert (conversation.moves(), conversation.state()["stores"]) == (saved["moves"], saved["stores"])
    play(conversation, following)

    today = Conversation.restore(STORED / f"{name}.dlg", journal.opening(saved["id"]).snapshot)
    today.replay(journal.entries(saved["id"]))
    assert today.moves() == conversation.moves()
    journal.engine.dispose()


@pytest.fixture
def bundled(tmp_path, monkeypatch):
    """A copy of the bundled specs, which a test may change."""
    folder = shutil.copytree(folders.BUNDLED, tmp_path / "specs")
    monkeypatch.setattr(folders, "BUNDLED", folder)
    monkeypatch.setattr(folders, "EDITIONS", folder / "editions")
    yield folder
    fingerprints.editions.cache_clear()


def test_later_changes_to_a_bundled_spec_strand_no_spec_that_is_built_on_it(bundled):
    def append(line):
        with (bundled / "_fipa.dlg").open("a", encoding="utf-8") as file:
            file.write(f"{line}\n")

    paths = [STORED / "both.dlg", STORED / "market.dlg"]
    saved = [(path, stored("referees.json")[path.name]["snapshot"]) for path in paths]
    for number in (1, 2):
        saved += [(path, dialogue.load(path).referee().snapshot()) for path in paths]
        append(f"store added{number}(agent: Agent)")
        with pytest.raises(dialogue.DialogueError, match="other rules"):
            dialogue.load(paths[1]).restore(saved[-1][1])

        base = next(spec for spec in editions.bundled_specs() if spec.key == "_fipa")
        for edition in fingerprints.editions():
            for then in fingerprints.not_taken_over(base, edition).values():
                append(f"takes over from {then}")
        editions.record()
        fingerprints.editions.cache_clear()
        protocols = {path: dialogue.load(path) for path in paths}
        for path, snapshot in saved:
            assert_holds(protocols[path].restore(snapshot).snapshot()["stores"], snapshot["stores"])
