"""Which variant to ship, and what that gives up. docs/gate.md gives the rules.

Variants may have run different tasks, so they are compared pair by pair, on the tasks that both ran. The leader is the
one whose worst deficit, counted in tasks, is smallest.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from statistics import fmean
from typing import Literal

from forestep.report.compare import statistics
from forestep.report.compare.costs import MeanUsage
from forestep.report.compare.summary import DIGITS, Comparison, ReportRow, compare, paired_scores, tasks_ahead
from forestep.report.wording import counted, listing, percent

MARGIN = 0.05
"""The most score that a close call gives up for a cheaper variant."""


class CostMeasure(Enum):
    """What "cheaper" means, for the verdict and the chart alike."""

    DOLLARS = "dollars"
    TOKENS = "tokens"

    def of(self, usage: MeanUsage) -> float:
        return usage.tokens if self is CostMeasure.TOKENS else usage.dollars or 0.0

    def rank(self, row: ReportRow) -> tuple[float, float]:
        """Return a key that sorts the cheapest first. Tokens decide between rows that cost the same."""
        if not row.has_known_cost:
            return math.inf, math.inf
        return self.of(row.per_episode), row.per_episode.tokens

    def saving(self, row: ReportRow, other: ReportRow) -> "CostMeasure | None":
        """Return what `row` spends less of, if anything. Tokens only count between equal prices.

        Costs are compared on the tasks that both ran, or a row would look cheap for having missed the long ones.
        """
        if not (row.has_known_cost and other.has_known_cost):
            return None
        shared = [task for task in row.usage_by_task if task in other.usage_by_task]
        own = MeanUsage.of([row.usage_by_task[task] for task in shared])
        others = MeanUsage.of([other.usage_by_task[task] for task in shared])
        measure = CostMeasure.TOKENS if self.of(own) == self.of(others) else self
        return measure if measure.of(own) < measure.of(others) else None


def cost_measure(rows: Sequence[ReportRow]) -> CostMeasure:
    """Choose dollars if every row that called a model has a price and not all are free, and else tokens."""
    prices = [row.per_episode.dollars for row in rows if row.per_episode.calls and row.has_known_cost]
    if None in prices or not any(prices):
        return CostMeasure.TOKENS
    return CostMeasure.DOLLARS


@dataclass(frozen=True)
class Verdict:
    kind: Literal["clear", "close", "unopposed", "none"]
    sentence: str
    choice: ReportRow | None = None


def no_verdict(reason: str) -> Verdict:
    return Verdict("none", f"No verdict: {reason}.")


@dataclass(frozen=True)
class _Lead:
    """How far one row is ahead of another, on the tasks that both have run. Negative if it is behind."""

    gap: float
    tasks: int
    significant_alone: bool
    significant_after_correction: bool


class _Standings:
    """The rows that can win, and the paired tests between them."""

    def __init__(self, candidates: Sequence[ReportRow], comparisons: Sequence[Comparison]) -> None:
        self.candidates = candidates
        self.comparisons = len(comparisons)
        self._leads: dict[tuple[str, str], _Lead] = {}
        for test in comparisons:
            gap = round(test.difference, DIGITS)
            alone = test.uncorrected_p_value < statistics.ALPHA
            corrected = test.p_value < statistics.ALPHA
            self._leads[test.b, test.a] = _Lead(gap, test.tasks, alone, corrected)
            self._leads[test.a, test.b] = _Lead(-gap, test.tasks, alone, corrected)

    def share_tasks(self, row: ReportRow, other: ReportRow) -> bool:
        return (row.label, other.label) in self._leads

    def lead(self, row: ReportRow, other: ReportRow) -> _Lead:
        return self._leads.get((row.label, other.label), _Lead(0.0, 0, False, False))

    def is_shown_worse(self, row: ReportRow) -> bool:
        """Check whether a row loses an uncorrected test. Corrected, a new variant could clear one that had lost."""
        leads = [self.lead(row, other) for other in self.candidates]
        return any(lead.gap < 0 and lead.significant_alone for lead in leads)

    def beats(self, row: ReportRow, other: ReportRow) -> bool:
        lead = self.lead(row, other)
        return lead.gap > 0 and lead.significant_after_correction

    def worst_deficit(self, row: ReportRow, others: Sequence[ReportRow]) -> float:
        """Return the most tasks by which a row trails another, pair by pair, so that a short row hides none."""
        leads = [self.lead(other, row) for other in others]
        return max(0.0, *(lead.gap * lead.tasks for lead in leads))


def decide(rows: Sequence[ReportRow], comparisons: Sequence[Comparison], measure: CostMeasure) -> Verdict:
    """Choose the variant to ship. Rows that read the expected answer neither win nor show another to be worse."""
    if not any(row.by_task for row in rows):
        return no_verdict("nothing has been scored")
    candidates = [row for row in rows if row.can_win]
    if not candidates:
        return no_verdict("every variant either read the expected answers or ended only in errors")
    if not any(row.score for row in candidates):
        return no_verdict("every variant that could be shipped scored 0")
    if len(candidates) == 1:
        (only,) = candidates
        sentence = f"{only.name} scored {_figure(only)}, with no other variant to compare it with fairly."
        return Verdict("unopposed", sentence, only)
    verdict = _choose(_Standings(candidates, comparisons), measure)
    if verdict.choice is None:
        return verdict
    sentences = [verdict.sentence, *_losses(verdict.choice, candidates)]
    return replace(verdict, sentence=" ".join(sentences))


def decide_if(
    changed: Sequence[ReportRow], rows: Sequence[ReportRow], comparisons: Sequence[Comparison], measure: CostMeasure
) -> Verdict:
    """Return what the verdict would be with the `changed` rows in place of those with their labels."""
    by_label = {row.label: row for row in changed}
    other_rows = [by_label.get(row.label, row) for row in rows]
    unaffected = [test for test in comparisons if test.a not in by_label and test.b not in by_label]
    return decide(other_rows, compare(other_rows, known=unaffected), measure)


def _losses(choice: ReportRow, candidates: Sequence[ReportRow]) -> Iterator[str]:
    """Name the tasks on which another variant does better. A mean hides them, and they may be those that matter."""
    position = candidates.index(choice)
    rivals, task_ids = _ahead_of(choice, candidates[:position])
    if rivals:
        how_well = "solved" if _solved_by_any(rivals).issuperset(task_ids) else "did better on"
        who = rivals[0].name if len(rivals) == 1 else "earlier variants"
        yield f"It broke {counted(len(task_ids), 'task')} that {who} {how_well} ({listing(task_ids)})."
    rivals, task_ids = _ahead_of(choice, candidates[position + 1 :])
    if rivals:
        who = rivals[0].name if len(rivals) == 1 else "later variants"
        yield f"It does worse than {who} on {counted(len(task_ids), 'task')} ({listing(task_ids)})."


def _ahead_of(choice: ReportRow, others: Sequence[ReportRow]) -> tuple[list[ReportRow], list[str]]:
    """Return the rows that do better than the choice on some task, and the ids of those tasks."""
    rivals = []
    task_ids = []
    for row in others:
        ahead = tasks_ahead(row, choice)
        if ahead:
            rivals.append(row)
            task_ids += ahead
    return rivals, list(dict.fromkeys(task_ids))


def _solved_by_any(rows: Sequence[ReportRow]) -> set[str]:
    return {task_id for row in rows for (task_id, _question), score in row.by_task.items() if score == 1}


def _choose(standings: _Standings, measure: CostMeasure) -> Verdict:
    contenders = [row for row in standings.candidates if row.score and not standings.is_shown_worse(row)]
    if not contenders:
        return no_verdict("each variant that scored is shown to be worse than another, on the tasks that both ran")
    contenders.sort(key=lambda row: not row.latest)  # It takes a tie, since earlier code may be gone.
    leader = min(contenders, key=lambda row: (standings.worst_deficit(row, contenders), -row.tasks, measure.rank(row)))
    undecided = []
    for rival in standings.candidates:
        if rival is leader or standings.beats(leader, rival):
            continue
        if standings.share_tasks(leader, rival):
            undecided.append(rival)
        elif not standings.is_shown_worse(rival):
            return no_verdict(f"{leader.name} and {rival.name} have no scored task in common")
    if not undecided:
        sentence = f"Ship {leader.name}: it scored {_figure(leader)}, and each other variant is shown to be worse."
        return Verdict("clear", sentence, leader)

    choice = leader
    for row in sorted(contenders, key=measure.rank):
        within_margin = standings.lead(leader, row).gap <= MARGIN
        if within_margin and measure.saving(row, leader) and measure.saving(row, choice):
            choice = row
    if choice is not leader:
        return _too_close_to_call(choice, leader, measure, standings.comparisons)
    runner_up = min(undecided, key=lambda row: standings.lead(leader, row).gap)
    return _too_close_to_call(leader, runner_up, measure, standings.comparisons)


def _too_close_to_call(choice: ReportRow, rival: ReportRow, measure: CostMeasure, comparisons: int) -> Verdict:
    own_scores, rival_scores = paired_scores(choice, rival)
    scores = f"{percent(fmean(own_scores))} against {percent(fmean(rival_scores))}"
    reason = f"scored {scores} for {rival.name} on {counted(len(own_scores), 'task')}"
    saving = measure.saving(choice, rival)
    if saving is CostMeasure.DOLLARS:
        reason += " and costs less"
    elif saving is CostMeasure.TOKENS:
        reason += " and uses fewer tokens"
    elif choice.has_known_cost != rival.has_known_cost:
        unmeasured = rival if choice.has_known_cost else choice
        reason += f" (the cost of {unmeasured.name} is unknown)"
    remedy = _what_would_settle_it(own_scores, rival_scores, comparisons)
    return Verdict("close", f"It is too close to call: choose {choice.name}, which {reason}; {remedy}.", choice)


def _what_would_settle_it(a: Sequence[float], b: Sequence[float], comparisons: int) -> str:
    needed = statistics.tasks_to_settle(a, b, comparisons)
    if needed:
        return f"about {_round_up(needed):,} tasks in all would settle it"
    needed = statistics.tasks_to_see(0.1, a, b, comparisons)
    return f"about {_round_up(needed):,} tasks in all would show a gap of 10 points, though there is none so far"


def _figure(row: ReportRow) -> str:
    return f"{percent(fmean(row.by_task.values()))} of {counted(len(row.by_task), 'task')}"


def _round_up(count: int) -> int:
    """Round up to two significant digits."""
    unit: int = 10 ** max(0, len(str(count)) - 2)
    return math.ceil(count / unit) * unit
