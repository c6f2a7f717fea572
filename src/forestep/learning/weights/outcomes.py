"""What `weights:predict` learns beside actions: the outcome of every call that ran, and when a task is done."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from forestep.core.graph import Graph, Step, files_of
from forestep.core.model import Message
from forestep.learning.weights.turns import TrainingTurn, as_policy_would_write, as_sent
from forestep.policy.formats.compact import CompactDialogue
from forestep.policy.predictor import GOAL_CUE, outcome_cue, tuned_prompt, written_outcome


def outcome_turns(dialogue: CompactDialogue, graph: Graph) -> Iterator[TrainingTurn]:
    """Yield a turn for each call of an episode, on any path. What a person refused says nothing of the world."""
    for step in graph:
        if step.kind != "step" or files_of(graph.path(step)):
            continue
        path = as_policy_would_write(dialogue, graph.path(step))
        places = range(len(path) - len(step.calls), len(path))  # There, each call has a step of its own.
        for place in places[:1] if step.ending == "answered" else places:  # Calls after the end do not run.
            (call,) = path[place].calls
            if call.observation is not None and not call.refused and not call.unsure:
                turn = _turn(dialogue, path[:place], outcome_cue(dialogue, call), written_outcome(dialogue, call))
                yield replace(turn, is_surprise=step.as_imagined is False)


def goal_turns(dialogue: CompactDialogue, successful_path: list[Step]) -> Iterator[TrainingTurn]:
    """Yield whether the task was done at each point of a successful path's last turn. It was at the very end."""
    path = as_policy_would_write(dialogue, successful_path)
    if path[-1].kind == "answer":
        path.pop()
    first = max(place for place, step in enumerate(path) if step.kind != "step")
    for place in range(first, len(path)):
        yield _turn(dialogue, path[: place + 1], GOAL_CUE, "yes" if place == len(path) - 1 else "no")


def is_outcome(turn: TrainingTurn) -> bool:
    return turn.cue not in ("", GOAL_CUE)


def shuffle_outcomes(episodes: Sequence[list[TrainingTurn]], seed: int) -> None:
    """Give each action the outcome of another, as a control: the same words, with nothing to learn from them."""
    places = [(turns, place) for turns in episodes for place, turn in enumerate(turns) if is_outcome(turn)]
    outcomes = [turns[place].reply.content.removeprefix(turns[place].cue) for turns, place in places]
    random.Random(seed).shuffle(outcomes)
    for (turns, place), outcome in zip(places, outcomes, strict=True):
        turns[place] = replace(turns[place], reply=Message("assistant", turns[place].cue + outcome))


def _turn(dialogue: CompactDialogue, path: list[Step], cue: str, rest: str) -> TrainingTurn:
    request = as_sent(dialogue, path, partial(tuned_prompt, dialogue, path))
    return TrainingTurn(request, Message("assistant", f"{cue} {rest}"), cue)
