"""OpenAI's chat completions, and every server that speaks them."""

import asyncio
import json
import os
import re
from collections import Counter
from dataclasses import replace
from typing import Any, Self
from urllib.parse import urlsplit

import openai
from pydantic import PositiveFloat, PositiveInt

from forestep.core.errors import ContextOverflow, NativeToolsRefused, ServiceError, UsageError, explain
from forestep.core.model import Abilities, Message, Model, NativeCall, Reply, Request, cut_at_stop
from forestep.core.text import keep_secret, scrub
from forestep.core.usage import Usage
from forestep.models.failures import error_text, failure

_OFFICIAL = "https://api.openai.com/v1"
_OPTIONAL = ("stop", "temperature", "seed", "max_completion_tokens")
_ABOUT_TOOLS = re.compile(r"\btools?\b|tool[_ -](choice|call|use)|function[_ ]call|--jinja", re.IGNORECASE)
_REFUSAL = re.compile(
    r"support|unrecogni[sz]ed|unknown|not (allowed|permitted|available|enabled)|requires?\b|cannot be used|disabled",
    re.IGNORECASE,
)


class OpenAIModel(Model):
    """A model behind `/chat/completions`. What the server refuses once is left out from then on.

    Args:
        base_url: By default `OPENAI_BASE_URL`, or else OpenAI.
        api_key: By default `OPENAI_API_KEY`. Only OpenAI itself insists on one.
        timeout: Seconds to wait for one reply.
        max_tokens: The longest reply. By default the server decides.
    """

    def __init__(
        self,
        model: str,
        *,
        base_url: str | None = None,
        api_key: str | None = None,
        timeout: PositiveFloat = 300,
        max_tokens: PositiveInt | None = None,
    ) -> None:
        self.name = f"openai:{model}"
        self.abilities = Abilities(native_tools=True)
        self.settings = {"max_tokens": max_tokens}
        self._model = model
        self._base_url = base_url or os.environ.get("OPENAI_BASE_URL") or _OFFICIAL
        self._key = (api_key or os.environ.get("OPENAI_API_KEY", "")).strip()
        self._timeout = timeout
        self._max_tokens = max_tokens
        self._refused: set[str] = set()
        self._template_has_tools: bool | None = None
        self._clients: dict[asyncio.AbstractEventLoop, openai.AsyncOpenAI] = {}
        self._users: Counter[asyncio.AbstractEventLoop] = Counter()
        self._source = f"{self.name} at {_host(self._base_url)}"
        if not self._key and self._base_url == _OFFICIAL:
            raise UsageError(f"{self.name} needs a key. Set OPENAI_API_KEY, or OPENAI_BASE_URL for another server.")
        if not (self._key.isascii() and self._key.isprintable()):
            raise UsageError("The API key holds a character that no key has. Copy it again.")
        keep_secret(self._key)

    async def __aenter__(self) -> Self:
        # Connections belong to an event loop: the runs on one loop share them, and the last to leave closes them.
        loop = asyncio.get_running_loop()
        if loop not in self._clients:
            self._clients[loop] = openai.AsyncOpenAI(
                api_key=self._key or "none",
                base_url=self._base_url,
                timeout=openai.Timeout(self._timeout, connect=min(self._timeout, 10)),
                max_retries=0,
                http_client=openai.DefaultAioHttpClient(),
            )
        self._users[loop] += 1
        return self

    async def __aexit__(self, *exception: object) -> None:
        loop = asyncio.get_running_loop()
        self._users[loop] -= 1
        if not self._users[loop]:
            del self._users[loop]
            await self._clients.pop(loop).close()

    async def generate(self, request: Request) -> Reply:
        async with self:
            while True:
                body = self._body(request)
                try:
                    response = await self._post(body)
                except openai.APIStatusError as error:
                    self._learn_from(error, body)
                    continue
                reply = self._reply(response, request)
                if request.tools and not reply.calls and "timings" in response and await self._drops_tools():
                    self.abilities = replace(self.abilities, native_tools=False)
                    raise NativeToolsRefused(f"{self._source} does not show tools to its model.")
                return reply

    async def _drops_tools(self) -> bool:
        """llama.cpp, known by its `timings`, silently leaves tools out when the chat template has no place for them."""
        if self._template_has_tools is None:
            address = f"{self._base_url.rstrip('/').removesuffix('/v1')}/props"
            try:
                properties = json.loads(await self._clients[asyncio.get_running_loop()].get(address, cast_to=bytes))
                self._template_has_tools = bool(properties["chat_template_caps"]["supports_tools"])
            except (openai.OpenAIError, ValueError, LookupError, TypeError):
                self._template_has_tools = True
        return not self._template_has_tools

    async def _post(self, body: dict[str, Any]) -> Any:
        client = self._clients[asyncio.get_running_loop()]
        try:
            # `post` skips the SDK's typed conversion of every message, which costs most of a call's CPU time.
            async with asyncio.timeout(self._timeout):
                return json.loads(await client.post("/chat/completions", cast_to=bytes, body=body))
        except openai.APIStatusError:
            raise
        except (openai.APITimeoutError, TimeoutError) as error:
            problem = f"could not be reached, or gave no reply within {self._timeout:g} seconds"
            raise ServiceError(f"{self._source} {problem}.", transient=True) from error
        except ValueError as error:
            raise ServiceError(f"{self._source} sent something that is not JSON.", transient=True) from error
        except Exception as error:  # A connection that drops inside the body surfaces as the transport's own error.
            cause = scrub(explain(error.__cause__ or error))
            raise ServiceError(f"The connection to {self._source} failed ({cause}).", transient=True) from error

    def _learn_from(self, error: openai.APIStatusError, body: dict[str, Any]) -> None:
        """Note the optional fields that an error names, or raise what it means."""
        text = error_text(error.body)
        meaning = failure(self._source, error.status_code, text, error.response.headers)
        if error.status_code not in (400, 404, 422, 500, 501) or isinstance(meaning, ContextOverflow):
            raise meaning from None
        refusal = _REFUSAL.search(text)
        named = {field for field in _OPTIONAL if field in body and re.search(rf"\b{field}(\b|_seq)", text, re.I)}
        if named and (refusal or error.status_code in (400, 422)):
            self._refused |= named
        elif "tools" in body and refusal and _ABOUT_TOOLS.search(text):
            self.abilities = replace(self.abilities, native_tools=False)
            raise NativeToolsRefused(str(meaning)) from None
        else:
            raise meaning from None

    def _body(self, request: Request) -> dict[str, Any]:
        cap = "max_tokens" if "max_completion_tokens" in self._refused else "max_completion_tokens"
        fields = {
            "model": self._model,
            "messages": [_message(message) for message in request.messages],
            "tools": [
                {
                    "type": "function",
                    "function": {"name": tool.name, "description": tool.description, "parameters": tool.parameters},
                }
                for tool in request.tools
            ],
            "stop": list(request.stop[:4]),
            "temperature": request.temperature,
            "seed": request.seed,
            cap: self._max_tokens,
        }
        return {name: value for name, value in fields.items() if value not in (None, []) and name not in self._refused}

    def _reply(self, body: Any, request: Request) -> Reply:
        if isinstance(body, dict) and body.get("error"):  # Some gateways report a failure with status 200.
            code = body["error"].get("code") if isinstance(body["error"], dict) else None
            raise failure(self._source, code if isinstance(code, int) else 502, error_text(body), {})
        try:
            choice = body["choices"][0]
            message = choice["message"]
            text = _text(message.get("content") or message.get("refusal"))
            calls = tuple(map(_native_call, message.get("tool_calls") or ()))
            usage = _usage(body.get("usage") or {})
        except (LookupError, TypeError, AttributeError, ValueError):
            raise ServiceError(f"{self._source} sent a reply with no message in it.", transient=True) from None
        if not usage.tokens:  # Without a count, a token limit would never bite.
            usage = Usage(1, len(request.text) // 4, len(json.dumps(message)) // 4)
        finish = choice.get("finish_reason")
        if not text and not calls and finish != "length":
            blocked = finish == "content_filter"
            problem = "withheld its reply (content filter)" if blocked else "sent an empty reply"
            raise ServiceError(f"{self._source} {problem}.", transient=not blocked)
        # A reasoning model may draft a stop string while it thinks; only one in its real reply counts.
        thinking, closed, said = text.rpartition("</think>")
        kept = thinking + closed + cut_at_stop(said, request.stop)
        return Reply(kept, calls, finish in ("length", "content_filter") and kept == text, usage, message)


def _host(url: str) -> str:
    try:
        address = urlsplit(url)
        if address.scheme in ("http", "https") and address.hostname:
            keep_secret(address.password or "")
            return f"{address.hostname}:{address.port}" if address.port else address.hostname
    except ValueError:
        pass
    raise UsageError("The base URL (OPENAI_BASE_URL) must look like http://localhost:8080/v1.")


def _message(message: Message) -> dict[str, Any]:
    if message.role == "tool":
        return {"role": "tool", "tool_call_id": message.call_id, "content": message.content}
    if not message.calls:
        return {"role": message.role, "content": message.content}
    # The provider's own fields, such as thought signatures, go back as they came. The arguments are ours: always
    # valid JSON, and without the predictions that the policy no longer shows.
    raw = {name: value for name, value in (message.raw or {}).items() if value not in (None, [])}
    originals = raw.get("tool_calls") or [{}] * len(message.calls)
    calls = [
        original | {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
        for call, original in zip(message.calls, originals, strict=True)
    ]
    return {"content": message.content or None} | raw | {"role": "assistant", "tool_calls": calls}


def _text(content: Any) -> str:
    return "".join(part.get("text", "") for part in content) if isinstance(content, list) else str(content or "")


def _native_call(call: dict[str, Any]) -> NativeCall:
    arguments = call["function"].get("arguments") or ""
    written = arguments if isinstance(arguments, str) else json.dumps(arguments)
    return NativeCall(str(call.get("id") or ""), str(call["function"].get("name") or "unnamed"), written)


def _usage(usage: dict[str, Any]) -> Usage:
    cached = (usage.get("prompt_tokens_details") or {}).get("cached_tokens")
    return Usage(1, int(usage.get("prompt_tokens") or 0), int(usage.get("completion_tokens") or 0), int(cached or 0))
