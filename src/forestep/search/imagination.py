"""An episode that only imagines its outcomes, for a tree search to run in while the real world stands still."""

import copy
from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from typing import Self

from forestep.core.environment import Environment, Observation
from forestep.core.graph import Call, Graph, Step
from forestep.environments.with_tools import toolbox_in
from forestep.policy.predictor import Forecast, Predictor, Preview
from forestep.policy.watchdog import watch
from forestep.search.call_runner import runnable
from forestep.search.episode import Episode


@dataclass(frozen=True)
class Situation:
    """Where some calls have led. Equal situations are merged."""

    state: Hashable | None
    """The latest state that the environment could read from an outcome."""
    results: frozenset[tuple[int, str, str]] = frozenset()
    """The calls since, each with its result and how many writes came before it. Only reads may change places."""
    writes: int = 0

    def after(self, call: Call, world: Environment) -> Self:
        """Return the situation after a call that has its result, real or imagined."""
        if call.failed:
            return self
        read = world.read_outcome(call.result)
        if read and not read.failed and read.state is not None:
            return type(self)(read.state)
        results = self.results | {(self.writes, call.key, call.result)}
        return replace(self, results=results, writes=self.writes + world.is_write(call))


@dataclass
class Knowledge:
    """What the real steps have shown: where the agent is, and what each call gave where it was made."""

    situation: Situation
    outcomes: dict[tuple[Situation, str], Forecast] = field(default_factory=dict)

    def learn(self, step: Step, world: Environment) -> None:
        """Take in a step that was really taken."""
        for call in step.calls if step.kind == "step" else ():
            self.outcomes[self.situation, call.key] = Forecast(call.result, call.failed)
            self.situation = self.situation.after(call, world)


class Imagination(Episode):
    """Goes on from a real episode's `present` step, in a graph of its own, so that nothing imagined joins the real one.

    The real world is only asked to read outcomes, and its tools for previews.
    """

    _may_summarise = False  # The summary would be thrown away with the graph.

    def __init__(self, real: Episode, present: Step, knowledge: Knowledge) -> None:
        nowhere = _Nowhere(real.environment.task)
        nowhere.knows_success = real.environment.knows_success
        super().__init__(real.question, nowhere, real._prompter, real.limits, lambda event: None, seed=real.seed)
        self.graph = Graph.of(map(copy.copy, real.graph))
        self.root = self.graph[present.id]
        self._call_ids = set(real._call_ids)
        self._real = real
        self._known = knowledge.outcomes
        self._situations = {self.root: knowledge.situation}
        self._drafts: dict[Step, Step] = {}

    @property
    def predictor(self) -> Predictor:
        return self._real.predictor

    def state(self, step: Step) -> Situation | None:
        """Return a step's situation. A rejected reply has none, or it would be merged with its parent."""
        return None if step.kind == "rejected" else self._situations.get(step)

    def add(self, step: Step, parent: Step) -> Step:
        self._drafts[step] = replace(step, calls=list(map(copy.copy, step.calls)))
        return super().add(step, parent)

    def draft_of(self, step: Step) -> Step:
        """Return a step as it was before anything was imagined of it, ready to be taken for real."""
        return self._drafts[step]

    async def take(self, step: Step, *, branch: bool = False) -> None:
        """Give a step's calls their expected outcomes, and test the goal."""
        parent = self.graph.parent(step) or step
        situation = self._situations[parent]
        is_read = False
        for call in runnable(step):
            forecast = self._known.get((situation, call.key)) or await self._forecast(step, call)
            read = None if forecast.failed else self._real.environment.read_outcome(forecast.text)
            outcome = read or Observation(forecast.text, failed=forecast.failed)
            outcome.note_on(call, self.limits.max_observation)
            self._absorb(step, outcome)
            situation = situation.after(call, self._real.environment)
            is_read = read is not None
        self._situations[step] = situation
        self._taken.add(step)

        # Where the agent may answer, it says itself when to ask.
        needs_question = situation != self._situations[parent] and not is_read and not self.takes_answer
        if step.kind == "answer":
            step.ending = "answered"
            step.success = await self.predictor.is_done(self.graph.path(step))
        elif needs_question and await self.predictor.is_done(self.graph.path(step)):
            step.ending = "answered"
            step.success = True
        watch(self.trial(step), self.limits.steps, self._prompter.setup.rules)

    async def _forecast(self, step: Step, call: Call) -> Forecast:
        path = self.graph.path(step)[:-1]
        if made := [each for each in step.calls if each.observation is not None]:
            path.append(Step("step", calls=made))
        forecast = await self.predictor.forecast(path, call, self._preview_for(call, path[self.root.depth + 1 :]))
        if forecast.model_call:
            step.model_calls.append(forecast.model_call)
        return forecast

    def _preview_for(self, call: Call, imagined: list[Step]) -> Preview | None:
        """Return the tools' preview of a write. It sees the world as it is, so it is wrong after an imagined write."""
        world = self._real.environment
        toolbox = toolbox_in(world)
        has_written = any(world.is_write(earlier) for step in imagined for earlier in step.calls)
        return toolbox.preview if toolbox and toolbox.is_write(call) and not has_written else None


class _Nowhere(Environment):
    """Stands in for the real world, so that no search or evaluator can reach that."""

    async def reset(self) -> Observation:
        raise RuntimeError("An imagined episode has no world to reset.")

    async def step(self, action: Call) -> Observation:
        raise RuntimeError("An imagined episode has no world to act in.")
