"""The referee in the OpenAI Agents SDK: a guardrail judges a call, and a wrapper of the tool counts it.

The SDK has no public way to learn what a function will be called with, or whether its thread has ended. So
this module reaches into the closures that `function_tool` and `as_tool` make, when a tool is wrapped.
"""

import asyncio
import copy
import inspect
import json
from collections.abc import Awaitable, Callable, Iterable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial, update_wrapper
from types import CellType, FunctionType
from typing import Any, cast

from dialogue.core.errors import DialogueError, extra
from dialogue.hosts import Conversation
from dialogue.referee.verdict import Verdict

with extra("openai-agents"):
    from agents import (
        FunctionTool,
        Tool,
        ToolGuardrailFunctionOutput,
        ToolInputGuardrail,
        ToolInputGuardrailData,
    )
    from agents.agent_tool_state import (
        drop_agent_tool_run_result,
        get_agent_tool_state_scope,
        peek_agent_tool_run_result,
    )
    from agents.tool import _get_function_tool_invoke_context
    from agents.tool_context import ToolContext

    from dialogue.hosts.adapters import serial
    from dialogue.hosts.adapters.arguments import Arguments, fields_of
    from dialogue.hosts.adapters.calls import ToolMoves, Unclear

_Context = ToolContext[Any]
_Run = Callable[[], Awaitable[Any]]
_turn = ContextVar[serial.Turn]("turn")


def refereed(
    tools: Iterable[Tool],
    conversation: Conversation,
    speaker: str,
    locutions: Mapping[str, str] | None = None,
) -> list[Tool]:
    """The tools, with each that is a move replaced by a copy that makes it for `speaker`."""
    who, tools = ToolMoves(conversation.protocol.rules, speaker, locutions), list(tools)
    who.check_tools([tool.name for tool in tools if isinstance(tool, FunctionTool)])
    return [
        _Guard(tool, conversation, who).guarded()
        if isinstance(tool, FunctionTool) and who.is_move(tool.name)
        else tool
        for tool in tools
    ]


@dataclass
class _Ruling:
    turn: serial.Turn
    verdict: Verdict
    run: _Run


class _Guard:
    def __init__(self, tool: FunctionTool, conversation: Conversation, speaker: ToolMoves) -> None:
        self._tool, self._conversation, self._speaker = tool, conversation, speaker
        self._rulings: dict[_Context, _Ruling] = {}  # each call has its own context, whereas ids may repeat
        # The SDK's own tools have a layer that turns failures into text. This is what lies inside it.
        self._inner = cast(Any, getattr(tool.on_invoke_tool, "_invoke_tool_impl", None))
        self._is_agent = tool._is_agent_tool  # noqa: SLF001
        self._read, self._is_function = self._read_json, False
        if hasattr(self._inner, "__agents_prepare_arguments__"):
            closure = inspect.getclosurevars(inspect.unwrap(self._inner)).nonlocals
            self._prepare, self._schema = closure["_prepare_arguments"], closure["schema"]
            self._read, self._is_function = self._read_function, True
            if closure["is_sync_function_tool"] and self._inner is inspect.unwrap(self._inner):
                self._inner = _calling(self._inner, partial(_in_thread, closure["the_func"]))
        elif self._is_agent:
            self._model = inspect.getclosurevars(inspect.unwrap(self._inner)).nonlocals["params_adapter"]
            self._read = self._read_agent

    def guarded(self) -> FunctionTool:
        tool = copy.copy(self._tool)
        # First, so that slow guardrails cannot reorder calls.
        guardrail = ToolInputGuardrail[Any](self._guardrail, "referee")
        tool.tool_input_guardrails = [guardrail, *(tool.tool_input_guardrails or ())]
        if self._inner:
            invoker: Any = tool.on_invoke_tool
            invoker._invoke_tool_impl = update_wrapper(partial(self._invoke), self._inner)  # noqa: SLF001
        else:
            tool.on_invoke_tool = self._invoke
        return tool

    async def _guardrail(self, data: ToolInputGuardrailData) -> ToolGuardrailFunctionOutput:
        verdict = (await self._judge(data.context, data.context.tool_arguments)).verdict
        if verdict.ok:
            return ToolGuardrailFunctionOutput.allow(verdict)
        return ToolGuardrailFunctionOutput.reject_content(verdict.advice, verdict)

    async def _judge(self, context: _Context, text: str) -> _Ruling:
        earlier = self._rulings.get(context)
        turn = earlier.turn if earlier else await self._take(context)
        run: _Run = partial(_fail, DialogueError("a call that was refused cannot run"))
        try:
            arguments, run = self._prepared(context, text)
            verdict = turn.judge(self._speaker.call(self._tool.name, arguments))
        except Unclear as refusal:
            verdict = refusal.verdict
        self._rulings[context] = _Ruling(turn, verdict, run)
        return self._rulings[context]

    def _prepared(self, context: _Context, text: str) -> tuple[Arguments, _Run]:
        """A call that its tool cannot read will not run. It is judged so that the model gets advice."""
        given = _parse(text)
        try:
            arguments, run = self._read(context, text, given)
        except Exception as error:
            return Arguments(given, self._tool.params_json_schema, validated=False), partial(_fail, error)
        arguments.written = partial(_parse, text)
        return arguments, run

    async def _take(self, context: _Context) -> serial.Turn:
        turn = await serial.take(self._conversation)

        def leave(_: object) -> None:
            self._rulings.pop(context, None)
            turn.leave()

        # No hook runs however a call ends, but each has a task to itself.
        task = asyncio.current_task()
        assert task is not None
        task.add_done_callback(leave)
        return turn

    async def _invoke(self, context: ToolContext[Any], text: str) -> Any:
        # An agent used as a tool resumes from an approval without its input guardrails.
        ruling = self._rulings.get(context) or await self._judge(context, text)
        turn = ruling.turn
        try:
            if not ruling.verdict.ok:
                _forget_pause(context)
                return ruling.verdict.advice
            _turn.set(turn)
            if self._is_agent:
                result = await ruling.run()
                return result if _awaits_approval(context) else turn.finish(result)
            return turn.finish(await (ruling.run() if self._is_function else turn.elsewhere(ruling.run)))
        finally:
            self._rulings.pop(context, None)
            turn.leave()

    def _read_function(self, context: _Context, text: str, given: dict[str, Any]) -> tuple[Arguments, _Run]:
        """The arguments are validated once, and the function gets those very objects."""
        prepared = self._prepare(text, self._tool.name)
        parameters = list(self._schema.signature.parameters.values())[self._schema.takes_context :]
        names = [each.name for each in parameters if each.kind < each.VAR_POSITIONAL]
        values = dict(zip(names, prepared.args, strict=False)) | prepared.kwargs
        values |= {e.name: prepared.args[len(names) :] for e in parameters if e.kind == e.VAR_POSITIONAL}

        def run() -> Awaitable[Any]:
            prepared.args[: len(names)] = [values[name] for name in names]
            prepared.kwargs.update({name: values[name] for name in prepared.kwargs})
            context._function_tool_arguments = prepared  # noqa: SLF001
            return self._call(context, text)

        aliases = fields_of(self._schema.params_pydantic_model)
        return Arguments(values, self._schema.params_json_schema, aliases=aliases), run

    def _read_agent(self, context: _Context, text: str, given: dict[str, Any]) -> tuple[Arguments, _Run]:
        arguments = Arguments(self._model.validate_python(given), self._tool.params_json_schema)

        def run() -> Awaitable[Any]:
            if not arguments.changed:
                return self._call(context, text)
            return self._call(context, self._model.dump_json(arguments.values, by_alias=True).decode())

        return arguments, run

    def _read_json(self, context: _Context, text: str, given: dict[str, Any]) -> tuple[Arguments, _Run]:
        arguments = Arguments(given, self._tool.params_json_schema, validated=False)

        def run() -> Awaitable[Any]:
            context.tool_arguments = json.dumps(arguments.values, ensure_ascii=False)
            return self._call(context, context.tool_arguments)

        return arguments, run

    async def _call(self, context: _Context, text: str) -> Any:
        if self._inner:
            return await self._inner(context, text)
        expected: Any = _get_function_tool_invoke_context(self._tool, context)
        return await self._tool.on_invoke_tool(expected, text)


def _parse(text: str) -> dict[str, Any]:
    try:
        values = json.loads(text) if text else {}  # as the SDK reads them
    except (ValueError, RecursionError):
        values = None
    if not isinstance(values, dict):
        raise Unclear("the arguments must be a JSON object")
    return values


async def _fail(error: Exception) -> None:
    raise error


def _forget_pause(context: Any) -> None:
    """Otherwise the SDK would ask for the approval again."""
    drop_agent_tool_run_result(context.tool_call, scope_id=get_agent_tool_state_scope(context))


def _awaits_approval(context: Any) -> bool:
    nested = peek_agent_tool_run_result(context.tool_call, scope_id=get_agent_tool_state_scope(context))
    return bool(nested and nested.interruptions)


def _in_thread(function: Callable[..., Any], /, *arguments: Any, **named: Any) -> Any:
    return _turn.get().in_thread(function, *arguments, **named)


def _calling(invoke: Any, function: Callable[..., Any]) -> Any:
    """A copy of what `function_tool` made, which calls another function."""
    cells = dict(zip(invoke.__code__.co_freevars, invoke.__closure__, strict=True))
    cells["the_func"] = CellType(function)
    made = FunctionType(invoke.__code__, invoke.__globals__, closure=tuple(cells.values()))
    return update_wrapper(made, invoke)
