"""Scoring a database task as AgentBench does."""

import ast
import json
import warnings
from collections.abc import Sequence
from typing import Any

from forestep.benchmarks.db.world import TableState
from forestep.core.graph import Step
from forestep.core.task import Task
from forestep.models.session import ModelSession
from forestep.scoring.score import Score
from forestep.scoring.scorers import Scorer
from forestep.search.episode import Episode

WRITES = ("INSERT", "UPDATE")
"""The types of task that change their table."""


class ValuesOrTable(Scorer):
    """Scores a read by its answer, and a write by the table that it leaves, however the episode ended."""

    name = "db"

    async def score(self, task: Task, episode: Episode, last: Step, judge: ModelSession) -> Score:
        if task.data["type"] in WRITES:
            table = _final_table_hash(episode, last)
            reason = None if table == task.answer else "The table did not end as it should."
            return Score(float(table == task.answer), reason, extracted=table)
        if last.answer is None:
            return Score(0.0)
        return Score(float(same_values(last.answer, json.loads(task.answer or ""))), extracted=last.answer)


def _final_table_hash(episode: Episode, last: Step) -> str | None:
    for step in reversed(episode.graph.path(last)):
        state = episode.state(step)
        if isinstance(state, TableState):
            return state.table
    return None


def same_values(answer: str, expected: Sequence[str]) -> bool:
    """Compare an answer with the expected values: one as a number or exactly, and several as a set."""
    values = _read_values(answer)
    if len(values) == len(expected) == 1:
        try:
            return float(values[0]) == float(expected[0])
        except (ValueError, TypeError, OverflowError):
            return bool(values[0] == expected[0])
    nothing_extra = all(value in expected for value in values)
    nothing_missing = all(value in values for value in expected)
    return nothing_extra and nothing_missing


def _read_values(answer: str) -> list[Any]:
    try:
        with warnings.catch_warnings(action="ignore"):  # Python warns of each backslash that starts no escape.
            values = ast.literal_eval(answer)
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return [answer]
    return values if isinstance(values, list) else [answer]
