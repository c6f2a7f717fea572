"""The int8 layers, and their weights on disk."""

import logging
import os

import pytest
import torch

from forestep import Request, load_model
from forestep.core.model import Message
from forestep.models.local import quantization
from forestep.models.local.devices import choose_precision
from forestep.models.local.quantization import Int8Linear, quantize
from tests.support.needs import SMALL_MODEL
from tests.support.tiny import save_tiny_model


def int8_layer(layer):
    fast = Int8Linear(quantize(layer.weight))
    fast.bias = layer.bias
    return fast


def test_int8_layer_keeps_small_activations_beside_a_huge_one():
    if choose_precision("auto", torch.device("cpu")) != "int8":
        pytest.skip("int8 needs an x86 CPU")
    torch.manual_seed(0)
    layer = torch.nn.Linear(256, 64).requires_grad_(False)
    inputs = torch.randn(5, 256)
    inputs[:, 0] = 300
    layer.weight[:, 0] /= 300
    assert (int8_layer(layer)(inputs) - layer(inputs)).norm() < 0.02 * layer(inputs).norm()


async def test_default_precision_keeps_perplexity_within_two_per_cent(small_model):
    text = (
        "The river rises in the hills to the north and flows through three towns before it reaches the sea. "
        "In spring it often floods the fields, and so the farmers plant late. A stone bridge, built two hundred years "
        "ago, still carries the main road. The market is held beside it on Saturdays, when boats bring fish and salt "
        "up from the coast and take wool and cheese back down. In winter the water is too high for them to pass."
    )
    request = Request((Message("user", "Describe a river."),), continuations=(text,))
    exact = load_model(SMALL_MODEL, precision="float32", device="cpu", cache_gb=0.1)
    (fast,) = (await small_model.score(request)).logprobs
    (plain,) = (await exact.score(request)).logprobs
    assert abs(fast - plain) / len(exact.engine.vocabulary.encode(text)) < 0.02


@pytest.mark.parametrize("vnni", [True, False])
def test_both_int8_kernels_agree_with_float32_despite_outliers(monkeypatch, vnni):
    monkeypatch.setattr(quantization, "HAS_VNNI", vnni)
    monkeypatch.setattr(quantization, "_MOST_FBGEMM_ROWS", 40)
    torch.manual_seed(0)
    layer = torch.nn.Linear(256, 96).requires_grad_(False)
    rows = torch.randn(2, 5, 256)
    rows[..., 7] *= 100
    error = int8_layer(layer)(rows) - layer(rows)
    assert error.norm() < 0.01 * layer(rows).norm()


class Starts:
    """Starts a tiny model again and again, and counts the layers that each start has to quantise."""

    def __init__(self, folder, tokenizer, monkeypatch):
        self.cache = folder / "cache"
        self.folder = folder / "model"
        self.name = save_tiny_model(self.folder, tokenizer)
        self.quantized = []
        monkeypatch.setattr(quantization.platformdirs, "user_cache_path", lambda name: self.cache)
        monkeypatch.setattr(quantization, "_SMALLEST_MODEL_BYTES", 0)
        monkeypatch.setattr(quantization, "quantize", lambda weight: self.quantized.append(1) or quantize(weight))

    def score(self):
        self.quantized.clear()
        request = Request((Message("user", "Name a colour."),), continuations=("Red, or blue.",))
        return load_model(self.name, precision="int8", device="cpu").engine.score(request).result().logprobs

    def files(self):
        return sorted(self.cache.rglob("*.safetensors"))


@pytest.fixture
def starts(small_model, tmp_path, monkeypatch):
    if choose_precision("auto", torch.device("cpu")) != "int8":
        pytest.skip("int8 needs an x86 CPU")
    return Starts(tmp_path, small_model.engine.vocabulary.tokenizer, monkeypatch)


def test_second_start_quantises_nothing_and_gives_the_same_scores(starts):
    first = starts.score()
    assert len(starts.quantized) == len(starts.files()) > 0
    assert starts.score() == first
    assert starts.quantized == []


def test_files_that_are_damaged_or_gone_are_made_again(starts):
    first = starts.score()
    cut, zeroed, gone, *_ = starts.files()
    cut.write_bytes(cut.read_bytes()[:-9])
    zeroed.write_bytes(zeroed.read_bytes()[:-100] + bytes(100))
    gone.unlink()
    assert starts.score() == first
    assert len(starts.quantized) == 3
    starts.score()
    assert starts.quantized == []


def test_new_weights_in_the_same_folder_replace_the_stored_ones(starts, small_model):
    first = starts.score()
    count = len(starts.files())
    save_tiny_model(starts.folder, small_model.engine.vocabulary.tokenizer, seed=1)
    os.utime(starts.folder / "model.safetensors", (1, 1))
    assert starts.score() != first
    assert len(starts.quantized) == count
    assert len(starts.files()) == count


def test_cache_that_cannot_be_written_costs_only_time(starts, caplog):
    starts.cache.write_text("A file in the folder's place.")
    with caplog.at_level(logging.WARNING, "forestep"):
        (logprob,) = starts.score()
    assert logprob < 0
    assert "Cannot keep the int8 weights" in caplog.text
