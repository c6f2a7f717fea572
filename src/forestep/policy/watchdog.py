"""Noticing that a trial is going nowhere."""

from forestep.core.environment import Rules
from forestep.core.errors import Status
from forestep.core.graph import Step

WARN_AT = 2
STOP_AT = 4
_LONGEST_CYCLE = 3
_WARNING = "You have done exactly this before, with the same result. Do something different, or give your answer."


def watch(trial: list[Step], max_steps: int, rules: Rules) -> None:
    """Put a warning or an ending on a trial's last step, if it has earned one."""
    last = trial[-1]
    if rules.identical_replies and len(trial) > rules.identical_replies and _alike(trial[-rules.identical_replies :]):
        last.ending, last.answer, last.success = "loop", None, False
    if last.terminal:
        return
    repeats = _repeats(trial)
    if [step.kind for step in trial[-rules.unusable_replies :]] == ["rejected"] * rules.unusable_replies:
        last.ending = "unreadable"
    elif repeats >= STOP_AT:
        last.ending = "loop"
    elif len(trial) >= max_steps:
        last.ending = "step_limit"
    elif repeats >= WARN_AT and last.kind == "step":
        last.notice = _WARNING


def describe_ending(ending: Status | None, max_steps: int) -> str:
    return {
        "step_limit": f"The limit of {max_steps} steps was reached.",
        "loop": "The model kept repeating the same action.",
        "unreadable": "The model's replies could not be used.",
    }.get(ending or "", "No path led to an answer.")


def _alike(steps: list[Step]) -> bool:
    replies = {(step.thought, step.text, *(call.key for call in step.calls), *step.predictions) for step in steps}
    return len(replies) == 1


def _repeats(trial: list[Step]) -> int:
    """How often the latest steps have come round. Results count, since polling until one changes is no loop."""
    recent = [step for step in trial if step.kind == "step"][-STOP_AT * _LONGEST_CYCLE :]
    marks = [[(call.key, call.observation) for call in step.calls] for step in recent]
    cycles = [marks[-length:] for length in range(1, _LONGEST_CYCLE + 1) if length <= len(marks)]
    counts = (n for cycle in cycles for n in range(1, STOP_AT + 1) if marks[-len(cycle) * n :] == cycle * n)
    return max(counts, default=0)
