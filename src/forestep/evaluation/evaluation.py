"""Running every strategy on every task."""

from collections import Counter
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from forestep.agent import identity
from forestep.agent.spec import AgentSpec, as_tools, require_prices
from forestep.agent.strategy import Strategy, StrategyLike
from forestep.core.concurrency import gather
from forestep.core.errors import Abort, UsageError, require, require_positive
from forestep.core.model import Model
from forestep.core.task import Task
from forestep.core.text import digest
from forestep.evaluation.episode_runner import EpisodeRunner, Job
from forestep.evaluation.estimates import Estimate, estimate
from forestep.policy.contexts.contexts import Trained
from forestep.policy.policies import CoT
from forestep.runs.episode_journal import StoredJournal
from forestep.runs.reader import FILE_NAME, Outcome, RunReader, StoredStrategy, episode_id
from forestep.runs.writer import Budget, RunWriter
from forestep.scoring.scorers import Judge, choose_scorer
from forestep.tasks.suite import Suite
from forestep.tools.database import Database
from forestep.tools.function import Tool

FAILURES_IN_A_ROW = 30


@dataclass(frozen=True)
class RunOptions:
    """How an evaluation is carried out. None of it changes a result, so a run may be resumed at another."""

    concurrency: int = 8
    budget: Budget = field(default_factory=Budget)
    ray: str | None = None

    def __post_init__(self) -> None:
        require_positive(concurrency=self.concurrency)


class Evaluation:
    """Making one checks everything that can be checked without calling a model."""

    def __init__(
        self,
        spec: AgentSpec,
        suite: Suite,
        strategies: Sequence[StrategyLike],
        *,
        scorer: str | Callable[..., Any] | None = None,
        judge: Model | None = None,
        limit: int | None = None,
        repeats: int = 1,
        allow_writes: bool = False,
    ) -> None:
        require_positive(limit=limit, repeats=repeats)
        if not suite.tasks:
            raise UsageError("There are no tasks to evaluate. Give at least one.")
        if suite.world and spec.world:
            raise UsageError("A benchmark brings its own environment, so it cannot be given another.")
        limits = replace(spec.limits, max_steps=spec.limits.max_steps or suite.max_steps)
        spec = replace(spec, world=suite.world or spec.world, limits=limits)
        suite.check()
        self.suite = suite
        self.tasks = suite.tasks[:limit]
        self.repeats = repeats
        self.judge = judge or spec.model
        self.scorer = choose_scorer(scorer or suite.scorer or ("environment" if spec.world else "auto"), self.tasks)
        if judge and not isinstance(self.scorer, Judge):
            raise UsageError("A judge model is only used with --scorer judge.")
        resolved = [spec.following(Strategy.of(each, suite.defaults), has_oracle=True) for each in strategies]
        self.specs = {str(each.strategy): _isolated(each, allow_writes) for each in resolved}
        if not resolved or len(self.specs) < len(resolved):
            raise UsageError("Give at least one strategy, and each only once.")
        if spec.host and not spec.world:
            raise UsageError("A host model answers for an environment, such as ltp's. These tasks have none.")
        judged_by = self.judge.name if isinstance(self.scorer, Judge) else None
        self.setup = identity.describe(spec, benchmark=suite.benchmark, scorer=self.scorer.name, judge=judged_by)
        self._strategies = [stored_strategy(each.strategy, suite.privileges(each.strategy)) for each in resolved]

    def estimate(self, folder: Path | None) -> list[Estimate]:
        """What `run` would do, without doing or writing anything."""
        finished = []
        if folder and (folder / FILE_NAME).exists():
            with RunReader(folder) as run:
                finished = self._finished(run)
        waiting = Counter(job.strategy for job in self._waiting(finished, len(self.tasks)))
        return [
            estimate(
                spec,
                self.tasks,
                waiting[name],
                [it for it in finished if it.strategy == name],
                self.judge,
                self.scorer.calls,
            )
            for name, spec in self.specs.items()
        ]

    async def run(
        self,
        folder: Path,
        options: RunOptions = RunOptions(),
        *,
        on_start: Callable[[list[Outcome], int], object] = lambda finished, total: None,
        on_episode: Callable[[Outcome], object] = lambda outcome: None,
    ) -> str | None:
        """Run the episodes that the folder lacks. Returns the reason if it had to stop early."""
        if options.budget.dollars:
            require_prices(EpisodeRunner(self.specs, self.scorer, self.judge).models)
        with RunWriter(folder, options.budget) as store:
            finished = self._finished(store)
            on_start(finished, len(self.specs) * len(self.tasks) * self.repeats)
            if not (waiting := list(self._waiting(finished, options.concurrency))):
                return None
            runner = EpisodeRunner({job.strategy: self.specs[job.strategy] for job in waiting}, self.scorer, self.judge)
            async with AsyncExitStack() as resources:
                play, slots = await _start(runner, options, resources)
                store.plan(self.setup, self.tasks, self._strategies, self.repeats)
                contexts = (each.strategy.context for each in self.specs.values())
                if losses := {str(each.encoder): each.config.losses for each in contexts if isinstance(each, Trained)}:
                    store.note("encoder losses", (store.fact("encoder losses") or {}) | losses)
                return await _work_through(
                    iter(waiting), lambda job: play(job, store.journal(job.id)), slots, on_episode
                )

    def _finished(self, run: RunReader) -> list[Outcome]:
        identity.check_same(run, self.setup, self.suite.tasks, self._strategies)
        ids = {task.id for task in self.tasks}
        wanted = (each for each in run.outcomes() if each.strategy in self.specs and each.task in ids)
        return [each for each in wanted if each.repeat < self.repeats and each.status != "service_error"]

    def _waiting(self, finished: list[Outcome], block: int) -> Iterator[Job]:
        """A block of tasks at a time: a stopped run is then evenly paired, and neighbours still share a prompt."""
        done = {outcome.id for outcome in finished}
        for repeat in range(self.repeats):
            for start in range(0, len(self.tasks), block):
                for strategy in self.specs:
                    jobs = (Job(strategy, task, repeat) for task in self.tasks[start : start + block])
                    yield from (job for job in jobs if job.id not in done)


async def _start(
    runner: EpisodeRunner, options: RunOptions, resources: AsyncExitStack
) -> tuple[Callable[[Job, StoredJournal], Awaitable[Outcome]], int]:
    """How to play a job, and how many can be played at once."""
    if options.ray is None:
        await runner.open(resources)
        return runner.play, options.concurrency
    require("ray", "Running on a cluster", "ray")
    from forestep.evaluation.cluster.driver import Cluster

    cluster = await resources.enter_async_context(Cluster(options.ray, runner, options.concurrency))
    return cluster.play, cluster.slots


async def _work_through(
    queue: Iterator[Job], play: Callable[[Job], Awaitable[Outcome]], workers: int, report: Callable[[Outcome], object]
) -> str | None:
    stopped, failures = None, 0

    # After a stop the other workers finish the calls that they have begun, which are being paid for anyway.
    async def work() -> None:
        nonlocal stopped, failures
        while not stopped and (job := next(queue, None)):
            try:
                outcome = await play(job)
            except Abort as abort:
                stopped = str(abort)
                return
            report(outcome)
            failures = failures + 1 if outcome.status == "service_error" else 0
            if failures == FAILURES_IN_A_ROW:
                stopped = f"The service failed in {failures} episodes in a row. The last said: {outcome.error}"

    await gather(work() for _ in range(workers))
    return stopped


def journal_for_question(store: RunWriter, spec: AgentSpec, task: Task) -> StoredJournal:
    """Enter one unscored question in a run. Asking it again replays what was saved."""
    setup, strategies = identity.describe(spec), [stored_strategy(spec.strategy, [])]
    identity.check_same(store, setup, None, strategies)
    store.plan(setup, [task], strategies, repeats=1)
    return store.journal(episode_id(str(spec.strategy), task.id, 0))


def stored_strategy(strategy: Strategy, privileges: list[str]) -> StoredStrategy:
    functions = [identity.code(value) for _, value in strategy.search if callable(value)]
    if isinstance(strategy.context, Trained):
        functions.append(strategy.context.config.weights_sha256)
        privileges = privileges + ["encoder trained on gold solutions"] * strategy.context.config.gold
    return StoredStrategy(str(strategy), strategy.search.uses_oracle, privileges, digest(functions))


def _isolated(spec: AgentSpec, allow_writes: bool) -> AgentSpec:
    """Give each episode its own copy of a writable database, and refuse other writers unless they are allowed."""
    copied = [tool for tool in spec.tools if isinstance(tool, Database) and tool.copyable and not tool.read_only]
    writers = [tool.name for tool in spec.tools if tool not in copied and not tool.read_only]
    if writers and not allow_writes and not isinstance(spec.strategy.policy, CoT):
        raise UsageError(
            f"{', '.join(writers)} may change things that episodes share. Declare tools that only read with "
            "@tool(read_only=True) or --read-only, build fresh ones in make_tools(), or pass --allow-writes."
        )
    return with_own_copies(spec, copied)


def with_own_copies(spec: AgentSpec, databases: Sequence[Database]) -> AgentSpec:
    """Give each episode its own copy of these databases. A resumed one then rebuilds it by making its calls again."""

    def make_tools() -> list[Tool]:
        return [*as_tools(spec.make_tools() if spec.make_tools else []), *(each.copy() for each in databases)]

    shared = [tool for tool in spec.tools if tool not in databases]
    return replace(spec, tools=shared, make_tools=make_tools) if databases else spec
