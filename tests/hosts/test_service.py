import asyncio
import gc
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from copy import copy

import httpx2
import psycopg
import pytest
from fastapi.testclient import TestClient
from sqlalchemy.exc import OperationalError

import dialogue
from dialogue.hosts import Conversation
from dialogue.hosts.service import stream as streams
from dialogue.hosts.service.conversations import StoredConversations
from dialogue.hosts.service.http import BODY_SIZE, application
from dialogue.hosts.service.journal import Journal
from tests.helpers import ROOT, command
from tests.hosts.postgres import PASSWORD, running
from tests.hosts.specs import INVOICE, SEALED, Clock


class Talk:
    def __init__(self, client, protocol="fatio", participants=("a", "b"), **more):
        started = client.post(
            "/conversations", json={"protocol": protocol, "participants": participants, **more}
        )
        assert started.status_code == 201, started.text
        self.client, self.started = client, started.json()
        self.tokens = self.started["tokens"] | {None: self.started["host_token"]}
        self.path = f"/conversations/{self.started['id']}"

    def ask(self, method, agent, part, **more):
        headers = {"Authorization": f"Bearer {self.tokens[agent]}"} | more.pop("headers", {})
        return self.client.request(method, self.path + part, headers=headers, **more)

    def say(self, agent, locution, **fields):
        return self.ask("POST", agent, "/moves", json={"locution": locution, **fields})

    def get(self, agent, part="", **more):
        return self.ask("GET", agent, part, **more)

    def claims(self):
        return [each["claim"] for each in self.get(None, "/moves").json()["moves"]]

    def through(self, client):
        twin = copy(self)
        twin.client = client
        return twin


@pytest.fixture
def database(tmp_path):
    return f"sqlite:///{tmp_path / 'journal.db'}"


@pytest.fixture(scope="module")
def postgres():
    with running() as cluster:
        yield cluster


@pytest.fixture(params=["sqlite", "postgres"])
def shared(request, database):
    return database if request.param == "sqlite" else request.getfixturevalue("postgres").database()


def client_of(database, *protocols, address="http://127.0.0.1", operator=None, **options):
    return TestClient(
        application(StoredConversations(Journal(database), protocols, **options), operator), address
    )


@contextmanager
def servers(database, number):
    """Each one's process and a client of it. They start together, and are killed at the end."""
    line = [sys.executable, "-m", "dialogue", "serve", "--port", "0", "--db", database]
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    with ExitStack() as stack:
        processes, clients = [], []
        for _ in range(number):
            process = subprocess.Popen(line, stderr=subprocess.PIPE, text=True, env=environment)
            processes.append(stack.enter_context(process))
            stack.callback(process.kill)
        for process in processes:
            address = process.stderr.readline().split()[-1]
            assert address.startswith("http://127.0.0.1:")
            clients.append(stack.enter_context(httpx2.Client(base_url=address, timeout=60, trust_env=False)))
        yield list(zip(processes, clients, strict=True))


def test_moves_are_judged_stored_and_listed(database):
    talk = Talk(client_of(database))
    assert talk.say("a", "assert", claim="r", speaker="a").status_code == 200
    refused = talk.say("b", "question", to="a", claim="s")
    assert (refused.status_code, refused.json()["rule"]) == (409, "CR2")
    assert "Legal now" in refused.json()["message"]
    talk.client = client_of(database)
    assert [(each["speaker"], each["claim"]) for each in talk.get("b", "/moves").json()["moves"]] == [
        ("a", "r")
    ]
    assert "question(b, a, r, +)" in [
        each["text"] for each in talk.get("b", "/legal-moves").json()["legal_moves"]
    ]
    assert "/conversations/{id}/moves" in talk.client.get("/openapi.json").json()["paths"]


def test_nobody_speaks_as_another_or_reads_another_conversation(database, tmp_path):
    client = client_of(database)
    talk, other = Talk(client), Talk(client)
    for field in ("speaker", "sender", "Speaker"):
        assert talk.say("a", "assert", claim="r", **{field: "b"}).status_code == 403
    assert talk.say(None, "assert", claim="r", speaker="a").status_code == 403
    assert talk.ask("POST", "a", "/close").status_code == 403
    assert talk.get("a", "/moves").json() == {"moves": []}
    routes = client.get("/openapi.json").json()["paths"]
    parts = [
        (method, path.partition("{id}")[2]) for path in routes if "{id}" in path for method in routes[path]
    ]
    assert len(parts) == 10
    other.path = talk.path
    for method, part in parts:
        assert client.request(method, talk.path + part, json={}).status_code == 401
        assert {other.ask(method, who, part, json={}).status_code for who in ("a", None)} == {403}
    stored = b"".join(path.read_bytes() for path in tmp_path.iterdir())
    assert talk.started["id"].encode() in stored
    assert not any(token.encode() in stored for token in talk.tokens.values())


def test_a_sealed_bid_shows_in_nothing_that_a_rival_gets(database):
    client = client_of(database, dialogue.loads(SEALED), clock=Clock())

    def seen(bids):
        talk = Talk(client, "sealed", ["a", "b", "boss"], roles={"auctioneer": "boss"})
        assert all(talk.say("a", "bid", amount=amount).status_code == 200 for amount in bids)
        assert talk.say("b", "bid", amount=5).status_code == 200
        parts = ("", "/moves", "/legal-moves", "/schema", "/tools", "/briefing")
        answers = [talk.get("b", part) for part in parts] + [
            talk.say("b", "bid", amount=6),
            talk.say("b", "settle"),
        ]
        talk.ask("POST", None, "/close")
        answers.append(talk.get("b", "/events"))
        assert [each.status_code for each in answers] == [200] * 6 + [409, 409, 200]
        assert ("777" in talk.get("boss", "/events").text) == bool(bids)
        return [each.text.replace(talk.started["id"], "") for each in answers]

    assert seen([777]) == seen([])


def test_roles_are_settled_at_the_start(database):
    client = client_of(database, dialogue.loads(SEALED))
    talk = Talk(client, "haggle")
    assert talk.started["roles"] == {"buyer": "a", "seller": "b"}
    assert talk.say("b", "cfp").status_code == 409
    assert (
        Talk(client, "haggle", None, roles={"buyer": "y", "seller": "x"}).say("y", "cfp").status_code == 200
    )
    unnamed = client.post("/conversations", json={"protocol": "sealed", "participants": ["a", "b"]})
    assert (unnamed.status_code, "auctioneer" in unnamed.text) == (422, True)


def test_a_conversation_keeps_its_spec_and_replays_with_the_same_verdicts(database, write):
    write("base.dlg", INVOICE)
    path, clock = write("bills.dlg", "protocol bills extends base\n"), Clock()
    talk = Talk(
        client_of(database, dialogue.load(path), hosts={"fair": lambda n: n < 100}, clock=clock), "bills"
    )
    answers = [talk.say("a", "bill", to="b", amount=amount, id=amount) for amount in (5, 500)]
    clock.now += 60
    answers.append(talk.say("b", "transfer", amount=5))
    assert [each.json()["rule"] for each in answers] == [None, "fairness", "prompt"]

    journal, id, invoice = Journal(database), talk.started["id"], dialogue.load(path)
    again = Conversation.restore(invoice, journal.opening(id).snapshot, hosts={"fair": lambda n: n > 100})
    assert [each.message for each in again.replay(journal.entries(id))] == [
        e.json()["message"] for e in answers
    ]

    write("base.dlg", "protocol base\nlocution wave\n")
    talk.client = client_of(database, dialogue.load(path), hosts={"fair": lambda n: n > 100})
    assert talk.say("a", "bill", to="b", amount=500, id=500).json() == answers[1].json()
    assert talk.say("a", "bill", to="b", amount=500).status_code == 200
    assert talk.say("a", "wave").status_code == 409
    assert Talk(talk.client, "bills").say("a", "wave").status_code == 200


def test_the_host_rules_that_a_debtor_forfeits(database):
    talk = Talk(client_of(database))
    talk.say("a", "assert", claim="r")
    talk.say("b", "question", to="a", claim="r")
    assert talk.ask("POST", None, "/forfeit", json={"debtor": "b"}).status_code == 422
    assert talk.ask("POST", None, "/forfeit", json={"debtor": "a"}).json()["outcome"] == "forfeit"
    talk.client = client_of(database)
    assert talk.say("a", "retract", claim="r").json()["rule"] == "ended"
    resumed = talk.get("a", "/events", headers={"Last-Event-ID": "3"}).text
    assert resumed.startswith(":\n\nid: 4\nevent: ended\n")


@pytest.mark.parametrize(
    ("address", "operator", "token", "status"),
    [
        ("http://localhost", None, None, 201),
        ("http://referee.test", None, None, 401),
        ("http://referee.test", "secret", "secret", 201),
        ("http://127.0.0.1", "secret", "other", 401),
        ("http://127.0.0.1", "secret", None, 401),
    ],
)
def test_who_may_start_a_conversation(database, address, operator, token, status):
    client = client_of(database, address=address, operator=operator)
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    body = {"protocol": "fatio", "participants": ["a"]}
    assert client.post("/conversations", json=body, headers=headers).status_code == status


def test_bad_requests_get_a_clear_answer_and_spoil_nothing(database, write):
    talk = Talk(client_of(database))
    for body in (
        {"protocol": str(write("mine.dlg", SEALED)), "participants": ["a"]},
        {"protocol": "fatio"},
        {"protocol": "fatio", "participants": [" "]},
        {"protocol": "fatio", "participants": ["a"], "parameters": {"limit": 1}},
        [],
    ):
        answer = talk.client.post("/conversations", json=body)
        assert (answer.status_code, bool(answer.json()["message"])) == (422, True)
    deep = '{"locution": "assert", "claim": "r", "note": %s}'
    for content, status in (
        ("{", 400),
        ("[]", 422),
        (b'{"claim": "\xff"}', 400),
        (deep % '"\\ud800"', 400),
        (deep % ("[" * 50_000 + "]" * 50_000), 400),
        (deep % ("[" * 200 + "]" * 200), 409),
        (" " * (BODY_SIZE + 1), 413),
        (iter([b" " * BODY_SIZE, b"{}"]), 413),
    ):
        assert talk.ask("POST", "a", "/moves", content=content).status_code == status
    assert talk.get("a", "/moves").json() == {"moves": []}
    talk.path = "/conversations/" + "0" * 32
    assert talk.get("a").status_code == 404


def test_of_two_moves_that_exclude_each_other_one_wins_even_on_two_servers(shared):
    with servers(shared, 2) as [(_, one), (_, other)], ThreadPoolExecutor(2) as pool:
        for n in range(12):
            talk = Talk(one, participants=["a", "b", "c"])
            twin = talk.through(other if n % 2 else one)
            talk.say("a", "assert", claim="r")
            racing = [
                pool.submit(t.say, who, "question", to="a", claim="r")
                for t, who in ((talk, "b"), (twin, "c"))
            ]
            assert sorted(each.result().status_code for each in racing) == [200, 409]
            assert (
                len(talk.get("a", "/moves").json()["moves"])
                == len(twin.get("a", "/moves").json()["moves"])
                == 2
            )
        with one.stream(
            "GET", talk.path + "/events?after=3", headers={"Authorization": f"Bearer {talk.tokens['b']}"}
        ) as stream:
            twin.say("a", "retract", claim="r")
            assert '"retract"' in next(line for line in stream.iter_lines() if line.startswith("data:"))


def test_a_killed_server_loses_no_acknowledged_move_and_applies_none_twice(shared):
    moves, halfway, killed = 20, threading.Event(), threading.Event()

    def write(agent):
        """To each server in turn. Returns the number of moves that it had to send again."""
        retries = 0
        for n in range(moves):
            if n == moves // 2:
                halfway.set()
            if n == moves - 2:
                assert killed.wait(120)
            try:
                answer = (talk, twin)[n % 2].say(agent, "assert", claim=f"c{n}", id=n)
            except httpx2.TransportError:
                answer, retries = twin.say(agent, "assert", claim=f"c{n}", id=n), retries + 1
            assert answer.status_code == 200
        return retries

    with ThreadPoolExecutor(6) as pool, servers(shared, 2) as [(doomed, one), (_, other)]:
        talk = Talk(one, participants=list("abcdef"))
        twin = talk.through(other)
        writers = [pool.submit(write, agent) for agent in "abcdef"]
        assert halfway.wait(120)
        doomed.kill()
        doomed.wait()
        killed.set()
        assert all(each.result() for each in writers)
    talk.client = client_of(shared)  # both are killed by now
    assert talk.say("a", "assert", claim="c0", id=0).status_code == 200
    stored = talk.get("a", "/moves").json()["moves"]
    for agent in "abcdef":
        assert [int(each["id"]) for each in stored if each["speaker"] == agent] == list(range(moves))


def test_servers_can_start_at_once_on_an_empty_database(shared):
    together = threading.Barrier(8)

    def start(_):
        together.wait(60)
        return Journal(shared).entries("none")

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(start, range(8))) == [[]] * 8


@pytest.mark.parametrize("retry_elsewhere", [False, True])
def test_a_commit_whose_acknowledgement_is_lost_is_not_applied_twice(shared, monkeypatch, retry_elsewhere):
    talk, insert = Talk(client_of(shared)), Journal._insert

    def unheard(*arguments, **row):
        insert(*arguments, **row)
        raise OperationalError(None, None, ConnectionResetError())

    with monkeypatch.context() as patch:
        patch.setattr(Journal, "_insert", unheard)
        assert talk.say("a", "assert", claim="r", id=1).status_code == 503
    again = talk.through(client_of(shared)) if retry_elsewhere else talk
    assert again.say("a", "assert", claim="r", id=1).status_code == 200
    assert talk.say("b", "assert", claim="s").status_code == 200
    assert talk.claims() == again.claims() == ["r", "s"]
    assert len(Journal(shared).entries(talk.started["id"])) == 2


@pytest.mark.parametrize("encoding", [None, "UTF8", "LATIN1", "SQL_ASCII"])
def test_odd_text_comes_back_as_it_was_whatever_the_encoding(request, database, encoding):
    url = request.getfixturevalue("postgres").database(encoding) if encoding else database
    odd = "\0 \\u0000 %s :name ' \u2028 é 語 \U0001f600 \uffff"
    talk = Talk(client_of(url), participants=["a", "語"])
    assert talk.say("語", "assert", claim="r", note=odd, id=odd).status_code == 200
    refused = talk.say("a", odd, id=1)
    talk.client = client_of(url)
    [move] = talk.get("a", "/moves").json()["moves"]
    assert (move["speaker"], move["note"], move["id"]) == ("語", odd, odd)
    assert (refused.status_code, refused.json()) == (409, talk.say("a", odd, id=1).json())
    talk.path = "/conversations/%00"
    assert talk.get("a").status_code == 404


def test_a_database_that_fails_gives_503_and_comes_back_with_every_acknowledged_move(postgres):
    url = postgres.database()
    with servers(url, 1) as [(process, client)]:
        talk = Talk(client)
        headers = {"Authorization": f"Bearer {talk.tokens['a']}"}
        assert talk.say("a", "assert", claim="p").status_code == 200
        postgres.drop_connections()
        assert [talk.say("a", "assert", claim="q", id=1).status_code for _ in range(2)] == [503, 200]
        with client.stream("GET", talk.path + "/events?after=3", headers=headers) as stream:
            assert talk.say("a", "assert", claim="r").status_code == 200
            postgres.crash()
            try:
                assert talk.say("a", "assert", claim="s", id=2).status_code == 503
                assert talk.get("a").status_code == 503
                lines = filter(None, stream.iter_lines())
                assert [next(lines), next(lines)] == [":", ":"]  # its opening, and a beat
            finally:
                postgres.start()
            assert talk.through(client_of(url)).claims() == ["p", "q", "r"]
            assert talk.say("a", "assert", claim="s", id=2).status_code == 200
            assert '"s"' in next(line for line in lines if line.startswith("data:"))
        process.kill()
        log = process.stderr.read()
    assert "the database failed" in log and PASSWORD not in log and "Traceback" not in log


def test_more_requests_than_threads_share_a_few_connections(postgres):
    url = postgres.database()
    with client_of(url) as client, ThreadPoolExecutor(60) as pool, psycopg.connect(url) as db:
        talks = [Talk(client) for _ in range(60)]
        db.execute("LOCK dialogue_entries")
        answers = [pool.submit(talk.say, "a", "assert", claim="r") for talk in talks]
        while db.execute("SELECT count(*) FROM pg_locks WHERE NOT granted").fetchone()[0] < 10:
            assert not any(each.done() for each in answers)
        db.commit()
        assert {each.result().status_code for each in answers} == {200}
        others = "backend_type = 'client backend' AND pid <> pg_backend_pid()"
        assert db.execute(f"SELECT count(*) FROM pg_stat_activity WHERE {others}").fetchone() == (10,)


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("postgresql://owner:hunter2@127.0.0.1:{port}/postgres", "authentication failed"),
        ("postgres://owner@127.0.0.1:{port}/postgres?password=hunter2", "authentication failed"),
        ("postgresql://owner:a@hunter2@127.0.0.1:{port}/postgres", "%40"),
        ("postgresql://owner:hunter2/postgres", "is a URL"),
        ("postgresql:/owner:hunter2@127.0.0.1:{port}/postgres", "is a URL"),
    ],
)
def test_no_error_shows_a_password(postgres, url, cause):
    with pytest.raises(dialogue.DialogueError, match=cause) as error:
        Journal(url.format(port=postgres.port))
    assert "hunter2" not in str(error.value)


def test_a_missing_driver_names_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    with pytest.raises(dialogue.DialogueError, match="the extra postgres"):
        Journal("postgresql://127.0.0.1/journal")


@pytest.mark.parametrize("name", [":memory:", "file::memory:?uri=true", "file:a?mode=memory&uri=true"])
def test_a_database_in_memory_is_refused_however_it_is_spelt(name):
    with pytest.raises(dialogue.DialogueError, match="in memory"):
        Journal(f"sqlite:///{name}")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("--db", "journal.db"), "is a URL"),
        (("--db", "sqlite://"), "in memory"),
        (("--db", "sqlite:///no/such/folder.db"), "cannot open the database"),
        (("--host", "localhost"), "use --bind"),
    ],
)
def test_a_server_that_cannot_start_says_why(arguments, cause, tmp_path):
    code, _, err = command("serve", "--port", "0", *arguments, cwd=tmp_path)
    assert (code, cause in err) == (2, True)


def test_a_slow_conversation_does_not_hold_up_the_others(database):
    asked, go_on = threading.Event(), threading.Event()
    hosts = {"fair": lambda amount: asked.set() or go_on.wait(120)}
    with client_of(database, dialogue.loads(INVOICE), hosts=hosts) as client, ThreadPoolExecutor(61) as pool:
        slow, other = Talk(client, "invoice"), Talk(client)
        waiting = [pool.submit(slow.say, "a", "bill", to="b", amount=5)]
        assert asked.wait(60)
        waiting += [pool.submit(slow.get, "b") for _ in range(60)]
        for n in range(20):
            assert other.say("a", "assert", claim=f"c{n}").status_code == 200
        assert not any(each.done() for each in waiting)
        go_on.set()
        assert {each.result().status_code for each in waiting} == {200}


@pytest.mark.parametrize(
    ("host", "status"), [("[::1]:80", 201), ("LOCALHOST", 201), ("a b", 401), ("localhost:x", 401), ("", 401)]
)
def test_only_a_loopback_name_starts_a_conversation_without_a_token(database, host, status):
    start = {"protocol": "fatio", "participants": ["a"]}
    assert (
        client_of(database).post("/conversations", json=start, headers={"Host": host}).status_code == status
    )


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP], ids=lambda stop: stop.name)
def test_a_backup_and_the_file_of_a_stopped_server_each_hold_every_move(database, tmp_path, stop):
    file, backup, copied = (tmp_path / name for name in ("journal.db", "backup.db", "copy.db"))
    with servers(database, 1) as [(process, client)], closing(sqlite3.connect(file)) as other_user:
        talk = Talk(client)
        talk.say("a", "assert", claim="r")
        other_user.execute("VACUUM INTO ?", [str(backup)])
        talk.say("a", "assert", claim="s")
        process.send_signal(stop)
        assert (process.wait(30), process.stderr.read()) == (0, "")
        shutil.copy(file, copied)
    assert talk.through(client_of(f"sqlite:///{backup}")).claims() == ["r"]
    assert talk.through(client_of(f"sqlite:///{copied}")).claims() == ["r", "s"]


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Origin": "https://site.test"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": "http://127.0.0.1:3000"}, 403),
        ({"Origin": "https://127.0.0.1"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Origin": "http://127.0.0.1:3000", "Sec-Fetch-Site": "same-site"}, 403),
        ({"Origin": "http://rebound.test", "Host": "rebound.test"}, 401),
        ({"Origin": "http://127.0.0.1"}, 201),
        ({"Origin": "https://proxy.test", "Sec-Fetch-Site": "same-origin"}, 201),
        ({"Sec-Fetch-Mode": "cors"}, 201),  # as Node's fetch sends it
    ],
)
def test_a_page_of_another_origin_starts_a_conversation_only_with_the_token(database, headers, status):
    start = {"content": '{"protocol": "fatio", "participants": ["a"]}'}
    headers = headers | {"Content-Type": "text/plain"}
    assert client_of(database).post("/conversations", headers=headers, **start).status_code == status
    headers["Authorization"] = "Bearer secret"
    client = client_of(database, operator="secret")
    assert client.post("/conversations", headers=headers, **start).status_code == 201


def test_a_stream_with_nothing_more_to_come_answers_204(database):
    talk = Talk(client_of(database))
    talk.say("a", "assert", claim="r")
    talk.through(client_of(database)).ask("POST", None, "/close")
    count = talk.get("b", "/events").text.count("\nid: ")
    assert "event: ended" in talk.get("b", f"/events?after={count - 1}").text
    assert talk.get("b", f"/events?after={count}").status_code == 204
    assert talk.get("b", "/events", headers={"Last-Event-ID": str(count)}).status_code == 204
    assert talk.get("b", "/events", headers={"Authorization": "Bearer wrong"}).status_code == 403


def test_a_stalled_stream_holds_one_small_write_and_goes_on_later(database, monkeypatch):
    monkeypatch.setattr(streams, "_STALLED", 0)
    monkeypatch.setattr(streams, "_HEARTBEAT", 600)  # or a slow collection would add one to the text
    stored = StoredConversations(Journal(database))
    app = application(stored)
    talk = Talk(TestClient(app, "http://127.0.0.1"))
    claims = [f"{n}-{'r' * 30_000}" for n in range(12)]
    for claim in claims:
        talk.say("a", "assert", claim=claim)
    talk.ask("POST", None, "/close")
    conversation = weakref.ref(stored.authorize(talk.started["id"], talk.tokens["b"]).conversation)
    writes, was_held = [], []

    async def send(message):
        writes.append(message.get("body", b""))
        if b"data:" in writes[-1] and not was_held:
            stored._cache.clear()
            await asyncio.sleep(0.01)
            gc.collect()
            was_held.append(conversation() is not None)

    headers = [(b"authorization", f"Bearer {talk.tokens['b']}".encode())]
    request = {"type": "http", "method": "GET", "path": talk.path + "/events", "query_string": b""}
    asyncio.run(app(request | {"headers": headers}, asyncio.Queue().get, send))
    assert was_held == [False]
    assert max(map(len, writes)) < 100_000
    assert b"".join(writes).decode() == talk.get("b", "/events").text
    assert all(claim.encode() in b"".join(writes) for claim in claims)
