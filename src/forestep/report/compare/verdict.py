"""Which variant to ship, and what that gives up. docs/verdict.md gives the rules and their reasons."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Literal

from forestep.report.compare import statistics
from forestep.report.compare.cost import Measure
from forestep.report.compare.summary import DIGITS, Comparison, Row, can_win, paired_scores, tasks_ahead
from forestep.report.wording import counted, listing, percent

MARGIN = 0.05
"""The most score that a close call gives up for a cheaper variant."""


@dataclass(frozen=True)
class Verdict:
    kind: Literal["clear", "close", "unopposed", "none"]
    sentence: str
    choice: Row | None = None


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

    def __init__(self, candidates: Sequence[Row], comparisons: Sequence[Comparison]) -> None:
        self.candidates = candidates
        self.comparisons = len(comparisons)
        self._leads: dict[tuple[str, str], _Lead] = {}
        for test in comparisons:
            gap = round(test.difference, DIGITS)
            alone = test.uncorrected_p_value < statistics.ALPHA
            corrected = test.p_value < statistics.ALPHA
            self._leads[test.a, test.b] = _Lead(gap, test.tasks, alone, corrected)
            self._leads[test.b, test.a] = _Lead(-gap, test.tasks, alone, corrected)

    def share_tasks(self, row: Row, other: Row) -> bool:
        return (row.label, other.label) in self._leads

    def lead(self, row: Row, other: Row) -> _Lead:
        return self._leads.get((row.label, other.label), _Lead(0.0, 0, False, False))

    def is_shown_worse(self, row: Row) -> bool:
        """The test is not corrected here, or adding a variant to the table could clear one that had already lost."""
        for other in self.candidates:
            lead = self.lead(row, other)
            if lead.gap < 0 and lead.significant_alone:
                return True
        return False

    def beats(self, row: Row, other: Row) -> bool:
        lead = self.lead(row, other)
        return lead.gap > 0 and lead.significant_after_correction

    def worst_deficit(self, row: Row, others: Sequence[Row]) -> float:
        """The most tasks by which it trails another. Pair by pair, so that a row with few tasks hides no others."""
        worst = 0.0
        for other in others:
            lead = self.lead(other, row)
            worst = max(worst, lead.gap * lead.tasks)
        return worst


def decide(rows: Sequence[Row], comparisons: Sequence[Comparison], measure: Measure) -> Verdict:
    """Rows that read the expected answer take no part: they neither win nor show another to be worse."""
    if not any(row.by_task for row in rows):
        return no_verdict("nothing has been scored")
    candidates = [row for row in rows if can_win(row)]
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


def _losses(choice: Row, candidates: Sequence[Row]) -> Iterator[str]:
    """The tasks on which another variant does better. A mean hides them, and they may be the ones that matter."""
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


def _ahead_of(choice: Row, others: Sequence[Row]) -> tuple[list[Row], list[str]]:
    """The rows that do better on some task, and the ids of those tasks."""
    rivals = []
    task_ids = []
    for row in others:
        ahead = tasks_ahead(row, choice)
        if ahead:
            rivals.append(row)
            task_ids += ahead
    return rivals, list(dict.fromkeys(task_ids))


def _solved_by_any(rows: Sequence[Row]) -> set[str]:
    solved = set()
    for row in rows:
        for (task_id, _question), score in row.by_task.items():
            if score == 1:
                solved.add(task_id)
    return solved


def _choose(standings: _Standings, measure: Measure) -> Verdict:
    contenders = [row for row in standings.candidates if row.score and not standings.is_shown_worse(row)]
    if not contenders:
        return no_verdict("each variant that scored is shown to be worse than another, on the tasks that both ran")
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


def _too_close_to_call(choice: Row, rival: Row, measure: Measure, comparisons: int) -> Verdict:
    own_scores, rival_scores = paired_scores(choice, rival)
    reason = f"scored {_percent(own_scores)} against {_percent(rival_scores)} for {rival.name} on {_tasks(own_scores)}"
    saving = measure.saving(choice, rival)
    if saving is Measure.DOLLARS:
        reason += " and costs less"
    elif saving is Measure.TOKENS:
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


def _figure(row: Row) -> str:
    scores = list(row.by_task.values())
    return f"{_percent(scores)} of {_tasks(scores)}"


def _percent(scores: Sequence[float]) -> str:
    return percent(fmean(scores))


def _tasks(scores: Sequence[float]) -> str:
    return counted(len(scores), "task")


def _round_up(count: int) -> int:
    """To two significant digits."""
    unit: int = 10 ** max(0, len(str(count)) - 2)
    return math.ceil(count / unit) * unit
