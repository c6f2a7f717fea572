"""Everything that an episode is made from. An agent has one recipe; an evaluation has one for each strategy."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

from forestep.agent.strategy import Strategy
from forestep.core.environment import Environment
from forestep.core.errors import Abort, Halt, Status, UsageError, explain
from forestep.core.events import Listener
from forestep.core.graph import Step
from forestep.core.model import Model
from forestep.core.result import Result
from forestep.core.task import Task
from forestep.core.text import scrub
from forestep.core.usage import Limits, Usage
from forestep.environments.factory import EnvironmentFactory
from forestep.environments.reasoning import Reasoning
from forestep.environments.toolbox import Approver, Toolbox
from forestep.episode import Episode
from forestep.models.session import ModelSession
from forestep.policy.policies import CoT
from forestep.policy.prompter import Prompter, ToolCalls
from forestep.policy.setup import PromptSetup
from forestep.policy.watchdog import describe_ending
from forestep.runs.journal import Journal
from forestep.search.base import SearchConstraints
from forestep.search.tree_search import TreeSearch
from forestep.tools.function import Tool

Tools: TypeAlias = Iterable[Tool | Callable[..., Any]]


def as_tools(tools: Tools) -> list[Tool]:
    if isinstance(tools, str) or not isinstance(tools, Iterable):
        raise UsageError(f"tools must be a list of functions, not {tools!r}.")
    return [Tool.of(each) for each in tools]


def require_prices(models: Iterable[Model | None]) -> None:
    for model in filter(None, models):
        if model.price(Usage(1, 1000, 1000)) is None:
            raise UsageError(f"The price of {model.name} is unknown, so a limit on cost cannot be kept. Limit tokens.")


@dataclass(frozen=True)
class AgentSpec:
    model: Model
    host: Model | None
    strategy: Strategy
    tools: Sequence[Tool]
    make_tools: Callable[[], Tools] | None
    world: EnvironmentFactory | None
    setup: PromptSetup
    limits: Limits
    approve: Approver | None
    verify: Callable[..., Any] | None
    evaluator: Callable[..., Any] | None
    encoder: Path | None
    tool_calls: ToolCalls
    seed: int

    def following(self, strategy: Strategy, *, has_oracle: bool = False) -> "AgentSpec":
        """This recipe with a strategy whose options are all settled. One that makes no sense here is refused."""
        if self.world and (self.tools or self.make_tools):
            raise UsageError("An environment or a benchmark brings its own actions, so it cannot be given tools too.")
        require_prices([self.model, self.host] if self.limits.max_cost else [])
        world = self.world.kind if self.world else self.environment(Task("", ""), Journal())
        solves_alone = isinstance(strategy.policy, CoT)
        if solves_alone and not world.takes_answer and world.cot_instructions is None:
            raise UsageError("cot gives a whole answer at once, which this environment does not take. Use react.")
        limits, depth = self.limits, strategy.search.depth if isinstance(strategy.search, TreeSearch) else None
        if limits.max_steps is None and depth and depth > limits.steps:
            limits = replace(limits, max_steps=depth)
        tools = world.tools.values() if isinstance(world, Toolbox) and not solves_alone else ()
        constraints = SearchConstraints(
            policy=strategy.policy,
            abilities=self.model.abilities,
            max_steps=limits.steps,
            has_tools=not self.world,
            writers=[tool.name for tool in tools if not tool.read_only],
            resettable=world.resettable or not self.world,
            knows_success=world.knows_success,
            has_oracle=has_oracle,
            verify=self.verify,
            evaluator=self.evaluator,
            usual_evaluator="usefulness" if self.world and self.world.kind is Reasoning else "likelihood",
        )
        search = strategy.search.resolve(constraints)
        context = strategy.context and strategy.context.resolve(
            self.model, self.encoder, searches_tree=isinstance(search, TreeSearch), solves_alone=solves_alone
        )
        if context and not search.uses_model:
            raise UsageError(f"{context.name} changes what the model is shown, but this search never asks the model.")
        return replace(self, limits=limits, strategy=Strategy(strategy.policy, search, context))

    @property
    def uses_model(self) -> bool:
        """Whether to load the model before the clock starts. If not, it is still loaded when something asks it."""
        return self.strategy.search.uses_model

    def environment(self, task: Task, journal: Journal) -> Environment:
        try:
            if self.world:
                return self.world.make(task)
            private = as_tools(self.make_tools()) if self.make_tools else []
        except Exception as error:
            raise UsageError(
                f"{self.world.kind.__name__ if self.world else 'make_tools'} failed: {explain(error)}"
            ) from error
        return Toolbox(replace(task, answer=None), self.tools, private, self.limits, self.approve, journal)

    def episode(
        self,
        task: Task,
        environment: Environment,
        emit: Listener,
        journal: Journal,
        *,
        previous: Result[Any] | None = None,
        oracle: Callable[[Episode, Step], Awaitable[bool]] | None = None,
    ) -> Episode:
        session = ModelSession(self.model, emit, journal, host=self.host, limits=self.limits, seed=self.seed)
        prompter = Prompter(self.strategy.policy, self.strategy.context, self.setup, session, emit, self.tool_calls)
        earlier = previous.graph.path(previous.last) if previous else []
        oracle = oracle if self.strategy.search.uses_oracle else None
        return Episode(task.question, environment, prompter, self.limits, emit, earlier, oracle)

    async def play(self, episode: Episode) -> Result[Any]:
        """Search until the strategy is done or something halts it."""
        try:
            if self.uses_model:
                await episode.prompter.session.open()
            if context := self.strategy.context:
                await context.check(self.model)
                if isinstance(self.strategy.policy, CoT):
                    episode.prompter.block = await context.opening(self.model)
            episode.started = time.monotonic()
            try:
                async with asyncio.timeout(self.limits.max_seconds) as clock:
                    await episode.begin()
                    await self.strategy.search.search(episode)
            except TimeoutError:
                if not clock.expired():
                    raise
                raise Halt(f"The limit of {self.limits.max_seconds:g} seconds was reached.", "time_limit") from None
        except Halt as halt:
            return self.conclude(episode, halt)
        except (UsageError, Abort):
            raise
        except Exception as error:
            if not self.world:
                raise
            return self.conclude(episode, Halt(f"The environment failed: {scrub(explain(error))}", "error"))
        return self.conclude(episode)

    def conclude(self, episode: Episode, halt: Halt | None = None) -> Result[Any]:
        """The result of an episode as it stands. A limit that leaves an answer in hand still counts as answered."""
        last = self.strategy.search.choose(episode)
        status: Status = last.ending or "dead_end"
        error = None if status == "answered" else describe_ending(status, self.limits.steps)
        if halt:
            spent = halt.status in ("token_limit", "cost_limit", "time_limit", "context_overflow")
            status, error = "answered" if spent and status == "answered" else halt.status, explain(halt)
        session = episode.prompter.session
        seconds = time.monotonic() - episode.started + session.replayed_seconds
        answer = self.setup.typed(last.answer) if last.kind == "answer" else last.answer
        return Result(answer, status, error, session.usage, seconds, str(self.strategy), episode.graph, last)
