"""Choosing a device, a precision, and how much work to give that device at once."""

import os
import platform
from dataclasses import dataclass

import torch

from forestep.core.errors import UsageError, explain
from forestep.models.local.quantization import HAS_VNNI

_CPU_CACHE_GB = 4


@dataclass(frozen=True, slots=True)
class DeviceLimits:
    """How much work the engine gives a device at once."""

    cache_bytes: float
    jobs: int
    tokens_per_pass: int
    cheap_rows: int
    """Up to about this many tokens, a pass takes little longer than reading the weights does."""
    gather_below: int
    """Copying this many cached tokens costs about as much as one more call of the attention kernel."""


def limits_for(device: torch.device, cache_gb: float | None = None) -> DeviceLimits:
    """Return a device's limits. Call it once the weights are loaded, since it goes by the memory that is left."""
    if device.type == "cpu":
        cache_bytes = (_CPU_CACHE_GB if cache_gb is None else cache_gb) * 1e9
        return DeviceLimits(
            cache_bytes, jobs=64, tokens_per_pass=256, cheap_rows=10 if HAS_VNNI else 5, gather_below=64
        )
    free = _free_bytes(device)
    # Half is left for a pass's own tensors, which take up to 3 MB a token, and for other models.
    cache_bytes = free / 2 if cache_gb is None else min(cache_gb * 1e9, 0.8 * free)
    tokens_per_pass = min(2048, max(256, int((free - cache_bytes) / 8e6)))
    return DeviceLimits(cache_bytes, jobs=256, tokens_per_pass=tokens_per_pass, cheap_rows=64, gather_below=4096)


def _free_bytes(device: torch.device) -> int:
    if device.type == "mps":
        return torch.mps.recommended_max_memory() - torch.mps.driver_allocated_memory()
    torch.cuda.empty_cache()  # What an earlier training or model left in torch's pool would count as used.
    return torch.accelerator.get_memory_info(device)[0]


def choose_device(device: str | None) -> torch.device:
    """Return the named device, checked to be usable, or by default the best one present.

    Under a launcher of several processes, `cuda` means this process's own GPU, in every thread.
    """
    device = device or best_device()
    if device == "cuda" and "LOCAL_RANK" in os.environ:
        device = f"cuda:{os.environ['LOCAL_RANK']}"
    try:
        return torch.empty(0, device=device).device
    except (RuntimeError, AssertionError) as error:
        raise UsageError(f"The device {device!r} cannot be used: {explain(error)[:200]}") from None


def best_device() -> str:
    if torch.cuda.is_available():
        return "cuda"
    if torch.backends.mps.is_available():
        return "mps"
    return "cpu"


def choose_precision(precision: str, device: torch.device) -> str:
    """Return the precision to run in, with `auto` resolved for the device."""
    x86 = device.type == "cpu" and platform.machine().lower() in ("x86_64", "amd64")
    if precision == "int8" and not x86:
        raise UsageError("precision=int8 needs an x86 CPU. Leave it out, or choose float32 or bfloat16.")
    if precision != "auto":
        return precision
    if device.type == "cpu":
        return "int8" if x86 else "float32"
    return "bfloat16" if has_fast_bfloat16(device) else "float16"


def has_fast_bfloat16(device: torch.device) -> bool:
    """Check that the device computes in bfloat16 itself. Older ones, such as a T4, emulate it slowly."""
    if device.type == "cuda":
        return bool(torch.cuda.get_device_properties(device).major >= 8)
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
