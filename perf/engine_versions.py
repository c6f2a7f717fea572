"""The embedded engine beside an earlier version of itself. Both get the same recorded calls, in new processes.

git worktree add ../before 30a05a7
python perf/engine_versions.py ../before --data DIR
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

from engine import LARGE, REPOSITORY, SMALL, Recorded, demo_episode, gsm8k_search
from engine_peers import Wave
from engine_table import misses, show, show_speed

from forestep import Agent, Reply, Request, evaluate_sync
from forestep.core.model import Message
from forestep.models.local.weights import fetch

FIELDS = ("stop", "grammar", "temperature", "max_tokens", "seed", "continuations")
WINDOW = 256


def replay(checkout: Path, source: str, precision: str, waves: list[Wave]) -> dict:
    """Replay the calls in a new process, on a checkout's code. `since_start` includes loading the model."""
    calls = [[as_json(request) for request, _ in wave] for wave in waves]
    with tempfile.NamedTemporaryFile("w") as file:
        json.dump(calls, file)
        file.flush()
        command = [sys.executable, Path(__file__).with_name("engine_replay.py"), source, precision, file.name]
        environment = os.environ | {"PYTHONPATH": str(checkout / "src")}
        started = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as process:
            return json.loads(process.stdout.readline()) | {"since_start": time.perf_counter() - started}


def as_json(request: Request) -> dict:
    messages = [(message.role, message.content) for message in request.messages]
    return {"messages": messages} | {name: getattr(request, name) for name in FIELDS}


def compare(what: str, source: str, precision: str, waves: list[Wave], target: float, clock: str = "seconds") -> None:
    ours = []
    theirs = []
    for _ in range(flags.rounds):
        theirs.append(replay(flags.before, source, precision, waves))
        ours.append(replay(REPOSITORY, source, precision, waves))
    show_speed(what, median(run[clock] for run in ours), median(run[clock] for run in theirs), target)
    new, old = ours[0], theirs[0]
    same = sum(left == right for left, right in zip(new["texts"], old["texts"], strict=True))
    gap = max((abs(left - right) for left, right in zip(new["logprobs"], old["logprobs"], strict=True)), default=0)
    unchanged = same == len(new["texts"]) and gap < 1e-3
    figure = f"{same} of {len(new['texts'])} texts the same, log-probabilities within {gap:.5f}"
    show(f"  replies in {precision}", figure, unchanged or precision != "float32")


def record_and_compare(
    what: str, source: str, precision: str, work: Callable[[Recorded], object], target: float
) -> None:
    model = Recorded(source, precision=precision)
    work(model)
    compare(what, source, precision, model.waves, target)


def blocksworld() -> None:
    def search(model: Recorded) -> None:
        evaluate_sync(Agent(model), "blocksworld", "mcts:merge=false", data=flags.data, limit=2, concurrency=1)

    record_and_compare("Blocksworld MCTS", SMALL, "float32", search, target=1)


def gsm8k() -> None:
    record_and_compare("GSM8K BFS", SMALL, "int8", lambda model: gsm8k_search(model, flags.data), target=1)


def preact() -> None:
    record_and_compare("One PreAct episode", LARGE, "int8", demo_episode, target=1)


def window() -> None:
    """Compare on the small model's weights, read as a Mistral's with a sliding window in every layer."""

    def plan(model: Recorded) -> None:
        evaluate_sync(Agent(model), "blocksworld", "bfs", data=flags.data, split="4", limit=1)

    with tempfile.TemporaryDirectory() as folder:
        for file in fetch(SMALL).iterdir():
            if file.name != "config.json":
                Path(folder, file.name).symlink_to(file.resolve())
        config = json.loads((fetch(SMALL) / "config.json").read_text())
        config |= {"model_type": "mistral", "architectures": ["MistralForCausalLM"], "sliding_window": WINDOW}
        Path(folder, "config.json").write_text(json.dumps(config))
        record_and_compare("Blocksworld BFS, sliding window", folder, "float32", plan, target=5)
        record_and_compare(
            "GSM8K BFS, sliding window", folder, "float32", lambda model: gsm8k_search(model, flags.data), target=5
        )


def start() -> None:
    waves = [[(Request((Message("user", "What is 17 plus 25?"),), max_tokens=1), Reply())]]
    replay(REPOSITORY, LARGE, "int8", waves)  # The first start.
    compare("Second start, to the first token", LARGE, "int8", waves, target=2, clock="since_start")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (blocksworld, gsm8k, preact, window, start)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("before", type=Path, help="A checkout of the earlier version.")
    parser.add_argument("--only", choices=parts, nargs="+")
    parser.add_argument("--data", help="Benchmark data. By default it is downloaded.")
    parser.add_argument("--rounds", type=int, default=1, help="Of each version in turn. The median counts.")
    flags = parser.parse_args()
    for name in flags.only or parts:
        parts[name]()
    sys.exit(bool(misses))
