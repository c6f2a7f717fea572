import random
from itertools import combinations
from statistics import fmean

import pytest

from forestep import Agent, ScriptedModel, ServiceError, evaluate_sync, load_model
from forestep.report.compare.summary import pass_k
from tests.support.quiz import missing, take_quiz
from tests.support.server import says

COPIES = "Repeats cannot differ"


def test_pass_k_is_the_share_of_k_repeats_that_all_succeed():
    rng = random.Random(0)
    for _ in range(100):
        trials = {str(task): [rng.random() < 0.7 for _ in range(5)] for task in range(rng.randint(1, 6))}
        chances = pass_k(trials)
        assert list(chances) == [1, 2, 3, 4, 5]
        for k, chance in chances.items():
            by_task = [fmean(map(all, combinations(results, k))) for results in trials.values()]
            assert chance == pytest.approx(fmean(by_task))


def answering(**answers_by_question):
    """A function that gives each question's answers in turn."""

    def answer(question):
        return answers_by_question[question].pop(0)

    return answer


def test_a_report_has_pass_k_and_the_flaky_tasks():
    tasks = [{"id": name, "question": name, "answer": "1"} for name in ("always", "mostly", "never")]
    agent = answering(always=list("111"), mostly=list("101"), never=list("000"))
    report = evaluate_sync(agent, tasks, repeats=3)
    (row,) = report.to_dict()["results"]
    assert row["pass_k"] == pytest.approx({"1": 5 / 9, "2": 4 / 9, "3": 1 / 3})
    assert row["flaky"] == ["mostly"]


def test_partial_credit_is_no_success():
    report = take_quiz(missing(), count=1, repeats=2, scorer=lambda answer: 0.9)
    assert report.results[0].pass_k == {1: 0, 2: 0}


def test_an_outage_makes_no_task_flaky():
    model = ScriptedModel(["Final Answer: 1", ServiceError("Down."), "Final Answer: 1"])
    (row,) = evaluate_sync(Agent(model), [("Say 1", "1")], "react", repeats=3, concurrency=1).results
    assert row.errors == 1
    assert row.pass_k == {1: 1, 2: 1}
    assert row.flaky == []


@pytest.mark.parametrize(
    ("agent", "options", "is_noted"),
    [
        (missing(), {"repeats": 2}, True),
        (missing(), {}, False),
        (missing(temperature=0.7), {"repeats": 2}, False),
        (missing(temperature="default"), {"repeats": 2}, False),
        (missing(), {"repeats": 2, "strategies": "react+vote:samples=2"}, False),
        (lambda question: "1", {"repeats": 2}, False),
    ],
)
def test_it_says_when_repeats_cannot_differ(agent, options, is_noted):
    report = take_quiz(agent, count=1, **options)
    assert (COPIES in " ".join(report.warnings)) is is_noted


def test_it_does_not_say_so_of_repeats_that_did_differ():
    model = ScriptedModel(["Final Answer: 1", "Final Answer: 0"])
    report = evaluate_sync(Agent(model), [("Say 1", "1")], "react", repeats=2)
    assert report.results[0].flaky == ["1"]
    assert COPIES not in " ".join(report.warnings)


@pytest.mark.parametrize(("temperature", "is_noted"), [(0, True), (0.7, False)])
def test_a_simulated_user_who_samples_makes_repeats_differ(server, temperature, is_noted):
    server.script = lambda body: says("Say 1 again")
    user = load_model("openai:user", temperature=temperature)
    task = {"question": "Say 1", "answer": "1", "user": "You want a number."}
    report = evaluate_sync(missing(), [task], user_model=user, max_turns=2, repeats=2)
    assert report.results[0].user_usage.calls == 2
    assert (COPIES in " ".join(report.warnings)) is is_noted
