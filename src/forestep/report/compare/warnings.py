"""What a reader should know before trusting a report's scores: errors, controls, and graders that differ or leak."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any

from forestep.core.task import Task
from forestep.core.text import digest
from forestep.report.compare.checks import check_cells
from forestep.report.compare.summary import DIGITS, ReportRow
from forestep.report.loading import RunData
from forestep.report.wording import counted, percent
from forestep.runs.records import StoredStrategy, scorer_names

MAX_ERRORS = 5
MAX_WARNINGS_PER_VARIANT = 5
_ONE_TRIAL = re.compile(r":trials=1(?!\d)")
_TREE_SEARCH = re.compile(r"\+(bfs|mcts):")


def collect_warnings(runs: Sequence[RunData], rows: Sequence[ReportRow], served: Sequence[ReportRow]) -> list[str]:
    """Return the warnings on these rows. `served` are the same rows without their outages."""
    warnings = [*_about_errors(runs, rows), *_about_episodes(runs, rows), *_grader_leaks(runs)]
    for run in runs:
        warnings += _about_controls(run, served)
    return warnings


def _about_errors(runs: Sequence[RunData], rows: Sequence[ReportRow]) -> Iterator[str]:
    in_error = [outcome for run in runs for outcome in run.outcomes if outcome.is_error]
    errors = Counter((outcome.score is None, outcome.error) for outcome in in_error)
    for (is_unscored, error), count in errors.most_common(MAX_ERRORS):
        yield f"Episodes {'left unscored' if is_unscored else 'scored 0'} for this error ({count:,}): {error}"
    if len(errors) > MAX_ERRORS:
        yield f"There are {len(errors) - MAX_ERRORS:,} other errors; --csv lists every episode."
    if outages := sum(outcome.is_outage and outcome.score is not None for outcome in in_error):
        yield (
            f"The verdict leaves out the episodes in which the service failed ({outages:,}), as do the changes "
            "between variants. The same evaluation tries them again."
        )
    if refusals := [f"{row.name} ({row.refused:,})" for row in rows if row.refused]:
        yield f"Episodes whose request the service refused count against their strategy: {', '.join(refusals)}."


def _about_episodes(runs: Sequence[RunData], rows: Sequence[ReportRow]) -> Iterator[str]:
    episodes = [(run.names[outcome.variant], outcome) for run in runs for outcome in run.outcomes]
    counts = Counter((name, outcome.warning) for name, outcome in episodes if outcome.warning)
    for (name, warning), count in counts.most_common(MAX_WARNINGS_PER_VARIANT * len(rows)):
        yield f"Episodes with this warning under {name} ({count:,}): {warning}"
    for name, outcome in episodes:
        if outcome.unfinished_writes:
            yield (
                f"In task {outcome.task} under {name}, {outcome.unfinished_writes} "
                "was interrupted or timed out, and was not run again. Check whether it took effect."
            )
    if pending := sum(row.pending for row in rows):
        yield f"Episodes not run yet: {pending:,}. Comparisons use only the tasks that both sides have run."


def _about_controls(run: RunData, rows: Sequence[ReportRow]) -> Iterator[str]:
    """Warn of variants in the latest evaluation that do not beat doing nothing, or whose repeats are copies."""
    labels = [run.labels[key] for key in run.latest]
    latest = [row for row in rows if row.label in labels]
    for row in latest:
        yield from _no_better_than_nothing(run, row)
    copied = [row.name for row in latest if _repeats_are_copies(run, row)]
    if copied:
        yield (
            f"Repeats cannot differ under {'; '.join(copied)}, unless the service or a tool varies by itself: "
            "the agent is asked at temperature 0. Set temperature to what you ship, or to default for the server's own."
        )


def _no_better_than_nothing(run: RunData, row: ReportRow) -> Iterator[str]:
    scores = {task_id: score for (task_id, _question), score in row.by_task.items() if task_id in run.do_nothing}
    tasks = len(scores)
    solved = sum(scores.values())
    solved_by_nothing = sum(run.do_nothing[task_id] for task_id in scores)
    if 0 < solved_by_nothing < tasks and round(solved - solved_by_nothing, DIGITS) <= 0:
        yield (
            f"{row.name} does no better than an agent that does nothing: {percent(solved / tasks)} against "
            f"{percent(solved_by_nothing / tasks)} on {counted(tasks, 'task')}."
        )


def _repeats_are_copies(run: RunData, row: ReportRow) -> bool:
    if len(row.pass_k) < 2 or row.flaky:  # A flaky task shows that they did differ.
        return False
    return run.variants[row.variant].samples is False and not run.setup.get("user temperature")


def grading_differences(runs: Sequence[RunData]) -> list[str]:
    """Return the reasons why the runs' scores cannot be compared, each as words to follow "because"."""
    scored_runs = [run for run in runs if any(outcome.score is not None for outcome in run.outcomes)]
    graders = {run.name: _grader(run.setup) for run in scored_runs}
    differences = []
    if len(set(graders.values())) > 1:
        described = "; ".join(f"{folder} by {grader}" for folder, grader in graders.items())
        differences.append(f"the runs were scored differently: {described}. Score them alike with forestep score")
    users = {run.name: run.setup["user model"] for run in scored_runs if run.setup.get("user model")}
    if len(set(users.values())) > 1:
        described = "; ".join(f"{user} in {folder}" for folder, user in users.items())
        differences.append(f"different models played the user: {described}. Run each with the same --user-model")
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
        if task.key == counterpart.key and _answer_key(task) != _answer_key(counterpart):
            task_ids.append(task.id)
    return task_ids


def _answer_key(task: Task) -> object:
    """Return what a task is scored against: its expected answers, or else its other columns."""
    if task.answer is None:
        return task.data
    return {task.answer, *task.alternatives}, task.scorer or "auto", check_cells(task)


def _grader_leaks(runs: Sequence[RunData]) -> Iterator[str]:
    """Warn of strategies that try until their own grader is satisfied."""
    retrying = []
    branching = []
    single_path_rivals = 0
    for run in runs:
        for key, variant in run.variants.items():
            name = run.names[key]
            strategy = variant.strategy
            if _hears_its_grader(strategy, run.setup | variant.setup):
                retrying.append(name)
            elif not _TREE_SEARCH.search(strategy.name):
                single_path_rivals += 1
            elif "environment" in scorer_names(run.setup) and not run.setup.get("benchmark"):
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
    scorers = scorer_names(setup)
    if ":feedback=environment" in strategy.name:
        return "environment" in scorers
    if ":feedback=judge" in strategy.name:
        return "judge" in scorers and setup.get("judge") == setup.get("model")
    return any(strategy.code == digest([scorer]) for scorer in scorers)  # Its verifier or its evaluator is a scorer.
