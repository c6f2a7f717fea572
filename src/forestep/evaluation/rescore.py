"""Scoring a stored run's episodes again, without running them."""

import asyncio
from collections.abc import Callable
from contextlib import AsyncExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from forestep.core.concurrency import gather
from forestep.core.errors import ForestepError, Halt, UsageError, explain
from forestep.core.graph import Step
from forestep.core.model import Model, Reply, Request
from forestep.core.usage import Limits, Usage
from forestep.evaluation.functions import NoModel
from forestep.evaluation.used_files import scoring_again
from forestep.models import load_model
from forestep.models.session import ModelSession
from forestep.policy.watchdog import describe_ending
from forestep.runs.reader import RunReader
from forestep.runs.records import Outcome, StoredVariant, scorer_names
from forestep.runs.stored_journal import StoredJournal
from forestep.runs.writer import RunWriter
from forestep.scoring.rubric import EXPECTED_CALLS, Rubric, ScorerLike, Scorers, listed_scorers, with_scores
from forestep.scoring.score import NO_REPLY, Score
from forestep.scoring.scorers import NAMES, Function, Judge, PathScorer
from forestep.tasks.from_runs import stored_tasks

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
    scorer: Scorers = None,
    judge: Model | None = None,
    *,
    on_progress: Callable[[int, int], object] = lambda done, total: None,
) -> Rescored:
    """Replace all of a run's scores, or none. Without a `scorer`, use the run's own, and its judge if it had one."""
    with RunReader(folder) as stored:  # A writer would create or migrate the run before any refusal.
        rubric, judge = _choose(stored, listed_scorers(scorer), judge)
    with RunWriter(folder) as run, scoring_again(run, rubric.described_functions.values()):
        rescoring = _Rescoring(run, rubric, judge)
        outcomes = run.outcomes()
        before = [outcome for outcome in outcomes if rescoring.can_score(outcome)]
        after = await rescoring.score_all(before, on_progress)
        rescoring.save(after)
    changed = [new for old, new in zip(before, after, strict=True) if new.score != old.score]
    return Rescored(len(after), len(changed), len(outcomes) - len(after))


def _choose(run: RunReader, given: list[ScorerLike], judge: Model | None) -> tuple[Rubric, Model | None]:
    """Return the rubric and its judge. Raise `UsageError` if they need what the run does not keep."""
    setup = run.fact("setup") or {}
    names = scorer_names(setup)
    if not names:
        raise UsageError(f"{run.folder} holds no evaluation, so it has no scores. Give a folder that eval wrote.")
    if live := {"db", "checks"}.intersection(given):
        raise UsageError(f"The scorer {min(live)} needs the live environment, which a stored run does not keep.")
    built_in = [name for name in names if name in NAMES]
    tasks = list(stored_tasks(run).values())
    needs_judge = Judge.name in given or any(task.assertions for task in tasks)
    if judge is None and (needs_judge or (setup["judge"] and not given)):
        judge = _load_judge(setup["judge"] or _first_model(run))
    rubric = Rubric(given, built_in or "auto", tasks, has_judge=judge is not None)
    lacks_default = setup["benchmark"] and not built_in and len(rubric.scorers) > len(given)
    if lacks_default or (not given and built_in != names):
        raise UsageError(
            f"This run's scorer, {setup['scorer']}, is not stored with it or needs the live environment. "
            "Name another with --scorer NAME or --scorer FILE.py."
        )
    rubric.require_can_score(tasks)
    with_calls = {task.id for task in tasks if task.expected_calls is not None}
    unchecked = {outcome.task for outcome in run.outcomes() if not outcome.checks and _has_ended(outcome)}
    if unchecked & with_calls and not built_in:
        raise UsageError(
            "This run's scores came from a function alone, so it does not hold whether its expected_calls were met. "
            "Run eval again."
        )
    for function in rubric.functions:
        _refuse_live_arguments(function, run.variants())
    return rubric, judge


def _has_ended(outcome: Outcome) -> bool:
    """Whether an episode ran to its end, whatever its scorer then did."""
    return not outcome.is_error or outcome.error_code == "scorer_failed"


def _calls_check(outcome: Outcome, last: Step) -> Score:
    """Return what `eval` found of an episode's expected calls. The state is not stored, so that stands."""
    shortfall = outcome.shortfall
    is_about_calls = shortfall is not None and shortfall.kind in ("writes", "state", "reads")
    if outcome.checks.get(EXPECTED_CALLS, not is_about_calls):  # Before format 5, only the shortfall says.
        return Score(1.0) if last.ending == "answered" else NO_REPLY
    if not is_about_calls:
        return NO_REPLY
    return Score(0.0, (outcome.reason or "").partition("\n")[0], shortfall=shortfall)  # Its line comes first.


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
    if live := function.live_arguments:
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
    """A rubric and a judge at work on one run."""

    def __init__(self, run: RunWriter, rubric: Rubric, judge: Model | None) -> None:
        self._run = run
        self._rubric = rubric
        self._judge = judge
        self._setup = run.fact("setup")
        self._judge_name = judge.name if judge else None
        self._tasks = stored_tasks(run)
        self._variants = {variant.key: variant for variant in run.variants()}
        self._oracles = {key for key, variant in self._variants.items() if variant.strategy.oracle}

    def can_score(self, outcome: Outcome) -> bool:
        """Whether the episode ran to its end. Under an oracle, a broken scorer cut the search itself short."""
        return _has_ended(outcome) and not (outcome.is_error and outcome.variant in self._oracles)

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
        task = self._tasks[outcome.task]
        scores = {} if task.expected_calls is None else {EXPECTED_CALLS: _calls_check(outcome, last)}
        is_runs_judge = self._judge_name == self._setup["judge"]
        journal = _JudgeJournal(self._run, outcome.id, self._judge_name, is_runs_judge=is_runs_judge)
        session = ModelSession(self._judge or NoModel(), journal.hear, journal)
        sessions.push_async_callback(session.close)  # At the very end, so that a local judge is loaded only once.
        try:
            for name, scorer in self._rubric.checks_of(task).items():
                assert isinstance(scorer, PathScorer)  # As every name and function gives.
                scores[name] = await scorer.score_path(task, graph.path(last), session)
        except Halt as halt:
            raise ForestepError(f"No score was changed. On task {outcome.task}: {explain(halt)}") from halt
        if outcome.is_error:
            outcome = self._without_error(outcome, last)
        usage = self._agent_usage(outcome)
        if session.usage.calls:
            usage += session.usage
        return replace(with_scores(outcome, scores), usage=usage)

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
        self._run.replace_scores(outcomes, self._rubric.name, self._judge_name)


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
