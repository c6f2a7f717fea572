import asyncio
import datetime
import re
import subprocess
import sys
import threading
import time
from typing import Literal

import pytest
from pydantic import BaseModel

from forestep import Agent, Call, ScriptedModel, ServiceError, UsageError
from tests.support.tools import add, lookup


def observations(result):
    return [call.observation for step in result.steps for call in step.calls]


async def test_invented_observation_is_discarded():
    model = ScriptedModel(["Action: add(2, 3)\nObservation: 777\nFinal Answer: 777", "Final Answer: 5"])
    result = await Agent(model, [add]).run("2+3?")
    assert result.answer == "5"
    assert result.status == "answered"
    assert observations(result) == ["5"]
    assert result.usage.calls == 2
    assert "777" not in model.requests[1].text


async def test_model_is_told_what_was_wrong_with_its_reply():
    model = ScriptedModel(["Action: add(2.5, 3)", "Final Answer: 5.5"])
    result = await Agent(model, [add]).run("2.5+3?")
    assert [step.kind for step in result.steps] == ["rejected", "answer"]
    assert "a: Input should be a valid integer" in model.requests[1].messages[-1].content


async def test_one_agent_serves_many_runs_at_once():
    everyone = asyncio.Barrier(50)

    async def reply(request):
        await everyone.wait()
        label, number = request.messages[-1].content.split()[-2:]
        return f"Action: add({number}, 1)" if label == "Question:" else f"Final Answer: {number}"

    agent = Agent(ScriptedModel(reply), [add])
    results = await asyncio.gather(*(agent.run(str(number)) for number in range(50)))
    assert [(result.answer, result.usage.calls) for result in results] == [(str(n + 1), 2) for n in range(50)]


async def test_sync_call_works_inside_a_running_loop():
    assert Agent(ScriptedModel(["Final Answer: 1"])).run_sync("One?").answer == "1"


def test_tool_may_run_another_agent():
    def delegate(question: str) -> str:
        return Agent(ScriptedModel(["Final Answer: inner"])).run_sync(question).answer

    result = Agent(ScriptedModel(["Action: delegate[x]", "Final Answer: ok"]), [delegate]).run_sync("Go.")
    assert observations(result) == ["inner"]


async def test_events_arrive_in_order_as_things_happen():
    seen = []

    def work() -> None:
        seen.append("the tool runs")

    await Agent(ScriptedModel(["Action: work", "Final Answer: 1"]), [work]).run(
        "Go.", on_event=lambda e: seen.append(e.kind)
    )
    assert seen == ["step_added", "model_call", "step_added", "the tool runs", "tool_call", "model_call", "step_added"]


class Refund(BaseModel):
    order: int
    day: datetime.date


@pytest.mark.parametrize("native", [False, True])
async def test_typed_answer_is_checked_and_asked_for_again(native):
    good = {"order": 7, "day": "2026-01-02"}
    second = Call("final_answer", {"answer": good}) if native else f"Final Answer: ```json\n{good}\n```"
    model = ScriptedModel(['Final Answer: {"order": 7}', second], native_tools=native)
    result = await Agent(model, [add], output_type=Refund).run("Refund.")
    assert result.answer == Refund(**good)
    assert "day: Field required" in result.steps[0].notice
    assert result.to_dict()["answer"] == good


@pytest.mark.parametrize(("kind", "text", "value"), [(int, "0", 0), (bool, "False", False), (list[int], "[1,]", [1])])
async def test_simple_types_work_as_answers(kind, text, value):
    assert (await Agent(ScriptedModel([f"Final Answer: {text}"]), output_type=kind).run("?")).answer == value


async def test_only_approved_writes_run_and_reads_are_not_asked_about():
    done, asked = [], []

    def refund(order: int) -> None:
        done.append(order)

    async def approve(call):
        asked.append(call.tool)
        return {1: True, 2: False, 3: "too large", 4: None}[call.args["order"]]

    calls = [Call("add", {"a": 1, "b": 1}), *(Call("refund", {"order": order}) for order in (1, 2, 3, 4))]
    result = await Agent(ScriptedModel([calls, "Final Answer: ok"]), [add, refund], approve=approve).run("Go.")
    assert done == [1]
    assert asked == ["refund"] * 4
    assert "too large" in observations(result)[3]


async def test_run_continues_from_an_earlier_result_and_leaves_it_alone():
    model = ScriptedModel(["Action: add(20, 22)", "Final Answer: 42", "Final Answer: 84"])
    agent = Agent(model, [add], max_steps=2)
    first = await agent.run("Sum?")
    second = await agent.run("Twice that?", previous=first)
    assert re.search(r"Sum\?.*Observation: 42.*Final Answer: 42.*Twice that\?$", model.requests[2].text, re.DOTALL)
    assert second.answer == "84"
    assert len(second.steps) == 1
    assert len(first.graph) == 3
    assert len(second.graph) == 5


async def test_run_continues_after_a_limit():
    agent = Agent(ScriptedModel(["Action: add(1, 2)", "Final Answer: 3"]), [add], max_steps=1)
    assert (await agent.run("Go on.", previous=await agent.run("Sum?"))).answer == "3"


@pytest.mark.parametrize(
    "error", [KeyError("k"), SystemExit(3), StopIteration(), TimeoutError("own"), asyncio.CancelledError()]
)
@pytest.mark.parametrize("is_async", [False, True])
def test_tool_that_raises_is_shown_to_the_model(error, is_async):
    def fail():
        raise error

    async def fail_later():
        raise error

    function = fail_later if is_async else fail
    result = Agent(ScriptedModel([f"Action: {function.__name__}", "Final Answer: no"]), [function]).run_sync("Go.")
    assert type(error).__name__ in observations(result)[0]
    assert result.status == "answered"
    assert result.steps[0].calls[0].failed is True


def test_tools_that_hang_are_given_up_on():
    release = threading.Event()

    def blocks():
        release.wait()

    async def waits():
        await asyncio.Event().wait()

    async def blocks_its_loop():
        release.wait()

    tools = [blocks, waits, blocks_its_loop]
    model = ScriptedModel([[Call(each.__name__, {}) for each in tools], "Final Answer: no"])
    result = Agent(model, tools, tool_timeout=0.05).run_sync("Go.")
    release.set()
    assert ["timed out" in text for text in observations(result)] == [True] * 3


async def test_huge_result_is_visibly_cut():
    def dump() -> str:
        return "start" + "x" * 50_000_000 + "end"

    (text,) = observations(await Agent(ScriptedModel(["Action: dump", "Final Answer: ok"]), [dump]).run("Go."))
    assert re.fullmatch(r"startx{5928}\n\[... 49,992,098 of 50,000,008 characters cut. .* ...\]\nx{1974}end", text)


@pytest.mark.parametrize(("cycle", "steps"), [(["add(1, 1)"], 4), (["add(1, 1)", "lookup[x]"], 8)])
async def test_repeating_model_is_warned_and_then_stopped(cycle, steps):
    model = ScriptedModel([f"Action: {action}" for action in cycle * 9])
    result = await Agent(model, [add, lookup]).run("Go.")
    assert result.status == "loop"
    assert result.answer is None
    assert len(result.steps) == steps
    assert "done exactly this before" in model.requests[2 * len(cycle)].text
    assert "done exactly this before" not in model.requests[2 * len(cycle) - 1].text


async def test_polling_with_changing_results_is_no_loop():
    def clock() -> int:
        return time.monotonic_ns()

    result = await Agent(ScriptedModel(["Action: clock"] * 9), [clock], max_steps=6).run("Wait.")
    assert result.status == "step_limit"
    assert len(result.steps) == 6


@pytest.mark.parametrize(
    ("second", "limits", "status"),
    [
        ("Hm.", {}, "unreadable"),
        ("Final Answer: 2", {"max_tokens": 5}, "token_limit"),
        (ServiceError("Down."), {}, "service_error"),
        (ServiceError("Busy.", transient=True, retry_after=60), {"max_seconds": 1}, "time_limit"),
    ],
)
async def test_run_that_ends_early_keeps_its_steps(second, limits, status):
    result = await Agent(ScriptedModel(["Action: add(1, 1)", *[second] * 9]), [add], **limits).run("Go.")
    assert result.status == status
    assert result.answer is None
    assert observations(result) == ["2"]
    assert result.error


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"tools": [add, add]}, "Two tools are called add"),
        ({"tools": ["add"]}, "must be a function"),
        ({"max_steps": 0}, "max_steps"),
        ({"tool_calls": "native"}, "no native tool calls"),
        ({"model": "gpt"}, "PROVIDER:NAME"),
        ({"model": "openai:m"}, "OPENAI_API_KEY"),
        ({"output_type": threading.Thread}, "no JSON form"),
    ],
)
def test_wrong_arguments_are_refused_with_their_cause(arguments, cause):
    with pytest.raises(UsageError, match=cause):
        Agent(**{"model": ScriptedModel([])} | arguments)


def test_a_listener_that_exits_ends_its_own_run_and_no_later_one():
    agent = Agent(ScriptedModel(lambda request: "Final Answer: 2"))
    with pytest.raises(SystemExit):
        agent.run_sync("1 + 1?", on_event=lambda event: sys.exit(1))
    assert agent.run_sync("1 + 1?").answer == "2"


def test_key_alone_never_picks_a_paid_model(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-0123456789")
    assert Agent().model.name == "local:ibm-granite/granite-3.3-2b-instruct"
    monkeypatch.setenv("FORESTEP_MODEL", "openai:m")
    assert Agent().model.name == "openai:m"


def test_import_loads_nothing_heavy():
    heavy = {"torch", "openai", "aiohttp", "scipy", "numpy", "sympy"}
    program = f"import sys, forestep, forestep.cli; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"


@pytest.mark.parametrize(
    ("output_type", "written", "value"),
    [
        (Literal["1", "2"], "1", "1"),
        (str | None, "44", "44"),
        (str | None, "In Lisbon.", "In Lisbon."),
        (int, "4.", 4),
        (Literal["paid", "late"], "late.", "late"),
        (datetime.date, "2024-03-01.", datetime.date(2024, 3, 1)),
    ],
)
async def test_typed_answer_needs_no_quotes_and_may_end_in_a_full_stop(output_type, written, value):
    result = await Agent(ScriptedModel([f"Final Answer: {written}"]), output_type=output_type).run("?")
    assert result.answer == value


async def test_typed_answer_of_a_whole_solution_may_span_lines():
    model = ScriptedModel(['One of each.\nThe answer is {\n  "a": 1,\n  "b": 1\n}'])
    assert (await Agent(model, strategy="cot", output_type=dict[str, int]).run("?")).answer == {"a": 1, "b": 1}


async def test_continuing_from_anything_but_a_result_is_refused():
    with pytest.raises(UsageError, match="Result of an earlier run, not a str"):
        await Agent(ScriptedModel([])).run("And then?", previous="4")
