"""Whether scores were earned alike: under one grader and one answer key, which no strategy could consult."""

import re
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any

from forestep.core.task import Task
from forestep.core.text import digest
from forestep.report.loading import RunData
from forestep.runs.records import StoredStrategy

_ONE_TRIAL = re.compile(r":trials=1(?!\d)")
_TREE_SEARCH = re.compile(r"\+(bfs|mcts):")


def grading_differences(runs: Sequence[RunData]) -> list[str]:
    """Why the runs' scores cannot be compared, each as words to follow "because". Empty if they can."""
    scored_runs = [run for run in runs if any(outcome.score is not None for outcome in run.outcomes)]
    graders = {run.name: _grader(run.setup) for run in scored_runs}
    differences = []
    if len(set(graders.values())) > 1:
        described = "; ".join(f"{folder} by {grader}" for folder, grader in graders.items())
        differences.append(f"the runs were scored differently: {described}. Score them alike with forestep score")
    for first, second in combinations(scored_runs, 2):
        task_ids = _tasks_with_different_keys(first, second)
        if task_ids:
            differences.append(
                f"{first.name} and {second.name} differ in the expected answer or the scorer "
                f"of tasks that both ran ({len(task_ids):,}), such as task {task_ids[0]}. Run both on one task file"
            )
            break
    return differences


def _grader(setup: dict[str, Any]) -> str:
    if setup.get("judge"):
        return f"{setup.get('scorer')} with {setup['judge']} as the judge"
    return str(setup.get("scorer"))


def _tasks_with_different_keys(first: RunData, second: RunData) -> list[str]:
    ran_in_both = {outcome.task for outcome in first.outcomes} & {outcome.task for outcome in second.outcomes}
    task_ids = []
    for task in first.tasks.values():
        if task.id not in ran_in_both:
            continue
        counterpart = second.tasks[task.id]
        if task.question == counterpart.question and _answer_key(task) != _answer_key(counterpart):
            task_ids.append(task.id)
    return task_ids


def _answer_key(task: Task) -> object:
    """A task with no expected answer is scored from its other columns."""
    if task.answer is None:
        return task.data
    return {task.answer, *task.alternatives}, task.scorer or "auto", task.data.get("expected_calls")


def grader_leaks(runs: Sequence[RunData]) -> Iterator[str]:
    """Warnings of strategies that try until their own grader is satisfied."""
    retrying = []
    branching = []
    single_path_rivals = 0
    for run in runs:
        for key, variant in run.variants.items():
            name = run.names[key]
            strategy = variant.stored.strategy
            if _hears_its_grader(strategy, run.setup | variant.setup):
                retrying.append(name)
            elif not _TREE_SEARCH.search(strategy.name):
                single_path_rivals += 1
            elif run.setup.get("scorer") == "environment" and not run.setup.get("benchmark"):
                branching.append(name)  # On a benchmark, searching its world is the published method.
    if retrying:
        yield (
            f"Under {', '.join(retrying)}, the grader that scores an episode also tells it when to try again. "
            "Expect that score only if the shipped agent can ask the same grader."
        )
    if branching and single_path_rivals:
        yield (
            f"Under {', '.join(branching)}, the environment that scores an episode also tells it which path succeeded. "
            "Expect that score only if the shipped agent can try paths in the same way."
        )


def _hears_its_grader(strategy: StoredStrategy, setup: dict[str, Any]) -> bool:
    if _ONE_TRIAL.search(strategy.name):
        return False
    scorer = setup.get("scorer")
    if ":feedback=environment" in strategy.name:
        return scorer == "environment"
    if ":feedback=judge" in strategy.name:
        return scorer == "judge" and setup.get("judge") == setup.get("model")
    return strategy.code == digest([scorer])  # Its verify function, or its evaluator, is the scorer.
