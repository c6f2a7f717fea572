"""Client CPU for the same tool-calling episodes on a loopback mock, in Forestep and in other agent libraries.

python3 -m venv /tmp/peers
/tmp/peers/bin/pip install 'smolagents[openai]' 'pydantic-ai-slim[openai]' langchain langchain-openai
python perf/clients.py /tmp/peers/bin/python
"""

import asyncio
import json
import os
import re
import sys
from pathlib import Path
from statistics import median

from aiohttp import web

PEERS = ("smolagents", "pydantic_ai", "langchain")
WORKLOADS = {"1 episode of 100 steps": (1, 100), "200 episodes of 10 steps, at once": (200, 10)}
ROUNDS = 3
NO_TELEMETRY = {
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_HUB_OFFLINE": "1",
    "LANGSMITH_TRACING": "false",
    "LANGCHAIN_TRACING_V2": "false",
    "OTEL_SDK_DISABLED": "true",
}


async def complete(request: web.Request) -> web.Response:
    """Calls `advance` until the count reaches the goal, then finishes in whichever way the client offers."""
    text = await request.text()
    count, goal = (max(map(int, re.findall(rf"{name}=(\d+);", text))) for name in ("count", "goal"))
    message = {"role": "assistant", "content": "done"}
    if count < goal or '"final_answer"' in text:
        name, arguments = ("advance", {"count": count}) if count < goal else ("final_answer", {"answer": "done"})
        call = {
            "id": f"call_{count}",
            "type": "function",
            "function": {"name": name, "arguments": json.dumps(arguments)},
        }
        message = {"role": "assistant", "content": None, "tool_calls": [call]}
    choice = {"index": 0, "message": message, "finish_reason": "stop" if message["content"] else "tool_calls"}
    usage = {"prompt_tokens": len(text) // 4, "completion_tokens": 9, "total_tokens": len(text) // 4 + 9}
    head = {"id": f"reply_{count}", "object": "chat.completion", "created": 1, "model": "mock"}
    return web.json_response(head | {"choices": [choice], "usage": usage})


async def measure(python: str, library: str, url: str, episodes: int, steps: int) -> dict:
    command = [python, Path(__file__).with_name("client_episodes.py"), library, url, str(episodes), str(steps)]
    client = await asyncio.create_subprocess_exec(
        *command, stdout=asyncio.subprocess.PIPE, env=os.environ | NO_TELEMETRY
    )
    output, _ = await client.communicate()
    if client.returncode:
        raise SystemExit(f"{library} failed.")
    return json.loads(output.splitlines()[-1])


async def main(peers_python: str, rounds: str = str(ROUNDS)) -> bool:
    app = web.Application(client_max_size=10**8)
    app.router.add_post("/v1/chat/completions", complete)
    await (runner := web.AppRunner(app)).setup()
    await web.TCPSite(runner, "127.0.0.1", 0, backlog=1024).start()
    url, missed = f"http://127.0.0.1:{runner.addresses[0][1]}/v1", False
    for name, size in WORKLOADS.items():
        print(f"{name}: ms of client CPU a step, median of {rounds}")
        spent = {}
        for library in ("forestep", *PEERS):
            python = peers_python if library in PEERS else sys.executable
            runs = [await measure(python, library, url, *size) for _ in range(int(rounds))]
            spent[library] = median(run["ms_a_step"] for run in runs)
            print(f"  {library + ' ' + runs[0]['version']:24} {spent[library]:6.2f}", flush=True)
        ratio = spent["forestep"] / min(spent[peer] for peer in PEERS)
        print(f"  Forestep against the best peer: {ratio:.2f}{'   TARGET MISSED' * (ratio > 1 / 2)}")
        missed |= ratio > 1 / 2
    await runner.cleanup()
    return missed


sys.exit(asyncio.run(main(*sys.argv[1:])))
