"""A benchmark's gold teacher on one split: its own score. No model is loaded.

python perf/teacher.py BENCHMARK SPLIT [--data DIR] [--out RUN]
"""

import argparse
from pathlib import Path

from forestep import Agent, evaluate_sync
from forestep.benchmarks.benchmark import benchmark_named
from forestep.learning.teacher import gold_strategy

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("benchmark")
parser.add_argument("split")
parser.add_argument("--data", type=Path)
parser.add_argument("--out", type=Path)
arguments = parser.parse_args()

suite = benchmark_named(arguments.benchmark).suite(arguments.data, arguments.split, 0, {})
report = evaluate_sync(
    Agent(),
    arguments.benchmark,
    [gold_strategy(suite)],
    split=arguments.split,
    data=arguments.data,
    out=arguments.out,
    concurrency=2,
)
(row,) = report.results
print(f"{row.solved} of {len(report.episodes)} solved ({'; '.join(row.marks)})")
