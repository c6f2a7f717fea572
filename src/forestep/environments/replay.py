"""Environments whose state lives outside Python, in a sandbox, a database or a game, and so cannot be copied.

A fork is only its history of actions. All forks share one live backend, which replays a history when it is needed.
"""

import asyncio
import copy
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from typing import Self, TypeAlias

from forestep.core.environment import Environment, Observation
from forestep.core.task import Task

REPLAY_DIFFERED = "A branch was rebuilt by replaying its actions, and they gave other results than the first time."


class Backend(ABC):
    """A live sandbox, database or game. Nothing starts until the first `restart`."""

    @abstractmethod
    async def restart(self) -> Observation: ...

    @abstractmethod
    async def step(self, action: str) -> Observation: ...

    @abstractmethod
    async def close(self) -> None: ...


class BlockingBackend(Backend):
    """A backend whose work blocks. It all runs on one thread, since a SQLite connection must stay on its own."""

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1)

    @abstractmethod
    def restart_blocking(self) -> Observation: ...

    @abstractmethod
    def step_blocking(self, action: str) -> Observation: ...

    @abstractmethod
    def close_blocking(self) -> None: ...

    async def restart(self) -> Observation:
        return await asyncio.wrap_future(self._thread.submit(self.restart_blocking))

    async def step(self, action: str) -> Observation:
        return await asyncio.wrap_future(self._thread.submit(self.step_blocking, action))

    async def close(self) -> None:
        closed = self._thread.submit(self.close_blocking)
        self._thread.shutdown(wait=False)
        await asyncio.shield(asyncio.wrap_future(closed))  # A cancelled episode must still free what it holds.


@dataclass(frozen=True)
class Transition:
    action: str
    observation: Observation


History: TypeAlias = tuple[Transition, ...]


class Replayer:
    """Lets forks take turns in one backend, by bringing it to the state that each fork's history left."""

    def __init__(self, backend: Backend) -> None:
        self.backend = backend
        self.ever_differed = False
        self._played: History | None = None
        """The history that made the backend's present state, or `None` if that is not known."""
        self._lock = asyncio.Lock()

    async def restart(self) -> Observation:
        async with self._lock:
            self._played = None
            opening = await self.backend.restart()
            self._played = ()
        return opening

    async def step(self, history: History, action: str) -> Observation:
        """Take an action after a history. The observation has a warning if replaying the history went differently."""
        async with self.restored(history) as differed:
            observation = await self.backend.step(action)
            if differed:
                observation = replace(observation, warning=REPLAY_DIFFERED)
            self._played = (*history, Transition(action, observation))
        return observation

    @asynccontextmanager
    async def restored(self, history: History) -> AsyncIterator[bool]:
        """Hold the backend in the state that a history left. Yields whether a replay went differently."""
        async with self._lock:
            needs_replay = history != self._played
            self._played = None  # The holder may change the backend, or be cancelled halfway.
            yield needs_replay and await self._replay(history)

    async def _replay(self, history: History) -> bool:
        """Restart, take the history's actions again, and return whether any gave another observation."""
        await self.backend.restart()
        differed = False
        for transition in history:
            observation = await self.backend.step(transition.action)
            if observation != replace(transition.observation, warning=""):
                differed = True
                self.ever_differed = True
        return differed


class Replayed(Environment):
    """An environment that forks by replaying. A subclass gives the backend, and calls `play` from its `step`."""

    def __init__(self, task: Task, backend: Backend) -> None:
        super().__init__(task)
        self.history: History = ()
        self._replayer = Replayer(backend)
        self._is_fork = False

    async def reset(self) -> Observation:
        self.history = ()
        self.latest = await self._replayer.restart()
        return self.latest

    async def play(self, action: str) -> Observation:
        self.latest = await self._replayer.step(self.history, action)
        self.history += (Transition(action, self.latest),)
        return self.latest

    async def fork(self) -> Self:
        fork = copy.copy(self)
        fork._is_fork = True
        return fork

    async def close(self) -> None:
        if not self._is_fork:
            await self._replayer.backend.close()
