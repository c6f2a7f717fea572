"""A report on the terminal."""

from rich import box
from rich.table import Table
from rich.text import Text

from forestep.cli import terminal
from forestep.report.curves import curves
from forestep.report.planning import Surprises, correlations
from forestep.report.report import Report
from forestep.report.summary import Row


def table(*headings: str) -> Table:
    return Table(*headings, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)


def dollars(amount: float | None) -> str:
    return "unknown" if amount is None else f"${amount:,.{4 if 0 < amount < 1 else 2}f}"


def show_strategies(report: Report) -> dict[str, str]:
    """Strategies can be long, so each is spelled out once, unbroken and ready to copy, and then goes by a letter."""
    for line in report.descriptions:
        terminal.out.print(terminal.plain(line, "dim"), soft_wrap=True)
    names = report.letters
    terminal.out.print()
    for row in report.results:
        note = terminal.plain(f"  ({'; '.join(row.marks)})" if row.marks else "", "yellow")
        terminal.out.print(Text(f"{names[row.label]:3}", "bold") + terminal.plain(row.label) + note, soft_wrap=True)
    return names


def show_report(report: Report) -> None:
    names = show_strategies(report)
    scores = table("", "Solved", "Score", "95% interval", "Errors", "Calls", "Tokens in", "Out", "Cost", "Seconds")
    scores.caption = "Calls, tokens, cost and seconds are means over episodes."
    for row in report.results:
        scores.add_row(names[row.label], *_figures(row))
    differences = table("", "Tasks", "Points", "95% interval", "p (Holm)")
    for each in report.comparisons:
        low, high = (f"{100 * end:+.1f}" for end in each.interval)
        pair = f"{names[each.a]} - {names[each.b]}"
        differences.add_row(
            pair, str(each.tasks), f"{100 * each.difference:+.1f}", f"{low} to {high}", f"{each.p_value:.2g}"
        )
    _show(scores, differences)
    show_planning(report, names)

    for family, points in curves(report.results).items():
        line = "   ".join(f"N={n}: {row.score:.1%} ({names[row.label]})" for n, row in points.items())
        terminal.out.print(terminal.plain(f"\n{family}\n   {line}"), soft_wrap=True)

    terminal.out.print()
    for warning in report.warnings:
        terminal.out.print(terminal.plain(warning, "yellow"), soft_wrap=True)
    terminal.out.print(terminal.plain(report.verdict, "bold"), soft_wrap=True)


def show_planning(report: Report, names: dict[str, str]) -> None:
    for judge in dict.fromkeys(each.judge for each in report.planning):
        terminal.out.print(terminal.plain(f"\nModel-labelled by {judge}", "bold"), soft_wrap=True)
        scores = table("", "Metric", "Episodes", "Mean", "95% interval", "Success", "Unread replies")
        scores.caption = "Diversity is from 0 to 100, and direction from -1 to 3."
        own = sorted((each for each in report.planning if each.judge == judge), key=lambda each: each.metric)
        for each in own:
            mean = ["-", "-"] if not each.interval else [f"{each.mean:.2f}", "{:.2f} to {:.2f}".format(*each.interval)]
            success = "-" if each.success is None else f"{each.success:.1%}"
            scores.add_row(names[each.label], each.metric, str(each.episodes), *mean, success, str(each.unread))
        contests = table("More diverse", "Episodes", "Wins", "Ties", "Losses")
        for it in (it for it in report.contests if it.judge == judge):
            shares = (f"{share:.1%}" for share in (it.wins, it.ties, it.losses))
            contests.add_row(
                terminal.plain(f"{names[it.a]} against {names.get(it.b, it.b)}"), str(it.episodes), *shares
            )
        related = table("Correlation with success", "Points", "Pearson's r")
        for found in correlations(own):
            r = "needs 3 points that differ" if found.r is None else f"{found.r:+.2f}"
            related.add_row(found.metric, str(found.points), r)
        _show(scores, contests, related)


def show_surprises(surprises: list[Surprises], names: dict[str, str]) -> None:
    shown = table("", "Steps that surprised it", "Episodes with a surprise", "Solved all the same")
    for each in surprises:
        steps = _share(each.surprises, each.checked_steps)
        recovered = _share(each.recovered_episodes, each.surprised_episodes)
        shown.add_row(names[each.label], steps, str(each.surprised_episodes), recovered)
    _show(shown)


def _share(part: int, whole: int) -> str:
    return f"{part}/{whole} ({part / whole:.1%})" if whole else "-"


def _show(*tables: Table) -> None:
    for shown in tables:
        for column in shown.columns[1:]:
            column.justify = "right"
        if shown.row_count:
            terminal.out.print()
            terminal.out.print(shown)


def _figures(row: Row) -> list[str]:
    score = ["-", "-", "-"]
    if row.score is not None and row.interval:
        low, high = row.interval
        score = [f"{round(row.solved, 1):g}/{row.tasks}", f"{row.score:.1%}", f"{100 * low:.1f} to {100 * high:.1f}"]
    usage, count = row.usage, max(1, row.episodes)
    tokens = [f"{total / count:,.0f}" for total in (usage.input_tokens, usage.output_tokens)]
    return [
        *score,
        str(row.errors),
        f"{usage.calls / count:.1f}",
        *tokens,
        dollars(usage.dollars and usage.dollars / count),
        f"{row.seconds / count:.1f}",
    ]
