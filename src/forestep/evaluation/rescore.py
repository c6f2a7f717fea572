"""Scoring a stored run's episodes again, without running them."""

import asyncio
from collections.abc import Callable
from contextlib import AsyncExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from forestep.core.concurrency import gather
from forestep.core.errors import ForestepError, Halt, UsageError, explain
from forestep.core.graph import Step
from forestep.core.model import Model, Reply, Request
from forestep.core.text import sanitize
from forestep.core.usage import Limits, Usage
from forestep.evaluation.functions import NoModel
from forestep.models import load_model
from forestep.models.session import ModelSession
from forestep.policy.watchdog import describe_ending
from forestep.runs.reader import RunReader
from forestep.runs.records import Outcome, StoredVariant
from forestep.runs.stored_journal import StoredJournal
from forestep.runs.writer import RunWriter
from forestep.scoring.scorers import NAMES, Function, Judge, PathScorer, choose_scorer
from forestep.tasks.conversations import with_conversations

_CONCURRENCY = 8


@dataclass(frozen=True)
class Rescored:
    episodes: int
    """How many were scored again."""
    changed: int
    """How many of those have another score now."""
    skipped: int
    """How many ended in an error, and stay as they were."""


async def rescore(
    folder: Path,
    scorer: str | Callable[..., Any] | None = None,
    judge: Model | None = None,
    *,
    on_progress: Callable[[int, int], object] = lambda done, total: None,
) -> Rescored:
    """Replace all of a run's scores, or none. Without a `scorer`, use the run's own, and its judge if it had one."""
    with RunReader(folder) as stored:  # A writer would create or migrate the run before any refusal.
        chosen, judge = _choose(stored, scorer, judge)
    with RunWriter(folder) as run:
        rescoring = _Rescoring(run, chosen, judge)
        outcomes = run.outcomes()
        before = [outcome for outcome in outcomes if rescoring.can_score(outcome)]
        after = await rescoring.score_all(before, on_progress)
        rescoring.save(after)
    changed = [new for old, new in zip(before, after, strict=True) if new.score != old.score]
    return Rescored(len(after), len(changed), len(outcomes) - len(after))


def _choose(
    run: RunReader, scorer: str | Callable[..., Any] | None, judge: Model | None
) -> tuple[PathScorer, Model | None]:
    setup = run.fact("setup") or {}
    if not setup.get("scorer"):
        raise UsageError(f"{run.folder} holds no evaluation, so it has no scores. Give a folder that eval wrote.")
    if scorer is None and setup["scorer"] not in NAMES:
        raise UsageError(
            f"This run's scorer, {setup['scorer']}, is not stored with it or needs the live environment. "
            "Name another with --scorer NAME or --scorer FILE.py."
        )
    if scorer in ("db", "checks"):
        raise UsageError(f"The scorer {scorer} needs the live environment, which a stored run does not keep.")
    if judge is None and scorer is None and setup["judge"]:
        judge = _load_judge(setup["judge"])
    elif judge is None and scorer == Judge.name:
        judge = _load_judge(setup["judge"] or _first_model(run))
    tasks = with_conversations(run.tasks())
    chosen = choose_scorer(scorer or setup["scorer"], tasks, has_judge=judge is not None)
    has_expected_calls = any(task.expected_calls is not None for task in tasks)
    if has_expected_calls and chosen.heeds_expected_calls and setup["scorer"] not in NAMES:
        raise UsageError(
            "This run's scores came from a function, so it does not hold whether its expected_calls were met. "
            "Run eval again with a new --out."
        )
    if isinstance(chosen, Function):
        _refuse_live_arguments(chosen, run.variants())
    assert isinstance(chosen, PathScorer)  # As every name and function gives.
    return chosen, judge


def _first_model(run: RunReader) -> str:
    for variant in run.variants():
        if not variant.is_function:
            return variant.model
    raise UsageError("A function has no model to judge its answers. Name one with --judge-model.")


def _load_judge(name: str) -> Model:
    try:
        return load_model(name)
    except UsageError as error:
        raise UsageError(f"Cannot load the judge {name}. Name one with --judge-model. {error}") from None


def _refuse_live_arguments(function: Function, variants: list[StoredVariant]) -> None:
    live = sorted(function.wants & {"environment", "tools"})
    if live:
        raise UsageError(
            f"The scorer {function.name} asks for {' and '.join(live)}, which a stored run does not keep. "
            "Score from `steps`, or run eval again with a new --out."
        )
    if "answer" in function.wants and any(variant.setup.get("output type") for variant in variants):
        raise UsageError(
            f"The scorer {function.name} asks for a typed answer, and a stored run keeps only its JSON. "
            "Read that from `steps[-1].answer`."
        )


class _Rescoring:
    """One scorer and judge at work on one run."""

    def __init__(self, run: RunWriter, scorer: PathScorer, judge: Model | None) -> None:
        self._run = run
        self._scorer = scorer
        self._judge = judge
        self._setup = run.fact("setup")
        self._judge_name = judge.name if judge else None
        self._tasks = {task.id: task for task in with_conversations(run.tasks())}
        self._variants = {variant.key: variant for variant in run.variants()}
        self._oracles = {key for key, variant in self._variants.items() if variant.strategy.oracle}

    def can_score(self, outcome: Outcome) -> bool:
        """Whether the episode ran to its end. Under an oracle, a broken scorer cut the search itself short."""
        if not outcome.is_error:
            return True
        return outcome.error_code == "scorer_failed" and outcome.variant not in self._oracles

    async def score_all(self, outcomes: list[Outcome], on_progress: Callable[[int, int], object]) -> list[Outcome]:
        slots = asyncio.Semaphore(_CONCURRENCY)
        done = 0

        async def score_in_turn(outcome: Outcome) -> Outcome:
            nonlocal done
            async with slots:
                scored = await self._score(outcome, sessions)
            done += 1
            on_progress(done, len(outcomes))
            return scored

        async with AsyncExitStack() as sessions:
            return await gather(map(score_in_turn, outcomes))

    async def _score(self, outcome: Outcome, sessions: AsyncExitStack) -> Outcome:
        graph, last = self._run.trace(outcome.id)
        if self._is_settled_by_state(outcome, last):
            return outcome
        is_runs_judge = self._judge_name == self._setup["judge"]
        journal = _JudgeJournal(self._run, outcome.id, self._judge_name, is_runs_judge=is_runs_judge)
        session = ModelSession(self._judge or NoModel(), journal.hear, journal)
        sessions.push_async_callback(session.close)  # At the very end, so that a local judge is loaded only once.
        try:
            score = await self._scorer.score_path(self._tasks[outcome.task], graph.path(last), session)
        except Halt as halt:
            raise ForestepError(f"No score was changed. On task {outcome.task}: {explain(halt)}") from halt
        if outcome.is_error:
            outcome = self._without_error(outcome, last)
        usage = self._agent_usage(outcome)
        if session.usage.calls:
            usage += session.usage
        reason = score.reason and sanitize(score.reason)
        return replace(
            outcome,
            score=score.value,
            reason=reason,
            shortfall=score.shortfall,
            extracted=score.extracted,
            unsure=score.unsure,
            usage=usage,
        )

    def _is_settled_by_state(self, outcome: Outcome, last: Step) -> bool:
        """Whether the score came from the end state. That is not stored, so the score stands."""
        task = self._tasks[outcome.task]
        if task.expected_calls is None or not self._scorer.heeds_expected_calls:
            return False
        has_nothing_else = task.answer is None and last.success is None
        return has_nothing_else or (outcome.shortfall is not None and outcome.shortfall.is_in_state)

    def _without_error(self, outcome: Outcome, last: Step) -> Outcome:
        """Return the outcome as the episode ended, before its scorer broke."""
        outcome = replace(outcome, error_code=None)
        if last.ending == "answered":
            return replace(outcome, status="answered", error=None)
        max_steps = Limits(self._variants[outcome.variant].setup["limits"]["max_steps"]).steps
        return replace(outcome, status=last.ending or "dead_end", error=describe_ending(last.ending, max_steps))

    def _agent_usage(self, outcome: Outcome) -> Usage:
        """Return what the episode used apart from its judge."""
        if not self._setup["judge"]:
            return outcome.usage
        counted = {detail for kind, _, detail in self._run.events(outcome.id) if kind == "model_call"}
        usage = Usage()
        for request, reply in self._run.model_calls(outcome.id):
            if request.purpose not in ("scorer", "user") and reply.key in counted:
                usage += reply.usage
        return usage

    def save(self, outcomes: list[Outcome]) -> None:
        keeps_controls = self._scorer.heeds_expected_calls
        self._run.replace_scores(outcomes, self._scorer.name, self._judge_name, keeps_controls=keeps_controls)


class _JudgeJournal(StoredJournal):
    """Keeps a reply under its judge's name, since a request's key does not say which model was asked.

    An evaluation stores its judge's replies under the bare key. Those belong to the judge in the run's setup.
    """

    def __init__(self, run: RunWriter, episode: str, judge: str | None, *, is_runs_judge: bool) -> None:
        super().__init__(run, episode)
        self._judge = judge
        self._is_runs_judge = is_runs_judge

    def reply(self, key: str) -> Reply | None:
        reply = super().reply(f"{key} {self._judge}")
        if reply is None and self._is_runs_judge:
            return super().reply(key)
        return reply

    def save_reply(self, request: Request, reply: Reply) -> None:
        super().save_reply(request, replace(reply, key=f"{reply.key} {self._judge}"))
