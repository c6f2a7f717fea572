"""What the server does with its agent, apart from any protocol."""

from collections.abc import AsyncGenerator
from typing import Any

from forestep.agent.agent import Agent, answer, events_of, new_session
from forestep.agent.persistence import Approvals
from forestep.core.concurrency import in_thread
from forestep.core.errors import UsageError
from forestep.core.events import Event, Listener
from forestep.core.graph import Step
from forestep.core.result import Result
from forestep.serving.completions import ApiError, pause_id
from forestep.serving.guards import Slots


class Service:
    """Asks an agent questions and decides its pauses, for every route. Clients know the agent by `name`."""

    def __init__(self, agent: Agent[Any], name: str, max_runs: int) -> None:
        self.agent = agent
        self.name = name
        self.slots = Slots(max_runs)

    async def ask(self, question: str, earlier: list[Step], listener: Listener | None = None) -> Result[Any]:
        session = new_session(question, earlier, on_event=listener, streams=listener is not None)
        result = await answer(self.agent, session)
        if result.status == "paused" and await self._load(result.id) is None:
            raise ApiError(500, "pause_not_saved", "A write needs approval, but could not be saved. It did not run.")
        return result

    def stream(self, question: str, earlier: list[Step]) -> AsyncGenerator[Event]:
        return events_of(lambda listener: self.ask(question, earlier, listener))

    async def waiting(self) -> list[Result[Any]]:
        recorder = self.agent.resolved.recorder
        return await in_thread(recorder.pauses.waiting) if recorder else []

    async def run_of(self, pause: str) -> Result[Any]:
        """Return the run that a pause belongs to, as it stands now, which may be past that pause."""
        result = await self._load(pause.partition("-")[0])
        if result is None:
            raise ApiError(404, "pause_not_found", "No run has paused with that id.")
        return result

    async def decide(self, pause: str, verdict: bool | str, exceptions: Approvals) -> Result[Any]:
        """Resume a paused run, with `verdict` for each pending call but the `exceptions`.

        A pause that is over is not decided again.
        """
        result = await self.run_of(pause)
        was_cut_short = result.checkpoint is not None and not result.pending
        if pause_id(result) != pause and not was_cut_short:
            return result
        approvals = {call.id: verdict for call in result.pending}
        if result.pending:
            approvals.update(exceptions)
        try:
            return await self.agent.resume(result, approvals)
        except UsageError as error:
            raise ApiError(409, "cannot_resume", str(error)) from None

    async def _load(self, run_id: str) -> Result[Any] | None:
        recorder = self.agent.resolved.recorder
        return await in_thread(recorder.pauses.load, run_id) if recorder else None
