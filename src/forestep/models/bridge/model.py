"""A model that Pydantic AI speaks to. It writes and reads the service's format, and we judge the outcome."""

from dataclasses import dataclass, field
from typing import Annotated, ClassVar

from pydantic import BeforeValidator
from pydantic_ai import UserError, models
from pydantic_ai.settings import ThinkingEffort

from forestep.core.errors import UsageError
from forestep.core.model import Abilities, Request
from forestep.core.options import parsed_if_text
from forestep.core.text import scrub
from forestep.models.bridge.connection import BridgedConnection, Client
from forestep.models.bridge.messages import read_response, write_messages
from forestep.models.completion import Completion, Json
from forestep.models.connection import Service
from forestep.models.prices import Pricing
from forestep.models.remote import RemoteModel
from forestep.models.streams import Accumulator


@dataclass(eq=False, repr=False, kw_only=True)
class BridgedModel(RemoteModel):
    """Any model that Pydantic AI knows, by its name there. The library finds the key and the address.

    Args:
        effort: How hard the model thinks.
        model_settings: More of Pydantic AI's `ModelSettings`, such as `top_p` or `bedrock_guardrail_config`.
    """

    base_url: str | None = field(default=None, init=False)
    api_key: str | None = field(default=None, init=False)
    extra_body: Json | None = field(default=None, init=False)
    effort: ThinkingEffort | None = None
    model_settings: Annotated[Json, BeforeValidator(parsed_if_text)] | None = None

    service = Service("pydantic-ai", "https://HOST", "base_url", "", needs_key=False)
    seller: ClassVar[str | None] = None
    """Its id in the price list. Without one, the seller is known by its URL."""
    login_errors: ClassVar[tuple[type[Exception], ...]] = ()

    def __post_init__(self) -> None:
        if "extra_headers" in (self.model_settings or {}):
            raise UsageError("Give extra_headers as the option headers, whose secrets are never stored.")
        super().__post_init__()
        model = self._checked_client().model  # It has sent nothing, so there is nothing to close.
        self._connection = BridgedConnection(
            self._checked_client,
            self.login_errors,
            service=self.service,
            name=self.name,
            url=model.base_url,
            key=None,
            timeout=self.timeout,
            headers=self.headers or {},
        )
        self.address = self._connection.address
        self._pricing = Pricing(model.model_name, self.seller, self._connection.url)
        self.abilities = Abilities(
            native_tools=model.profile.get("supports_tools", True),
            images=model.profile.get("supports_image_input", True),
            pdfs=model.profile.get("supports_document_input", True),
        )

    def _connect(self) -> Client:
        """Make the client for one event loop."""
        return Client(models.infer_model(self.model))

    def _checked_client(self) -> Client:
        setup_errors: tuple[type[Exception], ...] = (UserError, ImportError, ValueError, *self.login_errors)
        try:
            return self._connect()
        except setup_errors as error:
            raise UsageError(f"Cannot use {self.name}: {scrub(str(error))}") from None

    def __getstate__(self) -> Json:
        """Leave out a cloud's `_login`, so that each process finds its own credentials."""
        return {name: value for name, value in vars(self).items() if name != "_login"}

    def _write_request(self, request: Request) -> tuple[str, Json]:
        tools = [
            {"name": tool.name, "description": tool.description, "parameters_json_schema": tool.parameters}
            for tool in request.tools
        ]
        body = {
            "history": write_messages(request.messages),
            "tools": tools,
            "stop": [stop for stop in request.stop if stop.strip()][:4],
            "temperature": request.temperature,
            "seed": request.seed,
            "max_tokens": self.max_tokens,
            "thinking": self.effort,
            "cache": True,
        }
        return "", body | (self.model_settings or {})

    def _read_response(self, response: Json, request: Request) -> Completion:
        return read_response(response["response"])

    def _accumulator(self, body: Json) -> Accumulator:
        return _Latest()


class _Latest(Accumulator):
    """Keeps the last event, since each is the whole response so far."""

    def add(self, event: Json) -> None:
        self.response = event
