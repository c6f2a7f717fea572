"""A lateral-thinking puzzle: the agent asks yes-or-no questions, and a host model that knows the truth answers."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Literal

from forestep.answers.thinking import after_thinking
from forestep.core.environment import Environment, Observation, Rules
from forestep.core.graph import Call
from forestep.core.model import Message, Request
from forestep.core.task import Task
from forestep.prompts import render

Language = Literal["en", "zh"]
Verdict = Literal["yes", "no", "irrelevant"]

_WORDS: dict[Language, dict[Verdict, str]] = {
    "en": {"yes": "Yes", "no": "No", "irrelevant": "Irrelevant"},
    "zh": {"yes": "是", "no": "不是", "irrelevant": "无关"},
}
_VERDICTS: dict[Verdict, str] = {
    "irrelevant": r"irrelevant|not relevant|无关|不相关|不重要",
    "no": r"no\b|不是|否",
    "yes": r"yes\b|是",
}
_QUITTING = re.compile(
    r"^\W*((the )?game (is )?over|goodbye|thanks? (you )?for playing|游戏结束|再见)"
    r"|\b(let's|we|I|you|please)( \w+){0,3} (play again|(end|stop|quit|restart) (the|this) game"
    r"|(new|another) (game|puzzle))"
    r"|(结束|重新开始|再[来玩]一[个局]|开始新的?)游戏",
    re.IGNORECASE,
)
_MOST_REMINDERS = 3
_ALREADY_KNOWN = 0.85


@dataclass(frozen=True)
class Puzzle:
    language: Language
    story: str
    truth: str
    story_points: tuple[str, ...]
    truth_points: tuple[str, ...]


class PuzzleGame(Environment):
    """The reward is the game's progress so far."""

    takes_answer = False

    def __init__(self, task: Task, puzzles: Mapping[str, Puzzle], rules: Rules) -> None:
        super().__init__(task)
        self._puzzle = puzzle = puzzles[task.id]
        self.instructions = render("puzzle", language=puzzle.language)
        self.examples = [render("puzzle_example", language=puzzle.language)]
        self.rules = replace(rules, outcomes=[f"it is {kind}" for kind in ("yes", "no", "irrelevant", "redundant")])
        self.most_calls = 3 + len(puzzle.truth_points)
        self._start()

    def _start(self) -> None:
        self._found: list[str] = []
        self._statements: list[str] = []
        self._reminders = 0

    @property
    def _progress(self) -> float:
        """The share of the truth's key points that the questions have uncovered."""
        return len(self._found) / len(self._puzzle.truth_points)

    async def reset(self) -> Observation:
        self._start()
        return Observation("")

    async def step(self, action: Call) -> Observation:
        question, puzzle = str(action), self._puzzle
        if _QUITTING.search(question):
            self._reminders += 1
            over = self._reminders == _MOST_REMINDERS
            return Observation(
                self._phrase("reminder"), done=over, success=False, reward=self._progress, answer=self._summary
            )
        if any(character_bleu(question, point) > _ALREADY_KNOWN for point in puzzle.story_points):
            return Observation(self._phrase("redundant"), reward=self._progress)
        words = _WORDS[puzzle.language]
        verdict = _classify(await self._host("answer", words.values(), question=question, found=self._found))
        if verdict != "irrelevant":
            await self._uncover(question, verdict)
        solved = self._progress == 1
        return Observation(words[verdict], done=solved, success=solved, reward=self._progress, answer=self._summary)

    async def _uncover(self, question: str, verdict: Verdict) -> None:
        """At most one key point a round, from all that was learnt since the last."""
        self._statements.append(await self._host("state", question=question, verdict=verdict))
        if len(self._statements) > 1:
            self._statements = [await self._host("merge", statements=self._statements)]
        words = _WORDS[self._puzzle.language]
        for point in self._puzzle.truth_points:
            if point not in self._found and len(point) <= len(question):
                said = await self._host("cover", [words["yes"], words["no"]], known=self._statements[0], point=point)
                if _classify(said) == "yes":
                    self._found.append(point)
                    self._statements = []
                    return

    async def _host(self, job: str, choices: Iterable[str] = (), **values: object) -> str:
        prompt = render("puzzle_host", job=job, puzzle=self._puzzle, choices=choices, **values)
        grammar = " | ".join(f'"{choice}"' for choice in choices) or r"/[^\s][^\n]{0,299}/"
        reply = await self.ask(Request((Message("user", prompt),), "host", grammar=f"start: {grammar}"))
        return after_thinking(reply.text).strip()

    def _phrase(self, job: str) -> str:
        return render("puzzle_host", job=job, puzzle=self._puzzle)

    @property
    def _summary(self) -> str:
        return f"{len(self._found)} of {len(self._puzzle.truth_points)} key points"


def _classify(reply: str) -> Verdict:
    """Only the verdict reaches the player, so a talkative host cannot give the truth away."""
    said = (verdict for verdict, words in _VERDICTS.items() if re.match(rf"\W*({words})", reply, re.IGNORECASE))
    return next(said, "irrelevant")


def character_bleu(text: str, reference: str) -> float:
    """Unigram BLEU over characters."""
    shared = (Counter(text) & Counter(reference)).total()
    return shared / len(text) * min(1.0, math.exp(1 - len(reference) / len(text))) if text else 0.0
