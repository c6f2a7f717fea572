"""One sentence on which strategy to ship."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from forestep.report import statistics
from forestep.report.summary import Comparison, Row, paired_scores

SIGNIFICANT = 0.05


@dataclass(frozen=True)
class Verdict:
    sentence: str
    choice: Row | None = None


def decide(rows: Sequence[Row], comparisons: Sequence[Comparison]) -> Verdict:
    """Rows that read the expected answer never win. The rest are ranked on the tasks that all of them have run."""
    scored = [row for row in rows if row.by_task]
    fair = [row for row in scored if not row.oracle and row.errors < row.episodes]
    if not scored:
        return Verdict("No verdict: nothing has been scored.")
    if not fair:
        return Verdict("No verdict: every strategy either read the expected answers or ended only in errors.")
    shared = set.intersection(*(set(row.by_task) for row in fair))
    if not shared:
        return Verdict("No verdict: there is no task that all the strategies have run.")
    scores = {row.label: fmean(row.by_task[task] for task in shared) for row in fair}
    best, *rivals = sorted(fair, key=lambda row: (-scores[row.label], row.tokens_an_episode))
    figure = f"{scores[best.label]:.0%} of {len(shared):,} task{'s' * (len(shared) > 1)}"
    if not rivals:
        return Verdict(f"{best.label} scored {figure}, with no other strategy to compare it with fairly.", best)

    beaten = {each.b if each.difference > 0 else each.a for each in comparisons if _settles(each, fair)}
    close = [row for row in rivals if row.label not in beaten]
    if not close:
        return Verdict(f"Ship {best.label}: it scored {figure}, and each other strategy is shown to be worse.", best)
    cheapest = min([best, *close], key=lambda row: row.tokens_an_episode)
    rival = close[0] if cheapest is best else cheapest
    return Verdict(
        f"It is too close to call: the cheapest strategy not shown to be worse is {cheapest.label}, "
        f"and {_settling(best, rival, len(comparisons))}.",
        cheapest,
    )


def _settles(comparison: Comparison, fair: Sequence[Row]) -> bool:
    return comparison.p_value < SIGNIFICANT and {comparison.a, comparison.b} <= {row.label for row in fair}


def _settling(best: Row, rival: Row, comparisons: int) -> str:
    first, second = paired_scores(best, rival)
    if needed := statistics.tasks_to_settle(first, second, comparisons):
        return f"about {_roughly(needed)} tasks in all would settle it"
    needed = statistics.tasks_to_see(0.1, first, second, comparisons)
    return f"about {_roughly(needed)} tasks in all would show a gap of 10 points, though there is none so far"


def _roughly(count: int) -> str:
    unit = 10 ** max(0, len(str(count)) - 2)
    return f"{-(-count // unit) * unit:,}"
