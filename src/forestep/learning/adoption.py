"""Whether a candidate replaces the agent. docs/improve.md gives the rules."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import compress
from statistics import fmean

from forestep.core.usage import Usage
from forestep.report.compare import statistics
from forestep.report.compare.costs import MeanUsage
from forestep.runs.records import Outcome

LEAST_SAVING = 0.2
MOST_BROKEN = 0.1
"""To count as equal, a candidate must be shown to break less than this share of tasks."""


@dataclass(frozen=True, kw_only=True)
class AdoptionDecision:
    """Whether a candidate is adopted and why, with its figures on the test tasks. The defaults stand for no test."""

    adopted: bool
    reason: str
    before: float | None = None
    after: float | None = None
    test_tasks: int = 0
    interval: tuple[float, float] | None = None
    """The 95% interval of `after` minus `before`."""
    p_value: float | None = None
    """Corrected for every candidate that has been tried on these test tasks."""
    fixed: list[str] = field(default_factory=list)
    broken: list[str] = field(default_factory=list)
    usage_before: Usage = field(default_factory=Usage)
    usage_after: Usage = field(default_factory=Usage)
    cost_before: MeanUsage = field(default_factory=MeanUsage)
    cost_after: MeanUsage = field(default_factory=MeanUsage)
    """Of an average episode, on the tasks where neither agent ended in an error."""
    tasks_needed: int | None = None
    """About how many test tasks would show the gain, or a gain of 10 points if there is none. `None` if settled."""


def decide(original: Sequence[Outcome], candidate: Sequence[Outcome], candidates_tested: int) -> AdoptionDecision:
    """Compare a candidate with the original. Each has one scored episode for each task, in the same order."""
    before = scores(original)
    after = scores(candidate)
    test = statistics.paired(after, before)
    p_value = min(1.0, test.p_value * candidates_tested)
    used_before, used_after = comparable_usage([original, candidate])
    saving = _clear_saving(used_before, used_after)
    adopted = False
    tasks_needed = None
    if p_value < statistics.ALPHA:
        adopted = test.difference > 0
        reason = "it solves more of the test tasks" if adopted else "it solves fewer of the test tasks"
    elif saving and _is_equal(before, after):
        adopted = True
        reason = f"it scores as well on the test tasks, and costs {saving:.0%} less"
    elif test.difference > 0:
        tasks_needed = statistics.tasks_to_settle(after, before, candidates_tested)
        reason = f"the gain could be luck, and it would take about {tasks_needed:,} test tasks to show it"
    else:
        tasks_needed = statistics.tasks_to_see(0.1, after, before, candidates_tested)
        reason = f"there is no gain, though it would take about {tasks_needed:,} test tasks to show one of 10 points"

    gaps = {outcome.task: new - old for outcome, old, new in zip(original, before, after, strict=True)}
    return AdoptionDecision(
        adopted=adopted,
        reason=reason,
        before=fmean(before),
        after=fmean(after),
        test_tasks=len(before),
        interval=test.interval,
        p_value=p_value,
        fixed=[task for task, gap in gaps.items() if gap > 0],
        broken=[task for task, gap in gaps.items() if gap < 0],
        usage_before=sum((outcome.usage for outcome in original), Usage()),
        usage_after=sum((outcome.usage for outcome in candidate), Usage()),
        cost_before=MeanUsage.of([[usage] for usage in used_before]),
        cost_after=MeanUsage.of([[usage] for usage in used_after]),
        tasks_needed=tasks_needed,
    )


def scores(outcomes: Sequence[Outcome]) -> list[float]:
    return [outcome.score or 0.0 for outcome in outcomes]


def mean_score(outcomes: Sequence[Outcome]) -> float:
    return fmean(scores(outcomes))


def comparable_usage(agents: Sequence[Sequence[Outcome]]) -> list[list[Usage]]:
    """Return what each agent used on each task, as reports do: without the tasks where any ended in an error."""
    is_whole = [not any(outcome.is_error for outcome in of_task) for of_task in zip(*agents, strict=True)]
    return [[outcome.usage for outcome in compress(outcomes, is_whole)] for outcomes in agents]


def _is_equal(before: Sequence[float], after: Sequence[float]) -> bool:
    """Whether the candidate is shown to score as well. Two agents that fail everything do not count as equal."""
    losses = [max(0.0, old - new) for old, new in zip(before, after, strict=True)]
    _, most_lost = statistics.interval(losses)
    return any(after) and sum(after) >= sum(before) and most_lost < MOST_BROKEN


def _clear_saving(original: Sequence[Usage], candidate: Sequence[Usage]) -> float | None:
    """Return the share of dollars, or else of tokens, that the candidate saves, if it is large and no luck."""
    in_dollars = all(usage.dollars for usage in (*original, *candidate))
    before, after = ([(in_dollars and each.dollars) or each.tokens for each in side] for side in (original, candidate))
    if not any(before):
        return None
    saving = 1 - sum(after) / sum(before)
    highest = max(*before, *after)
    test = statistics.paired([cost / highest for cost in before], [cost / highest for cost in after])
    return saving if saving >= LEAST_SAVING and test.p_value < statistics.ALPHA else None
