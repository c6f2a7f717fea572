"""The `local:` backend. Importing this file does not import torch."""

import asyncio
import logging
import sys
import threading
import weakref
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self

from pydantic import PositiveFloat, PositiveInt

from forestep.core.concurrency import in_thread
from forestep.core.errors import require
from forestep.core.model import Abilities, Model, Reply, Request
from forestep.core.usage import Usage
from forestep.models.local.adapter import Adapter

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from forestep.models.local.engine import Engine

Precision = Literal["auto", "int8", "float32", "bfloat16", "float16"]
log = logging.getLogger("forestep")


class LocalModel(Model):
    """A model run on this machine. Its weights are downloaded and loaded when it is first used.

    Args:
        source: A Hugging Face hub id, or a folder.
        device: A torch device. By default CUDA, else MPS, else the CPU.
        precision: By default `int8` weights on an x86 CPU, `float32` on another, and 16 bits on a GPU.
        cache_gb: The memory that the KV cache may fill, which also bounds the length of a prompt. By default 4 on a
            CPU, and half of what is free on a GPU.
        max_tokens: The longest reply.
        adapter: A folder with a LoRA adapter, which is merged into the weights.
    """

    abilities = Abilities(grammar=True, scores=True, soft_tokens=True)

    def __init__(
        self,
        source: str,
        *,
        device: str | None = None,
        precision: Precision = "auto",
        cache_gb: PositiveFloat | None = None,
        max_tokens: PositiveInt = 1024,
        adapter: Path | None = None,
    ) -> None:
        self.name = f"local:{source}"
        self.settings = {"precision": precision, "max_tokens": max_tokens}
        self.source = source
        self.device = device
        self.precision = precision
        self.cache_gb = cache_gb
        self.max_tokens = max_tokens
        self.adapter = Adapter.read(Path(adapter)) if adapter else None
        if self.adapter:
            self.settings = {**self.settings, "adapter": self.adapter.sha256[:24]}
            self.privileges = self.adapter.privileges
            if self.adapter.record and self.adapter.record.forecasts:
                self.abilities = replace(self.abilities, forecasts=True)
        self._tuned: weakref.WeakValueDictionary[str, LocalModel] = weakref.WeakValueDictionary()
        self._engine: Engine | None = None
        self._loading = threading.Lock()

    def __getstate__(self) -> dict[str, object]:
        # Another process loads the weights for itself.
        return vars(self) | {"_engine": None, "_loading": None, "_tuned": None}

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state, _loading=threading.Lock(), _tuned=weakref.WeakValueDictionary())

    def with_adapter(self, folder: Path) -> "LocalModel":
        """Return this model with an adapter merged in. Agents that add the same one share a copy of the weights."""
        tuned = LocalModel(
            self.source,
            device=self.device,
            precision=self.precision,
            cache_gb=self.cache_gb,
            max_tokens=self.max_tokens,
            adapter=folder,
        )
        return self._tuned.setdefault(tuned.settings["adapter"], tuned)

    def price(self, usage: Usage) -> float:
        return 0.0

    @property
    def engine(self) -> "Engine":
        """The engine, which is loaded on first use."""
        with self._loading:
            if self._engine is None:
                require("local", self.name, "torch", "transformers", "llguidance")
                if sys.stderr.isatty():  # The imports alone take seconds, before there is any bar to show.
                    log.warning("Loading %s.", self.source)
                from forestep.models.local.engine import Engine

                self._engine = Engine.load(self.source, self.device, self.precision, self.cache_gb, self.adapter)
                self.context_window = self._engine.context_window
            return self._engine

    async def __aenter__(self) -> Self:
        if self._engine is None:
            await in_thread(lambda: self.engine)
        return self

    async def generate(self, request: Request) -> Reply:
        if on_partial := request.on_partial:  # The engine has a thread of its own.
            loop = asyncio.get_running_loop()
            request = replace(request, on_partial=lambda reply: loop.call_soon_threadsafe(on_partial, reply))
        async with self:
            return await asyncio.wrap_future(self.engine.generate(request, self.max_tokens))

    async def score(self, request: Request) -> Reply:
        async with self:
            return await asyncio.wrap_future(self.engine.score(request))

    async def embed(self, texts: Sequence[str]) -> "NDArray[np.float32]":
        async with self:
            engine = self.engine
            means = engine.vocabulary.mean_embeddings(texts, engine.network.get_input_embeddings())
            return means.cpu().numpy()

    async def hidden_states(self, context: str, texts: Sequence[str]) -> "NDArray[np.float32]":
        async with self:
            means = await asyncio.wrap_future(self.engine.hidden_states(context, texts))
            return means.numpy()
