"""The fast path against transformers itself, on tiny networks of several architectures with random weights."""

import asyncio
import logging

import pytest
import torch
import transformers
from hypothesis import given, settings
from hypothesis import strategies as st

from forestep import Request, load_model
from forestep.core.model import Message
from forestep.models.local import linear
from forestep.models.local.linear import Int8Linear
from forestep.models.local.plain import PlainRunner
from forestep.models.local.runner import LogitsQuery, TreeRunner
from tests.support.needs import SMALL_MODEL

SIZES = {
    "hidden_size": 32,
    "intermediate_size": 64,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
}
ARCHITECTURES = {
    "llama": SIZES,
    "qwen3": SIZES | {"head_dim": 16},
    "gpt2": {"n_embd": 32, "n_layer": 2, "n_head": 4},
    "mistral": SIZES | {"sliding_window": 8},
    "mamba": {"hidden_size": 32, "num_hidden_layers": 2},
}
SLOTS = 64


class Pair:
    """One network, as Forestep runs it and as transformers does. The cache is so small that it keeps evicting."""

    def __init__(self, architecture, folder, tokenizer):
        torch.manual_seed(0)
        config = transformers.AutoConfig.for_model(
            architecture,
            vocab_size=len(tokenizer),
            initializer_range=0.3,
            eos_token_id=2,
            bos_token_id=1,
            **ARCHITECTURES[architecture],
        )
        self.plain = transformers.AutoModelForCausalLM.from_config(config).eval().requires_grad_(False)
        self.plain.save_pretrained(folder)
        tokenizer.save_pretrained(folder)
        (folder / "chat_template.jinja").write_text("{{ messages[0].content }}")
        self.fast = load_model(f"local:{folder}", precision="float32", device="cpu", cache_gb=SLOTS * 641 / 1e9)
        self.vocabulary = self.fast.engine.vocabulary

    def logprob(self, prompt, continuation):
        start = len(self.vocabulary.encode(prompt))
        tokens = self.vocabulary.encode(prompt + continuation)
        rows = self.plain(torch.tensor([tokens])).logits[0].log_softmax(-1)
        return sum(float(rows[place - 1, tokens[place]]) for place in range(start, len(tokens)))

    def greedy(self, prompt, count):
        tokens = self.vocabulary.encode(prompt)
        reply = []
        while len(reply) < count:
            token = int(self.plain(torch.tensor([tokens + reply])).logits[0, -1].argmax())
            if token == self.plain.config.eos_token_id:
                break
            reply.append(token)
        return self.vocabulary.decode(reply)


@pytest.fixture(scope="module")
def pairs(small_model, tmp_path_factory):
    tokenizer = small_model.engine.vocabulary._tokenizer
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
        "mistral": PlainRunner,
        "mamba": PlainRunner,
    }
    with caplog.at_level(logging.WARNING, "forestep"):
        _ = load_model(pairs["mistral"].fast.name).engine
    assert "sliding window" in caplog.text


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


def test_int8_layer_keeps_small_activations_beside_a_huge_one(small_model):
    if small_model.engine.precision != "int8":
        pytest.skip("int8 needs an x86 CPU")
    torch.manual_seed(0)
    layer = torch.nn.Linear(256, 64).requires_grad_(False)
    inputs = torch.randn(5, 256)
    inputs[:, 0] = 300
    layer.weight[:, 0] /= 300
    assert (Int8Linear(layer)(inputs) - layer(inputs)).norm() < 0.02 * layer(inputs).norm()


async def test_default_precision_keeps_perplexity_within_two_per_cent(small_model):
    text = (
        "The river rises in the hills to the north and flows through three towns before it reaches the sea. "
        "In spring it often floods the fields, and so the farmers plant late. A stone bridge, built two hundred years "
        "ago, still carries the main road. The market is held beside it on Saturdays, when boats bring fish and salt "
        "up from the coast and take wool and cheese back down. In winter the water is too high for them to pass."
    )
    request = Request((Message("user", "Describe a river."),), continuations=(text,))
    exact = load_model(SMALL_MODEL, precision="float32", cache_gb=0.1)
    (fast,) = (await small_model.score(request)).logprobs
    (plain,) = (await exact.score(request)).logprobs
    assert abs(fast - plain) / len(exact.engine.vocabulary.encode(text)) < 0.02


@pytest.mark.parametrize("vnni", [True, False])
def test_both_int8_kernels_agree_with_float32_despite_outliers(monkeypatch, vnni):
    monkeypatch.setattr(linear, "HAS_VNNI", vnni)
    torch.manual_seed(0)
    layer = torch.nn.Linear(256, 96).requires_grad_(False)
    rows = torch.randn(2, 5, 256)
    rows[..., 7] *= 100
    error = linear.Int8Linear(layer)(rows) - layer(rows)
    assert error.norm() < 0.01 * layer(rows).norm()
