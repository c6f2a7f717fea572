"""Fetching data from pinned addresses. A file appears in the cache whole and checked, or not at all."""

import hashlib
import http.client
import tempfile
import urllib.request
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from forestep.core.errors import ForestepError, explain

MAX_BYTES = 200_000_000
_TIMEOUT_SECONDS = 60


@dataclass(frozen=True)
class Download:
    source: str
    paths: Sequence[str] | Callable[[Path], Sequence[str]]
    """Each file's path under `source`. It gets the same path under the benchmark's folder, or its subfolder `into`.

    A function reads them from what earlier downloads put in the benchmark's folder.
    """
    sha256: str
    """One checksum for all the files, joined in the order of `paths`."""
    into: str = ""

    def is_in(self, folder: Path) -> bool:
        files = [folder / self.into / path for path in self._paths(folder)]
        if not all(file.is_file() for file in files):
            return False
        return _sha256(file.read_bytes() for file in files) == self.sha256

    def fetch(self, folder: Path) -> None:
        paths = self._paths(folder)
        urls = [f"{self.source}/{path}" for path in paths]
        with ThreadPoolExecutor(8) as pool:
            contents = list(pool.map(_get, urls))
        found = _sha256(contents)
        if found != self.sha256:
            raise ForestepError(
                f"The download from {self.source} was not kept: its checksum is {found[:12]}, not {self.sha256[:12]}."
            )
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            for path, content in zip(paths, contents, strict=True):
                partial = Path(scratch, "partial")
                partial.write_bytes(content)
                file = folder / self.into / path
                file.parent.mkdir(parents=True, exist_ok=True)
                partial.replace(file)

    def _paths(self, folder: Path) -> Sequence[str]:
        return self.paths(folder) if callable(self.paths) else self.paths


def _get(url: str) -> bytes:
    try:
        with urllib.request.urlopen(url, timeout=_TIMEOUT_SECONDS) as response:
            return bytes(response.read(MAX_BYTES))
    except (OSError, http.client.HTTPException) as error:
        raise ForestepError(
            f"Cannot download {url} ({explain(error)}). Try again, or name a copy with --data DIR."
        ) from None


def _sha256(contents: Iterable[bytes]) -> str:
    return hashlib.sha256(b"".join(contents)).hexdigest()
