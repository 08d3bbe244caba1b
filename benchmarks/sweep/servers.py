"""The HTTP service and the MCP tools, in this process, so that client and server are timed together."""

import asyncio
from collections.abc import Iterator
from functools import cache, partial
from typing import Any

from fastapi import FastAPI
from fastapi.testclient import TestClient

from benchmarks.sweep.cases import Case, Job
from benchmarks.sweep.inputs import LONG, SHORT, Inputs
from benchmarks.sweep.referees import MOVE
from dialogue.hosts import mcp
from dialogue.hosts.service.conversations import StoredConversations
from dialogue.hosts.service.http import application
from dialogue.hosts.service.journal import Journal

_ADDRESS, _ONE = "http://127.0.0.1", "/conversations/{id}"
_START = {"protocol": "fatio", "participants": ["alice", "bob", "carol"]}
_QUESTION = {"speaker": "bob", "locution": "question", "to": "alice", "claim": "new"}


def offered() -> Iterator[str]:
    for path, methods in application(None).openapi()["paths"].items():
        yield from (f"{method.upper()} {path}" for method in methods)
    yield from (f"MCP {tool.name}" for tool in asyncio.run(mcp.server().list_tools()))


def cases(inputs: Inputs) -> Iterator[Case]:
    yield from _http(inputs)
    yield from _mcp(inputs)


def _http(inputs: Inputs) -> Iterator[Case]:
    app, empty = application(StoredConversations(Journal(f"sqlite:///{inputs.folder}/journal.db"))), FastAPI()
    empty.get("/")(lambda: None)
    client, bare = (inputs.enter_context(TestClient(each, _ADDRESS)) for each in (app, empty))

    def send(route: str, started: dict[str, Any], agent: str | None = "alice", body: Any = None) -> None:
        method, path = route.format(id=started["id"]).split()
        token = started["tokens"][agent] if agent else started["host_token"]
        client.request(
            method, path, json=body, headers={"Authorization": f"Bearer {token}"}
        ).raise_for_status()

    def start(*moves: dict[str, Any]) -> dict[str, Any]:
        started = client.post("/conversations", json=_START).raise_for_status().json()
        for move in moves:
            send(f"POST {_ONE}/moves", started, move["speaker"], move)
        return started

    @cache
    def after(size: int) -> dict[str, Any]:
        return start(*inputs.moves(LONG, size))

    def case(route: str, size: int | None, job: Any = None, needs: int = 10) -> Case:
        job = job or (lambda n: partial(send, route, after(n)))
        return Case(
            route, LONG if size else "a new dialogue", job, size, lambda _: partial(bare.get, "/"), needs
        )

    def moving(size: int) -> Job:
        return partial(send, f"POST {_ONE}/moves", after(size), "alice", MOVE | {"id": "again"})

    def following(size: int) -> Job:
        send(f"POST {_ONE}/close", after(size), None)  # or the stream would never end
        return partial(send, f"GET {_ONE}/events", after(size))

    yield case("GET /protocols", None)
    yield case("POST /conversations", None, lambda _: start)
    for path in "", "/moves", "/legal-moves", "/schema", "/tools", "/briefing":
        yield case(f"GET {_ONE}{path}", 100)
    yield case(f"POST {_ONE}/moves", 100, moving, needs=1)
    yield case(f"GET {_ONE}/events", 100, following)
    close, forfeit = f"POST {_ONE}/close", f"POST {_ONE}/forfeit"
    yield case(close, None, lambda _: lambda: send(close, start(), None))
    yield case(
        forfeit, None, lambda _: lambda: send(forfeit, start(MOVE, _QUESTION), None, {"debtor": "alice"})
    )


def _mcp(inputs: Inputs) -> Iterator[Case]:
    server, runner = mcp.server(inputs.folder), inputs.enter_context(asyncio.Runner())

    def call(tool: str, **arguments: Any) -> Any:
        return runner.run(server.call_tool(tool, arguments)).structured_content

    @cache
    def after(size: int) -> str:
        id = call("start_conversation", **_START)["id"]
        for move in inputs.moves(LONG, size):
            call("submit_move", conversation=id, speaker=move["speaker"], move=move)
        return id

    for tool, size, arguments in (
        ("list_protocols", None, lambda _: {}),
        ("show_protocol", None, lambda _: {"protocol": "fatio"}),
        ("start_conversation", None, lambda _: _START),
        ("legal_moves", 100, lambda n: {"conversation": after(n), "agent": "alice"}),
        ("conversation_state", 100, lambda n: {"conversation": after(n), "agent": "alice"}),
        ("submit_move", 100, lambda n: {"conversation": after(n), "speaker": "alice", "move": MOVE}),
        ("close_conversation", None, lambda n: {"conversation": after(n)}),
        ("check", 200, lambda n: {"protocol": "fatio", "files": [inputs.log(SHORT, n).name]}),
        ("verify", None, lambda _: {"protocol": "haggle"}),
    ):
        job = partial(lambda tool, arguments, n: partial(call, tool, **arguments(n)), tool, arguments)
        yield Case(f"MCP {tool}", "fatio" if size else "once", job, size)
