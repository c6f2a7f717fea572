"""One question whose journal is in a stored run, so that asking again resumes it."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from forestep.agent.bound_arguments import BoundArguments
from forestep.agent.identity import environment_details, identify
from forestep.agent.own_tools import require_no_lost_state
from forestep.agent.resolve import ResolvedAgent
from forestep.agent.running import run_session
from forestep.agent.session import Session
from forestep.core.errors import UsageError
from forestep.core.events import Event
from forestep.core.files import digests
from forestep.core.graph import files_of
from forestep.core.result import Result
from forestep.core.secrets import HIDDEN
from forestep.core.task import Task
from forestep.core.text import differ_only_in_keys, digest
from forestep.runs.identity import SharedIdentity, refuse_differences
from forestep.runs.records import Outcome, episode_id
from forestep.runs.stored_journal import StoredJournal
from forestep.runs.variants import AgentIdentity, place
from forestep.runs.writer import RunWriter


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
        journal = StoredJournal(run, episode)
        ran = journal.saved.calls_that_ran([tool.name for tool in agent.own_tools or ()])
        require_no_lost_state(agent, session.task, {call.partition("(")[0] for call in ran.values()})
        with BoundArguments.of_agent(agent).watched(partial(run.stop_comparing, key=variant.key)):
            return await run_session(agent, session, journal)


def question_id(session: Session) -> str:
    """Name a question by its words, conversation, deps and files. Keys count, since what is hidden may change."""
    conversation = [(step.text, step.answer) for step in session.earlier]
    deps = [dict(session.task.data)] if session.task.data else []
    files = digests([*files_of(session.earlier), *session.task.files])
    return digest(session.task.question, *conversation, *deps, *files)[:8]


def _stored_result(agent: ResolvedAgent, session: Session, run: RunWriter, outcome: Outcome) -> Result[Any]:
    """Return a finished question's result, and show its steps as if they were happening."""
    graph, last = run.trace(outcome.id)
    session.emit(Event("notice", text=f"This question already finished in {run.folder}, so nothing ran."))
    for step in list(graph)[len(session.earlier) :]:
        session.emit(Event("step_added", step))
        for call in step.calls:
            session.emit(Event("tool_call", step, call))
    answer = agent.prompt.result_answer(last)
    return Result(
        answer,
        outcome.status,
        outcome.error,
        outcome.usage,
        outcome.seconds,
        outcome.strategy,
        graph,
        last,
        model=last.fallback or agent.model.name,
    )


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
