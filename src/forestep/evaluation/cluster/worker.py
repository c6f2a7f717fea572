"""The actor that runs episodes, and the journal that relays what they do to the driver."""

import asyncio
import pickle
from collections.abc import Mapping
from contextlib import AsyncExitStack
from dataclasses import replace
from importlib.metadata import version
from typing import Any, TypeAlias

from forestep.agent.resolve import ResolvedAgent
from forestep.core.environment import Observation
from forestep.core.errors import Abort, explain
from forestep.core.graph import Call
from forestep.core.model import Reply, Request
from forestep.core.result import Result
from forestep.core.text import scrub
from forestep.evaluation import file_log
from forestep.evaluation.examiner import Exam, Job, run_job
from forestep.runs.journal import Journal, PromptInputs, Saved
from forestep.runs.records import Outcome

Entry: TypeAlias = tuple[str, tuple[Any, ...]]
"""A method of the driver's journal, `used` or `abort`, with its arguments."""


class Relay(Journal):
    """A worker's journal. It passes each entry on to the driver, which stores it."""

    def __init__(self, saved: Saved, stop: str | None) -> None:
        super().__init__(saved)
        self.stop = stop
        self._outbox: list[Entry] = []
        self._posted = asyncio.Event()
        self._collected = asyncio.Event()
        self._written = asyncio.Event()

    async def collect(self) -> list[Entry]:
        """Return the new entries. The driver calls again only once it has written what it got last time."""
        self._collected.set()
        await self._posted.wait()
        self._posted.clear()
        entries = self._outbox
        self._outbox = []
        self._collected = self._written
        self._written = asyncio.Event()
        return entries

    def post(self, method: str, *arguments: Any) -> None:
        self._outbox.append((method, arguments))
        self._posted.set()

    def before_call(self) -> None:
        if self.stop:
            raise Abort(self.stop)

    def save_reply(self, request: Request, reply: Reply) -> None:
        self.post("save_reply", replace(request, soft=()), reply)

    def save_inputs(self, inputs: PromptInputs) -> None:
        self.post("save_inputs", inputs)

    async def begin(self, key: str, call: Call) -> None:
        """Wait until the driver has recorded a write, so that it cannot run again if this worker dies."""
        self.post("begin", key, call)
        await self._written.wait()

    def save_result(self, key: str, call: Call, result: Observation) -> None:
        self.post("save_result", key, call, result)

    def finish(self, outcome: Outcome, result: Result[Any]) -> None:
        super().finish(outcome, result)
        self.post("save_files", self.files)
        self.post("save_episode", outcome, *self.trace())


class Worker:
    """The Ray actor. Errors go back as text, since Ray would wrap an exception in a traceback."""

    _agents: Mapping[str, ResolvedAgent]
    _exam: Exam

    def __init__(self) -> None:
        self._models = AsyncExitStack()
        self._heard = self._models.enter_context(file_log.listening())
        self._episodes: dict[str, tuple[Relay, asyncio.Task[None]]] = {}

    async def prepare(self, release: str, packed: bytes) -> str | None:
        own = version("forestep")
        if own != release:
            return f"It has Forestep {own}, and the driver {release}."
        try:
            self._agents, self._exam = pickle.loads(packed)  # From the driver of this same run.
            await self._exam.load(self._agents.values(), self._models)
        except Exception as error:
            return scrub(explain(error))
        return None

    async def start(self, job: Job, saved: Saved, stop: str | None) -> None:
        relay = Relay(saved, stop)
        self._episodes[job.id] = relay, asyncio.create_task(self._run(job, relay))

    async def collect(self, episode: str, stop: str | None) -> list[Entry]:
        relay, _ = self._episodes[episode]
        relay.stop = stop
        entries = await relay.collect()
        if entries[-1][0] in ("save_episode", "abort"):
            del self._episodes[episode]
        used = tuple(use for use, _ in self._heard[:])
        del self._heard[: len(used)]
        return [("used", used), *entries]

    async def _run(self, job: Job, relay: Relay) -> None:
        try:
            await run_job(self._agents[job.variant], self._exam, job, relay)
        except Exception as error:
            relay.post("abort", scrub(explain(error)))
