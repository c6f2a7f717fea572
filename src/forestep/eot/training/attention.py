"""Attention over a prefix that a whole batch shares, such as the instructions, which makes training quicker.

The prefix is neither copied for each example, nor given gradients.
"""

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
    """Attend to the shared prefix and, causally, to the example's own tokens.

    A layer that `prefix` lacks is added to it, so a first pass over the prefix itself fills it.
    """
    batch, heads, length, width = query.shape
    key_heads = key.shape[1]
    if module.layer_idx in prefix:
        prefix_keys, prefix_values = prefix[module.layer_idx]
    else:
        prefix[module.layer_idx] = (key[0], value[0])
        prefix_keys = key[0, :, :0]
        prefix_values = value[0, :, :0]
    prefix_length = prefix_keys.shape[1]

    # All three take the shape (key head, batch, query head of that key head, token, width).
    scaling = options.get("scaling") or width**-0.5
    queries = (query * scaling).unflatten(1, (key_heads, -1)).transpose(0, 1)
    own_keys = key.transpose(0, 1)[:, :, None]
    own_values = value.transpose(0, 1)[:, :, None]

    causal_mask = torch.full((length, length), -torch.inf, dtype=queries.dtype, device=queries.device).triu(1)
    prefix_scores = (queries.flatten(1, 3) @ prefix_keys.mT).view(*queries.shape[:-1], prefix_length)
    own_scores = queries @ own_keys.mT + causal_mask
    weights = torch.cat([prefix_scores, own_scores], -1).softmax(-1)
    prefix_weights, own_weights = weights.split([prefix_length, length], -1)
    from_prefix = (prefix_weights.flatten(1, 3) @ prefix_values).view(queries.shape)
    output = from_prefix + own_weights @ own_values
    return output.permute(1, 3, 0, 2, 4).reshape(batch, length, heads, width), None


transformers.AttentionInterface.register(NAME, _attend)
