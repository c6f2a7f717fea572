"""Training sequences packed in rows, so that a pass has no padding and computes what they share only once."""

import functools
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self, TypeAlias

import torch
from torch import Tensor
from transformers import DynamicCache

from forestep.models.local.vocabulary import Token, common_length

_MOST_TOKENS = 512
"""Attention costs the square of a row's length, even where the mask hides it."""

SoftTokens: TypeAlias = Callable[[Sequence[bytes]], Tensor]
"""Returns the vector for each of some placeholders, which stand for soft tokens until those are made."""


@dataclass(frozen=True)
class TokenSequence:
    tokens: tuple[Token, ...]
    positions: tuple[int, ...]
    """Where the loss is taken."""
    targets: tuple[Token, ...]
    """The token that should follow each of those positions."""
    is_outcome: bool = False
    """Whether the targets are a prediction, whose accuracy is reported."""

    @classmethod
    def of(cls, given: Sequence[Token], whole: Sequence[Token]) -> Self:
        """Make the sequence that teaches all of `whole` that goes beyond `given`."""
        start = common_length(given, whole)
        return cls(tuple(whole[:-1]), tuple(range(start - 1, len(whole) - 1)), tuple(whole[start:]))


@dataclass(frozen=True)
class SequenceGroup:
    """Sequences that begin alike. They share a batch and a pass, which computes their common tokens once."""

    sequences: tuple[TokenSequence, ...]
    has_surprise: bool = False
    prefix: tuple[Token, ...] = ()
    """Leading tokens that are computed once for all of training, with no gradient. Only for a frozen network."""

    @functools.cached_property
    def size(self) -> int:
        """How many tokens a pass computes."""
        return PackedRow(*self.sequences, prefix=self.prefix).size

    @property
    def longest(self) -> int:
        return max(len(sequence.tokens) for sequence in self.sequences)

    @property
    def target_count(self) -> int:
        return sum(len(sequence.targets) for sequence in self.sequences)


class PackedRow:
    """Sequences in one row, as a tree of prefixes. All of them begin with `prefix`."""

    def __init__(self, *sequences: TokenSequence, prefix: tuple[Token, ...] = ()) -> None:
        self.prefix = prefix
        self.sequences: list[TokenSequence] = []
        self.tokens: list[Token] = []
        self.depths: list[int] = []
        self.loss_places: list[int] = []
        self.targets: list[Token] = []
        self._paths: list[list[int]] = []
        """The places of each sequence's tokens."""
        self._children: dict[tuple[int, Token], int] = {}
        self.add(*sequences)

    @property
    def size(self) -> int:
        """How many tokens its pass computes."""
        return len(self.tokens) - len(self.prefix)

    def add(self, *sequences: TokenSequence) -> None:
        for sequence in sequences:
            path = []
            place = -1
            for depth, token in enumerate(sequence.tokens):
                place = self._children.setdefault((place, token), len(self.tokens))
                if place == len(self.tokens):
                    self.tokens.append(token)
                    self.depths.append(depth)
                path.append(place)
            self.sequences.append(sequence)
            self._paths.append(path)
            self.loss_places += [path[position] for position in sequence.positions]
            self.targets += sequence.targets

    def by_sequence(self, by_target: Tensor) -> Sequence[Tensor]:
        """Split a value for each target into those of each sequence."""
        return torch.split(by_target, [len(sequence.targets) for sequence in self.sequences])

    def mask(self, dtype: torch.dtype) -> Tensor:
        """Return what attention adds to its scores, so that a token sees only its own ancestors."""
        visible = torch.zeros(len(self.tokens), len(self.tokens), dtype=torch.bool)
        for path in self._paths:
            places = torch.tensor(path)
            visible[places[:, None], places] = True
        return torch.zeros(visible.shape, dtype=dtype).masked_fill(~visible.tril(), -torch.inf)


class PackedNetwork:
    """A transformers network that reads packed rows."""

    def __init__(self, network: Any) -> None:
        self._network = network
        self._keys_and_values = functools.lru_cache(maxsize=16)(self._read_prefix)
        self.longest_packable = self._try_packing()
        """The longest sequence that may share a row. A row's mask has no sliding window, and recurrence no mask."""

    def rows(self, groups: Iterable[SequenceGroup], at_once: int | None = None) -> Iterator[PackedRow]:
        """Pack `at_once` groups in each row, or by default as many as make a quick pass."""
        row = PackedRow()
        count = 0
        for each in sorted(groups, key=lambda each: each.prefix):
            if each.longest > self.longest_packable:
                yield from map(PackedRow, each.sequences)
                continue
            is_full = count == at_once if at_once else row.size + each.size > _MOST_TOKENS
            if is_full or each.prefix != row.prefix:
                if count:
                    yield row
                row = PackedRow(prefix=each.prefix)
                count = 0
            row.add(*each.sequences)
            count += 1
        if count:
            yield row

    def hidden_states(self, row: PackedRow, soft_tokens: SoftTokens | None = None) -> Tensor:
        """Return the network's last states, at the places that have a loss."""
        device = self._network.device
        start = len(row.prefix)
        inputs = self._inputs(row.tokens[start:], soft_tokens)
        if start or len(row.sequences) > 1:
            inputs["position_ids"] = torch.tensor([row.depths[start:]], device=device)
            inputs["attention_mask"] = row.mask(self._network.dtype)[None, None, start:].to(device)
        if start:
            inputs["cache"] = DynamicCache(self._keys_and_values(row.prefix))
        states: Tensor = self._network.base_model(**inputs, use_cache=bool(start)).last_hidden_state
        return states[0, [place - start for place in row.loss_places]]

    def _inputs(self, tokens: Sequence[Token], soft_tokens: SoftTokens | None) -> dict[str, Any]:
        placeholders = [token for token in tokens if isinstance(token, bytes)]
        ids = torch.tensor([[token if isinstance(token, int) else -1 for token in tokens]], device=self._network.device)
        if not (placeholders and soft_tokens):
            return {"input_ids": ids}
        embedded = self._network.get_input_embeddings()(ids.clamp_min(0))
        return {"inputs_embeds": embedded.index_put((ids < 0,), soft_tokens(placeholders).to(embedded.dtype))}

    @torch.no_grad()
    def _read_prefix(self, prefix: tuple[Token, ...]) -> list[tuple[Tensor, Tensor]]:
        cache: Any = DynamicCache()
        self._network.base_model(**self._inputs(prefix, None), cache=cache, use_cache=True)
        return [(layer.keys, layer.values) for layer in cache.layers]

    @torch.no_grad()
    def _try_packing(self) -> float:
        window = getattr(self._network.config.get_text_config(), "sliding_window", None)
        first = TokenSequence((9, 10, 11, 12, 13, 14, 15), positions=(), targets=())
        second = TokenSequence((9, 10, 21, 22), positions=(2, 3), targets=())
        alone = self.hidden_states(PackedRow(second)).float()
        try:
            packed = self.hidden_states(PackedRow(first, second, prefix=(9,))).float()
        except (RuntimeError, TypeError, ValueError, LookupError, AttributeError, StopIteration):
            return 0
        tolerance = max(1e-4, 4 * torch.finfo(self._network.dtype).eps)
        obeys_mask = (packed - alone).norm() <= tolerance * alone.norm()
        return (window or math.inf) if obeys_mask else 0
