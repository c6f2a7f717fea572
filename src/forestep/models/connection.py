"""Requests to one service, sent by its SDK. Every way of failing becomes an error that says whether to try again.

We write each body ourselves, since the SDKs' typed methods cost CPU and lack other servers' fields.
"""

import asyncio
import functools
import importlib
import json
import logging
import os
import ssl
from collections import Counter
from collections.abc import AsyncGenerator, Callable, Iterator
from contextlib import aclosing, contextmanager, suppress
from dataclasses import dataclass
from typing import Any, Literal
from urllib.parse import SplitResult, parse_qsl, unquote, urlsplit
from urllib.request import getproxies, proxy_bypass

import httpx2
from pydantic_core import to_json

from forestep.core.addresses import skips_proxy
from forestep.core.errors import ForestepError, ServiceError, UsageError, explain
from forestep.core.secrets import is_secret_name, keep_secret
from forestep.core.text import scrub
from forestep.models.failures import StatusError, unless_failed

_certificates: Callable[[], ssl.SSLContext] = functools.cache(httpx2.create_ssl_context)
"""Loading them takes as long as ten steps, and each run opens a client."""


@dataclass(frozen=True)
class Service:
    """Where a provider is found, unless the user says otherwise.

    Attributes:
        token_variable: Holds a gateway's token, which is used when there is no key.
        needs_key: Whether the provider's own URL needs a key. A server at another URL may not.
    """

    provider: str
    url: str
    url_variable: str
    key_variable: str
    token_variable: str = ""
    needs_key: bool = True
    sdk: Literal["openai", "anthropic"] = "openai"


class Connection:
    """A service's address and credentials, with one SDK client for each event loop.

    The runs on a loop share its client, and the last to leave closes it.
    """

    def __init__(
        self, service: Service, name: str, url: str | None, key: str | None, timeout: float, headers: dict[str, str]
    ) -> None:
        self._service = service
        self._timeout = timeout
        self._parts = parts = _split(url or os.environ.get(service.url_variable) or service.url, service)
        host = f"{parts.hostname}:{parts.port}" if parts.port else parts.hostname
        path = parts.path.rstrip("/")
        self.url = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{path}"
        self.address = f"{host}{path}"
        self.source = f"{name} at {host}"
        if proxy := _proxy_for(parts):
            self.source += f" (through the proxy {urlsplit(proxy).netloc.rpartition('@')[2]})"
        self._query = dict(parse_qsl(parts.query))
        self._key = (key or os.environ.get(service.key_variable, "")).strip()
        self._token = "" if self._key else os.environ.get(service.token_variable, "").strip()
        self._headers = dict(headers)
        if self._key and "api-version" in self._query:  # Azure's deployments take their key there.
            self._headers.setdefault("api-key", self._key)
        if service.needs_key and not (self._key or self._token or headers) and self.url == service.url:
            way_out = f"Set {service.key_variable}, or {service.url_variable} for another server."
            raise UsageError(f"{name} needs a key. {way_out}")
        if not _is_printable(self._key, self._token):
            raise UsageError("The API key holds a character that no key has. Copy it again.")
        if not _is_printable(*headers, *headers.values()):
            raise UsageError("A header may hold only printable ASCII.")
        self.__setstate__({})

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("_clients", "_users")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Set up what each process needs anew: its own clients, and to know which secrets to hide."""
        vars(self).update(state)
        self._clients: dict[asyncio.AbstractEventLoop, Any] = {}
        self._users: Counter[asyncio.AbstractEventLoop] = Counter()
        password = self._parts.password or ""
        for secret in (self._key, self._token, password, unquote(password)):
            keep_secret(secret)
        for name, value in (self._headers | self._query).items():
            if is_secret_name(name, value):
                keep_secret(value.rpartition(" ")[2])  # The token of "Bearer TOKEN".

    def open(self) -> None:
        loop = asyncio.get_running_loop()
        if loop not in self._clients:
            try:
                self._clients[loop] = self._new_client()
            except (ImportError, ValueError) as error:  # A kind of proxy that the SDK cannot use, such as SOCKS.
                raise UsageError(f"Cannot reach {self.source}: {scrub(explain(error))}") from None
        self._users[loop] += 1

    async def close(self) -> None:
        loop = asyncio.get_running_loop()
        self._users[loop] -= 1
        if not self._users[loop]:
            del self._users[loop]
            await self._clients.pop(loop).close()

    async def send(self, path: str, body: dict[str, Any] | None = None) -> Any:
        """POST a body, or GET without one. `path` follows the base URL, unless it is a whole URL."""
        with self._translating_errors():
            async with asyncio.timeout(self._timeout):  # A gateway may send blanks for ever while it waits.
                response = await self._request(path, body, cast_to=httpx2.Response)
            return unless_failed(self.source, response.json())

    async def stream(self, path: str, body: dict[str, Any], on_event: Callable[[Any], None]) -> Any:
        """POST a body, and pass on each event of the reply. If the server does not stream, return its whole reply."""
        as_stream = {"cast_to": object, "stream": True, "stream_cls": self._sdk.AsyncStream[object]}
        with self._translating_errors():
            async with asyncio.timeout(self._timeout) as deadline, await self._request(path, body, **as_stream) as sent:
                kind = sent.response.headers.get("content-type", "")
                if "event-stream" not in kind and "ndjson" not in kind:
                    return unless_failed(self.source, json.loads(await sent.response.aread()))
                async with aclosing((_lines if "ndjson" in kind else _events)(sent.response)) as texts:
                    async for text in texts:
                        if text.lstrip().startswith("{"):  # Not `[DONE]`, nor a gateway's sign of life.
                            deadline.reschedule(asyncio.get_running_loop().time() + self._timeout)
                            on_event(unless_failed(self.source, json.loads(text)))
        return None

    @property
    def _sdk(self) -> Any:
        return importlib.import_module(self._service.sdk)

    def _new_client(self) -> Any:
        parts = self._parts
        login = (unquote(parts.username), unquote(parts.password or "")) if parts.username is not None else None
        options: dict[str, Any] = {"verify": _certificates(), "proxy": _proxy_for(parts), "trust_env": False}
        guard = functools.partial(_keep_secrets_at, httpx2.URL(self.url).netloc)
        options |= {"auth": login, "event_hooks": {"request": [guard]}}
        if self._service.sdk == "anthropic":
            http = self._sdk.DefaultAsyncHttpxClient(**options)  # Only this one sets TCP keep-alive.
        else:
            http = self._sdk.DefaultAioHttpClient(**options)
        credential = {"auth_token": self._token} if self._token else {"api_key": self._key or "none"}
        timeout = httpx2.Timeout(self._timeout, connect=min(self._timeout, 10))
        return self._sdk.AsyncClient(
            base_url=self.url, default_query=self._query, timeout=timeout, max_retries=0, http_client=http, **credential
        )

    async def _request(self, path: str, body: dict[str, Any] | None, **reading: Any) -> Any:
        client = self._clients[asyncio.get_running_loop()]
        headers: dict[str, Any] = {}
        if self._service.provider != self._service.sdk:  # What the SDK read of the user's OpenAI account stays here.
            headers = dict.fromkeys(client.default_headers, self._sdk.omit)
            headers |= {"Content-Type": "application/json", "Authorization": f"Bearer {client.api_key}"}
        options = {"headers": headers | self._headers}
        if body is None:
            return await client.get(path, options=options, **reading)
        return await client.post(path, content=to_json(body), options=options, **reading)

    @contextmanager
    def _translating_errors(self) -> Iterator[None]:
        """Raise `StatusError` for what the service reports, and `ServiceError` for any other failure."""
        try:
            yield
        except (StatusError, ForestepError):
            raise
        except (json.JSONDecodeError, UnicodeDecodeError) as error:
            raise ServiceError(f"{self.source} sent something that is not JSON.", transient=True) from error
        except self._sdk.APIStatusError as error:
            raise StatusError(self.source, error.status_code, error.body, error.response.headers) from None
        except self._sdk.APIConnectionError as error:
            raise self._lost(error.__cause__ or error) from error
        except Exception as error:
            raise self._lost(error) from error

    def _lost(self, cause: BaseException) -> ServiceError:
        if isinstance(cause, TimeoutError | httpx2.ReadTimeout):
            problem = f"{self.source} gave no reply within {self._timeout:g} seconds."
            return ServiceError(problem, transient=True, timed_out=True)
        problem = f"The connection to {self.source} failed ({scrub(explain(cause.__cause__ or cause))})."
        return ServiceError(problem, transient=True)


async def _keep_secrets_at(host: bytes, request: httpx2.Request) -> None:
    """Strip a request that was redirected to another host. The SDK does that only for `Authorization`."""
    if request.url.netloc != host:
        for name in [name for name, value in request.headers.items() if is_secret_name(name, value)]:
            del request.headers[name]


async def _events(response: httpx2.Response) -> AsyncGenerator[str]:
    """Yield the data of each server-sent event. The SDKs' own loops differ in which ones they hide or raise for."""
    async for event in httpx2.EventSource(response, max_event_size=None):
        yield event.data


async def _lines(response: httpx2.Response) -> AsyncGenerator[str]:
    """Yield each line of Ollama's stream. `aiter_lines` would also break at a U+0085 inside a string."""
    unfinished = ""
    async for chunk in response.aiter_text():
        *lines, unfinished = (unfinished + chunk).split("\n")
        for line in lines:
            yield line


def _hide_secrets(record: logging.LogRecord) -> bool:
    record.msg, record.args = scrub(record.getMessage()), ()
    return True


for _logger in ("httpx2", "anthropic._base_client"):  # They log each request's URL, and its headers.
    logging.getLogger(_logger).addFilter(_hide_secrets)


def _is_printable(*texts: str) -> bool:
    return all(text.isascii() and text.isprintable() for text in texts)


def _proxy_for(url: SplitResult) -> str | None:
    """Return the proxy that the environment names for a URL, if any."""
    proxies = getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    port = url.port or (443 if url.scheme == "https" else 80)
    if not proxy or skips_proxy(url.hostname or "") or proxy_bypass(f"{url.hostname}:{port}"):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _split(url: str, service: Service) -> SplitResult:
    """Split a base URL, or refuse one that is not HTTP."""
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return parts
    raise UsageError(f"The base URL ({service.url_variable}) must look like {service.url}.")
