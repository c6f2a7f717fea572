"""From an episode's answer and final environment to a score between 0 and 1."""

import inspect
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from forestep.agent.identity import code_fingerprint
from forestep.core.concurrency import in_thread
from forestep.core.errors import Halt, UsageError
from forestep.core.graph import Step, exchanges, files_of
from forestep.core.hooks import Hook
from forestep.core.model import Message, Request
from forestep.core.prompts import render
from forestep.core.secrets import unmask
from forestep.core.task import Shortfall, Task
from forestep.core.text import sanitize
from forestep.environments.with_tools import EnvironmentWithTools
from forestep.models.session import ModelSession
from forestep.policy import review
from forestep.scoring.matching import MATCHERS, check_expected, declaring_only_field
from forestep.scoring.score import Match, Score, best
from forestep.search.episode import Episode
from forestep.tools.function import Tool
from forestep.tools.signatures import origin_of

_MAX_QUOTED = 100
_NOT_ACCEPTED = Shortfall("answer")


class Scorer(ABC):
    """Scores a finished episode. `judge` is the model that it may ask."""

    name: str
    """What a run knows it by."""
    calls = 0
    """The most calls to the judge for one episode."""
    needs_answer = False
    """Whether it can only score a task that has an expected answer."""
    judges_outcome = True
    """Whether it decides if the task was solved, and so takes the default scorer's place."""

    @property
    def label(self) -> str:
        """The name of its check in reports."""
        return self.name

    def check(self, task: Task) -> None:  # noqa: B027
        """Raise `UsageError` if the task cannot be scored."""

    @abstractmethod
    async def score(self, task: Task, episode: Episode, last: Step, judge: ModelSession) -> Score: ...


class PathScorer(Scorer):
    """A scorer that can work from the chosen path alone, and so from a stored trace."""

    @abstractmethod
    async def score_path(self, task: Task, path: list[Step], judge: ModelSession) -> Score:
        """Score the steps from the task's own to the last."""

    async def score(self, task: Task, episode: Episode, last: Step, judge: ModelSession) -> Score:
        return await self.score_path(task, episode.graph.path(last), judge)


class AnswerScorer(PathScorer):
    """Compares the answer with the expected one. With `has_judge`, a judge decides where the matcher is unsure."""

    needs_answer = True

    def __init__(self, name: str, *, has_judge: bool = False) -> None:
        self.name = name
        self.calls = 1 if has_judge else 0

    def check(self, task: Task) -> None:
        for expected in _right_answers(task):
            check_expected(self._kind(task), expected)

    async def score_path(self, task: Task, path: list[Step], judge: ModelSession) -> Score:
        replies = _replies(task, path)
        if not replies:
            return Score(0.0)
        matches = [await in_thread(self._match, *reply, path[-1].typed) for reply in replies]
        match = best(matches)
        task, answer = replies[matches.index(match)]
        if match.correct:
            return Score(1.0, extracted=match.extracted)
        if not match.unsure or not self.calls:
            kind = "Unsure" if match.unsure else "Wrong answer"
            reason = f'{kind}: answered "{quoted(answer)}", expected "{quoted(task.answer or "")}".'
            return Score(0.0, reason, extracted=match.extracted, unsure=match.unsure, shortfall=_NOT_ACCEPTED)
        judged = await _judged(task, answer, judge)
        if judged.unsure:
            return judged
        return replace(judged, extracted=f"A judge decided: {judged.extracted}")

    def _kind(self, task: Task) -> str:
        return task.scorer if self.name == "auto" and task.scorer else self.name

    def _match(self, task: Task, answer: str, is_typed: bool) -> Match:
        matcher = MATCHERS[self._kind(task)]
        answer = unmask(answer)
        if is_typed:
            answer = declaring_only_field(answer, self._kind(task), task.answer or "")
        return best([matcher(answer, expected, question=task.question) for expected in unmask(_right_answers(task))])


class Judge(PathScorer):
    """Asks a model whether the answer agrees with the expected one."""

    name = "judge"
    calls = 1
    needs_answer = True

    async def score_path(self, task: Task, path: list[Step], judge: ModelSession) -> Score:
        replies = _replies(task, path)
        if not replies:
            return Score(0.0)
        return await _judged(replies[0][0], "\n\n".join(answer for _, answer in reversed(replies)), judge)

    async def score(self, task: Task, episode: Episode, last: Step, judge: ModelSession) -> Score:
        score = await super().score(task, episode, last, judge)
        if score.unsure:
            raise Halt(str(score.extracted), "error", "scorer_failed")
        return score


class Success(PathScorer):
    """Takes the environment's verdict. Where it gives none, the answer is matched against the expected one."""

    name = "environment"

    def __init__(self, *, has_judge: bool = False, is_alone: bool = True) -> None:
        self._is_alone = is_alone
        self._matcher = AnswerScorer("auto", has_judge=has_judge)
        self.calls = self._matcher.calls

    def check(self, task: Task) -> None:
        if task.scorer and task.answer is not None:
            self._matcher.check(task)

    async def score_path(self, task: Task, path: list[Step], judge: ModelSession) -> Score:
        success = path[-1].success
        if success is None and task.answer is not None:
            return await self._matcher.score_path(task, path, judge)
        others_decide = task.has_checks or (not self._is_alone and path[-1].ending == "answered")
        if success is None and others_decide:
            return Score(None)
        if success or path[-1].answer is None:
            return Score(float(bool(success)))
        said = path[-1].feedback or "The task was not achieved."
        return Score(0.0, f"Rejected by the environment: {quoted(said)}", shortfall=_NOT_ACCEPTED)


class Function(PathScorer):
    """Calls the user's function, even for an episode with no answer, since the final state may be what counts."""

    def __init__(self, function: Callable[..., Any]) -> None:
        offered = ("answer", "expected", "question", "task", "steps", "environment", "tools")
        self._hook = Hook(function, "scorer", offered, "scorer_failed")
        self.function = function
        self.name = code_fingerprint(function)
        self.wants = set(self._hook.wants)
        self.needs_answer = "expected" in self.wants
        self.judges_outcome = self.wants - {"question"} not in (set(), {"steps"}, {"steps", "task"})

    @property
    def label(self) -> str:
        """Its function's name, or for one called `score`, its file's."""
        function = origin_of(self.function)
        name = str(getattr(function, "__name__", type(function).__name__))
        if name == "score" and inspect.isfunction(function):
            return Path(function.__code__.co_filename).name
        return name

    @property
    def live_arguments(self) -> list[str]:
        """The arguments that it asks for and that only a running episode can give."""
        return [name for name in ("environment", "tools") if name in self.wants]

    async def score(self, task: Task, episode: Episode, last: Step, judge: ModelSession) -> Score:
        world = await episode.world_after(last) if self.live_arguments else episode.world(last)
        return await self._call(
            task,
            last,
            answer=episode.typed_answer(last),
            steps=episode.graph.path(last)[1:],
            environment=world.world if isinstance(world, EnvironmentWithTools) else world,
            tools={tool.name: tool.function for tool in world.actions or () if isinstance(tool, Tool)},
        )

    async def score_path(self, task: Task, path: list[Step], judge: ModelSession) -> Score:
        """Score a stored path. The function must want neither `environment` nor `tools`."""
        return await self._call(task, path[-1], answer=path[-1].answer, steps=path[1:])

    async def _call(self, task: Task, last: Step, **offered: Any) -> Score:
        if last.answer is None and not self.live_arguments and "steps" not in self.wants:
            return Score(0.0)
        value = await self._hook(expected=task.answer, question=task.question, task=task, **offered)
        score = value if isinstance(value, Score) else Score(value)
        reason = None if score.reason is None else str(score.reason)
        shortfall = _declared_shortfall(reason or "")
        score = replace(score, reason=reason, shortfall=shortfall, extracted=score.extracted or last.answer)
        if isinstance(value, Score) and value.value is None:
            return score
        if score.value is None or not (hasattr(score.value, "__float__") and 0 <= float(score.value) <= 1):
            raise Halt(
                f"The scorer must return a bool or a number from 0 to 1, or a Score of one, not {value!r:.80}.",
                "error",
                "scorer_failed",
            )
        return replace(score, value=float(score.value))


def _declared_shortfall(reason: str) -> Shortfall | None:
    """Read the clauses with which a user's scorer names wrong writes, as `docs/viewer.md` describes them."""
    clauses = dict.fromkeys(re.findall(r"(Missing|Extra) write: ([\w.-]*\w|)", reason))
    if not clauses:
        return Shortfall("state") if "Wrong state: " in reason else None
    missing = tuple(tool for kind, tool in clauses if kind == "Missing")
    extra = tuple(tool for kind, tool in clauses if kind == "Extra")
    return Shortfall("writes", missing, extra)


def _replies(task: Task, path: list[Step]) -> list[tuple[Task, str]]:
    """Return the last answer, and then the earlier ones if a simulated user may have talked on after the right one.

    Each comes with the task, whose question is all that the user had said by then.
    """
    if path[-1].answer is None:
        return []
    (_, first), *later = exchanges(path)
    replies = [(task, first)]
    for message, answer in later:
        task = replace(task, question=f"{task.question}\n{message}")
        replies.insert(0, (task, answer))
    return replies if task.user else replies[:1]


def quoted(text: str) -> str:
    line = " ".join(sanitize(text).split())
    return line if len(line) <= _MAX_QUOTED else f"{line[:_MAX_QUOTED]}..."


def _right_answers(task: Task) -> list[str]:
    return [task.answer or "", *task.alternatives]


async def ask_judge(judge: ModelSession, prompt: str, path: Sequence[Step] = ()) -> tuple[bool | None, str]:
    """Return the judge's verdict, or None if it gives none, and its reason.

    It is shown the files of `path`, and must be able to read those that the user sent.
    """
    asked = Message("user", sanitize(prompt), files=files_of(path))
    needed = tuple(file for step in path for file in step.files)
    request = Request((asked,), "scorer", grammar=review.VERDICT_GRAMMAR, needed_files=needed)
    return review.read_judgement(await judge.generate(request))


async def _judged(task: Task, answer: str, judge: ModelSession) -> Score:
    """Ask the judge whether the answer is right. The score is unsure if its reply holds no verdict."""
    prompt = render(
        "scoring/grade", question=task.question, expected=task.answer, alternatives=task.alternatives, answer=answer
    )
    verdict, reason = await ask_judge(judge, prompt)
    if verdict is None:
        said = " ".join(reason.split())[:200]
        return Score(0.0, extracted=f"The judge gave no verdict. It said: {said}", unsure=True)
    if verdict:
        return Score(1.0, extracted=reason)
    return Score(0.0, f"Judged wrong: {reason}".rstrip(": "), extracted=reason, shortfall=_NOT_ACCEPTED)


NAMES = (*MATCHERS, Judge.name, Success.name)


def as_scorer(scorer: str | Scorer | Callable[..., Any], *, has_judge: bool, is_alone: bool = True) -> Scorer:
    """Return the scorer that a name or a function stands for."""
    if isinstance(scorer, Scorer):
        return scorer
    if not isinstance(scorer, str):
        return Function(scorer)
    if scorer in MATCHERS:
        return AnswerScorer(scorer, has_judge=has_judge)
    if scorer == Judge.name:
        return Judge()
    if scorer == Success.name:
        return Success(has_judge=has_judge, is_alone=is_alone)
    raise UsageError(f"There is no scorer called {scorer}. Choose from {', '.join(NAMES)}, or give a .py file.")
