"""Gemini, through Google's endpoint for chat completions."""

from forestep.core.files import File
from forestep.core.model import Request
from forestep.models.chat import ChatModel
from forestep.models.completion import Json
from forestep.models.connection import Service
from forestep.models.prices import Pricing

_URL = "https://generativelanguage.googleapis.com/v1beta/openai"
_UNSIGNED = {"google": {"thought_signature": "skip_thought_signature_validator"}}
"""Google's stand-in for the signature of a call that Gemini did not make."""


class GeminiModel(ChatModel):
    """A model of the Gemini API. Each call's thought signature goes back with it."""

    service = Service("gemini", _URL, "GEMINI_BASE_URL", "GEMINI_API_KEY")

    def __post_init__(self) -> None:
        super().__post_init__()
        self._pricing = Pricing(self.model.removeprefix("models/"), "google")

    def _file_part(self, file: File) -> Json:
        return {"type": "image_url", "image_url": {"url": file.data_url}}  # It refuses `file`, and takes PDFs here.

    def _write_request(self, request: Request) -> tuple[str, Json]:
        path, body = super()._write_request(request)
        for message in body["messages"]:
            if calls := message.get("tool_calls"):
                calls[0].setdefault("extra_content", _UNSIGNED)  # Of calls made together, only the first is signed.
        return path, body
