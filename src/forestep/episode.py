"""One attempt at one task. Searches grow its graph through it, and know nothing of prompts or providers."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Hashable
from contextlib import AsyncExitStack
from dataclasses import replace
from typing import Self

from forestep.core.concurrency import gather
from forestep.core.environment import Environment, Observation
from forestep.core.errors import Halt
from forestep.core.events import Event, Listener
from forestep.core.graph import Call, Graph, Step, admissible_after
from forestep.core.text import scrub, shorten
from forestep.core.usage import Limits
from forestep.policy.prompter import Prompter
from forestep.policy.watchdog import watch


class Episode:
    """Use it inside `async with`, which closes its environments.

    Args:
        earlier: The steps of a conversation that this task continues. `root`, which holds the task, follows them.
        oracle: Says whether a path's answer is the expected one. Only a strategy that asks for it gets one.
    """

    def __init__(
        self,
        question: str,
        environment: Environment,
        prompter: Prompter,
        limits: Limits,
        emit: Listener,
        earlier: list[Step],
        oracle: Callable[["Episode", Step], Awaitable[bool]] | None = None,
    ) -> None:
        self.question = question
        self.environment = environment
        self.prompter = prompter
        self.limits = limits
        self.emit = emit
        self.oracle = oracle
        self.seed = prompter.session.seed
        self.started = time.monotonic()
        self.graph = Graph()
        parent = None
        for step in earlier:
            parent = self.graph.add(replace(step, about=None, same_as=None), parent)
        self.root = self.graph.add(Step("task", text=scrub(question)), parent)
        self.warning: str | None = None
        """The first that the environment gave."""
        self._worlds: dict[Step, Environment] = {}
        self._states: dict[Step, Hashable] = {}
        self._taken: set[Step] = set()
        self._resources = AsyncExitStack()
        environment.ask = prompter.session.generate

    async def __aenter__(self) -> Self:
        self._resources.push_async_callback(self.prompter.session.close)
        self._resources.push_async_callback(self.environment.close)
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self._resources.aclose()

    async def begin(self) -> None:
        opening = _checked(await self.environment.reset())
        self.prompter.enter(self.environment)
        self.root.text = f"{self.root.text}\n\n{scrub(opening.text)}".strip()
        self._absorb(self.root, opening)
        self.emit(Event("step_added", self.root))

    async def restart(self, step: Step) -> None:
        """Put the environment back at its start, for a trial that follows `step`."""
        self._absorb(step, _checked(await self.environment.reset()))

    async def rollout(self, step: Step, temperature: float = 0.0) -> Step:
        """Follow one path from `step` to its end."""
        while not step.terminal:
            step = self.add(await self.draft(step, temperature), step)
            await self.take(step)
        return step

    async def draft(self, parent: Step, temperature: float, *, closing: bool = False) -> Step:
        """A step that could follow `parent`, not yet in the graph. With `closing`, the model is asked to answer."""
        command = self.prompter.setup.closing_action
        if command and (closing or len(self.trial(parent)) + 1 >= self.limits.steps):
            return Step("step", calls=[Call.of_command(command)], forced=True)
        return await self.prompter.next_step(self.graph.path(parent), temperature, closing=closing)

    async def drafts(self, parents: list[Step], temperature: float, *, closing: bool = False) -> list[Step]:
        """One draft for each parent, all at once. If a limit cuts this short, the answers that had arrived are kept."""
        arrived: dict[int, Step] = {}

        async def draft(place: int) -> Step:
            arrived[place] = await self.draft(parents[place], temperature, closing=closing)
            return arrived[place]

        try:
            return await gather(map(draft, range(len(parents))))
        except (Halt, asyncio.CancelledError):
            for place, step in sorted(arrived.items()):
                if step.answer is not None:
                    step.ending = "answered"
                    self._taken.add(self.add(step, parents[place]))
            raise

    def add(self, step: Step, parent: Step) -> Step:
        self.graph.add(step, parent)
        if step.calls:
            used = {call.id for earlier in self.graph.path(parent) for call in earlier.calls}
            for place, call in enumerate(step.calls):  # Some servers send no ids, or the same one every time.
                call.id = call.id if call.id and call.id not in used else f"call_{step.depth}_{place}"
                used.add(call.id)
        if step.verdict is not None and parent.matched_prediction is None and not parent.surprise:
            parent.matched_prediction, parent.surprise = step.verdict or None, step.verdict == 0
        self.emit(Event("step_added", step))
        return step

    async def take(self, step: Step, *, branch: bool = False) -> None:
        """Carry a step out in its parent's world, or on a `branch` in a fork of it."""
        world = self.world(self.graph.parent(step) or step)
        self._worlds[step] = world = await self._fork(world) if branch else world
        if step.answer is not None:
            verdict = _checked(await world.submit(step.answer))
            self._absorb(step, replace(verdict, done=True))
            step.feedback = scrub(verdict.text)
        for call in step.calls:
            if call.observation is None and step.terminal:
                call.observation = "Not run: the task had already ended."
            elif call.observation is None:
                observation = _checked(await world.step(call))
                call.observation = shorten(scrub(observation.text), self.limits.max_observation)
                call.failed = observation.failed
                self._absorb(step, observation)
            self.emit(Event("tool_call", step, call))
        self._taken.add(step)
        watch(self.trial(step), self.limits.steps, self.prompter.setup.rules)

    def world(self, step: Step) -> Environment:
        """The environment in which `step` was taken."""
        return self._worlds.get(step, self.environment)

    def has_taken(self, step: Step) -> bool:
        return step in self._taken

    def state(self, step: Step) -> Hashable | None:
        return self._states.get(step)

    def admissible(self, step: Step) -> tuple[str, ...] | None:
        return admissible_after(self.graph.path(step))

    def trial(self, step: Step) -> list[Step]:
        return self.graph.trial(step)

    @property
    def steps(self) -> list[Step]:
        """Every step that this episode has made, on any path."""
        return list(self.graph)[self.root.id + 1 :]

    async def _fork(self, world: Environment) -> Environment:
        try:
            fork = await world.fork()
        except TypeError as error:
            raise Halt(f"{type(world).__name__} cannot be copied ({error}). Give it a fork method.", "error") from error
        if fork is not world:
            self._resources.push_async_callback(fork.close)
        return fork

    def _absorb(self, step: Step, observation: Observation) -> None:
        self._states[step] = observation.state
        if observation.warning:
            self.warning = self.warning or scrub(observation.warning)
            self.emit(Event("notice", step, text=scrub(observation.warning)))
        step.reward = None if observation.reward is None else float(observation.reward)
        step.admissible = None if observation.admissible is None else tuple(observation.admissible)
        if observation.done:
            step.ending = "answered"
            step.answer = scrub(observation.answer or step.answer or observation.text)
            if observation.success is not None:
                step.success = bool(observation.success)
            elif step.reward is not None and self.environment.knows_success:
                step.success = step.reward > 0


def _checked(observation: object) -> Observation:
    if not (isinstance(observation, Observation) and isinstance(observation.text, str)):
        raise Halt(f"An environment must return an Observation that holds text, not {observation!r:.80}.", "error")
    return observation
