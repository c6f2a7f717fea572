"""The engine's jobs: generating, scoring and reading hidden states.

A job is a generator. It yields what it needs from the device, is resumed by the scheduler, and returns its result.

Tokens that the grammar forces, and guesses copied from the prompt, join the next pass, so it can yield several tokens.
"""

from array import array
from collections.abc import Callable, Generator, Sequence
from typing import Any, TypeAlias, TypeVar

import numpy as np
import torch
from torch import Tensor

from forestep.core.errors import ContextOverflow, ServiceError
from forestep.core.model import Reply, Request, cut_at_stop
from forestep.core.usage import Usage
from forestep.models.local.runners import LogitsQuery, Runner
from forestep.models.local.sampling import TokenChoice, random_generator
from forestep.models.local.vocabulary import Token, Vocabulary, common_length

T = TypeVar("T")
Job: TypeAlias = Generator[list[LogitsQuery] | TokenChoice, Any, T]
"""A job is sent one tensor for each query that it yields, and a token for a choice."""

_USUAL_REPLY_TOKENS = 256
_LONGEST_NGRAM = 6
_UNFINISHED = "\ufffd"
"""What a character decodes to while its other bytes are in the next token."""


def generate(request: Request, max_tokens: int, vocabulary: Vocabulary, runner: Runner) -> Job[Reply]:
    """Write a reply, until an end token, a stop string, the end of the grammar or the token limit."""
    prompt = vocabulary.encode(vocabulary.prompt(request.messages), request.soft)
    limit = min(max_tokens, request.max_tokens or max_tokens)
    _check_length(len(prompt) + min(limit, _USUAL_REPLY_TOKENS, runner.context // 4), runner)
    limit = min(limit, runner.context - len(prompt))
    cached = runner.cached(prompt)
    matcher = vocabulary.matcher(request.grammar) if request.grammar else None
    generator = random_generator(request.seed)

    sequence = _Sequence(prompt, runner)
    reply: list[int] = []
    written = ReplyText(vocabulary.decode, request.stop)
    ended = False
    while not ended and len(reply) < limit:
        # Tokens that the grammar leaves no choice over cost no step of their own: they join the next one's pass.
        new_tokens = matcher.compute_ff_tokens() if matcher else []
        if not new_tokens:
            logits = yield from sequence.next_logits(room=limit - len(reply))
            new_tokens = [(yield TokenChoice(logits, matcher, request.temperature, generator))]
        if new_tokens[-1] in vocabulary.end_tokens:
            ended = True
            break
        if matcher and not matcher.consume_tokens(new_tokens):
            raise ServiceError(f"Constrained decoding failed: {matcher.get_error().splitlines()[0]}")
        reply += new_tokens
        sequence.extend(new_tokens)
        written.extend(new_tokens)
        ended = written.has_stop or (matcher is not None and matcher.is_stopped())
        if request.on_partial:
            request.on_partial(Reply(cut_at_stop(written.text, request.stop)))
    usage = Usage(calls=1, input_tokens=len(prompt), output_tokens=len(reply), cached_tokens=cached, dollars=0.0)
    return Reply(cut_at_stop(vocabulary.decode(reply), request.stop), cut_off=not ended, usage=usage)


def score(request: Request, vocabulary: Vocabulary, runner: Runner) -> Job[Reply]:
    """Compute the log-probability of each of the request's continuations."""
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
        targets = torch.tensor(sequences[index][start:], device=rows.device)
        logprobs[index] = float(rows.log_softmax(-1).gather(1, targets[:, None]).sum())
    input_tokens = start + sum(query.outputs for query in queries.values())
    usage = Usage(calls=1, input_tokens=input_tokens, cached_tokens=min(cached, start), dollars=0.0)
    return Reply(logprobs=tuple(logprobs), usage=usage)


def hidden_states(context: str, texts: Sequence[str], vocabulary: Vocabulary, runner: Runner) -> Job[Tensor]:
    """Compute each text's mean final hidden state, when it follows `context`."""
    opening = vocabulary.encode(f"{context}\n")
    queries = []
    for text in texts:
        own = vocabulary.encode(f" {text}")
        _check_length(len(opening) + len(own), runner)
        queries.append(LogitsQuery([*opening, *own], outputs=len(own), hidden=True))
    states = yield queries
    return torch.stack([rows.mean(0) for rows in states]).cpu()


def _check_length(tokens: int, runner: Runner) -> None:
    if tokens > runner.context:
        raise ContextOverflow(f"It needs {tokens:,} tokens, and the model has room for {runner.context:,}.")


class _Sequence:
    """A prompt and its reply so far. Logits are computed ahead, along a draft, and used while the reply follows it."""

    def __init__(self, prompt: list[Token], runner: Runner) -> None:
        self._tokens = list(prompt)
        self._runner = runner
        self._drafter = Drafter(prompt)
        self._draft: list[int] = []
        self._logits: list[Tensor] = []
        """The logits that follow the tokens, and then those that follow each token of the draft."""

    def next_logits(self, room: int) -> Job[Tensor]:
        """Get the logits of the next token. `room` is how many tokens the reply may still take."""
        if not self._logits:
            self._draft = self._drafter.draft(min(self._runner.draft_budget, room - 1))
            growth = min(room, _USUAL_REPLY_TOKENS)
            (rows,) = yield [LogitsQuery([*self._tokens, *self._draft], len(self._draft) + 1, growth=growth)]
            self._logits = list(rows)
        return self._logits[0]

    def extend(self, tokens: list[int]) -> None:
        """Append the chosen tokens, and drop the draft if they part from it."""
        followed = common_length(self._draft, tokens)
        if followed == len(tokens):
            del self._draft[:followed]
            del self._logits[:followed]
        else:
            if followed < len(self._draft):
                self._runner.discard([*self._tokens, *self._draft], keep=len(self._tokens) + followed)
            self._draft = []
            self._logits = []
        self._tokens += tokens
        self._drafter.extend(tokens)


class Drafter:
    """Prompt lookup: guesses a reply's next tokens by copying what followed its last ones earlier in the text.

    Agents quote their prompt a great deal, and a few more rows cost a pass almost nothing. A draft only has its logits
    computed early: every token is still chosen by the model, so the reply does not change.
    """

    def __init__(self, prompt: Sequence[Token]) -> None:
        self._ids = array("q", [token for token in prompt if isinstance(token, int)])

    def extend(self, tokens: list[int]) -> None:
        self._ids.extend(tokens)

    def draft(self, count: int) -> list[int]:
        """Guess up to `count` next tokens."""
        if count < 1 or not self._ids:
            return []
        ids = np.frombuffer(self._ids, dtype=np.int64)
        match_ends = np.flatnonzero(ids[:-1] == ids[-1])
        for matched in range(1, min(_LONGEST_NGRAM, len(ids))):
            extends = (match_ends >= matched) & (ids[match_ends - matched] == ids[-1 - matched])
            if not extends.any():
                count = min(count, 2 * matched)  # A short match is weak evidence, so it earns a short draft.
                break
            match_ends = match_ends[extends]
        if not len(match_ends):
            return []
        start = match_ends[-1] + 1
        return self._ids[start : start + count].tolist()


class ReplyText:
    """The text of a reply while it is being written.

    Only the latest tokens are decoded, together with those just before, since a token's text can depend on them.
    """

    def __init__(self, decode: Callable[[list[int]], str], stop: Sequence[str]) -> None:
        self.text = ""
        self.has_stop = False
        self._decode = decode
        self._stop = stop
        self._settled = ""
        self._before: list[int] = []
        self._pending: list[int] = []

    def extend(self, tokens: list[int]) -> None:
        self._pending += tokens
        piece = self._decode(self._before + self._pending)[len(self._decode(self._before)) :]
        self.text = self._settled + piece.rstrip(_UNFINISHED)
        self.has_stop = any(stop in self.text[max(0, len(self._settled) - len(stop)) :] for stop in self._stop)
        if piece and not piece.endswith(_UNFINISHED):
            self._settled = self.text
            self._before = self._pending
            self._pending = []
