"""Between text and tokens: the chat template, the tokenizer and the grammar matcher."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, TypeAlias

import jinja2
import llguidance.hf
import torch
from llguidance import LLMatcher, LLTokenizer

from forestep.core.errors import ServiceError, UsageError
from forestep.core.model import Message
from forestep.core.text import SOFT

Token: TypeAlias = int | bytes
"""A token's id, or a soft token's float32 vector. The cache keys on either, so a changed vector is another token."""


class Vocabulary:
    def __init__(self, tokenizer: Any, network: Any) -> None:
        self._tokenizer = tokenizer
        self._size = network.config.get_text_config().vocab_size
        self._specials = [token.content for token in tokenizer.added_tokens_decoder.values() if token.special]
        configured = network.generation_config.eos_token_id
        endings = [tokenizer.eos_token_id, *(configured if isinstance(configured, list) else [configured])]
        self.endings = [token for token in dict.fromkeys(endings) if token is not None and token < self._size]

    def prompt(self, messages: Sequence[Message]) -> str:
        """The text that the model continues."""
        turns = [{"role": message.role, "content": self._defused(message.content)} for message in messages]
        if not self._tokenizer.chat_template:
            lines = (f"{turn['role'].capitalize()}:\n{turn['content']}\n\n" for turn in turns)
            return f"{self._tokenizer.bos_token or ''}{''.join(lines)}Assistant:\n"
        try:
            return self._templated(turns)
        except jinja2.TemplateError:  # Some templates have no system role.
            system, first, *rest = turns
            return self._templated([{"role": "user", "content": f"{system['content']}\n\n{first['content']}"}, *rest])

    def _templated(self, turns: list[dict[str, str]]) -> str:
        options = {"tokenize": False, "add_generation_prompt": True, "enable_thinking": False}
        return str(self._tokenizer.apply_chat_template(turns, **options))

    def _defused(self, text: str) -> str:
        """Break up control tokens in a message, so that a tool's output cannot end its turn or start another."""
        for special in self._specials:
            text = text.replace(special, f"{special[0]}\u200b{special[1:]}")
        return text

    def encode(self, text: str, soft: Sequence[bytes] = ()) -> list[Token]:
        """Each `SOFT` mark gives way to the next vector."""
        first, *rest = text.split(SOFT) if soft else [text]
        if len(rest) != len(soft):
            raise UsageError(f"The prompt has {len(rest)} places for {len(soft)} soft tokens. Remove U+FDD0 from it.")
        tokens: list[Token] = [*self._ids(first)]
        for vector, piece in zip(soft, rest, strict=True):
            tokens += [vector, *self._ids(piece)]
        return tokens

    def _ids(self, text: str) -> list[int]:
        return list(self._tokenizer.backend_tokenizer.encode(text, add_special_tokens=False).ids)

    def mean_embeddings(self, texts: Sequence[str], embeddings: Any) -> torch.Tensor:
        rows = (torch.tensor(self._ids(f" {text}"), device=embeddings.weight.device) for text in texts)
        return torch.stack([embeddings(row).float().mean(0) for row in rows])

    def decode(self, tokens: list[int]) -> str:
        return str(self._tokenizer.backend_tokenizer.decode(tokens))

    def matcher(self, grammar: str) -> LLMatcher:
        matcher = LLMatcher(self._guide, LLMatcher.grammar_from_lark(grammar), log_level=0)
        if matcher.is_error():
            cause = " ".join(matcher.get_error().split())[:200]
            raise ServiceError(f"A tool's schema, or the answer's, cannot be used to constrain the model: {cause}")
        return matcher

    @cached_property
    def _guide(self) -> LLTokenizer:
        return llguidance.hf.from_tokenizer(self._tokenizer, max(self._size, len(self._tokenizer)), self.endings)


def common_length(first: Sequence[Token], second: Sequence[Token]) -> int:
    pairs = enumerate(zip(first, second, strict=False))
    return next((place for place, (a, b) in pairs if a != b), min(len(first), len(second)))
