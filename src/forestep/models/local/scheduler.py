"""Continuous batching: one thread advances every waiting job together, a forward pass at a time."""

import contextlib
import queue
import time
from concurrent.futures import Future, InvalidStateError, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

from torch import Tensor

from forestep.core.errors import ForestepError, ServiceError, explain
from forestep.models.local.jobs import Job, T
from forestep.models.local.runners import LogitsQuery, Runner
from forestep.models.local.sampling import TokenChoice, choose

_SIBLING_WAIT_SECONDS = 0.001


@dataclass(eq=False)
class _ScheduledJob:
    """A job, the future of its result, and what it is waiting for."""

    job: Job[Any]
    future: Future[Any] = field(default_factory=Future)
    queries: list[LogitsQuery] = field(default_factory=list)
    logits: dict[int, Tensor] = field(default_factory=dict)
    """The logits computed so far, by the index of their query."""
    choice: TokenChoice | None = None

    def resume(self, answer: list[Tensor] | int | None) -> None:
        """Run the job up to its next need, or to its end. `None` starts it."""
        self.queries = []
        self.logits = {}
        self.choice = None
        try:
            need = self.job.send(answer)
        except StopIteration as finished:
            with contextlib.suppress(InvalidStateError):  # The caller may have just cancelled.
                self.future.set_result(finished.value)
        except Exception as error:
            self.fail(error)
        else:
            if isinstance(need, TokenChoice):
                self.choice = need
            else:
                self.queries = need

    def fail(self, error: Exception) -> None:
        if not isinstance(error, ForestepError):
            error = ServiceError(f"The model failed: {explain(error)[:300]}")
        with contextlib.suppress(InvalidStateError):
            self.future.set_exception(error)


class Scheduler:
    """Runs jobs together, which join and leave between passes.

    The oldest goes first, so a full cache delays jobs but never blocks them.
    """

    def __init__(self, runner: Runner, max_jobs: int, mask_width: int) -> None:
        self._runner = runner
        self._max_jobs = max_jobs
        self._mask_width = mask_width
        self._arrivals: queue.SimpleQueue[_ScheduledJob] = queue.SimpleQueue()
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="forestep-engine")

    def submit(self, job: Job[T]) -> Future[T]:
        """Queue a job, and return the future of its result. Cancelling that drops the job before the next pass."""
        scheduled = _ScheduledJob(job)
        self._arrivals.put(scheduled)
        self._thread.submit(self._drain)
        return scheduled.future

    def _drain(self) -> None:
        """Run passes until no job is left."""
        if not self._arrivals.empty():
            time.sleep(_SIBLING_WAIT_SECONDS)  # Requests made together should share their first pass.
        active: list[_ScheduledJob] = []
        while active or not self._arrivals.empty():
            while len(active) < self._max_jobs and not self._arrivals.empty():
                scheduled = self._arrivals.get()
                active.append(scheduled)
                scheduled.resume(None)
            active = [scheduled for scheduled in active if not scheduled.future.done()]
            try:
                self._run_pass(active)
                self._choose_tokens(active)
            except Exception as error:
                for scheduled in active:
                    scheduled.fail(error)

    def _run_pass(self, active: list[_ScheduledJob]) -> None:
        """Run one pass on the unanswered queries, and resume each job that then has all its logits."""
        queries = []
        owners = []
        for scheduled in active:
            for index, query in enumerate(scheduled.queries):
                if index not in scheduled.logits:
                    queries.append(query)
                    owners.append((scheduled, index))
        results = self._runner.run(queries) if queries else []
        for (scheduled, index), logits in zip(owners, results, strict=True):
            if logits is not None:
                scheduled.logits[index] = logits
        for scheduled in active:
            if len(scheduled.logits) == len(scheduled.queries):
                scheduled.resume([scheduled.logits[index] for index in range(len(scheduled.queries))])

    def _choose_tokens(self, active: list[_ScheduledJob]) -> None:
        """Choose tokens until every job needs a pass. One that guessed its token already has the next logits."""
        while choices := {scheduled: scheduled.choice for scheduled in active if scheduled.choice}:
            tokens = choose(list(choices.values()), self._mask_width)
            for scheduled, token in zip(choices, tokens, strict=True):
                scheduled.resume(token)
