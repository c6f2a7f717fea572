"""The frozen language model: the loss on an action's tokens, with gradients for the soft tokens alone."""

import functools
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pad_sequence

from forestep.core.concurrency import run_sync
from forestep.core.errors import UsageError
from forestep.core.model import Message, Request
from forestep.core.text import SOFT
from forestep.eot.config import Config
from forestep.eot.contexts import as_nodes
from forestep.eot.features import NodeFeatures, Vector
from forestep.eot.graph_view import GraphView
from forestep.eot.network import Encoder, stacked
from forestep.eot.training import attention
from forestep.eot.training.examples import Example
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
    example: Example
    prefix: tuple[Token, ...]
    """The leading tokens that many examples share."""
    rest: tuple[Token, ...]
    target_count: int
    """How many of the last tokens are the action, on which the loss is taken."""


def block_for(encoder: Encoder) -> BlockWriter:
    config = encoder.config
    if config.architecture == "softprompt":
        return lambda view: SOFT * config.prompt_tokens
    return as_nodes


class FrozenModel:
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
        return self.features(texts).cpu().numpy()

    def node_features(self, views: Sequence[GraphView], config: Config) -> list[Tensor]:
        by_view = run_sync(self._node_features[config.features].rows_of_all(views, config))
        return [stacked(rows, self.device) for rows in by_view]

    def features(self, texts: Sequence[str]) -> Tensor:
        return self.vocabulary.mean_embeddings(texts, self._embeddings)

    def identity(self) -> BaseModelIdentity:
        return BaseModelIdentity.of(self.name, self.features([FINGERPRINT_TEXT])[0].tolist())

    def token_scale(self) -> float:
        sample = torch.arange(0, self._embeddings.num_embeddings, 16, device=self.device)
        return float(self._embeddings(sample).float().square().mean().sqrt())

    def encode(self, examples: Sequence[Example], block: BlockWriter | None) -> list[TokenizedExample]:
        """Tokenise exactly the prompts that a search would send. Those too long for the model are an error."""
        tasks_by_opening = _tasks_by_opening(examples)
        tokenize_opening = functools.cache(lambda messages: self.vocabulary.encode(self.vocabulary.prompt(messages)))
        tokenized = []
        for example in examples:
            opening = _shared_opening(example, tasks_by_opening)
            shared = tokenize_opening(opening) if opening and self._shares_prefix else []
            tokenized.append(self._tokenize(example, block, shared))
        return tokenized

    def _tokenize(self, example: Example, block: BlockWriter | None, shared: Sequence[Token]) -> TokenizedExample:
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

    def losses(
        self, batch: Sequence[TokenizedExample], encoder: Encoder | None, at_once: int
    ) -> Iterator[tuple[list[TokenizedExample], Tensor]]:
        """Micro-batches of examples that share a prefix, with the summed loss of each example's action."""
        by_prefix = defaultdict(list)
        for tokenized in sorted(batch, key=lambda tokenized: len(tokenized.rest)):
            by_prefix[tokenized.prefix].append(tokenized)
        for group in by_prefix.values():
            for start in range(0, len(group), at_once):
                micro_batch = group[start : start + at_once]
                yield micro_batch, self._losses(micro_batch, encoder)

    def _losses(self, micro_batch: list[TokenizedExample], encoder: Encoder | None) -> Tensor:
        # Padding goes on the right, where causal attention never looks, so no mask is needed.
        inputs = pad_sequence([row[:-1] for row in self.embed(micro_batch, encoder)], batch_first=True)
        hidden = self._hidden(inputs, micro_batch[0].prefix)
        predicting_states = []
        targets: list[Token] = []
        counts = []
        for tokenized, padded_states in zip(micro_batch, hidden, strict=True):
            states = padded_states[: len(tokenized.rest) - 1]
            predicting_states.append(states[-tokenized.target_count :])
            targets += tokenized.rest[-tokenized.target_count :]
            counts.append(tokenized.target_count)
        logits = logits_from(self.network, torch.cat(predicting_states))
        token_losses = cross_entropy(logits, torch.tensor(targets, device=self.device), reduction="none")
        return torch.stack([losses.sum() for losses in token_losses.split(counts)])

    def _hidden(self, inputs: Tensor, prefix: tuple[Token, ...]) -> Tensor:
        options: dict[str, Any] = {}
        if self._shares_prefix:
            positions = torch.arange(len(prefix), len(prefix) + inputs.shape[1], device=self.device)
            options = {"position_ids": positions[None], "prefix": self._prefix_cache(prefix) if prefix else {}}
        hidden: Tensor = self.network.base_model(inputs_embeds=inputs, use_cache=False, **options).last_hidden_state
        return hidden

    def embed(self, batch: Sequence[TokenizedExample], encoder: Encoder | None) -> list[Tensor]:
        """The input embeddings of what follows each prefix, with the encoder's soft tokens in their places."""
        if encoder is None:
            return [self._embed(tokenized, None) for tokenized in batch]
        views = [tokenized.example.view for tokenized in batch]
        soft_tokens = encoder.encode_all(self.node_features(views, encoder.config), views)
        return list(map(self._embed, batch, soft_tokens))

    def _embed(self, tokenized: TokenizedExample, soft_tokens: Tensor | None) -> Tensor:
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

    @torch.no_grad()
    def measure(self, examples: Sequence[TokenizedExample], encoder: Encoder | None, at_once: int = 8) -> list[float]:
        """Each example's summed loss, in order."""
        loss_by_id: dict[int, float] = {}
        for micro_batch, losses in self.losses(examples, encoder, at_once):
            for tokenized, loss in zip(micro_batch, losses.tolist(), strict=True):
                loss_by_id[id(tokenized)] = loss
        return [loss_by_id[id(tokenized)] for tokenized in examples]


def _openings(example: Example) -> Iterator[Opening]:
    """The prompt without its last message, then without its last two, and so on."""
    for count in reversed(range(1, len(example.messages))):
        yield example.messages[:count]


def _tasks_by_opening(examples: Sequence[Example]) -> dict[Opening, set[str]]:
    tasks = defaultdict(set)
    for example in examples:
        for opening in _openings(example):
            tasks[opening].add(example.task)
    return tasks


def _shared_opening(example: Example, tasks_by_opening: dict[Opening, set[str]]) -> Opening:
    """The longest opening that the example shares with another task, such as the instructions and demonstrations."""
    for opening in _openings(example):
        if len(tasks_by_opening[opening]) > 1:
            return opening
    return ()
