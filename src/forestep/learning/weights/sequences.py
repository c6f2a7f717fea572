"""From turns to the very tokens that the engine would read and write."""

from collections.abc import Iterable
from dataclasses import dataclass

from forestep.learning.weights.turns import Turn
from forestep.models.local.vocabulary import Token, Vocabulary, common_length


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


def tokenize(turns: Iterable[Turn], vocabulary: Vocabulary) -> list[TokenSequence]:
    """A turn whose prompt extends the turn before it joins that one's sequence, so that no token is computed twice."""
    sequences: list[TokenSequence] = []
    for turn in turns:
        sequence = _tokenize_turn(turn, vocabulary)
        if sequences and _extends(sequence, sequences[-1]):
            earlier = sequences.pop()
            positions = earlier.positions + sequence.positions
            sequence = TokenSequence(sequence.tokens, positions, earlier.targets + sequence.targets)
        sequences.append(sequence)
    return sequences


def _tokenize_turn(turn: Turn, vocabulary: Vocabulary) -> TokenSequence:
    prompt = vocabulary.prompt(turn.request.messages)
    tokens = vocabulary.encode(prompt + turn.reply.content)
    reply_start = common_length(vocabulary.encode(prompt), tokens)
    positions = range(reply_start - 1, len(tokens))
    return TokenSequence(tuple(tokens), tuple(positions), (*tokens[reply_start:], vocabulary.end_of_turn))


def _extends(later: TokenSequence, earlier: TokenSequence) -> bool:
    length = len(earlier.tokens)
    return later.positions[0] >= length and later.tokens[:length] == earlier.tokens
