"""Running the network: many sequences in one pass, each token computed once."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import torch
import transformers
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

from forestep.models.local.cache import ROOT, PrefixCache
from forestep.models.local.linear import HAS_VNNI
from forestep.models.local.vocabulary import Token

_ATTENTION = "forestep_tree"
_TOKENS_PER_PASS = 256
_CHEAP_ROWS = 10 if HAS_VNNI else 5  # Up to about here, a pass takes little longer than reading the weights does.
_MIN_SLOTS = 16
_MAX_SLOTS = 1 << 16


@dataclass(frozen=True, slots=True)
class LogitsQuery:
    """A sequence, and how many of its last positions the next-token logits are wanted for."""

    tokens: Sequence[Token]
    outputs: int = 1
    hidden: bool = False
    """Give the last layer's hidden states there instead."""


class Runner(Protocol):
    context: int
    """The longest sequence."""
    computed: int
    """How many tokens have gone through the network."""
    draft_budget: int
    """How many draft tokens a sequence may add without slowing the next pass much."""

    def cached(self, tokens: Sequence[Token]) -> int:
        """How many leading tokens would not be computed again."""

    def run(self, queries: Sequence[LogitsQuery]) -> list[Tensor | None]:
        """Run one pass. Gives the logits of each query that it finishes, and `None` for those that must wait."""


class TreeRunner:
    """Packs the new tokens of all sequences into one row, where a mask lets each see only its own ancestors.

    The network is transformers' own. Only its attention function is replaced, by one that uses the prefix cache.
    """

    def __init__(self, network: Any, cache_bytes: float, context: int) -> None:
        slots = int(cache_bytes / _bytes_per_token(network))
        self.cache = PrefixCache(max(_MIN_SLOTS, min(slots, _MAX_SLOTS)))
        self.context = min(context, self.cache.capacity)
        self.computed = 0
        self.draft_budget = 0
        self._network = network
        self._device = network.get_input_embeddings().weight.device
        self._dtype = network.dtype
        network.set_attn_implementation(_ATTENTION)

    def cached(self, tokens: Sequence[Token]) -> int:
        return len(self.cache.match(tokens))

    @torch.inference_mode()
    def run(self, queries: Sequence[LogitsQuery]) -> list[Tensor | None]:
        self.draft_budget = _CHEAP_ROWS // len(queries) - 1
        try:
            paths = self._extend(queries)
        except BaseException:
            self.cache.clear()  # It may now list nodes whose tensors were never written.
            raise
        results: list[Tensor | None] = [None] * len(queries)
        need_logits = {}
        for index, path in paths.items():
            nodes = path[-queries[index].outputs :]
            if queries[index].hidden:
                results[index] = self._hidden(nodes).float().cpu()
            else:
                need_logits[index] = nodes
        if need_logits:
            for index, logits in zip(need_logits, self._logits(list(need_logits.values())), strict=True):
                results[index] = logits
        return results

    def _hidden(self, nodes: list[int]) -> Tensor:
        return self.cache.tensors["hidden"][0, self._tensor(self.cache.slots(nodes))]

    def _logits(self, node_lists: list[list[int]]) -> Sequence[Tensor]:
        """The logits at each list of nodes. They come from cached hidden states, once for each distinct node."""
        nodes, rows = np.unique(np.concatenate(node_lists), return_inverse=True)
        hidden = self._hidden(nodes.tolist())
        logits: Tensor = self._network.get_output_embeddings()(hidden).float().cpu()[rows]
        return torch.split(logits, list(map(len, node_lists)))

    def _extend(self, queries: Sequence[LogitsQuery]) -> dict[int, list[int]]:
        """Compute as many missing tokens as one pass takes. Gives the nodes of the sequences that are complete."""
        cache = self.cache
        cache.begin_pass()
        complete: dict[int, list[int]] = {}
        extended: list[tuple[list[int], int]] = []
        tokens: list[Token] = []
        for index, query in enumerate(queries):
            path = cache.match(query.tokens)
            missing = query.tokens[len(path) :]
            new_tokens = missing[: _TOKENS_PER_PASS - len(tokens)]
            if missing and not new_tokens:  # The pass is full.
                continue
            if not cache.hold(path, len(new_tokens)):
                continue
            node = path[-1] if path else ROOT
            for token in new_tokens:
                node = cache.add(node, token)
                path.append(node)
            if new_tokens:
                extended.append((path, len(new_tokens)))
                tokens += new_tokens
            if len(new_tokens) == len(missing):
                complete[index] = path
        if tokens:
            self._forward(tokens, extended)
        return complete

    def _forward(self, tokens: list[Token], extended: list[tuple[list[int], int]]) -> None:
        """Run the network on `tokens`. `extended` has each sequence's nodes, and how many of the last are new."""
        cache = self.cache
        held_count = cache.gather_held()
        visible = np.zeros((len(tokens), held_count), dtype=bool)
        nodes: list[int] = []
        for path, new_count in extended:
            slots = cache.slots(path)
            rows = slice(len(nodes), len(nodes) + new_count)
            visible[rows, slots[:-new_count]] = True
            visible[rows, slots[-new_count:]] = np.tri(new_count, dtype=bool)
            nodes += path[-new_count:]
        mask = torch.zeros(visible.shape, dtype=self._dtype, device=self._device)
        mask.masked_fill_(self._tensor(~visible), -torch.inf)
        new_slots = self._tensor(cache.slots(nodes))
        hidden = self._network.base_model(
            inputs_embeds=embed(self._network, tokens),
            position_ids=self._tensor(cache.depth[nodes][None]),
            use_cache=False,
            tree_pass=_TreePass(cache, new_slots, mask),
        ).last_hidden_state
        cache.write("hidden", new_slots, hidden)
        self.computed += len(tokens)

    def _tensor(self, array: Any) -> Tensor:
        return torch.from_numpy(array).to(self._device)


def _bytes_per_token(network: Any) -> int:
    """What the cache holds for a token: every layer's key and value, and the final hidden state."""
    config = network.config
    heads = getattr(config, "num_key_value_heads", None) or config.num_attention_heads
    head_width = getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads
    keys_and_values = 2 * config.num_hidden_layers * heads * head_width * network.dtype.itemsize
    return int(keys_and_values + 4 * config.hidden_size)


def embed(network: Any, tokens: Sequence[Token]) -> Tensor:
    """A batch of one row, with each soft token's own vector in its place."""
    embeddings = network.get_input_embeddings()
    ids = [token if isinstance(token, int) else 0 for token in tokens]
    row: Tensor = embeddings(torch.tensor(ids, device=embeddings.weight.device))
    for index, token in enumerate(tokens):
        if isinstance(token, bytes):
            row[index] = torch.frombuffer(bytearray(token), dtype=torch.float32)
    return row[None]


@dataclass(frozen=True, slots=True)
class _TreePass:
    cache: PrefixCache
    slots: Tensor
    mask: Tensor


def _tree_attention(
    module: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: object,
    *,
    tree_pass: _TreePass,
    **options: Any,
) -> tuple[Tensor, None]:
    if options.get("softcap") or options.get("s_aux") is not None:
        raise NotImplementedError("its attention is capped or has sinks")
    mask = tree_pass.mask
    held_count = mask.shape[1]
    all_keys = tree_pass.cache.write((module.layer_idx, "keys"), tree_pass.slots, key[0])
    all_values = tree_pass.cache.write((module.layer_idx, "values"), tree_pass.slots, value[0])
    keys = all_keys[None, :, :held_count]
    values = all_values[None, :, :held_count]
    output = scaled_dot_product_attention(
        query, keys, values, attn_mask=mask, scale=options.get("scaling"), enable_gqa=True
    )
    return output.transpose(1, 2).contiguous(), None


transformers.AttentionInterface.register(_ATTENTION, _tree_attention)
