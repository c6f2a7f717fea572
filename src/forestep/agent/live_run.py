"""One run of a live agent that is recorded or may pause: what is saved of it, and when."""

import json
import logging
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from forestep.agent.own_tools import require_lasting_state
from forestep.agent.resolve import ResolvedAgent, require_resettable
from forestep.agent.running import run_session
from forestep.agent.session import Session
from forestep.core.concurrency import in_thread
from forestep.core.errors import Abort, UsageError
from forestep.core.result import Result
from forestep.core.secrets import holds_hidden_key
from forestep.runs.journal import Journal
from forestep.runs.pauses import Checkpoint
from forestep.runs.recorder import Recorder
from forestep.runs.variants import AgentIdentity

log = logging.getLogger("forestep")

_CUT_SHORT = ("service_error", "interrupted")


class LiveRun:
    """Runs a session with its journal in memory, and records it when it ends.

    A turn of a stored session, and a run that is resumed, are also saved before and after each write.

    Args:
        checkpoint: What is replayed first. For a new run it holds only the question.
        stopped: The result that this run goes on from, if it is resumed.
    """

    def __init__(
        self,
        agent: ResolvedAgent,
        identity: AgentIdentity,
        session: Session,
        checkpoint: Checkpoint,
        stopped: Result[Any] | None = None,
    ) -> None:
        self._agent = agent
        self._identity = identity
        self._session = session
        self._checkpoint = checkpoint
        self._stopped = stopped
        self._journal = Journal(checkpoint.saved(stopped.graph if stopped else ()), is_live=True)
        self._is_stored = bool(stopped or session.name)

    async def run(self) -> Result[Any]:
        session = self._session
        session.decisions = self._checkpoint.decisions if self._agent.asks_approval else None
        session.spent_seconds = self._checkpoint.seconds
        session.keep = self._keep
        self._journal.persist = self._save_progress
        return await run_session(self._agent, session, self._journal)

    async def _save_progress(self) -> None:
        if self._agent.recorder is None or not self._is_stored:
            return
        result = self._named(self._session.so_far())
        if self._checkpoint.has_paused:  # To a client that polls, it is paused until it is over.
            result = replace(result, status="paused", error=None)
        await self._agent.recorder.save(self._with_checkpoint(result))

    async def _keep(self, result: Result[Any]) -> Result[Any]:
        """Save the run's end, and return its result, which has a checkpoint if the run may go on."""
        result = self._named(result)
        if result.status == "paused":
            result = self._paused(result)
        acted = bool(self._stopped or result.checkpoint or self._journal.has_written)
        if result.status in _CUT_SHORT and self._is_stored and acted:  # Asking afresh would repeat its writes.
            result = self._with_checkpoint(result)
        if recorder := self._agent.recorder:
            try:
                await self._save_end(recorder, result, acted=acted)
            except Abort as error:
                if self._session.name:  # Its next turn would not know of this one.
                    raise
                log.warning("%s", error)  # Each write that has run was saved as it ran.
            await recorder.record(self._identity, self._session.task, self._journal)
        return result

    async def _save_end(self, recorder: Recorder, result: Result[Any], *, acted: bool) -> None:
        name = self._session.name
        inputs = self._journal.saved.inputs
        if name and inputs and inputs.instructions and not self._checkpoint.inputs:
            await in_thread(recorder.sessions.save_inputs, name, self._identity, inputs)
        if name and not acted and result.status != "answered":
            await in_thread(recorder.sessions.discard, result.id)
        elif self._is_stored or result.checkpoint:
            await recorder.save(result, acted=acted)

    def _paused(self, result: Result[Any]) -> Result[Any]:
        if not self._agent.may_pause:  # It was not known at the start that this run would pause.
            try:
                require_storable(self._agent, self._session)
                require_resettable(self._agent)
            except UsageError as error:
                return replace(result, status="error", error=f"The run cannot pause. {error}", pending=[])
        self._checkpoint.expires = time.time() + self._agent.settings.pause_expiry
        return self._with_checkpoint(result)

    def _named(self, result: Result[Any]) -> Result[Any]:
        stopped = self._stopped
        if stopped and self._journal.is_replaying:  # Its steps so far lack writes that were made.
            result = replace(result, graph=stopped.graph, last=stopped.last, seconds=stopped.seconds)
        return replace(result, id=self._session.run_id, session=self._session.name)

    def _with_checkpoint(self, result: Result[Any]) -> Result[Any]:
        self._checkpoint.name_agent(self._identity)
        self._checkpoint.deps = dict(self._session.task.data)
        return replace(result, checkpoint=self._checkpoint.after(self._journal.saved, result.seconds))


def require_storable(agent: ResolvedAgent, session: Session) -> None:
    """Refuse a run that another process could not go on with."""
    require_plain_deps(session.task.data)
    require_lasting_state(agent, session.opening)


def require_plain_deps(deps: Mapping[str, Any]) -> None:
    """Refuse deps that would not come back from storage as they are."""
    if holds_hidden_key(repr(deps)):  # Reading them back would put the key in its place.
        raise UsageError("deps must not hold the marker of a hidden key.")
    with suppress(TypeError, ValueError):
        if json.loads(json.dumps(dict(deps), allow_nan=False, ensure_ascii=False).encode()) == deps:
            return
    raise UsageError("A pause, a session and out= store the deps, so they must be plain JSON: ids, not live objects.")
