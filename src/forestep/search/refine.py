"""Self-Refine (Madaan and colleagues, 2023): the model sees its attempt and a critique, and revises."""

from pydantic import PositiveInt

from forestep.core.graph import Step
from forestep.core.prompts import render
from forestep.search.base import Costs
from forestep.search.episode import Episode
from forestep.search.feedback import CheckedSearch


class Refine(CheckedSearch):
    """One attempt and up to `rounds` revisions, all on one path, so that the model sees what it has already done."""

    name = "refine"

    rounds: PositiveInt = 2

    async def search(self, episode: Episode) -> None:
        leaf = await episode.rollout(episode.root)
        for _ in range(self.rounds):
            if await self.passes(episode, leaf):
                return
            if self.feedback == "judge":  # A judge's reason is already the model's own critique.
                critique = Step("critique", text=leaf.feedback)
            else:
                critique = await episode.critic.critique(leaf)
            if episode.environment.resettable:
                await episode.restart(critique)
                if episode.takes_commands:
                    critique.notice = render("search/prompts/restarted")
            leaf = await episode.rollout(episode.add(critique, leaf))

    def most_calls(self, costs: Costs) -> int:
        calls_per_critique = 0 if self.feedback == "judge" else 1
        return (self.rounds + 1) * costs.trial + self.rounds * (self.calls_per_check + calls_per_critique)
