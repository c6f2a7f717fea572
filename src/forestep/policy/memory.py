"""The agent's own successful episodes, kept as worked examples, and the choice among them for a new task."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from pydantic import BaseModel, PositiveInt, TypeAdapter, ValidationError

from forestep.core.errors import UsageError, explain
from forestep.core.graph import Call, Step
from forestep.core.secrets import without_tags
from forestep.core.text import digest
from forestep.policy.similarity import most_similar_first, words

FORMAT = 1
_BYTES_PER_TOKEN = 3
_TOKENS_PER_STEP = 12
"""For the labels, and the marks that a chat template puts around each message."""


def asked_in(steps: Sequence[Step]) -> str:
    """The task, or in a conversation all that the user has said."""
    return "\n".join(step.text for step in steps if step.kind == "task")


@dataclass(frozen=True)
class Example:
    steps: list[Step]
    """The task, then steps and answers. A conversation has a task for each of the user's messages."""

    def __post_init__(self) -> None:
        kinds = [step.kind for step in self.steps]
        if len(kinds) < 2 or kinds[0] != "task" or not set(kinds) <= {"task", "step", "answer"}:
            raise ValueError("an example must be a task, followed by steps and answers")

    @cached_property
    def question(self) -> str:
        return asked_in(self.steps)

    @cached_property
    def calls(self) -> list[Call]:
        return [call for step in self.steps for call in step.calls]

    @cached_property
    def tokens(self) -> int:
        """An estimate from its length, which is the same for every model."""
        texts = []
        for step in self.steps:
            texts += [step.text, step.thought, step.answer or "", *map(str, step.predictions)]
        for call in self.calls:
            texts += [str(call), call.result]
        return len("".join(texts).encode()) // _BYTES_PER_TOKEN + _TOKENS_PER_STEP * len(self.steps)

    @cached_property
    def approach(self) -> frozenset[str]:
        """The words that its actions add to the question's. Examples that differ only in their values share them."""
        actions = " ".join(map(str, self.calls))
        return frozenset(words(actions)) - frozenset(words(self.question))


@dataclass(frozen=True, kw_only=True)
class Memory:
    format: int
    most_examples: PositiveInt
    most_tokens: PositiveInt
    """With `most_examples`, the limits of what one task is shown."""
    privileges: list[str] = field(default_factory=list)
    """What its episodes were told that a shipped agent would not know."""
    examples: list[Example]

    @classmethod
    def load(cls, file: Path) -> "Memory":
        try:
            stored = file.read_text(encoding="utf-8-sig")
            if _Header.model_validate_json(stored).format > FORMAT:
                raise UsageError(f"The memory {file} was written by a newer Forestep. Upgrade to read it.")
            return _STORED.validate_json(stored)
        except OSError as error:
            raise UsageError(f"Cannot read the memory {file}: {error.strerror}.") from None
        except (ValidationError, UnicodeDecodeError) as error:
            raise UsageError(
                f"{file} is damaged, or is not a memory ({explain(error)}). "
                "It must be the UTF-8 JSON file that forestep improve writes."
            ) from None

    def save(self, file: Path) -> None:
        text = _STORED.dump_json(self, indent=1, exclude_defaults=True).decode()
        file.write_text(without_tags(text) + "\n", encoding="utf-8")  # A model that copied a tag would pass on the key.

    @cached_property
    def digest(self) -> str:
        return digest(_STORED.dump_python(self, mode="json", exclude_defaults=True))

    def narrowed(self, is_usable: Callable[[Example], bool]) -> "Memory | None":
        """Only the usable examples that fit the budget. `None` if there are none."""
        kept = [example for example in self.examples if example.tokens <= self.most_tokens and is_usable(example)]
        return replace(self, examples=kept) if kept else None

    def recall(self, question: str) -> list[Example]:
        """The examples to show for a question. The most similar comes last, where a model heeds it most.

        A task is never shown its own solution, which would flatter an evaluation and be copied after the data changed.
        """
        ranking = most_similar_first(question, tuple(example.question for example in self.examples))
        others = [self.examples[index] for index in ranking if self.examples[index].question != question]
        recalled = []
        room = self.most_tokens
        for example in _new_approaches_first(others):
            if example.tokens <= room:
                recalled.append(example)
                room -= example.tokens
            if len(recalled) == self.most_examples:
                break
        return recalled[::-1]


def _new_approaches_first(examples: list[Example]) -> list[Example]:
    """Task sets are full of near copies, and a second one teaches nothing."""
    seen = set()
    firsts = []
    others = []
    for example in examples:
        if example.approach in seen:
            others.append(example)
        else:
            firsts.append(example)
        seen.add(example.approach)
    return firsts + others


class _Header(BaseModel):
    format: PositiveInt


_STORED = TypeAdapter(Memory)
