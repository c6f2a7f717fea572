"""Telling from a step's results that it went wrong."""

from enum import StrEnum

from forestep.core.emptiness import is_empty
from forestep.core.graph import Call, Step
from forestep.search.episode import Episode


class Setback(StrEnum):
    FAILED = "a call failed"
    EMPTY = "a result was empty"
    SURPRISE = "the result was a surprise"


def setback_of(episode: Episode, step: Step) -> Setback | None:
    if step.kind != "step" or not episode.has_taken(step):
        return None
    if any(call.failed for call in step.calls):
        return Setback.FAILED
    if any(_found_nothing(episode, call) for call in step.calls):
        return Setback.EMPTY
    return Setback.SURPRISE if step.surprise else None


def was_refused(step: Step) -> bool:
    return any(call.refused for call in step.calls)


def streak(episode: Episode, last: Step) -> list[Step]:
    """The setbacks and unusable replies in a row that end at `last`, newest first.

    It stops at a write that worked, since an earlier call may give something else after it.
    """
    steps = []
    for step in reversed(episode.trial(last)):
        if step.kind != "rejected" and not setback_of(episode, step):
            break
        steps.append(step)
        if any(episode.environment.is_write(call) for call in step.calls if not call.failed):
            break
    return steps


def spent_calls(episode: Episode, last: Step) -> set[str]:
    """The keys of the calls that have just gone wrong, on the path to `last` or beside it."""
    keys: set[str] = set()
    for step in streak(episode, last):
        for sibling in episode.graph.children(episode.graph.parent(step) or step):
            if setback_of(episode, sibling):
                at_fault = [call for call in sibling.calls if call.failed or _found_nothing(episode, call)]
                keys.update(call.key for call in at_fault or sibling.calls)
    return keys


def _found_nothing(episode: Episode, call: Call) -> bool:
    """A write has no need to return anything."""
    return is_empty(call.result) and not episode.environment.is_write(call)
