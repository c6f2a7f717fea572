"""Every strategy on every task: which episodes a run needs, and running those that it lacks."""

import glob
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

from forestep.agent.bound_arguments import BoundArguments
from forestep.agent.details import Details, agent_details, environment_details, model_details
from forestep.agent.fingerprints import code_fingerprint
from forestep.agent.resolve import ResolvedAgent, require_prices, resolve
from forestep.agent.spec import AgentSpec
from forestep.agent.strategy import StrategyLike
from forestep.core.errors import Abort, UsageError, require_positive
from forestep.core.model import Model
from forestep.core.secrets import keep_environment_secrets
from forestep.core.text import digest
from forestep.evaluation.episode_runner import EpisodeRunner, Job
from forestep.evaluation.estimates import Estimate, estimate
from forestep.evaluation.workers import RunOptions, Workers
from forestep.policy.contexts.trained import Trained
from forestep.runs.identity import Identity, as_stored, check_same
from forestep.runs.reader import FILE_NAME, RunReader
from forestep.runs.records import Outcome
from forestep.runs.writer import RunWriter
from forestep.scoring.scorers import choose_scorer
from forestep.tasks.suite import Suite
from forestep.tools.database import Database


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
        keep_environment_secrets()
        spec = _on_suite(spec, suite)
        suite.check()
        self.suite = suite
        self.tasks = suite.tasks[:limit]
        self.repeats = repeats
        self.judge = judge or spec.model
        default_scorer = "environment" if spec.environment else "auto"
        self.scorer = choose_scorer(scorer or suite.scorer or default_scorer, self.tasks, has_judge=judge is not None)
        self.agents: dict[str, ResolvedAgent] = {}
        for strategy in strategies:
            agent = resolve(replace(spec, strategy=strategy), suite.defaults, has_oracle=True)
            self.agents[str(agent.strategy)] = _isolated(agent, allow_writes)
        if not strategies or len(self.agents) < len(strategies):
            raise UsageError("Give at least one strategy, and each only once.")
        if spec.host and not spec.environment:
            raise UsageError("A host model answers for an environment, such as ltp's. These tasks have none.")
        judge_name = self.judge.name if self.scorer.calls else None
        setup = spec.describe() | {"benchmark": suite.benchmark, "scorer": self.scorer.name, "judge": judge_name}
        stored = [agent.stored_strategy(suite.privileges(agent.strategy)) for agent in self.agents.values()]
        self._bound = BoundArguments(spec, {f"the scorer {self.scorer.name}": scorer} | self._search_functions())
        self._identity = Identity(setup, self._details(), stored)

    def _search_functions(self) -> dict[str, Any]:
        functions = {}
        for name, agent in self.agents.items():
            for option, value in agent.strategy.search:
                if callable(value):
                    functions[f"{option} in {name}"] = value
        return functions

    def _details(self) -> Details:
        spec = self._any_spec
        details = agent_details(spec) | self._bound.details()
        details["approve"] = code_fingerprint(spec.approve) if spec.approve else "none"
        if self.scorer.calls:
            details |= model_details(f"the judge {self.judge.name}", self.judge)
        return details

    @property
    def _any_spec(self) -> AgentSpec:
        """The agents differ only in their strategy."""
        return next(iter(self.agents.values())).spec

    def default_folder(self, parent: Path, name: str) -> Path:
        """The folder that holds this run already, or else a new one that is named after its setup."""
        for file in sorted(parent.glob(f"{glob.escape(name)}-??????/{FILE_NAME}")):
            with suppress(UsageError), RunReader(file) as run:
                if run.fact("setup") and not any(self._identity.differences(run)):
                    return file.parent
        return parent / f"{name}-{digest(as_stored(self._identity.setup), self._identity.details)[:6]}"

    def estimate(self, folder: Path | None) -> list[Estimate]:
        """What `run` would do, without doing or writing anything."""
        finished = []
        if folder and (folder / FILE_NAME).exists():
            with RunReader(folder) as run:
                finished = self._finished(run, self._identity)
        waiting = Counter(job.variant for job in self._waiting(finished, len(self.tasks)))
        estimates = []
        for strategy, agent in self.agents.items():
            outcomes = [outcome for outcome in finished if outcome.variant == strategy]
            estimates.append(estimate(agent, self.tasks, waiting[strategy], outcomes, self.judge, self.scorer.calls))
        return estimates

    async def run(
        self,
        folder: Path,
        options: RunOptions | None = None,
        *,
        is_kept: bool = True,
        on_start: Callable[[list[Outcome], int], object] = lambda finished, total: None,
        on_episode: Callable[[Outcome], object] = lambda outcome: None,
    ) -> str | None:
        """Run the episodes that the folder lacks. Returns the reason if it had to stop early.

        Args:
            is_kept: The folder may be resumed later. Only then is an environment made just to record its text.
        """
        options = options or RunOptions()
        if options.budget.dollars:
            require_prices(EpisodeRunner(self.agents, self.scorer, self.judge).models)
        identity = self._identity
        if is_kept:
            details = await environment_details(self._any_spec, self.tasks[0])
            identity = replace(identity, details={**identity.details, **details})
        with RunWriter(folder, options.budget) as run:
            finished = self._finished(run, identity)
            on_start(finished, len(self.agents) * len(self.tasks) * self.repeats)
            waiting = list(self._waiting(finished, options.concurrency))
            if not waiting:
                if run.fact("stopped"):
                    run.note("stopped", None)
                return None
            needed = {job.variant: self.agents[job.variant] for job in waiting}
            async with Workers(EpisodeRunner(needed, self.scorer, self.judge), options) as workers:
                run.plan(identity, self.tasks, self.repeats)
                self._note_encoder_losses(run)
                run.note("stopped", "The run was interrupted. The same command resumes it.")  # Until it is not.
                with self._bound.watched(run):
                    stopped = await workers.work_through(waiting, run, on_episode)
                with suppress(Abort):  # The reason may be a full disk.
                    run.note("stopped", stopped)
                return stopped

    def _note_encoder_losses(self, run: RunWriter) -> None:
        """For the report's chart of training."""
        losses = run.fact("encoder losses") or {}
        for agent in self.agents.values():
            context = agent.strategy.context
            if isinstance(context, Trained):
                losses[str(context.encoder)] = context.config.losses
        if losses:
            run.note("encoder losses", losses)

    def _finished(self, run: RunReader, identity: Identity) -> list[Outcome]:
        """The stored episodes that this evaluation wants and need not try again."""
        check_same(run, identity, self.suite.tasks)
        task_ids = {task.id for task in self.tasks}
        finished = []
        for outcome in run.outcomes():
            wanted = outcome.variant in self.agents and outcome.task in task_ids and outcome.repeat < self.repeats
            if wanted and outcome.is_final:
                finished.append(outcome)
        return finished

    def _waiting(self, finished: list[Outcome], block: int) -> Iterator[Job]:
        """A block of tasks at a time: a stopped run is then evenly paired, and neighbours still share a prompt."""
        done = {outcome.id for outcome in finished}
        starts = range(0, len(self.tasks), block)
        for repeat, start, strategy in product(range(self.repeats), starts, self.agents):
            for task in self.tasks[start : start + block]:
                job = Job(strategy, task, repeat)
                if job.id not in done:
                    yield job


def _on_suite(spec: AgentSpec, suite: Suite) -> AgentSpec:
    """The agent with a benchmark's environment, and its limit on steps unless the user set one."""
    if suite.world and spec.environment:
        raise UsageError("A benchmark brings its own environment, so it cannot be given another.")
    limits = replace(spec.limits, max_steps=spec.limits.max_steps or suite.max_steps)
    return replace(spec, environment=suite.world or spec.environment, limits=limits)


def _isolated(agent: ResolvedAgent, allow_writes: bool) -> ResolvedAgent:
    """Give each episode its own copy of a writable database, and refuse other writers unless they are allowed."""
    writers = [tool for tool in agent.spec.tools if not tool.read_only]
    copied = [tool for tool in writers if isinstance(tool, Database) and tool.copyable]
    shared = [tool.name for tool in writers if tool not in copied]
    if shared and agent.strategy.policy.takes_actions and not allow_writes:
        raise UsageError(
            f"{', '.join(shared)} may change things that episodes share. Declare tools that only read with "
            "@tool(read_only=True) or --read-only, build fresh ones in make_tools(), or pass --allow-writes."
        )
    return replace(agent, spec=agent.spec.with_own_copies(copied))
