"""Slower runners, for networks that the prefix tree cannot serve, or can serve only up to some length."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor

from forestep.models.local.network import context_length, inputs, require_finite
from forestep.models.local.runners import LogitsQuery, Runner, attention
from forestep.models.local.runners.tree import TreeRunner
from forestep.models.local.vocabulary import Token, common_length

_CHECKPOINTS = 4
_TOKENS_WORTH_A_CHECKPOINT = 16
_MOST_SINGLE_STEPS = 32


@dataclass(eq=False)
class _State:
    """Some tokens, and transformers' cache after them."""

    tokens: list[Token] = field(default_factory=list)
    past: Any = None

    def leads_to(self, tokens: list[Token]) -> bool:
        return tokens[: len(self.tokens)] == self.tokens


class SequentialRunner:
    """Runs one sequence at a time, through transformers' own cache.

    A recurrent layer's state cannot be wound back, so a common prefix is reused through copies of the cache. A copy
    is made where a sequence parts from an earlier one, and at the end of a prompt.

    Args:
        shortest_prefix: A pass never ends before this many tokens.
    """

    def __init__(self, network: Any, shortest_prefix: int = 0) -> None:
        self.context = context_length(network)
        self.computed = 0
        self.draft_budget = 0
        self._network = network
        self._shortest_prefix = shortest_prefix
        self._has_cache = True
        self._latest = _State()
        self._checkpoints: list[_State] = []
        """Copies of earlier states, the least recently used first."""

    def cached(self, tokens: list[Token]) -> int:
        return len(self._nearest(tokens[:-1]).tokens)

    def discard(self, tokens: list[Token], keep: int) -> None:
        """Do nothing, since this runner takes no drafts."""

    @torch.inference_mode()
    def run(self, queries: Sequence[LogitsQuery]) -> list[Tensor | None]:
        query = queries[0]
        state = self._state_before(query)
        if query.hidden:
            rows = self._advance(state, query.tokens, logits_to_keep=1, output_hidden_states=True).hidden_states[-1]
        else:
            rows = self._advance(state, query.tokens, logits_to_keep=query.outputs).logits
        results: list[Tensor | None] = [None] * len(queries)
        results[0] = require_finite(rows[0, -query.outputs :].float(), self._network)
        self._latest = state
        return results

    def _state_before(self, query: LogitsQuery) -> _State:
        """Return a state from which one more pass gives the query's outputs."""
        opening = query.tokens[: -query.outputs]
        parting = max(common_length(opening, state.tokens) for state in [self._latest, *self._checkpoints])
        state = self._take(self._nearest(opening))
        for stop in (parting, len(opening)):
            is_worth_it = stop >= max(len(state.tokens) + _TOKENS_WORTH_A_CHECKPOINT, self._shortest_prefix)
            if is_worth_it and self._has_cache:
                self._advance(state, opening[:stop], logits_to_keep=1)
                self._checkpoints.append(_copy(state))
                del self._checkpoints[:-_CHECKPOINTS]
        return state

    def _nearest(self, tokens: list[Token]) -> _State:
        """Return the longest kept state that these tokens begin with."""
        usable = [state for state in [self._latest, *self._checkpoints] if state.leads_to(tokens)]
        return max(usable, key=lambda state: len(state.tokens), default=_State())

    def _take(self, state: _State) -> _State:
        """Return the state for the network to change in place, so that a failed pass leaves nothing wrong behind."""
        self._latest = _State()
        if state not in self._checkpoints:
            return state
        self._checkpoints.remove(state)
        self._checkpoints.append(state)
        return _copy(state)

    def _advance(self, state: _State, tokens: list[Token], **options: Any) -> Any:
        """Run the tokens that `state` lacks, update it, and return the network's output."""
        new_tokens = tokens[len(state.tokens) :]
        if state.tokens:
            options["cache"] = state.past
        output = self._network(**inputs(self._network, new_tokens), use_cache=True, **options)
        state.past = getattr(output, "cache", None)
        self._has_cache = state.past is not None
        state.tokens = list(tokens) if self._has_cache else []
        self.computed += len(new_tokens)
        return output


class SingleTokenRunner(SequentialRunner):
    """Runs a network that goes on from its cache only by single tokens, as Mamba does. It shares no prefix."""

    def _state_before(self, query: LogitsQuery) -> _State:
        state = self._take(self._nearest(query.tokens[:-1]))
        if not state.tokens or query.outputs > 1 or len(query.tokens) - len(state.tokens) > _MOST_SINGLE_STEPS:
            return _State()
        for end in range(len(state.tokens) + 1, len(query.tokens)):
            self._advance(state, query.tokens[:end])
        return state


def _copy(state: _State) -> _State:
    return _State(state.tokens, copy.deepcopy(state.past))


class LongRopeRunner:
    """Runs a network whose position encoding changes, for the whole sequence, past `length` (LongRoPE, as in Phi).

    Sequences of up to that length share the prefix tree. Longer ones cannot use it, and run one at a time.
    """

    def __init__(self, network: Any, tree: TreeRunner, length: int, own_attention: str) -> None:
        self._network = network
        self._tree = tree
        self._sequential = SequentialRunner(network, shortest_prefix=length + 1)
        self._length = length
        self._own_attention = own_attention
        self.context = self._sequential.context if tree.context >= length else tree.context
        self.draft_budget = 0  # A draft could take a sequence past the length, and so change its earlier logits.

    @property
    def computed(self) -> int:
        return self._tree.computed + self._sequential.computed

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
        return self._tree if len(tokens) <= self._length else self._sequential
