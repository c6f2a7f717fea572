"""Every variant on every task: which episodes a run needs, and running those that it lacks."""

import asyncio
import logging
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext, suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import combinations, product
from pathlib import Path
from typing import Any

from forestep.agent.agent import Agent
from forestep.agent.bound_arguments import BoundArguments
from forestep.agent.details import environment_details
from forestep.agent.resolve import require_prices
from forestep.benchmarks.suite import Suite
from forestep.core.concurrency import background_loop, in_thread
from forestep.core.errors import Abort, UsageError, require_positive
from forestep.core.model import Model
from forestep.core.secrets import keep_environment_secrets
from forestep.core.task import Task
from forestep.evaluation.abandoned import abandoned_writes_warning
from forestep.evaluation.borrowed import JUDGE, USER_MODEL, Borrowed, address_of, borrowed_changes
from forestep.evaluation.conversations import choose_user_model, describe_user, require_can_converse
from forestep.evaluation.episode_runner import EpisodeRunner, Job
from forestep.evaluation.estimates import Estimate, estimate
from forestep.evaluation.folders import default_folder
from forestep.evaluation.functions import NoModel, require_fair_tasks
from forestep.evaluation.variants import PreparedVariant, Variant, first_agent, prepare
from forestep.evaluation.workers import RunOptions, Workers
from forestep.models import require_named_model
from forestep.report.compare.names import short_names
from forestep.runs.identity import SharedIdentity, check_same
from forestep.runs.reader import FILE_NAME, RunReader, folder_of
from forestep.runs.records import Outcome, StoredVariant
from forestep.runs.variants import VariantIdentity, place
from forestep.runs.writer import RunWriter
from forestep.scoring.scorers import choose_scorer

log = logging.getLogger("forestep")


@dataclass(frozen=True)
class _Plan:
    """This evaluation against what one folder holds."""

    variants: dict[str, PreparedVariant]
    """By key."""
    to_store: list[StoredVariant]
    names: dict[str, str]
    finished: list[Outcome]
    """The stored episodes that it wants and need not try again."""


class Evaluation:
    """Making one checks everything that can be checked without calling a model.

    Args:
        judge: By default the first agent's model, and so is `user_model`, so that all variants meet the same ones.
        lender: The agent whose model is that default, in place of the first variant's.
        only: The ids of the tasks to run now. The run still belongs to the whole suite.
    """

    def __init__(
        self,
        variants: Sequence[Variant],
        suite: Suite,
        *,
        scorer: str | Callable[..., Any] | None = None,
        judge: Model | None = None,
        user_model: Model | None = None,
        lender: Agent[Any] | None = None,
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
        first = lender.spec if lender else first_agent(variants)
        self._variants = [prepare(variant, suite, allow_writes=allow_writes) for variant in variants]
        _require_distinct(self._variants)
        suite.check()
        self.suite = suite
        self.tasks = _selected(suite.tasks[:limit], only)
        self.repeats = repeats
        self.scorer = choose_scorer(
            scorer or suite.scorer or self._default_scorer(), suite.tasks[:limit], has_judge=judge is not None
        )
        if self.scorer.calls and not (judge or first):
            raise UsageError("A function has no model to judge its answers. Name a judge model.")
        self.judge = judge or (first.model if first else NoModel())
        self.user_model = choose_user_model(user_model, first, suite.tasks)
        self.max_turns = max_turns
        for variant in self._variants:
            require_can_converse(variant.agent, self.tasks)
            if not isinstance(variant.given.agent, Agent):
                require_fair_tasks(variant.given.agent, self.tasks, self.scorer)
        self._borrowed = [] if lender else self._borrowed_models(judge, user_model)
        specs = [variant.agent.spec for variant in self._variants]
        self._bound = BoundArguments({f"the scorer {self.scorer.name}": scorer}, specs)
        self._shared = self._shared_identity(is_user_named=bool(user_model or lender))

    def keys(self, folder: Path | None) -> dict[str, Variant]:
        """The variants in the order given, by the keys that the run in `folder` has for them or will give them."""
        placed = place(self._identities, _stored_variants(folder))
        return {variant.key: prepared.given for variant, prepared in zip(placed, self._variants, strict=True)}

    def names(self, folder: Path | None) -> dict[str, str]:
        """The short names that a report will give the variants, by key."""
        stored = _stored_variants(folder)
        return _names(stored, place(self._identities, stored))

    def default_folder(self, parent: Path, name: str) -> Path:
        """The folder whose run has these tasks and scores them alike, or else a new one."""
        return default_folder(parent, name, self.suite.tasks, self._shared, self._borrowed, self._identities)

    def check_models(self, folder: Path) -> None:
        """Raise `UsageError` now if the run in `folder` needs a model that was not named."""
        with _reading(folder) as run:
            if run:
                self._require_named_models(run)

    def estimate(self, folder: Path | None) -> list[Estimate]:
        """What `run` would do, without doing or writing anything."""
        with _reading(folder) as run:
            plan = self._plan(run, self._identities)
            waiting = list(self._waiting(plan, len(self.tasks)))
            if run:
                _warn_of_abandoned_writes(run, plan, waiting)
        runner = self._runner(plan.variants)
        estimates = []
        for key in plan.variants:
            outcomes = [outcome for outcome in plan.finished if outcome.variant == key]
            to_run = [job.task for job in waiting if job.variant == key]
            found = estimate(runner, key, self.tasks, to_run, outcomes)
            estimates.append(replace(found, variant=key, name=plan.names[key]))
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
            require_prices(self._runner(dict(enumerate(self._variants))).models)
        identities = [variant.identity for variant in self._variants]
        if is_kept:
            identities = await in_thread(lambda: self._identities)
        with RunWriter(folder, options.budget) as run:
            plan = self._plan(run, identities)
            on_start(plan.finished, len(plan.variants) * len(self.tasks) * self.repeats)
            waiting = list(self._waiting(plan, options.concurrency))
            if not waiting:
                run.note("latest", list(plan.variants))
                if run.fact("stopped"):
                    run.note("stopped", None)
                return None
            _warn_of_abandoned_writes(run, plan, waiting)
            runner = self._runner({job.variant: plan.variants[job.variant] for job in waiting})
            do_nothing = await self._scores_of_doing_nothing(plan, run.fact("do nothing") or {})
            async with Workers(runner, options) as workers:
                run.plan(self._shared, plan.to_store, self.tasks, self.repeats)
                if do_nothing:
                    run.note("do nothing", do_nothing)
                self._note_encoder_losses(run)
                run.note("stopped", "The run was interrupted. The same command resumes it.")  # Until it is not.
                with self._watching_arguments(run, plan):
                    stopped = await workers.work_through(waiting, run, on_episode)
                with suppress(Abort):  # The reason may be a full disk.
                    run.note("stopped", stopped)
                return stopped

    async def _scores_of_doing_nothing(self, plan: _Plan, known: Mapping[str, float]) -> dict[str, float]:
        """By task. This replays the expected calls, so a task with a broken one is refused before a model is paid."""
        runner = self._runner(plan.variants)
        scores = dict(known)
        for task in self.tasks:
            if task.id not in scores:
                score = await runner.score_of_doing_nothing(task)
                if score is not None:
                    scores[task.id] = score
        return scores

    def _default_scorer(self) -> str:
        in_environment = any(variant.agent.spec.environment for variant in self._variants)
        return "environment" if in_environment else "auto"

    def _borrowed_models(self, named_judge: Model | None, named_user: Model | None) -> list[Borrowed]:
        borrowed = []
        if self.scorer.calls and named_judge is None:
            borrowed.append(Borrowed(JUDGE, self.judge))
        if self.user_model and named_user is None:
            borrowed.append(Borrowed(USER_MODEL, self.user_model))
        return borrowed

    def _shared_identity(self, *, is_user_named: bool) -> SharedIdentity:
        details = self._bound.details()
        judge_name = None
        if self.scorer.calls:
            judge_name = self.judge.name
            details |= address_of(JUDGE, self.judge)
        setup = {"benchmark": self.suite.benchmark, "scorer": self.scorer.name, "judge": judge_name}
        if self.user_model:
            details |= address_of(USER_MODEL, self.user_model)
        conversation = describe_user(self.user_model, self.max_turns, self.suite.tasks, is_named=is_user_named)
        return SharedIdentity(setup, details, conversation)

    @cached_property
    def _identities(self) -> list[VariantIdentity]:
        """With the text of the user's own environments, which have to be made to be read."""
        identities = []
        for variant in self._variants:
            reading = environment_details(variant.agent.spec, self.suite.tasks[0])
            text = asyncio.run_coroutine_threadsafe(reading, background_loop("forestep-identities")).result()
            identities.append(replace(variant.identity, details={**variant.identity.details, **text}))
        return identities

    def _runner(self, variants: Mapping[Any, PreparedVariant]) -> EpisodeRunner:
        agents = {key: variant.agent for key, variant in variants.items()}
        return EpisodeRunner(agents, self.scorer, self.judge, self.user_model, self.max_turns)

    def _plan(self, run: RunReader | None, identities: Sequence[VariantIdentity]) -> _Plan:
        stored = []
        outcomes = []
        if run:
            self._require_named_models(run)
            change = borrowed_changes(self._borrowed, run)
            if change:
                raise UsageError(f"{change} Or choose a new --out.")
            check_same(run, self._shared, self.suite.tasks)
            stored = run.variants()
            outcomes = run.outcomes()
        placed = place(identities, stored)
        variants = {variant.key: prepared for variant, prepared in zip(placed, self._variants, strict=True)}
        task_ids = {task.id for task in self.tasks}
        finished = []
        unwanted: Counter[str] = Counter()
        for outcome in outcomes:
            wanted = outcome.variant in variants and outcome.task in task_ids and outcome.repeat < self.repeats
            if not wanted:
                unwanted[outcome.variant] += 1
            elif outcome.is_final:
                finished.append(outcome)
        to_store = []
        for variant in placed:
            episodes = len(self.tasks) * self.repeats + unwanted[variant.key]
            to_store.append(replace(variant, planned=max(variant.planned, episodes)))
        return _Plan(variants, to_store, _names(stored, placed), finished)

    def _require_named_models(self, run: RunReader) -> None:
        """Refuse an unnamed model in the place of a stored variant's. One that is only added to them is welcome."""
        models = {variant.agent.spec.model.name for variant in self._variants}
        stored = run.variants()
        for variant in self._variants:
            stored_models = {other.setup["model"] for other in stored if other.name == variant.identity.name}
            if models.isdisjoint(stored_models):
                require_named_model(variant.agent.spec.model, stored_models, run.folder)

    def _waiting(self, plan: _Plan, block: int) -> Iterator[Job]:
        """A block of tasks at a time: a stopped run is then evenly paired, and neighbours still share a prompt."""
        done = {outcome.id for outcome in plan.finished}
        starts = range(0, len(self.tasks), block)
        for repeat, start, key in product(range(self.repeats), starts, plan.variants):
            for task in self.tasks[start : start + block]:
                job = Job(key, task, repeat)
                if job.id not in done:
                    yield job

    def _watching_arguments(self, run: RunWriter, plan: _Plan) -> ExitStack:
        watches = ExitStack()
        watches.enter_context(self._bound.watched(run.stop_comparing))
        for key, variant in plan.variants.items():
            watches.enter_context(variant.bound.watched(partial(run.stop_comparing, key=key)))
        return watches

    def _note_encoder_losses(self, run: RunWriter) -> None:
        """For the report's chart of training."""
        losses = run.fact("encoder losses") or {}
        for variant in self._variants:
            for folder, config in variant.agent.strategy.encoders.items():
                losses[folder] = config.losses
        if losses:
            run.note("encoder losses", losses)


def _warn_of_abandoned_writes(run: RunReader, plan: _Plan, waiting: Sequence[Job]) -> None:
    task_ids = list(dict.fromkeys(job.task.id for job in waiting))
    warning = abandoned_writes_warning(run, plan.variants, task_ids)
    if warning:
        log.warning("%s", warning)


def _reading(folder: Path | None) -> AbstractContextManager[RunReader | None]:
    """The run in the folder, if there is one yet."""
    if folder and (folder_of(folder) / FILE_NAME).exists():
        return RunReader(folder)
    return nullcontext()


def _stored_variants(folder: Path | None) -> list[StoredVariant]:
    """An unreadable file is left to `run`, which begins it again if it is empty, or else says what is wrong."""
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


def _require_distinct(variants: Sequence[PreparedVariant]) -> None:
    if not variants:
        raise UsageError("Give at least one agent, and at least one strategy.")
    for one, other in combinations(variants, 2):
        if one.identity == other.identity:
            raise UsageError(
                f"Two variants of {one.identity.name or one.identity.strategy.name} cannot be told apart. "
                "Give each agent and strategy only once, or give the agents names."
            )
