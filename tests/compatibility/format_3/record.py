"""Record what the release of run format 3, e1aa443, stores. Only that release can run this.

PYTHONPATH=RELEASE/src python -m tests.compatibility.format_3.record
"""

# isort: skip_file
import asyncio
import importlib
import json
import os
import shutil
import tempfile
from contextlib import chdir
from pathlib import Path
from unittest import mock

import yaml

from forestep import ScriptedModel, evaluate_sync, improve_sync
from forestep.agent.settings import KEYS
from forestep.core.graph_view import GraphForm
from forestep.learning.encoder import preparation
from forestep.learning.training_loop import Schedule
from tests.compatibility.format_3 import programs, project, tiny
from tests.compatibility.restoring import dump
from tests.support.server import MockServer, error, says

HERE = Path(__file__).parent
STORED = HERE / "stored"
PAID = Path("paid.txt")


def keep(path):
    """Copy a file or folder into `stored/`, with each run's database as SQL."""
    for file in sorted(Path(path).rglob("*")) or [Path(path)]:
        if (
            file.is_dir()
            or file.suffix in (".lock", ".sqlite-shm", ".sqlite-wal")
            or "locks" in file.parts
            or "checkpoint" in file.name
        ):
            continue
        copy = STORED / file
        copy.parent.mkdir(parents=True, exist_ok=True)
        if file.name == "run.sqlite":
            dump(file.parent, copy.with_suffix(".sql"))
        else:
            shutil.copyfile(file, copy)


def record_runs(server):
    programs.improve([])
    (memory,) = Path("better").rglob("memory.json")
    shutil.copyfile(memory, "memory.json")
    server.script = programs.serve
    programs.variants()
    for program in programs.SCORED.values():
        program()
    PAID.unlink()
    asyncio.run(programs.interrupt_after_paying())
    programs.labelled()
    server.script = [says("Reason: It is on the way.\nScore: 2"), error(400, "It was filtered.")]
    programs.judge_plans()
    server.script = [says("Cause: It looked up the wrong item.\nFix: Read the question.")]
    expected = {"causes": programs.find_causes(), "tools_offered": programs.tools_offered(server)}
    expected["remembered"] = programs.remembered()
    runs = ["variants", *programs.SCORED, "interrupted", "labelled"]
    expected["runs"] = {run: programs.figures(run) for run in runs}
    expected["groups"] = {run: programs.groups(run) for run in [*programs.SCORED, "interrupted"]}
    for path in ["better", "memory.json", *runs]:
        keep(path)
    expected["rescored"] = {}
    for run in ("endings", "own_scorer", "judge_as_scorer"):
        expected["rescored"][run] = programs.rescored(run)
    return expected


def record_pauses():
    predicted = "\nPredictions:\n1. If it works, then I go on.\n2. If it fails, then I say so."
    look = f'Thought: I look.\nAction: price("mug"){predicted}'
    pay = f"Matched: 1\nThought: I pay.\nAction: pay(2){predicted}"
    answer = 'Matched: none\nThought: Done.\nFinal Answer: {"euros": 2}'
    agent = programs.live_agent([look, pay, answer, look, pay])
    first = agent.run_sync("Refund my mug.")
    finished = agent.resume_sync(first, {first.pending[0].id: True})
    paused = agent.run_sync("Refund the other too.", previous=finished)
    results = {"resumed": first, "finished": finished, "paused": paused}
    for name, result in results.items():
        Path(f"{name}.json").write_text(result.to_json())
        keep(f"{name}.json")
    keep("live")
    return {"results": {name: result.to_dict() for name, result in results.items()}, "live": programs.figures("live")}


def record_weights():
    tiny.save_model("tiny")
    teacher = ScriptedModel(lambda request: "Action: up")
    test = [{"question": f"Reach the roof {number}."} for number in range(6)]
    improve_sync(
        tiny.climber("act"), tiny.FLATS, test=test, methods="weights:rank=1:rate=0.05", teacher=teacher, out="t"
    )
    (config,) = Path("t").rglob("adapter_config.json")
    shutil.copytree(config.parent, "adapter")

    # The command has no flag for a network this small.
    searcher = tiny.climber("act+bfs:evaluator=reward:merge=false")
    evaluate_sync(searcher, tiny.FLATS[:2], out="searched")
    form = GraphForm(observations=True, path=True, siblings=True)
    shape = {"held_out": 0, "heads": 1, "form": form, "graph": "tree"}
    arguments = (searcher.model, [Path("searched")], Schedule(4, 2, 0.02, 0))
    with mock.patch.object(preparation, "_EVALUATOR_WIDTH", 4):
        trainers = {
            "encoder": preparation.prepare(*arguments, objective="action", hidden=4, **shape),
            "evaluator": preparation.prepare_evaluator(*arguments, features="hidden", **shape),
        }
    for folder, trainer in trainers.items():
        trainer.train(Path(folder), at_once=2, save_every=4, report=lambda progress: None)
    tiny.trained_variants()
    for folder in ("adapter", *trainers, "trained"):
        keep(folder)
    return {
        "base_logprobs": tiny.logprobs(),
        "tuned_logprobs": tiny.logprobs(adapter="adapter"),
        "soft_tokens": tiny.soft_tokens(),
        "values": tiny.values(),
        "trained": programs.figures("trained"),
    }


def check_every_key_is_used():
    used = set()
    for file in (HERE / "project").glob("*.yaml"):
        used.update(yaml.safe_load(file.read_text()))
    assert used >= set(KEYS), set(KEYS) - used


def record():
    check_every_key_is_used()
    shutil.rmtree(STORED, ignore_errors=True)
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch), MockServer() as server:
        shutil.copytree(HERE / "project", scratch, dirs_exist_ok=True)
        project.__path__ = [scratch]  # Agent files name code by a relative path only if it is in the current folder.
        importlib.reload(project.shop)
        os.environ.update(programs.VARIABLES, OPENAI_BASE_URL=server.url)
        expected = record_runs(server) | record_pauses() | record_weights()
    (HERE / "expected.json").write_text(json.dumps(expected, indent=1) + "\n")


if __name__ == "__main__":
    record()
