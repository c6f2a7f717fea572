"""AgentBench's lateral-thinking puzzles, in English and Chinese, scored by PreAct's normalised game progress."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

import openpyxl

from forestep.benchmarks import agentbench
from forestep.benchmarks.benchmark import Benchmark, interleave
from forestep.benchmarks.download import Download
from forestep.benchmarks.ltp.world import Language, Puzzle, PuzzleGame
from forestep.benchmarks.suite import Suite
from forestep.core.environment import Rules
from forestep.core.graph import Step
from forestep.core.task import Task
from forestep.environments.factory import EnvironmentFactory
from forestep.models.session import ModelSession
from forestep.scoring.score import Score
from forestep.scoring.scorers import Scorer
from forestep.search.episode import Episode

ROUNDS = 50
MAX_REFUSALS = 3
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
        if _keeps_refusing(episode.trial(last)):
            warning = f"The player refused {MAX_REFUSALS} times in a row, so the game is left out of the score."
            return Score(None, extracted=f"progress {progress:.0%}", warning=warning)
        return Score(progress, extracted=f"progress {progress:.0%}")


def _keeps_refusing(steps: Iterable[Step]) -> bool:
    in_a_row = 0
    for step in steps:
        in_a_row = in_a_row + 1 if refuses(step) else 0
        if in_a_row == MAX_REFUSALS:
            return True
    return False


def refuses(step: Step) -> bool:
    reply = step.text if step.kind == "rejected" else " ".join(map(str, step.calls))
    return _REFUSAL.search(reply.replace("\u2019", "'")) is not None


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
    """The distinct items of a bulleted or numbered list."""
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
