"""The searches of the paper's "Data Construction", which `forestep encoder collect` runs as an ordinary evaluation.

A small model rarely finds a right path, so there are also two searches that call no model.
"""

import random
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise, product
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import PositiveInt

from forestep.agent.agent import Agent
from forestep.agent.strategy import Strategy, StrategyLike
from forestep.benchmarks.benchmark import benchmark_named
from forestep.benchmarks.suite import Move
from forestep.core.errors import UsageError
from forestep.core.graph import Call, Step
from forestep.evaluation.evaluation import Evaluation
from forestep.evaluation.variants import Variant
from forestep.policy.policies import Act
from forestep.search.base import Costs, Search
from forestep.search.bfs import BFS
from forestep.search.episode import Episode

Source = Literal["model", "gold", "reward"]

_USUAL = {
    "gsm8k": ("train", "bfs:width=4:samples=3:depth=5:merge=false"),
    "blocksworld": ("train-4", "bfs:width=5:samples=3:merge=false"),
    "maze": ("train", "bfs"),
    "countdown": ("train", "bfs"),
}
"""Each benchmark's split and search. The first two searches are the paper's."""
_PAPER_REPEATS = 3
GOLD_VALUES = "A gold graph's values say which step is right, as no search's would. Leave out values."


class RewardSearch(BFS):
    """BFS that calls no model, and stores the prompts that would have asked for the steps of the paths it finds."""

    async def search(self, episode: Episode) -> None:
        await super().search(episode)
        _record_prompts(episode, self.choose(episode))


class GoldSearch(Search):
    """Builds a graph from the known solution, as a BFS of this `width` would that always kept the right step."""

    name = "gold"

    width: PositiveInt = 3
    merge: bool = True
    solution: Callable[[str], Sequence[Move]]

    @classmethod
    def like(cls, search: Search, solution: Callable[[str], Sequence[Move]]) -> Self:
        """Return the one whose graphs come nearest to those of a search."""
        return cls(solution=solution, **search.model_dump(include={"width", "merge"}))

    def options(self) -> dict[str, Any]:
        return {"width": self.width} | ({} if self.merge else {"merge": False})

    async def search(self, episode: Episode) -> None:
        chance = random.Random(episode.seed)
        right = episode.root
        level = [episode.root]
        first_to_reach = {episode.state(episode.root): episode.root}
        for move in self.solution(episode.environment.task.id):
            steps = []
            for parent, chosen in self._moves(episode, level, right, move, chance):
                steps.append(await _take(episode, parent, chosen, is_right=chosen is move))
            (right,) = (step for step in steps if step.value)
            for step in [right, *steps] if self.merge else []:
                first = first_to_reach.setdefault(episode.state(step), step)
                if step not in (first, right) and episode.state(step) is not None and not step.terminal:
                    step.same_as = first.id
            wrong = [step for step in steps if step is not right and step.same_as is None]
            if len(wrong) >= self.width:
                wrong = chance.sample(wrong, self.width - 1)
            for step in [right, *wrong]:
                step.kept = True
            level = [step for step in steps if step.kept and not step.terminal]
        _record_prompts(episode, right)

    def _moves(
        self, episode: Episode, level: list[Step], right: Step, move: Move, chance: random.Random
    ) -> list[tuple[Step, Move]]:
        """Return each (parent, move) to take after `level`. The right move's place among them says nothing."""
        if episode.admissible(right) is None:
            wrong = list(product(level, move.mistakes))
            chance.shuffle(wrong)
            moves = [(right, move), *wrong[: self.width - 1]]
            chance.shuffle(moves)
            return moves
        moves = []
        for parent in level:
            by_action = {action: Move(action) for action in episode.admissible(parent) or ()}
            if parent is right:
                by_action[move.action] = move
            moves += product([parent], by_action.values())
        return moves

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


def _record_prompts(episode: Episode, chosen: Step) -> None:
    """Store the prompts that would have asked for each step on the chosen path, and on any other that succeeded."""
    ends = [chosen, *(step for step in episode.steps if step.success)]
    for parent, step in dict.fromkeys(pair for end in ends for pair in pairwise(episode.graph.path(end))):
        episode.record_prompt(parent, step)


async def _take(episode: Episode, parent: Step, move: Move, *, is_right: bool) -> Step:
    call = Call.of_command(move.action)
    call.observation = move.observation
    step = Step("step", calls=[call], value=float(is_right))
    await episode.take(episode.add(step, parent), branch=True)
    if move.answer:
        step.ending = "answered"
        step.answer = move.answer
    return step


def collection(
    agent: Agent[Any],
    name: str,
    *,
    source: Source,
    strategy: str | None,
    split: str | None,
    data: Path | None,
    options: Mapping[str, Any],
    limit: int | None,
    repeats: int | None,
    full_prompt: bool = False,
) -> Evaluation:
    """Return the evaluation that collects graphs on the benchmark `name`. What is `None` gets its usual value.

    A search with no model stores compact prompts, unless `full_prompt` is set or its world needs instructions.
    """
    if name not in _USUAL:
        raise UsageError(f"collect knows {', '.join(_USUAL)}. For other tasks, train on a search run of forestep eval.")
    usual_split, search = _USUAL[name]
    suite = benchmark_named(name).suite(data, split or usual_split, agent.settings.seed, options)
    chosen: StrategyLike = strategy or search
    if source == "gold":
        if strategy or options or suite.solution is None:
            raise UsageError("--from gold builds graphs without a model, so it takes no --strategy or --env-option.")
        chosen = [Act(), GoldSearch.like(Strategy.of("bfs", suite.defaults).search, suite.solution)]
        agent = agent.replace(max_steps=20)
    if source == "reward":
        chosen = Strategy(Act(), _by_reward(Strategy.of(chosen, suite.defaults), name))
    if source != "model" and name != "gsm8k" and not full_prompt:
        agent = agent.replace(compact_prompt=True)
    default_repeats = _PAPER_REPEATS if source == "model" else 1
    return Evaluation([Variant(agent, chosen)], suite, limit=limit, repeats=repeats or default_repeats)


def _by_reward(strategy: Strategy, benchmark: str) -> RewardSearch:
    if benchmark == "gsm8k" or type(strategy.search) is not BFS or strategy.context:
        raise UsageError("--from reward is bfs over a world that lists its actions, with no context. Use --from model.")
    options: dict[str, Any] = dict(strategy.search, evaluator="reward", generator="rank")
    return RewardSearch(**options)
