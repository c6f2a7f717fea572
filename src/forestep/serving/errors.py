"""Errors in OpenAI's shape."""

from typing import Any

from starlette.responses import JSONResponse

from forestep.core.result import Result
from forestep.core.text import scrub

_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}
_STATUSES = {"service_error": 502, "error": 500, "interrupted": 500, "context_overflow": 400}
_NO_ANSWER = 422


class ApiError(Exception):
    def __init__(self, status: int, code: str, message: str, param: str | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.code = code
        self.param = param

    @classmethod
    def of(cls, result: Result[Any]) -> "ApiError":
        """For a run that neither answered nor paused."""
        code = "context_length_exceeded" if result.status == "context_overflow" else result.status
        return cls(_STATUSES.get(result.status, _NO_ANSWER), code, result.error or "The agent gave no answer.")

    @property
    def body(self) -> dict[str, Any]:
        kind = _TYPES.get(self.status, "invalid_request_error" if self.status < 500 else "server_error")
        return {"error": {"message": scrub(str(self)), "type": kind, "param": self.param, "code": self.code}}

    @property
    def response(self) -> JSONResponse:
        """Clients retry many errors by themselves. A run may have written, so only a 429 invites that."""
        headers = {"retry-after": "1"} if self.status == 429 else {"x-should-retry": "false"}
        if self.status == 401:
            headers["www-authenticate"] = "Bearer"
        return JSONResponse(self.body, self.status, headers)
