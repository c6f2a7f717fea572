"""The agent's own successful episodes, kept as worked examples, and the choice among them for a new task."""

import functools
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

from pydantic import BaseModel, PositiveInt, TypeAdapter, ValidationError

from forestep.core.errors import UsageError, explain
from forestep.core.graph import Call, Step
from forestep.core.personal import details_hider, rewritten, texts_of
from forestep.core.secrets import without_tags
from forestep.core.text import UNSPACED, digest

FORMAT = 1
_BYTES_PER_TOKEN = 3
_TOKENS_PER_STEP = 12
"""The tokens that a step's labels take, with the marks that a chat template puts around each message."""
_WORD = re.compile(rf"[{UNSPACED}]|[^\W{UNSPACED}]+")


def asked_in(steps: Sequence[Step]) -> str:
    """Return the task, or in a conversation all that the user has said."""
    return "\n".join(step.text for step in steps if step.kind == "task")


@dataclass(frozen=True)
class LearnedExample:
    """One successful episode, shown to the model as a worked example."""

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
        """Its tokens, estimated from its length so that the figure is the same for every model."""
        return len("".join(texts_of(self.steps)).encode()) // _BYTES_PER_TOKEN + _TOKENS_PER_STEP * len(self.steps)

    @cached_property
    def approach(self) -> frozenset[str]:
        """The words that its actions add to the question's. Examples that differ only in their values share them."""
        actions = " ".join(map(str, self.calls))
        return frozenset(_words(actions)) - frozenset(_words(self.question))

    def without_details(self) -> "LearnedExample":
        """Return it with placeholders for contact and payment details."""
        hide = details_hider(texts_of(self.steps))
        return LearnedExample([rewritten(step, hide) for step in self.steps])


@dataclass(frozen=True, kw_only=True)
class Memory:
    """The learned examples that `forestep improve` stores, with the limits on showing them."""

    format: int
    most_examples: PositiveInt
    most_tokens: PositiveInt
    """The most tokens of examples that one task is shown."""
    privileges: list[str] = field(default_factory=list)
    """What its episodes were told that a shipped agent would not know."""
    examples: list[LearnedExample]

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

    def narrowed(self, is_usable: Callable[[LearnedExample], bool]) -> "Memory | None":
        """Return a memory of the usable examples that fit the budget, or None if there are none."""
        kept = [example for example in self.examples if example.tokens <= self.most_tokens and is_usable(example)]
        return replace(self, examples=kept) if kept else None

    def recall(self, question: str) -> list[LearnedExample]:
        """Choose the examples to show for a question. The most similar comes last, where a model heeds it most.

        A task is never shown its own solution, which would flatter an evaluation and be copied after the data changed.
        """
        ranking = _most_similar_first(question, tuple(example.question for example in self.examples))
        others = [self.examples[index] for index in ranking if self.examples[index].question != question]
        recalled = []
        room = self.most_tokens
        for example in _new_approaches_first(others):
            if example.tokens <= room:
                recalled.append(example.without_details())  # An older or an edited file may hold some.
                room -= example.tokens
            if len(recalled) == self.most_examples:
                break
        return recalled[::-1]


def _new_approaches_first(examples: list[LearnedExample]) -> list[LearnedExample]:
    """Move examples that repeat an approach to the end. Task sets are full of near copies, which teach nothing."""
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


def _words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def _most_similar_first(query: str, texts: tuple[str, ...]) -> list[int]:
    """Rank the texts by BM25, and return their positions. Equally similar ones keep their order."""
    scores = _index(texts).get_scores(list(dict.fromkeys(_terms(query))))
    return sorted(range(len(texts)), key=lambda position: -scores[position])


def _terms(text: str) -> list[str]:
    """Split into words and pairs of words. Common ones stay, since "how many" tells the kind of task."""
    singles = ["^", *_words(text)]
    return singles + [" ".join(pair) for pair in pairwise(singles)]


@functools.lru_cache(maxsize=8)  # Every episode searches the same texts.
def _index(texts: tuple[str, ...]) -> Any:
    import bm25s  # It loads numpy.

    index = bm25s.BM25()
    index.index([_terms(text) for text in texts], show_progress=False)
    return index
