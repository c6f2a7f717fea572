"""A loaded model: its weights, vocabulary, runner and scheduler, put together."""

from collections.abc import Sequence
from concurrent.futures import Future

import torch

from forestep.core.model import Reply, Request
from forestep.models.local.adapter import Adapter
from forestep.models.local.jobs import generate, hidden_states, score
from forestep.models.local.plain import choose_runner
from forestep.models.local.scheduler import Scheduler
from forestep.models.local.vocabulary import Vocabulary
from forestep.models.local.weights import choose_device, choose_precision, load


class Engine:
    def __init__(
        self, source: str, device: str | None, precision: str, cache_gb: float, adapter: Adapter | None
    ) -> None:
        self.device = choose_device(device)
        self.precision = choose_precision(precision, self.device)
        self.network, tokenizer = load(source, self.device, self.precision, adapter=adapter)
        self.vocabulary = Vocabulary(tokenizer, self.network)
        cache_bytes = cache_gb * 1e9
        if self.device.type == "cuda":
            cache_bytes = min(cache_bytes, torch.cuda.mem_get_info(self.device)[0] / 2)
        self.runner = choose_runner(self.network, cache_bytes)
        self._scheduler = Scheduler(self.runner)

    def generate(self, request: Request, max_tokens: int) -> Future[Reply]:
        return self._scheduler.submit(generate(request, max_tokens, self.vocabulary, self.runner))

    def score(self, request: Request) -> Future[Reply]:
        return self._scheduler.submit(score(request, self.vocabulary, self.runner))

    def hidden_states(self, context: str, texts: Sequence[str]) -> Future[torch.Tensor]:
        return self._scheduler.submit(hidden_states(context, texts, self.vocabulary, self.runner))
