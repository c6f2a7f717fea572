"""Strategies on every Nth `db` task. `--limit` would take only reads, since the benchmark lists them first.

python perf/db_sample.py SPLIT N STRATEGIES OUT
"""

import sys
from pathlib import Path

from forestep import Agent
from forestep.agent.strategy import listed
from forestep.benchmarks.benchmark import benchmark_named
from forestep.cli.display.progress import run_with_progress
from forestep.evaluation.evaluation import Evaluation
from forestep.evaluation.variants import Variant
from forestep.evaluation.workers import RunOptions

split, every, strategies, out = sys.argv[1:]
suite = benchmark_named("db").suite(None, split, 0, {})
agent = Agent()
variants = [Variant(agent, strategy) for strategy in listed(strategies)]
task_ids = [task.id for task in suite.tasks[:: int(every)]]
run_with_progress(Evaluation(variants, suite, only=task_ids), Path(out), RunOptions(8))
