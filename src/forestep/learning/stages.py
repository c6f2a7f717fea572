"""The stored runs behind one `improve`, which share its budget."""

import asyncio
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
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

Stage: TypeAlias = Literal["training", "trials", "validation", "test", "teacher"]
"""`trials` holds what methods try out and ask. `teacher` holds a scripted teacher's own test episodes."""
OnStart: TypeAlias = Callable[[list[Outcome], int], object]
OnEpisode: TypeAlias = Callable[[Outcome], object]


def stage_folder(out: Path, stage: Stage) -> Path:
    return out / "runs" / stage


class Display:
    """Where progress goes. This one passes on its lines, and shows no episodes."""

    def __init__(self, say: Callable[[str], object] = lambda line: None) -> None:
        self.say = say

    @contextmanager
    def episodes(self, names: dict[str, str]) -> Iterator[tuple[OnStart, OnEpisode]]:
        """Gives what to call when a stage starts, and after each of its episodes."""
        yield (lambda finished, total: None), (lambda outcome: None)


@dataclass(frozen=True)
class _SharedBudget(Budget):
    spent_elsewhere: Usage = field(default_factory=Usage)

    def overrun(self, tokens: int, dollars: float) -> str | None:
        return super().overrun(tokens + self.spent_elsewhere.tokens, dollars + (self.spent_elsewhere.dollars or 0))


class Stages:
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
        """Each variant's episodes, in the order of the tasks. Raises `Abort` unless all of them finished."""
        folder = self.folder(stage)
        async with self._writing:
            options = replace(self._options, budget=self._budget_for(stage))
            with display.episodes(evaluation.names(folder)) as (on_start, on_episode):
                stopped = await evaluation.run(folder, options, on_start=on_start, on_episode=on_episode)
            self._spent[stage] = _spent_in(folder)
        if stopped:
            raise Abort(stopped)
        outcomes = _outcomes_of(evaluation, folder)
        for own in outcomes.values():
            _refuse_outages(stage, own)
        return list(outcomes.values())

    async def ask(self, model: Model, request: Request, number: int) -> Reply:
        """A call outside any episode. The `number`th of a method's calls is replayed if it asks the same again."""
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
        return _SharedBudget(budget.tokens, budget.dollars, Usage(input_tokens=tokens, dollars=dollars))


def _spent_in(folder: Path) -> Usage:
    if not (folder / FILE_NAME).exists():
        return Usage()
    with RunWriter(folder) as run:  # A reader would refuse a run that was killed before its first write.
        replies = run.query("SELECT reply FROM model_calls")
        return sum((REPLY.validate_json(reply).usage for (reply,) in replies), Usage())


def _outcomes_of(evaluation: Evaluation, folder: Path) -> Mapping[str, list[Outcome]]:
    with RunReader(folder) as run:
        stored = {(outcome.variant, outcome.task, outcome.repeat): outcome for outcome in run.outcomes()}
    outcomes: dict[str, list[Outcome]] = {}
    for key in evaluation.keys(folder):
        outcomes[key] = []
        for task in evaluation.tasks:
            outcomes[key] += [stored[key, task.id, repeat] for repeat in range(evaluation.repeats)]
    return outcomes


def _refuse_outages(stage: Stage, outcomes: list[Outcome]) -> None:
    """An outage would count against whichever agent met it, and would change what a resumed run learns from."""
    outages = [outcome for outcome in outcomes if outcome.is_outage]
    if outages:
        raise Abort(
            f"The service failed in {len(outages):,} of the {stage} episodes. The same command tries them again. "
            f"The last said: {outages[-1].error}"
        )
