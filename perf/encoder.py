"""Do soft tokens pay? The Encoder of Thoughts beside its controls, each trained as long, with three seeds.

python perf/encoder.py maze|countdown FOLDER [AGENT[-SEED] ...]

It trains and tests the named agents, by default all of them, and then compares those that FOLDER holds. It prints each
command that it runs. Nothing finished is run again, so several processes may share a folder, each with its own agents.
After `maze`, the work `large` in the same folder tries those encoders on graphs of 32 nodes.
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

TUNED = {
    "eot": ("bfs+eot", "weights:encoder:graph=search:encoder_rate=0.0003"),
    "shuffled": ("bfs+eot", "weights:encoder:graph=search:encoder_rate=0.0003:shuffle"),
    "softprompt": ("bfs+softprompt", "weights:encoder:architecture=softprompt"),
    "nodelist": ("bfs+nodelist", "weights"),
    "textgraph": ("bfs+textgraph:observations", "weights"),
    "plain": ("bfs", "weights"),
}
"""The strategy and the method of `improve`."""


def forestep(command, **options):
    print("forestep", command, flush=True)
    arguments = [sys.executable, "-m", "forestep", *shlex.split(command)]
    return subprocess.run(arguments, env=os.environ | {"FORESTEP_MODEL": MODEL}, check=True, **options)


def maze(agent, seed):
    out = f"{agent}-{seed}"
    if not Path(out, "encoder.json").exists():
        forestep("encoder collect maze --from gold --limit 600 --out searches")
        schedule = f"--steps 100 --batch-size 8 --save-every 25 --held-out 0.02 --seed {seed}"
        forestep(f"encoder train searches {FROZEN[agent]} {schedule} --out {out}")
    search_maze(agent, seed, f"--limit {TEST_TASKS} --out {out}/maze")


def large(agent, seed):
    """The last level of a maze of ten doors has 32 nodes. As text that is slow, so only its length is measured."""
    out = f"{agent}-{seed}/large"
    search_maze(agent, seed, f"--env-option depth=10 --limit {TEST_TASKS if agent == 'eot' else 3} --out {out}")
    with RunReader(out) as run:
        last_calls = [run.model_calls(outcome.id)[-1] for outcome in run.outcomes()]
    print(f"{agent} at 32 nodes: {fmean(reply.usage.input_tokens for _, reply in last_calls):.0f} tokens a prompt")


def search_maze(agent, seed, flags):
    context = "softprompt" if "softprompt" in FROZEN[agent] else "eot"
    forestep(f"eval maze -s bfs:evaluator=logprob+{context} --encoder {agent}-{seed} {flags}")


def countdown(agent, seed):
    """`improve` gets few validation and test tasks, all from `train`, since nothing is chosen here."""
    out = f"{agent}-{seed}"
    if agent == "random":
        forestep(f"eval countdown -s bfs:evaluator=random --seed {seed} --out {out}/countdown")
        return
    strategy, method = TUNED[agent]
    method += f":epochs=1:batch=400:rate=0.0007:seed={seed}"
    sizes = "--limit 600 --max-validation 2 --max-test 6"
    forestep(f"improve countdown --teacher gold -s {strategy} --methods {method} {sizes} --out {out}")
    file = next(Path(out).glob("candidate.yaml"), f"{out}/agent.yaml")
    forestep(f"eval countdown --agent {file} --out {out}/countdown")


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


def compare(work, agents):
    """Print each agent's mean over its seeds. An interval is over the tasks, and says nothing of other seeds."""
    means = {}
    for agent in agents:
        tests = list(filter(None, (read_test(Path(f"{agent}-{seed}", work)) for seed in SEEDS)))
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


def each_named(names):
    """Yield each (agent, seed) that some names such as `eot` and `eot-1` stand for."""
    for name in names:
        agent, _, seed = name.partition("-")
        yield from ((agent, each) for each in ([int(seed)] if seed else SEEDS))


WORK = {
    "maze": (maze, list(FROZEN)),
    "large": (large, ["eot", "textgraph"]),
    "countdown": (countdown, [*TUNED, "random"]),
}


def main(work, folder, *names):
    Path(folder).mkdir(parents=True, exist_ok=True)
    os.chdir(folder)
    run, agents = WORK[work]
    for agent, seed in each_named(names or agents):
        run(agent, seed)
    compare(work, agents)


if __name__ == "__main__":
    main(*sys.argv[1:])
