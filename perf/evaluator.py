"""Does the graph help an evaluator? Train it and its controls with three seeds, and test them in BFS of width 2.

python perf/evaluator.py maze|blocksworld FOLDER

The same command again resumes. It first collects searches that the world's reward guides, on training problems.
"""

import sys
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from statistics import fmean

from forestep import Agent, evaluate_sync, load_model
from forestep.cli.display.progress import run_with_progress
from forestep.eot.config import CONFIG_FILE
from forestep.eot.graph_view import GraphForm
from forestep.eot.training.collect import collection
from forestep.eot.training.preparation import prepare_evaluator
from forestep.evaluation.workers import RunOptions
from forestep.models.local.training import Schedule

MODEL = load_model("local:HuggingFaceTB/SmolLM2-135M-Instruct", cache_gb=1)
SEEDS = (0, 1, 2)
FORM = GraphForm(observations=True, path=True, siblings=True)
BFS = "act+bfs:width=2"


@dataclass(frozen=True)
class World:
    training_splits: tuple[str, ...]
    test_split: str
    features: str
    steps: int
    test_tasks: int


WORLDS = {
    "maze": World(("train",), "test", "embeddings", steps=800, test_tasks=80),
    "blocksworld": World(("train-4", "train-6"), "4", "hidden", steps=80, test_tasks=40),
}
name, folder = sys.argv[1], Path(sys.argv[2])
world = WORLDS[name]


def collect(split):
    out = folder / f"{name}-{split}"
    options = {"strategy": BFS, "split": split, "data": None, "options": {}, "limit": None, "repeats": None}
    run_with_progress(collection(Agent(MODEL), name, source="reward", **options), out, RunOptions(8))
    return out


def train(label, **shape):
    """Train one kind of evaluator with each seed, and return the strategies that use them."""
    shape |= {"form": FORM, "graph": "tree", "features": world.features}
    strategies = []
    for seed in SEEDS:
        out = folder / f"{name}-{label}-{seed}"
        if not (out / CONFIG_FILE).exists():
            schedule = Schedule(world.steps, batch_size=32, learning_rate=1e-3, seed=seed)
            trainer = prepare_evaluator(MODEL, runs, schedule, held_out=0.1, **shape)
            trainer.train(out, save_every=schedule.steps, report=lambda entry: None)
            print(out.name, trainer.record.losses[-1], flush=True)
        strategies.append(f"{BFS}:evaluator=learned:encoder={out}")
    return strategies


runs = [collect(split) for split in world.training_splits]
rows = {
    "learned": train("learned"),
    "shuffled edges": train("shuffled", shuffled_edges=True),
    "no edges": train("none", architecture="none"),
    "the world's reward": [f"{BFS}:evaluator=reward"],
    "random": [f"{BFS}:evaluator=random"],
}
everything = list(chain(*rows.values()))
out = folder / f"{name}-tests"
report = evaluate_sync(Agent(MODEL), name, everything, split=world.test_split, limit=world.test_tasks, out=out)
solved = {strategy: 100 * row.score for strategy, row in zip(everything, report.results, strict=True)}
for label, strategies in rows.items():
    scores = [solved[strategy] for strategy in strategies]
    print(f"{label:20} {fmean(scores):5.1f}  by seed:", *(f"{score:.1f}" for score in scores))
