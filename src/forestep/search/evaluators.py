"""How a tree search values a step."""

import math
import random
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

from forestep.core.concurrency import gather
from forestep.core.errors import Halt
from forestep.core.events import Event
from forestep.core.graph import Step, label
from forestep.core.hooks import Hook
from forestep.core.text import digest
from forestep.policy.context import ContextBlock
from forestep.search.episode import Episode


class Evaluator(ABC):
    """Rates steps, so that a search can choose among them."""

    rates_untaken = False
    """Whether it can rate an action that has not been taken, so that MCTS only takes those that it visits."""
    needs_scores = False
    uses_model = True

    @abstractmethod
    async def rate(self, episode: Episode, parent: Step, steps: list[Step], block: ContextBlock | None) -> list[float]:
        """Rate some siblings. `block` is the graph context to show a model."""

    def value(self, rating: float, step: Step) -> float:
        """Join a step's rating with what the environment has said so far."""
        return rating

    def most_calls(self, siblings: int) -> int:
        return siblings if self.uses_model else 0


class Likelihood(Evaluator):
    """RAP's reward for planning: half the log-likelihoods of the action and of "good", and half a goal term."""

    rates_untaken = True
    needs_scores = True
    GOAL = 100.0

    async def rate(self, episode: Episode, parent: Step, steps: list[Step], block: ContextBlock | None) -> list[float]:
        briefing = episode.world(parent).briefing()
        if not episode.critic.rates_itself:
            return await episode.critic.action_logprobs(parent, steps, briefing, block)

        async def approval(step: Step) -> list[float]:
            return [await episode.critic.approval_logprob(step, briefing, block)]

        asking = [episode.critic.action_logprobs(parent, steps, briefing, block), *map(approval, steps)]
        actions, *approvals = await gather(asking)
        return [action + approval for action, (approval,) in zip(actions, approvals, strict=True)]

    def value(self, rating: float, step: Step) -> float:
        progress = self.GOAL if step.success else step.reward
        return 0.5 * rating + 0.5 * (progress or 0.0)

    def most_calls(self, siblings: int) -> int:
        return siblings + 1


class PathLogprob(Evaluator):
    """The log-probability of all the actions on a step's path, which makes BFS a beam search."""

    rates_untaken = True
    needs_scores = True

    async def rate(self, episode: Episode, parent: Step, steps: list[Step], block: ContextBlock | None) -> list[float]:
        briefing = episode.world(parent).briefing()
        logprobs = await episode.critic.action_logprobs(parent, steps, briefing, block)
        return [(parent.value or 0.0) + logprob for logprob in logprobs]

    def most_calls(self, siblings: int) -> int:
        return 1


class StepEvaluator(Evaluator):
    """An evaluator that looks at one step at a time."""

    async def rate(self, episode: Episode, parent: Step, steps: list[Step], block: ContextBlock | None) -> list[float]:
        return await gather(self.rate_one(episode, step, block) for step in steps)

    @abstractmethod
    async def rate_one(self, episode: Episode, step: Step, block: ContextBlock | None) -> float: ...


class Usefulness(StepEvaluator):
    """RAP's reward for sub-questions: the geometric mean of their usefulness and of the confidence in their answer."""

    rates_untaken = True
    needs_scores = True
    ASSUMED_CONFIDENCE = 0.8

    async def rate_one(self, episode: Episode, step: Step, block: ContextBlock | None) -> float:
        if episode.critic.rates_itself:
            return await episode.critic.usefulness(step, block)
        parent = episode.graph.parent(step) or episode.root
        (logprob,) = await episode.critic.action_logprobs(parent, [step], None, block)
        return math.exp(logprob)

    def value(self, rating: float, step: Step) -> float:
        confidence = self.ASSUMED_CONFIDENCE if step.reward is None else max(0.0, step.reward)
        return math.sqrt(rating * confidence)


class Rating(StepEvaluator):
    """A written mark out of 10, for models without log-probabilities."""

    async def rate_one(self, episode: Episode, step: Step, block: ContextBlock | None) -> float:
        mark = await episode.critic.rating(step, block)
        if mark is None:
            text = f"A rating could not be read, so it counts as 5 out of 10. It was for {label(step)}"
            episode.emit(Event("notice", text=text))
            return 0.5
        return mark / 10


class Reward(StepEvaluator):
    """The environment's own reward."""

    uses_model = False

    async def rate_one(self, episode: Episode, step: Step, block: ContextBlock | None) -> float:
        return step.reward or 0.0


class Random(StepEvaluator):
    """A random value, as a control for the other evaluators."""

    uses_model = False

    async def rate_one(self, episode: Episode, step: Step, block: ContextBlock | None) -> float:
        return chance(episode, step, "value")


class Function(StepEvaluator):
    """The value that the user's own function gives."""

    uses_model = False

    def __init__(self, function: Callable[..., Any]) -> None:
        self._hook = Hook(function, "evaluator", ("question", "steps", "environment"))

    async def rate_one(self, episode: Episode, step: Step, block: ContextBlock | None) -> float:
        value = await self._hook(question=episode.question, steps=episode.trial(step), environment=episode.world(step))
        if not (hasattr(value, "__float__") and math.isfinite(value)):
            raise Halt(f"The evaluator must return a finite number, not {value!r:.80}.", "error")
        return float(value)


EVALUATORS: dict[str, Evaluator] = {
    "likelihood": Likelihood(),
    "logprob": PathLogprob(),
    "usefulness": Usefulness(),
    "rating": Rating(),
    "reward": Reward(),
    "random": Random(),
}


def chance(episode: Episode, step: Step, use: str) -> float:
    """Return a random number from 0 to 1 that depends only on the seed, so that a resumed search repeats itself."""
    return random.Random(digest(episode.seed, step.id, use)).random()
