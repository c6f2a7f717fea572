"""From an episode's answer and final environment to a score between 0 and 1."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from forestep.agent.fingerprints import code_fingerprint
from forestep.core.concurrency import in_thread
from forestep.core.errors import Halt, UsageError
from forestep.core.graph import Step
from forestep.core.hooks import Hook
from forestep.core.model import Message, Request
from forestep.core.task import Task
from forestep.episode import Episode
from forestep.models.session import ModelSession
from forestep.policy import review
from forestep.prompts import render
from forestep.scoring.matching import MATCHERS, check_expected
from forestep.tools.function import Tool


@dataclass(frozen=True, slots=True)
class Score:
    value: float | None
    """`None` leaves the episode out of the score."""
    extracted: str | None = None
    """The part of the answer that was compared, or a judge's reason."""
    warning: str | None = None
    unsure: bool = False
    """The scorer could not tell, and no judge decided. The value is then 0."""


class Scorer(ABC):
    name: str
    calls = 0
    """The most calls to the judge for one episode."""

    def check(self, task: Task) -> None:
        """Raise `UsageError` if the task cannot be scored."""
        if task.answer is None:
            raise UsageError(
                "it has no expected answer. Fill it in, name its column with --answer-column, or give --scorer FILE.py"
            )

    @abstractmethod
    async def score(self, task: Task, episode: Episode, last: Step, judge: ModelSession) -> Score: ...


class Matcher(Scorer):
    def __init__(self, name: str) -> None:
        self.name = name

    def check(self, task: Task) -> None:
        super().check(task)
        check_expected(self.name, task.answer or "")

    async def score(self, task: Task, episode: Episode, last: Step, judge: ModelSession) -> Score:
        if last.answer is None:
            return Score(0.0)
        match = await in_thread(MATCHERS[self.name], last.answer, task.answer, question=task.question)
        return Score(float(match.correct), match.extracted)


class Judge(Scorer):
    name = "judge"
    calls = 1

    async def score(self, task: Task, episode: Episode, last: Step, judge: ModelSession) -> Score:
        if last.answer is None:
            return Score(0.0)
        prompt = render("grade", question=task.question, expected=task.answer, answer=last.answer)
        reply = await judge.generate(Request((Message("user", prompt),), "scorer", grammar=review.VERDICT_GRAMMAR))
        verdict, reason = review.read_judgement(reply)
        if verdict is None:
            raise Halt(f"The judge gave no verdict. It said: {' '.join(reason.split())[:200]}", "error")
        return Score(float(verdict), reason)


class Success(Scorer):
    """The environment's own word. Where it has none, the answer is matched against the expected one."""

    name = "environment"

    def check(self, task: Task) -> None:
        pass

    async def score(self, task: Task, episode: Episode, last: Step, judge: ModelSession) -> Score:
        if last.success is None and task.answer is not None:
            return await Matcher("auto").score(task, episode, last, judge)
        return Score(float(bool(last.success)))


class Function(Scorer):
    """The user's own. It also sees episodes that gave no answer, since the final state may be what counts."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._hook = Hook(
            function, "scorer", ("answer", "expected", "question", "task", "steps", "environment", "tools")
        )
        self.name = code_fingerprint(function)

    def check(self, task: Task) -> None:
        if "expected" in self._hook.wants:
            super().check(task)

    async def score(self, task: Task, episode: Episode, last: Step, judge: ModelSession) -> Score:
        if last.answer is None and not {"environment", "tools", "steps"} & set(self._hook.wants):
            return Score(0.0)
        world = episode.world(last)
        value = await self._hook(
            answer=episode.typed_answer(last),
            expected=task.answer,
            question=task.question,
            task=task,
            steps=episode.graph.path(last)[episode.root.id + 1 :],
            environment=world,
            tools={tool.name: tool.function for tool in world.actions or () if isinstance(tool, Tool)},
        )
        if not (hasattr(value, "__float__") and 0 <= float(value) <= 1):
            raise Halt(f"The scorer must return a bool or a number from 0 to 1, not {value!r:.80}.", "error")
        return Score(float(value), last.answer)


def choose_scorer(
    scorer: str | Scorer | Callable[..., Any], tasks: Sequence[Task], *, has_judge: bool = False
) -> Scorer:
    """`has_judge` says that the user named a judge model."""
    chosen = _as_scorer(scorer)
    if has_judge and not chosen.calls:
        raise UsageError("A judge model is only used with --scorer judge.")
    for task in tasks:
        try:
            chosen.check(task)
        except UsageError as error:
            raise UsageError(f"Task {task.id} cannot be scored: {str(error).rstrip('.')}.") from None
    return chosen


def _as_scorer(scorer: str | Scorer | Callable[..., Any]) -> Scorer:
    if isinstance(scorer, Scorer):
        return scorer
    if not isinstance(scorer, str):
        return Function(scorer)
    named: dict[str, Scorer] = {name: Matcher(name) for name in MATCHERS}
    named |= {"judge": Judge(), "environment": Success()}
    if scorer not in named:
        raise UsageError(f"There is no scorer called {scorer}. Choose from {', '.join(named)}, or give a .py file.")
    return named[scorer]
