import asyncio
import random
from dataclasses import replace

import pytest

from forestep import Agent, Reply, ScriptedModel, ServiceError, Usage, UsageError, evaluate_sync, load_model, tool
from forestep.evaluation.evaluation import Evaluation
from forestep.evaluation.suites import open_suite
from forestep.evaluation.variants import Variant
from tests.support.cli import forestep
from tests.support.scripts import doubling
from tests.support.server import DROP, DROP_MIDWAY, Response, call, error, says


@tool(read_only=True)
def add(a: int, b: int) -> int:
    return a + b


class Priced(ScriptedModel):
    """A cent a call."""

    def __init__(self, text="Final Answer: 2"):
        super().__init__(lambda request: Reply(text, usage=Usage(1, 10, 10, dollars=0.01)))

    def price(self, usage):
        return 0.01


def test_an_unknown_price_never_counts_as_nothing():
    assert (Usage() + Usage(1, dollars=0.5) + Usage(1, dollars=0.25)).dollars == 0.75
    assert (Usage(1, dollars=0.5) + Usage(1)).dollars is None
    assert (Usage(1) + Usage(1, dollars=0.5)).dollars is None


def test_a_run_stops_at_its_cost_over_all_its_restarts(tmp_path):
    def spend(most):
        return evaluate_sync(Agent(Priced()), doubling(10), out=tmp_path, max_cost=most, concurrency=1)

    assert len(spend(0.025).episodes) == 3
    assert spend(0.025).stopped[:22] == "The budget of $0.025 i"
    assert spend(0.055).results[0].usage.dollars == pytest.approx(0.06)
    assert spend(1).stopped is None


def test_one_question_stops_at_its_cost():
    result = Agent(Priced("Action: add(1, 1)"), [add], max_cost=0.015).run_sync("Add.")
    assert result.status == "cost_limit"
    assert result.usage.calls == 2


def test_a_limit_on_cost_is_refused_where_the_price_is_unknown():
    with pytest.raises(UsageError, match="price of scripted is unknown"):
        evaluate_sync(Agent(ScriptedModel([])), doubling(1), max_cost=1)
    with pytest.raises(UsageError, match="price of scripted is unknown"):
        Agent(ScriptedModel([]), max_cost=1)


def test_an_estimate_prices_the_most_calls_until_episodes_show_better(tmp_path):
    agent = Agent(Priced(), max_steps=5)
    evaluation = Evaluation([Variant(agent, "react")], open_suite(doubling(10), None, None, 0, None))
    assert evaluation.estimate(tmp_path)[0].dollars == pytest.approx(10 * 5 * 0.01)
    evaluate_sync(agent, doubling(10), limit=2, out=tmp_path)
    (estimate,) = evaluation.estimate(tmp_path)
    assert estimate.dollars == pytest.approx(8 * 0.01)
    assert estimate.measured is True


def test_an_estimate_is_unknown_if_the_judges_price_is():
    suite, judge = open_suite(doubling(10), None, None, 0, None), ScriptedModel([])
    evaluation = Evaluation([Variant(Agent(Priced()), "preact")], suite, scorer="judge", judge=judge)
    assert evaluation.estimate(None)[0].dollars is None


def test_the_command_line_says_unknown(server, tmp_path):
    server.script = lambda body: says("2")
    (tasks := tmp_path / "tasks.csv").write_text("question,answer\n1+1?,2\n")
    command = ["eval", tasks, "--model", "openai:my-own", "--out", tmp_path / "run"]
    assert "cost unknown" in forestep(*command, "--dry-run").stdout
    assert "unknown" in forestep(*command).stdout


def test_concurrency_backs_off_under_a_rate_limit_and_every_episode_finishes():
    running = refused = 0

    async def limited(request):
        nonlocal running, refused
        running += 1
        crowded = running > 4
        await asyncio.sleep(0.002)
        running, refused = running - 1, refused + crowded
        return (
            ServiceError("Slow down.", transient=True, retry_after=0, rate_limited=True)
            if crowded
            else "Final Answer: 2"
        )

    report = evaluate_sync(Agent(ScriptedModel(limited)), [(f"Task {n}", 2) for n in range(200)], concurrency=50)
    assert report.results[0].solved == 200
    assert refused < 200  # Without backing off, 46 of each 50 calls would be.


def test_a_fifth_of_requests_failing_in_mixed_ways_changes_no_result(server):
    faults = [
        error(429, "Slow down.", {"retry-after-ms": "1"}),
        error(500, "Oops."),
        error(529, "Overloaded."),
        DROP,
        DROP_MIDWAY,
        Response(b"<html>Bad gateway</html>"),
        Response({"choices": []}),
        Response({"choices": [{"message": {"content": None}}]}),
    ]

    def answer(body):
        last = body["messages"][-1]
        number = int(last["content"].split()[-1])
        return (
            says(str(number + (number % 7 == 0)))
            if last["role"] == "tool"
            else says(None, call("add", {"a": number, "b": number}))
        )

    def outcomes():
        report = evaluate_sync(Agent(load_model("openai:m"), [add]), doubling(140), "act", concurrency=16)
        return [replace(each, seconds=0) for each in report.episodes]

    server.script, chance = answer, random.Random(0)
    undisturbed, calls = outcomes(), len(server.requests)
    server.script = lambda body: chance.choice(faults) if chance.random() < 0.2 else answer(body)
    assert outcomes() == undisturbed
    assert sum(each.score for each in undisturbed) == 120
    assert 0.15 < 1 - calls / (len(server.requests) - calls) < 0.25
