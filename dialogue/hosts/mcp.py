"""The referee, `check` and `verify` as MCP tools. The client is the host, and says who speaks."""

import asyncio
import inspect
import json
from collections.abc import Callable, Mapping
from functools import partial, wraps
from pathlib import Path
from threading import Event
from typing import Any

import msgspec
from anyio.to_thread import run_sync
from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

from dialogue import __version__, api
from dialogue.core.errors import DialogueError
from dialogue.core.names import fold
from dialogue.core.notation import excerpt
from dialogue.hosts.conversations import Conversations
from dialogue.language import compiler
from dialogue.language.loading import library
from dialogue.language.loading.outline import outlines
from dialogue.referee.setting import Predicate, SettingKeywords
from dialogue.report import protocols

_FINDINGS = 100  # of each kind: the answer goes into a model's context
_SECONDS = 300


def server(root: Path | None = None, hosts: Mapping[str, Predicate] | None = None) -> MCPServer:
    tools = _Tools(root and root.resolve(), hosts or {})
    app = MCPServer("dialogue", version=__version__, log_level="WARNING")
    for name in (name for name in vars(_Tools) if not name.startswith("_")):
        app.add_tool(_reporting(getattr(tools, name)))
    return app


class _Tools:
    def __init__(self, root: Path | None, hosts: Mapping[str, Predicate]) -> None:
        self._root, self._hosts = root, {fold(name): predicate for name, predicate in hosts.items()}
        self._conversations = Conversations()

    def list_protocols(self) -> dict[str, str]:
        """The bundled dialogue protocols, and what each is for."""
        return {each.name: each.about for each in outlines()}

    def show_protocol(self, protocol: str) -> str:
        """A protocol's rules in words. `protocol` is a bundled name, or a .dlg file under the root."""
        return "\n".join(protocols.in_words(self._protocol(protocol).rules))

    def start_conversation(
        self,
        protocol: str,
        participants: list[str] | None = None,
        roles: dict[str, str] | None = None,
        parameters: dict[str, Any] | None = None,
        facts: dict[str, list[Any]] | None = None,
    ) -> dict[str, Any]:
        """Start a refereed conversation. The other tools take the `id` that this returns."""
        loaded = self._protocol(protocol)
        setting: SettingKeywords = {
            "roles": roles,
            "parameters": parameters,
            "facts": facts,
            "hosts": self._hosts_of(loaded),
        }
        started = self._conversations.start(loaded, participants, **setting)
        return {"id": started.id, "protocol": loaded.name}

    def submit_move(self, conversation: str, speaker: str, move: dict[str, Any]) -> dict[str, Any]:
        """Make a move, such as {"locution": "assert", "claim": "r"}. A refused one changes nothing."""
        verdict = self._conversations.submit(conversation, move, speaker)
        return {"ok": verdict.ok, "rule": verdict.rule, "advice": verdict.advice}

    def legal_moves(self, conversation: str, agent: str) -> dict[str, Any]:
        """A briefing for the agent, and a JSON Schema of the moves that it may make now."""
        held = self._conversations[conversation]
        with held.lock:
            return {"briefing": held.briefing(agent), "schema": held.move_schema(agent)}

    def conversation_state(self, conversation: str, agent: str) -> dict[str, Any]:
        """The moves, stores, obligations and status that the agent may see."""
        held = self._conversations[conversation]
        with held.lock:
            return held.state(agent) | {"moves": held.moves(agent)}

    def close_conversation(self, conversation: str) -> str:
        """End a conversation where it stands."""
        self._conversations[conversation].close()
        return "The conversation has ended."

    def check(
        self,
        protocol: str,
        files: list[str],
        parameters: dict[str, Any] | None = None,
        facts: dict[str, list[Any]] | None = None,
    ) -> dict[str, Any]:
        """Check transcript files under the root against a protocol. Lists the first 100 violations."""
        loaded = self._protocol(protocol)
        paths = [self._file(each) for each in files]
        report = loaded.check(*paths, parameters=parameters, facts=facts, hosts=self._hosts_of(loaded))
        left_out = sum(max(0, len(each) - _FINDINGS) for each in (report.violations, report.unfinished))
        del report.violations[_FINDINGS:], report.unfinished[_FINDINGS:]
        return _data(report) | {"ok": report.exit_code() == 0, "findings_left_out": left_out}

    async def verify(
        self,
        protocol: str,
        sizes: dict[str, int] | None = None,
        only: list[str] | None = None,
        reach: str | None = None,
        timeout: float = 60,
    ) -> dict[str, Any]:
        """Prove a protocol's properties, or find the smallest dialogue that breaks one."""
        if not 0 < timeout <= _SECONDS:
            raise DialogueError(f"timeout is at most {_SECONDS} seconds")
        request_over = Event()

        def stop_if_cancelled(_progress: str) -> None:
            if request_over.is_set():
                raise asyncio.CancelledError  # The verifier stops when its report of progress raises.

        loaded = await asyncio.to_thread(self._protocol, protocol)
        try:
            result = await asyncio.to_thread(
                loaded.verify, sizes, only=only, reach=reach, timeout=timeout, progress=stop_if_cancelled
            )
        finally:
            request_over.set()
        return _data(result)

    def _protocol(self, name: str) -> api.Protocol:
        if fold(name) in api.protocols():
            return api.load(name)
        if not name.endswith(".dlg"):
            raise library.unknown(name)
        path = self._file(name)
        return api.Protocol(compiler.compile_spec(library.read(path), path, self._root))

    def _hosts_of(self, protocol: api.Protocol) -> dict[str, Predicate]:
        return {name: self._hosts[fold(name)] for name in protocol.rules.hosts if fold(name) in self._hosts}

    def _file(self, name: str) -> Path:
        if self._root is None:
            raise DialogueError(f"{excerpt(name)} is no bundled protocol, and without --root no file is read")
        if "\0" in name or not (path := library.file_under(self._root, self._root / name)):
            raise DialogueError(f"there is no file {excerpt(name)} under {self._root}")
        return path


def _reporting(tool: Callable[..., Any]) -> Callable[..., Any]:
    """The SDK hides the text of any error but its own."""

    @wraps(tool)
    async def run(**arguments: Any) -> Any:
        try:
            if inspect.iscoroutinefunction(tool):
                return await tool(**arguments)
            return await run_sync(partial(tool, **arguments))
        except DialogueError as error:
            raise ToolError(str(error)) from None

    return run


def _data(result: msgspec.Struct) -> dict[str, Any]:
    data: dict[str, Any] = json.loads(json.dumps(result, default=msgspec.structs.asdict))
    return data
