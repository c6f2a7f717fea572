"""Reflexion (Shinn and colleagues, 2023): what the model concludes from a failed trial leads the next one."""

from pydantic import NonNegativeFloat, PositiveInt

from forestep.core.graph import Step
from forestep.core.prompts import render
from forestep.core.text import shorten
from forestep.search.base import Costs
from forestep.search.episode import Episode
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
            reflection = await episode.critic.reflection(leaf)
            if episode.environment.resettable:
                await episode.restart(reflection)
            else:
                reflection.notice = _lasting_effects(episode, leaf)
            start = episode.add(reflection, start)
            leaf = await episode.rollout(start, self.temperature)

    def most_calls(self, costs: Costs) -> int:
        return self.trials * costs.trial + (self.trials - 1) * (self.calls_per_check + 1)


def _lasting_effects(episode: Episode, leaf: Step) -> str:
    """Tell the model which of a trial's writes the next one may find already done. A refused call has failed too."""
    read_only = {tool.name for tool in episode.environment.actions or () if tool.read_only}
    writes = []
    for step in episode.trial(leaf):
        for call in step.calls:
            if call.tool not in read_only and call.may_have_worked and not call.rereads:
                writes.append((call, shorten(call.result, 300)))
    return render("search/prompts/lasting_effects", calls=writes) if writes else ""
