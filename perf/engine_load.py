"""How the engine's speed holds as episodes grow in number and in length. Drafts are off, so a step is one token."""

import argparse
import json
import random
import time
import urllib.request
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from statistics import median
from typing import Any, NamedTuple
from unittest import mock

import torch
import transformers
from engine_peers import llama_server
from engine_table import show, timed

from forestep import Request
from forestep.core.model import Message
from forestep.models.local import weights
from forestep.models.local.devices import choose_device, choose_precision, limits_for
from forestep.models.local.engine import Engine
from forestep.models.local.jobs import Drafter
from forestep.models.local.runners import LogitsQuery, Runner
from forestep.models.local.runners.selection import choose_runner

SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"
PROMPT_TOKENS = 1000
LONG_PROMPT_TOKENS = 8000
REPLY_TOKENS = 64
LLAMA_3_8B = {
    "vocab_size": 128256,
    "hidden_size": 4096,
    "intermediate_size": 14336,
    "num_hidden_layers": 32,
    "num_attention_heads": 32,
    "num_key_value_heads": 8,
    "max_position_embeddings": 8192,
}
WORDS = ["red", "blue", "green", "stone", "river", "house", "field", "cloud", "horse", "table", "light", "water"]
without_drafts = mock.patch.object(Drafter, "draft", lambda self, count: [])


class Speed(NamedTuple):
    episodes: int
    prompt_seconds: float
    reply_seconds: float

    @property
    def replying(self) -> float:
        return self.episodes * REPLY_TOKENS / self.reply_seconds

    @property
    def overall(self) -> float:
        return self.episodes * (PROMPT_TOKENS + REPLY_TOKENS) / (self.prompt_seconds + self.reply_seconds)

    def __str__(self) -> str:
        prompts = self.episodes * PROMPT_TOKENS / self.prompt_seconds
        return (
            f"tokens a second: {prompts:6.0f} of prompts, {self.replying:6.1f} of replies, {self.overall:6.0f} in all"
        )


def random_8b(flags: argparse.Namespace) -> Any:
    """Make a network of Llama-3-8B's shape, with seeded random weights of 16 bits."""
    device = choose_device(flags.device)
    config = transformers.LlamaConfig(**LLAMA_3_8B | {"num_hidden_layers": flags.layers})
    precision = "bfloat16" if device.type == "cpu" else choose_precision("auto", device)
    torch.manual_seed(0)
    with device:
        network = transformers.AutoModelForCausalLM.from_config(config, dtype=getattr(torch, precision))
    return network.eval().requires_grad_(False)


def load_engine(flags: argparse.Namespace) -> Engine:
    if flags.random_8b:
        network = random_8b(flags)
        tokenizer = transformers.AutoTokenizer.from_pretrained(flags.small)
        engine = Engine(network, tokenizer, str(network.dtype).removeprefix("torch."))
    else:
        engine = Engine.load(flags.small, flags.device, "auto", None, None)
    engine.vocabulary.end_tokens = []  # So that every reply has its full length.
    return engine


def distinct_request(engine: Engine, tokens: int, seed: int) -> Request:
    """Build a prompt of this many tokens, of which only the chat template's first few are shared with others."""

    def saying(count: int) -> Request:
        text = " ".join(random.Random(seed).choices(WORDS, k=count))
        return Request((Message("system", text), Message("user", "Go on.")), temperature=1.0, seed=seed)

    return saying(tokens + 1 - len(prompt_ids(engine, saying(1))))


def prompt_ids(engine: Engine, request: Request) -> list[Any]:
    return engine.vocabulary.encode(engine.vocabulary.prompt(request.messages))


def on_engine(engine: Engine, requests: list[Request]) -> Speed:
    def generate(tokens: int) -> None:
        for future in [engine.generate(request, tokens) for request in requests]:
            assert future.result().usage.output_tokens == tokens

    engine.runner.cache.clear()
    return Speed(len(requests), timed(generate, 1)[0], timed(generate, REPLY_TOKENS + 1)[0])


def on_server(address: str, prompts: list[list[int]]) -> Speed:
    def send(slot: int, tokens: int) -> None:
        options = {"id_slot": slot, "n_predict": tokens, "temperature": 1.0, "ignore_eos": True, "cache_prompt": True}
        body = json.dumps({"prompt": prompts[slot]} | options).encode()
        with urllib.request.urlopen(f"{address}/completion", body) as response:
            reply = json.load(response)
        assert reply["tokens_predicted"] == tokens
        assert tokens == 1 or reply["timings"]["prompt_n"] <= 1, "The server read a prompt twice."

    def generate(tokens: int) -> None:
        with ThreadPoolExecutor(len(prompts)) as pool:
            list(pool.map(send, range(len(prompts)), [tokens] * len(prompts)))

    return Speed(len(prompts), timed(generate, 1)[0], timed(generate, REPLY_TOKENS + 1)[0])


def on_transformers(network: Any, prompts: list[list[int]]) -> Speed:
    """Time batched `generate` on the same network, which on a CPU has the engine's own linear layers."""
    times = [time.perf_counter()]

    def note_time(ids: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        scores[0, 0].item()  # Waits for the device.
        times.append(time.perf_counter())
        return scores

    ids = torch.tensor(prompts, device=network.device)
    lengths = {"min_new_tokens": REPLY_TOKENS + 1, "max_new_tokens": REPLY_TOKENS + 1}
    network.generate(ids, attention_mask=torch.ones_like(ids), do_sample=True, logits_processor=[note_time], **lengths)
    return Speed(len(prompts), times[1] - times[0], times[-1] - times[1])


def median_of(rounds: int, measure: Callable[..., Speed], *arguments: Any) -> Speed:
    counts, prompt_seconds, reply_seconds = zip(*(measure(*arguments) for _ in range(rounds)), strict=True)
    return Speed(counts[0], median(prompt_seconds), median(reply_seconds))


@without_drafts
def episodes(flags: argparse.Namespace) -> None:
    engine = load_engine(flags)
    requests = [distinct_request(engine, PROMPT_TOKENS, seed) for seed in range(max(flags.episodes))]
    prompts = [prompt_ids(engine, request) for request in requests]
    on_engine(engine, requests[:1])  # Warms up.
    speeds = []
    for count in sorted(flags.episodes):
        speeds.append(median_of(flags.rounds, on_engine, engine, requests[:count]))
        show(f"{count} distinct episodes", str(speeds[-1]))
    most = speeds[-1]
    if len(speeds) > 1:
        compare(f"against {speeds[-2].episodes} episodes", most, speeds[-2])
    engine.runner.cache.tensors.clear()
    if flags.llama_server and flags.small_gguf:
        with llama_server(flags.llama_server, flags.small_gguf, slots=most.episodes) as address:
            theirs = on_server(address, prompts)
        show(f"{most.episodes} on llama-server", str(theirs))
        compare("against llama-server", most, theirs)
    engine.network.set_attn_implementation("sdpa")
    on_transformers(engine.network, prompts[:1])  # Warms up.
    for ours in speeds:
        theirs = median_of(flags.rounds, on_transformers, engine.network, prompts[: ours.episodes])
        show(f"{ours.episodes} in transformers' batched generate", str(theirs))
        compare("against generate", ours, theirs, target=0)


def compare(what: str, ours: Speed, theirs: Speed, target: float = 1) -> None:
    replying = ours.replying / theirs.replying
    overall = ours.overall / theirs.overall
    show(f"  {what}", f"{replying:.2f}x in replies, {overall:.2f}x in all", min(replying, overall) >= target)


@without_drafts
def long(flags: argparse.Namespace) -> None:
    engine = load_engine(flags)
    request = distinct_request(engine, LONG_PROMPT_TOKENS, seed=0)
    engine.generate(request, 1).result()
    in_network: list[float] = []
    hooks = []
    for part in (engine.network.base_model, engine.network.get_output_embeddings()):
        hooks.append(part.register_forward_pre_hook(lambda *_: in_network.append(-now(engine))))
        hooks.append(part.register_forward_hook(lambda *_: in_network.append(now(engine))))
    seconds, _ = timed(lambda: engine.generate(request, REPLY_TOKENS + 1).result())
    for hook in hooks:
        hook.remove()
    step = seconds / REPLY_TOKENS
    own_pass = sum(in_network) / REPLY_TOKENS
    show_step("A step at 8,000 tokens, against its time in the network", step, own_pass)
    engine.network.set_attn_implementation("sdpa")
    show_step("  against a pass with transformers' own cache", step, plain_pass(engine, prompt_ids(engine, request)))


@torch.inference_mode()
def plain_pass(engine: Engine, prompt: list[int]) -> float:
    ids = torch.tensor([prompt], device=engine.device)
    cache = engine.network(ids, use_cache=True, logits_to_keep=1).cache
    seconds = []
    for _ in range(REPLY_TOKENS):
        started = now(engine)
        engine.network(ids[:, -1:], cache=cache, use_cache=True)
        seconds.append(now(engine) - started)
    return median(seconds)


def precisions(flags: argparse.Namespace) -> None:
    """Compare the engine's logits in each precision, and transformers' own in the same, with those of float32."""
    network = (
        random_8b(flags) if flags.random_8b else weights.load(flags.small, choose_device(flags.device), "bfloat16")[0]
    )
    chance = random.Random(0)
    vocabulary = range(network.config.vocab_size)
    opening = chance.choices(vocabulary, k=PROMPT_TOKENS // 2)
    sequences = [opening + chance.choices(vocabulary, k=chance.randint(9, PROMPT_TOKENS)) for _ in range(8)]
    steps = 8
    exact = None
    for dtype in (torch.float32, torch.bfloat16, torch.float16):
        for parameter in network.parameters():  # `to` would round the position encoding's frequencies too.
            parameter.data = parameter.data.to(dtype)
        network.set_attn_implementation("sdpa")
        ids = [torch.tensor([tokens], device=network.device) for tokens in sequences]
        theirs = torch.cat([network(row, logits_to_keep=steps).logits for row in ids]).float()
        exact = theirs if exact is None else exact
        runner = choose_runner(network, limits_for(network.device, cache_gb=4))
        cuts = reversed(range(steps))
        ours = torch.stack([next_logits(runner, [each[: len(each) - cut] for each in sequences]) for cut in cuts], 1)
        our_error, their_error = (float((each - exact).norm() / exact.norm()) for each in (ours, theirs))
        figure = f"{our_error:.1e} in a {type(runner).__name__}, and {their_error:.1e} in transformers"
        show(f"Relative error of the logits in {dtype}", figure, our_error <= 1e-4 + 1.5 * their_error)


def next_logits(runner: Runner, sequences: list[list[Any]]) -> torch.Tensor:
    found: dict[int, torch.Tensor] = {}
    while waiting := [index for index in range(len(sequences)) if index not in found]:
        results = runner.run([LogitsQuery(sequences[index]) for index in waiting])
        found |= {index: rows for index, rows in zip(waiting, results, strict=True) if rows is not None}
    return torch.cat([found[index] for index in range(len(sequences))])


def now(engine: Engine) -> float:
    if engine.device.type != "cpu":
        torch.accelerator.synchronize()
    return time.perf_counter()


def show_step(what: str, ours: float, theirs: float) -> None:
    show(what, f"{ours / theirs:.2f}x  ({ours * 1e3:.1f} ms against {theirs * 1e3:.1f} ms)", ours <= 1.15 * theirs)
