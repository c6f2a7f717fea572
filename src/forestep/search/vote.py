"""Self-consistency (Wang and colleagues, 2022): sample several paths, and keep the commonest answer."""

import asyncio
from collections import Counter
from typing import Self

from pydantic import PositiveFloat, PositiveInt

from forestep.core.answers import ballots
from forestep.core.concurrency import gather
from forestep.core.errors import Halt
from forestep.core.graph import Step
from forestep.episode import Episode
from forestep.search.base import Costs, Search, Setting


class Vote(Search):
    """`samples` paths at `temperature`. Answers that say the same vote together, and a tie goes to the earliest."""

    name = "vote"

    samples: PositiveInt = 5
    temperature: PositiveFloat = 0.7

    def settle(self, setting: Setting) -> Self:
        setting.require_no_writes(self.name)
        return self

    async def search(self, episode: Episode) -> None:
        # The paths advance in step, so that the graph does not depend on which reply arrives first.
        tips = [episode.root] * self.samples
        while tips := [tip for tip in tips if not tip.terminal]:
            drafts = await self._drafts(episode, tips)
            tips = [episode.add(draft, tip) for draft, tip in zip(drafts, tips, strict=True)]
            await gather(episode.take(tip, branch=tip.parent == episode.root.id) for tip in tips)

    async def _drafts(self, episode: Episode, tips: list[Step]) -> list[Step]:
        """The next step of each path. If a limit cuts the round short, the answers that have arrived still vote."""
        arrived: dict[int, Step] = {}

        async def draft(place: int) -> Step:
            arrived[place] = await episode.draft(tips[place], self.temperature)
            return arrived[place]

        try:
            return await gather(map(draft, range(len(tips))))
        except (Halt, asyncio.CancelledError):
            for place, step in sorted(arrived.items()):
                if step.answer is not None:
                    step.ending = "answered"
                    episode.add(step, tips[place])
            raise

    def choose(self, episode: Episode) -> Step:
        voters = [step for step in episode.steps if step.ending == "answered"]
        cast = ballots([step.answer or "" for step in voters], episode.question)
        votes = Counter(cast)
        for step, ballot in zip(voters, cast, strict=True):
            step.value = votes[ballot] / len(cast)
        return max(voters, key=lambda step: step.value or 0.0, default=episode.graph[-1])

    def most_calls(self, costs: Costs) -> int:
        return self.samples * costs.trial
