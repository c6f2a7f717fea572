"""Functions, results and other libraries' tools, as people write them."""

import functools
import itertools
import json
from typing import TYPE_CHECKING

import langchain_core.tools as langchain
import numpy as np
import pydantic_ai
import pytest

from forestep import Agent, Call, ScriptedModel, UsageError, tool
from forestep.agent.bound_arguments import BoundArguments
from forestep.tools.function import Tool
from forestep.tools.loading import public_functions

if TYPE_CHECKING:
    pass

SCHEMA = {"type": "object", "properties": {"count": {"type": "integer"}, "unit": {"type": "string"}}}


async def observe(function, **args):
    made = Tool(function)
    return await made.run(made.check(args))


def invoices(tenant: str, month: str, **filters: str) -> str:
    return f"{tenant}: {month}"


@pytest.mark.parametrize("bound", [functools.partial(invoices, "north"), functools.partial(invoices, tenant="north")])
@pytest.mark.parametrize("disguise", [lambda bound: bound, lambda bound: functools.update_wrapper(bound, invoices)])
async def test_the_model_cannot_replace_a_bound_argument(bound, disguise):
    function = tool(disguise(functools.partial(bound)), read_only=True)
    assert list(Tool(function).parameters["properties"]) == ["month"]
    assert await observe(function, month="May") == "north: May"
    with pytest.raises(ValueError, match="no argument tenant"):
        await observe(function, month="May", tenant="south")
    assert len(BoundArguments({"it": function}, []).details()) == 2


async def test_variadic_arguments_are_offered_and_checked():
    def total(label: str, *amounts: float, **counts: int):
        return f"{label} {amounts} {counts}"

    assert await observe(total, label="a", amounts=[1, "2"], bolts="3") == "a (1.0, 2.0) {'bolts': 3}"
    assert await observe(total, label="a") == "a () {}"
    with pytest.raises(ValueError, match="bolts"):
        await observe(total, label="a", bolts="plenty")


async def test_quoted_json_and_null_mean_what_they_say_only_where_nothing_else_fits():
    def weigh(parcels: list[int], note: str = "none", most: int = 6, least: int | None = 1):
        return f"{parcels} {note!r} {most} {least}"

    assert await observe(weigh, parcels="[4, 9]", note="[1]", most=None, least=None) == "[4, 9] '[1]' 6 None"
    for parcels in (None, "[4, ", "[true]"):
        with pytest.raises(ValueError, match="parcels"):
            await observe(weigh, parcels=parcels)


async def test_generators_are_read_and_an_endless_one_is_stopped():
    async def stops():
        yield "Mill Lane"
        yield "Old Quay"

    assert await observe(tool(stops)) == '["Mill Lane","Old Quay"]'
    assert (await observe(tool(lambda: itertools.count(), name="count"))).endswith('than these 100,000]"]')


@pytest.mark.parametrize(
    ("result", "shown"),
    [
        (np.arange(1100), json.dumps(list(range(1100)), separators=(",", ":"))),
        ({"mean": np.float32(1.5), "all": np.ones(2)}, '{"mean":1.5,"all":[1.0,1.0]}'),
        (b"\x89PNG\r\n\x1a\n\0\0", "[10 bytes of binary data, which cannot be shown]"),
        ({"photo": bytearray(b"\xff" * 50)}, '{"photo":"[50 bytes of binary data, which cannot be shown]"}'),
        ("Rīga".encode(), "Rīga"),
    ],
    ids=["array", "nested", "binary", "nested binary", "text"],
)
async def test_results_are_shown_whole_and_binary_ones_are_named(result, shown):
    assert await observe(tool(lambda: result, name="get")) == shown


def test_a_blocking_run_works_inside_an_async_tool():
    def agent_with(function):
        def reply(request):
            return "Final Answer: 44" if "Observation: 44" in request.text else Call(function.__name__, {})

        return Agent(ScriptedModel(reply), [function], "act", tool_timeout=20, max_steps=2)

    async def depth():
        return 44

    async def expert():
        return agent_with(depth).run_sync("How deep?").answer

    async def chief():
        return agent_with(expert).run_sync("How deep?").answer

    assert agent_with(chief).run_sync("How deep?").answer == "44"


async def test_a_schema_may_stand_in_for_the_signature():
    function = tool(lambda **args: args, name="order", parameters=SCHEMA)
    assert Tool(function).parameters == SCHEMA
    assert await observe(function, count="2", unit=None) == '{"count":2}'
    with pytest.raises(ValueError, match="count"):
        await observe(function, count="many")


def double(count: int) -> int:
    """Double a number."""
    return 2 * count


async def double_later(count: int) -> int:
    """Double a number."""
    return 2 * count


class Doubler(langchain.BaseTool):
    name: str = "double"
    description: str = "Double a number."

    def _run(self, count: int) -> int:
        return 2 * count


@pytest.mark.parametrize(
    "foreign",
    [
        langchain.tool(double),
        langchain.tool("double")(double_later),
        Doubler(),
        pydantic_ai.Tool(double_later, name="double"),
        pydantic_ai.Tool.from_schema(lambda **args: 2 * args["count"], "double", "Double a number.", SCHEMA),
    ],
    ids=["LangChain", "async LangChain", "LangChain class", "Pydantic AI", "Pydantic AI schema"],
)
async def test_other_libraries_tools_are_accepted(foreign):
    model = ScriptedModel([Call("double", {"count": "21"}), "done"], native_tools=True)
    result = await Agent(model, [foreign], "act").run("Double 21.")
    assert result.steps[0].calls[0].observation == "42"
    assert model.requests[0].tools[0].description == "Double a number."
    assert model.requests[0].tools[0].parameters["properties"]["count"] == {"type": "integer"}
    assert not Tool(foreign).read_only
    assert Tool(tool(foreign, read_only=True)).read_only


def test_a_tool_that_needs_a_run_context_is_refused():
    def whoami(context: pydantic_ai.RunContext[str]) -> str: ...

    with pytest.raises(UsageError, match="RunContext"):
        Tool(pydantic_ai.Tool(whoami))


def test_a_tools_file_may_hold_them(tmp_path):
    (tmp_path / "tools.py").write_text('from langchain_core.tools import tool\n@tool\ndef one(): "One."\n')
    assert [Tool.of(each).name for each in public_functions(tmp_path / "tools.py").values()] == ["one"]
