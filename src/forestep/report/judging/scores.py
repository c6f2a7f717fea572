"""Saved judgements, summed up: each strategy's mean scores, its contests with others, and how they track success."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import correlation, fmean

from forestep.report.compare import statistics
from forestep.report.loading import RunData
from forestep.runs.records import Judgement, Outcome

SCALES = {"diversity": (0, 100), "direction": (-1, 3)}
FEWEST_POINTS = 3
"""The fewest points for a correlation, since two points always lie on a line."""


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
    """On what share of episodes `a` planned more diversely than `b`. Each score is a mean over both orders."""

    a: str
    b: str
    judge: str
    episodes: int
    wins: float
    ties: float
    losses: float


@dataclass(frozen=True)
class Correlation:
    """Pearson's correlation between a metric and success, with one point for each variant of each run."""

    judge: str
    metric: str
    points: int
    r: float | None


def metrics(runs: Sequence[RunData]) -> list[Metric]:
    """Sum up the judgements, for each variant, judge and metric."""
    found = []
    for run in runs:
        for label, judgements, outcomes in _by_variant(run):
            groups = defaultdict(list)
            for judgement in judgements:
                groups[judgement.judge, judgement.metric].append(judgement)
            found += [_metric(label, group, outcomes) for group in groups.values()]
    return found


def _metric(label: str, judgements: Sequence[Judgement], outcomes: Mapping[str, Outcome]) -> Metric:
    metric = judgements[0].metric
    episode_means = _means((judgement.episode, judgement.score) for judgement in judgements)
    # The interval rests on tasks, since repeats of one task are no new evidence.
    task_means = _means((outcomes[episode].task, mean) for episode, mean in episode_means.items())
    return Metric(
        label=label,
        judge=judgements[0].judge,
        metric=metric,
        episodes=len(episode_means),
        mean=_mean_of_known(episode_means.values()),
        interval=_interval_on_scale(list(task_means.values()), metric),
        unread=sum(judgement.score is None for judgement in judgements),
        success=_mean_of_known(outcomes[episode].score for episode in episode_means),
    )


def contests(runs: Sequence[RunData]) -> list[Contest]:
    """Return each contest once, though both sides store it. The later variant, usually the challenger, is `a`."""
    labels = {f"{run.stored_name}: {key}": label for run in runs for key, label in run.labels.items()}
    found = {}
    for run in runs:
        for label, judgements, _ in _by_variant(run):
            for contest in _contests(label, judgements, labels | run.labels):
                found[contest.judge, frozenset([contest.a, contest.b])] = contest
    return list(found.values())


def _by_variant(run: RunData) -> Iterator[tuple[str, list[Judgement], dict[str, Outcome]]]:
    """Yield each variant's label, its judgements, and its outcomes by episode id."""
    if not run.judgements:
        return
    for key, label in run.labels.items():
        outcomes = {outcome.id: outcome for outcome in run.by_variant[key]}
        yield label, [judgement for judgement in run.judgements if judgement.episode in outcomes], outcomes


def _contests(label: str, judgements: Iterable[Judgement], rival_labels: Mapping[str, str]) -> Iterator[Contest]:
    """Yield a variant's contest with each rival under each judge. Only episodes scored in both orders count."""
    leads: dict[tuple[str, str], dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for judgement in judgements:
        if judgement.score is not None and judgement.rival_score is not None:
            lead = judgement.score - judgement.rival_score
            leads[judgement.rival, judgement.judge][judgement.episode].append(lead)

    for (rival, judge), by_episode in leads.items():
        totals = [sum(orders) for orders in by_episode.values() if len(orders) == 2]
        if not totals:
            continue
        wins = fmean(total > 0 for total in totals)
        ties = fmean(total == 0 for total in totals)
        losses = fmean(total < 0 for total in totals)
        yield Contest(label, rival_labels.get(rival, rival), judge, len(totals), wins, ties, losses)


def correlations(metrics: Sequence[Metric]) -> list[Correlation]:
    points = defaultdict(list)
    for metric in metrics:
        if metric.mean is not None and metric.success is not None:
            points[metric.judge, metric.metric].append((metric.mean, metric.success))
    return [Correlation(judge, name, len(pairs), _pearson(pairs)) for (judge, name), pairs in points.items()]


def _means(scores: Iterable[tuple[str, float | None]]) -> dict[str, float]:
    """Return the mean of the known scores for each key."""
    by_key = defaultdict(list)
    for key, score in scores:
        if score is not None:
            by_key[key].append(score)
    return {key: fmean(values) for key, values in by_key.items()}


def _mean_of_known(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None


def _interval_on_scale(values: list[float], metric: str) -> tuple[float, float] | None:
    if not values:
        return None
    lowest, highest = SCALES[metric]
    width = highest - lowest
    low, high = statistics.interval([(value - lowest) / width for value in values])
    return lowest + low * width, lowest + high * width


def _pearson(pairs: list[tuple[float, float]]) -> float | None:
    xs, ys = zip(*pairs, strict=True)
    one_is_constant = len(set(xs)) == 1 or len(set(ys)) == 1
    if len(pairs) < FEWEST_POINTS or one_is_constant:
        return None
    return correlation(xs, ys)
