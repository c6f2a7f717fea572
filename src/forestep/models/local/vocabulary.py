"""Between text and tokens: the chat template, the tokenizer and the grammar matcher."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, TypeAlias

import jinja2
import torch
from llguidance import LLMatcher, LLTokenizer

from forestep.core.errors import ServiceError, UsageError
from forestep.core.model import Message
from forestep.core.text import SOFT
from forestep.models.embeddings import mean_embeddings

Token: TypeAlias = int | bytes
"""A token's id, or a soft token's float32 vector. The cache keys on either, so a changed vector is another token."""


class Vocabulary:
    """Turns messages into a model's tokens, and its tokens back into text."""

    def __init__(self, tokenizer: Any, network: Any) -> None:
        self.tokenizer = tokenizer
        self._size = network.config.get_text_config().vocab_size
        self.width = max(self._size, len(tokenizer))
        """How many tokens a grammar's mask covers."""
        added_tokens = tokenizer.added_tokens_decoder.values()
        self._control_tokens = [token.content for token in added_tokens if token.special]
        configured = network.generation_config.eos_token_id
        if not isinstance(configured, list):
            configured = [configured]
        candidates = dict.fromkeys([tokenizer.eos_token_id, *configured])
        self.end_tokens: list[int] = [token for token in candidates if token is not None and token < self._size]
        """The ids of the end-of-sequence tokens."""

    def prompt(self, messages: Sequence[Message]) -> str:
        """Return the text that the model continues: the messages in its chat template."""
        turns = [
            {"role": message.role, "content": self._escape_control_tokens(message.content)} for message in messages
        ]
        if not self.tokenizer.chat_template:
            lines = (f"{turn['role'].capitalize()}:\n{turn['content']}\n\n" for turn in turns)
            return f"{self.tokenizer.bos_token or ''}{''.join(lines)}Assistant:\n"
        try:
            return self._apply_template(turns)
        except jinja2.TemplateError:  # Some templates have no system role.
            system, first, *rest = turns
            return self._apply_template(
                [{"role": "user", "content": f"{system['content']}\n\n{first['content']}"}, *rest]
            )

    def _apply_template(self, turns: list[dict[str, str]]) -> str:
        options = {"tokenize": False, "add_generation_prompt": True, "enable_thinking": False}
        return str(self.tokenizer.apply_chat_template(turns, **options))

    def _escape_control_tokens(self, text: str) -> str:
        """Break up control tokens in a message, so that a tool's output cannot end its turn or start another."""
        for token in self._control_tokens:
            text = text.replace(token, f"{token[0]}\u200b{token[1:]}")
        return text

    def encode(self, text: str, soft: Sequence[bytes] = ()) -> list[Token]:
        """Tokenise a text, with the next of the `soft` vectors in place of each `SOFT` mark."""
        first, *rest = text.split(SOFT) if soft else [text]
        if len(rest) != len(soft):
            raise UsageError(f"The prompt has {len(rest)} places for {len(soft)} soft tokens. Remove U+FDD0 from it.")
        tokens: list[Token] = [*self._ids(first)]
        for vector, piece in zip(soft, rest, strict=True):
            tokens += [vector, *self._ids(piece)]
        return tokens

    def _ids(self, text: str) -> list[int]:
        return list(self.tokenizer.backend_tokenizer.encode(text, add_special_tokens=False).ids)

    def mean_embeddings(self, texts: Sequence[str], embedding_layer: Any) -> torch.Tensor:
        return mean_embeddings(texts, self.tokenizer.backend_tokenizer, embedding_layer)

    def decode(self, tokens: list[int]) -> str:
        return str(self.tokenizer.backend_tokenizer.decode(tokens))

    @cached_property
    def end_of_turn(self) -> Token:
        """The token with which the chat template ends a reply. A model may have several end tokens."""
        conversation = [Message("user", "A"), Message("assistant", "B"), Message("user", "C")]
        for token in reversed(self.encode(self.prompt(conversation))):
            if token in self.end_tokens:
                return token
        return self.end_tokens[0]

    def matcher(self, grammar: str) -> LLMatcher:
        """Return a matcher that holds one reply to a Lark grammar."""
        matcher = LLMatcher(self._grammar_tokenizer, LLMatcher.grammar_from_lark(grammar), log_level=0)
        if matcher.is_error():
            cause = " ".join(matcher.get_error().split())[:200]
            raise ServiceError(f"A tool's schema, or the answer's, cannot be used to constrain the model: {cause}")
        return matcher

    @cached_property
    def _grammar_tokenizer(self) -> LLTokenizer:
        import llguidance.hf  # It imports much of transformers, which can wait until the weights are being packed.

        return llguidance.hf.from_tokenizer(self.tokenizer, self.width, self.end_tokens)


def common_length(first: Sequence[Token], second: Sequence[Token]) -> int:
    """Return how many leading tokens two sequences share."""
    shortest = min(len(first), len(second))
    if first[:shortest] != second[:shortest]:  # Far quicker than the loop, which a growing sequence never needs.
        for position in range(shortest):
            if first[position] != second[position]:
                return position
    return shortest
