"""Faster linear layers for the CPU, in int8 or in pre-packed float32, and the cache of int8 weights on disk.

They run on the oneDNN and FBGEMM kernels that ship inside torch.

torch cannot save a kernel's own layout, so the int8 weights on disk are packed again at each start.
"""

import logging
import shutil
import uuid
import warnings
import zlib
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple, Self

import platformdirs
import safetensors
import safetensors.torch
import torch
import transformers
from torch import Tensor, nn
from tqdm import tqdm

from forestep.core.errors import explain
from forestep.core.text import digest

FORMAT = 1
"""The version of the int8 files on disk."""
_SMALLEST_MODEL_BYTES = 100e6
"""A smaller model is quantised in under a second, and so is not stored."""
_MOST_THREADS = 8
_ROWS_AT_ONCE = 64  # Small enough to stay in the CPU's cache, which makes loading several times faster.
_LEVELS = 63
"""Activations use 7 bits: with 8, the multiply-add of CPUs that lack VNNI overflows."""
_INPUT_ZERO_POINT = _LEVELS + 1
_MOST_FBGEMM_ROWS = 12288
"""Packing a taller matrix, such as a vocabulary's, takes up to three times as long for each weight."""
# As tensors, since turning a number into one takes longer than a decoding step's arithmetic does.
_COARSE = torch.tensor(float(_LEVELS))
_FINE = torch.tensor(2.0 * _LEVELS)
HAS_VNNI = any(torch.cpu.get_capabilities().get(name) for name in ("avx512_vnni", "avx_vnni"))
log = logging.getLogger("forestep")

Product = Callable[[Tensor], Tensor]
"""Rounds rows of numbers from `-_LEVELS` to `_LEVELS`, and multiplies them by one layer's weights."""

# FBGEMM's weights need torch's deprecated quantised tensors.
# Layers are made in threads, where `catch_warnings` is not safe.
warnings.filterwarnings("ignore", "torch.quantize_per_tensor, .* deprecated", UserWarning)


class Quantized(NamedTuple):
    """A layer's int8 weights: each is its level, times its row's scale and its column's.

    A change here needs a new `FORMAT`.
    """

    levels: Tensor
    scales: Tensor
    column_scales: Tensor


def quantize(weight: Tensor) -> Quantized:
    blocks = weight.split(_ROWS_AT_ONCE)
    # Scaling the columns to one size first keeps a few large ones from using up every row's range.
    block_squares = torch.stack([block.float().square().sum(0) for block in blocks])
    column_norms = block_squares.sum(0).sqrt().clamp_min(1e-8)
    column_scales = column_norms / column_norms.median()
    scales = torch.empty(len(weight))
    levels = torch.empty(weight.shape, dtype=torch.int8)
    for index, block in enumerate(blocks):
        rows = slice(index * _ROWS_AT_ONCE, (index + 1) * _ROWS_AT_ONCE)
        balanced = block / column_scales
        scales[rows] = balanced.abs().amax(1).clamp_min_(1e-12) / 127
        levels[rows] = balanced.div_(scales[rows, None]).round_()
    return Quantized(levels, scales, column_scales)


class Int8Linear(nn.Module):
    """A linear layer with int8 weights, whose activations are in effect unquantised.

    Integer kernels want 8-bit activations too, and rounding those ruins a language model, whose activations have a
    few huge outliers. So each row is split into a coarse and a fine 7-bit digit. Both go through one integer
    product, and together they carry 14 bits.
    """

    def __init__(self, weights: Quantized) -> None:
        super().__init__()
        self.column_scales = weights.column_scales.clone()
        self.product = _integer_product(weights.levels, weights.scales.clone())
        self.bias: Tensor | None = None

    def forward(self, inputs: Tensor) -> Tensor:
        rows = inputs * self.column_scales
        step = rows.abs().amax(-1, keepdim=True).clamp_min_(1e-20).div_(_COARSE)
        coarse = rows.div_(step).round()
        fine = rows.sub_(coarse).mul_(_FINE)
        coarse_product, fine_product = self.product(torch.cat([coarse, fine])).chunk(2)
        outputs = coarse_product.add_(fine_product, alpha=1 / (2 * _LEVELS)).mul_(step)
        if self.bias is not None:
            outputs.add_(self.bias)
        return outputs


def _integer_product(levels: Tensor, scales: Tensor) -> Product:
    """Pack int8 weights for oneDNN, or for FBGEMM where the CPU lacks VNNI.

    Without VNNI, oneDNN lays the weights out again on every call, and FBGEMM is four times faster on one row.
    """
    # torch has deprecated its FBGEMM operators, so they may be gone.
    has_fbgemm = hasattr(torch.ops.quantized, "linear_with_input_q_dq_qweight_dq_output_fp32")
    if not has_fbgemm or HAS_VNNI or torch.backends.quantized.engine not in ("x86", "fbgemm"):
        return _onednn_product(levels, scales)
    parts = list(map(_fbgemm_product, levels.split(_MOST_FBGEMM_ROWS), scales.split(_MOST_FBGEMM_ROWS)))
    if len(parts) == 1:
        return parts[0]
    return lambda digits: torch.cat([part(digits) for part in parts], -1)


def _fbgemm_product(levels: Tensor, scales: Tensor) -> Product:
    zero_points = torch.zeros(len(scales), dtype=torch.int64)
    weights = torch._make_per_channel_quantized_tensor(levels, scales.double(), zero_points, 0)
    packed = torch.ops.quantized.linear_prepack(weights, None)
    multiply = torch.ops.quantized.linear_with_input_q_dq_qweight_dq_output_fp32.default
    return lambda digits: multiply(digits, 1.0, _INPUT_ZERO_POINT, packed)


def _onednn_product(levels: Tensor, scales: Tensor) -> Product:
    weight_zero_points = torch.zeros(len(scales), dtype=torch.int64)
    packed = torch.ops.onednn.qlinear_prepack(levels, None)
    return lambda digits: torch.ops.onednn.qlinear_pointwise(
        digits.round_().add_(_INPUT_ZERO_POINT).to(torch.uint8),
        1.0,
        _INPUT_ZERO_POINT,
        packed,
        scales,
        weight_zero_points,
        None,
        1.0,
        0,
        torch.float32,
        "none",
        [],
        "",
    )


class PackedLinear(nn.Module):
    """An exact float32 linear layer, with its weights laid out once in the order that the kernel reads them."""

    def __init__(self, weight: Tensor) -> None:
        super().__init__()
        self.packed = torch.ops.mkldnn._reorder_linear_weight(weight.float(), 64)
        self.bias: Tensor | None = None

    def forward(self, inputs: Tensor) -> Tensor:
        outputs: Tensor = torch.ops.mkldnn._linear_pointwise(inputs, self.packed, self.bias, "none", [], "")
        return outputs


class Int8Store:
    """A model's int8 weights on disk, so that only its first start has to read and quantise the original ones.

    Each layer has a file. It is only a cache: a file that is missing or damaged is made again.
    """

    def __init__(self, model_folder: Path) -> None:
        files = sorted([*model_folder.glob("*.safetensors"), *model_folder.glob("config.json")])
        stamps = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]
        model = digest(str(model_folder.resolve()))
        version = digest(FORMAT, transformers.__version__, stamps)
        self.folder = platformdirs.user_cache_path("forestep") / "int8" / model / version
        self.model_bytes = sum(size for _, size, _ in stamps)
        self._is_writing = self.model_bytes >= _SMALLEST_MODEL_BYTES

    def layers(self) -> list[str]:
        """Return the names of the stored layers, the largest first."""
        try:
            files = sorted(self.folder.glob("*.safetensors"), key=lambda file: -file.stat().st_size)
        except OSError:
            return []
        return [file.stem for file in files]

    def read(self, layer: str) -> Int8Linear | None:
        """Load a stored layer. Return None if its file is missing or damaged."""
        try:
            with safetensors.safe_open(self._file(layer), "pt") as file:
                quantized = Quantized(*map(file.get_tensor, Quantized._fields))
                is_intact = file.metadata() == _metadata(quantized)
        except (OSError, safetensors.SafetensorError):
            return None
        return Int8Linear(quantized) if is_intact else None

    def write(self, layer: str, quantized: Quantized) -> None:
        """Store a layer. A failure is only logged, since it costs nothing but time."""
        if not self._is_writing:
            return
        unfinished = self.folder / f"{uuid.uuid4().hex}.unfinished"
        try:
            self._make_folder()
            safetensors.torch.save_file(quantized._asdict(), unfinished, _metadata(quantized))
            unfinished.replace(self._file(layer))
        except (OSError, safetensors.SafetensorError) as error:
            if self._is_writing:
                self.delete()
                log.warning("Cannot keep the int8 weights, so the next start will be as slow: %s", explain(error))

    def delete(self) -> None:
        """Delete the stored layers, and write no more."""
        self._is_writing = False
        shutil.rmtree(self.folder, ignore_errors=True)

    def _make_folder(self) -> None:
        """Create the folder, and remove those that hold earlier weights of the same model."""
        self.folder.mkdir(parents=True, exist_ok=True)
        for other in self.folder.parent.iterdir():
            if other != self.folder:
                shutil.rmtree(other, ignore_errors=True)

    def _file(self, layer: str) -> Path:
        return self.folder / f"{layer}.safetensors"


def _metadata(quantized: Quantized) -> dict[str, str]:
    return {"format": str(FORMAT), "crc32": checksum(quantized)}


def checksum(tensors: Iterable[Tensor]) -> str:
    """Return a CRC of the tensors' bytes, by which a damaged file of them is noticed."""
    crc = 0
    for tensor in tensors:
        crc = zlib.crc32(tensor.numpy().data, crc)
    return str(crc)


class LayerPacker:
    """Swaps a network's linear layers for the faster ones, on all cores.

    It starts on the stored layers when it is entered, so that they are packed while transformers is imported.
    """

    def __init__(self, *, int8: bool, store: Int8Store | None) -> None:
        self._int8 = int8
        self._store = store
        self._pool = ThreadPoolExecutor(min(torch.get_num_threads(), _MOST_THREADS), "forestep-packer")
        self._stored: dict[str, Future[Int8Linear | None]] = {}

    def __enter__(self) -> Self:
        if self._store:
            for name in self._store.layers():
                self._stored[name] = self._pool.submit(self._store.read, name)
        return self

    def __exit__(self, *exception: object) -> None:
        self._pool.shutdown(cancel_futures=True)

    def swap_layers(self, network: nn.Module) -> None:
        """Swap the linear layers, one by one so that memory never doubles, and bring the rest to float32."""
        if torch.backends.mkldnn.is_available():
            modules = network.named_modules(remove_duplicate=False)
            names = [name for name, module in modules if type(module) is nn.Linear]
            for _ in tqdm(self._swap_all(network, names), "Packing weights", len(names), leave=False, disable=None):
                pass
        network.float()

    def _swap_all(self, network: nn.Module, names: list[str]) -> Iterator[None]:
        """Swap the named layers, stored ones first, and yield after each for the progress bar."""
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
