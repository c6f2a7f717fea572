"""Score against effort: strategies that differ only in their MCTS iterations, or in their samples for a vote."""

import re
from collections import defaultdict
from collections.abc import Sequence

from forestep.report.summary import Row

_EFFORT = re.compile(r"(?<=\+mcts:iterations=)\d+|(?<=\+vote:samples=)\d+")


def curves(rows: Sequence[Row]) -> dict[str, dict[int, Row]]:
    """Each family, written with N for its effort, and its rows by effort. Empty unless some family has several."""
    families: dict[str, dict[int, Row]] = defaultdict(dict)
    for row in rows:
        if row.score is not None and (effort := _EFFORT.search(row.label)):
            families[_EFFORT.sub("N", row.label)][int(effort[0])] = row
    return {family: dict(sorted(points.items())) for family, points in families.items() if len(points) > 1}
