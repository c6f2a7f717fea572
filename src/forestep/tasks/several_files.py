"""Several task files as one set of tasks, whose ids depend neither on the files' order nor on the other files."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from forestep.core.errors import UsageError
from forestep.core.task import Task

FILE_COLUMN = "task_file"
"""The private column with the name of a task's file, which also begins its id, as in `refunds:7`."""


def file_names(files: Sequence[Path]) -> list[str]:
    """Name each file without its suffix. Files that would share a name go by their paths from their common folder."""
    paths = [Path(os.path.abspath(file)) for file in files]  # noqa: PTH100 (A link keeps its own name.)
    times_given = Counter(path.resolve() for path in paths)
    names = []
    for file, path in zip(files, paths, strict=True):
        if times_given[path.resolve()] > 1:
            raise UsageError(f"{file} is given twice. Give each task file once.")
        namesakes = [other for other in paths if other.stem == path.stem]
        names.append(path.relative_to(os.path.commonpath(namesakes)).as_posix() if namesakes[1:] else path.stem)
    return names


def in_file(task: Task, name: str) -> Task:
    """Return a task as one of the file with this name."""
    data = {**task.data, FILE_COLUMN: name}
    return replace(task, id=f"{name}:{task.id}", data=data, private=(*task.private, FILE_COLUMN))


def new_ids(earlier: Mapping[str, Task], later: Sequence[Task]) -> dict[str, str]:
    """Map the ids of earlier tasks to those that they have now that their file is given alone, or beside others.

    A task is known by its question and the id that it has within its file. One that fits several is left out.
    """
    later_ids = {task.id for task in later}
    gone = _unique_within_file([task for task in earlier.values() if task.id not in later_ids])
    added = _unique_within_file([task for task in later if task.id not in earlier])
    return {gone[key]: added[key] for key in gone.keys() & added.keys()}


def _unique_within_file(tasks: Sequence[Task]) -> dict[tuple[str, str], str]:
    """Return the tasks' ids, by the id without its file's name and the question, where no other task has the same."""
    keys = [(task.id.removeprefix(f"{task.data.get(FILE_COLUMN)}:"), task.key[1]) for task in tasks]
    counts = Counter(keys)
    return {key: task.id for key, task in zip(keys, tasks, strict=True) if counts[key] == 1}
