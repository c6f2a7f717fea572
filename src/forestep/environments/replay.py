"""Worlds whose state lives outside Python, in a database or another process, and so cannot be copied."""

import asyncio
import copy
from abc import ABC, abstractmethod
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Self

from forestep.core.environment import Environment, Observation
from forestep.core.task import Task

REPLAY_DIFFERED = "A branch was rebuilt by replaying its actions, and they gave other results than the first time."


class Session(ABC):
    """The live thing. Its methods may block, and all run on one thread. Making one starts nothing."""

    @abstractmethod
    def restart(self) -> Observation: ...

    @abstractmethod
    def step(self, action: str) -> Observation: ...

    @abstractmethod
    def close(self) -> None: ...


@dataclass(frozen=True)
class Turn:
    action: str
    observation: Observation


class Replayed(Environment):
    """A world that is only the list of its turns, so a fork costs nothing.

    All forks share one session. When another fork has moved it, it is started again and the turns are replayed.
    """

    def __init__(self, task: Task, session: Session) -> None:
        super().__init__(task)
        self.turns: tuple[Turn, ...] = ()
        self._player = _Player(session)
        self._is_fork = False

    async def reset(self) -> Observation:
        self.turns = ()
        self.latest = await asyncio.wrap_future(self._player.thread.submit(self._player.restart))
        return self.latest

    async def play(self, action: str) -> Observation:
        self.latest = await asyncio.wrap_future(self._player.thread.submit(self._player.play, self.turns, action))
        self.turns += (Turn(action, self.latest),)
        return self.latest

    async def fork(self) -> Self:
        fork = copy.copy(self)
        fork._is_fork = True
        return fork

    async def close(self) -> None:
        if not self._is_fork:
            closed = self._player.thread.submit(self._player.session.close)
            self._player.thread.shutdown(wait=False)
            await asyncio.shield(asyncio.wrap_future(closed))


class _Player:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.thread = ThreadPoolExecutor(1)
        self._played: tuple[Turn, ...] = ()

    def restart(self) -> Observation:
        self._played = ()
        return self.session.restart()

    def play(self, turns: tuple[Turn, ...], action: str) -> Observation:
        differed = False
        if turns != self._played:
            self.restart()
            for turn in turns:
                differed |= self.session.step(turn.action) != replace(turn.observation, warning="")
        observation = replace(self.session.step(action), warning=REPLAY_DIFFERED if differed else "")
        self._played = (*turns, Turn(action, observation))
        return observation
