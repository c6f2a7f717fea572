"""JSON over HTTP to one service, with every way of failing turned into an error that says whether to try again."""

import asyncio
import base64
import functools
import importlib
import json
import os
import ssl
from collections import Counter
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass
from typing import Any, Literal
from urllib.parse import parse_qsl, unquote, urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp
from pydantic_core import to_json

from forestep.core.addresses import skips_proxy
from forestep.core.errors import ForestepError, ServiceError, UsageError, explain
from forestep.core.secrets import is_secret_name, keep_secret
from forestep.core.text import scrub
from forestep.models.failures import StatusError

TIMEOUT = 600
"""As in the services' own SDKs, since a model may reason for minutes."""


@dataclass(frozen=True)
class ServiceDefaults:
    """Where a provider is found, unless the user says otherwise."""

    provider: str
    url: str
    url_variable: str
    key_variable: str
    needs_key: bool = True
    """Whether the provider's own URL needs a key. A server at another URL may not."""
    sdk: Literal["openai", "anthropic"] = "openai"


class HttpConnection:
    """A service's address, credentials and HTTP clients.

    There is one client per event loop. The runs on a loop share it, and the last to leave closes it.
    """

    def __init__(
        self,
        service: ServiceDefaults,
        name: str,
        url: str | None,
        key: str | None,
        timeout: float,
        headers: dict[str, str],
    ) -> None:
        base, _, query = (url or os.environ.get(service.url_variable) or service.url).partition("?")
        self.source = f"{name} at {_host(base, service)}"
        address = urlsplit(base)
        login, _, host = address.netloc.rpartition("@")
        self.url = address._replace(netloc=host).geturl().rstrip("/")
        self._login = f"{unquote(address.username or '')}:{unquote(address.password or '')}" if login else ""
        self._password = address.password or ""
        if proxy := _proxy_for(self.url):
            self.source += f" (through the proxy {urlsplit(proxy).netloc.rpartition('@')[2]})"
        self.address = _host(self.url, service) + urlsplit(self.url).path
        self._service = service
        self._query = dict(parse_qsl(query))
        self._key = (key or os.environ.get(service.key_variable, "")).strip()
        self._headers = dict(headers)
        if self._key and "api-version" in self._query:  # Azure's deployments take their key there.
            self._headers.setdefault("api-key", self._key)
        self._timeout = timeout
        if service.needs_key and not self._key and not headers and self.url == service.url:
            way_out = f"Set {service.key_variable}, or {service.url_variable} for another server."
            raise UsageError(f"{name} needs a key. {way_out}")
        if not (self._key.isascii() and self._key.isprintable()):
            raise UsageError("The API key holds a character that no key has. Copy it again.")
        if not all(text.isascii() and text.isprintable() for text in [*headers, *headers.values()]):
            raise UsageError("A header may hold only printable ASCII.")
        self._set_up_process()

    def _set_up_process(self) -> None:
        """Set up the state that cannot be pickled, and so is made again in each process."""
        self._clients: dict[asyncio.AbstractEventLoop, aiohttp.ClientSession] = {}
        self._users: Counter[asyncio.AbstractEventLoop] = Counter()
        keep_secret(self._key)
        keep_secret(self._password)
        keep_secret(unquote(self._password))
        for name, value in (self._headers | self._query).items():
            if is_secret_name(name, value):
                keep_secret(value.rpartition(" ")[2])  # The token of "Bearer TOKEN".

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("_all_headers", "_clients", "_users")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._set_up_process()

    def open(self) -> None:
        loop = asyncio.get_running_loop()
        if loop not in self._clients:
            self._clients[loop] = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(limit=1000, keepalive_timeout=5, ssl=_certificates()),
                headers=self._all_headers,
                timeout=aiohttp.ClientTimeout(sock_connect=min(self._timeout, 10)),
                proxy=_proxy_for(self.url) or None,
            )
        self._users[loop] += 1

    @functools.cached_property
    def _all_headers(self) -> dict[str, str]:
        """The headers of every request, as the service's SDK would write them.

        The SDK does not send the requests, since that took a third of a step's CPU time.
        """
        sdk = importlib.import_module(self._service.sdk)
        unused = sdk.DefaultAsyncHttpxClient(verify=_certificates(), trust_env=False)
        client = sdk.AsyncClient(api_key=self._key or "none", default_headers=self._headers, http_client=unused)
        headers = client.auth_headers | client.default_headers
        if self._service.provider != self._service.sdk:
            # This is not the SDK's own service, so what it read of the user's OpenAI account must not go along.
            headers = client.auth_headers | {"Content-Type": "application/json"} | self._headers
        named = {name.lower(): value for name, value in headers.items() if isinstance(value, str)}
        if self._login:
            named["authorization"] = f"Basic {base64.b64encode(self._login.encode()).decode()}"
        return named

    async def close(self) -> None:
        loop = asyncio.get_running_loop()
        self._users[loop] -= 1
        if not self._users[loop]:
            del self._users[loop]
            await self._clients.pop(loop).close()

    async def send(self, path: str, body: dict[str, Any] | None = None) -> Any:
        """POST a body, or GET without one. Raise `StatusError` for an error status, and else `ServiceError`."""
        async with self._response(path, body) as response:
            return self._checked(json.loads(await response.read()))

    async def stream(self, path: str, body: dict[str, Any], on_event: Callable[[Any], None]) -> Any:
        """POST a body, and pass on each event of the reply. If the server does not stream, return its whole reply."""
        async with self._response(path, body) as response:
            if "event-stream" not in response.content_type and "ndjson" not in response.content_type:
                return self._checked(json.loads(await response.read()))
            async with aclosing(_events(response.content.iter_any())) as events:
                async for event in events:
                    on_event(self._checked(event))
        return None

    @asynccontextmanager
    async def _response(self, path: str, body: dict[str, Any] | None) -> AsyncIterator[aiohttp.ClientResponse]:
        """Open a request, and translate its failures. `path` follows the base URL, unless it is a whole URL."""
        client = self._clients[asyncio.get_running_loop()]
        method, data = ("POST", to_json(body)) if body else ("GET", None)
        url = self.url + path if path.startswith("/") else path
        deadline = asyncio.timeout(self._timeout)
        try:
            async with deadline, client.request(method, url, params=self._query, data=data) as response:
                if not response.ok:
                    error_body = _error_body(await response.read())
                    raise StatusError(self.source, response.status, error_body, response.headers)
                yield response
        except (StatusError, ForestepError):
            raise
        except TimeoutError as error:
            problem = f"could not be reached, or gave no reply within {self._timeout:g} seconds"
            was_sent = deadline.expired()  # Connecting is given up far sooner.
            raise ServiceError(f"{self.source} {problem}.", transient=True, timed_out=was_sent) from error
        except (json.JSONDecodeError, UnicodeDecodeError) as error:
            raise ServiceError(f"{self.source} sent something that is not JSON.", transient=True) from error
        except Exception as error:
            cause = scrub(explain(error.__cause__ or error))
            raise ServiceError(f"The connection to {self.source} failed ({cause}).", transient=True) from error

    def _checked(self, response: Any) -> Any:
        """Return a response or an event, unless it reports a failure.

        Some gateways do that with status 200, and so must any service once it has begun to stream.
        """
        if not isinstance(response, dict):
            return response
        failure = response.get("error")
        if response.get("type") == "response.failed":
            failure = response["response"].get("error") or "the response failed"
        elif response.get("type") == "error":
            failure = failure or response
        if failure:
            raise StatusError(self.source, _status_of(failure), {"error": failure}, {})
        return response


async def _events(chunks: AsyncIterator[bytes]) -> AsyncGenerator[Any]:
    """Yield the JSON of each server-sent event or line. Lines are split as bytes, since JSON may hold U+2028."""
    unfinished = b""
    async for chunk in chunks:
        *lines, unfinished = (unfinished + chunk).split(b"\n")
        for line in lines:
            data = line.removeprefix(b"data:").strip()
            if data.startswith(b"{"):
                yield json.loads(data)


def _error_body(content: bytes) -> Any:
    try:
        return json.loads(content)
    except ValueError:
        return content.decode(errors="replace").strip()


def _status_of(error: Any) -> int:
    """Return the HTTP status that an error body names, or else Bad Gateway."""
    if isinstance(error, dict) and isinstance(error.get("code"), int):
        return int(error["code"])
    return 502


@functools.cache
def _certificates() -> ssl.SSLContext:
    """Load the trusted certificates once, since that takes as long as ten steps and each run opens a client."""
    import httpx2

    return httpx2.create_ssl_context()


def _proxy_for(url: str) -> str:
    """Return the proxy that the environment names for a URL, or an empty string."""
    address = urlsplit(url)
    proxies = getproxies()
    proxy = proxies.get(address.scheme) or proxies.get("all")
    if not proxy or skips_proxy(address.hostname or "") or proxy_bypass(address.hostname or ""):
        return ""
    return proxy if "://" in proxy else f"http://{proxy}"


def _host(url: str, service: ServiceDefaults) -> str:
    """Return a base URL's host and port, or refuse a URL that is not HTTP."""
    try:
        address = urlsplit(url)
        if address.scheme in ("http", "https") and address.hostname:
            if address.port:
                return f"{address.hostname}:{address.port}"
            return address.hostname
    except ValueError:
        pass
    raise UsageError(f"The base URL ({service.url_variable}) must look like {service.url}.")
