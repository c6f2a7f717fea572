"""AgentBench's lateral-thinking puzzles, in English and Chinese, scored by PreAct's normalised game progress."""

import re
from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

import openpyxl

from forestep.benchmarks import agentbench
from forestep.benchmarks.benchmark import Benchmark, interleave
from forestep.benchmarks.download import Download
from forestep.benchmarks.ltp.scorer import GameProgress
from forestep.benchmarks.ltp.world import Language, Puzzle, PuzzleGame
from forestep.benchmarks.suite import Suite
from forestep.core.environment import Rules
from forestep.core.task import Task
from forestep.environments.factory import EnvironmentFactory

ROUNDS = 50
_FILES: dict[Language, str] = {
    "en": "data/lateralthinkingpuzzle/{}.xlsx",
    "zh": "data/lateralthinkingpuzzle_zh/{}.xlsx",
}
_BULLET = re.compile(r"^\s*(\d+\s*[.、]|-)\s*")


def load(folder: Path, split: str, seed: int, options: Mapping[str, Any]) -> Suite:
    base_split, _, only_language = split.partition("-")
    by_language = []
    for language, file in _FILES.items():
        if only_language in ("", language):
            found = _read_puzzles(folder / file.format(agentbench.SPLITS[base_split]), language)
            by_language.append([(f"{language}-{index}", puzzle) for index, puzzle in enumerate(found)])
    puzzles = dict(interleave(by_language))
    # Upstream's host takes any reply for a question, so here an unreadable one costs a round and not the game.
    rules = replace(agentbench.RULES, unusable_replies=Rules().unusable_replies)
    return Suite(
        [Task(task_id, puzzle.story, puzzle.truth) for task_id, puzzle in puzzles.items()],
        world=EnvironmentFactory.of(PuzzleGame, options, puzzles, rules),
        scorer=GameProgress(),
        max_steps=ROUNDS,
    )


def _read_puzzles(file: Path, language: Language) -> Iterator[Puzzle]:
    with closing(openpyxl.load_workbook(file, read_only=True)) as book:
        for story, truth, story_points, truth_points, *_ in book.worksheets[0].iter_rows(min_row=2, values_only=True):
            if story:
                yield Puzzle(language, story.strip(), truth.strip(), _points(story_points), _points(truth_points))


def _points(cell: str) -> tuple[str, ...]:
    """Return the distinct items of a bulleted or numbered list."""
    points = []
    for line in cell.splitlines():
        point = _BULLET.sub("", line).strip()
        if point and point not in points:
            points.append(point)
    return tuple(points)


BENCHMARK = Benchmark(
    "ltp",
    ["dev", "test", "dev-en", "test-en", "dev-zh", "test-zh"],
    [
        Download(
            agentbench.SOURCE,
            [file.format(name) for file, name in product(_FILES.values(), agentbench.SPLITS.values())],
            "45b8551314c568762471e2349b2d11e909b68122ca7c009fc28625ea8cc0db71",
        )
    ],
    load,
    agentbench.FOLDER,
)
