"""OpenAI, and every server that speaks its chat completions or its Responses API."""

import re
from dataclasses import dataclass
from typing import Literal

from forestep.core.errors import ServiceError
from forestep.core.model import Abilities, Reply, ReplyForm, Request
from forestep.models import gbnf, responses
from forestep.models.chat import ChatModel
from forestep.models.completion import MALFORMED, Completion, Json
from forestep.models.connection import Service
from forestep.models.failures import StatusError
from forestep.models.prices import Pricing, check_seller
from forestep.models.streams import Accumulator, ResponsesAccumulator

_NOT_IN_CHAT = re.compile(r"v1/responses|responses api|not supported.* in (the )?/?v1/chat/completions", re.IGNORECASE)
_AZURE_DEPLOYMENT = re.compile(r"(?<=/openai)/deployments/[^/]+$")


@dataclass(eq=False, repr=False, kw_only=True)
class OpenAIModel(ChatModel):
    """A model behind `/chat/completions` or `/responses`.

    Args:
        api: `auto` is chat, until the server says that a request needs the Responses API.
        prices: Whose prices apply behind a gateway, as an id in genai-prices. By default the base URL tells.
    """

    api: Literal["auto", "chat", "responses"] = "auto"
    prices: str | None = None

    service = Service("openai", "https://api.openai.com/v1", "OPENAI_BASE_URL", "OPENAI_API_KEY")
    abilities = Abilities(native_tools=True, forms=True, images=True, pdfs=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.prices:
            check_seller(self.prices)
        self._pricing = Pricing(self.model, self.prices, self._connection.url)
        self._api = self.api
        self._template_has_tools: bool | None = None
        self._is_llama_cpp = False

    async def _generate(self, request: Request) -> Reply:
        response = await self._send(request)
        reply = self._checked_reply(response, request)
        self._is_llama_cpp = "timings" in response
        if request.tools and not reply.calls and self._is_llama_cpp and await self._drops_tools():
            raise self._disable_native_tools(f"{self._connection.source} does not show tools to its model.")
        return reply

    def _form_fields(self, form: ReplyForm) -> Json:
        if self._is_llama_cpp and self._api != "responses":
            return {"grammar": gbnf.from_lark(form.grammar())}
        return {}

    async def _drops_tools(self) -> bool:
        """Ask a llama.cpp server if it silently leaves tools out, as it does when its chat template lacks them."""
        if self._template_has_tools is None:
            try:
                async with self:
                    properties = await self._connection.send(f"{self._connection.url.removesuffix('/v1')}/props")
                self._template_has_tools = bool(properties["chat_template_caps"]["supports_tools"])
            except (StatusError, ServiceError, *MALFORMED):
                self._template_has_tools = True
        return not self._template_has_tools

    def _write_request(self, request: Request) -> tuple[str, Json]:
        if self._api != "responses":
            return super()._write_request(request)
        base_url = _AZURE_DEPLOYMENT.sub("", self._connection.url)  # Azure has this route only above its deployments.
        return f"{base_url}/responses", responses.write(request, self.model, self.max_tokens, self.effort)

    def _accumulator(self, body: Json) -> Accumulator:
        return super()._accumulator(body) if "messages" in body else ResponsesAccumulator()

    def _read_response(self, response: Json, request: Request) -> Completion:
        if "choices" in response:
            return super()._read_response(response, request)
        return responses.read(response, request)

    def _changes_route(self, refusal: StatusError, body: Json) -> bool:
        self._is_llama_cpp |= "--jinja" in refusal.text
        if self.api != "auto":
            return False
        if "messages" in body and self._api != "chat" and _NOT_IN_CHAT.search(refusal.text):
            self._api = "responses"
            return True
        # A gateway may pass on the advice to use the Responses API, and yet have no route for it.
        if "messages" not in body and refusal.status in (404, 501):
            self._api = "chat"
            return True
        return False
