"""Running a network whose position encoding changes, for the whole sequence, past some length (LongRoPE, as in Phi)."""

from collections.abc import Sequence
from typing import Any

from torch import Tensor

from forestep.models.local import attention
from forestep.models.local.plain import PlainRunner
from forestep.models.local.runner import LogitsQuery, Runner
from forestep.models.local.tree_runner import TreeRunner
from forestep.models.local.vocabulary import Token


class SplitRunner:
    """Sequences of up to `length` tokens share the prefix tree. Longer ones cannot use it, and run plainly."""

    def __init__(self, network: Any, tree: TreeRunner, length: int, own_attention: str) -> None:
        self._network = network
        self._tree = tree
        self._plain = PlainRunner(network, shortest_prefix=length + 1)
        self._length = length
        self._own_attention = own_attention
        self.context = self._plain.context if tree.context >= length else tree.context
        self.draft_budget = 0  # A draft could take a sequence past the length, and so change its earlier logits.

    @property
    def computed(self) -> int:
        return self._tree.computed + self._plain.computed

    def cached(self, tokens: list[Token]) -> int:
        return self._runner_for(tokens).cached(tokens)

    def discard(self, tokens: list[Token], keep: int) -> None:
        self._runner_for(tokens).discard(tokens, keep)

    def run(self, queries: Sequence[LogitsQuery]) -> list[Tensor | None]:
        runner = self._runner_for(queries[0].tokens)
        wanted_attention = attention.NAME if runner is self._tree else self._own_attention
        if self._network.config._attn_implementation != wanted_attention:
            self._network.set_attn_implementation(wanted_attention)
        chosen = {index: query for index, query in enumerate(queries) if self._runner_for(query.tokens) is runner}
        results = dict(zip(chosen, runner.run(list(chosen.values())), strict=True))
        return [results.get(index) for index in range(len(queries))]

    def _runner_for(self, tokens: list[Token]) -> Runner:
        return self._tree if len(tokens) <= self._length else self._plain
