"""What every model behind HTTP shares. A provider says how a request is written and how a reply is read."""

import json
import re
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal, Self

from forestep.answers.thinking import after_thinking
from forestep.core.errors import ContextOverflow, NativeToolsRefused, ServiceError
from forestep.core.model import Abilities, Model, NativeCall, Reply, Request, cut_at_stop
from forestep.core.usage import Usage
from forestep.models.connection import Connection, Service
from forestep.models.failures import Refusal
from forestep.models.prices import Pricing
from forestep.models.streams import Assembly

Json = dict[str, Any]
Ending = Literal["done", "length", "blocked"]
MALFORMED = (LookupError, TypeError, AttributeError, ValueError)
"""What reading JSON of an unexpected shape raises."""

_OPTIONAL_FIELDS = ("stop", "stop_sequences", "temperature", "seed", "max_completion_tokens", "stream_options")
_REASONING_FIELDS = ("reasoning", "reasoning_content", "thinking")
_BAD_REQUEST_STATUSES = (400, 404, 422, 500, 501)
"""What servers answer to a field or a route that they do not support."""
_CHARACTERS_PER_TOKEN = 4
_ABOUT_TOOLS = re.compile(r"\btools?\b|tool[_ -](choice|call|use)|function[_ ]call|--jinja", re.IGNORECASE)
_ABOUT_STREAMING = re.compile(r"\bstream(ing)?\b", re.IGNORECASE)
_UNSUPPORTED = re.compile(
    r"support|unrecogni[sz]ed|unknown|not (allowed|permitted|available|enabled)|requires?\b|cannot be used|disabled",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Completion:
    """A service's reply, before it is checked and priced."""

    text: str
    calls: tuple[NativeCall, ...]
    ending: Ending
    raw: Json
    """Kept for replay: a chat message, or else the text under `content` and the provider's own list under `blocks`."""
    usage: Usage
    cache_writes: int = 0


class RemoteModel(Model):
    """A model behind HTTP. A field that the server refuses once is left out of later requests."""

    service: ClassVar[Service]
    abilities = Abilities(native_tools=True)
    default_temperature = None
    _pricing: Pricing | None = None

    def __init__(self, model: str, base_url: str | None, api_key: str | None, timeout: float, **settings: Any) -> None:
        self.name = f"{self.service.provider}:{model}"
        self.settings = settings
        self._model = model
        self._connection = Connection(self.service, self.name, base_url, api_key, timeout)
        self.address = self._connection.address
        self._refused: set[str] = set()
        self._can_stream = True

    @abstractmethod
    def _write(self, request: Request) -> tuple[str, Json]:
        """The path and the body. Empty and refused fields are taken out afterwards."""

    @abstractmethod
    def _read(self, response: Json) -> Completion:
        """Parse a response. One of an unexpected shape may raise any of `MALFORMED`."""

    @abstractmethod
    def _assembly(self, body: Json) -> Assembly:
        """What puts the streamed reply to this request together."""

    async def __aenter__(self) -> Self:
        self._connection.open()
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self._connection.close()

    def price(self, usage: Usage) -> float | None:
        if self._pricing is None:
            return None
        return self._pricing.dollars(usage)

    async def generate(self, request: Request) -> Reply:
        return self._reply(await self._ask(request), request)

    async def _ask(self, request: Request, **extra: Any) -> Any:
        """Send a request, and send it again for as long as each refusal shows how to adapt it."""
        async with self:
            while True:
                path, fields = self._write(request)
                body = without_empty(fields | extra)
                if request.on_partial and self._can_stream:
                    body |= {"stream": True} | self._stream_fields(body)
                for name in self._refused:
                    body.pop(name, None)
                try:
                    if request.on_partial and body.get("stream"):
                        return await self._stream(path, body, request.on_partial)
                    return await self._connection.send(path, body)
                except Refusal as refusal:
                    if refusal.status not in _BAD_REQUEST_STATUSES or isinstance(refusal.error, ContextOverflow):
                        raise refusal.error from None
                    if not self._adapt(refusal, body):
                        raise refusal.error from None

    def _stream_fields(self, body: Json) -> Json:
        return {}

    async def _stream(self, path: str, body: Json, on_partial: Callable[[Reply], object]) -> Any:
        assembly = self._assembly(body)

        def add(event: Json) -> None:
            try:
                assembly.add(event)
                so_far = self._read(assembly.response)
            except MALFORMED:
                raise ServiceError(f"{self._connection.source} streamed an unknown event.", transient=True) from None
            on_partial(Reply(so_far.text, so_far.calls))

        whole = await self._connection.stream(path, body, add)
        if whole is not None:
            return whole
        if not assembly.is_complete:
            raise ServiceError(f"The reply from {self._connection.source} broke off before its end.", transient=True)
        return assembly.response

    def _adapt(self, refusal: Refusal, body: Json) -> bool:
        """Change how requests are written, and say whether this one is now worth sending again."""
        text = refusal.text
        unsupported = _UNSUPPORTED.search(text)
        blamed = {field for field in _OPTIONAL_FIELDS if field in body and _mentions(text, field)}
        if blamed and (unsupported or refusal.status in (400, 422)):
            self._refused |= blamed
            return True
        if body.get("stream") and _ABOUT_STREAMING.search(text):
            self._can_stream = False
            return True
        if "tools" in body and unsupported and _ABOUT_TOOLS.search(text):
            raise self._disable_native_tools(str(refusal)) from None
        return False

    def _disable_native_tools(self, reason: str) -> NativeToolsRefused:
        self.abilities = replace(self.abilities, native_tools=False)
        return NativeToolsRefused(reason)

    def _reply(self, response: Any, request: Request) -> Reply:
        try:
            completion = self._read(response)
        except MALFORMED:
            source = self._connection.source
            raise ServiceError(f"{source} sent a reply with no message in it.", transient=True) from None
        self._check_not_empty(completion, request)
        # Only a stop string in the real reply counts, not one in the reasoning before it.
        answer = after_thinking(completion.text)
        text = completion.text.removesuffix(answer) + cut_at_stop(answer, request.stop)
        reached_stop = text != completion.text
        cut_off = completion.ending != "done" and not reached_stop
        return Reply(text, completion.calls, cut_off, self._usage(completion, request), completion.raw)

    def _check_not_empty(self, completion: Completion, request: Request) -> None:
        if completion.text or completion.calls or completion.ending == "length":
            return
        source = self._connection.source
        if completion.ending == "blocked":
            raise ServiceError(f"{source} withheld its reply (content filter).")
        if request.stop and any(completion.raw.get(field) for field in _REASONING_FIELDS):
            self._refused.add("stop")  # The model drafted a stop string while it thought, and was ended there.
        raise ServiceError(f"{source} sent an empty reply.", transient=True)

    def _usage(self, completion: Completion, request: Request) -> Usage:
        usage = completion.usage
        if not usage.tokens:  # Without an estimate, a token limit would never be reached.
            usage = Usage(
                calls=1,
                input_tokens=len(request.text) // _CHARACTERS_PER_TOKEN,
                output_tokens=len(json.dumps(completion.raw)) // _CHARACTERS_PER_TOKEN,
            )
        if self._pricing:
            usage = replace(usage, dollars=self._pricing.dollars(usage, completion.cache_writes))
        return usage


def _mentions(text: str, field: str) -> bool:
    """Whether an error names a field. Some servers say `stop_sequences` for `stop`."""
    return bool(re.search(rf"\b{field}(\b|_seq)", text, re.IGNORECASE))


def without_empty(fields: Json) -> Json:
    return {name: value for name, value in fields.items() if value not in (None, [])}


def token_count(counts: Any, *path: str) -> int:
    """The number at a path of keys, or 0 where the service leaves it out."""
    for name in path:
        counts = (counts or {}).get(name)
    return int(counts or 0)


def native_call(id: Any, name: Any, arguments: Any) -> NativeCall:
    if not isinstance(arguments, str):
        arguments = json.dumps(arguments or {}, ensure_ascii=False)
    return NativeCall(str(id or ""), str(name or "unnamed"), arguments)
