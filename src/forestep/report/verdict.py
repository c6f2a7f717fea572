"""One sentence on which strategy to ship."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from forestep.report import statistics
from forestep.report.summary import Comparison, Row, can_win, paired_scores

SIGNIFICANT = 0.05


@dataclass(frozen=True)
class Verdict:
    sentence: str
    choice: Row | None = None


def decide(rows: Sequence[Row], comparisons: Sequence[Comparison]) -> Verdict:
    """Rows that read the expected answer never win. The rest are ranked on the tasks that all of them have run."""
    if not any(row.by_task for row in rows):
        return Verdict("No verdict: nothing has been scored.")
    candidates = [row for row in rows if can_win(row)]
    if not candidates:
        return Verdict("No verdict: every strategy either read the expected answers or ended only in errors.")
    shared_tasks = set.intersection(*(set(row.by_task) for row in candidates))
    if not shared_tasks:
        return Verdict("No verdict: there is no task that all the strategies have run.")

    scores = {}
    for row in candidates:
        scores[row.label] = fmean(row.by_task[task] for task in shared_tasks)
    best, *rivals = sorted(candidates, key=lambda row: (-scores[row.label], row.tokens_per_episode))
    noun = "task" if len(shared_tasks) == 1 else "tasks"
    figure = f"{scores[best.label]:.0%} of {len(shared_tasks):,} {noun}"
    if not rivals:
        return Verdict(f"{best.label} scored {figure}, with no other strategy to compare it with fairly.", best)

    beaten = _shown_to_be_worse(candidates, comparisons)
    close_rivals = [row for row in rivals if row.label not in beaten]
    if not close_rivals:
        return Verdict(f"Ship {best.label}: it scored {figure}, and each other strategy is shown to be worse.", best)
    return _too_close_to_call(best, close_rivals, len(comparisons))


def _shown_to_be_worse(candidates: Sequence[Row], comparisons: Sequence[Comparison]) -> set[str]:
    """The labels of the candidates that lose significantly to another candidate."""
    labels = {row.label for row in candidates}
    beaten = set()
    for comparison in comparisons:
        between_candidates = comparison.a in labels and comparison.b in labels
        if between_candidates and comparison.p_value < SIGNIFICANT:
            beaten.add(comparison.b if comparison.difference > 0 else comparison.a)
    return beaten


def _too_close_to_call(best: Row, close_rivals: Sequence[Row], comparisons: int) -> Verdict:
    cheapest = min([best, *close_rivals], key=lambda row: row.tokens_per_episode)
    rival = close_rivals[0] if cheapest is best else cheapest
    return Verdict(
        f"It is too close to call: the cheapest strategy not shown to be worse is {cheapest.label}, "
        f"and {_what_would_settle_it(best, rival, comparisons)}.",
        cheapest,
    )


def _what_would_settle_it(best: Row, rival: Row, comparisons: int) -> str:
    best_scores, rival_scores = paired_scores(best, rival)
    needed = statistics.tasks_to_settle(best_scores, rival_scores, comparisons)
    if needed:
        return f"about {_round_up(needed):,} tasks in all would settle it"
    needed = statistics.tasks_to_see(0.1, best_scores, rival_scores, comparisons)
    return f"about {_round_up(needed):,} tasks in all would show a gap of 10 points, though there is none so far"


def _round_up(count: int) -> int:
    """To two significant digits."""
    unit: int = 10 ** max(0, len(str(count)) - 2)
    return math.ceil(count / unit) * unit
