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
        self._used = np.zeros(self.capacity, dtype=np.int64)
        self._occupant = np.arange(self.capacity)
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
        path, node = [], ROOT
        for token in tokens:
            if (found := self._nodes.get((node, token))) is None:
                break
            path.append(node := found)
        return path

    def hold(self, path: list[int], new: int) -> bool:
        """Keep `path` for this pass and make room for `new` more nodes, unless other holders leave none."""
        nodes = np.array(path, dtype=np.int64)
        held = self._used == self._clock
        if held.sum() + (~held[nodes]).sum() + new > self.capacity:
            return False
        self._used[nodes] = self._clock
        if new > len(self._free):
            self._evict(max(new - len(self._free), self.capacity // 16))
        return True

    def add(self, parent: int, token: Hashable) -> int:
        node = self._free.pop()
        self._nodes[parent, token], self._edges[node] = node, (parent, token)
        self.depth[node] = 0 if parent == ROOT else self.depth[parent] + 1
        self._used[node] = self._clock
        return node

    def _evict(self, count: int) -> None:
        # A parent is held whenever its child is, so oldest first and then deepest first only ever removes leaves.
        idle = np.flatnonzero((self._used > 0) & (self._used < self._clock))
        for node in idle[np.lexsort((-self.depth[idle], self._used[idle]))][:count].tolist():
            del self._nodes[self._edges.pop(node)]
            self._used[node] = 0
            self._free.append(node)

    def gather_held(self) -> int:
        """Swap the held nodes into the first slots, and say how many they are."""
        held = (self._used == self._clock)[self._occupant]
        count = int(held.sum())
        inside, outside = np.flatnonzero(~held[:count]), np.flatnonzero(held[count:]) + count
        if len(inside):
            here, there = np.concatenate([inside, outside]), np.concatenate([outside, inside])
            self._occupant[here] = self._occupant[there]
            self.slot[self._occupant[here]] = here
            targets, sources = torch.from_numpy(here), torch.from_numpy(there)
            for tensor in self.tensors.values():
                tensor.index_copy_(1, targets.to(tensor.device), tensor.index_select(1, sources.to(tensor.device)))
        return count

    def slots(self, nodes: Sequence[int]) -> NDArray[np.int64]:
        return self.slot[np.array(nodes, dtype=np.int64)]

    def write(self, name: Hashable, slots: Tensor, values: Tensor) -> Tensor:
        """Store (heads, token, width) values, and give the whole tensor that they went into."""
        if name not in self.tensors:
            self.tensors[name] = values.new_empty(values.shape[0], self.capacity, values.shape[2])
        return self.tensors[name].index_copy_(1, slots, values)
