"""Which strategy should be the default? The verdict on the shop's and the library's questions together.

python perf/defaults.py FOLDER
"""

import sys
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from forestep import Agent, Database, evaluate_sync
from forestep.report.compare.costs import MeanUsage
from forestep.report.compare.statistics import interval
from forestep.report.compare.summary import compare
from forestep.report.compare.verdict import CostMeasure, decide

MODEL = "local:ibm-granite/granite-3.3-2b-instruct"
STRATEGIES = "preact,react,react+auto"
SETS = {
    "shop": ("examples/shop", "examples/shop_questions.csv", 30),
    "library": ("examples/library/db", "examples/library/test.csv", 40),
}


def pooled(first, second):
    """Join one variant's rows in two runs, as far as the verdict reads them."""
    by_task = first.by_task | second.by_task
    usage_by_task = first.usage_by_task | second.usage_by_task
    scores = list(by_task.values())
    return replace(
        first,
        by_task=by_task,
        usage_by_task=usage_by_task,
        tasks=len(scores),
        solved=sum(scores),
        score=fmean(scores),
        interval=interval(scores),
        per_episode=MeanUsage.of(list(usage_by_task.values())),
    )


def main(folder):
    results = []
    for name, (database, tasks, limit) in SETS.items():
        agent = Agent(MODEL, [Database(database)], max_steps=5)
        results.append(evaluate_sync(agent, tasks, STRATEGIES, limit=limit, out=Path(folder, name)).results)
    rows = list(map(pooled, *results))
    for row in rows:
        low, high = row.interval
        score = f"{row.solved:.0f} of {row.tasks} ({low:.0%} to {high:.0%})"
        print(f"{row.name}: {score}, {row.per_episode.tokens:,.0f} tokens")
    comparisons = compare(rows)
    for test in comparisons:
        low, high = test.interval
        print(f"{test.a} to {test.b}: {test.difference:+.1%} ({low:+.1%} to {high:+.1%})")
    print(decide(rows, comparisons, CostMeasure.TOKENS).sentence)


if __name__ == "__main__":
    main(*sys.argv[1:])
