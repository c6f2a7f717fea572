import asyncio
import socket
import threading
import time
import urllib.request

import httpx2
import pytest
import requests

from forestep import Agent, Call, Result, tool
from forestep.core.secrets import keep_secret
from tests.search.test_auto import scripted
from tests.support.server import Response


class Cellar:
    def __init__(self):
        self.done = []
        self.begun = asyncio.Event()

    async def move(self, count: int, to: str = "shop") -> str:
        """Move crates."""
        self.done.append("taken")
        self.begun.set()
        await asyncio.sleep(0.2)
        self.done.append("put down")
        return "moved"


MOVE = Call("move", {"count": 3})


async def test_a_cancelled_run_finishes_its_write_begins_no_other_and_remembers(tmp_path):
    cellar = Cellar()
    model = scripted([MOVE, Call("move", {"count": 4})], native_tools=True)
    agent = Agent(model, [cellar.move], "act", record=tmp_path)
    running = asyncio.ensure_future(agent.run("Go.", session="one"))
    await cellar.begun.wait()
    for _ in range(3):
        running.cancel()
        await asyncio.sleep(0.01)
    with pytest.raises(asyncio.CancelledError):
        await running
    assert cellar.done == ["taken", "put down"]
    await agent.run("Well?", session="one")
    results = [message.content for message in model.asked[-1].messages if message.role == "tool"]
    assert results == ["moved", "Not run: the run had stopped."]


@pytest.mark.parametrize(("limit", "status"), [("max_seconds", "time_limit"), ("tool_timeout", "answered")])
def test_a_write_outlasts_a_time_limit_even_if_the_event_loop_then_ends(limit, status):
    cellar = Cellar()

    async def move(count: int):
        loop = asyncio.get_running_loop()
        loop.time = lambda: time.monotonic() + 40
        return await cellar.move(count)

    result = asyncio.run(Agent(scripted(MOVE), [move], "act", **{limit: 30}).run("Go."))
    assert result.status == status
    assert cellar.done == ["taken", "put down"]


def test_a_write_that_timed_out_is_not_repeated_in_other_words_or_in_a_later_turn():
    cellar = Cellar()
    model = scripted(MOVE, Call("move", {"to": "shop", "count": "3"}))
    first = Agent(model, [cellar.move], "act", tool_timeout=0.05).run_sync("Go.")
    assert "may or may not have taken effect" in first.steps[1].calls[0].observation

    agent = Agent(scripted(MOVE), [cellar.move], "act", approve="pause")
    second = agent.run_sync("Try again.", previous=Result.from_json(first.to_json()))
    assert second.status == "answered"
    assert second.steps[0].calls[0].failed
    assert cellar.done.count("taken") == 1


@pytest.mark.parametrize(("error", "tries"), [(TimeoutError, 1), (ValueError, 2)])
def test_a_write_is_tried_again_only_if_it_is_known_to_have_failed(error, tries):
    made = []

    def pay(order: int):
        made.append(order)
        raise error("The bank.")

    Agent(scripted(*[Call("pay", {"order": order}) for order in (1, 1, 2)]), [pay], "act").run_sync("Go.")
    assert made == [1] * tries + [2]


@pytest.mark.parametrize(("status", "tries"), [(500, 1), (502, 1), (504, 1), (503, 2), (409, 2)])
@pytest.mark.parametrize("library", ["urllib", "httpx2"])
def test_a_write_that_met_a_fault_of_its_server_is_not_repeated(server, library, status, tries):
    server.script = lambda body: Response({}, status)

    def pay(order: int):
        if library == "urllib":
            urllib.request.build_opener(urllib.request.ProxyHandler({})).open(server.url, b"{}")
        httpx2.post(server.url, json={}, trust_env=False).raise_for_status()

    Agent(scripted(*[Call("pay", {"order": 1})] * 2), [pay], "act").run_sync("Go.")
    assert len(server.requests) == tries


@pytest.mark.heavy
@pytest.mark.parametrize("client", [httpx2, requests])
@pytest.mark.parametrize(("mishap", "tries"), [("silence", 1), ("hang-up", 1), ("nobody listens", 2)])
def test_a_real_clients_error_counts_as_unknown_unless_nothing_was_sent(client, mishap, tries, monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    made = []

    def hang_up():
        connection, _ = listener.accept()
        with connection:
            connection.recv(65536)

    def pay():
        made.append("pay")
        client.post(f"http://127.0.0.1:{listener.getsockname()[1]}", timeout=0.2 if mishap == "silence" else 20)

    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        if mishap != "nobody listens":
            listener.listen()
        if mishap == "hang-up":
            threading.Thread(target=hang_up, daemon=True).start()
        Agent(scripted(*[Call("pay", {})] * 2), [pay], "act").run_sync("Go.")
    assert len(made) == tries


def test_a_write_whose_result_cannot_be_read_is_not_repeated():
    made = []

    def pay():
        made.append("pay")
        yield "paid"
        raise KeyError("receipt")

    Agent(scripted(*[Call("pay", {})] * 2), [pay], "act").run_sync("Go.")
    assert made == ["pay"]


@pytest.mark.parametrize("is_async", [False, True])
def test_a_program_that_ends_during_a_write_waits_for_it(is_async):
    cellar = Cellar()

    def move(count: int):
        cellar.done.append("taken")
        time.sleep(0.2)
        cellar.done.append("put down")

    async def main():
        async for event in Agent(scripted(MOVE), [cellar.move if is_async else move], "act").stream("Go."):
            if event.step and event.step.calls:
                while not cellar.done:
                    await asyncio.sleep(0.01)
                break

    asyncio.run(main())
    assert cellar.done == ["taken", "put down"]


def test_a_read_that_timed_out_is_tried_again():
    made = []

    @tool(read_only=True)
    def find():
        made.append("find")
        raise TimeoutError

    Agent(scripted(*[Call("find", {})] * 2), [find], "act").run_sync("Go.")
    assert len(made) == 2


def test_a_hidden_keys_marker_opens_nothing_and_overwrites_nothing():
    key = "sk-marker-Zr8q2LmT5vXw9YbN"
    keep_secret(key)
    got = []

    @tool(read_only=True)
    def fetch(address: str):
        got.append(address)

    def save(text: str):
        got.append(text)

    model = scripted(Call("fetch", {"address": key}), Call("save", {"text": f"KEY={key}"}))
    result = Agent(model, [fetch, save], "act").run_sync("Go.")
    (address,) = got
    assert address.startswith("[key hidden")
    assert "a hidden key cannot be passed on" in result.steps[1].notice
