"""What `forestep encoder collect` runs: an ordinary evaluation of one search, with the paper's settings."""

from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal

from forestep.agent.agent import Agent
from forestep.agent.strategy import Strategy, StrategyLike
from forestep.benchmarks.benchmark import benchmark_named
from forestep.core.errors import UsageError
from forestep.eot.training.gold import Gold
from forestep.evaluation.evaluation import Evaluation
from forestep.evaluation.variants import Variant
from forestep.policy.policies import Act
from forestep.search.bfs import BFS
from forestep.search.episode import Episode

Source = Literal["model", "gold", "reward"]

_USUAL = {
    "gsm8k": ("train", "bfs:width=4:samples=3:depth=5:merge=false"),
    "blocksworld": ("train-4", "bfs:width=5:samples=3:merge=false"),
    "maze": ("train", "bfs"),
}
"""The split and the search. The first two are the paper's."""
_PAPER_REPEATS = 3


class RewardSearch(BFS):
    """BFS that calls no model, and stores the prompts that would have asked for the steps of the path it finds."""

    async def search(self, episode: Episode) -> None:
        await super().search(episode)
        for parent, step in pairwise(episode.graph.path(self.choose(episode))):
            episode.record_prompt(parent, step)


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
) -> Evaluation:
    if name not in _USUAL:
        raise UsageError(f"collect knows {', '.join(_USUAL)}. For other tasks, train on a search run of forestep eval.")
    usual_split, search = _USUAL[name]
    suite = benchmark_named(name).suite(data, split or usual_split, agent.spec.seed, options)
    chosen: StrategyLike = strategy or search
    if source == "gold":
        if strategy or options or suite.solution is None:
            raise UsageError("--from gold builds graphs without a model, so it takes no --strategy or --env-option.")
        chosen = [Act(), Gold(solution=suite.solution)]
        agent = agent.replace(max_steps=20)
    if source == "reward":
        chosen = Strategy(Act(), _by_reward(Strategy.of(chosen, suite.defaults), name))
    default_repeats = _PAPER_REPEATS if source == "model" else 1
    return Evaluation([Variant(agent, chosen)], suite, limit=limit, repeats=repeats or default_repeats)


def _by_reward(strategy: Strategy, benchmark: str) -> RewardSearch:
    if benchmark == "gsm8k" or type(strategy.search) is not BFS or strategy.context:
        raise UsageError("--from reward is bfs over a world that lists its actions, with no context. Use --from model.")
    options: dict[str, Any] = dict(strategy.search, evaluator="reward", generator="rank")
    return RewardSearch(**options)
