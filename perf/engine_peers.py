"""What the embedded engine is measured against: plain transformers, and llama-server."""

import asyncio
import json
import socket
import subprocess
import time
import urllib.request
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import torch
import transformers

from forestep import Abilities, Model, Reply, Request
from forestep.models.local.vocabulary import Vocabulary

Wave = list[tuple[Request, Reply]]
"""Calls that were waiting at the same time."""


class PlainTransformers(Model):
    """transformers in float32, with no cache between calls. Calls made together share a batch."""

    abilities = Abilities(scores=True)
    BATCH = 16

    def __init__(self, source: str, device: str) -> None:
        self.network: Any = transformers.AutoModelForCausalLM.from_pretrained(source, dtype=torch.float32).eval()
        self.network.to(device)
        self.vocabulary = Vocabulary(transformers.AutoTokenizer.from_pretrained(source), self.network)
        self._waiting: list[tuple[Request, asyncio.Future[Reply]]] = []

    async def generate(self, request: Request) -> Reply:
        raise NotImplementedError("Generation is measured by replaying a run: see `replay`.")

    async def score(self, request: Request) -> Reply:
        self._waiting.append((request, future := asyncio.get_running_loop().create_future()))
        await asyncio.sleep(0.005)
        waiting, self._waiting = self._waiting, []
        for (_, each), scores in zip(waiting, self.scores([request for request, _ in waiting]), strict=True):
            each.set_result(Reply(logprobs=scores))
        return await future

    @torch.inference_mode()
    def scores(self, requests: list[Request]) -> list[tuple[float, ...]]:
        """Score each request's continuations, with one full pass for each."""
        prompts = [self.vocabulary.prompt(request.messages) for request in requests]
        candidates = [
            (self.vocabulary.encode(prompt + text), len(self.vocabulary.encode(prompt)))
            for prompt, request in zip(prompts, requests, strict=True)
            for text in request.continuations
        ]
        totals = {}
        order = sorted(range(len(candidates)), key=lambda place: len(candidates[place][0]))  # Least padding.
        for first in range(0, len(order), self.BATCH):
            batch = {place: candidates[place] for place in order[first : first + self.BATCH]}
            inputs = _padded([tokens for tokens, _ in batch.values()], self.network.device)
            positions = (inputs["attention_mask"].cumsum(1) - 1).clamp_min(0)
            kept = max(len(tokens) - start for tokens, start in batch.values()) + 1
            logits = self.network(**inputs, position_ids=positions, use_cache=False, logits_to_keep=kept).logits
            for (place, (tokens, start)), rows in zip(batch.items(), logits.log_softmax(-1).cpu(), strict=True):
                totals[place] = float(
                    rows[start - len(tokens) - 1 : -1].gather(1, torch.tensor(tokens[start:])[:, None]).sum()
                )
        scores = (totals[place] for place in range(len(candidates)))
        return [tuple(next(scores) for _ in request.continuations) for request in requests]

    @torch.inference_mode()
    def replay(self, waves: list[Wave]) -> None:
        """Redo a recorded run: the same prompts, as many new tokens. Equal prompts share one `generate`."""
        for wave in waves:
            self.scores([request for request, _ in wave if request.continuations])
            groups = defaultdict(list)
            for request, reply in wave:
                if not request.continuations:
                    groups[self.vocabulary.prompt(request.messages), request.temperature].append(
                        reply.usage.output_tokens
                    )
            for (prompt, temperature), lengths in groups.items():
                sampling = {"do_sample": True, "temperature": temperature, "num_return_sequences": len(lengths)}
                length = {"min_new_tokens": max(lengths), "max_new_tokens": max(1, *lengths)}
                self.network.generate(
                    **_padded([self.vocabulary.encode(prompt)], self.network.device),
                    **length,
                    **(sampling if temperature else {}),
                )


def _padded(rows: list[list[int]], device: torch.device) -> dict[str, torch.Tensor]:
    width = max(map(len, rows))
    return {
        "input_ids": torch.tensor([[0] * (width - len(row)) + row for row in rows], device=device),
        "attention_mask": torch.tensor([[0] * (width - len(row)) + [1] * len(row) for row in rows], device=device),
    }


@contextmanager
def llama_server(program: str, gguf: str, slots: int) -> Iterator[str]:
    """Start a server on a free loopback port, and give its address."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    sizes = f"--threads {torch.get_num_threads()} --parallel {slots} --ctx-size {2048 * slots}"
    flags = f"--host 127.0.0.1 --port {port} {sizes}"
    with subprocess.Popen(
        [program, "--model", gguf, *flags.split()], stderr=subprocess.DEVNULL, stdout=subprocess.DEVNULL
    ) as server:
        try:
            while not _is_ready(f"http://127.0.0.1:{port}/health"):
                if server.poll() is not None:
                    raise SystemExit(f"{program} could not serve {gguf}.")
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.terminate()


def _is_ready(url: str) -> bool:
    try:
        with urllib.request.urlopen(url):
            return True
    except OSError:
        return False


def replay_on_server(address: str, vocabulary: Vocabulary, waves: list[Wave]) -> None:
    """Redo a recorded run on llama-server, with its prompt cache on. A score costs one token's probabilities."""

    def send(call: tuple[Request, Reply]) -> None:
        request, reply = call
        body = {
            "prompt": vocabulary.encode(vocabulary.prompt(request.messages)),
            "n_predict": max(1, reply.usage.output_tokens),
            "n_probs": 20 if request.continuations else 0,
            "temperature": request.temperature,
            "ignore_eos": True,
            "cache_prompt": True,
        }
        with urllib.request.urlopen(f"{address}/completion", json.dumps(body).encode()) as response:
            response.read()

    with ThreadPoolExecutor(16) as pool:
        for wave in waves:
            list(pool.map(send, wave))
