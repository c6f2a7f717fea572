import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from forestep.core.errors import UsageError
from forestep.report.compare.statistics import holm, interval, paired, tasks_to_settle

score = st.sampled_from([0, 1]) | st.sampled_from([1 / 3, 2 / 3]) | st.floats(0, 1)
pairs = st.lists(st.tuples(score, score), min_size=1, max_size=10) | st.lists(
    st.tuples(st.integers(0, 1), st.integers(0, 1)), min_size=1, max_size=30
)


def table(both, only_a, only_b, neither):
    return (
        [1] * (both + only_a) + [0] * (only_b + neither),
        [1] * both + [0] * only_a + [1] * only_b + [0] * neither,
    )


def scipy_permutation(a, b, resamples):
    gaps = np.subtract(a, b)
    return stats.permutation_test((gaps,), np.mean, permutation_type="samples", n_resamples=resamples, rng=1).pvalue


@pytest.mark.parametrize(("solved", "tasks"), [(0, 1), (1, 1), (0, 20), (7, 20), (20, 20), (811, 1319)])
def test_pass_or_fail_scores_get_scipys_wilson_interval(solved, tasks):
    reference = stats.binomtest(solved, tasks).proportion_ci(method="wilson")
    assert interval([1] * solved + [0] * (tasks - solved)) == pytest.approx(tuple(reference))


@pytest.mark.parametrize(("only_a", "only_b"), [(1, 0), (6, 0), (5, 5), (3, 11), (5100, 4900)])
def test_pass_or_fail_scores_get_the_exact_mcnemar_test(only_a, only_b):
    reference = stats.binomtest(only_a, only_a + only_b).pvalue
    assert paired(*table(9, only_a, only_b, 4)).p_value == pytest.approx(reference)


def test_a_published_paired_table_is_reproduced():
    # The cavo_2012 example of the R package contingencytables, with the figures in its tests/testthat/test-ch8.R.
    result = paired(*table(59, 6, 16, 80))
    assert (result.difference, *result.interval) == pytest.approx((-0.0621, -0.1186, -0.0046), abs=5e-5)
    assert result.p_value == pytest.approx(0.052479, abs=5e-7)


@pytest.mark.parametrize("seed", range(4))
def test_few_fractional_scores_get_scipys_exact_permutation_test(seed):
    random = np.random.default_rng(seed)
    for a, b in (random.random((2, 10)), random.integers(5, size=(2, 10)) / 4):
        assert paired(a, b).p_value == pytest.approx(scipy_permutation(a, b, np.inf))


def test_thirds_tie_despite_rounding():
    assert paired([1, 1 / 3, 1 / 3], [2 / 3, 0, 2 / 3]).p_value == pytest.approx(1)
    assert tasks_to_settle([1, 0], [2 / 3, 1 / 3], 1) is None


def test_many_fractional_scores_get_a_repeatable_sampled_test():
    a, b = np.random.default_rng(3).random((2, 60))
    assert paired(a, b) == paired(a, b)
    assert paired(a, b).p_value == pytest.approx(scipy_permutation(a, b, 10_000), abs=0.03)
    assert 0 < paired(a, a / 2).p_value < 0.001


def test_twenty_thousand_tasks_need_little_memory():
    a, b = np.random.default_rng(0).random((2, 20_000)).tolist()
    tracemalloc.start()
    result = paired(a, b)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    reference = stats.ttest_rel(a, b)
    assert peak < 30e6
    assert result.p_value == pytest.approx(reference.pvalue, abs=0.02)
    assert result.interval == pytest.approx(tuple(reference.confidence_interval()), abs=1e-5)


@pytest.mark.parametrize(("tasks", "mean_a", "mean_b"), [(5, 0.5, 0.3), (20, 0.9, 0.6), (60, 0.1, 0.05)])
def test_fractional_intervals_cover_the_truth(tasks, mean_a, mean_b):
    random = np.random.default_rng(0)
    single, difference = [], []
    for _ in range(300):
        a, b = (random.binomial(3, random.beta(2 * m, 2 * (1 - m), tasks)) / 3 for m in (mean_a, mean_b))
        low, high = interval(a)
        single.append(low <= mean_a <= high)
        low, high = paired(a, b).interval
        difference.append(low <= mean_a - mean_b <= high)
    assert min(np.mean(single), np.mean(difference)) >= 0.92


@given(pairs)
def test_intervals_are_bounded_have_width_and_hold_the_estimate(rows):
    a, b = zip(*rows, strict=True)
    low, high = interval(a)
    assert 0 <= low <= np.mean(a) <= high <= 1
    assert high - low > 0.05
    result = paired(a, b)
    low, high = result.interval
    assert -1 <= low <= result.difference <= high <= 1
    assert low < high
    assert {type(value) for value in (low, high, result.difference, result.p_value, *interval(a))} == {float}


@given(pairs)
def test_swapping_the_sides_mirrors_the_result(rows):
    a, b = zip(*rows, strict=True)
    forward, backward = paired(a, b), paired(b, a)
    assert 0 < forward.p_value == backward.p_value <= 1
    assert forward.interval == pytest.approx((-backward.interval[1], -backward.interval[0]))


def test_holm_steps_down_and_keeps_the_order():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert holm([0.6, 0.7]) == [1, 1]
    assert holm([]) == []


@pytest.mark.parametrize(("only_a", "only_b", "comparisons"), [(5, 2, 1), (5, 2, 6), (3, 0, 1), (6, 9, 3)])
def test_the_suggested_tasks_give_the_exact_test_about_80_percent_power(only_a, only_b, comparisons):
    tasks = tasks_to_settle(*table(30 - only_a - only_b, only_a, only_b, 0), comparisons)
    split = np.arange(tasks + 1)
    most_losses = stats.binom.ppf(0.025 / comparisons, split, 0.5) - 1
    rejected = stats.binom.cdf(most_losses, split, min(only_a, only_b) / (only_a + only_b))
    power = stats.binom.pmf(split, tasks, (only_a + only_b) / 30) @ rejected
    # The normal approximation asks for too many where one side never wins.
    assert 0.78 < power < (0.84 if only_b else 0.95)


def test_settling_needs_a_difference_and_always_more_tasks():
    assert tasks_to_settle(*table(5, 3, 3, 5), 1) is None
    assert tasks_to_settle(*table(0, 50, 0, 0), 1) == 51


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: interval([]), "at least one task"),
        (lambda: interval([1.5]), "from 0 to 1, not 1.5"),
        (lambda: paired([0.5], [float("nan")]), "not nan"),
        (lambda: paired([1, 0], [1]), "not 2 and 1"),
        (lambda: tasks_to_settle([1], [0], 0), "at least 1"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(UsageError, match=message):
        call()
