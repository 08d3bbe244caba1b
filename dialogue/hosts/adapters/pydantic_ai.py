"""The referee in pydantic-ai, for all of an agent's tools or for one toolset.

Either way it wraps a toolset, which lies inside the execution hooks. So it judges the arguments that the tool
really gets, and sees a failure that another capability would turn into a result.
"""

from collections.abc import Mapping
from copy import copy, deepcopy
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from dialogue.core.errors import DialogueError, extra
from dialogue.hosts import Conversation

with extra("pydantic-ai"):
    from pydantic_ai import CallDeferred, ModelRetry, RunContext, ToolCallPart
    from pydantic_ai._function_schema import FunctionSchema
    from pydantic_ai.capabilities import AbstractCapability
    from pydantic_ai.toolsets import AbstractToolset, FunctionToolset, ToolsetTool, WrapperToolset

    from dialogue.hosts.adapters import serial
    from dialogue.hosts.adapters.arguments import Arguments, with_defaults
    from dialogue.hosts.adapters.calls import ToolMoves, Unclear


class Refereed(AbstractCapability[Any]):
    """Makes an agent's tool calls the moves of `speaker` in the conversation."""

    def __init__(
        self, conversation: Conversation, speaker: str, locutions: Mapping[str, str] | None = None
    ) -> None:
        self._conversation = conversation
        self._speaker = ToolMoves(conversation.protocol.rules, speaker, locutions)

    @classmethod
    def get_serialization_name(cls) -> None:
        """A live conversation cannot be written in an agent's spec."""

    def get_wrapper_toolset(self, toolset: AbstractToolset[Any]) -> AbstractToolset[Any]:
        return _Toolset(toolset, self._conversation, self._speaker)


def refereed(
    toolset: AbstractToolset[Any],
    conversation: Conversation,
    speaker: str,
    locutions: Mapping[str, str] | None = None,
) -> AbstractToolset[Any]:
    """The same for one toolset. It is cheaper, since pydantic-ai calls every hook of each capability."""
    return Refereed(conversation, speaker, locutions).get_wrapper_toolset(toolset)


@dataclass
class _Toolset(WrapperToolset[Any]):
    conversation: Conversation
    speaker: ToolMoves

    async def get_tools(self, ctx: RunContext[Any]) -> dict[str, ToolsetTool[Any]]:
        tools = await self.wrapped.get_tools(ctx)
        if ctx.run_step <= 1:
            self.speaker.check_tools(dict.fromkeys([*tools, *self._registered()]))
        return {name: _in_order(tool) if self.speaker.is_move(name) else tool for name, tool in tools.items()}

    async def call_tool(
        self, name: str, tool_args: dict[str, Any], ctx: RunContext[Any], tool: ToolsetTool[Any]
    ) -> Any:
        if not self.speaker.is_move(name):
            return await self.wrapped.call_tool(name, tool_args, ctx, tool)
        function = _function(tool)
        tool_args, arguments = _arguments(tool, function, tool_args)
        arguments.written = partial(_written, ctx)
        try:
            call = self.speaker.call(name, arguments)
        except Unclear as refusal:
            raise ModelRetry(refusal.verdict.advice) from None
        turn = await serial.take(self.conversation)
        try:
            if not (verdict := turn.judge(call)):
                raise ModelRetry(verdict.advice)
            if function and not function.is_async:
                tool = _calling(tool, partial(turn.in_thread, function.function))
            run = partial(self.wrapped.call_tool, name, tool_args, ctx, tool)
            return turn.finish(await (run() if function else turn.elsewhere(run)))
        except CallDeferred:
            turn.succeeded = True  # the work goes on elsewhere, and its result will not come this way
            raise
        finally:
            turn.leave()

    def _registered(self) -> list[str]:
        """With those that `prepare` hides for now."""
        leaves: list[AbstractToolset[Any]] = []
        self.apply(leaves.append)
        return [name for each in leaves if isinstance(each, FunctionToolset) for name in each.tools]


def _written(ctx: RunContext[Any]) -> dict[str, Any]:
    """The arguments of this call as they stand in the model's response."""
    for message in reversed(ctx.messages):
        for part in message.parts:
            if isinstance(part, ToolCallPart) and part.tool_call_id == ctx.tool_call_id:
                return part.args_as_dict()
    return {}


def _in_order(tool: ToolsetTool[Any]) -> ToolsetTool[Any]:
    if tool.tool_def.kind == "external":
        raise DialogueError(
            f"the move {tool.tool_def.name} is an external tool, which the referee cannot stop"
        )
    return replace(tool, tool_def=replace(tool.tool_def, sequential=True))


def _function(tool: Any) -> FunctionSchema | None:
    """The Python function behind a tool, if it has one. Each combined toolset adds a layer around it."""
    while hasattr(tool, "source_tool"):
        tool = tool.source_tool
    found = getattr(getattr(tool, "call_func", None), "__self__", None)
    return found if isinstance(found, FunctionSchema) else None


def _calling(tool: Any, function: Any) -> Any:
    """A copy of the tool that calls another function. Timeouts lie between a toolset and its function."""
    if hasattr(tool, "source_tool"):
        return replace(tool, source_tool=_calling(tool.source_tool, function))
    schema = copy(tool.call_func.__self__)
    schema.function = function
    return replace(tool, call_func=schema.call)


def _arguments(
    tool: ToolsetTool[Any], function: FunctionSchema | None, given: dict[str, Any]
) -> tuple[dict[str, Any], Arguments]:
    """What to call the tool with, and the same to be judged. `given` may be part of the run's history."""
    if function and function.single_arg_name:  # where a tool takes one object, its fields are the arguments
        return given, Arguments(given[function.single_arg_name], function.json_schema)
    if function and function.parameter_fields:
        values = dict(given)
        aliases = {name: alias for alias, name in function.parameter_names.items()}
        return values, Arguments(values, function.json_schema, aliases=aliases)
    values, schema = deepcopy(given), tool.tool_def.parameters_json_schema
    return values, Arguments(values, with_defaults(schema, function.function) if function else schema, False)
