"""What earlier runs hold: the folder that an evaluation joins by default, doubtful results, and unfinished writes."""

import glob
import logging
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from forestep.core.errors import UsageError
from forestep.core.task import Task
from forestep.core.text import digest
from forestep.evaluation.implicit_models import ImplicitModel, implicit_changes
from forestep.evaluation.user_code import UserCode
from forestep.runs.identity import SharedIdentity, as_stored, task_differences, task_fields
from forestep.runs.reader import FILE_NAME, RunReader
from forestep.runs.records import DOUBTS, SCORER_CODE, StoredVariant, episode_id
from forestep.runs.stored_journal import read_saved
from forestep.runs.variants import AgentIdentity
from forestep.runs.writer import RunWriter

log = logging.getLogger("forestep")

_MOST_SHOWN = 3


def default_folder(
    parent: Path,
    name: str,
    tasks: Sequence[Task],
    shared: SharedIdentity,
    implicit: Sequence[ImplicitModel],
    variants: Sequence[AgentIdentity],
) -> Path:
    """Return the run that may be joined and holds most of these variants, the latest among equals, or a new folder.

    There may be several: earlier releases gave each agent a folder of its own, and so do commands that run at once.
    """
    candidates = []
    change = ""
    for file in _runs_named(parent, name):
        with suppress(UsageError), RunReader(file) as run:
            if not run.fact("setup") or any(task_differences(run, tasks)):
                continue
            own_change = implicit_changes(implicit, run)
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
    """Return the files of the runs that were given a default folder for tasks of this name."""
    return sorted(parent.glob(f"{glob.escape(name)}-??????/{FILE_NAME}"))


def _new_suffix(tasks: Sequence[Task], shared: SharedIdentity, first: AgentIdentity) -> str:
    """Digest the tasks and the first agent, so that commands with different agents can begin at the same moment."""
    described = [shared.setup, shared.details, shared.conversation, first.setup, first.details, first.name]
    described_tasks = [[task.id, task_fields(task)] for task in tasks]
    return digest([as_stored(part) for part in [*described, *described_tasks]])[:6]


def _count_held(run: RunReader, variants: Sequence[AgentIdentity]) -> tuple[int, int]:
    """Count the variants that a run holds, and those whose agent it holds under any strategy."""
    stored = run.variants()
    held = [variant for variant in variants if any(map(variant.matches, stored))]
    agents_held = [variant for variant in variants if any(map(variant.has_agent_of, stored))]
    return len(held), len(agents_held)


def note_doubts(run: RunWriter, code: Mapping[str, Mapping[str, UserCode]], placed: Sequence[StoredVariant]) -> None:
    """Warn of the results that cannot be shown to be those of the user's files, and note them for the gate.

    Args:
        code: What is behind each variant of this evaluation, by key.
    """
    noted = run.fact("doubts") or {}
    doubts = {key: doubt for key, doubt in noted.items() if doubt == "no digests" or key not in code}
    old = {variant.key for variant in run.variants() if SCORER_CODE not in variant.details}
    if any(each.callers for parts in code.values() for each in parts.values()):
        doubts |= dict.fromkeys(old, "no digests")
    run.save_variants(variant for variant in placed if variant.key in old)  # Edits count from now on.
    for key, parts in code.items():
        edited = sorted({name for each in parts.values() for name in each.edited_since_import()})
        if edited:
            doubts.setdefault(key, "old code")
            log.warning("%s was edited after this process loaded it, so %s runs on the old version.", edited[0], key)
        elif key in doubts:
            log.warning("%s %s.", key, DOUBTS[doubts[key]])
    if doubts != noted:
        run.note("doubts", doubts)


def unfinished_writes_warning(run: RunReader, resumed: Collection[str], task_ids: Sequence[str]) -> str | None:
    """Warn of writes in these tasks' unfinished episodes, under variants other than the `resumed`, which may recur."""
    writes: list[str] = []
    for variant in run.variants():
        if variant.key not in resumed:
            writes += _unfinished_writes(run, variant, task_ids)
    if not writes:
        return None
    shown = writes[:_MOST_SHOWN]
    if len(writes) > _MOST_SHOWN:
        shown.append(f"and {len(writes) - _MOST_SHOWN:,} more")
    return (
        f"Unfinished episodes of another variant had already written: {'; '.join(shown)}. This agent starts those "
        "tasks afresh, and may write again. To finish them instead, stop now and run the earlier agent."
    )


def _unfinished_writes(run: RunReader, variant: StoredVariant, task_ids: Sequence[str]) -> Iterator[str]:
    writers = [name for name, tool in variant.setup["tools"].items() if not tool["read-only"]]
    if not writers:
        return
    for task_id in task_ids:
        for repeat in range(run.fact("repeats")):
            episode = episode_id(variant.key, task_id, repeat)
            outcome = run.outcome(episode)
            if outcome is None or not outcome.is_final:
                for call in read_saved(run, episode).calls_that_ran(writers).values():
                    yield f"{call:.100} in task {task_id}"
