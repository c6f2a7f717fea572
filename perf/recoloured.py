"""Scores of a run on Blocksworld's `6-12`, apart for the problems that `train` holds in other colours.

python perf/recoloured.py RUN [--data DIR]
"""

import argparse
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from forestep import load_report
from forestep.benchmarks.blocksworld.loader import BENCHMARK, JOINED_LENGTHS, Upstream, training_cases
from forestep.benchmarks.blocksworld.training_problems import shape
from forestep.report.compare.statistics import interval

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("run")
parser.add_argument("--data", type=Path)
arguments = parser.parse_args()

upstream = Upstream(BENCHMARK.fetch(arguments.data))
trained_shapes = set()
for problem, plan in training_cases(upstream).values():
    for state in problem.states(plan):
        trained_shapes.add(shape(replace(problem, start=state)))

groups = {}
for length in JOINED_LENGTHS:
    for task_id, (problem, _) in upstream.tests(length).items():
        groups[task_id] = "recoloured" if shape(problem) in trained_shapes else "new"

scores = defaultdict(list)
(run,) = load_report(arguments.run).runs
for episode in run.outcomes:
    scores[run.names[episode.variant], groups[episode.task]].append(episode.score)
for (variant, group), own in sorted(scores.items()):
    low, high = interval(own)
    print(f"{variant}, {group}: {sum(own):.0f} of {len(own)} ({low:.0%} to {high:.0%})")
