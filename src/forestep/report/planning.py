"""How well strategies planned: what judges said of them, and how often their own predictions failed."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import correlation, fmean

from forestep.report import statistics
from forestep.runs.reader import Judgement, Outcome, RunReader

SCALES = {"diversity": (0, 100), "direction": (-1, 3)}
FEWEST_POINTS = 3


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


@dataclass(frozen=True)
class Surprises:
    label: str
    checked_steps: int
    """Steps whose predictions the next reply gave a verdict on."""
    surprises: int
    surprised_episodes: int
    """Those with a surprise, among the episodes that have a score and no error."""
    recovered_episodes: int
    """Those of them that were solved all the same."""


def metrics(label: str, judgements: Iterable[Judgement], outcomes: Mapping[str, Outcome]) -> list[Metric]:
    marks: dict[tuple[str, str], dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    unread: Counter[tuple[str, str]] = Counter()
    for each in judgements:
        episodes = marks[each.judge, each.metric]
        if each.score is None:
            unread[each.judge, each.metric] += 1
        else:
            episodes[each.episode].append(each.score)
    found = []
    for (judge, metric), episodes in marks.items():
        means = [fmean(scores) for scores in episodes.values()]
        solved = [score for episode in episodes if (score := outcomes[episode].score) is not None]
        by_task = defaultdict(list)  # Repeats of one task are no new evidence.
        for episode, mean in zip(episodes, means, strict=True):
            by_task[outcomes[episode].task].append(mean)
        interval = _interval(list(map(fmean, by_task.values())), *SCALES[metric]) if means else None
        found.append(
            Metric(label, judge, metric, len(means), _mean(means), interval, unread[judge, metric], _mean(solved))
        )
    return found


def contests(label: str, judgements: Iterable[Judgement]) -> list[Contest]:
    gaps: dict[tuple[str, str], dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for each in judgements:
        if each.score is not None and each.rival_score is not None:
            gaps[each.rival, each.judge][each.episode].append(each.score - each.rival_score)
    found = []
    for (rival, judge), episodes in gaps.items():
        if totals := [sum(orders) for orders in episodes.values() if len(orders) == 2]:
            shares = (fmean((total > 0) - (total < 0) == sign for total in totals) for sign in (1, 0, -1))
            found.append(Contest(label, rival, judge, len(totals), *shares))
    return found


def correlations(metrics: Sequence[Metric]) -> list[Correlation]:
    points = defaultdict(list)
    for each in metrics:
        if each.mean is not None and each.success is not None:
            points[each.judge, each.metric].append((each.mean, each.success))
    return [Correlation(judge, metric, len(pairs), _pearson(pairs)) for (judge, metric), pairs in points.items()]


def surprises(label: str, run: RunReader, outcomes: Iterable[Outcome]) -> Surprises:
    checked = total = episodes = recovered = 0
    for outcome in outcomes:
        graph, _ = run.trace(outcome.id)
        count = sum(step.surprise for step in graph)
        checked += count + sum(step.matched_prediction is not None for step in graph)
        total += count
        if count and outcome.score is not None and not outcome.is_error:
            episodes, recovered = episodes + 1, recovered + (outcome.score == 1)
    return Surprises(label, checked, total, episodes, recovered)


def _pearson(pairs: list[tuple[float, float]]) -> float | None:
    """Two points always lie on a line, and a constant has no correlation."""
    xs, ys = zip(*pairs, strict=True)
    return correlation(xs, ys) if len(pairs) >= FEWEST_POINTS and len(set(xs)) > 1 and len(set(ys)) > 1 else None


def _mean(values: list[float]) -> float | None:
    return fmean(values) if values else None


def _interval(values: list[float], lowest: int, highest: int) -> tuple[float, float]:
    low, high = statistics.interval([(value - lowest) / (highest - lowest) for value in values])
    return lowest + low * (highest - lowest), lowest + high * (highest - lowest)
