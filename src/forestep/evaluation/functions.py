"""A plain function as a variant: a search that calls it and asks no model, so it is run and scored like any agent."""

import functools
import json
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from forestep.agent.agent import Agent
from forestep.agent.resolve import ResolvedAgent
from forestep.agent.spec import AgentSpec
from forestep.agent.strategy import Strategy
from forestep.core.concurrency import call_user
from forestep.core.errors import Halt, UsageError, explain
from forestep.core.graph import Step
from forestep.core.model import Model, Reply, Request
from forestep.core.secrets import unmask
from forestep.core.text import sanitize
from forestep.episode import Episode
from forestep.policy.policies import Act
from forestep.runs.records import FUNCTION
from forestep.search.base import Costs, Search
from forestep.tasks.suite import Suite


class NoModel(Model):
    """Stands where an agent has its model."""

    name = FUNCTION

    async def generate(self, request: Request) -> Reply:
        raise UsageError("A function has no model to ask.")


class CallFunction(Search):
    name = FUNCTION

    function: Callable[..., Any]

    async def search(self, episode: Episode) -> None:
        try:
            returned = await call_user(self.function, unmask(episode.root.text))
        except Exception as error:
            raise Halt(f"{name_of(self.function)} failed: {explain(error)}", "error") from error
        answer = returned if isinstance(returned, str) else json.dumps(returned, default=str)
        await episode.take(episode.add(Step("answer", answer=sanitize(answer)), episode.root))

    def most_calls(self, costs: Costs) -> int:
        return 0

    @property
    def uses_model(self) -> bool:
        return False


class _FunctionStrategy(Strategy):
    def __str__(self) -> str:
        return FUNCTION


def as_agent(function: Callable[..., Any], suite: Suite, lender: AgentSpec | None) -> ResolvedAgent:
    strategy = _FunctionStrategy(Act(), CallFunction(function=function))
    return ResolvedAgent(replace(Agent(NoModel()).spec, strategy=strategy), strategy)


def name_of(function: Callable[..., Any]) -> str:
    while isinstance(function, functools.partial):
        function = function.func
    return str(getattr(function, "__name__", type(function).__name__))
