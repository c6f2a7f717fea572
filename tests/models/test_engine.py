"""The fast path against transformers itself, on tiny networks of several architectures with random weights."""

import asyncio
import copy
import logging
import random
from dataclasses import replace

import pytest
import torch
import transformers
from hypothesis import given, settings
from hypothesis import strategies as st

from forestep import Request, load_model
from forestep.core.model import Message
from forestep.models.local import devices
from forestep.models.local.jobs import Drafter
from forestep.models.local.packing import PackedNetwork, PackedRow, SequenceGroup, TokenSequence
from forestep.models.local.runners import LogitsQuery, attention
from forestep.models.local.runners.fallback import LongRopeRunner, SequentialRunner, SingleTokenRunner
from forestep.models.local.runners.selection import choose_runner
from forestep.models.local.runners.tree import TreeRunner
from tests.support.tiny import DEVICE

pytestmark = pytest.mark.heavy

SIZES = {
    "hidden_size": 32,
    "intermediate_size": 64,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
}
WINDOWED = SIZES | {"head_dim": 8, "sliding_window": 8, "layer_types": ["sliding_attention", "full_attention"]}
LONG_ROPE = {"rope_type": "longrope", "short_factor": [1.0] * 4, "long_factor": [2.0, 3.0, 4.0, 5.0]}
LINEAR = {"linear_key_head_dim": 8, "linear_value_head_dim": 8, "linear_num_key_heads": 2, "linear_num_value_heads": 4}
ARCHITECTURES = {
    "llama": SIZES,
    "qwen3": SIZES | {"head_dim": 16},
    "gpt2": {"n_embd": 32, "n_layer": 2, "n_head": 4},
    "granite": SIZES | {"logits_scaling": 8.0, "embedding_multiplier": 12.0, "attention_multiplier": 0.1},
    "mistral": SIZES | {"sliding_window": 8},
    "gemma2": WINDOWED | {"attn_logit_softcapping": 0.5, "final_logit_softcapping": 3.0},
    "gemma3_text": WINDOWED,
    "gpt_oss": WINDOWED | {"num_local_experts": 4, "num_experts_per_tok": 2},
    "phi3": SIZES | {"rope_parameters": LONG_ROPE, "original_max_position_embeddings": 16, "pad_token_id": 0},
    "qwen3_5_text": SIZES | LINEAR | {"head_dim": 16, "layer_types": ["linear_attention", "full_attention"]},
    "mamba": {"hidden_size": 32, "num_hidden_layers": 2},
}
SLOTS = 64
CPU = devices.limits_for(torch.device("cpu"), cache_gb=0.01)


def tiny_network(architecture, vocabulary_size=100):
    torch.manual_seed(0)
    options = {"vocab_size": vocabulary_size, "initializer_range": 0.3, "eos_token_id": 2, "bos_token_id": 1}
    config = transformers.AutoConfig.for_model(architecture, **options, **copy.deepcopy(ARCHITECTURES[architecture]))
    network = transformers.AutoModelForCausalLM.from_config(config, attn_implementation="eager")
    return network.eval().requires_grad_(False)


def finish(runner, queries):
    """Run passes until every query has its rows."""
    results = {}
    while waiting := [index for index in range(len(queries)) if index not in results]:
        for index, rows in zip(waiting, runner.run([queries[index] for index in waiting]), strict=True):
            if rows is not None:
                results[index] = rows.cpu()
    return [results[index] for index in range(len(queries))]


class Pair:
    """One network, as Forestep runs it and as transformers does. The cache is so small that it keeps evicting."""

    def __init__(self, architecture, folder, tokenizer):
        self.plain = tiny_network(architecture, len(tokenizer))
        self.plain.save_pretrained(folder)
        tokenizer.save_pretrained(folder)
        (folder / "chat_template.jinja").write_text("{{ messages[0].content }}")
        self.fast = load_model(f"local:{folder}", precision="float32", device=DEVICE, cache_gb=SLOTS * 641 / 1e9)
        self.vocabulary = self.fast.engine.vocabulary

    def logprob(self, prompt, continuation):
        start = len(self.vocabulary.encode(prompt))
        tokens = self.vocabulary.encode(prompt + continuation)
        rows = self.plain(torch.tensor([tokens[:-1]])).logits[0].log_softmax(-1)
        return sum(float(rows[place - 1, tokens[place]]) for place in range(start, len(tokens)))

    def greedy(self, prompt, count):
        tokens = self.vocabulary.encode(prompt)
        reply = []
        while len(reply) < count:
            token = int(self.plain(torch.tensor([tokens + reply]), logits_to_keep=1).logits[0, -1].argmax())
            if token == self.plain.config.eos_token_id:
                break
            reply.append(token)
        return self.vocabulary.decode(reply)


@pytest.fixture(scope="module")
def pairs(small_model, tmp_path_factory):
    tokenizer = small_model.engine.vocabulary.tokenizer
    return {name: Pair(name, tmp_path_factory.mktemp(name), tokenizer) for name in ARCHITECTURES}


def words(most):
    return st.lists(st.sampled_from([" red", " on", " blue"]), min_size=1, max_size=most).map("".join)


jobs = st.tuples(words(30), st.lists(words(4), max_size=3), st.none() | st.sampled_from([0, 0.002, 0.01]))


@pytest.mark.parametrize("architecture", ARCHITECTURES)
@settings(max_examples=12)
@given(batch=st.lists(jobs, min_size=1, max_size=8))
def test_cache_batching_eviction_and_cancellation_change_no_result(pairs, architecture, batch):
    pair = pairs[architecture]

    async def run(prompt, continuations, patience):
        request = Request((Message("user", prompt),), max_tokens=6, continuations=tuple(continuations))
        ask = pair.fast.score if continuations else pair.fast.generate
        return await asyncio.wait_for(ask(request), patience)

    async def run_all():
        return await asyncio.gather(*(run(*job) for job in batch), return_exceptions=True)

    for (prompt, continuations, patience), reply in zip(batch, asyncio.run(run_all()), strict=True):
        if patience is not None and isinstance(reply, TimeoutError):
            continue
        if continuations:
            assert reply.logprobs == pytest.approx([pair.logprob(prompt, text) for text in continuations], abs=1e-3)
        else:
            assert reply.text == pair.greedy(prompt, 6)


def test_fast_path_serves_what_it_can_and_says_when_it_cannot(pairs, caplog):
    runners = {name: type(pair.fast.engine.runner) for name, pair in pairs.items()}
    assert runners == {
        "llama": TreeRunner,
        "qwen3": TreeRunner,
        "gpt2": TreeRunner,
        "granite": TreeRunner,
        "mistral": TreeRunner,
        "gemma2": TreeRunner,
        "gemma3_text": TreeRunner,
        "gpt_oss": TreeRunner,
        "phi3": LongRopeRunner,
        "qwen3_5_text": SequentialRunner,
        "mamba": SingleTokenRunner,
    }
    with caplog.at_level(logging.WARNING, "forestep"):
        _ = load_model(pairs["qwen3_5_text"].fast.name).engine
    assert "layers of type linear_attention" in caplog.text


def test_each_distinct_prefix_is_computed_once_and_the_least_recent_is_evicted(pairs):
    runner = load_model(pairs["llama"].fast.name, precision="float32", cache_gb=SLOTS * 384.5 / 1e9).engine.runner
    trunk = list(range(100, 120))
    runner.run([LogitsQuery([*trunk, 1, 2]), LogitsQuery([*trunk, 1, 3]), LogitsQuery(trunk[:9])])
    assert runner.computed == 23
    for branch in range(200, 260):
        runner.run([LogitsQuery([*trunk, branch, branch])])
    assert runner.computed == 23 + 120
    assert len(runner.cache) <= runner.cache.capacity == SLOTS
    assert runner.cached([*trunk, 1, 2]) == 20
    assert runner.cached([*trunk, 259, 259]) == 22


async def test_forced_tokens_and_concurrent_requests_share_passes(pairs, monkeypatch):
    model = pairs["llama"].fast
    passes = []
    forward = model.engine.runner._forward
    monkeypatch.setattr(model.engine.runner, "_forward", lambda *arguments: passes.append(forward(*arguments)))
    grammar = 'start: ("a" | "b") " and then a long run of words that are all forced: " ("c" | "d")'
    replies = await asyncio.gather(
        *(model.generate(Request((Message("user", f"{n}"),), grammar=grammar)) for n in range(3))
    )
    assert all(reply.usage.output_tokens > 12 for reply in replies)
    assert len(passes) <= 8


def branching_queries(generator, known):
    """Sequences that begin like known ones, as the steps of searches do. They join the known ones."""
    queries = []
    for _ in range(generator.randint(1, 9)):
        opening = generator.choice(known)
        if generator.random() < 0.6:
            opening = opening[: generator.randint(0, len(opening))]
        tokens = opening[:70] + generator.choices([5, 6, 7], k=generator.choice([1, 1, 2, 5, 30]))
        known.append(tokens)
        queries.append(LogitsQuery(tokens, generator.randint(1, min(3, len(tokens))), growth=generator.choice([0, 9])))
    return queries


@pytest.mark.parametrize("architecture", ARCHITECTURES)
@pytest.mark.parametrize(("tokens_per_pass", "gather_below", "fused"), [(24, 4, True), (2048, 4096, False)])
def test_any_tree_of_sequences_gets_the_network_s_own_logits(
    architecture, tokens_per_pass, gather_below, fused, monkeypatch
):
    limits = replace(CPU, cache_bytes=1e5, tokens_per_pass=tokens_per_pass, gather_below=gather_below)
    monkeypatch.setattr(attention, "_has_fused_kernel", lambda device: fused and device.type == "cpu")
    reference = tiny_network(architecture)
    runner = choose_runner(tiny_network(architecture).to(DEVICE), limits)
    generator = random.Random(0)
    known = [[]]
    for _ in range(12):
        queries = branching_queries(generator, known)
        for query, rows in zip(queries, finish(runner, queries), strict=True):
            expected = reference(torch.tensor([query.tokens])).logits[0, -query.outputs :]
            torch.testing.assert_close(rows, expected, atol=1e-3, rtol=1e-3)
        runner.discard(known[-1], keep=generator.randint(0, len(known[-1])))


@pytest.mark.parametrize("fused", [True, False])
def test_sixteen_bits_stay_close_to_float32(fused, monkeypatch):
    monkeypatch.setattr(attention, "_has_fused_kernel", lambda device: fused and device.type == "cpu")
    runner = choose_runner(tiny_network("mistral").half().to(DEVICE), replace(CPU, gather_below=4))
    assert isinstance(runner, TreeRunner)
    queries = branching_queries(random.Random(5), [list(range(40))])
    for query, rows in zip(queries, finish(runner, queries), strict=True):
        expected = tiny_network("mistral")(torch.tensor([query.tokens])).logits[0, -query.outputs :]
        assert (rows - expected).norm() < 0.03 * expected.norm()


def test_gemma_3_with_its_vision_tower_uses_the_tree():
    vision = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    config = transformers.Gemma3Config(text_config=WINDOWED | {"vocab_size": 100}, vision_config=vision)
    network = transformers.AutoModelForCausalLM.from_config(config).eval().requires_grad_(False)
    tokens = list(range(3, 40))
    expected = network(torch.tensor([tokens])).logits[0, -1:]
    runner = choose_runner(network, CPU)
    assert isinstance(runner, TreeRunner)
    torch.testing.assert_close(runner.run([LogitsQuery(tokens)])[0], expected)


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_training_shares_rows_and_prefixes_only_where_that_changes_nothing(architecture):
    packed = PackedNetwork(tiny_network(architecture))
    sequences = [TokenSequence((3, 4, *range(start, start + 4)), (3, 5), (1, 2)) for start in (10, 20)]
    rows = list(packed.rows(SequenceGroup((sequence,), prefix=(3, 4)) for sequence in sequences))
    alone = [packed.hidden_states(PackedRow(sequence)) for sequence in sequences]
    torch.testing.assert_close(torch.cat(list(map(packed.hidden_states, rows))), torch.cat(alone), atol=1e-4, rtol=0)
    assert len(rows) == (2 if architecture in ("qwen3_5_text", "mamba") else 1)


@pytest.fixture
def reads(monkeypatch):
    """How many keys each call of the attention kernel reads."""
    counts = []
    attend = attention._attend

    def counting(queries, keys, *others):
        counts.append(keys.shape[1] * keys.shape[2])
        return attend(queries, keys, *others)

    monkeypatch.setattr(attention, "_attend", counting)
    return counts


def test_a_step_reads_a_shared_prefix_once_and_nothing_of_other_sequences(reads):
    runner = choose_runner(tiny_network("llama"), CPU)
    sequences = [[9] * 300 + [own] * 400 for own in range(10, 18)]
    finish(runner, [LogitsQuery(tokens, growth=20) for tokens in [[8] * 500, *sequences]])
    for step in range(1, 4):
        reads.clear()
        runner.run([LogitsQuery(tokens + [3] * step, growth=20) for tokens in sequences])
        assert sorted(reads) == [300] * 2 + [400 + step] * 16


@pytest.mark.parametrize("count", [4, 64])
def test_short_branches_share_one_call(reads, count):
    runner = choose_runner(tiny_network("llama"), CPU)
    sequences = [[9] * 300 + [own] * 20 for own in range(10, 10 + count)]
    finish(runner, [LogitsQuery(tokens, growth=20) for tokens in sequences])
    reads.clear()
    runner.run([LogitsQuery([*tokens, 3]) for tokens in sequences])
    assert reads == [300, 21 * count] * 2


def test_a_sliding_layer_reads_only_its_window(reads):
    runner = choose_runner(tiny_network("gemma3_text"), CPU)
    finish(runner, [LogitsQuery([9] * 300)])
    reads.clear()
    runner.run([LogitsQuery([9] * 301)])
    assert reads == [8, 301]


async def test_wrong_drafts_leave_nothing_in_the_cache(pairs, monkeypatch):
    model = load_model(pairs["llama"].fast.name, precision="float32", cache_gb=0.01)
    monkeypatch.setattr(Drafter, "draft", lambda self, count: [7] * count)
    reply = await model.generate(Request((Message("user", "Red on blue."),), max_tokens=20))
    runner = model.engine.runner
    assert reply.text == pairs["llama"].greedy("Red on blue.", 20)
    assert runner.computed > 2 * reply.usage.tokens
    assert len(runner.cache) == reply.usage.tokens - 1


def test_plain_path_reuses_a_common_prefix_and_makes_only_the_logits_asked_for():
    network = tiny_network("qwen3_5_text")
    runner = choose_runner(network, CPU)
    rows = []
    given = set()
    network.lm_head.register_forward_hook(lambda module, inputs, logits: rows.append(logits.shape[1]))
    network.register_forward_pre_hook(lambda module, _, options: given.update(options), with_kwargs=True)
    for question in range(10, 20):
        runner.run([LogitsQuery([9] * 200 + [question] * 20, outputs=2)])
    assert runner.computed == 2 * 200 + 10 * 20
    assert runner.cached([9] * 200 + [50]) == 200
    assert max(rows) == 2
    assert "input_ids" in given
    assert "inputs_embeds" not in given


def test_network_that_resumes_only_by_single_tokens_is_given_forced_ones_singly():
    runner = choose_runner(tiny_network("mamba"), CPU)
    tokens = list(range(3, 50))
    runner.run([LogitsQuery(tokens[:40])])
    (found,) = runner.run([LogitsQuery(tokens)])
    assert runner.computed == len(tokens)
    expected = tiny_network("mamba")(torch.tensor([tokens])).logits[0, -1:]
    torch.testing.assert_close(found, expected, atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize(("free_gb", "cache_gb", "tokens"), [(2, 1, 256), (16, 8, 1000), (64, 32, 2048)])
def test_a_gpu_s_cache_and_passes_follow_its_free_memory(monkeypatch, free_gb, cache_gb, tokens):
    monkeypatch.setattr(torch.accelerator, "get_memory_info", lambda device: (free_gb * 1e9, 80e9))
    limits = devices.limits_for(torch.device("cuda"))
    assert limits.cache_bytes == cache_gb * 1e9
    assert limits.tokens_per_pass == tokens
    assert devices.limits_for(torch.device("cuda"), cache_gb=100).cache_bytes < free_gb * 1e9
