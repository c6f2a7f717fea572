"""A model, tools and a strategy, put together."""

import asyncio
import copy
import inspect
from collections.abc import AsyncGenerator, Awaitable, Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Concatenate, Generic, ParamSpec, Self

from forestep.agent.live import Live, new_session
from forestep.agent.resolve import AgentTool, as_tools, resolve
from forestep.agent.settings import OPTIONS, Location, Settings
from forestep.agent.strategy import Strategy
from forestep.agent.verdicts import Approvals
from forestep.core.concurrency import run_sync
from forestep.core.errors import UsageError
from forestep.core.events import Event, Listener
from forestep.core.files import Files
from forestep.core.result import Answer, Result
from forestep.models import load_model
from forestep.tools.function import Tool

Parameters = ParamSpec("Parameters")


def _with_parameters_of(
    settings: Callable[Parameters, Settings[Answer]],
) -> Callable[[Any], Callable[Concatenate["Agent[Answer]", Parameters], None]]:
    """Give `Agent.__init__` the parameters of `Settings`, for type checkers, editors and `help`."""

    def decorate(init: Any) -> Any:
        init.__signature__ = inspect.signature(Settings.__init__)
        init.__doc__ = "Args:\n" + "\n".join(f"    {name}: {option.help}" for name, option in OPTIONS.items())
        return init

    return decorate


class Agent(Generic[Answer]):
    """Solves tasks with a model and tools. It keeps no state of a run, so many can share it at once.

    Attributes:
        settings: The arguments that it was made with.
        resolved: The agent that those give, ready to run.
    """

    file: Any = None
    """The keys of the agent file or flags that it came from, so that it can be written as a file again."""

    @_with_parameters_of(Settings)
    def __init__(self, *args: Any, **options: Any) -> None:
        self._build(Settings(*args, **options))

    def _build(self, given: Settings[Answer]) -> None:
        Strategy.of(given.strategy)  # A misspelt strategy is refused before a model is looked for.
        examples = [given.examples] if isinstance(given.examples, str) else list(given.examples)
        self.settings = replace(
            given,
            model=load_model(given.model),
            tools=as_tools(given.tools),
            examples=examples,
            tool_descriptions=dict(given.tool_descriptions) if given.tool_descriptions else None,
        )
        self.resolved = resolve(self.settings)
        self.model = self.resolved.model
        self._live = Live(self.resolved)

    @classmethod
    def from_file(cls, path: Location, **overrides: Any) -> "Agent[Any]":
        """Load the agent that a file describes. Keywords, which are `Agent`'s or the file's keys, override it."""
        from forestep.agent_file.loading import load_agent_file

        return load_agent_file(cls, Path(path), overrides)

    @property
    def strategy(self) -> str:
        """The strategy in full, with every option that a default could have set otherwise."""
        return str(self.resolved.strategy)

    def replace(self, **options: Any) -> Self:
        """Return a copy of this agent, of the same class, with some of its arguments changed."""
        agent = copy.copy(self)
        agent._build(replace(self.settings, **options))
        return agent

    def as_tool(self, name: str = "ask_agent", description: str = "") -> Tool:
        """Return this agent as a tool for another, which hands it a task in words and gets its answer back.

        It keeps its own model, strategy and limits. Its usage counts in the outer run, it gets that run's `deps`,
        and its writes wait for that run's approver.
        """
        return AgentTool(self.resolved, name, description)

    async def run(
        self,
        question: str,
        *,
        files: Files = None,
        deps: Mapping[str, Any] | None = None,
        session: str | None = None,
        previous: Result[Any] | None = None,
        on_event: Listener | None = None,
        out: Location | None = None,
    ) -> Result[Answer]:
        """Solve one task. Limits and failed services do not raise: they show in the result's `status`.

        Args:
            files: Images and PDFs for the model to see, as paths or `File`s.
            deps: For the tools, through their `RunContext`, such as who the customer is. The model never sees them.
            session: The name of a conversation in the agent's `record`, which this question begins or continues.
            previous: An earlier result, whose conversation this question continues.
            on_event: Called with each `Event` as it happens. It should return quickly.
            out: A folder to save the run in. The same call again resumes it. One call at a time may use a folder.
        """
        message = new_session(question, deps, previous, files=files, name=session, on_event=_checked(on_event))
        return await self._live.answer(message, previous, Path(out) if out else None)

    def run_sync(
        self,
        question: str,
        *,
        files: Files = None,
        deps: Mapping[str, Any] | None = None,
        session: str | None = None,
        previous: Result[Any] | None = None,
        on_event: Listener | None = None,
        out: Location | None = None,
    ) -> Result[Answer]:
        """Call `run` from code that is not async. It also works in a notebook."""
        running = self.run(
            question, files=files, deps=deps, session=session, previous=previous, on_event=on_event, out=out
        )
        return run_sync(running)

    def stream(
        self,
        question: str,
        *,
        files: Files = None,
        deps: Mapping[str, Any] | None = None,
        session: str | None = None,
        previous: Result[Any] | None = None,
    ) -> AsyncGenerator[Event]:
        """Yield the events of `run`: `text` carries each piece of the answer, and the last, `finished`, the result.

        The pieces are the whole answer only if the result's status is `answered`. Leaving the loop cancels the run.
        """
        message = new_session(question, deps, previous, files=files, name=session, streams=True)
        return _events_of(lambda listener: self._live.answer(replace(message, on_event=listener), previous))

    async def resume(
        self, paused: Result[Any], approvals: Approvals | None = None, *, on_event: Listener | None = None
    ) -> Result[Answer]:
        """Go on with a paused run, in any process. No model call is paid for twice, and no tool runs again.

        Args:
            approvals: For the id of each call in `paused.pending`: `True` to run it, a dict to run it with those
                arguments corrected, and `False` or a reason to refuse it.
            on_event: It hears the steps before the pause again, as they are replayed.
        """
        return await self._resume(paused, approvals, _checked(on_event), streams=False)

    def resume_sync(
        self, paused: Result[Any], approvals: Approvals | None = None, *, on_event: Listener | None = None
    ) -> Result[Answer]:
        """Call `resume` from code that is not async."""
        return run_sync(self.resume(paused, approvals, on_event=on_event))

    def stream_resume(self, paused: Result[Any], approvals: Approvals | None = None) -> AsyncGenerator[Event]:
        """Resume a paused run, and yield its events as `stream` does."""
        return _events_of(lambda listener: self._resume(paused, approvals, listener, streams=True))

    async def delete_session(self, session: str) -> bool:
        """Delete a session with its pauses and recorded runs, once its turn is over. Return whether there was one."""
        return await self._live.recorder.delete_session(session)

    def delete_session_sync(self, session: str) -> bool:
        """Call `delete_session` from code that is not async."""
        return run_sync(self.delete_session(session))

    async def _resume(
        self, paused: Result[Any], approvals: Approvals | None, on_event: Listener | None, *, streams: bool
    ) -> Result[Answer]:
        if not isinstance(paused, Result):
            raise UsageError(f"resume takes a Result, not a {type(paused).__name__}. Read JSON with Result.from_json.")
        return await self._live.resume(paused, {} if approvals is None else approvals, on_event, streams=streams)


async def _events_of(run: Callable[[Listener], Awaitable[Result[Any]]]) -> AsyncGenerator[Event]:
    """Yield a run's events, ending with `finished`. Closing the iterator cancels the run, and waits for it."""
    events: asyncio.Queue[Event | None] = asyncio.Queue()
    running = asyncio.ensure_future(run(events.put_nowait))
    running.add_done_callback(lambda _: events.put_nowait(None))
    try:
        while event := await events.get():
            yield event
        yield Event("finished", result=running.result())
    finally:
        running.cancel()
        await asyncio.wait([running])


def _checked(on_event: Listener | None) -> Listener | None:
    if inspect.iscoroutinefunction(on_event):
        raise UsageError("on_event must not be async. To read events from a coroutine, use Agent.stream.")
    return on_event
