"""Choosing a runner, and the plain one for architectures that the prefix tree cannot serve."""

import logging
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from forestep.core.errors import explain
from forestep.models.local.runner import Need, Runner, TreeRunner, embed
from forestep.models.local.vocabulary import Token

log = logging.getLogger("forestep")


class PlainRunner:
    """One sequence at a time through transformers' own cache, which is kept for as long as the sequence only grows."""

    def __init__(self, network: Any, context: int) -> None:
        self.context = context
        self.computed = 0
        self.spare = 0
        self._network = network
        self._tokens: list[Token] = []
        self._past: Any = None

    def cached(self, tokens: Sequence[Token]) -> int:
        return len(self._tokens) if self._past is not None and list(tokens[: len(self._tokens)]) == self._tokens else 0

    @torch.inference_mode()
    def run(self, needs: Sequence[Need]) -> list[Tensor | None]:
        need = needs[0]
        known = self.cached(need.tokens[: -need.outputs])
        past, self._past = self._past if known else None, None
        new = embed(self._network, need.tokens[known:])
        output = self._network(inputs_embeds=new, use_cache=True, **({"cache": past} if known else {}))
        self._tokens, self._past = list(need.tokens), getattr(output, "cache", None)
        self.computed += new.shape[1]
        return [output.logits[0, -need.outputs :].float().cpu(), *[None] * (len(needs) - 1)]


def choose_runner(network: Any, cache_bytes: float) -> Runner:
    """The tree runner, if on a small branching trial it gives the same logits as the network does by itself."""
    config = network.config.get_text_config()
    context = getattr(config, "max_position_embeddings", None) or 4096
    attention = network.config._attn_implementation
    trial = [Need([45, 89, 64, 77, 51, 93]), Need([45, 89, 64, 58, 72, 82, 66])]
    try:
        window = getattr(config, "sliding_window", None) or getattr(config, "attention_chunk_size", None)
        if window and window < context:
            raise NotImplementedError("its attention has a sliding window")
        if (getattr(config, "rope_parameters", None) or {}).get("rope_type") in ("dynamic", "longrope"):
            raise NotImplementedError("its position encoding changes with the length")
        expected = torch.stack([PlainRunner(network, context).run([need])[0] for need in trial])  # type: ignore[misc]
        runner = TreeRunner(network, cache_bytes, context)
        runner.run([Need(trial[0].tokens[:4])])
        found = torch.stack(runner.run(trial))  # type: ignore[arg-type]
        if not (found - expected).norm() <= (0.01 if network.dtype == torch.float32 else 0.05) * expected.norm():
            raise NotImplementedError("its results differ there")
    except Exception as error:
        reason = str(error) if isinstance(error, NotImplementedError) else explain(error)[:120]
        log.warning("%s runs without batching or the prefix tree, and so more slowly: %s.", config.model_type, reason)
        network.set_attn_implementation(attention)
        return PlainRunner(network, context)
    runner.cache.clear()
    runner.computed = 0
    return runner
