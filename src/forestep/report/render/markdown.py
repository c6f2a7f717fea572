"""A short report for a pull request, in GitHub's Markdown."""

import re
from collections.abc import Iterator, Mapping, Sequence

from forestep.core.usage import Usage
from forestep.report.compare.categories import Breakdown
from forestep.report.compare.consistency import ks_to_show
from forestep.report.compare.gate import GateResult, verdict_beside
from forestep.report.compare.summary import Comparison, Row
from forestep.report.diagnosis.reasons import commonest_reasons, reasons_by_task
from forestep.report.report import Report
from forestep.report.wording import (
    counted,
    dollars,
    listing,
    one_line,
    percent,
    spell_out_controls,
    summarise_differences,
)

MAX_LENGTH = 60_000
"""GitHub takes a comment of up to 65,536 characters."""
MAX_TASKS = 10
MAX_COMPARISONS = 5
MAX_WARNINGS = 5
MAX_TABLE_ROWS = 40
_MAX_CODE_LENGTH = 300
_MAX_TEXT_LENGTH = 2000

_MARKUP = re.compile(r"[\\`*_\[\]<>&|~$#]|^[-+=]")
_LIST_NUMBER = re.compile(r"^(\d+)([.)] )")
# After a backslash, GitHub would still make a mention, a reference or a link of these.
_LINK_STARTS = re.compile(r"@|#(?=\d)|:(?=//)|www(?=\.)", re.IGNORECASE)
_ZERO_WIDTH_SPACE = "\u200b"


def as_markdown(report: Report, gate: GateResult | None = None, breakdown: Breakdown | None = None) -> str:
    blocks = []
    if gate is None:
        blocks.append("## Forestep report")
    else:
        blocks += _gate(gate)
    verdict = verdict_beside(gate, report)
    if verdict:
        blocks.append(f"**Verdict:** {_text(verdict)}")
    blocks.append(_score_table(report))
    blocks += _about_variants(report)
    was_compared = gate is not None and any(check.p_value is not None for check in gate.checks)
    if not was_compared:
        blocks += _comparisons(report)
    blocks += _failures(report)
    if breakdown:
        blocks += _categories(breakdown)
    blocks += _warnings(report)
    return _within_limit(blocks)


def _gate(gate: GateResult) -> Iterator[str]:
    yield f"## {gate.headline}"
    for check in sorted(gate.checks, key=lambda check: check.passed):
        mark = "Passed" if check.passed else "Failed"
        yield f"**{mark}:** {_text(check.message)}"
        yield from map(_text, check.notes)
        yield from _task_list("Broken:", check.broken, check.reasons)
        yield from _task_list("Fixed, with why they failed before:", check.fixed, check.reasons)


def _score_table(report: Report) -> str:
    """The variants just run come first, so that a long history cannot push them out."""
    latest = report.latest
    rows = [_score_cells(row, row.marks) for row in latest]
    for control in report.do_nothing:
        name = "Doing nothing" if len(report.runs) == 1 else f"Doing nothing in {_code(control.run)}"
        rows.append([name, *_figures(control.solved, control.tasks, control.interval), "", ""])
    for row in report.results:
        if row not in latest:
            rows.append(_score_cells(row, [*row.marks, "run earlier"]))
    return _table(["Variant", "Solved", "Score", "95% interval", "Errors", "Cost per episode"], rows)


def _score_cells(row: Row, marks: Sequence[str]) -> list[str]:
    name = _code(row.name)
    if marks:
        name += f" ({_text('; '.join(marks))})"
    cost = _cost(row.usage, row.episodes) if row.has_known_cost else "unknown"
    if row.score is None or row.interval is None:
        return [name, "-", "-", "-", str(row.errors), cost]
    return [name, *_figures(row.solved, row.tasks, row.interval), str(row.errors), cost]


def _cost(usage: Usage, episodes: int) -> str:
    episodes = max(1, episodes)
    tokens = f"{usage.tokens / episodes:,.0f} tokens"
    if not usage.dollars:
        return tokens
    return f"{tokens}, {_text(dollars(usage.dollars / episodes))}"


def _about_variants(report: Report) -> Iterator[str]:
    for row in report.latest:
        differences = report.differences(row)
        if differences:
            first = report.results[0]
            yield f"{_code(row.name)} differs from {_code(first.name)}: {_text(summarise_differences(differences))}"
        if len(row.pass_k) > 1:
            chances = ", ".join(f"pass^{k} {percent(row.pass_k[k])}" for k in ks_to_show(len(row.pass_k)))
            yield f"{_code(row.name)} has {chances}. Flaky tasks: {_text(listing(row.flaky) or 'none')}."
        if row.user_usage.calls:
            cost = _cost(row.user_usage, row.episodes)
            yield f"The simulated user of {_code(row.name)} costs a further {cost} per episode."


def _failures(report: Report) -> Iterator[str]:
    for row in report.latest:
        reasons = commonest_reasons(report.run_of(row), row.variant)
        if reasons:
            counts = ", ".join(f"{_code(reason)} ({count:,})" for reason, count in reasons)
            yield f"Why {_code(row.name)} failed: {counts}."


def _figures(solved: float, tasks: int, interval: tuple[float, float]) -> list[str]:
    low, high = interval
    return [f"{round(solved, 1):g}/{tasks}", f"{solved / tasks:.1%}", f"{100 * low:.1f} to {100 * high:.1f}"]


def _comparisons(report: Report) -> Iterator[str]:
    """The newest variant's first, since a pull request is about that one."""
    position = {row.label: index for index, row in enumerate(report.results)}
    newest_first = sorted(report.comparisons, key=lambda pair: (-position[pair.b], -position[pair.a]))
    for comparison in newest_first[:MAX_COMPARISONS]:
        yield from _comparison(report, comparison)
    if len(newest_first) > MAX_COMPARISONS:
        yield f"`--json` has {counted(len(newest_first) - MAX_COMPARISONS, 'more comparison')}."


def _comparison(report: Report, comparison: Comparison) -> Iterator[str]:
    earlier = report.row(comparison.a)
    later = report.row(comparison.b)
    yield (
        f"Against {_code(earlier.name)}, {_code(later.name)} "
        f"**fixed {len(comparison.fixed):,}, broke {len(comparison.broken):,}** "
        f"of {counted(comparison.tasks, 'task')} (p = {comparison.p_value:.2g})."
    )
    new_reasons = reasons_by_task(report.run_of(later), later.variant)
    old_reasons = reasons_by_task(report.run_of(earlier), earlier.variant)
    yield from _task_list("Broken:", comparison.broken, new_reasons)
    yield from _task_list("Fixed, with why they failed before:", comparison.fixed, old_reasons)


def _task_list(title: str, task_ids: Sequence[str], reasons: Mapping[str, str]) -> Iterator[str]:
    if not task_ids:
        return
    items = [f"- {_code(task)}: {_code(reasons[task])}" for task in task_ids[:MAX_TASKS]]
    if len(task_ids) > MAX_TASKS:
        items.append(f"- and {len(task_ids) - MAX_TASKS:,} more")
    yield "\n".join([title, "", *items])


def _categories(breakdown: Breakdown) -> Iterator[str]:
    rows = []
    for score in breakdown.scores:
        rows.append([_code(score.category), _code(score.name), *_figures(score.solved, score.tasks, score.interval)])
    yield _table([_code(breakdown.column), "Variant", "Solved", "Score", "95% interval"], rows)


def _warnings(report: Report) -> Iterator[str]:
    if report.stopped:
        yield f"> Stopped early. {_text(report.stopped)}"
    for warning in report.warnings[:MAX_WARNINGS]:
        yield f"> {_text(warning)}"
    if len(report.warnings) > MAX_WARNINGS:
        yield f"`--json` has {counted(len(report.warnings) - MAX_WARNINGS, 'more warning')}."


def _table(headings: list[str], rows: list[list[str]]) -> str:
    lines = [_table_row(headings), _table_row(["---"] * len(headings))]
    lines += [_table_row(cells) for cells in rows[:MAX_TABLE_ROWS]]
    if len(rows) > MAX_TABLE_ROWS:
        lines += ["", f"`--json` has {counted(len(rows) - MAX_TABLE_ROWS, 'more row')}."]
    return "\n".join(lines)


def _table_row(cells: list[str]) -> str:
    """In a table, a bar ends its cell even inside code."""
    escaped = [cell.replace("|", "\\|") for cell in cells]
    return f"| {' | '.join(escaped)} |"


def _code(text: str) -> str:
    """A code span, whose fence is longer than any run of backticks inside it."""
    line = spell_out_controls(one_line(text, _MAX_CODE_LENGTH)) or " "
    if "`" not in line:
        return f"`{line}`"
    fence = max(re.findall("`+", line), key=len) + "`"
    return f"{fence} {line} {fence}"


def _text(sentence: str) -> str:
    """A sentence of ours that quotes names, ids or errors."""
    line = spell_out_controls(one_line(sentence, _MAX_TEXT_LENGTH))
    unlinked = _LINK_STARTS.sub(rf"\g<0>{_ZERO_WIDTH_SPACE}", line)
    escaped = _MARKUP.sub(r"\\\g<0>", unlinked)
    return _LIST_NUMBER.sub(r"\1\\\2", escaped)


def _within_limit(blocks: list[str]) -> str:
    """Whole blocks are dropped from the end, so that no cut leaves a code span open."""
    kept = []
    length = 0
    for block in blocks:
        length += len(block) + 2
        if length > MAX_LENGTH:
            kept.append("The rest is left out for length. `--json` has it all.")
            break
        kept.append(block)
    return "\n\n".join(kept) + "\n"
