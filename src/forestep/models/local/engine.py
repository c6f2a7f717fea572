"""A loaded model: its weights, vocabulary, runner and scheduler, put together."""

from collections.abc import Sequence
from concurrent.futures import Future
from typing import Any, Self

import torch

from forestep.core.model import Reply, Request
from forestep.models.local import prefixes, weights
from forestep.models.local.adapter import Adapter
from forestep.models.local.devices import choose_device, choose_precision, limits_for
from forestep.models.local.jobs import generate, hidden_states, score
from forestep.models.local.network import context_length, device_of
from forestep.models.local.prefixes import PrefixStore
from forestep.models.local.quantization import Int8Store
from forestep.models.local.runners.selection import choose_runner
from forestep.models.local.runners.tree import TreeRunner
from forestep.models.local.scheduler import Scheduler
from forestep.models.local.vocabulary import Vocabulary


class Engine:
    """Serves one loaded model. Any thread may submit work, and gets a future of its result."""

    def __init__(self, network: Any, tokenizer: Any, precision: str, cache_gb: float | None = None) -> None:
        self.network = network
        self.precision = precision
        self.device = device_of(network)
        self.context_window = context_length(network)
        self.vocabulary = Vocabulary(tokenizer, network)
        limits = limits_for(self.device, cache_gb)
        self.runner = choose_runner(network, limits)
        self._prefixes: PrefixStore | None = None
        self._scheduler = Scheduler(self.runner, limits.jobs, self.vocabulary.width)

    @classmethod
    def load(
        cls, source: str, device: str | None, precision: str, cache_gb: float | None, adapter: Adapter | None
    ) -> Self:
        """Fetch a model, put it on a device, and return its engine."""
        chosen_device = choose_device(device)
        precision = choose_precision(precision, chosen_device)
        network, tokenizer = weights.load(source, chosen_device, precision, adapter=adapter)
        engine = cls(network, tokenizer, precision, cache_gb)
        if chosen_device.type == "cpu" and precision == "int8" and adapter is None:
            engine._keep_prefixes(Int8Store(weights.fetch(source)))
        return engine

    def _keep_prefixes(self, store: Int8Store) -> None:
        """Keep prefixes beside the int8 weights, which are deleted when the model changes."""
        if isinstance(self.runner, TreeRunner) and store.model_bytes >= prefixes.SMALLEST_MODEL_BYTES:
            self._prefixes = PrefixStore(store.folder / "prefixes", self.runner.cache, self.vocabulary)

    def generate(self, request: Request, max_tokens: int) -> Future[Reply]:
        job = generate(request, max_tokens, self.vocabulary, self.runner)
        if self._prefixes:
            job = self._prefixes.around(job, request)
        return self._scheduler.submit(job)

    def score(self, request: Request) -> Future[Reply]:
        return self._scheduler.submit(score(request, self.vocabulary, self.runner))

    def hidden_states(self, context: str, texts: Sequence[str]) -> Future[torch.Tensor]:
        return self._scheduler.submit(hidden_states(context, texts, self.vocabulary, self.runner))
