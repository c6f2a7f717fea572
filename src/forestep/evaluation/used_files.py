"""Storing, with each variant of a run, a digest of every file that its code used while the episodes ran."""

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
from forestep.evaluation.imports import files_named_in, with_imports
from forestep.evaluation.user_code import UserCode, is_script
from forestep.runs import files
from forestep.runs.files import ANYTHING, LISTING, PRESENCE, Stamp, accepts, contents, stamp
from forestep.runs.records import SCORER_CODE, THE_FILE
from forestep.runs.writer import RunWriter

log = logging.getLogger("forestep")

_MIXED = "edited"
"""Stored for a file that someone edited while the episodes were reading it. No digest equals it."""


class _Reads:
    """The files that one variant's code has read."""

    def __init__(self, code: Collection[UserCode]) -> None:
        self.code_files = {path: hashed for each in code for path, hashed in each.files.items()}
        self.paths = {path for each in code for path in each.data}
        self.earlier: dict[tuple[str, object], Use] = {}
        """Reads from before the evaluation, which it has not made again. What they found may still be in memory."""
        self.callers = {caller for each in code for caller in each.callers}
        self._sources = {file for file, _ in self.callers}
        self._builders = {file for each in code for file in each.builders}
        self._imports_by_name = any(each.imports_by_name for each in code)

    def is_own(self, use: Use, *, is_earlier: bool) -> bool:
        sources = {file for file, _ in use.callers}
        if not self.callers.isdisjoint(use.callers) or (use.mode == "load" and self._imports_by_name):
            return True
        if is_earlier:
            return not self._builders.isdisjoint(sources)
        return use.is_detached and (not sources or not self._sources.isdisjoint(sources))


class UsedFiles:
    """Follows `file_log` during an evaluation, and writes what it learns into the variants' details.

    A file's text there lists the digests for which the results hold. One that the episodes write themselves, such as
    a cache, has two: as they found it, and as they left it.
    """

    def __init__(self, run: RunWriter, code: Mapping[str, Mapping[str, UserCode]]) -> None:
        self._run = run
        self._reads = {key: _Reads(each.values()) for key, each in code.items()}
        self._start = len(file_log.uses)
        self._followed = 0
        self._stamps: dict[str, set[Stamp]] = defaultdict(set)
        self._found: dict[str, str] = {}
        """A hash of each file as this evaluation first saw it."""
        self._writable: set[str] = set()
        self._stored: dict[str, dict[str, str]] = {}
        """By variant and path, the stored texts that held when the evaluation began."""
        self._broken: dict[str, set[str]] = {}
        """By variant, the paths whose stored texts did not."""
        for variant in run.variants():
            texts = {files.absolute(name): text for name, text in variant.files.items()}
            held = {path: text for path, text in texts.items() if accepts(text, self._first(path))}
            self._stored[variant.key] = held
            self._broken[variant.key] = texts.keys() - held.keys()
        for reads in self._reads.values():
            for path in reads.paths:
                self._first(path)
                self._writable.add(path)

    @classmethod
    @contextmanager
    def watching(cls, run: RunWriter, code: Mapping[str, Mapping[str, UserCode]]) -> Iterator["UsedFiles"]:
        with file_log.evaluating():
            used = cls(run, code)
            used._store(is_over=False)
            try:
                yield used
            finally:
                for each in {each for parts in code.values() for each in parts.values()}:
                    each.excuse_changes()
                with suppress(Abort):
                    used._store(is_over=True)

    def save(self) -> None:
        """Store any new uses. Call it before storing a result, so that none is ever there without them."""
        if self._follow():
            self._store(is_over=False)

    def _follow(self) -> bool:
        """Take in the log's new entries, and say whether any was a variant's."""
        has_news = False
        new = file_log.uses[self._followed :]
        for index, use in enumerate(new, self._followed):
            if index >= self._start and use.path not in self._found and (use.contents or use.mode == "write"):
                self._found[use.path] = use.contents or ("overwritten" if use.stamp else files.ABSENT)
                self._stamps[use.path].add(use.stamp)
            for reads in self._reads.values():
                if reads.is_own(use, is_earlier=index < self._start):
                    self._take(reads, use, is_earlier=index < self._start)
                    has_news = True
        self._followed += len(new)
        return has_news

    def _take(self, reads: _Reads, use: Use, *, is_earlier: bool) -> None:
        path = use.path
        if use.mode == "load" and path in reads.code_files and (is_earlier or reads.code_files[path] == use.contents):
            return
        if use.mode in ("write", "update") or (use.mode == "run" and not is_script(path)):
            self._writable |= {path, path + PRESENCE, f"{Path(path).parent}{LISTING}"}
        if use.mode == "write":
            return
        paths = with_imports([path]) if use.mode in ("load", "run") else set()
        if use.mode == "run":  # Another process is out of sight, so take all that its source names.
            named = {file for source in paths for file in files_named_in(source)}
            self._writable |= named - paths
            paths |= named
        for each in {path, *paths} - reads.paths:
            reads.paths.add(each)
            self._first(each)
        if is_earlier:
            reads.earlier[path, use.callers & reads.callers] = use
        else:
            reads.earlier.pop((path, use.callers & reads.callers), None)
            self._stamps[path].add(use.stamp)

    def _first(self, path: str) -> str:
        if path not in self._found:
            self._stamps[path].add(stamp(path))
            self._found[path] = contents(path)
        return self._found[path]

    def _store(self, *, is_over: bool) -> None:
        self._follow()
        changed = []
        for variant in self._run.variants():
            texts = self._texts(variant.key, is_over=is_over)
            details = variant.details | {THE_FILE + sanitize(files.name_of(path)): text for path, text in texts.items()}
            if details != variant.details:
                changed.append(replace(variant, details=details))
            if is_over and _MIXED in texts.values():
                edited = min(files.name_of(path) for path, text in texts.items() if text == _MIXED)
                log.warning("%s has changed since %s began, so its results will not be reused.", edited, variant.key)
        self._run.save_variants(changed)

    def _texts(self, key: str, *, is_over: bool) -> dict[str, str]:
        """Return the text to store for each of a variant's files. One that is not running follows only the writes."""
        reads = self._reads.get(key)
        stored = self._stored.get(key, {})
        paths = reads.paths if reads else set()
        outdated = {use.path for use in reads.earlier.values() if use.is_outdated} if reads else set()
        texts = {}
        for path in paths | stored.keys():
            found = files.storable_digest(self._found[path])
            text = stored.get(path, found)
            is_changed = self._is_changed(path)
            if path in self._broken.get(key, ()):
                text = _MIXED
            elif len(text.split()) > 1 or (is_changed and path in self._writable):
                is_left = is_over and not files.has_write_ahead_log(path)  # That is merged when the process ends.
                text = f"{text.split()[0]} {files.storable_digest(contents(path)) if is_left else ANYTHING}"
            elif is_changed and path in paths:
                text = _MIXED
            elif path in outdated and path not in self._writable:
                text = f"{found}@{files.this_process()}"
            texts[path] = text
        return texts

    def _is_changed(self, path: str) -> bool:
        """Whether a file has differed from what was first seen, even if only for a while."""
        return len(self._stamps[path] | {stamp(path)}) > 1


@contextmanager
def scoring_again(run: RunWriter, scorers: Iterable[Callable[..., Any]]) -> Iterator[None]:
    """Store the digests of the scorers that replace a run's scores in the block, and of the files that they use."""
    code = UserCode(scorers)
    keys = [variant.key for variant in run.variants() if SCORER_CODE in variant.details]
    with UsedFiles.watching(run, {key: {SCORER_CODE: code} for key in keys}):
        yield
    scored = [variant for variant in run.variants() if variant.key in keys]
    run.save_variants(replace(each, details=each.details | {SCORER_CODE: code.text()}) for each in scored)
