"""How reliably a variant solves the same task when it is tried again."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from math import comb
from statistics import fmean

from forestep.runs.records import Outcome

_MAX_KS_SHOWN = 5

Trials = Mapping[str, Sequence[bool]]
"""By task id, whether each repeat was a success."""


def trials_by_task(outcomes: Sequence[Outcome]) -> Trials:
    """Only a full score is a success. An outage or an unscored episode is no trial: it says nothing of the agent."""
    trials = defaultdict(list)
    for outcome in outcomes:
        if outcome.score is not None and not outcome.is_outage:
            trials[outcome.task].append(outcome.score == 1)
    return trials


def pass_k(trials: Trials) -> dict[int, float]:
    """For each k, the chance that k repeats of a task all succeed, averaged over the tasks with k trials or more."""
    chances = defaultdict(list)
    for results in trials.values():
        successes = results.count(True)
        for k in range(1, len(results) + 1):
            chances[k].append(comb(successes, k) / comb(len(results), k))
    return {k: fmean(by_task) for k, by_task in chances.items()}


def ks_to_show(repeats: int) -> list[int]:
    """With many repeats, the first few and the last."""
    return [*range(1, min(repeats, _MAX_KS_SHOWN)), repeats]


def flaky_tasks(trials: Trials) -> list[str]:
    """The tasks that were solved in some repeats and not in others."""
    return [task for task, results in trials.items() if any(results) and not all(results)]
