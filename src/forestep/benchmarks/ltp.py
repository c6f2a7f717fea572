"""AgentBench's lateral-thinking puzzles, in English and Chinese, scored by PreAct's normalised game progress."""

import re
from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

import openpyxl

from forestep.benchmarks import agentbench
from forestep.benchmarks.benchmark import Benchmark
from forestep.benchmarks.download import Download
from forestep.core.environment import Rules
from forestep.core.graph import Step
from forestep.core.task import Task
from forestep.environments.factory import EnvironmentFactory
from forestep.environments.puzzle import Language, Puzzle, PuzzleGame
from forestep.episode import Episode
from forestep.models.session import ModelSession
from forestep.scoring.scorers import Score, Scorer
from forestep.tasks.suite import Suite

ROUNDS = 50
REFUSALS = 3
_FILES: dict[Language, str] = {
    "en": "data/lateralthinkingpuzzle/{}.xlsx",
    "zh": "data/lateralthinkingpuzzle_zh/{}.xlsx",
}
_BULLET = re.compile(r"^\s*(\d+\s*[.、]|-)\s*")
_REFUSAL = re.compile(
    r"\bI(?: can ?not| can't| won't| will not| am (?:unable|not able) to|'m (?:unable|not able) to| must decline to)"
    r"(?: \w+)? (?:assist|help|continue|engage|participate|play|comply|provide|discuss|fulfill?|do that)"
    r"|\bI(?:'m| am) not comfortable|我(?:无法|不能|不会|不便).{0,4}(?:协助|帮助|继续|参与|提供|讨论|回答|满足)",
    re.IGNORECASE,
)


class GameProgress(Scorer):
    name = "normalised game progress"

    def check(self, task: Task) -> None:
        pass

    async def score(self, task: Task, episode: Episode, last: Step, judge: ModelSession) -> Score:
        progress = max((step.reward or 0.0 for step in episode.trial(last)), default=0.0)
        if any(refused and len(list(run)) >= REFUSALS for refused, run in groupby(map(refuses, episode.trial(last)))):
            warning = f"The player refused {REFUSALS} times in a row, so the game is left out of the score."
            return Score(None, f"progress {progress:.0%}", warning)
        return Score(progress, f"progress {progress:.0%}")


def refuses(step: Step) -> bool:
    said = step.text if step.kind == "rejected" else " ".join(map(str, step.calls))
    return _REFUSAL.search(said.replace("\u2019", "'")) is not None


def load(folder: Path, split: str, seed: int, options: Mapping[str, Any]) -> Suite:
    part, _, only = split.partition("-")
    numbered = [
        (place, puzzle)
        for language, file in _FILES.items()
        if only in ("", language)
        for place, puzzle in enumerate(_read(folder / file.format(agentbench.SPLITS[part]), language))
    ]
    # The languages take turns, so that --limit draws on both.
    puzzles = {f"{puzzle.language}-{place}": puzzle for place, puzzle in sorted(numbered, key=lambda pair: pair[0])}
    # Upstream's host takes any reply for a question, so here an unreadable one costs a round and not the game.
    rules = replace(agentbench.RULES, unusable_replies=Rules().unusable_replies)
    return Suite(
        [Task(name, puzzle.story, puzzle.truth) for name, puzzle in puzzles.items()],
        world=EnvironmentFactory.of(PuzzleGame, options, puzzles, rules),
        scorer=GameProgress(),
        max_steps=ROUNDS,
    )


def _read(file: Path, language: Language) -> Iterator[Puzzle]:
    with closing(openpyxl.load_workbook(file, read_only=True)) as book:
        for story, truth, story_points, truth_points, *_ in book.worksheets[0].iter_rows(min_row=2, values_only=True):
            if story:
                yield Puzzle(language, story.strip(), truth.strip(), _points(story_points), _points(truth_points))


def _points(cell: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(point for line in cell.splitlines() if (point := _BULLET.sub("", line).strip())))


BENCHMARK = Benchmark(
    "ltp",
    [f"{split}{language}" for language in ("", "-en", "-zh") for split in agentbench.SPLITS],
    [
        Download(
            agentbench.SOURCE,
            [file.format(name) for file in _FILES.values() for name in agentbench.SPLITS.values()],
            "45b8551314c568762471e2349b2d11e909b68122ca7c009fc28625ea8cc0db71",
        )
    ],
    load,
    agentbench.FOLDER,
)
