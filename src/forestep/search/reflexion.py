"""Reflexion (Shinn and colleagues, 2023): what the model concludes from a failed trial leads the next one."""

from pydantic import NonNegativeFloat, PositiveInt

from forestep.core.graph import Step
from forestep.core.text import shorten
from forestep.episode import Episode
from forestep.policy import review
from forestep.search.base import Costs
from forestep.search.feedback import CheckedSearch


class Reflexion(CheckedSearch):
    """Up to `trials` trials, until one passes. The first is greedy; the rest sample at `temperature`."""

    name = "reflexion"

    trials: PositiveInt = 3
    temperature: NonNegativeFloat = 0.7

    async def search(self, episode: Episode) -> None:
        start = episode.root
        leaf = await episode.rollout(start)
        for _ in range(self.trials - 1):
            if await self.passes(episode, leaf):
                return
            reply = await episode.prompter.review("reflect", episode.graph.path(leaf), feedback=leaf.feedback)
            reflection = Step("reflection", text=review.said(reply), about=leaf.id, model_calls=[reply.key])
            if episode.environment.resettable:
                await episode.restart(reflection)
            else:
                reflection.notice = _changes(episode, leaf)
            start = episode.add(reflection, start)
            leaf = await episode.rollout(start, self.temperature)

    def most_calls(self, costs: Costs) -> int:
        return self.trials * costs.trial + (self.trials - 1) * (self.calls_a_check + 1)


def _changes(episode: Episode, leaf: Step) -> str:
    """What a trial did that the next one will find already done."""
    harmless = {tool.name for tool in episode.environment.actions or () if tool.read_only}
    calls = [call for step in episode.trial(leaf) for call in step.calls if call.tool not in harmless]
    lines = [f"- {call} returned: {shorten(call.result, 300)}" for call in calls]
    return (
        "\n".join(["That attempt made these calls, and their effects remain. Do not repeat them:", *lines])
        if lines
        else ""
    )
