"""Generated Countdown puzzles, in which a search's other branches show what has been tried. No files are needed."""

import functools
import random
from collections.abc import Mapping
from itertools import combinations_with_replacement
from pathlib import Path
from typing import Any

from forestep.benchmarks.benchmark import Benchmark, interleave
from forestep.benchmarks.countdown.arithmetic import reachable, solutions
from forestep.benchmarks.countdown.world import Countdown, Puzzle
from forestep.benchmarks.suite import Move, Suite
from forestep.core.task import Task
from forestep.environments.factory import EnvironmentFactory

_NUMBERS = 4
_TARGETS = range(10, 100)
_TEST_TASKS = 200
_TARGETS_IN_TRAINING = 10
"""The most tasks that one set of numbers gives."""


def load(folder: Path, split: str, seed: int, options: Mapping[str, Any]) -> Suite:
    puzzles = {f"{split}/{index}": puzzle for index, puzzle in enumerate(puzzles_by_split()[split])}

    def solution(task_id: str) -> list[Move]:
        puzzle = puzzles[task_id]
        actions = random.Random(task_id).choice(list(solutions(puzzle.numbers, puzzle.target)))
        return [Move(action) for action in actions]

    return Suite(
        [Task(task_id, str(puzzle)) for task_id, puzzle in puzzles.items()],
        world=EnvironmentFactory.of(Countdown, options, puzzles),
        defaults={"bfs": "act+bfs:width=4", "mcts": "act+mcts", "lookahead": "act+lookahead:width=4"},
        solution=solution,
    )


@functools.cache
def puzzles_by_split() -> dict[str, list[Puzzle]]:
    """Deal the sets of numbers to the splits, so that no training task has a test task's numbers."""
    rng = random.Random("countdown")
    by_numbers = []
    for numbers in combinations_with_replacement(range(9, 0, -1), _NUMBERS):
        targets = [target for target in _TARGETS if target in reachable(numbers)]
        rng.shuffle(targets)
        if targets:
            by_numbers.append([Puzzle(numbers, target) for target in targets[:_TARGETS_IN_TRAINING]])
    rng.shuffle(by_numbers)
    return {"test": [puzzles[0] for puzzles in by_numbers[:_TEST_TASKS]], "train": interleave(by_numbers[_TEST_TASKS:])}


BENCHMARK = Benchmark("countdown", ["test", "train"], [], load)
