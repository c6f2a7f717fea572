"""Running the network on many sequences in one pass, with each distinct prefix computed once."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
import transformers
from torch import Tensor

from forestep.models.local.devices import DeviceLimits
from forestep.models.local.network import (
    bytes_per_token,
    context_length,
    device_of,
    inputs,
    logits_from,
    require_finite,
)
from forestep.models.local.runners import LogitsQuery, attention
from forestep.models.local.runners.attention_plan import Extension
from forestep.models.local.runners.prefix_cache import PrefixCache
from forestep.models.local.vocabulary import Token

_MIN_SLOTS = 16
_MAX_SLOTS = 1 << 20


@dataclass
class _Batch:
    """The new tokens of one pass, a row each."""

    tokens: list[Token] = field(default_factory=list)
    positions: list[int] = field(default_factory=list)
    slots: list[int] = field(default_factory=list)
    extensions: list[Extension] = field(default_factory=list)


class TreeRunner:
    """Packs the new tokens of all sequences into one, in which each attends only to its own ancestors.

    The network is transformers' own. Only its attention function is replaced, by one that uses the prefix cache.
    """

    def __init__(self, network: Any, limits: DeviceLimits) -> None:
        slots = int(limits.cache_bytes / bytes_per_token(network))
        self.cache = PrefixCache(max(_MIN_SLOTS, min(slots, _MAX_SLOTS)))
        self.context = min(context_length(network), self.cache.capacity)
        self.computed = 0
        self.draft_budget = 0
        self.layer_kinds: set[attention.LayerKind] = set()
        """The kinds of attention layer that the passes so far have met."""
        self._network = network
        self._limits = limits
        self._device = device_of(network)
        transformers.AttentionInterface.register(attention.NAME, attention.tree_attention)
        network.set_attn_implementation(attention.NAME)

    def cached(self, tokens: list[Token]) -> int:
        return self.cache.match(tokens)[1]

    def discard(self, tokens: list[Token], keep: int) -> None:
        self.cache.discard(tokens, keep)

    @torch.inference_mode()
    def run(self, queries: Sequence[LogitsQuery]) -> list[Tensor | None]:
        self.draft_budget = self._limits.cheap_rows // len(queries) - 1
        self.cache.begin_pass()
        batch = _Batch()
        try:
            output_slots = [self._add(query, batch) for query in queries]
            if batch.tokens:
                self._forward(batch)
            return self._results(queries, output_slots)
        except BaseException:
            self.cache.clear()  # It may now list nodes whose tensors were never written, or have overflowed.
            raise

    def _results(self, queries: Sequence[LogitsQuery], output_slots: list[list[int]]) -> list[Tensor | None]:
        results: list[Tensor | None] = [None] * len(queries)
        need_logits = {}
        for index, slots in enumerate(output_slots):
            if slots and queries[index].hidden:
                results[index] = require_finite(self._hidden(slots).float(), self._network)
            elif slots:
                need_logits[index] = slots
        if need_logits:
            for index, logits in zip(need_logits, self._logits(list(need_logits.values())), strict=True):
                results[index] = logits
        return results

    def _add(self, query: LogitsQuery, batch: _Batch) -> list[int]:
        """Add as many of a query's missing tokens as fit. Return the slots of its outputs, if that completes it."""
        node, start = self.cache.match(query.tokens)
        first_row = len(batch.tokens)
        tokens = query.tokens[start : start + self._limits.tokens_per_pass - first_row]
        end = start + len(tokens)
        left_over = len(query.tokens) - end
        if left_over and not tokens:
            return []
        tip = self.cache.extend(node, start, tokens, growth=left_over + query.growth)
        if tip is None:
            return []
        if tokens:
            batch.tokens += tokens
            batch.positions += range(start, end)
            batch.slots += tip.slots_between(start, end)
            batch.extensions.append(Extension(tip, range(first_row, len(batch.tokens))))
        if left_over:
            return []
        return tip.slots_between(end - query.outputs, end)

    def _forward(self, batch: _Batch) -> None:
        slots = self._tensor(batch.slots)
        positions = np.array(batch.positions)
        tree_pass = attention.TreePass(self.cache, batch.extensions, positions, slots, self._limits.gather_below)
        output = self._network.base_model(
            **inputs(self._network, batch.tokens),
            position_ids=self._tensor(positions)[None],
            use_cache=False,
            tree_pass=tree_pass,
        )
        self.cache.write("hidden", slots, output.last_hidden_state)
        self.computed += len(batch.tokens)
        self.layer_kinds.update(tree_pass.plans)

    def _hidden(self, slots: Any) -> Tensor:
        return self.cache.tensors["hidden"][0, self._tensor(slots)]

    def _logits(self, slot_lists: list[list[int]]) -> Sequence[Tensor]:
        """Compute the logits at each list of slots from cached hidden states, once for each distinct slot."""
        slots, rows = np.unique(np.concatenate(slot_lists), return_inverse=True)
        logits = require_finite(logits_from(self._network, self._hidden(slots)), self._network)
        return torch.split(logits.index_select(0, self._tensor(rows)), list(map(len, slot_lists)))

    def _tensor(self, indices: Any) -> Tensor:
        return torch.as_tensor(indices, device=self._device)
