import random

import torch
import transformers

from forestep.models.local.packing import PackedNetwork, PackedRow, SequenceGroup, TokenSequence

SIZES = {"vocab_size": 30, "hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}


def network(kind, **options):
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(kind, **SIZES, num_key_value_heads=2, initializer_range=0.3, **options)
    return PackedNetwork(transformers.AutoModelForCausalLM.from_config(config).eval())


def test_packed_sequences_get_the_states_that_they_would_alone():
    llama = network("llama")
    rng = random.Random(0)
    sequences = []
    for length in [*rng.choices(range(2, 40), k=40), 600]:
        tokens = tuple(rng.choices(range(3), k=length))
        sequences.append(TokenSequence(tokens, (0, length - 1), (1, 2)))

    rows = list(llama.rows(SequenceGroup((each,)) for each in sequences))

    packed = torch.cat([llama.hidden_states(row) for row in rows])
    alone = torch.cat([llama.hidden_states(PackedRow(sequence)) for sequence in sequences])
    assert torch.allclose(packed, alone, atol=1e-4)
    assert len(rows) == 3
    assert sum(len(row.tokens) for row in rows) < sum(len(sequence.tokens) for sequence in sequences)


def test_networks_that_would_mix_sequences_are_not_packed():
    assert network("lfm2", layer_types=["conv", "full_attention"]).longest_packable == 0

    windowed = network("mistral", sliding_window=8)
    short, long = ([TokenSequence((*range(length), last), (length,), (1,)) for last in (3, 4)] for length in (7, 20))
    rows = [row.sequences for row in windowed.rows([SequenceGroup(tuple(short)), SequenceGroup(tuple(long))])]
    assert sorted(rows, key=len) == [long[:1], long[1:], short]
    alone = torch.cat([windowed.hidden_states(PackedRow(sequence)) for sequence in short])
    assert torch.allclose(windowed.hidden_states(PackedRow(*short)), alone, atol=1e-4)


def test_soft_tokens_get_the_gradients_that_they_would_alone_and_a_prefix_fills_no_row():
    llama = network("llama")
    vectors = torch.randn(2, 16, requires_grad=True)

    def gradient(rows):
        states = [llama.hidden_states(row, lambda names: vectors[list(map(int, names))]) for row in rows]
        return torch.autograd.grad(torch.cat(states)[:, 0].sum(), vectors)[0]

    prefix = (5, 6) * 300
    ends = [(b"0", 3, b"0", 4), (b"0", b"1", 7), (8, b"1", 9)]
    sequences = [TokenSequence(prefix + end, (len(prefix + end) - 1,), (1,)) for end in ends]
    groups = [SequenceGroup((each,), prefix=prefix) for each in sequences]
    (row,) = llama.rows(groups)
    assert row.size == 9
    assert torch.allclose(gradient([row]), gradient(map(PackedRow, sequences)), atol=1e-4)
    assert [len(row.sequences) for row in llama.rows(groups, at_once=2)] == [2, 1]
