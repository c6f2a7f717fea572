"""Self-Refine (Madaan and colleagues, 2023): the model sees its attempt and a critique, and revises."""

from pydantic import PositiveInt

from forestep.core.graph import Step
from forestep.episode import Episode
from forestep.policy import review
from forestep.search.base import Costs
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
            critique = Step("critique", text=leaf.feedback)
            if self.feedback != "judge":  # A judge's reason is already the model's own critique.
                reply = await episode.prompter.review("critique", episode.graph.path(leaf), feedback=leaf.feedback)
                critique.text, critique.model_calls = f"{leaf.feedback} {review.said(reply)}", [reply.key]
            if episode.environment.resettable:
                await episode.restart(critique)
                if episode.prompter.setup.tools is None:
                    critique.notice = "The world is back as it was at the start."
            leaf = await episode.rollout(episode.add(critique, leaf))

    def most_calls(self, costs: Costs) -> int:
        return (self.rounds + 1) * costs.trial + self.rounds * (self.calls_a_check + (self.feedback != "judge"))
