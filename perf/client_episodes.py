"""One library's side of `clients.py`: the same tool and task, in that library's usual way, after a warm-up."""

import asyncio
import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version

library, url, episodes, steps = sys.argv[1], sys.argv[2], int(sys.argv[3]), int(sys.argv[4])
calls = []


def advance(count: int) -> str:
    """Count one further.

    Args:
        count: The count so far.
    """
    calls.append(count)
    return f"count={count + 1};"


def forestep():
    from forestep import Agent, load_model

    agent = Agent(load_model("openai:mock", base_url=url), [advance], "preact", max_steps=steps + 1)

    async def run(task):
        return (await agent.run(task)).answer

    return run


def smolagents():
    from smolagents import OpenAIServerModel, ToolCallingAgent, tool

    model, tools, pool = OpenAIServerModel("mock", url, "none"), [tool(advance)], ThreadPoolExecutor(episodes)

    def run(task):  # It is not async, and an agent holds one run's memory.
        return ToolCallingAgent(tools, model, max_steps=steps + 1, verbosity_level=-1).run(task)

    return lambda task: asyncio.wrap_future(pool.submit(run, task))


def pydantic_ai():
    from pydantic_ai import Agent, UsageLimits
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    agent = Agent(OpenAIChatModel("mock", provider=OpenAIProvider(base_url=url, api_key="none")), tools=[advance])

    async def run(task):
        return (await agent.run(task, usage_limits=UsageLimits(request_limit=steps + 1))).output

    return run


def langchain():
    from langchain.agents import create_agent
    from langchain_openai import ChatOpenAI

    agent = create_agent(ChatOpenAI(model="mock", base_url=url, api_key="none"), [advance])

    async def run(task):
        state = await agent.ainvoke({"messages": [("user", task)]}, {"recursion_limit": 2 * steps + 10})
        return state["messages"][-1].content

    return run


async def main():
    run = globals()[library]()
    await run("count=0; goal=2;")
    calls.clear()
    started = time.process_time()
    answers = await asyncio.gather(*(run(f"count=0; goal={steps};") for _ in range(episodes)))
    seconds = time.process_time() - started
    if sorted(calls) != sorted([*range(steps)] * episodes) or set(answers) != {"done"}:
        raise SystemExit(f"{library} made {len(calls)} calls, and answered {set(answers)}.")
    release = version(library.replace("pydantic_ai", "pydantic-ai-slim"))
    print(json.dumps({"ms_a_step": 1000 * seconds / len(calls), "version": release}))


asyncio.run(main())
