"""Stopping a resumed episode that has left its recorded course after a write."""

from collections.abc import Mapping

from forestep.core.errors import Halt


class ReplayGuard:
    """Off its course, the model would decide afresh, not knowing of the write, and could make it again.

    Args:
        writes: The writes that earlier processes began, as text, by key.
        latest_reply: The key of the last reply that they saved.
    """

    def __init__(self, writes: Mapping[str, str], latest_reply: str | None = None) -> None:
        self._writes = writes
        self._to_replay = set(writes)
        if writes and latest_reply:
            self._to_replay.add(latest_reply)

    def replayed(self, key: str) -> None:
        self._to_replay.discard(key)

    def check(self) -> None:
        """Call before acting on anything new."""
        if self._to_replay:
            raise Halt(
                f"This episode had already run {'; '.join(self._writes.values())}, and its replay now differs from "
                "the record, so it was stopped before it could write again. Something that the model is shown has "
                "changed. Undo that, or check what was written and choose a new --out.",
                "error",
                "diverged",
            )
