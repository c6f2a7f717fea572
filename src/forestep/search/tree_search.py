"""The options that BFS and MCTS share, and how they pick their result."""

import math
from abc import abstractmethod
from collections import defaultdict
from typing import Any, ClassVar, Literal, Self

from pydantic import NonNegativeFloat, PositiveInt

from forestep.core.errors import UsageError
from forestep.core.graph import Step
from forestep.policy.answers.voting import ballots
from forestep.search.base import Costs, SearchConstraints
from forestep.search.episode import Episode
from forestep.search.evaluated import EvaluatedSearch
from forestep.search.expansion import Generator, Tree

_WRITTEN_LAST = ("depth", "samples", "temperature", "generator", "evaluator", "encoder", "merge", "pick")
"""In this order, after a search's own options. Episode ids come from a strategy's text."""
_SUCCESS_RANKS = {True: 1, None: 0, False: -1}


class TreeSearch(EvaluatedSearch):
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
            For BFS, `beam` is the best step of the last beam, even if an earlier answer had a higher value.
    """

    grows_tree = True
    has_beam: ClassVar[bool] = False

    depth: PositiveInt | None = None
    samples: PositiveInt = 4
    temperature: NonNegativeFloat = 0.8
    generator: Generator = "auto"
    merge: bool = True
    pick: Literal["best", "vote", "beam"] = "best"

    def resolve(self, constraints: SearchConstraints) -> Self:
        if not constraints.policy.takes_actions:
            raise UsageError(f"cot writes a whole solution at once, so {self.name} has no steps to search. Use act.")
        if self.pick == "beam" and not self.has_beam:
            raise UsageError(f"{self.name} has no beam to pick from. Use pick=best or pick=vote.")
        constraints.require_no_writes(self.name)
        depth = self.depth or constraints.max_steps
        if depth > constraints.max_steps:
            raise UsageError(
                f"depth={depth} is past the limit of {constraints.max_steps} steps. Raise --max-steps too."
            )
        default = constraints.default_evaluator if constraints.abilities.scores else "rating"
        resolved = self._with_evaluator(constraints, default, depth=depth)
        if constraints.has_tools and (resolved.evaluator == "reward" or self.generator == "rank"):
            raise UsageError(
                "Tools give no reward and no list of actions, so evaluator=reward and generator=rank cannot work."
            )
        writes_thoughts = constraints.policy.thinks and resolved._evaluator.uses_model
        if self.generator == "auto" and (constraints.has_tools or writes_thoughts):
            return resolved.model_copy(update={"generator": "sample"})
        return resolved

    def options(self) -> dict[str, Any]:
        options = super().options()
        shared = {name: options.pop(name) for name in _WRITTEN_LAST if name in options}
        return options | shared

    @property
    def longest_path(self) -> int | None:
        return self.depth

    @property
    def uses_model(self) -> bool:
        return self.generator == "sample" or self._evaluator.uses_model

    async def search(self, episode: Episode) -> None:
        depth = self.depth or episode.limits.steps
        await self.explore(
            Tree(episode, self._evaluator, self.generator, self.samples, self.temperature, depth, self.merge)
        )

    @abstractmethod
    async def explore(self, tree: Tree) -> None: ...

    @abstractmethod
    def path_value(self, values: list[float]) -> float:
        """From the values of the path's steps."""

    def choose(self, episode: Episode) -> Step:
        reached = [step for step in episode.steps if episode.has_taken(step) and step.same_as is None]
        answers = [step for step in reached if step.terminal and step.hopeful]
        if self.pick == "vote" and answers and not any(step.success for step in answers):
            answers = _elected(episode, answers)
        leaves = [step for step in reached if _is_leaf(episode, step)]
        candidates = answers or leaves or reached
        return max(candidates, key=lambda step: self._rank(episode, step), default=episode.root)

    def _rank(self, episode: Episode, leaf: Step) -> tuple[int, float, int]:
        """Success counts most, then the path's value, then its length."""
        success = _SUCCESS_RANKS[leaf.success]
        if leaf.value is None:
            return success, -math.inf, leaf.depth
        values = [step.value for step in episode.trial(leaf) if step.value is not None]
        return success, self.path_value(values), leaf.depth

    def calls_per_expansion(self, costs: Costs) -> int:
        samples = self.samples
        children = self.samples
        ranks = self.generator == "rank" or (self.generator == "auto" and costs.most_actions is not None)
        if ranks:
            if not costs.takes_answer:  # Only an answer would be sampled.
                samples = 0
            children = max(samples, costs.most_actions or self.samples)
        return samples + children * costs.world_calls + self._evaluator.most_calls(children)


def _is_leaf(episode: Episode, step: Step) -> bool:
    return not any(episode.has_taken(child) for child in episode.graph.children(step))


def _elected(episode: Episode, answers: list[Step]) -> list[Step]:
    """RAP's final vote: each answer collects the values of the steps that lead to it, each step once."""
    supporters: dict[str, set[Step]] = defaultdict(set)
    answer_texts = [step.answer or "" for step in answers]
    ballot_of = dict(zip(answers, ballots(answer_texts, episode.question), strict=True))
    for step, ballot in ballot_of.items():
        supporters[ballot].update(episode.trial(step))

    def support(ballot: str) -> float:
        return math.fsum(step.value or 0.0 for step in supporters[ballot])

    winner = max(supporters, key=support)
    return [step for step in answers if ballot_of[step] == winner]
