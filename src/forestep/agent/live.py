"""An agent at work: its conversations, sessions and pauses. `Agent`, the command line and the server all run it."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, nullcontext, suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from forestep.agent.delegation import writes_of
from forestep.agent.identity import identify
from forestep.agent.live_run import LiveRun, require_plain_deps, require_storable
from forestep.agent.own_tools import CannotResumeError, Held, held_for, hold, require_lasting_state, with_own_tools
from forestep.agent.resolve import ResolvedAgent
from forestep.agent.running import run_session
from forestep.agent.saved import question_id, run_saved
from forestep.agent.session import Session
from forestep.agent.verdicts import Approvals, as_decisions, check_verdicts
from forestep.core.approval import decision_key, is_refusal
from forestep.core.concurrency import in_thread, to_the_end
from forestep.core.errors import UsageError
from forestep.core.events import Listener
from forestep.core.files import ONLY_FILES, Files, as_files
from forestep.core.graph import Step
from forestep.core.prompts import wording
from forestep.core.result import Result
from forestep.core.secrets import unmask
from forestep.core.task import Task
from forestep.core.text import sanitize, without_surrogates
from forestep.environments.toolbox import UNFINISHED
from forestep.models.attachments import require_can_read
from forestep.runs.journal import Journal
from forestep.runs.pauses import Checkpoint, Fate, claim, pause_id, withdrawn
from forestep.runs.recorder import Recorder
from forestep.runs.sessions import Turn, owner_of
from forestep.runs.variants import AgentIdentity

_LONGEST_NAME = 200
_EXPIRED = "Nobody decided in time, so nothing more was done."
_OVERTAKEN = "A later message took its place, so nothing more was done."
_REFUSED = "An operator refused it, so nothing more was done."


class Live:
    """Runs an agent outside any evaluation. A run is `stopped` while it has a checkpoint: paused, or cut short."""

    def __init__(self, agent: ResolvedAgent) -> None:
        self.agent = agent

    @cached_property
    def identity(self) -> AgentIdentity:
        return identify(self.agent, with_data=False)

    @property
    def recorder(self) -> Recorder:
        if self.agent.recorder is None:
            raise UsageError("Sessions are kept in the agent's record. Give it a folder: record=DIR, or --record DIR.")
        return self.agent.recorder

    async def answer(self, session: Session, previous: Result[Any] | None, out: Path | None = None) -> Result[Any]:
        """Answer a message: by itself, after a `previous` result, or in the stored session that it names."""
        require_can_read(self.agent.model, session.task.files)  # Before it withdraws a pause.
        if session.name is not None:
            if previous or out:
                raise UsageError("A session holds its own conversation, so it takes neither previous= nor out=.")
            self.check_session(session.name)
            require_plain_deps(session.task.data)
            async with self.recorder.holding(session.name):
                latest = await self.latest(session.name, session.task.data)
                if latest and _was_cut_short_on(latest, session.task):
                    with suppress(CannotResumeError):
                        return await self.try_again(latest, session.on_event, streams=session.streams)
                session.earlier = conversation_of(latest) if latest else []
                return await self.take_turn(session, latest)
        held = held_for(previous)
        if previous:
            if previous.checkpoint:
                async with self._as_it_stands(previous) as latest:
                    previous = await self._end(latest, _OVERTAKEN) if latest.checkpoint else latest
            session.earlier = conversation_of(previous)
        return await self._start(session, held, out)

    def check_session(self, name: object) -> None:
        """Refuse a session that cannot be stored."""
        if not (isinstance(name, str) and 0 < len(name) <= _LONGEST_NAME and name.isprintable()):
            raise UsageError(f"A session's name must be printable text of 1 to {_LONGEST_NAME} characters.")
        if any(agent.environment for agent in self.agent.all_agents):
            raise UsageError("A session cannot store an environment. Write its actions as tools, and give them deps.")

    def check_tools(self) -> None:
        """Refuse tools that no session could bring back, where `make_tools` can build them without any deps."""
        task = Task("", "")
        try:
            tools = self.agent.build_tools(task)
        except UsageError:
            return
        require_lasting_state(replace(self.agent, own_tools=tools), task)

    async def latest(self, name: str, deps: Mapping[str, Any]) -> Result[Any] | None:
        """Return the result that a session goes on from, or raise `ForeignSessionError`."""
        sessions = self.recorder.sessions

        def read() -> Result[Any] | None:
            sessions.require_owner(name, deps)
            turn = sessions.latest(name)
            return sessions.result(turn.run) if turn else None

        return await in_thread(read)

    async def take_turn(
        self,
        session: Session,
        latest: Result[Any] | None,
        *,
        request: str | None = None,
        key: str | None = None,
    ) -> Result[Any]:
        """Run a stored session's next turn. The caller holds its lock.

        Args:
            latest: Its last result. If that is stopped, it is withdrawn.
            request: With `key`, what the `Turn` is found by when a client tries again.
        """
        assert session.name
        if latest and latest.checkpoint:
            await self._end(latest, _OVERTAKEN)
        turn = Turn(session.run_id, session.name, owner_of(session.task.data), request, key)
        return await self._start(session, None, turn=turn)

    async def resume(
        self, stopped: Result[Any], approvals: Approvals, on_event: Listener | None = None, *, streams: bool = False
    ) -> Result[Any]:
        """Decide a pause and go on. If it was decided before, that stands, except that a refusal stops what is left."""
        if stopped.checkpoint is None:
            raise UsageError(f"Only a paused run can be resumed, and this one is {stopped.status}. Use previous=.")
        check_verdicts(stopped, approvals)
        async with self._as_it_stands(stopped) as latest:
            if _has_gone_on(latest, stopped):
                return self._unchanged(latest, on_event, streams=streams)
            checkpoint = Checkpoint.read(latest.checkpoint or "")
            refusals = [call_id for call_id, verdict in approvals.items() if is_refusal(verdict)]
            decided = [checkpoint.decisions.get(decision_key(stopped.last, call_id), False) for call_id in refusals]
            if not all(map(is_refusal, decided)):
                return await self._end(latest, _REFUSED)
            approvals = approvals if latest.pending else {}
            try:
                return await self._carry_on(latest, on_event, approvals, held_for(stopped), streams=streams)
            except CannotResumeError:
                if not refusals or len(refusals) < len(stopped.pending):
                    raise
                return await self._end(latest, _REFUSED)

    async def try_again(self, result: Result[Any], on_event: Listener | None, *, streams: bool) -> Result[Any]:
        """Return a turn's result once more, or go on with it if it was cut short. The caller holds its lock."""
        if _has_expired(result):
            result = await self._end(result, _EXPIRED)
        if result.checkpoint and not result.pending:
            return await self._carry_on(result, on_event, streams=streams)
        if result.pending and not self.recorder.pauses.holds(result.id):  # Its process died between the two saves.
            await self.recorder.save(result)
        return self._unchanged(result, on_event, streams=streams)

    async def _carry_on(
        self,
        stopped: Result[Any],
        on_event: Listener | None,
        approvals: Approvals | None = None,
        held: Held | None = None,
        *,
        streams: bool,
    ) -> Result[Any]:
        """Replay a stopped run from its checkpoint, and let it go on. The caller holds its lock."""
        assert stopped.checkpoint
        checkpoint = Checkpoint.read(stopped.checkpoint)
        if obstacle := self._cannot_resume(checkpoint):
            raise CannotResumeError(obstacle)
        steps = list(stopped.graph)
        asked = steps[checkpoint.earlier_steps]
        task = Task(stopped.id, checkpoint.question, data=unmask(checkpoint.deps), files=asked.files)
        session = Session(task, steps[: checkpoint.earlier_steps], stopped.session, stopped.id, on_event=on_event)
        session.streams = streams
        session.pinned = asked.pinned
        checkpoint.mark_refusals(steps)
        checkpoint.keep_rejections(steps)
        agent = with_own_tools(self.agent, session.opening, held, steps)
        checkpoint.adopt_calls(steps, [tool.name for tool in agent.own_tools or ()])
        knows_values = not checkpoint.is_format_1
        checkpoint.decisions |= as_decisions(agent, stopped, approvals or {}, task.data, knows_values=knows_values)
        if earlier := self._claim(stopped, "resumed"):
            raise UsageError(f"This pause was already {earlier}, and is decided only once.")
        checkpoint.resumed += 1
        decided = replace(stopped, pending=[], checkpoint=checkpoint.after(checkpoint.saved(steps), checkpoint.seconds))
        if self.agent.recorder:
            await self.recorder.save(decided)
        return self._finished(await LiveRun(agent, self.identity, session, checkpoint, decided).run(), agent, session)

    async def withdraw(self, stopped: Result[Any]) -> Result[Any]:
        """End a stopped run without running anything, unless it has gone on since. Return it as it then stands."""
        async with self._as_it_stands(stopped) as latest:
            return self._typed(latest) if _has_gone_on(latest, stopped) else await self._end(latest, _REFUSED)

    async def load(self, run_id: str) -> Result[Any] | None:
        """Return a run of a session, or one that has paused, as it stands in the record."""
        result = await in_thread(self.recorder.load, run_id)
        return result and self._typed(await self._ended_if_expired(result))

    async def waiting(self) -> list[Result[Any]]:
        """Return the record's stopped runs that have paused, oldest first."""
        results = [await self._ended_if_expired(each) for each in await in_thread(self.recorder.waiting)]
        return [result for result in results if result.checkpoint]

    async def _ended_if_expired(self, result: Result[Any]) -> Result[Any]:
        if not _has_expired(result):
            return result
        async with self._as_it_stands(result) as latest:
            return latest

    @asynccontextmanager
    async def _as_it_stands(self, stopped: Result[Any]) -> AsyncIterator[Result[Any]]:
        """Hold a stopped run's lock, and give what the record has of it: another process may have gone on with it."""
        recorder = self.agent.recorder
        async with recorder.holding(stopped.session, stopped.id) if recorder else nullcontext():
            latest = await in_thread(recorder.load, stopped.id) if recorder else None
            if latest is None and Checkpoint.read(stopped.checkpoint or "").is_recorded:
                raise UsageError(
                    "This paused run is kept in a record, which alone knows if it is over. Give the agent that record="
                    + (f", which is not {recorder.folder}." if recorder else ".")
                )
            latest = latest or stopped
            yield await self._end(latest, _EXPIRED) if _has_expired(latest) else latest

    async def _end(self, stopped: Result[Any], why: str) -> Result[Any]:
        if self._claim(stopped, "withdrawn") == "resumed":
            raise UsageError("This pause was already resumed, and may have written. Go on from the result of that.")
        result = withdrawn(stopped, why)
        if self.agent.recorder:
            await self.agent.recorder.save(result)
        return result

    def _claim(self, stopped: Result[Any], fate: Fate) -> str | None:
        """Claim a pause that no record holds, or return what has become of it already."""
        recorder = self.agent.recorder
        is_recorded = recorder and (stopped.session or recorder.pauses.holds(stopped.id))
        return None if is_recorded else claim(stopped, fate)

    def _cannot_resume(self, checkpoint: Checkpoint) -> str | None:
        """Say why this agent cannot go on with a run, or return None if it can."""
        if checkpoint.has_paused and not self.agent.asks_approval:
            return 'This agent does not pause, so later writes would not wait. Give it approve="pause".'
        return checkpoint.other_agent(self.identity)

    def _unchanged(self, result: Result[Any], on_event: Listener | None, *, streams: bool) -> Result[Any]:
        Session(Task(result.id, ""), on_event=on_event, streams=streams).show_rest(result)
        return self._typed(result)

    def _typed(self, stored: Result[Any]) -> Result[Any]:
        return replace(stored, answer=self.agent.prompt.result_answer(stored.last))

    async def _start(
        self, session: Session, held: Held | None, out: Path | None = None, turn: Turn | None = None
    ) -> Result[Any]:
        """Run a new message, with the journal that it needs."""
        if out:
            require_plain_deps(session.task.data)
        session.task = replace(session.task, id=question_id(session) if out else session.run_id)
        is_kept = not out and bool(self.agent.recorder or self.agent.asks_approval)
        identity = self.identity if is_kept else None  # Before the tools are built: it calls make_tools too.
        agent = with_own_tools(self.agent, session.opening, held, () if turn else session.earlier)
        if identity is None:
            result = await (run_saved(agent, session, out) if out else run_session(agent, session, Journal()))
            return self._finished(result, agent, session)
        if turn or agent.may_pause:
            require_storable(agent, session)
        checkpoint = Checkpoint(
            agent={},
            question=sanitize(session.task.question),
            earlier_steps=len(session.earlier),
            wording=wording(),
            is_recorded=agent.recorder is not None,
        )
        if turn:
            checkpoint.inputs = await to_the_end(in_thread(self.recorder.sessions.begin, turn, identity))
        return self._finished(await LiveRun(agent, identity, session, checkpoint).run(), agent, session)

    def _finished(self, result: Result[Any], agent: ResolvedAgent, session: Session) -> Result[Any]:
        hold(result, agent, session.task.data)
        session.show_rest(result)
        return result


def new_session(
    question: str,
    deps: Mapping[str, Any] | None = None,
    previous: Result[Any] | None = None,
    files: Files = None,
    **options: Any,
) -> Session:
    """Return the session for a message. Without `deps`, it has those of the `previous` result, where they are known."""
    attached = as_files(files)
    if not isinstance(question, str) or not (question.strip() or attached):
        raise UsageError("The question must be text, and not empty.")
    if not isinstance(previous, Result | None):
        raise UsageError(f"previous must be the Result of an earlier run, not a {type(previous).__name__}.")
    if deps is None:
        held = held_for(previous)
        deps = held.deps if held else {}
    if not isinstance(deps, Mapping):
        raise UsageError(f'deps must be a dict, such as {{"customer": "c17"}}, not a {type(deps).__name__}.')
    text = without_surrogates(question) if question.strip() else ONLY_FILES
    return Session(Task("", text, data=dict(deps), files=attached), **options)


def conversation_of(result: Result[Any]) -> list[Step]:
    """Return the steps of the conversation that ended in a result. A call that has no result is given one."""
    *steps, last = result.graph.path(result.last)
    waited = result.status in ("paused", "withdrawn")
    why = "it was waiting for approval, which it never got" if waited else "the run had stopped"
    calls = []
    for call in last.calls:
        if call.observation is None and call.inner and (writes := writes_of(call.inner)):
            call = replace(call, observation=f"Not finished: {why}.{writes}", failed=True)
        elif call.observation is None:
            call = replace(call, observation=UNFINISHED if call.unsure else f"Not run: {why}.", failed=True)
            call.refused = not call.unsure
        calls.append(call)
    return [*steps, replace(last, calls=calls)]


def _was_cut_short_on(result: Result[Any], task: Task) -> bool:
    if result.checkpoint is None or result.pending or _has_expired(result):
        return False
    checkpoint = Checkpoint.read(result.checkpoint)
    return checkpoint.question == sanitize(task.question) and result.graph[checkpoint.earlier_steps].files == task.files


def _has_gone_on(latest: Result[Any], stopped: Result[Any]) -> bool:
    """Say whether a run that was `stopped` is now over, or at another pause."""
    return latest.checkpoint is None or bool(latest.pending and pause_id(latest) != pause_id(stopped))


def _has_expired(result: Result[Any]) -> bool:
    return result.checkpoint is not None and Checkpoint.read(result.checkpoint).has_expired
