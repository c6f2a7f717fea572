"""A sub-agent's run, as a part of the outer episode.

It shares that episode's journal, decisions and limits. The call to it is never saved: a replay runs the sub-agent
again, and the journal answers its calls. So a pause or a crash inside it resumes like any other.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from forestep.agent.own_tools import require_lasting_state, with_own_tools
from forestep.agent.resolve import AgentTool, ResolvedAgent
from forestep.core.approval import PAUSE, Paused, joined
from forestep.core.environment import Observation
from forestep.core.errors import Halt, ServiceError
from forestep.core.graph import ERROR_LABEL, Call, InnerRun
from forestep.core.result import Result
from forestep.core.task import Task
from forestep.core.text import NO_OUTPUT, shorten
from forestep.environments.toolbox import Toolbox
from forestep.models.session import ModelSession
from forestep.runs.records import Outcome
from forestep.tools.database.tool import Database
from forestep.tools.shell import with_file_tools


@dataclass(frozen=True)
class Outer:
    """What a sub-agent shares with the episode that called it.

    Attributes:
        earlier: The calls of the conversation's earlier turns, whose doubtful writes must not be repeated.
        copies: The episode's own copies of databases, by their originals.
        may_resume: Whether another process may go on with the episode.
    """

    calls: ModelSession
    toolbox: Toolbox
    earlier: Sequence[Call]
    copies: Mapping[Database, Database]
    is_evaluated: bool
    may_resume: bool


def sub_agent(
    tool: AgentTool, task: Task, outer_agent: ResolvedAgent, outer: Outer, *, can_pause: bool
) -> ResolvedAgent:
    """Return a tool's agent as it runs one task for another."""
    agent = tool.agent
    approve: Any = agent.settings.approve
    if not tool.read_only:
        approve = joined(approve, outer_agent.settings.approve)
    if approve == PAUSE and not can_pause:
        approve = _pause  # The word alone would let every write run.
    agent = replace(
        agent,
        settings=replace(agent.settings, approve=approve),
        tools=[each for each in agent.tools if each not in outer.copies],
        outer_copies=[copy for original, copy in outer.copies.items() if original in agent.tools],
    )
    if outer.is_evaluated:
        return agent
    agent = with_own_tools(agent, task, None, ())
    if outer.may_resume:
        require_lasting_state(agent, task)
    return agent


def new_inner_run(agent: ResolvedAgent, key: str) -> InnerRun:
    tools = [tool for each in agent.all_agents for tool in (*each.tools, *each.outer_copies, *(each.own_tools or ()))]
    return InnerRun(key, writers=tuple(tool.name for tool in with_file_tools(tools, ()) if not tool.read_only))


def as_observation(result: Result[Any], outcome: Outcome, run: InnerRun) -> Observation:
    """Return what the outer model is told. A pause, or a failure that may not recur, stops the outer run too."""
    error = result.error or ""
    if result.status == "paused":
        raise Paused(result.last, result.pending)
    if result.status == "service_error":
        raise ServiceError(error, refused=outcome.refused)
    if result.status == "error":
        raise Halt(error, "error", outcome.error_code)
    if result.status == "answered":
        return Observation(result.last.answer or NO_OUTPUT)
    return Observation(f"{ERROR_LABEL}It gave no answer. {error}{writes_of(run)}", failed=True)


def writes_of(run: InnerRun) -> str:
    """Tell the outer model what a sub-agent changed before it stopped, so that it does not ask for that again."""
    lines = []
    for call in run.writes():
        outcome = "It may or may not have taken effect." if call.unsure else shorten(call.result, 300)
        lines.append(f"\n- {call}: {outcome}")
    return "\nIt had already made these calls:" + "".join(lines) if lines else ""


def _pause(call: Call) -> str:
    return PAUSE
