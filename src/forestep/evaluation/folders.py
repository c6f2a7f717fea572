"""The folder that an evaluation uses when the user names none."""

import glob
import logging
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from forestep.core.errors import UsageError
from forestep.core.task import Task
from forestep.core.text import digest
from forestep.evaluation.borrowed import Borrowed, borrowed_changes
from forestep.runs.identity import SharedIdentity, as_stored, task_differences, task_fields
from forestep.runs.reader import FILE_NAME, RunReader
from forestep.runs.variants import VariantIdentity

log = logging.getLogger("forestep")


def default_folder(
    parent: Path,
    name: str,
    tasks: Sequence[Task],
    shared: SharedIdentity,
    borrowed: Sequence[Borrowed],
    variants: Sequence[VariantIdentity],
) -> Path:
    """Of the runs that these variants may join, the one that holds most of them, and among those the latest.

    There may be several: earlier releases gave each agent a folder of its own, and so do commands that run at once.
    """
    candidates = []
    change = ""
    for file in _runs_named(parent, name):
        with suppress(UsageError), RunReader(file) as run:
            if not run.fact("setup") or any(task_differences(run, tasks)):
                continue
            own_change = borrowed_changes(borrowed, run)
            change = change or own_change
            held, agents_held = _count_held(run, variants)
            is_free = agents_held or not run.is_being_written()
            if is_free and not own_change and not any(shared.differences(run)):
                candidates.append((held, agents_held, file.stat().st_mtime, file.parent))
    if candidates:
        return max(candidates)[-1]
    if change:
        log.warning("This begins a new run. %s", change)
    return parent / f"{name}-{_new_suffix(tasks, shared, variants[0])}"


def _runs_named(parent: Path, name: str) -> list[Path]:
    """The files of the runs that were given a default folder for tasks of this name."""
    return sorted(parent.glob(f"{glob.escape(name)}-??????/{FILE_NAME}"))


def _new_suffix(tasks: Sequence[Task], shared: SharedIdentity, first: VariantIdentity) -> str:
    """The first agent is in it, so that commands with different agents can begin at the same moment."""
    described = [shared.setup, shared.details, shared.conversation, first.setup, first.details, first.name]
    described_tasks = [[task.id, task_fields(task)] for task in tasks]
    return digest([as_stored(part) for part in [*described, *described_tasks]])[:6]


def _count_held(run: RunReader, variants: Sequence[VariantIdentity]) -> tuple[int, int]:
    """How many of the variants it holds, and of how many it holds the agent, under any strategy."""
    stored = run.variants()
    held = [variant for variant in variants if any(map(variant.matches, stored))]
    agents_held = [variant for variant in variants if any(map(variant.has_agent_of, stored))]
    return len(held), len(agents_held)
