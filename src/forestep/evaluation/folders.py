"""The folder that an evaluation uses when the user names none."""

import glob
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from forestep.core.errors import UsageError
from forestep.core.task import Task
from forestep.core.text import digest
from forestep.runs.identity import SharedIdentity, as_stored, task_differences, task_fields
from forestep.runs.reader import FILE_NAME, RunReader
from forestep.runs.variants import VariantIdentity


def default_folder(
    parent: Path, name: str, shared: SharedIdentity, tasks: Sequence[Task], variants: Sequence[VariantIdentity]
) -> Path:
    """Of the runs that these variants may join, the one that holds most of them, and among those the latest.

    There may be several, since earlier releases gave each agent a folder of its own.
    """
    candidates = []
    for file in parent.glob(f"{glob.escape(name)}-??????/{FILE_NAME}"):
        with suppress(UsageError), RunReader(file) as run:
            if run.fact("setup") and not any(shared.differences(run)) and not any(task_differences(run, tasks)):
                candidates.append((_count_held(run, variants), file.stat().st_mtime, file.parent))
    if candidates:
        _, _, folder = max(candidates)
        return folder
    described = [as_stored(shared.setup), shared.details, as_stored(shared.conversation)]
    return parent / f"{name}-{digest(described, [as_stored([task.id, task_fields(task)]) for task in tasks])[:6]}"


def _count_held(run: RunReader, variants: Sequence[VariantIdentity]) -> tuple[int, int]:
    """How many of the variants it holds, and of how many it holds the agent, under any strategy."""
    stored = run.variants()
    held = [variant for variant in variants if any(map(variant.matches, stored))]
    agents_held = [variant for variant in variants if any(map(variant.has_agent_of, stored))]
    return len(held), len(agents_held)
