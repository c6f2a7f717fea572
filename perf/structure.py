"""Does structure get through the encoder? Five one-word nodes are listed in random order, and the frozen model must
name the one that follows the start. Only the edges say which, so guessing is right a quarter of the time.

python -m perf.structure
"""

import sys
import tempfile
from pathlib import Path

from forestep import load_model
from forestep.models.local.training import Schedule
from tests.support.chains import accuracy
from tests.support.needs import SMALL_MODEL

scores = []
for shuffled in (False, True):
    with tempfile.TemporaryDirectory() as folder:
        schedule = Schedule(steps=200, batch_size=8)
        scores.append(accuracy(load_model(SMALL_MODEL), Path(folder), shuffled=shuffled, nodes=5, schedule=schedule))
    print(f"{'shuffled' if shuffled else 'true'} edges: {scores[-1]:.1%} of 200", flush=True)
sys.exit(not (scores[0] >= 0.95 and scores[1] <= 0.4))
