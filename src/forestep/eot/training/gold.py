"""Search graphs built from known solutions, for models that rarely find one themselves."""

import random
from collections.abc import Callable, Sequence
from typing import Any

from pydantic import PositiveInt

from forestep.benchmarks.suite import Move
from forestep.core.graph import Call, Step
from forestep.search.base import Costs, Search
from forestep.search.episode import Episode


class Gold(Search):
    """The known solution, and beside it wrong steps up to `width` a level. It calls no model."""

    name = "gold"

    width: PositiveInt = 3
    solution: Callable[[str], Sequence[Move]]

    def options(self) -> dict[str, Any]:
        return {"width": self.width}

    async def search(self, episode: Episode) -> None:
        chance = random.Random(episode.seed)
        right = episode.root
        level = [episode.root]
        for move in self.solution(episode.environment.task.id):
            wrong = _wrong_moves(episode, level, right, move, chance)
            drafts = [(right, move), *wrong[: self.width - 1]]
            chance.shuffle(drafts)  # The right step's place in the list must say nothing.
            level = []
            for parent, chosen in drafts:
                step = await _take(episode, parent, chosen, is_right=chosen is move)
                if chosen is move:
                    right = step
                if not step.terminal:
                    level.append(step)

    def choose(self, episode: Episode) -> Step:
        right = [step for step in episode.steps if step.value]
        return right[-1] if right else episode.root

    def most_calls(self, costs: Costs) -> int:
        return 0

    @property
    def uses_model(self) -> bool:
        return False

    @property
    def uses_oracle(self) -> bool:
        return True


def _wrong_moves(
    episode: Episode, level: list[Step], right: Step, move: Move, chance: random.Random
) -> list[tuple[Step, Move]]:
    """In random order, each move from a step of `level`, with that step, except the right move from `right`."""
    moves = []
    for parent in level:
        admissible = episode.admissible(parent)
        for other in move.mistakes if admissible is None else map(Move, admissible):
            moves.append((parent, other))
    chance.shuffle(moves)
    return [(parent, other) for parent, other in moves if parent is not right or other.action != move.action]


async def _take(episode: Episode, parent: Step, move: Move, *, is_right: bool) -> Step:
    call = Call.of_command(move.action)
    call.observation = move.observation
    step = Step("step", calls=[call], value=float(is_right), kept=True)
    if is_right:
        episode.record_prompt(parent, step)
    await episode.take(episode.add(step, parent), branch=True)
    if move.answer:
        step.ending = "answered"
        step.answer = move.answer
    return step
