"""Stands in for a LangChain tool, so that a call is judged after its arguments are injected and validated."""

import asyncio
import inspect
from collections.abc import Callable, Iterable
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

from dialogue.core.errors import extra
from dialogue.hosts.adapters.arguments import SCALARS, Arguments, defaults_of, fields_of, with_defaults
from dialogue.hosts.adapters.langchain_steps import GraphStep, Made
from dialogue.referee.presentation.schema import Schema

with extra("langchain"):
    from langchain.agents.middleware import ToolCallRequest
    from langchain_core.messages import ToolMessage
    from langchain_core.tools import BaseTool

_KEPT = 256
_signatures: dict[int, "_Signature"] = {}
_HANDED_OFF = "This call did not run, and changed nothing: another call has handed the dialogue over."


@dataclass
class Attempt:
    """A step's move. `after` is the dialogue with it, once it has been judged legal."""

    request: ToolCallRequest
    judge: Callable[[ToolCallRequest, Arguments], dict[str, Any] | ToolMessage]
    step: GraphStep | None
    recovered: bool  # the request's dialogue may be newer than the state's
    cancelled: bool = False  # the tool ran on after its task was cancelled
    after: dict[str, Any] | None = None
    made: Made | None = None

    def __enter__(self) -> Self:
        self.made = self.step.start() if self.step else None
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        if self.made:
            self.made.set_result(None if failure else self.after)

    def refusal(self, arguments: Arguments) -> ToolMessage | None:
        if self.step and not self.made:
            call = self.request.tool_call
            return ToolMessage(_HANDED_OFF, name=call["name"], tool_call_id=call["id"], status="error")
        ruling = self.judge(self.request, arguments)
        if isinstance(ruling, ToolMessage):
            return ruling
        self.after = ruling
        return None


def intercepted(request: ToolCallRequest, attempt: Attempt) -> ToolCallRequest:
    tool: Any = request.tool and _StandIn(request.tool, attempt)
    return _Request(request.tool_call, tool, request.state, request.runtime, attempt)


def may_offer_more(request: ToolCallRequest) -> bool:
    """Whether the model may be offered tools that are not registered, as only `wrap_model_call` can do.

    Nothing public says so, and a hook of our own there would double what the referee adds to a step.
    """
    if request.tool and all(tool is not request.tool for tool in request.runtime.tools):
        return True
    try:
        loop = request.runtime.config["configurable"]["__pregel_call"].keywords["schedule_task"].__self__
        model = inspect.getclosurevars(loop.nodes["model"].bound.func)
        return model.nonlocals["wrap_model_call_handler"] is not None
    except (AttributeError, KeyError, TypeError):
        return False


@dataclass
class _Request(ToolCallRequest):
    """Middleware that is listed later may still supply the tool."""

    attempt: Attempt

    def override(self, **overrides: Any) -> ToolCallRequest:
        if isinstance(overrides.get("tool"), BaseTool):
            overrides["tool"] = _StandIn(overrides["tool"], self.attempt)
        return super().override(**overrides)


class _StandIn:
    def __init__(self, tool: Any, attempt: Attempt) -> None:
        self._tool, self._attempt = tool, attempt
        self._written = attempt.request.tool_call["args"]

    def __getattr__(self, name: str) -> Any:
        return getattr(self._tool, name)

    def invoke(self, call: Any, config: Any = None) -> Any:
        tool = self._judged(call)
        return tool if isinstance(tool, ToolMessage) else tool.invoke(call, config)

    async def ainvoke(self, call: Any, config: Any = None) -> Any:
        tool = self._judged(call)
        if isinstance(tool, ToolMessage):
            return tool
        has_own_arun = type(tool)._arun is not BaseTool._arun  # noqa: SLF001
        is_async = getattr(tool, "coroutine", has_own_arun)
        if is_async and not isinstance(tool.args_schema, dict):
            return await tool.ainvoke(call, config)
        # A thread or a server may run on, and only a result can carry its move into the state.
        running = asyncio.ensure_future(tool.ainvoke(call, config))
        while not running.done():
            try:
                await asyncio.wait([running])
            except asyncio.CancelledError:
                self._attempt.cancelled = True
        return running.result()

    def _judged(self, call: Any) -> Any:
        """The refusal, or else a copy of the tool that will run with the very values that were judged."""
        tool, signature = self._tool, _signature(self._tool)
        try:
            given = dict(call["args"]) if signature.validated else deepcopy(call["args"])
            positional, named = tool._to_args_and_kwargs(given, call["id"])  # noqa: SLF001
        except Exception as error:
            # The call will not run. Unless the referee has advice, the tool reports it in its usual way.
            written = Arguments(deepcopy(self._written), signature.schema(), validated=False)
            return self._attempt.refusal(written) or _parsing(tool, partial(_fail, error))
        # A tool with a single input gets it by position, whatever the model called it.
        names = signature.names[: len(positional)]
        values = signature.defaults | dict(zip(names, positional, strict=True)) | named
        injected = [name for name, value in call["args"].items() if value is not self._written.get(name)]
        for name in injected:  # the state, the store and the runtime are no part of a move
            if not isinstance(values.get(name), SCALARS) and name not in signature.schema()["properties"]:
                del values[name]
        arguments = signature.arguments(values)
        if positional and not signature.validated:
            arguments = Arguments(values, _naming(names), aliases=dict(zip(names, given, strict=False)))
        if refusal := self._attempt.refusal(arguments):
            return refusal
        if arguments.changed:
            positional = tuple(values.pop(name) for name in names)
            named |= values
        return _parsing(tool, lambda *_: (positional, dict(named)))


def _fail(error: Exception, *_: object) -> None:
    raise error


def _parsing(tool: BaseTool, parse: Callable[..., Any]) -> BaseTool:
    """The copy runs the original's methods, since a tool may keep state."""
    copy = tool.model_copy()
    vars(copy).update(_to_args_and_kwargs=parse, _run=tool._run, _arun=tool._arun)  # noqa: SLF001
    return copy


def _naming(names: Iterable[str]) -> Schema:
    return {"properties": {name: {} for name in names}}


class _Signature:
    def __init__(self, tool: Any) -> None:
        self.tool, self.model = tool, tool.args_schema
        wrapped = getattr(tool, "func", None) or getattr(tool, "coroutine", None)
        self._function = wrapped or tool._run  # noqa: SLF001
        self._schema: Schema | None = None
        self.validated = isinstance(self.model, type)
        self._aliases = fields_of(self.model) if self.validated else {}
        self.names = list(self._aliases or inspect.signature(self._function).parameters)
        self.defaults = defaults_of(self._function) if self.validated else {}

    def arguments(self, values: dict[str, Any]) -> Arguments:
        known = self._aliases
        if self.validated and all(name in known and isinstance(e, SCALARS) for name, e in values.items()):
            return Arguments(values, _naming(map(known.__getitem__, values)), True, known, self.schema)
        return Arguments(values, self.schema(), self.validated, known)

    def schema(self) -> Schema:
        if self._schema is None:
            found = self.tool.tool_call_schema
            if not isinstance(found, dict):
                found = found.model_json_schema() if hasattr(found, "model_json_schema") else found.schema()
            found = {"properties": {}} | found
            self._schema = found if self.validated else with_defaults(found, self._function)
        return self._schema


def _signature(tool: BaseTool) -> _Signature:
    """Tools cannot be hashed. An entry keeps its tool alive, so that no other can have its id."""
    found = _signatures.get(id(tool))
    if not found or found.model is not tool.args_schema:
        if len(_signatures) >= _KEPT:
            _signatures.clear()
        found = _signatures[id(tool)] = _Signature(tool)
    return found
