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

from forestep.core.errors import UsageError
from forestep.core.graph_view import GraphView
from forestep.core.model import Request
from forestep.core.text import SOFT
from forestep.encoder.config import FINGERPRINT_TEXT, BaseModelIdentity
from forestep.encoder.network import Encoder
from forestep.learning.encoder import attention
from forestep.learning.encoder.examples import Example
from forestep.models.local import LocalModel, weights
from forestep.models.local.plain import choose_runner
from forestep.models.local.runner import TreeRunner
from forestep.models.local.vocabulary import Token, Vocabulary, common_length
from forestep.policy.contexts.block import ContextBlock, as_nodes

_BLANK = b"soft"


@dataclass(frozen=True)
class Encoded:
    """An example as tokens, split after the part that many examples share."""

    example: Example
    prefix: tuple[Token, ...]
    rest: tuple[Token, ...]
    targets: int


def block_for(encoder: Encoder) -> Callable[[GraphView], str]:
    config = encoder.config
    return (lambda view: SOFT * config.prompt_tokens) if config.architecture == "softprompt" else as_nodes


class FrozenModel:
    def __init__(self, model: LocalModel, device: torch.device) -> None:
        precision = model.precision
        if precision == "int8":
            raise UsageError("Gradients cannot pass through int8 layers. Choose precision=float32 or bfloat16.")
        if precision == "auto":
            fast = (
                torch.cuda.is_bf16_supported()
                if device.type == "cuda"
                else torch.cpu.get_capabilities().get("avx512_bf16")
            )
            precision = "bfloat16" if fast and device.type != "mps" else "float32"
        self.name, self.device = model.name, device
        self.network, tokenizer = weights.load(model.source, device, precision, differentiable=True)
        self.vocabulary = Vocabulary(tokenizer, self.network)
        self._embeddings = self.network.get_input_embeddings()
        # What the prefix tree can serve has plain causal attention. Any other network reads each prompt whole.
        self._shares_prefix = isinstance(choose_runner(self.network, cache_bytes=0), TreeRunner)
        if self._shares_prefix:
            self.network.set_attn_implementation(attention.NAME)
        self._prefix_cache = functools.lru_cache(maxsize=16)(self._compute_prefix)

    def features(self, texts: Sequence[str]) -> Tensor:
        return self.vocabulary.mean_embeddings(texts, self._embeddings)

    def identity(self) -> BaseModelIdentity:
        embedding = self.features([FINGERPRINT_TEXT])[0].tolist()
        return BaseModelIdentity(name=self.name, width=len(embedding), fingerprint=embedding[:64])

    def token_scale(self) -> float:
        sample = torch.arange(0, self._embeddings.num_embeddings, 16, device=self.device)
        return float(self._embeddings(sample).float().square().mean().sqrt())

    def encode(self, examples: Sequence[Example], block: Callable[[GraphView], str] | None) -> list[Encoded]:
        """Tokenise exactly the prompts that a search would send. Those too long for the model are an error."""
        users = defaultdict(set)
        for example in examples:
            for count in range(1, len(example.messages)):
                users[example.messages[:count]].add(example.task)
        shared = functools.cache(lambda messages: self.vocabulary.encode(self.vocabulary.prompt(messages)))
        context = getattr(self.network.config.get_text_config(), "max_position_embeddings", None) or 4096
        encoded = []
        for example in examples:
            request = Request(example.messages)
            request = ContextBlock(block(example.view)).on(request) if block else request
            text = self.vocabulary.prompt(request.messages) + example.lead_in
            blanks = [_BLANK] * text.count(SOFT)
            prompt, whole = self.vocabulary.encode(text, blanks), self.vocabulary.encode(text + example.action, blanks)
            if len(whole) > context:
                raise UsageError(f"An example has {len(whole):,} tokens, and {self.name} reads {context:,}.")
            start = common_length(prompt, whole)
            beginnings = (example.messages[:count] for count in reversed(range(1, len(example.messages))))
            fixed = next((each for each in beginnings if len(users[each]) > 1), None)
            cut = min(common_length(shared(fixed), whole), start - 1) if fixed and self._shares_prefix else 0
            encoded.append(Encoded(example, tuple(whole[:cut]), tuple(whole[cut:]), len(whole) - start))
        return encoded

    def losses(
        self, batch: Sequence[Encoded], encoder: Encoder | None, at_once: int
    ) -> Iterator[tuple[list[Encoded], Tensor]]:
        """Groups of examples, each with the summed loss of its members' actions."""
        groups = defaultdict(list)
        for each in sorted(batch, key=lambda each: len(each.rest)):
            groups[each.prefix].append(each)
        for group in groups.values():
            for first in range(0, len(group), at_once):
                yield group[first : first + at_once], self._losses(group[first : first + at_once], encoder)

    def _losses(self, group: list[Encoded], encoder: Encoder | None) -> Tensor:
        # Padding goes on the right, where causal attention never looks, so no mask is needed.
        inputs = pad_sequence([self.embed(each, encoder)[:-1] for each in group], batch_first=True)
        hidden = self._hidden(inputs, group[0].prefix)
        rows = torch.cat([row[: len(each.rest) - 1][-each.targets :] for each, row in zip(group, hidden, strict=True)])
        targets = torch.tensor([token for each in group for token in each.rest[-each.targets :]], device=self.device)
        losses = cross_entropy(self.network.get_output_embeddings()(rows).float(), targets, reduction="none")
        return torch.stack([part.sum() for part in losses.split([each.targets for each in group])])

    def _hidden(self, inputs: Tensor, prefix: tuple[Token, ...]) -> Tensor:
        options: dict[str, Any] = {}
        if self._shares_prefix:
            positions = torch.arange(len(prefix), len(prefix) + inputs.shape[1], device=self.device)
            options = {"position_ids": positions[None], "prefix": self._prefix_cache(prefix) if prefix else {}}
        hidden: Tensor = self.network.base_model(inputs_embeds=inputs, use_cache=False, **options).last_hidden_state
        return hidden

    def embed(self, encoded: Encoded, encoder: Encoder | None) -> Tensor:
        ids = torch.tensor([token if isinstance(token, int) else -1 for token in encoded.rest], device=self.device)
        embedded: Tensor = self._embeddings(ids.clamp_min(0))
        if encoder is None:
            return embedded
        view = encoded.example.view
        return embedded.index_put((ids < 0,), encoder(self.features(view.texts), view).to(embedded.dtype))

    @torch.no_grad()
    def _compute_prefix(self, tokens: tuple[Token, ...]) -> attention.Prefix:
        prefix: attention.Prefix = {}
        self.network.base_model(input_ids=torch.tensor([tokens], device=self.device), use_cache=False, prefix=prefix)
        return prefix

    @torch.no_grad()
    def measure(self, encoded: Sequence[Encoded], encoder: Encoder | None, at_once: int = 8) -> list[float]:
        """Each example's summed loss, in order."""
        found: dict[int, float] = {}
        for group, losses in self.losses(encoded, encoder, at_once):
            found.update(zip(map(id, group), losses.tolist(), strict=True))
        return [found[id(each)] for each in encoded]
