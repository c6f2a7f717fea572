"""What `forestep encoder collect` runs: an ordinary evaluation of one search, with the paper's settings."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from forestep.agent.agent import Agent
from forestep.agent.strategy import StrategyLike
from forestep.benchmarks import benchmark_named
from forestep.core.errors import UsageError
from forestep.evaluation.evaluation import Evaluation
from forestep.evaluation.variants import Variant
from forestep.learning.encoder.gold import Gold
from forestep.policy.policies import Act

_PAPER = {"gsm8k": ("train", "bfs:width=4:samples=3:depth=5"), "blocksworld": ("train-4", "bfs:width=5:samples=3")}
_PAPER_REPEATS = 3


def collection(
    agent: Agent[Any],
    name: str,
    *,
    gold: bool,
    strategy: str | None,
    split: str | None,
    data: Path | None,
    options: Mapping[str, Any],
    limit: int | None,
    repeats: int | None,
) -> Evaluation:
    if name not in _PAPER:
        raise UsageError(
            f"collect knows {' and '.join(_PAPER)}. For other tasks, train on a bfs or mcts run of forestep eval."
        )
    usual_split, search = _PAPER[name]
    suite = benchmark_named(name).suite(data, split or usual_split, agent.spec.seed, options)
    chosen: StrategyLike = strategy or search
    if gold:
        if strategy or options or suite.solution is None:
            raise UsageError("--from gold builds graphs without a model, so it takes no --strategy or --env-option.")
        chosen = [Act(), Gold(solution=suite.solution)]
        agent = agent.replace(max_steps=20)
    default_repeats = 1 if gold else _PAPER_REPEATS
    return Evaluation([Variant(agent, chosen)], suite, limit=limit, repeats=repeats or default_repeats)
