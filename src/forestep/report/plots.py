"""Charts as PNG and SVG files."""

import textwrap
from pathlib import Path
from typing import Any

from forestep.core.errors import UsageError, require
from forestep.report.charts import Chart, charts
from forestep.report.report import Report

_MARKERS = "osD^vP"
_STYLE: Any = {"text.parse_math": False, "svg.fonttype": "none", "axes.spines.top": False, "axes.spines.right": False}


def save_plots(report: Report, folder: Path) -> list[Path]:
    require("plots", "Saving plots", "matplotlib")
    import matplotlib
    from matplotlib.figure import Figure

    files = []
    with matplotlib.rc_context(_STYLE):
        for chart in charts(report):
            caption, names = _caption(report, chart), [_wrapped(series.name) for series in chart.series]
            lines = "\n".join([caption, *names]).count("\n")
            figure = Figure((7, 4.4 + 0.14 * lines), dpi=150, layout="constrained")
            axes = figure.subplots()
            (_draw_shares if chart.kind == "shares" else _draw_points)(axes, chart)
            axes.set_title(chart.title, loc="left", fontweight="bold")
            figure.supxlabel(caption, x=0.01, ha="left", fontsize=7, color="#444444")
            try:
                folder.mkdir(parents=True, exist_ok=True)
                for kind in ("png", "svg"):
                    files.append(folder / f"{chart.name}.{kind}")
                    figure.savefig(files[-1])
            except OSError as error:
                raise UsageError(f"Cannot write the plots in {folder}: {error.strerror}.") from None
    return files


def _draw_points(axes: Any, chart: Chart) -> None:
    for place, series in enumerate(chart.series):
        xs, ys = [point.x for point in series.points], [point.y for point in series.points]
        marker = _MARKERS[place % len(_MARKERS)] if len(xs) <= 30 or not series.joined else ""
        line = "-" if series.joined else ""
        axes.plot(xs, ys, marker=marker, linestyle=line, color=series.colour, label=_wrapped(series.name))
        for point in series.points:
            if point.interval:
                axes.vlines(point.x, *point.interval, color=series.colour, alpha=0.5)
            axes.annotate(point.label, (point.x, point.y), xytext=(6, 4), textcoords="offset points")
    if chart.categories:
        axes.set_xticks(range(len(chart.categories)), chart.categories)
    if chart.percent:
        axes.set_ylim(-0.03, 1.05)
        axes.yaxis.set_major_formatter("{x:.0%}")
    axes.set(xlabel=chart.x, ylabel=chart.y)
    axes.grid(axis="y", alpha=0.25)
    axes.legend(frameon=False, fontsize=7, loc="upper left", bbox_to_anchor=(0, -0.14))


def _draw_shares(axes: Any, chart: Chart) -> None:
    filled = [0.0] * len(chart.categories)
    for series in chart.series:
        bars, shares = [int(point.x) for point in series.points], [point.y for point in series.points]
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
    """A saved plot travels alone, so it says what its letters stand for."""
    used = {point.label for series in chart.series for point in series.points} | set(" ".join(chart.categories).split())
    lines = [f"{letter}: {label}" for label, letter in report.letters.items() if letter in used]
    return "\n".join(_wrapped(line) for line in [*lines, chart.note] if line)


def _wrapped(text: str) -> str:
    return textwrap.fill(text, 100)
