"""How an episode ended, in the terms of someone who wants to know why it failed."""

from forestep.runs.reader import Outcome

ENDINGS = (
    "solved",
    "partly solved",
    "wrong answer",
    "tool error",
    "loop",
    "limit",
    "unreadable reply",
    "service error",
    "other error",
    "not scored",
)
_BY_STATUS = {
    "answered": "wrong answer",
    "loop": "loop",
    "unreadable": "unreadable reply",
    "dead_end": "wrong answer",
    "interrupted": "other error",
}


def ending(outcome: Outcome) -> str:
    """An episode that failed after its last call did counts as a tool error, whatever it did next."""
    if outcome.is_error:
        return "service error" if outcome.status == "service_error" else "other error"
    if outcome.score is None and outcome.status in ("answered", "step_limit"):
        return "not scored"
    if outcome.score:
        return "solved" if outcome.score == 1 else "partly solved"
    return "tool error" if outcome.last_call_failed else _BY_STATUS.get(outcome.status, "limit")
