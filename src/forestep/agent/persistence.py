"""Keeping a session outside any evaluation: saved in a run as it goes, recorded when it ends, or paused."""

import logging
import secrets
import time
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from forestep.agent.bound_arguments import BoundArguments
from forestep.agent.identity import environment_details, identify
from forestep.agent.resolve import ResolvedAgent
from forestep.agent.session import Session, run_session
from forestep.core.approval import decision_key
from forestep.core.concurrency import in_thread
from forestep.core.errors import Abort, UsageError
from forestep.core.events import Event
from forestep.core.prompts import wording
from forestep.core.result import Result
from forestep.core.secrets import HIDDEN
from forestep.core.task import Task
from forestep.core.text import differ_only_in_keys, digest, sanitize
from forestep.runs.identity import SharedIdentity, refuse_differences
from forestep.runs.journal import Journal
from forestep.runs.pauses import Checkpoint
from forestep.runs.records import Outcome, episode_id
from forestep.runs.stored_journal import StoredJournal
from forestep.runs.variants import AgentIdentity, place
from forestep.runs.writer import RunWriter

log = logging.getLogger("forestep")

Approvals = Mapping[str, bool | str]
"""By a pending call's id: `True` to run it, and `False` or a reason to refuse it."""


async def run_saved(agent: ResolvedAgent, session: Session, out: Path) -> Result[Any]:
    """Run a session with its journal in the run at `out`. Asked again, it resumes, or gives its stored result."""
    if agent.may_pause:
        raise UsageError('A run that may pause is kept with record=, not out=. Leave out one, or approve="pause".')
    # A temporary database does not outlive the process, so a resumed question must rebuild its own.
    agent = agent.with_own_copies(agent.temporary_databases)
    identity = identify(agent).with_details(await environment_details(agent, session.task))
    with RunWriter(out) as run:
        _require_same_agent(run, identity)
        (variant,) = place([identity], run.variants())
        session.task = _as_stored_earlier(session.task, run)
        episode = episode_id(variant.key, session.task.id, 0)
        outcome = run.outcome(episode)
        # With no score at stake, an error of the user's own code is worth another try too.
        if outcome and outcome.is_final and not outcome.is_error:
            return _stored_result(agent, session, run, outcome)
        planned = run.count_episodes(variant.key, apart_from=episode) + 1
        run.plan(SharedIdentity(), [replace(variant, planned=planned)], [session.task], repeats=1)
        with BoundArguments.of_agent(agent).watched(partial(run.stop_comparing, key=variant.key)):
            return await run_session(agent, session, StoredJournal(run, episode))


async def run_live(
    agent: ResolvedAgent,
    identity: AgentIdentity,
    session: Session,
    paused: Result[Any] | None = None,
) -> Result[Any]:
    """Run a session with its journal in memory, and then record it, or give its result a checkpoint if it paused.

    Args:
        paused: The result that this session resumes. Its checkpoint is replayed, and decisions in that stand.
    """
    recorder = agent.recorder
    pauses = recorder.pauses if recorder else None
    if paused and paused.checkpoint:
        checkpoint = Checkpoint.read(paused.checkpoint)
        checkpoint.decisions = {**(session.decisions or {}), **checkpoint.decisions}
    else:
        question = sanitize(session.task.question)
        checkpoint = Checkpoint(agent={}, question=question, earlier_steps=len(session.earlier), wording=wording())
        session.task = replace(session.task, id=f"{time.time_ns() // 1_000_000:011x}{secrets.token_hex(10)}")
    session.decisions = checkpoint.decisions if agent.may_pause else None
    session.spent_seconds = checkpoint.seconds
    journal = Journal(checkpoint.saved, is_live=True)

    async def save_progress() -> None:
        if pauses and paused:
            progress = checkpoint.after(journal.saved, checkpoint.seconds)
            await in_thread(pauses.save, replace(paused, checkpoint=progress))

    async def keep(result: Result[Any]) -> Result[Any]:
        result = replace(result, id=session.task.id)
        # A resumed run that is cut short goes on from here, since starting from the pause would repeat its write.
        if result.status == "paused" or (paused and result.status in ("service_error", "interrupted")):
            checkpoint.name_agent(identity)
            result = replace(result, checkpoint=checkpoint.after(journal.saved, result.seconds))
        if pauses and (result.checkpoint or checkpoint.decisions):
            try:
                await in_thread(pauses.save, result)
            except Abort as error:  # Each write that has run was saved as it ran.
                log.warning("%s", error)
        if recorder:
            await recorder.record(identity, session.task, journal)
        return result

    journal.persist = save_progress
    session.keep = keep
    await save_progress()
    return await run_session(agent, session, journal)


def read_decisions(paused: Result[Any], approvals: Approvals) -> dict[str, bool | str]:
    """Check that there is a verdict on each pending call, and return the verdicts by `decision_key`."""
    pending = {call.id: call for call in paused.pending}
    listed = ", ".join(pending) or "none"
    if not isinstance(approvals, Mapping):
        raise UsageError(
            f"approvals must map the id of each pending call to True, False or a reason. Pending: {listed}."
        )
    if approvals.keys() != pending.keys():
        given = ", ".join(map(str, approvals)) or "none"
        raise UsageError(f"Decide on each pending call, and no other. Pending: {listed}. Given: {given}.")
    decisions: dict[str, bool | str] = {}
    for call_id, verdict in approvals.items():
        if not isinstance(verdict, bool | str):
            raise UsageError(f"The decision on {call_id} must be True, False or a reason, not {verdict!r:.40}.")
        key = decision_key(paused.last, pending[call_id])
        decisions[key] = sanitize(verdict) if isinstance(verdict, str) else verdict
    return decisions


def _stored_result(agent: ResolvedAgent, session: Session, run: RunWriter, outcome: Outcome) -> Result[Any]:
    """Return a finished question's result, and show its steps as if they were happening."""
    graph, last = run.trace(outcome.id)
    session.emit(Event("notice", text=f"This question already finished in {run.folder}, so nothing ran."))
    for step in list(graph)[len(session.earlier) :]:
        session.emit(Event("step_added", step))
        for call in step.calls:
            session.emit(Event("tool_call", step, call))
    answer = agent.prompt.result_answer(last)
    return Result(answer, outcome.status, outcome.error, outcome.usage, outcome.seconds, outcome.strategy, graph, last)


def _require_same_agent(run: RunWriter, identity: AgentIdentity) -> None:
    """Refuse an edited agent, which would answer the question afresh and could repeat a write."""
    found = list(SharedIdentity().differences(run))
    for variant in run.variants():
        model = variant.model
        if model != identity.setup["model"]:
            raise UsageError(
                f"{run.folder} holds another run: its model was {model}, now {identity.setup['model']}. "
                f"Pass --model {model}, or choose a new --out."
            )
        found += identity.agent_differences(variant)
        if identity.has_edited_code_of(variant):
            found.append(f"the function or encoder in {variant.strategy.name} has changed")
    refuse_differences(run, list(dict.fromkeys(found)))


def _as_stored_earlier(task: Task, run: RunWriter) -> Task:
    """Give the task the id that it has in a run of format 1, which named a question after hiding its keys."""
    for stored in run.tasks_that_hold(HIDDEN):
        if stored.id == digest(stored.question)[:8] and differ_only_in_keys(stored.question, task.question):
            return replace(task, id=stored.id)
    return task
