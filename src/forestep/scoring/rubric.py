"""All the checks that an episode must pass, and the one score that they add up to."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

from forestep.core.errors import UsageError
from forestep.core.task import Task
from forestep.core.text import sanitize
from forestep.runs.records import SCORER_SEPARATOR, Outcome
from forestep.scoring.said import Assertions, MustSay
from forestep.scoring.score import Score
from forestep.scoring.scorers import Function, Scorer, as_scorer

log = logging.getLogger("forestep")

EXPECTED_CALLS = "expected_calls"
"""The name of the one check that is no `Scorer`, since it watches the episode from its start."""

ScorerLike: TypeAlias = str | Scorer | Callable[..., Any]
Scorers: TypeAlias = ScorerLike | Sequence[ScorerLike] | None


def listed_scorers(scorers: Scorers) -> list[ScorerLike]:
    """Return one scorer, several or none as a list that has each once."""
    if isinstance(scorers, str | Scorer) or callable(scorers):
        return [scorers]
    return list(dict.fromkeys(scorers or ()))


class Rubric:
    """A run's scorers, together with the checks that its tasks bring.

    Args:
        default: Scores the answer or the environment, unless one of the `given` scorers does.
        has_judge: A judge was named. Where assertions need one anyway, it also decides the unsure answers.
    """

    def __init__(self, given: Scorers, default: Scorers, tasks: Sequence[Task], *, has_judge: bool = False) -> None:
        has_assertions = any(task.assertions for task in tasks)
        has_answers = any(task.answer is not None for task in tasks)
        decides_unsure = has_judge or has_assertions
        scorers = [as_scorer(scorer, has_judge=decides_unsure) for scorer in listed_scorers(given)]
        self._added: list[Scorer] = []
        """The default scorers that stand beside the user's. They pass over a task that has no answer."""
        if not scorers:
            scorers = [as_scorer(scorer, has_judge=decides_unsure) for scorer in listed_scorers(default)]
        elif not any(scorer.judges_outcome for scorer in scorers):
            added = [as_scorer(scorer, has_judge=decides_unsure, is_alone=False) for scorer in listed_scorers(default)]
            self._added = [scorer for scorer in added if has_answers or not scorer.needs_answer]
        self.scorers = _by_label([*self._added, *scorers])
        self.name = SCORER_SEPARATOR.join(sorted(scorer.name for scorer in self.scorers.values()))
        self.asks_judge = has_assertions or any(scorer.calls for scorer in self.scorers.values())
        blind = [function for function in self.functions if not function.wants & {"expected", "task"}]
        if has_answers and len(blind) == len(self.scorers):
            log.warning("No scorer reads the tasks' expected answers. To check them too, add the scorer auto.")
        if has_judge and not self.asks_judge:
            raise UsageError(f"The scorer {self.name} never asks a judge. Leave out the judge model.")

    @property
    def functions(self) -> list[Function]:
        return [scorer for scorer in self.scorers.values() if isinstance(scorer, Function)]

    @property
    def described_functions(self) -> dict[str, Callable[..., Any]]:
        """The user's functions, by what a run's details call each."""
        described: dict[str, Callable[..., Any]] = {}
        for label, scorer in self.scorers.items():
            if isinstance(scorer, Function):
                name = f"the scorer {scorer.name}"
                described[f"{name} as {label}" if name in described else name] = scorer.function
        return described

    def require_can_score(self, tasks: Sequence[Task]) -> None:
        for task in tasks:
            try:
                for scorer in self.checks_of(task).values():
                    _require_answer(scorer, task)
                    scorer.check(task)
            except UsageError as error:
                raise UsageError(f"Task {task.id} cannot be scored: {str(error).rstrip('.')}.") from None

    def checks_of(self, task: Task) -> dict[str, Scorer]:
        """Return what scores a task besides its expected calls, by the names that reports use."""
        checks = {}
        for label, scorer in self.scorers.items():
            lacks_answer = scorer.needs_answer and task.answer is None
            if not (lacks_answer and (task.has_checks or scorer in self._added)):
                checks[label] = scorer
        if task.must_say:
            checks[MustSay.name] = MustSay()
        if task.assertions:
            checks[Assertions.name] = Assertions()
        return checks

    def judge_calls(self, task: Task) -> int:
        """Return the most calls to the judge for one episode."""
        return len(task.assertions or ()) + sum(scorer.calls for scorer in self.checks_of(task).values())

    def skipped_a_check(self, outcome: Outcome, task: Task) -> bool:
        """Whether a stored score is from before checks added up, and so left out one that the task has."""
        if outcome.checks or outcome.is_error:
            return False
        return bool(task.must_say or task.assertions or (task.expected_calls is not None and self.functions))


def total(scores: Mapping[str, Score]) -> Score:
    """Add checks up to the least of their values. The reason has a line for each check that failed and says why."""
    made = [score for score in scores.values() if score.value is not None]
    failed = [score for score in made if score.value != 1]
    deciding = failed or made or list(scores.values())
    reasons = [score.reason for score in deciding if score.reason]
    is_sure_first = sorted(failed, key=lambda score: score.unsure)
    return Score(
        min((score.value for score in made if score.value is not None), default=None),
        "\n".join(reasons) or None,
        extracted=next((score.extracted for score in scores.values() if score.extracted), None),
        warning=next((score.warning for score in scores.values() if score.warning), None),
        unsure=bool(failed) and all(score.unsure for score in failed),
        shortfall=next((score.shortfall for score in is_sure_first if score.shortfall), None),
    )


def with_scores(outcome: Outcome, scores: Mapping[str, Score]) -> Outcome:
    """Return an outcome with the results of its checks."""
    score = total(scores)
    return replace(
        outcome,
        score=score.value,
        reason=score.reason and sanitize(score.reason),
        extracted=score.extracted and sanitize(score.extracted),
        unsure=score.unsure,
        shortfall=score.shortfall,
        warning=score.warning or outcome.warning,
        checks={label: check.value for label, check in scores.items() if check.value is not None},
    )


def _by_label(scorers: Sequence[Scorer]) -> dict[str, Scorer]:
    """Name each scorer's check. A name that is taken gets a number."""
    labelled: dict[str, Scorer] = {}
    for scorer in scorers:
        label = sanitize(scorer.label)
        number = 1
        while label in (*labelled, EXPECTED_CALLS, MustSay.name, Assertions.name):
            number += 1
            label = f"{sanitize(scorer.label)} #{number}"
        labelled[label] = scorer
    return labelled


def _require_answer(scorer: Scorer, task: Task) -> None:
    if scorer.needs_answer and task.answer is None:
        raise UsageError(
            "it has no expected answer. Fill it in, name its column with --answer-column, or give --scorer FILE.py"
        )
