"""Cutting a pass's attention into blocks, so that a token reads only its own sequence and a shared prefix is read once.

A pass has one row for each new token. Cached tokens that the same sequences go through form a segment, and each
segment is attended to by just those sequences' rows. Within a segment, positions alone decide what a row may see.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from forestep.models.local.runners.prefix_cache import CacheNode

Indices: TypeAlias = NDArray[np.int64]

_LONGEST_SPAN = 8192
"""Bounds the scores that one block holds in memory."""
_POOLED_LENGTH = 4
_POOLED_PAIRS = 256
"""The limits of a pooled block, as multiples of `gather_below`: on a span's tokens, and on its rows times its keys."""
_NEVER = 1 << 30
"""The position of padding among the keys, which no row reaches."""


@dataclass(frozen=True, slots=True)
class Extension:
    """A sequence that grows in this pass."""

    tip: CacheNode
    rows: range


@dataclass(frozen=True, slots=True)
class Block:
    """One call of the attention kernel, on a batch of pieces that are padded to one size."""

    batch: int
    slots: slice | Tensor
    """Where the keys lie in the cache. A slice is read in place, and a tensor of slots is gathered."""
    mask: Tensor | None
    """Added to the scores, with shape (1, batch, row and query head, key)."""


@dataclass(frozen=True, slots=True)
class AttentionPlan:
    """The blocks of one pass, and how to put their results back together for each row."""

    blocks: list[Block]
    sizes: list[int]
    """How many rows each block takes."""
    rows: Tensor | None
    """The blocks' rows, block after block. None if that is every row once and in order."""
    parts: Tensor
    """For each row of the pass, its places in `rows`, padded to one number."""
    is_padding: Tensor
    """Which of `parts` are padding, with shape (row, part, 1)."""


@dataclass(frozen=True, slots=True)
class _Span:
    """Cached tokens with consecutive positions and slots."""

    start: int
    slots: range


@dataclass(frozen=True, slots=True)
class _Piece:
    """Some keys of a segment, and the rows that attend to them."""

    rows: Indices
    slots: Indices
    positions: Indices


class AttentionPlanner:
    """Plans one pass for one kind of layer.

    Args:
        positions: Each row's position in its sequence.
        window: How many of the latest tokens a row sees, itself included.
        group: How many query heads share a key head.
        gather_below: Spans with fewer tokens are copied into batches, as that costs less than a call for each.
        like: Gives the masks their type and device.
    """

    def __init__(self, positions: Indices, window: int | None, group: int, gather_below: int, like: Tensor) -> None:
        self._positions = positions
        self._window = window or _NEVER
        self._group = group
        self._gather_below = gather_below
        self._like = like

    def plan(self, extensions: Sequence[Extension]) -> AttentionPlan:
        segments = [(rows, list(self._within_window(spans, rows))) for rows, spans in _segments(extensions)]
        # Where rows are few, one call on all the shorter spans beats several, though each row meets the others' keys.
        long, short = self._long_and_short(segments, _POOLED_LENGTH * self._gather_below)
        pairs = len(self._positions) * sum(len(piece.slots) for piece in short)
        if len(short) > 1 and pairs <= _POOLED_PAIRS * self._gather_below:
            return self._join([*map(self._in_place_block, long), self._pooled_block(short)])
        long, short = self._long_and_short(segments, self._gather_below)
        batches: dict[tuple[int, int], list[_Piece]] = defaultdict(list)
        for piece in short:
            batches[_size_class(piece)].append(piece)
        return self._join([*map(self._in_place_block, long), *map(self._batched_block, batches.values())])

    def _long_and_short(
        self, segments: list[tuple[Indices, list[_Span]]], length: int
    ) -> tuple[list[_Piece], list[_Piece]]:
        """Return a piece for each span of at least this length, and a piece for the rest of each segment."""
        long = []
        short = []
        for rows, spans in segments:
            long += [self._piece(rows, [span]) for span in spans if len(span.slots) >= length]
            if rest := [span for span in spans if len(span.slots) < length]:
                short.append(self._piece(rows, rest))
        return long, short

    def _within_window(self, spans: list[_Span], rows: Indices) -> Iterator[_Span]:
        """Yield the parts of the spans that some row can see, cut to `_LONGEST_SPAN`."""
        positions = self._positions[rows]
        earliest = int(positions.min()) - self._window + 1
        latest = int(positions.max())
        for span in spans:
            end = min(len(span.slots), latest + 1 - span.start)
            for offset in range(max(0, earliest - span.start), end, _LONGEST_SPAN):
                yield _Span(span.start + offset, span.slots[offset : min(end, offset + _LONGEST_SPAN)])

    def _piece(self, rows: Indices, spans: list[_Span]) -> _Piece:
        slots = np.concatenate([np.arange(span.slots.start, span.slots.stop) for span in spans])
        positions = np.concatenate([np.arange(span.start, span.start + len(span.slots)) for span in spans])
        return _Piece(rows[self._positions[rows] >= positions[0]], slots, positions)

    def _in_place_block(self, piece: _Piece) -> tuple[Block, Indices]:
        """Plan a block that reads one span where it lies in the cache."""
        row_positions = self._positions[piece.rows]
        sees_last = row_positions.min() >= piece.positions[-1]
        sees_first = row_positions.max() - piece.positions[0] < self._window
        mask = None if sees_first and sees_last else self._mask(row_positions[None], piece.positions[None, None])
        return Block(1, slice(int(piece.slots[0]), int(piece.slots[-1]) + 1), mask), piece.rows

    def _batched_block(self, pieces: list[_Piece]) -> tuple[Block, Indices]:
        """Plan a block that gathers pieces of similar size into a padded batch."""
        rows = _padded([piece.rows for piece in pieces], -1)
        # Padding repeats a written slot: an unwritten one may hold NaN, which no mask hides.
        slots = _padded([piece.slots for piece in pieces], pieces[0].slots[0])
        positions = _padded([piece.positions for piece in pieces], _NEVER)
        mask = self._mask(self._positions[rows], positions[:, None])
        return Block(len(pieces), self._tensor(slots.ravel()), mask), rows.ravel()

    def _pooled_block(self, pieces: list[_Piece]) -> tuple[Block, Indices]:
        """Plan a block in which every row meets all the pieces' keys, with those of other sequences masked."""
        slots = np.concatenate([piece.slots for piece in pieces])
        positions = np.full((len(self._positions), len(slots)), _NEVER)
        start = 0
        for piece in pieces:
            positions[piece.rows, start : start + len(piece.slots)] = piece.positions
            start += len(piece.slots)
        mask = self._mask(self._positions[None], positions[None])
        return Block(1, self._tensor(slots), mask), np.arange(len(self._positions))

    def _mask(self, row_positions: Indices, key_positions: Indices) -> Tensor:
        """Build a causal, windowed mask from positions of the shapes (batch, row) and (batch, row or 1, key)."""
        distances = self._tensor(row_positions)[:, :, None] - self._tensor(key_positions)
        hidden = (distances < 0) | (distances >= self._window)
        # Finite, so that a row which sees nothing in a block gives that block no weight, and not NaN.
        mask = self._like.new_zeros(hidden.shape).masked_fill_(hidden, torch.finfo(self._like.dtype).min)
        return mask.repeat_interleave(self._group, dim=1)[None]

    def _join(self, planned: list[tuple[Block, Indices]]) -> AttentionPlan:
        rows = np.concatenate([block_rows for _, block_rows in planned])
        counts = np.bincount(rows[rows >= 0])
        is_padding = np.arange(counts.max()) >= counts[:, None]
        parts = np.zeros(is_padding.shape, dtype=np.int64)
        parts[~is_padding] = np.argsort(rows, kind="stable")[-counts.sum() :]
        in_order = np.array_equal(rows, np.arange(len(self._positions)))
        return AttentionPlan(
            blocks=[block for block, _ in planned],
            sizes=[len(block_rows) for _, block_rows in planned],
            rows=None if in_order else self._tensor(rows.clip(min=0)),
            parts=self._tensor(parts.ravel()),
            is_padding=self._tensor(is_padding[:, :, None]),
        )

    def _tensor(self, array: NDArray[Any]) -> Tensor:
        return torch.from_numpy(array).to(self._like.device)


def _segments(extensions: Sequence[Extension]) -> Iterator[tuple[Indices, list[_Span]]]:
    """Yield each segment's rows, and its spans in order of position."""
    readers_of: dict[CacheNode, list[range]] = defaultdict(list)
    for extension in extensions:
        for node in reversed(list(extension.tip.lineage())):
            readers_of[node].append(extension.rows)
    spans_of: dict[tuple[range, ...], list[_Span]] = defaultdict(list)
    for node, readers in readers_of.items():
        spans = spans_of[tuple(readers)]
        if spans and spans[-1].slots.stop == node.first_slot:
            spans[-1] = _Span(spans[-1].start, range(spans[-1].slots.start, node.slots.stop))
        else:
            spans.append(_Span(node.start, node.slots))
    for row_ranges, spans in spans_of.items():
        yield np.array([row for rows in row_ranges for row in rows]), spans


def _size_class(piece: _Piece) -> tuple[int, int]:
    """Classify a piece so that padding wastes little: within a factor of 4 in rows, and of 2 in keys beyond 32."""
    return (len(piece.rows).bit_length() + 1) // 2, max(5, len(piece.slots).bit_length())


def _padded(arrays: list[Indices], padding: int) -> Indices:
    padded = np.full((len(arrays), max(map(len, arrays))), padding)
    for row, array in zip(padded, arrays, strict=True):
        row[: len(array)] = array
    return padded
