"""The failed episodes of a stored run, each with the steps that led to its end."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from forestep.core.graph import Call, Step
from forestep.core.task import Task
from forestep.core.text import scrub
from forestep.runs.reader import RunReader
from forestep.runs.records import Outcome
from forestep.tasks.from_runs import stored_tasks


@dataclass(frozen=True, eq=False)
class Failure:
    folder: str
    task: Task
    outcome: Outcome
    opening: str
    """The task as the agent was shown it."""
    steps: list[Step]
    """The chosen path after the task, with every turn of a conversation."""

    @property
    def calls(self) -> list[Call]:
        """Those that ran."""
        calls = []
        for step in self.steps:
            calls += [call for call in step.calls if call.observation is not None]
        return calls


def read_failures(folder: str, outcomes: Iterable[Outcome]) -> Iterator[Failure]:
    with RunReader(folder) as reader:
        tasks = stored_tasks(reader)
        for outcome in outcomes:
            if not outcome.has_failed:
                continue
            graph, last = reader.trace(outcome.id)
            root, *steps = graph.path(last)
            yield Failure(folder, tasks[outcome.task], outcome, root.text, steps)


def one_line(text: str, length: int) -> str:
    """The start of a text, without its line breaks. Keys are masked first, since half a key could not be found."""
    line = " ".join(scrub(text).split())
    if len(line) <= length:
        return line
    return f"{line[: length - 1]}…"
