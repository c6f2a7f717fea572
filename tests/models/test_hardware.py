"""Precisions and devices. These run on a CUDA GPU where there is one, and else on the CPU."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import peft
import pytest
import torch
import transformers

from forestep import Request, UsageError, load_model
from forestep.core.errors import ServiceError
from forestep.core.model import Message
from forestep.core.text import SOFT
from forestep.models.local import devices
from forestep.models.local.ranks import check_shareable
from forestep.models.local.runners import LogitsQuery
from forestep.models.local.runners.fallback import SequentialRunner
from forestep.models.local.trainable import _training_precision
from tests.support.tiny import DEVICE, save_random_adapter

TOLERANCES = {"float32": 1e-3, "bfloat16": 0.3, "float16": 0.05}
"""In nats, for the tiny model, whose log-probabilities spread over about ten."""


def asking(text, **options):
    return Request((Message("user", text),), **options)


@pytest.fixture(scope="module")
def tuned(tiny, tmp_path_factory):
    """An adapter's folder, and the tiny model under it as peft runs it: unmerged, in float32, on the CPU."""
    folder = tmp_path_factory.mktemp("adapter")
    save_random_adapter(tiny, folder)
    network = transformers.AutoModelForCausalLM.from_pretrained(tiny.removeprefix("local:"))
    return folder, peft.PeftModel.from_pretrained(network, folder, torch_device="cpu").requires_grad_(False)


def own_logprobs(network, tokens):
    """Return the next token's log-probabilities, after tokens of which some may be soft."""
    table = network.get_input_embeddings().weight
    rows = [table[t] if isinstance(t, int) else torch.frombuffer(bytearray(t), dtype=torch.float32) for t in tokens]
    return network(inputs_embeds=torch.stack(rows)[None], logits_to_keep=1).logits[0, 0].log_softmax(-1)


@pytest.mark.parametrize("precision", TOLERANCES)
async def test_every_precision_scores_and_chooses_as_transformers_does(tiny, tuned, precision):
    """With an adapter, soft tokens and a grammar, in a cache too small for all the prompts."""
    adapter, reference = tuned
    model = load_model(tiny, device=DEVICE, precision=precision, adapter=adapter, cache_gb=1e-4)
    vocabulary = model.engine.vocabulary
    soft = (torch.linspace(-0.3, 0.3, 32).numpy().tobytes(),)
    texts = [f"{' red on blue' * count} {SOFT}{' green' * 20}" for count in range(12)]
    colours = ["red", "blue", "green"]
    letters = [vocabulary.encode(letter)[0] for letter in "abc"]

    scores, greedy, sampled = await asyncio.gather(
        asyncio.gather(*(model.score(asking(text, soft=soft, continuations=tuple(colours))) for text in texts)),
        asyncio.gather(*(model.generate(asking(text, soft=soft, grammar="start: /[a-c]/")) for text in texts)),
        asyncio.gather(
            *(model.generate(asking(text, soft=soft, grammar="start: /[0-9]{5}/", temperature=1)) for text in texts)
        ),
    )

    assert model.engine.runner.computed > model.engine.runner.cache.capacity
    assert all(len(reply.text) == 5 and reply.text.isdigit() for reply in sampled)
    for text, score, reply in zip(texts, scores, greedy, strict=True):
        prompt = vocabulary.encode(vocabulary.prompt(asking(text).messages), soft)
        logprobs = own_logprobs(reference, prompt)
        expected = [float(logprobs[vocabulary.encode(colour)]) for colour in colours]
        assert score.logprobs == pytest.approx(expected, abs=TOLERANCES[precision])
        assert logprobs[vocabulary.encode(reply.text)] >= logprobs[letters].max() - TOLERANCES[precision]


async def test_a_prompt_that_overflows_float16_is_an_error_and_spoils_no_later_one(tiny):
    model = load_model(tiny, device=DEVICE, precision="float16", cache_gb=0.01)
    harmless = asking("Go.", continuations=("right",))
    huge = (torch.full((32,), 1e6).numpy().tobytes(),)
    expected = await load_model(tiny, device=DEVICE, precision="float16", cache_gb=0.01).score(harmless)
    for ask in (model.score, model.generate):
        with pytest.raises(ServiceError, match=r"overflow float16.*precision=float32"):
            await ask(asking(f"Go. {SOFT}", soft=huge, continuations=("right",)))
    assert (await model.score(harmless)).logprobs == expected.logprobs

    network = transformers.AutoModelForCausalLM.from_pretrained(model.source, dtype=torch.float16).to(DEVICE)
    for runner in (model.engine.runner, SequentialRunner(network)):
        for hidden in (False, True):
            with pytest.raises(ServiceError, match="overflow float16"):
                runner.run([LogitsQuery([5, *huge], hidden=hidden)])


def test_a_model_that_always_overflows_float16_is_refused_when_it_loads(tiny, tmp_path, caplog):
    network = transformers.AutoModelForCausalLM.from_pretrained(tiny.removeprefix("local:"))
    network.model.layers[1].post_attention_layernorm.weight.data *= 3000
    network.save_pretrained(tmp_path)
    transformers.AutoTokenizer.from_pretrained(network.name_or_path).save_pretrained(tmp_path)
    with pytest.raises(ServiceError, match="overflow float16"):
        _ = load_model(f"local:{tmp_path}", device=DEVICE, precision="float16", cache_gb=0.01).engine
    assert "one sequence at a time" not in caplog.text


def test_bfloat16_goes_only_to_a_gpu_that_has_it_in_hardware(monkeypatch):
    generations = [SimpleNamespace(major=7), SimpleNamespace(major=8)]
    monkeypatch.setattr(torch.cuda, "get_device_properties", lambda device: generations[device.index])
    gpus = [torch.device("cuda", 0), torch.device("cuda", 1)]
    assert [devices.choose_precision("auto", gpu) for gpu in gpus] == ["float16", "bfloat16"]
    assert [_training_precision("auto", gpu) for gpu in gpus] == ["float32", "bfloat16"]


@pytest.fixture
def two_gpus(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(torch, "empty", lambda size, device: SimpleNamespace(device=torch.device(device)))


@pytest.mark.parametrize("device", [None, "cuda"])
def test_a_rank_gets_its_own_gpu_in_every_thread(two_gpus, monkeypatch, device):
    monkeypatch.setenv("LOCAL_RANK", "1")
    check_shareable(device, 2)
    with ThreadPoolExecutor() as pool:
        assert pool.submit(devices.choose_device, device).result() == torch.device("cuda", 1)


@pytest.mark.parametrize(("device", "count", "cause"), [(None, 3, "has 2"), ("cuda:1", 2, "CUDA_VISIBLE_DEVICES")])
def test_ranks_never_share_a_gpu(two_gpus, device, count, cause):
    check_shareable("cpu", count)
    with pytest.raises(UsageError, match=cause):
        check_shareable(device, count)
