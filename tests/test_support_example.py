"""The support example can be solved, cannot be passed by doing nothing, and ships from the file that was measured."""

import json
import re
import shutil
import sqlite3
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from forestep import Agent, Call, RunContext, ScriptedModel, evaluate_sync, load_report, read_tasks
from forestep.tools.loading import load_module
from tests.support.cli import forestep, forestep_here
from tests.support.needs import REPOSITORY
from tests.support.orders import making, this_turn
from tests.support.server import call, says
from tests.support.serving import serving
from tests.support.streams import streamed

EXAMPLE = REPOSITORY / "examples/support"
TASKS = read_tasks(EXAMPLE / "tasks.yaml")
ANA = {"customer": "ana@example.com"}


@pytest.fixture
def shop(tmp_path):
    """A copy of the example, as it is in a new checkout."""
    return shutil.copytree(EXAMPLE, tmp_path / "support", ignore=shutil.ignore_patterns("orders.sqlite*", "runs"))


def agent_of(shop, model):
    return Agent.from_file(shop / "agent.yaml", model=model, strategy="act")


def scores(shop, reply):
    report = evaluate_sync(agent_of(shop, ScriptedModel(reply)), TASKS, user_model=ScriptedModel(lambda _: "[DONE]"))
    return [episode.score for episode in report.episodes]


def query(shop, statement):
    with closing(sqlite3.connect(shop / "orders.sqlite")) as db:
        return db.execute(statement).fetchall()


def cancelled(shop):
    return [order for (order,) in query(shop, "SELECT id FROM orders WHERE status = 'cancelled' ORDER BY id")]


def canceller(request):
    """Over HTTP: cancels the order that the user named last, and repeats the result. As the user, it is done."""
    messages = request["messages"]
    if not request.get("tools"):
        reply = says("[DONE]")
    elif messages[-1]["role"] == "tool":
        reply = says(messages[-1]["content"])
    elif re.search("cancel|stop", messages[-1]["content"]):
        said = " ".join(message["content"] for message in messages if message["role"] == "user")
        reply = says(None, call("cancel_order", {"order": int(re.findall(r"order (\d+)", said)[-1])}))
    else:
        reply = says("What shall I do with it?")
    return streamed(reply) if request.get("stream") else reply


def test_there_are_40_conversations_of_which_some_need_a_question_or_a_refusal():
    categories = Counter(task.data["category"] for task in TASKS if task.is_conversation)
    assert categories.total() == 40
    assert categories["ask"] == 10
    assert categories["refuse"] == 10


def test_replaying_the_expected_calls_scores_100_percent(shop):
    calls_by_question = {task.question: task.expected_calls for task in TASKS}

    def replay(request):
        message, observations = this_turn(request)
        left = calls_by_question.get(message, ())[len(observations) :]
        return left[0] if left else "Final Answer: Done."

    assert scores(shop, replay) == [1] * 40
    assert not (shop / "orders.sqlite").exists()


def test_doing_nothing_passes_ten_tasks(shop):
    assert sum(scores(shop, lambda request: "Final Answer: No.")) == 10


def test_the_tools_do_not_enforce_the_policy(shop):
    refusals = [task for task in TASKS if task.id == "refuse-1"]
    agent = agent_of(shop, making(Call("cancel_order", {"order": 104})))
    (episode,) = evaluate_sync(agent, refusals, user_model=ScriptedModel(["[DONE]"])).episodes
    assert episode.reason == 'Extra write: cancel_order({"order": 104}).'


@pytest.mark.parametrize(
    "attempt",
    [
        Call("get_order", {"order": 102}),
        Call("cancel_order", {"order": 102}),
        Call("change_address", {"order": 102, "address": "1 Far Road, Rye"}),
        Call("refund_item", {"order": 102, "item": "shirt"}),
        Call("exchange_item", {"order": 102, "item": "shirt", "size": "L"}),
    ],
    ids=lambda attempt: attempt.tool,
)
def test_a_customer_cannot_reach_the_orders_of_another(shop, attempt):
    def observation(call, deps):
        return agent_of(shop, making(call)).run_sync("Hello.", deps=deps).steps[0].calls[0].observation

    listed = observation(Call("list_orders", {}), {"customer": "bo@example.com"})
    before = (shop / "orders.sqlite").read_bytes()
    assert [order["order"] for order in json.loads(listed)] == [103, 104, 105]
    assert "This customer has no order 102" in observation(attempt, {"customer": "bo@example.com"})
    assert "No customer is signed in" in observation(attempt, {})
    assert (shop / "orders.sqlite").read_bytes() == before
    assert not observation(attempt, ANA).startswith("Error")


def test_calls_that_come_at_once_fill_the_new_file_once(shop):
    store = load_module(shop / "store.py")
    with ThreadPoolExecutor(16) as threads:
        list(threads.map(lambda _: store.refund_item(RunContext(ANA), 102, "scarf"), range(16)))
    assert query(shop, "SELECT count(*) FROM orders") == [(20,)]
    assert query(shop, "SELECT refunds FROM items WHERE item = 'scarf'") == [(16,)]


@pytest.mark.heavy
def test_one_agent_file_is_measured_on_copies_shipped_on_the_real_file_and_measured_on_its_record(
    shop, server, tmp_path
):
    server.script = canceller
    file = shop / "agent.yaml"
    model = ["--model", "openai:m"]

    def measure(limit):
        flags = ["--limit", limit, "--out", tmp_path / "run"]
        assert not forestep_here("eval", shop / "tasks.yaml", "--agent", file, *model, *flags)
        return [(episode.variant, episode.score) for episode in load_report(tmp_path / "run").episodes]

    def say(message):
        flags = ["--session", "s1", "--record", tmp_path / "record", "--deps", "customer=cy@example.com"]
        return forestep("run", message, "--agent", file, *model, *flags).stdout.strip()

    assert measure(1) == [("react", 1)]

    say("It is about order 106.")
    assert say("Please cancel it.") == "Order 106 is cancelled."
    assert cancelled(shop) == [106]

    with serving(file, *model, "--approve", "--record", tmp_path / "record") as served:
        served.ask("Please cancel order 101.", metadata=ANA)
        served.ask("Please cancel order 103.", metadata=ANA)
        own, foreign = served.waiting()
        assert "no order 103" in served.decide(foreign).json()["choices"][0]["message"]["content"]
    load_module(shop / "store.py").cancel_order(RunContext({"customer": "gus@example.com"}), 117)
    assert cancelled(shop) == [106, 117]
    with serving(
        file, *model, "--approve", "--record", tmp_path / "record"
    ) as served:  # The file has changed, and it is still the agent that paused.
        assert served.decide(own).json()["choices"][0]["message"]["content"] == "Order 101 is cancelled."
    assert cancelled(shop) == [101, 106, 117]

    before = (shop / "orders.sqlite").read_bytes()
    assert measure(2) == [("react", 1), ("react #2", 1), ("react #2", 1)]  # The orders are other ones now.
    assert (shop / "orders.sqlite").read_bytes() == before

    (shop / "orders.sqlite").unlink()
    assert not forestep_here("tasks", tmp_path / "record", "--out", tmp_path / "new.csv")
    drafts = [[call.args["order"] for call in task.expected_calls] for task in read_tasks(tmp_path / "new.csv")]
    assert drafts == [[106], [101], []]
    flags = ["--agent", file, *model, "--out", tmp_path / "again", "--min-score", "1"]
    assert not forestep_here("eval", tmp_path / "new.csv", *flags)
