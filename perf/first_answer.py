"""Seconds from typing the demo's command to its answer, with and without the agent's prefix on disk.

python perf/first_answer.py [CHECKOUT]

It deletes the stored prefixes of the default model. Another CHECKOUT is timed in the same rounds. Each time is a
median, with the model downloaded and quantised already.
"""

import os
import shutil
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path
from statistics import median

from forestep.models.local.quantization import Int8Store
from forestep.models.local.weights import fetch

REPOSITORY = Path(__file__).parents[1]
MODEL = "ibm-granite/granite-3.3-2b-instruct"
QUESTION = "A garden is 14 m long and 9 m wide. How long is its diagonal path?"
ROUNDS = 3


def seconds_to_answer(checkout, strategy):
    command = [sys.executable, "-m", "forestep", "run", QUESTION, "--tools", "examples/geometry.py"]
    command += ["--strategy", strategy, "--model", f"local:{MODEL}"]
    environment = os.environ | {"PYTHONPATH": str(checkout / "src")}
    start = time.perf_counter()
    done = subprocess.run(command, cwd=checkout, env=environment, capture_output=True, text=True, check=True)
    if "16.6" not in done.stdout:
        sys.exit(f"The answer is wrong: {done.stdout}")
    return time.perf_counter() - start


def main(other=None):
    times = defaultdict(list)
    seconds_to_answer(REPOSITORY, "react")  # Downloads and quantises.
    for _ in range(ROUNDS):
        shutil.rmtree(Int8Store(fetch(MODEL)).folder / "prefixes")
        if other:
            times[f"preact, in {other}"].append(seconds_to_answer(Path(other).resolve(), "preact"))
        for strategy in ("preact", "react"):
            for start in ("first", "later"):
                times[f"{strategy}, {start} start"].append(seconds_to_answer(REPOSITORY, strategy))
    for name, seconds in times.items():
        print(f"{name}: {median(seconds):.1f} ({min(seconds):.1f} to {max(seconds):.1f})")


if __name__ == "__main__":
    main(*sys.argv[1:])
