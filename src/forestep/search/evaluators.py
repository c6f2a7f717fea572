"""How a tree search values a step."""

import math
import random
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

from forestep.core.concurrency import gather
from forestep.core.errors import Halt
from forestep.core.events import Event
from forestep.core.graph import Step
from forestep.core.hooks import Hook
from forestep.core.text import digest
from forestep.episode import Episode
from forestep.policy import likelihood, review


class Evaluator(ABC):
    foresees = False
    """Whether it can rate an action that has not been taken, so that MCTS only takes those that it visits."""
    needs_scores = False
    uses_model = True

    @abstractmethod
    async def rate(self, episode: Episode, parent: Step, steps: list[Step]) -> list[float]:
        """Its own opinion of some siblings."""

    def value(self, rating: float, step: Step) -> float:
        """That opinion, joined with what the environment has said so far."""
        return rating

    def most_calls(self, siblings: int) -> int:
        return siblings * self.uses_model


class Likelihood(Evaluator):
    """RAP's reward for planning: half the log-likelihoods of the action and of "good", and half a goal term."""

    foresees = needs_scores = True
    GOAL = 100.0

    async def rate(self, episode: Episode, parent: Step, steps: list[Step]) -> list[float]:
        prompter, briefing = episode.prompter, episode.world(parent).briefing()

        async def actions() -> list[float]:
            if briefing is None:
                return await prompter.likelihoods(episode.graph.path(parent), steps)
            reply = await prompter.score(
                episode.graph.path(parent), lambda truncation: likelihood.planned_actions(briefing, steps)
            )
            for step in steps:
                step.model_calls.insert(0, reply.key)
            return list(reply.logprobs)

        async def good(step: Step) -> list[float]:
            path = episode.graph.path(step)
            if briefing is None:
                reply = await prompter.score(
                    path, lambda truncation: likelihood.good_on_path(prompter.setup, path, truncation)
                )
            else:
                reply = await prompter.score(path, lambda truncation: likelihood.good_in_state(briefing, step))
            step.model_calls.append(reply.key)
            return list(reply.logprobs)

        likely, *ratings = await gather([actions(), *map(good, steps)])
        return [action + rating for action, (rating,) in zip(likely, ratings, strict=True)]

    def value(self, rating: float, step: Step) -> float:
        return 0.5 * rating + 0.5 * (self.GOAL if step.success else step.reward or 0.0)

    def most_calls(self, siblings: int) -> int:
        return siblings + 1


class EachAlone(Evaluator):
    """An evaluator that looks at one step at a time."""

    async def rate(self, episode: Episode, parent: Step, steps: list[Step]) -> list[float]:
        return await gather(self.rate_one(episode, step) for step in steps)

    @abstractmethod
    async def rate_one(self, episode: Episode, step: Step) -> float: ...


class Usefulness(EachAlone):
    """RAP's reward for sub-questions: the geometric mean of their usefulness and of the confidence in their answer."""

    foresees = needs_scores = True
    ASSUMED_CONFIDENCE = 0.8

    async def rate_one(self, episode: Episode, step: Step) -> float:
        path = episode.graph.path(step)
        reply = await episode.prompter.score(path, lambda truncation: likelihood.useful(path, truncation))
        step.model_calls.append(reply.key)
        yes, no = reply.logprobs
        return 0.5 * (1 + math.tanh((yes - no) / 2))  # The share of Yes in the two, in a form that cannot overflow.

    def value(self, rating: float, step: Step) -> float:
        return math.sqrt(rating * (self.ASSUMED_CONFIDENCE if step.reward is None else max(0.0, step.reward)))


class Rating(EachAlone):
    """A written mark out of 10, for models without log-probabilities."""

    async def rate_one(self, episode: Episode, step: Step) -> float:
        reply = await episode.prompter.review("rate", episode.graph.path(step))
        step.model_calls.append(reply.key)
        if (mark := review.read_rating(reply)) is None:
            episode.emit(Event("notice", text=f"The rating of step {step.id} could not be read, so it counts as 5."))
            return 0.5
        return mark / 10


class Reward(EachAlone):
    uses_model = False

    async def rate_one(self, episode: Episode, step: Step) -> float:
        return step.reward or 0.0


class Random(EachAlone):
    uses_model = False

    async def rate_one(self, episode: Episode, step: Step) -> float:
        return chance(episode, step, "value")


class Function(EachAlone):
    uses_model = False

    def __init__(self, function: Callable[..., Any]) -> None:
        self._hook = Hook(function, "evaluator", ("question", "steps", "environment"))

    async def rate_one(self, episode: Episode, step: Step) -> float:
        value = await self._hook(question=episode.question, steps=episode.trial(step), environment=episode.world(step))
        if not (hasattr(value, "__float__") and math.isfinite(value)):
            raise Halt(f"The evaluator must return a finite number, not {value!r:.80}.", "error")
        return float(value)


EVALUATORS: dict[str, Evaluator] = {
    "likelihood": Likelihood(),
    "usefulness": Usefulness(),
    "rating": Rating(),
    "reward": Reward(),
    "random": Random(),
}


def chance(episode: Episode, step: Step, use: str) -> float:
    """A random number from 0 to 1 that depends only on the episode's seed, so that a resumed search repeats itself."""
    return random.Random(digest(episode.seed, step.id, use)).random()
