import asyncio
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import pytest
from pydantic_ai import Agent, DeferredToolRequests, ModelResponse, TextPart, Tool, ToolCallPart
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.exceptions import CallDeferred, ToolFailed
from pydantic_ai.models.function import FunctionModel
from pydantic_ai.tools import ToolDefinition
from pydantic_ai.toolsets import ExternalToolset

from dialogue import DialogueError
from dialogue.hosts import Conversation
from dialogue.hosts.adapters.pydantic_ai import Refereed


@pytest.fixture
def talk():
    return Conversation("fatio")


def build(talk, tool, *calls, others=(), **options):
    parts = iter([[ToolCallPart("assert_", each) for each in calls] or [TextPart("")], [TextPart("done")]])
    model = FunctionModel(lambda messages, info: ModelResponse(next(parts)))
    return Agent(model, tools=[tool], capabilities=[Refereed(talk, "a"), *others], **options)


def claims(talk):
    return [move["claim"] for move in talk.moves()]


def assert_(claim: str = "default") -> str:
    if claim == "raises":
        raise OSError("down")
    if claim == "fails":
        raise ToolFailed("down")
    return "ok"


def test_failures_do_not_count_even_if_another_capability_recovers_from_them(talk):
    class Forgiving(AbstractCapability):
        async def on_tool_execute_error(self, ctx, **call):
            return "never mind"

    calls = {"claim": "raises"}, {"claim": "fails"}, {}
    build(talk, assert_, *calls, others=[Forgiving()]).run_sync("go")
    assert claims(talk) == ["default"]


def test_calls_are_judged_as_other_capabilities_leave_them_and_in_order(talk):
    class Shouting(AbstractCapability):
        async def before_tool_execute(self, ctx, *, args, **call):
            await asyncio.sleep(0.05 if args["claim"] == "p" else 0)
            return {"claim": args["claim"].upper()}

    build(talk, assert_, {"claim": "p"}, {"claim": "q"}, others=[Shouting()]).run_sync("go")
    assert claims(talk) == ["P", "Q"]


def test_the_fields_of_a_tools_only_object_are_the_moves(talk):
    @dataclass
    class Said:
        claim: str

    def assert_(said: Said) -> str:
        return said.claim

    build(talk, assert_, {"claim": "p"}).run_sync("go")
    assert claims(talk) == ["p"]


def test_a_move_that_needs_approval_counts_once_it_is_approved(talk):
    tool = Tool(assert_, requires_approval=True)
    agent = build(talk, tool, {"claim": "p"}, output_type=[str, DeferredToolRequests])
    paused = agent.run_sync("go")
    assert claims(talk) == []
    approval = paused.output.build_results(approve_all=True)
    agent.run_sync(message_history=paused.all_messages(), deferred_tool_results=approval)
    assert claims(talk) == ["p"]


def test_a_move_that_is_hidden_for_now_is_no_mistake(talk):
    hidden = Tool(assert_, prepare=lambda ctx, definition: None)
    model = FunctionModel(
        lambda messages, info: ModelResponse([TextPart(f"{len(info.function_tools)} tools")])
    )
    assert Agent(model, tools=[hidden], capabilities=[Refereed(talk, "a")]).run_sync("go").output == "0 tools"


def test_an_external_tool_cannot_be_a_move(talk):
    external = ExternalToolset([ToolDefinition(name="retract")])
    with pytest.raises(DialogueError, match="retract is an external tool"):
        build(talk, assert_, toolsets=[external]).run_sync("go")


@pytest.mark.parametrize("fails", [False, True])
def test_a_thread_that_times_out_keeps_the_floor_and_counts_if_it_succeeds(talk, fails):
    events = []

    def assert_(claim: str) -> str:
        events.append("start")
        time.sleep(0.3 if len(events) == 1 else 0)
        events.append("end")
        if fails and len(events) == 2:
            raise OSError("down")
        return "ok"

    build(talk, Tool(assert_, timeout=0.1), {"claim": "p"}, {"claim": "p"}, retries=3).run_sync("go")
    assert (events, claims(talk)) == (["start", "end"] * (2 if fails else 1), ["p"])


def test_a_thread_that_outlasts_its_run_and_its_event_loop_is_counted(talk):
    started, release = threading.Event(), threading.Event()

    def assert_(claim: str) -> str:
        started.set()
        release.wait(30)
        return "ok"

    async def cancel():
        running = asyncio.create_task(build(talk, assert_, {"claim": "p"}).run("go"))
        await asyncio.to_thread(started.wait, 30)
        running.cancel()
        await asyncio.wait([running])

    with ThreadPoolExecutor(1) as pool, Agent.using_thread_executor(pool):
        asyncio.run(cancel())
        release.set()
    assert claims(talk) == ["p"]


def test_a_move_whose_work_goes_on_elsewhere_counts(talk):
    def assert_(claim: str) -> str:
        raise CallDeferred

    paused = build(talk, assert_, {"claim": "p"}, output_type=[str, DeferredToolRequests]).run_sync("go")
    assert (len(paused.output.calls), claims(talk)) == (1, ["p"])
