"""What every request must pass, whatever its route."""

import asyncio
import hmac
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from opentelemetry import context, propagate
from starlette.datastructures import Headers
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from forestep.core.addresses import is_loopback
from forestep.core.errors import UsageError
from forestep.serving.completions import ApiError

TOKEN_VARIABLE = "FORESTEP_TOKEN"
APPROVER_TOKEN_VARIABLE = "FORESTEP_APPROVER_TOKEN"
SECONDS_FOR_BODY = 60

_HOST = r"(?P<name>[a-z0-9_.-]+|\[[0-9a-f:.]+\])(:(?P<port>[0-9]{1,5}))?"
_ADDRESS = re.compile(rf"((?P<scheme>[a-z][a-z0-9+.-]*)://)?{_HOST}/?")
_DEFAULT_PORTS = {"http": "80", "https": "443"}
_FOR_EITHER_TOKEN = re.compile(r"(GET|HEAD) /v1/pauses/[^/]+/?|DELETE /v1/sessions/.+")


@dataclass(frozen=True)
class Access:
    """Where the server listens, who may use it, and how much they may ask of it."""

    host: str = "127.0.0.1"
    token: str | None = field(default=None, repr=False)
    max_body: int = 1_000_000
    max_runs: int = 256
    max_files: int = 30_000_000
    """How many bytes a chat may have beyond `max_body`, for the base64 of its images and PDFs."""
    approver_token: str | None = field(default=None, repr=False)
    allowed_origins: frozenset[str] = frozenset()
    """The sites whose pages may call the server, as `parse_origin` returns them."""
    allowed_hosts: frozenset[str] = frozenset()
    """The names, besides loopback's, that a server on loopback answers to, as `parse_host` returns them."""


def parse_origin(text: str) -> str:
    """Return a value of `--allow-origin` as a browser sends it: in lower case, with no slash and no default port."""
    address = _ADDRESS.fullmatch(text.strip().lower())
    if not address or not address["scheme"]:
        raise UsageError(
            f"--allow-origin takes one site in ASCII, with its scheme and with no path or wildcard, such as "
            f"https://chat.example.com or http://localhost:3000, not {text!r}. Repeat it for more sites."
        )
    scheme, name, port = address.group("scheme", "name", "port")
    if port in (None, _DEFAULT_PORTS.get(scheme)):
        return f"{scheme}://{name}"
    return f"{scheme}://{name}:{port}"


def parse_host(text: str) -> str:
    """Return the name in a value of `--allow-host`. It is allowed with any port."""
    address = _ADDRESS.fullmatch(text.strip().lower())
    if not address:
        raise UsageError(
            f"--allow-host takes one name or address in ASCII, with no path or wildcard, such as "
            f"host.docker.internal or [fd00::1], not {text!r}. Repeat it for more names."
        )
    return address["name"].strip("[]")


def with_cors(app: ASGIApp, access: Access) -> ASGIApp:
    """Let the pages of the allowed origins call an app. This wraps the whole app, so that they can read its 500s too.

    Any header is allowed, since OpenAI's and MCP's clients each send a changing set of their own.
    """
    cors = CORSMiddleware(
        app,
        access.allowed_origins,
        allow_methods=["GET", "POST", "DELETE"],
        allow_headers=["*"],
        expose_headers=["*"],
        allow_private_network=True,
    )

    async def by_origin(scope: Scope, receive: Receive, send: Send) -> None:
        is_allowed = scope["type"] == "http" and Headers(scope=scope).get("origin") in access.allowed_origins
        await (cors if is_allowed else app)(scope, receive, send)  # The guard tells the others which flag they lack.

    return by_origin


class Guard:
    """ASGI middleware that answers `/health`, and checks every other request's source, token and body.

    Routes learn from `request.state.is_approver` whether the caller may decide pauses.
    """

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app = app
        self._access = access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        if scope["method"] in ("GET", "HEAD") and scope["path"] in ("/health", "/health/"):
            await JSONResponse({"status": "ok"})(scope, receive, send)
            return
        request = Request(scope, receive)
        try:
            self._check_source(request.headers)
            self._check_token(request)
            unread = [{"type": "http.request", "body": await self._read_body(request)}]
        except ApiError as error:
            await error.response(scope, receive, send)
            return
        except ClientDisconnect:
            return

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        callers_trace = context.attach(propagate.extract(request.headers))
        try:
            await self._app(scope, receive_again, send)
        finally:
            context.detach(callers_trace)

    def _check_source(self, headers: Headers) -> None:
        """Refuse other sites' pages. One can point its own name at loopback, so there the Host is checked too."""
        host = headers.get("host", "").lower()
        address = re.fullmatch(_HOST, host)
        name = address["name"].strip("[]") if address else ""
        if is_loopback(self._access.host) and not is_loopback(name) and name not in self._access.allowed_hosts:
            message = "This server only answers to localhost, and to the names that it is given with --allow-host."
            raise ApiError(403, "foreign_host", message)
        origin = headers.get("origin")
        if origin not in (None, f"http://{host}", f"https://{host}", *self._access.allowed_origins):
            message = "This server takes requests only from the pages of sites that it is given with --allow-origin."
            raise ApiError(403, "foreign_origin", message)

    def _check_token(self, request: Request) -> None:
        """Refuse a request that lacks its route's token, and note whether it comes from the approver."""
        access = self._access
        is_client = not access.token or _bears(request, access.token)
        is_approver = _bears(request, access.approver_token) or not (access.token or access.approver_token)
        request.state.is_approver = is_approver
        path = request.scope["path"]  # Decoded, as the router sees it. `request.url` would parse it a second time.
        if _FOR_EITHER_TOKEN.fullmatch(f"{request.method} {path}"):
            is_allowed, needed = is_client or is_approver, TOKEN_VARIABLE
        elif path.startswith("/v1/pauses"):  # Not an exact match, since the router's is not: it allows a last newline.
            is_allowed, needed = is_approver, APPROVER_TOKEN_VARIABLE
        else:
            is_allowed, needed = is_client, TOKEN_VARIABLE
        if is_allowed:
            return
        if is_approver or _bears(request, access.token):
            raise ApiError(403, "wrong_token", f"This route takes another token: the one in the server's {needed}.")
        message = f"Send the token in the server's {needed}, as Authorization: Bearer TOKEN."
        raise ApiError(401, "invalid_api_key", message)

    async def _read_body(self, request: Request) -> bytes:
        """Read the body, and count it as it arrives, since a request need not declare its length."""
        is_chat = request.scope["path"] == "/v1/chat/completions"
        most = self._access.max_body + (self._access.max_files if is_chat else 0)
        if int(request.headers.get("content-length", 0)) > most:
            raise too_large(most)
        body = bytearray()
        try:
            async with asyncio.timeout(SECONDS_FOR_BODY):
                async for piece in request.stream():
                    body += piece
                    if len(body) > most:
                        raise too_large(most)
        except TimeoutError:
            raise ApiError(408, "request_timeout", f"The body took over {SECONDS_FOR_BODY} s to arrive.") from None
        return bytes(body)


def too_large(most: int, counted: str = "in all") -> ApiError:
    return ApiError(413, "request_too_large", f"The body is over the limit of {most:,} bytes, {counted}.")


def _bears(request: Request, token: str | None) -> bool:
    """Return whether a request was sent with this token."""
    scheme, _, given = request.headers.get("authorization", "").partition(" ")
    if not token or scheme.lower() != "bearer":
        return False
    return hmac.compare_digest(given.strip().encode("latin-1"), token.encode())


class Slots:
    """Counts the runs in progress, and refuses one past the limit. A queue would hide that the server is too small."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._taken = 0

    @property
    def is_full(self) -> bool:
        return self._taken >= self._most

    @contextmanager
    def take(self) -> Iterator[None]:
        if self.is_full:
            raise ApiError(429, "too_many_runs", f"The limit of {self._most} runs at once is reached. Try again soon.")
        self._taken += 1
        try:
            yield
        finally:
            self._taken -= 1
