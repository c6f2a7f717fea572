"""Fetching data from pinned addresses. A file appears in the cache whole and checked, or not at all."""

import hashlib
import http.client
import io
import tarfile
import tempfile
import urllib.request
import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from forestep.core.errors import ForestepError, explain

MAX_BYTES = 200_000_000
_TIMEOUT_SECONDS = 60


@dataclass(frozen=True)
class Download:
    """Files that are fetched one by one from under one address."""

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
        _check(self.source, contents, self.sha256)
        _save(folder / self.into, zip(paths, contents, strict=True))

    def _paths(self, folder: Path) -> Sequence[str]:
        return self.paths(folder) if callable(self.paths) else self.paths


@dataclass(frozen=True)
class ArchiveDownload:
    """Files that upstream does not list, picked out of a tar archive of its repository."""

    source: str
    inside: str
    """The archive's folder that stands for the benchmark's subfolder `into`."""
    pattern: str
    """A glob for the files' paths under that folder, without `**`."""
    wanted: Callable[[bytes], bool]
    """Says from its content whether a file that matches is one of them."""
    sha256: str
    """One checksum for all the files, joined in order of path. The archive's own bytes may change."""
    into: str = ""

    def read(self, folder: Path) -> dict[str, bytes]:
        """Return those of the files that are in the benchmark's folder, in order of path."""
        root = folder / self.into
        return self._select({file.relative_to(root).as_posix(): file.read_bytes() for file in root.glob(self.pattern)})

    def is_in(self, folder: Path) -> bool:
        return _sha256(self.read(folder).values()) == self.sha256

    def fetch(self, folder: Path) -> None:
        try:
            files = self._select(self._unpack(_get(self.source)))
        except (tarfile.TarError, EOFError, OSError, zlib.error) as error:
            raise ForestepError(f"The download from {self.source} is damaged ({explain(error)}). Try again.") from None
        _check(self.source, files.values(), self.sha256)
        _save(folder / self.into, files.items())

    def _unpack(self, archive: bytes) -> dict[str, bytes]:
        files = {}
        with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
            for member in tar:
                path = PurePosixPath("/", member.name)
                if not path.match(f"/{self.inside}/{self.pattern}") or ".." in path.parts:
                    continue
                content = tar.extractfile(member)
                if content:
                    files[path.relative_to("/" + self.inside).as_posix()] = content.read()
        return files

    def _select(self, files: Mapping[str, bytes]) -> dict[str, bytes]:
        return {path: files[path] for path in sorted(files) if self.wanted(files[path])}


def _check(source: str, contents: Iterable[bytes], expected: str) -> None:
    found = _sha256(contents)
    if found != expected:
        raise ForestepError(
            f"The download from {source} was not kept: its checksum is {found[:12]}, not {expected[:12]}."
        )


def _save(folder: Path, files: Iterable[tuple[str, bytes]]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        for path, content in files:
            partial = Path(scratch, "partial")
            partial.write_bytes(content)
            file = folder / path
            file.parent.mkdir(parents=True, exist_ok=True)
            partial.replace(file)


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
