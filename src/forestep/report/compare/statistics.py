"""How far scores can be trusted. Every function takes one score from 0 to 1 for each task, with repeats averaged.

The tests check these figures against scipy's. It is not called here, since importing `scipy.stats` would add about a
second to every report.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist, fmean, pvariance

from forestep.core.errors import UsageError

ALPHA = 0.05
POWER = 0.8

_Z = NormalDist().inv_cdf(1 - ALPHA / 2)
_DIGITS = 12  # Averages that are equal on paper, such as 1 - 2/3 and 1/3, differ in their last bits.
_MAX_EXACT_OUTCOMES = 2**20
_RESAMPLES = 10_000
_RESAMPLES_PER_BATCH = 50


@dataclass(frozen=True)
class Difference:
    difference: float
    interval: tuple[float, float]
    p_value: float
    """The two-sided p-value, not yet corrected for other comparisons."""


def interval(scores: Sequence[float]) -> tuple[float, float]:
    """Return a 95% interval for the mean: Wilson's for scores of 0 and 1, else Agresti and Coull's plus-four."""
    _check_scores(scores)
    if _is_binary(scores):
        return _wilson_interval(fmean(scores), len(scores))
    return _padded_interval(scores, padding=(0, 0, 1, 1))


def paired(a: Sequence[float], b: Sequence[float]) -> Difference:
    """Test `a` minus `b`, which are scores on the same tasks in the same order."""
    gaps = _gaps(a, b)
    bounds = _newcombe_interval(a, b) if _is_binary([*a, *b]) else _padded_interval(gaps, padding=(-1, 1))
    return Difference(_mean_gap(gaps), bounds, _sign_flip_test(gaps))


def holm(p_values: Sequence[float]) -> list[float]:
    """Apply Holm's correction for making several comparisons. The order is kept."""
    adjusted = [0.0] * len(p_values)
    highest = 0.0
    smallest_first = sorted(range(len(p_values)), key=lambda index: p_values[index])
    for rank, index in enumerate(smallest_first):
        highest = max(highest, (len(p_values) - rank) * p_values[index])
        adjusted[index] = min(1.0, highest)
    return adjusted


def tasks_to_settle(a: Sequence[float], b: Sequence[float], comparisons: int) -> int | None:
    """Estimate how many tasks in all would show the observed difference with 80% power. None if there is none."""
    if comparisons < 1:
        raise UsageError(f"The number of comparisons must be at least 1, not {comparisons}.")
    gaps = _gaps(a, b)
    effect = abs(_mean_gap(gaps))
    if not effect:
        return None
    smallest_gap = min(abs(gap) for gap in gaps if round(gap, _DIGITS))
    needed = _tasks_needed(effect, _mean_square(gaps), smallest_gap, comparisons)
    return max(needed, len(gaps) + 1)


def tasks_to_see(effect: float, a: Sequence[float], b: Sequence[float], comparisons: int) -> int:
    """Estimate how many tasks would show a difference of `effect`, on top of the disagreement that there is now."""
    gaps = _gaps(a, b)
    needed = _tasks_needed(effect, _mean_square(gaps) + effect, 1, comparisons)
    return max(needed, len(gaps) + 1)


def _tasks_needed(effect: float, mean_square: float, step: float, comparisons: int) -> int:
    z_significance = NormalDist().inv_cdf(1 - ALPHA / comparisons / 2)
    z_power = NormalDist().inv_cdf(POWER)
    variance = max(0, mean_square - effect**2)
    noise = z_significance * math.sqrt(mean_square) + z_power * math.sqrt(variance)
    # Solves n * effect - step = noise * sqrt(n). Without that continuity correction an exact test falls short.
    root_n = (noise + math.sqrt(noise**2 + 4 * effect * step)) / (2 * effect)
    return math.ceil(root_n**2)


def _check_scores(scores: Sequence[float]) -> None:
    if not len(scores):
        raise UsageError("Statistics need the score of at least one task.")
    for score in scores:
        if not 0 <= score <= 1:
            raise UsageError(f"A score must be from 0 to 1, not {score}.")


def _gaps(a: Sequence[float], b: Sequence[float]) -> list[float]:
    if len(a) != len(b):
        raise UsageError(f"A paired comparison needs the same tasks on both sides, not {len(a)} and {len(b)}.")
    _check_scores(a)
    _check_scores(b)
    return [float(x) - float(y) for x, y in zip(a, b, strict=True)]


def _is_binary(scores: Sequence[float]) -> bool:
    return all(score in (0, 1) for score in scores)


def _mean_gap(gaps: Sequence[float]) -> float:
    mean = fmean(gaps)
    return mean if round(mean, _DIGITS) else 0.0


def _mean_square(gaps: Sequence[float]) -> float:
    return fmean(gap**2 for gap in gaps)


def _wilson_interval(share: float, count: int) -> tuple[float, float]:
    pull = _Z**2 / count
    centre = (share + pull / 2) / (1 + pull)
    margin = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    low = 0.0 if share == 0 else centre - margin
    high = 1.0 if share == 1 else centre + margin
    return low, high


def _padded_interval(values: Sequence[float], padding: Sequence[float]) -> tuple[float, float]:
    """Return a normal interval with values added at both extremes, so that a few that agree prove little."""
    sample = [float(value) for value in (*values, *padding)]
    centre = fmean(sample)
    margin = _Z * math.sqrt(pvariance(sample) / len(sample))
    low = max(centre - margin, float(min(padding)))
    high = min(centre + margin, float(max(padding)))
    return low, high


def _newcombe_interval(a: Sequence[float], b: Sequence[float]) -> tuple[float, float]:
    """Return Newcombe's square-and-add interval for paired proportions."""
    share_a = fmean(a)
    share_b = fmean(b)
    low_a, high_a = _wilson_interval(share_a, len(a))
    low_b, high_b = _wilson_interval(share_b, len(b))
    correlation = _newcombe_correlation(a, b)

    def square_and_add(x: float, y: float) -> float:
        return math.sqrt(x**2 - 2 * correlation * x * y + y**2)

    difference = share_a - share_b
    low = difference - square_and_add(share_a - low_a, high_b - share_b)
    high = difference + square_and_add(high_a - share_a, share_b - low_b)
    return max(low, -1.0), min(high, 1.0)


def _newcombe_correlation(a: Sequence[float], b: Sequence[float]) -> float:
    """Return the correlation of two lists of 0s and 1s, with Newcombe's continuity correction."""
    share_a = fmean(a)
    share_b = fmean(b)
    spread = math.sqrt(share_a * (1 - share_a) * share_b * (1 - share_b))
    if not spread:
        return 0.0
    share_both = fmean(x * y for x, y in zip(a, b, strict=True))
    covariance = share_both - share_a * share_b
    if covariance > 0:
        covariance = max(covariance - 1 / (2 * len(a)), 0)
    return covariance / spread


def _sign_flip_test(gaps: Sequence[float]) -> float:
    """Return the chance of a total this far from 0 if each gap's sign were tossed. On 0/1 scores it is McNemar's."""
    rounded_sizes = [round(abs(gap), _DIGITS) for gap in gaps]
    sizes = sorted(size for size in rounded_sizes if size)
    rounding_allowance = len(gaps) * 10**-_DIGITS * 10
    observed = abs(math.fsum(gaps)) - rounding_allowance
    if observed <= 0:
        return 1.0
    counts = Counter(sizes)
    outcomes = math.prod(count + 1 for count in counts.values())
    if outcomes <= _MAX_EXACT_OUTCOMES:
        return _exact_tail(counts, observed)
    return _sampled_tail(sizes, observed)


def _exact_tail(counts: Counter[float], observed: float) -> float:
    """Add up every outcome's chance. Gaps of one size form a binomial, so only their plus signs are counted."""
    import numpy as np

    totals = np.zeros(1)
    chances = np.ones(1)
    for size, count in counts.items():
        plus_signs = np.arange(count + 1)
        totals = np.add.outer(totals, size * (2 * plus_signs - count)).ravel()
        log_factorials = np.array([math.lgamma(number + 1) for number in range(count + 1)])
        log_combinations = log_factorials[-1] - log_factorials - log_factorials[::-1]
        binomial = np.exp(log_combinations - count * math.log(2))
        chances = np.multiply.outer(chances, binomial).ravel()
    is_extreme = np.abs(totals) >= observed
    return min(1.0, float(chances[is_extreme].sum()))


def _sampled_tail(sizes: Sequence[float], observed: float) -> float:
    import numpy as np

    random = np.random.default_rng(0)
    weights = np.array(sizes)
    extreme = 0
    for _ in range(_RESAMPLES // _RESAMPLES_PER_BATCH):
        is_plus = random.integers(2, size=(_RESAMPLES_PER_BATCH, len(sizes)), dtype=bool)
        totals = 2 * (is_plus @ weights) - weights.sum()
        extreme += int(np.count_nonzero(np.abs(totals) >= observed))
    return (extreme + 1) / (_RESAMPLES + 1)  # The observed signs count as a draw, so the result is never 0.
