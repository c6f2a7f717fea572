"""A report on stored runs."""

import csv
import os
import re
from collections import Counter
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from forestep.core.errors import UsageError
from forestep.core.task import Task
from forestep.report import planning
from forestep.report.curves import curves
from forestep.report.notebook import report_html
from forestep.report.planning import Contest, Metric, Surprises
from forestep.report.summary import Comparison, Row, compare, letter, summarise
from forestep.report.verdict import decide
from forestep.runs.reader import Outcome, RunReader, run_name

_NUMBER = re.compile(r"[-+]?[0-9]+(\.[0-9]+)?")


@dataclass(frozen=True)
class RunData:
    name: str
    setup: dict[str, Any]
    tasks: dict[str, Task]
    outcomes: list[Outcome]
    labels: dict[str, str]
    """Each strategy's, as in `Row.label`."""
    encoder_losses: dict[str, list[dict[str, float]]]
    probe: list[dict[str, Any]]


@dataclass(frozen=True)
class Report:
    verdict: str
    best: str | None
    """The strategy that the verdict names, ready for `Agent`."""
    results: list[Row]
    comparisons: list[Comparison]
    warnings: list[str]
    stopped: str | None = None
    """Why the evaluation stopped before its end, if it did."""
    planning: list[Metric] = field(default_factory=list)
    """What `forestep judge` has saved. The scores are model-labelled."""
    contests: list[Contest] = field(default_factory=list)
    runs: list[RunData] = field(default_factory=list, repr=False)

    @property
    def episodes(self) -> list[Outcome]:
        return [outcome for run in self.runs for outcome in run.outcomes]

    @property
    def descriptions(self) -> list[str]:
        """One line for each run, on what was run and how it was scored."""
        return [_describe(run) for run in self.runs]

    @cached_property
    def letters(self) -> dict[str, str]:
        """Strategies can be long, so tables and charts call each by a letter, starred if it reads the answer."""
        return {row.label: letter(place) + "*" * row.oracle for place, row in enumerate(self.results)}

    def _repr_html_(self) -> str:
        return report_html(self)

    def surprises(self) -> list[Surprises]:
        """For each strategy that makes predictions. This reads every trace, so the runs must still be there."""
        found = []
        for run in self.runs:
            with RunReader(run.name) as stored:
                for strategy, label in run.labels.items():
                    found.append(
                        planning.surprises(label, stored, (it for it in run.outcomes if it.strategy == strategy))
                    )
        return [each for each in found if each.checked_steps]

    def to_dict(self) -> dict[str, Any]:
        """The report as `--json` prints it."""
        return {
            "results": [
                {name: value for name, value in vars(row).items() if name != "by_task"} | {"usage": asdict(row.usage)}
                for row in self.results
            ],
            "comparisons": [asdict(each) for each in self.comparisons],
            "curves": [
                {
                    "strategy": family,
                    "points": [{"n": n, "score": row.score, "interval": row.interval} for n, row in points.items()],
                }
                for family, points in curves(self.results).items()
            ],
            "planning": {
                "labels": "model-labelled",
                "metrics": list(map(asdict, self.planning)),
                "contests": list(map(asdict, self.contests)),
                "correlations": list(map(asdict, planning.correlations(self.planning))),
            },
            "verdict": self.verdict,
            "best": self.best,
            "warnings": self.warnings,
            "stopped": self.stopped,
            "runs": [{"folder": run.name, "setup": run.setup} for run in self.runs],
        }

    def to_csv(self, path: str | os.PathLike[str]) -> None:
        """Write one row an episode. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
        privileged = {row.strategy for row in self.results if row.oracle}
        rows = [_csv_row(run, each, each.strategy in privileged) for run in self.runs for each in run.outcomes]
        try:
            with Path(path).open("w", newline="", encoding="utf-8-sig") as file:
                # Every cell is quoted, or a spreadsheet that splits at semicolons would find new cells inside one.
                writer = csv.writer(file, quoting=csv.QUOTE_ALL)
                writer.writerows([*(list(row) for row in rows[:1]), *(map(_inert, row.values()) for row in rows)])
        except OSError as error:
            raise UsageError(f"Cannot write {path}: {error.strerror}.") from None


def load_report(*folders: str | os.PathLike[str]) -> Report:
    """Report on one stored run, or compare several, such as the same tasks with two models."""
    if not folders or len({Path(folder).resolve() for folder in folders}) < len(folders):
        raise UsageError("Name at least one run, and each only once.")
    runs, rows, served, metrics, contests = [], [], [], [], []
    for folder in folders:
        with RunReader(folder) as stored:
            outcomes = stored.outcomes()  # First, since a run that is still going may add tasks meanwhile.
            tasks = {task.id: task for task in stored.tasks()}
            strategies, repeats, judgements = stored.strategies(), stored.fact("repeats"), stored.judgements()
            setup, losses, probe = (stored.fact(name) for name in ("setup", "encoder losses", "probe"))
        labels = {each.name: f"{folder}: {each.name}" if len(folders) > 1 else each.name for each in strategies}
        run = RunData(str(folder), setup or {}, tasks, outcomes, labels, losses or {}, probe or [])
        runs.append(run)
        for strategy in strategies:
            label = labels[strategy.name]
            own = [outcome for outcome in outcomes if outcome.strategy == strategy.name]
            row = partial(summarise, strategy, tasks=tasks, label=label, model=run.setup["model"], repeats=repeats)
            rows.append(row(own))
            # An outage says nothing of a strategy, yet would make it look both worse and cheaper.
            served.append(row([outcome for outcome in own if outcome.status != "service_error"]))
            if judgements:
                episodes = {outcome.id: outcome for outcome in own}
                judged = [each for each in judgements if each.episode in episodes]
                metrics += planning.metrics(label, judged, episodes)
                contests += [(run, each) for each in planning.contests(label, judged)]
    comparisons = compare(rows)
    verdict = decide(served, comparisons if served == rows else compare(served))
    best = verdict.choice.strategy if verdict.choice else None
    return Report(
        verdict.sentence, best, rows, comparisons, _warnings(runs, rows), None, metrics, _once(contests, runs), runs
    )


def _once(contests: list[tuple[RunData, Contest]], runs: list[RunData]) -> list[Contest]:
    """Each side of a contest keeps it. The later strategy, usually the challenger, stands as `a`."""
    found = {}
    for own, contest in contests:
        others = (run for run in runs if run is not own)
        labels = {f"{run_name(run.setup)}: {name}": label for run in others for name, label in run.labels.items()}
        rival = (labels | own.labels).get(contest.b, contest.b)
        found[contest.judge, frozenset([contest.a, rival])] = replace(contest, b=rival)
    return list(found.values())


def _describe(run: RunData) -> str:
    setup = run.setup
    benchmark, world = setup.get("benchmark") or {}, setup.get("environment") or {}
    facts = [
        setup.get("model"),
        benchmark.get("name"),
        *(f"{name} {value}" for name, value in benchmark.items() if name != "name"),
        *(f"{option}={value}" for option, value in world.items() if option != "class"),
        setup.get("scorer") and f"scorer {setup['scorer']}",
        setup.get("host model") and f"host {setup['host model']}",
        setup.get("judge") and f"scores model-labelled by {setup['judge']}",
    ]
    return ", ".join(filter(None, facts))


def _warnings(runs: list[RunData], rows: list[Row]) -> list[str]:
    outcomes = [outcome for run in runs for outcome in run.outcomes]
    errors = Counter(outcome.error for outcome in outcomes if outcome.is_error)
    warnings = [f"Episodes scored 0 for this error ({count:,}): {error}" for error, count in errors.most_common(5)]
    if len(errors) > 5:
        warnings.append(f"There are {len(errors) - 5:,} other errors; --csv lists every episode.")
    if outages := sum(outcome.status == "service_error" for outcome in outcomes):
        warnings.append(
            f"The verdict leaves out the episodes that ended in a service error ({outages:,}). "
            "The same evaluation tries them again."
        )
    remarks = Counter((run.labels[it.strategy], it.warning) for run in runs for it in run.outcomes if it.warning)
    warnings += [
        f"Episodes with this warning under {label} ({count:,}): {warning}"
        for (label, warning), count in remarks.most_common(5 * len(rows))
    ]
    warnings += [
        f"In task {each.task} under {each.strategy}, {each.unfinished_writes} was interrupted and not run again. "
        "Check whether it took effect."
        for each in outcomes
        if each.unfinished_writes
    ]
    if pending := sum(row.pending for row in rows):
        warnings.append(f"Episodes not run yet: {pending:,}. Comparisons use only the tasks that both sides have run.")
    return warnings


def _csv_row(run: RunData, outcome: Outcome, oracle: bool) -> dict[str, Any]:
    fields, task = asdict(outcome), run.tasks[outcome.task]
    usage = fields.pop("usage")
    given = {"question": task.question, "expected": task.answer, "oracle": oracle}
    return {
        "run": run.name,
        "model": run.setup["model"],
        **fields,
        **given,
        **usage,
        "seconds": round(outcome.seconds, 3),
    }


def _inert(value: object) -> object:
    if not isinstance(value, str) or _NUMBER.fullmatch(value):
        return value
    return f"'{value}" if re.match(r"[\t\r\n]|\s*[-=+@\uff0b\uff0d\uff1d\uff20]", value) else value
