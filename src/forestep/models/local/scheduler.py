"""One thread that advances every waiting job together, a pass at a time."""

import contextlib
import queue
import time
from concurrent.futures import Future, InvalidStateError, ThreadPoolExecutor
from dataclasses import dataclass, field

from torch import Tensor

from forestep.core.errors import ForestepError, ServiceError, explain
from forestep.core.model import Reply
from forestep.models.local.jobs import Job
from forestep.models.local.runner import Need, Runner

_MOST_JOBS = 64
_SIBLING_WAIT = 0.001


@dataclass(eq=False)
class _Ticket:
    job: Job
    future: Future[Reply] = field(default_factory=Future)
    needs: list[Need] = field(default_factory=list)
    met: dict[int, Tensor] = field(default_factory=dict)

    def resume(self, logits: list[Tensor] | None) -> None:
        try:
            self.needs, self.met = next(self.job) if logits is None else self.job.send(logits), {}
        except StopIteration as finished:
            with contextlib.suppress(InvalidStateError):  # The caller may have just cancelled.
                self.future.set_result(finished.value)
        except Exception as error:
            self.fail(error)

    def fail(self, error: Exception) -> None:
        known = isinstance(error, ForestepError)
        with contextlib.suppress(InvalidStateError):
            self.future.set_exception(error if known else ServiceError(f"The model failed: {explain(error)[:300]}"))


class Scheduler:
    """Jobs join and leave between passes. The oldest goes first, so a full cache delays jobs but never blocks them."""

    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self._arrivals: queue.SimpleQueue[_Ticket] = queue.SimpleQueue()
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="forestep-engine")

    def submit(self, job: Job) -> Future[Reply]:
        """Cancelling the future drops the job before the next pass."""
        self._arrivals.put(ticket := _Ticket(job))
        self._thread.submit(self._drain)
        return ticket.future

    def _drain(self) -> None:
        if not self._arrivals.empty():
            time.sleep(_SIBLING_WAIT)  # Requests made together should share their first pass.
        active: list[_Ticket] = []
        while active or not self._arrivals.empty():
            while len(active) < _MOST_JOBS and not self._arrivals.empty():
                active.append(ticket := self._arrivals.get())
                ticket.resume(None)
            active = [ticket for ticket in active if not ticket.future.done()]
            try:
                self._pass(active)
            except Exception as error:
                for ticket in active:
                    ticket.fail(error)

    def _pass(self, active: list[_Ticket]) -> None:
        waiting = [(each, place) for each in active for place in range(len(each.needs)) if place not in each.met]
        results = self._runner.run([ticket.needs[place] for ticket, place in waiting]) if waiting else []
        for (ticket, place), logits in zip(waiting, results, strict=True):
            if logits is not None:
                ticket.met[place] = logits
        for ticket in active:
            if len(ticket.met) == len(ticket.needs):
                ticket.resume([ticket.met[place] for place in range(len(ticket.needs))])
