"""What the `weights` method saves, and how the user is told of it. Reading it needs no torch."""

from collections.abc import Sequence
from pathlib import Path

from forestep.eot.config import EncoderConfig
from forestep.models.local.adapter import RECORD_FILE, TuningRecord

ADAPTER_FOLDER = "adapter"
ENCODER_FOLDER = "encoder"
"""It lies beside its adapter's."""


def describe_adapters(adapters: Sequence[Path]) -> list[str]:
    """Describe the last of the adapters, each of which went on from the one before."""
    records = [TuningRecord.model_validate_json((adapter / RECORD_FILE).read_bytes()) for adapter in adapters]
    last = records[-1]
    tokens = sum(record.training["tokens"] for record in records)
    source = f"{last.trained_on['episodes']:,} successful episodes"
    if last.forecasts:
        source += " and the outcomes of all"
    lines = [f"A LoRA adapter of rank {last.training['rank']} was trained on {source}, for {tokens:,} tokens."]
    right, count = last.held_out_forecasts
    if count:
        lines.append(f"On held-out tasks it predicts {right:,} of {count:,} outcomes exactly ({right / count:.0%}).")
    elif last.forecasts:
        lines.append("There were too few tasks to hold any out, so the accuracy of its predictions is unknown.")
    return lines


def describe_encoder(folder: Path) -> str:
    config = EncoderConfig.read(folder)
    if config.architecture == "softprompt":
        return "As a control, soft tokens that ignore the graph were trained with it."
    line = "An encoder was trained with it, which shows it the search's graph."
    if config.shuffled_edges:
        return f"{line} As a control, its edges are shuffled."
    if not config.reads_edges:
        return line
    if not config.reference_losses:
        return f"{line} There were too few tasks to hold any out, so whether it uses the edges is unknown."
    return f"{line} {config.describe_losses()}"
