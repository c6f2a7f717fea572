"""A plain function as a variant: a search that calls it and asks no model, so it is run and scored like any agent."""

import functools
import inspect
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from pydantic_core import to_json

from forestep.agent.agent import Agent
from forestep.agent.resolve import ResolvedAgent
from forestep.agent.strategy import Strategy
from forestep.benchmarks.subquestions.world import Reasoning
from forestep.benchmarks.suite import Suite
from forestep.core.concurrency import call_user
from forestep.core.errors import Halt, UsageError, explain
from forestep.core.graph import Step, exchanges, files_of
from forestep.core.model import Model, Reply, Request
from forestep.core.secrets import unmask
from forestep.core.task import Task
from forestep.core.text import sanitize, scrub
from forestep.policy.policies import Act
from forestep.runs.records import FUNCTION
from forestep.scoring.rubric import Rubric
from forestep.scoring.scorers import Success
from forestep.search.base import Costs, Search
from forestep.search.episode import Episode


class NoModel(Model):
    """Stands where no model will be asked: for a plain function, or a scorer without a judge."""

    name = FUNCTION

    async def generate(self, request: Request) -> Reply:
        raise UsageError("There is no model to ask. Name a judge with --judge-model.")


class CallFunction(Search):
    """A search that gives the question to a function, and takes what that returns as the answer."""

    name = FUNCTION

    function: Callable[..., Any]

    async def search(self, episode: Episode) -> None:
        keywords: dict[str, Any] = {}
        if _takes(self.function, "history"):
            keywords["history"] = _history(episode.graph.path(episode.root)[:-1])
        if _takes(self.function, "files"):
            keywords["files"] = list(files_of(episode.graph.path(episode.root)))
        try:
            returned = await call_user(self.function, unmask(episode.root.text), **keywords)
        except Exception as error:
            raise Halt(f"{name_of(self.function)} failed: {scrub(explain(error))}", "error") from error
        if returned is None or inspect.isgenerator(returned) or inspect.isasyncgen(returned):
            kind = "None" if returned is None else "a generator"
            raise Halt(f"{name_of(self.function)} returned {kind}. It must return its whole answer.", "error")
        answer = returned if isinstance(returned, str) else to_json(returned, fallback=str).decode()
        step = Step("answer", answer=sanitize(answer), typed=not isinstance(returned, str))
        await episode.take(episode.add(step, episode.root))

    def most_calls(self, costs: Costs) -> int:
        return 0

    @property
    def uses_model(self) -> bool:
        return False


class _FunctionStrategy(Strategy):
    def __str__(self) -> str:
        return FUNCTION


def as_agent(function: Callable[..., Any], suite: Suite) -> ResolvedAgent:
    if suite.world and suite.world.kind is not Reasoning:
        raise UsageError(f"These tasks are solved in an environment, in which {name_of(function)} cannot act.")
    _check_signature(function)
    strategy = _FunctionStrategy(Act(), CallFunction(function=function))
    agent = Agent(NoModel()).resolved
    return replace(agent, settings=replace(agent.settings, strategy=strategy), strategy=strategy)


def require_fair_tasks(function: Callable[..., Any], tasks: Sequence[Task], rubric: Rubric) -> None:
    """Refuse the tasks that a function would lose, or win, whatever it did."""
    name = name_of(function)
    for task in tasks:
        if task.is_conversation and not _takes(function, "history"):
            raise UsageError(
                f"Task {task.id} is a conversation, and {name} would not see its earlier turns. "
                "Give it a parameter called history."
            )
        if task.all_files and not _takes(function, "files"):
            raise UsageError(f"Task {task.id} has files, which {name} would not see. Give it a parameter called files.")
        by_calls = task.expected_calls is not None
        by_world = Success.name in rubric.scorers and task.answer is None
        by_state = any(scorer.live_arguments for scorer in rubric.functions)
        if by_calls or by_world or by_state:
            raise UsageError(
                f"Task {task.id} is scored by what the agent changed, and the tools of {name} cannot be seen. "
                "Score it by its answer alone, or give those tools to an Agent."
            )


def name_of(function: Callable[..., Any]) -> str:
    while isinstance(function, functools.partial):
        function = function.func
    return str(getattr(function, "__name__", type(function).__name__))


def _signature(function: Callable[..., Any]) -> inspect.Signature | None:
    try:
        return inspect.signature(function)
    except ValueError:  # A built-in function may have none.
        return None


def _takes(function: Callable[..., Any], parameter: str) -> bool:
    signature = _signature(function)
    return signature is not None and parameter in signature.parameters


def _check_signature(function: Callable[..., Any]) -> None:
    signature = _signature(function)
    keywords: dict[str, Any] = {name: [] for name in ("history", "files") if _takes(function, name)}
    try:
        if signature:
            signature.bind("question", **keywords)
    except TypeError as error:
        raise UsageError(
            f"{name_of(function)} must take the question, and may take history and files by name ({error})."
        ) from None


def _history(earlier: Sequence[Step]) -> list[dict[str, str]]:
    messages = []
    for message, answer in exchanges(earlier):
        messages += [{"role": "user", "content": unmask(message)}, {"role": "assistant", "content": unmask(answer)}]
    return messages
