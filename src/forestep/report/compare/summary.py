"""Each variant's figures, and the paired tests between variants."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from math import comb
from statistics import fmean

from forestep.core.task import Task
from forestep.core.usage import Usage
from forestep.report.compare import statistics
from forestep.runs.records import FUNCTION, Outcome, StoredVariant

TaskKey = tuple[str, str]
"""A task's id and question: tasks of different runs are paired only if both agree."""
Trials = Mapping[str, Sequence[bool]]
"""By task id, whether each repeat was a success."""

_MAX_KS_SHOWN = 5
DIGITS = 9
"""Scores are rounded to this before they are compared: means that are equal on paper differ in their last bits."""


@dataclass(frozen=True)
class ReportRow:
    """One variant in one run. Repeats are averaged by task, and an episode that ended in an error scores 0."""

    strategy: str
    label: str
    """The variant's key, after its run's folder where there are several runs."""
    name: str
    """As little as tells it from the other variants. No two rows of a report share one."""
    model: str
    tasks: int
    solved: float
    score: float | None
    interval: tuple[float, float] | None
    errors: int
    refused: int
    """The errors in which the service would not take a request."""
    unscored: int
    """Episodes that the score leaves out."""
    unsure: int
    """Episodes whose answer the scorer could not call right or wrong. They score 0."""
    usage: Usage
    seconds: float
    episodes: int
    pending: int
    endings: dict[str, int]
    """How many episodes have each status."""
    oracle: bool
    privileges: list[str]
    by_task: dict[TaskKey, float] = field(repr=False)
    usage_by_task: dict[TaskKey, list[Usage]] = field(repr=False)
    """Each episode's usage, except for those that were refused."""
    variant: str
    """The variant's key in its run."""
    pass_k: dict[int, float]
    """By k, the chance that k repeats of a task all get the full score."""
    flaky: list[str]
    """The ids of the tasks that it solved in some repeats and not in others."""
    user_usage: Usage
    """What the simulated user of its conversations used. It is not part of `usage`."""

    @property
    def marks(self) -> list[str]:
        """What it was told that a shipped agent would not know."""
        return ["reads the expected answer", *self.privileges] if self.oracle else list(self.privileges)

    @property
    def can_win(self) -> bool:
        """Whether it has a score, did not read the expected answers, and did not end only in errors."""
        return self.score is not None and not self.oracle and self.errors < self.episodes

    @property
    def has_known_cost(self) -> bool:
        """Whether its usage was counted. A plain function calls its models where Forestep cannot see them."""
        return self.strategy != FUNCTION

    @property
    def tokens_per_episode(self) -> float:
        return self.usage.tokens / max(1, self.episodes)


@dataclass(frozen=True)
class Comparison:
    """`a` minus `b`, on the tasks that both have run, outages aside. `p_value` is corrected for the other tests."""

    a: str
    b: str
    tasks: int
    difference: float
    interval: tuple[float, float]
    p_value: float
    uncorrected_p_value: float
    fixed: list[str] = field(default_factory=list)
    """The ids of the tasks on which `b`, the later row, has a higher mean score than `a`."""
    broken: list[str] = field(default_factory=list)
    """The ids of the tasks on which `b` has a lower mean score than `a`."""


def summarise(
    variant: StoredVariant, outcomes: Sequence[Outcome], tasks: dict[str, Task], *, label: str, name: str, pending: int
) -> ReportRow:
    by_task = _mean_score_by_task(outcomes, tasks)
    solved = sum(by_task.values())
    trials = trials_by_task(outcomes)
    return ReportRow(
        strategy=variant.strategy.name,
        label=label,
        name=name,
        model=variant.model,
        tasks=len(by_task or {outcome.task for outcome in outcomes}),
        solved=int(solved) if float(solved).is_integer() else solved,
        score=solved / len(by_task) if by_task else None,
        interval=statistics.interval(list(by_task.values())) if by_task else None,
        errors=sum(outcome.is_error for outcome in outcomes),
        refused=sum(outcome.refused and outcome.is_error for outcome in outcomes),
        unscored=sum(outcome.score is None for outcome in outcomes),
        unsure=sum(outcome.unsure for outcome in outcomes),
        usage=sum((outcome.usage for outcome in outcomes), Usage()),
        seconds=sum(outcome.seconds for outcome in outcomes),
        episodes=len(outcomes),
        pending=pending,
        endings=dict(Counter(outcome.status for outcome in outcomes)),
        oracle=variant.strategy.oracle,
        privileges=variant.strategy.privileges,
        by_task=by_task,
        usage_by_task={} if variant.is_function else _usage_by_task(outcomes, tasks),
        variant=variant.key,
        pass_k=pass_k(trials),
        flaky=[task for task, results in trials.items() if any(results) and not all(results)],
        user_usage=sum((outcome.user_usage for outcome in outcomes), Usage()),
    )


def with_unsure_right(row: ReportRow, outcomes: Sequence[Outcome], tasks: dict[str, Task]) -> ReportRow:
    """Return the row of these outcomes with the scores that it would have if every unsure answer were right."""
    credited = [replace(outcome, score=1.0) if outcome.unsure else outcome for outcome in outcomes]
    by_task = _mean_score_by_task(credited, tasks)
    return replace(row, by_task=by_task, score=fmean(by_task.values()))


def _mean_score_by_task(outcomes: Sequence[Outcome], tasks: dict[str, Task]) -> dict[TaskKey, float]:
    scores = defaultdict(list)
    for outcome in outcomes:
        if outcome.score is not None:
            scores[outcome.task, tasks[outcome.task].question].append(outcome.score)
    return {task: fmean(repeats) for task, repeats in scores.items()}


def _usage_by_task(outcomes: Sequence[Outcome], tasks: dict[str, Task]) -> dict[TaskKey, list[Usage]]:
    usages: dict[TaskKey, list[Usage]] = {}
    for outcome in outcomes:
        if not outcome.refused:
            usages.setdefault((outcome.task, tasks[outcome.task].question), []).append(outcome.usage)
    return usages


def paired_scores(a: ReportRow, b: ReportRow) -> tuple[list[float], list[float]]:
    """Return each side's scores on the tasks that both have, in the same order."""
    shared = [task for task in a.by_task if task in b.by_task]
    return [a.by_task[task] for task in shared], [b.by_task[task] for task in shared]


def tasks_ahead(row: ReportRow, other: ReportRow) -> list[str]:
    """Return the ids of the tasks that both ran on which `row` has the higher mean score."""
    leads = {task: score - other.by_task[task] for task, score in row.by_task.items() if task in other.by_task}
    return [task_id for (task_id, _question), lead in leads.items() if round(lead, DIGITS) > 0]


def compare(rows: Sequence[ReportRow], known: Sequence[Comparison] = ()) -> list[Comparison]:
    """Test every two rows that share a task. The tests in `known` are not worked out again."""
    known_by_pair = {(test.a, test.b): test for test in known}
    tests = []
    for a, b in combinations(rows, 2):
        test = known_by_pair.get((a.label, b.label)) or _uncorrected_comparison(a, b)
        if test:
            tests.append(test)
    p_values = statistics.holm([test.uncorrected_p_value for test in tests])
    return [replace(test, p_value=p_value) for test, p_value in zip(tests, p_values, strict=True)]


def _uncorrected_comparison(a: ReportRow, b: ReportRow) -> Comparison | None:
    a_scores, b_scores = paired_scores(a, b)
    if not a_scores:
        return None
    test = statistics.paired(a_scores, b_scores)
    return Comparison(
        a=a.label,
        b=b.label,
        tasks=len(a_scores),
        difference=test.difference,
        interval=test.interval,
        p_value=test.p_value,
        uncorrected_p_value=test.p_value,
        fixed=tasks_ahead(b, a),
        broken=tasks_ahead(a, b),
    )


def trials_by_task(outcomes: Sequence[Outcome]) -> Trials:
    """Tell which repeats got the full score. Outages and unscored episodes are no trials of the agent."""
    trials = defaultdict(list)
    for outcome in outcomes:
        if outcome.score is not None and not outcome.is_outage:
            trials[outcome.task].append(outcome.score == 1)
    return trials


def pass_k(trials: Trials) -> dict[int, float]:
    """Return, for each k, the chance that k repeats of a task all succeed, over the tasks with k trials or more."""
    chances = defaultdict(list)
    for results in trials.values():
        successes = results.count(True)
        for k in range(1, len(results) + 1):
            chances[k].append(comb(successes, k) / comb(len(results), k))
    return {k: fmean(by_task) for k, by_task in chances.items()}


def ks_to_show(repeats: int) -> list[int]:
    """Return the values of k for which pass^k is shown: the first few, and the last."""
    return [*range(1, min(repeats, _MAX_KS_SHOWN)), repeats]
