"""The options that BFS and MCTS share, and how they pick their result."""

import math
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Callable
from typing import Any, Literal, Self

from pydantic import NonNegativeFloat, PositiveInt

from forestep.answers.voting import ballots
from forestep.core.errors import UsageError
from forestep.core.graph import Step
from forestep.episode import Episode
from forestep.policy.policies import CoT
from forestep.search.base import Costs, Search, SearchConstraints
from forestep.search.evaluators import EVALUATORS, Evaluator, Function
from forestep.search.expansion import Generator, Tree

EvaluatorName = Literal["likelihood", "usefulness", "rating", "reward", "random", "function"]


class TreeSearch(Search):
    """A search that branches.

    Attributes:
        depth: The longest path. By default the limit on steps.
        samples: Replies drawn for each expansion, at `temperature`.
        generator: `sample` asks the policy; `rank` tries every admissible action. `auto` ranks where it can,
            unless the policy has thoughts to write and a model is in use anyway.
        evaluator: By default the user's function if there is one, else `likelihood` if the model has
            log-probabilities, else `rating`.
        merge: Whether a state that was already reached is left unexpanded.
        pick: The `best` path's answer, or a `vote` in which an answer collects the values of all steps that lead to it.
    """

    depth: PositiveInt | None = None
    samples: PositiveInt = 4
    temperature: NonNegativeFloat = 0.8
    generator: Generator = "auto"
    evaluator: EvaluatorName | Callable[..., Any] | None = None
    merge: bool = True
    pick: Literal["best", "vote"] = "best"

    def resolve(self, constraints: SearchConstraints) -> Self:
        if isinstance(constraints.policy, CoT):
            raise UsageError(f"cot writes a whole solution at once, so {self.name} has no steps to search. Use act.")
        constraints.require_no_writes(self.name)
        if (depth := self.depth or constraints.max_steps) > constraints.max_steps:
            raise UsageError(
                f"depth={depth} is past the limit of {constraints.max_steps} steps. Raise --max-steps too."
            )
        usual = constraints.usual_evaluator if constraints.abilities.scores else "rating"
        evaluator = self.evaluator or constraints.evaluator or usual
        if evaluator == "function":
            if constraints.evaluator is None:
                raise UsageError("evaluator=function needs your function: pass evaluator= or --evaluator FILE.py.")
            evaluator = constraints.evaluator
        resolved = self.model_copy(update={"depth": depth, "evaluator": evaluator})
        if resolved._evaluator.needs_scores and not constraints.abilities.scores:
            raise UsageError(f"evaluator={evaluator} needs log-probabilities, which this model lacks. Use rating.")
        if constraints.has_tools and (evaluator == "reward" or self.generator == "rank"):
            raise UsageError(
                "Tools give no reward and no list of actions, so evaluator=reward and generator=rank cannot work."
            )
        samples = constraints.has_tools or (constraints.policy.thinks and resolved._evaluator.uses_model)
        return resolved.model_copy(update={"generator": "sample"}) if self.generator == "auto" and samples else resolved

    def options(self) -> dict[str, Any]:
        options = super().options() | ({"evaluator": "function"} if callable(self.evaluator) else {})
        shared = {name: options.pop(name) for name in TreeSearch.model_fields if name in options}
        return options | shared

    @property
    def uses_model(self) -> bool:
        return self.generator == "sample" or self._evaluator.uses_model

    @property
    def _evaluator(self) -> Evaluator:
        return Function(self.evaluator) if callable(self.evaluator) else EVALUATORS[self.evaluator or "rating"]

    async def search(self, episode: Episode) -> None:
        depth = self.depth or episode.limits.steps
        await self.explore(
            Tree(episode, self._evaluator, self.generator, self.samples, self.temperature, depth, self.merge)
        )

    @abstractmethod
    async def explore(self, tree: Tree) -> None: ...

    @abstractmethod
    def worth(self, values: list[float]) -> float:
        """Of a path, from the values of its steps."""

    def choose(self, episode: Episode) -> Step:
        def rank(step: Step) -> tuple[int, float, int]:
            values = [each.value for each in episode.trial(step) if each.value is not None]
            worth = -math.inf if step.value is None else self.worth(values)
            return {True: 1, None: 0, False: -1}[step.success], worth, step.depth

        reached = [step for step in episode.steps if episode.has_taken(step) and step.same_as is None]
        answers = [step for step in reached if step.terminal and step.hopeful]
        if self.pick == "vote" and answers and not any(step.success for step in answers):
            answers = _elected(episode, answers)
        leaves = [step for step in reached if not any(map(episode.has_taken, episode.graph.children(step)))]
        return max(answers or leaves or reached, key=rank, default=episode.root)

    def calls_an_expansion(self, costs: Costs) -> int:
        ranks = self.generator == "rank" or (self.generator == "auto" and costs.most_actions is not None)
        samples = 0 if ranks and not costs.takes_answer else self.samples
        children = max(samples, costs.most_actions or self.samples) if ranks else samples
        return samples + children * costs.world_calls + self._evaluator.most_calls(children)


def _elected(episode: Episode, answers: list[Step]) -> list[Step]:
    """RAP's final vote: each answer collects the values of the steps that lead to it, each step once."""
    supporters: dict[str, set[Step]] = defaultdict(set)
    cast = dict(zip(answers, ballots([step.answer or "" for step in answers], episode.question), strict=True))
    for step, ballot in cast.items():
        supporters[ballot].update(episode.trial(step))
    winner = max(supporters, key=lambda answer: math.fsum(step.value or 0.0 for step in supporters[answer]))
    return [step for step in answers if cast[step] == winner]
