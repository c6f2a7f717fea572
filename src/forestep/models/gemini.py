"""Gemini, through Google's endpoint for chat completions."""

from pydantic import PositiveFloat, PositiveInt

from forestep.core.model import Request
from forestep.models.chat import ChatModel
from forestep.models.connection import TIMEOUT, ServiceDefaults
from forestep.models.prices import Pricing
from forestep.models.remote import ExtraBody, Headers, Json

_URL = "https://generativelanguage.googleapis.com/v1beta/openai"
_UNSIGNED = {"google": {"thought_signature": "skip_thought_signature_validator"}}
"""Google's stand-in for the signature of a call that Gemini did not make."""


class GeminiModel(ChatModel):
    """A model of the Gemini API. Each call's thought signature goes back with it.

    Args:
        base_url: By default `GEMINI_BASE_URL`, or else Google.
        api_key: By default `GEMINI_API_KEY`.
        timeout: Seconds to wait for one reply.
        headers, extra_body: Added to every request.
        max_tokens: The longest reply, thinking included. By default the service decides.
        effort: How hard the model thinks, in the service's own words.
    """

    service = ServiceDefaults("gemini", _URL, "GEMINI_BASE_URL", "GEMINI_API_KEY")

    def __init__(
        self,
        model: str,
        *,
        base_url: str | None = None,
        api_key: str | None = None,
        timeout: PositiveFloat = TIMEOUT,
        headers: Headers | None = None,
        extra_body: ExtraBody | None = None,
        max_tokens: PositiveInt | None = None,
        effort: str | None = None,
    ) -> None:
        super().__init__(model, base_url, api_key, timeout, headers, extra_body, max_tokens=max_tokens, effort=effort)
        self._pricing = Pricing(model.removeprefix("models/"), "google")

    def _write_request(self, request: Request) -> tuple[str, Json]:
        path, body = super()._write_request(request)
        for message in body["messages"]:
            if calls := message.get("tool_calls"):
                calls[0].setdefault("extra_content", _UNSIGNED)  # Of calls made together, only the first is signed.
        return path, body
