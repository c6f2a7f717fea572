"""Does the graph help? Train each kind of encoder with three seeds, and solve test problems with BFS of width 2.

python perf/encoder.py maze|blocksworld tokens|evaluator FOLDER

The same command again resumes. It first collects searches that the world's reward guides, on training problems.
"""

import sys
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from statistics import fmean

from forestep import Agent, evaluate_sync, load_model
from forestep.cli.display.progress import run_with_progress
from forestep.eot.config import CONFIG_FILE
from forestep.eot.graph_view import GraphForm
from forestep.eot.training.collect import collection
from forestep.eot.training.preparation import prepare, prepare_evaluator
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
    graph: str
    """The steps that a prompt shows."""
    evaluator_features: str
    sizes: dict[str, tuple[int, int]]
    """For each kind, the steps of training and the number of test problems."""


WORLDS = {
    "maze": World(("train",), "test", "tree", "embeddings", {"evaluator": (800, 80), "tokens": (40, 40)}),
    "blocksworld": World(("train-4", "train-6"), "4", "search", "hidden", {"evaluator": (80, 40), "tokens": (12, 20)}),
}
name, kind, folder = sys.argv[1], sys.argv[2], Path(sys.argv[3])
world = WORLDS[name]
steps, tests = world.sizes[kind]


def collect(split):
    out = folder / f"{name}-{split}"
    options = {"strategy": BFS, "split": split, "data": None, "options": {}, "limit": None, "repeats": None}
    run_with_progress(collection(Agent(MODEL), name, source="reward", **options), out, RunOptions(8))
    return out


def train(label, make, schedule, **shape):
    """The folders of one kind of encoder, one for each seed."""
    folders = []
    for seed in SEEDS:
        out = folder / f"{name}-{kind}-{label}-{seed}"
        if not (out / CONFIG_FILE).exists():
            trainer = make(
                MODEL, runs, replace(schedule, seed=seed), held_out=0.02 if kind == "tokens" else 0.1, **shape
            )
            at_once = 4 if kind == "tokens" else schedule.batch_size
            trainer.train(out, at_once=at_once, save_every=schedule.steps, report=lambda entry: None)
            print(out.name, trainer.record.losses[-1], flush=True)
        folders.append(out)
    return folders


def prepare_tokens(*arguments, **options):
    return prepare(*arguments, objective="action", **options)


def token_strategies():
    search = f"{BFS}:evaluator=logprob"
    schedule = Schedule(steps, batch_size=8, learning_rate=1e-3)
    shape = {"form": FORM, "graph": world.graph}
    trained = {
        "eot": train("eot", prepare_tokens, schedule, **shape),
        "shuffled edges": train("shuffled", prepare_tokens, schedule, shuffled_edges=True, **shape),
        "no edges": train("none", prepare_tokens, schedule, architecture="none", **shape),
    }
    rows = {label: [f"{search}+eot:encoder={out}" for out in folders] for label, folders in trained.items()}
    prompts = train("soft", prepare_tokens, replace(schedule, learning_rate=0.1), architecture="softprompt")
    rows["softprompt"] = [f"{search}+softprompt:encoder={out}" for out in prompts]
    rows["no context"] = [search]
    return rows


def evaluator_strategies():
    schedule = Schedule(steps, batch_size=32, learning_rate=1e-3)
    shape = {"form": FORM, "graph": "tree", "features": world.evaluator_features}
    trained = {
        "learned": train("learned", prepare_evaluator, schedule, **shape),
        "shuffled edges": train("shuffled", prepare_evaluator, schedule, shuffled_edges=True, **shape),
        "no edges": train("none", prepare_evaluator, schedule, architecture="none", **shape),
    }
    rows = {label: [f"{BFS}:evaluator=learned:encoder={out}" for out in outs] for label, outs in trained.items()}
    rows["the world's reward"] = [f"{BFS}:evaluator=reward"]
    rows["random"] = [f"{BFS}:evaluator=random"]
    return rows


runs = [collect(split) for split in world.training_splits]
rows = token_strategies() if kind == "tokens" else evaluator_strategies()
everything = list(chain(*rows.values()))
out = folder / f"{name}-{kind}-tests"
report = evaluate_sync(Agent(MODEL), name, everything, split=world.test_split, limit=tests, out=out)
solved = {strategy: 100 * row.score for strategy, row in zip(everything, report.results, strict=True)}
for label, strategies in rows.items():
    scores = [solved[strategy] for strategy in strategies]
    print(f"{label:20} {fmean(scores):5.1f}  by seed:", *(f"{score:.1f}" for score in scores))
