"""The lines under a report's tables: which tasks changed, which are flaky, and why episodes failed."""

import shlex
from collections.abc import Iterator

from forestep.report.diagnosis.reasons import commonest_reasons
from forestep.report.report import Report
from forestep.report.wording import counted, fixed_and_broke, listing


def changed_tasks(report: Report) -> Iterator[str]:
    """The later variant is the subject of each line, since a change is read from old to new."""
    for comparison in report.comparisons:
        earlier = report.letters[comparison.a]
        later = report.letters[comparison.b]
        yield f"Against {earlier}, {later} {fixed_and_broke(comparison.fixed, comparison.broken)}"


def flaky_tasks(report: Report) -> Iterator[str]:
    for row in report.results:
        if row.flaky:
            yield f"Flaky under {report.letters[row.label]}: {counted(len(row.flaky), 'task')} ({listing(row.flaky)})"


def common_failures(report: Report) -> Iterator[str]:
    """Of the latest evaluation alone, since an earlier variant's failures may have been fixed since."""
    failing = False
    for row in report.latest:
        commonest = commonest_reasons(report.run_of(row), row.variant)
        if commonest:
            failing = True
            reasons = "; ".join(f"{reason} ({count:,})" for reason, count in commonest)
            yield f"Why {report.letters[row.label]} failed: {reasons}"
    if failing:
        yield f"For causes and suggestions: forestep diagnose {shlex.quote(report.runs[-1].name)}"
