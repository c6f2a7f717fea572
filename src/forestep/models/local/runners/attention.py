"""Attention over the prefix cache. It stands in for a transformers network's own attention function."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor

from forestep.models.local.runners.attention_plan import AttentionPlan, AttentionPlanner, Block, Extension, Indices
from forestep.models.local.runners.prefix_cache import PrefixCache

NAME = "forestep_tree"


@dataclass(frozen=True, slots=True)
class LayerKind:
    """The traits of an attention layer. Layers of one kind share a plan."""

    group: int
    """How many query heads share a key head."""
    window: int | None
    softcap: float | None
    has_sinks: bool


@dataclass(frozen=True, slots=True)
class TreePass:
    """The state of one forward pass, which every attention layer is given."""

    cache: PrefixCache
    extensions: Sequence[Extension]
    positions: Indices
    slots: Tensor
    gather_below: int
    plans: dict[LayerKind, AttentionPlan] = field(default_factory=dict)

    def plan(self, kind: LayerKind, like: Tensor) -> AttentionPlan:
        """Return the pass's plan for a kind of layer, which is made once."""
        if kind not in self.plans:
            planner = AttentionPlanner(self.positions, kind.window, kind.group, self.gather_below, like)
            self.plans[kind] = planner.plan(self.extensions)
        return self.plans[kind]


def tree_attention(
    module: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: object,
    *,
    tree_pass: TreePass,
    scaling: float | None = None,
    sliding_window: int | None = None,
    softcap: float | None = None,
    s_aux: Tensor | None = None,
    **options: Any,
) -> tuple[Tensor, None]:
    """Store a layer's new keys and values, and let each new token attend to its own sequence.

    The arguments are named by transformers, in which `s_aux` holds each head's attention sink.
    """
    _, heads, count, width = query.shape
    key_heads = key.shape[1]
    kind = LayerKind(heads // key_heads, sliding_window, softcap, s_aux is not None)
    plan = tree_pass.plan(kind, query)
    keys = tree_pass.cache.write(f"keys {module.layer_idx}", tree_pass.slots, key[0])
    values = tree_pass.cache.write(f"values {module.layer_idx}", tree_pass.slots, value[0])

    # The query heads of one key head become rows of their own, so that its keys are read once for all of them.
    queries = query.view(key_heads, kind.group, count, width).transpose(1, 2)
    queries = queries.contiguous() if plan.rows is None else queries.index_select(1, plan.rows)
    outputs = []
    log_sums = []
    for block, block_queries in zip(plan.blocks, queries.split_with_sizes(plan.sizes, 1), strict=True):
        output, log_sum = _attend(
            block_queries.view(key_heads, block.batch, -1, width),
            _read(keys, block),
            _read(values, block),
            block.mask,
            scaling or width**-0.5,
            softcap,
        )
        outputs.append(output.reshape(key_heads, -1, kind.group, values.shape[2]))
        log_sums.append(log_sum.reshape(key_heads, -1, kind.group))
    output = torch.cat(outputs, 1)
    if plan.rows is not None or s_aux is not None:
        output = _merge(output, torch.cat(log_sums, 1), plan, s_aux)
    return output.transpose(0, 1).reshape(1, count, heads, -1), None


def _read(stored: Tensor, block: Block) -> Tensor:
    """Return a block's keys or values from the cache."""
    if isinstance(block.slots, slice):
        return stored[:, None, block.slots]
    return torch.unflatten(stored.index_select(1, block.slots), 1, (block.batch, -1))


def _attend(
    queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor | None, scaling: float, softcap: float | None
) -> tuple[Tensor, Tensor]:
    """Attend within one block. Also return the log of each softmax's denominator, by which blocks are merged."""
    if _has_fused_kernel(queries.device) and not softcap and keys.shape == values.shape:
        fused = torch._scaled_dot_product_flash_attention_for_cpu
        return fused(queries, keys, values, attn_mask=mask, scale=scaling)
    scores = (queries * scaling @ keys.mT).float()
    if softcap:
        scores = scores.div_(softcap).tanh_().mul_(softcap)
    if mask is not None:
        scores += mask
    weights = scores.softmax(-1)
    return weights.to(values.dtype) @ values, scores.amax(-1) - weights.amax(-1).log()


def _has_fused_kernel(device: torch.device) -> bool:
    return device.type == "cpu"


def _merge(outputs: Tensor, log_sums: Tensor, plan: AttentionPlan, sinks: Tensor | None) -> Tensor:
    """Weigh each row's blocks by their shares of its whole softmax. A sink takes a share, and adds nothing."""
    log_sums = _by_row(log_sums, plan).masked_fill_(plan.is_padding, -torch.inf)
    shares = log_sums.softmax(2)
    if sinks is not None:
        shares *= (log_sums.logsumexp(2, keepdim=True) - sinks.view(len(outputs), 1, 1, -1)).sigmoid()
    return _by_row(outputs, plan).mul_(shares.unsqueeze(-1)).sum(2)


def _by_row(by_block: Tensor, plan: AttentionPlan) -> Tensor:
    """Regroup the blocks' results into the shape (key head, row, part, query head, ...)."""
    return torch.unflatten(by_block.index_select(1, plan.parts), 1, plan.is_padding.shape[:2])
