"""A LoRA adapter's folder: peft's two files, and ours that says how it was made. Reading it needs no torch."""

import hashlib
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from forestep.core.errors import UsageError, explain
from forestep.models.fingerprint import BaseModelIdentity

FORMAT = 1
CONFIG_FILE = "adapter_config.json"
WEIGHTS_FILE = "adapter_model.safetensors"
RECORD_FILE = "forestep.json"


class TuningRecord(BaseModel):
    """How Forestep trained an adapter: the contents of `RECORD_FILE`."""

    format: int = FORMAT
    base_model: BaseModelIdentity
    privileges: list[str] = []
    """What its episodes were told that a shipped agent would not know."""
    texts: dict[str, str] | None = None
    """Digests of the tuned agent's instructions and other texts, by option. Earlier releases did not record them."""
    forecasts: bool = False
    """Whether it learned the outcomes of actions."""
    held_out_forecasts: tuple[int, int] = (0, 0)
    """Of the outcomes on held-out tasks, how many it writes exactly right, and how many there are."""
    trained_on: dict[str, Any] = {}
    training: dict[str, Any] = {}
    losses: list[dict[str, float]] = []
    sha256: str = ""
    """The `checksum` of peft's two files."""


@dataclass(frozen=True)
class Adapter:
    """A LoRA adapter, held in memory so that a pickled model works on a machine that lacks the folder."""

    folder: Path
    config: dict[str, Any]
    weights: bytes = field(repr=False)
    sha256: str
    record: TuningRecord | None
    """How Forestep trained it, or None for an adapter that another tool made."""

    @classmethod
    def read(cls, folder: Path) -> "Adapter":
        """Read an adapter's folder, and check it against its recorded checksum."""
        folder = folder.expanduser()
        config = _read_object(folder / CONFIG_FILE)
        if config.get("peft_type") != "LORA":
            raise UsageError(f"{folder} is not a LoRA adapter: its peft_type is {config.get('peft_type')!r}.")
        weights = _read_bytes(folder / WEIGHTS_FILE)
        sha256 = checksum(config, weights)
        record = _read_record(folder / RECORD_FILE)
        if record and record.sha256 != sha256:
            raise UsageError(
                f"The adapter in {folder} is damaged: its checksum is not the one in {RECORD_FILE}. "
                "Copy it again, or tune again."
            )
        return cls(folder, config, weights, sha256, record)

    @property
    def privileges(self) -> list[str]:
        return self.record.privileges if self.record else []

    @property
    def base_model(self) -> str:
        """The name of the model that the adapter was trained for. Empty if the adapter does not say."""
        if self.record:
            return self.record.base_model.name
        return str(self.config.get("base_model_name_or_path") or "")


def checksum(config: dict[str, Any], weights: bytes) -> str:
    """Hash peft's two files. The config counts by its values, so that changed line endings do no harm."""
    return hashlib.sha256(json.dumps(config, sort_keys=True).encode() + weights).hexdigest()


def _read_record(file: Path) -> TuningRecord | None:
    if not file.exists():
        return None
    fields = _read_object(file)
    version = fields.get("format")
    if isinstance(version, int) and version > FORMAT:
        raise UsageError(f"{file} has format {version}, and this Forestep reads up to {FORMAT}. Upgrade it.")
    try:
        return TuningRecord.model_validate(fields)
    except ValueError as error:
        raise UsageError(f"{file} is damaged: {explain(error)}") from None


def _read_object(file: Path) -> dict[str, Any]:
    content = _read_bytes(file)
    try:
        fields = json.loads(content)
    except ValueError as error:
        raise UsageError(f"{file} is damaged: {explain(error)}") from None
    if not isinstance(fields, dict):
        raise UsageError(f"{file} is damaged: it holds no JSON object.")
    return fields


def _read_bytes(file: Path) -> bytes:
    try:
        return file.read_bytes()
    except OSError as error:
        raise UsageError(
            f"There is no adapter in {file.parent}: cannot read {file.name} ({error.strerror}). "
            f"Name a folder that holds {CONFIG_FILE} and {WEIGHTS_FILE}."
        ) from None
