"""A report on the terminal."""

import shlex
from collections.abc import Iterable
from itertools import groupby

from rich import box
from rich.table import Table
from rich.text import Text

from forestep.cli.display import terminal
from forestep.report.compare.breakdowns import Breakdown, Surprises, curves
from forestep.report.compare.unsure import how_to_settle
from forestep.report.judging.scores import Metric, correlations
from forestep.report.render import tables
from forestep.report.report import Report
from forestep.report.wording import SCORE_HEADINGS, counted, one_line, score_cells, summarise_differences

MAX_UNSURE_LISTED = 5
MAX_ANSWER_SHOWN = 100
MAX_CATEGORIES_LISTED = 30
_MAX_CATEGORY_LENGTH = 24
_LEAST_ROOM_FOR_NAMES = 10


def table(*headings: str) -> Table:
    return Table(*headings, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)


def show_strategies(report: Report) -> None:
    """Print each variant's letter and name, and its strategy's full form: unbroken, ready to copy."""
    for description in report.descriptions:
        terminal.show(description, "dim")
    terminal.out.print()
    latest = report.latest
    for row in report.results:
        line = Text.assemble((f"{report.letters[row.label]:3}", "bold"), terminal.plain(row.name))
        if row.marks:
            line += terminal.plain(f"  ({'; '.join(row.marks)})", "yellow")
        if row not in latest:
            line += terminal.plain("  (run earlier)", "dim")
        if not row.name.endswith(row.strategy):
            line += terminal.plain(f"  = {row.strategy}", "dim")
        terminal.out.print(line, soft_wrap=True)
        differences = report.differences(row)
        if differences:
            terminal.show(f"   Differs from A: {summarise_differences(differences)}")


def show_report(report: Report, breakdown: Breakdown | None = None) -> None:
    show_strategies(report)
    for figures in report.tables:
        _show_figures(report, figures)
    _show_lines(report.task_lists())
    if breakdown:
        _show_categories(breakdown, report.letters)
    show_planning(report)
    _show_curves(report)
    _show_unsure(report)
    _show_lines(_common_failures(report))
    if report.stopped or report.warnings or report.verdict:
        terminal.out.print()
    if report.stopped:
        terminal.show(f"Stopped early. {report.stopped}", "yellow")
    for warning in report.warnings:
        terminal.show(warning, "yellow")
    if report.verdict:
        terminal.show(report.verdict, "bold")


def show_planning(report: Report) -> None:
    for judge in dict.fromkeys(metric.judge for metric in report.planning):
        metrics = [metric for metric in report.planning if metric.judge == judge]
        metrics.sort(key=lambda metric: metric.metric)
        terminal.show(f"\nModel-labelled by {judge}", "bold")
        _show_table(_metric_table(metrics, report.letters))
        _show_table(_contest_table(report, judge))
        _show_table(_correlation_table(metrics))


def show_surprises(surprises: list[Surprises], letters: dict[str, str]) -> None:
    shown = table("", "Steps that surprised it", "Episodes with a surprise", "Solved all the same")
    for counts in surprises:
        steps = _share(counts.surprises, counts.checked_steps)
        recovered = _share(counts.recovered_episodes, counts.surprised_episodes)
        shown.add_row(letters[counts.label], steps, str(counts.surprised_episodes), recovered)
    _show_table(shown)


def _common_failures(report: Report) -> list[str]:
    """Name the latest evaluation's largest groups of failures. An earlier one's may have been fixed since."""
    lines = []
    for row in report.latest:
        groups = [f"{name} ({size})" for name, size in report.run_of(row).largest_groups(row.variant)]
        if groups:
            lines.append(f"Why {report.letters[row.label]} failed: {'; '.join(groups)}")
    if lines:
        lines.append(f"For causes and suggestions: forestep diagnose {shlex.quote(report.runs[-1].name)}")
    return lines


def _show_figures(report: Report, figures: tables.Table) -> None:
    """Draw a table, wrapping its headings and cutting its names to fit. Each name stands whole above the tables."""
    shown = table(figures.title)
    room = terminal.out.width
    for index, heading in enumerate(figures.headings):
        width = max(map(len, [*heading.split(), *(line.cells[index] for line in figures.lines)]))
        shown.add_column(terminal.plain(heading), max_width=width, overflow="fold")
        room -= width + 2
    for line in figures.lines:
        name = terminal.plain(report.name_of(line))
        name.truncate(max(_LEAST_ROOM_FOR_NAMES, room), overflow="ellipsis")
        shown.add_row(name, *line.cells, style="dim" if line.caption else None)
    shown.columns[0].no_wrap = True
    _show_table(shown)
    if figures.note:
        terminal.show(figures.note, "dim")


def _show_categories(breakdown: Breakdown, letters: dict[str, str]) -> None:
    shown = table("", "", *SCORE_HEADINGS)
    shown.columns[0].header = terminal.plain(f"By {breakdown.column}")
    categories = [(name, list(scores)) for name, scores in groupby(breakdown.scores, lambda score: score.category)]
    for category, scores in categories[:MAX_CATEGORIES_LISTED]:
        heading = one_line(category, _MAX_CATEGORY_LENGTH)
        for score in scores:
            shown.add_row(
                terminal.plain(heading), letters[score.label], *score_cells(score.solved, score.tasks, score.interval)
            )
            heading = ""
    _show_table(shown)
    if len(categories) > MAX_CATEGORIES_LISTED:
        terminal.show(f"--json has {counted(len(categories) - MAX_CATEGORIES_LISTED, 'more value')}.")


def _metric_table(metrics: list[Metric], letters: dict[str, str]) -> Table:
    shown = table("", "Metric", "Episodes", "Mean", "95% interval", "Success", "Unread replies")
    shown.caption = "Diversity is from 0 to 100, and direction from -1 to 3."
    for metric in metrics:
        mean = interval = success = "-"
        if metric.interval:
            low, high = metric.interval
            mean = f"{metric.mean:.2f}"
            interval = f"{low:.2f} to {high:.2f}"
        if metric.success is not None:
            success = f"{metric.success:.1%}"
        letter = letters[metric.label]
        shown.add_row(letter, metric.metric, str(metric.episodes), mean, interval, success, str(metric.unread))
    return shown


def _contest_table(report: Report, judge: str) -> Table:
    shown = table("More diverse", "Episodes", "Wins", "Ties", "Losses")
    for contest in report.contests:
        if contest.judge != judge:
            continue
        rival = report.letters.get(contest.b, contest.b)
        shares = [f"{share:.1%}" for share in (contest.wins, contest.ties, contest.losses)]
        shown.add_row(terminal.plain(f"{report.letters[contest.a]} against {rival}"), str(contest.episodes), *shares)
    return shown


def _correlation_table(metrics: list[Metric]) -> Table:
    shown = table("Correlation with success", "Points", "Pearson's r")
    for correlation in correlations(metrics):
        r = "needs 3 points that differ" if correlation.r is None else f"{correlation.r:+.2f}"
        shown.add_row(correlation.metric, str(correlation.points), r)
    return shown


def _show_curves(report: Report) -> None:
    for rows in curves(report.results).values():
        points = [f"N={effort}: {row.score:.1%} ({report.letters[row.label]})" for effort, row in rows.items()]
        terminal.show(f"\nScore by effort:   {'   '.join(points)}")


def _show_unsure(report: Report) -> None:
    answers = report.unsure
    if not answers:
        return
    terminal.show(f"\nUnsure answers, which score 0 ({len(answers):,})", "bold")
    for unsure in answers[:MAX_UNSURE_LISTED]:
        answer = _excerpt(unsure.answer)
        expected = _excerpt(unsure.expected)
        terminal.show(f'   Task {unsure.task} under {unsure.name}: answered "{answer}", expected "{expected}"')
    if len(answers) > MAX_UNSURE_LISTED:
        terminal.show(f"   And {len(answers) - MAX_UNSURE_LISTED:,} more: --json lists them all, and --csv marks them.")
    terminal.show(f"   To settle them: {how_to_settle(report.runs)}")


def _excerpt(text: str | None) -> str:
    """Put an answer on one line. Of a long one, keep the end, where the value usually stands."""
    line = " ".join((text or "").split())
    if len(line) <= MAX_ANSWER_SHOWN:
        return line
    return f"...{line[-MAX_ANSWER_SHOWN:]}"


def _share(part: int, whole: int) -> str:
    if not whole:
        return "-"
    return f"{part}/{whole} ({part / whole:.1%})"


def _show_lines(lines: Iterable[str]) -> None:
    """Print lines as a paragraph, if there are any."""
    paragraph = "\n".join(lines)
    if paragraph:
        terminal.show(f"\n{paragraph}")


def _show_table(shown: Table) -> None:
    if not shown.row_count:
        return
    for column in shown.columns[1:]:
        column.justify = "right"
    terminal.out.print()
    terminal.out.print(shown)
