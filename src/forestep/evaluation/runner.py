"""Running every strategy on every task."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from forestep.core.concurrency import gather
from forestep.core.environment import Rules
from forestep.core.errors import Abort, UsageError
from forestep.core.journal import Journal
from forestep.core.model import Model
from forestep.core.task import Task
from forestep.core.text import digest
from forestep.evaluation import identity
from forestep.evaluation.attempt import run_episode
from forestep.evaluation.scorers import Judge, choose_scorer
from forestep.evaluation.store import Store, StoredJournal
from forestep.evaluation.stored import FILE_NAME, Outcome, StoredRun, StoredStrategy, episode_id
from forestep.evaluation.suite import Suite
from forestep.policy.contexts import Trained
from forestep.policy.policies import CoT
from forestep.recipe import Recipe, as_tools
from forestep.search.base import Costs
from forestep.search.tree_search import TreeSearch
from forestep.strategy import Strategy, StrategyLike
from forestep.tools.database import Database
from forestep.tools.function import Tool

FAILURES_IN_A_ROW = 30


@dataclass(frozen=True)
class Estimate:
    strategy: str
    episodes: int
    """Those still to run."""
    most_calls: int
    assumes_branching: bool = False
    """The environment gives no `most_actions`, so the bound holds only if at most `samples` are ever admissible."""


class Evaluation:
    """Making one checks everything that can be checked without calling a model."""

    def __init__(
        self,
        recipe: Recipe,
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
        if suite.world and recipe.world:
            raise UsageError("A benchmark brings its own environment, so it cannot be given another.")
        limits = replace(recipe.limits, max_steps=recipe.limits.max_steps or suite.max_steps)
        recipe = replace(recipe, world=suite.world or recipe.world, limits=limits)
        self.suite = suite
        self.tasks = suite.tasks[:limit]
        self.repeats = repeats
        self.judge = judge or recipe.model
        self.scorer = choose_scorer(scorer or suite.scorer or ("environment" if recipe.world else "auto"), self.tasks)
        if judge and not isinstance(self.scorer, Judge):
            raise UsageError("A judge model is only used with --scorer judge.")
        settled = [recipe.following(Strategy.of(each, suite.defaults), has_oracle=True) for each in strategies]
        self.recipes = {str(each.strategy): _isolated(each, allow_writes) for each in settled}
        if not settled or len(self.recipes) < len(settled):
            raise UsageError("Give at least one strategy, and each only once.")
        if recipe.host and not recipe.world:
            raise UsageError("A host model answers for an environment, such as ltp's. These tasks have none.")
        judged_by = self.judge.name if isinstance(self.scorer, Judge) else None
        self.setup = identity.describe(recipe, benchmark=suite.benchmark, scorer=self.scorer.name, judge=judged_by)
        self._strategies = [stored_strategy(each.strategy, suite.privileges(each.strategy)) for each in settled]

    def estimate(self, folder: Path | None) -> list[Estimate]:
        """What `run` would do, without doing or writing anything."""
        finished: set[str] = set()
        if folder and (folder / FILE_NAME).exists():
            with StoredRun(folder) as run:
                finished = {outcome.id for outcome in self._finished(run)}
        waiting = [strategy for strategy, _, _ in self._waiting(finished, len(self.tasks))]
        counts = {name: waiting.count(name) for name in self.recipes}
        return [self._estimate(self.recipes[name], count) for name, count in counts.items()]

    async def run(
        self,
        folder: Path,
        *,
        concurrency: int = 8,
        token_budget: int | None = None,
        on_start: Callable[[list[Outcome], int], object] = lambda finished, total: None,
        on_episode: Callable[[Outcome], object] = lambda outcome: None,
    ) -> str | None:
        """Run the episodes that the folder lacks. Returns the reason if it had to stop early."""
        require_positive(concurrency=concurrency, token_budget=token_budget)
        with Store(folder, token_budget) as store:
            finished = self._finished(store)
            on_start(finished, len(self.recipes) * len(self.tasks) * self.repeats)
            waiting = list(self._waiting({outcome.id for outcome in finished}, concurrency))
            async with AsyncExitStack() as models:
                if any(self.recipes[name].uses_model for name in {name for name, _, _ in waiting}):
                    await models.enter_async_context(next(iter(self.recipes.values())).model)
                if waiting and isinstance(self.scorer, Judge):
                    await models.enter_async_context(self.judge)
                for each in self.recipes.values():
                    if waiting and each.strategy.context:
                        await each.strategy.context.check(each.model)
                store.plan(self.setup, self.tasks, self._strategies, self.repeats)
                contexts = (each.strategy.context for each in self.recipes.values())
                if losses := {str(each.encoder): each.config.losses for each in contexts if isinstance(each, Trained)}:
                    store.note("encoder losses", (store.fact("encoder losses") or {}) | losses)
                return await self._work_through(iter(waiting), store, concurrency, on_episode)

    async def _work_through(
        self, queue: Iterator[tuple[str, Task, int]], store: Store, workers: int, report: Callable[[Outcome], object]
    ) -> str | None:
        stopped, failures = None, 0

        # After a stop the other workers finish the calls that they have begun, which are being paid for anyway.
        async def work() -> None:
            nonlocal stopped, failures
            while not stopped and (job := next(queue, None)):
                strategy, task, repeat = job
                try:
                    outcome = await run_episode(self.recipes[strategy], task, repeat, self.scorer, self.judge, store)
                except Abort as abort:
                    stopped = str(abort)
                    return
                report(outcome)
                failures = failures + 1 if outcome.status == "service_error" else 0
                if failures == FAILURES_IN_A_ROW:
                    stopped = f"The service failed in {failures} episodes in a row. The last said: {outcome.error}"

        await gather(work() for _ in range(workers))
        return stopped

    def _finished(self, run: StoredRun) -> list[Outcome]:
        identity.check_same(run, self.setup, self.suite.tasks, self._strategies)
        ids = {task.id for task in self.tasks}
        wanted = (each for each in run.outcomes() if each.strategy in self.recipes and each.task in ids)
        return [each for each in wanted if each.repeat < self.repeats and each.status != "service_error"]

    def _waiting(self, finished: set[str], block: int) -> Iterator[tuple[str, Task, int]]:
        """A block of tasks at a time: a stopped run is then evenly paired, and neighbours still share a prompt."""
        for repeat in range(self.repeats):
            for start in range(0, len(self.tasks), block):
                for strategy in self.recipes:
                    for task in self.tasks[start : start + block]:
                        if episode_id(strategy, task.id, repeat) not in finished:
                            yield strategy, task, repeat

    def _estimate(self, recipe: Recipe, episodes: int) -> Estimate:
        costs = Costs(recipe.limits.steps, 0)
        if recipe.world:
            worlds = [recipe.environment(task, Journal()) for task in self.tasks]
            most_actions = max(world.most_actions or 0 for world in worlds) or None
            costs = Costs(costs.steps, max(world.most_calls for world in worlds), most_actions, worlds[0].takes_answer)
        if isinstance(recipe.strategy.policy, CoT):  # It only takes another step after a reply that was rejected.
            costs = Costs(min(costs.steps, Rules().unusable_replies), 0)
        search = recipe.strategy.search
        assumes = isinstance(search, TreeSearch) and search.generator != "sample" and costs.most_actions is None
        return Estimate(
            str(recipe.strategy), episodes, episodes * (search.most_calls(costs) + self.scorer.calls), assumes
        )


def journal_for_question(store: Store, recipe: Recipe, task: Task) -> StoredJournal:
    """Enter one unscored question in a run. Asking it again replays what was saved."""
    setup, strategies = identity.describe(recipe), [stored_strategy(recipe.strategy, [])]
    identity.check_same(store, setup, None, strategies)
    store.plan(setup, [task], strategies, repeats=1)
    return store.journal(episode_id(str(recipe.strategy), task.id, 0))


def stored_strategy(strategy: Strategy, privileges: list[str]) -> StoredStrategy:
    functions = [identity.code(value) for _, value in strategy.search if callable(value)]
    if isinstance(strategy.context, Trained):
        functions.append(strategy.context.config.weights_sha256)
        privileges = privileges + ["encoder trained on gold solutions"] * strategy.context.config.gold
    return StoredStrategy(str(strategy), strategy.search.uses_oracle, privileges, digest(functions))


def require_positive(**counts: int | None) -> None:
    for name, count in counts.items():
        if count is not None and count < 1:
            raise UsageError(f"{name} must be at least 1, not {count}.")


def _isolated(recipe: Recipe, allow_writes: bool) -> Recipe:
    """Give each episode its own copy of a writable database, and refuse other writers unless they are allowed."""
    copied = [tool for tool in recipe.tools if isinstance(tool, Database) and not tool.read_only]
    writers = [tool.name for tool in recipe.tools if tool not in copied and not tool.read_only]
    if writers and not allow_writes and not isinstance(recipe.strategy.policy, CoT):
        raise UsageError(
            f"{', '.join(writers)} may change things that episodes share. Declare tools that only read with "
            "@tool(read_only=True) or --read-only, build fresh ones in make_tools(), or pass --allow-writes."
        )
    return with_own_copies(recipe, copied)


def with_own_copies(recipe: Recipe, databases: Sequence[Database]) -> Recipe:
    """Give each episode its own copy of these databases. A resumed one then rebuilds it by making its calls again."""

    def make_tools() -> list[Tool]:
        return [*as_tools(recipe.make_tools() if recipe.make_tools else []), *(each.copy() for each in databases)]

    shared = [tool for tool in recipe.tools if tool not in databases]
    return replace(recipe, tools=shared, make_tools=make_tools) if databases else recipe
