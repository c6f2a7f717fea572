"""`forestep serve` before a loopback mock: the time that it adds to the first token, then 200 clients at once.

python perf/serve.py [FLAGS OF SERVE]

Each run makes one tool call and answers with a word that only its own client sent. It reads memory from /proc.
"""

import asyncio
import json
import os
import re
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from statistics import median, quantiles

import aiohttp
from aiohttp import web

CLIENTS = 200
REQUESTS = 10_000
TIMED_REQUESTS = 300
TOOLS = '''
from forestep import tool

@tool(read_only=True)
def shout(word: str) -> str:
    """Write a word in capitals."""
    return word.upper()
'''


def reply_to(messages: list[dict]) -> list[str]:
    """In pieces. "Say X" is answered at once, and "Shout X" after a call."""
    last = messages[-1]["content"]
    if found := re.search(r"Shout (\w+)", last):
        return ["Thought: I use the tool.\n", f'Action: shout({{"word": "{found[1]}"}})']
    word = re.search(r"(?:Say|Observation:) (\w+)", last)[1]
    return ["Thought: I have it.\n", f"Final Answer: The word is {word}", " and", " no", " other."]


async def complete(request: web.Request) -> web.StreamResponse:
    body = await request.json()
    pieces = reply_to(body["messages"])
    usage = {"prompt_tokens": 100, "completion_tokens": 10}
    if not body.get("stream"):
        message = {"role": "assistant", "content": "".join(pieces)}
        return web.json_response({"choices": [{"message": message, "finish_reason": "stop"}], "usage": usage})
    events = [{"choices": [{"index": 0, "delta": {"content": piece}}]} for piece in pieces]
    events.append({"choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}], "usage": usage})
    response = web.StreamResponse(headers={"content-type": "text/event-stream"})
    await response.prepare(request)
    for data in [*map(json.dumps, events), "[DONE]"]:
        await response.write(f"data: {data}\n\n".encode())
    return response


async def ask(session: aiohttp.ClientSession, url: str, question: str, *, stream: bool) -> tuple[str, float]:
    """The answer, and the milliseconds until its first word."""
    started = time.perf_counter()
    body = {"messages": [{"role": "user", "content": question}], "stream": stream}
    answer = ""
    first = 0.0
    async with session.post(f"{url}/chat/completions", json=body, raise_for_status=True) as response:
        if not stream:
            return (await response.json())["choices"][0]["message"]["content"], first
        async for line in response.content:
            if line.startswith(b"data: {"):
                answer += json.loads(line[6:])["choices"][0]["delta"].get("content", "")
                if not first and "The" in answer:
                    first = 1000 * (time.perf_counter() - started)
    return answer, first


async def first_token(session: aiohttp.ClientSession, mock: str, served: str) -> None:
    waits: dict[str, list[float]] = {mock: [], served: []}
    for _ in range(TIMED_REQUESTS):
        for url, times in waits.items():
            times.append((await ask(session, url, "Say hello", stream=True))[1])
    for label, times in zip(["the mock alone", "through Forestep"], waits.values(), strict=True):
        print(f"First token, {label}: median {median(times):.1f} ms, 95% {quantiles(times, n=20)[-1]:.1f} ms")


async def load(session: aiohttp.ClientSession, url: str, pid: int) -> bool:
    outcomes: Counter[str] = Counter()
    numbers = iter(range(REQUESTS))

    async def client() -> None:
        for number in numbers:
            try:
                answer, _ = await ask(session, url, f"Shout word{number}", stream=number % 2 == 0)
                outcomes["right" if answer == f"The word is WORD{number} and no other." else "wrong"] += 1
            except (aiohttp.ClientError, KeyError) as error:
                outcomes[f"lost to {error!s:.40}"] += 1
            if outcomes.total() % (REQUESTS // 5) == 0:
                print(f"After {outcomes.total():6,} requests: {megabytes(pid):.0f} MB", flush=True)

    started = time.perf_counter()
    await asyncio.gather(*(client() for _ in range(CLIENTS)))
    print(f"{dict(outcomes)}, {REQUESTS / (time.perf_counter() - started):.0f} requests a second")
    return outcomes["right"] == REQUESTS


def megabytes(pid: int) -> float:
    return int(re.search(r"VmRSS:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


async def main(folder: Path) -> bool:
    app = web.Application()
    app.router.add_post("/v1/chat/completions", complete)
    runner = web.AppRunner(app)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0, backlog=1024).start()
    mock = f"http://127.0.0.1:{runner.addresses[0][1]}/v1"
    (folder / "tools.py").write_text(TOOLS)
    (folder / "agent.yaml").write_text("model: openai:mock\nstrategy: react\ntool_calls: text\ntools: tools.py\n")
    command = [sys.executable, "-m", "forestep", "serve", "agent.yaml", "--port", "0", *sys.argv[1:]]
    server = await asyncio.create_subprocess_exec(
        *command, cwd=folder, stdout=asyncio.subprocess.PIPE, env=os.environ | {"OPENAI_BASE_URL": mock}
    )
    try:
        served = re.search(r"http://\S+/v1", (await server.stdout.readline()).decode())[0]
        async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:
            await first_token(session, mock, served)
            return await load(session, served, server.pid)
    finally:
        server.terminate()
        await server.wait()
        await runner.cleanup()


with tempfile.TemporaryDirectory() as temporary:
    sys.exit(0 if asyncio.run(main(Path(temporary))) else 1)
