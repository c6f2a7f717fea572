"""Folders and files that only their owner can read, whatever the umask. Stored runs hold customers' data."""

import os
from pathlib import Path

FILE_MODE = 0o600
"""Give it to `filelock.FileLock` as `mode`. Files from `tempfile` have it already."""
_FOLDER_MODE = 0o700


def make_private_folder(path: Path) -> None:
    """Make a folder, and any missing above it, for the owner alone. A folder that is already there keeps its mode."""
    if not path.parent.exists():
        make_private_folder(path.parent)
    path.mkdir(_FOLDER_MODE, exist_ok=True)


def make_private_file(path: Path) -> None:
    """Make an empty file for the owner alone, unless there is one. SQLite gives its -wal and -shm the same mode."""
    if not path.exists():  # Closing a file would drop the locks that SQLite holds on it in this process.
        os.close(os.open(path, os.O_WRONLY | os.O_CREAT, FILE_MODE))
