"""Attention over a prefix that a whole batch shares. It is neither copied for each example, nor given gradients."""

from typing import Any

import torch
import transformers
from torch import Tensor

NAME = "forestep_prefix"

Prefix = dict[int, tuple[Tensor, Tensor]]
"""Each layer's keys and values, of shape (heads, token, width)."""


def _attend(
    module: Any, query: Tensor, key: Tensor, value: Tensor, attention_mask: object, *, prefix: Prefix, **options: Any
) -> tuple[Tensor, None]:
    """A layer that `prefix` lacks is entered in it, so a first pass over the prefix itself fills it."""
    batch, heads, length, width = query.shape
    groups = key.shape[1]
    query = (query * (options.get("scaling") or width**-0.5)).unflatten(1, (groups, -1)).transpose(0, 1)
    keys, values = prefix.get(module.layer_idx, (key[0, :, :0], value[0, :, :0]))
    prefix.setdefault(module.layer_idx, (key[0], value[0]))

    future = torch.full((length, length), -torch.inf, dtype=query.dtype, device=query.device).triu(1)
    shared = (query.flatten(1, 3) @ keys.mT).view(*query.shape[:-1], keys.shape[1])
    own = query @ key.transpose(0, 1)[:, :, None].mT + future
    on_shared, on_own = torch.cat([shared, own], -1).softmax(-1).split([keys.shape[1], length], -1)
    output = (on_shared.flatten(1, 3) @ values).view(query.shape) + on_own @ value.transpose(0, 1)[:, :, None]
    return output.permute(1, 3, 0, 2, 4).reshape(batch, length, heads, width), None


transformers.AttentionInterface.register(NAME, _attend)
