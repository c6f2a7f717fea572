"""Swapping a network's linear layers for the CPU's faster ones, on all cores."""

from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Self

import torch
from torch import nn
from tqdm import tqdm

from forestep.models.local.int8_store import Int8Store
from forestep.models.local.linear import Int8Linear, PackedLinear, quantize

_MOST_THREADS = 8


class Packer:
    """It starts on the stored layers when it is entered, so that they are packed while transformers is imported."""

    def __init__(self, *, int8: bool, store: Int8Store | None) -> None:
        self._int8 = int8
        self._store = store
        self._pool = ThreadPoolExecutor(min(torch.get_num_threads(), _MOST_THREADS), "forestep-packer")
        self._stored: dict[str, Future[Int8Linear | None]] = {}

    def __enter__(self) -> Self:
        if self._store:
            for name in self._store.layers():
                self._stored[name] = self._pool.submit(_read, self._store, name)
        return self

    def __exit__(self, *exception: object) -> None:
        self._pool.shutdown(cancel_futures=True)

    def swap_layers(self, network: nn.Module) -> None:
        """Bring a network to float32. Each layer is let go as soon as it is swapped, so that memory never doubles."""
        if torch.backends.mkldnn.is_available():
            modules = network.named_modules(remove_duplicate=False)
            names = [name for name, module in modules if type(module) is nn.Linear]
            for _ in tqdm(self._swap_all(network, names), "Packing weights", len(names), leave=False, disable=None):
                pass
        network.float()

    def _swap_all(self, network: nn.Module, names: list[str]) -> Iterator[None]:
        """Yields as each layer is done."""
        for name, stored in self._stored.items():
            if stored.result() and name in names:
                self._swap(network, name)
                yield
        missing = [name for name in names if type(network.get_submodule(name)) is nn.Linear]
        yield from self._pool.map(lambda name: self._swap(network, name), missing)

    def _swap(self, network: nn.Module, name: str) -> None:
        linear = network.get_submodule(name)
        assert isinstance(linear, nn.Linear)
        layer = self._int8_layer(name, linear) if self._int8 else PackedLinear(linear.weight)
        if linear.bias is not None:
            layer.bias = linear.bias.float()
        network.set_submodule(name, layer)

    def _int8_layer(self, name: str, linear: nn.Linear) -> Int8Linear:
        if name in self._stored and (layer := self._stored[name].result()):
            return layer
        quantized = quantize(linear.weight)
        if self._store:
            self._store.write(name, quantized)
        return Int8Linear(quantized)


def _read(store: Int8Store, name: str) -> Int8Linear | None:
    quantized = store.read(name)
    return Int8Linear(quantized) if quantized else None
