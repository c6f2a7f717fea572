"""The KV cache: a radix tree of token prefixes in a fixed amount of memory."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field

from torch import Tensor

from forestep.models.local.slots import Slots
from forestep.models.local.vocabulary import Token, common_length


@dataclass(eq=False, slots=True)
class Node:
    """Tokens that follow one another in a sequence, and whose tensors lie in neighbouring slots."""

    parent: "Node | None"
    tokens: list[Token]
    start: int
    """The position of its first token."""
    first_slot: int
    last_used: int
    children: "dict[Token, Node]" = field(default_factory=dict)

    @property
    def end(self) -> int:
        return self.start + len(self.tokens)

    @property
    def slots(self) -> range:
        return range(self.first_slot, self.first_slot + len(self.tokens))

    def lineage(self) -> "Iterator[Node]":
        """This node, its parent, and so on, without the root."""
        node = self
        while node.parent:
            yield node
            node = node.parent

    def slots_between(self, start: int, end: int) -> list[int]:
        """The slots of those positions, in the sequence that leads to this node."""
        slots: list[int] = []
        for node in self.lineage():
            if node.end <= start:
                break
            slots[:0] = node.slots[max(0, start - node.start) : max(0, end - node.start)]
        return slots


class PrefixCache:
    """Sequences that begin alike share nodes. Nothing moves once it is written, and attention reads it in place."""

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.tensors: dict[Hashable, Tensor] = {}
        """Each of shape (heads, slot, width): a layer's keys, its values, or the final hidden states."""
        self.clear()

    def clear(self) -> None:
        self._root = Node(None, [], start=0, first_slot=0, last_used=0)
        self._slots = Slots(self.capacity)
        self._pass = 0
        self._held = 0

    def __len__(self) -> int:
        return sum(len(node.tokens) for node in self._nodes())

    def begin_pass(self) -> None:
        """Release the nodes that the last pass held."""
        self._pass += 1
        self._held = 0

    def match(self, tokens: list[Token]) -> tuple[Node, int]:
        """The node in which the longest cached prefix ends, and that prefix's length."""
        node = self._root
        while node.end < len(tokens) and tokens[node.end] in node.children:
            node = node.children[tokens[node.end]]
            shared = common_length(node.tokens, tokens[node.start : node.end])
            if shared < len(node.tokens):
                return node, node.start + shared
        return node, node.end

    def extend(self, node: Node, length: int, tokens: list[Token], growth: int) -> Node | None:
        """Add `tokens` after a `match`, and hold the whole sequence for this pass. `None` if the pass has no room.

        `growth` is how many more tokens are likely to follow. The slots after these are kept free for them.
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

    def write(self, name: Hashable, slots: Tensor, values: Tensor) -> Tensor:
        """Store (heads, token, width) values, and give the whole tensor that they went into."""
        if name not in self.tensors:
            self.tensors[name] = values.new_empty(values.shape[0], self.capacity, values.shape[2])
        return self.tensors[name].index_copy_(1, slots, values)

    def _split(self, node: Node, position: int) -> Node:
        """Move the tokens before `position` into a new parent, and give that."""
        assert node.parent
        count = position - node.start
        head = Node(node.parent, node.tokens[:count], node.start, node.first_slot, node.last_used)
        node.parent.children[head.tokens[0]] = head
        node.parent = head
        node.tokens = node.tokens[count:]
        node.start = position
        node.first_slot += count
        head.children[node.tokens[0]] = node
        return head

    def _hold(self, node: Node, new: int) -> bool:
        idle = [ancestor for ancestor in node.lineage() if ancestor.last_used < self._pass]
        held = self._held + sum(len(ancestor.tokens) for ancestor in idle) + new
        if held > self.capacity:
            return False
        self._held = held
        for ancestor in idle:
            ancestor.last_used = self._pass
        return True

    def _place(self, node: Node, count: int, growth: int) -> range:
        """Free slots for up to `count` tokens: those right after `node`, or else in a gap with room to grow."""
        if node.parent and (following := self._slots.free_from(node.slots.stop, count)):
            return following
        gap = self._slots.find_gap(count + growth, self._pass)
        if len(gap) < min(count + growth, self.capacity // 64 + 1):  # Scraps would make attention slow.
            self._evict(self.capacity // 16 + 1)
            gap = self._slots.find_gap(count + growth, self._pass)
        return gap[:count]

    def _append(self, node: Node, tokens: list[Token], slots: range) -> Node:
        self._slots.take(slots)
        if node.parent and not node.children and slots.start == node.slots.stop:
            node.tokens += tokens
            return node
        child = Node(node, tokens, node.end, slots.start, self._pass)
        node.children[tokens[0]] = child
        return child

    def _evict(self, count: int) -> None:
        # A parent is held whenever its child is, so oldest first and then deepest first only ever shortens leaves.
        idle = [node for node in self._nodes() if node.last_used < self._pass]
        for node in sorted(idle, key=lambda node: (node.last_used, -node.start)):
            count -= self._shorten(node, count)
            if not count:
                break

    def _shorten(self, leaf: Node, most: int) -> int:
        """Free up to `most` of a leaf's last tokens, and say how many they were."""
        assert leaf.parent
        freed = leaf.slots[-most:]
        if len(freed) == len(leaf.tokens):
            del leaf.parent.children[leaf.tokens[0]]
        del leaf.tokens[-most:]
        self._slots.release(freed)
        return len(freed)

    def _nodes(self) -> Iterator[Node]:
        waiting = list(self._root.children.values())
        while waiting:
            node = waiting.pop()
            waiting += node.children.values()
            yield node
