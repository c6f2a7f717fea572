"""Reading what a person says of a pause's calls."""

from collections.abc import Mapping
from typing import Any

from forestep.agent.resolve import ResolvedAgent
from forestep.core.approval import Decision, Verdict, decision_key
from forestep.core.errors import UsageError, explain_plainly
from forestep.core.result import Result
from forestep.search.call_runner import as_decision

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
    agent: ResolvedAgent, paused: Result[Any], approvals: Approvals, *, knows_values: bool
) -> dict[str, Decision]:
    """Return the verdicts as decisions, by their keys. A correction that does not fit its tool is refused."""
    tools = {tool.name: tool for tool in [*agent.tools, *(agent.own_tools or ())]}
    written = {call.id: call for call in paused.last.calls}
    decisions = {}
    for shown in paused.pending:
        verdict = approvals[shown.id]
        try:
            decision = as_decision(verdict, written[shown.id], shown, tools.get(shown.tool))
        except ValueError as error:
            raise UsageError(f"The correction of {shown.id} does not fit: {explain_plainly(error)}.") from None
        decisions[decision_key(paused.last, shown.id)] = True if verdict is True and not knows_values else decision
    return decisions
