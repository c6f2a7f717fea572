"""One attempt at one task. Searches grow its graph through it, and know nothing of prompts or providers."""

import time
from dataclasses import replace
from typing import Literal, Self

from forestep.core.environment import Environment, Observation
from forestep.core.errors import ContextOverflow, NativeToolsRefused
from forestep.core.events import Event, Listener
from forestep.core.graph import Graph, Step
from forestep.core.text import scrub, shorten
from forestep.core.usage import Limits
from forestep.models.caller import Caller
from forestep.policy.dialogue import Dialogue
from forestep.policy.history import Fit
from forestep.policy.native import NativeDialogue
from forestep.policy.policies import Policy
from forestep.policy.scene import Scene
from forestep.policy.text import TextDialogue
from forestep.policy.watchdog import watch

ToolCalls = Literal["auto", "native", "text"]


class Episode:
    """Use it inside `async with`, which closes its environments.

    Args:
        earlier: The steps of a conversation that this task continues. `root`, which holds the task, follows them.
        scene: The user's part of the prompt. The environment adds its own once it has been reset.
    """

    def __init__(
        self,
        question: str,
        *,
        earlier: list[Step],
        environment: Environment,
        policy: Policy,
        scene: Scene,
        caller: Caller,
        limits: Limits,
        emit: Listener,
        tool_calls: ToolCalls = "auto",
    ) -> None:
        self.environment = environment
        self.policy = policy
        self.scene = scene
        self.caller = caller
        self.limits = limits
        self.emit = emit
        self.started = time.monotonic()
        self.graph = Graph()
        parent = None
        for step in earlier:
            parent = self.graph.add(replace(step, about=None, same_as=None), parent)
        self.root = self.graph.add(Step("task", text=scrub(question)), parent)
        self._tool_calls = tool_calls
        self._fit = Fit()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.environment.close()

    async def reset(self) -> None:
        opening = await self.environment.reset()
        self.scene = self.scene.within(self.environment)
        self._dialogue = self._choose_dialogue()
        self.root.text = f"{self.root.text}\n\n{scrub(opening.text)}".strip()
        self._absorb(self.root, opening)
        self.emit(Event("step_added", self.root))

    async def rollout(self, step: Step, temperature: float = 0.0) -> Step:
        """Follow one path from `step` to its end."""
        while not step.terminal:
            step = self.add(await self._propose(step, temperature), step)
            await self._carry_out(step, self.environment)
        return step

    def add(self, step: Step, parent: Step) -> Step:
        self.graph.add(step, parent)
        if step.calls:
            used = {call.id for earlier in self.graph.path(parent) for call in earlier.calls}
            for place, call in enumerate(step.calls):  # Some servers send no ids, or the same one every time.
                call.id = call.id if call.id and call.id not in used else f"call_{step.id}_{place}"
                used.add(call.id)
        if step.verdict is not None and parent.matched_prediction is None and not parent.surprise:
            parent.matched_prediction, parent.surprise = step.verdict or None, step.verdict == 0
        self.emit(Event("step_added", step))
        return step

    def trial(self, step: Step) -> list[Step]:
        """The steps up to `step` since the task, or since the latest reflection or critique."""
        path = self.graph.path(step)
        start = max(place for place, each in enumerate(path) if each.kind in ("task", "reflection", "critique"))
        return path[start + 1 :]

    def _choose_dialogue(self) -> Dialogue:
        abilities = self.caller.model.abilities
        if self.scene.tools and abilities.native_tools and self._tool_calls != "text":
            return NativeDialogue(self.policy, self.scene)
        return TextDialogue(self.policy, self.scene, constrained=abilities.grammar)

    async def _propose(self, parent: Step, temperature: float) -> Step:
        """Ask the policy for a step, changing how it is asked until the model accepts the request."""
        path = self.graph.path(parent)
        while True:
            dialogue, fit = self._dialogue, self._fit
            request = dialogue.request(path, fit)
            try:
                reply = await self.caller.generate(replace(request, temperature=temperature))
            except NativeToolsRefused:
                if not request.tools:
                    raise
                self._tool_calls = "text"
                self._dialogue = self._choose_dialogue()
                self.emit(Event("notice", text="The server has no native tool calls, so they are written as text."))
            except ContextOverflow as error:
                smaller = (each for each in fit.tighter(path) if dialogue.request(path, each) != request)
                if (tighter := next(smaller, None)) is None:
                    raise ContextOverflow(f"The task is too long for the model, even alone. {error}") from None
                self._fit = tighter
                self.emit(Event("notice", text="The prompt is too long for the model, so its history is shortened."))
            else:
                step = dialogue.read(reply, parent)
                step.model_calls.append(reply.key)
                return step

    async def _carry_out(self, step: Step, world: Environment) -> None:
        if step.answer is not None:
            self._absorb(step, replace(await world.submit(step.answer), done=True))
        for call in step.calls:
            if call.observation is None and step.terminal:
                call.observation = "Not run: the task had already ended."
            elif call.observation is None:
                observation = await world.step(call)
                call.observation = shorten(scrub(observation.text), self.limits.max_observation)
                call.failed = observation.failed
                self._absorb(step, observation)
            self.emit(Event("tool_call", step, call))
        if not step.terminal:
            watch(self.trial(step), self.limits.max_steps)

    def _absorb(self, step: Step, observation: Observation) -> None:
        step.reward = observation.reward
        step.admissible = None if observation.admissible is None else tuple(observation.admissible)
        if observation.done:
            step.ending = "answered"
            step.answer = observation.answer or step.answer or observation.text
            step.success = observation.success
            if step.success is None and observation.reward is not None:
                step.success = observation.reward > 0
