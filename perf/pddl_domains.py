"""Which PDDL domains are accepted, and how long a step takes in each. It walks at random, with no model.

python perf/pddl_domains.py FOLDER   # each subfolder holds one domain.pddl and one problem.pddl
"""

import random
import sys
import time
from pathlib import Path

from forestep import UsageError
from forestep.environments.strips.pddl import Domain

STEPS = 10

for folder in sorted(Path(sys.argv[1]).iterdir()):
    try:
        problem = Domain(folder / "domain.pddl").problem(folder / "problem.pddl")
    except UsageError as error:
        print(f"{folder.name:40} refused: {str(error).removeprefix(str(folder))}", flush=True)
        continue
    state = problem.start
    slowest = 0.0
    for step in range(STEPS):
        started = time.process_time()
        actions = problem.actions(state)
        slowest = max(slowest, time.process_time() - started)
        if actions:
            state = problem.after(state, random.Random(step).choice(actions))
    print(f"{folder.name:40} runs, at most {slowest:.3f} seconds a step", flush=True)
