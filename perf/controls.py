"""Blocksworld with no model: BFS of width 5 on the true simulator, per cent solved, as a mean of 5 seeds.

python perf/controls.py [DATA]
"""

import sys
from statistics import fmean

from forestep import Agent, evaluate_sync

SPLITS = ("4", "6", "8", "10", "12")
STRATEGIES = [f"bfs:evaluator={by}:width=5:merge={merge}" for merge in ("false", "true") for by in ("random", "reward")]


def scores(split: str, seed: int) -> list[float]:
    report = evaluate_sync(
        Agent(seed=seed), "blocksworld", STRATEGIES, split=split, data=next(iter(sys.argv[1:]), None)
    )
    return [100 * row.score for row in report.results]


columns = [map(fmean, zip(*(scores(split, seed) for seed in range(5)), strict=True)) for split in SPLITS]
print(f"{'':44}", *(f"{split:>4}" for split in SPLITS))
for strategy, *row in zip(STRATEGIES, *columns, strict=True):
    print(f"{strategy:44}", *(f"{score:4.0f}" for score in row))
