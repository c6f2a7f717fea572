import random
from dataclasses import replace

from forestep import Agent, ScriptedModel, Usage
from forestep.learning.adoption import decide
from forestep.runs.records import Outcome

ANY_OUTCOME = Outcome.of(Agent(ScriptedModel("Final Answer: 1"), strategy="act").run_sync("?"), "", 0)


def outcomes(scores, tokens=100):
    usage = Usage(calls=1, input_tokens=tokens)
    return [replace(ANY_OUTCOME, task=str(task), score=score, usage=usage) for task, score in enumerate(scores)]


def test_a_clear_gain_is_adopted_with_the_tasks_that_it_fixed_and_broke():
    decision = decide(outcomes([1] + [0] * 19), outcomes([0] + [1] * 19), candidates_tested=1)
    assert decision.adopted
    assert decision.broken == ["0"]
    assert len(decision.fixed) == 19
    assert decision.interval[0] > 0


def test_a_clear_loss_is_not_adopted_however_cheap():
    decision = decide(outcomes([1] * 20), outcomes([0] * 10 + [1] * 10, tokens=1), candidates_tested=1)
    assert not decision.adopted
    assert "fewer" in decision.reason


def test_a_gain_that_could_be_luck_says_how_many_tasks_it_would_take():
    decision = decide(outcomes([0] * 20), outcomes([1] * 3 + [0] * 17), candidates_tested=1)
    assert not decision.adopted
    assert decision.tasks_needed > 20
    assert f"{decision.tasks_needed:,} test tasks" in decision.reason


def test_each_further_candidate_tried_on_the_same_test_tasks_raises_the_bar():
    before = outcomes([0] * 20)
    after = outcomes([1] * 6 + [0] * 14)
    assert decide(before, after, candidates_tested=1).adopted
    assert not decide(before, after, candidates_tested=2).adopted


def test_an_equal_score_is_adopted_only_at_clearly_less_cost_and_on_enough_tasks():
    scores = [1, 0] * 25
    assert decide(outcomes(scores), outcomes(scores, tokens=50), 1).adopted
    assert not decide(outcomes(scores), outcomes(scores, tokens=90), 1).adopted
    assert not decide(outcomes(scores[:10]), outcomes(scores[:10], tokens=50), 1).adopted


def test_breaking_down_early_is_no_saving():
    original = outcomes([1, 0] * 25)
    crashed = [each if each.score else replace(each, status="error", usage=Usage()) for each in original]
    decision = decide(original, crashed, 1)
    assert not decision.adopted
    assert decision.cost_before.tokens == decision.cost_after.tokens == 100


def test_failing_everything_more_cheaply_is_no_improvement():
    assert not decide(outcomes([0] * 50), outcomes([0] * 50, tokens=1), 1).adopted


def test_guessing_is_seldom_adopted_even_when_it_is_cheaper():
    adopted = 0
    for seed in range(60):
        coin = random.Random(seed)
        before = outcomes([coin.randrange(2) for _ in range(40)])
        after = outcomes([coin.randrange(2) for _ in range(40)], tokens=10)
        adopted += decide(before, after, candidates_tested=1).adopted
    assert adopted <= 3
