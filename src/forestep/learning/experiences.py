"""Reading the episodes that methods learn from."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from forestep.core.errors import UsageError
from forestep.core.task import Task
from forestep.learning.method import Experience
from forestep.learning.splits import Splitter
from forestep.runs.reader import RunReader
from forestep.runs.records import Outcome, as_json


@dataclass(frozen=True)
class TrainingData:
    """The episodes that methods learn from, with what they were told that a shipped agent would not know."""

    experiences: Sequence[Experience]
    privileges: Sequence[str]
    source: str
    """What they are and where they came from, for the user."""

    @classmethod
    def of(cls, experiences: Sequence[Experience], privileges: Sequence[str], origin: str) -> "TrainingData":
        successes = sum(experience.succeeded for experience in experiences)
        source = f"{len(experiences):,} training episodes {origin}, of which {successes:,} succeeded"
        return cls(experiences, privileges, source)

    @property
    def has_successes(self) -> bool:
        return any(experience.succeeded for experience in self.experiences)


def read_experiences(folder: Path, outcomes: Sequence[Outcome], tasks: Sequence[Task]) -> list[Experience]:
    """Read these episodes from the run in `folder`. Their tasks must be among `tasks`."""
    by_id = {task.id: task for task in tasks}
    with RunReader(folder) as run:
        return [_experience(run, outcome, by_id[outcome.task]) for outcome in outcomes]


def reuse_run(folder: Path, training: Sequence[Task], splitter: Splitter) -> TrainingData:
    """Read an earlier run's episodes of the training tasks, and no others, with the privileges that they had."""
    by_content = {splitter.content(task): task for task in training}
    experiences = []
    with RunReader(folder) as run:
        stored_tasks = {task.id: task for task in run.tasks()}
        for outcome in run.outcomes():
            stored = stored_tasks[outcome.task]
            task = by_content.get(splitter.content(stored))
            if task and _expects_the_same(task, stored) and outcome.is_final and outcome.score is not None:
                experiences.append(_experience(run, outcome, task))
        variants = run.variants()
    if not experiences:
        raise UsageError(f"{folder} holds no scored episode of any training task. Name a run of these same tasks.")

    used = {experience.outcome.variant for experience in experiences if experience.succeeded}
    privileges = []
    for variant in variants:
        if variant.key in used:
            privileges += variant.strategy.privileges
    return TrainingData.of(experiences, list(dict.fromkeys(privileges)), f"from the run {folder.name}")


def _expects_the_same(task: Task, stored: Task) -> bool:
    """Whether a stored task had this one's answers and private columns, so that its scores still hold."""

    def expected(of: Task) -> str:
        return as_json([of.answer, of.alternatives, [of.data.get(name) for name in task.private]])

    return expected(task) == expected(stored)


def _experience(run: RunReader, outcome: Outcome, task: Task) -> Experience:
    graph, last = run.trace(outcome.id)
    return Experience(task, outcome, graph.path(last), graph)
