"""ALFWorld games (Shridhar and colleagues, 2021), scored by whether the game was won.

`dev` and `test` are AgentBench's lists. `train` holds games in other rooms.
"""

import functools
import json
import re
from collections.abc import Mapping
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from forestep.agent.strategy import Strategy
from forestep.benchmarks import agentbench
from forestep.benchmarks.benchmark import Benchmark, interleave
from forestep.benchmarks.download import ArchiveDownload, Download
from forestep.benchmarks.household.process import winning_commands
from forestep.benchmarks.household.world import Household
from forestep.benchmarks.suite import Move, Suite
from forestep.core.errors import UsageError
from forestep.core.task import Task
from forestep.core.text import digest
from forestep.environments.factory import EnvironmentFactory

RULES = replace(agentbench.RULES, identical_replies=3, lists_admissible=True)
_LIST = "data/alfworld/{}.json"
_LIST_CHECKSUMS = {
    "dev": "20b8f28be96aa2c011edd5a43653c5ee8089d51442e42cc8f361ce9866cc6ce0",
    "test": "4c576333113019a65fef8e0648031a54dd5f75165686e7f3d4e3cfe98e0781df",
}
_GAMES = "household"
_GAME_COMMIT = "e9fa78bde2633e43d09ec9328157e60c4de7607f"
_GAME_SOURCE = f"https://raw.githubusercontent.com/LeapLabTHU/ExpeL/{_GAME_COMMIT}/data/alfworld"
_GAME_CHECKSUMS = {
    "dev": "49bf897f80ad52966a5a0b9a9f99dcbd677ab6ddd483ad14efc6350b3dd14ff1",
    "test": "73fcd0651b2e449c02b00ee08a42a7da8f06924b28bfc6cb5351d51f8e47e49e",
}
_TRAINING_GAMES = ArchiveDownload(
    f"https://github.com/LeapLabTHU/ExpeL/archive/{_GAME_COMMIT}.tar.gz",
    inside=f"ExpeL-{_GAME_COMMIT}/data/alfworld",
    pattern="json_2.1.1/valid_[st]*/*/*/game.tw-pddl",  # valid_seen and valid_train, but not valid_unseen.
    wanted=lambda game: re.search(rb'"solvable":\s*true', game) is not None,
    sha256="be763f0870d33d7da3923bdf717e0575dd5134871e2faa606f5076f1aa5e8654",
    into=_GAMES,
)
_TRAINING_GAME_COUNT = 340
_KINDS = (
    "pick_and_place",
    "pick_clean_then_place",
    "pick_heat_then_place",
    "pick_cool_then_place",
    "look_at_obj",
    "pick_two_obj",
)
"""AgentBench's names for the kinds of chore. The name of a game's folder begins with one."""


def load(root: Path, split: str, seed: int, options: Mapping[str, Any]) -> Suite:
    games: dict[str, bytes] = {}  # As bytes, they can travel to a cluster.
    tasks_by_kind = []
    if split == "train":
        games_by_kind = _training_games(root)
        prefix = "train/"
    else:
        games_by_kind = _listed_games(root, split)
        prefix = ""
    for kind, games_of_kind in games_by_kind.items():
        tasks = []
        for index, game in enumerate(games_of_kind):
            task_id = f"{prefix}{kind}-{index}"
            games[task_id] = game
            tasks.append(Task(task_id, _goal(game), data={"type": kind}))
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
        privileges=_privileges,
    )


def _privileges(strategy: Strategy) -> list[str]:
    if strategy.search.name == "teacher":
        return ["a scripted teacher plays, not the model"]
    return []


def _training_games(root: Path) -> dict[str, list[bytes]]:
    """Return the games by kind of chore, in a fixed random order, so the first few are not all about apples."""
    games = _TRAINING_GAMES.read(root)
    if len(games) < _TRAINING_GAME_COUNT:
        raise UsageError(
            f"{root / _GAMES} has {len(games)} of the {_TRAINING_GAME_COUNT} training games. "
            f"Get them with: forestep data fetch household --split train --data {root}"
        )
    paths = sorted(games, key=digest)
    games_by_kind = {}
    for kind in _KINDS:
        games_by_kind[kind] = [games[path] for path in paths if f"/{kind}" in path]
    return games_by_kind


def _listed_games(root: Path, split: str) -> dict[str, list[bytes]]:
    games_by_kind = {}
    for kind, paths in _game_paths(root, split).items():
        games_by_kind[kind] = [(root / _GAMES / path).read_bytes() for path in paths]
    return games_by_kind


def _game_paths(root: Path, split: str) -> dict[str, list[str]]:
    """Return the paths of a split's games, by kind of chore."""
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
    [*agentbench.SPLITS, "train"],
    [*_downloads("dev"), *_downloads("test")],
    load,
    folder=".",  # The lists and the games come from two upstreams, each with its own folder.
    split_downloads={"train": _TRAINING_GAMES},
)
