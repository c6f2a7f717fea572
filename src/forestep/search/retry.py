"""Trying again with no memory: the control for Reflexion."""

from typing import Self

from pydantic import NonNegativeFloat, PositiveInt

from forestep.search.base import Costs, SearchConstraints
from forestep.search.episode import Episode
from forestep.search.feedback import CheckedSearch


class Retry(CheckedSearch):
    """Up to `trials` independent trials, until one passes. The first is greedy; the rest sample at `temperature`."""

    name = "retry"

    trials: PositiveInt = 3
    temperature: NonNegativeFloat = 0.7

    def resolve(self, constraints: SearchConstraints) -> Self:
        constraints.require_no_writes(self.name)
        return super().resolve(constraints)

    async def search(self, episode: Episode) -> None:
        leaf = await episode.rollout(episode.root)
        for _ in range(self.trials - 1):
            if await self.passes(episode, leaf):
                return
            await episode.restart(episode.root)
            leaf = await episode.rollout(episode.root, self.temperature)

    def most_calls(self, costs: Costs) -> int:
        return self.trials * costs.trial + (self.trials - 1) * self.calls_per_check
