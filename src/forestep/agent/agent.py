"""A model, tools and a strategy, put together."""

import inspect
import os
from collections.abc import AsyncGenerator, Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, Generic, Literal, get_args

from forestep.agent.live import Approvals, LiveAgent
from forestep.agent.question import Asking, conversation_of
from forestep.agent.resolve import resolve
from forestep.agent.spec import AgentSpec, Tools, as_tools
from forestep.agent.strategy import Strategy, StrategyLike
from forestep.agent.streaming import events_of
from forestep.core.approval import Approver
from forestep.core.concurrency import run_sync
from forestep.core.environment import Environment
from forestep.core.errors import UsageError
from forestep.core.events import Event, Listener
from forestep.core.model import Model
from forestep.core.options import Temperature, as_temperature
from forestep.core.result import Answer, Result
from forestep.core.usage import Limits
from forestep.environments.factory import EnvironmentFactory
from forestep.models import load_model
from forestep.policy.memory import Memory
from forestep.policy.prompter import ToolCalls
from forestep.policy.setup import Output, PromptSetup


class Agent(Generic[Answer]):
    """Solves tasks with a model and tools. It keeps no state between runs, so many can share it at once.

    Args:
        model: `provider:name`, or a `Model`. By default `FORESTEP_MODEL`, or else the embedded model.
        tools: Typed functions, sync or async, and built-in tools such as `Database`.
        strategy: Such as `react` or `preact:history=1`.
        make_tools: Builds tools whose state belongs to one run. It is called afresh for each.
        state: Gives the state that those tools change, to compare with a task's `expected_calls`.
        environment: A subclass of `Environment`, in place of tools. Each run gets its own.
        environment_options: Keyword arguments for it.
        host_model: The model that plays an environment's host, as in `ltp`. By default `model`.
        verify: Tells `reflexion`, `retry` and `refine` whether an answer passes: `True`, `False` or a reason.
        evaluator: Gives `bfs`, `mcts` and `auto` the value of a path: the higher, the better.
        encoder: A trained encoder's folder, for a context or a learned evaluator that names none.
        instructions: Added to the built-in ones.
        examples: Worked examples. One that begins with `Question:` is shown as a conversation.
        memory: A file of past episodes, from `improve`. Each task is shown the most similar ones.
        tool_descriptions: Shown in place of the tools' own descriptions, by name.
        adapter: A folder with a LoRA adapter for a `local:` model, from `improve`.
        compact_prompt: Leave instructions and examples out, as a tuned model expects. By default on with an `adapter`.
        temperature: For the agent's steps, or `default` for the server's own. By default the model's, or else 0.
        output_type: Any type that pydantic knows. The answer is checked against it, and comes back as that type.
        approve: Asked before each call to a tool, or action in an environment, that is not declared read-only.
            With `"pause"` the run stops there instead, until `resume` is given a decision.
        tool_calls: `native` or `text`. By default native where the model has them.
        max_steps: The most steps in one trial. By default 20, or in an evaluation the benchmark's own limit.
        max_tokens: No model call starts once a run has used this many.
        max_cost: The same in dollars. The model's price must be known.
        max_seconds: A run is stopped after this long, not counting the time to load a model.
        tool_timeout: Seconds after which a tool is given up on.
        max_observation: The most characters of a tool's result that the model sees.
        seed: Makes sampling repeatable, where the model allows.
        record: A folder in which every run is stored, for `forestep view`. Several processes may share it.
    """

    origin: Any = None
    """The agent file or flags that it came from, so that it can be written as a file again."""

    def __init__(
        self,
        model: str | Model | None = None,
        tools: Tools = (),
        strategy: StrategyLike = "preact",
        *,
        make_tools: Callable[..., Tools] | None = None,
        state: Callable[..., Any] | None = None,
        environment: type[Environment] | None = None,
        environment_options: Mapping[str, Any] | None = None,
        host_model: str | Model | None = None,
        verify: Callable[..., Any] | None = None,
        evaluator: Callable[..., Any] | None = None,
        encoder: str | os.PathLike[str] | None = None,
        instructions: str = "",
        examples: Iterable[str] = (),
        memory: str | os.PathLike[str] | None = None,
        tool_descriptions: Mapping[str, str] | None = None,
        adapter: str | os.PathLike[str] | None = None,
        compact_prompt: bool | None = None,
        temperature: Temperature | None = None,
        output_type: type[Answer] | None = None,
        approve: Approver | Literal["pause"] | None = None,
        tool_calls: ToolCalls = "auto",
        max_steps: int | None = None,
        max_tokens: int | None = None,
        max_cost: float | None = None,
        max_seconds: float | None = None,
        tool_timeout: float | None = 60.0,
        max_observation: int = 8000,
        seed: int = 0,
        record: str | os.PathLike[str] | None = None,
    ) -> None:
        Strategy.of(strategy)  # A misspelt strategy is refused before a model is looked for.
        model = load_model(model)
        tools = as_tools(tools)
        examples = [examples] if isinstance(examples, str) else list(examples)
        self.options: dict[str, Any] = {name: value for name, value in locals().items() if name != "self"}
        """The arguments that it was made with."""
        self.model = model.with_adapter(Path(adapter)) if adapter else model
        if tool_calls not in get_args(ToolCalls):
            raise UsageError(f"tool_calls must be auto, native or text, not {tool_calls!r}.")
        if tool_calls == "native" and not self.model.abilities.native_tools:
            raise UsageError(f"{self.model.name} has no native tool calls. Use text.")
        if environment_options and not environment:
            raise UsageError("Environment options were given, but no environment.")
        if isinstance(approve, str) and approve != "pause":
            raise UsageError(f'approve must be a function or "pause", not {approve!r}.')
        prompt = PromptSetup(
            instructions,
            examples,
            output=None if output_type in (None, str) else Output(output_type),
            memory=Memory.load(Path(memory)) if memory else None,
            tool_descriptions=dict(tool_descriptions or {}),
            compact=bool(adapter) if compact_prompt is None else compact_prompt,
        )
        spec = AgentSpec(
            model=self.model,
            host=load_model(host_model) if host_model else None,
            strategy=strategy,
            tools=tools,
            make_tools=make_tools,
            environment=EnvironmentFactory.of(environment, environment_options) if environment else None,
            prompt=prompt,
            limits=Limits(max_steps, max_tokens, max_seconds, tool_timeout, max_observation, max_cost),
            approve=None if isinstance(approve, str) else approve,
            verify=verify,
            encoder=Path(encoder) if encoder else None,
            evaluator=evaluator,
            tool_calls=tool_calls,
            seed=seed,
            temperature=model.temperature if temperature is None else as_temperature(temperature),
            state=state,
        )
        self._resolved = resolve(spec)
        self.spec = self._resolved.spec
        folder = Path(record).expanduser().absolute() if record else None
        self.live = LiveAgent(self._resolved, folder, may_pause=approve == "pause")

    @classmethod
    def from_file(cls, path: str | os.PathLike[str], **overrides: Any) -> "Agent[Any]":
        """The agent that an agent file describes. Keywords, which are `Agent`'s or the file's keys, override it."""
        from forestep.agent_file.arguments import arguments_for, split_overrides
        from forestep.agent_file.file import read_agent_file

        settings, objects = split_overrides(overrides, inspect.signature(cls).parameters)
        origin = arguments_for(read_agent_file(Path(path)).overridden_by(settings), objects)
        agent = cls(**origin.arguments)
        agent.origin = origin
        return agent

    @property
    def strategy(self) -> str:
        """The strategy in full."""
        return str(self._resolved.strategy)

    def replace(self, **options: Any) -> "Agent[Answer]":
        """A new agent with some of this one's arguments changed."""
        agent: Agent[Answer] = Agent(**(self.options | options))
        agent.origin = self.origin
        return agent

    async def run(
        self,
        question: str,
        *,
        previous: Result[Any] | None = None,
        on_event: Listener | None = None,
        out: str | os.PathLike[str] | None = None,
    ) -> Result[Answer]:
        """Solve one task. Limits and failed services do not raise: they show in the result's `status`.

        Args:
            previous: An earlier result, whose conversation this question continues.
            on_event: Called with each `Event` as it happens. It should return quickly.
            out: A folder to save the run in. The same call again resumes it. One call at a time may use a folder.
        """
        asking = Asking(question, conversation_of(previous), _checked(on_event))
        return await self.live.ask(asking, Path(out) if out else None).solve()

    def run_sync(
        self,
        question: str,
        *,
        previous: Result[Any] | None = None,
        on_event: Listener | None = None,
        out: str | os.PathLike[str] | None = None,
    ) -> Result[Answer]:
        """`run`, for code that is not async. It also works in a notebook."""
        return run_sync(self.run(question, previous=previous, on_event=on_event, out=out))

    def stream(self, question: str, *, previous: Result[Any] | None = None) -> AsyncGenerator[Event]:
        """`run`, as its events: `text` carries each piece of the answer, and the last, `finished`, the result.

        The pieces are the whole answer only if the result's status is `answered`. Leaving the loop cancels the run.
        """
        earlier = conversation_of(previous)
        return events_of(lambda listener: self.live.ask(Asking(question, earlier, listener, streams=True)).solve())

    async def resume(
        self, paused: Result[Any], approvals: Approvals | None = None, *, on_event: Listener | None = None
    ) -> Result[Answer]:
        """Go on with a paused run, in any process. No model call is paid for twice.

        Args:
            approvals: For the id of each call in `paused.pending`: `True` to run it, `False` or a reason to refuse it.
            on_event: It hears the steps before the pause again, as they are replayed.
        """
        return await self.live.resume(paused, {} if approvals is None else approvals, _checked(on_event))

    def resume_sync(
        self, paused: Result[Any], approvals: Approvals | None = None, *, on_event: Listener | None = None
    ) -> Result[Answer]:
        """`resume`, for code that is not async."""
        return run_sync(self.resume(paused, approvals, on_event=on_event))

    def stream_resume(self, paused: Result[Any], approvals: Approvals | None = None) -> AsyncGenerator[Event]:
        """`resume`, with the events of `stream`."""
        return events_of(lambda listener: self.live.resume(paused, approvals or {}, listener, streams=True))


def _checked(on_event: Listener | None) -> Listener | None:
    if inspect.iscoroutinefunction(on_event):
        raise UsageError("on_event must not be async. To read events from a coroutine, use Agent.stream.")
    return on_event
