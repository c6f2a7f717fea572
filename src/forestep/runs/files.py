"""Digests of the user's files, and whether those that a stored variant used are still as they were.

A path may end in `LISTING`, `PRESENCE` or `TREE`, to stand for something other than a file's bytes.
"""
# Paths are text here, which is quicker and may have those endings.
# ruff: noqa: PTH100, PTH116, PTH118, PTH123, PTH208

import functools
import hashlib
import os
import secrets
import time
from collections.abc import Iterator
from os import stat  # Not `os.stat`, which is watched during an evaluation.
from pathlib import Path
from stat import S_ISREG
from typing import TypeAlias

from forestep.core.text import digest
from forestep.runs.reader import FILE_NAME

Stamp: TypeAlias = tuple[object, ...]

LISTING = "/*"
PRESENCE = "/?"
TREE = "/**"
ABSENT = "absent"
ANYTHING = "anything"
"""Stored for a file while the episodes themselves are writing it."""

_TOKEN = secrets.token_hex(4)
_GUESSABLE_BYTES = 4096
_COARSEST_CLOCK_NS = 2 * 10**9
_SKIPPED_FOLDERS = ("__pycache__", ".git", "runs")


def stamp(path: str) -> Stamp:
    """Return a value that is quick to get, and changes whenever what is at the path does. It is empty if nothing is."""
    try:
        if path.endswith(LISTING):
            folder = path.removesuffix(LISTING) or "/"
            return ("folder", *_worth_listing(folder, os.listdir(folder)))
        if path.endswith(TREE):
            return ("folder", *map(stamp, _files_under(path.removesuffix(TREE))))
        status = stat(path.removesuffix(PRESENCE))
    except (OSError, ValueError):
        return ()
    if path.endswith(PRESENCE) or not S_ISREG(status.st_mode):
        return ("present",)
    log = stamp(f"{path}-wal") if has_write_ahead_log(path) else ()
    return (max(status.st_mtime_ns, status.st_ctime_ns), status.st_size, status.st_ino, *log)


def contents(path: str) -> str:
    """Return a quick hash of what is at the path. Only `storable_digest` of it may be stored."""
    if path.endswith(TREE):
        root = path.removesuffix(TREE)
        return digest([(file.removeprefix(root), contents(file)) for file in _files_under(root)])
    found = stamp(path)
    if not found:
        return ABSENT
    if not isinstance(found[0], int):
        return digest(found)
    is_settled = time.time_ns() - found[0] > _COARSEST_CLOCK_NS  # Until then, another edit could leave the same stamp.
    hashed = _hash_once(path, found) if is_settled else _hash(path)
    return hashed + _hash(f"{path}-wal") if has_write_ahead_log(path) else hashed


def size_in(found: Stamp) -> int | None:
    """Return the size in a file's stamp. That of a folder, a listing or a missing file has none."""
    return found[1] if len(found) > 1 and isinstance(found[1], int) else None


def has_write_ahead_log(path: str) -> bool:
    """Whether the file is a SQLite database whose latest changes are in a file beside it."""
    try:
        return stat(f"{path}-wal").st_size > 0
    except (OSError, ValueError):
        return False


@functools.cache
def storable_digest(hashed: str) -> str:
    """Return a short digest that is slow to guess from, since what was hashed may be little more than a password."""
    if hashed == ABSENT:
        return ABSENT
    rounds = 1 if hashed.startswith("large") else 20_000
    return hashlib.pbkdf2_hmac("sha256", hashed.encode(), b"forestep files", rounds, 5).hex()


def is_newer(path: str, than_ns: int) -> bool:
    return any(isinstance(changed, int) and changed > than_ns for changed in stamp(path)[:1])


def this_process() -> str:
    """Return a mark for a digest that says nothing to any other process."""
    return f"{_TOKEN}{os.getpid()}"


def absolute(path: str | os.PathLike[str]) -> str:
    """Return a path in full. Links stay in it, so that pointing one elsewhere counts as an edit."""
    return os.path.abspath(path)


def name_of(path: str, working_folder: str = ".") -> str:
    """Return a path from the working folder, so that a project may be moved, unless only the root holds them both."""
    is_near = Path(path).parts[:2] == Path(absolute(working_folder)).parts[:2]
    return (os.path.relpath(path, working_folder) if is_near else path).replace(os.sep, "/")


def accepts(stored: str, hashed: str) -> bool:
    """Whether a stored text, which lists the digests for which some results hold, lists that of this hash."""
    short = storable_digest(hashed)
    return not {ANYTHING, short, f"{short}@{this_process()}"}.isdisjoint(stored.split())


def _hash(path: str) -> str:
    try:
        with open(path, "rb") as file:
            hashed = hashlib.file_digest(file, "sha256").hexdigest()
            return f"large {hashed}" if file.tell() > _GUESSABLE_BYTES else hashed
    except OSError:
        return "unreadable"


@functools.lru_cache(maxsize=100_000)
def _hash_once(path: str, stamp: Stamp) -> str:
    return _hash(path)


def _files_under(root: str) -> Iterator[str]:
    for folder, folders, files in os.walk(root):
        folders[:] = _worth_listing(folder, folders)
        yield from (os.path.join(folder, file) for file in sorted(files))


def _worth_listing(folder: str, names: list[str]) -> list[str]:
    """Sort the names in a folder, and leave out what evaluating makes there."""
    kept = sorted(set(names).difference(_SKIPPED_FOLDERS))
    return [name for name in kept if not os.access(os.path.join(folder, name, FILE_NAME), os.F_OK)]
