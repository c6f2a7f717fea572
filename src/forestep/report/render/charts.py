"""What each chart shows. The viewer draws these in the browser, and `plots` saves them as files."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import Literal

from forestep.report.compare.breakdowns import curves
from forestep.report.compare.summary import ReportRow
from forestep.report.compare.verdict import CostMeasure, cost_measure
from forestep.report.diagnosis import kinds
from forestep.report.judging.scores import correlations
from forestep.report.report import Report

# From the palettes of Okabe and Ito, and of Paul Tol, which the colour-blind can tell apart.
_BLUE = "#0072b2"
_SKY = "#56b4e9"
_RED = "#d55e00"
_ORANGE = "#e69f00"
_PINK = "#cc79a7"
_GREEN = "#009e73"
_WINE = "#882255"
_GREY = "#aaaaaa"
_LINE_COLOURS = (_BLUE, _RED, _GREEN, _PINK, _ORANGE, _SKY, _WINE, _GREY)
_FAILURE_COLOURS = (_RED, _ORANGE, _WINE, _PINK, "#ddcc77", "#332288", "#ee8866", "#555555", "#aa4499", "#f0e442", _SKY)
_ENDING_COLOURS = {kinds.SOLVED: _BLUE, kinds.NOT_SCORED: _GREY, kinds.PAUSED: _GREEN, kinds.WITHDRAWN: "#99ddcc"}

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
    """Describe the charts that the runs have data for."""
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
    return [chart for chart in possible if any(series.points for series in chart.series)]


def unbeaten(rows: Sequence[ReportRow]) -> list[ReportRow]:
    """Return the Pareto frontier: the fair variants that no other beats on both score and cost, cheapest first."""
    measure = cost_measure(rows)
    candidates = [row for row in rows if row.can_win and _has_cost(row) and not _has_holes(row)]
    frontier = [row for row in candidates if not any(_dominates(other, row, measure) for other in candidates)]
    return sorted(frontier, key=measure.rank)


def _has_cost(row: ReportRow) -> bool:
    return row.has_known_cost and row.per_episode.tasks > 0


def _has_holes(row: ReportRow) -> bool:
    """Check whether a row lost episodes, so that its score and its cost are not like those of the others."""
    return bool(row.outages or row.spoilt)


def _dominates(row: ReportRow, other: ReportRow, measure: CostMeasure) -> bool:
    extra_score = (row.score or 0) - (other.score or 0)
    no_worse = extra_score >= 0 and measure.rank(row) <= measure.rank(other)
    return no_worse and (extra_score > 0 or measure.rank(row) < measure.rank(other))


def _cost(report: Report) -> Iterator[Chart]:
    if not any(row.usage.tokens for row in report.results):
        return
    measure = cost_measure(report.results)
    frontier = unbeaten(report.results)
    others = [row for row in report.results if row.score is not None and _has_cost(row) and row not in frontier]
    fair = [row for row in others if not row.oracle]

    def points(rows: Iterable[ReportRow]) -> list[Point]:
        return [_score_point(report, measure.of(row.per_episode), row) for row in rows]

    series = [
        Series("Nothing beats it on both", _BLUE, points(frontier)),
        Series("Another beats it", _GREY, points(row for row in fair if not _has_holes(row)), joined=False),
        Series("Lost episodes", _RED, points(filter(_has_holes, fair)), joined=False),
        Series("Reads the expected answer", _ORANGE, points(row for row in others if row.oracle), joined=False),
    ]
    note = "Bars are 95% intervals."
    if not all(row.has_known_cost for row in report.results):
        note += " Functions are left out, since their cost is unknown."
    if any(map(_has_holes, fair)):
        note += " A variant that lost episodes to an outage is not ranked."
    axis = f"{measure.value.capitalize()} per episode"
    shown = [each for each in series if each.points]
    yield Chart("cost", f"Score against {measure.value}", axis, "Score", shown, note=note)


def _endings(report: Report) -> Chart:
    bars = {}
    for run in report.runs:
        for key, outcomes in run.by_variant.items():
            if outcomes:
                bars[report.letters[run.labels[key]]] = Counter(map(run.ending, outcomes))
    failure_colours = cycle(_FAILURE_COLOURS)  # There are more kinds than colours that can be told apart.
    series = []
    for ending in kinds.ENDINGS:
        points = [
            Point(bar, counts[ending] / counts.total(), label=f"{counts[ending]:,}")
            for bar, counts in enumerate(bars.values())
            if counts[ending]
        ]
        if points:
            series.append(Series(ending, _ENDING_COLOURS.get(ending) or next(failure_colours), points))
    return Chart("endings", "How episodes ended", "", "Share of episodes", series, "shares", list(bars))


def _history(report: Report) -> Chart:
    families = _families_by_history(report.results)
    histories = sorted({history for rows in families.values() for history in rows}, key=_history_order)
    lines = defaultdict(list)
    for family, rows in families.items():
        for x, history in enumerate(histories):
            if history in rows:
                lines[family].append(_score_point(report, x, rows[history]))
    title = "Score by prediction history"
    return Chart("history", title, "Steps that keep their predictions", "Score", _lines(lines), categories=histories)


def _families_by_history(rows: Sequence[ReportRow]) -> dict[str, dict[str, ReportRow]]:
    """Group the rows that differ only in PreAct's `history` option, each family's rows by that option."""
    families: dict[str, dict[str, ReportRow]] = defaultdict(dict)
    for row in rows:
        preact = _PREACT.search(row.label)
        if preact and row.score is not None:
            family = _PREACT.sub("preact", row.label)
            history = preact[1] or "all"
            families[family][history] = row
    return {family: members for family, members in families.items() if len(members) > 1}


def _history_order(history: str) -> tuple[bool, str]:
    """Sort numbers from the smallest, and then "all"."""
    return history == "all", history.zfill(9)


def _effort(report: Report) -> Chart:
    lines = {}
    for family, rows in curves(report.results).items():
        lines[family] = [_score_point(report, effort, row) for effort, row in rows.items()]
    return Chart("effort", "Score by effort", "MCTS iterations, or samples in a vote", "Score", _lines(lines))


def _diversity(report: Report) -> Iterator[Chart]:
    for number, judge in enumerate(dict.fromkeys(contest.judge for contest in report.contests), start=1):
        contests = [contest for contest in report.contests if contest.judge == judge]
        pairs = [f"{report.letters[each.a]} against {report.letters.get(each.b, 'another run')}" for each in contests]
        series = [
            Series("wins", _BLUE, [Point(bar, contest.wins) for bar, contest in enumerate(contests)]),
            Series("ties", _GREY, [Point(bar, contest.ties) for bar, contest in enumerate(contests)]),
            Series("losses", _RED, [Point(bar, contest.losses) for bar, contest in enumerate(contests)]),
        ]
        title = "Which planned more diversely"
        note = f"Model-labelled by {judge}."
        yield Chart(f"diversity-{number}", title, "", "Share of episodes", series, "shares", pairs, note=note)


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


def _score_point(report: Report, x: float, row: ReportRow) -> Point:
    return Point(x, row.score or 0.0, row.interval, report.letters[row.label])


def _lines(points_by_name: dict[str, list[Point]]) -> list[Series]:
    coloured = zip(points_by_name.items(), cycle(_LINE_COLOURS))
    return [Series(name, colour, points) for (name, points), colour in coloured if points]
