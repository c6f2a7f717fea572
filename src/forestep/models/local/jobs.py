"""What the engine does, each as a generator: it yields the logits it needs, and returns its result."""

from collections.abc import Generator, Sequence
from typing import TypeAlias, TypeVar

import numpy as np
import torch
from llguidance import LLMatcher
from torch import Tensor

from forestep.core.errors import ContextOverflow, ServiceError
from forestep.core.model import Reply, Request, cut_at_stop
from forestep.core.usage import Usage
from forestep.models.local.runner import LogitsQuery, Runner
from forestep.models.local.vocabulary import Vocabulary, common_length

T = TypeVar("T")
Job: TypeAlias = Generator[list[LogitsQuery], list[Tensor], T]

TOP_K = 50
TOP_P = 0.95
_MIN_REPLY_TOKENS = 256
_LONGEST_NGRAM = 6


def generate(request: Request, max_tokens: int, vocabulary: Vocabulary, runner: Runner) -> Job[Reply]:
    prompt = vocabulary.encode(vocabulary.prompt(request.messages), request.soft)
    limit = min(max_tokens, request.max_tokens or max_tokens)
    _check_length(len(prompt) + min(limit, _MIN_REPLY_TOKENS, runner.context // 4), runner)
    limit = min(limit, runner.context - len(prompt))
    cached = runner.cached(prompt)
    matcher = vocabulary.matcher(request.grammar) if request.grammar else None
    generator = _random_generator(request.seed)

    prompt_ids = [token for token in prompt if isinstance(token, int)]
    reply: list[int] = []
    logits_after: dict[tuple[int, ...], Tensor] = {}  # For the reply so far, and for each prefix of its draft.
    text = ""
    ended = False
    while not ended and len(reply) < limit:
        # Tokens that the grammar leaves no choice over cost no step of their own: they join the next one's pass.
        new_tokens = matcher.compute_ff_tokens() if matcher else []
        if not new_tokens:
            if tuple(reply) not in logits_after:
                draft = _draft(prompt_ids + reply, min(runner.draft_budget, limit - len(reply) - 1))
                (rows,) = yield [LogitsQuery([*prompt, *reply, *draft], outputs=len(draft) + 1)]
                logits_after = {tuple(reply + draft[:length]): row for length, row in enumerate(rows)}
            logits = _mask_by_grammar(logits_after[tuple(reply)], matcher)
            new_tokens = [_sample(logits, request.temperature, generator)]
        if new_tokens[-1] in vocabulary.endings:
            ended = True
            break
        if matcher and not matcher.consume_tokens(new_tokens):
            raise ServiceError(f"Constrained decoding failed: {matcher.get_error().splitlines()[0]}")
        reply += new_tokens
        decoded = vocabulary.decode(reply)
        text = cut_at_stop(decoded, request.stop)
        reached_stop = text != decoded
        ended = reached_stop or (matcher is not None and matcher.is_stopped())
        if request.on_partial:
            request.on_partial(Reply(text.rstrip("\ufffd")))  # A character's other bytes may be in the next token.
    usage = Usage(calls=1, input_tokens=len(prompt), output_tokens=len(reply), cached_tokens=cached, dollars=0.0)
    return Reply(text, cut_off=not ended, usage=usage)


def score(request: Request, vocabulary: Vocabulary, runner: Runner) -> Job[Reply]:
    text = vocabulary.prompt(request.messages)
    prompt = vocabulary.encode(text, request.soft)
    sequences = [vocabulary.encode(text + continuation, request.soft) for continuation in request.continuations]
    _check_length(max(map(len, sequences), default=0), runner)
    cached = runner.cached(prompt)
    # A continuation may fuse with the prompt's last token. All are scored from the same place, so that they compare.
    start = min((common_length(prompt, sequence) for sequence in sequences), default=len(prompt))
    queries = {}
    for index, sequence in enumerate(sequences):
        if len(sequence) > start:
            queries[index] = LogitsQuery(sequence[:-1], outputs=len(sequence) - start)
    logits = yield list(queries.values())

    logprobs = [0.0] * len(sequences)  # An empty continuation is certain.
    for index, rows in zip(queries, logits, strict=True):
        targets = torch.tensor(sequences[index][start:])
        logprobs[index] = float(rows.log_softmax(-1).gather(1, targets[:, None]).sum())
    input_tokens = start + sum(query.outputs for query in queries.values())
    usage = Usage(calls=1, input_tokens=input_tokens, cached_tokens=min(cached, start), dollars=0.0)
    return Reply(logprobs=tuple(logprobs), usage=usage)


def hidden_states(context: str, texts: Sequence[str], vocabulary: Vocabulary, runner: Runner) -> Job[Tensor]:
    opening = vocabulary.encode(f"{context}\n")
    queries = []
    for text in texts:
        own = vocabulary.encode(f" {text}")
        _check_length(len(opening) + len(own), runner)
        queries.append(LogitsQuery([*opening, *own], outputs=len(own), hidden=True))
    states = yield queries
    return torch.stack([rows.mean(0) for rows in states])


def _random_generator(seed: int | None) -> torch.Generator:
    generator = torch.Generator()
    if seed is None:
        generator.seed()
    else:
        generator.manual_seed(seed)
    return generator


def _check_length(tokens: int, runner: Runner) -> None:
    if tokens > runner.context:
        raise ContextOverflow(f"It needs {tokens:,} tokens, and the model has room for {runner.context:,}.")


def _draft(tokens: list[int], count: int) -> list[int]:
    """Prompt lookup: guess up to `count` next tokens, by copying what followed the text's ending earlier on.

    Agents quote their prompt a great deal, and a few more rows cost a pass almost nothing. A draft only has its
    logits computed early: every token is still chosen by the model, so the reply does not change.
    """
    if count < 1:
        return []
    array = np.array(tokens)
    match_ends = np.flatnonzero(array[:-1] == array[-1])
    for matched in range(1, min(_LONGEST_NGRAM, len(tokens))):
        extends = (match_ends >= matched) & (array[match_ends - matched] == array[-1 - matched])
        if not extends.any():
            count = min(count, 2 * matched)  # A short match is weak evidence, so it earns a short draft.
            break
        match_ends = match_ends[extends]
    if not len(match_ends):
        return []
    start = match_ends[-1] + 1
    return tokens[start : start + count]


def _mask_by_grammar(logits: Tensor, matcher: LLMatcher | None) -> Tensor:
    if matcher is None:
        return logits
    bits = np.unpackbits(np.frombuffer(matcher.compute_bitmask(), np.uint8), count=len(logits), bitorder="little")
    return logits.masked_fill(torch.from_numpy(bits == 0), -torch.inf)


def _sample(logits: Tensor, temperature: float | None, generator: torch.Generator) -> int:
    if not temperature:
        return int(logits.argmax())
    top_logits, top_tokens = logits.topk(min(TOP_K, len(logits)))
    probabilities = (top_logits / temperature).softmax(0)
    mass_before = probabilities.cumsum(0) - probabilities
    probabilities[mass_before >= TOP_P] = 0
    return int(top_tokens[torch.multinomial(probabilities, 1, generator=generator)])
