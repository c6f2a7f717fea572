"""Keeping the causes that a model has given for failures, among their run's facts."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass

from forestep.core.errors import UsageError
from forestep.core.text import digest
from forestep.runs.reader import RunReader
from forestep.runs.writer import storable

VERSION = 1
_PREFIX = "failure cause "


@dataclass(frozen=True)
class Label:
    """What one model said of a failure. Fields are stored by name, so none may be renamed."""

    model: str
    evidence: str
    """A digest of all that the model was shown. The label holds for every failure that shows the same."""
    reply: str
    cause: str
    """Empty if the reply gave none."""
    suggestion: str
    group: str | None = None
    """The cause that names its group. `None` until it has been put in one."""


def read_labels(folder: str) -> list[Label]:
    with RunReader(folder) as reader:
        rows = reader.query("SELECT value FROM facts WHERE name GLOB ? ORDER BY rowid", f"{_PREFIX}*").fetchall()
    labels = []
    for (value,) in rows:
        fields = json.loads(value)
        if fields.pop("version") > VERSION:
            raise UsageError(f"The causes of failure in {folder} were stored by a later Forestep. Upgrade it.")
        labels.append(Label(**fields))
    return labels


def save_label(folder: str, label: Label) -> None:
    name = _PREFIX + digest(label.model, label.evidence)
    value = json.dumps({"version": VERSION, **asdict(label)})
    with _writing(folder) as db:
        db.execute("REPLACE INTO facts VALUES (?, ?)", storable(name, value))


def check_writable(folder: str) -> None:
    """So that no model is paid for a reply that cannot be kept."""
    with _writing(folder) as db:
        db.execute("DELETE FROM facts WHERE 0")


@contextmanager
def _writing(folder: str) -> Iterator[sqlite3.Connection]:
    """One short transaction, without the run's lock.

    A `RunWriter` would shut out a run that is still going, and would migrate an old one. Nothing else writes these
    facts, and every format has their table.
    """
    with RunReader(folder) as reader:
        file = reader.file
    try:
        with closing(sqlite3.connect(f"{file.resolve().as_uri()}?mode=rw", uri=True, timeout=30)) as db, db:
            yield db
    except sqlite3.OperationalError as error:
        raise UsageError(f"Cannot store causes in {file}: {error}. Diagnose a copy that can be written.") from None
