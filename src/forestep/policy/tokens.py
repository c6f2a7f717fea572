"""How many tokens a prompt has. Most services lend no tokenizer, so it is estimated from what they last reported."""

import functools
import json
from dataclasses import dataclass
from typing import Self

from forestep.core.graph import Step, files_of
from forestep.core.model import Request, ToolSpec

_USUAL_RATE = 1 / 4
"""Tokens a byte, in English prose."""
_DENSE_RATE = 1 / 3
"""The least that is assumed of text which the model has not yet counted, since results are often denser than prose."""
_MESSAGE_BYTES = 16
_FILE_BYTES = 4000


@dataclass(frozen=True)
class Gauge:
    """Turns bytes into tokens, from a prompt whose size in both is known, with its number of images and PDFs."""

    size: int = 0
    tokens: int = 0
    files: int = 0

    @classmethod
    def along(cls, path: list[Step]) -> Self:
        """Return the gauge of a path's latest prompt. Other branches do not count, so their timing cannot matter."""
        for step in reversed(path):
            if step.prompt_size:
                return cls(*step.prompt_size)
        return cls()

    @property
    def rate(self) -> float:
        """Tokens a byte of text. One PDF may hold most of a prompt's tokens, which says nothing of the text."""
        rate = self.tokens / self.size if self.tokens else _USUAL_RATE
        return min(rate, _DENSE_RATE) if self.files else rate

    def room(self, tokens: float) -> float:
        """Return how many bytes of text fit in this many tokens, beside the files."""
        return max(0, tokens - self._for_files) / self.rate

    def estimate(self, request: Request) -> float:
        size = request_size(request)
        counted = min(size, self.size) if self.tokens else size
        tokens = counted * self.rate + (size - counted) * max(self.rate, _DENSE_RATE)
        return tokens + (self._for_files * min(1, count_files(request) / self.files) if self.files else 0)

    @property
    def _for_files(self) -> float:
        return self.tokens - self.size * self.rate if self.files else 0


def count_files(request: Request) -> int:
    return sum(len(message.files) for message in request.messages)


def text_size(text: str) -> int:
    """Return a text's bytes in UTF-8. They follow its tokens more closely than characters do, in any language."""
    return len(text) if text.isascii() else len(text.encode(errors="replace"))


def request_size(request: Request) -> int:
    """Return a request's bytes, with a fixed number for each image or PDF."""
    size = _tools_size(request.tools)
    for message in request.messages:
        size += _MESSAGE_BYTES + text_size(message.content) + _FILE_BYTES * len(message.files)
        for call in message.calls:
            size += text_size(call.name + call.arguments)
    return size


def step_size(step: Step) -> int:
    """Return about how many bytes a step adds to a request."""
    texts = [step.text, step.thought, step.answer or "", step.notice, *map(str, step.predictions)]
    for call in step.calls:
        texts += [str(call), call.result]
    return 2 * _MESSAGE_BYTES + sum(map(text_size, texts)) + _FILE_BYTES * len(files_of([step]))


@functools.lru_cache(maxsize=64)
def _tools_size(tools: tuple[ToolSpec, ...]) -> int:
    return sum(len(json.dumps([tool.name, tool.description, tool.parameters])) for tool in tools)
