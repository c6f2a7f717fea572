"""Reading all that a report needs of a stored run."""

import os
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from forestep.core.task import Task
from forestep.report.compare.checks import Checks
from forestep.report.compare.summary import ReportRow, TaskKey, summarise
from forestep.report.compare.variants import short_names
from forestep.report.diagnosis import kinds
from forestep.report.diagnosis.failures import Failure, read_failures
from forestep.report.wording import counted, one_line
from forestep.runs.reader import RunReader
from forestep.runs.records import Judgement, Outcome, StoredVariant

_MAX_GROUPS_NAMED = 3
_MAX_GROUP_NAME = 60


@dataclass(frozen=True)
class RunData:
    """A stored run, in memory, without its traces. Its variants are always given by their keys."""

    name: str
    """Its folder, as the user named it."""
    stored_name: str
    """What other runs' judgements call it."""
    setup: dict[str, Any]
    """What its variants share. A value in which they differ is `None`."""
    tasks: dict[str, Task]
    outcomes: list[Outcome]
    failures: dict[Outcome, Failure]
    judgements: list[Judgement]
    variants: dict[str, StoredVariant]
    latest: list[str]
    """The variants that the latest evaluation asked for."""
    short_names: dict[str, str]
    labels: dict[str, str]
    """Each variant's key, after the run's folder if the report has several runs."""
    names: dict[str, str]
    """Each variant's short name, after the run's folder if the report has several runs."""
    do_nothing: dict[str, float]
    """By task id, the score of an agent that changes nothing, where that could be told."""
    stopped: str | None
    doubts: dict[str, str]
    """By a variant's key, one of `records.DOUBTS`."""
    encoder_losses: dict[str, list[dict[str, float]]]
    probe: list[dict[str, Any]]

    @cached_property
    def by_variant(self) -> dict[str, list[Outcome]]:
        outcomes: dict[str, list[Outcome]] = {key: [] for key in self.variants}
        for outcome in self.outcomes:
            outcomes[outcome.variant].append(outcome)
        return outcomes

    @cached_property
    def checks(self) -> Checks:
        return Checks(self.outcomes, self.tasks)

    def row(self, key: str, uncosted: Collection[TaskKey], *, with_outages: bool = True) -> ReportRow:
        """Sum up a variant's episodes. Its mean costs leave out the `uncosted` tasks."""
        variant = self.variants[key]
        outcomes = [outcome for outcome in self.by_variant[key] if with_outages or not outcome.is_outage]
        pending = 0 if self._is_superseded(variant) else max(0, variant.planned - len(outcomes))
        row = summarise(
            variant,
            outcomes,
            self.tasks,
            label=self.labels[key],
            name=self.names[key],
            pending=pending,
            failed=sum(outcome.score != 1 and outcome in self.failures for outcome in outcomes),
            checks=self.checks.rates(outcomes),
            uncosted=uncosted,
        )
        return replace(row, latest=key in self.latest)

    def _is_superseded(self, variant: StoredVariant) -> bool:
        """Check whether the latest evaluation ran another agent in its place, so that a rerun will not finish it."""
        versions = [self.variants[key].version for key in self.latest if self.variants[key].name == variant.name]
        return bool(versions) and variant.version not in versions

    def ending(self, outcome: Outcome) -> str:
        """Return how an episode ended, as one of `kinds.ENDINGS`."""
        if outcome.score != 1 and outcome in self.failures:
            return self.failures[outcome].kind.label
        if outcome.status in (kinds.PAUSED, kinds.WITHDRAWN):
            return outcome.status
        return kinds.NOT_SCORED if outcome.score is None else kinds.SOLVED

    def failures_by_task(self, key: str) -> dict[str, Failure]:
        """Return a variant's first repeat that scored less than 1 on each task. An outage is taken only if need be."""
        failures = [failure for failure in self.failures.values() if failure.outcome.variant == key]
        firsts: dict[str, Failure] = {}
        for failure in sorted(failures, key=lambda failure: failure.outcome.is_outage):
            if failure.outcome.score is not None:
                firsts.setdefault(failure.outcome.task, failure)
        return firsts

    def reasons(self, key: str) -> dict[str, str]:
        """Return, by task, why a variant scored less than 1 on it."""
        return {task: failure.reason(self.tasks[task].answer) for task, failure in self.failures_by_task(key).items()}

    def largest_groups(self, key: str) -> list[tuple[str, str]]:
        """Return a short name and the size, in words, of each of a variant's largest groups of failures."""
        failures = [failure for failure in self.failures.values() if failure.outcome.variant == key]
        sizes = Counter((failure.kind.label.capitalize(), failure.subject) for failure in failures)
        return [
            (one_line(f"{label}: {subject}", _MAX_GROUP_NAME) if subject else label, counted(size, "episode"))
            for (label, subject), size in sizes.most_common(_MAX_GROUPS_NAMED)
        ]


def read_run(folder: str | os.PathLike[str], *, is_alone: bool, earlier: RunData | None = None) -> RunData:
    """Read a run. With an `earlier` reading of it, only the traces of new failures are read."""
    prefix = "" if is_alone else f"{folder}: "
    with RunReader(folder) as reader:
        outcomes = reader.outcomes()  # First, since a run that is still going may add tasks and variants meanwhile.
        latest = reader.fact("latest")
        variants = {variant.key: variant for variant in reader.variants()}
        names = short_names(list(variants.values()))
        return RunData(
            name=str(folder),
            stored_name=reader.name(),
            setup=_shared_setup(reader, list(variants.values())),
            tasks={task.id: task for task in reader.tasks()},
            outcomes=outcomes,
            failures=read_failures(reader, outcomes, variants, earlier.failures.values() if earlier else ()),
            judgements=reader.judgements(),
            variants=variants,
            latest=[key for key in variants if not latest or key in latest],
            short_names=names,
            labels={key: prefix + key for key in variants},
            names={key: prefix + name for key, name in names.items()},
            do_nothing=reader.fact("do nothing") or {},
            stopped=reader.stop_reason(),
            doubts=reader.fact("doubts") or {},
            encoder_losses=reader.fact("encoder losses") or {},
            probe=reader.fact("probe") or [],
        )


def _shared_setup(reader: RunReader, variants: list[StoredVariant]) -> dict[str, Any]:
    setup: dict[str, Any] = reader.fact("setup") or {}
    for variant in variants:
        for key in variants[0].setup:
            if variant.setup.get(key) != setup[key]:
                setup[key] = None
    return setup | (reader.fact("conversation") or {})
