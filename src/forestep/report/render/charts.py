"""What each chart shows. The viewer draws these in the browser, and `plots` saves them as files."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import Literal

from forestep.report.compare.cost import Measure, cost_measure
from forestep.report.compare.curves import curves
from forestep.report.compare.summary import Row, can_win
from forestep.report.diagnosis.endings import ENDINGS, ending
from forestep.report.judging.scores import correlations
from forestep.report.report import Report

# From the palettes of Okabe and Ito, and of Paul Tol, which the colour-blind can tell apart.
_BLUE = "#0072b2"
_SKY = "#56b4e9"
_RED = "#d55e00"
_ORANGE = "#e69f00"
_PINK = "#cc79a7"
_GREEN = "#009e73"
_YELLOW = "#f0e442"
_WINE = "#882255"
_INDIGO = "#332288"
_ROSE = "#ee8866"
_PURPLE = "#aa4499"
_SLATE = "#555555"
_SAND = "#ddcc77"
_GREY = "#aaaaaa"
_LINE_COLOURS = (_BLUE, _RED, _GREEN, _PINK, _ORANGE, _SKY, _WINE, _GREY)
_ENDING_COLOURS = (
    _BLUE,
    _SKY,
    _RED,
    _ROSE,
    _PURPLE,
    _SAND,
    _ORANGE,
    _WINE,
    _PINK,
    _YELLOW,
    _SLATE,
    _INDIGO,
    _GREY,
    _GREEN,
)

# The policy starts a label, or follows its run's folder.
_PREACT = re.compile(r"(?:^|(?<=: ))preact(?::history=(\w+))?(?=$|\+)")


@dataclass(frozen=True)
class Point:
    x: float
    y: float
    interval: tuple[float, float] | None = None
    label: str = ""


@dataclass(frozen=True)
class Series:
    name: str
    colour: str
    points: Sequence[Point]
    joined: bool = True


@dataclass(frozen=True)
class Chart:
    name: str
    title: str
    x: str
    y: str
    series: Sequence[Series]
    kind: Literal["points", "shares"] = "points"
    """With `shares`, each of `categories` is a bar, and a point's `x` is its index among them."""
    categories: Sequence[str] = ()
    """Names for the positions 0, 1, ... along x."""
    percent: bool = True
    note: str = ""


def charts(report: Report) -> list[Chart]:
    """The charts that the runs have data for."""
    possible = [
        *_cost(report),
        _endings(report),
        _history(report),
        _effort(report),
        *_diversity(report),
        *_metrics(report),
        _encoder_loss(report),
        _probe(report),
    ]
    return [chart for chart in possible if _with_points(chart.series)]


def unbeaten(rows: Sequence[Row]) -> list[Row]:
    """The Pareto frontier: the fair strategies that no other beats on both score and cost, the cheapest first."""
    measure = cost_measure(rows)
    candidates = [row for row in rows if can_win(row) and row.has_known_cost]
    frontier = []
    for row in candidates:
        if not any(_dominates(other, row, measure) for other in candidates):
            frontier.append(row)
    return sorted(frontier, key=measure.rank)


def _dominates(row: Row, other: Row, measure: Measure) -> bool:
    extra_score = (row.score or 0) - (other.score or 0)
    no_worse = extra_score >= 0 and measure.rank(row) <= measure.rank(other)
    return no_worse and (extra_score > 0 or measure.rank(row) < measure.rank(other))


def _cost(report: Report) -> Iterator[Chart]:
    if not any(row.usage.tokens for row in report.results):
        return
    measure = cost_measure(report.results)
    frontier = unbeaten(report.results)
    frontier_points = [_score_point(report, measure.per_episode(row), row) for row in frontier]
    beaten_points = []
    oracle_points = []
    for row in report.results:
        if row.score is None or row in frontier or not row.has_known_cost:
            continue
        point = _score_point(report, measure.per_episode(row), row)
        if row.oracle:
            oracle_points.append(point)
        else:
            beaten_points.append(point)
    series = [
        Series("Nothing beats it on both", _BLUE, frontier_points),
        Series("Another beats it", _GREY, beaten_points, joined=False),
        Series("Reads the expected answer", _ORANGE, oracle_points, joined=False),
    ]
    note = "Bars are 95% intervals."
    if not all(row.has_known_cost for row in report.results):
        note += " Functions are left out, since their cost is unknown."
    axis = f"{measure.value.capitalize()} per episode"
    yield Chart("cost", f"Score against {measure.value}", axis, "Score", _with_points(series), note=note)


def _endings(report: Report) -> Chart:
    counts_by_label: dict[str, Counter[str]] = defaultdict(Counter)
    for run in report.runs:
        for outcome in run.outcomes:
            counts_by_label[run.labels[outcome.variant]][ending(outcome)] += 1
    series = []
    for name, colour in zip(ENDINGS, _ENDING_COLOURS, strict=True):
        points = []
        for bar, counts in enumerate(counts_by_label.values()):
            if counts[name]:
                points.append(Point(bar, counts[name] / counts.total(), label=f"{counts[name]:,}"))
        series.append(Series(name, colour, points))
    letters = [report.letters[label] for label in counts_by_label]
    return Chart("endings", "How episodes ended", "", "Share of episodes", _with_points(series), "shares", letters)


def _history(report: Report) -> Chart:
    families = _families_by_history(report.results)
    all_histories: set[str] = set()
    for rows in families.values():
        all_histories.update(rows)
    histories = sorted(all_histories, key=_history_order)

    lines = defaultdict(list)
    for family, rows in families.items():
        for x, history in enumerate(histories):
            if history in rows:
                lines[family].append(_score_point(report, x, rows[history]))
    title = "Score by prediction history"
    return Chart("history", title, "Steps that keep their predictions", "Score", _lines(lines), categories=histories)


def _families_by_history(rows: Sequence[Row]) -> dict[str, dict[str, Row]]:
    """Strategies that differ only in PreAct's `history` option, each family's rows by that option."""
    families: dict[str, dict[str, Row]] = defaultdict(dict)
    for row in rows:
        preact = _PREACT.search(row.label)
        if preact and row.score is not None:
            family = _PREACT.sub("preact", row.label)
            history = preact[1] or "all"
            families[family][history] = row
    return {family: members for family, members in families.items() if len(members) > 1}


def _history_order(history: str) -> tuple[bool, str]:
    """Numbers from the smallest, and then "all"."""
    return history == "all", history.zfill(9)


def _effort(report: Report) -> Chart:
    lines = {}
    for family, rows in curves(report.results).items():
        lines[family] = [_score_point(report, effort, row) for effort, row in rows.items()]
    return Chart("effort", "Score by effort", "MCTS iterations, or samples in a vote", "Score", _lines(lines))


def _diversity(report: Report) -> Iterator[Chart]:
    contests_by_judge = defaultdict(list)
    for contest in report.contests:
        contests_by_judge[contest.judge].append(contest)
    for number, (judge, contests) in enumerate(contests_by_judge.items(), start=1):
        wins = []
        ties = []
        losses = []
        pairs = []
        for bar, contest in enumerate(contests):
            wins.append(Point(bar, contest.wins))
            ties.append(Point(bar, contest.ties))
            losses.append(Point(bar, contest.losses))
            rival = report.letters.get(contest.b, "another run")
            pairs.append(f"{report.letters[contest.a]} against {rival}")
        yield Chart(
            name=f"diversity-{number}",
            title="Which planned more diversely",
            x="",
            y="Share of episodes",
            series=[Series("wins", _BLUE, wins), Series("ties", _GREY, ties), Series("losses", _RED, losses)],
            kind="shares",
            categories=pairs,
            note=f"Model-labelled by {judge}.",
        )


def _metrics(report: Report) -> Iterator[Chart]:
    for number, correlation in enumerate(correlations(report.planning), start=1):
        points = []
        for metric in report.planning:
            belongs = metric.judge == correlation.judge and metric.metric == correlation.metric
            if belongs and metric.mean is not None and metric.success is not None:
                points.append(Point(metric.mean, metric.success, label=report.letters[metric.label]))
        note = f"Model-labelled by {correlation.judge}."
        if correlation.r is not None:
            note += f" Pearson's r is {correlation.r:+.2f}."
        name = correlation.metric.capitalize()
        series = [Series(name, _BLUE, points, joined=False)]
        yield Chart(f"metric-{number}", f"{name} against success", name, "Score", series, note=note)


def _encoder_loss(report: Report) -> Chart:
    lines = {}
    for run in report.runs:
        for name, losses in run.encoder_losses.items():
            lines[f"{name}, training"] = _loss_points(losses, "loss")
            lines[f"{name}, held out"] = _loss_points(losses, "held_out_loss")
    return Chart("encoder-loss", "The encoder's loss", "Training step", "Nats per token", _lines(lines), percent=False)


def _loss_points(losses: Sequence[dict[str, float]], key: str) -> list[Point]:
    return [Point(entry["step"], entry[key]) for entry in losses if key in entry]


def _probe(report: Report) -> Chart:
    first_probe = next((run.probe for run in report.runs if run.probe), [])
    lines = defaultdict(list)
    for size_range in first_probe:
        middle = sum(size_range["nodes"]) / 2
        for name, perplexity in size_range["perplexity"].items():
            lines[name].append(Point(middle, perplexity))
    return Chart("probe", "Rebuilding a path", "Nodes in the graph", "Perplexity", _lines(lines), percent=False)


def _score_point(report: Report, x: float, row: Row) -> Point:
    return Point(x, row.score or 0.0, row.interval, report.letters[row.label])


def _lines(points_by_name: dict[str, list[Point]]) -> list[Series]:
    series = []
    for (name, points), colour in zip(points_by_name.items(), cycle(_LINE_COLOURS)):
        series.append(Series(name, colour, points))
    return _with_points(series)


def _with_points(all_series: Sequence[Series]) -> list[Series]:
    return [series for series in all_series if series.points]
