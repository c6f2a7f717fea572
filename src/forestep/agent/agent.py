"""A model, tools and a strategy, put together."""

import asyncio
import copy
import inspect
from collections.abc import AsyncGenerator, Awaitable, Callable, Sequence
from contextlib import AsyncExitStack
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, Concatenate, Generic, ParamSpec, Self

from forestep.agent.identity import identify
from forestep.agent.persistence import Approvals, read_decisions, run_live, run_saved
from forestep.agent.resolve import as_tools, resolve
from forestep.agent.session import Session, run_session
from forestep.agent.settings import OPTIONS, Location, Settings
from forestep.agent.strategy import Strategy
from forestep.core.concurrency import in_thread, run_sync
from forestep.core.errors import UsageError
from forestep.core.events import Event, Listener
from forestep.core.graph import Step
from forestep.core.result import Answer, Result
from forestep.core.task import Task
from forestep.core.text import digest, without_surrogates
from forestep.models import load_model
from forestep.runs.journal import Journal
from forestep.runs.pauses import Checkpoint
from forestep.runs.variants import AgentIdentity

Parameters = ParamSpec("Parameters")

_NEVER_APPROVED = "Not run: it was waiting for approval when the user wrote again."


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
    """Solves tasks with a model and tools. It keeps no state between runs, so many can share it at once.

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
        vars(agent).pop("_identity", None)
        agent._build(replace(self.settings, **options))
        return agent

    async def run(
        self,
        question: str,
        *,
        previous: Result[Any] | None = None,
        on_event: Listener | None = None,
        out: Location | None = None,
    ) -> Result[Answer]:
        """Solve one task. Limits and failed services do not raise: they show in the result's `status`.

        Args:
            previous: An earlier result, whose conversation this question continues.
            on_event: Called with each `Event` as it happens. It should return quickly.
            out: A folder to save the run in. The same call again resumes it. One call at a time may use a folder.
        """
        session = new_session(question, conversation_of(previous), on_event=_checked(on_event))
        return await answer(self, session, Path(out) if out else None)

    def run_sync(
        self,
        question: str,
        *,
        previous: Result[Any] | None = None,
        on_event: Listener | None = None,
        out: Location | None = None,
    ) -> Result[Answer]:
        """Call `run` from code that is not async. It also works in a notebook."""
        return run_sync(self.run(question, previous=previous, on_event=on_event, out=out))

    def stream(self, question: str, *, previous: Result[Any] | None = None) -> AsyncGenerator[Event]:
        """Yield the events of `run`: `text` carries each piece of the answer, and the last, `finished`, the result.

        The pieces are the whole answer only if the result's status is `answered`. Leaving the loop cancels the run.
        """
        earlier = conversation_of(previous)
        return events_of(lambda listener: answer(self, new_session(question, earlier, on_event=listener, streams=True)))

    async def resume(
        self, paused: Result[Any], approvals: Approvals | None = None, *, on_event: Listener | None = None
    ) -> Result[Answer]:
        """Go on with a paused run, in any process. No model call is paid for twice.

        Args:
            approvals: For the id of each call in `paused.pending`: `True` to run it, `False` or a reason to refuse it.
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
        return events_of(lambda listener: self._resume(paused, approvals, listener, streams=True))

    async def _resume(
        self, paused: Result[Any], approvals: Approvals | None, on_event: Listener | None, *, streams: bool
    ) -> Result[Answer]:
        if not isinstance(paused, Result):
            raise UsageError(f"resume takes a Result, not a {type(paused).__name__}. Read JSON with Result.from_json.")
        if paused.checkpoint is None:
            raise UsageError(f"Only a paused run can be resumed, and this one is {paused.status}. Use previous=.")
        checkpoint = Checkpoint.read(paused.checkpoint)
        if not self.resolved.may_pause:
            raise UsageError('This agent does not pause, so later writes would not wait. Give it approve="pause".')
        checkpoint.require_agent(self._identity)
        decisions = read_decisions(paused, {} if approvals is None else approvals)
        task = Task(paused.id, checkpoint.question)
        earlier = list(paused.graph)[: checkpoint.earlier_steps]
        session = Session(task, earlier, on_event=on_event, streams=streams, decisions=decisions)
        recorder = self.resolved.recorder
        async with AsyncExitStack() as lock:
            if recorder:  # What the record holds counts, since another process may have resumed the run already.
                await lock.enter_async_context(recorder.pauses.holding(paused.id))
                latest = await in_thread(recorder.pauses.load, paused.id)
                paused = latest or paused
            if paused.checkpoint is None:
                result = replace(paused, answer=self.resolved.prompt.result_answer(paused.last))
            else:
                result = await run_live(self.resolved, self._identity, session, paused)
        session.show_rest(result)
        return result

    @cached_property
    def _identity(self) -> AgentIdentity:
        return identify(self.resolved, with_data=False)


async def answer(agent: Agent[Answer], session: Session, out: Path | None = None) -> Result[Answer]:
    """Run a session with the journal that it needs. `run`, `stream`, the command line and the server call this."""
    resolved = agent.resolved
    if out:
        result = await run_saved(resolved, session, out)
    elif resolved.may_pause or resolved.recorder:
        result = await run_live(resolved, agent._identity, session)
    else:
        result = await run_session(resolved, session, Journal())
    session.show_rest(result)
    return result


def new_session(question: str, earlier: Sequence[Step], **options: Any) -> Session:
    """Return the session for a question. The same words in another conversation are another task."""
    if not isinstance(question, str) or not question.strip():
        raise UsageError("The question must be text, and not empty.")
    question = without_surrogates(question)
    conversation = [(step.text, step.answer) for step in earlier]
    task_id = digest(question, *conversation)[:8]  # With any key in it, since what is hidden may change.
    return Session(Task(task_id, question), earlier, **options)


def conversation_of(previous: Result[Any] | None) -> list[Step]:
    """Return the steps of the conversation that ended in a result. Calls that were still waiting count as not run."""
    if previous is None:
        return []
    if not isinstance(previous, Result):
        raise UsageError(f"previous must be the Result of an earlier run, not a {type(previous).__name__}.")
    *steps, last = previous.graph.path(previous.last)
    if previous.status == "paused":
        calls = [replace(call, observation=call.observation or _NEVER_APPROVED, failed=True) for call in last.calls]
        last = replace(last, calls=calls)
    return [*steps, last]


async def events_of(run: Callable[[Listener], Awaitable[Result[Any]]]) -> AsyncGenerator[Event]:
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
