"""The "Generator" of the paper's "Core Components" during training: a language model whose weights never change."""

import functools
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from forestep.core.concurrency import run_sync
from forestep.core.errors import UsageError
from forestep.core.model import Message, Model, Request
from forestep.core.text import SOFT
from forestep.eot.config import EncoderConfig
from forestep.eot.graph_view import GraphView
from forestep.eot.network import stacked
from forestep.eot.node_features import NodeFeatures, Vector
from forestep.eot.soft_tokens import as_nodes
from forestep.eot.training import attention
from forestep.eot.training.examples import ActionExample
from forestep.models.fingerprint import FINGERPRINT_TEXT, BaseModelIdentity
from forestep.models.local import LocalModel
from forestep.models.local.network import context_length, logits_from
from forestep.models.local.runners.selection import has_plain_attention
from forestep.models.local.training import load_for_training
from forestep.models.local.vocabulary import Token, Vocabulary, common_length
from forestep.policy.context import ContextBlock

_PLACEHOLDER = b"soft"
"""Stands for a soft token until the encoder has made it."""

Opening = tuple[Message, ...]
"""The leading messages of a prompt."""
BlockWriter = Callable[[GraphView], str]
"""Writes a graph as the text of a context block."""


@dataclass(frozen=True)
class TokenizedExample:
    """An example's prompt and action as tokens, with a placeholder for each soft token."""

    example: ActionExample
    prefix: tuple[Token, ...]
    """The leading tokens that many examples share."""
    rest: tuple[Token, ...]
    target_count: int
    """How many of the last tokens are the action, on which the loss is taken."""


def require_local(model: Model) -> LocalModel:
    if not isinstance(model, LocalModel):
        raise UsageError(f"This needs the model's own weights, which {model.name} does not give. Use a local: model.")
    return model


def block_for(config: EncoderConfig) -> BlockWriter:
    """Return the function that writes an encoder's block as its context would in a search."""
    if config.architecture == "softprompt":
        return lambda view: SOFT * config.prompt_tokens
    return as_nodes


class FrozenModel:
    """A local model, loaded so that gradients pass through it to the soft tokens in its prompt."""

    def __init__(self, model: LocalModel, device: torch.device) -> None:
        self.name = model.name
        self.device = device
        self.network, tokenizer = load_for_training(model, device)
        self.vocabulary = Vocabulary(tokenizer, self.network)
        self._embeddings = self.network.get_input_embeddings()
        self._shares_prefix = has_plain_attention(self.network)  # Any other network reads each prompt whole.
        if self._shares_prefix:
            self.network.set_attn_implementation(attention.NAME)
        self._prefix_cache = functools.lru_cache(maxsize=16)(self._compute_prefix)
        self._node_features = {"embeddings": NodeFeatures(self._read), "hidden": NodeFeatures.of(model, "hidden")}
        self._model = model  # Its engine gives the hidden states, as it will in a search.

    async def _read(self, context: str, texts: Sequence[str]) -> Vector:
        return self.vocabulary.mean_embeddings(texts, self._embeddings).cpu().numpy()

    def node_features(self, views: Sequence[GraphView], config: EncoderConfig) -> list[Tensor]:
        by_view = run_sync(self._node_features[config.features].rows_of_all(views, config))
        return [stacked(rows, self.device) for rows in by_view]

    def fingerprint(self) -> list[float]:
        """Return the embedding by which an encoder recognises this model."""
        return self.vocabulary.mean_embeddings([FINGERPRINT_TEXT], self._embeddings)[0].tolist()

    def identity(self) -> BaseModelIdentity:
        return BaseModelIdentity.of(self.name, self.fingerprint())

    def token_scale(self) -> float:
        """Return the root mean square of the model's own embeddings, to which soft tokens are scaled."""
        sample = torch.arange(0, self._embeddings.num_embeddings, 16, device=self.device)
        return float(self._embeddings(sample).float().square().mean().sqrt())

    def tokenize(self, examples: Sequence[ActionExample], block: BlockWriter | None) -> list[TokenizedExample]:
        """Tokenise exactly the prompts that a search would send. Those too long for the model are an error."""
        tasks_by_opening = _tasks_by_opening(examples)
        tokenize_opening = functools.cache(lambda messages: self.vocabulary.encode(self.vocabulary.prompt(messages)))
        tokenized = []
        for example in examples:
            opening = _shared_opening(example, tasks_by_opening)
            shared = tokenize_opening(opening) if opening and self._shares_prefix else []
            tokenized.append(self._tokenize(example, block, shared))
        return tokenized

    def _tokenize(self, example: ActionExample, block: BlockWriter | None, shared: Sequence[Token]) -> TokenizedExample:
        request = Request(example.messages)
        if block:
            request = ContextBlock(block(example.view), task=example.view.task).on(request)
        text = self.vocabulary.prompt(request.messages) + example.lead_in
        placeholders = [_PLACEHOLDER] * text.count(SOFT)
        prompt = self.vocabulary.encode(text, placeholders)
        tokens = self.vocabulary.encode(text + example.action, placeholders)
        context = context_length(self.network)
        if len(tokens) > context:
            raise UsageError(f"An example has {len(tokens):,} tokens, and {self.name} reads {context:,}.")
        action_start = common_length(prompt, tokens)
        prefix_length = 0
        if shared:  # The token before the action stays out of the prefix, since its logits are needed.
            prefix_length = min(common_length(shared, tokens), action_start - 1)
        return TokenizedExample(
            example,
            prefix=tuple(tokens[:prefix_length]),
            rest=tuple(tokens[prefix_length:]),
            target_count=len(tokens) - action_start,
        )

    def action_logits(self, batch: Sequence[TokenizedExample], soft_tokens: Sequence[Tensor | None]) -> Tensor:
        """Return the logits that predict each token of each example's action. The examples must share their prefix."""
        embedded = [self._embed(tokenized, tokens)[:-1] for tokenized, tokens in zip(batch, soft_tokens, strict=True)]
        # Padding goes on the right, where causal attention never looks, so no mask is needed.
        hidden = self._hidden(pad_sequence(embedded, batch_first=True), batch[0].prefix)
        predicting_states = []
        for tokenized, padded_states in zip(batch, hidden, strict=True):
            states = padded_states[: len(tokenized.rest) - 1]
            predicting_states.append(states[-tokenized.target_count :])
        return logits_from(self.network, torch.cat(predicting_states))

    def _hidden(self, inputs: Tensor, prefix: tuple[Token, ...]) -> Tensor:
        options: dict[str, Any] = {}
        if self._shares_prefix:
            positions = torch.arange(len(prefix), len(prefix) + inputs.shape[1], device=self.device)
            options = {"position_ids": positions[None], "prefix": self._prefix_cache(prefix) if prefix else {}}
        hidden: Tensor = self.network.base_model(inputs_embeds=inputs, use_cache=False, **options).last_hidden_state
        return hidden

    def _embed(self, tokenized: TokenizedExample, soft_tokens: Tensor | None) -> Tensor:
        """Return the input embeddings of what follows the prefix, with the soft tokens in their places."""
        ids = torch.tensor([token if isinstance(token, int) else -1 for token in tokenized.rest], device=self.device)
        embedded: Tensor = self._embeddings(ids.clamp_min(0))
        if soft_tokens is None:
            return embedded
        return embedded.index_put((ids < 0,), soft_tokens.to(embedded.dtype))

    @torch.no_grad()
    def _compute_prefix(self, tokens: tuple[Token, ...]) -> attention.Prefix:
        prefix: attention.Prefix = {}
        self.network.base_model(input_ids=torch.tensor([tokens], device=self.device), use_cache=False, prefix=prefix)
        return prefix


def micro_batches(examples: Sequence[TokenizedExample], at_once: int) -> Iterator[list[TokenizedExample]]:
    """Yield up to `at_once` examples at a time, which share their prefix and are of similar length."""
    by_prefix = defaultdict(list)
    for tokenized in sorted(examples, key=lambda tokenized: len(tokenized.rest)):
        by_prefix[tokenized.prefix].append(tokenized)
    for group in by_prefix.values():
        for start in range(0, len(group), at_once):
            yield group[start : start + at_once]


def _openings(example: ActionExample) -> Iterator[Opening]:
    """Yield the prompt without its last message, then without its last two, and so on."""
    for count in reversed(range(1, len(example.messages))):
        yield example.messages[:count]


def _tasks_by_opening(examples: Sequence[ActionExample]) -> dict[Opening, set[str]]:
    tasks = defaultdict(set)
    for example in examples:
        for opening in _openings(example):
            tasks[opening].add(example.task)
    return tasks


def _shared_opening(example: ActionExample, tasks_by_opening: dict[Opening, set[str]]) -> Opening:
    """Return the longest opening that the example shares with another task, such as the instructions."""
    for opening in _openings(example):
        if len(tasks_by_opening[opening]) > 1:
            return opening
    return ()
