"""What each chart shows. The viewer draws these in the browser, and `plots` saves them as files."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from forestep.report.curves import curves
from forestep.report.endings import ENDINGS, ending
from forestep.report.planning import correlations
from forestep.report.report import Report
from forestep.report.summary import Row

# From the palettes of Okabe and Ito, and of Paul Tol, which the colour-blind can tell apart.
_BLUE, _SKY, _RED, _ORANGE, _PINK, _GREEN, _YELLOW = (
    "#0072b2", "#56b4e9", "#d55e00", "#e69f00", "#cc79a7", "#009e73", "#f0e442"
)  # fmt: skip
_WINE, _INDIGO, _SLATE, _GREY = "#882255", "#332288", "#555555", "#aaaaaa"
_LINES = (_BLUE, _RED, _GREEN, _PINK, _ORANGE, _SKY, _WINE, _GREY)
_ENDING_COLOURS = (_BLUE, _SKY, _RED, _ORANGE, _WINE, _PINK, _YELLOW, _SLATE, _INDIGO, _GREY)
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
    """With `shares`, each of `categories` is a bar, and a point's `x` is its place among them."""
    categories: Sequence[str] = ()
    """Names for the places 0, 1, ... along x."""
    percent: bool = True
    note: str = ""


def charts(report: Report) -> list[Chart]:
    """Those that the runs have the data for."""
    makers = (_cost, _endings, _history, _effort, _diversity, _metrics, _encoder_loss, _probe)
    return [chart for make in makers for chart in make(report) if any(series.points for series in chart.series)]


def unbeaten(rows: Sequence[Row]) -> list[Row]:
    """The fair strategies that no other beats on both score and tokens, the cheapest first."""
    fair = [row for row in rows if row.score is not None and not row.oracle and row.errors < row.episodes]
    figures = {row.label: (-(row.score or 0), row.tokens_an_episode) for row in fair}

    def beaten(own: tuple[float, float]) -> bool:
        return any(other != own and other[0] <= own[0] and other[1] <= own[1] for other in figures.values())

    return sorted((row for row in fair if not beaten(figures[row.label])), key=lambda row: row.tokens_an_episode)


def _cost(report: Report) -> Iterator[Chart]:
    def points(rows: Sequence[Row]) -> list[Point]:
        return [_point(report, row.tokens_an_episode, row) for row in rows if row.score is not None]

    if not any(row.usage.tokens for row in report.results):
        return
    best = unbeaten(report.results)
    others = [row for row in report.results if row not in best]
    series = [
        Series("Nothing beats it on both", _BLUE, points(best)),
        Series("Another beats it", _GREY, points([row for row in others if not row.oracle]), joined=False),
        Series("Reads the expected answer", _ORANGE, points([row for row in others if row.oracle]), joined=False),
    ]
    note = "Bars are 95% intervals."
    yield Chart("cost", "Score against tokens", "Tokens an episode", "Score", _filled(series), note=note)


def _endings(report: Report) -> Iterator[Chart]:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for run in report.runs:
        for outcome in run.outcomes:
            counts[run.labels[outcome.strategy]][ending(outcome)] += 1
    series = []
    for name, colour in zip(ENDINGS, _ENDING_COLOURS, strict=True):
        shares = enumerate(counts.values())
        series.append(
            Series(
                name, colour, [Point(at, of[name] / of.total(), label=f"{of[name]:,}") for at, of in shares if of[name]]
            )
        )
    letters = [report.letters[label] for label in counts]
    yield Chart("endings", "How episodes ended", "", "Share of episodes", _filled(series), "shares", letters)


def _history(report: Report) -> Iterator[Chart]:
    families: dict[str, dict[str, Row]] = defaultdict(dict)
    for row in report.results:
        if row.score is not None and (found := _PREACT.search(row.label)):
            families[_PREACT.sub("preact", row.label)][found[1] or "all"] = row
    varied = {family: rows for family, rows in families.items() if len(rows) > 1}
    order = sorted({kept for rows in varied.values() for kept in rows}, key=lambda kept: (kept == "all", kept.zfill(9)))
    lines = {
        family: [_point(report, place, rows[kept]) for place, kept in enumerate(order) if kept in rows]
        for family, rows in varied.items()
    }
    title = "Score by prediction history"
    yield Chart("history", title, "Steps that keep their predictions", "Score", _lines(lines), categories=order)


def _effort(report: Report) -> Iterator[Chart]:
    families = curves(report.results)
    lines = {family: [_point(report, n, row) for n, row in rows.items()] for family, rows in families.items()}
    yield Chart("effort", "Score by effort", "MCTS iterations, or samples in a vote", "Score", _lines(lines))


def _diversity(report: Report) -> Iterator[Chart]:
    letters = report.letters
    for number, judge in enumerate(dict.fromkeys(each.judge for each in report.contests)):
        contests = [each for each in report.contests if each.judge == judge]
        series = [
            Series(name, colour, [Point(place, getattr(each, name)) for place, each in enumerate(contests)])
            for name, colour in (("wins", _BLUE), ("ties", _GREY), ("losses", _RED))
        ]
        pairs = [f"{letters[each.a]} against {letters.get(each.b, 'another run')}" for each in contests]
        name, note = f"diversity-{number + 1}", f"Model-labelled by {judge}."
        yield Chart(name, "Which planned more diversely", "", "Share of episodes", series, "shares", pairs, note=note)


def _metrics(report: Report) -> Iterator[Chart]:
    for number, found in enumerate(correlations(report.planning)):
        points = [
            Point(each.mean, each.success, label=report.letters[each.label])
            for each in report.planning
            if (each.judge, each.metric) == (found.judge, found.metric)
            if each.mean is not None and each.success is not None
        ]
        metric = found.metric.capitalize()
        note = f"Model-labelled by {found.judge}." + ("" if found.r is None else f" Pearson's r is {found.r:+.2f}.")
        series = [Series(metric, _BLUE, points, joined=False)]
        yield Chart(f"metric-{number + 1}", f"{metric} against success", metric, "Score", series, note=note)


def _encoder_loss(report: Report) -> Iterator[Chart]:
    lines = {
        f"{name}, {kind}": [Point(entry["step"], entry[key]) for entry in losses if key in entry]
        for run in report.runs
        for name, losses in run.encoder_losses.items()
        for kind, key in (("training", "loss"), ("held out", "held_out_loss"))
    }
    yield Chart("encoder-loss", "The encoder's loss", "Training step", "Nats a token", _lines(lines), percent=False)


def _probe(report: Report) -> Iterator[Chart]:
    lines = defaultdict(list)
    for row in next((run.probe for run in report.runs if run.probe), []):
        for name, perplexity in row["perplexity"].items():
            lines[name].append(Point(sum(row["nodes"]) / 2, perplexity))
    yield Chart("probe", "Rebuilding a path", "Nodes in the graph", "Perplexity", _lines(lines), percent=False)


def _point(report: Report, x: float, row: Row) -> Point:
    return Point(x, row.score or 0.0, row.interval, report.letters[row.label])


def _lines(lines: dict[str, list[Point]]) -> list[Series]:
    return _filled([Series(name, _LINES[place % len(_LINES)], lines[name]) for place, name in enumerate(lines)])


def _filled(series: list[Series]) -> list[Series]:
    return [each for each in series if each.points]
