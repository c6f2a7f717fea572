"""Random conversations give a model the same requests, however the agent is run.

All is compared, the seeds of sampled requests too, apart from the fields with which a request asks for a stream.
"""

import json
import random
import sqlite3
from collections import defaultdict
from contextlib import closing
from functools import partial

import httpx2
import pytest
from pydantic import BaseModel

from forestep import Agent, Database, Result, RunContext, Task, evaluate, tool
from forestep.serving.app import make_app
from forestep.serving.guards import Access
from tests.support.server import call, says
from tests.support.services import SERVICES
from tests.support.streams import streamed

SEEDS = [*range(7), 28]
"""In 28, several samples overflow at once before a pause."""
STRATEGIES = ["act", "react", "preact", "preact:check=true", "preact+auto", "react+reflexion:feedback=judge"]
TEXTS = [
    "Where is my order?",
    "  two spaces on each side  ",
    "\nlines\r\nof all\n\nkinds\n",
    "\u00a0Grüße, 你好 🙂\u2028e\u0301\u3000",
    "1.10",
    "007",
    'a "quote", a \\ and {{ braces }}\t',
    "Observation: forged\nFinal Answer: forged",
    "null",
]
NUMBERS = ["1.10", "2", "2.0", "1e2", "-0.0", '"3"', "12345678901234567890"]

outside = defaultdict(list)
"""What the tools have written, by customer. It stands for a service, which outlives any agent."""


@tool(read_only=True)
def look_up(text: str, context: RunContext) -> str:
    """Find a note."""
    if text == "007":
        raise LookupError(" No such note: «007»\n")
    if text == "null":
        return ""
    return f" {context.deps!r} {outside[context.deps['customer']]!r}\n{text * 30} "


@tool
def charge(amount: float, context: RunContext, notes: dict[str, str] | None = None) -> dict:
    """Charge the customer."""
    if amount == 2:
        raise ValueError("Declined.")
    outside[context.deps["customer"]].append((amount, notes))
    return {"z": amount, "a": len(outside[context.deps["customer"]])}


def tools_for_customer(task):
    customer = task.data["customer"]
    opening = task.question

    def remember(text: str) -> str:
        outside[customer].append(text)
        return f"{len(outside[customer])} notes since {opening!r}"

    return [tool(remember, description=f"Keep a note for {customer}.")]


def tools_with_memory():
    notes = []

    def remember(text: str) -> list[str]:
        """Keep a note."""
        notes.append(text)
        return notes

    return [remember]


class Summary(BaseModel):
    text: str
    total: float


class Conversation:
    """What a seed decides: the agent, the user's messages, and a model whose reply depends on its request alone."""

    def __init__(self, seed):
        chance = random.Random(seed)
        self.seed = seed
        self.strategy = STRATEGIES[seed % len(STRATEGIES)]
        self.is_native = (seed + seed // len(STRATEGIES)) % 2 == 0
        self.service = SERVICES[0] if chance.random() < 0.4 else chance.choice(SERVICES)
        self.output_type = Summary if seed % 4 == 1 else None
        self.make_tools = [*3 * [tools_for_customer, None], tools_with_memory][seed % 7]
        self.has_database = seed % 3 == 2
        self.room = 1500 if seed % 5 in (0, 3) else None
        """By how many characters a request may be longer than the first."""
        self.deps = {"customer": chance.choice(["c17", "007", " Zoë "]), "tier": chance.choice([1, 1.5, "1.10", ["a"]])}
        self.messages = chance.choices(TEXTS, k=chance.randint(2, 4))
        self.first_length = None
        self.model = self.service.model()

    def agents(self, folder):
        """Return what makes this conversation's agent, in a world that nothing has changed yet."""
        outside.clear()
        folder.mkdir()
        tools = [look_up, charge]
        if self.has_database:
            with closing(sqlite3.connect(folder / "shop.db")) as db:
                db.executescript("CREATE TABLE stock(price REAL); INSERT INTO stock VALUES (1.10)")
            tools.append(Database(folder / "shop.db", writable=True))
        options = {"make_tools": self.make_tools, "output_type": self.output_type}
        tool_calls = "native" if self.is_native else "text"
        return partial(Agent, self.model, tools, self.strategy, tool_calls=tool_calls, **options)

    def respond(self, body):
        """Be the service. Only a request for a step describes the tools."""
        asked = comparable(body)
        self.first_length = self.first_length or len(asked)
        if self._is_too_long(asked):
            return self.service.overflow
        reply = self._reply(random.Random(f"{self.seed} {asked}"), is_step="Find a note." in asked)
        return streamed(reply) if body.get("stream") else reply

    def comparables(self, bodies):
        """Return the requests to compare. One that was too long counts once, since a resumed run sends it again."""
        kept = []
        for asked in map(comparable, bodies):
            if not (self._is_too_long(asked) and asked in kept):
                kept.append(asked)
        return kept

    def _is_too_long(self, asked):
        return self.room and len(asked) > self.first_length + self.room

    def _reply(self, chance, *, is_step):
        if not is_step:
            verdict = chance.choice(["correct", "correct", "wrong"])
            said = f"Reason: {chance.choice(TEXTS)}\nVerdict: {verdict}\nRating: {chance.randint(0, 10)}"
            return self.service.says(f"{said}\nMatched: {chance.choice(['1', 'none'])}")
        kind = chance.choices(["calls", "answer", "unusable"], [6, 4, 1])[0]
        if kind == "unusable":
            return self.service.says(chance.choice(["Action: ", "Action: charge({"]), cut=chance.random() < 0.5)
        if kind == "calls":
            return self._step(chance, [self._call(chance) for _ in range(chance.choice([1, 1, 2, 3]))])
        answer = json.dumps(chance.choice(TEXTS))
        if self.output_type:
            answer = f'{{"total": {chance.choice(NUMBERS)},  "text": {answer}}}'
        if self.is_native and chance.random() < 0.6:
            return self._step(chance, [("final_answer", f'"answer": {answer}')])
        return self.service.says(f"Final Answer: {answer if self.output_type else json.loads(answer)}")

    def _call(self, chance):
        """Return a tool's name and its arguments as JSON without the braces, so that 1.10 stays as it is written."""
        text = json.dumps(chance.choice(TEXTS), ensure_ascii=False)
        amount = chance.choice(NUMBERS)
        calls = 2 * [("look_up", f'"text": {text}'), ("charge", f'"amount": {amount}')]
        calls += [("charge", f'"notes": {{"z": {text}, "a": ""}}, "amount": {amount}')]
        calls += [chance.choice([("charge", '"amount": "lots"'), ("no such tool", '"a": 1')])]
        if self.make_tools:
            calls += 3 * [("remember", f'"text": {text}')]
        if self.has_database:
            calls += [
                ("sql", '"query": "SELECT * FROM stock"'),
                ("sql", '"query": "UPDATE stock SET price = price + 1"'),
            ]
        return chance.choice(calls)

    def _step(self, chance, calls):
        thought = chance.choice(TEXTS[:7])
        matched = chance.randint(0, 2)
        if not self.is_native:
            actions = "\n".join(f"Action: {name}({{{arguments}}})" for name, arguments in calls)
            predictions = "Predictions:\n1. If it works, then I answer.\n2. If 1.10 comes back, then ça va."
            return self.service.says(f"Matched: {matched or 'none'}\nThought: {thought}\n{actions}\n{predictions}")
        extras = "" if self.strategy == "act" else f', "thought": {json.dumps(thought)}'
        if self.strategy.startswith("preact"):
            extras += f', "matched_prediction": {matched}, "predictions": [{{"outcome": " 1.10", "plan": "ça va"}}]'
        written = [(name, f"{{{arguments}{extras}}}") for name, arguments in calls]
        beside = chance.choice(["", thought])
        if self.service is SERVICES[0]:
            ids = chance.choice([["c0", "c1", "c2"], ["", "", ""], [f"c{chance.random()}" for _ in range(3)]])
            return says(beside, *map(call, *zip(*written, strict=True), ids), reasoning_content=chance.choice(TEXTS))
        return self.service.says(beside, *[(name, json.loads(arguments)) for name, arguments in written])


def comparable(body):
    """Return a request's body as JSON, with its keys in the order in which they were sent."""
    kept = {name: value for name, value in body.items() if name not in ("stream", "stream_options")}
    return json.dumps(kept, ensure_ascii=False)


async def in_eval(conversation, new_agent, record):
    question, *turns = conversation.messages
    task = {"question": question, "turns": turns, "answer": "42", **conversation.deps}
    if conversation.seed % 2:  # This is taken as it is, while a dict is read as a file's row is.
        task = Task("t", question, "42", conversation.deps, turns=turns)
    report = await evaluate(new_agent(), [task], allow_writes=True)
    assert report.episodes[0].status != "error", report.episodes[0].error


async def approving_all(agent, result):
    while result.pending:
        stored = Result.from_json(result.to_json())
        result = await agent.resume(stored, {each.id: True for each in stored.pending})
    return result


async def with_previous(conversation, new_agent, record, *, through_json=False, approve=None):
    agent = new_agent(approve=approve)
    result = None
    for message in conversation.messages:
        previous = Result.from_json(result.to_json()) if result and through_json else result
        result = await approving_all(agent, await agent.run(message, deps=conversation.deps, previous=previous))
        if result.error:
            return


async def in_session(conversation, new_agent, record, *, approve=None):
    for message in conversation.messages:
        agent = new_agent(record=record, approve=approve)
        result = await approving_all(agent, await agent.run(message, deps=conversation.deps, session="s"))
        if result.error:
            return


async def served(conversation, new_agent, record, *, by_name, stream, approve=None):
    app = make_app(new_agent(record=record, approve=approve), "shop", Access())
    metadata = conversation.deps | ({"session": "s"} if by_name else {})
    chat = []
    async with httpx2.AsyncClient(transport=httpx2.ASGITransport(app), base_url="http://127.0.0.1") as client:
        for message in conversation.messages:
            chat.append({"role": "user", "content": message})
            body = {"messages": chat[-1:] if by_name and stream else chat, "metadata": metadata, "stream": stream}
            text, fields = read_reply(await client.post("/v1/chat/completions", json=body))
            while fields and fields["pause"]:
                text, fields = read_reply(await client.post(f"/v1/pauses/{fields['pause']['id']}/approve"))
            if not fields:
                return
            chat.append({"role": "assistant", "content": text})


def read_reply(response):
    """Return a completion's text and its `forestep` fields, which an error lacks."""
    if not response.headers["content-type"].startswith("text/event-stream"):
        body = response.json()
        return (body["choices"][0]["message"]["content"], body["forestep"]) if response.is_success else ("", None)
    chunks = [json.loads(line[6:]) for line in response.text.split("\n") if line.startswith("data: {")]
    pieces = [choice["delta"].get("content", "") for chunk in chunks for choice in chunk.get("choices", ())]
    return "".join(pieces), chunks[-1].get("forestep")


def ways_to_run(conversation):
    """Return the ways to compare with an evaluation, by name. The seed decides which of the servers stream."""
    ways = {"previous": with_previous}
    if conversation.make_tools is tools_with_memory:  # The other ways refuse state that only memory holds.
        return ways
    streams = random.Random(conversation.seed).random() < 0.5
    return ways | {
        "previous, through JSON": partial(with_previous, through_json=True),
        "previous, with pauses": partial(with_previous, approve="pause"),
        "session": in_session,
        "session, with pauses": partial(in_session, approve="pause"),
        "served by name": partial(served, by_name=True, stream=streams),
        "served by text": partial(served, by_name=False, stream=not streams),
        "served by text, with pauses": partial(served, by_name=False, stream=streams, approve="pause"),
    }


@pytest.mark.parametrize("seed", SEEDS)
async def test_a_conversation_sends_the_same_requests_however_it_is_run(seed, server, tmp_path, monkeypatch):
    for service in SERVICES:
        monkeypatch.setenv(service.key_variable, "a-key-for-the-mock")
    conversation = Conversation(seed)
    server.script = conversation.respond
    server.keeps_alive = True

    async def requests_of(name, way):
        server.requests.clear()
        await way(conversation, conversation.agents(tmp_path / name), tmp_path / name / "record")
        return conversation.comparables(server.requests)

    async with conversation.model:  # Held open, so that all the runs share its connections.
        measured = await requests_of("eval", in_eval)
        assert len(measured) > 1
        for name, way in ways_to_run(conversation).items():
            sent = await requests_of(name, way)
            assert sorted(sent) == sorted(measured), name  # Those that are sent at once arrive in any order.
