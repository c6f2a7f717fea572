"""`forestep serve` before a loopback mock: its first token, 200 clients in sessions, and finding a session among many.

python perf/serve.py [--clients N] [--sessions N] [--stored N] [FLAGS OF SERVE]

In each turn the agent draws a code with a tool, which makes it from the client's `deps`, and answers with a checksum of
all the session's codes. No message holds a code, and all clients send the same questions. So an answer is right only
if the server gave the model every earlier result of that session, and no other. It reads memory from /proc.
"""

import argparse
import asyncio
import json
import os
import random
import re
import sys
import tempfile
import time
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import median, quantiles

import aiohttp
from aiohttp import web

from forestep import Agent, Call, ScriptedModel
from forestep.agent.identity import identify
from forestep.core.text import digest
from forestep.runs.sessions import Sessions, Turn, owner_of

TURNS = 5
TIMED_REQUESTS = 300
FEW_STORED = 1_000
MOST_GROWTH = 1.1
"""Of the server's memory, from the end of each client's first session to the end of its last."""
MOST_SLOWING = 1.5
"""Of a lookup. One that read the whole store would take 100 times as long."""
TOOLS = '''
from forestep import RunContext, tool
from forestep.core.text import digest

@tool(read_only=True)
def draw(context: RunContext, label: str) -> str:
    """Draw a code."""
    return "code-" + digest(context.deps["customer"], label)
'''


def reply_to(messages: list[dict]) -> list[str]:
    """Return the model's reply in pieces. "Draw X" leads to a call, and anything else to the checksum."""
    if found := re.search(r"Draw (\S+)", messages[-1]["content"]):
        return ["Thought: I use the tool.\n", f'Action: draw({{"label": "{found[1]}"}})']
    codes = [code for message in messages for code in re.findall(r"code-(\w+)", message["content"])]
    return ["Thought: I have it.\n", f"Final Answer: The checksum is {digest(codes)}", " and", " no", " other."]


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


async def ask(http: aiohttp.ClientSession, url: str, body: dict) -> tuple[str, float]:
    """Return the answer, and if it is streamed, the milliseconds until its first word."""
    started = time.perf_counter()
    answer = ""
    first = 0.0
    async with http.post(f"{url}/chat/completions", json=body, raise_for_status=True) as response:
        if not body["stream"]:
            return (await response.json())["choices"][0]["message"]["content"], first
        async for line in response.content:
            if line.startswith(b"data: {"):
                answer += json.loads(line[6:])["choices"][0]["delta"].get("content", "")
                if not first and "The" in answer:
                    first = 1000 * (time.perf_counter() - started)
    return answer, first


async def first_token(http: aiohttp.ClientSession, mock: str, served: str) -> None:
    waits: dict[str, list[float]] = {mock: [], served: []}
    body = {"messages": [{"role": "user", "content": "Hello."}], "stream": True}
    for _ in range(TIMED_REQUESTS):
        for url, times in waits.items():
            times.append((await ask(http, url, body))[1])
    for label, times in zip(["the mock alone", "through Forestep"], waits.values(), strict=True):
        print(f"First token, {label}: median {median(times):.1f} ms, 95% {quantiles(times, n=20)[-1]:.1f} ms")


@dataclass
class Conversation:
    """A client's side of one session. With a `name` it sends only its new message, and without one the whole chat."""

    customer: str
    name: str | None
    streams: bool
    messages: list[dict] = field(default_factory=list)
    codes: list[str] = field(default_factory=list)

    async def take_turn(self, http: aiohttp.ClientSession, url: str, label: str) -> str:
        """Ask for a code, and say whether the answer was right, wrong or lost."""
        self.messages.append({"role": "user", "content": f"Draw {label}"})
        self.codes.append(digest(self.customer, label))
        body = {"messages": self.messages, "metadata": {"customer": self.customer}, "stream": self.streams}
        if self.name:
            body["messages"] = self.messages[-1:]
            body["metadata"]["session"] = self.name
        try:
            answer, _ = await ask(http, url, body)
        except (aiohttp.ClientError, KeyError) as error:
            return f"lost to {error!s:.40}"
        self.messages.append({"role": "assistant", "content": answer})
        return "right" if answer == f"The checksum is {digest(self.codes)} and no other." else "wrong"


async def control(http: aiohttp.ClientSession, url: str) -> bool:
    """Show that the text alone is not enough: the server cannot know a chat whose history was edited."""
    conversation = Conversation("control", None, streams=False)
    known = await conversation.take_turn(http, url, "first")
    conversation.messages[0]["content"] += " please"
    unknown = await conversation.take_turn(http, url, "second")
    print(f"Control: a first turn is {known}, and a second that follows an edited history is {unknown}")
    return (known, unknown) == ("right", "wrong")


async def load(http: aiohttp.ClientSession, url: str, pid: int, clients: int, sessions: int) -> bool:
    outcomes: dict[str, Counter[str]] = {}
    memory = []

    async def client(number: int) -> None:
        is_named = number % 2 == 0
        streams = number % 4 < 2
        kind = f"{'By name' if is_named else 'By text'}, {'streamed' if streams else 'whole'}"
        counts = outcomes.setdefault(kind, Counter())
        for session in range(sessions):
            conversation = Conversation(f"c{number}", f"c{number}-{session}" if is_named else None, streams)
            for turn in range(TURNS):
                counts[await conversation.take_turn(http, url, f"{session}.{turn}")] += 1
                done = sum(each.total() for each in outcomes.values())
                if done % (clients * TURNS) == 0:
                    memory.append(megabytes(pid))
                    print(f"After {done:6,} requests: {memory[-1]:.0f} MB", flush=True)

    started = time.perf_counter()
    await asyncio.gather(*map(client, range(clients)))
    seconds = time.perf_counter() - started
    for kind, counts in outcomes.items():
        print(f"{kind}: {dict(counts)}")
    requests = clients * sessions * TURNS
    right = sum(counts["right"] for counts in outcomes.values())
    print(f"{clients} clients, {clients * sessions:,} sessions of {TURNS} turns: {right:,} of {requests:,} right")
    print(f"{requests / seconds:.0f} requests a second, and memory grew {memory[-1] / memory[0]:.2f} times")
    return right == requests and memory[-1] <= MOST_GROWTH * memory[0]


def megabytes(pid: int) -> float:
    return int(re.search(r"VmRSS:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


async def serving(folder: Path, clients: int, sessions: int, flags: list[str]) -> bool:
    app = web.Application()
    app.router.add_post("/v1/chat/completions", complete)
    runner = web.AppRunner(app)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0, backlog=1024).start()
    mock = f"http://127.0.0.1:{runner.addresses[0][1]}/v1"
    (folder / "tools.py").write_text(TOOLS)
    (folder / "agent.yaml").write_text("model: openai:mock\nstrategy: react\ntool_calls: text\ntools: tools.py\n")
    command = [sys.executable, "-m", "forestep", "serve", "agent.yaml", "--port", "0", *flags]
    server = await asyncio.create_subprocess_exec(
        *command, cwd=folder, stdout=asyncio.subprocess.PIPE, env=os.environ | {"OPENAI_BASE_URL": mock}
    )
    try:
        served = re.search(r"http://\S+/v1", (await server.stdout.readline()).decode())[0]
        async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as http:
            await first_token(http, mock, served)
            return all([await control(http, served), await load(http, served, server.pid, clients, sessions)])
    finally:
        server.terminate()
        await server.wait()
        await runner.cleanup()


def filled(folder: Path, count: int) -> Sessions:
    """Return a store of one-turn sessions, each saved as the server saves it."""

    def draw() -> str:
        return "code"

    agent = Agent(ScriptedModel([Call("draw", {}), "Final Answer: Done."]), [draw], "act")
    identity = identify(agent.resolved)
    result = agent.run_sync("Draw one.")
    store = Sessions(folder)
    for number in range(count):
        result = replace(result, id=f"{number:031x}", session=digest("name", number))
        turn = Turn(result.id, result.session, owner_of({"customer": number}), digest("request", number))
        store.begin(turn, identity)
        store.save(result, acted=False)
        store.note_chat(digest("text", number), result)
    return store


def find(store: Sessions, number: int, *, by_text: bool) -> float:
    """Make the queries with which the server finds a request's session, and return the microseconds that they took."""
    name = digest("name", number)
    text = digest("text", number)
    request = digest("next request", number)
    started = time.perf_counter()
    assert store.undelivered(request) is None
    if by_text:
        assert store.acted_on(request, text) is None
        name = store.continue_chat(text).session
        assert store.with_request(request) is None
    store.require_owner(name, {"customer": number})
    assert store.result(store.latest(name).run).id == f"{number:031x}"
    return 1e6 * (time.perf_counter() - started)


def lookups(folder: Path, many: int) -> bool:
    """Time the same number of lookups in a small store and a large one, in turn, so that both meet the same noise."""
    stores = [filled(folder / "few", FEW_STORED), filled(folder / "many", many)]
    ratios = []
    for label, by_text in [("name", False), ("chat text", True)]:
        samples = [random.Random(label).sample(range(count), FEW_STORED) for count in (FEW_STORED, many)]
        times: list[list[float]] = [[], []]
        for numbers in zip(*samples, strict=True):
            for store, number, taken in zip(stores, numbers, times, strict=True):
                taken.append(find(store, number, by_text=by_text))
        among_few, among_many = map(median, times)
        ratios.append(among_many / among_few)
        print(
            f"Finding a session by {label}, median of {FEW_STORED:,}: {among_few:.0f} microseconds among "
            f"{FEW_STORED:,}, {among_many:.0f} among {many:,}, ratio {ratios[-1]:.2f}"
        )
    return max(ratios) <= MOST_SLOWING


def main() -> bool:
    parser = argparse.ArgumentParser(allow_abbrev=False)
    parser.add_argument("--clients", type=int, default=200)
    parser.add_argument("--sessions", type=int, default=6, help="for each client, one after another")
    parser.add_argument("--stored", type=int, default=100_000, help=f"in the large store; at least {FEW_STORED}")
    options, flags = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        holds = asyncio.run(serving(folder, options.clients, options.sessions, flags))
        return lookups(folder, options.stored) and holds


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
