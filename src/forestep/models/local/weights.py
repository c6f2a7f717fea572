"""Fetching a model and putting it on a device."""

import logging
import sys
from pathlib import Path
from typing import Any

import huggingface_hub
import torch
import transformers
from huggingface_hub.errors import HFValidationError, RepositoryNotFoundError

from forestep.core.errors import ServiceError, UsageError, explain, require
from forestep.core.text import scrub
from forestep.models.local.adapter import Adapter
from forestep.models.local.int8_store import Int8Store
from forestep.models.local.packing import Packer

_CPU = torch.device("cpu")
_FILES = ["*.json", "*.safetensors", "*.jinja", "*.txt", "*.model"]
log = logging.getLogger("forestep")


def fetch(source: str) -> Path:
    """The model's folder. The hub is only asked for a model that is not on disk, and then progress is shown."""
    folder = Path(source).expanduser()
    if folder.is_dir():
        return folder
    try:
        cached = _cached(source)
        if cached is not None:
            return cached
        log.warning("Downloading %s. This happens once.", source)
        return Path(huggingface_hub.snapshot_download(source, allow_patterns=_FILES, ignore_patterns=["*/*"]))
    except (HFValidationError, RepositoryNotFoundError):
        raise UsageError(
            f"{source} is neither a folder nor a model that you can read on the Hugging Face hub. "
            "Check the name; a gated model also needs HF_TOKEN."
        ) from None
    except Exception as error:
        raise ServiceError(f"Cannot download {source}: {scrub(explain(error))[:300]}") from error


def _cached(source: str) -> Path | None:
    """The model's folder in the hub's cache, if a download left it complete."""
    config = huggingface_hub.try_to_load_from_cache(source, "config.json")
    if not isinstance(config, str):
        return None
    folder = Path(config).parent
    has_tokenizer = (folder / "tokenizer.json").exists() and (folder / "tokenizer_config.json").exists()
    if has_tokenizer and _has_all_shards(folder):
        return folder
    return None


def _has_all_shards(folder: Path) -> bool:
    """Whether the weights are whole: one `model.safetensors`, or as many shards as `model-00001-of-00003` names."""
    shards = list(folder.glob("model*.safetensors"))
    if not shards:
        return False
    total = shards[0].stem.rpartition("-of-")[2]
    expected = int(total) if total.isdigit() else 1
    return len(shards) == expected


def load(
    source: str, device: torch.device, precision: str, *, differentiable: bool = False, adapter: Adapter | None = None
) -> tuple[Any, Any]:
    """The network and its tokenizer. No code from the model's repository is run, and nothing is unpickled."""
    folder = fetch(source)
    if not sys.stderr.isatty():
        transformers.logging.disable_progress_bar()
    if device.type == "cpu" and precision in ("int8", "float32") and not differentiable:
        return _load_packed(folder, source, adapter, int8=precision == "int8")
    dtype = getattr(torch, "float32" if precision == "int8" else precision)
    return _load_plain(folder, source, adapter, dtype, device)


def _load_packed(folder: Path, source: str, adapter: Adapter | None, *, int8: bool) -> tuple[Any, Any]:
    store = Int8Store(folder) if int8 and adapter is None else None
    # Layers are swapped one by one from the stored type, to save memory. An exact merge needs float32 before that.
    dtype = "auto" if adapter is None or int8 else torch.float32
    with Packer(int8=int8, store=store) as packer:
        network, tokenizer = _load_plain(folder, source, adapter, dtype, _CPU)
        try:
            packer.swap_layers(network)
            network(torch.tensor([[1, 2]]))
            return network, tokenizer
        except (AttributeError, RuntimeError):  # Some architectures reach into their linear layers for the weights.
            log.warning("%s cannot use the fast linear layers, so it runs in plain float32.", source)
    if store:
        store.abandon()
    return _load_plain(folder, source, adapter, torch.float32, _CPU)


def _load_plain(
    folder: Path, source: str, adapter: Adapter | None, dtype: Any, device: torch.device
) -> tuple[Any, Any]:
    options = {"dtype": dtype, "use_safetensors": True, "trust_remote_code": False}
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
        network = transformers.AutoModelForCausalLM.from_pretrained(folder, **options)
        network = network.eval().requires_grad_(False).to(device)
    except Exception as error:
        raise UsageError(f"Cannot load {source} as a language model: {explain(error)[:300]}") from error
    return _with_adapter(network, tokenizer, adapter, source), tokenizer


def _with_adapter(network: Any, tokenizer: Any, adapter: Adapter | None, source: str) -> Any:
    if adapter is None:
        return network
    require("tuning", "An adapter", "peft")
    from forestep.models.local.merging import merge

    return merge(adapter, network, tokenizer, source)
