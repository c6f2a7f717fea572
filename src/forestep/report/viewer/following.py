"""Keeping the overview of runs up to date while they grow, at a cost that follows what has changed.

Scores, tests and the verdict take every episode to work out. So the new episodes of a large run are only added to the
overview's list, and the rest is worked out again once the run has grown by a share of its size.
"""

import secrets
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from forestep.report.diagnosis.failures import read_failures
from forestep.report.report import Report, reload_report
from forestep.report.viewer import contents
from forestep.runs.bookmark import Bookmark
from forestep.runs.reader import RunReader

SMALL_REPORT = 2000
"""A report on up to this many episodes is worked out again for each new one."""
GROWTH = 0.05
"""The share by which a larger one must grow."""


class Snapshot:
    """A report on runs as they once were, and the episodes that have finished since.

    Attributes:
        version: Tells it from every other snapshot, also from those of an earlier viewer.
    """

    def __init__(self, folders: Sequence[Path], earlier: Report | None = None) -> None:
        self.version = secrets.token_hex(8)
        self._bookmarks = []
        for folder in folders:  # Before the report, so that no episode can fall between the two.
            with RunReader(folder) as reader:
                self._bookmarks.append(Bookmark.at_end(reader))
        self.report = reload_report(folders, earlier)
        self._listing = contents.Listing(self.report)
        self._overview = contents.overview(self.report, self._listing)
        self._added: list[list[tuple[int, str]]] = [[] for _ in folders]
        size = len(self._listing.episodes)
        self._most_added = GROWTH * size if size > SMALL_REPORT else 0

    def catch_up(self) -> bool:
        """Add the episodes that have finished. Return False if that is not enough, and a new snapshot is due."""
        for number, run in enumerate(self.report.runs):
            with RunReader(run.name) as reader:
                reader.query("BEGIN")  # So that every query sees the run at the same moment.
                if not self._catch_up_with(number, reader):
                    return False
        return True

    def _catch_up_with(self, number: int, reader: RunReader) -> bool:
        run = self.report.runs[number]
        bookmark = self._bookmarks[number]
        known = self._added[number]
        added = bookmark.episodes_since(reader)
        has_only_grown = added[: len(known)] == known and bookmark.still_holds(reader)
        new = added[len(known) :]
        if not has_only_grown or sum(map(len, self._added)) + len(new) > self._most_added:
            return False
        outcomes = [outcome for _, episode in new if (outcome := reader.outcome(episode))]
        tasks = {task.id: task for outcome in outcomes if (task := reader.task(outcome.task))}
        failures = read_failures(reader, outcomes, run.variants, earlier=())
        self._listing.add(replace(run, tasks=tasks, outcomes=outcomes, failures=failures))
        known += new
        return True

    def news(self, version: str = "", tasks: int = 0, episodes: int = 0) -> dict[str, Any]:
        """Return what a page lacks that has so many of this version's tasks and episodes. With another, that is all."""
        if version != self.version:
            return self._overview | {"version": self.version}
        return {"tasks": self._listing.tasks[tasks:], "episodes": self._listing.episodes[episodes:]}
