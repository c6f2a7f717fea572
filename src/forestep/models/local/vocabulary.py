"""Between text and tokens: the chat template, the tokenizer and the grammar matcher."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import jinja2
import llguidance.hf
from llguidance import LLMatcher, LLTokenizer

from forestep.core.errors import ServiceError
from forestep.core.model import Message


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

    def encode(self, text: str) -> list[int]:
        return list(self._tokenizer.backend_tokenizer.encode(text, add_special_tokens=False).ids)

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
