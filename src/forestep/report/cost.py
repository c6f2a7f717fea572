"""What "cheaper" means, for the verdict and the chart alike."""

from collections.abc import Sequence
from enum import Enum

from forestep.report.summary import Row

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
        return self.per_episode(row), Measure.TOKENS.per_episode(row)


def cost_measure(rows: Sequence[Row]) -> Measure:
    """Dollars if every row that called a model has a price, and not all are free."""
    prices = [row.usage.dollars for row in rows if row.usage.calls]
    if None in prices or not any(prices):
        return Measure.TOKENS
    return Measure.DOLLARS
