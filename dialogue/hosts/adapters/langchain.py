"""The referee as LangChain middleware. The dialogue is a snapshot in the graph's state, and nowhere else.

Parallel calls are separate tasks. None sees another's writes, and after a resume some never run again, so
none can wait for another. Hence a step makes one move: the first that is unanswered, which each task can tell
from the checkpoint alone. The move and its tool's result are one write, so a resume has both or neither.
"""

import asyncio
import logging
import marshal
import time
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from typing import Annotated, Any, NotRequired, Unpack, cast

from dialogue.api import Protocol, load
from dialogue.core.errors import DialogueError, extra
from dialogue.core.types import TIME
from dialogue.core.values import plain
from dialogue.hosts.adapters import langchain_unsaved as unsaved
from dialogue.hosts.adapters.arguments import Arguments
from dialogue.hosts.adapters.calls import ToolMoves, Unclear
from dialogue.hosts.adapters.langchain_steps import step_of
from dialogue.hosts.adapters.langchain_tools import Attempt, intercepted, may_offer_more
from dialogue.hosts.conversation import Clock, ProtocolLike, read_clock
from dialogue.hosts.privacy import require_no_leaks
from dialogue.referee.referee import Referee
from dialogue.referee.setting import SettingKeywords, check_keywords

with extra("langchain"):
    from langchain.agents.middleware import (
        AgentMiddleware,
        AgentState,
        ToolCallRequest,
        hook_config,
    )
    from langchain.agents.middleware.types import PrivateStateAttr
    from langchain_core.messages import (
        AIMessage,
        AnyMessage,
        RemoveMessage,
        ToolCall,
        ToolMessage,
        convert_to_messages,
    )
    from langgraph.runtime import Runtime
    from langgraph.types import Command

_log = logging.getLogger("dialogue")

Result = ToolMessage | Command[Any]
Snapshot = dict[str, Any]

_ONE_AT_A_TIME = (
    "This call did not run, and changed nothing: only the first move of a response is made. "
    "If you still want this move, call the tool again."
)
_SHARED_ID = "This call did not run, and changed nothing: another has the same id. Make one call at a time."


class DialogueState(AgentState[Any]):
    """A graph whose nodes are several refereed agents needs this key too."""

    dialogue: NotRequired[Snapshot]


class Refereed(AgentMiddleware[DialogueState, Any]):
    """Makes an agent's tool calls the moves of `speaker`, one for each response. List it last."""

    state_schema = DialogueState

    def __init__(
        self,
        protocol: ProtocolLike,
        speaker: str,
        locutions: Mapping[str, str] | None = None,
        *,
        participants: Iterable[str] | None = None,
        clock: Clock = time.time,
        **setting: Unpack[SettingKeywords],
    ) -> None:
        check_keywords(Refereed, setting)
        self._protocol = protocol if isinstance(protocol, Protocol) else load(protocol)
        self._speaker = ToolMoves(self._protocol.rules, speaker, locutions)
        self._start = self._protocol.referee(participants, **setting).snapshot()
        self._clock, self._hosts = clock, setting.get("hosts")
        # The last move's snapshot and referee, to spare the next a restore. Whoever uses it takes it out.
        self._latest: dict[str, tuple[bytes, Referee]] = {}
        self._checked: tuple[str, ...] | None = None
        rules = self._protocol.rules
        self._timed = any(each.deadlines for each in rules.obligations) or any(
            each.name == "time" for locution in rules.locutions.values() for each in locution.parameters
        )

    def referee(self, state: Mapping[str, Any]) -> Referee:
        """A copy of the dialogue in a graph's state or result."""
        return self._protocol.restore(self._snapshot(state), hosts=self._hosts)

    def _snapshot(self, state: Mapping[str, Any]) -> Snapshot:
        if stored := state.get("dialogue"):
            return cast(Snapshot, stored)
        require_no_leaks(self._protocol)  # only of a new dialogue, since a stored one must still open
        return self._start

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Result]
    ) -> Result:
        waiting = _unanswered(request.state["messages"])
        if answer := self._out_of_turn(request, waiting):
            return answer
        step = step_of(request) if waiting[1:] else None
        if not self._speaker.is_move(request.tool_call["name"]):
            result = handler(request)
            return _carrying(request, result, step.close().result() if step and _handoff(result) else None)
        if calls := unsaved.abandoned(request, self._speaker.is_move):
            request = unsaved.recovered(request, calls)
        with Attempt(request, self._judge, step, recovered=bool(calls)) as attempt:
            return _recorded(request, handler(intercepted(request, attempt)), attempt)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[Result]]
    ) -> Result:
        waiting = _unanswered(request.state["messages"])
        if answer := self._out_of_turn(request, waiting):
            return answer
        step = step_of(request) if waiting[1:] else None
        if not self._speaker.is_move(request.tool_call["name"]):
            result = await handler(request)
            after = await asyncio.wrap_future(step.close()) if step and _handoff(result) else None
            return _carrying(request, result, after)
        if calls := unsaved.abandoned(request, self._speaker.is_move):
            request = await asyncio.to_thread(unsaved.recovered, request, calls)
        with Attempt(request, self._judge, step, recovered=bool(calls)) as attempt:
            return _recorded(request, await handler(intercepted(request, attempt)), attempt)

    def _out_of_turn(self, request: ToolCallRequest, waiting: list[ToolCall]) -> Result | None:
        """What to answer instead of judging a move that is not this step's."""
        call = request.tool_call
        self._check_tools(request)
        if not self._speaker.is_move(call["name"]):
            return None
        if result := unsaved.result_of(request):
            return cast(Result, result)
        if sum(each["id"] == call["id"] for each in waiting) > 1:
            return _error(call, _SHARED_ID)
        moves = [each["id"] for each in waiting if self._speaker.is_move(each["name"])]
        if call["id"] in moves[1:]:
            return self._postpone(request)
        if call["id"] not in moves and len(waiting) > 1:  # edited into a move, which other tasks cannot tell
            return _error(call, _ONE_AT_A_TIME)
        return None

    def _check_tools(self, request: ToolCallRequest) -> None:
        names = tuple(tool.name for tool in request.runtime.tools)
        if names == self._checked:
            return
        try:
            self._speaker.check_tools(names)
        except DialogueError as error:
            if not may_offer_more(request):
                raise
            _log.warning("%s, unless other middleware supplies the tool", error)
        self._checked = names

    def _judge(self, request: ToolCallRequest, arguments: Arguments) -> Snapshot | ToolMessage:
        """The dialogue as it will be if the tool succeeds, or else the refusal."""
        kept, referee = self._latest.pop("made", (b"", None))
        if referee is None or marshal.loads(kept) != request.state.get("dialogue"):
            referee = self.referee(request.state)
        try:
            call = self._speaker.call(request.tool_call["name"], arguments)
            move = call.move | {"time": plain(read_clock(self._clock), TIME)} if self._timed else call.move
            before = copy(referee) if call.unsettled else None
            verdict = referee.submit(move)
            if before and verdict.ok:
                call.settle(before.try_read_move(move))
        except Unclear as refusal:
            verdict = refusal.verdict
        if not verdict.ok:
            return _error(request.tool_call, verdict.advice)
        snapshot = referee.snapshot()
        self._latest["made"] = marshal.dumps(snapshot), referee
        return snapshot

    def _postpone(self, request: ToolCallRequest) -> Result:
        return _error(request.tool_call, _ONE_AT_A_TIME)


class _InOrderState(DialogueState):
    postponed: NotRequired[Annotated[str, PrivateStateAttr, lambda _, newer: newer]]  # a response's id


class RefereedInOrder(Refereed):
    """Makes all the moves of a response, each in its own step. That adds a node before each model call."""

    state_schema = _InOrderState

    @hook_config(can_jump_to=["tools"])
    def before_model(self, state: DialogueState, runtime: Runtime[Any]) -> dict[str, Any] | None:
        messages = state["messages"]
        # Calls that an abandoned run left behind are followed by new input, and stay unanswered.
        if not messages or not isinstance(messages[-1], ToolMessage):
            return None
        postponed = any(self._speaker.is_move(call["name"]) for call in _unanswered(messages))
        return {"jump_to": "tools"} if postponed else None

    @hook_config(can_jump_to=["tools"])
    async def abefore_model(self, state: DialogueState, runtime: Runtime[Any]) -> dict[str, Any] | None:
        return self.before_model(state, runtime)

    @hook_config(can_jump_to=["tools"])
    def after_agent(self, state: Any, runtime: Runtime[Any]) -> dict[str, Any] | None:
        """A structured output, a direct return or a limit may end the run between two moves."""
        messages, closing = list(state["messages"]), []
        while messages and isinstance(messages[-1], AIMessage) and not messages[-1].tool_calls:
            closing.append(messages.pop())
        if not self.before_model({"messages": messages}, runtime):
            return None
        if state.get("postponed") != unsaved.response_of(
            messages
        ):  # other middleware has held these calls back
            return None
        # Results must follow their calls. Whatever ended the run will end it again, and say so again.
        return {"jump_to": "tools", "messages": [RemoveMessage(each.id) for each in closing]}

    @hook_config(can_jump_to=["tools"])
    async def aafter_agent(self, state: Any, runtime: Runtime[Any]) -> dict[str, Any] | None:
        return self.after_agent(state, runtime)

    def _postpone(self, request: ToolCallRequest) -> Result:
        return Command(update={"postponed": unsaved.response_of(request.state["messages"])})


def _unanswered(messages: Sequence[AnyMessage]) -> list[ToolCall]:
    """The calls of the last response only, since ids may repeat from one to the next."""
    answered = set()
    for message in reversed(messages):
        if isinstance(message, AIMessage):
            return [call for call in message.tool_calls if call["id"] not in answered]
        if isinstance(message, ToolMessage):
            answered.add(message.tool_call_id)
    return []


def _error(call: ToolCall, text: str) -> ToolMessage:
    return ToolMessage(text, name=call["name"], tool_call_id=call["id"], status="error")


def _recorded(request: ToolCallRequest, result: Result, attempt: Attempt) -> Result:
    if any(_failed(part, request.tool_call) for part in _parts(result)):
        attempt.after = None
    recovered = request.state.get("dialogue") if attempt.recovered else None
    result = _carrying(request, result, attempt.after or recovered)
    if attempt.cancelled and attempt.after:
        unsaved.remember(request, result, attempt.after)
    return result


def _parts(result: Result) -> list[Result]:
    """Whatever the hook's type says, a result may be a list."""
    return result if isinstance(result, list) else [result]


def _handoff(result: Result) -> Result | None:
    return next((e for e in _parts(result) if isinstance(e, Command) and e.graph == Command.PARENT), None)


def _carrying(request: ToolCallRequest, result: Result, after: Snapshot | None) -> Result:
    """The tool's result, with the dialogue added if this step has changed it."""
    parts, handoff = _parts(result), _handoff(result)
    # A handoff drops this graph's state, so any tool that makes one has to carry the dialogue along.
    dialogue = after or (request.state.get("dialogue") if handoff else None)
    if dialogue is None:
        return result
    carrier = handoff or parts[-1]
    command = carrier if isinstance(carrier, Command) else Command(update={"messages": [carrier]})
    command = replace(command, update={**_update(command), "dialogue": dialogue})
    return cast(Result, [command if part is carrier else part for part in parts]) if parts[1:] else command


def _failed(part: Result, call: ToolCall) -> bool:
    added = _update(part).get("messages", []) if isinstance(part, Command) else part
    messages = convert_to_messages(added if isinstance(added, list | tuple) else [added])
    # A handoff passes on the whole history, in which an older call may have had this id.
    for message in reversed(messages):
        if isinstance(message, ToolMessage) and message.tool_call_id == call["id"]:
            return message.status == "error"
        if isinstance(message, AIMessage) and any(each["id"] == call["id"] for each in message.tool_calls):
            break
    return False


def _update(command: Command[Any]) -> dict[str, Any]:
    if not isinstance(command.update, dict | None):
        raise DialogueError("the referee can add the dialogue to a Command only if its update is a dict")
    return command.update or {}
