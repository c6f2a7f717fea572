"""Which slots of the KV cache are free, and where a sequence should go so that its tokens lie side by side."""

import numpy as np


class Slots:
    def __init__(self, capacity: int) -> None:
        self._free = np.ones(capacity, dtype=bool)
        self._reserved_until = np.zeros(capacity, dtype=np.int64)

    def take(self, slots: range) -> None:
        self._free[slots.start : slots.stop] = False

    def release(self, slots: range) -> None:
        self._free[slots.start : slots.stop] = True

    def reserve(self, slots: range, until: int) -> None:
        """Keep new sequences away from these slots up to that pass, for as long as there are others."""
        self._reserved_until[slots.start : slots.stop] = until

    def free_from(self, start: int, most: int) -> range:
        """The free slots that begin at `start`."""
        free = self._free[start : start + most]
        count = len(free) if free.all() else int(free.argmin())
        return range(start, start + count)

    def find_gap(self, size: int, now: int) -> range:
        """The first gap of at least this size, or else the largest."""
        usable = self._free & (self._reserved_until < now)
        if not usable.any():
            usable = self._free
        edges = np.flatnonzero(np.diff(usable, prepend=False, append=False))
        if not len(edges):
            return range(0)
        starts, stops = edges[::2], edges[1::2]
        best = np.minimum(stops - starts, size).argmax()
        return range(starts[best], stops[best])
