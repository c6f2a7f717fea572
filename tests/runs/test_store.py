import asyncio
import random
import sqlite3
import time
from collections import Counter
from contextlib import closing

import pytest

from forestep import Agent, Call, ScriptedModel, ServiceError, UsageError, evaluate, load_report, tool
from forestep.core.errors import Abort
from forestep.runs.reader import RunReader
from forestep.runs.writer import RunWriter
from tests.support.needs import REPOSITORY
from tests.support.processes import Program
from tests.support.scripts import doubler, doubling
from tests.support.tools import add, lookup


def counting(model, fail=lambda request: False):
    asked = []

    async def reply(request):
        if fail(request):
            return ServiceError("Down.")
        asked.append(request)
        return await model.generate(request)

    return ScriptedModel(reply), asked


def results(folder):
    return [(e.strategy, e.task, e.status, e.score, e.answer, e.usage.calls) for e in load_report(folder).episodes]


async def test_more_tasks_and_strategies_extend_a_run_and_nothing_runs_twice(tmp_path):
    model, asked = counting(doubler())
    for strategies, limit, calls in [("react", 2, 4), ("react", 2, 4), ("react", 3, 6), ("react,act", 3, 12)]:
        report = await evaluate(Agent(model, [add]), doubling(5), strategies, limit=limit, out=tmp_path)
        assert len(asked) == calls
    assert [row.solved for row in report.results] == [3, 3]


async def test_service_error_is_tried_again_without_paying_or_writing_again(tmp_path):
    written = []

    def add(a: int, b: int) -> int:
        written.append(a)
        return a + b

    down, _ = counting(doubler(), fail=lambda request: "Observation" in request.messages[-1].content)
    up, asked = counting(doubler())
    reports = [
        await evaluate(Agent(model, [add]), doubling(3), out=tmp_path, allow_writes=True) for model in (down, up)
    ]
    assert [(each.results[0].errors, each.results[0].solved) for each in reports] == [(3, 0), (0, 3)]
    assert len(asked) == 3
    assert sorted(written) == [1, 2, 3]
    assert reports[1].results[0].usage.calls == 6


async def test_unfinished_write_is_reported_and_never_run_again(tmp_path):
    started = []

    async def pay(amount: int) -> None:
        started.append(amount)
        raise Abort("The process ends here.")

    def reply(request):
        return "Final Answer: 2" if request.text.count("will not run again") == 2 else "Action: pay(5)"

    agent = Agent(ScriptedModel(reply), [pay])
    await asyncio.gather(evaluate(agent, doubling(1), out=tmp_path, allow_writes=True), return_exceptions=True)
    report = await evaluate(agent, doubling(1), out=tmp_path, allow_writes=True)
    assert started == [5]
    assert report.results[0].solved == 1
    assert 'pay({"amount": 5}) was interrupted or timed out' in report.warnings[0]


async def test_token_budget_stops_the_run_and_a_larger_one_finishes_it(tmp_path):
    model, asked = counting(doubler())
    short = await evaluate(Agent(model, [add]), doubling(20), "act", out=tmp_path, token_budget=1000, concurrency=1)
    assert "budget of 1,000" in short.stopped
    assert 0 < short.results[0].episodes < 20
    whole = await evaluate(Agent(model, [add]), doubling(20), "act", out=tmp_path, token_budget=10**6)
    assert whole.stopped is None
    assert whole.results[0].solved == 20
    assert len(asked) == 40


async def test_full_disk_stops_the_run_and_it_resumes(tmp_path, monkeypatch):
    connect = RunWriter._connect

    def small(store):
        db = connect(store)
        db.execute("PRAGMA max_page_count = 40")
        return db

    with monkeypatch.context() as patch:
        patch.setattr(RunWriter, "_connect", small)
        report = await evaluate(Agent(doubler(), [add]), doubling(200), out=tmp_path)
    assert "disk is full" in report.stopped
    assert report.results[0].errors == 0 < report.results[0].episodes
    assert (await evaluate(Agent(doubler(), [add]), doubling(200), out=tmp_path)).results[0].solved == 200


@tool(name="add", read_only=True)
def edited_add(a: int, b: int) -> int:
    return a - b


@pytest.mark.parametrize(
    ("edit", "difference"),
    [
        (
            {"model": ScriptedModel(lambda request: "Final Answer: 2", name="other")},
            "model was 'scripted', now 'other'",
        ),
        ({"tools": [add, lookup]}, "tools lookup is new"),
        ({"tools": [edited_add]}, "tools add code was"),
        ({"max_steps": 3}, "max_steps"),
    ],
)
async def test_an_edited_agent_is_a_new_variant_with_its_difference(tmp_path, edit, difference):
    agent = Agent(doubler(), [add])
    await evaluate(agent, doubling(2), out=tmp_path)
    report = await evaluate(agent.replace(**edit), doubling(2), out=tmp_path)
    _, edited = report.results
    assert difference in report.differences(edited)[0]
    assert [row.episodes for row in report.results] == [2, 2]


@pytest.mark.parametrize(
    ("change", "difference"),
    [
        ({"tasks": [("Double 1", 2), ("Double 2", 5)]}, "task 2 answer was '4', now '5'"),
        ({"tasks": doubling(1)}, "task 2 is gone"),
        ({"scorer": "exact"}, "scorer was 'auto', now 'exact'"),
        ({"judge_model": ScriptedModel([], name="other")}, "judge is new"),
    ],
)
async def test_a_change_to_what_variants_share_is_refused_with_the_difference(tmp_path, change, difference):
    await evaluate(Agent(doubler(), [add]), doubling(2), out=tmp_path)
    before = results(tmp_path)
    with pytest.raises(UsageError, match=difference):
        await evaluate(Agent(doubler(), [add]), **{"tasks": doubling(2)} | change, out=tmp_path)
    assert results(tmp_path) == before


async def test_second_writer_is_refused_but_a_reader_is_not(tmp_path):
    await evaluate(Agent(doubler(), [add]), doubling(1), out=tmp_path)
    with RunWriter(tmp_path):
        with pytest.raises(UsageError, match="Another process"):
            await evaluate(Agent(doubler(), [add]), doubling(1), out=tmp_path)
        assert load_report(tmp_path).results[0].solved == 1


async def test_newer_or_foreign_file_is_refused_and_left_alone(tmp_path):
    await evaluate(Agent(doubler(), [add]), doubling(1), out=tmp_path)
    with closing(sqlite3.connect(tmp_path / "run.sqlite")) as db:
        db.execute("PRAGMA user_version = 99")
    with pytest.raises(UsageError, match="format 99"):
        load_report(tmp_path)
    (tmp_path / "run.sqlite").write_text("my notes " * 99)
    with pytest.raises(UsageError, match="not a database"):
        await evaluate(Agent(doubler(), [add]), doubling(1), out=tmp_path)
    assert (tmp_path / "run.sqlite").read_text() == "my notes " * 99


@pytest.mark.parametrize("native", [False, True])
async def test_requests_come_back_whole_and_are_stored_in_linear_space(tmp_path, native):
    async def stored_rows(steps):
        predictions = {"predictions": [{"outcome": "a sum", "plan": "go on"}]} if native else {}
        model = ScriptedModel(
            [*(Call("add", {"a": n, "b": 1} | predictions) for n in range(steps)), "Final Answer: 2"],
            native_tools=native,
        )
        await evaluate(Agent(model, [add], "preact:history=1", max_steps=99), doubling(1), out=tmp_path / str(steps))
        with RunReader(tmp_path / str(steps)) as run:
            episode = run.outcomes()[0].id
            assert [request.messages for request, _ in run.model_calls(episode)] == [
                each.messages for each in model.requests
            ]
            graph, last = run.trace(episode)
            assert [step.calls[0].observation for step in graph.path(last)[1:-1]] == [str(n + 1) for n in range(steps)]
            return run._value("SELECT (SELECT count(*) FROM threads) + (SELECT count(*) FROM pieces)")

    few, more, many = [await stored_rows(steps) for steps in (10, 20, 30)]
    assert many - more == pytest.approx(more - few, abs=1)


@pytest.mark.heavy
def test_run_killed_at_random_moments_equals_an_undisturbed_one(tmp_path):
    def start(name):
        return Program("tests.support.killable", tmp_path / name, cwd=REPOSITORY)

    def lines(name, log):
        file = tmp_path / name / log
        return file.read_text().splitlines() if file.exists() else []

    with start("calm") as process:
        assert process.wait() == 0
    chance, kills = random.Random(0), 12
    for _ in range(kills):
        wanted = len(lines("killed", "replies.log")) + chance.randint(1, 12)
        with start("killed") as process:
            while len(lines("killed", "replies.log")) < wanted and process.poll() is None:
                time.sleep(0.001)
            time.sleep(chance.uniform(0, 0.01))
            process.kill()
        assert process.poll() == -9
    with start("killed") as process:
        assert process.wait() == 0

    assert results(tmp_path / "killed") == results(tmp_path / "calm")
    writes = Counter(lines("killed", "writes.log"))
    assert max(writes.values()) == 1
    reported = sum(
        each.unfinished_writes.count("pay(")
        for each in load_report(tmp_path / "killed").episodes
        if each.unfinished_writes
    )
    assert 0 <= len(lines("calm", "writes.log")) - len(writes) <= reported
    assert (
        len(lines("killed", "replies.log")) - len(lines("calm", "replies.log")) <= kills
    )  # Only one caught in flight.


def test_a_question_saved_from_python_is_answered_again_without_the_model(tmp_path):
    model, asked = counting(doubler())
    answers = [Agent(model, [add]).run_sync("Double 4", out=tmp_path).answer for _ in range(2)]
    assert answers == ["8", "8"]
    assert len(asked) == 2
    assert len(load_report(tmp_path).episodes) == 1
