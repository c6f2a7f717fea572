"""The world in which an agent does one household chore."""

import re
from collections.abc import Mapping
from typing import Any

from forestep.benchmarks.household.abridging import abridge
from forestep.benchmarks.household.commands import nearest
from forestep.benchmarks.household.process import Worker
from forestep.core.environment import Observation, Rules
from forestep.core.graph import Call
from forestep.core.prompts import render
from forestep.core.task import Task
from forestep.environments.replay import BlockingSession, Replayed, ThreadedSession

_NOT_SHOWN = re.compile(r"\A-= .* =-\n\n|\AYou arrive at loc \d+\. |\n\nYour task is to: .*")
"""The banner, a place's number that no command uses, and the goal, which the question already holds."""


class Household(Replayed):
    takes_answer = False

    def __init__(self, task: Task, games: Mapping[str, bytes], rules: Rules) -> None:
        super().__init__(task, ThreadedSession(_GameSession(games[task.id])))
        self.rules = rules
        self.instructions = render("benchmarks/household/instructions")
        self.examples = [render("benchmarks/household/examples", chore=task.data["type"])]

    async def step(self, action: Call) -> Observation:
        command = nearest(action.command or "", self.latest.admissible or ())
        return await self.play(command)

    def abridge(self, text: str) -> str:
        return abridge(text)


class _GameSession(BlockingSession):
    def __init__(self, game: bytes) -> None:
        self._game = game
        self._worker: Worker | None = None

    def restart(self) -> Observation:
        if self._worker:
            return _observation(self._worker.ask(None))
        self._worker = Worker("play", self._game)
        return _observation(self._worker.read())

    def step(self, action: str) -> Observation:
        assert self._worker
        return _observation(self._worker.ask(action))

    def close(self) -> None:
        if self._worker:
            self._worker.close()


def _observation(reply: Mapping[str, Any]) -> Observation:
    return Observation(
        _NOT_SHOWN.sub("", reply["text"]).strip(),
        done=reply["won"],
        reward=float(reply["won"]),
        admissible=reply["admissible"],
        state=reply["facts"],
        failed=reply["text"] == "Nothing happens.",
    )
