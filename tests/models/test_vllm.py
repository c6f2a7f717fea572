import base64
import io
from dataclasses import replace

import numpy as np
import pytest

from forestep import load_model
from forestep.core.errors import ContextOverflow, ServiceError, UsageError
from forestep.core.model import Message, Request
from forestep.core.text import SOFT
from tests.support.server import says
from tests.support.services import VLLM

ASKED = Request((Message("user", "Is it?"),), continuations=("Yes", "No", ""))


def letters(body):
    """A server whose tokens are letters, each with a log-probability of -1, and whose `>N` is one token of -5."""
    text = "".join(f"<{message['role']}>{message['content']}." for message in body["messages"])
    if body.get("continue_final_message"):
        text = text.removesuffix(".")
    if body.get("add_generation_prompt", True):
        text += "<assistant>"
    tokens = list(text.replace(">N", "\0").encode())
    response = says("x", finish="length")
    response.body["prompt_token_ids"] = tokens
    if "prompt_logprobs" in body:
        response.body["prompt_logprobs"] = [None]
        for token in tokens[1:]:
            logprob = -1 if token else -5
            response.body["prompt_logprobs"].append({token: {"logprob": logprob}})
    return response


@pytest.mark.parametrize(("continuations", "logprobs"), [(("Yes", ""), (-3, 0)), (("Yes", "No"), (-4, -6))])
async def test_continuations_are_scored_from_one_place(server, continuations, logprobs):
    server.script = letters
    reply = await load_model("vllm:m", max_tokens=500).score(replace(ASKED, continuations=continuations))
    assert reply.logprobs == logprobs
    assert reply.usage.calls == 1
    assert reply.usage.input_tokens == 300
    assert all(body["max_tokens"] == 1 and "max_completion_tokens" not in body for body in server.requests)


async def test_continuation_that_overflows_says_so(server):
    server.script = lambda body: VLLM.overflow if "prompt_logprobs" in body else letters(body)
    with pytest.raises(ContextOverflow):
        await load_model("vllm:m").score(ASKED)


async def test_server_without_log_probabilities_is_not_taken_for_certain(server):
    server.script = lambda body: letters({name: value for name, value in body.items() if name != "prompt_logprobs"})
    with pytest.raises(ServiceError, match="evaluator=rating"):
        await load_model("vllm:m").score(ASKED)


async def test_soft_tokens_travel_in_their_places(server):
    import torch

    def shown(part):
        return part.get("text") or torch.load(io.BytesIO(base64.b64decode(part["data"])), weights_only=True).tolist()

    server.script = [says("Hi.")]
    soft = tuple(row.tobytes() for row in np.arange(6, dtype=np.float32).reshape(3, 2))
    request = Request((Message("system", "Plan."), Message("user", f"{SOFT}{SOFT} a {SOFT} b")), soft=soft)
    await load_model("vllm:m").generate(request)
    system, user = server.requests[0]["messages"]
    assert system["content"] == "Plan."
    assert list(map(shown, user["content"])) == [[[0, 1], [2, 3]], " a ", [[4, 5]], " b"]
    with pytest.raises(UsageError, match="3 places for 2"):
        await load_model("vllm:m").generate(replace(request, soft=soft[:2]))


async def test_embeddings_are_scaled_as_the_architecture_scales_them(server, tiny, tmp_path):
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny.removeprefix("local:"))
    sizes = {"hidden_size": 16, "intermediate_size": 8, "num_hidden_layers": 1, "head_dim": 8}
    network = transformers.Gemma2ForCausalLM(transformers.Gemma2Config(vocab_size=len(tokenizer), **sizes))
    network.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    unscaled = network.get_input_embeddings().weight[tokenizer.encode(" red")].detach().numpy()
    np.testing.assert_allclose(await load_model("vllm:alias", weights=str(tmp_path)).embed(["red"]), 4 * unscaled)


async def test_embeddings_are_those_that_an_encoder_is_trained_on(server, tiny, tmp_path):
    texts = ["Pick up the red block.", "7"]
    local = load_model(tiny, precision="float32", device="cpu")
    expected = await local.embed(texts)
    whole = tiny.removeprefix("local:")
    import transformers

    transformers.AutoModelForCausalLM.from_pretrained(whole).save_pretrained(tmp_path, max_shard_size="7MB")
    transformers.AutoTokenizer.from_pretrained(whole).save_pretrained(tmp_path)
    assert (tmp_path / "model.safetensors.index.json").exists()
    for folder in (whole, str(tmp_path)):
        np.testing.assert_array_equal(await load_model("vllm:alias", weights=folder).embed(texts), expected)
    empty = tmp_path / "empty"
    empty.mkdir()
    with pytest.raises(UsageError, match="option weights"):
        await load_model("vllm:alias", weights=str(empty)).embed(texts)
