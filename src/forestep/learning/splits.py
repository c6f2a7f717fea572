"""Which tasks are learned from, which choose a candidate, and which judge it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from forestep.agent.resolve import ResolvedAgent
from forestep.benchmarks.suite import Suite
from forestep.core.errors import UsageError
from forestep.core.task import Task
from forestep.core.text import digest, shorten
from forestep.tools.episode_tools import takes_task

VALIDATION_SHARE = 0.2
TEST_SHARE = 0.3
FEWEST_TEST_TASKS = 6
"""Even fixing every one of five tasks could be luck (p = 0.06)."""
_CONVERSATION_COLUMNS = ("user", "turns")
_PUNCTUATION = re.compile(r"[.,!?;:]+(?=\s|$)")


@dataclass(frozen=True)
class Splits:
    training: Sequence[Task]
    validation: Sequence[Task]
    test: Sequence[Task]

    def __str__(self) -> str:
        return f"{len(self.training):,} training, {len(self.validation):,} validation and {len(self.test):,} test tasks"


@dataclass(frozen=True)
class Splitter:
    """Deals tasks into splits by their content alone, so that a task stays put when others are added or reordered."""

    on_benchmark: bool
    """Whether ids count, since a benchmark's tasks may share their words and differ in their world."""
    reads_columns: bool
    """Whether the agent's environment or tools are built from a task's other columns."""

    @classmethod
    def of(cls, agent: ResolvedAgent, suite: Suite) -> "Splitter":
        make_tools = agent.settings.make_tools
        reads_columns = agent.environment is not None or (make_tools is not None and takes_task(make_tools))
        return cls(on_benchmark=suite.world is not None, reads_columns=reads_columns)

    def content(self, task: Task) -> str:
        """Return a digest that is equal for a task and its repeat, whatever their case, spacing and punctuation."""
        words = _PUNCTUATION.sub("", task.question.casefold()).split()
        if self.on_benchmark:
            return digest(words, task.id)
        columns = task.without_expected().data if self.reads_columns else {}
        conversation = [task.data.get(name) for name in _CONVERSATION_COLUMNS]
        return digest(words, str(sorted(columns.items())), str(conversation), *task.file_digests)

    def split(
        self, tasks: Sequence[Task], test: Suite | None, max_validation: int | None, max_test: int | None
    ) -> Splits:
        """Split `tasks` three ways. With a `test` suite, none of them is kept back for testing."""
        held_out = []
        validation = []
        for task in tasks:
            place = self._place(task)
            if place < VALIDATION_SHARE:
                validation.append(task)
            elif place >= 1 - TEST_SHARE:
                held_out.append(task)
        if test:
            self._refuse_repeats(tasks, test.tasks)
            held_out = list(test.tasks)

        validation = validation[:max_validation]
        kept_back = {self.content(task) for task in [*validation, *held_out]}
        training = [task for task in tasks if self.content(task) not in kept_back]
        splits = Splits(training, validation, self._distinct(held_out)[:max_test])
        _refuse_too_few(splits)
        return splits

    def _place(self, task: Task) -> float:
        """Return a number from 0 to 1 that the task's content decides."""
        return int(self.content(task)[:8], 16) / 16**8

    def _distinct(self, tasks: Sequence[Task]) -> list[Task]:
        """Drop repeated tasks. A repeat is no new evidence, and would make luck look like a gain."""
        first_of_each: dict[str, Task] = {}
        for task in tasks:
            first_of_each.setdefault(self.content(task), task)
        return list(first_of_each.values())

    def _refuse_repeats(self, tasks: Sequence[Task], test: Sequence[Task]) -> None:
        seen = {self.content(task): task for task in tasks}
        repeats = [task for task in test if self.content(task) in seen]
        if not repeats:
            return
        first = repeats[0]
        question = shorten(" ".join(first.question.split()), 100)
        others = f", and {len(repeats) - 1:,} more do the same" if len(repeats) > 1 else ""
        raise UsageError(
            f'Test task {first.id} repeats training task {seen[self.content(first)].id} ("{question}"){others}. '
            "A gain on it would prove nothing, so take it out of one of the two."
        )


def _refuse_too_few(splits: Splits) -> None:
    if len(splits.test) < FEWEST_TEST_TASKS or not splits.validation or not splits.training:
        raise UsageError(
            f"These are too few tasks to show anything: they make {splits}. It takes at least {FEWEST_TEST_TASKS} "
            "different test tasks and one of each other kind. Give about 50 in all, and better 200."
        )
