"""Do soft tokens carry structure? The paper's Figure 1, on Countdown's graphs, with trained controls beside its own.

python perf/encoder_paths.py FOLDER

It trains each kind with three seeds, prints the perplexity of rebuilding a path, and draws it in FOLDER/paths.svg.
The same command again resumes.
"""

import json
import os
import subprocess
import sys
from pathlib import Path
from statistics import fmean

import matplotlib.pyplot as plt
from encoder import FROZEN, MODEL, SEEDS, TEST_TASKS, each_named, forestep

from forestep import Act, Agent
from forestep.benchmarks.benchmark import benchmark_named
from forestep.cli.display.progress import run_with_progress
from forestep.eot.training.collect import GoldSearch
from forestep.evaluation.evaluation import Evaluation
from forestep.evaluation.variants import Variant
from forestep.evaluation.workers import RunOptions

WIDTHS = (3, 5, 8, 10)
TRAINED = {"eot": "Nodes and their tokens", "nodelist": "Nodes, prompt-tuned", "textgraph": "Paths, prompt-tuned"}
UNTRAINED = {"nodes only": "Nodes, untrained", "textgraph": "Paths, untrained"}


def gold_graphs(split):
    """Collect graphs of many sizes, each of another task, and return their runs."""
    suite = benchmark_named("countdown").suite(None, split, 0, {})
    for place, width in enumerate(WIDTHS):
        variant = Variant(Agent(MODEL), [Act(), GoldSearch(solution=suite.solution, width=width)])
        tasks = [task.id for task in suite.tasks[place : TEST_TASKS : len(WIDTHS)]]
        run_with_progress(Evaluation([variant], suite, only=tasks), Path(f"{split}-{width}"), RunOptions(8))
    return " ".join(f"{split}-{width}" for width in WIDTHS)


def measure():
    training = gold_graphs("train")
    encoders = ""
    for agent, seed in each_named(TRAINED):
        out = f"{agent}-{seed}"
        encoders += f" --encoder {out}"
        if not Path(out, "encoder.json").exists():
            schedule = f"--steps 160 --batch-size 1 --save-every 80 --held-out 0.03 --seed {seed}"
            forestep(f"encoder train {training} --objective path --show none {FROZEN[agent]} {schedule} --out {out}")
    return forestep(f"encoder probe {gold_graphs('test')}{encoders} --json", stdout=subprocess.PIPE).stdout


def show(rows):
    sizes = [fmean(row["nodes"]) for row in rows]
    lines = {label: [f"{agent}-{seed}" for seed in SEEDS] for agent, label in TRAINED.items()}
    lines |= {label: [name] for name, label in UNTRAINED.items()}
    print("Nodes and paths:", *(f"{row['nodes']} {row['paths']};" for row in rows))
    _, axes = plt.subplots(figsize=(7, 3.6), layout="constrained")
    for label, names in lines.items():
        by_size = [[row["perplexity"][name] for name in names] for row in rows]
        print(f"{label}:", *(f"{fmean(each):.2f} ({min(each):.2f} to {max(each):.2f});" for each in by_size))
        axes.plot(sizes, list(map(fmean, by_size)), "o-" if len(names) > 1 else "o--", label=label)
        axes.fill_between(sizes, list(map(min, by_size)), list(map(max, by_size)), alpha=0.2)
    axes.set(xlabel="Nodes in the graph", ylabel="Perplexity of a path", yscale="log")
    axes.set_yticks([1, 1.5, 2, 3, 5, 8], labels=["1", "1.5", "2", "3", "5", "8"])
    axes.minorticks_off()
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
    plt.rcParams["svg.fonttype"] = "none"
    plt.savefig("paths.svg", metadata={"Date": None, "Creator": None})


Path(sys.argv[1]).mkdir(parents=True, exist_ok=True)
os.chdir(sys.argv[1])
figures = Path("paths.json")
if not figures.exists():
    figures.write_bytes(measure())
show(json.loads(figures.read_bytes()))
