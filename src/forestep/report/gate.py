"""The gate: whether a change to an agent may be merged. docs/gate.md gives the rules and their reasons."""

import os
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from forestep.core.errors import UsageError
from forestep.core.task import Task
from forestep.report import statistics
from forestep.report.baseline import Side, choose_baseline, comparison_notes, why_incomparable, why_unusable
from forestep.report.reasons import reasons_by_task
from forestep.report.report import Report, load_report
from forestep.report.summary import Comparison, compare
from forestep.report.wording import counted, fixed_and_broke, percent
from forestep.runs.reader import folder_of

_DIGITS = 9  # A score of exactly the minimum must not miss it by a rounding error.


@dataclass(frozen=True)
class Check:
    """One rule, applied to one variant."""

    rule: Literal["complete", "min_score", "baseline"]
    variant: str | None
    """Its key in its run. `None` if there was no variant to check."""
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
    """It is true if the gate passed, and prints as an explanation, so a test can simply assert it."""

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
            lines += [f"        {note}" for note in check.notes]
        return "\n".join(lines)

    def to_dict(self) -> dict[str, Any]:
        return {"passed": self.passed, "checks": [asdict(check) for check in self.checks]}


class Gate:
    """Rules that a report must meet. Make it before evaluating, so that a mistake in them costs nothing.

    Args:
        min_score: The lowest score that passes, from 0 to 1.
        baseline: A stored run. A significant drop from it fails.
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
        if not any(task.id in run.tasks for task in tasks):
            raise UsageError(f"The baseline {run.name} has none of these tasks' ids. Run both on the same tasks.")

    def check(self, report: Report) -> GateResult:
        """Gate the variants of the report's latest evaluation. Each must meet every rule."""
        gated = [Side(report.run_of(row), row) for row in report.latest if not row.oracle]
        if not gated:
            message = "There is nothing to check: the run has no variant but those that read the expected answers."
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
                baseline = choose_baseline(side, self._rivals(report), is_one_of_several=len(gated) > 1)
                checks.append(self._check_baseline(side, baseline))
        return GateResult(checks)

    def _rivals(self, report: Report) -> list[Side]:
        """The baseline's variants. In the gated run itself, those are the ones that are not being gated."""
        run = report.runs[-1]
        if not _is_same_run(run.name, self._baseline_sides[0].run.name):
            return self._baseline_sides
        gated = {row.variant for row in report.latest}
        return [Side(run, row) for row in report.rows_of(run) if row.variant not in gated]

    def _check_baseline(self, gated: Side, baseline: Side | None) -> Check:
        variant = gated.row.variant
        if baseline is None:
            message = f"The baseline has no variant to compare {gated.name} with. None is its own baseline."
            return Check("baseline", variant, False, message)
        obstacle = why_incomparable(gated, baseline)
        if obstacle:
            message = f"{gated.name} cannot be compared with {baseline.name_with_run}: {obstacle}."
            return Check("baseline", variant, False, message, baseline=baseline.row.variant)
        (comparison,) = compare([baseline.row, gated.row])
        passed, ruling = self._rule_on(comparison)
        changes = fixed_and_broke(comparison.fixed, comparison.broken)
        return Check(
            rule="baseline",
            variant=variant,
            passed=passed,
            message=f"Against {baseline.name_with_run}, {gated.name} {changes}. {ruling}",
            notes=list(comparison_notes(gated, baseline)),
            baseline=baseline.row.variant,
            p_value=comparison.p_value,
            fixed=comparison.fixed,
            broken=comparison.broken,
            reasons=_reasons_for_changes(comparison, gated, baseline),
        )

    def _rule_on(self, comparison: Comparison) -> tuple[bool, str]:
        """Whether the comparison, baseline minus gated variant, passes; and why."""
        drop = comparison.difference
        is_significant = drop > 0 and comparison.p_value < statistics.ALPHA
        tasks = counted(comparison.tasks, "task")
        if drop > 0:
            finding = "significant" if is_significant else "not significant"
            change = f"The drop of {100 * drop:.1f} points on {tasks} is {finding} (p = {comparison.p_value:.2g})."
        else:
            change = f"The score on {tasks} did not drop."
        if self.max_broken is None:
            if comparison.broken and not is_significant:
                change += " To fail on any broken task, add --max-broken 0."
            return not is_significant, change
        if len(comparison.broken) > self.max_broken:
            return False, f"That is over the limit of {self.max_broken:,} broken."
        return True, f"That is within the limit of {self.max_broken:,} broken. {change}"


def _load_baseline(folder: str | os.PathLike[str]) -> list[Side]:
    try:
        report = load_report(folder)
    except UsageError as error:
        raise UsageError(f"Cannot use the baseline. {error}") from None
    if not any(row.by_task for row in report.results):
        raise UsageError(f"The baseline {folder} has no scored episode. Run its evaluation first.")
    return [Side(report.runs[0], row) for row in report.results]


def _is_same_run(folder: str | os.PathLike[str], other: str | os.PathLike[str]) -> bool:
    return folder_of(folder).resolve() == folder_of(other).resolve()


def _why_not_gated(side: Side) -> str | None:
    unusable = why_unusable(side)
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
    passed = round(score - min_score, _DIGITS) >= 0
    relation = "meets" if passed else "is below"
    message = (
        f"{side.name} scored {percent(score)} ({round(row.solved, 2):g}/{row.tasks}), "
        f"which {relation} the minimum of {100 * min_score:g}%."
    )
    notes = []
    if row.unscored:
        notes.append(f"The score leaves out {counted(row.unscored, 'unscored episode')}.")
    if row.unsure and not passed:
        notes.append(f"It counts {counted(row.unsure, 'unsure answer')} as wrong.")
    return Check("min_score", row.variant, passed, message, notes)


def _reasons_for_changes(comparison: Comparison, gated: Side, baseline: Side) -> dict[str, str]:
    new_reasons = reasons_by_task(gated.run, gated.row.variant)
    old_reasons = reasons_by_task(baseline.run, baseline.row.variant)
    broken = {task: new_reasons[task] for task in comparison.broken}
    fixed = {task: old_reasons[task] for task in comparison.fixed}
    return broken | fixed
