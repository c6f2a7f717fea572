"""The embedded engine beside its peers: same model, same prompts, one run. Each side starts with an empty cache.

python perf/engine.py --data DIR [--llama-server PROGRAM --small-gguf FILE --large-gguf FILE]
python perf/engine.py --device cuda --random-8b --rounds 3
"""

import argparse
import gc
import math
import sys
from collections.abc import Awaitable, Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from engine_load import LLAMA_3_8B, SMALL, episodes, long, precisions
from engine_peers import PlainTransformers, Wave, llama_server, replay_on_server
from engine_table import misses, show, show_speed, timed

from forestep import Agent, Model, Reply, Request, evaluate_sync
from forestep.core.model import Message
from forestep.models.local import LocalModel
from forestep.tools.loading import public_functions

REPOSITORY = Path(__file__).parents[1]
LARGE = "HuggingFaceTB/SmolLM2-1.7B-Instruct"


class Recorded(Model):
    """Keeps a model's calls, so that a peer can be given exactly the same work."""

    def __init__(self, source: str, device: str = "cpu", **options: Any) -> None:
        self.inner = LocalModel(source, device=device, **options)
        self.abilities, self.engine = self.inner.abilities, self.inner.engine
        self.waves: list[Wave] = []
        self._open: Wave | None = None

    async def generate(self, request: Request) -> Reply:
        return await self._record(replace(request, blank=()), self.inner.generate)  # No prefix comes from disk.

    async def score(self, request: Request) -> Reply:
        return await self._record(request, self.inner.score)

    async def _record(self, request: Request, send: Callable[[Request], Awaitable[Reply]]) -> Reply:
        if self._open is None:
            self._open = []
            self.waves.append(self._open)
        wave = self._open
        reply = await send(request)
        self._open = None
        wave.append((request, reply))
        return reply

    def distinct_prefixes(self) -> int:
        """Count the tokens that any engine must compute to score these continuations. A last one is only predicted."""
        vocabulary, tree = self.engine.vocabulary, {}
        for request, _ in (call for wave in self.waves for call in wave):
            for text in request.continuations:
                node = -1
                for token in vocabulary.encode(vocabulary.prompt(request.messages) + text)[:-1]:
                    node = tree.setdefault((node, token), len(tree))
        return len(tree)


def against_llama(what: str, seconds: float, model: Recorded, program: str | None, gguf: str | None) -> None:
    if program and gguf:
        with llama_server(program, gguf, slots=min(4, max(map(len, model.waves)))) as address:
            theirs, _ = timed(replay_on_server, address, model.engine.vocabulary, model.waves)
        show_speed(f"{what}, against llama-server", seconds, theirs)


def blocksworld(flags: argparse.Namespace) -> None:
    def search(model: Model) -> list[Any]:
        report = evaluate_sync(
            Agent(model), "blocksworld", "mcts:merge=false", data=flags.data, limit=flags.tasks, concurrency=1
        )
        if report.warnings:
            raise SystemExit(report.warnings[0])
        return [(each.answer, each.usage.calls) for each in report.episodes]

    model = Recorded(flags.small, flags.device, precision="float32")
    (ours, plans), (theirs, plain_plans) = (
        timed(search, model),
        timed(search, PlainTransformers(flags.small, flags.device)),
    )
    show_speed("Blocksworld MCTS, against one full pass a candidate", ours, theirs, target=10)
    found = sum(plan is not None for plan, _ in plans)
    show(
        "  the same plans and numbers of calls",
        f"{plans == plain_plans} ({found} of {len(plans)} have a plan)",
        plans == plain_plans,
    )
    computed, least = model.engine.runner.computed, model.distinct_prefixes()
    show(
        "  tokens computed, against distinct prefixes",
        f"{computed / least:5.3f}x ({computed:,} against {least:,})",
        computed <= 1.1 * least,
    )


def gsm8k_search(model: Model, data: str | None) -> None:
    evaluate_sync(Agent(model), "gsm8k", "bfs:width=2:depth=3", data=data, limit=1, environment_options={"samples": 2})


def demo_episode(model: Model) -> None:
    agent = Agent(model, public_functions(REPOSITORY / "examples/geometry.py").values(), "preact")
    agent.run_sync("A garden is 14 m long and 9 m wide. How long is its diagonal path?")


def gsm8k(flags: argparse.Namespace) -> None:
    model = Recorded(flags.small, flags.device)
    ours, _ = timed(gsm8k_search, model, flags.data)
    theirs, _ = timed(PlainTransformers(flags.small, flags.device).replay, model.waves)
    show_speed("GSM8K BFS, against generate with num_return_sequences", ours, theirs, target=3)
    against_llama("GSM8K BFS", ours, model, flags.llama_server, flags.small_gguf)


def preact(flags: argparse.Namespace) -> None:
    model = Recorded(LARGE, flags.device)
    ours, _ = timed(demo_episode, model)
    plain = PlainTransformers(LARGE, flags.device)
    theirs, _ = timed(plain.replay, model.waves)
    show_speed("One PreAct episode, against generate in float32", ours, theirs, target=3)
    against_llama("One PreAct episode", ours, model, flags.llama_server, flags.large_gguf)

    text = " ".join((REPOSITORY / "docs/agents.md").read_text().split())[-3000:]  # Text that no model has seen.
    request = Request((Message("user", "Write a manual."),), continuations=(text,))
    tokens = len(plain.vocabulary.encode(text))
    fast = math.exp(-model.engine.score(request).result().logprobs[0] / tokens)
    exact = math.exp(-plain.scores([request])[0][0] / tokens)
    show(
        f"  perplexity on {tokens} tokens, {model.engine.precision} against float32",
        f"{fast / exact - 1:+.2%} ({fast:.2f} against {exact:.2f})",
        abs(fast / exact - 1) <= 0.02,
    )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (blocksworld, gsm8k, preact, episodes, long, precisions)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts, nargs="+")
    parser.add_argument("--device", default="cpu", help="A torch device.")
    parser.add_argument("--episodes", type=int, nargs="+", default=[1, 8, 64], help="How many run at once.")
    parser.add_argument(
        "--random-8b",
        action="store_true",
        help="Random weights of Llama-3-8B's shape, in the parts that need no sense.",
    )
    parser.add_argument("--rounds", type=int, default=1, help="`episodes` gives the median of so many.")
    parser.add_argument("--layers", type=int, default=LLAMA_3_8B["num_hidden_layers"], help="Of that network.")
    parser.add_argument("--data", help="Benchmark data. By default it is downloaded.")
    parser.add_argument("--small", default=SMALL, help="The model for all but `preact`.")
    parser.add_argument("--tasks", type=int, default=3, help="Blocksworld problems.")
    for name in ("--llama-server", "--small-gguf", "--large-gguf"):
        parser.add_argument(name)
    flags = parser.parse_args()
    for name in flags.only or (["episodes", "long", "precisions"] if flags.random_8b else parts):
        parts[name](flags)
        gc.collect()  # Frees that part's network.
    sys.exit(bool(misses))
