"""Telling what has been added to a stored run since some moment, and whether anything else has changed."""

from dataclasses import dataclass
from typing import Any

from forestep.runs.reader import RunReader

# An episode that is not over is left out. Its next outcome replaces it as a new row, which makes that an addition.
_SUMS_OF_EPISODES = """
    SELECT count(*), total(seconds), total(score * rowid) FROM episodes
    WHERE rowid <= ? AND status NOT IN ('service_error', 'interrupted', 'paused')
"""


@dataclass(frozen=True)
class Bookmark:
    """A run at one moment: its last rows, and a summary of all that a report shows up to them."""

    last_task: int
    last_episode: int
    summary: list[Any]

    @classmethod
    def at_end(cls, run: RunReader) -> "Bookmark":
        query = "SELECT (SELECT max(rowid) FROM tasks), (SELECT max(rowid) FROM episodes)"
        last_task, last_episode = (row or 0 for row in run.query(query).fetchone())
        return cls(last_task, last_episode, _summary(run, last_task, last_episode))

    def still_holds(self, run: RunReader) -> bool:
        """Check that the run has only gained tasks and episodes, if it has changed at all."""
        return self.summary == _summary(run, self.last_task, self.last_episode)

    def episodes_since(self, run: RunReader) -> list[tuple[int, str]]:
        """Return the row number and the id of each episode that was stored later, oldest first."""
        return run.query("SELECT rowid, id FROM episodes WHERE rowid > ? ORDER BY rowid", self.last_episode).fetchall()


def _summary(run: RunReader, last_task: int, last_episode: int) -> list[Any]:
    return [
        run.is_being_written(),
        [variant.key for variant in run.variants()],
        run.query("SELECT group_concat(value) FROM facts").fetchone(),
        run.query("SELECT count(*), total(rowid) FROM judgements").fetchone(),
        run.query("SELECT count(*) FROM tasks WHERE rowid <= ?", last_task).fetchone(),
        run.query(_SUMS_OF_EPISODES, last_episode).fetchone(),
    ]
