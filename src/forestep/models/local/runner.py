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
_TOKENS_A_PASS = 256
_CHEAP_ROWS = 10 if HAS_VNNI else 5  # Up to about here, a pass takes little longer than reading the weights does.
_MOST_SLOTS = 1 << 16


@dataclass(frozen=True, slots=True)
class Need:
    """A sequence, and how many of its last positions the next-token logits are wanted for."""

    tokens: Sequence[Token]
    outputs: int = 1


class Runner(Protocol):
    context: int
    """The longest sequence."""
    computed: int
    """How many tokens have gone through the network."""
    spare: int
    """How many guessed tokens a sequence may add without slowing the next pass much."""

    def cached(self, tokens: Sequence[Token]) -> int:
        """How many leading tokens would not be computed again."""

    def run(self, needs: Sequence[Need]) -> list[Tensor | None]:
        """Work for one pass. Gives the logits of each need that is now met, and `None` for those that must wait."""


class TreeRunner:
    """Packs the new tokens of all sequences into one row, where a mask lets each see only its own ancestors.

    The network is transformers' own. Only its attention function is replaced, by one that uses the prefix cache.
    """

    def __init__(self, network: Any, cache_bytes: float, context: int) -> None:
        config = network.config
        heads = getattr(config, "num_key_value_heads", None) or config.num_attention_heads
        width = getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads
        per_token = 2 * config.num_hidden_layers * heads * width * network.dtype.itemsize + 4 * config.hidden_size
        self.cache = PrefixCache(max(16, min(int(cache_bytes / per_token), _MOST_SLOTS)))
        self.context = min(context, self.cache.capacity)
        self.computed = 0
        self.spare = 0
        self._network = network
        self._device = network.get_input_embeddings().weight.device
        self._dtype = network.dtype
        network.set_attn_implementation(_ATTENTION)

    def cached(self, tokens: Sequence[Token]) -> int:
        return len(self.cache.match(tokens))

    @torch.inference_mode()
    def run(self, needs: Sequence[Need]) -> list[Tensor | None]:
        self.spare = _CHEAP_ROWS // len(needs) - 1
        try:
            paths = self._extend(needs)
        except BaseException:
            self.cache.clear()  # It may now list nodes whose tensors were never written.
            raise
        met = {place: path[-needs[place].outputs :] for place, path in paths.items()}
        if not met:
            return [None] * len(needs)
        # The final hidden states are cached too, so logits are made only where they are read, and only once.
        nodes, rows = np.unique(np.concatenate(list(met.values())), return_inverse=True)
        hidden = self.cache.tensors["hidden"][0, self._tensor(self.cache.slots(nodes.tolist()))]
        logits = self._network.get_output_embeddings()(hidden).float().cpu()[rows]
        shares = dict(zip(met, logits.split([len(wanted) for wanted in met.values()]), strict=True))
        return [shares.get(place) for place in range(len(needs))]

    def _extend(self, needs: Sequence[Need]) -> dict[int, list[int]]:
        """Compute as many missing tokens as one pass takes. Gives the nodes of the sequences that are complete."""
        cache = self.cache
        cache.begin_pass()
        complete: dict[int, list[int]] = {}
        grown: list[tuple[list[int], int]] = []
        tokens: list[Token] = []
        for place, need in enumerate(needs):
            path = cache.match(need.tokens)
            missing = need.tokens[len(path) :]
            new = missing[: _TOKENS_A_PASS - len(tokens)]
            if (missing and not new) or not cache.hold(path, len(new)):
                continue
            for token in new:
                path.append(cache.add(path[-1] if path else ROOT, token))
            if new:
                grown.append((path, len(new)))
                tokens += new
            if len(new) == len(missing):
                complete[place] = path
        if tokens:
            self._forward(tokens, grown)
        return complete

    def _forward(self, tokens: list[Token], grown: list[tuple[list[int], int]]) -> None:
        cache = self.cache
        visible = np.zeros((len(tokens), cache.gather_held()), dtype=bool)
        nodes: list[int] = []
        for path, new in grown:
            slots, rows = cache.slots(path), slice(len(nodes), len(nodes) + new)
            visible[rows, slots[:-new]] = True
            visible[rows, slots[-new:]] = np.tri(new, dtype=bool)
            nodes += path[-new:]
        mask = torch.zeros(visible.shape, dtype=self._dtype, device=self._device)
        mask.masked_fill_(self._tensor(~visible), -torch.inf)
        written = self._tensor(cache.slots(nodes))
        hidden = self._network.base_model(
            inputs_embeds=embed(self._network, tokens),
            position_ids=self._tensor(cache.depth[nodes][None]),
            use_cache=False,
            tree_pass=_Pass(cache, written, mask),
        ).last_hidden_state
        cache.write("hidden", written, hidden)
        self.computed += len(tokens)

    def _tensor(self, array: Any) -> Tensor:
        return torch.from_numpy(array).to(self._device)


def embed(network: Any, tokens: Sequence[Token]) -> Tensor:
    """A batch of one row, with each soft token's own vector in its place."""
    embeddings = network.get_input_embeddings()
    ids = [token if isinstance(token, int) else 0 for token in tokens]
    row: Tensor = embeddings(torch.tensor(ids, device=embeddings.weight.device))
    for place, token in enumerate(tokens):
        if isinstance(token, bytes):
            row[place] = torch.frombuffer(bytearray(token), dtype=torch.float32)
    return row[None]


@dataclass(frozen=True, slots=True)
class _Pass:
    cache: PrefixCache
    slots: Tensor
    mask: Tensor


def _tree_attention(
    module: Any, query: Tensor, key: Tensor, value: Tensor, attention_mask: object, *, tree_pass: _Pass, **options: Any
) -> tuple[Tensor, None]:
    if options.get("softcap") or options.get("s_aux") is not None:
        raise NotImplementedError("its attention is capped or has sinks")
    cache, mask = tree_pass.cache, tree_pass.mask
    keys, values = (
        cache.write((module.layer_idx, name), tree_pass.slots, new[0])[None, :, : mask.shape[1]]
        for name, new in (("keys", key), ("values", value))
    )
    output = scaled_dot_product_attention(
        query, keys, values, attn_mask=mask, scale=options.get("scaling"), enable_gqa=True
    )
    return output.transpose(1, 2).contiguous(), None


transformers.AttentionInterface.register(_ATTENTION, _tree_attention)
