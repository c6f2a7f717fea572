"""Reading a stored run, and working out the figures of each of its strategies."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from forestep.core.task import Task
from forestep.judging import scores
from forestep.judging.scores import Contest, Metric
from forestep.report import statistics
from forestep.report.names import short_names
from forestep.report.summary import Row, summarise, with_unsure_right
from forestep.runs.reader import RunReader
from forestep.runs.records import Outcome, StoredStrategy

# Any 4xx but those about the key, the bill, a proxy, the network, a conflict or the quota.
_REFUSAL = re.compile(r" answered (?!401|402|407|408|409|429)4\d\d: ")


@dataclass(frozen=True)
class RunData:
    name: str
    setup: dict[str, Any]
    tasks: dict[str, Task]
    outcomes: list[Outcome]
    strategies: list[StoredStrategy]
    labels: dict[str, str]
    """Each strategy's `Row.label`, by its full form."""
    names: dict[str, str]
    """Each strategy's `Row.name`, by its full form."""
    stopped: str | None
    encoder_losses: dict[str, list[dict[str, float]]]
    probe: list[dict[str, Any]]
    stored_name: str
    """What other runs' judgements call it."""


@dataclass
class Figures:
    """Those of every strategy in the runs added so far."""

    runs: list[RunData] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    rows_without_outages: list[Row] = field(default_factory=list)
    """For the paired tests and the verdict: an outage would make a strategy look both worse and cheaper than it is."""
    rows_if_unsure_right: list[Row] = field(default_factory=list)
    """Only the rows that have unsure answers."""
    metrics: list[Metric] = field(default_factory=list)
    contests_by_run: list[tuple[RunData, Contest]] = field(default_factory=list)

    def add_run(self, folder: str | os.PathLike[str], label_prefix: str) -> None:
        with RunReader(folder) as reader:
            outcomes = reader.outcomes()  # First, since a run that is still going may add tasks meanwhile.
            tasks = {task.id: task for task in reader.tasks()}
            strategies = reader.strategies()
            repeats = reader.fact("repeats")
            judgements = reader.judgements()
            run = RunData(
                name=str(folder),
                setup=reader.fact("setup") or {},
                tasks=tasks,
                outcomes=_with_refusals_marked(outcomes, strategies),
                strategies=strategies,
                labels={strategy.name: label_prefix + strategy.name for strategy in strategies},
                names={strategy: label_prefix + name for strategy, name in short_names(strategies).items()},
                stopped=reader.stop_reason(),
                encoder_losses=reader.fact("encoder losses") or {},
                probe=reader.fact("probe") or [],
                stored_name=reader.name(),
            )
        self.runs.append(run)

        for strategy in strategies:
            own = [outcome for outcome in run.outcomes if outcome.variant == strategy.name]
            self._add_rows(run, strategy, own, repeats)
            if judgements:
                label = run.labels[strategy.name]
                episodes = {outcome.id: outcome for outcome in own}
                own_judgements = [judgement for judgement in judgements if judgement.episode in episodes]
                self.metrics += scores.metrics(label, own_judgements, episodes, statistics.interval)
                for contest in scores.contests(label, own_judgements):
                    self.contests_by_run.append((run, contest))

    def _add_rows(self, run: RunData, strategy: StoredStrategy, outcomes: list[Outcome], repeats: int) -> None:
        row_for = partial(
            summarise,
            strategy,
            tasks=run.tasks,
            label=run.labels[strategy.name],
            name=run.names[strategy.name],
            model=run.setup["model"],
            repeats=repeats,
        )
        row = row_for(outcomes)
        served = [outcome for outcome in outcomes if not outcome.is_outage]
        served_row = row if len(served) == len(outcomes) else row_for(served)
        self.rows.append(row)
        self.rows_without_outages.append(served_row)
        if served_row.unsure:
            self.rows_if_unsure_right.append(with_unsure_right(served_row, served, run.tasks))

    def contests(self) -> list[Contest]:
        """Each contest once, though both sides store it. The later strategy, usually the challenger, stands as `a`."""
        found = {}
        for run, contest in self.contests_by_run:
            rival = _rival_labels(run, self.runs).get(contest.b, contest.b)
            found[contest.judge, frozenset([contest.a, rival])] = replace(contest, b=rival)
        return list(found.values())


def load_figures(folders: Sequence[str | os.PathLike[str]]) -> Figures:
    figures = Figures()
    for folder in folders:
        figures.add_run(folder, label_prefix=f"{folder}: " if len(folders) > 1 else "")
    return figures


def _with_refusals_marked(outcomes: list[Outcome], strategies: Sequence[StoredStrategy]) -> list[Outcome]:
    """Format 1 did not mark a refused request, but the error's text has its status."""
    from_format_1 = {strategy.name for strategy in strategies if strategy.written is None}
    marked = []
    for outcome in outcomes:
        unmarked = outcome.is_outage and outcome.variant in from_format_1
        if unmarked and _REFUSAL.search(outcome.error or ""):
            marked.append(replace(outcome, refused=True))
        else:
            marked.append(outcome)
    return marked


def _rival_labels(own: RunData, runs: Sequence[RunData]) -> dict[str, str]:
    """Every strategy's label, by the name that the judgements in `own` call it."""
    labels = {}
    for run in runs:
        if run is own:
            continue
        for strategy, label in run.labels.items():
            labels[f"{run.stored_name}: {strategy}"] = label
    return labels | own.labels
