"""Pairing a baseline's tasks with a later run's, when a task file is now given beside others, or no longer is."""

from dataclasses import replace

from forestep.report.compare.baseline import Side
from forestep.report.loading import RunData
from forestep.tasks.several_files import FILE_COLUMN, new_ids


def with_ids_of(later: RunData, baseline: Side) -> Side:
    """Return a baseline whose tasks have the ids of the `later` run, in all that a gate compares."""
    run = baseline.run
    moved = new_ids(run.tasks, list(later.tasks.values()))
    if not moved:
        return baseline
    ids = {task_id: task_id for task_id in run.tasks} | moved
    tasks = {task_id: task for task_id, task in run.tasks.items() if task_id not in moved}
    for old_id, new_id in moved.items():
        data = {name: value for name, value in run.tasks[old_id].data.items() if name != FILE_COLUMN}
        data |= {name: value for name, value in later.tasks[new_id].data.items() if name == FILE_COLUMN}
        tasks[new_id] = replace(run.tasks[old_id], id=new_id, data=data)
    outcomes = {outcome: replace(outcome, task=ids[outcome.task]) for outcome in run.outcomes}
    failures = {outcomes[old]: replace(failure, outcome=outcomes[old]) for old, failure in run.failures.items()}
    scores = {(ids[task_id], question): score for (task_id, question), score in baseline.row.by_task.items()}
    return Side(
        replace(run, tasks=tasks, outcomes=list(outcomes.values()), failures=failures),
        replace(baseline.row, by_task=scores),
    )
