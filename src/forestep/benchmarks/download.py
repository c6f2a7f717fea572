"""Fetching data from pinned addresses. A file appears in the cache whole and checked, or not at all."""

import hashlib
import http.client
import tempfile
import urllib.request
from dataclasses import dataclass
from pathlib import Path

from forestep.core.errors import ForestepError, explain

MAX_BYTES = 200_000_000
_TIMEOUT = 60


@dataclass(frozen=True)
class Download:
    path: str
    """Where it goes, inside the benchmark's folder."""
    url: str
    sha256: str

    def is_in(self, folder: Path) -> bool:
        file = folder / self.path
        return file.is_file() and hashlib.sha256(file.read_bytes()).hexdigest() == self.sha256

    def fetch(self, folder: Path) -> None:
        try:
            with urllib.request.urlopen(self.url, timeout=_TIMEOUT) as response:
                data = response.read(MAX_BYTES)
        except (OSError, http.client.HTTPException) as error:
            raise ForestepError(
                f"Cannot download {self.url} ({explain(error)}). Try again, or name a copy with --data DIR."
            ) from None
        if (found := hashlib.sha256(data).hexdigest()) != self.sha256:
            raise ForestepError(
                f"{self.url} has the checksum {found[:12]}, not {self.sha256[:12]}, so it was not kept."
            )
        file = folder / self.path
        file.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=file.parent) as scratch:
            partial = Path(scratch, "partial")
            partial.write_bytes(data)
            partial.replace(file)
