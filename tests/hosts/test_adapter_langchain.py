"""Checkpoints, interrupts and commands. Each `build` makes new objects, as a new process would."""

import asyncio
import threading
import time
from dataclasses import dataclass
from typing import Annotated

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import (
    AgentMiddleware,
    HumanInTheLoopMiddleware,
    ModelCallLimitMiddleware,
    ToolCallLimitMiddleware,
    after_model,
)
from langchain.agents.structured_output import ToolStrategy
from langchain.tools import BaseTool, InjectedState, ToolRuntime, tool
from langchain_core.language_models import FakeMessagesListChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.tools import Tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import StateGraph
from langgraph.types import Command, interrupt
from pydantic import BaseModel

from dialogue import DialogueError, loads
from dialogue.hosts.adapters.langchain import DialogueState, Refereed, RefereedInOrder
from tests.hosts.specs import LEAKING

GO, THREAD = {"messages": ["go"]}, {"configurable": {"thread_id": "1"}}
both = pytest.mark.parametrize("kind", [Refereed, RefereedInOrder])


class Scripted(FakeMessagesListChatModel):
    def bind_tools(self, tools, **options):
        return self


def calls(*texts, id=None):
    pairs = enumerate(map(str.split, texts))
    return AIMessage(
        "", tool_calls=[{"name": t, "args": {"claim": c}, "id": id or str(n)} for n, (t, c) in pairs]
    )


def claims(state):
    return sorted(claim for _, claim, _ in Refereed("fatio", "a").referee(state).store("DOS"))


def told(state):
    return [message.text for message in state["messages"] if message.type == "tool"]


class World:
    """What outlives a process: the checkpoints, and the effects of tools."""

    def __init__(self):
        self.saver, self.ran, self.broken = InMemorySaver(), [], set()

    def act(self, claim):
        if claim in self.broken:
            raise OSError("down")
        if claim == "ask":
            interrupt("May I?")
        self.ran.append(claim)
        return "ok"

    def build(self, kind, *responses, before=(), tools=None):
        def assert_(claim: str) -> str:
            """A move."""
            return self.act(claim)

        def look(claim: str) -> str:
            """Not a move."""
            return self.act(claim)

        model = Scripted(responses=[*responses, AIMessage("done")])
        middleware = [*before, kind("fatio", "a")]
        return create_agent(model, tools or [assert_, look], middleware=middleware, checkpointer=self.saver)


@pytest.fixture
def world():
    return World()


@pytest.mark.parametrize("wait", [False, True])
def test_a_response_makes_its_first_move_and_the_rest_can_be_called_again(world, wait):
    agent = world.build(
        Refereed, calls("look x", "assert_ p", "assert_ q"), calls("assert_ p"), calls("assert_ q")
    )
    state = asyncio.run(agent.ainvoke(GO, THREAD)) if wait else agent.invoke(GO, THREAD)
    assert "only the first move" in told(state)[2] and "F1" in told(state)[3]
    assert (sorted(world.ran), claims(state)) == (["p", "q", "x"], ["p", "q"])


@both
def test_a_thread_keeps_its_own_dialogue_from_run_to_run(world, kind):
    world.build(kind, calls("assert_ p")).invoke(GO, THREAD)
    assert "F1" in told(world.build(kind, calls("assert_ p")).invoke(GO, THREAD))[-1]
    other = world.build(kind, calls("assert_ p")).invoke(GO, {"configurable": {"thread_id": "2"}})
    assert (told(other), world.ran) == (["ok"], ["p", "p"])


@both
def test_a_resume_after_partial_writes_repeats_nothing(world, kind):
    assert world.build(kind, calls("assert_ p", "look ask", "assert_ p")).invoke(GO, THREAD)["__interrupt__"]
    state = world.build(kind).invoke(Command(resume=True), THREAD)
    assert (world.ran, claims(state), len(told(state))) == (["p", "ask"], ["p"], 3)


@pytest.mark.parametrize("durability", ["sync", "async", "exit"])
def test_a_batch_that_crashed_halfway_goes_on_from_there(world, durability):
    world.broken = {"q"}
    agent = world.build(RefereedInOrder, calls("assert_ p", "assert_ q", "assert_ r"))
    with pytest.raises(OSError, match="down"):
        agent.invoke(GO, THREAD, durability=durability)
    assert claims(agent.get_state(THREAD).values) == ["p"]
    world.broken = set()
    state = world.build(RefereedInOrder).invoke(None, THREAD)
    assert world.ran == claims(state) == ["p", "q", "r"]


def test_an_interrupted_move_counts_only_once_it_is_resumed(world):
    state = world.build(RefereedInOrder, calls("assert_ p", "assert_ ask", "assert_ r")).invoke(GO, THREAD)
    assert claims(state) == ["p"]
    state = world.build(RefereedInOrder).invoke(Command(resume=True), THREAD)
    assert (world.ran, claims(state)) == (["p", "ask", "r"], ["ask", "p", "r"])


def test_new_input_does_not_revive_the_calls_of_an_abandoned_run(world):
    world.build(RefereedInOrder, calls("assert_ p", "assert_ ask", "assert_ r")).invoke(GO, THREAD)
    assert claims(world.build(RefereedInOrder).invoke(GO, THREAD)) == world.ran == ["p"]


def test_a_person_is_asked_once_and_the_calls_are_judged_as_decided(world):
    before = [HumanInTheLoopMiddleware({"assert_": True})]
    world.build(RefereedInOrder, calls("assert_ p", "assert_ q", "assert_ r"), before=before).invoke(
        GO, THREAD
    )
    edit = {"type": "edit", "edited_action": {"name": "assert_", "args": {"claim": "q"}}}
    resume = Command(resume={"decisions": [{"type": "reject"}, {"type": "approve"}, edit]})
    state = world.build(RefereedInOrder, before=before).invoke(resume, THREAD)
    assert "F1" in told(state)[-1]
    assert world.ran == claims(state) == ["q"]


def test_a_call_that_is_edited_into_a_move_does_not_race_another(world):
    before = [HumanInTheLoopMiddleware({"look": True})]
    world.build(RefereedInOrder, calls("look x", "assert_ p"), before=before).invoke(GO, THREAD)
    edit = {"type": "edit", "edited_action": {"name": "assert_", "args": {"claim": "p"}}}
    state = world.build(RefereedInOrder, before=before).invoke(Command(resume={"decisions": [edit]}), THREAD)
    assert (world.ran, len(told(state))) == (["p"], 2)


@both
def test_calls_that_share_an_id_within_a_response_do_not_run(world, kind):
    state = world.build(kind, calls("assert_ p", "assert_ p", id="0")).invoke(GO, THREAD)
    assert "same id" in told(state)[0] and not world.ran


def test_a_run_that_a_tool_ends_leaves_no_call_unanswered(world):
    direct = tool("assert_", return_direct=True, description="A move.")(world.act)
    state = world.build(RefereedInOrder, calls("assert_ p", "assert_ q"), tools=[direct]).invoke(GO, THREAD)
    assert (len(told(state)), claims(state)) == (2, ["p", "q"])


@pytest.mark.parametrize("status", ["success", "error"])
@pytest.mark.parametrize(
    "wrap",
    [lambda m: m, lambda m: Command(update={"messages": [m]}), lambda m: [m, Command(update={})]],
    ids=["message", "command", "list"],
)
def test_a_move_counts_unless_its_tool_reports_an_error(world, wrap, status):
    def assert_(claim: str, runtime: ToolRuntime):
        """A move."""
        return wrap(ToolMessage("said", tool_call_id=runtime.tool_call_id, status=status))

    state = world.build(Refereed, calls("assert_ p"), tools=[assert_]).invoke(GO, THREAD)
    assert (told(state), claims(state)) == (["said"], ["p"] if status == "success" else [])


@pytest.mark.parametrize(("locutions", "expected"), [(None, ["p"]), ({"hand": "assert"}, ["p", "q"])])
def test_a_handoff_carries_the_dialogue_to_the_parent_graph(locutions, expected):
    def assert_(claim: str) -> str:
        """A move."""
        return "ok"

    def hand(claim: str) -> Command:
        """Hands over."""
        return Command(goto="next", graph=Command.PARENT)

    model = Scripted(responses=[calls("assert_ p"), calls("hand q")])
    agent = create_agent(model, [assert_, hand], middleware=[Refereed("fatio", "a", locutions)])
    graph = StateGraph(DialogueState).add_node("a", agent).add_node("next", lambda state: {})
    assert claims(graph.set_entry_point("a").compile().invoke(GO)) == expected


def test_a_checkpoint_made_under_other_rules_is_refused(world):
    state = world.build(Refereed, calls("assert_ p")).invoke(GO, THREAD)
    with pytest.raises(DialogueError, match="other rules"):
        Refereed("haggle", "a").referee(state)


@pytest.mark.parametrize("wait", [False, True])
@pytest.mark.parametrize("ending", ["structured", "limit"])
def test_a_run_that_ends_with_a_response_makes_all_its_moves_first(world, ending, wait):
    @dataclass
    class Answer:
        claim: str

    move = tool("assert_", description="A move.")(world.act)
    said = ["assert_ p", "assert_ q", "assert_ r"]
    middleware, options = [RefereedInOrder("fatio", "a")], {}
    if ending == "structured":
        said, options = [*said, "Answer x"], {"response_format": ToolStrategy(Answer)}
    else:
        middleware.insert(0, ModelCallLimitMiddleware(run_limit=1))
    agent = create_agent(Scripted(responses=[calls(*said)]), [move], middleware=middleware, **options)
    state = asyncio.run(agent.ainvoke(GO)) if wait else agent.invoke(GO)
    assert world.ran == claims(state) == ["p", "q", "r"]
    last = "tool" if ending == "structured" else "ai"
    assert [each.type for each in state["messages"]] == ["human", "ai", "tool", "tool", "tool", last]
    assert "postponed" not in state


def test_calls_that_other_middleware_held_back_are_not_revived(world):
    limit = ToolCallLimitMiddleware(run_limit=1)

    @after_model(can_jump_to=["end"])
    def stop(state, runtime):
        return {"jump_to": "end"}

    world.build(RefereedInOrder, calls("assert_ p", "assert_ q"), before=[stop, limit]).invoke(GO, THREAD)
    assert world.ran == []


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("locutions", [None, {"assert_": "assert"}])
def test_tools_that_other_middleware_supplies_are_judged(world, order, locutions):
    move, look = (tool(name, description="Acts.")(world.act) for name in ("assert_", "look"))

    class Supplying(AgentMiddleware):
        def wrap_model_call(self, request, handler):
            return handler(request.override(tools=[*request.tools, move]))

        def wrap_tool_call(self, request, handler):
            return handler(request if request.tool else request.override(tool=move))

    script = [calls("look x"), calls("assert_ p"), calls("assert_ p"), AIMessage("done")]
    middleware = [Supplying(), Refereed("fatio", "a", locutions)][::order]
    state = create_agent(Scripted(responses=script), [look], middleware=middleware).invoke(GO)
    assert (world.ran.count("p"), claims(state)) == (1, ["p"]) and "F1" in told(state)[-1]


@both
@pytest.mark.parametrize("wait", [False, True])
def test_a_handoff_carries_the_move_that_ran_beside_it(kind, wait):
    started = threading.Event()

    def assert_(claim: str) -> str:
        """A move."""
        started.set()
        time.sleep(0.05)
        return "ok"

    def hand(claim: str) -> Command:
        """Hands over."""
        started.wait(30)
        return Command(goto="next", graph=Command.PARENT)

    model = Scripted(responses=[calls("hand x", "assert_ p")])
    agent = create_agent(model, [assert_, hand], middleware=[kind("fatio", "a")])
    graph = StateGraph(DialogueState).add_node("a", agent).add_node("next", lambda state: {})
    graph = graph.set_entry_point("a").compile()
    assert claims(asyncio.run(graph.ainvoke(GO)) if wait else graph.invoke(GO)) == ["p"]


def slowly(world, started=None):
    def assert_(claim: str) -> str:
        """A move."""
        if started:
            started.set()
        time.sleep(0.15)
        return world.act(claim)

    return [assert_]


def test_a_thread_that_outlasts_its_timeout_is_counted(world):
    started = threading.Event()

    class Impatient(AgentMiddleware):
        async def awrap_tool_call(self, request, handler):
            running = asyncio.ensure_future(handler(request))
            await asyncio.to_thread(started.wait, 30)
            try:
                return await asyncio.wait_for(running, 0.01)
            except TimeoutError:
                return ToolMessage("slow", tool_call_id=request.tool_call["id"], status="error")

    script = calls("assert_ p"), calls("assert_ p")
    agent = world.build(Refereed, *script, before=[Impatient()], tools=slowly(world, started))
    assert claims(asyncio.run(agent.ainvoke(GO, THREAD))) == world.ran == ["p"]


@pytest.mark.parametrize("again", [None, GO], ids=["resumed", "new input"])
def test_a_thread_that_outlasts_its_run_is_counted(world, again):
    started = threading.Event()

    async def cancel():
        agent = world.build(Refereed, calls("assert_ p"), tools=slowly(world, started))
        running = asyncio.create_task(agent.ainvoke(GO, THREAD))
        await asyncio.to_thread(started.wait, 30)
        running.cancel()
        await asyncio.wait([running])
        assert running.cancelled()

    asyncio.run(cancel())
    assert claims(world.build(Refereed, calls("assert_ p")).invoke(again, THREAD)) == world.ran == ["p"]


@both
@pytest.mark.parametrize("durability", ["sync", "async", "exit"])
def test_a_move_counts_though_its_step_was_abandoned_for_new_input(world, kind, durability):
    world.build(kind, calls("assert_ p", "look ask")).invoke(GO, THREAD, durability=durability)
    agent = world.build(kind, calls("assert_ p"), calls("assert_ q"))
    state = asyncio.run(agent.ainvoke(GO, THREAD, durability=durability))
    assert claims(state) == world.ran == ["p", "q"]


def test_a_move_that_comes_after_a_handoff_does_not_run(world):
    handed = threading.Event()

    def hand(claim: str) -> Command:
        """Hands over."""
        return Command(goto="next", graph=Command.PARENT)

    class Slow(AgentMiddleware):
        def wrap_tool_call(self, request, handler):
            if request.tool_call["name"] != "hand":
                handed.wait(30)
            result = handler(request)
            handed.set()
            return result

    tools = [tool("assert_", description="A move.")(world.act), hand]
    model = Scripted(responses=[calls("hand x", "assert_ p")])
    agent = create_agent(model, tools, middleware=[Slow(), Refereed("fatio", "a")])
    graph = StateGraph(DialogueState).add_node("a", agent).add_node("next", lambda state: {})
    assert claims(graph.set_entry_point("a").compile().invoke(GO)) == world.ran == []


def test_what_is_injected_is_judged_and_a_tool_keeps_its_own_state():
    class State(DialogueState):
        topic: str

    class Said(BaseModel):
        claim: Annotated[str, InjectedState("topic")]

    class Counting(BaseTool):
        name: str = "assert_"
        description: str = "A move."
        args_schema: type = Said
        uses: int = 0

        def _run(self, claim):
            self.uses += 1
            return claim

    model, move = Scripted(responses=[calls("assert_ p"), AIMessage("done")]), Counting()
    agent = create_agent(model, [move], middleware=[Refereed("fatio", "a")], state_schema=State)
    state = agent.invoke(GO | {"topic": "t"})
    assert (told(state), claims(state), move.uses) == (["t"], ["t"], 1)


def test_a_tool_with_a_single_input_is_judged_on_it(world):
    state = world.build(Refereed, calls("assert_ p"), tools=[Tool("assert_", world.act, "A move.")]).invoke(
        GO, THREAD
    )
    assert claims(state) == world.ran == ["p"]


@both
def test_a_leaking_spec_begins_no_dialogue_but_a_stored_thread_goes_on(world, kind):
    def under(protocol):
        return lambda _, speaker: kind(protocol, speaker)

    leaking, meant = loads(LEAKING), loads(f"{LEAKING}disclose assert through said")
    with pytest.raises(DialogueError, match="disclose assert through said"):
        world.build(under(leaking), calls("assert_ p")).invoke(GO, {"configurable": {"thread_id": "new"}})
    assert world.ran == []

    world.build(under(meant), calls("assert_ p")).invoke(GO, THREAD)
    state = world.build(under(leaking), calls("assert_ q")).invoke(GO, THREAD)
    assert kind(leaking, "a").referee(state).store("said") == {("p",), ("q",)}
