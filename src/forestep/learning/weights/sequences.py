"""From turns to the very tokens that the engine would read and write, packed in rows for the network."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from forestep.learning.weights.turns import TrainingTurn
from forestep.models.local.vocabulary import Token, Vocabulary, common_length

_MOST_TOKENS = 512
"""Attention costs the square of a row's length, even where the mask hides it."""


@dataclass(frozen=True)
class TokenSequence:
    tokens: tuple[Token, ...]
    positions: tuple[int, ...]
    """Where the loss is taken."""
    targets: tuple[Token, ...]
    """The token that should follow each of those positions."""

    @property
    def target_count(self) -> int:
        return len(self.targets)


def tokenize(turns: Iterable[TrainingTurn], vocabulary: Vocabulary) -> list[TokenSequence]:
    """Tokenize an episode. A turn that extends the one before joins its sequence, so no token is computed twice."""
    sequences: list[TokenSequence] = []
    for turn in turns:
        sequence = _tokenize_turn(turn, vocabulary)
        if sequences and _extends(sequence, sequences[-1]):
            earlier = sequences.pop()
            positions = earlier.positions + sequence.positions
            sequence = TokenSequence(sequence.tokens, positions, earlier.targets + sequence.targets)
        sequences.append(sequence)
    return sequences


def _tokenize_turn(turn: TrainingTurn, vocabulary: Vocabulary) -> TokenSequence:
    prompt = vocabulary.prompt(turn.request.messages)
    tokens = vocabulary.encode(prompt + turn.reply.content)
    reply_start = common_length(vocabulary.encode(prompt), tokens)
    positions = range(reply_start - 1, len(tokens))
    return TokenSequence(tuple(tokens), tuple(positions), (*tokens[reply_start:], vocabulary.end_of_turn))


def _extends(later: TokenSequence, earlier: TokenSequence) -> bool:
    length = len(earlier.tokens)
    return later.positions[0] >= length and later.tokens[:length] == earlier.tokens


class PackedRow:
    """Sequences in one row, as a tree of prefixes, so that a pass has no padding and computes a shared prefix once."""

    def __init__(self, *sequences: TokenSequence) -> None:
        self.tokens: list[Token] = []
        self.depths: list[int] = []
        self.loss_places: list[int] = []
        self.targets: list[Token] = []
        self.paths: list[list[int]] = []
        """The places of each sequence's tokens."""
        self._children: dict[tuple[int, Token], int] = {}
        for sequence in sequences:
            self.add(sequence)

    def add(self, sequence: TokenSequence) -> None:
        path = []
        place = -1
        for depth, token in enumerate(sequence.tokens):
            place = self._children.setdefault((place, token), len(self.tokens))
            if place == len(self.tokens):
                self.tokens.append(token)
                self.depths.append(depth)
            path.append(place)
        self.paths.append(path)
        self.loss_places += [path[position] for position in sequence.positions]
        self.targets += sequence.targets

    def mask(self, dtype: torch.dtype) -> Tensor:
        """Return what attention adds to its scores, so that a token sees only its own ancestors."""
        visible = torch.zeros(len(self.tokens), len(self.tokens), dtype=torch.bool)
        for path in self.paths:
            places = torch.tensor(path)
            visible[places[:, None], places] = True
        return torch.zeros(visible.shape, dtype=dtype).masked_fill(~visible.tril(), -torch.inf)


def pack(sequences: Sequence[TokenSequence]) -> Iterator[PackedRow]:
    """Pack short sequences together. A long one gets a row of its own."""
    row = PackedRow()
    for sequence in sequences:
        if row.tokens and len(row.tokens) + len(sequence.tokens) > _MOST_TOKENS:
            yield row
            row = PackedRow()
        row.add(sequence)
    if row.tokens:
        yield row


def hidden_states(network: Any, row: PackedRow) -> Tensor:
    """Return the network's last states, at the places that have a loss."""
    inputs = {"input_ids": torch.tensor([row.tokens])}
    if len(row.paths) > 1:
        inputs["position_ids"] = torch.tensor([row.depths])
        inputs["attention_mask"] = row.mask(network.dtype)[None, None]
    on_device = {name: tensor.to(network.device) for name, tensor in inputs.items()}
    states: Tensor = network.base_model(**on_device, use_cache=False).last_hidden_state
    return states[0, row.loss_places]


@torch.no_grad()
def can_pack(network: Any) -> bool:
    """Whether the network obeys a row's mask and depths. Recurrent layers do not, nor does a short sliding window."""
    window = getattr(network.config.get_text_config(), "sliding_window", None)
    if window and window < _MOST_TOKENS:
        return False
    first = TokenSequence((10, 11, 12, 13, 14, 15), positions=(), targets=())
    second = TokenSequence((10, 21, 22), positions=(1, 2), targets=())
    alone = hidden_states(network, PackedRow(second)).float()
    try:
        packed = hidden_states(network, PackedRow(first, second)).float()
    except (RuntimeError, TypeError, ValueError, IndexError):
        return False
    tolerance = max(1e-4, 4 * torch.finfo(network.dtype).eps)
    return bool((packed - alone).norm() <= tolerance * alone.norm())
