"""Choosing a runner, and the plain one for architectures that the prefix tree cannot serve."""

import logging
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from forestep.core.errors import explain
from forestep.models.local.runner import LogitsQuery, Runner, TreeRunner, embed
from forestep.models.local.vocabulary import Token

_DEFAULT_CONTEXT = 4096
log = logging.getLogger("forestep")


class PlainRunner:
    """One sequence at a time through transformers' own cache, which is kept for as long as the sequence only grows."""

    def __init__(self, network: Any, context: int) -> None:
        self.context = context
        self.computed = 0
        self.draft_budget = 0
        self._network = network
        self._tokens: list[Token] = []
        self._past: Any = None

    def cached(self, tokens: Sequence[Token]) -> int:
        length = len(self._tokens)
        if self._past is not None and list(tokens[:length]) == self._tokens:
            return length
        return 0

    @torch.inference_mode()
    def run(self, queries: Sequence[LogitsQuery]) -> list[Tensor | None]:
        query = queries[0]
        cached = self.cached(query.tokens[: -query.outputs])
        options = {"cache": self._past} if cached else {}
        self._past = None  # The network updates it in place, so a pass that fails would leave it wrong.
        inputs = embed(self._network, query.tokens[cached:])
        output = self._network(inputs_embeds=inputs, use_cache=True, output_hidden_states=query.hidden, **options)
        self._tokens = list(query.tokens)
        self._past = getattr(output, "cache", None)
        self.computed += inputs.shape[1]
        results: list[Tensor | None] = [None] * len(queries)
        wanted = output.hidden_states[-1] if query.hidden else output.logits
        results[0] = wanted[0, -query.outputs :].float().cpu()
        return results


def context_length(network: Any) -> int:
    return getattr(network.config.get_text_config(), "max_position_embeddings", None) or _DEFAULT_CONTEXT


def choose_runner(network: Any, cache_bytes: float) -> Runner:
    """The tree runner, if on a small branching trial it gives the same logits as the network does by itself."""
    config = network.config.get_text_config()
    context = context_length(network)
    original_attention = network.config._attn_implementation
    try:
        _check_architecture(config, context)
        return _verified_tree_runner(network, cache_bytes, context)
    except NotImplementedError as error:
        reason = str(error)
    except Exception as error:
        reason = explain(error)[:120]
    log.warning("%s runs without batching or the prefix tree, and so more slowly: %s.", config.model_type, reason)
    network.set_attn_implementation(original_attention)
    return PlainRunner(network, context)


def _check_architecture(config: Any, context: int) -> None:
    """Refuse what only differs on long sequences, and so would pass the trial."""
    window = getattr(config, "sliding_window", None) or getattr(config, "attention_chunk_size", None)
    if window and window < context:
        raise NotImplementedError("its attention has a sliding window")
    rope = getattr(config, "rope_parameters", None) or {}
    if rope.get("rope_type") in ("dynamic", "longrope"):
        raise NotImplementedError("its position encoding changes with the length")


def _verified_tree_runner(network: Any, cache_bytes: float, context: int) -> TreeRunner:
    trial = [LogitsQuery([45, 89, 64, 77, 51, 93]), LogitsQuery([45, 89, 64, 58, 72, 82, 66])]
    plain_logits = [PlainRunner(network, context).run([query])[0] for query in trial]
    expected = torch.stack(plain_logits)  # type: ignore[arg-type]
    runner = TreeRunner(network, cache_bytes, context)
    runner.run([LogitsQuery(trial[0].tokens[:4])])  # So that the trial also reads from the cache.
    found = torch.stack(runner.run(trial))  # type: ignore[arg-type]
    tolerance = 0.01 if network.dtype == torch.float32 else 0.05
    agrees = (found - expected).norm() <= tolerance * expected.norm()
    if not agrees:
        raise NotImplementedError("its results differ there")
    runner.cache.clear()
    runner.computed = 0
    return runner
