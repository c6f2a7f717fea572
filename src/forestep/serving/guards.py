"""What every request must pass, whatever its route."""

import hmac
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from urllib.parse import urlsplit

from opentelemetry import context, propagate
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from forestep.core.addresses import is_loopback
from forestep.serving.completions import ApiError


@dataclass(frozen=True)
class Access:
    """Where the server listens, who may use it, and how much they may ask of it."""

    host: str = "127.0.0.1"
    token: str | None = None
    max_body: int = 1_000_000
    max_runs: int = 256


class Guard:
    """ASGI middleware that checks each request's source, token and size.

    A web page can reach a loopback port, so there the Host must be loopback too.
    """

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app = app
        self._access = access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        headers = Headers(scope=scope)
        try:
            self._check_source(headers)
            self._check_token(headers)
            unread = await self._read_body(headers, receive)
        except ApiError as error:
            await error.response(scope, receive, send)
            return

        async def receive_again() -> Message:
            return unread.pop(0) if unread else await receive()

        callers_trace = context.attach(propagate.extract(headers))
        try:
            await self._app(scope, receive_again, send)
        finally:
            context.detach(callers_trace)

    def _check_source(self, headers: Headers) -> None:
        host = headers.get("host", "")
        if is_loopback(self._access.host) and not is_loopback(_name_in(host)):
            raise ApiError(403, "foreign_host", "This server only answers to localhost. Let a proxy set that Host.")
        if headers.get("origin") not in (None, f"http://{host}", f"https://{host}"):
            raise ApiError(403, "foreign_origin", "This server takes no requests from the pages of other sites.")

    def _check_token(self, headers: Headers) -> None:
        if self._access.token is None:
            return
        scheme, _, given = headers.get("authorization", "").partition(" ")
        is_right = hmac.compare_digest(given.strip().encode("latin-1"), self._access.token.encode())
        if scheme.lower() != "bearer" or not is_right:
            raise ApiError(401, "invalid_api_key", "Send the server's token, as Authorization: Bearer TOKEN.")

    async def _read_body(self, headers: Headers, receive: Receive) -> list[Message]:
        """Read the body, and count it as it arrives, since a request need not declare its length."""
        too_large = ApiError(
            413, "request_too_large", f"The body is over the limit of {self._access.max_body:,} bytes."
        )
        if int(headers.get("content-length", 0)) > self._access.max_body:
            raise too_large
        messages = []
        size = 0
        while True:
            messages.append(await receive())
            size += len(messages[-1].get("body", b""))
            if size > self._access.max_body:
                raise too_large
            if not messages[-1].get("more_body"):
                return messages


class Slots:
    """Counts the runs in progress, and refuses one past the limit. A queue would hide that the server is too small."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._taken = 0

    @contextmanager
    def take(self) -> Iterator[None]:
        if self._taken >= self._most:
            raise ApiError(429, "too_many_runs", f"The limit of {self._most} runs at once is reached. Try again soon.")
        self._taken += 1
        try:
            yield
        finally:
            self._taken -= 1


def _name_in(host: str) -> str:
    """Return the name or address in a Host header, or nothing if the header holds more than that and a port."""
    try:
        address = urlsplit(f"//{host}")
    except ValueError:
        return ""
    if address.netloc != host or "@" in host:
        return ""
    return address.hostname or ""
