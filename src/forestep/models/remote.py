"""What every model behind HTTP shares. A provider says how a request is written and how a reply is read."""

import functools
import json
import re
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator

from forestep.core.errors import ContextOverflow, NativeToolsRefused, ServiceError
from forestep.core.model import Abilities, Model, NativeCall, Reply, ReplyForm, Request, ToolSpec, cut_at_stop
from forestep.core.options import parsed_if_text
from forestep.core.thinking import after_thinking
from forestep.core.usage import Usage
from forestep.models.connection import HttpConnection, ServiceDefaults
from forestep.models.failures import FailedGeneration, StatusError
from forestep.models.prices import Pricing
from forestep.models.streams import Accumulator

Json = dict[str, Any]
FinishReason = Literal["done", "length", "blocked", "malformed", "broken"]
Headers = Annotated[dict[str, str], BeforeValidator(parsed_if_text)]
ExtraBody = Annotated[Json, BeforeValidator(parsed_if_text)]
MALFORMED = (LookupError, TypeError, AttributeError, ValueError)
"""What reading JSON of an unexpected shape raises."""

_OPTIONAL_FIELDS = ("stop", "stop_sequences", "temperature", "seed", "max_completion_tokens", "stream_options")
_FORM_FIELDS = {"grammar", "structured_outputs", "format"}
_REASONING_FIELDS = ("reasoning", "reasoning_content", "thinking")
_BAD_REQUEST_STATUSES = (400, 404, 422, 500, 501)
"""What servers answer to a field or a route that they do not support."""
_CHARACTERS_PER_TOKEN = 4
_ABOUT_TOOLS = re.compile(r"\btools?\b|tool[_ -](choice|call|use)|function[_ ]call|--jinja", re.IGNORECASE)
_ABOUT_A_FORM = re.compile(r"grammar|schema|format|structured.output|sampler", re.IGNORECASE)
_ABOUT_STREAMING = re.compile(r"\bstream(ing)?\b", re.IGNORECASE)
_ABOUT_A_VALUE = re.compile(r"\bvalue\b|range|between|must be|should be|(less|greater) than|at (most|least)|too ", re.I)
_LOOPS_WHEN_GREEDY = re.compile(r"gemini-(?![12]\b)(\d|.*latest)", re.IGNORECASE)
"""The models that Google warns may repeat themselves at a temperature of 0: Gemini 3 and later."""
_UNSUPPORTED = re.compile(
    r"support|unrecogni[sz]ed|unknown|not (allowed|permitted|available|enabled)|requires?\b|cannot be used|disabled",
    re.IGNORECASE,
)
_FINISH_REASONS: dict[FinishReason, str] = {
    "done": r"^(stop|stop_sequence|end_turn|eos|eos_token|completed?|tool_calls?|tool_use|function_call|)$",
    "malformed": r"malformed|unexpected_tool_call",
    "blocked": r"content_filter|refusal|safety|recitation|prohibited|blocklist|spii|sensitive|guardrail",
    "broken": r"error|abort|cancel|failed|insufficient_system_resource",
}


@dataclass(frozen=True, slots=True)
class Completion:
    """A service's reply, before it is checked and priced."""

    text: str
    calls: tuple[NativeCall, ...]
    finish_reason: FinishReason
    raw: Json
    """Kept for replay: a chat message, or else the text under `content` and the provider's own list under `blocks`."""
    usage: Usage
    cache_writes: int = 0

    @property
    def has_reasoned(self) -> bool:
        return any(self.raw.get(field) for field in _REASONING_FIELDS)


class RemoteModel(Model):
    """A model behind HTTP. A field or a value that the server refuses once is left out of later requests."""

    service: ClassVar[ServiceDefaults]
    abilities = Abilities(native_tools=True)
    default_temperature = None
    _pricing: Pricing | None = None

    def __init__(
        self,
        model: str,
        base_url: str | None,
        api_key: str | None,
        timeout: float,
        headers: dict[str, str] | None = None,
        extra_body: Json | None = None,
        **settings: Any,
    ) -> None:
        self.name = f"{self.service.provider}:{model}"
        self.settings = settings | {"extra_body": extra_body}
        self._model = model
        self._connection = HttpConnection(self.service, self.name, base_url, api_key, timeout, headers or {})
        self.address = self._connection.address
        self._refused: set[str] = set()
        self._refused_values: set[tuple[str, str]] = set()
        self._can_stream = True
        self._is_reasoning_model = False

    @abstractmethod
    def _write_request(self, request: Request) -> tuple[str, Json]:
        """Return the path and the body of a request. Empty and refused fields are taken out afterwards."""

    @abstractmethod
    def _read_response(self, response: Json) -> Completion:
        """Parse a response. One of an unexpected shape may raise any of `MALFORMED`."""

    @abstractmethod
    def _accumulator(self, body: Json) -> Accumulator:
        """Return what puts together the streamed reply to a request with this body."""

    def _form_fields(self, form: ReplyForm) -> Json:
        """Return the request fields that hold the model to a form, if the server has any."""
        return {}

    def _holds_to_forms(self) -> bool:
        """Check whether to constrain replies to the request's form.

        Native calls need no form of ours, and one would leave a reasoning model no room to think.
        """
        return not self.abilities.native_tools and not self._is_reasoning_model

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
        if _LOOPS_WHEN_GREEDY.search(self._model) and request.temperature == 0 and not request.is_greedy_by_choice:
            request = replace(request, temperature=None)
        try:
            return await self._generate(_with_placeholders(request))
        except FailedGeneration as failure:
            completion = Completion(failure.written, (), "malformed", {"content": failure.written}, Usage())
            return Reply(failure.written, usage=self._usage(completion, request), fault=failure.fault)

    async def _generate(self, request: Request) -> Reply:
        return self._checked_reply(await self._send(request), request)

    async def _send(self, request: Request, **extra: Any) -> Any:
        """Send a request, and send it again for as long as each refusal shows how to adapt it."""
        async with self:
            while True:
                path, fields = self._write_request(request)
                if request.form and self._holds_to_forms():
                    fields |= self._form_fields(request.form)
                body = without_empty(_merged(fields, self.settings["extra_body"] or {}) | extra)
                if request.on_partial and self._can_stream:
                    body |= {"stream": True} | self._stream_fields(body)
                for name in self._refused:
                    body.pop(name, None)
                for name in _OPTIONAL_FIELDS:
                    if (name, str(body.get(name))) in self._refused_values:
                        del body[name]
                try:
                    if request.on_partial and body.get("stream"):
                        return await self._stream(path, body, request.on_partial)
                    return await self._connection.send(path, body)
                except StatusError as refusal:
                    is_explained = isinstance(refusal.error, ContextOverflow | FailedGeneration)
                    if is_explained or refusal.status not in _BAD_REQUEST_STATUSES or not self._adapt(refusal, body):
                        raise refusal.error from None

    def _stream_fields(self, body: Json) -> Json:
        """Return the fields that a streamed request needs besides `stream`."""
        return {}

    async def _stream(self, path: str, body: Json, on_partial: Callable[[Reply], object]) -> Any:
        """Stream a reply to `on_partial`, and return the whole response."""
        accumulator = self._accumulator(body)

        def add(event: Json) -> None:
            try:
                accumulator.add(event)
                so_far = self._read_response(accumulator.response)
            except MALFORMED:
                raise ServiceError(f"{self._connection.source} streamed an unknown event.", transient=True) from None
            on_partial(Reply(so_far.text, so_far.calls))

        whole = await self._connection.stream(path, body, add)
        if whole is not None:
            return whole
        if not accumulator.is_complete:
            raise ServiceError(f"The reply from {self._connection.source} broke off before its end.", transient=True)
        return accumulator.response

    def _adapt(self, refusal: StatusError, body: Json) -> bool:
        """Learn from a refusal how to write requests, and return whether this one is now worth sending again."""
        text = refusal.text
        unsupported = _UNSUPPORTED.search(text)
        blamed = {field for field in _OPTIONAL_FIELDS if field in body and _mentions(text, field)}
        if blamed and (unsupported or refusal.status in (400, 422)):
            if _ABOUT_A_VALUE.search(text) and "seed" not in blamed:  # No seed is ever sent twice.
                self._refused_values |= {(field, str(body[field])) for field in blamed}
            else:
                self._refused |= blamed
            return True
        forms = body.keys() & _FORM_FIELDS - (self.settings["extra_body"] or {}).keys()
        if forms and _ABOUT_A_FORM.search(text):
            self._refused |= forms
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

    def _checked_reply(self, response: Any, request: Request) -> Reply:
        """Turn a response into a reply that is priced and cut at its stop string."""
        try:
            completion = self._read_response(response)
        except MALFORMED:
            source = self._connection.source
            raise ServiceError(f"{source} sent a reply with no message in it.", transient=True) from None
        answer = after_thinking(completion.text)
        self._is_reasoning_model |= completion.has_reasoned or "</think>" in completion.text
        self._check_finish_reason(completion, request)
        # Only a stop string in the real reply counts, not one in the reasoning before it.
        text = completion.text.removesuffix(answer) + cut_at_stop(answer, request.stop)
        reached_stop = text != completion.text
        cut_off = completion.finish_reason != "done" and not reached_stop
        fault = "the tool call was malformed" if completion.finish_reason == "malformed" else ""
        return Reply(text, completion.calls, cut_off, self._usage(completion, request), completion.raw, fault=fault)

    def _check_finish_reason(self, completion: Completion, request: Request) -> None:
        """Raise if the service withheld, broke off or lost the reply. The model's own faults become rejected steps."""
        source = self._connection.source
        if completion.finish_reason == "blocked":
            raise ServiceError(f"{source} withheld its reply (content filter).", refused=True)
        if completion.finish_reason == "broken":
            raise ServiceError(f"The reply from {source} broke off before its end.", transient=True)
        if completion.text or completion.calls or completion.finish_reason != "done":
            return
        if request.stop and completion.has_reasoned and "stop" not in self._refused:
            self._refused.add("stop")  # The model drafted a stop string while it thought, and was ended there.
        elif completion.usage.tokens and request.purpose in ("policy", "user"):  # These ask again in other words.
            return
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
    """Check whether an error names a field. Some servers say `stop_sequences` for `stop`."""
    return bool(re.search(rf"\b{field}(\b|_seq)", text, re.IGNORECASE))


def _merged(fields: Json, more: Json) -> Json:
    """Add `more` to `fields`. A mapping in both, such as Ollama's `options`, keeps the entries of each."""
    merged = fields | more
    for name, value in more.items():
        if isinstance(value, dict) and isinstance(fields.get(name), dict):
            merged[name] = fields[name] | value
    return merged


def without_empty(fields: Json) -> Json:
    return {name: value for name, value in fields.items() if value not in (None, [])}


def token_count(counts: Any, *path: str) -> int:
    """Return the number at a path of keys, or 0 where the service leaves it out."""
    for name in path:
        counts = (counts or {}).get(name)
    return int(counts or 0)


def native_call(id: Any, name: Any, arguments: Any) -> NativeCall:
    """Build a call from a service's fields, whose arguments may be JSON text or an object."""
    if not isinstance(arguments, str):
        arguments = json.dumps(arguments or {}, ensure_ascii=False)
    return NativeCall(str(id or ""), str(name or "unnamed"), arguments)


def finish_reason_of(word: object) -> FinishReason:
    """Translate any service's word for why a reply ended. An unknown one counts as cut off, never as complete."""
    for reason, pattern in _FINISH_REASONS.items():
        if re.search(pattern, str(word or ""), re.IGNORECASE):
            return reason
    return "length"


def _with_placeholders(request: Request) -> Request:
    """Make past calls satisfy the schema that is sent with them. Models copy them, and some services enforce it."""
    tools = {tool.name: tool for tool in request.tools if tool.placeholders}
    if not tools:
        return request
    messages = []
    for message in request.messages:
        calls = tuple(_fill_in(call, tools[call.name]) if call.name in tools else call for call in message.calls)
        messages.append(message if calls == message.calls else replace(message, calls=calls))
    return replace(request, messages=tuple(messages))


@functools.lru_cache(maxsize=4096)  # Each request repeats the calls of the one before.
def _fill_in(call: NativeCall, tool: ToolSpec) -> NativeCall:
    given = json.loads(call.arguments)
    if tool.placeholders.keys() <= given.keys():
        return call
    arguments = {**tool.placeholders, **given}
    in_schema_order = {name: arguments[name] for name in tool.parameters["properties"] if name in arguments}
    return replace(call, arguments=json.dumps(in_schema_order | arguments, ensure_ascii=False))
