"""Charts as PNG and SVG files."""

import math
import textwrap
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path
from typing import Any

from forestep.core.errors import UsageError, require
from forestep.report.render.charts import Chart, Point, Series, charts
from forestep.report.report import Report

_MARKERS = "osD^vP"
_MAX_MARKERS_ON_A_LINE = 30
_LABEL_GAP = 4  # Sizes are in points.
_RING_STEP = 7
_MARKER_SIZE = 7
_PLACES_IN_FIRST_RING = 8
_MAX_RINGS = 60
_LEADER = {"arrowstyle": "-", "color": "#999999", "linewidth": 0.5, "shrinkA": 0, "shrinkB": 3}
_STYLE: Any = {"text.parse_math": False, "svg.fonttype": "none", "axes.spines.top": False, "axes.spines.right": False}


def save_plots(report: Report, folder: Path) -> list[Path]:
    """Save each of a report's charts as PNG and SVG, and return the files."""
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
    axes.set_title(chart.title, loc="left", fontweight="bold")
    figure.supxlabel(caption, x=0.01, ha="left", fontsize=7, color="#444444")
    if chart.kind == "shares":
        _draw_shares(axes, chart)
    else:
        _draw_points(axes, chart)
        figure.draw_without_rendering()  # Labels are placed by their pixels, which the layout decides.
        figure.set_layout_engine("none")
        _thin_ticks(axes)
        _label_points(axes, chart)
    return figure


def _draw_points(axes: Any, chart: Chart) -> None:
    for series, marker in zip(chart.series, cycle(_MARKERS)):
        _draw_series(axes, series, marker)
    if chart.categories:
        axes.set_xticks(range(len(chart.categories)), chart.categories)
    else:
        axes.update_datalim([(0, 0)], updatey=False)  # As in the viewer, or a small gap in cost would look large.
        axes.margins(x=0.08)  # Room for the last point's label.
    if chart.percent:
        axes.set_ylim(-0.03, 1.1)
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


def _thin_ticks(axes: Any) -> None:
    """Hide each label on the x axis that would touch the one before."""
    previous = None
    for label in axes.get_xticklabels():
        box = label.get_window_extent().padded(_LABEL_GAP)
        if previous is not None and box.overlaps(previous):
            label.set_visible(False)
        else:
            previous = box


def _label_points(axes: Any, chart: Chart) -> None:
    """Put each label in the nearest place that covers no other label or marker, as the viewer does."""
    from matplotlib.transforms import Bbox

    points = [point for series in chart.series for point in series.points if point.label]
    markers = [axes.transData.transform((point.x, point.y)) for point in points]
    marker_radius = _MARKER_SIZE / 2 * axes.figure.dpi / 72
    taken = [Bbox([marker, marker]).padded(marker_radius) for marker in markers]
    for point in points:
        _label_point(axes, point, markers, taken)


def _label_point(axes: Any, point: Point, markers: list[Any], taken: list[Any]) -> None:
    """Place one label, and add its box to `taken`. One that is not in the usual place gets a line to its point."""
    position = (point.x, point.y)
    own_marker = axes.transData.transform(position)
    pixels_per_point = axes.figure.dpi / 72
    label = axes.annotate(point.label, position, (0, 0), textcoords="offset points", ha="center", va="center")
    label.set_bbox({"facecolor": "white", "linewidth": 0, "pad": 0.5})
    centred = label.get_window_extent().padded(1.5 * pixels_per_point)
    offsets = _offsets(centred.width / pixels_per_point, centred.height / pixels_per_point)
    for attempt, (right, up) in enumerate(offsets):
        box = centred.translated(right * pixels_per_point, up * pixels_per_point)
        is_inside = axes.bbox.contains(*box.min) and axes.bbox.contains(*box.max)
        if not is_inside or box.count_overlaps(taken):
            continue
        if attempt < _PLACES_IN_FIRST_RING and _is_nearer_another(box, own_marker, markers):
            continue
        taken.append(box)
        label.set_position((right, up))
        if attempt > 0:
            axes.annotate("", position, (right, up), textcoords="offset points", arrowprops=_LEADER, zorder=1)
        return


def _is_nearer_another(box: Any, own_marker: Any, markers: list[Any]) -> bool:
    """Check whether a label here would be read as another point's."""
    centre = (box.min + box.max) / 2
    nearest = min(math.dist(centre, marker) for marker in markers)
    return nearest < math.dist(centre, own_marker) - 1


def _offsets(width: float, height: float) -> Iterator[tuple[float, float]]:
    """Yield rings of places for a label's centre, the nearest first, each from the upper right."""
    for ring in range(_MAX_RINGS):
        distance = _LABEL_GAP + ring * _RING_STEP
        count = _PLACES_IN_FIRST_RING + 4 * ring
        for index in range(count):
            angle = math.tau * (1 / 8 - index / count)
            right = math.cos(angle) * math.sqrt(2) * (distance + width / 2)
            up = math.sin(angle) * math.sqrt(2) * (distance + height / 2)
            yield right, up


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
    """Say what the chart's letters stand for, since a saved plot is read without the report."""
    words_shown = set(" ".join(chart.categories).split())
    for series in chart.series:
        words_shown.update(point.label for point in series.points)
    lines = []
    for row in report.results:
        letter = report.letters[row.label]
        if letter in words_shown:
            lines.append(_wrapped(f"{letter}: {row.name}"))
    if chart.note:
        lines.append(_wrapped(chart.note))
    return "\n".join(lines)


def _wrapped(text: str) -> str:
    return textwrap.fill(text, 100)
