"""What a service's HTTP error means."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

from forestep.core.errors import ContextOverflow, Halt, ServiceError
from forestep.core.text import scrub

_OVERFLOW = re.compile(
    r"context_length_exceeded|exceed_context_size|maximum context length|prompt is too long|exceeds? context limit"
    r"|input token count|exceeds the (available )?context",
    re.IGNORECASE,
)
_NUMBER = re.compile(r"\d+(\.\d+)?")
_LABELS = ("code", "type", "param", "loc")
_NOT_ABOUT_THE_REQUEST = (401, 402, 407, 408, 429)  # The key, the bill, a proxy, the network, the quota.
_HINTS = {401: "Check the API key.", 403: "Check the API key.", 404: "Check the model's name and the base URL."}


def error_text(body: Any) -> str:
    """The message in an error body of any usual shape, with its code and parameter, on one line."""
    if isinstance(body, list) and body:
        return error_text(body[0])
    if isinstance(body, dict):
        if inner := body.get("error") or body.get("detail"):
            return error_text(inner)
        if message := body.get("message") or body.get("msg"):
            labels = [str(body[key]) for key in _LABELS if isinstance(body.get(key), str | list)]
            body = f"{message} [{', '.join(labels)}]" if labels else message
    return " ".join(scrub(str(body or "no message")).split())[:400]


class Refusal(Exception):
    """An error status. A backend either adapts its request and sends it again, or raises `error`."""

    def __init__(self, source: str, status: int, body: Any, headers: Mapping[str, str]) -> None:
        self.status = status
        self.text = error_text(body)
        self.error = _as_error(source, status, self.text, headers, _retry_after(headers, body))
        super().__init__(str(self.error))


def _as_error(source: str, status: int, text: str, headers: Mapping[str, str], wait: float | None) -> Halt:
    message = f"{source} answered {status}: {text}"
    if status in _HINTS:
        message = f"{message.removesuffix('.')}. {_HINTS[status]}"
    if status == 413 or (status != 429 and _OVERFLOW.search(text)):
        return ContextOverflow(message)
    transient = _is_transient(status, text, headers)
    refused = 400 <= status < 500 and status not in _NOT_ABOUT_THE_REQUEST and not transient
    return ServiceError(
        message, transient=transient, retry_after=wait, rate_limited=status in (429, 529), refused=refused
    )


def _is_transient(status: int, text: str, headers: Mapping[str, str]) -> bool:
    should_retry = headers.get("x-should-retry")
    if should_retry in ("true", "false"):
        return should_retry == "true"
    if "insufficient_quota" in text:
        return False
    return status in (408, 409, 429) or status >= 500


def _retry_after(headers: Mapping[str, str], body: Any) -> float | None:
    """The seconds that the service asks us to wait, if it says."""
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
