"""What the server does with its agent, apart from any protocol: it finds a request's session, and runs it once."""

import secrets
import time
from collections import deque
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from dataclasses import replace
from typing import Any

from forestep.agent.agent import Agent
from forestep.agent.live import Live, conversation_of, new_session
from forestep.agent.live_run import require_plain_deps
from forestep.agent.own_tools import CannotResumeError
from forestep.agent.session import Session
from forestep.agent.verdicts import Approvals
from forestep.core.approval import Verdict
from forestep.core.concurrency import in_thread, to_the_end
from forestep.core.errors import UnreadableFileError, UsageError
from forestep.core.events import Listener
from forestep.core.files import File
from forestep.core.graph import Step
from forestep.core.result import Result
from forestep.models.attachments import require_can_read
from forestep.runs.pauses import as_paused, pause_id
from forestep.runs.sessions import KnownChat, Turn, owner_of
from forestep.serving.chats import Chat, with_reply
from forestep.serving.completions import ApiError, content_of, has_content
from forestep.serving.guards import Slots

_SECONDS_FOR_RETRIES = 1800
"""Without an `Idempotency-Key`, an equal request that comes later than this is a new one."""


class Service:
    """Asks an agent questions and decides its pauses, for every route. Clients know the agent by `name`."""

    def __init__(self, agent: Agent[Any], name: str, slots: Slots) -> None:
        self.agent = agent
        self.name = name
        self.live = Live(agent.resolved)
        self._slots = slots
        self._turned_away: deque[str] = deque(maxlen=1000)
        """The digests of new requests that got a 429. Their retries are no repeats of an equal, earlier request."""
        self._unreadable: deque[str] = deque(maxlen=1000)
        """The digests of the files of chats that were refused for one, since clients send them again."""

    @asynccontextmanager
    async def answering(self, chat: Chat, listener: Listener | None = None) -> AsyncIterator[Result[Any]]:
        """Give a chat's result, for the block to send. Until that has ended well, the same request is a retry.

        Args:
            listener: Gets the run's events, with the pieces of an answer that is text.
        """
        chat = replace(chat, agent=self.name)
        async with AsyncExitStack() as locks:
            with self._slot(chat):  # Not while sending, after which the client may ask again at once.
                try:
                    result = await self._result_of(chat, listener, locks)
                except UnreadableFileError:
                    self._unreadable += [file.digest for said in chat.messages for file in said.files]
                    raise
            await self._note_reply(result)
            yield result
            if result.session and has_content(result):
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

    @contextmanager
    def _slot(self, chat: Chat) -> Iterator[None]:
        if self._slots.is_full and not chat.is_retry:
            self._turned_away.append(chat.request)
        with self._slots.take():
            yield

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
                if result := await in_thread(self._result_to_repeat, chat, turn):
                    locks.push_async_exit(lock.pop_all())
                    return await self._repeat(chat, result, listener)
        if chat.request in self._turned_away:
            self._turned_away.remove(chat.request)
        return await self._next_turn(chat, listener, locks)

    def _earlier_try(self, chat: Chat) -> Turn | None:
        """Return the turn of which this request is a retry, as far as can be told now. It may still be running.

        Without a key, equal messages are a retry if the first reply never reached its client, if the client marks
        them as one, or if they hold an earlier reply and the first try wrote, as with a front end's "regenerate".
        """
        sessions = self.live.recorder.sessions
        if chat.scoped_key:
            turn = sessions.with_key(chat.scoped_key)
            if turn and turn.request != chat.request:
                raise ApiError(422, "idempotency_key_reused", "This Idempotency-Key was used for another request.")
            return turn
        says_so = chat.is_retry and chat.request not in self._turned_away
        turn = sessions.undelivered(chat.request) or (sessions.with_request(chat.request) if says_so else None)
        if turn and sessions.has_gone_past(turn):
            turn = None
        if turn is None and chat.history:  # Somebody who meant it twice would have sent the first reply along.
            turn = sessions.acted_on(chat.request, chat.history)
        return turn if turn and time.time() - turn.saved < _SECONDS_FOR_RETRIES else None

    def _result_to_repeat(self, chat: Chat, turn: Turn) -> Result[Any] | None:
        """Return the result of an earlier try that has stopped running, unless this request is a new one after all."""
        still = self._earlier_try(chat)
        return self.live.recorder.sessions.result(turn.run) if still and still.run == turn.run else None

    async def _repeat(self, chat: Chat, result: Result[Any], listener: Listener | None) -> Result[Any]:
        """Return an earlier try's result. One that was cut short goes on from its last write."""
        try:
            return await self.live.try_again(result, listener, streams=self._streams(listener))
        except CannotResumeError:  # The model is asked again, and sees that write.
            session = self._session(chat, result.session, conversation_of(result), listener)
            return await self.live.take_turn(session, result, request=chat.request, key=chat.scoped_key)

    async def _next_turn(self, chat: Chat, listener: Listener | None, locks: AsyncExitStack) -> Result[Any]:
        """Run the chat's last message: in the session that it names, in one that it is known by, or in a new one."""
        sessions = self.live.recorder.sessions
        known, unanswered = await in_thread(self._recognise, chat) if chat.requests_before else (None, None)
        name = chat.session or (unanswered and unanswered.session) or (known and known.session)
        name = name or _new_session_name()
        await locks.enter_async_context(self.live.recorder.holding(name))
        follows = latest = await self.live.latest(name, chat.deps)
        is_a_branch = known and not unanswered and (latest is None or latest.id != known.run)
        if latest and is_a_branch and chat.is_anonymous:  # What followed may be a stranger's, so it stays unseen.
            name = _new_session_name()
            await locks.enter_async_context(self.live.recorder.holding(name))
        if known and is_a_branch and not await in_thread(sessions.has_acted, name, since=known.run):
            follows = await in_thread(sessions.result, known.run)  # What followed is dropped, unless it wrote.
        earlier = conversation_of(follows) if follows else chat.earlier_steps()
        session = self._session(chat, name, earlier, listener, unanswered.request if unanswered and latest else None)
        return await self.live.take_turn(session, latest, request=chat.request, key=chat.scoped_key)

    def _recognise(self, chat: Chat) -> tuple[KnownChat | None, Turn | None]:
        """Return the run whose reply the chat's history ends in, and any turn that it has no reply to."""
        sessions = self.live.recorder.sessions
        known = None
        if chat.session is None and chat.history:
            known = sessions.continue_chat(chat.history, is_anonymous=chat.is_anonymous)
            paused = sessions.turn(chat.paused_run) if chat.paused_run and not known else None
            if paused and paused.owner == owner_of(chat.deps):  # Its text has changed, but the pause must go.
                known = KnownChat(paused.run, paused.session)
        for turn in filter(None, map(sessions.with_request, chat.requests_before)):
            if sessions.has_result(turn.run):
                is_unanswered = not (turn.delivered or sessions.has_gone_past(turn))
                return known, turn if is_unanswered and sessions.has_acted(turn.session) else None
        return known, None

    def _session(
        self, chat: Chat, name: str | None, earlier: list[Step], listener: Listener | None, after: str | None = None
    ) -> Session:
        question = chat.question(earlier, self._can_read, after)
        require_can_read(self.agent.model, question.files)  # Before it withdraws a pause.
        return new_session(
            question.text,
            chat.deps,
            files=question.files,
            earlier=earlier,
            name=name,
            pinned=chat.pinned,
            on_event=listener,
            streams=self._streams(listener),
        )

    def _can_read(self, file: File) -> bool:
        return self.agent.model.abilities.reads(file) and file.digest not in self._unreadable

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


def _new_session_name() -> str:
    return f"chat-{secrets.token_hex(12)}"
