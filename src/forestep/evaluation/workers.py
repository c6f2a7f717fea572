"""Working through a queue of jobs, several at once, in this process or on Ray."""

from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from typing import Self

from forestep.agent.resolve import ResolvedAgent
from forestep.core.concurrency import gather
from forestep.core.environment import Observation
from forestep.core.errors import Abort, require, require_positive
from forestep.core.graph import Call
from forestep.evaluation.examiner import Exam, Job, run_job
from forestep.evaluation.used_files import UsedFiles
from forestep.runs.records import Outcome
from forestep.runs.stored_journal import StoredJournal
from forestep.runs.writer import Budget, RunWriter

FAILURES_IN_A_ROW = 30


@dataclass(frozen=True)
class RunOptions:
    """How an evaluation is carried out. None of it changes a result, so a run may be resumed with others."""

    concurrency: int = 8
    budget: Budget = field(default_factory=Budget)
    ray: str | None = None

    def __post_init__(self) -> None:
        require_positive(concurrency=self.concurrency)


class _Journal(StoredJournal):
    """Stores the digests of the files that were used before each result that may rest on them."""

    def __init__(self, run: RunWriter, episode: str, used: UsedFiles) -> None:
        super().__init__(run, episode)
        self._used = used

    def save_result(self, key: str, call: Call, result: Observation) -> None:
        self._used.save()
        super().save_result(key, call, result)

    def save_episode(self, outcome: Outcome, steps: str, last: int, events: str) -> None:
        self._used.save()
        super().save_episode(outcome, steps, last, events)


class Workers:
    """Runs jobs, several at once. Use it inside `async with`, which loads the models or joins the cluster."""

    def __init__(self, agents: Mapping[str, ResolvedAgent], exam: Exam, options: RunOptions) -> None:
        self._agents = agents
        self._exam = exam
        self._options = options
        self._resources = AsyncExitStack()
        self._run_job: Callable[[Job, StoredJournal], Awaitable[Outcome]] = self._run_here
        self._count = options.concurrency
        self._stopped: str | None = None
        self._failures = 0
        self._failing_strategies: set[str] = set()

    async def __aenter__(self) -> Self:
        async with AsyncExitStack() as resources:
            if self._options.ray is None:
                await self._exam.load(self._agents.values(), resources)
            else:
                await self._join_cluster(self._options.ray, resources)
            self._resources = resources.pop_all()
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self._resources.aclose()

    async def work_through(
        self, jobs: Iterable[Job], run: RunWriter, used: UsedFiles, on_episode: Callable[[Outcome], object]
    ) -> str | None:
        """Run the jobs, and return the reason if they had to stop early."""
        queue = iter(jobs)
        await gather(self._work(queue, run, used, on_episode) for _ in range(self._count))
        return self._stopped

    async def _run_here(self, job: Job, journal: StoredJournal) -> Outcome:
        return await run_job(self._agents[job.variant], self._exam, job, journal)

    async def _join_cluster(self, address: str, resources: AsyncExitStack) -> None:
        require("ray", "Running on a cluster", "ray")
        from forestep.evaluation.cluster.driver import Cluster

        cluster = Cluster(address, self._agents, self._exam, self._options.concurrency)
        await resources.enter_async_context(cluster)
        self._run_job = cluster.run
        self._count = cluster.slots

    async def _work(
        self, queue: Iterator[Job], run: RunWriter, used: UsedFiles, on_episode: Callable[[Outcome], object]
    ) -> None:
        """Take jobs until one stops the run. Calls that other workers have begun finish, as they are paid for."""
        for job in queue:
            if self._stopped:
                return
            try:
                outcome = await self._run_job(job, _Journal(run, job.id, used))
            except Abort as abort:
                self._stopped = str(abort)
                return
            on_episode(outcome)
            self._count_failures(outcome)

    def _count_failures(self, outcome: Outcome) -> None:
        """Stop the run if the service is down. One that refuses only some strategies' requests is not."""
        if outcome.status != "service_error":
            self._failures = 0
            self._failing_strategies.clear()
            return
        self._failures += 1
        self._failing_strategies.add(outcome.variant)
        is_down = outcome.is_outage or len(self._failing_strategies) == len(self._agents)
        if is_down and self._failures >= FAILURES_IN_A_ROW and not self._stopped:
            self._stopped = f"The service failed in {self._failures} episodes in a row. The last said: {outcome.error}"
