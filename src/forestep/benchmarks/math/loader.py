"""MATH (Hendrycks and colleagues, 2021): 30 problems a subject, drawn from MATH-500 and scored with math-verify."""

import random
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from forestep.benchmarks.benchmark import Benchmark, interleave, json_lines
from forestep.benchmarks.download import Download
from forestep.benchmarks.subquestions.world import Reasoning, worked_steps
from forestep.benchmarks.suite import Suite, maths_defaults
from forestep.core.prompts import transcripts
from forestep.core.task import Task
from forestep.environments.factory import EnvironmentFactory

PER_SUBJECT = 30
_SOURCE = "https://media.githubusercontent.com/media/openai/prm800k/7ecc794703b2877f63226f2477a49b34f9b25163"
_FILE = "prm800k/math_splits/test.jsonl"
_CHECKSUM = "35dc41080a3680858b27fa7e0533d2d547825316fc5dafe5d316f4ccc5a06132"


def load(folder: Path, split: str, seed: int, options: Mapping[str, Any]) -> Suite:
    rows = json_lines(folder / _FILE)
    if split == "test":
        rows = _sample_by_subject(rows, seed)
    examples = transcripts("benchmarks/math/examples")
    return Suite(
        [_task(row) for row in rows],
        world=EnvironmentFactory.of(Reasoning, options, examples, [_cot_example(example) for example in examples]),
        scorer="math",
        defaults=maths_defaults(width=5, iterations=8),
        max_steps=7,
    )


def _sample_by_subject(rows: list[dict[str, Any]], seed: int) -> list[dict[str, Any]]:
    samples = []
    for subject in sorted({row["subject"] for row in rows}):
        problems = [row for row in rows if row["subject"] == subject]
        samples.append(random.Random(seed).sample(problems, min(PER_SUBJECT, len(problems))))
    return interleave(samples)


def _task(row: dict[str, Any]) -> Task:
    return Task(row["unique_id"], row["problem"], row["answer"], {"subject": row["subject"], "level": row["level"]})


def _cot_example(example: str) -> str:
    """Rewrite an example with sub-questions as one chain of thought."""
    problem, steps = worked_steps(example)
    thoughts = []
    for _, observation in steps:
        thought, _, answer = observation.partition(" The answer is ")
        thoughts.append(thought)
    return f"Question: {problem}\nThought: {' '.join(thoughts)}\nFinal Answer: {answer.rstrip('.')}"


BENCHMARK = Benchmark("math", ["test", "all"], [Download(_SOURCE, [_FILE], _CHECKSUM)], load)
