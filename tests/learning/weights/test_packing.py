import random

import torch
import transformers

from forestep.learning.weights.sequences import (
    PackedRow,
    SequenceGroup,
    TokenSequence,
    hidden_states,
    longest_packable,
    pack,
)

SIZES = {"vocab_size": 30, "hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}


def network(kind, **options):
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(kind, **SIZES, num_key_value_heads=2, initializer_range=0.3, **options)
    return transformers.AutoModelForCausalLM.from_config(config).eval()


def test_packed_sequences_get_the_states_that_they_would_alone():
    llama = network("llama")
    rng = random.Random(0)
    sequences = []
    for length in [*rng.choices(range(2, 40), k=40), 600]:
        tokens = tuple(rng.choices(range(3), k=length))
        sequences.append(TokenSequence(tokens, (0, length - 1), (1, 2)))

    rows = [PackedRow(*row) for row in pack([SequenceGroup((each,)) for each in sequences], longest_packable(llama))]

    packed = torch.cat([hidden_states(llama, row) for row in rows])
    alone = torch.cat([hidden_states(llama, PackedRow(sequence)) for sequence in sequences])
    assert torch.allclose(packed, alone, atol=1e-4)
    assert len(rows) == 3
    assert sum(len(row.tokens) for row in rows) < sum(len(sequence.tokens) for sequence in sequences)


def test_networks_that_would_mix_sequences_are_not_packed():
    assert longest_packable(network("lfm2", layer_types=["conv", "full_attention"])) == 0

    windowed = network("mistral", sliding_window=8)
    short, long = ([TokenSequence((*range(length), last), (length,), (1,)) for last in (3, 4)] for length in (7, 20))
    rows = list(pack([SequenceGroup(tuple(short)), SequenceGroup(tuple(long))], longest_packable(windowed)))
    assert sorted(rows, key=len) == [long[:1], long[1:], short]
    alone = torch.cat([hidden_states(windowed, PackedRow(sequence)) for sequence in short])
    assert torch.allclose(hidden_states(windowed, PackedRow(*short)), alone, atol=1e-4)
