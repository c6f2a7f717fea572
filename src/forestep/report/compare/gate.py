"""The gate: whether a change to an agent may be merged. docs/gate.md gives the rules."""

import os
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from forestep.core.errors import UsageError
from forestep.core.task import Task
from forestep.report.compare import statistics
from forestep.report.compare.baseline import (
    TRAITS,
    Side,
    choose_baseline,
    comparison_notes,
    reasons_for_changes,
    varying_traits,
    why_incomparable,
    why_unusable,
)
from forestep.report.compare.moved_tasks import with_ids_of
from forestep.report.compare.summary import DIGITS, Comparison, compare
from forestep.report.report import Report, load_report
from forestep.report.wording import counted, fixed_and_broke, one_line, percent
from forestep.runs.reader import folder_of
from forestep.runs.records import DOUBTS
from forestep.tasks.several_files import new_ids

MAX_REASONS_SHOWN = 5
_MAX_REASON_LENGTH = 200
_FEWEST_SIGNIFICANT = 6
"""Five tasks that all break have p = 2 / 2**5, which is above 5%."""


@dataclass(frozen=True)
class Check:
    """One rule, applied to one variant."""

    rule: Literal["complete", "min_score", "baseline"]
    variant: str | None
    """The variant's key in its run, or None if there was no variant to check."""
    passed: bool
    message: str
    notes: list[str] = field(default_factory=list)
    baseline: str | None = None
    """The key of the variant that it was compared with, in the baseline's run."""
    p_value: float | None = None
    fixed: list[str] = field(default_factory=list)
    broken: list[str] = field(default_factory=list)
    reasons: dict[str, str] = field(default_factory=dict)
    """By task id: why the variant failed a broken task, and why the baseline failed a fixed one."""


@dataclass(frozen=True, repr=False)
class GateResult:
    """The gate's checks. It is true if they passed, and prints as an explanation, so a test can simply assert it."""

    checks: list[Check]

    @property
    def passed(self) -> bool:
        return bool(self.checks) and all(check.passed for check in self.checks)

    @property
    def headline(self) -> str:
        return "Gate passed" if self.passed else "Gate failed"

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        lines = [f"{self.headline}."]
        for check in self.checks:
            mark = "ok" if check.passed else "FAIL"
            lines.append(f"   {mark:5}{check.message}")
            for task_id in check.broken[:MAX_REASONS_SHOWN]:
                lines.append(f"        {one_line(f'Broke {task_id}: {check.reasons[task_id]}', _MAX_REASON_LENGTH)}")
            lines += [f"        {note}" for note in check.notes]
        return "\n".join(lines)

    def to_dict(self) -> dict[str, Any]:
        return {"passed": self.passed, "checks": [asdict(check) for check in self.checks]}


class Gate:
    """Rules that a report must meet. Make it before evaluating, so that a mistake in them costs nothing.

    Args:
        min_score: The lowest score that passes, from 0 to 1.
        baseline: A stored run's folder. A significant drop from it fails, as does any on fewer than six tasks.
        max_broken: Fail instead when more than this many tasks do worse than in the baseline.
    """

    def __init__(
        self,
        *,
        min_score: float | None = None,
        baseline: str | os.PathLike[str] | None = None,
        max_broken: int | None = None,
    ) -> None:
        if max_broken is not None and baseline is None:
            raise UsageError("A limit on broken tasks needs a baseline to compare with. Add --baseline RUN.")
        if min_score is None and baseline is None:
            raise UsageError("A gate needs min_score, baseline, or both.")
        if min_score is not None and not (isinstance(min_score, int | float) and 0 <= min_score <= 1):
            raise UsageError(f"The minimum score must be a number from 0 to 1, such as 0.8, not {min_score!r}.")
        if max_broken is not None and not (isinstance(max_broken, int) and max_broken >= 0):
            raise UsageError(f"The limit on broken tasks must be a whole number, 0 or more, not {max_broken!r}.")
        self.min_score = min_score
        self.max_broken = max_broken
        self._baseline_sides = [] if baseline is None else _load_baseline(baseline)

    def check_plan(self, folder: str | os.PathLike[str], variants: Collection[str], tasks: Sequence[Task]) -> None:
        """Refuse an evaluation into `folder` that would have nothing to be compared with."""
        if not self._baseline_sides:
            return
        run = self._baseline_sides[0].run
        if _is_same_run(run.name, folder) and all(side.row.variant in variants for side in self._baseline_sides):
            raise UsageError(
                f"The baseline {run.name} holds only the variants that this command runs, and none is its own "
                "baseline. Change the agent, or name another run."
            )
        if not any(task.id in run.tasks for task in tasks) and not new_ids(run.tasks, tasks):
            raise UsageError(f"The baseline {run.name} has none of these tasks' ids. Run both on the same tasks.")

    def check(self, report: Report) -> GateResult:
        """Gate the variants of the latest evaluation in the report's last run. Each must meet every rule."""
        sides = _sides(report)
        gated = [side for side in sides if side.is_latest and not side.row.oracle]
        if not gated:
            message = "There is nothing to check: no variant was run, or only ones that read the expected answers."
            return GateResult([Check("complete", None, False, message)])
        checks = []
        for side in gated:
            unusable = _why_not_gated(side)
            if unusable:
                checks.append(Check("complete", side.row.variant, False, f"{side.name} {unusable}."))
                continue
            if self.min_score is not None:
                checks.append(_check_score(side, self.min_score))
            if self._baseline_sides:
                checks.append(self._check_baseline(side, self._baseline_for(side, gated, sides)))
        return GateResult(checks)

    def _baseline_for(self, side: Side, gated: Sequence[Side], own_sides: Sequence[Side]) -> Side | None:
        """Choose a side's baseline: from another run's latest evaluation, or the best of this run's earlier ones.

        In the same run the nearest variant would not do, since it may be the edit that failed the gate a moment ago.
        """
        if _is_same_run(side.run.name, self._baseline_sides[0].run.name):
            earlier = [other for other in own_sides if not other.is_latest]
            return choose_baseline(side, earlier, varying_traits(gated))
        latest = [other for other in self._baseline_sides if other.is_latest]
        return choose_baseline(side, latest, TRAITS)

    def _check_baseline(self, gated: Side, baseline: Side | None) -> Check:
        variant = gated.row.variant
        if baseline is None:
            message = f"The baseline has no other variant to compare {gated.name} with."
            return Check("baseline", variant, False, message)
        baseline = with_ids_of(gated.run, baseline)
        against = f"the baseline ({baseline.name} in {baseline.run.name})"
        obstacle = why_incomparable(gated, baseline)
        if obstacle:
            message = f"{gated.name} cannot be compared with {against}: {obstacle}."
            return Check("baseline", variant, False, message, baseline=baseline.row.variant)
        (comparison,) = compare([baseline.row, gated.row])
        passed, ruling = self._rule_on(comparison)
        changes = fixed_and_broke(comparison.fixed, comparison.broken)
        return Check(
            rule="baseline",
            variant=variant,
            passed=passed,
            message=f"Against {against}, {gated.name} {changes}. {ruling}",
            notes=list(comparison_notes(gated, baseline)),
            baseline=baseline.row.variant,
            p_value=comparison.p_value,
            fixed=comparison.fixed,
            broken=comparison.broken,
            reasons=reasons_for_changes(comparison, baseline, gated),
        )

    def _rule_on(self, comparison: Comparison) -> tuple[bool, str]:
        """Return whether the change from the baseline to the gated variant passes, and why."""
        drop = -comparison.difference
        is_significant = drop > 0 and comparison.p_value < statistics.ALPHA
        tasks = counted(comparison.tasks, "task")
        if drop > 0:
            finding = "significant" if is_significant else "not significant"
            change = f"The drop of {100 * drop:.1f} points on {tasks} is {finding} (p = {comparison.p_value:.2g})."
        else:
            change = f"The score on {tasks} did not drop."
        if self.max_broken is None:
            if drop > 0 and comparison.tasks < _FEWEST_SIGNIFICANT:
                return False, (
                    f"The score on {tasks} dropped by {100 * drop:.1f} points. Fewer than {_FEWEST_SIGNIFICANT} tasks "
                    "are too few to test, so any drop fails. To allow some, add --max-broken N."
                )
            if comparison.broken and not is_significant:
                change += " To fail on any broken task, add --max-broken 0."
            return not is_significant, change
        if len(comparison.broken) > self.max_broken:
            return False, f"That is over the limit of {self.max_broken:,} broken."
        return True, f"That is within the limit of {self.max_broken:,} broken. {change}"


def verdict_beside(result: GateResult | None, report: Report) -> str:
    """Return the verdict to show beside a gate's result, which it must not seem to overrule. It may be empty."""
    if result is None:
        return report.verdict
    if len(report.results) == 1:
        return ""
    failed = [check.variant for check in result.checks if check.variant and not check.passed]
    if len(report.runs) == 1 and report.best_variant in failed:
        return f"{report.verdict} But it fails the gate."
    return report.verdict


def _load_baseline(folder: str | os.PathLike[str]) -> list[Side]:
    try:
        report = load_report(folder)
    except UsageError as error:
        raise UsageError(f"Cannot use the baseline. {error}") from None
    if not any(row.by_task for row in report.results):
        raise UsageError(f"The baseline {folder} has no scored episode. Run its evaluation first.")
    return _sides(report)


def _sides(report: Report) -> list[Side]:
    """Return the variants of the report's last run."""
    run = report.runs[-1]
    return [Side(run, row) for row in report.results if row.label in run.labels.values()]


def _is_same_run(folder: str | os.PathLike[str], other: str | os.PathLike[str]) -> bool:
    return folder_of(folder).resolve() == folder_of(other).resolve()


def _why_not_gated(side: Side) -> str | None:
    unusable = why_unusable(side) or DOUBTS.get(side.run.doubts.get(side.row.variant, ""))
    if unusable or not side.row.pending:
        return unusable
    total = side.row.episodes + side.row.pending
    return (
        f"has run only {side.row.episodes:,} of the {total:,} episodes of {side.run.name}. "
        "Run the rest, or give fewer tasks or repeats a folder of their own"
    )


def _check_score(side: Side, min_score: float) -> Check:
    row = side.row
    score = row.solved / row.tasks
    passed = round(score - min_score, DIGITS) >= 0
    relation = "meets" if passed else "is below"
    message = (
        f"{side.name} scored {percent(score)} ({round(row.solved, 1):g}/{row.tasks} tasks), "
        f"which {relation} the minimum of {100 * min_score:g}%."
    )
    notes = []
    if row.unscored:
        notes.append(f"The score leaves out {counted(row.unscored, 'unscored episode')}.")
    if row.unsure and not passed:
        notes.append(f"It counts {counted(row.unsure, 'unsure answer')} as wrong.")
    solved_by_nothing = sum(side.run.do_nothing.get(task_id, 0) for task_id, _question in row.by_task)
    if solved_by_nothing and solved_by_nothing / row.tasks >= min_score:
        notes.append("An agent that does nothing would meet this minimum.")
    return Check("min_score", row.variant, passed, message, notes)
