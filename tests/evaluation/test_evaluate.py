import asyncio
import sqlite3
from contextlib import closing

import pytest

from forestep import Agent, Database, ReAct, ScriptedModel, ServiceError, Task, UsageError, evaluate, read_tasks
from forestep.runs.reader import RunReader
from forestep.scoring.matching import MATCHERS
from tests.support.needs import REPOSITORY
from tests.support.scripts import Corridor, doubler, doubling, question_in
from tests.support.tools import add


def thinks(request):
    return "Thought:" in request.messages[0].content


async def test_winning_strategy_runs_unchanged_in_an_agent():
    model = doubler(wrong=lambda number, request: not thinks(request))
    report = await evaluate(Agent(model, [add]), doubling(10), "act,react+vote:samples=2")
    assert [(row.solved, row.usage.calls) for row in report.results] == [(0, 20), (10, 40)]
    assert report.verdict.startswith("Ship react+vote:samples=2: ")
    assert (await Agent(model, [add], report.best).run("Double 21")).answer == "42"


async def test_canary_answer_reaches_no_request_verifier_or_environment(tmp_path):
    canary, seen = "CANARY-7391", []

    class Nosy(Corridor):
        takes_answer = True

        async def reset(self):
            seen.append(repr(self.task))
            return await super().reset()

    def verify(question, answer, steps, environment):
        seen.append(repr((question, answer, steps, vars(environment).get("task"))))
        return False

    def reply(request):
        if request.purpose != "scorer":
            seen.append(repr(request))
        return "Final Answer: 1" if request.purpose == "policy" else "Verdict: wrong"

    checked = [
        f"{search}:feedback={source}"
        for search in ("retry", "reflexion", "refine")
        for source in ("judge", "verify", "oracle")
    ]
    for place, world in enumerate([{"tools": [add]}, {"environment": Nosy}]):
        agent = Agent(ScriptedModel(reply), verify=verify, **world)
        report = await evaluate(
            agent,
            [("What is it?", canary)],
            ["act", "cot", "vote", *checked],
            scorer="judge",
            out=tmp_path / str(place),
        )
        assert sum(row.errors for row in report.results) == 0
    with RunReader(tmp_path / "0") as run:
        assert canary in run.model_calls(run.outcomes()[0].id)[-1][0].text  # The scorer does get it.
    assert len(seen) > 100
    assert not any(canary in text for text in seen)


async def test_oracle_is_marked_and_never_wins():
    model = doubler(wrong=lambda number, request: not request.temperature)
    report = await evaluate(Agent(model, [add]), doubling(8), ["react", "react+retry:feedback=oracle"])
    assert [(row.score, row.oracle) for row in report.results] == [(0, False), (1, True)]
    assert report.best is None


async def test_failing_tasks_are_counted_and_stop_nothing():
    def reply(request):
        return {"Double 1": ServiceError("Down."), "Double 2": KeyError("bug")}.get(
            question_in(request), "Final Answer: 8"
        )

    def score(answer, expected):
        return {"6": 7}.get(expected, answer == expected)

    report = await evaluate(Agent(ScriptedModel(reply)), doubling(4), scorer=score)
    assert [(each.status, each.score) for each in report.episodes] == [
        ("service_error", 0),
        ("error", 0),
        ("error", 0),
        ("answered", 1),
    ]
    assert report.results[0].errors == 3
    assert report.results[0].score == 0.25
    assert sum("scored 0" in warning for warning in report.warnings) == 3


async def test_dead_service_stops_the_run_early():
    report = await evaluate(Agent(ScriptedModel(lambda request: ServiceError("Bad key."))), doubling(500))
    assert "Bad key" in report.stopped
    assert report.results[0].pending > 400


async def test_concurrency_is_the_number_of_episodes_at_once():
    together, waiting = asyncio.Barrier(4), []

    async def reply(request):
        waiting.append(1)
        assert len(waiting) <= 4
        await together.wait()
        waiting.pop()
        return "Final Answer: 2"

    report = await evaluate(Agent(ScriptedModel(reply), max_seconds=20), doubling(12), concurrency=4)
    assert report.results[0].endings == {"answered": 12}


async def test_seeds_differ_by_repeat_and_repeat_by_seed():
    async def answers(seed):
        agent = Agent(ScriptedModel(lambda request: f"Final Answer: {request.seed}"), seed=seed)
        report = await evaluate(agent, doubling(2), "vote:samples=1", repeats=3, scorer=lambda answer: int(answer) % 2)
        assert report.results[0].tasks == 2
        assert report.results[0].score == pytest.approx(sum(each.score for each in report.episodes) / 6)
        return [each.answer for each in report.episodes]

    first = await answers(0)
    assert len(set(first)) == 6
    assert first == await answers(0) != await answers(1)


async def test_judge_s_tokens_are_counted_and_its_reason_is_kept():
    judge = ScriptedModel(["Reason: Same city.\nVerdict: correct", "No idea."], name="judge")
    agent = Agent(ScriptedModel(lambda request: "Final Answer: Lisboa"))
    report = await evaluate(
        agent, [("A?", "Lisbon"), ("B?", "Lisbon")], scorer="judge", judge_model=judge, concurrency=1
    )
    assert [(e.status, e.score, e.extracted, e.usage.calls) for e in report.episodes] == [
        ("answered", 1, "Same city.", 2),
        ("error", 0, None, 2),
    ]
    assert "model-labelled by judge" in report.descriptions[0]


async def test_each_episode_gets_its_own_copy_of_a_writable_database(tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop.db")) as db:
        db.execute("CREATE TABLE t(x)")
    before = (tmp_path / "shop.db").read_bytes()

    def reply(request):
        return (
            "Final Answer: done" if "Done." in request.messages[-1].content else "Action: sql[INSERT INTO t VALUES (1)]"
        )

    def score(tools):
        return tools["sql"]("SELECT count(*) AS n FROM t") == "n\n1"

    agent = Agent(ScriptedModel(reply), [Database(tmp_path / "shop.db", writable=True)])
    assert (await evaluate(agent, doubling(5), scorer=score)).results[0].solved == 5
    assert (tmp_path / "shop.db").read_bytes() == before


async def test_each_episode_gets_fresh_tools_from_the_factory():
    def make_tools():
        calls = []

        def add(a: int, b: int) -> int:
            calls.append(a)
            return sum(calls) + b

        return [add]

    assert (await evaluate(Agent(doubler(), make_tools=make_tools), doubling(5))).results[0].solved == 5


async def test_environment_scores_itself_and_is_closed_even_when_it_fails():
    closed = []

    class Fragile(Corridor):
        async def step(self, action):
            if self.task.data["breaks"]:
                raise OSError("The floor gave way.")
            return await super().step(action)

        async def close(self):
            closed.append(self.task.id)

    agent = Agent(
        ScriptedModel(lambda request: "Action: right"), environment=Fragile, environment_options={"length": "3"}
    )
    report = await evaluate(agent, [{"question": "Go.", "breaks": False}, {"question": "Go on.", "breaks": True}])
    assert [(each.status, each.score, each.usage.calls) for each in report.episodes] == [
        ("answered", 1, 3),
        ("error", 0, 1),
    ]
    assert sorted(closed) == ["1", "2"]


def send(text: str) -> None: ...


@pytest.mark.parametrize(
    ("tools", "options", "cause"),
    [
        ([send], {}, "send may change"),
        ([], {"strategies": "react,react"}, "only once"),
        ([], {"repeats": 0}, "repeats must be"),
        ([], {"scorer": "vibes"}, "no scorer called"),
        ([], {"scorer": lambda guess: 1}, "parameter guess"),
        ([], {"tasks": [Task("q7", "Why?")]}, "Task q7 cannot be scored"),
        ([], {"tasks": [("Where?", "Lyon")], "scorer": "number"}, "Task 1 cannot be scored"),
        ([], {"tasks": "nowhere.csv"}, "neither a file nor a benchmark"),
    ],
)
async def test_wrong_input_is_refused_before_any_call(tools, options, cause, tmp_path):
    model = ScriptedModel([])
    with pytest.raises(UsageError, match=cause):
        await evaluate(Agent(model, tools), **{"tasks": doubling(1), "out": tmp_path / "run"} | options)
    assert not model.requests
    assert not (tmp_path / "run").exists()


def test_shop_answers_follow_from_the_shop_database():
    shop, tasks = Database(REPOSITORY / "examples/shop"), read_tasks(REPOSITORY / "examples/shop_questions.csv")
    assert len(tasks) == 30
    assert all(MATCHERS["auto"](shop.sql(task.data["sql"]).splitlines()[-1], task.answer).correct for task in tasks)


async def test_one_strategy_may_be_given_as_an_object():
    assert (await evaluate(Agent(doubler(), [add]), doubling(1), ReAct())).best == "react"


async def test_an_empty_list_of_tasks_is_refused():
    with pytest.raises(UsageError, match="no tasks"):
        await evaluate(Agent(doubler(), [add]), [])


async def test_a_strategy_whose_requests_are_all_refused_does_not_stop_the_others():
    def reply(request):
        return ServiceError("Invalid prompt.", refused=True) if "Predictions" in request.text else "Final Answer: 2"

    tasks = [(f"Task {number}", 2) for number in range(40)]
    report = await evaluate(Agent(ScriptedModel(reply), [add]), tasks, "preact,react", concurrency=40)
    assert report.stopped is None
    assert [row.solved for row in report.results] == [0, 40]
