"""A served model's input embeddings, read from its files without loading the network."""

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

_NAMES = ("embed_tokens.weight", "tok_embeddings.weight", "word_embeddings.weight", "embed_in.weight", "wte.weight")
_loading = threading.Lock()


def mean_embeddings(source: str, texts: Sequence[str]) -> NDArray[np.float32]:
    """One row a text, the same as the embedded engine gives, since that is what encoders are trained on."""
    with _loading:
        tokenizer, table = _load(source)
    rows = (tokenizer.encode(f" {text}", add_special_tokens=False).ids for text in texts)
    return torch.stack([table[row].float().mean(0) for row in rows]).numpy()


@functools.lru_cache(maxsize=2)
def _load(source: str) -> tuple[Any, torch.Tensor]:
    folder = Path(source).expanduser()
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(
            folder if folder.is_dir() else source, trust_remote_code=False
        )
        with safe_open(_shard(source), "pt") as tensors:
            return tokenizer.backend_tokenizer, tensors.get_tensor(_table_name(tensors.keys()))
    except Exception as error:
        raise UsageError(
            f"Cannot read the embedding table of {source} ({scrub(explain(error))[:200]}). "
            "Name the served model's hub id or folder with the option weights."
        ) from error


def _shard(source: str) -> Path:
    """Of a model in many files, only the one that holds the table is downloaded."""
    try:
        shards = json.loads(_file(source, "model.safetensors.index.json").read_bytes())["weight_map"]
    except (FileNotFoundError, EntryNotFoundError):
        return _file(source, "model.safetensors")
    return _file(source, shards[_table_name(shards)])


def _file(source: str, name: str) -> Path:
    folder = Path(source).expanduser()
    return folder / name if folder.is_dir() else Path(huggingface_hub.hf_hub_download(source, name))


def _table_name(names: Iterable[str]) -> str:
    if found := [name for name in names if name.endswith(_NAMES)]:
        return min(found, key=len)
    raise LookupError("no tensor has the name of one")
