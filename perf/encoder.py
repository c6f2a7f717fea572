"""Do soft tokens pay? The Encoder of Thoughts beside its controls, each trained as long, with three seeds.

python perf/encoder.py maze FOLDER [AGENT[-SEED] ...]

It trains and tests the named agents, by default all of them, and then compares those that FOLDER holds. It prints each
command that it runs. Nothing finished is run again, so several processes may share a folder, each with its own agents.
"""

import os
import shlex
import subprocess
import sys
from pathlib import Path
from statistics import fmean

from forestep.report.compare.statistics import interval, paired
from forestep.runs.reader import RunReader

MODEL = "local:HuggingFaceTB/SmolLM2-135M-Instruct"
SEEDS = (0, 1, 2)
TEST_TASKS = 200

FROZEN = {
    "eot": "--learning-rate 3e-4",
    "shuffled": "--learning-rate 3e-4 --shuffle-edges",
    "softprompt": "--architecture softprompt",
    "nodelist": "--architecture softprompt --text nodes",
    "textgraph": "--architecture softprompt --text paths",
}
"""The flags of `encoder train`. A frozen model's text controls get prompt tuning, so that they are trained too."""


def forestep(command):
    print("forestep", command, flush=True)
    arguments = [sys.executable, "-m", "forestep", *shlex.split(command)]
    subprocess.run(arguments, env=os.environ | {"FORESTEP_MODEL": MODEL}, check=True)


def maze(agent, seed):
    forestep("encoder collect maze --from gold --limit 600 --out searches")
    out = f"{agent}-{seed}"
    if not Path(out, "encoder.json").exists():
        schedule = f"--steps 100 --batch-size 8 --save-every 25 --held-out 0.02 --seed {seed}"
        forestep(f"encoder train searches {FROZEN[agent]} {schedule} --out {out}")
    context = "softprompt" if "softprompt" in FROZEN[agent] else "eot"
    forestep(f"eval maze -s bfs:evaluator=logprob+{context} --encoder {out} --limit {TEST_TASKS} --out {out}/test")


def read_test(folder):
    """Return each task's score and the mean tokens of a prompt, or None unless the test is finished."""
    if not folder.exists():
        return None
    with RunReader(folder) as run:
        outcomes = sorted(run.outcomes(), key=lambda outcome: outcome.task)
    if len(outcomes) < TEST_TASKS:
        return None
    calls = sum(outcome.usage.calls for outcome in outcomes)
    tokens = sum(outcome.usage.input_tokens for outcome in outcomes)
    return [outcome.score for outcome in outcomes], tokens / max(calls, 1)


def compare(agents):
    """Print each agent's mean over its seeds. An interval is over the tasks, and says nothing of other seeds."""
    means = {}
    for agent in agents:
        tests = list(filter(None, (read_test(Path(f"{agent}-{seed}/test")) for seed in SEEDS)))
        if not tests:
            continue
        by_seed, tokens = zip(*tests, strict=True)
        means[agent] = list(map(fmean, zip(*by_seed, strict=True)))
        low, high = interval(means[agent])
        line = f"{agent:11} {fmean(means[agent]):6.1%} ({100 * low:.1f} to {100 * high:.1f}); by seed "
        line += " ".join(f"{100 * fmean(scores):.1f}" for scores in by_seed) + f"; {fmean(tokens):.0f} tokens a call"
        if agent != "eot" and "eot" in means:
            lead = paired(means["eot"], means[agent])
            low, high = lead.interval
            line += f"; eot leads by {100 * lead.difference:+.1f} ({100 * low:+.1f} to {100 * high:+.1f})"
        print(line)


WORK = {"maze": (maze, FROZEN)}


def main(work, folder, *names):
    Path(folder).mkdir(parents=True, exist_ok=True)
    os.chdir(folder)
    run, agents = WORK[work]
    for name in names or agents:
        agent, _, seed = name.partition("-")
        for each in [int(seed)] if seed else SEEDS:
            run(agent, each)
    compare(agents)


if __name__ == "__main__":
    main(*sys.argv[1:])
