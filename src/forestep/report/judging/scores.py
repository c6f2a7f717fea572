"""Saved judgements, summed up: each strategy's mean scores, its contests with others, and how they track success."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import correlation, fmean

from forestep.runs.records import Judgement, Outcome

SCALES = {"diversity": (0, 100), "direction": (-1, 3)}
FEWEST_POINTS = 3
"""For a correlation, since two points always lie on a line."""

IntervalMethod = Callable[[Sequence[float]], tuple[float, float]]
"""Gives an interval for the mean of scores from 0 to 1."""


@dataclass(frozen=True)
class Metric:
    """One judge's scores for one strategy, averaged by episode and then over episodes."""

    label: str
    judge: str
    metric: str
    episodes: int
    mean: float | None
    interval: tuple[float, float] | None
    unread: int
    """Replies that gave no score. They count nowhere else."""
    success: float | None
    """The mean score of the same episodes."""


@dataclass(frozen=True)
class Contest:
    """On what share of episodes `a` was the more diverse. Each score is a mean over both orders."""

    a: str
    b: str
    judge: str
    episodes: int
    wins: float
    ties: float
    losses: float


@dataclass(frozen=True)
class Correlation:
    """Pearson's, between a metric and success, with one point for each strategy of each run."""

    judge: str
    metric: str
    points: int
    r: float | None


def metrics(
    label: str, judgements: Iterable[Judgement], outcomes: Mapping[str, Outcome], interval: IntervalMethod
) -> list[Metric]:
    """One for each judge and metric, from one strategy's judgements and its outcomes by episode id."""
    groups = defaultdict(list)
    for judgement in judgements:
        groups[judgement.judge, judgement.metric].append(judgement)

    found = []
    for (judge, metric), group in groups.items():
        episode_means = _mean_by_episode(group)
        task_means = _mean_by_task(episode_means, outcomes)
        found.append(
            Metric(
                label=label,
                judge=judge,
                metric=metric,
                episodes=len(episode_means),
                mean=_mean_of_known(episode_means.values()),
                interval=_interval_on_scale(task_means, metric, interval),
                unread=sum(judgement.score is None for judgement in group),
                success=_mean_of_known(outcomes[episode].score for episode in episode_means),
            )
        )
    return found


def contests(label: str, judgements: Iterable[Judgement]) -> list[Contest]:
    """One for each rival and judge. An episode counts only if it was scored in both orders."""
    leads: dict[tuple[str, str], dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for judgement in judgements:
        if judgement.score is not None and judgement.rival_score is not None:
            lead = judgement.score - judgement.rival_score
            leads[judgement.rival, judgement.judge][judgement.episode].append(lead)

    found = []
    for (rival, judge), by_episode in leads.items():
        totals = [sum(orders) for orders in by_episode.values() if len(orders) == 2]
        if not totals:
            continue
        wins = fmean(total > 0 for total in totals)
        ties = fmean(total == 0 for total in totals)
        losses = fmean(total < 0 for total in totals)
        found.append(Contest(label, rival, judge, len(totals), wins, ties, losses))
    return found


def correlations(metrics: Sequence[Metric]) -> list[Correlation]:
    points = defaultdict(list)
    for metric in metrics:
        if metric.mean is not None and metric.success is not None:
            points[metric.judge, metric.metric].append((metric.mean, metric.success))
    return [Correlation(judge, name, len(pairs), _pearson(pairs)) for (judge, name), pairs in points.items()]


def _mean_by_episode(judgements: Iterable[Judgement]) -> dict[str, float]:
    scores = defaultdict(list)
    for judgement in judgements:
        if judgement.score is not None:
            scores[judgement.episode].append(judgement.score)
    return {episode: fmean(values) for episode, values in scores.items()}


def _mean_by_task(episode_means: Mapping[str, float], outcomes: Mapping[str, Outcome]) -> list[float]:
    """An interval rests on these, since repeats of one task are no new evidence."""
    by_task = defaultdict(list)
    for episode, mean in episode_means.items():
        by_task[outcomes[episode].task].append(mean)
    return [fmean(repeats) for repeats in by_task.values()]


def _mean_of_known(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None


def _interval_on_scale(values: list[float], metric: str, interval: IntervalMethod) -> tuple[float, float] | None:
    if not values:
        return None
    lowest, highest = SCALES[metric]
    width = highest - lowest
    low, high = interval([(value - lowest) / width for value in values])
    return lowest + low * width, lowest + high * width


def _pearson(pairs: list[tuple[float, float]]) -> float | None:
    xs, ys = zip(*pairs, strict=True)
    one_is_constant = len(set(xs)) == 1 or len(set(ys)) == 1
    if len(pairs) < FEWEST_POINTS or one_is_constant:
        return None
    return correlation(xs, ys)
