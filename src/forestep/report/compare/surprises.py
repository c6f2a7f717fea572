"""How often a strategy's own predictions failed, counted from its traces. No judge is asked."""

from collections.abc import Iterable
from dataclasses import dataclass

from forestep.runs.reader import RunReader
from forestep.runs.records import Outcome


@dataclass(frozen=True)
class Surprises:
    label: str
    checked_steps: int
    """Steps whose predictions the next reply gave a verdict on."""
    surprises: int
    surprised_episodes: int
    """Those with a surprise, among the episodes that have a score and no error."""
    recovered_episodes: int
    """Those of them that were solved all the same."""


def count_surprises(label: str, reader: RunReader, outcomes: Iterable[Outcome]) -> Surprises:
    matched_steps = 0
    surprising_steps = 0
    surprised_episodes = 0
    recovered_episodes = 0
    for outcome in outcomes:
        graph, _ = reader.trace(outcome.id)
        surprises = sum(step.surprise for step in graph)
        surprising_steps += surprises
        matched_steps += sum(step.matched_prediction is not None for step in graph)
        if surprises and outcome.score is not None and not outcome.is_error:
            surprised_episodes += 1
            if outcome.score == 1:
                recovered_episodes += 1
    checked_steps = matched_steps + surprising_steps
    return Surprises(label, checked_steps, surprising_steps, surprised_episodes, recovered_episodes)
