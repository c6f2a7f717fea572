"""How an episode ended, in the terms of someone who wants to know why it failed."""

from forestep.runs.records import Outcome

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
    shortfall = outcome.shortfall
    if outcome.status == "answered" and shortfall and shortfall.is_in_state:
        return "missing write" if shortfall.missing and not shortfall.extra else "wrong write"
    return _BY_STATUS.get(outcome.status, "limit")
