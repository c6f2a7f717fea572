"""What the engine needs to know about a transformers network, whatever its architecture."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from forestep.core.errors import ServiceError
from forestep.models.local.vocabulary import Token

_DEFAULT_CONTEXT = 4096


def context_length(network: Any) -> int:
    return getattr(network.config.get_text_config(), "max_position_embeddings", None) or _DEFAULT_CONTEXT


def device_of(network: Any) -> torch.device:
    return torch.device(network.get_input_embeddings().weight.device)


def bytes_per_token(network: Any) -> int:
    """Return what the cache holds for a token: every layer's key and value, and the final hidden state."""
    config = network.config.get_text_config()
    heads = getattr(config, "num_key_value_heads", None) or config.num_attention_heads
    head_width = getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads
    keys_and_values = 2 * config.num_hidden_layers * heads * head_width * network.dtype.itemsize
    return int(keys_and_values + 4 * config.hidden_size)


def inputs(network: Any, tokens: Sequence[Token]) -> dict[str, Tensor]:
    """Return the network's arguments for one sequence.

    They are ids unless there are soft tokens, since some networks look the ids up again in later layers.
    """
    soft = {index: token for index, token in enumerate(tokens) if isinstance(token, bytes)}
    ids = [token if isinstance(token, int) else 0 for token in tokens]
    row = torch.tensor([ids], device=device_of(network))
    if not soft:
        return {"input_ids": row}
    embedded = network.get_input_embeddings()(row)
    vectors = torch.frombuffer(bytearray().join(soft.values()), dtype=torch.float32)
    embedded[0, list(soft)] = vectors.view(len(soft), -1).to(embedded)
    return {"inputs_embeds": embedded}


def require_finite(rows: Tensor, network: Any) -> Tensor:
    """Return a network's outputs, unless they have overflowed, which would make replies and scores meaningless."""
    if rows.amax().isfinite():  # NaN counts as the largest, and a logit of minus infinity is a token ruled out.
        return rows
    if network.dtype == torch.float16:
        raise ServiceError("The model's numbers overflow float16. Pass --model-option precision=float32, or bfloat16.")
    raise ServiceError("The model's outputs are not finite numbers. Its weights, adapter or encoder may be damaged.")


def logits_from(network: Any, hidden: Tensor) -> Tensor:
    """Turn final hidden states into float32 logits, scaled as Granite and Cohere do and capped as Gemma 2 does."""
    config = network.config.get_text_config()
    logits: Tensor = network.get_output_embeddings()(hidden).float()
    scale = (getattr(config, "logit_scale", None) or 1) / (getattr(config, "logits_scaling", None) or 1)
    if scale != 1:
        logits = logits * scale
    if cap := getattr(config, "final_logit_softcapping", None):
        logits = (logits / cap).tanh() * cap
    return logits
