"""How an episode ended, in the terms of someone who wants to know why it failed."""

import re

from forestep.runs.records import Outcome
from forestep.scoring.writes import EXTRA, MISSING, STATE_REASONS

ENDINGS = (
    "solved",
    "partly solved",
    "wrong answer",
    "missing write",
    "wrong write",
    "unsure",
    "tool error",
    "loop",
    "limit",
    "unreadable reply",
    "service error",
    "other error",
    "not scored",
    "paused",
)
_BY_STATUS = {
    "answered": "wrong answer",
    "loop": "loop",
    "unreadable": "unreadable reply",
    "dead_end": "wrong answer",
    "interrupted": "other error",
}


def ending(outcome: Outcome) -> str:
    """A failed episode whose last tool call failed counts as a tool error, whatever it did next."""
    if outcome.status == "service_error":
        return "service error"
    if outcome.status == "paused":
        return "paused"
    if outcome.is_error:
        return "other error"
    if outcome.score is None and outcome.status in ("answered", "step_limit"):
        return "not scored"
    if outcome.score == 1:
        return "solved"
    if outcome.score:
        return "partly solved"
    if outcome.unsure:
        return "unsure"
    if outcome.last_call_failed:
        return "tool error"
    if outcome.status == "answered" and (outcome.reason or "").startswith(STATE_REASONS):
        return "missing write" if _only_left_out_writes(outcome) else "wrong write"
    return _BY_STATUS.get(outcome.status, "limit")


def tool_named(outcome: Outcome, label: str) -> str | None:
    """The tool after the first `MISSING` or `EXTRA` in the scorer's reason. `None` if it has no such clause."""
    clause = re.search(rf"{label}([\w.-]*\w|)", outcome.reason or "")
    return clause[1] if clause else None


def _only_left_out_writes(outcome: Outcome) -> bool:
    return tool_named(outcome, MISSING) is not None and tool_named(outcome, EXTRA) is None
