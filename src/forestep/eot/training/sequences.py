"""From examples to exactly the tokens that a search would send, for a frozen model."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import reduce
from itertools import groupby, takewhile
from typing import TypeAlias

from forestep.core.errors import UsageError
from forestep.core.model import Request
from forestep.eot.graph_view import GraphView
from forestep.eot.training.examples import ActionExample
from forestep.models.local.packing import SequenceGroup, TokenSequence
from forestep.models.local.trainable import TrainableModel
from forestep.models.local.vocabulary import Token, common_length
from forestep.policy.context import ContextBlock

BlockWriter: TypeAlias = Callable[[GraphView], ContextBlock]


def tokenize(
    model: TrainableModel, examples: Sequence[ActionExample], block: BlockWriter | None
) -> list[SequenceGroup]:
    """Return a group for each example. Its prefix is what all the examples with its instructions begin with."""
    sequences = [_sequence(model, example, block) for example in examples]
    instructions = [tuple(message for message in example.messages if message.role == "system") for example in examples]
    prompts = defaultdict(list)
    for own, sequence in zip(instructions, sequences, strict=True):
        prompts[own].append(sequence.tokens[: sequence.positions[0]])  # A prefix gives no logits.
    prefixes = {own: _shared_text(alike) for own, alike in prompts.items()}
    return [
        SequenceGroup((sequence,), prefix=prefixes[own]) for own, sequence in zip(instructions, sequences, strict=True)
    ]


def joined_by_graph(examples: Sequence[ActionExample], groups: Sequence[SequenceGroup]) -> list[SequenceGroup]:
    """Join the groups of neighbouring examples that have the same graph."""
    joined = []
    for _, pairs in groupby(zip(examples, groups, strict=True), key=lambda pair: replace(pair[0].view, here=None)):
        alike = [group for _, group in pairs]
        joined.append(replace(alike[0], sequences=tuple(group.sequences[0] for group in alike)))
    return joined


def _sequence(model: TrainableModel, example: ActionExample, block: BlockWriter | None) -> TokenSequence:
    request = Request(example.messages)
    if block:
        request = block(example.view).on(request, example.view.task)
    text = model.vocabulary.prompt(request.messages) + example.lead_in
    whole = model.vocabulary.encode(text + example.action, request.soft)
    if len(whole) > model.context:
        raise UsageError(f"An example has {len(whole):,} tokens, and {model.model.name} reads {model.context:,}.")
    return TokenSequence.of(model.vocabulary.encode(text, request.soft), whole)


def _shared_text(prompts: Sequence[tuple[Token, ...]]) -> tuple[Token, ...]:
    """Return the tokens that all the prompts begin with, up to the first soft one, which training changes."""
    shared = reduce(lambda first, second: first[: common_length(first, second)], prompts)
    return tuple(takewhile(lambda token: isinstance(token, int), shared))
