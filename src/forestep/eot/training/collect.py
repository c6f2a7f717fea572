"""The searches of the paper's "Data Construction", which `forestep encoder collect` runs as an ordinary evaluation.

A small model rarely finds a right path, so there are also two searches that call no model.
"""

import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal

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
_GOLD_WIDTHS = {"maze": 2, "countdown": 4}
"""Those that `bfs` has on these benchmarks."""


class RewardSearch(BFS):
    """BFS that calls no model, and stores the prompts that would have asked for the steps of the path it finds."""

    async def search(self, episode: Episode) -> None:
        await super().search(episode)
        for parent, step in pairwise(episode.graph.path(self.choose(episode))):
            episode.record_prompt(parent, step)


class GoldSearch(Search):
    """Builds a graph from the known solution, as a BFS of this `width` would that always kept the right step."""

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
            steps = []
            for parent, chosen in _moves(episode, level, right, move, chance):
                steps.append(await _take(episode, parent, chosen, is_right=chosen is move))
            (right,) = (step for step in steps if step.value)
            wrong = [step for step in steps if step is not right]
            for step in [right, *chance.sample(wrong, min(self.width - 1, len(wrong)))]:
                step.kept = True
            level = [step for step in steps if step.kept and not step.terminal]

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


def _moves(
    episode: Episode, level: list[Step], right: Step, move: Move, chance: random.Random
) -> Iterator[tuple[Step, Move]]:
    """Yield each (parent, move) that `level` allows. The right move's place among them says nothing."""
    for parent in level:
        admissible = episode.admissible(parent)
        moves = {other.action: other for other in (map(Move, admissible) if admissible else move.mistakes)}
        if parent is right:
            moves[move.action] = move
        ordered = list(moves.values()) if admissible else chance.sample(list(moves.values()), len(moves))
        yield from ((parent, other) for other in ordered)


async def _take(episode: Episode, parent: Step, move: Move, *, is_right: bool) -> Step:
    call = Call.of_command(move.action)
    call.observation = move.observation
    step = Step("step", calls=[call], value=float(is_right))
    if is_right:
        episode.record_prompt(parent, step)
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
        chosen = [Act(), GoldSearch(solution=suite.solution, width=_GOLD_WIDTHS.get(name, 3))]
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
