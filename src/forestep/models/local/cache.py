"""The KV cache: a tree of token prefixes in a fixed amount of memory."""

from collections.abc import Hashable, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

ROOT = -1


class PrefixCache:
    """One node a token, shared by all the sequences that begin alike.

    A node's tensors lie in a slot. Before each pass the nodes in use are swapped into the first slots, so that
    attention reads one contiguous block and nothing is gathered. Between two decoding steps almost nothing moves.
    """

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.tensors: dict[Hashable, Tensor] = {}
        """Each of shape (heads, slot, width): a layer's keys, its values, or the final hidden states."""
        self.clear()

    def clear(self) -> None:
        self._nodes: dict[tuple[int, Hashable], int] = {}
        self._edges: dict[int, tuple[int, Hashable]] = {}
        self._free = list(reversed(range(self.capacity)))
        self._clock = 0
        self._last_used = np.zeros(self.capacity, dtype=np.int64)
        self._node_in_slot = np.arange(self.capacity)
        self.depth = np.zeros(self.capacity, dtype=np.int64)
        self.slot = np.arange(self.capacity)

    def __len__(self) -> int:
        return len(self._edges)

    def begin_pass(self) -> None:
        """Release the nodes that the last pass held."""
        self._clock += 1

    def child(self, parent: int, token: Hashable) -> int | None:
        return self._nodes.get((parent, token))

    def match(self, tokens: Sequence[Hashable]) -> list[int]:
        """The nodes of the longest cached prefix."""
        path = []
        node = ROOT
        for token in tokens:
            child = self._nodes.get((node, token))
            if child is None:
                break
            path.append(child)
            node = child
        return path

    def hold(self, path: list[int], new: int) -> bool:
        """Keep `path` for this pass and make room for `new` more nodes. False if the pass has no room for them."""
        nodes = np.array(path, dtype=np.int64)
        held = self._last_used == self._clock
        already_held = np.count_nonzero(held)
        newly_held = np.count_nonzero(~held[nodes])
        if already_held + newly_held + new > self.capacity:
            return False
        self._last_used[nodes] = self._clock
        if new > len(self._free):
            self._evict(max(new - len(self._free), self.capacity // 16))
        return True

    def add(self, parent: int, token: Hashable) -> int:
        node = self._free.pop()
        self._nodes[parent, token] = node
        self._edges[node] = (parent, token)
        self.depth[node] = 0 if parent == ROOT else self.depth[parent] + 1
        self._last_used[node] = self._clock
        return node

    def _evict(self, count: int) -> None:
        # A parent is held whenever its child is, so oldest first and then deepest first only ever removes leaves.
        idle = np.flatnonzero((self._last_used > 0) & (self._last_used < self._clock))
        order = np.lexsort((-self.depth[idle], self._last_used[idle]))
        for node in idle[order[:count]].tolist():
            del self._nodes[self._edges.pop(node)]
            self._last_used[node] = 0
            self._free.append(node)

    def gather_held(self) -> int:
        """Swap the held nodes into the first slots, and say how many they are."""
        held_nodes = self._last_used == self._clock
        held_slots = held_nodes[self._node_in_slot]
        count = int(held_slots.sum())
        gaps = np.flatnonzero(~held_slots[:count])
        strays = np.flatnonzero(held_slots[count:]) + count
        if len(gaps):
            self._swap_slots(gaps, strays)
        return count

    def _swap_slots(self, first: NDArray[np.intp], second: NDArray[np.intp]) -> None:
        targets = np.concatenate([first, second])
        sources = np.concatenate([second, first])
        self._node_in_slot[targets] = self._node_in_slot[sources]
        self.slot[self._node_in_slot[targets]] = targets
        target_index = torch.from_numpy(targets)
        source_index = torch.from_numpy(sources)
        for tensor in self.tensors.values():
            moved = tensor.index_select(1, source_index.to(tensor.device))
            tensor.index_copy_(1, target_index.to(tensor.device), moved)

    def slots(self, nodes: Sequence[int]) -> NDArray[np.int64]:
        return self.slot[np.array(nodes, dtype=np.int64)]

    def write(self, name: Hashable, slots: Tensor, values: Tensor) -> Tensor:
        """Store (heads, token, width) values, and give the whole tensor that they went into."""
        if name not in self.tensors:
            self.tensors[name] = values.new_empty(values.shape[0], self.capacity, values.shape[2])
        return self.tensors[name].index_copy_(1, slots, values)
