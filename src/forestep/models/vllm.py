"""A vLLM server: chat completions, with log-probabilities of the prompt and soft tokens in it."""

import base64
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from forestep.core.concurrency import gather, in_thread
from forestep.core.errors import ServiceError, UsageError, require
from forestep.core.model import Abilities, Message, Reply, ReplyForm, Request
from forestep.core.text import SOFT
from forestep.core.usage import Usage
from forestep.models import gbnf
from forestep.models.chat import ChatModel
from forestep.models.completion import MALFORMED, Json, text_of, token_count
from forestep.models.connection import Service

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_PROMPT_ONLY = {
    "max_tokens": 1,
    "max_completion_tokens": None,
    "return_token_ids": True,
    "chat_template_kwargs": {"enable_thinking": False},
}
_CONTINUED = {"add_generation_prompt": False, "continue_final_message": True, "prompt_logprobs": 0}


@dataclass(eq=False, repr=False, kw_only=True)
class VLLMModel(ChatModel):
    """A model that vLLM serves. For soft tokens, start the server with `--enable-prompt-embeds`.

    Args:
        weights: The hub id or folder whose embedding table an encoder reads. By default the model's name.
    """

    weights: str | None = None

    service = Service("vllm", "http://localhost:8000/v1", "VLLM_BASE_URL", "VLLM_API_KEY", needs_key=False)
    abilities = Abilities(native_tools=True, scores=True, soft_tokens=True, forms=True, images=True)

    def _write_request(self, request: Request) -> tuple[str, Json]:
        path, body = super()._write_request(request)
        if request.soft:
            places = request.text.count(SOFT)
            if places != len(request.soft):
                problem = f"The prompt has {places} places for {len(request.soft)} soft tokens."
                raise UsageError(f"{problem} Remove U+FDD0 from it.")
            vectors = iter(request.soft)
            for message in body["messages"]:
                if SOFT in text_of(message["content"]):
                    message["content"] = list(_with_soft_tokens(message["content"], vectors))
        return path, body

    def _form_fields(self, form: ReplyForm) -> Json:
        return {"structured_outputs": {"grammar": gbnf.from_lark(form.grammar())}}

    async def score(self, request: Request) -> Reply:
        async with self:
            # Asked first and alone, so that a prompt which is refused is refused once.
            prompt = await self._send(request, **_PROMPT_ONLY)
            continued = await gather(self._continued(request, text) for text in request.continuations)
        responses = [prompt, *continued]
        try:
            # A continuation may fuse with the prompt's last token. All are scored from one place, so that they compare.
            start = _common_length([response["prompt_token_ids"] for response in responses])
            logprobs = tuple(_logprob_from(start, response) for response in continued)
            usage = _total_usage(responses)
        except MALFORMED:
            raise ServiceError(
                f"{self._connection.source} gave no log-probabilities for the prompt. "
                "Use a newer vLLM, or evaluator=rating."
            ) from None
        return Reply(logprobs=logprobs, usage=usage)

    async def _continued(self, request: Request, text: str) -> Any:
        prefilled = replace(request, messages=(*request.messages, Message("assistant", text)))
        return await self._send(prefilled, **_PROMPT_ONLY, **_CONTINUED)

    async def embed(self, texts: Sequence[str]) -> "NDArray[np.float32]":
        require("local", f"An encoder on {self.name}", "torch", "transformers")
        from forestep.models.embeddings import mean_embeddings_from_files

        return await in_thread(mean_embeddings_from_files, self.weights or self.model, texts)


def _common_length(prompts: list[list[int]]) -> int:
    """Return how many leading tokens all the prompts share."""
    length = 0
    for tokens in zip(*prompts, strict=False):
        if len(set(tokens)) > 1:
            break
        length += 1
    return length


def _logprob_from(start: int, response: Any) -> float:
    """Sum the log-probabilities of a prompt's tokens, from position `start` on."""
    pairs = zip(response["prompt_token_ids"][start:], response["prompt_logprobs"][start:], strict=True)
    return float(sum(candidates[str(token)]["logprob"] for token, candidates in pairs))


def _total_usage(responses: list[Any]) -> Usage:
    """Add up the requests that score one prompt, which count as one call."""
    input_tokens = output_tokens = 0
    for response in responses:
        input_tokens += token_count(response, "usage", "prompt_tokens")
        output_tokens += token_count(response, "usage", "completion_tokens")
    return Usage(calls=1, input_tokens=input_tokens, output_tokens=output_tokens)


def _with_soft_tokens(content: str | list[Json], vectors: Iterator[bytes]) -> Iterator[Json]:
    """Yield a message's images, then its text and soft tokens. Neighbouring soft tokens travel as one matrix."""
    import torch

    if isinstance(content, list):
        yield from (part for part in content if part["type"] != "text")
    for piece in filter(None, re.split(f"({SOFT}+)", text_of(content))):
        if SOFT not in piece:
            yield {"type": "text", "text": piece}
            continue
        rows = bytearray().join(next(vectors) for _ in piece)
        matrix = torch.frombuffer(rows, dtype=torch.float32).view(len(piece), -1)
        saved = io.BytesIO()
        torch.save(matrix, saved)
        yield {"type": "prompt_embeds", "data": base64.b64encode(saved.getvalue()).decode()}
