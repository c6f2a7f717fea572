import json
import re

import pytest
from scipy import stats

from forestep import Agent, ScriptedModel, ServiceError, evaluate_sync, load_report
from forestep.cli.commands.judge import benchmark_solutions
from forestep.core.concurrency import run_sync
from forestep.evaluation.rescore import rescore
from forestep.report.judging.judge import judge_runs
from forestep.report.judging.scores import correlations
from tests.support.cli import forestep
from tests.support.needs import shared
from tests.support.scripts import Corridor, question_in
from tests.support.server import says

PREDICTIONS = "\nPredictions:\n1. If SECRET, then go on.\n2. If not, then stop."
TASKS = [{"question": f"Door {number}"} for number in range(4)]


def walker(request):
    """preact is surprised once and then solves tasks 0 to 2; react solves task 0 alone, and act none."""
    number, system = int(question_in(request).split()[1]), request.messages[0].content
    first = len(request.messages) == 2
    if "Predictions" in system:
        move = "right" if number < 3 else "left"
        return f"{'' if first else 'Matched: none'}\nThought: bold\nAction: {move}{PREDICTIONS}"
    if "Thought" in system:
        return f"Thought: plain\nAction: {'right' if number == 0 else 'left'}"
    return "Action: left"


def stored(folder, strategies="act,react,preact", name="scripted"):
    evaluate_sync(Agent(ScriptedModel(walker, name=name), environment=Corridor), TASKS, strategies, out=folder)
    return folder


def verdict(prompt):
    if "Its latest step" in prompt:
        return f"Reason: fine.\n**Score:** {3 if 'right' in prompt.partition('Its latest step')[2][:40] else -1}"
    first, second = (80 if "bold" in part else 20 for part in re.split("First attempt|Second attempt", prompt)[1:])
    return f"Reason: the first is first.\nFirst: {first + 10}\nSecond: {second}"


def judged(*folders, reply=verdict, metrics=("diversity", "direction"), **options):
    prompts = []
    model = ScriptedModel(lambda request: prompts.append(request.text) or reply(request.text), name="judge")
    skipped = run_sync(judge_runs(folders, model, metrics, **options))
    return load_report(*folders), prompts, skipped


def known_solution(run, task):
    return ["right", "right"] if task.question != "Door 3" else None


def by_strategy(report, metric):
    return {each.label: each for each in report.planning if each.metric == metric}


def test_both_orders_cancel_a_judges_taste_for_the_first_trace(tmp_path):
    report, prompts, _ = judged(stored(tmp_path), metrics=["diversity"])
    shares = {(each.a, each.b): (each.episodes, each.wins, each.ties, each.losses) for each in report.contests}
    assert shares[("react", "act")] == (4, 0, 1, 0)
    assert shares[("preact", "react")] == shares[("preact", "act")] == (4, 1, 0, 0)
    assert {name: each.mean for name, each in by_strategy(report, "diversity").items()} == {
        "act": 25,
        "react": 25,
        "preact": 85,
    }
    assert len(prompts) == 4 * 3 * 2


def test_the_judge_sees_no_prediction(tmp_path):
    _, prompts, _ = judged(stored(tmp_path))
    assert any("Thought: bold" in prompt for prompt in prompts)
    assert not any(re.search("SECRET|Predictions|Matched", prompt) for prompt in prompts)


def test_direction_is_averaged_by_episode_and_needs_a_reference(tmp_path):
    report, _, skipped = judged(stored(tmp_path), metrics=["direction"])
    rows = by_strategy(report, "direction")
    assert rows["react"].mean == pytest.approx((3 - 1 - 1) / 3)  # By step it would be (3 + 3 - 1 - 1) / 4.
    assert rows["react"].episodes == 3
    assert rows["preact"].mean == 3
    assert rows["act"].mean == -1
    assert skipped == 3 + 2  # Nothing solved task 3, and only preact solved tasks 1 and 2.
    (found,) = correlations(report.planning)
    assert found.r == pytest.approx(stats.pearsonr([-1, 1 / 3, 3], [0, 1 / 3, 1]).statistic)


def test_no_variant_is_the_reference_for_its_own_direction(tmp_path):
    evaluate_sync(Agent(ScriptedModel(walker), environment=Corridor), TASKS, "preact", out=tmp_path, repeats=2)
    report, prompts, skipped = judged(tmp_path, metrics=["direction"])
    assert (report.planning, prompts, skipped) == ([], [], 8)


@pytest.mark.parametrize("reply", ["I cannot say.", "Score: 7", "Score: 1 or 2", "Score: a whole number from -1 to 3"])
def test_an_unreadable_reply_is_counted_and_never_scored(tmp_path, reply):
    def sometimes(prompt):
        return reply if "Door 1" in prompt else verdict(prompt)

    report, *_ = judged(stored(tmp_path, "preact"), reply=sometimes, solutions=known_solution)
    (row,) = report.planning
    assert row.episodes == 2
    assert row.unread == 2
    assert row.mean == 3


def test_a_stopped_judge_resumes_without_asking_twice(tmp_path):
    whole, everything, _ = judged(stored(tmp_path / "whole"))
    answered = []

    def failing(prompt):
        if len(answered) == 10:
            return ServiceError("Down.")
        answered.append(prompt)
        return verdict(prompt)

    with pytest.raises(ServiceError):
        judged(stored(tmp_path / "stopped"), reply=failing, concurrency=1)
    resumed, rest, _ = judged(tmp_path / "stopped")
    assert sorted(answered + rest) == sorted(set(everything))
    assert resumed.planning == whole.planning
    assert resumed.contests == whole.contests


def test_a_blocked_question_does_not_stop_the_rest_and_is_asked_again(tmp_path):
    def filtered(prompt):
        return ServiceError("Content filter.") if "Door 1" in prompt else verdict(prompt)

    assert judged(stored(tmp_path, "preact"), reply=filtered, solutions=known_solution)[0].planning[0].unread == 2
    report, prompts, _ = judged(tmp_path / "run.sqlite", solutions=known_solution)
    assert report.planning[0].unread == 0
    assert len(prompts) == 2


def test_however_many_questions_are_refused_the_rest_are_asked(tmp_path):
    def filtered(prompt):
        return verdict(prompt) if "Door 3" in prompt else ServiceError("Content filter.", refused=True)

    report, prompts, _ = judged(stored(tmp_path), reply=filtered, metrics=["diversity"], concurrency=1)
    assert len(prompts) == 4 * 3 * 2
    assert [metric.episodes for metric in report.planning] == [1, 1, 1]


def test_repeats_do_not_narrow_an_interval(tmp_path):
    once = judged(stored(tmp_path, "preact"), solutions=known_solution)[0].planning[0]
    evaluate_sync(Agent(ScriptedModel(walker), environment=Corridor), TASKS, "preact", out=tmp_path, repeats=5)
    again = judged(tmp_path, solutions=known_solution)[0].planning[0]
    assert again.episodes == 5 * once.episodes
    assert again.interval == once.interval


def test_strategies_of_different_runs_meet_and_survive_a_move(tmp_path):
    judged(stored(tmp_path / "a", "react"), stored(tmp_path / "b", "preact", name="other"))
    moved = (tmp_path / "a").rename(tmp_path / "c")
    (contest,) = load_report(moved, tmp_path / "b").contests
    assert contest.a == f"{tmp_path / 'b'}: preact"
    assert contest.b == f"{moved}: react"
    assert contest.wins == 1


def test_a_run_that_is_scored_again_is_still_known_to_its_rival(tmp_path):
    judged(stored(tmp_path / "a", "react"), stored(tmp_path / "b", "preact", name="other"))
    run_sync(rescore(tmp_path / "a", lambda steps: True))
    (contest,) = load_report(tmp_path / "a", tmp_path / "b").contests
    assert contest.b == f"{tmp_path / 'a'}: react"


def test_blocksworld_is_judged_against_its_gold_plan_though_nothing_solved_it(tmp_path):
    agent = Agent(ScriptedModel(lambda request: "Action: dance"), max_steps=1)
    evaluate_sync(agent, "blocksworld", "act", limit=1, data=shared("data"), out=tmp_path)
    _, (prompt,), skipped = judged(tmp_path, solutions=benchmark_solutions(shared("data")))
    assert len(re.findall("Action: (pick|put|stack|unstack)", prompt)) == 4
    assert skipped == 0


def test_surprises_need_no_model(tmp_path):
    done = forestep("judge", stored(tmp_path), "--metrics", "surprise", "--model", "nonsense", "--json")
    counts = {"checked_steps": 3, "surprises": 3, "surprised_episodes": 3, "recovered_episodes": 3}
    assert json.loads(done.stdout)["surprises"] == [{"label": "preact", **counts}]


def test_the_command_calls_its_scores_model_labelled_and_reports_keep_them(tmp_path, server):
    server.script = lambda body: says(verdict(body["messages"][0]["content"]))
    for command in (["judge", stored(tmp_path), "--model", "openai:big"], ["report", tmp_path]):
        shown = forestep(*command).stdout
        assert "Model-labelled by openai:big" in shown
        assert re.search(r"C against B +4 +100.0% +0.0% +0.0%", shown)


def test_a_folder_without_a_run_is_refused_and_left_alone(tmp_path):
    done = forestep("judge", tmp_path)
    assert done.returncode == 2
    assert list(tmp_path.iterdir()) == []
