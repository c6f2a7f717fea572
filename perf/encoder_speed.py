"""Examples a minute of `forestep encoder train` with its defaults, in this tree and at an earlier commit, side by side.

python perf/encoder_speed.py COMMIT

Each collects its own gold graphs. The time to start is taken out, as the difference between a longer and a shorter run.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

MODEL = "local:HuggingFaceTB/SmolLM2-135M-Instruct"
REPOSITORY = Path(__file__).parents[1]
BATCH = 32
STEPS = {"maze": 5, "blocksworld": 3}


def seconds(source, command):
    environment = os.environ | {"PYTHONPATH": str(source), "FORESTEP_MODEL": MODEL}
    started = time.perf_counter()
    subprocess.run(
        [sys.executable, "-m", "forestep", *command.split()], env=environment, check=True, capture_output=True
    )
    return time.perf_counter() - started


def examples_a_minute(source, benchmark, folder):
    seconds(source, f"encoder collect {benchmark} --from gold --limit 50 --out {folder}/run")
    steps = STEPS[benchmark]
    train = f"encoder train {folder}/run --held-out 0 --batch-size {BATCH}"
    short, long = (seconds(source, f"{train} --steps {count} --out {folder}/{count}") for count in (1, 1 + steps))
    return 60 * steps * BATCH / (long - short)


with tempfile.TemporaryDirectory() as folder:
    archive = subprocess.run(["git", "archive", sys.argv[1], "src"], cwd=REPOSITORY, check=True, capture_output=True)
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    for benchmark in STEPS:
        before = examples_a_minute(f"{folder}/src", benchmark, f"{folder}/{benchmark}-before")
        now = examples_a_minute(REPOSITORY / "src", benchmark, f"{folder}/{benchmark}-now")
        print(f"{benchmark}: {now:.0f} examples a minute against {before:.0f}, {now / before:.1f} times", flush=True)
