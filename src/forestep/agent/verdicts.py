"""Reading what a person says of a pause's calls."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from forestep.agent.resolve import AgentTool, ResolvedAgent
from forestep.core.approval import Decision, Verdict, call_chains, decision_key
from forestep.core.errors import UsageError, explain_plainly
from forestep.core.graph import Call
from forestep.core.result import Result
from forestep.core.task import Task
from forestep.search.call_runner import as_decision
from forestep.tools.function import Tool
from forestep.tools.shell import with_file_tools

Approvals = Mapping[str, Verdict]
"""The verdicts on a pause's calls, by their ids."""


def check_verdicts(paused: Result[Any], approvals: Approvals) -> None:
    """Refuse anything but one verdict on each pending call."""
    pending = [call.id for call in paused.pending]
    listed = ", ".join(pending) or "none"
    verdicts = "True, False, a reason, or a dict of corrected arguments"
    if not isinstance(approvals, Mapping):
        raise UsageError(f"approvals must map the id of each pending call to {verdicts}. Pending: {listed}.")
    if approvals.keys() != set(pending):
        given = ", ".join(map(str, approvals)) or "none"
        raise UsageError(f"Decide on each pending call, and no other. Pending: {listed}. Given: {given}.")
    for call_id, verdict in approvals.items():
        if not isinstance(verdict, bool | str | Mapping):
            raise UsageError(f"The decision on {call_id} must be {verdicts}, not {verdict!r:.40}.")


def as_decisions(
    agent: ResolvedAgent, paused: Result[Any], approvals: Approvals, deps: Mapping[str, Any], *, knows_values: bool
) -> dict[str, Decision]:
    """Return the verdicts as decisions, by their keys. A correction that does not fit its tool is refused."""
    chains = call_chains(paused.last)
    decisions = {}
    for shown in paused.pending:
        verdict = approvals[shown.id]
        calls = [call for _, call in chains[shown.id]]
        tool = _tool_of(agent, calls, deps)
        try:
            if tool and len(calls) > 1 and verdict and isinstance(verdict, Mapping):
                verdict = _corrections_in(shown, calls[-1], tool) | dict(verdict)
            decision = as_decision(verdict, calls[-1], shown, tool)
        except ValueError as error:
            raise UsageError(f"The correction of {shown.id} does not fit: {explain_plainly(error)}.") from None
        decisions[decision_key(paused.last, shown.id)] = True if verdict is True and not knows_values else decision
    return decisions


def _corrections_in(shown: Call, written: Call, tool: Tool) -> dict[str, Any]:
    """Return the arguments that an approver had corrected before a sub-agent's call paused."""
    as_written = tool.real_values(written.args)
    return {name: value for name, value in shown.args.items() if as_written.get(name) != value}


def _tool_of(agent: ResolvedAgent, calls: list[Call], deps: Mapping[str, Any]) -> Tool | None:
    """Return the tool of the last of some calls, each of which was made by the sub-agent of the one before."""
    call, *inner_calls = calls
    own = [*agent.tools, *(agent.own_tools or ())]
    tool = next((each for each in with_file_tools(own, [each.name for each in own]) if each.name == call.tool), None)
    if not inner_calls or not isinstance(tool, AgentTool):
        return tool
    task = Task("", str(call.args["task"]), data=deps)
    return _tool_of(replace(tool.agent, own_tools=tool.agent.build_tools(task)), inner_calls, deps)
