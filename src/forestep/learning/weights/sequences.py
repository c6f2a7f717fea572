"""From turns to the very tokens that the engine would read and write, packed in rows for the network."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch
from torch import Tensor

from forestep.core.model import Message
from forestep.learning.weights.outcomes import is_outcome
from forestep.learning.weights.turns import TrainingTurn
from forestep.models.local.vocabulary import Token, Vocabulary, common_length

_MOST_TOKENS = 512
"""Attention costs the square of a row's length, even where the mask hides it."""
_MOST_IN_GROUP = 4096
"""A group's row may be longer, since it saves computing a long prompt again and again."""


@dataclass(frozen=True)
class TokenSequence:
    tokens: tuple[Token, ...]
    positions: tuple[int, ...]
    """Where the loss is taken."""
    targets: tuple[Token, ...]
    """The token that should follow each of those positions."""
    is_outcome: bool = False


@dataclass(frozen=True)
class SequenceGroup:
    """Sequences that begin alike. They share a batch and a pass, which computes their common tokens once."""

    sequences: tuple[TokenSequence, ...]
    has_surprise: bool = False

    @cached_property
    def size(self) -> int:
        """How many tokens a pass computes."""
        return len(PackedRow(*self.sequences).tokens)

    @property
    def longest(self) -> int:
        return max(len(sequence.tokens) for sequence in self.sequences)

    @property
    def target_count(self) -> int:
        return sum(len(sequence.targets) for sequence in self.sequences)


def group(turns: Sequence[TrainingTurn], vocabulary: Vocabulary) -> Iterator[SequenceGroup]:
    """Tokenize turns. The predictor's go with those whose prompt they share, or extend."""
    if not any(turn.cue for turn in turns):
        yield from (SequenceGroup((sequence,)) for sequence in tokenize(turns, vocabulary))
        return
    by_opening: dict[tuple[Message, ...], list[TrainingTurn]] = defaultdict(list)
    for turn in turns:
        by_opening[turn.request.messages[:2]].append(turn)  # The system message, and the task or the present state.
    for alike in by_opening.values():
        sequences = tokenize([turn for turn in alike if not turn.cue], vocabulary)
        sequences += [_tokenize_turn(turn, vocabulary) for turn in alike if turn.cue]
        for row in _fill_rows(dict.fromkeys(sequences)):
            yield SequenceGroup(tuple(row), has_surprise=any(turn.is_surprise for turn in alike))


def _fill_rows(sequences: Iterable[TokenSequence]) -> Iterator[list[TokenSequence]]:
    """Split sequences wherever their tree of prefixes would outgrow a group."""
    members: list[TokenSequence] = []
    row = PackedRow()
    for sequence in sequences:
        row.add(sequence)
        if members and len(row.tokens) > _MOST_IN_GROUP:
            yield members
            members = []
            row = PackedRow(sequence)
        members.append(sequence)
    yield members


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
    reply_start = common_length(vocabulary.encode(prompt + turn.cue), tokens)
    positions = range(reply_start - 1, len(tokens))
    targets = (*tokens[reply_start:], vocabulary.end_of_turn)
    return TokenSequence(tuple(tokens), tuple(positions), targets, is_outcome(turn))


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


def pack(groups: Iterable[SequenceGroup], longest: float) -> Iterator[list[TokenSequence]]:
    """Yield the sequences of each row. Small groups share one. A sequence of over `longest` tokens must run alone."""
    row: list[TokenSequence] = []
    for each in groups:
        if each.longest > longest:
            yield from ([sequence] for sequence in each.sequences)
            continue
        if row and len(PackedRow(*row).tokens) + each.size > _MOST_TOKENS:
            yield row
            row = []
        row += each.sequences
    if row:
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
def longest_packable(network: Any) -> float:
    """Return the longest sequence that may share a row. A row's mask has no sliding window, and recurrence no mask."""
    window = getattr(network.config.get_text_config(), "sliding_window", None)
    first = TokenSequence((10, 11, 12, 13, 14, 15), positions=(), targets=())
    second = TokenSequence((10, 21, 22), positions=(1, 2), targets=())
    alone = hidden_states(network, PackedRow(second)).float()
    try:
        packed = hidden_states(network, PackedRow(first, second)).float()
    except (RuntimeError, TypeError, ValueError, IndexError):
        return 0
    tolerance = max(1e-4, 4 * torch.finfo(network.dtype).eps)
    obeys_mask = (packed - alone).norm() <= tolerance * alone.norm()
    return (window or math.inf) if obeys_mask else 0
