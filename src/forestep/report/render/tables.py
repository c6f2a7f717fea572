"""What each table of a report says. The terminal, Markdown, notebooks and the viewer only draw these."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from forestep.report.compare.breakdowns import DoNothing
from forestep.report.compare.costs import MeanUsage
from forestep.report.compare.summary import Comparison, ReportRow
from forestep.report.wording import SCORE_HEADINGS, counted, dollars, score_cells

_MAX_KS_SHOWN = 5
_NO_FIGURE = "-"


@dataclass(frozen=True)
class Line:
    """A line of a table, about the rows with these labels: one variant, an earlier and a later one, or none."""

    labels: list[str]
    cells: list[str]
    caption: str = ""
    """Stands in place of a variant's name, on a line that is not about the agent itself."""


@dataclass(frozen=True)
class Table:
    """Figures as text. `title` stands over the lines' names, and `headings` over their cells."""

    name: str
    title: str
    headings: list[str] = field(default_factory=list)
    lines: list[Line] = field(default_factory=list)
    note: str = ""


def tables(
    rows: Sequence[ReportRow], comparisons: Sequence[Comparison], controls: Mapping[str, DoNothing]
) -> list[Table]:
    """Describe the tables that have something to show. `controls` are by their captions."""
    possible = [_scores(rows, controls), _checks(rows), _consistency(rows), _costs(rows), _differences(comparisons)]
    return [table for table in possible if table.lines]


def _scores(rows: Sequence[ReportRow], controls: Mapping[str, DoNothing]) -> Table:
    counts = {
        "Unsure episodes": [row.unsure for row in rows],
        "Episodes in error": [row.errors for row in rows],
        "Unscored episodes": [row.unscored for row in rows],
    }
    counts = {heading: column for heading, column in counts.items() if any(column)}
    lines = []
    for index, row in enumerate(rows):
        cells = [*score_cells(row.solved, row.tasks, row.interval), f"{row.failed:,}/{row.episodes:,}"]
        lines.append(Line([row.label], cells + [f"{column[index]:,}" for column in counts.values()]))
    for caption, control in controls.items():
        cells = score_cells(control.solved, control.tasks, control.interval)
        lines.append(Line([], cells + [""] * (1 + len(counts)), caption))
    notes = []
    if any(row.episodes > row.tasks + row.unscored for row in rows):
        notes.append("A task counts as its repeats' mean score.")
    if any(row.outages for row in rows):
        notes.append("An outage scores 0 here.")
    return Table("scores", "Variant", [*SCORE_HEADINGS, "Failed episodes", *counts], lines, " ".join(notes))


def _checks(rows: Sequence[ReportRow]) -> Table:
    names = list(dict.fromkeys(name for row in rows for name in row.checks))
    lines = []
    for row in rows if len(names) > 1 else ():
        rates = {name: _share_of_tasks(check.rate, check.tasks) for name, check in row.checks.items()}
        lines.append(Line([row.label], [rates.get(name, _NO_FIGURE) for name in names]))
    return Table("checks", "Checks passed", names, lines, "An episode must pass every check that applies to its task.")


def _consistency(rows: Sequence[ReportRow]) -> Table:
    repeats = max((len(row.pass_k) for row in rows), default=0)
    ks = [*range(1, min(repeats, _MAX_KS_SHOWN)), repeats]
    lines = []
    for row in rows if repeats > 1 else ():
        chances = {k: _share_of_tasks(chance, row.pass_k_tasks[k]) for k, chance in row.pass_k.items()}
        lines.append(Line([row.label], [*(chances.get(k, _NO_FIGURE) for k in ks), f"{len(row.flaky):,}"]))
    note = "pass^k is the chance that k repeats of a task all succeed. Outages are left out."
    return Table("consistency", "Consistency", [*(f"pass^{k}" for k in ks), "Flaky tasks"], lines, note)


def _share_of_tasks(share: float, tasks: int) -> str:
    return f"{share:.1%} of {counted(tasks, 'task')}"


def _costs(rows: Sequence[ReportRow]) -> Table:
    note = ""
    if any(row.errors or row.spoilt for row in rows):
        note = "These leave out errors, and every task on which some variant had only errors."
    headings = ["Tasks", "Calls", "Tokens in", "Tokens out", "Cost", "Seconds"]
    lines = [line for row in rows for line in _cost_lines(row)]
    return Table("costs", "Per episode", headings, lines, note)


def _cost_lines(row: ReportRow) -> Iterator[Line]:
    if row.seconds_per_episode is None:
        yield Line([row.label], ["0", *[_NO_FIGURE] * 5])
        return
    usage = _usage_cells(row.per_episode) if row.has_known_cost else [*[_NO_FIGURE] * 3, "unknown"]
    yield Line([row.label], [f"{row.per_episode.tasks:,}", *usage, f"{row.seconds_per_episode:.1f}"])
    if row.user_per_episode.calls:
        yield Line([row.label], ["", *_usage_cells(row.user_per_episode), ""], "Its simulated user")


def _usage_cells(usage: MeanUsage) -> list[str]:
    return [f"{usage.calls:.1f}", f"{usage.input_tokens:,.0f}", f"{usage.output_tokens:,.0f}", dollars(usage.dollars)]


def _differences(comparisons: Sequence[Comparison]) -> Table:
    lines = []
    for comparison in comparisons:
        low, high = comparison.interval
        cells = [
            f"{comparison.tasks:,}",
            f"{comparison.a_score:.1%} to {comparison.b_score:.1%}",
            f"{100 * comparison.difference:+.1f}",
            f"{100 * low:+.1f} to {100 * high:+.1f}",
            f"{comparison.p_value:.2g}",
            f"{len(comparison.fixed):,}",
            f"{len(comparison.broken):,}",
        ]
        lines.append(Line([comparison.a, comparison.b], cells))
    headings = ["Tasks", "Score", "Points", "95% interval", "p (Holm)", "Tasks fixed", "Tasks broken"]
    return Table("differences", "Change", headings, lines, "A change is on the tasks that both ran, outages aside.")
