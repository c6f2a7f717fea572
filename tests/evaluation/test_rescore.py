import json
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from forestep import Agent, ForestepError, ScriptedModel, ServiceError, UsageError, evaluate, load_report
from forestep.evaluation.rescore import Rescored, rescore
from tests.support.needs import REPOSITORY
from tests.support.scripts import question_in

ANSWERS = {"First?": "Bo", "Second?": "It is Bo.", "Third?": "Bo, then Ana"}
TASKS = [(question, "Bo") for question in ANSWERS]


def agent():
    return Agent(ScriptedModel(lambda request: f"Final Answer: {ANSWERS[question_in(request)]}"), strategy="act")


def judge(verdict, name):
    return ScriptedModel([f"Reason: compared\nVerdict: {verdict}"] * 4, name=name)


def column(folder, name):
    return [getattr(episode, name) for episode in load_report(folder).episodes]


def restore(name, folder):
    with closing(sqlite3.connect(folder / "run.sqlite")) as db:
        db.executescript((REPOSITORY / f"tests/compatibility/format_1/{name}.sql").read_text(encoding="utf-8"))


async def test_scores_are_replaced_and_the_changes_counted(tmp_path):
    await evaluate(agent(), TASKS, scorer="exact", out=tmp_path)
    assert await rescore(tmp_path, "auto") == Rescored(episodes=3, changed=1, skipped=0)
    assert column(tmp_path, "score") == [1, 1, 0]
    assert column(tmp_path, "unsure") == [False, False, True]


async def test_eval_resumes_the_run_with_the_new_scorer_and_judge(tmp_path):
    await evaluate(agent(), TASKS, scorer="exact", out=tmp_path)
    await rescore(tmp_path, "auto", judge("correct", "kind"))
    resumed = Agent(ScriptedModel([]), strategy="act")
    report = await evaluate(resumed, TASKS, judge_model=judge("correct", "kind"), out=tmp_path)
    assert resumed.model.requests == []
    assert report.results[0].solved == 3


async def test_each_judge_is_paid_once_and_never_given_anothers_replies(tmp_path):
    kind = judge("correct", "kind")
    harsh = judge("wrong", "harsh")
    await evaluate(agent(), TASKS, judge_model=kind, out=tmp_path)
    for model, score in [(kind, 1), (harsh, 0), (harsh, 0), (kind, 1)]:
        await rescore(tmp_path, judge=model)
        assert column(tmp_path, "score")[-1] == score
        assert column(tmp_path, "usage")[-1].calls == 2
    assert len(kind.requests) == 1
    assert len(harsh.requests) == 1


async def test_without_its_judge_a_run_costs_what_the_agent_used(tmp_path):
    await evaluate(agent(), TASKS, judge_model=judge("correct", "kind"), out=tmp_path)
    await rescore(tmp_path, "auto")
    assert [usage.calls for usage in column(tmp_path, "usage")] == [1, 1, 1]


async def test_a_scorer_that_fails_changes_nothing(tmp_path):
    await evaluate(agent(), TASKS, out=tmp_path)
    with pytest.raises(ForestepError, match="No score was changed"):
        await rescore(tmp_path, lambda answer: 0 / ("Ana" not in answer))
    assert column(tmp_path, "score") == [1, 1, 0]
    assert load_report(tmp_path).runs[0].setup["scorer"] == "auto"


async def test_episodes_whose_scorer_broke_become_scored(tmp_path):
    await evaluate(agent(), TASKS, scorer=lambda answer: 1 / 0, out=tmp_path)
    await rescore(tmp_path, lambda answer: "Bo" in answer)
    assert column(tmp_path, "score") == [1, 1, 1]
    assert column(tmp_path, "status") == ["answered"] * 3
    assert column(tmp_path, "error") == [None] * 3


async def test_a_service_error_stays_as_it_is(tmp_path):
    def reply(request):
        if question_in(request) == "Second?":
            raise ServiceError("It is down.")
        return "Final Answer: Bo"

    await evaluate(Agent(ScriptedModel(reply)), TASKS, out=tmp_path)
    assert (await rescore(tmp_path, lambda steps: True)).skipped == 1
    assert column(tmp_path, "status")[1] == "service_error"


async def test_a_function_that_needs_the_environment_is_refused_by_name(tmp_path):
    def by_state(environment):
        return True

    await evaluate(agent(), TASKS, out=tmp_path)
    with pytest.raises(UsageError, match=r"by_state .* asks for environment"):
        await rescore(tmp_path, by_state)


@pytest.mark.parametrize(
    ("name", "message"),
    [("db_benchmark", "scorer, db,"), ("own_functions", "--scorer FILE.py"), ("one_question", "no evaluation")],
)
async def test_a_run_that_cannot_be_scored_is_refused_untouched(name, message, tmp_path):
    restore(name, tmp_path)
    stored = (tmp_path / "run.sqlite").read_bytes()
    with pytest.raises(UsageError, match=message):
        await rescore(tmp_path)
    assert (tmp_path / "run.sqlite").read_bytes() == stored


def test_the_command_scores_a_run_of_the_first_format(tmp_path):
    restore("gsm8k", tmp_path)
    (tmp_path / "half.py").write_text("def score(answer):\n    return 0.5\n")
    command = [sys.executable, "-m", "forestep", "score", tmp_path, "--scorer", tmp_path / "half.py", "--json"]
    printed = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert printed["rescored"]["changed"] == len(column(tmp_path, "score"))
    assert printed["results"][0]["score"] == 0.5
