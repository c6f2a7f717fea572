"""Folders and files that only their owner can read, whatever the umask. Stored runs hold customers' data."""

import os
import stat
from contextlib import suppress
from pathlib import Path

FILE_MODE = 0o600
"""Give it to `filelock.FileLock` as `mode`. Files from `tempfile` have it already."""
_FOLDER_MODE = 0o700
_OTHERS = stat.S_IRWXG | stat.S_IRWXO
_DATABASES = [name + suffix for name in ("run.sqlite", "sessions.sqlite") for suffix in ("", "-wal", "-shm")]
_RUN_FILES = [*_DATABASES, "run.lock", "record.lock", "sessions.lock", "files.sqlite"]


def make_private_folder(path: Path) -> None:
    """Make a folder, and any missing above it, for the owner alone. A folder that is already there keeps its mode."""
    if not path.parent.exists():
        make_private_folder(path.parent)
    path.mkdir(_FOLDER_MODE, exist_ok=True)


def make_private_file(path: Path) -> None:
    """Make an empty file for the owner alone, unless there is one. SQLite gives its -wal and -shm the same mode."""
    if not path.exists():  # Closing a file would drop the locks that SQLite holds on it in this process.
        os.close(open_private(path, os.O_WRONLY | os.O_CREAT))


def open_private(path: str | Path, flags: int) -> int:
    """Open a file so that a new one is for the owner alone. It is an `opener` for `open`."""
    return os.open(path, flags, FILE_MODE)


def tighten_run(folder: Path) -> None:
    """Close to others a stored run that an earlier release or a copy left open.

    Its folder is closed only if it holds nothing else and is not shared as /tmp is, since it may be the user's own.
    """
    paths = [folder / name for name in _RUN_FILES]
    with suppress(OSError):  # We may not own the run, or be allowed to list its folder.
        pauses = folder / "pauses"
        parts = [part for part in (pauses / "waiting", pauses / "ended", pauses / "locks") if part.is_dir()]
        if parts and pauses.stat().st_mode & _OTHERS:
            for part in parts:
                paths += [*part.iterdir(), part]
            paths.append(pauses)
        is_ours = all(path.name in (*_RUN_FILES, "pauses", "locks") for path in folder.iterdir())
        if is_ours and not folder.stat().st_mode & stat.S_ISVTX:
            paths.append(folder)
    for path in paths:
        with suppress(OSError):
            path.chmod(stat.S_IMODE(path.stat().st_mode) & ~_OTHERS)
