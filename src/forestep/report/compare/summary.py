"""The figures of one run, or of several side by side."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from statistics import fmean
from string import ascii_uppercase

from forestep.core.task import Task
from forestep.core.usage import Usage
from forestep.report.compare import consistency, statistics
from forestep.runs.records import FUNCTION, Outcome, StoredStrategy

TaskKey = tuple[str, str]
"""A task's id and question: tasks of different runs are paired only if both agree."""

DIGITS = 9
"""Scores are rounded to this before they are compared: means that are equal on paper differ in their last bits."""


@dataclass(frozen=True)
class Row:
    """One variant in one run. Repeats are averaged by task, and an episode that ended in an error scores 0."""

    strategy: str
    label: str
    """The strategy, after its run's folder where there are several runs."""
    name: str
    """Like `label`, but as short as the user wrote the strategy. No two rows of a report share one."""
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
    oracle: bool
    privileges: list[str]
    by_task: dict[TaskKey, float] = field(repr=False)
    usage_by_task: dict[TaskKey, list[Usage]] = field(repr=False, default_factory=dict)
    """Of each episode, except those that were refused."""
    variant: str = ""
    """Its key in its run."""
    pass_k: dict[int, float] = field(default_factory=dict)
    """By k, the chance that k repeats of a task all get the full score."""
    flaky: list[str] = field(default_factory=list)
    """The ids of the tasks that it solved in some repeats and not in others."""
    user_usage: Usage = field(default_factory=Usage)
    """What the simulated user of its conversations used. It is not part of `usage`."""

    @property
    def marks(self) -> list[str]:
        """What it was told that a shipped agent would not know."""
        if self.oracle:
            return ["reads the expected answer", *self.privileges]
        return list(self.privileges)

    @property
    def has_known_cost(self) -> bool:
        """A plain function calls its models where Forestep cannot count them."""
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
    strategy: StoredStrategy,
    outcomes: Sequence[Outcome],
    tasks: dict[str, Task],
    *,
    label: str,
    name: str,
    model: str,
    repeats: int,
) -> Row:
    by_task = _mean_score_by_task(outcomes, tasks)
    solved = sum(by_task.values())
    if by_task:
        task_count = len(by_task)
        score = solved / task_count
        interval = statistics.interval(list(by_task.values()))
    else:
        task_count = len({outcome.task for outcome in outcomes})
        score = None
        interval = None
    trials = consistency.trials_by_task(outcomes)
    return Row(
        strategy=strategy.name,
        label=label,
        name=name,
        model=model,
        tasks=task_count,
        solved=int(solved) if float(solved).is_integer() else solved,
        score=score,
        interval=interval,
        errors=sum(outcome.is_error for outcome in outcomes),
        refused=sum(outcome.refused and outcome.is_error for outcome in outcomes),
        unscored=sum(outcome.score is None for outcome in outcomes),
        unsure=sum(outcome.unsure for outcome in outcomes),
        usage=sum((outcome.usage for outcome in outcomes), Usage()),
        seconds=sum(outcome.seconds for outcome in outcomes),
        episodes=len(outcomes),
        pending=len(tasks) * repeats - len(outcomes),
        endings=dict(Counter(outcome.status for outcome in outcomes)),
        oracle=strategy.oracle,
        privileges=strategy.privileges,
        by_task=by_task,
        usage_by_task=_usage_by_task(outcomes, tasks),
        variant=strategy.name,
        pass_k=consistency.pass_k(trials),
        flaky=consistency.flaky_tasks(trials),
        user_usage=sum((outcome.user_usage for outcome in outcomes), Usage()),
    )


def with_unsure_right(row: Row, outcomes: Sequence[Outcome], tasks: dict[str, Task]) -> Row:
    """The row of these outcomes, with the scores that the verdict would see if every unsure answer were right."""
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


def can_win(row: Row) -> bool:
    """It has a score, did not read the expected answers, and did not end only in errors."""
    return row.score is not None and not row.oracle and row.errors < row.episodes


def letter(index: int) -> str:
    """A to Z, then A1 to Z1, and so on."""
    lap, position = divmod(index, len(ascii_uppercase))
    if lap == 0:
        return ascii_uppercase[position]
    return f"{ascii_uppercase[position]}{lap}"


def paired_scores(a: Row, b: Row) -> tuple[list[float], list[float]]:
    """Each side's scores on the tasks that both have, in the same order."""
    a_scores = []
    b_scores = []
    for task, score in a.by_task.items():
        if task in b.by_task:
            a_scores.append(score)
            b_scores.append(b.by_task[task])
    return a_scores, b_scores


def tasks_ahead(row: Row, other: Row) -> list[str]:
    """The ids of the tasks that both ran on which `row` has the higher mean score."""
    task_ids = []
    for task, score in row.by_task.items():
        if task in other.by_task and round(score - other.by_task[task], DIGITS) > 0:
            task_id, _question = task
            task_ids.append(task_id)
    return task_ids


def compare(rows: Sequence[Row], known: Sequence[Comparison] = ()) -> list[Comparison]:
    """Every two rows that share a task. The tests in `known` are not worked out again."""
    known_by_pair = {(test.a, test.b): test for test in known}
    tests = []
    for a, b in combinations(rows, 2):
        test = known_by_pair.get((a.label, b.label)) or _uncorrected_comparison(a, b)
        if test:
            tests.append(test)
    p_values = statistics.holm([test.uncorrected_p_value for test in tests])
    return [replace(test, p_value=p_value) for test, p_value in zip(tests, p_values, strict=True)]


def _uncorrected_comparison(a: Row, b: Row) -> Comparison | None:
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
