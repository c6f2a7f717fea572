"""Score against effort: strategies that differ only in their MCTS iterations, or in their samples for a vote."""

import re
from collections import defaultdict
from collections.abc import Sequence

from forestep.report.summary import Row

_EFFORT = re.compile(r"(?<=\+mcts:iterations=)\d+|(?<=\+vote:samples=)\d+")


def curves(rows: Sequence[Row]) -> dict[str, dict[int, Row]]:
    """The families that have several rows, each named with N for its effort, and its rows from the least effort."""
    families: dict[str, dict[int, Row]] = defaultdict(dict)
    for row in rows:
        effort = _EFFORT.search(row.label)
        if effort and row.score is not None:
            family = _EFFORT.sub("N", row.label)
            families[family][int(effort[0])] = row
    return {family: dict(sorted(points.items())) for family, points in families.items() if len(points) > 1}
