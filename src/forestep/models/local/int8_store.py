"""A model's int8 weights on disk, so that only its first start has to read and quantise the original ones."""

import logging
import shutil
import uuid
import zlib
from pathlib import Path

import platformdirs
import safetensors
import safetensors.torch
import transformers

from forestep.core.errors import explain
from forestep.core.text import digest
from forestep.models.local.linear import Quantized

FORMAT = 1
_SMALLEST_MODEL_BYTES = 100e6
"""A smaller model is quantised in under a second."""
log = logging.getLogger("forestep")


class Int8Store:
    """One file a layer. It is only a cache: a file that is missing or damaged is made again."""

    def __init__(self, model_folder: Path) -> None:
        files = sorted([*model_folder.glob("*.safetensors"), *model_folder.glob("config.json")])
        stamps = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]
        model = digest(str(model_folder.resolve()))
        version = digest(FORMAT, transformers.__version__, stamps)
        self.folder = platformdirs.user_cache_path("forestep") / "int8" / model / version
        self._is_writing = sum(size for _, size, _ in stamps) >= _SMALLEST_MODEL_BYTES

    def layers(self) -> list[str]:
        """Their names, the largest first."""
        try:
            files = sorted(self.folder.glob("*.safetensors"), key=lambda file: -file.stat().st_size)
        except OSError:
            return []
        return [file.stem for file in files]

    def read(self, layer: str) -> Quantized | None:
        try:
            with safetensors.safe_open(self._file(layer), "pt") as file:
                quantized = Quantized(*map(file.get_tensor, Quantized._fields))
                return quantized if file.metadata() == _metadata(quantized) else None
        except (OSError, safetensors.SafetensorError):
            return None

    def write(self, layer: str, quantized: Quantized) -> None:
        if not self._is_writing:
            return
        unfinished = self.folder / f"{uuid.uuid4().hex}.unfinished"
        try:
            self._make_folder()
            safetensors.torch.save_file(quantized._asdict(), unfinished, _metadata(quantized))
            unfinished.replace(self._file(layer))
        except (OSError, safetensors.SafetensorError) as error:
            if self._is_writing:
                self.abandon()
                log.warning("Cannot keep the int8 weights, so the next start will be as slow: %s", explain(error))

    def abandon(self) -> None:
        """Give the disk space back, and write no more."""
        self._is_writing = False
        shutil.rmtree(self.folder, ignore_errors=True)

    def _make_folder(self) -> None:
        """Those made from earlier weights of the same model are removed."""
        self.folder.mkdir(parents=True, exist_ok=True)
        for other in self.folder.parent.iterdir():
            if other != self.folder:
                shutil.rmtree(other, ignore_errors=True)

    def _file(self, layer: str) -> Path:
        return self.folder / f"{layer}.safetensors"


def _metadata(quantized: Quantized) -> dict[str, str]:
    checksum = 0
    for tensor in quantized:
        checksum = zlib.crc32(tensor.numpy().data, checksum)
    return {"format": str(FORMAT), "crc32": str(checksum)}
