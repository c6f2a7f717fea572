"""Calls that run at once, and calls that poll."""

import asyncio
import threading

import pytest

from forestep import Agent, Call, ScriptedModel, tool


def one_reply(*calls):
    return ScriptedModel([list(calls), "Final Answer: done"], native_tools=True)


def test_reads_run_at_once_and_join_in_the_replys_order():
    together = threading.Barrier(3, timeout=5)
    ended = [threading.Event() for _ in range(4)]
    ended[3].set()

    @tool(read_only=True)
    def look(number: int) -> int:
        """End only after the next one has."""
        together.wait()
        ended[number + 1].wait(5)
        ended[number].set()
        return number

    heard = []
    model = one_reply(*(Call("look", {"number": number}) for number in range(3)))
    Agent(model, [look], "act").run_sync("Go.", on_event=heard.append)
    assert [event.call.observation for event in heard if event.kind == "tool_call"] == ["0", "1", "2"]
    assert [message.content for message in model.requests[1].messages[-3:]] == ["0", "1", "2"]


async def test_a_write_waits_for_the_calls_before_it_and_holds_up_those_after():
    log = []

    async def work(name: str) -> str:
        log.append(f"+{name}")
        await asyncio.sleep(0.02)
        log.append("-")
        return name

    tools = [tool(work, name="read", read_only=True), tool(work, name="write")]
    calls = [Call("write" if name.isupper() else "read", {"name": name}) for name in "abCDef"]
    await Agent(one_reply(*calls), tools, "act").run("Go.")
    assert "".join(log) == "+a+b--+C-+D-+e+f--"


def polling(waiting, strategy, **marks):
    results = iter([waiting] * 7)

    def reply(request):
        if request.purpose != "policy":
            return "Rating: 5"
        return "Final Answer: ready" if request.messages[-1].content.endswith("ready") else "Action: status()"

    status = tool(lambda: next(results, "ready"), name="status", read_only=True, **marks)
    return Agent(ScriptedModel(reply), [status], strategy).run_sync("Wait for the job.")


@pytest.mark.parametrize("strategy", ["act", "act+auto", "preact:check", "act+bfs:samples=1"])
@pytest.mark.parametrize("waiting", ["running", ""])
def test_polling_is_no_loop(strategy, waiting):
    result = polling(waiting, strategy, polls=True)
    assert result.answer == "ready"
    assert len(result.steps) == 9
    assert not any(step.notice or step.branched or step.surprise for step in result.steps)


def test_the_error_for_a_loop_names_the_option():
    result = polling("running", "act")
    assert result.status == "loop"
    assert "If status is meant to be called again and again, give it polls=True" in result.error


async def test_at_most_sixteen_reads_run_at_once():
    running = []

    async def look(number: int) -> int:
        running.append(number)
        await asyncio.sleep(0.01)
        most = len(running)
        running.remove(number)
        return most

    model = one_reply(*(Call("look", {"number": number}) for number in range(40)))
    result = await Agent(model, [tool(look, read_only=True)], "act").run("Go.")
    assert max(int(call.observation) for call in result.steps[0].calls) == 16
