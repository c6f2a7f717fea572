"""Under random kills, hang-ups, retries and decisions, each approved write runs once, and no other does.

Two server processes share one record. They stop at each moment that matters (see `tests/support/till.py`), and a seed
decides at which of those something goes wrong. The model pays again any bill that it is not shown to be paid.
"""

import asyncio
import json
import os
import random
import re
import signal
import sys
from collections import Counter, defaultdict
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

import httpx2
import openai
import pytest

pytestmark = pytest.mark.heavy

SEEDS = {"--approve": [*range(6), 12], "--allow-writes": [*range(4), 12, 43, 116]}
"""The high ones reach rarer cases. 12 has a later message at a pause, or a retry that does not say that it is one.
In 43 a server dies as it answers over MCP, and in 116 two messages in a row get no reply."""
MCP_HEADERS = {"accept": "application/json, text/event-stream"}
RISKS = {"inside a write": 0.35, "asking the model": 0.15, "after Sessions.mark_delivered": 0.3}
"""The probability of a request's mishap at a moment, where it is higher than at the rest."""
NEAR_A_WRITE = re.compile(r"write|save")
"""A write's start is saved before it runs, and its result after. A kill between the two leaves its outcome unknown."""


@dataclass
class Server:
    pid: int
    port: int


@dataclass
class Flight:
    """A request on its way, and the mishap that may befall it."""

    request: httpx2.Request
    server: Server
    mishap: str | None
    chance: random.Random
    reply: asyncio.Task | None = None
    has_begun: bool = False
    twins: list = field(default_factory=list)


class Network(httpx2.AsyncBaseTransport):
    """Sends each request to one of two servers, as a load balancer does, and brings about the mishaps."""

    def __init__(self, flag):
        self.servers = []
        self.seen = Counter()
        self.trial = None
        self._flag = flag
        self._flights = {}
        self._numbers = count()
        self._forking = asyncio.Lock()
        self._transport = httpx2.AsyncHTTPTransport(verify=False, limits=httpx2.Limits(max_keepalive_connections=0))

    @asynccontextmanager
    async def running(self, folder):
        async with await asyncio.start_server(self._at_moment, "127.0.0.1") as listener:
            command = [sys.executable, "-m", "tests.support.till", folder, str(listener.sockets[0].getsockname()[1])]
            pipes = {"stdin": asyncio.subprocess.PIPE, "stdout": asyncio.subprocess.PIPE}
            root = Path(__file__).parents[2]
            self._till = await asyncio.create_subprocess_exec(*command, cwd=root, start_new_session=True, **pipes)
            try:
                self.servers = [await self._fork(), await self._fork()]
                yield self
            finally:
                os.killpg(self._till.pid, signal.SIGKILL)
                await self._till.wait()

    async def _fork(self):
        self._till.stdin.write(f"{self._flag}\n".encode())
        announced = (await self._till.stdout.readuntil(b"Runs are recorded")).decode()
        await self._till.stdout.readline()
        return Server(int(announced.split()[0]), int(re.search(r":(\d+)/v1", announced)[1]))

    async def handle_async_request(self, request):
        async with self._forking:
            self.servers.reverse()  # So requests that are sent at once go to different servers.
            server = self.servers[0]
        chance = random.Random(self.trial.chance.random())
        can_say_retry = request.url.path != "/mcp" or "idempotency-key" in request.headers
        mishap = chance.choices(["kill", "hang-up", "twin"], [5, 4, can_say_retry])[0]
        flight = Flight(
            request, server, mishap if request.method != "GET" and self.trial.mishaps_left else None, chance
        )
        self.trial.log.append(f"{request.method} {request.url.path} {request.content.decode()} to {server.pid}")
        await asyncio.wait([self._send(flight)])
        await asyncio.gather(*flight.twins, return_exceptions=True)
        if flight.reply.cancelled():
            raise httpx2.ReadTimeout("The client hung up.")
        self.trial.log.append(f"  gave {flight.reply.exception() or flight.reply.result().text[-500:]!r}")
        return flight.reply.result()

    def _send(self, flight, **headers):
        number = str(next(self._numbers))
        self._flights[number] = flight
        asked = flight.request
        headers = {**asked.headers, **headers, "baggage": f"request={number}"}
        url = asked.url.copy_with(port=flight.server.port)
        flight.reply = asyncio.create_task(self._fetch(asked.method, url, headers=headers, content=asked.content))
        return flight.reply

    async def _fetch(self, *args, **options):
        response = await self._transport.handle_async_request(httpx2.Request(*args, **options))
        try:
            return httpx2.Response(response.status_code, headers=response.headers, content=await response.aread())
        finally:
            await response.aclose()

    async def _at_moment(self, reader, writer):
        try:
            if line := await reader.readline():
                number, moment, details = json.loads(line)
                flight = self._flights[number]
                self.trial.log.append(f"    {number} on {flight.server.pid}: {moment} {details}")
                if moment == "inside a write":
                    self.trial.note_write(*details)
                if moment == "asking the model":
                    self.trial.in_doubt.update(details)
                flight.has_begun |= moment == "after Sessions.begin"
                if flight.mishap and flight.chance.random() < RISKS.get(moment, 0.05) and not flight.reply.done():
                    await self._go_wrong(flight, moment)
        finally:
            writer.close()

    async def _go_wrong(self, flight, moment):
        if flight.mishap == "hang-up" and "mark_delivered" in moment:  # The reply has been sent.
            return
        if flight.mishap == "twin" and not flight.has_begun:  # No client gives up before its request is even noted.
            return
        mishap, flight.mishap = flight.mishap, None
        self.trial.log.append(f"    {mishap.upper()}")
        self.seen[mishap, moment] += 1
        self.trial.mishaps_left = max(0, self.trial.mishaps_left - 1)
        if mishap == "kill":
            async with self._forking:
                if flight.server in self.servers:
                    self.trial.kills.append(moment)
                    os.kill(flight.server.pid, signal.SIGKILL)
                    self.servers[self.servers.index(flight.server)] = await self._fork()
            return
        if mishap == "hang-up":
            self.trial.hang_ups += 1
            flight.reply.cancel()
            await asyncio.wait([flight.reply])
            for _ in range(2):  # The server has noticed by the time it has answered these.
                with suppress(httpx2.TransportError):
                    await self._fetch("GET", f"http://127.0.0.1:{flight.server.port}/health")
        else:  # A proxy gave up and kept that to itself, so the client's retry comes while the request still runs.
            (other,) = [server for server in self.servers if server is not flight.server]
            twin = Flight(flight.request, other, None, flight.chance)
            flight.twins.append(self._send(twin, **{"x-stainless-retry-count": "1"}))
        await asyncio.sleep(0.03)  # What the client does next overlaps with this moment.


class Trial:
    """One customer who wants some bills paid, and the operators who decide on that."""

    def __init__(self, seed, network, *, needs_approval):
        self.chance = chance = random.Random(f"{seed} {needs_approval}")
        self.log = []
        self.kills = []
        self.hang_ups = 0
        self.bills = [f"bill-{seed}-{number}" for number in range(chance.randint(1, 3))]
        self.allowed = set() if needs_approval else {(bill, 10) for bill in self.bills}
        """The writes that may begin now."""
        self.owed = set() if needs_approval else set(self.bills)
        """The bills whose approval nothing contradicted."""
        self.in_doubt = set()
        """The bills of which the model was told that nobody knows if they were paid."""
        self.unapproved = []
        self.mishaps_left = chance.randint(2, 5)
        self._seed = seed
        self._route = ["whole", "streamed", "openai", "mcp"][seed % 4]
        self._has_keys = chance.random() < 0.4
        self._metadata = {"customer": f"c{seed}"} | ({"session": f"s{seed}"} if chance.random() < 0.4 else {})
        self._request = f"Pay {' '.join(self.bills)}{chance.choice(['', ' together'])}."
        self._chat = []
        self._later_messages = 0 if self._route == "mcp" else chance.choice([0, 1, 3])
        self._http = httpx2.AsyncClient(transport=network, base_url="http://127.0.0.1", trust_env=False)

    def note_write(self, bill, amount):
        if (bill, amount) not in self.allowed:
            self.unapproved.append((bill, amount))

    async def run(self):
        """Go on until the customer's last message has an outcome, and return the text of that."""
        if self._route != "mcp" and self.chance.random() < 0.5:
            await self._say(f"Pay nothing yet, I am customer {self._seed}.")
        text, pause = await self._say(self._request)
        while pause or self._later_messages:
            if pause and not self._writes_again(0.2):
                text, pause = await self._settle(pause)
                continue
            self._later_messages -= not pause
            stale = pause
            text, pause = await self._say(self._request)
            if stale:
                await self._decide(stale, "approve", {})
        return text

    def _writes_again(self, probability):
        """Decide whether the customer now sends a later message."""
        does = self._later_messages > 0 and self.chance.random() < probability
        self._later_messages -= does
        return does

    async def _say(self, message):
        """Send a message until a reply comes, by retries or by later messages. Return its text and its pause."""
        self._chat.append({"role": "user", "content": message})
        while True:
            headers = {"idempotency-key": f"{self._seed}-{len(self._chat)}"} if self._has_keys else {}
            try:
                text, fields = await self._ask(headers)
            except (httpx2.TransportError, openai.APIConnectionError):
                if self._writes_again(0.7):
                    self._chat.append({"role": "user", "content": message})
                continue
            self._chat.append({"role": "assistant", "content": text})
            return text, fields["pause"]

    async def _ask(self, headers):
        body = {"model": "app", "messages": self._chat, "metadata": self._metadata}
        if self._route == "mcp":
            params = {"name": "ask", "arguments": {"question": self._request}}
            body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
            response = await self._http.post("/mcp", json=body, headers=headers | MCP_HEADERS)
            fields = response.json()["result"]["structuredContent"]
            return fields["answer"], fields
        if self._route == "openai":
            client = openai.AsyncOpenAI(base_url="http://127.0.0.1/v1", api_key="none", http_client=self._http)
            return read_completion((await client.chat.completions.create(**body, extra_headers=headers)).model_dump())
        body["stream"] = self._route == "streamed"
        response = await self._http.post("/v1/chat/completions", json=body, headers=headers)
        if not body["stream"]:
            return read_completion(response.json())
        chunks = [json.loads(data) for data in re.findall("data: ({.*)", response.text)]
        return "".join(chunk["choices"][0]["delta"].get("content", "") for chunk in chunks), chunks[-1]["forestep"]

    async def _settle(self, pause):
        """Decide a pause until an operator has a reply, and then once more. Return where its run then stands."""
        verdicts = defaultdict(set)
        self.mishaps_left = max(self.mishaps_left, 1)

        def draw(*, after_crash=False):
            kind = self.chance.choices(["approve", "refuse", "delete"], [6, 1, 1])[0]
            exceptions = {}
            for call in pause["pending"]:
                verdict = kind == "approve"
                if kind != "delete" and self.chance.random() < 0.4:
                    correction = {"amount": self.chance.randint(1, 9)}
                    verdict = exceptions[call["id"]] = self.chance.choice([correction, not verdict])
                bill = call["args"]["bill"]
                verdicts[bill].add(bool(verdict))
                if verdict:
                    self.allowed.add((bill, call["args"]["amount"] if verdict is True else verdict["amount"]))
                elif after_crash:
                    self.allowed = {write for write in self.allowed if write[0] != bill}
            return kind, exceptions

        decisions = [draw() for _ in range(self.chance.choice([1, 1, 2]))]
        at_once = len(decisions) > 1
        hang_ups = self.hang_ups
        while not all(await asyncio.gather(*(self._decide(pause, *decision) for decision in decisions))):
            if self.chance.random() < 0.4:  # A decision goes on without its operator, but not without its server.
                decisions = [draw(after_crash=not at_once and self.hang_ups == hang_ups)]
        if all(len(each) == 1 for each in verdicts.values()):
            self.owed.update(bill for bill, each in verdicts.items() if True in each)
        self.allowed.clear()
        if self.chance.random() < 0.5:
            await self._decide(pause, "approve", {})
        text, fields = read_completion((await self._get(f"/v1/pauses/{pause['id']}")).json())
        assert not fields["pause"] or fields["pause"]["pending"], "A decision was answered, and its run is unfinished."
        return text, fields["pause"]

    async def _decide(self, pause, kind, exceptions):
        """Send a decision, and return whether a reply came."""
        address = f"/v1/pauses/{pause['id']}"
        try:
            if kind == "delete":
                response = await self._http.delete(address)
            else:
                response = await self._http.post(f"{address}/{kind}", json={"calls": exceptions})
        except httpx2.TransportError:
            return False
        assert response.status_code in (200, 409), response.text
        return True

    async def _get(self, address):
        while True:
            with suppress(httpx2.TransportError):
                return await self._http.get(address)

    def check(self, answer, ledger):
        """Hold the ledger, and what the customer was told, against the invariants."""
        lines = [line.split() for line in ledger.splitlines()]
        begun = Counter(bill for mark, bill, _ in lines if mark == "begun" and bill in self.bills)
        ended = Counter(bill for mark, bill, _ in lines if mark == "ended" and bill in self.bills)
        assert max(begun.values(), default=0) <= 1, f"A write ran twice: {begun}"
        assert not self.unapproved, f"A write ran that was not approved like that: {self.unapproved}"
        assert len(begun - ended) == self.kills.count("inside a write"), "A write was left half done, with no kill."
        lost = self.owed - set(ended)
        assert lost <= self.in_doubt, f"Approved, and never run: {lost - self.in_doubt}"
        assert len(self.in_doubt) <= len(list(filter(NEAR_A_WRITE.search, self.kills))), "In doubt, with no kill near."
        for bill, outcome in json.loads(answer if answer.startswith("{") else "{}").items():
            if outcome != "held":
                assert (outcome == "paid") == (bill in ended), f"The model was told that {bill} is {outcome}."


def read_completion(body):
    assert "choices" in body, body
    return body["choices"][0]["message"]["content"], body["forestep"]


async def run_trial(seed, network, folder, *, needs_approval):
    network.trial = trial = Trial(seed, network, needs_approval=needs_approval)
    try:
        async with asyncio.timeout(120):
            answer = await trial.run()
        trial.check(answer, (folder / "ledger").read_text())
    except Exception as error:
        error.add_note("\n".join([f"Seed {seed}:", *trial.log]))
        raise


@pytest.mark.parametrize("flag", SEEDS)
async def test_each_approved_write_runs_once_and_no_other_does(flag, tmp_path, monkeypatch):
    monkeypatch.setattr("openai._base_client.INITIAL_RETRY_DELAY", 0.001)
    (tmp_path / "ledger").touch()
    async with Network(flag).running(tmp_path) as network:
        for seed in SEEDS[flag]:
            await run_trial(seed, network, tmp_path, needs_approval=flag == "--approve")
    assert {mishap for mishap, _ in network.seen} >= {"kill", "hang-up"}
