"""How far scores can be trusted. Every function takes one score from 0 to 1 for each task, with repeats averaged."""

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
_EXACT_OUTCOMES = 2**20
_RESAMPLES = 10_000
_BATCH = 50


@dataclass(frozen=True)
class Difference:
    difference: float
    interval: tuple[float, float]
    p_value: float
    """Two-sided, and not yet corrected for other comparisons."""


def interval(scores: Sequence[float]) -> tuple[float, float]:
    """A 95% interval for the mean: Wilson's for scores of 0 and 1, else Agresti and Coull's plus-four."""
    _check(scores)
    if _binary(scores):
        return _wilson(fmean(scores), len(scores))
    return _padded(scores, padding=(0, 0, 1, 1))


def paired(a: Sequence[float], b: Sequence[float]) -> Difference:
    """`a` minus `b`, scored on the same tasks in the same order."""
    gaps = _gaps(a, b)
    bounds = _newcombe(a, b) if _binary(a) and _binary(b) else _padded(gaps, padding=(-1, 1))
    return Difference(_mean(gaps), bounds, _sign_flip_test(gaps))


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's correction for making several comparisons. The order is kept."""
    adjusted = [0.0] * len(p_values)
    highest = 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = max(highest, (len(p_values) - rank) * p_values[index])
        adjusted[index] = min(1.0, highest)
    return adjusted


def tasks_to_settle(a: Sequence[float], b: Sequence[float], comparisons: int) -> int | None:
    """About how many tasks, in all, would show the observed difference with 80% power. None if there is none."""
    if comparisons < 1:
        raise UsageError(f"The number of comparisons must be at least 1, not {comparisons}.")
    gaps = _gaps(a, b)
    effect = abs(_mean(gaps))
    if not effect:
        return None
    step = min(abs(gap) for gap in gaps if round(gap, _DIGITS))
    return max(_tasks_needed(effect, fmean(gap**2 for gap in gaps), step, comparisons), len(gaps) + 1)


def tasks_to_see(effect: float, a: Sequence[float], b: Sequence[float], comparisons: int) -> int:
    """About how many tasks would show a difference of `effect`, on top of the disagreement that there is now."""
    gaps = _gaps(a, b)
    return max(_tasks_needed(effect, fmean(gap**2 for gap in gaps) + effect, 1, comparisons), len(gaps) + 1)


def _tasks_needed(effect: float, mean_square: float, step: float, comparisons: int) -> int:
    z = NormalDist().inv_cdf
    noise = z(1 - ALPHA / comparisons / 2) * math.sqrt(mean_square) + z(POWER) * math.sqrt(
        max(0, mean_square - effect**2)
    )
    # Solves n * effect - step = noise * sqrt(n). Without that continuity correction an exact test falls short.
    return math.ceil(((noise + math.sqrt(noise**2 + 4 * effect * step)) / (2 * effect)) ** 2)


def _check(scores: Sequence[float]) -> None:
    if not len(scores):
        raise UsageError("Statistics need the score of at least one task.")
    for score in scores:
        if not 0 <= score <= 1:
            raise UsageError(f"A score must be from 0 to 1, not {score}.")


def _gaps(a: Sequence[float], b: Sequence[float]) -> list[float]:
    if len(a) != len(b):
        raise UsageError(f"A paired comparison needs the same tasks on both sides, not {len(a)} and {len(b)}.")
    _check(a)
    _check(b)
    return [float(x) - float(y) for x, y in zip(a, b, strict=True)]


def _binary(scores: Sequence[float]) -> bool:
    return all(score in (0, 1) for score in scores)


def _mean(gaps: Sequence[float]) -> float:
    mean = fmean(gaps)
    return mean if round(mean, _DIGITS) else 0.0


def _wilson(share: float, count: int) -> tuple[float, float]:
    pull = _Z**2 / count
    centre = (share + pull / 2) / (1 + pull)
    margin = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return (0.0 if share == 0 else centre - margin, 1.0 if share == 1 else centre + margin)


def _padded(values: Sequence[float], padding: Sequence[float]) -> tuple[float, float]:
    """A normal interval with values added at both extremes, so that a few that happen to agree prove little."""
    sample = [float(value) for value in (*values, *padding)]
    centre, margin = fmean(sample), _Z * math.sqrt(pvariance(sample) / len(sample))
    return max(centre - margin, float(min(padding))), min(centre + margin, float(max(padding)))


def _newcombe(a: Sequence[float], b: Sequence[float]) -> tuple[float, float]:
    """Newcombe's square-and-add interval for paired proportions, with his correction to their correlation."""
    count, share_a, share_b = len(a), fmean(a), fmean(b)
    covariance = fmean(x * y for x, y in zip(a, b, strict=True)) - share_a * share_b
    if covariance > 0:
        covariance = max(covariance - 1 / (2 * count), 0)
    spread = math.sqrt(share_a * (1 - share_a) * share_b * (1 - share_b))
    correlation = covariance / spread if spread else 0

    def margin(x: float, y: float) -> float:
        return math.sqrt(x**2 - 2 * correlation * x * y + y**2)

    (low_a, high_a), (low_b, high_b) = _wilson(share_a, count), _wilson(share_b, count)
    return (
        max(share_a - share_b - margin(share_a - low_a, high_b - share_b), -1.0),
        min(share_a - share_b + margin(high_a - share_a, share_b - low_b), 1.0),
    )


def _sign_flip_test(gaps: Sequence[float]) -> float:
    """The chance of a total this far from 0 if each gap's sign were a coin's toss. On 0/1 scores it is McNemar's."""
    sizes = sorted(size for gap in gaps if (size := round(abs(gap), _DIGITS)))
    observed = abs(math.fsum(gaps)) - len(gaps) * 10**-_DIGITS * 10
    if observed <= 0:
        return 1.0
    counts = Counter(sizes)
    if math.prod(count + 1 for count in counts.values()) <= _EXACT_OUTCOMES:
        return _exact_tail(counts, observed)
    return _sampled_tail(sizes, observed)


def _exact_tail(counts: Counter[float], observed: float) -> float:
    """Gaps of one size add up to a binomial, so only the number of plus signs among them need be listed."""
    import numpy as np

    totals, chances = np.zeros(1), np.ones(1)
    for size, count in counts.items():
        plus = np.arange(count + 1)
        totals = np.add.outer(totals, size * (2 * plus - count)).ravel()
        log_factorials = np.array([math.lgamma(number + 1) for number in range(count + 1)])
        binomial = np.exp(log_factorials[-1] - log_factorials - log_factorials[::-1] - count * math.log(2))
        chances = np.multiply.outer(chances, binomial).ravel()
    return min(1.0, float(chances[np.abs(totals) >= observed].sum()))


def _sampled_tail(sizes: Sequence[float], observed: float) -> float:
    import numpy as np

    random, weights, extreme = np.random.default_rng(0), np.array(sizes), 0
    for _ in range(_RESAMPLES // _BATCH):
        plus = random.integers(2, size=(_BATCH, len(sizes)), dtype=bool)
        extreme += int(np.count_nonzero(np.abs(2 * (plus @ weights) - weights.sum()) >= observed))
    return (extreme + 1) / (_RESAMPLES + 1)  # The observed signs count as a draw, so the result is never 0.
