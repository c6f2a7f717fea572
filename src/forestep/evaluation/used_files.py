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
        self.unseen = {path for each in code for path in each.read_unseen}
        self.paths = self.unseen.union(*(each.data for each in code))
        self.earlier: dict[str, dict[object, Use]] = defaultdict(dict)
        """By path and callers, the reads from before the evaluation that it has not made again."""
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

    def may_hold_old(self, path: str) -> bool:
        """Whether a file has changed since it was last read, so that what is in memory may be of the old one."""
        is_unseen_edit = path in self.unseen and files.is_newer(path, file_log.BEGAN_NS)
        return is_unseen_edit or any(use.is_outdated for use in self.earlier[path].values())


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
        self._open = {path for parts in code.values() for each in parts.values() for path in each.data}
        """The files that may be written at any moment, as a database is, and have not been yet."""
        self._writable = set(self._open)
        self._folder = files.absolute(".")
        self._unsaved: set[str] = set()
        self._stored: dict[str, dict[str, str]] = {}
        """By variant and path, the stored texts that held when the evaluation began."""
        self._broken: dict[str, set[str]] = {}
        """By variant, the paths whose stored texts did not."""
        for variant in run.variants():
            texts = {files.absolute(name): text for name, text in variant.files.items()}
            held = {path: text for path, text in texts.items() if accepts(text, self._first(path))}
            self._stored[variant.key] = held
            self._writable.update(path for path, text in held.items() if len(text.split()) > 1)
            self._broken[variant.key] = texts.keys() - held.keys()
        for reads in self._reads.values():
            for path in reads.paths:
                self._first(path)

    @classmethod
    @contextmanager
    def watching(cls, run: RunWriter, code: Mapping[str, Mapping[str, UserCode]]) -> Iterator["UsedFiles"]:
        with file_log.evaluating():
            used = cls(run, code)
            used._store(used._found.keys(), is_over=False)
            try:
                yield used
            finally:
                for each in {each for parts in code.values() for each in parts.values()}:
                    each.excuse_changes()
                with suppress(Abort):
                    used._follow()
                    used._store(used._found.keys(), is_over=True)

    def save(self) -> None:
        """Store any new uses. Call it before storing a result, so that none is ever there without them."""
        self._follow()
        written = set(filter(self._is_changed, self._open))
        self._open -= written
        if self._unsaved or written:
            self._store(self._unsaved | written, is_over=False)
        self._unsaved.clear()

    def _follow(self) -> None:
        """Take in the log's new entries."""
        new = file_log.uses[self._followed :]
        for index, use in enumerate(new, self._followed):
            if index >= self._start and use.path not in self._found and (use.contents or use.mode == "write"):
                self._found[use.path] = use.contents or ("overwritten" if use.stamp else files.ABSENT)
                self._stamps[use.path].add(use.stamp)
            for reads in self._reads.values():
                if reads.is_own(use, is_earlier=index < self._start):
                    self._take(reads, use, is_earlier=index < self._start)
        self._followed += len(new)

    def _take(self, reads: _Reads, use: Use, *, is_earlier: bool) -> None:
        path = use.path
        if use.mode == "load" and path in reads.code_files and (is_earlier or reads.code_files[path] == use.contents):
            return
        read = set() if use.mode == "write" else {path}
        written = {path} if use.mode in ("write", "update") else set()
        if use.mode in ("load", "run"):
            read |= with_imports([path])
        if use.mode == "run":  # Another process is out of sight, so take all that its source names.
            written = {file for source in read for file in files_named_in(source)} - read if is_script(path) else {path}
            read |= written
        for each in read:
            self._first(each)
        reads.paths |= read
        self._open |= read & written
        affected = {each for file in written for each in (file, file + PRESENCE, f"{Path(file).parent}{LISTING}")}
        self._writable |= affected
        self._unsaved |= read | affected
        if read and is_earlier:
            reads.earlier[path][use.callers & reads.callers] = use
        elif read:
            reads.earlier[path].pop(use.callers & reads.callers, None)
            self._stamps[path].add(use.stamp)

    def _first(self, path: str) -> str:
        if path not in self._found:
            self._stamps[path].add(stamp(path))
            self._found[path] = contents(path)
        return self._found[path]

    def _store(self, paths: Collection[str], *, is_over: bool) -> None:
        """Bring these files' texts up to date. In a variant that is not running, they follow only the writes."""
        changed = []
        for variant in self._run.variants():
            key = variant.key
            read = self._reads[key].paths if key in self._reads else set()
            texts = {}
            for path in paths:
                if path in read or (path in self._stored[key] and path in self._writable):
                    texts[sanitize(files.name_of(path, self._folder))] = self._text(key, path, is_over=is_over)
            details = variant.details | {THE_FILE + name: text for name, text in texts.items()}
            if details != variant.details:
                changed.append(replace(variant, details=details))
            if is_over and (edited := [name for name, text in texts.items() if text == _MIXED]):
                log.warning("%s has changed since %s began, so its results will not be reused.", min(edited), key)
        self._run.save_variants(changed)

    def _text(self, key: str, path: str, *, is_over: bool) -> str:
        found = files.storable_digest(self._found[path])
        text = self._stored[key].get(path, found)
        is_changed = self._is_changed(path)
        if path in self._broken[key] or (is_changed and path not in self._writable):
            return _MIXED
        if is_changed or len(text.split()) > 1:
            is_left = is_over and not files.has_write_ahead_log(path)  # That is merged when the process ends.
            return f"{text.split()[0]} {files.storable_digest(contents(path)) if is_left else ANYTHING}"
        if path not in self._writable and self._reads[key].may_hold_old(path):
            return f"{found}@{files.this_process()}"
        return text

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
