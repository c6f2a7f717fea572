"""GSM8K (Cobbe and colleagues, 2021): grade-school word problems, scored by numeric equality."""

import random
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from forestep.benchmarks.benchmark import Benchmark, json_lines
from forestep.benchmarks.download import Download
from forestep.benchmarks.subquestions.world import Reasoning, closing_question
from forestep.benchmarks.suite import Move, Suite, WholeSolution, maths_defaults
from forestep.core.prompts import transcripts
from forestep.core.task import Task
from forestep.environments.factory import EnvironmentFactory
from forestep.tools.calculator import calculator

SHOTS = 4
_SOURCE = "https://raw.githubusercontent.com/openai/grade-school-math/3101c7d5072418e28b9008a6636bde82a006892c"
_FILE = "grade_school_math/data/{}.jsonl"
_OPERATOR = re.compile(r"(?<=[\d)])([-+*/])")
_CHECKSUMS = {
    "test": "3730d312f6e3440559ace48831e51066acaca737f6eabec99bccb9e4b3c39d14",
    "train": "17f347dc51477c50d4efb83959dbb7c56297aba886e5544ee2aaed3024813465",
}


def load(folder: Path, split: str, seed: int, options: Mapping[str, Any]) -> Suite:
    train = json_lines(folder / _FILE.format("train"))
    example_indices = random.Random(seed).sample(range(len(train)), SHOTS)
    cot_examples = [_cot_example(train[index]) for index in example_indices]
    rows = json_lines(folder / _FILE.format(split))
    tasks = []
    for index, row in enumerate(rows):
        is_example = split == "train" and index in example_indices
        if not is_example:
            tasks.append(Task(str(index), row["question"], _final_answer(row)))
    return Suite(
        tasks,
        world=EnvironmentFactory.of(Reasoning, options, transcripts("benchmarks/gsm8k/examples"), cot_examples),
        scorer="number",
        defaults=maths_defaults(width=3, iterations=5),
        max_steps=5,
        solution=lambda task_id: _moves(rows[int(task_id)]),
        whole_solution=lambda task_id: _whole_solution(rows[int(task_id)]),
    )


def _final_answer(row: dict[str, str]) -> str:
    return row["answer"].split("####")[1].strip().replace(",", "")


def _whole_solution(row: dict[str, str]) -> WholeSolution:
    working = " ".join(re.sub(r"<<.*?>>", "", row["answer"].split("####")[0]).split())
    return WholeSolution(working, _final_answer(row))


def _cot_example(row: dict[str, str]) -> str:
    solution = _whole_solution(row)
    return f"Question: {row['question']}\nThought: {solution.reasoning}\nFinal Answer: {solution.answer}"


def _moves(row: dict[str, str]) -> list[Move]:
    """Turn a solution into steps. It has no sub-questions, so each calculator note becomes one."""
    moves = []
    for expression, value in re.findall(r"<<([^=>]*[-+*/][^=>]*)=([^>]*)>>", row["answer"]):
        moves.append(replace(_calculation(expression, value), mistakes=_mistakes(expression)))
    answer = _final_answer(row)
    moves.append(Move(closing_question(row["question"]), f"The answer is {answer}.", answer))
    return moves


def _mistakes(expression: str) -> list[Move]:
    """Return the calculations that differ from an expression in one operator."""
    mistakes = []
    for altered in _with_one_operator_changed(expression):
        try:
            value = float(calculator(altered))
        except (ValueError, ArithmeticError):
            continue
        mistakes.append(_calculation(altered, f"{value:.6g}"))
    return mistakes


def _with_one_operator_changed(expression: str) -> Iterator[str]:
    for match in _OPERATOR.finditer(expression):
        for operator in "+-*/":
            if operator != match[0]:
                yield expression[: match.start()] + operator + expression[match.end() :]


def _calculation(expression: str, value: str) -> Move:
    spaced = _OPERATOR.sub(r" \1 ", expression)
    return Move(f"What is {spaced}?", f"{spaced} = {value}. The answer is {value}.")


BENCHMARK = Benchmark(
    "gsm8k",
    list(_CHECKSUMS),
    [Download(_SOURCE, [_FILE.format(split)], checksum) for split, checksum in _CHECKSUMS.items()],
    load,
)
