"""Choosing the next token of many replies at once, on the device that holds their logits."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from llguidance import LLExecutor, LLMatcher
from llguidance.numpy import allocate_token_bitmask, fill_next_token_bitmask_par
from torch import Tensor

TOP_K = 50
TOP_P = 0.95


@dataclass(frozen=True, slots=True)
class TokenChoice:
    """A job's request to have its next token chosen from these logits."""

    logits: Tensor
    matcher: LLMatcher | None
    temperature: float | None
    generator: torch.Generator
    """Each reply has one, on the CPU, so that a seed's draws depend on neither the batch nor the device."""


def random_generator(seed: int | None) -> torch.Generator:
    generator = torch.Generator()
    if seed is None:
        generator.seed()
    else:
        generator.manual_seed(seed)
    return generator


def choose(choices: Sequence[TokenChoice], mask_width: int) -> list[int]:
    """Choose a token for each job, greedily or by sampling. `mask_width` is how many tokens the matchers know."""
    logits = torch.stack([choice.logits for choice in choices])
    matchers = [(choice.matcher, row) for row, choice in enumerate(choices) if choice.matcher]
    if matchers:
        _mask_by_grammars(logits, matchers, mask_width)
    tokens = logits.argmax(1)
    sampled = [row for row, choice in enumerate(choices) if choice.temperature]
    if sampled:
        tokens[sampled] = _sample(logits[sampled], [choices[row] for row in sampled])
    return tokens.tolist()


def _mask_by_grammars(logits: Tensor, matchers: list[tuple[LLMatcher, int]], mask_width: int) -> None:
    # `llguidance.torch` does this through `torch.compile`, which takes seconds to import and needs a C++ compiler.
    bitmask = allocate_token_bitmask(len(logits), mask_width)
    fill_next_token_bitmask_par(_executor(), matchers, bitmask)
    packed = torch.from_numpy(bitmask).view(torch.uint8).to(logits.device)
    bits = 1 << torch.arange(8, dtype=torch.uint8, device=logits.device)
    allowed = (packed[:, :, None] & bits).flatten(1)[:, : logits.shape[1]]
    logits.masked_fill_(allowed == 0, -torch.inf)


@functools.cache
def _executor() -> LLExecutor:
    return LLExecutor(torch.get_num_threads())


def _sample(logits: Tensor, choices: list[TokenChoice]) -> Tensor:
    """Draw a token for each row, with top-k and then top-p filtering."""
    top_logits, top_tokens = logits.topk(min(TOP_K, logits.shape[1]))
    temperatures = logits.new_tensor([choice.temperature for choice in choices])
    probabilities = (top_logits / temperatures[:, None]).softmax(1)
    mass_before = probabilities.cumsum(1) - probabilities
    probabilities.masked_fill_(mass_before >= TOP_P, 0)
    # Dividing by exponential noise makes the largest entry a draw from the distribution.
    noise = torch.empty(probabilities.shape)
    for row, choice in zip(noise, choices, strict=True):
        row.exponential_(generator=choice.generator)
    drawn = (probabilities / noise.to(logits.device)).argmax(1, keepdim=True)
    return top_tokens.gather(1, drawn)[:, 0]
