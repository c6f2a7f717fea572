"""Digests of the user's files, by which a stored variant knows that they are still as they were."""

import functools
import hashlib
import os
import secrets
import time
from collections.abc import Iterator
from pathlib import Path
from typing import TypeAlias

from forestep.core.text import digest
from forestep.runs.reader import FILE_NAME

Stamp: TypeAlias = tuple[object, ...]

TREE = "**"
"""As the last part of a path, it stands for all that is in a folder. The folder alone stands for its list of names."""
ANYTHING = "anything"
"""Stored in place of a digest while the episodes themselves are writing the file."""

_TOKEN = secrets.token_hex(4)
_GUESSABLE_BYTES = 4096
_COARSEST_CLOCK_NS = 2 * 10**9
_SKIPPED_FOLDERS = {"__pycache__", ".git", "runs"}


def stamp(path: Path) -> Stamp:
    """Return a value that is quick to get, and changes whenever what is at the path does. It is empty if nothing is."""
    try:
        if path.name == TREE:
            return tuple(map(stamp, _files_under(path.parent)))
        if path.is_dir():
            return ("folder", *_listing(path))
        status = path.stat()
    except (OSError, ValueError):
        return ()
    return (status.st_ctime_ns, status.st_mtime_ns, status.st_size, *map(stamp, write_ahead_logs(path)))


def digest_of(path: Path) -> str:
    """Return a short digest of a file's bytes, of a folder's names, or of there being nothing."""
    if path.name == TREE:
        return digest([(file.relative_to(path.parent), _hash(file)) for file in _files_under(path.parent)])[:10]
    if not path.is_file():
        return digest(stamp(path) if path.is_dir() else None)[:10]
    hashed = "".join(map(_hash, [path, *write_ahead_logs(path)]))
    return hard_to_guess(hashed) if path.stat().st_size <= _GUESSABLE_BYTES else digest(hashed)[:10]


@functools.cache
def hard_to_guess(hashed: str) -> str:
    """Return a short digest that is slow to compute, since what was hashed may be little more than a password."""
    return hashlib.pbkdf2_hmac("sha256", hashed.encode(), b"forestep files", 20_000, 5).hex()


def this_process() -> str:
    """Return the mark that follows a digest which holds only for what this process has in memory."""
    return f"@{_TOKEN}{os.getpid()}"


def is_unchanged(name: str, stored: str) -> bool:
    """Whether the file of this name is the one that a stored digest is of."""
    return stored == ANYTHING or stored.removesuffix(this_process()) == digest_of(absolute(name))


def write_ahead_logs(path: Path) -> list[Path]:
    """Return the file beside a SQLite database that holds its latest changes, if there is one."""
    log = Path(f"{path}-wal")
    return [log] if log.is_file() and log.stat().st_size else []


def absolute(path: str | os.PathLike[str]) -> Path:
    """Return a path in full. Links stay in it, so that pointing one elsewhere counts as an edit."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def name_of(path: Path, working_folder: Path = Path()) -> str:
    """Return a path from the working folder, so that a project may be moved, unless only the root holds them both."""
    is_near = path.parts[:2] == absolute(working_folder).parts[:2]
    return (Path(os.path.relpath(path, working_folder)) if is_near else path).as_posix()


def _hash(path: Path) -> str:
    try:
        is_settled = time.time_ns() - path.stat().st_ctime_ns > _COARSEST_CLOCK_NS  # Else an edit may keep the stamp.
        return _hash_once(path, stamp(path) if is_settled else (time.time_ns(),))
    except OSError:
        return "unreadable"


@functools.lru_cache(maxsize=100_000)
def _hash_once(path: Path, stamp: Stamp) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _files_under(folder: Path) -> Iterator[Path]:
    for name in _listing(folder) if os.access(folder, os.R_OK) else ():
        path = folder / name
        if path.is_file():
            yield path
        elif path.is_dir() and not path.is_symlink():
            yield from _files_under(path)


def _listing(folder: Path) -> list[str]:
    """Return the sorted names in a folder, without those that evaluating makes there."""
    kept = [path for path in folder.iterdir() if path.name not in _SKIPPED_FOLDERS]
    return sorted(path.name for path in kept if not os.access(path / FILE_NAME, os.F_OK))
