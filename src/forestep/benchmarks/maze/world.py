"""A maze that is seen one room at a time, in which a path never holds what its next choice depends on."""

import copy
import random
from typing import Self

from pydantic import PositiveInt

from forestep.core.environment import Briefing, Environment, Observation, Rules
from forestep.core.graph import Call
from forestep.core.prompts import render
from forestep.core.task import Task

DOORS = ("red", "blue")
_EXAMPLES = [
    ("Doors taken: blue.", "red"),
    ("Doors taken: none.", "blue"),
    ("Doors taken: red, blue.", "red"),
    ("Doors taken: red.", "blue"),
]
"""Examples that show the form of a reply, and favour neither door."""


class Maze(Environment):
    """Each room has two doors, there is no way back, and one sequence of `depth` doors leads out.

    The two rooms behind a room's doors are twins. The sign in each names the door to take in the other, so only
    another branch can tell which way to go. Off the way out, signs are random, and look the same.
    """

    takes_answer = False
    most_actions = len(DOORS)
    rules = Rules(shows_path=False)

    def __init__(self, task: Task, *, depth: PositiveInt = 5) -> None:
        super().__init__(task)
        self.instructions = render("benchmarks/maze/instructions")
        self._depth = depth
        self._path: tuple[str, ...] = ()

    def way_out(self) -> tuple[str, ...]:
        path: tuple[str, ...] = ()
        for _ in range(self._depth):
            path += (self._door_to_take(path),)
        return path

    async def reset(self) -> Observation:
        self._path = ()
        return Observation("", admissible=DOORS)

    async def step(self, action: Call) -> Observation:
        door = str(action).strip().lower()
        if door not in DOORS:
            return Observation(f"There is no such door. Take {' or '.join(DOORS)}.", admissible=DOORS, failed=True)
        self._path += (door,)
        if len(self._path) < self._depth:
            return Observation(f"Room {len(self._path)}. The sign says {self._sign()}.", admissible=DOORS)
        is_out = self._path == self.way_out()
        text = "You are out." if is_out else "This is a dead end."
        return Observation(text, done=True, reward=float(is_out), success=is_out, answer=" ".join(self._path))

    async def fork(self) -> Self:
        return copy.copy(self)

    def briefing(self) -> Briefing:
        doors = ", ".join(self._path) or "none"
        return Briefing(self.instructions, f"Doors taken: {doors}.", plans=_EXAMPLES, ratings=[])

    def abridge(self, text: str) -> str:
        """Only ask for a door. Neither the maze's number nor a room's own sign says anything of that room's doors."""
        return "Door:"

    def _sign(self) -> str:
        *before, door = self._path
        (other_door,) = set(DOORS) - {door}
        return self._door_to_take((*before, other_door))

    def _door_to_take(self, room: tuple[str, ...]) -> str:
        return random.Random(f"{self.task.id} {room}").choice(DOORS)
