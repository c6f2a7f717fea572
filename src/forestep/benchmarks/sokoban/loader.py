"""Generated Sokoban boards, on which a wrong push cannot be undone. No files are needed."""

import functools
import random
from collections.abc import Container, Iterator, Mapping
from itertools import cycle, islice
from pathlib import Path
from typing import Any

from forestep.benchmarks.benchmark import Benchmark
from forestep.benchmarks.sokoban.board import CELLS, Board
from forestep.benchmarks.sokoban.world import Sokoban, question
from forestep.benchmarks.suite import Move, Suite
from forestep.core.task import Task
from forestep.environments.factory import EnvironmentFactory

_COUNTS = {"test": 200, "train": 600}
_SHORTEST = 6
_LONGEST = 12
_WALLS = 2

Case = tuple[Board, list[str]]
"""A board with a shortest plan."""


def load(folder: Path, split: str, seed: int, options: Mapping[str, Any]) -> Suite:
    cases = {f"{split}/{index}": case for index, case in enumerate(cases_of(split))}
    tasks = []
    for task_id, (board, plan) in cases.items():
        tasks.append(Task(task_id, question(board), data={"steps": len(plan), "boxes": len(board.boxes)}))

    def solution(task_id: str) -> list[Move]:
        _, plan = cases[task_id]
        return [Move(move) for move in plan]

    boards = {task_id: board for task_id, (board, _) in cases.items()}
    return Suite(
        tasks,
        world=EnvironmentFactory.of(Sokoban, options, boards),
        defaults={"bfs": "act+bfs:width=16", "lookahead": "act+lookahead:width=16"},
        solution=solution,
    )


@functools.cache
def cases_of(split: str) -> list[Case]:
    """Return a split's boards. No training plan passes through a test board, however that is turned or reflected."""
    tested = set() if split == "test" else {board.shape() for board, _ in cases_of("test")}
    return list(islice(_generate(random.Random(split), tested), _COUNTS[split]))


def _generate(rng: random.Random, avoided: Container[object]) -> Iterator[Case]:
    """Yield boards of different shapes, with one box and with two in turn."""
    seen = set()
    for boxes in cycle([1, 2]):
        for start, plan in _solvable(rng, boxes):
            shapes = [board.shape() for board in start.along(plan)]
            if shapes[0] not in seen and not any(shape in avoided for shape in shapes):
                seen.add(shapes[0])
                yield start, plan
                break


def _solvable(rng: random.Random, boxes: int) -> Iterator[Case]:
    """Yield random boards whose shortest plans are of a fit length. No box starts on a target."""
    while True:
        player, *cells = rng.sample(CELLS, 1 + _WALLS + 2 * boxes)
        walls, targets = frozenset(cells[:_WALLS]), frozenset(cells[-boxes:])
        board = Board(walls, targets, player, tuple(sorted(cells[_WALLS:-boxes])))
        plan = None if board.is_plainly_lost() else board.shortest_plan(_LONGEST)
        if plan and len(plan) >= _SHORTEST:
            yield board, plan


BENCHMARK = Benchmark("sokoban", list(_COUNTS), [], load)
