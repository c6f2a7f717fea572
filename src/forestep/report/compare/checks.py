"""How well a variant does on each of the checks that its score is made of."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from forestep.core.task import CHECK_COLUMNS, Task
from forestep.runs.records import Outcome
from forestep.tasks.columns import fold_name
from forestep.tasks.values import as_text


@dataclass(frozen=True)
class CheckRate:
    """A check's mean value, on the tasks that it applies to. Repeats are averaged first."""

    rate: float
    tasks: int


class Checks:
    """The checks of a run, as its episodes show them."""

    def __init__(self, outcomes: Sequence[Outcome], tasks: Mapping[str, Task]) -> None:
        self.names = list(dict.fromkeys(name for outcome in outcomes for name in outcome.checks))
        self._tasks = tasks
        self._made: dict[str, set[str]] = defaultdict(set)
        """For each task that met an error, the checks of its episodes that were scored to the end."""
        in_error = {outcome.task for outcome in outcomes if outcome.is_error}
        for outcome in outcomes:
            if outcome.task in in_error and outcome.checks and not outcome.is_error:
                self._made[outcome.task].update(outcome.checks)

    def values(self, outcome: Outcome) -> dict[str, float]:
        """Return an episode's value in each check. One that an error kept it from counts as failed, like its score."""
        if outcome.score is None:
            return {}
        if not outcome.is_error:
            return outcome.checks
        return dict.fromkeys(self._applying_to(self._tasks[outcome.task]), 0.0) | outcome.checks

    def rates(self, outcomes: Sequence[Outcome]) -> dict[str, CheckRate]:
        """Return the rates of one variant's episodes. A variant that was stored without checks has none."""
        if not any(outcome.checks for outcome in outcomes):
            return {}
        values: dict[str, dict[str, list[float]]] = {name: defaultdict(list) for name in self.names}
        for outcome in outcomes:
            for name, value in self.values(outcome).items():
                values[name][outcome.task].append(value)
        return {
            name: CheckRate(fmean([fmean(repeats) for repeats in by_task.values()]), len(by_task))
            for name, by_task in values.items()
            if by_task
        }

    def _applying_to(self, task: Task) -> Iterable[str]:
        if task.id in self._made:
            return self._made[task.id]
        return [name for name in self.names if name not in CHECK_COLUMNS or name in check_cells(task)]


def check_cells(task: Task) -> dict[str, Any]:
    """Return what a stored task has in the `CHECK_COLUMNS`, however its file spelt them."""
    filled = {fold_name(name): cell for name, cell in task.data.items() if as_text(cell).strip()}
    return {name: filled[fold_name(name)] for name in CHECK_COLUMNS if fold_name(name) in filled}
