"""Keeping a release's run as SQL, bringing it back, and looking into it."""

import re
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from forestep.runs.writer import RunWriter


def dump(run, file):
    with closing(sqlite3.connect(run / "run.sqlite")) as db:
        marks = [
            f"PRAGMA {name} = {db.execute(f'PRAGMA {name}').fetchone()[0]};"
            for name in ("application_id", "user_version")
        ]
        file.write_text("\n".join([*marks, *db.iterdump()]) + "\n", encoding="utf-8")


def restore(recorded, name, folder=None, *, server=None):
    """From format 2 on, a run knows its model's address. `server` takes the place of the one that was recorded."""
    folder = Path(folder or name)
    folder.mkdir(parents=True, exist_ok=True)
    script = (recorded / f"{name}.sql").read_text(encoding="utf-8")
    if server:
        script = re.sub(r"127\.0\.0\.1:\d+", f"127.0.0.1:{server.server_port}", script)
    with closing(sqlite3.connect(folder / "run.sqlite")) as db:
        db.executescript(script)
    return folder


def rows(folder, query):
    with closing(sqlite3.connect(folder / "run.sqlite")) as db, db:
        return db.execute(query).fetchall()


def assert_includes(found, expected):
    """Later releases may add keys."""
    if isinstance(expected, dict):
        for key in expected:
            assert_includes(found[key], expected[key])
    elif isinstance(expected, list):
        for pair in zip(found, expected, strict=True):
            assert_includes(*pair)
    else:
        assert found == pytest.approx(expected)


def layout(folder):
    with RunWriter(folder) as run:
        tables = [name for (name,) in run.query("SELECT name FROM sqlite_master WHERE type = 'table'")]
        columns = {table: run.query(f"PRAGMA table_info({table})").fetchall() for table in tables}
        return columns, run.query("PRAGMA user_version").fetchone()
