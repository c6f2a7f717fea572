"""What every model behind HTTP shares. A provider says how a request is written and how a reply is read."""

import json
import re
from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal, Self

from forestep.answers.thinking import after_thinking
from forestep.core.errors import ContextOverflow, NativeToolsRefused, ServiceError
from forestep.core.model import Abilities, Model, NativeCall, Reply, Request, cut_at_stop
from forestep.core.usage import Usage
from forestep.models.connection import Connection, Service
from forestep.models.failures import Refusal
from forestep.models.prices import Tariff

Json = dict[str, Any]
Ending = Literal["done", "length", "blocked"]
MALFORMED = (LookupError, TypeError, AttributeError, ValueError)
"""What reading JSON of an unexpected shape raises."""

_OPTIONAL = ("stop", "stop_sequences", "temperature", "seed", "max_completion_tokens")
_REASONING = ("reasoning", "reasoning_content", "thinking")
_ABOUT_TOOLS = re.compile(r"\btools?\b|tool[_ -](choice|call|use)|function[_ ]call|--jinja", re.IGNORECASE)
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
    """What the server refuses once is left out from then on."""

    service: ClassVar[Service]
    abilities = Abilities(native_tools=True)
    _tariff: Tariff | None = None

    def __init__(self, model: str, base_url: str | None, api_key: str | None, timeout: float, **settings: Any) -> None:
        self.name = f"{self.service.provider}:{model}"
        self.settings = settings
        self._model = model
        self._connection = Connection(self.service, self.name, base_url, api_key, timeout)
        self._refused: set[str] = set()

    @abstractmethod
    def _write(self, request: Request) -> tuple[str, Json]:
        """The path and the body. Empty and refused fields are taken out afterwards."""

    @abstractmethod
    def _read(self, response: Json) -> Completion:
        """May raise any of `MALFORMED`."""

    async def __aenter__(self) -> Self:
        self._connection.open()
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self._connection.close()

    def price(self, usage: Usage) -> float | None:
        return self._tariff.dollars(usage) if self._tariff else None

    async def generate(self, request: Request) -> Reply:
        return self._reply(await self._ask(request), request)

    async def _ask(self, request: Request, **extra: Any) -> Any:
        async with self:
            while True:
                path, fields = self._write(request)
                body = {name: value for name, value in present(fields | extra).items() if name not in self._refused}
                try:
                    return await self._connection.send(path, body)
                except Refusal as refusal:
                    about_form = refusal.status in (400, 404, 422, 500, 501)
                    if not about_form or isinstance(refusal.meaning, ContextOverflow) or not self._learn(refusal, body):
                        raise refusal.meaning from None

    def _learn(self, refusal: Refusal, body: Json) -> bool:
        """Change how requests are written, and say whether this one is now worth sending again."""
        text = refusal.text
        unsupported = _UNSUPPORTED.search(text)
        named = {field for field in _OPTIONAL if field in body and re.search(rf"\b{field}(\b|_seq)", text, re.I)}
        if named and (unsupported or refusal.status in (400, 422)):
            self._refused |= named
            return True
        if "tools" in body and unsupported and _ABOUT_TOOLS.search(text):
            raise self._without_tools(str(refusal)) from None
        return False

    def _without_tools(self, reason: str) -> NativeToolsRefused:
        self.abilities = replace(self.abilities, native_tools=False)
        return NativeToolsRefused(reason)

    def _reply(self, response: Any, request: Request) -> Reply:
        source = self._connection.source
        try:
            read = self._read(response)
        except MALFORMED:
            raise ServiceError(f"{source} sent a reply with no message in it.", transient=True) from None
        if not read.text and not read.calls and read.ending != "length":
            if read.ending == "blocked":
                raise ServiceError(f"{source} withheld its reply (content filter).")
            if request.stop and any(map(read.raw.get, _REASONING)):
                self._refused.add("stop")  # The model drafted a stop string while it thought, and was ended there.
            raise ServiceError(f"{source} sent an empty reply.", transient=True)
        usage = read.usage
        if not usage.tokens:  # Without a count, a token limit would never bite.
            usage = Usage(1, len(request.text) // 4, len(json.dumps(read.raw)) // 4)
        if self._tariff:
            usage = replace(usage, dollars=self._tariff.dollars(usage, read.cache_writes))
        # Only a stop string in the real reply counts, not one in the reasoning before it.
        said = after_thinking(read.text)
        kept = read.text.removesuffix(said) + cut_at_stop(said, request.stop)
        return Reply(kept, read.calls, read.ending != "done" and kept == read.text, usage, read.raw)


def present(fields: Json) -> Json:
    return {name: value for name, value in fields.items() if value not in (None, [])}


def count(counts: Any, *path: str) -> int:
    """A number of tokens, or 0 where the service leaves it out."""
    for name in path:
        counts = (counts or {}).get(name)
    return int(counts or 0)


def native_call(id: Any, name: Any, arguments: Any) -> NativeCall:
    written = arguments if isinstance(arguments, str) else json.dumps(arguments or {}, ensure_ascii=False)
    return NativeCall(str(id or ""), str(name or "unnamed"), written)
