"""Each variant's figures, and the paired tests between variants."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from math import comb
from statistics import fmean

from forestep.core.task import Task
from forestep.core.usage import Usage
from forestep.report.compare import statistics
from forestep.report.compare.checks import CheckRate
from forestep.report.compare.costs import MeanUsage
from forestep.runs.records import FUNCTION, Outcome, StoredVariant

TaskKey = tuple[str, str]
"""A task's id and question: tasks of different runs are paired only if both agree."""
Trials = Mapping[str, Sequence[bool]]
"""By task id, whether each repeat was a success."""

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
    checks: dict[str, CheckRate]
    """How well it did on each check that its score is made of, by the check's name."""
    failed: int
    """Episodes that failed, for any reason. They are those that `forestep diagnose` groups."""
    errors: int
    """The failed episodes that ended in an error."""
    refused: int
    """The errors in which the service would not take a request."""
    outages: int
    """The errors in which the service was down."""
    unscored: int
    """Episodes that the score leaves out."""
    spoilt: int
    """The unscored episodes that the simulated user broke."""
    unsure: int
    """Episodes whose answer the scorer could not call right or wrong. They score 0."""
    usage: Usage
    """What all its episodes used."""
    seconds: float
    per_episode: MeanUsage
    """Like the other means, it leaves out episodes that ended in an error, and tasks that errors took from any row."""
    seconds_per_episode: float | None
    episodes: int
    pending: int
    endings: dict[str, int]
    """How many episodes have each status."""
    oracle: bool
    privileges: list[str]
    by_task: dict[TaskKey, float] = field(repr=False)
    usage_by_task: dict[TaskKey, list[Usage]] = field(repr=False)
    """The usage of each episode that no error cut short."""
    variant: str
    """The variant's key in its run."""
    pass_k: dict[int, float]
    """By k, the chance that k repeats of a task all get the full score."""
    pass_k_tasks: dict[int, int]
    """By k, the number of tasks that `pass_k` rests on."""
    flaky: list[str]
    """The ids of the tasks that it solved in some repeats and not in others."""
    user_usage: Usage
    """What the simulated user of its conversations used. It is not part of `usage`."""
    user_per_episode: MeanUsage
    latest: bool = True
    """Whether its run's latest evaluation asked for it."""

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
        return self.per_episode.tokens


@dataclass(frozen=True)
class Comparison:
    """The change from the earlier row `a` to the later row `b`, on the tasks that both have run, outages aside."""

    a: str
    b: str
    tasks: int
    a_score: float
    b_score: float
    difference: float
    """`b_score` minus `a_score`."""
    interval: tuple[float, float]
    p_value: float
    """Corrected for the report's other tests."""
    uncorrected_p_value: float
    fixed: list[str] = field(default_factory=list)
    """The ids of the tasks on which `b` has a higher mean score than `a`."""
    broken: list[str] = field(default_factory=list)
    """The ids of the tasks on which `b` has a lower mean score than `a`."""


def summarise(
    variant: StoredVariant,
    outcomes: Sequence[Outcome],
    tasks: dict[str, Task],
    *,
    label: str,
    name: str,
    pending: int,
    failed: int,
    checks: dict[str, CheckRate],
    uncosted: Collection[TaskKey] = (),
) -> ReportRow:
    """Sum up a variant's episodes. Its mean costs leave out the `uncosted` tasks, unless it has no others."""
    by_task = _mean_score_by_task(outcomes, tasks)
    solved = sum(by_task.values())
    errors = [outcome for outcome in outcomes if outcome.is_error and not outcome.is_spoilt]
    trials = trials_by_task(outcomes)
    chances = pass_k(trials)
    whole = _whole_episodes_by_task(outcomes, tasks)
    costed = [repeats for task, repeats in whole.items() if task not in uncosted] or list(whole.values())
    seconds = [fmean([outcome.seconds for outcome in repeats]) for repeats in costed]
    return ReportRow(
        strategy=variant.strategy.name,
        label=label,
        name=name,
        model=variant.model,
        tasks=len(by_task or {outcome.task for outcome in outcomes}),
        solved=int(solved) if float(solved).is_integer() else solved,
        score=solved / len(by_task) if by_task else None,
        interval=statistics.interval(list(by_task.values())) if by_task else None,
        checks=checks,
        failed=failed,
        errors=len(errors),
        refused=sum(outcome.refused for outcome in errors),
        outages=sum(outcome.is_outage for outcome in errors),
        unscored=sum(outcome.score is None for outcome in outcomes),
        spoilt=sum(outcome.is_spoilt for outcome in outcomes),
        unsure=sum(outcome.unsure for outcome in outcomes),
        usage=sum((outcome.usage for outcome in outcomes), Usage()),
        seconds=sum(outcome.seconds for outcome in outcomes),
        per_episode=MeanUsage.of([[outcome.usage for outcome in repeats] for repeats in costed]),
        seconds_per_episode=fmean(seconds) if seconds else None,
        episodes=len(outcomes),
        pending=pending,
        endings=dict(Counter(outcome.status for outcome in outcomes)),
        oracle=variant.strategy.oracle,
        privileges=variant.strategy.privileges,
        by_task=by_task,
        usage_by_task={task: [outcome.usage for outcome in repeats] for task, repeats in whole.items()},
        variant=variant.key,
        pass_k=chances,
        pass_k_tasks={k: sum(len(results) >= k for results in trials.values()) for k in chances},
        flaky=[task for task, results in trials.items() if any(results) and not all(results)],
        user_usage=sum((outcome.user_usage for outcome in outcomes), Usage()),
        user_per_episode=MeanUsage.of([[outcome.user_usage for outcome in repeats] for repeats in costed]),
    )


def scored_as(row: ReportRow, outcomes: Sequence[Outcome], tasks: dict[str, Task]) -> ReportRow:
    """Return a row with the scores that it would have if these were its outcomes."""
    by_task = _mean_score_by_task(outcomes, tasks)
    return replace(row, by_task=by_task, score=fmean(by_task.values()))


def _mean_score_by_task(outcomes: Sequence[Outcome], tasks: dict[str, Task]) -> dict[TaskKey, float]:
    scores = defaultdict(list)
    for outcome in outcomes:
        if outcome.score is not None:
            scores[tasks[outcome.task].key].append(outcome.score)
    return {task: fmean(repeats) for task, repeats in scores.items()}


def _whole_episodes_by_task(outcomes: Sequence[Outcome], tasks: dict[str, Task]) -> dict[TaskKey, list[Outcome]]:
    """Group the episodes that no error cut short."""
    episodes = defaultdict(list)
    for outcome in outcomes:
        if not outcome.is_error:
            episodes[tasks[outcome.task].key].append(outcome)
    return episodes


def tasks_lost(outcomes: Sequence[Outcome], tasks: dict[str, Task]) -> set[TaskKey]:
    """Return the tasks of which a variant has only errors. One that has nothing else has no cost to compare."""
    in_error = {outcome.task for outcome in outcomes if outcome.is_error}
    whole = {outcome.task for outcome in outcomes if not outcome.is_error}
    return {tasks[task].key for task in in_error - whole} if whole else set()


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
    test = statistics.paired(b_scores, a_scores)
    return Comparison(
        a=a.label,
        b=b.label,
        tasks=len(a_scores),
        a_score=fmean(a_scores),
        b_score=fmean(b_scores),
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
