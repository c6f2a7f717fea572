"""Blocksworld (Valmeekam and colleagues, 2022), in RAP's `split_v2`, which groups problems by plan length."""

import json
import random
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from forestep.agent.strategy import Defaults, Strategy
from forestep.benchmarks.benchmark import Benchmark, interleave
from forestep.benchmarks.blocksworld.training_problems import Case, mixed_problems, unseen_problems
from forestep.benchmarks.blocksworld.world import English
from forestep.benchmarks.download import Download
from forestep.benchmarks.planning import planning_suite
from forestep.benchmarks.suite import Move, Suite, WholeSolution
from forestep.environments.strips.demonstrations import Demonstrations
from forestep.environments.strips.pddl import Domain
from forestep.environments.strips.problem import Problem
from forestep.search.bfs import BFS
from forestep.search.episode import Episode
from forestep.search.mcts import MCTS
from forestep.search.tree import TreeSearch

SHOTS = 4
_LISTS = "examples/CoT/blocksworld/data"
_INSTANCES = "llm_planning_analysis/instances/blocksworld"
_DOMAIN = f"{_LISTS}/generated_domain.pddl"
_TEST_LIST = f"{_LISTS}/split_v2/split_v2_step_{{}}_data.json"
_FULL_LIST = f"{_LISTS}/full_data/step_{{}}.json"
_LENGTHS = (4, 2, 6, 8, 10, 12)
"""The length of the shortest plans in each split, the default split first."""
_JOINED_SPLIT = "6-12"
_JOINED_LENGTHS = (6, 8, 10, 12)


class Upstream:
    """Upstream's problems, by the length of their shortest plans."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.domain = Domain(folder / _DOMAIN)

    def tests(self, length: int) -> dict[str, Case]:
        return {_task_id(row[0]): self._case(row) for row in self._rows(_TEST_LIST, length)}

    def test_problems(self) -> list[Problem]:
        """Return the test problems of every length."""
        return [problem for length in _LENGTHS for problem, _ in self.tests(length).values()]

    def examples(self, length: int, count: int, seed: int) -> list[Case]:
        test_rows = self._rows(_TEST_LIST, length)
        spare_rows = [row for row in self._rows(_FULL_LIST, length) if row not in test_rows]
        return [self._case(row) for row in random.Random(seed).sample(spare_rows, count)]

    def _rows(self, file: str, length: int) -> list[list[str]]:
        return list(json.loads((self._folder / file.format(length)).read_text()))

    def _case(self, row: list[str]) -> Case:
        plan = [tuple(line.strip("()").split()) for line in row[1].splitlines()]
        return self.domain.problem(self._folder / row[0]), plan


def load(folder: Path, split: str, seed: int, options: Mapping[str, Any]) -> Suite:
    upstream = Upstream(folder)
    if split == "train":
        mixed = mixed_problems(upstream.domain.operators, upstream.test_problems())
        return _mixed_suite({f"train/{index}": case for index, case in enumerate(mixed)}, upstream, seed, options)
    if split == _JOINED_SPLIT:
        cases = dict(interleave(upstream.tests(length).items() for length in _JOINED_LENGTHS))
        return _mixed_suite(cases, upstream, seed, options)
    length = int(split.removeprefix("train-"))
    if split.startswith("train"):
        unseen = unseen_problems(upstream.domain.operators, upstream.test_problems(), length)
        cases = {f"{split}/{index}": case for index, case in enumerate(unseen)}
    else:
        cases = upstream.tests(length)
    return _suite(cases, upstream.examples(length, SHOTS, seed), options, length)


def _suite(cases: Mapping[str, Case], examples: list[Case], options: Mapping[str, Any], depth: int) -> Suite:
    wording = English()

    def privileges(strategy: Strategy) -> list[str]:
        search = strategy.search
        if isinstance(search, DepthOfTask) or getattr(search, "depth", None) == depth:
            return ["depth limit is the shortest plan's length"]
        return []

    def solution(task_id: str) -> list[Move]:
        _, plan = cases[task_id]
        return [Move(wording.action(action)) for action in plan]

    def whole_solution(task_id: str) -> WholeSolution:
        _, plan = cases[task_id]
        return WholeSolution("", wording.plan(plan))

    problems = {task_id: problem for task_id, (problem, _) in cases.items()}
    suite = planning_suite(problems, Demonstrations(wording, examples), options, f":depth={depth}")
    return replace(suite, privileges=privileges, solution=solution, whole_solution=whole_solution)


def _mixed_suite(cases: Mapping[str, Case], upstream: Upstream, seed: int, options: Mapping[str, Any]) -> Suite:
    """Make a suite in which each task has its shortest plan's length in `steps`, which is also its depth limit."""
    examples = []
    for length in _JOINED_LENGTHS:
        examples += upstream.examples(length, 1, seed)
    lengths = {task_id: len(plan) for task_id, (_, plan) in cases.items()}
    suite = _suite(cases, examples, options, max(lengths.values()))
    tasks = [replace(task, data={"steps": lengths[task.id]}) for task in suite.tasks]
    return replace(suite, tasks=tasks, defaults=_with_depth_of_task(suite.defaults))


class DepthOfTask(TreeSearch):
    """A tree search for a split of mixed plan lengths, which stops at the task's `steps` column or at `depth`."""

    async def search(self, episode: Episode) -> None:
        depth = min(episode.environment.task.data["steps"], self.depth or episode.limits.steps)
        await TreeSearch.search(self.model_copy(update={"depth": depth}), episode)


class _BFS(DepthOfTask, BFS):
    pass


class _MCTS(DepthOfTask, MCTS):
    pass


def _with_depth_of_task(defaults: Defaults) -> Defaults:
    """Return the same defaults, with `bfs` and `mcts` limited in depth task by task."""
    limited: dict[str, Any] = dict(defaults)  # `Strategy.of` takes a strategy wherever it takes its text.
    for kind in (_BFS, _MCTS):
        default = Strategy.of(defaults[kind.name])
        limited[kind.name] = replace(default, search=kind(**dict(default.search)))
    return limited


def _task_id(path: str) -> str:
    file = Path(path)
    return f"{file.parent.name}/{file.stem}"


def _list_files() -> list[str]:
    files = []
    for length in sorted(_LENGTHS):
        files += [_TEST_LIST.format(length), _FULL_LIST.format(length)]
    return files


def _problem_files(folder: str, count: int) -> list[str]:
    return [f"{_INSTANCES}/{folder}/instance-{number}.pddl" for number in range(1, count + 1)]


BENCHMARK = Benchmark(
    "blocksworld",
    [*map(str, _LENGTHS), _JOINED_SPLIT, "train", *(f"train-{length}" for length in _LENGTHS)],
    [
        Download(
            "https://raw.githubusercontent.com/maitrix-org/llm-reasoners/f94e5ac2cb9788c3d7d7dbf2173884ed4088e4b2",
            [_DOMAIN, *_list_files()],
            "d3e56f34d276b06fe05156379bfd73aea9cebb00438de9c6964faf059f9fde30",
        ),
        Download(
            "https://raw.githubusercontent.com/karthikv792/LLMs-Planning/34e6841f81ca7708f2f8b8241504bfe8a908e40b",
            _problem_files("generated_basic", 501) + _problem_files("generated_basic_3", 101),
            "af10d6c780411aee6def067edf0c851ef62b2f3cd6cf1cafec8b9bc6d5edbf69",
            into="LLMs-Planning",
        ),
    ],
    load,
)
