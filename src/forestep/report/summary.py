"""The figures of one run, or of several side by side."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import combinations
from statistics import fmean
from string import ascii_uppercase

from forestep.core.task import Task
from forestep.core.usage import Usage
from forestep.report import statistics
from forestep.runs.reader import Outcome, StoredStrategy

TaskKey = tuple[str, str]
"""A task's id and question: tasks of different runs are paired only if both agree."""


@dataclass(frozen=True)
class Row:
    """One strategy in one run. Repeats are averaged by task, and an episode that ended in an error scores 0."""

    strategy: str
    label: str
    """The strategy, after its run's folder where there are several runs."""
    model: str
    tasks: int
    solved: float
    score: float | None
    interval: tuple[float, float] | None
    errors: int
    unscored: int
    """Episodes that the score leaves out."""
    usage: Usage
    seconds: float
    episodes: int
    pending: int
    endings: dict[str, int]
    oracle: bool
    privileges: list[str]
    by_task: dict[TaskKey, float] = field(repr=False)

    @property
    def marks(self) -> list[str]:
        """What it was told that a shipped agent would not know."""
        return [*(["reads the expected answer"] if self.oracle else []), *self.privileges]

    @property
    def tokens_an_episode(self) -> float:
        return self.usage.tokens / max(1, self.episodes)


@dataclass(frozen=True)
class Comparison:
    """`a` minus `b`, on the tasks that both have run. `p_value` is corrected for the number of comparisons."""

    a: str
    b: str
    tasks: int
    difference: float
    interval: tuple[float, float]
    p_value: float
    uncorrected_p_value: float


def summarise(
    strategy: StoredStrategy,
    outcomes: Sequence[Outcome],
    tasks: dict[str, Task],
    *,
    label: str,
    model: str,
    repeats: int,
) -> Row:
    scores = defaultdict(list)
    for outcome in outcomes:
        if outcome.score is not None:
            scores[outcome.task, tasks[outcome.task].question].append(outcome.score)
    by_task = {task: fmean(repeated) for task, repeated in scores.items()}
    solved = sum(by_task.values())
    return Row(
        strategy=strategy.name,
        label=label,
        model=model,
        tasks=len(by_task or {outcome.task for outcome in outcomes}),
        solved=int(solved) if float(solved).is_integer() else solved,
        score=solved / len(by_task) if by_task else None,
        interval=statistics.interval(list(by_task.values())) if by_task else None,
        errors=sum(outcome.is_error for outcome in outcomes),
        unscored=sum(outcome.score is None for outcome in outcomes),
        usage=sum((outcome.usage for outcome in outcomes), Usage()),
        seconds=sum(outcome.seconds for outcome in outcomes),
        episodes=len(outcomes),
        pending=len(tasks) * repeats - len(outcomes),
        endings=dict(Counter(outcome.status for outcome in outcomes)),
        oracle=strategy.oracle,
        privileges=strategy.privileges,
        by_task=by_task,
    )


def letter(place: int) -> str:
    return ascii_uppercase[place % 26] + (str(place // 26) if place >= 26 else "")


def paired_scores(a: Row, b: Row) -> tuple[list[float], list[float]]:
    shared = [task for task in a.by_task if task in b.by_task]
    return [a.by_task[task] for task in shared], [b.by_task[task] for task in shared]


def compare(rows: Sequence[Row]) -> list[Comparison]:
    pairs = [(a.label, b.label, *scores) for a, b in combinations(rows, 2) if (scores := paired_scores(a, b))[0]]
    tests = [statistics.paired(first, second) for _, _, first, second in pairs]
    corrected = statistics.holm([test.p_value for test in tests])
    return [
        Comparison(a, b, len(scores), test.difference, test.interval, p_value, test.p_value)
        for (a, b, scores, _), test, p_value in zip(pairs, tests, corrected, strict=True)
    ]
