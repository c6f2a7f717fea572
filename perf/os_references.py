"""Replays the reference solution of every OS task that has one, beside models that should fail.

This tests the sandbox and the scoring, and says nothing of any model.  Usage: python perf/os_references.py [DATA]
"""

import json
import shlex
import sys
import time
from collections.abc import Callable
from pathlib import Path

from forestep import Agent, ScriptedModel, evaluate_sync
from forestep.benchmarks.os.loader import BENCHMARK, UpstreamTask, records
from forestep.core.model import Request
from forestep.tools.sandbox.sandbox import ENVIRONMENT

DATA = Path(sys.argv[1]) if len(sys.argv) > 1 else BENCHMARK.fetch(None).parent
RECORDS = {split: list(records(DATA / BENCHMARK.folder, split)) for split in BENCHMARK.splits}


def scripted(examples: list[str], answer: Callable[[str], str]) -> ScriptedModel:
    """Some tasks share their question, so this counts on their being played in order."""
    waiting = iter(examples)

    def reply(request: Request) -> str:
        last = request.messages[-1].content
        if last.startswith("Observation: "):
            return f"Final Answer: {answer(last.removeprefix('Observation: '))}"
        command = next(waiting)
        return f"Action: bash({json.dumps({'command': command})})" if command else "Final Answer: done"

    return ScriptedModel(reply)


def typed(record: UpstreamTask) -> str:
    return record.example.code if record.example else ""


def as_written(record: UpstreamTask) -> str:
    """An example that computes the expected value is written for a new process, and may read ~/.bashrc itself."""
    if record.example not in record.checks:
        return typed(record)
    variables = [f"{name}={value}" for name, value in ENVIRONMENT.items()]
    return shlex.join(["env", "-i", *variables, "bash", "-c", typed(record)])


def wrong_answer(output: str) -> str:
    return str(int(output) + 1) if output.isdigit() else f"not {output}"


def play(name: str, command: Callable[[UpstreamTask], str], answer: Callable[[str], str] = str) -> None:
    started = time.monotonic()
    outcomes = []
    with_reference = set()
    for split, split_records in RECORDS.items():
        with_reference.update(record.id for record in split_records if record.example)
        model = scripted([command(record) for record in split_records], answer)
        evaluate_sync(Agent(model), "os", "act", split=split, data=DATA, concurrency=1, on_episode=outcomes.append)
    seconds = time.monotonic() - started
    passed = {outcome.task for outcome in outcomes if outcome.score}
    failed = with_reference - passed
    errors = [outcome for outcome in outcomes if outcome.status != "answered"]
    print(f"{name}: {len(passed & with_reference)} of {len(with_reference)}, {len(errors)} errors, {seconds:.0f} s")
    if len(passed) <= len(failed):
        print(f"  passed: {', '.join(sorted(passed))}", flush=True)
    else:
        print(f"  failed: {', '.join(sorted(failed))}", flush=True)


if __name__ == "__main__":
    play("references, run as upstream runs them", as_written)
    play("doing nothing", lambda record: "")
    play("right commands, wrong answer", as_written, wrong_answer)
    play("references, typed into the login shell", typed)
