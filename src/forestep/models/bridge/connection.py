"""Requests that Pydantic AI sends, and what its errors mean."""

import asyncio
import os
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import httpx2
from pydantic_ai import ModelResponse, ToolDefinition, direct, exceptions
from pydantic_ai.models import Model, ModelRequestParameters

from forestep.core.errors import ContextOverflow, ForestepError, ServiceError, explain
from forestep.core.secrets import is_secret_name, keep_secret
from forestep.core.text import scrub
from forestep.models.completion import Json
from forestep.models.connection import Connection
from forestep.models.failures import FailedGeneration, StatusError

# Each of these is seen to here as well, and a temperature of 0 is only our default.
warnings.filterwarnings("ignore", r"The `(stop_sequences|timeout|max_retries)` setting is not supported")
warnings.filterwarnings("ignore", r"Sampling parameters \['temperature'\]")


@dataclass
class Client:
    """Pydantic AI's model on one event loop, and the HTTP client that we gave it, if any."""

    model: Model
    http: httpx2.AsyncClient | None = None

    async def close(self) -> None:
        async with self.model:  # Leaving it closes a client of its own.
            if self.http:
                await self.http.aclose()


class BridgedConnection(Connection):
    """Sends a body that holds Pydantic AI's settings, the `history` and the `tools`.

    Args:
        connect: Makes the client for one event loop.
        login_errors: What the service's SDK raises for credentials that are missing, expired or refused.
    """

    def __init__(self, connect: Callable[[], Client], login_errors: tuple[type[Exception], ...], **place: Any) -> None:
        super().__init__(**place)
        self._connect = connect
        self._login_errors = login_errors

    def __setstate__(self, state: Json) -> None:
        super().__setstate__(state)
        for name, value in os.environ.items():  # The provider does not say which of them it reads.
            if is_secret_name(name, surely=True):
                keep_secret(value)

    def _new_client(self) -> Client:
        return self._connect()

    async def send(self, path: str, body: Json | None = None) -> Json:
        with self._translating_errors():
            async with asyncio.timeout(self._timeout):
                return _labelled(await direct.model_request(**self._arguments(body or {})))

    async def stream(self, path: str, body: Json, on_event: Callable[[Json], None]) -> Json:
        """Pass on the response each time that it grows, and return it whole."""
        with self._translating_errors():
            deadline = asyncio.timeout(self._timeout)
            async with deadline, direct.model_request_stream(**self._arguments(body)) as stream:
                async for _ in stream:
                    deadline.reschedule(asyncio.get_running_loop().time() + self._timeout)
                    on_event(_labelled(stream.get()))
                return _labelled(stream.get())

    def _arguments(self, body: Json) -> Json:
        model = self._clients[asyncio.get_running_loop()].model
        settings: Json = body | {"extra_headers": dict(self._headers), "timeout": self._timeout, "max_retries": 0}
        settings.pop("stream", None)
        if "stop" in settings:
            settings["stop_sequences"] = settings.pop("stop")
        tools = [ToolDefinition(**tool, strict=False) for tool in settings.pop("tools", ())]  # Strict rewrites them.
        parameters = ModelRequestParameters(function_tools=tools)
        return {
            "model": model,
            "messages": model.prepare_messages(settings.pop("history"), parameters),
            "model_settings": settings,
            "model_request_parameters": parameters,
            "instrument": False,  # Its spans would repeat ours.
        }

    @contextmanager
    def _translating_errors(self) -> Iterator[None]:
        final_errors: tuple[type[Exception], ...] = (exceptions.UserError, *self._login_errors)
        try:
            yield
        except ForestepError:
            raise
        except exceptions.ModelHTTPError as error:
            raise self._status_error(error) from None
        except Exception as error:
            refused = isinstance(error, exceptions.ModelRequestRejectedError | exceptions.ContentFilterError)
            if refused or isinstance(error, final_errors):
                raise ServiceError(f"{self.source} failed: {scrub(explain(error))}", refused=refused) from None
            raise self._lost(error) from None

    def _status_error(self, error: exceptions.ModelHTTPError) -> StatusError:
        body = error.body
        if isinstance(body, dict) and "Error" in body:  # As boto3 gives it.
            body = {"message": body["Error"].get("Message"), "code": body["Error"].get("Code")}
        status = StatusError(self.source, error.status_code, body, error.headers or {})
        if isinstance(error, exceptions.ModelContextWindowExceededError):
            status.error = ContextOverflow(str(status))
        elif "invalid sequence as part of ToolUse" in status.text:
            status.error = FailedGeneration(str(status), status.text, body)
        elif status.status == 424 and isinstance(error, exceptions.ModelServerError):  # A model behind Bedrock failed.
            status.error = ServiceError(str(status), transient=True)
        status.text = status.text.replace("stopSequences", "stop")  # As our body names it.
        return status


def _labelled(response: ModelResponse) -> Json:
    return {"id": response.provider_response_id, "model": response.model_name, "response": response}
