"""What all formats share: the history of a path, rejected replies, and worked examples."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator

from forestep.core.errors import Unusable
from forestep.core.graph import Step
from forestep.core.model import Message, Reply, Request
from forestep.core.prompts import render
from forestep.core.text import sanitize, shorten
from forestep.policy.memory import LearnedExample, asked_in
from forestep.policy.parsing.sections import split_sections
from forestep.policy.policies import Policy
from forestep.policy.rereading import has_hidden_text
from forestep.policy.setup import PromptSetup
from forestep.policy.truncation import Truncation

_MessageCache = dict[tuple[Step, bool], tuple[Message, ...]]
"""A step's messages, by the step and by whether its predictions are shown."""

QUESTION = "Question: "
"""The label of a task that an environment sets, and of the first message of a worked example."""
_MAX_REJECTED_CHARACTERS = 2000


class Dialogue(ABC):
    """One format: how a path is written as a request, and how a reply is read as a step."""

    def __init__(self, policy: Policy, setup: PromptSetup) -> None:
        self.policy = policy
        self.setup = setup
        self.with_reader: Dialogue | None = None
        """The same dialogue with `read_result` among its tools, where the model could call that."""
        self._message_cache: _MessageCache = {}
        self._recalled: dict[str, list[LearnedExample]] = {}

    def for_path(self, path: list[Step], limit: int | None = None) -> "Dialogue":
        """Return the dialogue for a prompt that cuts results to `limit`. After a cut, it offers `read_result`."""
        return self.with_reader if self.with_reader and has_hidden_text(path, limit) else self

    @abstractmethod
    def request(self, path: list[Step], truncation: Truncation) -> Request:
        """Ask for the step that follows `path`."""

    @abstractmethod
    def _read(self, reply: Reply) -> Step:
        """Parse a reply into a step, or raise `Unusable`."""

    @abstractmethod
    def step_messages(self, step: Step, *, with_predictions: bool) -> Iterator[Message]:
        """Yield a step or an answer as the model wrote it, and then what came back."""

    def as_reply(self, step: Step) -> Message:
        """Return a step as the reply that the prompt asks for, for a model to learn."""
        return next(self.step_messages(step, with_predictions=self.policy.predicts))

    def read_partial(self, reply: Reply) -> Step | None:
        """Return the answer so far if an unfinished reply is giving one. In doubt, return None."""
        return None

    def read(self, reply: Reply, parent: Step) -> Step:
        """Return the step that a reply asks for, or a `rejected` one that says what was wrong."""
        try:
            if reply.fault:
                raise Unusable(f"The service could not read it ({reply.fault}). Write it again, correctly.")
            step = self._read(reply)
            if step.answer is not None:
                self._check_answer(step.answer)
        except Unusable as problem:
            return Step("rejected", text=_as_written(reply), notice=sanitize(str(problem)))
        self.policy.on_step_read(step, parent)
        return step

    def _check_answer(self, answer: str) -> None:
        if not self.setup.takes_answer:
            raise Unusable("The task is not finished yet. Take an action.")
        if self.setup.output:
            self.setup.output.parse(answer)

    def _recall(self, path: list[Step]) -> list[LearnedExample]:
        """Return the learned examples for this path. They change only when the user says something more."""
        if self.setup.memory is None:
            return []
        question = asked_in(path)
        if question not in self._recalled:
            self._recalled[question] = self.setup.memory.recall(question)
        return self._recalled[question]

    @property
    def _user_label(self) -> str:
        return user_label(self.setup)

    def _history(self, path: list[Step], truncation: Truncation, *, after_examples: bool = False) -> Iterator[Message]:
        """Yield a path as messages. `after_examples`, it opens as they do, to show a small model where they end."""
        shown = truncation.apply(path)
        # A step on a path never changes, so its messages are cached. Shortened steps are new copies each time.
        cache = {} if truncation.results else self._message_cache
        age = len([step for step in shown if step.kind == "step"])  # It counts down to 1 at the newest step.
        for step in shown:
            if step.kind == "task":
                label = QUESTION if after_examples and step.parent is None else self._user_label
                yield Message("user", label + step.text, files=step.files)
            elif step.kind == "summary":
                yield Message("user", step.text)
            elif step.kind in ("reflection", "critique"):
                yield Message("user", render(f"policy/formats/prompts/after_{step.kind}", step=step))
            elif step.kind == "rejected" and not step.calls:
                yield Message("assistant", shorten(step.text, _MAX_REJECTED_CHARACTERS) or "(empty)", raw=step.raw)
                yield Message("user", f"That reply could not be used. {step.notice}")
            else:
                with_predictions = self.policy.shows_predictions(age)
                key = (step, with_predictions)
                if key not in cache:
                    cache[key] = tuple(self.step_messages(step, with_predictions=with_predictions))
                yield from cache[key]
                if step.notice and step.kind != "rejected":
                    yield Message("user", step.notice)
                if step.kind == "step":
                    age -= 1


def user_label(setup: PromptSetup) -> str:
    """Return what goes before a user's words in text. Beside tools they need a label, or could pass for a result."""
    if not setup.conversational:
        return QUESTION
    return "User: " if setup.tools else ""


def _as_written(reply: Reply) -> str:
    """Join a reply's text and its native calls into one text."""
    lines = [reply.text]
    for call in reply.calls:
        lines.append(f"{call.name}({call.arguments})")
    return "\n".join(lines).strip()


def alternating(messages: Iterable[Message]) -> tuple[Message, ...]:
    """Join neighbouring user messages, which many chat templates refuse."""
    joined: list[Message] = []
    for message in messages:
        if joined and message.role == joined[-1].role == "user":
            last = joined.pop()
            joined.append(Message("user", f"{last.content}\n\n{message.content}", files=last.files + message.files))
        else:
            joined.append(message)
    return tuple(joined)


def is_transcript(example: str) -> bool:
    """Say whether an example is a whole episode. Those are written once, in full, and trimmed for each policy."""
    return example.lstrip().startswith("Question:")


def as_turns(transcript: str, policy: Policy) -> tuple[Message, ...]:
    """Split a transcript into chat messages, without the sections that the policy does not write."""
    return _turns(transcript, _unwanted_labels(policy))


@functools.lru_cache(maxsize=256)  # Every episode shows the same examples.
def _turns(transcript: str, unwanted: tuple[str, ...]) -> tuple[Message, ...]:
    messages = []
    reply: list[str] = []
    for label, text in _labelled_sections(transcript.strip()):
        if label in ("question", "observation"):
            if reply:
                messages.append(Message("assistant", "\n".join(reply)))
            reply = []
            messages.append(Message("user", text))
        elif label not in unwanted:
            reply.append(text)
    if reply:
        messages.append(Message("assistant", "\n".join(reply)))
    return tuple(messages)


def as_note(example: str, policy: Policy) -> str:
    """Return an example as text for the instructions. A transcript is trimmed to the policy, as in `as_turns`."""
    if not is_transcript(example) or not _unwanted_labels(policy):
        return example
    return "\n".join(message.content for message in as_turns(example, policy))


def _unwanted_labels(policy: Policy) -> tuple[str, ...]:
    labels = []
    if not policy.thinks:
        labels.append("thought")
    if not policy.predicts:
        labels += ["matched", "predictions"]
    return tuple(labels)


def _labelled_sections(transcript: str) -> Iterator[tuple[str, str]]:
    """Yield each section's label, and its text as written, label included."""
    labelled = split_sections(transcript)[1:]  # The first is whatever comes before any label.
    ends = [section.start for section in labelled[1:]]
    ends.append(len(transcript))
    for section, end in zip(labelled, ends, strict=True):
        yield section.label, transcript[section.start : end].strip()
