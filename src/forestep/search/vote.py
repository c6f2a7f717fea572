"""Self-consistency (Wang and colleagues, 2022): sample several paths, and keep the commonest answer."""

from collections import Counter
from typing import Self

from pydantic import PositiveFloat, PositiveInt

from forestep.core.concurrency import gather
from forestep.core.graph import Step
from forestep.policy.answers.voting import ballots
from forestep.search.base import Costs, Search, SearchConstraints
from forestep.search.episode import Episode


class Vote(Search):
    """`samples` paths at `temperature`. Answers that say the same vote together, and a tie goes to the earliest."""

    name = "vote"

    samples: PositiveInt = 5
    temperature: PositiveFloat = 0.7

    def resolve(self, constraints: SearchConstraints) -> Self:
        constraints.require_no_writes(self.name)
        return self

    async def search(self, episode: Episode) -> None:
        # The paths advance in step, so that the graph does not depend on which reply arrives first.
        tips = [] if episode.root.terminal else [episode.root] * self.samples
        while tips:
            drafts = await episode.drafts(tips, self.temperature)
            steps = [episode.add(draft, tip) for draft, tip in zip(drafts, tips, strict=True)]
            await gather(episode.take(step, branch=step.parent == episode.root.id) for step in steps)
            tips = [step for step in steps if not step.terminal]

    def choose(self, episode: Episode) -> Step:
        voters = [step for step in episode.steps if step.ending == "answered"]
        cast = ballots([step.answer or "" for step in voters], episode.question)
        votes = Counter(cast)
        for step, ballot in zip(voters, cast, strict=True):
            step.value = votes[ballot] / len(cast)
        return max(voters, key=lambda step: step.value or 0.0, default=episode.graph[-1])

    def most_calls(self, costs: Costs) -> int:
        return self.samples * costs.trial
