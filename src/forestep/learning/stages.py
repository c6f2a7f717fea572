"""The stored runs behind one `improve`, which share its budget."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Literal, TypeAlias, get_args

from forestep.core.errors import Abort
from forestep.core.model import Model, Reply, Request
from forestep.core.text import digest
from forestep.core.usage import Usage
from forestep.evaluation.evaluation import Evaluation
from forestep.evaluation.workers import RunOptions
from forestep.models.session import ModelSession
from forestep.runs.reader import FILE_NAME, RunReader
from forestep.runs.records import REPLY, Outcome
from forestep.runs.stored_journal import StoredJournal
from forestep.runs.writer import Budget, RunWriter

RUNS_FOLDER = "runs"

Stage: TypeAlias = Literal["training", "trials", "validation", "test", "teacher"]
"""`trials` holds what methods try out and ask. `teacher` holds a scripted teacher's own test episodes."""
OnStart: TypeAlias = Callable[[list[Outcome], int], object]
OnEpisode: TypeAlias = Callable[[Outcome], object]


def stage_folder(out: Path, stage: Stage) -> Path:
    return out / RUNS_FOLDER / stage


class Display:
    """Shows progress by passing lines to `say`. A subclass may also show each stage's episodes."""

    def __init__(self, say: Callable[[str], object] = lambda line: None) -> None:
        self.say = say

    @contextmanager
    def episodes(self, names: dict[str, str]) -> Iterator[tuple[OnStart, OnEpisode]]:
        """Yield the functions to call when a stage starts, and after each of its episodes."""
        yield (lambda finished, total: None), (lambda outcome: None)


@dataclass(frozen=True)
class _SharedBudget(Budget):
    """A budget that also counts what the other stages have spent."""

    tokens_elsewhere: int = 0
    dollars_elsewhere: float = 0.0

    def overrun(self, tokens: int, dollars: float) -> str | None:
        return super().overrun(tokens + self.tokens_elsewhere, dollars + self.dollars_elsewhere)


class Stages:
    """Runs evaluations and single calls, each stage in a stored run of its own, within one budget."""

    def __init__(self, out: Path, options: RunOptions) -> None:
        self._out = out
        self._options = options
        self._spent = {stage: _spent_in(self.folder(stage)) for stage in get_args(Stage)}
        self._writing = asyncio.Lock()

    def folder(self, stage: Stage) -> Path:
        return stage_folder(self._out, stage)

    @property
    def usage(self) -> Usage:
        """Every call that the stages have paid for, over all restarts."""
        return sum(self._spent.values(), Usage())

    async def run(self, stage: Stage, evaluation: Evaluation, display: Display) -> list[list[Outcome]]:
        """Run a stage, and return each variant's episodes in the tasks' order. Raises `Abort` unless all finish."""
        folder = self.folder(stage)
        async with self._writing:
            options = replace(self._options, budget=self._budget_for(stage))
            with display.episodes(evaluation.names(folder)) as (on_start, on_episode):
                stopped = await evaluation.run(folder, options, on_start=on_start, on_episode=on_episode)
            self._spent[stage] = _spent_in(folder)
        if stopped:
            raise Abort(stopped)
        outcomes = _outcomes_of(evaluation, folder)
        for own in outcomes:
            _refuse_outages(stage, own)
        return outcomes

    async def ask(self, model: Model, request: Request, number: int) -> Reply:
        """Call a model outside any episode. A method's `number`th call is replayed if it asks the same again."""
        async with self._writing:
            with RunWriter(self.folder("trials"), self._budget_for("trials")) as run:
                journal = StoredJournal(run, digest(model.name, model.settings, number))
                session = ModelSession(model, journal.hear, journal, seed=number)
                try:
                    reply = await session.generate(request)
                finally:
                    await session.close()
            self._spent["trials"] = _spent_in(run.folder)
        return reply

    def _budget_for(self, stage: Stage) -> Budget:
        elsewhere = [usage for other, usage in self._spent.items() if other != stage]
        tokens = sum(usage.tokens for usage in elsewhere)
        dollars = sum(usage.dollars or 0 for usage in elsewhere)
        budget = self._options.budget
        return _SharedBudget(budget.tokens, budget.dollars, tokens, dollars)


def _spent_in(folder: Path) -> Usage:
    if not (folder / FILE_NAME).exists():
        return Usage()
    with RunWriter(folder) as run:  # A reader would refuse a run that was killed before its first write.
        replies = run.query("SELECT reply FROM model_calls")
        return sum((REPLY.validate_json(reply).usage for (reply,) in replies), Usage())


def _outcomes_of(evaluation: Evaluation, folder: Path) -> list[list[Outcome]]:
    with RunReader(folder) as run:
        stored = {(outcome.variant, outcome.task, outcome.repeat): outcome for outcome in run.outcomes()}
    episodes = list(product(evaluation.tasks, range(evaluation.repeats)))
    outcomes = []
    for key in evaluation.keys(folder):
        outcomes.append([stored[key, task.id, repeat] for task, repeat in episodes])
    return outcomes


def _refuse_outages(stage: Stage, outcomes: list[Outcome]) -> None:
    """Stop if the service failed, which would count against one agent, and change what a resumed run learns from."""
    outages = [outcome for outcome in outcomes if outcome.is_outage]
    if outages:
        raise Abort(
            f"The service failed in {len(outages):,} of the {stage} episodes. The same command tries them again. "
            f"The last said: {outages[-1].error}"
        )
