"""Every variant on every task: which episodes a run needs, and running those that it lacks."""

import asyncio
import logging
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext, suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import combinations, product
from pathlib import Path
from typing import Any

from forestep.agent.agent import Agent
from forestep.agent.bound_arguments import BoundArguments
from forestep.agent.identity import environment_details
from forestep.agent.resolve import ResolvedAgent, require_prices
from forestep.benchmarks.suite import Suite
from forestep.core.concurrency import background_loop, in_thread
from forestep.core.errors import Abort, UsageError, require_positive
from forestep.core.model import Model
from forestep.core.secrets import keep_environment_secrets
from forestep.core.task import Task
from forestep.evaluation.conversations import choose_user_model, describe_user, require_can_converse
from forestep.evaluation.estimates import Estimate, estimate
from forestep.evaluation.examiner import Exam, Job
from forestep.evaluation.expectations import check_expected_calls
from forestep.evaluation.folders import default_folder, note_doubts, unfinished_writes_warning
from forestep.evaluation.functions import NoModel, require_fair_tasks
from forestep.evaluation.implicit_models import JUDGE, USER_MODEL, ImplicitModel, address_of, implicit_changes
from forestep.evaluation.used_files import UsedFiles
from forestep.evaluation.user_code import UserCode
from forestep.evaluation.variants import Variant, code_behind, first_agent, prepare
from forestep.evaluation.workers import RunOptions, Workers
from forestep.models import require_named_model
from forestep.models.attachments import require_can_read
from forestep.report.compare.variants import short_names
from forestep.runs.identity import SharedIdentity, check_same
from forestep.runs.reader import FILE_NAME, RunReader, folder_of
from forestep.runs.records import SCORER_CODE, Outcome, StoredVariant
from forestep.runs.variants import AgentIdentity, place
from forestep.runs.writer import RunWriter
from forestep.scoring.rubric import Rubric, Scorers
from forestep.tasks.conversations import require_columns_are_read

log = logging.getLogger("forestep")


@dataclass(frozen=True)
class _Plan:
    """What an evaluation has to do, given what its folder holds."""

    agents: dict[str, ResolvedAgent]
    """By their variants' keys."""
    to_store: list[StoredVariant]
    names: dict[str, str]
    finished: list[Outcome]
    """The stored episodes that it wants and need not try again."""


class Evaluation:
    """Variants on a suite of tasks. Making one checks everything that can be checked without calling a model.

    Args:
        judge: By default the first agent's model, and so is `user_model`, so that all variants meet the same ones.
        default_from: The agent whose model is that default, in place of the first variant's.
        only: The ids of the tasks to run now. The run still belongs to the whole suite.
    """

    def __init__(
        self,
        variants: Sequence[Variant],
        suite: Suite,
        *,
        scorer: Scorers = None,
        judge: Model | None = None,
        user_model: Model | None = None,
        default_from: Agent[Any] | None = None,
        max_turns: int | None = None,
        limit: int | None = None,
        only: Collection[str] | None = None,
        repeats: int = 1,
        allow_writes: bool = False,
    ) -> None:
        require_positive(limit=limit, repeats=repeats, max_turns=max_turns)
        if not suite.tasks:
            raise UsageError("There are no tasks to evaluate. Give at least one.")
        keep_environment_secrets()
        first = default_from.resolved if default_from else first_agent(variants)
        prepared = [prepare(variant, suite, allow_writes=allow_writes) for variant in variants]
        self._variants = variants
        self._agents = [agent for agent, _ in prepared]
        suite.check()
        self.suite = suite
        self.tasks = _selected(suite.tasks[:limit], only)
        self.repeats = repeats
        self.rubric = Rubric(scorer, suite.scorer or self._default_scorer(), suite.tasks, has_judge=judge is not None)
        require_columns_are_read(self.tasks, scorer_sees_data=any("task" in f.wants for f in self.rubric.functions))
        self.rubric.require_can_score(suite.tasks[:limit])
        if self.rubric.asks_judge and not (judge or first):
            raise UsageError("A function has no model to judge its answers. Name a judge model.")
        self.judge = judge or (first.model if first else NoModel())
        self.user_model = choose_user_model(user_model, first, suite.tasks)
        self._exam = Exam(self.rubric, self.judge, self.user_model, max_turns)
        for variant, agent in zip(variants, self._agents, strict=True):
            require_can_converse(agent, self.tasks)
            if isinstance(variant.agent, Agent):
                require_can_read(agent.model, (file for task in self.tasks for file in task.all_files))
            else:
                require_fair_tasks(variant.agent, self.tasks, self.rubric)
        require_can_read(self.judge, (file for task in self.tasks if task.assertions for file in task.all_files))
        self._implicit = [] if default_from else self._implicit_models(judge, user_model)
        scoring = {SCORER_CODE: UserCode(self.rubric.described_functions.values())}
        self._code = [code_behind(*each) | scoring for each in zip(variants, self._agents, strict=True)]
        self._identities_without_texts = [
            identity.with_details({name: each.text() for name, each in code.items()})
            for (_, identity), code in zip(prepared, self._code, strict=True)
        ]
        self._keys_run: dict[Path, list[str]] = {}
        _require_distinct(self._identities_without_texts)
        self._bound = BoundArguments(self.rubric.described_functions, self._agents)
        self._shared = self._shared_identity(is_user_named=bool(user_model or default_from))

    def keys(self, folder: Path | None) -> dict[str, Variant]:
        """Return the variants in the order given, by the keys that they have or will get in the run in `folder`."""
        keys = self._keys_run.get(folder) if folder else None  # A file may have been edited since.
        keys = keys or [stored.key for stored in place(self._identities, _stored_variants(folder))]
        return dict(zip(keys, self._variants, strict=True))

    def names(self, folder: Path | None) -> dict[str, str]:
        """Return the short names that a report will give the variants, by key."""
        stored = _stored_variants(folder)
        return _names(stored, place(self._identities, stored))

    def default_folder(self, parent: Path, name: str) -> Path:
        """Return the folder whose run has these tasks and scores them alike, or else a new one."""
        return default_folder(parent, name, self.suite.tasks, self._shared, self._implicit, self._identities)

    def check_models(self, folder: Path) -> None:
        """Raise `UsageError` now if the run in `folder` needs a model that was not named."""
        with _reading(folder) as run:
            if run:
                self._require_named_models(run)

    def estimate(self, folder: Path | None) -> list[Estimate]:
        """Say what `run` would do, without doing or writing anything."""
        with _reading(folder) as run:
            plan = self._plan(run, self._identities)
            waiting = list(self._waiting(plan, len(self.tasks)))
            if run:
                _warn_of_unfinished_writes(run, plan, waiting)
        estimates = []
        for key, agent in plan.agents.items():
            outcomes = [outcome for outcome in plan.finished if outcome.variant == key]
            to_run = [job.task for job in waiting if job.variant == key]
            found = estimate(agent, self._exam, self.tasks, to_run, outcomes)
            estimates.append(replace(found, variant=key, name=plan.names[key]))
        return estimates

    async def run(
        self,
        folder: Path,
        options: RunOptions | None = None,
        *,
        is_kept: bool = True,
        on_start: Callable[[list[Outcome], int], object] = lambda finished, total: None,
        on_check: Callable[[int, int], object] = lambda done, total: None,
        on_episode: Callable[[Outcome], object] = lambda outcome: None,
    ) -> str | None:
        """Run the episodes that the folder lacks. Returns the reason if it had to stop early.

        Args:
            is_kept: The folder may be resumed later. Only then is an environment made just to record its text.
            on_check: Told how many tasks' expected calls have been tried, before any episode starts.
        """
        options = options or RunOptions()
        if options.budget.dollars:
            require_prices(self._exam.models(self._agents))
        identities = self._identities_without_texts
        if is_kept:
            identities = await in_thread(lambda: self._identities)
        with RunWriter(folder, options.budget) as run:
            plan = self._plan(run, identities)
            self._keys_run[folder] = list(plan.agents)
            code = dict(zip(plan.agents, self._code, strict=True))
            note_doubts(run, code, plan.to_store)
            on_start(plan.finished, len(plan.agents) * len(self.tasks) * self.repeats)
            waiting = list(self._waiting(plan, options.concurrency))
            if not waiting:
                run.note("latest", list(plan.agents))
                if run.fact("stopped"):
                    run.note("stopped", None)
                return None
            _warn_of_unfinished_writes(run, plan, waiting)
            agents = {job.variant: plan.agents[job.variant] for job in waiting}
            do_nothing = run.fact("do nothing") or {}
            do_nothing |= await self.check_expected_calls(on_check, skip=do_nothing)
            async with Workers(agents, self._exam, options) as workers:
                run.plan(self._shared, plan.to_store, self.tasks, self.repeats)
                if do_nothing:
                    run.note("do nothing", do_nothing)
                self._note_encoder_losses(run)
                # Cleared when the run ends normally.
                run.note("stopped", "The run was interrupted. The same command resumes it.")
                with self._watching_arguments(run, plan), UsedFiles.watching(run, code) as used:
                    stopped = await workers.work_through(waiting, run, used, on_episode)
                with suppress(Abort):  # The reason may be a full disk.
                    run.note("stopped", stopped)
                return stopped

    async def check_expected_calls(
        self, on_progress: Callable[[int, int], object], skip: Collection[str] = ()
    ) -> dict[str, float]:
        """Find the faulty expected calls before a model is paid, and return each task's score of doing nothing."""
        tasks = [task for task in self.tasks if task.expected_calls is not None and task.id not in skip]
        return await check_expected_calls(self._agents, tasks, on_progress)

    def _default_scorer(self) -> str:
        in_environment = any(agent.environment for agent in self._agents)
        return "environment" if in_environment else "auto"

    def _implicit_models(self, named_judge: Model | None, named_user: Model | None) -> list[ImplicitModel]:
        implicit = []
        if self.rubric.asks_judge and named_judge is None:
            implicit.append(ImplicitModel(JUDGE, self.judge))
        if self.user_model and named_user is None:
            implicit.append(ImplicitModel(USER_MODEL, self.user_model))
        return implicit

    def _shared_identity(self, *, is_user_named: bool) -> SharedIdentity:
        details = self._bound.details()
        judge_name = None
        if self.rubric.asks_judge:
            judge_name = self.judge.name
            details |= address_of(JUDGE, self.judge)
        setup = {"benchmark": self.suite.benchmark, "scorer": self.rubric.name, "judge": judge_name}
        if self.user_model:
            details |= address_of(USER_MODEL, self.user_model)
        conversation = describe_user(self.user_model, self._exam.max_turns, self.suite.tasks, is_named=is_user_named)
        return SharedIdentity(setup, details, conversation)

    @cached_property
    def _identities(self) -> list[AgentIdentity]:
        """The variants' identities, with the texts of the user's own environments, which must be made to be read."""
        identities = []
        for agent, identity in zip(self._agents, self._identities_without_texts, strict=True):
            reading = environment_details(agent, self.suite.tasks[0])
            text = asyncio.run_coroutine_threadsafe(reading, background_loop("forestep-identities")).result()
            identities.append(identity.with_details(text))
        return identities

    def _plan(self, run: RunReader | None, identities: Sequence[AgentIdentity]) -> _Plan:
        stored = []
        outcomes = []
        if run:
            self._require_named_models(run)
            change = implicit_changes(self._implicit, run)
            if change:
                raise UsageError(f"{change} Or choose a new --out.")
            check_same(run, self._shared, self.suite.tasks)
            stored = run.variants()
            outcomes = run.outcomes()
        placed = place(identities, stored)
        agents = {variant.key: agent for variant, agent in zip(placed, self._agents, strict=True)}
        tasks = {task.id: task for task in self.tasks}
        finished = []
        unwanted: Counter[str] = Counter()
        for outcome in outcomes:
            wanted = outcome.variant in agents and outcome.task in tasks and outcome.repeat < self.repeats
            if not wanted:
                unwanted[outcome.variant] += 1
            elif outcome.is_final and not self.rubric.skipped_a_check(outcome, tasks[outcome.task]):
                finished.append(outcome)
        to_store = []
        for variant in placed:
            episodes = len(self.tasks) * self.repeats + unwanted[variant.key]
            to_store.append(replace(variant, planned=max(variant.planned, episodes)))
        return _Plan(agents, to_store, _names(stored, placed), finished)

    def _require_named_models(self, run: RunReader) -> None:
        """Refuse an unnamed model in the place of a stored variant's. One that is only added to them is welcome."""
        models = {agent.model.name for agent in self._agents}
        stored = run.variants()
        for agent, identity in zip(self._agents, self._identities_without_texts, strict=True):
            stored_models = {other.model for other in stored if other.name == identity.name}
            if models.isdisjoint(stored_models):
                require_named_model(agent.model, stored_models, run.folder)

    def _waiting(self, plan: _Plan, block: int) -> Iterator[Job]:
        """Yield the jobs a block of tasks at a time, so a stopped run is evenly paired and prompts are shared."""
        done = {outcome.id for outcome in plan.finished}
        starts = range(0, len(self.tasks), block)
        for repeat, start, key in product(range(self.repeats), starts, plan.agents):
            for task in self.tasks[start : start + block]:
                job = Job(key, task, repeat)
                if job.id not in done:
                    yield job

    def _watching_arguments(self, run: RunWriter, plan: _Plan) -> ExitStack:
        watches = ExitStack()
        watches.enter_context(self._bound.watched(run.stop_comparing))
        for key, agent in plan.agents.items():
            watches.enter_context(BoundArguments.of_agent(agent).watched(partial(run.stop_comparing, key=key)))
        return watches

    def _note_encoder_losses(self, run: RunWriter) -> None:
        """Store the encoders' losses, for the report's chart of training."""
        losses = run.fact("encoder losses") or {}
        for agent in self._agents:
            for folder, config in agent.strategy.encoders.items():
                losses[folder] = config.losses
        if losses:
            run.note("encoder losses", losses)


def _warn_of_unfinished_writes(run: RunReader, plan: _Plan, waiting: Sequence[Job]) -> None:
    task_ids = list(dict.fromkeys(job.task.id for job in waiting))
    warning = unfinished_writes_warning(run, plan.agents, task_ids)
    if warning:
        log.warning("%s", warning)


def _reading(folder: Path | None) -> AbstractContextManager[RunReader | None]:
    """Open the run in the folder, if there is one yet."""
    if folder and (folder_of(folder) / FILE_NAME).exists():
        return RunReader(folder)
    return nullcontext()


def _stored_variants(folder: Path | None) -> list[StoredVariant]:
    """Read a run's variants. An unreadable file is left to `run`, which says what is wrong with it."""
    with suppress(UsageError), _reading(folder) as run:
        if run:
            return run.variants()
    return []


def _names(stored: Sequence[StoredVariant], placed: Sequence[StoredVariant]) -> dict[str, str]:
    variants = {variant.key: variant for variant in [*stored, *placed]}
    names = short_names(list(variants.values()))
    return {variant.key: names[variant.key] for variant in placed}


def _selected(tasks: Sequence[Task], only: Collection[str] | None) -> Sequence[Task]:
    if only is None:
        return tasks
    task_ids = set(only)
    unknown = task_ids - {task.id for task in tasks}
    if unknown:
        raise UsageError(f"There is no task {min(unknown)} among these tasks.")
    if not task_ids:
        raise UsageError("There are no tasks to evaluate. Give at least one.")
    return [task for task in tasks if task.id in task_ids]


def _require_distinct(variants: Sequence[AgentIdentity]) -> None:
    if not variants:
        raise UsageError("Give at least one agent, and at least one strategy.")
    for one, other in combinations(variants, 2):
        if one == other:
            raise UsageError(
                f"Two variants of {one.name or one.strategy.name} cannot be told apart. "
                "Give each agent and strategy only once, or give the agents names."
            )
