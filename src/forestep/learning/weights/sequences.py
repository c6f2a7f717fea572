"""From turns to the very tokens that the engine would read and write."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from forestep.core.model import Message
from forestep.learning.weights.outcomes import is_outcome
from forestep.learning.weights.turns import TrainingTurn
from forestep.models.local.packing import PackedRow, SequenceGroup, TokenSequence
from forestep.models.local.vocabulary import Vocabulary

_MOST_IN_GROUP = 4096
"""A group's row may be longer than others, since it saves computing a long prompt again and again."""


def group(turns: Sequence[TrainingTurn], vocabulary: Vocabulary) -> Iterator[SequenceGroup]:
    """Tokenize turns. Those that branch off the path, for an outcome or a graph's block, go with their like."""
    if not any(turn.cue or turn.view for turn in turns):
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
        if members and row.size > _MOST_IN_GROUP:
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
    given = vocabulary.encode(prompt + turn.cue, turn.request.soft)
    whole = vocabulary.encode(prompt + turn.reply.content, turn.request.soft)
    return replace(TokenSequence.of(given, [*whole, vocabulary.end_of_turn]), is_outcome=is_outcome(turn))


def _extends(later: TokenSequence, earlier: TokenSequence) -> bool:
    length = len(earlier.tokens)
    return later.positions[0] >= length and later.tokens[:length] == earlier.tokens
