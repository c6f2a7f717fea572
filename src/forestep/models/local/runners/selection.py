"""Choosing a runner, by trying the prefix tree against the network's own logits."""

import logging
from typing import Any

import torch
from torch import Tensor

from forestep.core.errors import explain
from forestep.models.local.devices import DeviceLimits
from forestep.models.local.network import context_length, device_of, require_finite
from forestep.models.local.runners import LogitsQuery, Runner
from forestep.models.local.runners.fallback import LongRopeRunner, SequentialRunner, SingleTokenRunner
from forestep.models.local.runners.tree import TreeRunner
from forestep.models.local.vocabulary import Token

_BRANCHES: list[list[Token]] = [[45, 89, 64, 77, 51], [45, 89, 64, 58, 72]]
log = logging.getLogger("forestep")


def choose_runner(network: Any, limits: DeviceLimits) -> Runner:
    """Return the tree runner if it gives this network's own logits, and otherwise a slower one that does."""
    own_attention = network.config._attn_implementation
    config = network.config.get_text_config()
    expected = _own_logits(network, _BRANCHES)
    try:
        tree = _verified_tree_runner(network, limits, expected)
    except Exception as error:
        reason = str(error) if isinstance(error, NotImplementedError) else explain(error)[:120]
        log.warning("%s runs one sequence at a time, and so more slowly: %s.", config.model_type, reason)
        network.set_attn_implementation(own_attention)
        return SequentialRunner(network) if _resumes_with_several_tokens(network) else SingleTokenRunner(network)
    rope = getattr(config, "rope_parameters", None) or {}
    if rope.get("rope_type") == "longrope":
        return LongRopeRunner(network, tree, rope["original_max_position_embeddings"], own_attention)
    return tree


def _verified_tree_runner(network: Any, limits: DeviceLimits, expected: Tensor) -> TreeRunner:
    """Return a tree runner that passed a small branching trial, or raise `NotImplementedError` with the reason."""
    config = network.config.get_text_config()
    _check_layers(config)
    runner = TreeRunner(network, limits)
    runner.run([LogitsQuery(_BRANCHES[0][:2])])  # So that the trial also reads from the cache.
    if not _agrees(runner.run(list(map(LogitsQuery, _BRANCHES))), expected, network):
        raise NotImplementedError("its results differ in the prefix tree")
    if _has_window(config, context_length(network)) and not any(kind.window for kind in runner.layer_kinds):
        raise NotImplementedError("its layers do not state their sliding window")
    runner.cache.clear()
    runner.computed = 0
    return runner


def _resumes_with_several_tokens(network: Any) -> bool:
    tokens = _BRANCHES[0]
    runner = SequentialRunner(network)
    runner.run([LogitsQuery(tokens[:3])])
    try:
        found = runner.run([LogitsQuery(tokens)])
    except Exception:
        return False
    return _agrees(found, _own_logits(network, [tokens]), network)


@torch.inference_mode()
def _own_logits(network: Any, sequences: list[list[Token]]) -> Tensor:
    logits: Tensor = network(torch.tensor(sequences, device=device_of(network)), use_cache=False).logits
    return require_finite(logits[:, -1].float(), network)


def _agrees(found: list[Any], expected: Tensor, network: Any) -> bool:
    tolerance = 0.01 if network.dtype == torch.float32 else 0.05
    return bool((torch.cat(found) - expected).norm() <= tolerance * expected.norm())


def _check_layers(config: Any) -> None:
    """Refuse what might differ too little on short sequences to fail the trial."""
    others = set(getattr(config, "layer_types", None) or ()) - {"full_attention", "sliding_attention", "attention"}
    if getattr(config, "attention_chunk_size", None):
        others.add("chunked_attention")
    if others:
        raise NotImplementedError(f"it has layers of type {', '.join(sorted(others))}")


def _has_window(config: Any, context: int) -> bool:
    layer_types = getattr(config, "layer_types", None) or ["sliding_attention"]
    return "sliding_attention" in layer_types and (getattr(config, "sliding_window", None) or context) < context
