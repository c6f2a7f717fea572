"""The KV cache: a radix tree of token prefixes in a fixed amount of memory."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor

from forestep.models.local.vocabulary import Token, common_length


@dataclass(eq=False, slots=True)
class CacheNode:
    """Tokens that follow one another in a sequence, and whose tensors lie in neighbouring slots."""

    parent: "CacheNode | None"
    tokens: list[Token]
    start: int
    """The position of its first token."""
    first_slot: int
    last_used: int
    children: "dict[Token, CacheNode]" = field(default_factory=dict)

    @property
    def end(self) -> int:
        return self.start + len(self.tokens)

    @property
    def slots(self) -> range:
        return range(self.first_slot, self.first_slot + len(self.tokens))

    def lineage(self) -> "Iterator[CacheNode]":
        """Yield this node, its parent, and so on, without the root."""
        node = self
        while node.parent:
            yield node
            node = node.parent

    def slots_between(self, start: int, end: int) -> list[int]:
        """Return the slots of those positions, in the sequence that leads to this node."""
        slots: list[int] = []
        for node in self.lineage():
            if node.end <= start:
                break
            slots[:0] = node.slots[max(0, start - node.start) : max(0, end - node.start)]
        return slots


class PrefixCache:
    """The keys, values and hidden states of all sequences. Those that begin alike share nodes.

    Nothing moves once it is written, and attention reads it in place.
    """

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.tensors: dict[str, Tensor] = {}
        """Each of shape (heads, slot, width): a layer's keys, its values, or the final hidden states."""
        self.clear()

    def clear(self) -> None:
        self._root = CacheNode(None, [], start=0, first_slot=0, last_used=0)
        self._slots = SlotAllocator(self.capacity)
        self._pass = 0
        self._held = 0

    def __len__(self) -> int:
        return sum(len(node.tokens) for node in self._nodes())

    def begin_pass(self) -> None:
        """Release the nodes that the last pass held."""
        self._pass += 1
        self._held = 0

    def match(self, tokens: list[Token]) -> tuple[CacheNode, int]:
        """Return the node in which the longest cached prefix ends, and that prefix's length."""
        node = self._root
        while node.end < len(tokens) and tokens[node.end] in node.children:
            node = node.children[tokens[node.end]]
            shared = common_length(node.tokens, tokens[node.start : node.end])
            if shared < len(node.tokens):
                return node, node.start + shared
        return node, node.end

    def extend(self, node: CacheNode, length: int, tokens: list[Token], growth: int) -> CacheNode | None:
        """Add `tokens` after a `match`, and hold the whole sequence for this pass.

        Return the sequence's last node, or None if the pass has no room. `growth` is how many more tokens are likely
        to follow. The slots after these are kept free for them.
        """
        if tokens and length < node.end:
            node = self._split(node, length)
        if not self._hold(node, len(tokens)):
            return None
        while tokens:
            slots = self._place(node, len(tokens), growth)
            node = self._append(node, tokens[: len(slots)], slots)
            tokens = tokens[len(slots) :]
        self._slots.reserve(range(node.slots.stop, node.slots.stop + growth), until=self._pass + 1)
        return node

    def discard(self, tokens: list[Token], keep: int) -> None:
        """Between passes, drop what follows a sequence's first `keep` tokens, unless another goes on from there."""
        node, length = self.match(tokens)
        if length == node.end:
            for ancestor in node.lineage():
                if ancestor.children or ancestor.end <= keep:
                    break
                self._shorten(ancestor, ancestor.end - keep)

    def write(self, name: str, slots: Tensor, values: Tensor) -> Tensor:
        """Store (heads, token, width) values, and return the whole tensor that they went into."""
        if name not in self.tensors:
            self.tensors[name] = values.new_empty(values.shape[0], self.capacity, values.shape[2])
        return self.tensors[name].index_copy_(1, slots, values)

    def read(self, tokens: list[Token], most_bytes: float) -> dict[str, Tensor]:
        """Return a copy of a sequence's tensors, or none if it is not wholly cached or they are too large."""
        node, length = self.match(tokens)
        size = length * sum(tensor[:, 0].nbytes for tensor in self.tensors.values())
        if length < len(tokens) or not 0 < size <= most_bytes:
            return {}
        slots = torch.tensor(node.slots_between(0, length))
        return {name: tensor.index_select(1, slots) for name, tensor in self.tensors.items()}

    def insert(self, tokens: list[Token], tensors: dict[str, Tensor]) -> None:
        """Between passes, add a sequence with the tensors that `read` gave for it, if there is room."""
        node, start = self.match(tokens)
        if start < len(tokens) and (tip := self.extend(node, start, tokens[start:], growth=0)):
            slots = torch.tensor(tip.slots_between(start, len(tokens)))
            for name, tensor in tensors.items():
                self.write(name, slots, tensor[:, start:])

    def _split(self, node: CacheNode, position: int) -> CacheNode:
        """Move the tokens before `position` into a new parent, and return that."""
        assert node.parent
        count = position - node.start
        head = CacheNode(node.parent, node.tokens[:count], node.start, node.first_slot, node.last_used)
        node.parent.children[head.tokens[0]] = head
        node.parent = head
        node.tokens = node.tokens[count:]
        node.start = position
        node.first_slot += count
        head.children[node.tokens[0]] = node
        return head

    def _hold(self, node: CacheNode, new: int) -> bool:
        """Protect a sequence and its `new` tokens from eviction in this pass. Return False if they do not fit."""
        idle = [ancestor for ancestor in node.lineage() if ancestor.last_used < self._pass]
        held = self._held + sum(len(ancestor.tokens) for ancestor in idle) + new
        if held > self.capacity:
            return False
        self._held = held
        for ancestor in idle:
            ancestor.last_used = self._pass
        return True

    def _place(self, node: CacheNode, count: int, growth: int) -> range:
        """Find free slots for up to `count` tokens: right after `node`, or else in a gap with room to grow."""
        if node.parent and (following := self._slots.free_from(node.slots.stop, count)):
            return following
        gap = self._slots.find_gap(count + growth, self._pass)
        if len(gap) < min(count + growth, self.capacity // 64 + 1):  # Scraps would make attention slow.
            self._evict(self.capacity // 16 + 1)
            gap = self._slots.find_gap(count + growth, self._pass)
        return gap[:count]

    def _append(self, node: CacheNode, tokens: list[Token], slots: range) -> CacheNode:
        self._slots.take(slots)
        if node.parent and not node.children and slots.start == node.slots.stop:
            node.tokens += tokens
            return node
        child = CacheNode(node, tokens, node.end, slots.start, self._pass)
        node.children[tokens[0]] = child
        return child

    def _evict(self, count: int) -> None:
        """Free up to `count` slots, from the least recently used leaves."""
        # A parent is held whenever its child is, so oldest first and then deepest first only ever shortens leaves.
        idle = [node for node in self._nodes() if node.last_used < self._pass]
        for node in sorted(idle, key=lambda node: (node.last_used, -node.start)):
            count -= self._shorten(node, count)
            if not count:
                break

    def _shorten(self, leaf: CacheNode, most: int) -> int:
        """Free up to `most` of a leaf's last tokens, and return how many were freed."""
        assert leaf.parent
        freed = leaf.slots[-most:]
        if len(freed) == len(leaf.tokens):
            del leaf.parent.children[leaf.tokens[0]]
        del leaf.tokens[-most:]
        self._slots.release(freed)
        return len(freed)

    def _nodes(self) -> Iterator[CacheNode]:
        waiting = list(self._root.children.values())
        while waiting:
            node = waiting.pop()
            waiting += node.children.values()
            yield node


class SlotAllocator:
    """Tracks the cache's free slots, and finds gaps in which a sequence's tokens can lie side by side."""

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
        """Return up to `most` consecutive free slots that begin at `start`."""
        free = self._free[start : start + most]
        count = len(free) if free.all() else int(free.argmin())
        return range(start, start + count)

    def find_gap(self, size: int, now: int) -> range:
        """Return the first gap of at least this size, or else the largest."""
        usable = self._free & (self._reserved_until < now)
        if not usable.any():
            usable = self._free
        edges = np.flatnonzero(np.diff(usable, prepend=False, append=False))
        if not len(edges):
            return range(0)
        starts, stops = edges[::2], edges[1::2]
        best = np.minimum(stops - starts, size).argmax()
        return range(starts[best], stops[best])
