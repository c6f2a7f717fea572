"""What every benchmark has, and where its files are found."""

import importlib
import json
import logging
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from pathlib import Path
from typing import Any, TypeVar

import platformdirs

from forestep.benchmarks.download import ArchiveDownload, Download
from forestep.benchmarks.suite import Suite
from forestep.core.errors import UsageError, explain

BENCHMARKS = ("gsm8k", "math", "blocksworld", "household", "os", "db", "ltp", "maze", "sokoban", "countdown")
"""The benchmarks' names. Each is a folder here, whose `loader.py` has a `BENCHMARK`."""

T = TypeVar("T")

log = logging.getLogger("forestep")


@dataclass(frozen=True)
class Benchmark:
    """A public set of tasks: where its files come from, and how they become a suite."""

    name: str
    splits: Sequence[str]
    """The names of its splits, the default first."""
    downloads: Sequence[Download]
    load: Callable[[Path, str, int, Mapping[str, Any]], Suite]
    """Makes a suite from the benchmark's folder, a split, a seed and the environment's options."""
    folder: str = ""
    """The name of its folder, by default `name`. Benchmarks from one upstream share a folder."""
    split_downloads: Mapping[str, ArchiveDownload] = field(default_factory=dict)
    """What only one split needs. It is downloaded for those who ask for that split."""

    def suite(self, data: Path | None, split: str | None, seed: int, options: Mapping[str, Any]) -> Suite:
        """Load a split from the data folder that the user named, or else from the cache, downloading if need be."""
        split = split or self.splits[0]
        self._require_split(split)
        root = _named_root(data)
        folder = root / (self.folder or self.name) if root else self.fetch(None, split)
        try:
            suite = self.load(folder, split, seed, options)
            return replace(suite, benchmark={"name": self.name, "split": split, **(suite.benchmark or {})})
        except FileNotFoundError as error:
            raise UsageError(
                f"{error.filename} is missing. Get it with: forestep data fetch {self.name} --data {root}"
            ) from None
        except UsageError:
            raise
        except (ValueError, LookupError, TypeError) as error:
            raise UsageError(
                f"The files in {folder} are not laid out as {self.name}'s are ({explain(error)})."
            ) from None

    def fetch(self, data: Path | None, split: str | None = None) -> Path:
        """Download missing or damaged files, with any that only `split` needs, and return their folder."""
        downloads: list[Download | ArchiveDownload] = list(self.downloads)
        if split:
            self._require_split(split)
            if split in self.split_downloads:
                downloads.append(self.split_downloads[split])
        root = _named_root(data) or platformdirs.user_cache_path("forestep") / "data"
        folder = root / (self.folder or self.name)
        announced = False
        for download in downloads:  # Checked one at a time, since one may list the next one's files.
            if download.is_in(folder):
                continue
            if not announced:
                log.warning("Downloading %s to %s.", self.name, folder)
                announced = True
            download.fetch(folder)
        return folder

    def _require_split(self, split: str) -> None:
        if split not in self.splits:
            raise UsageError(f"{self.name} has no split {split}. Its splits are: {', '.join(self.splits)}.")


def benchmark_named(name: str) -> Benchmark:
    """Import a benchmark's loader, and return its `Benchmark`."""
    if name not in BENCHMARKS:
        raise UsageError(f"There is no benchmark called {name}. The benchmarks are: {', '.join(BENCHMARKS)}.")
    benchmark: Benchmark = importlib.import_module(f"{__package__}.{name}.loader").BENCHMARK
    return benchmark


def _named_root(data: Path | None) -> Path | None:
    """Return the data folder that the user named, or None."""
    named = data or os.environ.get("FORESTEP_DATA")
    return Path(named).expanduser() if named else None


def json_lines(file: Path) -> list[dict[str, Any]]:
    with file.open(encoding="utf-8-sig") as lines:
        return [json.loads(line) for line in lines if line.strip()]


def interleave(groups: Iterable[Iterable[T]]) -> list[T]:
    """Take the first of each group, then the second of each, and so on, so that `--limit` draws evenly on all."""
    items: list[T] = []
    for row in zip_longest(*groups):
        items += [item for item in row if item is not None]
    return items
