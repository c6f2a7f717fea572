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

Tasks: TypeAlias = str | os.PathLike[str] | Iterable[Task | Mapping[str, Any] | tuple[str, Any]]


def names_benchmark(tasks: Tasks) -> bool:
    if not isinstance(tasks, str) or tasks not in BENCHMARKS:
        return False
    is_own_domain = tasks == "maze" and any(Path(tasks).rglob("*.[pP][dD][dD][lL]"))  # A likely name for one.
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
    if names_benchmark(tasks):
        return benchmark_named(str(tasks)).suite(data, split, seed, options or {})
    if isinstance(tasks, str | os.PathLike) and Path(tasks).is_dir() and not split:
        return load_folder(Path(tasks), options or {})
    if split or options:
        raise UsageError("A split and environment options belong to a benchmark. These tasks have none.")
    if not isinstance(tasks, str | os.PathLike):
        return Suite(tasks_from(tasks))
    if not Path(tasks).exists():
        raise UsageError(f"{tasks} is neither a file nor a benchmark. The benchmarks are: {', '.join(BENCHMARKS)}.")
    return Suite(read_tasks(tasks, **reading))
