"""A policy's conversation with the model, in the parts that text and native tool calls share."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import replace

from forestep.core.errors import Unusable
from forestep.core.graph import Step
from forestep.core.model import Message, Reply, Request
from forestep.core.text import shorten
from forestep.policy.policies import Policy
from forestep.policy.setup import PromptSetup
from forestep.policy.truncation import Truncation
from forestep.prompts import render


class Dialogue(ABC):
    def __init__(self, policy: Policy, setup: PromptSetup) -> None:
        self.policy = policy
        self.setup = setup
        self._turns: dict[tuple[Step, bool], tuple[Message, ...]] = {}

    @abstractmethod
    def request(self, path: list[Step], truncation: Truncation) -> Request:
        """Ask for the step that follows `path`."""

    @abstractmethod
    def _read(self, reply: Reply) -> Step:
        """Raises `Unusable`."""

    @abstractmethod
    def _turn(self, step: Step, *, with_predictions: bool) -> Iterator[Message]:
        """A step or an answer as the model wrote it, and then what came back."""

    def read(self, reply: Reply, parent: Step) -> Step:
        """The step that a reply asks for, or a `rejected` one that says what was wrong."""
        try:
            step = self._read(reply)
            if step.answer is not None and not self.setup.takes_answer:
                raise Unusable("The task is not finished yet. Take an action.")
            if step.answer is not None and self.setup.output:
                self.setup.output.parse(step.answer)
        except Unusable as problem:
            written = "\n".join([reply.text, *(f"{call.name}({call.arguments})" for call in reply.calls)])
            return Step("rejected", text=written.strip(), notice=str(problem))
        if not self.policy.predicts:
            step.predictions = []
        if not parent.predictions or (step.verdict or 0) > len(parent.predictions):
            step.verdict = None
        return step

    def _history(self, path: list[Step], truncation: Truncation) -> Iterator[Message]:
        shown = truncation.apply(path)
        turns = self._turns if shown is path else {}  # A step on a path never changes, but shortened copies do.
        age = sum(step.kind == "step" for step in shown)
        for step in shown:
            if step.kind == "task":
                yield Message("user", f"Question: {step.text}")
            elif step.kind in ("reflection", "critique"):
                yield Message("user", render(f"after_{step.kind}", step=step))
            elif step.kind == "rejected" and not step.calls:
                yield Message("assistant", shorten(step.text, 2000) or "(empty)")
                yield Message("user", f"That reply could not be used. {step.notice}")
            else:
                key = (step, self.policy.shows_predictions(age))
                if key not in turns:
                    turns[key] = tuple(self._turn(step, with_predictions=key[1]))
                yield from turns[key]
                age -= step.kind == "step"
                if step.notice and step.kind != "rejected":
                    yield Message("user", step.notice)


def alternating(messages: Iterable[Message]) -> tuple[Message, ...]:
    """Join neighbouring user messages, which many chat templates refuse."""
    joined: list[Message] = []
    for message in messages:
        if joined and message.role == joined[-1].role == "user":
            joined[-1] = replace(message, content=f"{joined[-1].content}\n\n{message.content}")
        else:
            joined.append(message)
    return tuple(joined)
