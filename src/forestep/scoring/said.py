"""Checking what the agent said against a task's `must_say` and `assertions`."""

import re
import unicodedata

from forestep.core.errors import Halt
from forestep.core.graph import Step, exchanges, turns_of
from forestep.core.prompts import render
from forestep.core.secrets import unmask
from forestep.core.task import Shortfall, Task
from forestep.models.session import ModelSession
from forestep.scoring.score import NO_REPLY, Score
from forestep.scoring.scorers import PathScorer, ask_judge, quoted

_THOUSANDS = re.compile(r"(?<![\d.,])\d{1,3}(,\d{3})+(?!,?\d)")
_DECIMAL = re.compile(r"(?<![\w.])\d+\.\d+(?!\.?\d)")
_PLAIN_MARKS = str.maketrans("\u2018\u2019\u201c\u201d\u2010", "''\"\"-", "*`")


class MustSay(PathScorer):
    """Passes if each of the task's texts is in some reply."""

    name = "must_say"

    async def score_path(self, task: Task, path: list[Step], judge: ModelSession) -> Score:
        if path[-1].ending != "answered":
            return NO_REPLY
        replies = [unmask(answer) for _, answer in exchanges(path)]
        missing = [text for text in task.must_say or () if not any(holds(reply, unmask(text)) for reply in replies)]
        if not missing:
            return Score(1.0)
        reason = " ".join(f'Never said: "{quoted(text)}".' for text in missing)
        return Score(0.0, reason, shortfall=Shortfall("must_say"))


class Assertions(PathScorer):
    """Passes if the judge finds each of the task's statements true of the conversation."""

    name = "assertions"

    async def score_path(self, task: Task, path: list[Step], judge: ModelSession) -> Score:
        if path[-1].ending != "answered":
            return NO_REPLY
        events = _events(path)
        reasons = []
        for statement in task.assertions or ():
            prompt = render("scoring/assertion", events=events, statement=statement)
            verdict, reason = await ask_judge(judge, prompt, path)
            if verdict is None:
                raise Halt(f"The judge gave no verdict. It said: {quoted(reason)}", "error", "scorer_failed")
            if not verdict:
                reasons.append(f'Judged untrue: "{quoted(statement)}" {reason}'.rstrip())
        if not reasons:
            return Score(1.0)
        return Score(0.0, " ".join(reasons), shortfall=Shortfall("assertions"))


def holds(reply: str, text: str) -> bool:
    """Whether a reply has the text, from the start of a word on. A number must be whole: 110 does not hold 10."""
    wanted = _plain(text) or text
    pattern = re.escape(wanted)
    if wanted[0].isdigit():
        pattern = rf"(?<![a-z\d])(?<!\d[.,]){pattern}"
    elif wanted[0].isascii() and wanted[0].isalpha():
        pattern = rf"(?<![a-z]){pattern}"
    if wanted[-1].isdigit():
        pattern += r"(?![.,]?\d)"
    return bool(re.search(pattern, _plain(reply)))


def _plain(text: str) -> str:
    """Remove differences of case, spacing, emphasis and quotes, and write `1,200.50` as `1200.5`."""
    text = unicodedata.normalize("NFKC", text).casefold().translate(_PLAIN_MARKS)
    text = _THOUSANDS.sub(lambda number: number[0].replace(",", ""), text)
    text = _DECIMAL.sub(lambda number: number[0].rstrip("0").rstrip("."), text)
    return " ".join(text.split())


def _events(path: list[Step]) -> list[dict[str, str]]:
    """Return what was said and called, in order, without the agent's thoughts and drafts."""
    events = []
    for turn in turns_of(path):
        calls = [call for step in turn for call in step.calls if call.observation is not None]
        events.append({"user": turn[0].text_with_files})
        events += [{"agent's call": str(call), "result": call.result} for call in calls]
        if turn[-1].answer is not None:
            events.append({"agent": turn[-1].answer})
    return events
