"""Countdown as an environment."""

import copy
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

from forestep.benchmarks.countdown.arithmetic import Numbers, largest_first, successors
from forestep.core.environment import Briefing, Environment, Observation
from forestep.core.graph import Call
from forestep.core.prompts import render
from forestep.core.task import Task

_TASK = re.compile(r"Reach (\d+), using every number once\. The state is: ([\d ]+)\.")
_STATE = re.compile(r"[1-9]\d{0,5}( [1-9]\d{0,5}){0,3}")
_EXAMPLE_PLAN = ("10-4", "11*6", "66+5")


@dataclass(frozen=True)
class Puzzle:
    numbers: Numbers
    target: int

    def __str__(self) -> str:
        return f"Reach {self.target}, using every number once. The state is: {_written(self.numbers)}."


_EXAMPLE = Puzzle((11, 10, 5, 4), 71)


class Countdown(Environment):
    """One puzzle. It ends when one number is left, and the answer is the actions."""

    takes_answer = False
    most_actions = 24
    default_evaluator = "logprob"

    def __init__(self, task: Task, puzzles: Mapping[str, Puzzle]) -> None:
        super().__init__(task)
        self.instructions = render("benchmarks/countdown/instructions")
        lines = [f"Action: {action}\nObservation: {_written(left)}" for _, action, left in _example_steps()]
        self.examples = ["\n".join([f"Question: {_EXAMPLE}", *lines])]
        self._puzzle = puzzles[task.id]

    async def reset(self) -> Observation:
        self._numbers = self._puzzle.numbers
        self._actions: tuple[str, ...] = ()
        return replace(self._observe(self._numbers), text="")

    async def step(self, action: Call) -> Observation:
        possible = successors(self._numbers)
        written = "".join(str(action).split())
        if written not in possible:  # A sum or a product may name its numbers in either order.
            written = re.sub(r"^(\d+)([+*])(\d+)$", r"\3\2\1", written)
        if written not in possible:
            text = f"Nothing happens: combine two of {_written(self._numbers)} into a whole number above 0, as in 7*3."
            return replace(self._observe(self._numbers), text=text, failed=True)
        self._numbers = possible[written]
        self._actions += (written,)
        return replace(self._observe(self._numbers), answer=" ".join(self._actions))

    async def fork(self) -> Self:
        return copy.copy(self)

    def read_outcome(self, text: str) -> Observation:
        if not _STATE.fullmatch(text.strip()):
            return Observation(text, failed=True)
        return self._observe(largest_first(list(map(int, text.split()))))

    def briefing(self) -> Briefing:
        plans = [(str(_EXAMPLE), "\n".join(_EXAMPLE_PLAN))]
        outcomes = [(f"{before}\nAction: {action}", _written(left)) for before, action, left in _example_steps()]
        present = replace(self._puzzle, numbers=self._numbers)
        return Briefing(self.instructions, str(present), plans, ratings=[], outcomes=outcomes)

    def abridge(self, text: str) -> str:
        task = _TASK.search(text)
        return f"{task[1]} from {task[2]}" if task else text

    def _observe(self, numbers: Numbers) -> Observation:
        if len(numbers) > 1:
            return Observation(_written(numbers), admissible=list(successors(numbers)), state=numbers)
        return Observation(_written(numbers), done=True, reward=float(numbers[0] == self._puzzle.target))


def _written(numbers: Numbers) -> str:
    return " ".join(map(str, numbers))


def _example_steps() -> list[tuple[Puzzle, str, Numbers]]:
    """Return each action of the example, between the puzzle before it and the numbers after it."""
    steps = []
    puzzle = _EXAMPLE
    for action in _EXAMPLE_PLAN:
        left = successors(puzzle.numbers)[action]
        steps.append((puzzle, action, left))
        puzzle = replace(puzzle, numbers=left)
    return steps
