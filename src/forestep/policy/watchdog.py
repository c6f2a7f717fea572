"""Noticing that a trial is going nowhere."""

from forestep.core.environment import Rules
from forestep.core.errors import Status
from forestep.core.graph import Step
from forestep.core.prompts import render

WARN_AT = 2
STOP_AT = 4
_LONGEST_CYCLE = 3


def watch(trial: list[Step], max_steps: int, rules: Rules) -> None:
    """End a trial that loops, stays unreadable or is out of steps, and warn one that starts to repeat itself.

    The ending or the warning is set on the trial's last step.
    """
    last = trial[-1]
    if _ends_in_identical_replies(trial, rules.identical_replies):
        last.ending = "loop"
        last.answer = None
        last.success = False
    if last.terminal:
        return
    repeats = _count_repeats(trial)
    if _ends_in_rejected_replies(trial, rules.unusable_replies):
        last.ending = "unreadable"
    elif repeats >= STOP_AT:
        last.ending = "loop"
    elif len(trial) >= max_steps:
        last.ending = "step_limit"
    elif repeats >= WARN_AT and last.kind == "step":
        last.notice = render("policy/prompts/repeat_warning")
        last.warned = True


def is_repeat(trial: list[Step]) -> bool:
    """Say whether the last step's calls were made before, with the same results."""
    *earlier, last = map(_calls_and_results, trial)
    return last in earlier and not _polls(trial[-1])


def describe_ending(ending: Status | None, max_steps: int) -> str:
    """Say in a sentence why a trial gave no answer."""
    if ending == "step_limit":
        return f"The limit of {max_steps} steps was reached."
    if ending == "loop":
        return "The model kept repeating the same action."
    if ending == "unreadable":
        return "The model's replies could not be used."
    return "No path led to an answer."


def _ends_in_identical_replies(trial: list[Step], count: int | None) -> bool:
    if not count or len(trial) <= count:
        return False
    replies = set()
    for step in trial[-count:]:
        actions = [call.key for call in step.calls]
        replies.add((step.thought, step.text, *actions, *step.predictions))
    return len(replies) == 1


def _ends_in_rejected_replies(trial: list[Step], count: int) -> bool:
    latest = trial[-count:]
    return len(latest) == count and all(step.kind == "rejected" for step in latest)


def _count_repeats(trial: list[Step]) -> int:
    """Count how many times in a row the latest cycle of steps has occurred, up to `STOP_AT`."""
    steps = [step for step in trial if step.kind == "step"]
    history = [_calls_and_results(step) for step in steps[-STOP_AT * _LONGEST_CYCLE :]]
    most = 0
    for length in range(1, min(_LONGEST_CYCLE, len(history)) + 1):
        if all(map(_polls, steps[-length:])):
            continue
        cycle = history[-length:]
        for repeats in range(1, STOP_AT + 1):
            if history[-length * repeats :] != cycle * repeats:
                break
            most = max(most, repeats)
    return most


def _polls(step: Step) -> bool:
    return bool(step.calls) and all(call.polls for call in step.calls)


def _calls_and_results(step: Step) -> list[tuple[object, ...]]:
    """Return what makes two steps the same. Results count, since polling until one changes is no loop."""
    return [(call.key, call.observation, call.files, call.shell_state) for call in step.calls]
