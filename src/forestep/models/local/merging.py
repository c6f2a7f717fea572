"""Adding a LoRA adapter into a network's own weights, after which it costs no time."""

import logging
import warnings
from pathlib import PurePath
from typing import Any

import peft
import safetensors.torch

from forestep.core.errors import UsageError, explain
from forestep.models.embeddings import mean_embeddings
from forestep.models.fingerprint import FINGERPRINT_TEXT
from forestep.models.local.adapter import WEIGHTS_FILE, Adapter

log = logging.getLogger("forestep")


def merge(adapter: Adapter, network: Any, tokenizer: Any, source: str) -> Any:
    """The network with the adapter in it. `source` names the network in errors."""
    if adapter.record:
        embedding = mean_embeddings([FINGERPRINT_TEXT], tokenizer.backend_tokenizer, network.get_input_embeddings())
        if not adapter.record.base_model.matches(embedding[0].tolist()):
            raise _wrong_model(adapter, source, "it has other embeddings")
    try:
        tensors = safetensors.torch.load(adapter.weights)
    except safetensors.SafetensorError as error:
        raise UsageError(f"{adapter.folder / WEIGHTS_FILE} is damaged: {explain(error)[:200]}") from None
    try:
        with warnings.catch_warnings(action="ignore"):  # What peft only warns of is an error below.
            config = peft.LoraConfig.from_peft_type(**adapter.config | {"base_model_name_or_path": None})
            tuned = peft.get_peft_model(network, config)
            loaded: Any = peft.set_peft_model_state_dict(tuned, tensors)
    except (RuntimeError, ValueError, TypeError, LookupError) as error:
        raise _wrong_model(adapter, source, " ".join(explain(error).split())[:200]) from None
    missing = [name for name in loaded.missing_keys if "lora_" in name]
    if missing or loaded.unexpected_keys:
        raise _wrong_model(adapter, source, "it has other layers")
    _warn_of_other_name(adapter, source)
    return tuned.merge_and_unload().eval().requires_grad_(False)


def _wrong_model(adapter: Adapter, source: str, cause: str) -> UsageError:
    name = adapter.base_model
    advice = f"Pass --model local:{name.removeprefix('local:')}" if name else "Name that model with --model"
    return UsageError(
        f"The adapter in {adapter.folder} was trained for {name or 'another model'}, "
        f"and does not fit {source} ({cause}). {advice}, or tune this one."
    )


def _warn_of_other_name(adapter: Adapter, source: str) -> None:
    """Another tool's adapter has only a name for its model, and a copy of that model may be named anything."""
    if adapter.record is None and adapter.base_model and PurePath(adapter.base_model).name != PurePath(source).name:
        log.warning("The adapter in %s names %s as its model, not %s.", adapter.folder, adapter.base_model, source)
