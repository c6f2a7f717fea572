"""Generated mazes, for testing whether a method uses what other branches have seen. No files are needed."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from forestep.benchmarks.benchmark import Benchmark
from forestep.benchmarks.maze.world import Maze
from forestep.benchmarks.suite import Move, Suite
from forestep.core.task import Task
from forestep.environments.factory import EnvironmentFactory

_NUMBERS = {"test": range(500), "train": range(500, 5500)}


def load(folder: Path, split: str, seed: int, options: Mapping[str, Any]) -> Suite:
    world = EnvironmentFactory.of(Maze, options)

    def solution(task_id: str) -> list[Move]:
        return [Move(door) for door in Maze(Task(task_id, ""), **world.options).way_out()]

    return Suite(
        [Task(str(number), f"Find the way out of maze {number}.") for number in _NUMBERS[split]],
        world=world,
        defaults={"bfs": "act+bfs:width=2"},
        max_steps=world.options["depth"],
        solution=solution,
    )


BENCHMARK = Benchmark("maze", list(_NUMBERS), [], load)
