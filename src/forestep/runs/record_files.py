"""The images and PDFs of a record. Each is stored once, for all the runs, sessions and pauses that refer to it."""

import json
import sqlite3
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from forestep.core.errors import Abort, UsageError
from forestep.core.files import File
from forestep.runs.private import make_private_file, make_private_folder

FILE_NAME = "files.sqlite"
FORMAT = 1
_SCHEMA = f"""
    PRAGMA auto_vacuum = FULL;
    BEGIN IMMEDIATE;
    CREATE TABLE IF NOT EXISTS files (digest TEXT PRIMARY KEY, data BLOB NOT NULL);
    CREATE TABLE IF NOT EXISTS uses (run TEXT, digest TEXT, PRIMARY KEY (run, digest)) WITHOUT ROWID;
    PRAGMA user_version = {FORMAT};
    COMMIT;
"""


class RecordFiles:
    """`files.sqlite`, which any number of threads and processes may use. It is made when the first file comes."""

    def __init__(self, record: Path) -> None:
        self._file = record.absolute() / FILE_NAME

    def keep(self, run_id: str, files: Collection[File]) -> None:
        """Store the files of a run durably, or raise `Abort`. Call it before saving what refers to them."""
        if not files:
            return
        with self._open() as db:
            # The uses come first, so that no other session's deletion takes a file that is found to be there.
            db.executemany("INSERT OR IGNORE INTO uses VALUES (?, ?)", [(run_id, file.digest) for file in files])
            db.commit()
            insert_files(db, files)

    def read(self, digest: str) -> bytes:
        row = None
        if self._file.exists():
            with self._open() as db:
                row = db.execute("SELECT data FROM files WHERE digest = ?", [digest]).fetchone()
        if row is None:
            raise UsageError(f"{self._file.parent} no longer holds the image or PDF {digest[:8]}.")
        return bytes(row[0])

    def forget(self, run_ids: list[str]) -> None:
        """Delete the files that only these runs have."""
        if self._file.exists():
            with self._open() as db:
                db.execute("PRAGMA secure_delete = ON")
                db.execute("DELETE FROM uses WHERE run IN (SELECT value FROM json_each(?))", [json.dumps(run_ids)])
                db.execute("DELETE FROM files WHERE digest NOT IN (SELECT digest FROM uses)")

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        try:
            make_private_folder(self._file.parent)
            make_private_file(self._file)
            with closing(sqlite3.connect(self._file, timeout=30)) as db, db:
                (version,) = db.execute("PRAGMA user_version").fetchone()
                if version > FORMAT:
                    raise UsageError(
                        f"{self._file} has format {version}, and this Forestep reads {FORMAT}. Upgrade it."
                    )
                if not version:
                    db.executescript(_SCHEMA)
                yield db
        except (OSError, sqlite3.Error) as error:
            raise Abort(f"Cannot use the images and PDFs in {self._file}: {error}.") from error


def insert_files(db: sqlite3.Connection, files: Iterable[File]) -> None:
    """Add to a table `files` those that it lacks. The others' bytes are not even read."""
    for file in files:
        if not db.execute("SELECT 1 FROM files WHERE digest = ?", [file.digest]).fetchone():
            db.execute("INSERT OR IGNORE INTO files VALUES (?, ?)", [file.digest, file.data])
