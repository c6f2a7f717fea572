"""A short report for a pull request, in GitHub's Markdown."""

import re
from collections.abc import Iterator, Mapping, Sequence

from forestep.report import wording
from forestep.report.compare.baseline import Side, reasons_for_changes
from forestep.report.compare.breakdowns import Breakdown
from forestep.report.compare.gate import GateResult, verdict_beside
from forestep.report.compare.summary import Comparison
from forestep.report.render.tables import Line, Table
from forestep.report.report import Report
from forestep.report.wording import SCORE_HEADINGS, counted, one_line, score_cells, spell_out_controls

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
    blocks = ["## Forestep report"] if gate is None else list(_gate(gate))
    verdict = verdict_beside(gate, report)
    if verdict:
        blocks.append(f"**Verdict:** {_text(verdict)}")
    for table in report.tables:
        if table.name != "differences":  # Each of these is told below, with its tasks.
            blocks += _figures(report, table)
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
        yield from _task_lists(check.broken, check.fixed, check.reasons)


def _figures(report: Report, table: Table) -> Iterator[str]:
    """Draw a table. The variants just run come first, so that a long history cannot push them out."""
    earlier = {row.label for row in report.results} - {row.label for row in report.latest}
    rows = []
    for line in sorted(table.lines, key=lambda line: not earlier.isdisjoint(line.labels)):
        name = _text(line.caption) if line.caption else _code(report.row(line.labels[0]).name)
        if table.name == "scores":
            name += _marks(report, line, earlier)
        rows.append([name, *(cell.replace("$", "\\$") for cell in line.cells)])
    headings = map(_code, table.headings) if table.name == "checks" else table.headings
    yield _table([table.title, *headings], rows)
    if table.note:
        yield table.note


def _marks(report: Report, line: Line, earlier: set[str]) -> str:
    marks = [mark for label in line.labels for mark in report.row(label).marks]
    if earlier.intersection(line.labels):
        marks.append("run earlier")
    return f" ({_text('; '.join(marks))})" if marks else ""


def _about_variants(report: Report) -> Iterator[str]:
    for row in report.latest:
        differences = report.differences(row)
        if differences:
            changes = _text(wording.summarise_differences(differences))
            yield f"{_code(row.name)} differs from {_code(report.results[0].name)}: {changes}"
        if row.flaky:
            yield f"Flaky under {_code(row.name)}: {_text(wording.listing(row.flaky))}."


def _failures(report: Report) -> Iterator[str]:
    for row in report.latest:
        groups = [f"{_code(name)} ({size})" for name, size in report.run_of(row).largest_groups(row.variant)]
        if groups:
            yield f"Why {_code(row.name)} failed: {', '.join(groups)}."


def _comparisons(report: Report) -> Iterator[str]:
    """Describe the comparisons, the newest variant's first, since a pull request is about that one."""
    position = {row.label: index for index, row in enumerate(report.results)}
    newest_first = sorted(report.comparisons, key=lambda pair: (-position[pair.b], -position[pair.a]))
    for comparison in newest_first[:MAX_COMPARISONS]:
        yield from _comparison(report, comparison)
    yield from _left_out(len(newest_first) - MAX_COMPARISONS, "comparison")


def _comparison(report: Report, comparison: Comparison) -> Iterator[str]:
    earlier = report.row(comparison.a)
    later = report.row(comparison.b)
    yield (
        f"Against {_code(earlier.name)}, {_code(later.name)} "
        f"**fixed {len(comparison.fixed):,}, broke {len(comparison.broken):,}** "
        f"of {counted(comparison.tasks, 'task')} "
        f"({comparison.a_score:.1%} to {comparison.b_score:.1%}, p = {comparison.p_value:.2g})."
    )
    reasons = reasons_for_changes(comparison, Side(report.run_of(earlier), earlier), Side(report.run_of(later), later))
    yield from _task_lists(comparison.broken, comparison.fixed, reasons)


def _task_lists(broken: Sequence[str], fixed: Sequence[str], reasons: Mapping[str, str]) -> Iterator[str]:
    for title, task_ids in (("Broken:", broken), ("Fixed, with why they failed before:", fixed)):
        items = [f"- {_code(task)}: {_code(reasons[task])}" for task in task_ids[:MAX_TASKS]]
        if len(task_ids) > MAX_TASKS:
            items.append(f"- and {len(task_ids) - MAX_TASKS:,} more")
        if items:
            yield "\n".join([title, "", *items])


def _categories(breakdown: Breakdown) -> Iterator[str]:
    rows = []
    for score in breakdown.scores:
        rows.append([_code(score.category), _code(score.name), *score_cells(score.solved, score.tasks, score.interval)])
    yield _table([_code(breakdown.column), "Variant", *SCORE_HEADINGS], rows)


def _warnings(report: Report) -> Iterator[str]:
    if report.stopped:
        yield f"> Stopped early. {_text(report.stopped)}"
    for warning in report.warnings[:MAX_WARNINGS]:
        yield f"> {_text(warning)}"
    yield from _left_out(len(report.warnings) - MAX_WARNINGS, "warning")


def _left_out(count: int, noun: str) -> list[str]:
    return [f"`--json` has {counted(count, f'more {noun}')}."] if count > 0 else []


def _table(headings: list[str], rows: list[list[str]]) -> str:
    lines = [_table_row(cells) for cells in (headings, ["---"] * len(headings), *rows[:MAX_TABLE_ROWS])]
    return "\n\n".join(["\n".join(lines), *_left_out(len(rows) - MAX_TABLE_ROWS, "row")])


def _table_row(cells: list[str]) -> str:
    """Join cells. Bars are escaped, since one ends its cell even inside code."""
    escaped = [cell.replace("|", "\\|") for cell in cells]
    return f"| {' | '.join(escaped)} |"


def _code(text: str) -> str:
    """Write a code span, whose fence is longer than any run of backticks inside it."""
    line = spell_out_controls(one_line(text, _MAX_CODE_LENGTH)) or " "
    if "`" not in line:
        return f"`{line}`"
    fence = max(re.findall("`+", line), key=len) + "`"
    return f"{fence} {line} {fence}"


def _text(sentence: str) -> str:
    """Escape a sentence of ours that quotes names, ids or errors."""
    line = spell_out_controls(one_line(sentence, _MAX_TEXT_LENGTH))
    unlinked = _LINK_STARTS.sub(rf"\g<0>{_ZERO_WIDTH_SPACE}", line)
    escaped = _MARKUP.sub(r"\\\g<0>", unlinked)
    return _LIST_NUMBER.sub(r"\1\\\2", escaped)


def _within_limit(blocks: list[str]) -> str:
    """Join the blocks that fit. Only whole ones are dropped, so that no cut leaves a code span open."""
    kept = []
    length = 0
    for block in blocks:
        length += len(block) + 2
        if length > MAX_LENGTH:
            kept.append("The rest is left out for length. `--json` has it all.")
            break
        kept.append(block)
    return "\n\n".join(kept) + "\n"
