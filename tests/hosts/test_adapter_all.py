"""What holds in every framework, each with its real runner and its own scripted model.

A script is a list of responses, and a response is a list of calls. A run gives what each call was told.
"""

import asyncio
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import agents
import pydantic_ai
import pytest
from agents.testing import ScriptedModel, assistant_message, function_call
from langchain.agents import create_agent
from langchain.agents.middleware import ToolRetryMiddleware
from langchain_core.language_models import FakeMessagesListChatModel
from langchain_core.messages import AIMessage
from pydantic_ai.models.function import FunctionModel

from dialogue import DialogueError
from dialogue.hosts import Conversation
from dialogue.hosts.adapters import pydantic_ai as pydantic_adapter
from dialogue.hosts.adapters.langchain import RefereedInOrder
from dialogue.hosts.adapters.openai_agents import refereed
from tests.helpers import ROOT, spec


class Scripted(FakeMessagesListChatModel):
    def bind_tools(self, tools, **options):
        return self


class LangChain:
    def __init__(self, protocol, **options):
        self.protocol, self.options, self.state = protocol, options, {}

    async def run(self, speaker, tools, script, locutions=None):
        calls = [[{"name": n, "args": a, "id": str(i)} for i, (n, a) in enumerate(each)] for each in script]
        model = Scripted(responses=[*(AIMessage("", tool_calls=each) for each in calls), AIMessage("done")])
        self.middleware = RefereedInOrder(self.protocol, speaker, locutions, **self.options)
        forgiving = ToolRetryMiddleware(max_retries=0, retry_on=(pydantic_ai.ModelRetry,))
        agent = create_agent(model, tools, middleware=[forgiving, self.middleware])
        self.state = await agent.ainvoke(self.state | {"messages": ["go"]})
        return [message.text for message in self.state["messages"] if message.type == "tool"]

    def store(self, name):
        return self.middleware.referee(self.state).store(name)


class Shared:
    def __init__(self, protocol, **options):
        self.conversation = Conversation(protocol, **options)

    def store(self, name):
        referee = self.conversation.protocol.referee()
        assert all(referee.submit(move).ok for move in self.conversation.moves())
        return referee.store(name)


class PydanticAI(Shared):
    def equipment(self, tools, *arguments):
        return {"tools": tools, "capabilities": [pydantic_adapter.Refereed(*arguments)]}

    async def run(self, speaker, tools, script, locutions=None):
        calls = [[pydantic_ai.ToolCallPart(n, a, str(i)) for i, (n, a) in enumerate(each)] for each in script]
        parts = iter([*calls, [pydantic_ai.TextPart("done")]])
        agent = pydantic_ai.Agent(
            FunctionModel(lambda messages, info: pydantic_ai.ModelResponse(next(parts))),
            retries=50,
            **self.equipment(tools, self.conversation, speaker, locutions),
        )
        messages = (await agent.run("go")).all_messages()
        return [str(part.content) for request in messages[2::2] for part in request.parts]


class PydanticToolset(PydanticAI):
    def equipment(self, tools, *arguments):
        return {"toolsets": [pydantic_adapter.refereed(pydantic_ai.FunctionToolset(tools), *arguments)]}


class OpenAI(Shared):
    async def run(self, speaker, tools, script, locutions=None):
        calls = [
            [function_call(n, a, call_id=f"{turn}.{i}") for i, (n, a) in enumerate(each)]
            for turn, each in enumerate(script)
        ]
        tools = [e if isinstance(e, agents.FunctionTool) else agents.function_tool(e) for e in tools]
        agent = agents.Agent(
            speaker,
            model=ScriptedModel([*calls, [assistant_message("done")]]),
            tools=refereed(tools, self.conversation, speaker, locutions),
        )
        result = await agents.Runner.run(agent, "go", run_config=agents.RunConfig(tracing_disabled=True))
        return [item.output for item in result.new_items if isinstance(item, agents.ToolCallOutputItem)]


every = pytest.mark.parametrize("framework", [LangChain, PydanticAI, PydanticToolset, OpenAI])
sharing = pytest.mark.parametrize("framework", [PydanticAI, OpenAI])
ASSERT, RETRACT = ("assert_", {"claim": "r"}), ("retract", {"claim": "r"})


@pytest.fixture
def ran():
    return []


@pytest.fixture
def tools(ran):
    async def assert_(claim: str, fail: bool = False, speaker: str = "", id: str = "") -> str:
        """Slow, so that a call that did not wait for it would overtake it."""
        await asyncio.sleep(0.02)
        if fail:
            raise pydantic_ai.ModelRetry("down")
        ran.append("assert")
        return "asserted"

    def retract(claim: str) -> str:
        """Retracts."""
        ran.append("retract")
        return "retracted"

    def ask(to: str, claim: str) -> str:
        """Asks."""
        return "asked"

    return [assert_, retract, ask]


def run(host, *arguments):
    return asyncio.run(asyncio.wait_for(host.run(*arguments), 30))


@every
def test_an_illegal_move_does_not_run_and_the_agent_is_told_why_and_recovers(framework, tools, ran):
    host = framework("fatio")
    refusal, result = run(host, "a", tools, [[RETRACT], [ASSERT]])
    assert refusal.startswith("Your move was refused under the rule CR6")
    assert (result, ran, host.store("DOS")) == ("asserted", ["assert"], {("a", "r", "+")})


@every
def test_parallel_calls_are_judged_in_the_order_of_the_response(framework, tools, ran):
    host = framework("fatio")
    told = run(host, "a", tools, [[RETRACT, ASSERT, ASSERT, RETRACT]])
    assert "CR6" in told[0] and "F1" in told[2]
    assert (ran, host.store("DOS")) == (["assert", "retract"], set())


@every
def test_a_move_whose_tool_fails_does_not_count_for_the_rest_of_its_batch(framework, tools, ran):
    host = framework("fatio")
    told = run(host, "a", tools, [[("assert_", {"claim": "r", "fail": True}), RETRACT, ASSERT]])
    assert "CR6" in told[1]
    assert (ran, host.store("DOS")) == (["assert"], {("a", "r", "+")})


@every
def test_a_call_that_its_tool_cannot_read_does_not_count(framework, tools, ran):
    host = framework("fatio")
    run(host, "a", tools, [[("assert_", {"claim": "r", "fail": "perhaps"})]])
    assert (ran, host.store("DOS")) == ([], set())


@every
def test_the_model_chooses_neither_the_speaker_nor_an_id_that_would_pass_for_a_retry(framework, tools, ran):
    host, call = framework("fatio"), ("assert_", {"claim": "r", "speaker": "b", "id": "7"})
    assert "F1" in run(host, "a", tools, [[call], [call]])[1]
    assert (ran, host.store("DOS")) == (["assert"], {("a", "r", "+")})


@every
def test_where_the_rules_read_ids_each_move_has_a_new_one(framework, tools, ran):
    host = framework(spec("store said(move: Move)\nlocution assert(claim: Text)\n  add said(id)\n"))
    call = ("assert_", {"claim": "r", "id": "7"})
    assert "rule id" in run(host, "a", tools, [[call], [call]])[1]
    run(host, "a", tools, [[RETRACT], [RETRACT]], {"retract": "assert"})
    assert (ran, len(host.store("said"))) == (["assert", "retract", "retract"], 3)


@every
def test_speakers_share_a_dialogue_and_a_tool_is_a_move_only_by_name_or_mapping(framework, tools):
    host, ask = framework("fatio"), ("ask", {"to": "a", "claim": "r"})
    assert run(host, "a", tools, [[ask, ASSERT]]) == ["asked", "asserted"]
    assert host.store("defend") == set()
    run(host, "b", tools, [[ask]], {"ask": "question"})
    assert host.store("defend") == {("a", "r", "+")}


@every
def test_a_move_has_the_hosts_time_from_before_its_tool_ran(framework, tools, ran):
    rules = spec("store said(at: Time?)\nlocution assert(claim: Text)\n  add said(time)\n")
    host = framework(rules, clock=lambda: 86_400 + 60 * len(ran))
    run(host, "a", tools, [[ASSERT]])
    assert host.store("said") == {("1970-01-02T00:00:00Z",)}


@every
@pytest.mark.parametrize(
    ("protocol", "locutions", "message"),
    [
        ("haggle", None, "no tool of a is a move of haggle"),
        ("fatio", {"ask": "query"}, "ask is mapped to query"),
        ("fatio", {"aks": "question"}, "`locutions` names aks"),
    ],
)
def test_a_setup_that_would_not_be_enforced_is_an_error(framework, tools, ran, protocol, locutions, message):
    with pytest.raises(DialogueError, match=message):
        run(framework(protocol), "a", tools, [[ASSERT]], locutions)
    assert not ran


@sharing
def test_of_agents_that_race_in_threads_only_one_runs_its_tool(framework, tools, ran):
    host = framework("fatio")
    with ThreadPoolExecutor(4) as pool:
        told = list(pool.map(lambda _: run(host, "a", tools, [[ASSERT]])[0], range(4)))
    assert (told.count("asserted"), ran) == (1, ["assert"])


@sharing
def test_cancelled_runs_give_up_the_floor_and_do_not_count(framework, tools, ran):
    host, started = framework("fatio"), asyncio.Event()

    async def assert_(claim: str) -> str:
        started.set()
        await asyncio.Event().wait()

    async def cancel_both():
        holder = asyncio.create_task(host.run("a", [assert_], [[ASSERT]]))
        await started.wait()
        waiter = asyncio.create_task(host.run("a", tools, [[ASSERT]]))
        await asyncio.sleep(0.2)
        for task in waiter, holder:
            task.cancel()
            await asyncio.wait([task])

    asyncio.run(cancel_both())
    assert (run(host, "a", tools, [[ASSERT]]), ran) == (["asserted"], ["assert"])


@sharing
def test_a_move_within_a_move_is_an_error_rather_than_a_deadlock(framework, tools, ran):
    host = framework("fatio")

    async def assert_(claim: str) -> str:
        with pytest.raises(Exception, match="cannot make another move"):
            await host.run("b", tools, [[ASSERT]])
        return "caught"

    assert (run(host, "a", [assert_], [[ASSERT]]), ran) == (["caught"], [])


@sharing
def test_the_agent_hears_if_the_host_ended_the_conversation_while_its_tool_ran(framework):
    host = framework("fatio")

    def assert_(claim: str) -> str:
        host.conversation.close()
        return "asserted"

    (told,) = run(host, "a", [assert_], [[ASSERT]])
    assert "rule ended" in told and "The tool ran" in told and "asserted" in told
    assert host.conversation.moves() == []


@pytest.mark.parametrize("name", ["langchain", "pydantic_ai", "openai_agents"])
def test_the_example_is_refused_once_and_recovers(name):
    printed = subprocess.check_output([sys.executable, f"examples/with_{name}.py"], cwd=ROOT, text=True)
    _, _, refusal, recovery, end = printed.splitlines()
    assert "same-price" in refusal and recovery == "Accepted 9."
    assert end in ("Phase: agreed", "Moves: cfp propose accept")
