"""What every benchmark has, and where its files are found."""

import json
import logging
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import platformdirs

from forestep.benchmarks.download import Download
from forestep.core.errors import UsageError, explain
from forestep.tasks.suite import Suite

log = logging.getLogger("forestep")


@dataclass(frozen=True)
class Benchmark:
    name: str
    splits: Sequence[str]
    """The default first."""
    downloads: Sequence[Download]
    load: Callable[[Path, str, int, Mapping[str, Any]], Suite]
    """From its folder, a split, a seed and the environment's options."""
    folder: str = ""
    """Its folder's name, where that is not its own. Benchmarks from one upstream share it."""

    def suite(self, data: Path | None, split: str | None, seed: int, options: Mapping[str, Any]) -> Suite:
        split = split or self.splits[0]
        if split not in self.splits:
            raise UsageError(f"{self.name} has no split {split}. Its splits are: {', '.join(self.splits)}.")
        root = _own_root(data)
        folder = root / (self.folder or self.name) if root else self.fetch(None)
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

    def fetch(self, data: Path | None) -> Path:
        """Download the files that are missing or damaged, and give their folder."""
        folder = (_own_root(data) or platformdirs.user_cache_path("forestep") / "data") / (self.folder or self.name)
        needed = (each for each in self.downloads if not each.is_in(folder))  # Lazily: one may list the next's files.
        for place, each in enumerate(needed):
            if place == 0:
                log.warning("Downloading %s to %s.", self.name, folder)
            each.fetch(folder)
        return folder


def _own_root(data: Path | None) -> Path | None:
    named = data or os.environ.get("FORESTEP_DATA")
    return Path(named).expanduser() if named else None


def json_lines(file: Path) -> list[dict[str, Any]]:
    with file.open(encoding="utf-8-sig") as lines:
        return [json.loads(line) for line in lines if line.strip()]
