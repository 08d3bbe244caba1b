"""A change to a bundled spec strands nobody."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import dialogue
from dialogue.hosts import Conversation
from dialogue.hosts.service.desk import Desk
from dialogue.hosts.service.journal import Journal
from dialogue.language.loading import editions, fingerprints, library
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
    conversation = Desk(journal).seat(saved["id"], saved["token"]).conversation
    assert (conversation.moves(), conversation.state()["stores"]) == (saved["moves"], saved["stores"])
    play(conversation, following)

    today = Conversation.restore(STORED / f"{name}.dlg", journal.opening(saved["id"]).snapshot)
    today.replay(journal.entries(saved["id"]))
    assert today.moves() == conversation.moves()
    journal.engine.dispose()


@pytest.fixture
def bundled(tmp_path, monkeypatch):
    """A copy of the bundled specs, which a test may change."""
    folder = shutil.copytree(library.BUNDLED, tmp_path / "specs")
    monkeypatch.setattr(library, "BUNDLED", folder)
    monkeypatch.setattr(fingerprints, "EDITIONS", folder / "editions")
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
