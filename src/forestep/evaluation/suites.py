"""From what a user names as the tasks to a suite."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeAlias

from forestep.benchmarks.benchmark import BENCHMARKS, benchmark_named
from forestep.benchmarks.planning import load_folder
from forestep.benchmarks.suite import Suite
from forestep.core.errors import UsageError
from forestep.core.task import Task
from forestep.tasks.files import read_tasks, tasks_from
from forestep.tasks.several_files import file_names, in_file

_File: TypeAlias = str | os.PathLike[str]
Tasks: TypeAlias = _File | Iterable[_File] | Iterable[Task | Mapping[str, Any] | tuple[str, Any]]

_LIKELY_DOMAINS = ("maze", "sokoban", "countdown")
"""Benchmarks whose names a folder of the user's own PDDL may well have."""


def unwrapped(tasks: Tasks) -> _File | list[Any]:
    """Return a list of one file or benchmark as that name alone, and any other iterable as a list."""
    if isinstance(tasks, str | os.PathLike):
        return tasks
    items: list[Any] = list(tasks)
    return items[0] if len(items) == 1 and isinstance(items[0], str | os.PathLike) else items


def names_benchmark(tasks: Tasks) -> bool:
    if not isinstance(tasks, str) or tasks not in BENCHMARKS:
        return False
    is_own_domain = tasks in _LIKELY_DOMAINS and any(Path(tasks).rglob("*.[pP][dD][dD][lL]"))
    return not (is_own_domain or Path(tasks).is_file())


def open_suite(
    tasks: Tasks,
    data: Path | None,
    split: str | None,
    seed: int,
    options: Mapping[str, Any] | None,
    **reading: str | None,
) -> Suite:
    """Read a benchmark, a PDDL folder or tasks. `options` are for an environment, and `reading` for `read_tasks`."""
    tasks = unwrapped(tasks)
    if names_benchmark(tasks):
        return benchmark_named(str(tasks)).suite(data, split, seed, options or {})
    if not isinstance(tasks, list) and Path(tasks).is_dir() and not split:
        return load_folder(Path(tasks), options or {})
    if split or options:
        raise UsageError("A split and environment options belong to a benchmark. These tasks have none.")
    if isinstance(tasks, list):
        are_files = tasks and all(isinstance(item, str | os.PathLike) for item in tasks)
        return Suite(_read_files(list(map(Path, tasks)), reading) if are_files else tasks_from(tasks))
    if not Path(tasks).exists():
        raise UsageError(f"{tasks} is neither a file nor a benchmark. The benchmarks are: {', '.join(BENCHMARKS)}.")
    return Suite(read_tasks(tasks, **reading))


def _read_files(files: list[Path], reading: Mapping[str, str | None]) -> list[Task]:
    for file in files:
        if not file.is_file():
            raise UsageError(
                f"{file} is not a task file. Only those can be given together, and no benchmark or folder."
            )
    named = zip(files, file_names(files), strict=True)
    return [in_file(task, name) for file, name in named for task in read_tasks(file, **reading)]
