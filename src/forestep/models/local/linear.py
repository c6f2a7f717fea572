"""Faster linear layers for the CPU, on the oneDNN and FBGEMM kernels that ship inside torch."""

import warnings
from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor, nn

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

Product = Callable[[Tensor], Tensor]
"""Rounds rows of numbers from `-_LEVELS` to `_LEVELS`, and multiplies them by one layer's weights."""

# FBGEMM's weights need these. Layers are made in threads, where `catch_warnings` is not safe.
warnings.filterwarnings("ignore", "torch.quantize_per_tensor, .* deprecated", UserWarning)


class Quantized(NamedTuple):
    """A weight is its level, times its row's scale and its column's. A change here needs a new `int8_store.FORMAT`."""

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
    """Weights in int8, one scale an output; activations in effect unquantised.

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
    """Exact float32, with the weights laid out once in the order that the kernel reads them."""

    def __init__(self, weight: Tensor) -> None:
        super().__init__()
        self.packed = torch.ops.mkldnn._reorder_linear_weight(weight.float(), 64)
        self.bias: Tensor | None = None

    def forward(self, inputs: Tensor) -> Tensor:
        outputs: Tensor = torch.ops.mkldnn._linear_pointwise(inputs, self.packed, self.bias, "none", [], "")
        return outputs
