"""Faster linear layers for the CPU, on the oneDNN and FBGEMM kernels that ship inside torch."""

import warnings
from collections.abc import Callable

import torch
from torch import Tensor, nn

_ROWS_AT_ONCE = 64  # Small enough to stay in the CPU's cache, which makes loading several times faster.
_LEVELS = 63
"""Activations use 7 bits: with 8, the multiply-add of CPUs that lack VNNI overflows."""
HAS_VNNI = any(torch.cpu.get_capabilities().get(name) for name in ("avx512_vnni", "avx_vnni"))

Product = Callable[[Tensor], Tensor]
"""Multiplies rows of whole numbers, from `-_LEVELS` to `_LEVELS`, by one layer's weights."""


class Int8Linear(nn.Module):
    """Weights in int8, one scale an output; activations in effect unquantised.

    Integer kernels want 8-bit activations too, and rounding those ruins a language model, whose activations have a
    few huge outliers. So each row is split into a coarse and a fine 7-bit digit. Both go through one integer
    product, and together they carry 14 bits.
    """

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        blocks = linear.weight.split(_ROWS_AT_ONCE)
        # Scaling the columns to one size first keeps a few large ones from using up every row's range.
        block_squares = torch.stack([block.float().square().sum(0) for block in blocks])
        column_norms = block_squares.sum(0).sqrt().clamp_min(1e-8)
        self.column_scales = column_norms / column_norms.median()
        scales = torch.empty(linear.out_features)
        levels = torch.empty(linear.weight.shape, dtype=torch.int8)
        for index, block in enumerate(blocks):
            rows = slice(index * _ROWS_AT_ONCE, (index + 1) * _ROWS_AT_ONCE)
            balanced = block / self.column_scales
            scales[rows] = balanced.abs().amax(1).clamp_min_(1e-12) / 127
            levels[rows] = balanced.div_(scales[rows, None]).round_()
        self.product = _integer_product(levels, scales)
        self.bias = None if linear.bias is None else linear.bias.float()

    def forward(self, inputs: Tensor) -> Tensor:
        rows = inputs.reshape(-1, inputs.shape[-1]) * self.column_scales
        step = rows.abs().amax(1, keepdim=True).clamp_min_(1e-20).div_(_LEVELS)
        coarse = rows.div_(step).round()
        fine = rows.sub_(coarse).mul_(2 * _LEVELS).round_()
        product = self.product(torch.cat([coarse, fine]))
        outputs = product[: len(rows)].add_(product[len(rows) :], alpha=1 / (2 * _LEVELS)).mul_(step)
        if self.bias is not None:
            outputs.add_(self.bias)
        return outputs.view(*inputs.shape[:-1], -1)


def _integer_product(levels: Tensor, scales: Tensor) -> Product:
    """Pack int8 weights for oneDNN, or for FBGEMM where the CPU lacks VNNI.

    Without VNNI, oneDNN lays the weights out again on every call, and FBGEMM is four times faster on one row.
    """
    weight_zero_points = torch.zeros(len(scales), dtype=torch.int64)
    input_zero_point = _LEVELS + 1
    # torch has deprecated its FBGEMM operators, so they may be gone.
    fbgemm = getattr(torch.ops.quantized, "linear_with_input_q_dq_qweight_dq_output_fp32", None)
    if fbgemm and not HAS_VNNI and torch.backends.quantized.engine in ("x86", "fbgemm"):
        with warnings.catch_warnings(action="ignore"):
            weights = torch._make_per_channel_quantized_tensor(levels, scales.double(), weight_zero_points, 0)
            packed = torch.ops.quantized.linear_prepack(weights, None)
        return lambda digits: fbgemm(digits, 1.0, input_zero_point, packed)
    packed = torch.ops.onednn.qlinear_prepack(levels, None)
    return lambda digits: torch.ops.onednn.qlinear_pointwise(
        digits.add_(input_zero_point).to(torch.uint8),
        1.0,
        input_zero_point,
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

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.packed = torch.ops.mkldnn._reorder_linear_weight(linear.weight.float(), 64)
        self.bias = None if linear.bias is None else linear.bias.float()

    def forward(self, inputs: Tensor) -> Tensor:
        outputs: Tensor = torch.ops.mkldnn._linear_pointwise(inputs, self.packed, self.bias, "none", [], "")
        return outputs


def speed_up(network: nn.Module, *, int8: bool) -> None:
    """Bring a network to float32, swapping its linear layers one by one so that memory never doubles."""
    if torch.backends.mkldnn.is_available():
        layer_class = Int8Linear if int8 else PackedLinear
        for module in list(network.modules()):
            for name, child in module.named_children():
                if type(child) is nn.Linear:
                    setattr(module, name, layer_class(child))
    network.float()
