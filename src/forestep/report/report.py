"""A report on stored runs."""

import os
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from forestep.core.errors import UsageError
from forestep.core.task import Task
from forestep.report.compare.categories import Breakdown, break_down, check_column
from forestep.report.compare.controls import DoNothing, control_warnings, do_nothing
from forestep.report.compare.cost import cost_measure
from forestep.report.compare.curves import curves
from forestep.report.compare.differences import variant_differences
from forestep.report.compare.graders import grading_differences
from forestep.report.compare.summary import Comparison, Row, compare, letter
from forestep.report.compare.surprises import Surprises, count_surprises
from forestep.report.compare.unsure import UnsureAnswer, unsure_answers, unsure_warning
from forestep.report.compare.verdict import Verdict, decide, no_verdict
from forestep.report.compare.warnings import collect_warnings
from forestep.report.judging.scores import Contest, Metric, correlations
from forestep.report.loading import Figures, RunData, VariantData, load_figures
from forestep.report.render.csv_export import write_csv
from forestep.report.render.notebook import report_html
from forestep.runs.reader import RunReader
from forestep.runs.records import Outcome


@dataclass(frozen=True)
class Report:
    verdict: str
    best: str | None
    """The strategy that the verdict names, in its full form and ready for `Agent`. `None` if nothing wins."""
    results: list[Row]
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
    def latest(self) -> list[Row]:
        """The rows that each run's latest evaluation asked for, without the variants that were run before."""
        return [row for row in self.results if self._variant_of(row).is_latest]

    @property
    def do_nothing(self) -> list[DoNothing]:
        """The control: what an agent that changes nothing scores. One for each run whose tasks can tell."""
        return list(filter(None, map(do_nothing, self.runs)))

    def differences(self, row: Row) -> list[str]:
        """How its agent differs from that of the first row, in words."""
        return variant_differences(self._variant_of(self.results[0]).stored, self._variant_of(row).stored)

    def _variant_of(self, row: Row) -> VariantData:
        return self.run_of(row).variants[row.variant]

    def row(self, label: str) -> Row:
        """The row that a comparison calls `a` or `b`."""
        return next(row for row in self.results if row.label == label)

    def rows_of(self, run: RunData) -> list[Row]:
        return [row for row in self.results if row.label in run.labels.values()]

    def run_of(self, row: Row) -> RunData:
        return next(run for run in self.runs if row.label in run.labels.values())

    def scores_by(self, column: str) -> Breakdown:
        """Each variant's score for each value that the tasks have in this column."""
        tasks: list[Task] = []
        for run in self.runs:
            tasks += run.tasks.values()
        check_column(column, tasks)
        return break_down(column, [(self.run_of(row), row) for row in self.results])

    @property
    def episodes(self) -> list[Outcome]:
        outcomes = []
        for run in self.runs:
            outcomes += run.outcomes
        return outcomes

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
        """Strategies can be long, so tables and charts call each by a letter, starred if it reads the answer."""
        letters = {}
        for index, row in enumerate(self.results):
            letters[row.label] = letter(index)
            if row.oracle:
                letters[row.label] += "*"
        return letters

    def _repr_html_(self) -> str:
        return report_html(self)

    def surprises(self) -> list[Surprises]:
        """For each strategy that makes predictions. This reads every trace, so the runs must still be there."""
        found = []
        for run in self.runs:
            with RunReader(run.name) as reader:
                for strategy, label in run.labels.items():
                    outcomes = [outcome for outcome in run.outcomes if outcome.variant == strategy]
                    counts = count_surprises(label, reader, outcomes)
                    if counts.checked_steps:
                        found.append(counts)
        return found

    def to_dict(self) -> dict[str, Any]:
        """The report as `--json` prints it."""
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

    def _row_as_dict(self, row: Row) -> dict[str, Any]:
        fields = vars(row) | {
            "usage": asdict(row.usage),
            "user_usage": asdict(row.user_usage),
            "has_known_cost": row.has_known_cost,
            "pass_k": {str(k): chance for k, chance in row.pass_k.items()},
            "differences": self.differences(row),
            "latest": self._variant_of(row).is_latest,
        }
        del fields["by_task"], fields["usage_by_task"]
        return fields

    def to_csv(self, path: str | os.PathLike[str]) -> None:
        """Write one row per episode. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
        write_csv(path, self.runs, self.results)


def load_report(*folders: str | os.PathLike[str]) -> Report:
    """Report on one stored run, or compare several, such as the same tasks with two models."""
    distinct_folders = {Path(folder).resolve() for folder in folders}
    if not folders or len(distinct_folders) < len(folders):
        raise UsageError("Name at least one run, and each only once.")
    figures = load_figures(folders)
    comparisons = compare(figures.rows_without_outages)
    verdict, caveats = _verdict_with_caveats(figures, comparisons)
    warnings = collect_warnings(figures.runs, figures.rows)
    for run in figures.runs:
        warnings += control_warnings(run, figures.rows)
    return Report(
        verdict=verdict.sentence,
        best=verdict.choice.strategy if verdict.choice else None,
        results=figures.rows,
        comparisons=comparisons,
        warnings=warnings + caveats,
        stopped=_stop_reasons(figures.runs),
        planning=figures.metrics,
        contests=figures.contests(),
        runs=figures.runs,
        best_variant=verdict.choice.variant if verdict.choice else None,
    )


def _verdict_with_caveats(figures: Figures, comparisons: list[Comparison]) -> tuple[Verdict, list[str]]:
    differences = grading_differences(figures.runs)
    if differences:
        caveats = [f"Nothing wins, because {difference}." for difference in differences]
        return no_verdict("the runs were not scored alike"), caveats
    measure = cost_measure(figures.rows)
    verdict = decide(figures.rows_without_outages, comparisons, measure)
    warning = unsure_warning(figures, comparisons, measure, verdict)
    if warning:
        return replace(verdict, sentence=f"{verdict.sentence} Unsure answers could change this."), [warning]
    return verdict, []


def _stop_reasons(runs: list[RunData]) -> str | None:
    if len(runs) == 1:
        return runs[0].stopped
    reasons = [f"{run.name}: {run.stopped}" for run in runs if run.stopped]
    return " ".join(reasons) or None


def _curve_as_dict(family: str, rows_by_effort: dict[int, Row]) -> dict[str, Any]:
    points = [{"n": effort, "score": row.score, "interval": row.interval} for effort, row in rows_by_effort.items()]
    return {"strategy": family, "points": points}


def _describe_setup(setup: dict[str, Any]) -> str:
    benchmark = setup.get("benchmark") or {}
    environment = setup.get("environment") or {}
    facts = [setup.get("model"), benchmark.get("name")]
    for name, value in benchmark.items():
        if name != "name":
            facts.append(f"{name} {value}")
    for option, value in environment.items():
        if option != "class":
            facts.append(f"{option}={value}")
    if setup.get("scorer"):
        facts.append(f"scorer {setup['scorer']}")
    if setup.get("host model"):
        facts.append(f"host {setup['host model']}")
    if setup.get("judge"):
        facts.append(f"scores model-labelled by {setup['judge']}")
    return ", ".join(filter(None, facts))
