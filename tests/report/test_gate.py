import sqlite3
from contextlib import closing

import pytest

from forestep import Agent, Call, Gate, Score, ScriptedModel, Task, UsageError, evaluate_sync, load_report
from tests.support.quiz import missing, quiz, take_quiz

EVERY_TASK = range(1, 11)


@pytest.fixture(scope="module")
def main(tmp_path_factory):
    """A stored run that solves all but q1."""
    folder = tmp_path_factory.mktemp("main")
    take_quiz(missing(1), folder)
    return folder


@pytest.fixture(scope="module")
def edited():
    """Against `main`, it fixes q1 and breaks q2 and q3."""
    return take_quiz(missing(2, 3))


@pytest.mark.parametrize(("minimum", "passes"), [(0, True), (0.8, True), (0.801, False), (1, False)])
def test_the_minimum_score_is_inclusive(edited, minimum, passes):
    assert Gate(min_score=minimum).check(edited).passed is passes


def test_a_check_names_the_fixed_and_broken_tasks_with_reasons_and_the_edit(main, edited):
    result = Gate(baseline=main, max_broken=0).check(edited)
    (check,) = result.checks
    assert not result
    assert check.fixed == ["q1"]
    assert check.broken == ["q2", "q3"]
    assert "fixed 1 (q1), broke 2 (q2, q3)" in repr(result)
    assert 'Broke q2: Wrong answer: answered "0", expected "2"' in repr(result)
    assert "What changed: instructions line 1 was 'Miss: 1.', now 'Miss: 2 3.'" in repr(result)


@pytest.mark.parametrize(("limit", "passes"), [(1, False), (2, True)])
def test_fixed_tasks_do_not_make_up_for_broken_ones(main, edited, limit, passes):
    assert Gate(baseline=main, max_broken=limit).check(edited).passed is passes


def test_by_default_only_a_significant_drop_fails(main):
    five_broken = Gate(baseline=main).check(take_quiz(missing(1, 2, 3, 4, 5, 6)))
    assert five_broken
    assert "add --max-broken 0" in repr(five_broken)
    six_broken = Gate(baseline=main).check(take_quiz(missing(1, 2, 3, 4, 5, 6, 7)))
    assert not six_broken
    assert six_broken.checks[0].p_value == pytest.approx(2 / 2**6)


def test_a_significant_gain_passes(tmp_path, main):
    take_quiz(missing(*range(2, 11)), tmp_path)
    result = Gate(baseline=tmp_path).check(take_quiz(missing()))
    assert result
    assert result.checks[0].p_value < 0.05


def test_on_too_few_tasks_to_test_any_drop_fails(tmp_path):
    take_quiz(missing(1), tmp_path, count=5)
    dropped = take_quiz(missing(1, 2), count=5)
    result = Gate(baseline=tmp_path).check(dropped)
    assert not result
    assert "too few to test" in repr(result)
    assert Gate(baseline=tmp_path, max_broken=1).check(dropped)
    assert Gate(baseline=tmp_path).check(take_quiz(missing(2), count=5))


def test_every_rule_must_hold(main, edited):
    result = Gate(min_score=0.5, baseline=main, max_broken=0).check(edited)
    assert [check.passed for check in result.checks] == [True, False]
    assert not result


def test_every_variant_just_run_must_pass():
    result = Gate(min_score=0.9).check(take_quiz({"good": missing(), "bad": missing(1, 2)}))
    assert {check.variant: check.passed for check in result.checks} == {"good": True, "bad": False}
    assert not result


def test_in_a_run_with_old_variants_only_the_one_just_run_is_judged(tmp_path):
    gate = Gate(min_score=0.9)
    take_quiz(missing(), tmp_path)
    assert not gate.check(take_quiz(missing(1, 2), tmp_path))
    assert not gate.check(load_report(tmp_path))
    take_quiz(missing(), tmp_path)  # The edit is undone, so nothing has to run.
    assert gate.check(load_report(tmp_path))
    take_quiz(missing(1, 2), tmp_path)
    assert not gate.check(load_report(tmp_path))


def test_as_its_own_baseline_a_run_holds_a_second_bad_edit_against_its_best(tmp_path):
    take_quiz(missing(), tmp_path)
    gate = Gate(baseline=tmp_path, max_broken=0)
    assert not gate.check(take_quiz(missing(2, 3, model="other"), tmp_path))
    second_try = gate.check(take_quiz(missing(3, 2, model="other"), tmp_path))
    assert second_try.checks[0].broken == ["q2", "q3"]
    assert gate.check(take_quiz(missing(99), tmp_path))


def test_no_variant_is_its_own_baseline(main):
    assert "no other variant" in repr(Gate(baseline=main).check(load_report(main)))
    assert not Gate(baseline=main).check(load_report(main))


def test_another_run_stands_for_its_latest_evaluation(tmp_path):
    take_quiz(missing(), tmp_path)
    take_quiz(missing(1), tmp_path)
    assert Gate(baseline=tmp_path, max_broken=0).check(take_quiz(missing(1)))


def test_each_variant_is_held_against_its_counterpart(tmp_path):
    take_quiz([missing(model="large"), missing(1, 2, model="small")], tmp_path)
    gate = Gate(baseline=tmp_path, max_broken=0)
    assert gate.check(take_quiz([missing(1, 2, model="small"), missing(model="large")]))
    assert gate.check(take_quiz(missing(1, 2, model="small")))
    assert not gate.check(take_quiz(missing(1, 2, model="large")))
    assert not gate.check(take_quiz(missing(1, 2, model="new")))


def test_of_several_runs_the_last_is_judged(main, tmp_path):
    take_quiz(missing(1, 2, 3), tmp_path)
    assert not Gate(min_score=0.9).check(load_report(main, tmp_path))
    assert Gate(min_score=0.9).check(load_report(tmp_path, main))


@pytest.mark.parametrize(
    ("agent", "options", "cause"),
    [
        (missing(down=EVERY_TASK), {}, "lost 10 episodes to an outage"),
        (missing(down=[4]), {}, "lost 1 episode to an outage"),
        (missing(), {"token_budget": 1, "concurrency": 1}, "was stopped with 9 episodes still to run"),
        (missing(), {"scorer": lambda answer: 1 / 0}, "ended only in errors"),
        (missing(), {"strategies": "react+retry:feedback=oracle"}, "nothing to check"),
    ],
)
def test_a_run_that_shows_too_little_passes_no_gate(main, agent, options, cause):
    report = take_quiz(agent, **options)
    for gate in Gate(min_score=0), Gate(baseline=main, max_broken=10):
        result = gate.check(report)
        assert not result
        assert cause in repr(result)


def test_a_baseline_with_an_outage_is_no_baseline(tmp_path, edited):
    take_quiz(missing(down=[2, 3]), tmp_path)
    result = Gate(baseline=tmp_path, max_broken=0).check(edited)
    assert not result
    assert "the baseline lost 2 episodes" in repr(result)


@pytest.mark.parametrize(
    ("tasks", "options", "cause"),
    [
        (quiz(20)[10:], {}, "share no scored task"),
        (quiz(8), {}, "lacks, or has reworded, 2 tasks that the baseline solved (q9, q10)"),
        ([*quiz(9), {"id": "q10", "question": "Say 10 again", "answer": "10"}], {}, "has reworded, 1 task"),
        ([*quiz(9), {"id": "q10", "question": "Say 10", "answer": "0"}], {}, "differ in the expected answer"),
        (quiz(21), {}, "has scored only 10 of these 21 tasks"),
        (quiz(), {"scorer": lambda answer: True}, "scored differently"),
    ],
)
def test_runs_that_cannot_be_compared_fail(main, tasks, options, cause):
    result = Gate(baseline=main, max_broken=10).check(evaluate_sync(missing(), tasks, **options))
    assert not result
    assert cause in repr(result)


@pytest.mark.parametrize("answer", [None, "1"])
def test_a_task_whose_expected_calls_were_edited_is_not_compared_with_its_old_self(tmp_path, answer):
    def make_tools():
        def refund() -> str:
            return "Refunded."

        return [refund]

    agent = missing(make_tools=make_tools)
    evaluate_sync(agent, [Task("q1", "Say 1", answer, expected_calls=[Call("refund", {})])], out=tmp_path)
    result = Gate(baseline=tmp_path).check(evaluate_sync(agent, [Task("q1", "Say 1", answer, expected_calls=[])]))
    assert not result
    assert "differ in the expected answer" in repr(result)


def test_runs_with_different_simulated_users_get_no_pass_and_no_verdict(tmp_path):
    def converse(model, **options):
        agent = Agent(ScriptedModel(lambda request: "Final Answer: 1", name=model), strategy="react")
        task = {"question": "Say 1", "answer": "1", "user": "You want a 1."}
        return evaluate_sync(agent, [task], max_turns=2, **options)

    converse("old", out=tmp_path / "old")
    gate = Gate(baseline=tmp_path / "old", max_broken=0)
    result = gate.check(converse("new", out=tmp_path / "new"))
    assert not result
    assert "different models played the user" in repr(result)
    assert load_report(tmp_path / "old", tmp_path / "new").best is None
    assert gate.check(converse("new", user_model=ScriptedModel(lambda request: "[DONE]", name="old")))


def test_a_run_that_is_mostly_unscored_passes_no_gate():
    report = take_quiz(missing(), count=3, scorer=lambda answer: Score(1 if answer == "1" else None))
    result = Gate(min_score=0).check(report)
    assert not result
    assert "has a score for only 1 of its 3 episodes" in repr(result)


def test_an_unchanged_agent_shows_no_change_from_a_baseline_with_format_1s_digest(tmp_path):
    take_quiz(missing(), tmp_path, count=1)
    with closing(sqlite3.connect(tmp_path / "run.sqlite")) as db, db:
        db.execute("UPDATE variants SET code = 'b11e26dcc862ec9f35b8a338'")
    (check,) = Gate(baseline=tmp_path).check(take_quiz(missing(), count=1)).checks
    assert check.notes == []


def test_new_tasks_are_named_as_not_compared(main):
    result = Gate(baseline=main, max_broken=0).check(take_quiz(missing(11), count=11))
    assert result
    assert "Not compared: 1 task that the baseline lacks (q11)." in result.checks[0].notes


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ({}, "needs min_score, baseline, or both"),
        ({"min_score": 80}, "from 0 to 1"),
        ({"min_score": float("nan")}, "from 0 to 1"),
        ({"min_score": "0.8"}, "from 0 to 1"),
        ({"max_broken": 0}, "needs a baseline"),
        ({"baseline": "nowhere", "max_broken": -1}, "0 or more"),
        ({"baseline": "nowhere"}, "Cannot use the baseline"),
    ],
)
def test_bad_rules_are_refused_when_the_gate_is_made(rules, message):
    with pytest.raises(UsageError, match=message):
        Gate(**rules)
