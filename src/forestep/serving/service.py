"""What the server does with its agent, apart from any protocol: it finds a request's session, and runs it once."""

import secrets
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace
from typing import Any

from forestep.agent.agent import Agent
from forestep.agent.live import Live, conversation_of, new_session
from forestep.agent.live_run import require_plain_deps
from forestep.agent.session import Session
from forestep.agent.verdicts import Approvals
from forestep.core.approval import Verdict
from forestep.core.concurrency import in_thread, to_the_end
from forestep.core.errors import UsageError
from forestep.core.events import Listener
from forestep.core.graph import Step
from forestep.core.result import Result
from forestep.runs.pauses import as_paused, pause_id
from forestep.runs.sessions import Turn
from forestep.serving.chats import Chat, with_reply
from forestep.serving.completions import ApiError, content_of, has_content
from forestep.serving.guards import Slots

_SECONDS_FOR_RETRIES = 900
"""For how long a request that calls itself a retry is taken for an equal one that was answered."""


class Service:
    """Asks an agent questions and decides its pauses, for every route. Clients know the agent by `name`."""

    def __init__(self, agent: Agent[Any], name: str, slots: Slots) -> None:
        self.agent = agent
        self.name = name
        self.live = Live(agent.resolved)
        self._slots = slots

    @asynccontextmanager
    async def answering(self, chat: Chat, listener: Listener | None = None) -> AsyncIterator[Result[Any]]:
        """Give a chat's result, for the block to send. Until that has ended well, the same request is a retry.

        Args:
            listener: Gets the run's events, with the pieces of an answer that is text.
        """
        async with AsyncExitStack() as locks:
            with self._slots.take():  # Not while sending, after which the client may ask again at once.
                result = await self._result_of(replace(chat, agent=self.name), listener, locks)
            await self._note_reply(result)
            yield result
            was_cut_short = result.checkpoint and not result.pending
            if result.session and not was_cut_short:
                await to_the_end(in_thread(self.live.recorder.sessions.mark_delivered, result.id))

    async def run_of(self, pause: str) -> Result[Any]:
        """Return the run that a pause belongs to, as it stands now, which may be past that pause."""
        run_id = pause.partition("-")[0]
        result = await self.live.load(run_id) if self.live.recorder.pauses.holds(run_id) else None
        if result is None:
            raise ApiError(404, "pause_not_found", "No run has paused with that id.")
        await self._note_reply(result)
        return result

    async def decide(self, pause: str, verdict: Verdict, exceptions: Approvals) -> Result[Any]:
        """Resume a paused run, with `verdict` for each pending call but the `exceptions`.

        A pause that is over is not decided again. A run that was cut short goes on, or if refused, ends.
        """
        result = await self.run_of(pause)
        if paused := as_paused(result, pause):
            approvals = {call.id: verdict for call in paused.pending} | dict(exceptions)
            result = await self._resume(paused, approvals)
        elif result.checkpoint and not result.pending and verdict is True:
            result = await self._resume(result, {})
        elif result.checkpoint and not result.pending:
            result = await self.live.withdraw(result)
        if result.status == "withdrawn" and verdict is True:
            raise ApiError(409, "pause_withdrawn", f"This pause is over. {result.error}")
        await self._note_reply(result)
        return result

    async def withdraw(self, pause: str) -> None:
        """End a pause, and run nothing."""
        result = await self.run_of(pause)
        if result.checkpoint and (pause_id(result) == pause or not result.pending):
            result = await self.live.withdraw(result)
        if result.status != "withdrawn":
            raise ApiError(409, "pause_decided", "This pause was already decided, and its run has gone on.")

    async def _resume(self, stopped: Result[Any], approvals: Approvals) -> Result[Any]:
        try:
            with self._slots.take():
                return await self.live.resume(stopped, approvals)
        except UsageError as error:
            raise ApiError(409, "cannot_resume", str(error)) from None

    async def _result_of(self, chat: Chat, listener: Listener | None, locks: AsyncExitStack) -> Result[Any]:
        if self.agent.resolved.recorder is None:
            return await self.live.answer(self._session(chat, None, chat.earlier_steps(), listener), None)
        try:
            if chat.session is not None:
                self.live.check_session(chat.session)
            require_plain_deps(chat.deps)
        except UsageError as error:
            raise ApiError(400, "invalid_request", str(error), "metadata") from None
        if chat.scoped_key:
            await locks.enter_async_context(self.live.recorder.holding(chat.scoped_key))
        tried = set()  # One try may come to nothing while we wait for it, and another have begun.
        while (turn := await in_thread(self._earlier_try, chat)) and turn.run not in tried:
            tried.add(turn.run)
            async with AsyncExitStack() as lock:
                await lock.enter_async_context(self.live.recorder.holding(turn.session))
                if result := await in_thread(self._result_to_repeat, chat, turn.run):
                    locks.push_async_exit(lock.pop_all())
                    return await self._repeat(result, listener)
        return await self._next_turn(chat, listener, locks)

    def _earlier_try(self, chat: Chat) -> Turn | None:
        """Find a turn of which this request may be a retry. It may still be running."""
        sessions = self.live.recorder.sessions
        if chat.scoped_key:
            turn = sessions.with_key(chat.scoped_key)
            if turn and turn.request != chat.request:
                raise ApiError(422, "idempotency_key_reused", "This Idempotency-Key was used for another request.")
            return turn
        return sessions.undelivered(chat.request) or (sessions.with_request(chat.request) if chat.is_retry else None)

    def _result_to_repeat(self, chat: Chat, run: str) -> Result[Any] | None:
        """Return the result of an earlier try that has stopped running, unless this request is a new one after all."""
        sessions = self.live.recorder.sessions
        turn = sessions.turn(run)
        if turn is None:
            return None
        is_recent_retry = chat.is_retry and time.time() - turn.began < _SECONDS_FOR_RETRIES
        is_unanswered = sessions.latest(turn.session) == turn and (is_recent_retry or not turn.delivered)
        return sessions.result(run) if chat.key or is_unanswered else None

    async def _repeat(self, result: Result[Any], listener: Listener | None) -> Result[Any]:
        """Return an earlier try's result. One that was cut short goes on from its last write."""
        try:
            return await self.live.try_again(result, listener, streams=self._streams(listener))
        except UsageError as error:
            raise ApiError(409, "cannot_resume", str(error)) from None

    async def _next_turn(self, chat: Chat, listener: Listener | None, locks: AsyncExitStack) -> Result[Any]:
        """Run the chat's last message: in the session that it names, in one that it is known by, or in a new one."""
        sessions = self.live.recorder.sessions
        known = None
        if chat.session is None and chat.history:
            known = await in_thread(sessions.continue_chat, chat.history)
        unanswered = await in_thread(self._unanswered_write, chat) if chat.requests_before else None
        name = chat.session or (unanswered and unanswered.session) or (known and known.session)
        name = name or f"chat-{secrets.token_hex(12)}"
        await locks.enter_async_context(self.live.recorder.holding(name))
        latest = await self.live.latest(name, chat.deps)

        follows = latest
        if known and not unanswered and (latest is None or latest.id != known.run):  # It was edited, or has a twin.
            acted = await in_thread(sessions.acted_since, known.run, name)
            if acted and acted.request == chat.request and latest and latest.id == acted.run and not chat.key:
                return await self._repeat(latest, listener)  # Asking for another reply must not write again.
            if not acted:  # Else the model must know of that write.
                follows = await in_thread(sessions.result, known.run)
        earlier = conversation_of(follows) if follows else chat.earlier_steps()
        session = self._session(chat, name, earlier, listener, unanswered.request if unanswered and latest else None)
        return await self.live.take_turn(session, latest, request=chat.request, key=chat.scoped_key)

    def _unanswered_write(self, chat: Chat) -> Turn | None:
        """Find the chat's last stored turn, if the client has no whole reply to it and its session has acted."""
        sessions = self.live.recorder.sessions
        for turn in filter(None, map(sessions.with_request, chat.requests_before)):
            if result := sessions.result(turn.run):
                is_unanswered = sessions.latest(turn.session) == turn and not (turn.delivered and has_content(result))
                return turn if is_unanswered and sessions.has_acted(turn.session) else None
        return None

    def _session(
        self, chat: Chat, name: str | None, earlier: list[Step], listener: Listener | None, after: str | None = None
    ) -> Session:
        return new_session(
            chat.question(earlier, after),
            chat.deps,
            earlier=earlier,
            name=name,
            pinned=chat.pinned,
            on_event=listener,
            streams=self._streams(listener),
        )

    def _streams(self, listener: Listener | None) -> bool:
        return listener is not None and self.agent.resolved.prompt.output is None

    async def _note_reply(self, result: Result[Any]) -> None:
        """Before a reply is sent, note the chat that ends in it, which its client will send with the next message."""

        def note() -> None:
            sessions = self.live.recorder.sessions
            turn = sessions.turn(result.id)
            if turn and turn.request:
                sessions.note_chat(with_reply(turn.request, content_of(result)), result)

        if result.session and has_content(result):
            await in_thread(note)
