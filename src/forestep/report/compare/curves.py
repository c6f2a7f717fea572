"""Score against effort: strategies that differ only in their MCTS iterations, or in their samples for a vote."""

import re
from collections import defaultdict
from collections.abc import Sequence

from forestep.report.compare.summary import Row

_EFFORT = re.compile(r"(?<=\+mcts:iterations=)\d+|(?<=\+vote:samples=)\d+")
_VERSION = re.compile(r"( #\d+)?$")


def curves(rows: Sequence[Row]) -> dict[str, dict[int, Row]]:
    """The families that have several rows, each named with N for its effort, and its rows from the least effort."""
    families: dict[str, dict[int, Row]] = defaultdict(dict)
    for row in rows:
        effort = _EFFORT.search(row.strategy)
        if effort and row.score is not None:
            family = _EFFORT.sub("N", _with_strategy(row))
            families[family][int(effort[0])] = row
    return {family: dict(sorted(points.items())) for family, points in families.items() if len(points) > 1}


def _with_strategy(row: Row) -> str:
    """Its label, which holds no strategy if it is a named agent's first."""
    if row.strategy in row.label:
        return row.label
    return _VERSION.sub(lambda version: f" {row.strategy}{version[0]}", row.label, count=1)
