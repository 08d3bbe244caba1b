"""Whatever the model writes, a tool runs with exactly the values that were judged, in every framework."""

import json
from dataclasses import dataclass
from datetime import datetime, timedelta
from random import Random
from typing import Annotated, Any, Literal

import agents
import pydantic_ai
import pytest
from langchain_core.tools import StructuredTool
from mcp.server.mcpserver import MCPServer
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, SecretStr

from dialogue.hosts.adapters import pydantic_ai as pydantic_adapter
from tests.helpers import spec
from tests.hosts.test_adapter_all import LangChain, OpenAI, PydanticAI, PydanticToolset, run

ROUNDS = 12  # random calls for each tool and spec
DECLARED = ["amount: Int", "amount: Int = 10", "amount: Int?"]
KEYS = ["amount"] * 6 + ["Amount", "AMOUNT", "amount_", " amount", "ａmount", "sum", "Sum", "amont"]
VALUES = [1, 7, 100, 101, 5000, "7", "5000", " 7 ", "5_000", "1e2", "1,00", 7.0, 5000.0, True, None, "", [7]]


def policy(declared):
    guard = "amount == none or amount <= 100" if declared.endswith("?") else "amount <= 100"
    return spec(f"""
        store paid(move: Move, amount: Int?)
        locution pay({declared})
          limit: {guard}
          add paid(id, amount)
    """)


class Payment(BaseModel):
    amount: int = 5000


class Aliased(BaseModel):
    model_config = ConfigDict(populate_by_name=True)
    amount: int = Field(5000, alias="sum")


@dataclass
class Plain:
    amount: int = 5000


def functions(got):
    """Each kind of tool, with a call that an honest model would make of it."""

    def default(amount: int = 5000):
        got.append(amount)

    async def optional(amount: int | None = None):
        got.append(amount)

    def doubled(amount: Annotated[int, AfterValidator(lambda n: 2 * n)] = 1):
        got.append(amount)

    def alias(amount: Annotated[int, Field(validation_alias="sum")] = 5000):
        got.append(amount)

    def only_object(payment: Payment):
        got.append(payment.amount)

    def nested(payment: Payment, note: str = ""):
        got.append(payment.amount)

    def aliased(payment: Aliased, note: str = ""):
        got.append(payment.amount)

    def plain(payment: Plain | None = None, note: str = ""):
        if payment:
            got.append(payment.amount)

    def listed(payment: list[Payment], note: str = ""):
        if payment:
            got.append(sum(each.amount for each in payment))

    flat, inside = {"amount": 8}, {"payment": {"amount": 8}}
    return {
        "default": (default, flat),
        "optional": (optional, flat),
        "doubled": (doubled, {"amount": 4}),
        "alias": (alias, {"sum": 8}),
        "only_object": (only_object, inside),
        "nested": (nested, inside),
        "aliased": (aliased, {"payment": {"sum": 8}}),
        "plain": (plain, inside),
        "listed": (listed, {"payment": [{"amount": 8}]}),
    }


def named(function):
    function.__name__, function.__doc__ = "pay", "Pays."
    return function


class PydanticMCP(PydanticAI):
    def equipment(self, tools, *arguments):
        toolsets = pytest.importorskip("pydantic_ai.mcp", exc_type=ImportError)
        server = MCPServer("bank", log_level="CRITICAL")
        server.add_tool(*tools)
        return {"toolsets": [pydantic_adapter.refereed(toolsets.MCPToolset(server), *arguments)]}


def random_call(random):
    def fields():
        return {random.choice(KEYS): random.choice(VALUES) for _ in range(random.choice([0, 1, 1, 1, 2]))}

    inner = random.choice(
        [fields(), fields(), fields(), [fields()], [fields(), fields()], json.dumps(fields())]
    )
    return random.choice(
        [fields(), fields(), {"payment": inner}, {"payment": inner}, fields() | {"payment": inner}]
    )


def judged(host):
    return sorted((amount for _, amount in host.store("paid")), key=str)


def ran_as_judged(host, got):
    """A call whose tool paid nothing may have counted too."""
    left = judged(host)
    for amount in got:
        assert amount is None or amount <= 100
        left.remove(amount)


FRAMEWORKS = [LangChain, PydanticAI, PydanticToolset, PydanticMCP, OpenAI]


@pytest.mark.parametrize("kind", functions([]))
@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_a_tool_never_receives_what_the_rules_forbid(framework, kind):
    if framework is PydanticMCP and kind in ("doubled", "alias", "aliased"):
        kind = "default"  # a server's validators and Python names are not in the schema that it publishes
    random = Random(f"{framework.__name__} {kind}")
    for declared in DECLARED:
        got, host = [], framework(policy(declared))
        function, honest = functions(got)[kind]
        calls = [honest, {}, {"Amount": 1}, *(random_call(random) for _ in range(ROUNDS))]
        tool = named(function)
        if (framework, kind) == (LangChain, "alias"):  # it reads aliases only from a model
            tool = StructuredTool.from_function(tool, args_schema=Aliased)
        run(host, "a", [tool], [[("pay", each) for each in calls]])
        assert got[0] == 8
        ran_as_judged(host, got)


@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_a_tool_with_no_value_gets_the_specs_default_and_one_with_its_own_keeps_it(framework):
    got, host = [], framework(policy("amount: Int = 10"))

    def pay(amount: int = 20, ceiling: float = float("inf")):
        """Pays."""
        got.append(amount)

    run(host, "a", [named(functions(got)["optional"][0])], [[("pay", {}), ("pay", {"amount": None})]])
    run(host, "a", [pay], [[("pay", {})]])
    assert got == judged(host) == [10, 10, 20]


@pytest.mark.parametrize("framework", [LangChain, PydanticAI, OpenAI])
def test_values_are_made_once_and_a_secret_is_judged_unmasked(framework):
    rules = spec("""
        store paid(to: Text, amount: Int)
        locution pay(payee: Text, amount: Int)
          known: payee != "eve"
          add paid(payee, amount)
    """)
    host = framework(rules)
    got, amounts = [], iter(range(1, 100))

    class Order(BaseModel):
        payee: SecretStr
        amount: int = Field(default_factory=lambda: next(amounts))

    def pay(order: Order, note: str = ""):
        """Pays."""
        got.append((order.payee.get_secret_value(), order.amount))

    run(host, "a", [pay], [[("pay", {"order": {"payee": each}}) for each in ("bob", "eve")]])
    assert (len(got), set(got)) == (1, host.store("paid"))


def by_schema(framework, function, schema):
    if framework is LangChain:
        return StructuredTool(name="pay", description="Pays.", args_schema=schema, func=function)
    if framework is PydanticAI:
        return pydantic_ai.Tool.from_schema(function, "pay", "Pays.", schema)

    async def invoke(context: agents.RunContextWrapper[Any], text: str):
        return function(**json.loads(text))

    return agents.FunctionTool("pay", "Pays.", schema, invoke, strict_json_schema=False)


@pytest.mark.parametrize("framework", [LangChain, PydanticAI, OpenAI])
def test_a_tool_that_is_known_by_its_schema_alone_never_receives_what_the_rules_forbid(framework):
    random = Random(framework.__name__)
    schema = {"type": "object", "properties": {"amount": {"type": "integer", "default": 5000}}}
    for declared in DECLARED:
        got, host = [], framework(policy(declared))
        tool = by_schema(framework, lambda got=got, **given: got.append(given.get("amount", 5000)), schema)
        calls = [{"amount": 8}, {"amount": "9"}, {}, *(random_call(random) for _ in range(ROUNDS))]
        run(host, "a", [tool], [[("pay", each) for each in calls]])
        assert got[:2] == [8, 9]
        ran_as_judged(host, [None if each == "" else each for each in got])


@pytest.mark.parametrize("framework", [LangChain, PydanticAI, OpenAI])
def test_an_argument_is_not_confused_with_a_field_of_another_that_has_its_name(framework):
    got, host = [], framework(policy("amount: Int"))

    def pay(amount: int, fee: Payment):
        """Pays."""
        got.append(amount)

    run(host, "a", [pay], [[("pay", {"amount": n, "fee": {"amount": 1}}) for n in (8, 5000)]])
    assert got == judged(host) == [8]


@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_a_tool_gets_a_name_as_it_was_judged_and_its_other_values_as_it_wants_them(framework):
    rules = spec("""
        store paid(payee: Agent)
        locution pay(to: Agent, memo: Text, delay: Duration, on: Time)
          soon: delay <= 5 min
          add paid(to)
    """)
    got, host = [], framework(rules)

    def pay(to: str, memo: str, delay: timedelta, on: datetime):
        """Pays."""
        got.append((to, memo, delay.seconds, on.year))

    call = {"to": " bob ", "memo": "rent\n", "on": "2030-01-01T00:00:00Z"}
    run(host, "a", [pay], [[("pay", call | {"delay": seconds}) for seconds in (300, 301)]])
    assert (got, host.store("paid")) == ([("bob", "rent\n", 300, 2030)], {("bob",)})


@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_a_tool_gets_the_items_of_a_collection_as_they_were_judged(framework):
    rules = spec("locution pay(to: Agent, orders: Set[Int], cc: Seq[Agent])\n  one: size(orders) == 1\n")
    got = []

    def pay(to: list[str], orders: list[int], cc: tuple[str, ...]):
        """Pays."""
        got.append((to, orders, cc))

    call = {"to": ["cy", " bob"], "orders": [7, 7], "cc": ["di ", "di"]}
    run(framework(rules), "a", [pay], [[("pay", call)]])
    assert got == [(["cy", "bob"], [7], ("di", "di"))]


@pytest.mark.parametrize("framework", [PydanticAI, PydanticToolset, OpenAI])
def test_others_read_what_the_model_wrote_but_not_the_tools_own_defaults(framework):
    host = framework(spec("locution pay(amount: Int)\n  assumes sign = 1\nlocution owe(sign: Int)\n"))

    class Account(BaseModel):
        name: str
        key: str = "secret"

    def pay(amount: int, account: Account, memo: str = "", key: str = "secret", sign: int = 2):
        """Pays."""

    call = {"amount": 8, "account": {"name": "n"}, "memo": "rent"}
    refusal, _ = run(host, "a", [pay], [[("pay", call), ("pay", call | {"sign": 1})]])
    assert "sign" in refusal
    (seen,) = host.conversation.moves("b")
    assert (seen["account"], seen["memo"]) == ({"name": "n"}, "rent")
    assert "secret" not in str(seen)


class Small(BaseModel):
    kind: Literal["small"]
    amount: int = 8


class Large(BaseModel):
    kind: Literal["large"]
    amount: int = 5000


@pytest.mark.parametrize("declared", DECLARED)
@pytest.mark.parametrize(
    ("annotation", "honest", "forbidden"),
    [
        (Annotated[Payment, Field(default_factory=Payment)], {"amount": 8}, None),
        (dict[str, Payment], {"rent": {"amount": 8}}, {"rent": {}}),
        (tuple[Payment], [{"amount": 8}], [{}]),
        (Small | Large, {"kind": "small"}, {"kind": "large"}),
    ],
    ids=["left out", "map", "tuple", "union"],
)
def test_a_servers_default_is_judged_wherever_its_schema_has_it(annotation, honest, forbidden, declared):
    got, host = [], PydanticMCP(policy(declared))

    def pay(payment: annotation):
        """Pays."""
        got.append(payment)

    calls = [{"payment": forbidden} if forbidden else {}, {"payment": honest}]
    told = run(host, "a", [pay], [[("pay", each) for each in calls]])
    assert told[0].startswith("Your move was refused")
    assert (len(got), judged(host)) == (1, [8])
