"""Ollama's own API. Its endpoint for chat completions would silently drop the start of a long conversation."""

import json
import os
import re
from dataclasses import dataclass, replace
from typing import Literal

from pydantic import PositiveInt

from forestep.core.errors import FilesRefused
from forestep.core.model import Abilities, Message, Reply, ReplyForm, Request
from forestep.core.usage import Usage
from forestep.models.chat import read_calls, write_tools
from forestep.models.completion import (
    MALFORMED,
    Completion,
    Json,
    finish_reason_of,
    text_of,
    token_count,
    without_empty,
)
from forestep.models.connection import Service
from forestep.models.failures import StatusError
from forestep.models.remote import RemoteModel
from forestep.models.streams import Accumulator, OllamaAccumulator


@dataclass(eq=False, repr=False, kw_only=True)
class OllamaModel(RemoteModel):
    """A model behind `/api/chat`.

    Args:
        context: The context window in tokens. By default the server decides, and may choose as few as 4,096.
        thinking: Whether, or how hard, a reasoning model thinks.
    """

    context: PositiveInt | None = None
    thinking: Literal["low", "medium", "high"] | bool | None = None

    service = Service("ollama", "http://localhost:11434", "OLLAMA_HOST", "OLLAMA_API_KEY", needs_key=False)
    abilities = Abilities(native_tools=True, forms=True, images=True)

    def __post_init__(self) -> None:
        self.base_url = _url(self.base_url or os.environ.get(self.service.url_variable, ""))
        super().__post_init__()
        self.context_window = self.context
        self._shown: Json | None = None

    def _write_request(self, request: Request) -> tuple[str, Json]:
        tool_names = {call.id: call.name for message in request.messages for call in message.calls}
        options = {
            "stop": list(request.stop),
            "temperature": request.temperature,
            "seed": request.seed,
            "num_predict": self.max_tokens,
            "num_ctx": self.context,
        }
        return "/api/chat", {
            "model": self.model,
            "messages": [_message(message, tool_names) for message in request.messages],
            "tools": write_tools(request),
            "options": without_empty(options),
            "think": self.thinking,
            "stream": False,
            "truncate": False,
            "shift": False,
        }

    def _form_fields(self, form: ReplyForm) -> Json:
        return {"format": form.schema()}

    async def _generate(self, request: Request) -> Reply:
        if any(message.files for message in request.messages) and not await self._has_vision():
            raise FilesRefused(f"{self._connection.source} has no vision.", refused=True)
        if not request.form or not self._holds_to_forms():
            return await super()._generate(request)
        reply = await super()._generate(replace(request, on_partial=None))  # Pieces of JSON are no use to a reader.
        try:
            return replace(reply, text=request.form.as_text(json.loads(reply.text)))
        except MALFORMED:  # It was cut off, or the server ignored the schema.
            return reply

    async def _has_vision(self) -> bool:
        """Ask the server, since it silently leaves out the images for a model that cannot see."""
        if self._shown is None:
            try:
                async with self:
                    self._shown = await self._connection.send("/api/show", {"model": self.model})
            except StatusError as refusal:
                raise refusal.error from None
        return "vision" in self._shown.get("capabilities", ["vision"])  # An old server does not say.

    def _accumulator(self, body: Json) -> Accumulator:
        return OllamaAccumulator()

    def _read_response(self, response: Json, request: Request) -> Completion:
        message = response["message"]
        reason = "broken" if response.get("done") is False else finish_reason_of(response.get("done_reason"))
        usage = Usage(
            calls=1,
            input_tokens=token_count(response, "prompt_eval_count"),
            output_tokens=token_count(response, "eval_count"),
        )
        return Completion(str(message.get("content") or ""), read_calls(message), reason, message, usage)


def _url(address: str) -> str:
    """Complete an address as Ollama's own commands do: one without a scheme may also lack its host or its port."""
    address = address.strip().rstrip("/").removesuffix("/v1")
    if not address or "://" in address:
        return address
    host_and_port, slash, path = address.partition("/")
    if host_and_port.startswith(":"):
        host_and_port = f"localhost{host_and_port}"
    if not re.search(r":\d+$", host_and_port):
        host_and_port += ":11434"
    return f"http://{host_and_port}{slash}{path}"


def _message(message: Message, tool_names: dict[str, str]) -> Json:
    raw = message.raw or {}
    calls = []
    for call in message.calls:
        calls.append({"id": call.id, "function": {"name": call.name, "arguments": json.loads(call.arguments)}})
    written = {
        "role": message.role,
        "content": text_of(raw.get("content")) or message.content,
        "images": [file.base64 for file in message.files],
        "thinking": raw.get("thinking"),
        "tool_calls": calls,
        "tool_call_id": message.call_id,
        "tool_name": tool_names.get(message.call_id or ""),
    }
    return without_empty(written)
