"""An environment of your own: find a number by guessing.

forestep run "Find my number." --env examples/guessing.py --env-option highest=10
"""

import random

from forestep import Call, Environment, Observation, Task


class Guessing(Environment):
    instructions = "Guess the hidden number. After each guess you are told whether it is higher or lower."
    takes_answer = False

    def __init__(self, task: Task, *, highest: int = 20) -> None:
        super().__init__(task)
        self.highest = self.most_actions = highest
        self.hidden = random.Random(task.id).randint(1, highest)

    async def reset(self) -> Observation:
        self.possible = range(1, self.highest + 1)
        return self._observe(f"It is from 1 to {self.highest}.")

    async def step(self, action: Call) -> Observation:
        guess = next((number for number in self.possible if action.command == f"guess {number}"), None)
        if guess is None:
            return self._observe(
                f"Guess from {self.possible[0]} to {self.possible[-1]}, as in: guess {self.possible[0]}"
            )
        if guess == self.hidden:
            return Observation("That is it.", done=True, reward=1, answer=str(guess))
        higher = self.hidden > guess
        self.possible = range(guess + 1, self.possible.stop) if higher else range(self.possible.start, guess)
        return self._observe("Higher." if higher else "Lower.")

    def _observe(self, text: str) -> Observation:
        commands = [f"guess {number}" for number in self.possible]
        return Observation(text, reward=1 - len(commands) / self.highest, admissible=commands, state=self.possible)
