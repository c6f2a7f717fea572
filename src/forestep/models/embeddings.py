"""The mean input embedding of a text, from a loaded network or from a served model's files."""

import functools
import json
import threading
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import huggingface_hub
import numpy as np
import torch
import transformers
from huggingface_hub.errors import EntryNotFoundError
from numpy.typing import NDArray
from safetensors import safe_open

from forestep.core.errors import UsageError, explain
from forestep.core.text import scrub

_TABLE_NAMES = (
    "embed_tokens.weight",
    "tok_embeddings.weight",
    "word_embeddings.weight",
    "embed_in.weight",
    "wte.weight",
)
_loading = threading.Lock()


def mean_embeddings(texts: Sequence[str], tokenizer: Any, embedding_layer: Any) -> torch.Tensor:
    """Return the mean input embedding of each text, a row each.

    Training, the embedded engine and vLLM share this, so that an encoder always gets the same input.
    """
    device = embedding_layer.weight.device
    means = []
    for text in texts:
        ids = tokenizer.encode(f" {text}", add_special_tokens=False).ids
        embedded = embedding_layer(torch.tensor(ids, dtype=torch.long, device=device))
        means.append(embedded.float().mean(0))
    return torch.stack(means)


def mean_embeddings_from_files(source: str, texts: Sequence[str]) -> NDArray[np.float32]:
    """Return `mean_embeddings` for a hub id or a folder. Only the embedding table is loaded, not the network."""
    with _loading:
        tokenizer, embedding_layer = _load(source)
    return mean_embeddings(texts, tokenizer, embedding_layer).numpy()


@functools.lru_cache(maxsize=2)
def _load(source: str) -> tuple[Any, Any]:
    folder = Path(source).expanduser()
    location = folder if folder.is_dir() else source
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(location, trust_remote_code=False)
        with safe_open(_file_with_table(source), "pt") as tensors:
            table = tensors.get_tensor(_table_name(tensors.keys()))
        config = transformers.AutoConfig.from_pretrained(location, trust_remote_code=False)
        return tokenizer.backend_tokenizer, _embedding_layer(config, table)
    except Exception as error:
        raise UsageError(
            f"Cannot read the embedding table of {source} ({scrub(explain(error))[:200]}). "
            "Name the served model's hub id or folder with the option weights."
        ) from error


def _embedding_layer(config: Any, table: torch.Tensor) -> Any:
    """Build the architecture's own layer around its table, since some, such as Gemma's, scale what they look up."""
    with torch.device("meta"):
        layer = transformers.AutoModelForCausalLM.from_config(config, trust_remote_code=False).get_input_embeddings()
    layer.weight = torch.nn.Parameter(table, requires_grad=False)
    if hasattr(layer, "scalar_embed_scale"):
        layer.embed_scale = torch.tensor(layer.scalar_embed_scale)
    if any(tensor.is_meta for tensor in [*layer.parameters(), *layer.buffers()]):
        raise NotImplementedError("its embedding layer has other weights too")
    return layer


def _file_with_table(source: str) -> Path:
    """Return the file that holds the embedding table. Of a model in many files, only that one is downloaded."""
    try:
        shards = json.loads(_file(source, "model.safetensors.index.json").read_bytes())["weight_map"]
    except (FileNotFoundError, EntryNotFoundError):
        return _file(source, "model.safetensors")
    return _file(source, shards[_table_name(shards)])


def _file(source: str, name: str) -> Path:
    folder = Path(source).expanduser()
    if folder.is_dir():
        return folder / name
    return Path(huggingface_hub.hf_hub_download(source, name))


def _table_name(names: Iterable[str]) -> str:
    candidates = [name for name in names if name.endswith(_TABLE_NAMES)]
    if not candidates:
        raise LookupError("no tensor has the name of one")
    return min(candidates, key=len)
