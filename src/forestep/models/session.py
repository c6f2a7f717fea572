"""One episode's access to a model: retries, rate limits, the budget and recording, wrapped once around any backend."""

import asyncio
import json
import random
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Protocol, Self

from forestep.core import tracing
from forestep.core.errors import Halt, ServiceError, explain
from forestep.core.events import Event, Listener
from forestep.core.files import File
from forestep.core.model import SUMMARY, Message, Model, Reply, Request
from forestep.core.options import Temperature
from forestep.core.text import digest, sanitize
from forestep.core.usage import Limits, Usage, report_usage
from forestep.models.attachments import as_readable, send_readable
from forestep.models.fallbacks import Fallbacks
from forestep.models.throttle import Throttle
from forestep.runs.journal import Journal

ATTEMPTS = 6
ATTEMPTS_ONCE_SERVED = 10
"""More, for a service that has replied: it is not simply misnamed, and in a long run six failures in a row happen."""
MOST_TIMEOUTS = 2
FIRST_WAIT = 0.5
LONGEST_WAIT = 120.0
BRIEF_ATTEMPTS = 3
BRIEF_WAIT = 10.0
"""What a model gets while a fallback has yet to be tried."""
_TOOL_USAGE = "This stands for the model calls of agents that a tool ran."


class Audience(Protocol):
    """Somebody who is shown a reply as it is written."""

    @property
    def has_seen_text(self) -> bool: ...

    def hear(self, partial: Reply) -> None: ...


class ModelSession:
    """Makes all of one episode's model calls, or replays those that its journal already holds.

    Args:
        host: Answers the requests whose purpose is `host`. By default `model` does.
        fallbacks: Take over from `model` in an outage, in this order. They give no scores, which would not compare.
        temperature: For steps and a simulated user's messages, unless a search sets its own. By default the model's.
        outer: That of the agent whose sub-agent this is. Its usage and limits count these calls too.
    """

    def __init__(
        self,
        model: Model,
        emit: Listener,
        journal: Journal,
        *,
        host: Model | None = None,
        fallbacks: Sequence[Model] = (),
        limits: Limits | None = None,
        seed: int = 0,
        temperature: Temperature | None = None,
        outer: "ModelSession | None" = None,
    ) -> None:
        self.model = model
        self._outer = outer
        self._host = host
        self._fallbacks = Fallbacks(model, fallbacks, self._notify) if fallbacks else None
        self._fallback_by_name = {each.name: each for each in fallbacks}
        self._refused_files: set[File] = set()
        self.usage = Usage()
        self.paid = Usage()
        """The part of `usage` that was not replayed."""
        self.replayed_seconds = 0.0
        self.failure: Exception | None = None
        """The last error that the model raised, other than those that it is meant to."""
        self._emit = emit
        self._journal = journal
        self._opening = asyncio.Lock()
        self._open: list[Model] = []
        self._limits = limits or Limits()
        self.seed = seed
        self._temperature = model.temperature if temperature is None else temperature
        self._asked: Counter[str] = Counter()
        self._answered: list[str] = []

    async def open(self, model: Model | None = None) -> None:
        """Make the model ready, which may mean loading it."""
        model = model or self.model
        async with self._opening:
            if model not in self._open:
                await model.__aenter__()
                self._open.append(model)

    async def close(self) -> None:
        while self._open:
            await self._open.pop().__aexit__(None, None, None)

    async def generate(self, request: Request, audience: Audience | None = None) -> Reply:
        """Ask for a reply, and stream it to the `audience` if there is one."""
        request = self._with_temperature(request)
        key = self._key(request)
        if request.temperature != 0:
            request = replace(request, seed=int(digest(self.seed, key), 16) % 2**31)
        model = self._host if request.purpose == "host" and self._host else self.model
        ask = partial(self._ask, audience=audience)
        send = partial(ask, model, request)
        if self._fallbacks and model is self.model:
            send = partial(self._fallbacks.ask, request, ask, lambda: bool(audience and audience.has_seen_text))
        return await self._call(key, replace(request, form=None), model, send)

    async def score(self, request: Request) -> Reply:
        send = partial(self._ask, self.model, request, scores=True)
        return await self._call(self._key(request), request, self.model, send)

    @property
    def replays_by_order(self) -> bool:
        """Whether the saved replies answer another release's prompts, and so are handed out by their order."""
        return self._journal.replays_by_order(self._journal.scope)

    def count_tool_usage(self, call_key: str, used: Usage) -> None:
        """Count what agents used that a tool ran. It is saved as a reply, since a replay does not run the tool."""
        key = f"{call_key}/usage-1"
        reply = self._journal.reply(key)
        if reply is None and used.calls:
            self._journal.save_reply(Request((Message("user", _TOOL_USAGE),), "tool"), Reply(usage=used, key=key))
            self._count(used, is_paid=True)
        elif reply:
            self._count(reply.usage, is_paid=False)

    def record_unsent(self, request: Request) -> str:
        """Record a prompt without sending it, and return its key."""
        key = self._key(request)
        if self._journal.reply(key) is None:
            self._journal.save_reply(replace(request, form=None), Reply(usage=Usage(), key=key))
        return key

    async def remember(self, question: Request, work: Callable[[], Awaitable[str]]) -> str:
        """Do `work` once, and on a replay return the saved result. It is for work that a later write would change.

        Only its result is saved, as the reply to `question`, with the keys of the model calls that it made.
        No other call may run meanwhile.
        """
        key = self._key(question)
        saved = self._journal.reply(key)
        if saved is None:
            first = len(self._answered)
            saved = Reply(await work(), usage=Usage(), raw={"calls": self._answered[first:]}, key=key)
            self._journal.check_replay()
            self._journal.save_reply(question, saved)
            return saved.text
        for call in (saved.raw or {})["calls"]:
            self.count_skipped(call)
        return saved.text

    def save_note(self, name: str, text: str) -> None:
        self._journal.save_note(self._journal.scope + name, text)

    def saved_note(self, name: str) -> str | None:
        note = self._journal.result(self._journal.scope + name)
        return note.text if note else None

    def count_skipped(self, key: str) -> None:
        """Account for a saved call that this replay will not make."""
        reply = self._journal.reply(key)
        assert reply
        self._asked[key.rpartition("-")[0]] += 1
        self._count(reply.usage, is_paid=False)
        self.replayed_seconds += reply.seconds

    def _count(self, usage: Usage, *, is_paid: bool) -> None:
        self.usage += usage
        if is_paid:
            self.paid += usage
        if self._outer:
            self._outer._count(usage, is_paid=is_paid)
        else:
            report_usage(usage)

    def _with_temperature(self, request: Request) -> Request:
        """Apply the user's temperature to steps and simulated users. Verdicts stay greedy, to keep noise out."""
        if self._temperature is None or request.temperature or request.purpose not in ("policy", "user"):
            return request
        if self._temperature == 0:
            return replace(request, is_greedy_by_choice=True)
        if self._temperature == "default":
            return replace(request, temperature=self.model.default_temperature)
        return replace(request, temperature=self._temperature)

    def _key(self, request: Request) -> str:
        """Name a call by what it asks, and by how often this episode has asked the same before."""
        name = self._journal.scope + (f"{SUMMARY}/" if request.purpose == SUMMARY else "") + request.digest
        self._asked[name] += 1
        return f"{name}-{self._asked[name]}"

    async def _call(self, key: str, request: Request, model: Model, send: Callable[[], Awaitable[Reply]]) -> Reply:
        """Return the saved reply for this key, or else send the request and save its reply."""
        reply = self._journal.reply(key)
        if reply is not None:
            self.replayed_seconds += reply.seconds
            await asyncio.sleep(0)  # Calls made together passed the limit's check together, and must again.
            self._count(reply.usage, is_paid=False)
        else:
            self._check_limits()
            self._journal.before_call()
            reply = replace(await send(), key=key)
            self._count(reply.usage, is_paid=True)
            # Only now, since a request that was too long or refused is sent again in any replay.
            self._journal.check_replay()
            request = as_readable(self._fallback_by_name.get(reply.fallback, model), request, self._refused_files)
            self._journal.save_reply(request, reply)
        self._answered.append(key)
        self._emit(Event("model_call", request=request, reply=reply))
        return reply

    async def _ask(
        self,
        model: Model,
        request: Request,
        briefly: bool = False,
        audience: Audience | None = None,
        scores: bool = False,
    ) -> Reply:
        """Send a request to one model, with retries, and return its reply as it is stored."""
        if not model.abilities.forms:
            request = replace(request, form=None)
        send: Callable[[Request], Awaitable[Reply]] = model.score if scores else model.generate
        if audience:
            send = partial(_stream, model, audience=audience)
        attempt = partial(send_readable, model, request, send, self._refused_files, self._notify)
        await self.open(model)
        started = time.monotonic()
        with tracing.chat_span(model, request, streams=bool(audience)) as span:
            reply = await self._retrying(Throttle.of(model), attempt, briefly=briefly)
            reply = _as_recorded(reply, time.monotonic() - started)
            tracing.note_reply(span, reply)
        return reply

    def _notify(self, text: str) -> None:
        self._emit(Event("notice", text=text))

    def _check_limits(self) -> None:
        tokens = self._limits.max_tokens
        dollars = self._limits.max_cost
        if tokens and self.usage.tokens >= tokens:
            raise Halt(f"The limit of {tokens:,} tokens was reached.", "token_limit")
        if dollars and (self.usage.dollars or 0) >= dollars:
            raise Halt(f"The limit of ${dollars:g} was reached.", "cost_limit")
        if self._outer:
            self._outer._check_limits()

    async def _retrying(self, throttle: Throttle, attempt: Callable[[], Awaitable[Reply]], *, briefly: bool) -> Reply:
        """Make a call, and try again after transient failures, with growing waits."""
        failures = 0
        timeouts = 0
        while True:
            try:
                return await throttle.call(attempt)
            except ServiceError as error:
                failures += 1
                timeouts += error.timed_out
                if not error.transient:
                    raise
                most_attempts = ATTEMPTS_ONCE_SERVED if throttle.successes else ATTEMPTS
                if briefly and (timeouts or failures >= BRIEF_ATTEMPTS or (error.retry_after or 0) > BRIEF_WAIT):
                    raise
                if failures >= most_attempts or timeouts >= MOST_TIMEOUTS:
                    raise ServiceError(f"{explain(error)} Gave up after {failures} attempts.") from error
                wait = error.retry_after
                if wait is None:
                    wait = FIRST_WAIT * 2 ** (min(failures, ATTEMPTS) - 1) * random.uniform(0.5, 1)
                if wait > LONGEST_WAIT:
                    raise ServiceError(f"{explain(error)} It asks for a wait of {wait:,.0f} seconds.") from error
                self._notify(f"{explain(error)} Trying again in {wait:.1f} seconds.")
                await asyncio.sleep(wait)
            except Exception as error:
                self.failure = error
                raise

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self  # The forks of an environment share their episode's budget.


async def _stream(model: Model, request: Request, audience: Audience) -> Reply:
    """Stream a reply. Once text has been shown, a failure is final: another try would write other words."""
    try:
        return await model.generate(replace(request, on_partial=audience.hear))
    except Halt as halt:
        if not audience.has_seen_text:
            raise
        raise ServiceError(f"The answer is incomplete. {explain(halt)}") from halt


def _as_recorded(reply: Reply, seconds: float) -> Reply:
    """Return a reply in the form that is stored: with keys masked, and with its duration."""
    calls = tuple(replace(call, name=sanitize(call.name), arguments=sanitize(call.arguments)) for call in reply.calls)
    raw = json.loads(sanitize(json.dumps(reply.raw, ensure_ascii=False))) if reply.raw else None
    return replace(reply, text=sanitize(reply.text), calls=calls, raw=raw, seconds=seconds, fault=sanitize(reply.fault))
