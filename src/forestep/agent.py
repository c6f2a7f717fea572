"""A model, tools and a strategy, put together."""

import asyncio
import inspect
import time
from collections.abc import Callable, Iterable
from typing import Any, Generic, get_args

from forestep.core.concurrency import run_sync
from forestep.core.errors import Halt, Status, UsageError, explain
from forestep.core.events import Listener
from forestep.core.model import Model
from forestep.core.result import Answer, Result
from forestep.core.usage import Limits
from forestep.environments.toolbox import Approver, Toolbox, check_names
from forestep.episode import Episode, ToolCalls
from forestep.models import load_model
from forestep.models.caller import Caller
from forestep.policy.scene import Output, Scene
from forestep.strategy import Strategy, StrategyLike
from forestep.tools.function import Tool

Tools = Iterable[Tool | Callable[..., Any]]

_ENDINGS = {
    "step_limit": "The limit of {max_steps} steps was reached.",
    "loop": "The model kept repeating the same action.",
    "unreadable": "The model's replies could not be used, several times in a row.",
    "dead_end": "No path led to an answer.",
}


class Agent(Generic[Answer]):
    """Solves tasks with a model and tools. It keeps no state between runs, so many can share it at once.

    Args:
        model: `provider:name`, or a `Model`. By default `FORESTEP_MODEL`, or else the embedded model.
        tools: Typed functions, sync or async, and built-in tools such as `Database`.
        strategy: Such as `react` or `preact:history=1`.
        instructions: Added to the built-in ones.
        examples: Worked examples. One that begins with `Question:` is shown as a conversation.
        output_type: Any type that pydantic knows. The answer is checked against it, and comes back as that type.
        approve: Asked before each call to a tool that is not declared read-only.
        tool_calls: `native` or `text`. By default native where the model has them.
        max_steps: The most steps in one trial.
        max_tokens: No model call starts once a run has used this many.
        max_seconds: A run is stopped after this long, not counting the time to load a model.
        tool_timeout: Seconds after which a tool is given up on.
        max_observation: The most characters of a tool's result that the model sees.
        seed: Makes sampling repeatable, where the model allows.
    """

    def __init__(
        self,
        model: str | Model | None = None,
        tools: Tools = (),
        strategy: StrategyLike = "preact",
        *,
        instructions: str = "",
        examples: Iterable[str] = (),
        output_type: type[Answer] | None = None,
        approve: Approver | None = None,
        tool_calls: ToolCalls = "auto",
        max_steps: int = 20,
        max_tokens: int | None = None,
        max_seconds: float | None = None,
        tool_timeout: float | None = 60.0,
        max_observation: int = 8000,
        seed: int = 0,
    ) -> None:
        self.strategy = Strategy.of(strategy)
        self.limits = Limits(max_steps, max_tokens, max_seconds, tool_timeout, max_observation)
        self.tools = as_tools(tools)
        self.model = load_model(model)
        self.instructions = instructions
        self.examples = [examples] if isinstance(examples, str) else list(examples)
        self.approve = approve
        self.tool_calls = tool_calls
        self.seed = seed
        self.output = None if output_type in (None, str) else Output(output_type)
        if tool_calls not in get_args(ToolCalls):
            raise UsageError(f"tool_calls must be auto, native or text, not {tool_calls!r}.")
        if tool_calls == "native" and not self.model.abilities.native_tools:
            raise UsageError(f"{self.model.name} has no native tool calls. Use text.")

    async def run(
        self, question: str, *, previous: Result[Any] | None = None, on_event: Listener | None = None
    ) -> Result[Answer]:
        """Solve one task. Limits and failed services do not raise: they show in the result's `status`.

        Args:
            previous: An earlier result, whose conversation this question continues.
            on_event: Called with each `Event` as it happens. It should return quickly.
        """
        async with open_episode(self, question, previous=previous, on_event=on_event) as episode:
            return await play(episode, self.strategy)

    def run_sync(
        self, question: str, *, previous: Result[Any] | None = None, on_event: Listener | None = None
    ) -> Result[Answer]:
        """`run`, for code that is not async. It also works in a notebook."""
        return run_sync(self.run(question, previous=previous, on_event=on_event))


def as_tools(tools: Tools) -> list[Tool]:
    made = [Tool.of(each) for each in (tools if isinstance(tools, Iterable) else [tools])]
    check_names(made)
    return made


def open_episode(
    agent: Agent[Any], question: str, *, previous: Result[Any] | None = None, on_event: Listener | None = None
) -> Episode:
    if not isinstance(question, str) or not question.strip():
        raise UsageError("The question must be text, and not empty.")
    if inspect.iscoroutinefunction(on_event):
        raise UsageError("on_event must not be async. To read events from a coroutine, pass a queue's put_nowait.")
    emit = on_event or (lambda event: None)
    environment = Toolbox(agent.tools, agent.limits, agent.approve)
    return Episode(
        question,
        earlier=previous.graph.path(previous.last) if previous else [],
        environment=environment,
        policy=agent.strategy.policy,
        scene=Scene(agent.instructions, agent.examples, output=agent.output),
        caller=Caller(agent.model, emit, max_tokens=agent.limits.max_tokens, seed=agent.seed),
        limits=agent.limits,
        emit=emit,
        tool_calls=agent.tool_calls,
    )


async def play(episode: Episode, strategy: Strategy) -> Result[Any]:
    """Search until the strategy is done or something halts it."""
    try:
        async with episode.caller.model:
            episode.started = time.monotonic()
            try:
                async with asyncio.timeout(episode.limits.max_seconds) as clock:
                    await episode.reset()
                    await strategy.search.search(episode)
            except TimeoutError:
                if not clock.expired():
                    raise
                raise Halt(f"The limit of {episode.limits.max_seconds:g} seconds was reached.", "time_limit") from None
    except Halt as halt:
        return conclude(episode, strategy, halt)
    return conclude(episode, strategy)


def conclude(episode: Episode, strategy: Strategy, halt: Halt | None = None) -> Result[Any]:
    """The result of an episode as it stands. A limit that leaves an answer in hand still counts as answered."""
    last = strategy.search.choose(episode)
    status: Status = last.ending or "dead_end"
    error = None if status == "answered" else _ENDINGS[status].format(max_steps=episode.limits.max_steps)
    if halt:
        spent = halt.status in ("token_limit", "time_limit")
        status, error = "answered" if spent and status == "answered" else halt.status, explain(halt)
    answer: Any = last.answer
    if answer is not None and episode.scene.output:
        answer = episode.scene.output.parse(answer)
    seconds = time.monotonic() - episode.started
    return Result(answer, status, error, episode.caller.usage, seconds, str(strategy), episode.graph, last)
