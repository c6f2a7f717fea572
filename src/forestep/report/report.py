"""A report on stored runs."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from string import ascii_uppercase
from typing import Any

from forestep.core.errors import UsageError
from forestep.report.compare.breakdowns import (
    Breakdown,
    DoNothing,
    Surprises,
    break_down,
    check_column,
    count_surprises,
    curves,
)
from forestep.report.compare.summary import Comparison, ReportRow, compare, scored_as, tasks_lost
from forestep.report.compare.unsure import UnsureAnswer, unsure_answers, unsure_warning
from forestep.report.compare.variants import variant_differences
from forestep.report.compare.verdict import CostMeasure, Verdict, cost_measure, decide, decide_if, no_verdict
from forestep.report.compare.warnings import collect_warnings, grading_differences
from forestep.report.judging.scores import Contest, Metric, contests, correlations, metrics
from forestep.report.loading import RunData, read_run
from forestep.report.render.csv_export import write_csv
from forestep.report.render.notebook import report_html
from forestep.report.render.tables import Line, Table, tables
from forestep.report.wording import counted, fixed_and_broke, listing
from forestep.runs.records import Outcome


@dataclass(frozen=True)
class Report:
    """The scores of one or more stored runs, the paired tests between their variants, and the verdict."""

    verdict: str
    best: str | None
    """The strategy that the verdict names, in its full form and ready for `Agent`. `None` if nothing wins."""
    results: list[ReportRow]
    comparisons: list[Comparison]
    warnings: list[str]
    stopped: str | None = None
    """Why the evaluation stopped before its end, if it did."""
    planning: list[Metric] = field(default_factory=list)
    """What `forestep judge` has saved. The scores are model-labelled."""
    contests: list[Contest] = field(default_factory=list)
    runs: list[RunData] = field(default_factory=list, repr=False)
    best_variant: str | None = None
    """The key of the variant that the verdict names. Unlike `best`, it tells apart two with the same strategy."""

    @property
    def latest(self) -> list[ReportRow]:
        """The rows that each run's latest evaluation asked for, without the variants that were run before."""
        return [row for row in self.results if row.variant in self.run_of(row).latest]

    @property
    def do_nothing(self) -> list[DoNothing]:
        """The control: what an agent that changes nothing scores. One for each run whose tasks can tell."""
        return [DoNothing.of(run) for run in self.runs if run.do_nothing]

    @property
    def tables(self) -> list[Table]:
        """The tables of figures that every form of the report shows."""
        controls = {
            "Doing nothing" if len(self.runs) == 1 else f"Doing nothing in {control.run}": control
            for control in self.do_nothing
        }
        return tables(self.results, self.comparisons, controls)

    def name_of(self, line: Line) -> str:
        """Return what heads a line of a table: a letter and a name, two letters, or its caption."""
        letters = " to ".join(self.letters[label] for label in line.labels)
        if line.caption:
            return f"   {line.caption}"
        return f"{letters:3}{self.row(line.labels[0]).name}" if len(line.labels) == 1 else letters

    def task_lists(self) -> Iterator[str]:
        """Name the tasks that the tables count as fixed, broken or flaky."""
        for pair in self.comparisons:
            yield f"Against {self.letters[pair.a]}, {self.letters[pair.b]} {fixed_and_broke(pair.fixed, pair.broken)}"
        for row in self.results:
            if row.flaky:
                yield f"Flaky under {self.letters[row.label]}: {counted(len(row.flaky), 'task')} ({listing(row.flaky)})"

    def differences(self, row: ReportRow) -> list[str]:
        """Describe how a row's agent differs from that of the first row."""
        first = self.results[0]
        return variant_differences(self.run_of(first).variants[first.variant], self.run_of(row).variants[row.variant])

    def row(self, label: str) -> ReportRow:
        """Return the row that a comparison calls `a` or `b`."""
        return next(row for row in self.results if row.label == label)

    def run_of(self, row: ReportRow) -> RunData:
        return next(run for run in self.runs if row.label in run.labels.values())

    def scores_by(self, column: str) -> Breakdown:
        """Return each variant's score for each value that the tasks have in this column."""
        check_column(column, [task for run in self.runs for task in run.tasks.values()])
        return break_down(column, [(self.run_of(row), row) for row in self.results])

    @property
    def episodes(self) -> list[Outcome]:
        return [outcome for run in self.runs for outcome in run.outcomes]

    @property
    def unsure(self) -> list[UnsureAnswer]:
        """The answers that the scorer could not call right or wrong."""
        return list(unsure_answers(self.runs))

    @property
    def descriptions(self) -> list[str]:
        """One line for each run, on what was run and how it was scored."""
        return [_describe_setup(run.setup) for run in self.runs]

    @cached_property
    def letters(self) -> dict[str, str]:
        """What tables and charts call each row, by label: A to Z, then A1 to Z1, starred if it reads the answer."""
        letters = {}
        for index, row in enumerate(self.results):
            lap, position = divmod(index, len(ascii_uppercase))
            letters[row.label] = f"{ascii_uppercase[position]}{lap or ''}{'*' if row.oracle else ''}"
        return letters

    def _repr_html_(self) -> str:
        return report_html(self)

    def surprises(self) -> list[Surprises]:
        """Count each variant's surprises. This reads every trace, so the runs must still be there."""
        return [counts for run in self.runs for counts in count_surprises(run)]

    def to_dict(self) -> dict[str, Any]:
        """Return the report as `--json` prints it."""
        return {
            "results": [self._row_as_dict(row) for row in self.results],
            "comparisons": [asdict(comparison) for comparison in self.comparisons],
            "do_nothing": [asdict(control) for control in self.do_nothing],
            "curves": [_curve_as_dict(family, rows) for family, rows in curves(self.results).items()],
            "planning": {
                "labels": "model-labelled",
                "metrics": [asdict(metric) for metric in self.planning],
                "contests": [asdict(contest) for contest in self.contests],
                "correlations": [asdict(correlation) for correlation in correlations(self.planning)],
            },
            "verdict": self.verdict,
            "best": self.best,
            "best_variant": self.best_variant,
            "warnings": self.warnings,
            "unsure": [asdict(answer) for answer in self.unsure],
            "stopped": self.stopped,
            "runs": [{"folder": run.name, "setup": run.setup} for run in self.runs],
        }

    def _row_as_dict(self, row: ReportRow) -> dict[str, Any]:
        fields = vars(row) | {
            "usage": asdict(row.usage),
            "user_usage": asdict(row.user_usage),
            "per_episode": asdict(row.per_episode),
            "user_per_episode": asdict(row.user_per_episode),
            "checks": {name: asdict(check) for name, check in row.checks.items()},
            "has_known_cost": row.has_known_cost,
            "pass_k": {str(k): chance for k, chance in row.pass_k.items()},
            "pass_k_tasks": {str(k): tasks for k, tasks in row.pass_k_tasks.items()},
            "differences": self.differences(row),
        }
        del fields["by_task"], fields["usage_by_task"]
        return fields

    def to_csv(self, path: str | os.PathLike[str]) -> None:
        """Write one row per episode. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
        write_csv(path, self.runs)


def load_report(*folders: str | os.PathLike[str]) -> Report:
    """Report on one stored run, or compare several, such as the same tasks with two models."""
    return reload_report(folders, earlier=None)


def reload_report(folders: Sequence[str | os.PathLike[str]], earlier: Report | None) -> Report:
    """Report on stored runs, without reading again the traces that an `earlier` report on them has read."""
    distinct_folders = {Path(folder).resolve() for folder in folders}
    if not folders or len(distinct_folders) < len(folders):
        raise UsageError("Name at least one run, and each only once.")
    runs = [
        read_run(folder, is_alone=len(folders) == 1, earlier=earlier.runs[number] if earlier else None)
        for number, folder in enumerate(folders)
    ]
    rows, served = _rows(runs)
    comparisons = compare(served)
    verdict, caveats = _verdict_with_caveats(runs, served, comparisons, cost_measure(rows))
    return Report(
        verdict=verdict.sentence,
        best=verdict.choice.strategy if verdict.choice else None,
        results=rows,
        comparisons=comparisons,
        warnings=collect_warnings(runs, rows, served) + caveats,
        stopped=_stop_reasons(runs),
        planning=metrics(runs),
        contests=contests(runs),
        runs=runs,
        best_variant=verdict.choice.variant if verdict.choice else None,
    )


def _rows(runs: list[RunData]) -> tuple[list[ReportRow], list[ReportRow]]:
    """Return each variant's row, and the same without outages, which would make it lose comparisons.

    A task that one variant lost is left out of every row's cost, or losing a long task would make it look cheap.
    """
    lost = {task for run in runs for outcomes in run.by_variant.values() for task in tasks_lost(outcomes, run.tasks)}
    rows = []
    served = []
    for run in runs:
        for key in run.variants:
            row = run.row(key, lost)
            rows.append(row)
            served.append(run.row(key, lost, with_outages=False) if row.outages else row)
    return rows, served


def _verdict_with_caveats(
    runs: list[RunData], rows: list[ReportRow], comparisons: list[Comparison], measure: CostMeasure
) -> tuple[Verdict, list[str]]:
    differences = grading_differences(runs)
    if differences:
        caveats = [f"Nothing wins, because {difference}." for difference in differences]
        return no_verdict("the runs were not scored alike"), caveats
    verdict = decide(rows, comparisons, measure)
    if verdict.choice:
        doubt = _doubt_from_lost_episodes(runs, rows, comparisons, measure, verdict.choice)
        if doubt:
            return no_verdict(doubt), []
    warning = unsure_warning(runs, rows, comparisons, measure, verdict)
    if warning:
        return replace(verdict, sentence=f"{verdict.sentence} Unsure answers could change this."), [warning]
    return verdict, []


def _doubt_from_lost_episodes(
    runs: list[RunData], rows: list[ReportRow], comparisons: list[Comparison], measure: CostMeasure, choice: ReportRow
) -> str | None:
    """Say so if the choice would not stand had it failed the episodes that it lost. Those may be the hard ones."""
    run = next(run for run in runs if choice.label in run.labels.values())
    outcomes = run.by_variant[choice.variant]
    lost = [replace(outcome, score=0.0) for outcome in outcomes if outcome.is_outage]
    if not lost:
        return None
    at_worst = scored_as(choice, [outcome for outcome in outcomes if not outcome.is_outage] + lost, run.tasks)
    if decide_if([at_worst], rows, comparisons, measure).choice is at_worst:
        return None
    causes = dict.fromkeys("the simulated user" if outcome.is_spoilt else "an outage" for outcome in lost)
    return (
        f"{choice.name} would be chosen, but not if it had failed the {counted(len(lost), 'episode')} "
        f"that it lost to {' or '.join(causes)}. Run the evaluation again"
    )


def _stop_reasons(runs: list[RunData]) -> str | None:
    if len(runs) == 1:
        return runs[0].stopped
    reasons = [f"{run.name}: {run.stopped}" for run in runs if run.stopped]
    return " ".join(reasons) or None


def _curve_as_dict(family: str, rows_by_effort: dict[int, ReportRow]) -> dict[str, Any]:
    points = [{"n": effort, "score": row.score, "interval": row.interval} for effort, row in rows_by_effort.items()]
    return {"strategy": family, "points": points}


def _describe_setup(setup: dict[str, Any]) -> str:
    benchmark = setup.get("benchmark") or {}
    environment = setup.get("environment") or {}
    facts = [setup.get("model"), benchmark.get("name")]
    facts += [f"{name} {value}" for name, value in benchmark.items() if name != "name"]
    facts += [f"{option}={value}" for option, value in environment.items() if option != "class"]
    for key, words in (("scorer", "scorer"), ("host model", "host"), ("judge", "scores model-labelled by")):
        if setup.get(key):
            facts.append(f"{words} {setup[key]}")
    return ", ".join(filter(None, facts))
