import asyncio
import threading
import time
from dataclasses import dataclass

import pytest
from agents import (
    Agent,
    FunctionTool,
    RunConfig,
    Runner,
    ToolCallOutputItem,
    ToolGuardrailFunctionOutput,
    UserError,
    function_tool,
    tool_input_guardrail,
    tool_output_guardrail,
)
from agents.run_config import ToolExecutionConfig
from agents.testing import ScriptedModel, assistant_message, function_call

import dialogue
from dialogue.hosts import Conversation
from dialogue.hosts.adapters.openai_agents import refereed

QUIET = RunConfig(tracing_disabled=True)


@pytest.fixture
def talk():
    return Conversation("fatio")


async def assert_(claim: str) -> str:
    if claim == "raises":
        raise OSError("down")
    if claim == "hangs":
        await asyncio.Event().wait()
    return claim


def build(talk, *claims, **options):
    calls = [function_call("assert_", {"claim": each}, call_id=str(n)) for n, each in enumerate(claims)]
    tools = refereed([function_tool(assert_, **options)], talk, "a")
    return Agent("a", model=ScriptedModel([calls, [assistant_message("done")]]), tools=tools)


def run(agent, start="go", config=QUIET):
    return asyncio.run(asyncio.wait_for(Runner.run(agent, start, run_config=config), 30))


def told(result):
    return [item.output for item in result.new_items if isinstance(item, ToolCallOutputItem)]


def claims(talk):
    return [move["claim"] for move in talk.moves()]


def test_a_failure_is_worded_as_the_tool_would_word_it_and_does_not_count(talk):
    wording = {"failure_error_function": lambda *_: "broke", "timeout_error_function": lambda *_: "slow"}
    result = run(build(talk, "raises", "hangs", "p", timeout=0.3, **wording))
    assert (told(result), claims(talk)) == (["broke", "slow", "p"], ["p"])


def test_a_timeout_in_the_sdks_own_words_does_not_count(talk):
    assert "timed out" in told(run(build(talk, "hangs", timeout=0.01)))[0]
    assert claims(talk) == []


def test_a_failure_that_ends_the_run_gives_up_the_floor(talk):
    with pytest.raises(UserError):
        run(build(talk, "raises", failure_error_function=None))
    run(build(talk, "p"))
    assert claims(talk) == ["p"]


def test_a_call_that_another_guardrail_rejects_does_not_count_but_one_whose_result_it_hides_does(talk):
    def unless(bad):
        return (
            ToolGuardrailFunctionOutput.reject_content("no") if bad else ToolGuardrailFunctionOutput.allow()
        )

    before = tool_input_guardrail(lambda data: unless('"p"' in data.context.tool_arguments))
    after = tool_output_guardrail(lambda data: unless(data.output == "q"))
    result = run(build(talk, "p", "q", "r", tool_input_guardrails=[before], tool_output_guardrails=[after]))
    assert (told(result), claims(talk)) == (["no", "no", "r"], ["q", "r"])


@pytest.mark.parametrize("early", [False, True])
def test_a_move_that_needs_approval_counts_once_it_is_approved(talk, early):
    execution = ToolExecutionConfig(pre_approval_tool_input_guardrails=early)
    config = RunConfig(tracing_disabled=True, tool_execution=execution)
    agent = build(talk, "p", "q", needs_approval=True)
    paused = run(agent, config=config)
    assert claims(talk) == []
    state = paused.to_state()
    state.reject(paused.interruptions[0])
    state.approve(paused.interruptions[1])
    run(agent, state, config)
    assert claims(talk) == ["q"]


@pytest.mark.parametrize("arguments", ["{", "[]", ""])
def test_arguments_that_are_no_object_are_refused(talk, arguments):
    agent = build(talk)
    agent.model = ScriptedModel([[function_call("assert_", arguments, call_id="1")], [assistant_message("")]])
    assert "rule form" in told(run(agent))[0]


def test_one_tool_serves_several_speakers_and_is_itself_unchanged(talk):
    tool = function_tool(assert_)
    for speaker in "ab":
        Runner.run_sync(build(talk, "p").clone(tools=refereed([tool], talk, speaker)), "go", run_config=QUIET)
    assert [move["speaker"] for move in talk.moves()] == ["a", "b"]
    assert not tool.tool_input_guardrails


def test_an_id_that_another_run_used_is_judged_afresh(talk):
    first, again, other = (told(run(build(talk, claim)))[0] for claim in "ppq")
    assert (first, other, claims(talk)) == ("p", "q", ["p", "q"]) and "F1" in again


def test_the_referee_reads_the_arguments_that_the_tool_gets():
    call = function_call("assert_", '{"claim": "p", "weight": 1e999}', call_id="1")
    heard = []

    def weighed(claim: str, weight: float) -> str:
        heard.append(claim)
        return claim

    protocol = dialogue.loads('protocol p\nlocution assert(claim: Text?)\n  polite: claim != "p"')
    tools = refereed([function_tool(weighed, name_override="assert_")], Conversation(protocol), "a")
    result = run(Agent("a", model=ScriptedModel([[call], [assistant_message("done")]]), tools=tools))
    assert (len(told(result)), heard) == (1, [])


def test_a_thread_that_outlasts_its_run_keeps_the_floor_and_is_counted(talk):
    started, ran = threading.Event(), []

    def assert_(claim: str) -> str:
        started.set()
        time.sleep(0.15)
        ran.append(claim)
        return claim

    def start():
        agent = build(talk, "p").clone(tools=refereed([function_tool(assert_)], talk, "a"))
        return asyncio.create_task(Runner.run(agent, "go", run_config=QUIET))

    async def twice():
        first = start()
        await asyncio.to_thread(started.wait, 30)
        first.cancel()
        second = await start()
        await asyncio.wait([first])
        return told(second)[0]

    assert "F1" in asyncio.run(twice())
    assert ran == claims(talk) == ["p"]


def test_a_tool_that_hands_its_work_to_a_thread_and_times_out_is_counted(talk):
    ran = []

    async def invoke(context, text):
        await asyncio.to_thread(lambda: (time.sleep(0.15), ran.append(text)))

    schema = {"type": "object", "properties": {"claim": {"type": "string"}}}
    tool = FunctionTool("assert_", "", schema, invoke, timeout_seconds=0.05)
    first, second = told(run(build(talk, "p", "p").clone(tools=refereed([tool], talk, "a"))))
    assert "timed out" in first and "F1" in second
    assert (len(ran), claims(talk)) == (1, ["p"])


@pytest.mark.parametrize("forestalled", [False, True])
def test_an_agent_as_a_tool_is_judged_again_when_it_resumes_from_an_approval(talk, forestalled):
    ran = []

    @dataclass
    class Said:
        claim: str

    @function_tool(needs_approval=True)
    def publish() -> str:
        ran.append("publish")
        return "published"

    script = [[function_call("publish", {}, call_id="inner")], [assistant_message("said")]]
    inner = Agent("inner", model=ScriptedModel(script), tools=[publish])
    tool = inner.as_tool("assert_", "A move.", parameters=Said)
    agent = build(talk, "p").clone(tools=refereed([tool], talk, "a"))
    paused = run(agent)
    assert claims(talk) == []
    if forestalled:
        assert talk.submit({"speaker": "a", "locution": "assert", "claim": "p"})
    state = paused.to_state()
    state.approve(paused.interruptions[0])
    result = run(agent, state)
    assert (ran, claims(talk), result.final_output) == ([] if forestalled else ["publish"], ["p"], "done")
    assert ("F1" if forestalled else "said") in told(result)[-1]


def test_a_policy_for_approvals_still_sees_the_arguments(talk):
    async def risky(context, arguments, id):
        return arguments["claim"] == "q"

    paused = run(build(talk, "p", "q", needs_approval=risky))
    assert (claims(talk), len(paused.interruptions)) == (["p"], 1)


def test_one_tool_can_be_a_move_in_two_conversations(talk):
    other = Conversation("fatio")
    agent = build(talk, "p", "p")
    run(agent.clone(tools=refereed(agent.tools, other, "a")))
    assert claims(talk) == claims(other) == ["p"]
