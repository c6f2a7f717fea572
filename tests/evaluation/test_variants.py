"""A run compares any agents. An edited one is a new variant, and what they are scored by stays the same."""

import csv
from dataclasses import replace
from pathlib import Path

import pytest

from forestep import (
    Agent,
    Reply,
    ScriptedModel,
    ServiceError,
    Usage,
    UsageError,
    evaluate_sync,
    load_model,
    load_report,
)
from forestep.core.concurrency import run_sync
from forestep.evaluation.evaluation import Evaluation
from forestep.evaluation.rescore import rescore
from forestep.evaluation.suites import open_suite
from forestep.evaluation.variants import crossed
from forestep.report.compare.breakdowns import curves
from forestep.report.judging.judge import judge_runs
from forestep.runs.writer import RunWriter
from tests.support import orders
from tests.support.scripts import Corridor
from tests.support.server import says

TASKS = [("First?", "7"), ("Second?", "30")]
BRIEFED = [{"question": "I want a refund.", "user": "Your order is 7.", "expected_calls": orders.refunds_of(7)}]


def agent(days=7, asked=None, name="scripted", **options):
    """It answers with the number in its instructions. As a judge it agrees, and as a user it leaves."""

    def reply(request):
        if asked is not None:
            asked.append(request)
        if request.purpose == "scorer":
            return "Reason: fine.\nVerdict: correct"
        if request.purpose == "user":
            return "[DONE]"
        return f"Final Answer: {30 if 'within 30' in request.text else 7}"

    options = {"strategy": "act", "instructions": f"Refund within {days} days."} | options
    return Agent(ScriptedModel(reply, name=name), **options)


def clerk():
    return Agent(ScriptedModel(orders.clerk), strategy="act", make_tools=orders.make_tools, state=orders.state)


def evaluation(agents, tasks=TASKS, **options):
    return Evaluation(crossed(agents), open_suite(tasks, None, None, 0, None), **options)


def run_in_default_folder(parent, agents, **options):
    planned = evaluation(agents, **options)
    folder = planned.default_folder(parent, "tasks")
    run_sync(planned.run(folder))
    return folder


def names(report):
    return [row.name for row in report.results]


def test_named_agents_are_compared_task_by_task():
    report = evaluate_sync({"old": agent(7), "new": agent(30)}, TASKS)
    (comparison,) = report.comparisons
    assert names(report) == ["old", "new"]
    assert comparison.fixed == ["2"]
    assert comparison.broken == ["1"]


def test_an_edit_runs_afresh_and_undoing_it_finds_the_old_results(tmp_path):
    asked = []
    evaluate_sync(agent(7), TASKS, out=tmp_path)
    edited = evaluate_sync(agent(30, asked), TASKS, out=tmp_path)
    assert len(asked) == 2
    assert names(edited) == ["instructions v1", "instructions v2"]
    assert [episode.answer for episode in edited.episodes] == ["7", "7", "30", "30"]

    undone = evaluate_sync(agent(7, asked), TASKS, out=tmp_path)
    assert len(asked) == 2
    assert undone.episodes == edited.episodes
    assert [row in undone.latest for row in undone.results] == [True, False]


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        ({"name": "other"}, ["scripted", "other"]),
        ({"temperature": 0.7}, ["temperature unset", "temperature 0.7"]),
        ({"max_steps": 3}, ["max_steps unset", "max_steps 3"]),
        ({"strategy": "react"}, ["act", "react"]),
        ({"days": 30, "strategy": "react"}, ["instructions v1, act", "instructions v2, react"]),
        ({"days": 30, "seed": 1, "max_steps": 3}, ["v1", "v2"]),
    ],
)
def test_rows_are_named_by_what_differs(edit, expected):
    assert names(evaluate_sync([agent(), agent(**edit)], TASKS[:1])) == expected


def test_the_same_agent_twice_is_refused():
    with pytest.raises(UsageError, match="cannot be told apart"):
        evaluate_sync([agent(), agent()], TASKS)


def test_agents_of_which_only_one_has_an_address_keep_their_own_results(tmp_path):
    remote = agent()
    remote.model.address = "elsewhere"
    keys = []
    for _ in range(2):
        planned = evaluation([agent(), remote])
        run_sync(planned.run(tmp_path))
        keys.append(list(planned.keys(tmp_path)))
    assert keys[0] == keys[1]


def test_a_saved_question_refuses_an_edited_agent(tmp_path):
    agent(7).run_sync("First?", out=tmp_path)
    with pytest.raises(UsageError, match="7 days"):
        agent(30).run_sync("First?", out=tmp_path)


def test_only_some_tasks_may_run_now_and_the_others_later(tmp_path):
    run_sync(evaluation(agent(), only=["2"]).run(tmp_path))
    report = load_report(tmp_path)
    assert [episode.task for episode in report.episodes] == ["2"]
    assert report.results[0].pending == 0

    asked = []
    assert len(evaluate_sync(agent(asked=asked), TASKS, out=tmp_path).episodes) == 2
    assert len(asked) == 1
    with pytest.raises(UsageError, match="no task 3"):
        evaluation(agent(), only=["3"])


def test_the_default_folder_follows_the_tasks_and_the_scorer_and_not_the_agent(tmp_path):
    first = run_in_default_folder(tmp_path, agent(7))
    assert run_in_default_folder(tmp_path, agent(30, name="other")) == first
    assert run_in_default_folder(tmp_path, agent(7), scorer="exact") != first
    assert run_in_default_folder(tmp_path, agent(7), tasks=[("First?", "8")]) != first


def test_commands_with_different_agents_can_run_at_once(tmp_path):
    def chosen(days):
        return evaluation(agent(days)).default_folder(tmp_path, "tasks")

    assert chosen(7) != chosen(30)
    first = run_in_default_folder(tmp_path, agent(7))
    with RunWriter(first):
        assert chosen(30) != first
        assert chosen(7) == first


@pytest.mark.parametrize(
    ("tasks", "options", "keyword"),
    [
        (TASKS, {"scorer": "judge"}, "judge_model"),
        ([{"question": "First?", "answer": "7", "user": "You are in a hurry."}], {}, "user_model"),
    ],
)
def test_a_default_judge_or_user_does_not_change_with_the_agents_model(tmp_path, tasks, options, keyword):
    evaluate_sync(agent(), tasks, out=tmp_path, **options)
    with pytest.raises(UsageError, match=f"pass --{keyword.replace('_', '-')} scripted"):
        evaluate_sync(agent(name="other"), tasks, out=tmp_path, **options)
    named = options | {keyword: agent().model}
    assert names(evaluate_sync(agent(name="other"), tasks, out=tmp_path, **named)) == ["scripted", "other"]
    assert len(evaluate_sync([agent(), agent(name="third")], tasks, out=tmp_path, **options).results) == 3


def test_a_default_judge_does_not_change_with_the_models_options(tmp_path, server):
    server.script = lambda body: says("Verdict: correct\nFinal Answer: 7")
    evaluate_sync(Agent("openai:m"), TASKS[:1], "cot", scorer="judge", out=tmp_path)
    edited = Agent(load_model("openai:m", max_tokens=50))
    with pytest.raises(UsageError, match=r"its max_tokens is new.*--judge-model openai:m"):
        evaluate_sync(edited, TASKS[:1], "cot", scorer="judge", out=tmp_path)
    report = evaluate_sync(edited, TASKS[:1], "cot", scorer="judge", judge_model="openai:m", out=tmp_path)
    assert names(report) == ["model max_tokens unset", "model max_tokens 50"]


def test_a_given_agent_judges_in_place_of_the_first_variant(tmp_path):
    asked = []
    run_sync(evaluation(agent(name="teacher"), scorer="judge", default_from=agent(asked=asked)).run(tmp_path))
    assert [request.purpose for request in asked] == ["scorer", "scorer"]


def test_a_new_default_folder_for_a_new_default_judge_is_announced(tmp_path, caplog):
    first = run_in_default_folder(tmp_path, agent(), scorer="judge")
    assert run_in_default_folder(tmp_path, agent(name="other"), scorer="judge") != first
    assert f"To compare the agents in {first}, pass --judge-model scripted" in caplog.text


def test_the_limit_on_turns_is_shared_only_by_conversations(tmp_path):
    evaluate_sync(agent(), TASKS, max_turns=2, out=tmp_path / "questions")
    assert len(evaluate_sync(agent(), TASKS, max_turns=3, out=tmp_path / "questions").episodes) == 2
    user = ScriptedModel(orders.customer)
    evaluate_sync(clerk(), BRIEFED, user_model=user, max_turns=2, out=tmp_path / "talks")
    with pytest.raises(UsageError, match="max turns was 2, now 3"):
        evaluate_sync(clerk(), BRIEFED, user_model=user, max_turns=3, out=tmp_path / "talks")


def test_an_edit_warns_of_the_writes_of_unfinished_episodes(tmp_path, caplog):
    def pay(amount: int) -> str:
        return "Paid."

    def reply(request):
        if "Paid." in request.text:
            raise ServiceError("Down.")
        return "Action: pay(5)"

    def run(instructions):
        paying = Agent(ScriptedModel(reply), [pay], strategy="act", instructions=instructions)
        evaluate_sync(paying, TASKS[:1], out=tmp_path, allow_writes=True)

    run("Pay.")
    run("Pay.")
    assert "already written" not in caplog.text
    run("Pay at once.")
    assert 'already written: pay({"amount": 5}) in task 1' in caplog.text


def test_the_budget_and_the_estimate_count_the_simulated_user(tmp_path):
    def costly(request):
        return Reply(orders.customer(request), usage=Usage(1, 100_000, 1))

    user = ScriptedModel(costly)
    (estimate,) = evaluation(clerk().replace(max_steps=2), BRIEFED, user_model=user, max_turns=3).estimate(None)
    assert estimate.most_calls == 3 * 2 + 2
    report = evaluate_sync(clerk(), BRIEFED, user_model=user, token_budget=50_000, out=tmp_path)
    assert "budget" in report.stopped


def test_scoring_again_and_the_csv_keep_variants_apart(tmp_path):
    evaluate_sync({"old": agent(7), "new": agent(30)}, TASKS, scorer=lambda answer: True, out=tmp_path)
    run_sync(rescore(tmp_path, "exact"))
    load_report(tmp_path).to_csv(tmp_path / "episodes.csv")
    with Path(tmp_path / "episodes.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert [row["variant"] for row in rows] == ["old", "old", "new", "new"]
    assert [row["score"] for row in rows] == ["1.0", "0.0", "0.0", "1.0"]
    assert 'answered "7", expected "30"' in rows[1]["reason"]


def test_each_agent_has_its_own_curve_though_its_points_were_run_one_by_one(tmp_path):
    for samples in (2, 3):
        report = evaluate_sync({"old": agent(7), "new": agent(30)}, TASKS, f"cot+vote:samples={samples}", out=tmp_path)
    families = curves(report.results)
    assert [family.split()[0] for family in families] == ["old", "new"]
    assert [list(points) for points in families.values()] == [[2, 3], [2, 3]]


def test_a_judge_of_planning_reads_whole_conversations_and_skips_functions(tmp_path):
    prompts = []
    judge = ScriptedModel(lambda request: prompts.append(request.text) or "First: 10\nSecond: 20")
    tasks = [{"question": "First?", "turns": ["Are you sure?"], "answer": "7"}]
    evaluate_sync({"old": agent(7), "new": agent(30), "plain": lambda question, history: 7}, tasks, out=tmp_path)
    run_sync(judge_runs([tmp_path], judge, ["diversity"]))
    (contest,) = load_report(tmp_path).contests
    assert {contest.a, contest.b} == {"old", "new"}
    assert "Final Answer: 7\nUser: Are you sure?\nFinal Answer: 7" in prompts[0]


def test_functions_sync_and_async_are_variants_of_unknown_cost():
    async def waiting(question):
        return 30

    compared = [lambda question: "7", waiting, agent()]
    report = evaluate_sync(compared, TASKS)
    assert names(report) == ["<lambda>", "waiting", "act"]
    assert [row.solved for row in report.results] == [1, 1, 1]
    assert [row.has_known_cost for row in report.results] == [False, False, True]
    assert "is unknown" in report.verdict
    assert evaluation(waiting).estimate(None)[0].dollars is None


def test_an_edited_function_is_a_new_variant(tmp_path):
    def answering(text):
        def answer(question):
            return text

        return answer

    for text in ("7", "30", "7"):
        report = evaluate_sync(answering(text), TASKS[:1], out=tmp_path)
    assert names(report) == ["answer v1", "answer v2"]
    assert [row.solved for row in report.results] == [1, 0]


def test_a_function_is_given_the_earlier_turns():
    seen = []

    def echo(question, history):
        seen.append(history)
        return question.upper()

    evaluate_sync(echo, [{"question": "a", "turns": ["b"], "answer": "B"}])
    assert seen == [[], [{"role": "user", "content": "a"}, {"role": "assistant", "content": "A"}]]


@pytest.mark.parametrize(
    ("function", "error"),
    [
        (lambda question: 1 / 0, "division by zero"),
        (lambda question: None, "returned None"),
        (lambda question: (word for word in question), "returned a generator"),
    ],
)
def test_a_function_that_gives_no_answer_fails_its_episode(function, error):
    (episode,) = evaluate_sync(function, TASKS[:1]).episodes
    assert episode.score == 0
    assert error in episode.error


@pytest.mark.parametrize(
    ("function", "tasks", "options", "cause"),
    [
        (lambda: "7", TASKS, {}, "must take the question"),
        (str.upper, TASKS, {"scorer": "judge"}, "no model to judge"),
        (str.upper, [{"question": "a", "turns": ["b"], "answer": "B"}], {}, "parameter called history"),
        (str.upper, [{"question": "a", "expected_calls": []}], {}, "cannot be seen"),
        (str.upper, [{"question": "a"}], {"scorer": "environment"}, "cannot be seen"),
    ],
)
def test_a_function_that_cannot_be_measured_fairly_is_refused(function, tasks, options, cause):
    with pytest.raises(UsageError, match=cause):
        evaluate_sync(function, tasks, **options)


def test_a_function_is_refused_on_a_benchmark_in_which_one_must_act():
    suite = replace(open_suite(TASKS, None, None, 0, None), world=agent(environment=Corridor).resolved.environment)
    with pytest.raises(UsageError, match="cannot act"):
        Evaluation(crossed(str.upper), suite)
