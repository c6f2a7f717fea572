"""Fetching a model's weights, loading them onto a device, and merging an adapter into them."""

import logging
import sys
import warnings
from pathlib import Path, PurePath
from typing import Any

import huggingface_hub
import safetensors.torch
import torch
import transformers
from huggingface_hub.errors import HFValidationError, RepositoryNotFoundError

from forestep.core.errors import ServiceError, UsageError, explain, require
from forestep.core.text import scrub
from forestep.models.embeddings import mean_embeddings
from forestep.models.fingerprint import FINGERPRINT_TEXT
from forestep.models.local.adapter import WEIGHTS_FILE, Adapter
from forestep.models.local.quantization import Int8Store, LayerPacker

_CPU = torch.device("cpu")
_FILES = ["*.json", "*.safetensors", "*.jinja", "*.txt", "*.model"]
log = logging.getLogger("forestep")


def fetch(source: str) -> Path:
    """Return the model's folder. The hub is only asked for a model that is not on disk."""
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
    """Return the model's folder in the hub's cache, if a download left it complete."""
    config = huggingface_hub.try_to_load_from_cache(source, "config.json")
    if not isinstance(config, str):
        return None
    folder = Path(config).parent
    has_tokenizer = (folder / "tokenizer.json").exists() and (folder / "tokenizer_config.json").exists()
    if has_tokenizer and _has_all_shards(folder):
        return folder
    return None


def _has_all_shards(folder: Path) -> bool:
    """Check for one `model.safetensors`, or for as many shards as `model-00001-of-00003` names."""
    shards = list(folder.glob("model*.safetensors"))
    if not shards:
        return False
    total = shards[0].stem.rpartition("-of-")[2]
    expected = int(total) if total.isdigit() else 1
    return len(shards) == expected


def load(
    source: str, device: torch.device, precision: str, *, differentiable: bool = False, adapter: Adapter | None = None
) -> tuple[Any, Any]:
    """Return the network and its tokenizer. No code from the model's repository is run, and nothing is unpickled."""
    folder = fetch(source)
    if not sys.stderr.isatty():
        transformers.logging.disable_progress_bar()
    if device.type == "cpu" and precision in ("int8", "float32") and not differentiable:
        return _load_packed(folder, source, adapter, int8=precision == "int8")
    dtype = getattr(torch, "float32" if precision == "int8" else precision)
    return _load_plain(folder, source, adapter, dtype, device)


def _load_packed(folder: Path, source: str, adapter: Adapter | None, *, int8: bool) -> tuple[Any, Any]:
    """Load for the CPU, with the fast linear layers if the architecture can use them."""
    store = Int8Store(folder) if int8 and adapter is None else None
    # Layers are swapped one by one from the stored type, to save memory. An exact merge needs float32 before that.
    dtype = "auto" if adapter is None or int8 else torch.float32
    with LayerPacker(int8=int8, store=store) as packer:
        network, tokenizer = _load_plain(folder, source, adapter, dtype, _CPU)
        try:
            packer.swap_layers(network)
            network(torch.tensor([[1, 2]]))
            return network, tokenizer
        except (AttributeError, RuntimeError):  # Some architectures reach into their linear layers for the weights.
            log.warning("%s cannot use the fast linear layers, so it runs in plain float32.", source)
    if store:
        store.delete()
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
    if adapter:
        network = _merge_adapter(adapter, network, tokenizer, source)
    return network, tokenizer


def _merge_adapter(adapter: Adapter, network: Any, tokenizer: Any, source: str) -> Any:
    """Add a LoRA adapter into the network's own weights, after which it costs no time."""
    require("tuning", "An adapter", "peft")
    import peft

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
    # Another tool's adapter has only a name for its model, and a copy of that model may be named anything.
    if adapter.record is None and adapter.base_model and PurePath(adapter.base_model).name != PurePath(source).name:
        log.warning("The adapter in %s names %s as its model, not %s.", adapter.folder, adapter.base_model, source)
    return tuned.merge_and_unload().eval().requires_grad_(False)


def _wrong_model(adapter: Adapter, source: str, cause: str) -> UsageError:
    name = adapter.base_model
    advice = f"Pass --model local:{name.removeprefix('local:')}" if name else "Name that model with --model"
    return UsageError(
        f"The adapter in {adapter.folder} was trained for {name or 'another model'}, "
        f"and does not fit {source} ({cause}). {advice}, or tune this one."
    )
