"""A stored run's tasks, as its evaluation read them."""

from forestep.core.task import Task
from forestep.runs.reader import RunReader
from forestep.tasks.conversations import with_conversations


def stored_tasks(run: RunReader) -> dict[str, Task]:
    """By id. In a run that neither simulated a user nor checked writes, columns with those names are plain data."""
    tasks = run.tasks()
    if run.fact("conversation") or run.fact("do nothing"):
        tasks = with_conversations(tasks)
    return {task.id: task for task in tasks}
