"""The processes that share a training run, as torchrun, `accelerate launch` or Forestep itself started them."""

import os
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor, distributed

from forestep.core.errors import UsageError
from forestep.models.local.devices import best_device, choose_device


@dataclass(frozen=True)
class Rank:
    """This process's place among those that share each batch, and its own device."""

    device: torch.device
    index: int = 0
    count: int = 1

    @classmethod
    def join(cls, device: str | None, meeting_place: str = "env://") -> Self:
        """Meet the other processes that the launcher's variables name, if there are any."""
        count = int(os.environ.get("WORLD_SIZE", 1))
        if count == 1:
            return cls(choose_device(device))
        check_shareable(device, int(os.environ.get("LOCAL_WORLD_SIZE", 1)))
        rank = cls(choose_device(device), int(os.environ["RANK"]), count)
        if not distributed.is_initialized():
            gpu = rank.device if rank.device.type == "cuda" else None
            if gpu:
                torch.cuda.set_device(gpu)
            backend = "nccl" if gpu else "gloo"
            distributed.init_process_group(backend, meeting_place, rank=rank.index, world_size=count, device_id=gpu)
        return rank

    def sum(self, tensor: Tensor) -> Tensor:
        """Replace a tensor by its sum over all processes, and return it."""
        if self.count > 1:
            distributed.all_reduce(tensor)
        return tensor

    def wait_for_others(self) -> None:
        self.sum(torch.zeros((), device=self.device)).item()


def check_shareable(device: str | None, processes: int) -> None:
    """Refuse to train in several processes on this machine unless they use the CPU, or each gets a GPU of its own."""
    if processes == 1 or device == "cpu":
        return
    if device not in (None, "cuda"):
        raise UsageError(
            f"{processes} processes cannot share the device {device}. "
            "Leave it out, and choose their GPUs with CUDA_VISIBLE_DEVICES."
        )
    gpus = torch.cuda.device_count()
    if gpus < processes and (device == "cuda" or best_device() != "cpu"):
        raise UsageError(
            f"{processes} processes need a CUDA GPU each, and this machine has {gpus}. Use fewer, or choose device=cpu."
        )
