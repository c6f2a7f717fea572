"""What "cheaper" means, for the verdict and the chart alike."""

import math
from collections.abc import Sequence
from enum import Enum
from itertools import chain
from statistics import fmean

from forestep.report.compare.summary import Row, TaskKey

_DIGITS = 12  # Prices that are equal on paper differ in their last bits once they are added up.


class Measure(Enum):
    DOLLARS = "dollars"
    TOKENS = "tokens"

    def per_episode(self, row: Row) -> float:
        """A refused request is free, so counting its episode would make a strategy cheaper for being refused."""
        episodes = max(1, row.episodes - row.refused)
        if self is Measure.TOKENS:
            return row.usage.tokens / episodes
        return round((row.usage.dollars or 0.0) / episodes, _DIGITS)

    def rank(self, row: Row) -> tuple[float, float]:
        """Lower is cheaper. Tokens decide between rows that cost the same, such as two on a free model."""
        if not row.has_known_cost:
            return math.inf, math.inf
        return self.per_episode(row), Measure.TOKENS.per_episode(row)

    def is_cheaper(self, row: Row, other: Row) -> bool:
        """On the tasks that both ran, or a row would look cheap for having missed the long ones."""
        if not (row.has_known_cost and other.has_known_cost):
            return False
        shared = [task for task in row.usage_by_task if task in other.usage_by_task]
        return bool(shared) and self._mean(row, shared) < self._mean(other, shared)

    def _mean(self, row: Row, tasks: Sequence[TaskKey]) -> float:
        usages = list(chain.from_iterable(row.usage_by_task[task] for task in tasks))
        if self is Measure.TOKENS:
            return fmean(usage.tokens for usage in usages)
        return round(fmean(usage.dollars or 0.0 for usage in usages), _DIGITS)

    def saving(self, row: Row, other: Row) -> "Measure | None":
        """What `row` spends less of, if anything. Tokens only count between equal prices."""
        if self.is_cheaper(row, other):
            return self
        if not self.is_cheaper(other, row) and Measure.TOKENS.is_cheaper(row, other):
            return Measure.TOKENS
        return None


def cost_measure(rows: Sequence[Row]) -> Measure:
    """Dollars if every row that called a model has a price, and not all are free."""
    prices = [row.usage.dollars for row in rows if row.usage.calls and row.has_known_cost]
    if None in prices or not any(prices):
        return Measure.TOKENS
    return Measure.DOLLARS
