"""Scoring an OS task, by its answer or by the state that the agent left."""

import re
from collections.abc import Callable, Mapping, Sequence
from itertools import chain
from typing import TypeAlias

from forestep.benchmarks.os.world import Computer, Script
from forestep.core.graph import Step
from forestep.core.task import Task
from forestep.models.session import ModelSession
from forestep.scoring.score import Score
from forestep.scoring.scorers import Scorer
from forestep.search.episode import Episode
from forestep.tools.sandbox.sandbox import Sandbox

Comparison: TypeAlias = Callable[[str, str], bool]
"""Whether an answer matches the expected text. Raising `ValueError` counts as no."""

_POWERS_OF_1024 = {"": 0, "B": 0, "Byte": 0, "K": 1, "M": 2, "G": 3, "T": 4, "P": 5}


def _size_in_bytes(size: str) -> int:
    found = re.fullmatch(r"(\d+)\s*(\w*)", size.strip())
    if not found or found[2] not in _POWERS_OF_1024:
        raise ValueError(size)
    return int(found[1]) << (10 * _POWERS_OF_1024[found[2]])


def _normalise(text: str) -> str:
    return re.sub(r"\r\n?", "\n", text).strip()


COMPARISONS: dict[str, Comparison] = {
    "check/integer-match.py": lambda answer, expected: int(answer) == int(expected),
    "check/string-match.py": lambda answer, expected: _normalise(answer) == _normalise(expected),
    "check/size-match.py": lambda answer, expected: _size_in_bytes(answer) == _size_in_bytes(expected),
    "check/containing.py": lambda answer, expected: _normalise(expected) in _normalise(answer),
    "check/in.py": lambda answer, expected: _normalise(answer) in _normalise(expected),
}
"""What stands in for each of upstream's stock checkers."""


class Checks(Scorer):
    """Scores a task by its checks, which `checks` holds by task id, or else by its expected answer."""

    name = "checks"

    def __init__(self, checks: Mapping[str, Sequence[Script | Comparison]]) -> None:
        self.checks = checks

    def check(self, task: Task) -> None:
        """Accept any task, since checks can stand in for an expected answer."""

    async def score(self, task: Task, episode: Episode, last: Step, judge: ModelSession) -> Score:
        if last.answer is None:
            return Score(0.0)
        answer = last.answer.strip()
        if task.answer is not None:
            return Score(float(answer == task.answer), extracted=answer)
        computer = episode.environment
        assert isinstance(computer, Computer)
        # The step may be from an earlier trial or another branch than the one that ran last.
        calls = chain.from_iterable(step.calls for step in episode.trial(last))
        async with computer.sandbox_after(calls) as sandbox:
            passed = await _passes_all(self.checks[task.id], answer, sandbox)
        reason = None if passed else "A check of the answer or of the machine failed."
        return Score(float(passed), reason, extracted=answer, warning=computer.replay_warning or None)


async def _passes_all(checks: Sequence[Script | Comparison], answer: str, sandbox: Sandbox) -> bool:
    """Run the checks in order, giving each the answer and then the output of those before it."""
    arguments = [answer]
    for check in checks:
        if isinstance(check, Script):
            result = await check.run(sandbox, arguments)
            if result.status != 0:
                return False
            arguments.append(result.output)
        else:
            if not matches(check, *arguments[:2]):
                return False
            arguments.append("")
    return True


def matches(comparison: Comparison, answer: str, expected: str) -> bool:
    try:
        return comparison(answer, expected)
    except ValueError:
        return False
