"""Search graphs built from known solutions, for models that rarely find one themselves."""

import random
from collections.abc import Callable, Sequence
from typing import Any

from pydantic import PositiveInt

from forestep.core.graph import Call, Step
from forestep.episode import Episode
from forestep.policy import likelihood
from forestep.search.base import Costs, Search
from forestep.tasks.suite import Move


class Gold(Search):
    """The known solution, and beside it wrong steps up to `width` a level. It calls no model."""

    name = "gold"

    width: PositiveInt = 3
    solution: Callable[[str], Sequence[Move]]

    def options(self) -> dict[str, Any]:
        return {"width": self.width}

    async def search(self, episode: Episode) -> None:
        chance = random.Random(episode.seed)
        right, level = episode.root, [episode.root]
        moves = self.solution(episode.environment.task.id)
        for move in moves:
            wrong = [(parent, other) for parent in level for other in _alternatives(episode, parent, move)]
            chance.shuffle(wrong)
            wrong = [(parent, other) for parent, other in wrong if (parent, other.action) != (right, move.action)]
            drafts = [(right, move), *wrong[: self.width - 1]]
            chance.shuffle(drafts)  # The right step's place in the list must say nothing.
            level = []
            for parent, chosen in drafts:
                step = Step("step", calls=[Call.of_command(chosen.action)], value=float(chosen is move), kept=True)
                step.calls[0].observation = chosen.observation
                if chosen is move:
                    step.model_calls.append(_record_prompt(episode, parent, step))
                    right = step
                await episode.take(episode.add(step, parent), branch=True)
                if chosen.answer:
                    step.ending, step.answer = "answered", chosen.answer
                level += [] if step.terminal else [step]

    def choose(self, episode: Episode) -> Step:
        return next((step for step in reversed(episode.steps) if step.value), episode.root)

    def most_calls(self, costs: Costs) -> int:
        return 0

    @property
    def uses_model(self) -> bool:
        return False

    @property
    def uses_oracle(self) -> bool:
        return True


def _alternatives(episode: Episode, parent: Step, move: Move) -> Sequence[Move]:
    admissible = episode.admissible(parent)
    return move.mistakes if admissible is None else [Move(action) for action in admissible]


def _record_prompt(episode: Episode, parent: Step, step: Step) -> str:
    """Store the prompt that a real search would have sent here, since that is what an encoder is trained on."""
    briefing = episode.world(parent).briefing()
    request = (
        likelihood.planned_actions(briefing, [step])
        if briefing
        else episode.prompter.request(episode.graph.path(parent))
    )
    return episode.prompter.session.note(request)
