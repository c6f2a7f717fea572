"""The ALFWorld games (Shridhar and colleagues, 2021) on AgentBench's lists, scored by whether the game was won."""

import functools
import json
import re
from collections.abc import Mapping
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from forestep.benchmarks import agentbench
from forestep.benchmarks.benchmark import Benchmark, interleave
from forestep.benchmarks.download import Download
from forestep.core.task import Task
from forestep.environments.factory import EnvironmentFactory
from forestep.environments.household.playing import Household
from forestep.environments.household.process import winning_commands
from forestep.tasks.suite import Move, Suite

RULES = replace(agentbench.RULES, identical_replies=3, lists_admissible=True)
_LIST = "data/alfworld/{}.json"
_LIST_CHECKSUMS = {
    "dev": "20b8f28be96aa2c011edd5a43653c5ee8089d51442e42cc8f361ce9866cc6ce0",
    "test": "4c576333113019a65fef8e0648031a54dd5f75165686e7f3d4e3cfe98e0781df",
}
_GAMES = "household"
_GAME_SOURCE = (
    "https://raw.githubusercontent.com/LeapLabTHU/ExpeL/e9fa78bde2633e43d09ec9328157e60c4de7607f/data/alfworld"
)
_GAME_CHECKSUMS = {
    "dev": "49bf897f80ad52966a5a0b9a9f99dcbd677ab6ddd483ad14efc6350b3dd14ff1",
    "test": "73fcd0651b2e449c02b00ee08a42a7da8f06924b28bfc6cb5351d51f8e47e49e",
}


def load(root: Path, split: str, seed: int, options: Mapping[str, Any]) -> Suite:
    games: dict[str, bytes] = {}  # As bytes, they can travel to a cluster.
    tasks_by_kind = []
    for kind, paths in _game_paths(root, split).items():
        tasks = []
        for index, path in enumerate(paths):
            task_id = f"{kind}-{index}"
            games[task_id] = (root / _GAMES / path).read_bytes()
            tasks.append(Task(task_id, _goal(games[task_id]), data={"type": kind}))
        tasks_by_kind.append(tasks)

    @functools.cache
    def solution(task_id: str) -> list[Move]:
        return [Move(command) for command in winning_commands(games[task_id])]

    return Suite(
        interleave(tasks_by_kind),
        world=EnvironmentFactory.of(Household, options, games, RULES),
        # About thirty commands are admissible at once, and trying each would take a replay.
        defaults={
            "bfs": "preact+bfs:width=2:samples=3:generator=sample",
            "mcts": "preact+mcts:iterations=4:samples=3:generator=sample",
        },
        max_steps=35,
        solution=solution,
    )


def _game_paths(root: Path, split: str) -> dict[str, list[str]]:
    """The games' paths, by kind of chore."""
    return dict(json.loads((root / agentbench.FOLDER / _LIST.format(agentbench.SPLITS[split])).read_bytes()))


def _goal(game: bytes) -> str:
    return str(re.findall(r'Your task is to: [^"]+', json.loads(game)["grammar"])[0])


def _downloads(split: str) -> list[Download]:
    def games(root: Path) -> list[str]:
        return list(chain.from_iterable(_game_paths(root, split).values()))

    return [
        Download(
            agentbench.SOURCE, [_LIST.format(agentbench.SPLITS[split])], _LIST_CHECKSUMS[split], agentbench.FOLDER
        ),
        Download(_GAME_SOURCE, games, _GAME_CHECKSUMS[split], _GAMES),
    ]


BENCHMARK = Benchmark(
    "household",
    list(agentbench.SPLITS),
    [*_downloads("dev"), *_downloads("test")],
    load,
    folder=".",  # The lists and the games come from two upstreams, each with its own folder.
)
