"""Writes of unfinished episodes, which another variant may make a second time."""

from collections.abc import Collection, Iterator, Sequence

from forestep.runs.reader import RunReader
from forestep.runs.records import StoredVariant, episode_id
from forestep.runs.stored_journal import read_saved

_MOST_SHOWN = 3


def abandoned_writes_warning(run: RunReader, resumed: Collection[str], task_ids: Sequence[str]) -> str | None:
    """`resumed` are the keys of the variants that go on, and `task_ids` the tasks that are about to run."""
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
