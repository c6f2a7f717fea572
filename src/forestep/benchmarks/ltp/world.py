"""A lateral-thinking puzzle: the agent asks yes-or-no questions, and a host model that knows the truth answers."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Literal

from forestep.core.environment import Environment, Observation, Rules
from forestep.core.graph import Call
from forestep.core.model import Message, Request
from forestep.core.prompts import render
from forestep.core.task import Task
from forestep.core.thinking import after_thinking

Language = Literal["en", "zh"]
Verdict = Literal["yes", "no", "irrelevant"]

_VERDICT_WORDS: dict[Language, dict[Verdict, str]] = {
    "en": {"yes": "Yes", "no": "No", "irrelevant": "Irrelevant"},
    "zh": {"yes": "是", "no": "不是", "irrelevant": "无关"},
}
_VERDICT_PATTERNS: dict[Verdict, str] = {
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
_MAX_REMINDERS = 3
_REDUNDANT_BLEU = 0.85


@dataclass(frozen=True)
class Puzzle:
    language: Language
    story: str
    truth: str
    story_points: tuple[str, ...]
    truth_points: tuple[str, ...]


class PuzzleGame(Environment):
    """One puzzle, in which an action is a question and the reward is the game's progress so far."""

    takes_answer = False

    def __init__(self, task: Task, puzzles: Mapping[str, Puzzle], rules: Rules) -> None:
        super().__init__(task)
        puzzle = puzzles[task.id]
        self._puzzle = puzzle
        self.instructions = render("benchmarks/ltp/instructions", language=puzzle.language)
        self.examples = [render("benchmarks/ltp/examples", language=puzzle.language)]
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
        question = str(action)
        if _QUITTING.search(question):
            self._reminders += 1
            over = self._reminders == _MAX_REMINDERS
            return Observation(
                self._fixed_reply("reminder"), done=over, success=False, reward=self._progress, answer=self._summary
            )
        if any(character_bleu(question, point) > _REDUNDANT_BLEU for point in self._puzzle.story_points):
            return Observation(self._fixed_reply("redundant"), reward=self._progress)
        words = _VERDICT_WORDS[self._puzzle.language]
        reply = await self._ask_host("answer", words.values(), question=question, found=self._found)
        verdict = _read_verdict(reply)
        if verdict != "irrelevant":
            await self._uncover(question, verdict)
        solved = self._progress == 1
        return Observation(words[verdict], done=solved, success=solved, reward=self._progress, answer=self._summary)

    async def _uncover(self, question: str, verdict: Verdict) -> None:
        """Mark the first key point, if any, that the answers since the last key point cover."""
        self._statements.append(await self._ask_host("state", question=question, verdict=verdict))
        if len(self._statements) > 1:
            self._statements = [await self._ask_host("merge", statements=self._statements)]
        words = _VERDICT_WORDS[self._puzzle.language]
        for point in self._puzzle.truth_points:
            if point in self._found or len(point) > len(question):
                continue
            reply = await self._ask_host("cover", [words["yes"], words["no"]], known=self._statements[0], point=point)
            if _read_verdict(reply) == "yes":
                self._found.append(point)
                self._statements = []
                return

    async def _ask_host(self, job: str, choices: Iterable[str] = (), **values: object) -> str:
        prompt = render("benchmarks/ltp/host", job=job, puzzle=self._puzzle, choices=choices, **values)
        grammar = " | ".join(f'"{choice}"' for choice in choices) or r"/[^\s][^\n]{0,299}/"
        reply = await self.ask(Request((Message("user", prompt),), "host", grammar=f"start: {grammar}"))
        return after_thinking(reply.text).strip()

    def _fixed_reply(self, job: str) -> str:
        return render("benchmarks/ltp/host", job=job, puzzle=self._puzzle)

    @property
    def _summary(self) -> str:
        return f"{len(self._found)} of {len(self._puzzle.truth_points)} key points"


def _read_verdict(reply: str) -> Verdict:
    """Read the host's verdict. Only that reaches the player, so a talkative host cannot give the truth away."""
    for verdict, pattern in _VERDICT_PATTERNS.items():
        if re.match(rf"\W*({pattern})", reply, re.IGNORECASE):
            return verdict
    return "irrelevant"


def character_bleu(text: str, reference: str) -> float:
    """Return unigram BLEU over characters."""
    if not text:
        return 0.0
    precision = (Counter(text) & Counter(reference)).total() / len(text)
    brevity_penalty = min(1.0, math.exp(1 - len(reference) / len(text)))
    return precision * brevity_penalty
