"""Does structure get through the encoder? Five one-word nodes are listed in random order, and the frozen model must
name the one that follows the start. Only the edges say which, so guessing is right a quarter of the time.

python -m perf.structure
"""

import sys
import tempfile
from pathlib import Path

from forestep import load_model
from forestep.models.local.training import Schedule
from tests.support.chains import accuracy, chains, train
from tests.support.needs import SMALL_MODEL

schedule = Schedule(steps=200, batch_size=8)
scores = []
for shuffled in (False, True):
    with tempfile.TemporaryDirectory() as folder:
        examples = list(chains(schedule.steps * schedule.batch_size, nodes=5, seed=0))
        frozen, encoder = train(load_model(SMALL_MODEL), Path(folder), examples, schedule, shuffled=shuffled)
    scores.append(accuracy(frozen, encoder, list(chains(200, nodes=5, seed=1))))
    print(f"{'shuffled' if shuffled else 'true'} edges: {scores[-1]:.1%} of 200", flush=True)
sys.exit(not (scores[0] >= 0.95 and scores[1] <= 0.4))
