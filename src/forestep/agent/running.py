"""The one way to run an agent: `run_session`. An evaluation, `Agent.run` and a server all call it."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from dataclasses import replace
from functools import partial
from typing import Any

from forestep.agent.delegation import Outer, as_observation, new_inner_run, sub_agent
from forestep.agent.resolve import AgentTool, ResolvedAgent
from forestep.agent.session import Session
from forestep.core import tracing
from forestep.core.approval import Attended, Paused
from forestep.core.concurrency import in_thread, to_the_end
from forestep.core.environment import Observation
from forestep.core.errors import Abort, Halt, ServiceError, Status, UnreadableFileError, UsageError, explain
from forestep.core.events import Event
from forestep.core.graph import Call, Graph, InnerRun, Step, calls_at_any_depth
from forestep.core.result import Result
from forestep.core.task import Task
from forestep.core.text import digest, sanitize, scrub
from forestep.core.usage import Usage
from forestep.environments.toolbox import Toolbox
from forestep.environments.with_tools import toolbox_in
from forestep.models.session import ModelSession
from forestep.policy.live_answer import LiveAnswer
from forestep.policy.prompter import Prompter
from forestep.runs.inner_journal import InnerJournal
from forestep.runs.journal import Journal
from forestep.runs.records import Outcome
from forestep.runs.stored_journal import StoredJournal
from forestep.search.episode import Episode

_OUT_OF_ROOM = ("token_limit", "cost_limit", "time_limit", "context_overflow")


def conversation_seed(agent: ResolvedAgent, opening: Task, repeat: int = 0) -> int:
    """Return the seed of a conversation. A live one samples as an evaluation's first repeat does."""
    return int(digest(agent.settings.seed, sanitize(opening.question).strip(), repeat), 16)


async def run_session(agent: ResolvedAgent, session: Session, journal: Journal) -> Result[Any]:
    """Run the agent to the session's end, and save that in the journal. What the journal holds is not done again.

    A limit or a failed service shows in the result's status. An error in the user's code is raised, except under an
    examiner, where it ends this session alone and is counted.
    """
    attempt = _Attempt(agent, session, journal)
    session.so_far = partial(attempt.result, Halt("Interrupted.", "interrupted"))
    if session.examiner:
        try:
            async with AsyncExitStack() as closing:
                result = await attempt.run(closing)
        except Abort:
            raise
        except (Exception, SystemExit) as error:
            status: Status = "service_error" if isinstance(error, ServiceError) else "error"
            code = error.code if isinstance(error, Halt) else None
            result = attempt.stop(Halt(scrub(explain(error)), status, code))
        return await attempt.finish(result)
    async with AsyncExitStack() as closing:  # The end is saved first, since closing may fail or be cut short.
        try:
            result = await attempt.run(closing)
        except asyncio.CancelledError:
            result = await attempt.finish(attempt.stop(Halt("Interrupted.", "interrupted")))
            if session.on_interrupt:
                session.on_interrupt(result)
            raise
        return await attempt.finish(result)


class _Attempt:
    """The state of a session while it runs: its episode, its model calls and its clock."""

    def __init__(self, agent: ResolvedAgent, session: Session, journal: Journal) -> None:
        self._agent = agent
        self._session = session
        self._journal = journal
        self._seed = agent.settings.seed if agent.environment else conversation_seed(agent, session.opening)
        if session.seed is not None:
            self._seed = session.seed
        self._calls = ModelSession(
            agent.model,
            self._emit,
            journal,
            host=agent.host,
            fallbacks=() if session.is_evaluated else agent.fallbacks,  # A score must be the named model's own.
            limits=agent.limits,
            seed=self._seed,
            temperature=agent.settings.temperature,
            outer=session.outer.calls if session.outer else None,
        )
        self._live = LiveAnswer(session.show) if session.streams else None
        self._episode: Episode | None = None
        self._halt: Halt | None = None
        """What cut the session short, if anything did."""
        self._seconds = session.spent_seconds or 0.0
        """The time spent searching, which leaves out loading the model and waiting for the user."""

    async def run(self, closing: AsyncExitStack) -> Result[Any]:
        """Answer the task, and each message with which the examiner replies."""
        examiner = self._session.examiner
        prompter = self._new_prompter()
        episode = await self._open(prompter, closing)
        result = await self._turn(episode, prompter, episode.begin)
        if examiner:
            while (message := await examiner.reply(result)) is not None:
                prompter = self._new_prompter()
                follow_up = partial(episode.follow_up, message.content, message.files, result.last, prompter)
                result = await self._turn(episode, prompter, follow_up)
            await examiner.score(episode, result)
        return result

    def stop(self, halt: Halt) -> Result[Any]:
        """Return the result of a session that was cut short."""
        self._halt = halt
        return self.result(halt)

    async def finish(self, result: Result[Any]) -> Result[Any]:
        """Save the session's end in the journal, and return its result."""
        outcome = Outcome.of(result, self._session.task.id, repeat=0)
        if self._halt:
            is_refused = isinstance(self._halt, ServiceError) and self._halt.refused
            outcome = replace(outcome, refused=is_refused, error_code=self._halt.code)
        if self._episode:
            toolbox = toolbox_in(self._episode.environment)
            unfinished = "; ".join(map(str, toolbox.unfinished.values())) if toolbox else ""
            outcome = replace(outcome, unfinished_writes=unfinished or None, warning=self._episode.warning)
        if self._session.examiner:
            outcome = self._session.examiner.completed(outcome)
        self._journal.finish(outcome, result)
        return await to_the_end(self._session.keep(result)) if self._session.keep else result

    async def _open(self, prompter: Prompter, closing: AsyncExitStack) -> Episode:
        """Make the environment and the episode."""
        agent = self._agent
        session = self._session
        examiner = session.examiner
        closing.push_async_callback(self._calls.close)
        if examiner:
            await examiner.prepare()
            environment = await in_thread(agent.make_environment, session.task, self._journal)  # Others run meanwhile.
        else:
            environment = agent.make_environment(session.task, self._journal, is_live=True)
        closing.push_async_callback(environment.close)
        environment.ask = self._calls.generate
        if toolbox := toolbox_in(environment):
            self._join(toolbox, closing)
        approver = agent.approver
        if approver and session.is_evaluated:  # An evaluation has nobody to wait for.
            approver = Attended(approver, lambda call: True)
        self._episode = Episode(
            session.task.question,
            environment,
            prompter,
            agent.limits,
            self._emit,
            seed=self._seed,
            files=session.task.files,
            earlier=session.earlier,
            pinned=session.pinned,
            oracle=examiner.is_right if examiner and agent.strategy.search.uses_oracle else None,
            approve=approver,
            decisions=session.decisions if agent.settings.approve else None,
            scope=self._journal.scope,
        )
        closing.push_async_callback(self._episode.close)
        if examiner:
            await examiner.watch(environment)
        agent.check_tools(environment)
        return self._episode

    def _join(self, toolbox: Toolbox, closing: AsyncExitStack) -> None:
        """Connect the tools to this run, and let them run its sub-agents."""
        session = self._session
        outer = session.outer
        if outer is None:
            inside = {database: database.copy() for database in self._agent.copied_inside}
            for copy in inside.values():
                closing.callback(copy.delete_copy)
            is_stored = bool(session.name) or isinstance(self._journal, StoredJournal)
            outer = Outer(
                self._calls,
                toolbox,
                earlier=list(calls_at_any_depth(session.earlier)),
                copies=dict(zip(self._agent.copied, toolbox.copies, strict=True)) | inside,
                is_evaluated=session.is_evaluated,
                may_resume=is_stored or session.decisions is not None,
            )
        toolbox.join(session.run_id, session.name, outer.earlier)
        toolbox.count_usage = self._calls.count_tool_usage
        if session.outer:
            toolbox.work_for(outer.toolbox)
        for tool in toolbox.tools.values():
            if isinstance(tool, AgentTool):
                toolbox.add_sub_agent(tool, partial(self._delegate, tool, replace(outer, calls=self._calls)))

    async def _delegate(self, tool: AgentTool, outer: Outer, call: Call, key: str) -> Observation:
        """Run a sub-agent on the task of a call, and keep its steps on that call."""
        session = self._session
        task = Task(key, str(call.args["task"]), data=outer.toolbox.task.data)
        agent = sub_agent(tool, task, self._agent, outer, can_pause=session.decisions is not None)
        journal = InnerJournal(self._journal, f"{key}/", tool.name)
        call.inner = run = new_inner_run(agent, journal.scope)
        inner = Session(
            task,
            name=session.name,
            run_id=session.run_id,
            seed=int(digest(self._seed, key), 16),
            on_event=partial(self._hear_sub_agent, run),
            decisions=session.decisions,
            outer=outer,
        )
        result = await run_session(agent, inner, journal)
        run.last = result.last.id
        run.usage = result.usage
        assert journal.outcome
        return as_observation(result, journal.outcome, run)

    def _hear_sub_agent(self, run: InnerRun, event: Event) -> None:
        if event.kind == "step_added" and event.step:
            run.steps.append(event.step)
            run.last = event.step.id
        elif event.kind in ("model_call", "notice"):
            run.usage += event.reply.usage if event.reply else Usage()  # For a run that is cut short.
            self._emit(replace(event, step=None))

    async def _turn(self, episode: Episode, prompter: Prompter, begin: Callable[[], Awaitable[None]]) -> Result[Any]:
        """Answer one message. Steps are counted afresh, while tokens, dollars and seconds add up."""
        paid_before = self._calls.paid
        with tracing.agent_span(self._calls.model, self._agent.strategy, self._session.name) as span:
            try:
                await self._load(prompter)
                await self._search(episode, begin)
            except Halt as error:
                self._halt = error
            except UnreadableFileError as error:
                if not (episode.steps or self._session.examiner):
                    raise
                self._halt = ServiceError(str(error))  # Its steps must not be lost, and another try may work.
            except Exception as error:
                if isinstance(error, UsageError | Abort) or not self._agent.environment:
                    raise
                culprit = "model" if error is self._calls.failure else "environment"
                self._halt = Halt(f"The {culprit} failed: {explain(error)}", "error")
            result = self.result(self._halt)
            tracing.note_result(span, episode.question, result, self._calls.paid.tokens_since(paid_before))
        return result

    async def _load(self, prompter: Prompter) -> None:
        """Load the model and the encoders before the clock starts."""
        if self._agent.strategy.search.uses_model:
            await self._calls.open()
        await self._agent.strategy.check_encoders(self._calls.model)
        await prompter.prepare()

    async def _search(self, episode: Episode, begin: Callable[[], Awaitable[None]]) -> None:
        max_seconds = episode.limits.max_seconds
        started = time.monotonic()
        try:
            async with asyncio.timeout(max_seconds and max_seconds - self._seconds) as clock:
                await begin()
                await self._agent.strategy.search.search(episode)
        except TimeoutError:
            if not clock.expired():
                raise
            raise Halt(f"The limit of {max_seconds:g} seconds was reached.", "time_limit") from None
        finally:
            self._seconds += time.monotonic() - started

    def result(self, halt: Halt | None) -> Result[Any]:
        """Return the result as the episode stands. A limit that leaves an answer in hand still counts as answered."""
        strategy = self._agent.strategy
        episode = self._episode
        if episode is None:  # Its environment could not be made.
            assert halt
            graph = Graph()
            root = graph.add(
                Step("task", text=self._session.task.question, files=tuple(self._session.task.files)), None
            )
            return Result(
                None, halt.status, str(halt), Usage(), 0.0, str(strategy), graph, root, model=self._agent.model.name
            )
        last = halt.step if isinstance(halt, Paused) else strategy.search.choose(episode)
        if halt is self._halt:  # Not for a result so far, after which the search goes on.
            episode.mark_chosen(last)
        status: Status = last.ending or "dead_end"
        error = None
        if halt:
            error = scrub(explain(halt))
            keeps_answer = status == "answered" and halt.status in _OUT_OF_ROOM
            if not keeps_answer:
                status = halt.status
        elif status != "answered":
            error = episode.describe_ending(last)
        replayed_seconds = self._calls.replayed_seconds if self._session.spent_seconds is None else 0.0
        return Result(
            answer=self._agent.prompt.result_answer(last),
            status=status,
            error=error,
            usage=self._calls.usage,
            seconds=self._seconds + replayed_seconds,
            strategy=str(strategy),
            graph=episode.graph,
            last=last,
            pending=halt.pending if isinstance(halt, Paused) else [],
            model=last.fallback or self._agent.model.name,
        )

    def _new_prompter(self) -> Prompter:
        agent = self._agent
        strategy = agent.strategy
        tool_calls = agent.settings.tool_calls
        return Prompter(
            strategy.policy,
            strategy.context,
            agent.prompt,
            self._calls,
            self._emit,
            tool_calls,
            agent.limits,
            self._live,
        )

    def _emit(self, event: Event) -> None:
        self._session.emit(event)
        self._journal.hear(event)
