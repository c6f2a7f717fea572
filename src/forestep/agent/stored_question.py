"""A question that is saved in a run as it goes, and can be resumed from it."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from forestep.agent.bound_arguments import BoundArguments
from forestep.agent.details import agent_details, environment_details
from forestep.agent.question import Asking, Question
from forestep.agent.resolve import ResolvedAgent
from forestep.agent.spec import AgentSpec
from forestep.core.errors import UsageError
from forestep.core.events import Event
from forestep.core.result import Result
from forestep.core.secrets import HIDDEN
from forestep.core.task import Task
from forestep.core.text import differ_only_in_keys, digest
from forestep.runs.identity import SharedIdentity, refuse_differences
from forestep.runs.records import Outcome, episode_id
from forestep.runs.stored_journal import StoredJournal
from forestep.runs.variants import VariantIdentity, place
from forestep.runs.writer import RunWriter
from forestep.tools.database.tool import Database


class StoredQuestion(Question):
    """Asked again, it gives its stored result, or if it never finished, replays what was saved and goes on."""

    def __init__(self, agent: ResolvedAgent, asking: Asking, out: Path) -> None:
        super().__init__(agent, asking)
        self._out = out

    async def _solve(self) -> Result[Any]:
        # A temporary database does not outlive the process, so a resumed question must rebuild its own.
        spec = self._agent.spec.with_own_copies(temporary_databases(self._agent.spec))
        bound = BoundArguments.of_agent(spec)
        details = agent_details(spec) | bound.details() | await environment_details(spec, self._task)
        identity = VariantIdentity(self._agent.stored_strategy(), spec.describe(), details)
        with RunWriter(self._out) as run:
            _require_same_agent(run, identity)
            (variant,) = place([identity], run.variants())
            self._task = _as_stored_earlier(self._task, run)
            episode = episode_id(variant.key, self._task.id, 0)
            outcome = run.outcome(episode)
            # With no score at stake, an error of the user's own code is worth another try too.
            if outcome and outcome.is_final and not outcome.is_error:
                return self._stored_result(run, outcome)
            planned = run.count_episodes(variant.key, apart_from=episode) + 1
            run.plan(SharedIdentity(), [replace(variant, planned=planned)], [self._task], repeats=1)
            with bound.watched(partial(run.stop_comparing, key=variant.key)):
                return await self._attempt(replace(self._agent, spec=spec), StoredJournal(run, episode))

    def _stored_result(self, run: RunWriter, outcome: Outcome) -> Result[Any]:
        graph, last = run.trace(outcome.id)
        self._on_event(Event("notice", text=f"This question already finished in {run.folder}, so nothing ran."))
        for step in list(graph)[len(self._earlier) :]:
            self._on_event(Event("step_added", step))
            for call in step.calls:
                self._on_event(Event("tool_call", step, call))
        answer = self._agent.spec.prompt.result_answer(last)
        return Result(
            answer, outcome.status, outcome.error, outcome.usage, outcome.seconds, outcome.strategy, graph, last
        )


def temporary_databases(spec: AgentSpec) -> list[Database]:
    """Those that the agent may change, but whose changes are not kept."""
    return [tool for tool in spec.tools if isinstance(tool, Database) and tool.temporary and not tool.read_only]


def _require_same_agent(run: RunWriter, identity: VariantIdentity) -> None:
    """An edited agent would answer the question afresh, and could repeat a write."""
    found = list(SharedIdentity().differences(run))
    for variant in run.variants():
        model = variant.setup["model"]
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
    """The first release named a question after hiding its keys, and took placeholders such as `anything` for keys."""
    for task_id, question in run.query("SELECT id, question FROM tasks WHERE instr(question, ?)", HIDDEN):
        if task_id == digest(question)[:8] and differ_only_in_keys(question, task.question):
            return replace(task, id=task_id)
    return task
