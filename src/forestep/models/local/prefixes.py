"""Keeping the KV cache of an agent's instructions and examples on disk, so that a new process need not read them again.

On a CPU, reading them is most of the wait for a first answer. No part of a conversation is stored.
"""

import contextlib
import tempfile
from pathlib import Path

import safetensors
import safetensors.torch
import torch
from torch import Tensor

from forestep.core.model import Message, Reply, Request
from forestep.core.text import digest
from forestep.models.local.jobs import Job
from forestep.models.local.quantization import checksum
from forestep.models.local.runners.prefix_cache import PrefixCache
from forestep.models.local.vocabulary import Token, Vocabulary, common_length

FORMAT = 1
"""The version of the files."""
SMALLEST_MODEL_BYTES = 1e9
"""A smaller model reads a prompt in a few seconds, so its prefixes are not stored."""
_MOST_FILES = 3
_MOST_FILE_BYTES = 500e6


class PrefixStore:
    """The latest few prefixes of one model. It is only a cache: a file that is missing or damaged is made again."""

    def __init__(self, folder: Path, cache: PrefixCache, vocabulary: Vocabulary) -> None:
        self._folder = folder
        self._cache = cache
        self._vocabulary = vocabulary
        self._met: set[tuple[Message, ...]] = set()

    def around(self, job: Job[Reply], request: Request) -> Job[Reply]:
        """Run a job with its prefix restored, or else store that afterwards.

        Only a process's first few prefixes count, since each task of an evaluation may have its own.
        """
        if not request.blank or request.blank in self._met or len(self._met) == _MOST_FILES:
            return (yield from job)
        self._met.add(request.blank)
        tokens = self._prefix(request)
        file = self._folder / f"{digest(FORMAT, tokens)}.kv"
        is_restored = self._restore(tokens, file)
        reply = yield from job
        if not is_restored:
            self._store(tokens, file)
        return reply

    def _prefix(self, request: Request) -> list[Token]:
        """Return the tokens that the prompt would begin with whatever was asked."""
        blank = self._vocabulary.encode(self._vocabulary.prompt(request.blank))
        prompt = self._vocabulary.encode(self._vocabulary.prompt(request.messages), request.soft)
        return blank[: common_length(blank, prompt)]

    @torch.inference_mode()
    def _restore(self, tokens: list[Token], file: Path) -> bool:
        try:
            with safetensors.safe_open(file, "pt") as stored:
                tensors = stored.get_tensors()
                if stored.metadata() != _metadata(tensors):
                    return False
            file.touch()
        except (OSError, safetensors.SafetensorError):
            return False
        self._cache.insert(tokens, tensors)
        return True

    @torch.inference_mode()
    def _store(self, tokens: list[Token], file: Path) -> None:
        """Write a prefix for its owner alone, and delete the oldest. A failure costs nothing but time."""
        tensors = self._cache.read(tokens, _MOST_FILE_BYTES)
        if not tensors:
            return
        with contextlib.suppress(OSError, safetensors.SafetensorError):
            self._folder.mkdir(0o700, parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=self._folder) as unfinished:
                safetensors.torch.save_file(tensors, Path(unfinished, file.name), _metadata(tensors))
                Path(unfinished, file.name).replace(file)
            for old in sorted(self._folder.glob("*.kv"), key=lambda path: path.stat().st_mtime_ns)[:-_MOST_FILES]:
                old.unlink()


def _metadata(tensors: dict[str, Tensor]) -> dict[str, str]:
    return {"crc32": checksum(tensors[name] for name in sorted(tensors))}
