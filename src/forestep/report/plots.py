"""Charts as PNG and SVG files."""

import textwrap
from itertools import cycle
from pathlib import Path
from typing import Any

from forestep.core.errors import UsageError, require
from forestep.report.charts import Chart, Series, charts
from forestep.report.report import Report

_MARKERS = "osD^vP"
_MAX_MARKERS_ON_A_LINE = 30
_STYLE: Any = {"text.parse_math": False, "svg.fonttype": "none", "axes.spines.top": False, "axes.spines.right": False}


def save_plots(report: Report, folder: Path) -> list[Path]:
    require("plots", "Saving plots", "matplotlib")
    import matplotlib

    files = []
    with matplotlib.rc_context(_STYLE):
        for chart in charts(report):
            figure = _draw(chart, _caption(report, chart))
            try:
                folder.mkdir(parents=True, exist_ok=True)
                for extension in ("png", "svg"):
                    file = folder / f"{chart.name}.{extension}"
                    figure.savefig(file)
                    files.append(file)
            except OSError as error:
                raise UsageError(f"Cannot write the plots in {folder}: {error.strerror}.") from None
    return files


def _draw(chart: Chart, caption: str) -> Any:
    from matplotlib.figure import Figure

    legend = [_wrapped(series.name) for series in chart.series]
    extra_lines = "\n".join([caption, *legend]).count("\n")
    figure = Figure((7, 4.4 + 0.14 * extra_lines), dpi=150, layout="constrained")
    axes = figure.subplots()
    if chart.kind == "shares":
        _draw_shares(axes, chart)
    else:
        _draw_points(axes, chart)
    axes.set_title(chart.title, loc="left", fontweight="bold")
    figure.supxlabel(caption, x=0.01, ha="left", fontsize=7, color="#444444")
    return figure


def _draw_points(axes: Any, chart: Chart) -> None:
    for series, marker in zip(chart.series, cycle(_MARKERS)):
        _draw_series(axes, series, marker)
    if chart.categories:
        axes.set_xticks(range(len(chart.categories)), chart.categories)
    if chart.percent:
        axes.set_ylim(-0.03, 1.05)
        axes.yaxis.set_major_formatter("{x:.0%}")
    axes.set(xlabel=chart.x, ylabel=chart.y)
    axes.grid(axis="y", alpha=0.25)
    axes.legend(frameon=False, fontsize=7, loc="upper left", bbox_to_anchor=(0, -0.14))


def _draw_series(axes: Any, series: Series, marker: str) -> None:
    xs = [point.x for point in series.points]
    ys = [point.y for point in series.points]
    if series.joined and len(series.points) > _MAX_MARKERS_ON_A_LINE:
        marker = ""
    line = "-" if series.joined else ""
    axes.plot(xs, ys, marker=marker, linestyle=line, color=series.colour, label=_wrapped(series.name))
    for point in series.points:
        if point.interval:
            axes.vlines(point.x, *point.interval, color=series.colour, alpha=0.5)
        axes.annotate(point.label, (point.x, point.y), xytext=(6, 4), textcoords="offset points")


def _draw_shares(axes: Any, chart: Chart) -> None:
    filled = [0.0] * len(chart.categories)
    for series in chart.series:
        bars = [int(point.x) for point in series.points]
        shares = [point.y for point in series.points]
        starts = [filled[bar] for bar in bars]
        axes.barh(bars, shares, 0.6, starts, color=series.colour, edgecolor="white", label=series.name)
        for bar, share in zip(bars, shares, strict=True):
            filled[bar] += share
    axes.set_yticks(range(len(chart.categories)), chart.categories)
    axes.invert_yaxis()
    axes.xaxis.set_major_formatter("{x:.0%}")
    axes.set(xlabel=chart.y, xlim=(0, 1))
    axes.legend(frameon=False, fontsize=8, loc="upper left", bbox_to_anchor=(1, 1))


def _caption(report: Report, chart: Chart) -> str:
    """Says what the chart's letters stand for, since a saved plot is read without the report."""
    words_shown = set(" ".join(chart.categories).split())
    for series in chart.series:
        words_shown.update(point.label for point in series.points)
    lines = []
    for label, letter in report.letters.items():
        if letter in words_shown:
            lines.append(_wrapped(f"{letter}: {label}"))
    if chart.note:
        lines.append(_wrapped(chart.note))
    return "\n".join(lines)


def _wrapped(text: str) -> str:
    return textwrap.fill(text, 100)
