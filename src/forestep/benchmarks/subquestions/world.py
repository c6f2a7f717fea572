"""A maths problem as a world, as in RAP: an action is a sub-question, and the model's own answer is what comes back."""

import copy
import re
from collections.abc import Mapping, Sequence
from typing import Self

from pydantic import PositiveInt

from forestep.core.concurrency import gather
from forestep.core.environment import Environment, Observation
from forestep.core.graph import Call
from forestep.core.model import Message, Request
from forestep.core.prompts import render
from forestep.core.task import Task
from forestep.core.thinking import after_thinking
from forestep.policy.answers.voting import canonical, stated_answer

CLOSING = "Now we can answer the question:"

_TEMPERATURE = 0.8
_BATCH_SIZE = 2
_SENTENCE_END = re.compile(r"(?<=[.?!])\s+(?=[A-Z])")


class Reasoning(Environment):
    """A maths problem solved by sub-questions. A step's reward is the share of samples that gave its answer.

    Args:
        samples: The most answers drawn for one sub-question. With 1 it is answered greedily.
    """

    default_evaluator = "usefulness"
    instructions = render("benchmarks/subquestions/instructions", closing=CLOSING)
    cot_instructions = ""
    takes_answer = False
    knows_success = False

    def __init__(
        self, task: Task, examples: Sequence[str], solutions: Sequence[str], *, samples: PositiveInt = 8
    ) -> None:
        super().__init__(task)
        self.examples = examples
        self.cot_examples = solutions
        self.most_calls = samples
        self.closing_action = closing_question(task.question)
        self._solved: tuple[tuple[str, str], ...] = ()

    async def reset(self) -> Observation:
        self._solved = ()
        return Observation("")

    async def step(self, action: Call) -> Observation:
        question = str(action)
        text, confidence = await self._answer(question)
        self._solved += ((question, text),)
        if "now we can answer" in question.lower():
            return Observation(text, done=True, reward=confidence, answer=stated_answer(text) or text)
        return Observation(text, reward=confidence)

    async def fork(self) -> Self:
        return copy.copy(self)

    async def _answer(self, question: str) -> tuple[str, float]:
        """Draw answers, a few at a time, until a sole leader has half of them."""
        request = self._request(question)
        texts: list[str] = []
        candidates: dict[str, list[str]] = {}  # The texts that state each answer.
        while len(texts) < self.most_calls and not _has_clear_leader(candidates, len(texts)):
            batch_size = min(_BATCH_SIZE, self.most_calls - len(texts))
            for reply in await gather(self.ask(request) for _ in range(batch_size)):
                text = after_thinking(reply.text).strip()
                texts.append(text)
                answer = _canonical_answer(text)
                if answer:
                    candidates.setdefault(answer, []).append(text)
        if not candidates:
            return texts[0] or "No answer was found.", 0.0
        agreeing = max(candidates.values(), key=len)
        return agreeing[0], len(agreeing) / len(texts)

    def _request(self, question: str) -> Request:
        messages = [Message("system", render("benchmarks/subquestions/subanswer"))]
        for example in self.examples:
            messages += _turns(*worked_steps(example))
        messages += _turns(self.task.question, [*self._solved, (question, "")])
        messages.pop()  # The empty answer, which the model is to write.
        temperature = _TEMPERATURE if self.most_calls > 1 else 0.0
        return Request(tuple(messages), "world", stop=("\nQuestion",), temperature=temperature, max_tokens=128)


def closing_question(problem: str) -> str:
    """Return the sub-question that ends an episode, which repeats the problem's last sentence."""
    return f"{CLOSING} {_SENTENCE_END.split(problem.strip())[-1]}"


def worked_steps(example: str) -> tuple[str, list[tuple[str, str]]]:
    """Return a transcript's problem, and its sub-questions with their answers."""
    problem = _lines_labelled("Question", example)[0]
    questions = _lines_labelled("Action", example)
    answers = _lines_labelled("Observation", example)
    return problem, list(zip(questions, answers, strict=True))


def _lines_labelled(label: str, transcript: str) -> list[str]:
    return re.findall(rf"^{label}: (.*)", transcript, re.MULTILINE)


def _canonical_answer(text: str) -> str | None:
    answer = stated_answer(text)
    return canonical(answer) if answer else None


def _has_clear_leader(candidates: Mapping[str, Sequence[str]], drawn: int) -> bool:
    """Tell whether one answer is ahead of every other, and has at least half of the samples drawn."""
    votes = [len(texts) for texts in candidates.values()]
    most = max(votes, default=0)
    return votes.count(most) == 1 and 2 * most >= drawn


def _turns(problem: str, solved: Sequence[tuple[str, str]]) -> list[Message]:
    messages: list[Message] = []
    for question, answer in solved:
        opening = "" if messages else f"Problem: {problem}\n"
        messages += [Message("user", f"{opening}Question: {question}"), Message("assistant", answer)]
    return messages
