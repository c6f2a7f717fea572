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
from torch.nn.utils.rnn import pad_sequence

from forestep.learning.training_loop import LossEntry, Schedule, TrainingLoop
from forestep.learning.weights.sequences import TokenSequence
from forestep.models.local.adapter import CONFIG_FILE, RECORD_FILE, WEIGHTS_FILE, TuningRecord, checksum
from forestep.models.local.vocabulary import Token

_MOST_PADDING = 0.1
"""As a share of the longest sequence in a pass."""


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
        config = peft.LoraConfig(r=rank, lora_alpha=2 * rank, target_modules="all-linear", task_type="CAUSAL_LM")
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(schedule.seed)
            self._tuned = peft.get_peft_model(network, config)  # This adds the layers to `network` itself.
        parameters = {name: parameter for name, parameter in network.named_parameters() if parameter.requires_grad}
        super().__init__(parameters, schedule, training, held_out, accelerator)

    def _summed_losses(self, examples: Sequence[TokenSequence], at_once: int) -> Iterator[Tensor]:
        for micro_batch in _of_similar_length(examples, at_once):
            yield self._loss(micro_batch)

    def _loss(self, micro_batch: list[TokenSequence]) -> Tensor:
        device = self._network.device
        # Padding goes on the right, where causal attention never looks, so no mask is needed.
        inputs = pad_sequence([torch.tensor(sequence.tokens) for sequence in micro_batch], batch_first=True)
        hidden = self._network.base_model(input_ids=inputs.to(device), use_cache=False).last_hidden_state
        # Logits cost a small model a fifth of its time, so they are computed only where there is a loss.
        predicting_states = []
        targets: list[Token] = []
        for sequence, states in zip(micro_batch, hidden, strict=True):
            predicting_states.append(states[list(sequence.positions)])
            targets += sequence.targets
        logits = self._network.get_output_embeddings()(torch.cat(predicting_states)).float()
        return cross_entropy(logits, torch.tensor(targets, device=device), reduction="sum")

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


def _of_similar_length(sequences: Sequence[TokenSequence], most: int) -> Iterator[list[TokenSequence]]:
    group: list[TokenSequence] = []
    for sequence in sorted(sequences, key=lambda sequence: len(sequence.tokens)):
        wastes_padding = bool(group) and len(group[0].tokens) < (1 - _MOST_PADDING) * len(sequence.tokens)
        if wastes_padding or len(group) == most:
            yield group
            group = []
        group.append(sequence)
    if group:
        yield group
