"""Moves whose tools have run, but whose writes LangGraph has kept out of the state.

It drops the write of a task that ends after its run was cancelled, so this process remembers those. And when
new input abandons a step, the writes of the tasks that had finished stay behind in the checkpointer.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any, NamedTuple

from dialogue.core.errors import extra

with extra("langchain"):
    from langchain.agents.middleware import ToolCallRequest
    from langchain_core.messages import AIMessage, AnyMessage, ToolMessage

Snapshot = dict[str, Any]
_KEPT = 1_000
_Key = tuple[str | None, str | None, str | None]  # a thread, a response and a call


class Outlasted(NamedTuple):
    result: Any
    before: Snapshot | None
    after: Snapshot


_outlasted: dict[_Key, Outlasted] = {}


def remember(request: ToolCallRequest, result: Any, after: Snapshot) -> None:
    _outlasted[_own_key(request)] = Outlasted(result, request.state.get("dialogue"), after)
    for key in list(_outlasted)[:-_KEPT]:
        _outlasted.pop(key, None)


def result_of(request: ToolCallRequest) -> Any:
    """What this very call gave before its run was cancelled and resumed, if that is so."""
    found = _outlasted.pop(_own_key(request), None) if _outlasted else None
    return found and found.result


def abandoned(request: ToolCallRequest, is_move: Callable[[str], bool]) -> list[_Key]:
    """The unanswered moves of earlier responses, back to the last move that was made. Usually none."""
    thread, found = _settings(request).get("thread_id"), list[_Key]()
    answers: dict[str | None, ToolMessage] = {}
    current = True
    for message in reversed(request.state["messages"]) if thread is not None else ():
        if isinstance(message, ToolMessage):
            answers[message.tool_call_id] = message
        elif isinstance(message, AIMessage):
            moves = [call["id"] for call in message.tool_calls if is_move(call["name"])]
            if not current:
                found += [(thread, message.id, id) for id in moves if id not in answers]
            if any(id in answers and answers[id].status != "error" for id in moves):
                break
            answers, current = {}, False
    return found


def recovered(request: ToolCallRequest, calls: list[_Key]) -> ToolCallRequest:
    """The request, with the dialogue as it was after the one of those calls that ran, if any did."""
    now = request.state.get("dialogue")
    remembered = (found for key in calls if (found := _outlasted.get(key)))
    for each in chain(remembered, _left_behind(request, {id for _, _, id in calls})):
        if each.before == now:
            return replace(request, state={**request.state, "dialogue": each.after})
    return request


def _left_behind(request: ToolCallRequest, ids: set[str | None]) -> Iterator[Outlasted]:
    """Follows this run's own ancestors, since a thread may have been forked."""
    settings = _settings(request)
    saver = settings.get("__pregel_checkpointer")
    namespace, id = list(settings["checkpoint_map"].items())[-1]
    where = {"thread_id": settings["thread_id"], "checkpoint_ns": namespace}
    child = None
    for saved in saver.list({"configurable": where}) if saver else ():
        if saved.checkpoint["id"] > id or (child and _parent(child) != saved.checkpoint["id"]):
            continue
        writes = [(channel, value) for _, channel, value in saved.pending_writes or ()]
        after = next((value for channel, value in writes if channel == "dialogue"), None)
        results = (
            e for name, value in writes if name == "messages" and isinstance(value, list) for e in value
        )
        if after and any(isinstance(each, ToolMessage) and each.tool_call_id in ids for each in results):
            yield Outlasted(None, saved.checkpoint["channel_values"].get("dialogue"), after)
            return
        child = saved


def _parent(saved: Any) -> str | None:
    return saved.parent_config["configurable"]["checkpoint_id"] if saved.parent_config else None


def _own_key(request: ToolCallRequest) -> _Key:
    return (
        _settings(request).get("thread_id"),
        response_of(request.state["messages"]),
        request.tool_call["id"],
    )


def _settings(request: ToolCallRequest) -> dict[str, Any]:
    return request.runtime.config["configurable"]


def response_of(messages: Sequence[AnyMessage]) -> str | None:
    return next((each.id for each in reversed(messages) if isinstance(each, AIMessage)), None)
