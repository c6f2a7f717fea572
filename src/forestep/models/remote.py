"""What every model behind HTTP shares. A provider says how a request is written and how a reply is read."""

import functools
import json
import re
from abc import abstractmethod
from dataclasses import KW_ONLY, dataclass, fields, replace
from typing import Annotated, Any, ClassVar, Self

from pydantic import BeforeValidator, PositiveFloat, PositiveInt

from forestep.core import tracing
from forestep.core.errors import ContextOverflow, FilesRefused, NativeToolsRefused, ServiceError
from forestep.core.model import Abilities, Model, NativeCall, Reply, ReplyForm, Request, ToolSpec, cut_at_stop
from forestep.core.options import parsed_if_text
from forestep.core.thinking import after_thinking
from forestep.core.usage import Usage
from forestep.models.completion import MALFORMED, Completion, Json, without_empty
from forestep.models.connection import Connection, Service
from forestep.models.failures import FailedGeneration, StatusError
from forestep.models.prices import Pricing
from forestep.models.refusals import STREAMING, Refusals, blamed_by, blames_files, blames_tools, fit_body, fit_request
from forestep.models.streams import Accumulator

_NOT_SETTINGS = ("model", "base_url", "api_key", "timeout", "headers", "prices", "weights")
"""The options that do not change a model's replies."""
_BAD_REQUEST_STATUSES = (400, 404, 415, 422, 500, 501)
"""What servers answer to a field or a route that they do not support."""
_CHARACTERS_PER_TOKEN = 4
_LOOPS_WHEN_GREEDY = re.compile(r"gemini-(?![12]\b)(\d|.*latest)", re.IGNORECASE)
"""The models that Google warns may repeat themselves at a temperature of 0: Gemini 3 and later."""
_STALE_REASONING = re.compile(
    r"signature\W+in\W+thinking|thinking\W+blocks .*cannot be modified|invalid_encrypted_content"
)
"""Reasoning is signed with the prompt before it or with an account, and is refused once that has changed."""


@dataclass(eq=False, repr=False)
class RemoteModel(Model):
    """A model behind HTTP. What its server refuses once is left out of later requests.

    Args:
        base_url, api_key: By default those in the variables that its `service` names.
        timeout: Seconds to wait for a reply, or for the next piece of a streamed one.
        headers, extra_body: Added to every request.
        max_tokens: The longest reply, thinking included. By default the server decides.
    """

    model: str
    _: KW_ONLY
    base_url: str | None = None
    api_key: str | None = None
    timeout: PositiveFloat = 600
    headers: Annotated[dict[str, str], BeforeValidator(parsed_if_text)] | None = None
    extra_body: Annotated[Json, BeforeValidator(parsed_if_text)] | None = None
    max_tokens: PositiveInt | None = None

    service: ClassVar[Service]
    abilities = Abilities(native_tools=True, images=True, pdfs=True)
    default_temperature = None

    def __post_init__(self) -> None:
        self.name = f"{self.service.provider}:{self.model}"
        self.settings = {each.name: getattr(self, each.name) for each in fields(self) if each.name not in _NOT_SETTINGS}
        self._connection = Connection(
            self.service, self.name, self.base_url, self.api_key, self.timeout, self.headers or {}
        )
        self.address = self._connection.address
        self._pricing = Pricing(self.model)
        self._refusals: Refusals = set()
        self._is_reasoning_model = False

    @abstractmethod
    def _write_request(self, request: Request) -> tuple[str, Json]:
        """Return the path and the body of a request. Empty and refused fields are taken out afterwards."""

    @abstractmethod
    def _read_response(self, response: Json, request: Request) -> Completion:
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
        self.context_window = self.context_window or self._pricing.context_window()
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self._connection.close()

    def price(self, usage: Usage) -> float | None:
        return self._pricing.dollars(usage)

    async def generate(self, request: Request) -> Reply:
        if _LOOPS_WHEN_GREEDY.search(self.model) and request.temperature == 0 and not request.is_greedy_by_choice:
            request = replace(request, temperature=None)
        try:
            return await self._generate(with_placeholders(request))
        except FailedGeneration as failure:
            completion = Completion(failure.written, (), "malformed", {"content": failure.written}, Usage())
            return Reply(failure.written, usage=self._usage(completion, request), fault=failure.fault)
        except ServiceError as error:
            unsigned = tuple(message.unsigned for message in request.messages)
            if unsigned == request.messages or not _STALE_REASONING.search(str(error)):
                raise
            return await self.generate(replace(request, messages=unsigned))

    async def _generate(self, request: Request) -> Reply:
        return self._checked_reply(await self._send(request), request)

    async def _send(self, request: Request, **extra: Any) -> Any:
        """Send a request, and again for as long as each refusal shows how to adapt it. What worked is remembered."""
        refusals = set(self._refusals)
        async with self:
            while True:
                request = fit_request(request, refusals)
                path, body = self._write_request(request)
                if request.form and self._holds_to_forms():
                    body |= self._form_fields(request.form)
                body = without_empty(_merged(body, self.extra_body or {}) | extra)
                if request.on_partial and STREAMING not in refusals:
                    body |= {"stream": True} | self._stream_fields(body)
                body = fit_body(body, refusals)
                tracing.note_sent(body | body.get("options", {}))
                streams = request.on_partial and body.get("stream")
                try:
                    response = await (
                        self._stream(path, body, request) if streams else self._connection.send(path, body)
                    )
                except StatusError as refusal:
                    self._adapt(refusal, request, body, refusals)
                else:
                    self._refusals |= refusals
                    return response

    def _stream_fields(self, body: Json) -> Json:
        """Return the fields that a streamed request needs besides `stream`."""
        return {}

    async def _stream(self, path: str, body: Json, request: Request) -> Any:
        """Stream a reply to the request's `on_partial`, and return the whole response."""
        accumulator = self._accumulator(body)

        def add(event: Json) -> None:
            try:
                accumulator.add(event)
                so_far = self._read_response(accumulator.response, request)
            except MALFORMED:
                raise ServiceError(f"{self._connection.source} streamed an unknown event.", transient=True) from None
            assert request.on_partial
            request.on_partial(Reply(so_far.text, so_far.calls))

        whole = await self._connection.stream(path, body, add)
        if whole is not None:
            return whole
        if not accumulator.is_complete:
            raise ServiceError(f"The reply from {self._connection.source} broke off before its end.", transient=True)
        return accumulator.response

    def _adapt(self, refusal: StatusError, request: Request, body: Json, refusals: Refusals) -> None:
        """Add what a refusal blames to `refusals`, or raise if this request is not worth sending again."""
        is_explained = isinstance(refusal.error, ContextOverflow | FailedGeneration)
        if is_explained or refusal.status not in _BAD_REQUEST_STATUSES:
            raise refusal.error from None
        if self._changes_route(refusal, body):
            return
        if blames_files(refusal, request):
            raise FilesRefused(str(refusal), refused=True) from None
        if blamed := blamed_by(refusal, request, body, self.extra_body or {}) - refusals:
            refusals |= blamed
        elif "tools" in body and blames_tools(refusal):
            raise self._disable_native_tools(str(refusal)) from None
        else:
            raise refusal.error from None

    def _changes_route(self, refusal: StatusError, body: Json) -> bool:
        """Move to another of the service's APIs if a refusal calls for that, and return whether it did."""
        return False

    def _disable_native_tools(self, reason: str) -> NativeToolsRefused:
        self.abilities = replace(self.abilities, native_tools=False)
        return NativeToolsRefused(reason)

    def _checked_reply(self, response: Any, request: Request) -> Reply:
        """Turn a response into a reply that is priced and cut at its stop string."""
        try:
            completion = self._read_response(response, request)
        except MALFORMED:
            source = self._connection.source
            raise ServiceError(f"{source} sent a reply with no message in it.", transient=True) from None
        tracing.note_received(response.get("id"), response.get("model"))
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
        if request.stop and completion.has_reasoned and "stop" not in self._refusals:
            self._refusals.add("stop")  # The model drafted a stop string while it thought, and was ended there.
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
        return replace(usage, dollars=self._pricing.dollars(usage, completion.cache_writes))


def _merged(fields: Json, more: Json) -> Json:
    """Add `more` to `fields`. A mapping in both, such as Ollama's `options`, keeps the entries of each."""
    merged = fields | more
    for name, value in more.items():
        if isinstance(value, dict) and isinstance(fields.get(name), dict):
            merged[name] = fields[name] | value
    return merged


def with_placeholders(request: Request) -> Request:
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
