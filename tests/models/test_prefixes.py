"""The KV cache of an agent's instructions and examples, kept on disk between starts."""

import stat

import pytest
import safetensors.torch
import torch

from forestep import Agent, Request, load_model
from forestep.core.model import Message
from forestep.models.local import prefixes, quantization
from forestep.models.local.devices import choose_precision
from tests.support.tiny import save_tiny_model


@pytest.fixture
def start(small_model, tmp_path, monkeypatch):
    """Loads a tiny model afresh each time that it is called."""
    if choose_precision("auto", torch.device("cpu")) != "int8":
        pytest.skip("int8 needs an x86 CPU")
    monkeypatch.setattr(quantization.platformdirs, "user_cache_path", lambda name: tmp_path / "cache")
    monkeypatch.setattr(prefixes, "SMALLEST_MODEL_BYTES", 0)
    name = save_tiny_model(tmp_path / "model", small_model.engine.vocabulary.tokenizer)
    return lambda: load_model(name, precision="int8", device="cpu", max_tokens=4)


def ask(model, instructions="Answer in one word, and be polite to everyone.", question="Name a colour."):
    """Give how many of the prompt's tokens were cached, and the log-probability of a reply to it."""
    system = Message("system", instructions)
    messages = (system, Message("user", question))
    reply = model.engine.generate(Request(messages, blank=(system, Message("user", ""))), 4).result()
    (logprob,) = model.engine.score(Request(messages, continuations=("Red, or blue.",))).result().logprobs
    return reply.usage.cached_tokens, logprob


def test_a_second_start_reads_only_the_question_and_gives_the_same_scores(start):
    _, expected = ask(start(), question="Name a fruit.")
    model = start()
    ask(model, "Answer in two words.")  # So a part of the prefix is in memory already.
    cached, logprob = ask(model, question="Name a fruit.")
    assert cached >= 15
    assert logprob == pytest.approx(expected, abs=1e-3)


def test_an_agents_prefix_is_private_and_holds_nothing_of_the_conversation(start, tmp_path):
    agent = Agent(start(), strategy="react", instructions="Be brief.", max_steps=1)
    events = []
    agent.run_sync("My card is in the drawer.", on_event=events.append)
    request = next(event.request for event in events if event.kind == "model_call")
    (file,) = tmp_path.rglob("*.kv")
    vocabulary = agent.resolved.model.engine.vocabulary
    length = safetensors.torch.load_file(file)["hidden"].shape[1]
    stored = vocabulary.decode(vocabulary.encode(vocabulary.prompt(request.messages))[:length])
    assert "Be brief." in stored
    assert "My" not in stored
    assert stat.S_IMODE(file.parent.stat().st_mode) == 0o700


@pytest.mark.parametrize("damage", [lambda data: data[:-9], lambda data: data[:-100] + bytes(100)])
def test_a_damaged_prefix_is_made_again(start, tmp_path, damage):
    first = ask(start())
    (file,) = tmp_path.rglob("*.kv")
    file.write_bytes(damage(file.read_bytes()))
    assert ask(start()) == first
    assert ask(start())[0] > first[0]


def test_only_the_latest_few_prefixes_are_kept(start, tmp_path):
    for rules in ("abcde", "fg"):
        model = start()
        for rule in rules:
            ask(model, f"{rule} is the rule that you must follow.")
        assert len(list(tmp_path.rglob("*.kv"))) == 3
    assert ask(start(), "g is the rule that you must follow.")[0] > 8
    assert ask(start(), "a is the rule that you must follow.")[0] == 0


def test_a_cache_that_cannot_be_written_costs_only_time(start, tmp_path):
    (tmp_path / "cache").write_text("A file in the folder's place.")
    assert ask(start()) == ask(start())
