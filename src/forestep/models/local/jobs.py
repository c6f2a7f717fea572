"""The two things that the engine does, each as a generator: it yields the logits it needs, and returns its reply."""

from collections.abc import Generator
from typing import TypeAlias

import numpy as np
import torch
from llguidance import LLMatcher
from torch import Tensor

from forestep.core.errors import ContextOverflow, ServiceError
from forestep.core.model import Reply, Request, cut_at_stop
from forestep.core.usage import Usage
from forestep.models.local.runner import Need, Runner
from forestep.models.local.vocabulary import Vocabulary, common_length

Job: TypeAlias = Generator[list[Need], list[Tensor], Reply]

TOP_K = 50
TOP_P = 0.95
_ROOM_TO_REPLY = 256


def generate(request: Request, max_tokens: int, vocabulary: Vocabulary, runner: Runner) -> Job:
    prompt = vocabulary.encode(vocabulary.prompt(request.messages), request.soft)
    limit = min(max_tokens, request.max_tokens or max_tokens)
    _check_length(len(prompt) + min(limit, _ROOM_TO_REPLY, runner.context // 4), runner)
    limit = min(limit, runner.context - len(prompt))
    cached = runner.cached(prompt)
    matcher = vocabulary.matcher(request.grammar) if request.grammar else None
    random = torch.Generator()
    random.seed() if request.seed is None else random.manual_seed(request.seed)

    quotable = [token for token in prompt if isinstance(token, int)]
    reply: list[int] = []
    foreseen: dict[tuple[int, ...], Tensor] = {}
    text, ended = "", False
    while not ended and len(reply) < limit:
        # Tokens that the grammar leaves no choice over cost no step of their own: they join the next one's pass.
        new = matcher.compute_ff_tokens() if matcher else []
        if not new:
            if tuple(reply) not in foreseen:
                guess = _guess(quotable + reply, min(runner.spare, limit - len(reply) - 1))
                (logits,) = yield [Need([*prompt, *reply, *guess], outputs=len(guess) + 1)]
                foreseen = {tuple(reply + guess[:length]): row for length, row in enumerate(logits)}
            new = [_sample(_allowed(foreseen[tuple(reply)], matcher), request.temperature, random)]
        if new[-1] in vocabulary.endings:
            ended = True
            break
        if matcher and not matcher.consume_tokens(new):
            raise ServiceError(f"Constrained decoding failed: {matcher.get_error().splitlines()[0]}")
        reply += new
        whole = vocabulary.decode(reply)
        text = cut_at_stop(whole, request.stop)
        ended = text != whole or (matcher is not None and matcher.is_stopped())
    return Reply(text, cut_off=not ended, usage=Usage(1, len(prompt), len(reply), cached, dollars=0.0))


def score(request: Request, vocabulary: Vocabulary, runner: Runner) -> Job:
    text = vocabulary.prompt(request.messages)
    prompt = vocabulary.encode(text, request.soft)
    wholes = [vocabulary.encode(text + continuation, request.soft) for continuation in request.continuations]
    _check_length(max(map(len, wholes), default=0), runner)
    cached = runner.cached(prompt)
    # A continuation may fuse with the prompt's last token. All are scored from the same place, so that they compare.
    start = min((common_length(prompt, whole) for whole in wholes), default=len(prompt))
    scored = [whole for whole in wholes if len(whole) > start]
    logits = yield [Need(whole[:-1], outputs=len(whole) - start) for whole in scored]
    totals = iter(
        float(rows.log_softmax(-1).gather(1, torch.tensor(whole[start:])[:, None]).sum())
        for whole, rows in zip(scored, logits, strict=True)
    )
    usage = Usage(1, start + sum(len(whole) - start for whole in wholes), 0, min(cached, start), dollars=0.0)
    return Reply(logprobs=tuple(next(totals) if len(whole) > start else 0.0 for whole in wholes), usage=usage)


def _check_length(tokens: int, runner: Runner) -> None:
    if tokens > runner.context:
        raise ContextOverflow(f"It needs {tokens:,} tokens, and the model has room for {runner.context:,}.")


def _guess(tokens: list[int], count: int) -> list[int]:
    """What followed the last time that the text ended like this.

    Agents quote their prompt a great deal, and a few more rows cost a pass almost nothing. A guess only has its
    logits computed early: every token is still chosen by the model, so the reply does not change.
    """
    if count < 1:
        return []
    array = np.array(tokens)
    ends = np.flatnonzero(array[:-1] == array[-1])
    for back in range(1, min(6, len(tokens))):
        longer = ends[(ends >= back) & (array[ends - back] == array[-1 - back])]
        if not len(longer):
            count = min(count, 2 * back)
            break
        ends = longer
    return tokens[ends[-1] + 1 :][:count] if len(ends) else []


def _allowed(logits: Tensor, matcher: LLMatcher | None) -> Tensor:
    if matcher is None:
        return logits
    bits = np.unpackbits(np.frombuffer(matcher.compute_bitmask(), np.uint8), count=len(logits), bitorder="little")
    return logits.masked_fill(torch.from_numpy(bits == 0), -torch.inf)


def _sample(logits: Tensor, temperature: float, random: torch.Generator) -> int:
    if not temperature:
        return int(logits.argmax())
    best, tokens = logits.topk(min(TOP_K, len(logits)))
    chances = (best / temperature).softmax(0)
    chances[chances.cumsum(0) - chances >= TOP_P] = 0
    return int(tokens[torch.multinomial(chances, 1, generator=random)])
