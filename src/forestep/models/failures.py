"""What a service's error means."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

from pydantic_core import from_json

from forestep.core.errors import ContextOverflow, Halt, ServiceError
from forestep.core.text import scrub

_OVERFLOW = re.compile(
    r"context_length_exceeded|exceed_context_size|maximum (context|prompt) length|(prompt|input) is too long"
    r"|input token count|exceed(s|ed)? (the )?(available |model's |model |maximum )?(context|token limit)"
    r"|(greater|longer) than the (model's )?(maximum )?(context|model) length|context length of only"
    r"|`inputs` (tokens \+|must have less)|reduce the length of the messages|too large for model with",
    re.IGNORECASE,
)
_OVER_ANY_MINUTE = re.compile(r"request too large", re.IGNORECASE)
"""With 429: this one request is more than the tokens allowed in a minute, so waiting cannot help."""
_FAILED_GENERATION = re.compile(
    r"tool_use_failed|output_parse_failed|failed_generation|(error parsing|failed to parse) tool.call"
    r"|failed to parse input at pos|malformed.function.call",
    re.IGNORECASE,
)
_STATUS_BY_NAME = {
    r"rate_limit|too_many_requests|insufficient_quota": 429,
    r"overloaded": 529,
    r"authentication|invalid_api_key": 401,
    r"billing": 402,
    r"permission": 403,
    r"not_found": 404,
    r"request_too_large": 413,
    r"invalid|unsupported|image|policy|content_filter|mismatch": 400,
}
_NUMBER = re.compile(r"\d+(\.\d+)?")
_LABELS = ("code", "type", "param", "loc")
_NOT_ABOUT_THE_REQUEST = (401, 402, 407, 408, 429)  # The key, the bill, a proxy, the network, the quota.
_ABOUT_THE_ACCOUNT = re.compile(
    r"credit balance|quota|billing|api.key|expired.?token|unrecognized.?client|access.?denied|permission"
    r"|model_not_found|not_found_error|resource.?not.?found|decommissioned",
    re.IGNORECASE,
)
_HINTS = {
    401: "Check the API key or login.",
    403: "Check the API key or login.",
    404: "Check the model's name and the base URL.",
}


def error_text(body: Any) -> str:
    """Return the message in an error body of any usual shape, with its code and parameter, on one line."""
    error = _innermost(body)
    labels = []
    if isinstance(error, dict) and (message := error.get("message") or error.get("msg")):
        labels = [str(error[key]) for key in _LABELS if isinstance(error.get(key), str | list)]
        error = message
    text = " ".join(scrub(str(error or "no message")).split())[:400]
    return f"{text} [{scrub(', '.join(labels))[:200]}]" if labels else text


def _innermost(body: Any) -> Any:
    """Unwrap an error from any lists and envelopes. OpenRouter's own message says only that its provider failed."""
    match body:
        case [first, *_]:
            return _innermost(first)
        case {"error": inner} | {"detail": inner} if inner:
            return _innermost(inner)
        case {"metadata": {"raw": raw}} if raw:
            with suppress(ValueError, TypeError):
                raw = from_json(raw)
            return _innermost(raw)
    return body


class FailedGeneration(ServiceError):
    """The model wrote something, usually a call, that the service could not parse. Asking the same again is useless."""

    def __init__(self, message: str, fault: str, body: Any) -> None:
        super().__init__(message)
        self.fault = fault
        error = _innermost(body)
        self.written = str(error.get("failed_generation") or "") if isinstance(error, dict) else ""


class StatusError(Exception):
    """An error that a service reported. A backend either adapts its request and sends it again, or raises `error`."""

    def __init__(self, source: str, status: int, body: Any, headers: Mapping[str, str]) -> None:
        self.status = status = _status_named_in(body) if status == 200 else status
        self.text = error_text(body)
        self.error = _as_error(source, status, self.text, headers, _retry_after(headers, body))
        if _FAILED_GENERATION.search(self.text):
            self.error = FailedGeneration(str(self.error), self.text, body)
        super().__init__(str(self.error))


def unless_failed(source: str, response: Any) -> Any:
    """Return a response or an event, unless it reports a failure, as gateways and streams do with status 200."""
    match response:
        case {"type": "response.failed", "response": failed}:
            raise StatusError(source, 200, failed.get("error") or "the response failed", {})
        case {"type": "error"} | {"object": "error"}:
            raise StatusError(source, 200, response, {})
        case {"error": error} if error:
            raise StatusError(source, 200, error, {})
    return response


def _status_named_in(body: Any) -> int:
    """Return the status that an error would have had before the reply began, or else Bad Gateway."""
    error = (body.get("error") or body) if isinstance(body, dict) else None
    if not isinstance(error, dict):
        return 502
    for label in (str(error.get(key)) for key in ("status_code", "code", "type")):
        if re.fullmatch(r"[45]\d\d", label):
            return int(label)
        for names, status in _STATUS_BY_NAME.items():
            if re.search(names, label):
                return status
    return 502


def _as_error(source: str, status: int, text: str, headers: Mapping[str, str], wait: float | None) -> Halt:
    message = f"{source} answered {status}: {text}"
    if status in _HINTS:
        message = f"{message.removesuffix('.')}. {_HINTS[status]}"
    if status == 413 or (_OVER_ANY_MINUTE if status == 429 else _OVERFLOW).search(text):
        return ContextOverflow(message)
    transient = _is_transient(status, text, headers)
    is_about_the_request = status not in _NOT_ABOUT_THE_REQUEST and not _ABOUT_THE_ACCOUNT.search(text)
    refused = 400 <= status < 500 and is_about_the_request and not transient
    return ServiceError(
        message, transient=transient, retry_after=wait, rate_limited=status in (429, 529), refused=refused
    )


def _is_transient(status: int, text: str, headers: Mapping[str, str]) -> bool:
    should_retry = headers.get("x-should-retry")
    if should_retry in ("true", "false"):
        return should_retry == "true"
    if "insufficient_quota" in text or "content_filter" in text:
        return False
    return status in (408, 409, 429) or status >= 500


def _retry_after(headers: Mapping[str, str], body: Any) -> float | None:
    """Return the seconds that the service asks us to wait, if it says."""
    if delay := re.search(r"'retryDelay': '(\d+(\.\d+)?)s'", str(body)):  # Google names the wait in the body.
        return float(delay[1])
    milliseconds = headers.get("retry-after-ms", "").strip()
    if _NUMBER.fullmatch(milliseconds):
        return float(milliseconds) * 0.001
    seconds_or_date = headers.get("retry-after", "").strip()
    if _NUMBER.fullmatch(seconds_or_date):
        return float(seconds_or_date)
    try:
        wait = parsedate_to_datetime(seconds_or_date) - datetime.now(UTC)
    except (TypeError, ValueError):
        return None
    return max(0.0, wait.total_seconds())
