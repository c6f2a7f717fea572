"""The tools that `make_tools` builds for a live conversation. Their writes are never run again to rebuild them."""

import weakref
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from forestep.agent.resolve import ResolvedAgent
from forestep.core.errors import UsageError
from forestep.core.graph import Graph, Step
from forestep.core.result import Result
from forestep.core.task import Task
from forestep.tools import episode_tools
from forestep.tools.function import Tool

_USE_DEPS = "Keep that state in a database or a service, and tell the tools whose it is with deps and a RunContext."


class CannotResumeError(UsageError):
    """The agent has changed, or has lost its tools' state, since the run stopped."""


@dataclass(frozen=True)
class Held:
    """What this process still has of the conversation that ended in a result. It is no part of `to_json`."""

    deps: Mapping[str, Any]
    make_tools: Callable[..., Any] | None
    tools: list[Tool] | None


_held: weakref.WeakKeyDictionary[Graph, Held] = weakref.WeakKeyDictionary()


def hold(result: Result[Any], agent: ResolvedAgent, deps: Mapping[str, Any]) -> None:
    """Keep a run's deps and tools for as long as its result lives."""
    tools = None if agent.own_tools is None else list(agent.own_tools)
    _held[result.graph] = Held(deps, agent.settings.make_tools, tools)


def held_for(result: Result[Any] | None) -> Held | None:
    return _held.get(result.graph) if result else None


def with_own_tools(agent: ResolvedAgent, task: Task, held: Held | None, done: Iterable[Step]) -> ResolvedAgent:
    """Return the agent with the conversation's tools: those that are `held`, or else new ones.

    New ones are refused if they would lack what the steps that are `done` wrote to the old ones.
    """
    make_tools = agent.settings.make_tools
    if make_tools is None:
        return agent
    takes_task = episode_tools.takes_task(make_tools)
    if held and held.make_tools == make_tools:
        if takes_task and held.deps != task.data:
            raise UsageError("The tools of this conversation were made for other deps. Begin a new conversation.")
        return replace(agent, own_tools=held.tools)
    agent = replace(agent, own_tools=agent.build_tools(task))
    ran = [call for step in done if step.kind == "step" for call in step.calls if call.observation and not call.refused]
    require_no_lost_state(agent, task, {call.tool for call in ran})
    return agent


def require_no_lost_state(agent: ResolvedAgent, task: Task, called: set[str]) -> None:
    """Refuse to go on with new tools, if an earlier process has called ones that may have kept their state."""
    if called.isdisjoint(tool.name for tool in agent.own_tools or () if not tool.read_only):
        return
    if lost := [name for name in _stateful_writers(agent, task) if name in called]:
        raise CannotResumeError(
            f"This run cannot go on: {', '.join(lost)} may have written to memory that is gone, "
            f"and no write is run twice. {_USE_DEPS}"
        )


def require_lasting_state(agent: ResolvedAgent, task: Task) -> None:
    """Refuse tools that a pause or a session could not bring back in another process."""
    if writers := _stateful_writers(agent, task):
        raise UsageError(
            f"make_tools gives {', '.join(writers)} an object that may hold state in memory. A pause or a session "
            f"could only bring that back by running their writes again. {_USE_DEPS}"
        )


def _stateful_writers(agent: ResolvedAgent, task: Task) -> list[str]:
    writers = [tool for tool in agent.own_tools or () if not tool.read_only]
    state = agent.settings.state
    if not writers or (state and episode_tools.reads_globals(state)):
        return [tool.name for tool in writers]
    twins = {tool.name: tool for tool in agent.build_tools(task)}
    return [tool.name for tool in writers if episode_tools.may_hold_state(tool, twins.get(tool.name))]
