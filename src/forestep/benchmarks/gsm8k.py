"""GSM8K (Cobbe and colleagues, 2021): grade-school word problems, scored by numeric equality."""

import random
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from forestep.benchmarks.benchmark import Benchmark, json_lines
from forestep.benchmarks.download import Download
from forestep.core.task import Task
from forestep.environments.factory import EnvironmentFactory
from forestep.environments.reasoning import Reasoning, closing_question
from forestep.prompts import transcripts
from forestep.tasks.suite import Move, Suite, maths_defaults
from forestep.tools.calculator import calculator

SHOTS = 4
_SOURCE = "https://raw.githubusercontent.com/openai/grade-school-math/3101c7d5072418e28b9008a6636bde82a006892c"
_FILE = "grade_school_math/data/{}.jsonl"
_CHECKSUMS = {
    "test": "3730d312f6e3440559ace48831e51066acaca737f6eabec99bccb9e4b3c39d14",
    "train": "17f347dc51477c50d4efb83959dbb7c56297aba886e5544ee2aaed3024813465",
}


def load(folder: Path, split: str, seed: int, options: Mapping[str, Any]) -> Suite:
    train = json_lines(folder / _FILE.format("train"))
    shown = random.Random(seed).sample(range(len(train)), SHOTS)
    rows = json_lines(folder / _FILE.format(split))
    return Suite(
        [
            Task(str(place), row["question"], _number(row))
            for place, row in enumerate(rows)
            if split != "train" or place not in shown
        ],
        world=EnvironmentFactory.of(
            Reasoning, options, transcripts("gsm8k_examples"), [_solution(train[place]) for place in shown]
        ),
        scorer="number",
        defaults=maths_defaults(width=3, iterations=5),
        max_steps=5,
        solution=lambda task: _moves(rows[int(task)]),
    )


def _number(row: dict[str, str]) -> str:
    return row["answer"].split("####")[1].strip().replace(",", "")


def _solution(row: dict[str, str]) -> str:
    working = " ".join(re.sub(r"<<.*?>>", "", row["answer"].split("####")[0]).split())
    return f"Question: {row['question']}\nThought: {working}\nFinal Answer: {_number(row)}"


def _moves(row: dict[str, str]) -> list[Move]:
    """The solutions have no sub-questions, so each calculator note becomes one. A mistake changes one operator."""
    moves = []
    for expression, value in re.findall(r"<<([^=>]*[-+*/][^=>]*)=([^>]*)>>", row["answer"]):
        operators = (found for found in re.finditer(r"(?<=[\d)])[-+*/]", expression))
        slips = [
            expression[: it.start()] + sign + expression[it.end() :]
            for it in operators
            for sign in "+-*/"
            if sign != it[0]
        ]
        moves.append(replace(_asking(expression, value), mistakes=[move for slip in slips for move in _attempt(slip)]))
    return [*moves, Move(closing_question(row["question"]), f"The answer is {_number(row)}.", _number(row))]


def _attempt(expression: str) -> list[Move]:
    try:
        return [_asking(expression, f"{float(calculator(expression)):.6g}")]
    except (ValueError, ArithmeticError):
        return []


def _asking(expression: str, value: str) -> Move:
    spaced = re.sub(r"(?<=[\d)])([-+*/])", r" \1 ", expression)
    return Move(f"What is {spaced}?", f"{spaced} = {value}. The answer is {value}.")


BENCHMARK = Benchmark(
    "gsm8k",
    list(_CHECKSUMS),
    [Download(_SOURCE, [_FILE.format(split)], sha) for split, sha in _CHECKSUMS.items()],
    load,
)
