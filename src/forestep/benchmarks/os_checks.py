"""Scoring an OS task, by its answer or by the state that the agent left."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import TypeAlias

from forestep.core.graph import Step
from forestep.core.task import Task
from forestep.environments.computer import REPLAY_DIFFERED, Computer, Script, commands_of
from forestep.episode import Episode
from forestep.models.session import ModelSession
from forestep.scoring.scorers import Score, Scorer
from forestep.tools.sandbox.sandbox import Sandbox

Comparison: TypeAlias = Callable[[str, str], bool]
"""Of the answer and the expected text. One that raises `ValueError` has failed."""

_POWERS = {"": 0, "B": 0, "Byte": 0, "K": 1, "M": 2, "G": 3, "T": 4, "P": 5}


def _bytes(size: str) -> int:
    found = re.fullmatch(r"(\d+)\s*(\w*)", size.strip())
    if not found or found[2] not in _POWERS:
        raise ValueError(size)
    return int(found[1]) << 10 * _POWERS[found[2]]


def _plain(text: str) -> str:
    return re.sub(r"\r\n?", "\n", text).strip()


COMPARISONS: dict[str, Comparison] = {
    "check/integer-match.py": lambda answer, expected: int(answer) == int(expected),
    "check/string-match.py": lambda answer, expected: _plain(answer) == _plain(expected),
    "check/size-match.py": lambda answer, expected: _bytes(answer) == _bytes(expected),
    "check/containing.py": lambda answer, expected: _plain(expected) in _plain(answer),
    "check/in.py": lambda answer, expected: _plain(answer) in _plain(expected),
}
"""What stands in for each of upstream's stock checkers."""


class Checks(Scorer):
    """`checks` go by task. A task that has none has an expected answer."""

    name = "checks"

    def __init__(self, checks: Mapping[str, Sequence[Script | Comparison]]) -> None:
        self.checks = checks

    def check(self, task: Task) -> None:
        pass

    async def score(self, task: Task, episode: Episode, last: Step, judge: ModelSession) -> Score:
        if last.answer is None:
            return Score(0.0)
        answer = last.answer.strip()
        if task.answer is not None:
            return Score(float(answer == task.answer), answer)
        assert isinstance(episode.environment, Computer)
        machine = episode.environment.machine
        # The step may be from an earlier trial or another branch than the one that ran last.
        commands = commands_of(call for step in episode.trial(last) for call in step.calls)
        async with machine.after(commands) as sandbox:
            passed = await _pass(self.checks[task.id], answer, sandbox)
        return Score(float(passed), answer, REPLAY_DIFFERED if machine.replay_differed else None)


async def _pass(checks: Sequence[Script | Comparison], answer: str, sandbox: Sandbox) -> bool:
    """Each check is given the answer, then the output of those before it."""
    arguments = [answer]
    for check in checks:
        if isinstance(check, Script):
            ran = await check.run(sandbox, arguments)
            passed, output = ran.status == 0, ran.output
        else:
            passed, output = _agree(check, *arguments[:2]), ""
        if not passed:
            return False
        arguments.append(output)
    return True


def _agree(comparison: Comparison, answer: str, expected: str) -> bool:
    try:
        return comparison(answer, expected)
    except ValueError:
        return False
