"""Storing, with each variant of a run, a digest of every file that its code has read."""

import logging
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from forestep.core.errors import Abort
from forestep.core.text import sanitize
from forestep.evaluation import file_log
from forestep.evaluation.file_log import Use
from forestep.evaluation.imports import with_imports
from forestep.evaluation.user_code import UserCode
from forestep.runs import files
from forestep.runs.files import Stamp, stamp
from forestep.runs.records import SCORER_CODE, THE_FILE
from forestep.runs.writer import RunWriter

log = logging.getLogger("forestep")

_EDITED = "edited"
"""Stored for a file that someone edited while the episodes were reading it. No digest equals it."""


class UsedFiles:
    """Follows `file_log` during an evaluation, and writes the digests into the variants' details.

    A file counts for the variants whose functions opened it, and for all of them if that cannot be told.
    """

    def __init__(
        self, run: RunWriter, code: Mapping[str, Collection[UserCode]], heard: list[tuple[Use, Stamp]]
    ) -> None:
        self._run = run
        self._heard = heard
        self._folder = files.absolute(".")
        self._callers = {key: {caller for part in parts for caller in part.callers} for key, parts in code.items()}
        self._code_files = {key: {path for part in parts for path in part.files} for key, parts in code.items()}
        self._read: dict[str, set[Path]] = {key: set() for key in code}
        self._stamps: dict[Path, set[Stamp]] = defaultdict(set)
        """Every state in which this evaluation has found a file."""
        self._held_old: set[Path] = set()
        """The files that have changed since this process last read them, so that it may hold the old contents."""
        self._writable: set[Path] = set()
        self._temporary: set[Path] = set()
        self._unsaved: set[Path] = set()
        for variant in run.variants():
            if variant.key in code:
                self._add(variant.key, map(files.absolute, variant.files))
        for key, parts in code.items():
            for part in parts:
                self._add(key, part.data)
                self._writable |= part.data - part.only_read
        for use, found in list(file_log.latest.items()):
            if owners := self._owners(use):
                now = stamp(use.path)
                is_gone = found and not now  # As an earlier episode's temporary file is.
                if not is_gone and self._take(use, owners) and now != found:
                    self._held_old.add(use.path)

    @classmethod
    @contextmanager
    def watching(cls, run: RunWriter, code: Mapping[str, Mapping[str, UserCode]]) -> Iterator["UsedFiles"]:
        parts = {key: by_role.values() for key, by_role in code.items()}
        with file_log.listening() as heard:
            used = cls(run, parts, heard)
            used.save()
            try:
                yield used
            finally:
                for part in set().union(*parts.values()):
                    part.excuse_changes()
                with suppress(Abort):
                    used.save(is_over=True)

    def save(self, *, is_over: bool = False) -> None:
        """Store any new uses. Call it before storing a result, so that none is ever there without them."""
        new = self._heard[:]
        del self._heard[: len(new)]
        for use, found in new:
            if use.mode == "temporary":
                self._temporary.add(use.path)
            elif self._temporary.isdisjoint([use.path, *use.path.parents]):
                owners = self._owners(use)
                if use.mode == "write" and use.callers and not owners:
                    continue  # Such as the user's own script, whose writes are edits.
                if self._take(use, owners or [key for key, callers in self._callers.items() if callers]):
                    self._stamps[use.path].add(found)
                    self._held_old.discard(use.path)
        paths = self._stamps.keys() if is_over else self._unsaved | (self._writable & self._stamps.keys())
        digests = {path: self._digest(path, is_over=is_over) for path in paths}
        self._unsaved.clear()
        self._store(digests)
        edited = [path for path, digest in digests.items() if digest == _EDITED]
        if edited and is_over:
            log.warning("%s changed during the evaluation, so its results will not be reused.", self._name(min(edited)))

    def _owners(self, use: Use) -> list[str]:
        return [key for key, callers in self._callers.items() if not callers.isdisjoint(use.callers)]

    def _take(self, use: Use, keys: Collection[str]) -> bool:
        """Note a use by these variants. Return whether it read something on which their results may rest."""
        if keys and use.mode in ("write", "update"):
            self._writable |= {use.path, use.path.parent}
        readers = [key for key in keys if use.mode != "write" and use.path not in self._code_files[key]]
        for key in readers:
            if use.path not in self._read[key]:
                self._add(key, with_imports([use.path]) - self._code_files[key])
        return bool(readers)

    def _add(self, key: str, paths: Iterable[Path]) -> None:
        for path in paths:
            self._read[key].add(path)
            self._stamps[path].add(stamp(path))
            self._unsaved.add(path)

    def _digest(self, path: Path, *, is_over: bool) -> str:
        """Return what to store of a file. One that the episodes write counts as they leave it."""
        has_changed = self._stamps[path] != {stamp(path)}
        if path in self._writable:
            is_left = is_over and not files.write_ahead_logs(path)  # That is merged when the process ends.
            return files.ANYTHING if has_changed and not is_left else files.digest_of(path)
        if has_changed:
            return _EDITED
        return files.digest_of(path) + (files.this_process() if path in self._held_old else "")

    def _store(self, digests: Mapping[Path, str]) -> None:
        changed = []
        for variant in self._run.variants() if digests else ():
            read = self._read.get(variant.key, set()) & digests.keys()
            details = variant.details | {THE_FILE + self._name(path): digests[path] for path in read}
            if details != variant.details:
                changed.append(replace(variant, details=details))
        if changed:
            self._run.save_variants(changed)

    def _name(self, path: Path) -> str:
        return sanitize(files.name_of(path, self._folder))


@contextmanager
def scoring_again(run: RunWriter, scorers: Iterable[Callable[..., Any]]) -> Iterator[None]:
    """Store the digests of the scorers that replace a run's scores in the block, and of the files that they read."""
    code = UserCode(scorers)
    yield
    read = {use.path for use in list(file_log.latest) if use.mode == "read" and code.callers & use.callers}
    details = {THE_FILE + sanitize(files.name_of(path)): files.digest_of(path) for path in read}
    details[SCORER_CODE] = code.text()
    variants = [variant for variant in run.variants() if SCORER_CODE in variant.details]
    run.save_variants(replace(variant, details=details | _without_scorer(variant.details)) for variant in variants)


def _without_scorer(details: Mapping[str, str | None]) -> dict[str, str | None]:
    """Return a variant's other details. Its digests of files stay, since its tools may have read the same ones."""
    return {name: text for name, text in details.items() if name != SCORER_CODE}
