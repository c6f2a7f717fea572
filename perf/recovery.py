"""Of the first variant's failures that came after a failed call or an empty result, how many each other one solves.

python perf/recovery.py RUN
"""

import sys
from pathlib import Path

from forestep.core.text import is_empty
from forestep.runs.reader import RunReader
from forestep.tools.database.engine import is_query


def is_setback(call):
    """A SQL write has no need to return anything."""
    is_write = call.tool == "sql" and not is_query(call.args.get("query", ""))
    return call.failed or (is_empty(call.result) and not is_write)


def met_a_setback(run, outcome):
    graph, last = run.trace(outcome.id)
    return any(is_setback(call) for step in graph.path(last) for call in step.calls)


with RunReader(Path(sys.argv[1])) as run:
    first, *others = run.variants()
    failures = [each for each in run.outcomes() if each.variant == first.key and each.has_failed]
    tasks = {each.task for each in failures if met_a_setback(run, each)}
    print(f"{first.strategy.name} failed {len(failures)} tasks, {len(tasks)} of them after a setback")
    for other in others:
        solved = {each.task for each in run.outcomes() if each.variant == other.key and each.score == 1}
        print(f"{len(solved & tasks):3} of those are solved by {other.strategy.name}")
