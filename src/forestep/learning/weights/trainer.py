"""Training a LoRA adapter."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import peft
import safetensors.torch
import torch
from accelerate import Accelerator
from torch import Tensor
from torch.nn.functional import cross_entropy

from forestep.learning.weights.packing import Row, can_pack, hidden_states, pack
from forestep.learning.weights.sequences import TokenSequence
from forestep.models.local.adapter import CONFIG_FILE, RECORD_FILE, WEIGHTS_FILE, TuningRecord, checksum
from forestep.models.local.network import logits_from
from forestep.models.local.training import LossEntry, Schedule, TrainingLoop


class LoraTrainer(TrainingLoop[TokenSequence]):
    rate_option = "the rate of weights"

    def __init__(
        self,
        network: Any,
        record: TuningRecord,
        rank: int,
        schedule: Schedule,
        training: Sequence[TokenSequence],
        held_out: Sequence[TokenSequence],
        accelerator: Accelerator,
        out: Path,
    ) -> None:
        self._out = out
        self._network = network
        self._record = record
        self._packs = can_pack(network)
        config = peft.LoraConfig(r=rank, lora_alpha=2 * rank, target_modules="all-linear", task_type="CAUSAL_LM")
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(schedule.seed)
            self._tuned = peft.get_peft_model(network, config)  # This adds the layers to `network` itself.
        parameters = {name: parameter for name, parameter in network.named_parameters() if parameter.requires_grad}
        super().__init__(parameters, schedule, training, held_out, accelerator)

    def _summed_losses(self, examples: Sequence[TokenSequence], at_once: int) -> Iterator[Tensor]:
        rows = pack(examples) if self._packs else map(Row, examples)
        for row in rows:
            # Logits cost a small model a fifth of its time, so they are computed only where there is a loss.
            logits = logits_from(self._network, hidden_states(self._network, row))
            yield cross_entropy(logits, torch.tensor(row.targets, device=logits.device), reduction="sum")

    def _config(self) -> str:
        return self._record.model_copy(update={"losses": self.losses}).model_dump_json()

    def _read_config(self, config: str) -> tuple[dict[str, Any], list[LossEntry]]:
        saved = TuningRecord.model_validate_json(config)
        return saved.training | {"model": saved.base_model.name}, saved.losses

    def _save(self, folder: Path) -> None:
        """Our record comes first. It holds the checksum, so files that were cut short are never taken for whole."""
        tensors = peft.get_peft_model_state_dict(self._tuned, save_embedding_layers=False)
        weights = safetensors.torch.save({name: tensor.cpu() for name, tensor in tensors.items()}, {"format": "pt"})
        fields = self._tuned.peft_config["default"].to_dict()
        fields["base_model_name_or_path"] = self._record.base_model.name.removeprefix("local:")
        fields["inference_mode"] = True
        config = json.dumps(fields, indent=2, default=sorted)  # Some of its values are sets.
        sha256 = checksum(json.loads(config), weights)
        record = self._record.model_copy(update={"losses": self.losses, "sha256": sha256})
        self._out.mkdir(exist_ok=True)
        (self._out / RECORD_FILE).write_text(record.model_dump_json(indent=2), encoding="utf-8")
        (self._out / CONFIG_FILE).write_text(config, encoding="utf-8")
        (self._out / WEIGHTS_FILE).write_bytes(weights)
