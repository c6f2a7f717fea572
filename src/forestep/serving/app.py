"""The server's routes: chat, models, pauses and MCP."""

import asyncio
import logging
import time
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from typing import Any

from mcp.server.streamable_http_manager import StreamableHTTPASGIApp
from pydantic import BaseModel, ConfigDict, StrictBool
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from forestep.agent.agent import Agent
from forestep.core.environment import Environment
from forestep.core.errors import ForestepError, explain
from forestep.core.text import scrub
from forestep.serving.completions import ApiError, ChatRequest, chunks, completion, parse, pause_of, server_event
from forestep.serving.guards import Access, Guard, Slots
from forestep.serving.mcp import mcp_sessions
from forestep.serving.service import Service
from forestep.tools.episode_tools import takes_task

log = logging.getLogger("forestep")


class PauseDecision(BaseModel):
    """The body of a request to approve or refuse a pause."""

    model_config = ConfigDict(extra="forbid")

    reason: str = ""
    """Why the calls are refused, which the model is told."""
    calls: dict[str, StrictBool | str] = {}
    """Another decision for some of the calls, by id."""


def make_app(agent: Agent[Any], name: str, access: Access) -> Starlette:
    service = Service(agent, name, access.max_runs)
    sessions = mcp_sessions(service, read_only=not writers_of(agent), max_body=access.max_body)
    listed = {"id": name, "object": "model", "created": int(time.time()), "owned_by": "forestep"}

    async def models(request: Request) -> Response:
        return JSONResponse({"object": "list", "data": [listed]})

    async def model(request: Request) -> Response:
        if request.path_params["name"] != name:
            raise ApiError(404, "model_not_found", f"The only model here is {name}.")
        return JSONResponse(listed)

    async def chat(request: Request) -> Response:
        asked = parse(ChatRequest, await request.body())
        question, earlier = asked.conversation()
        if asked.stream:
            with_usage = bool(asked.stream_options and asked.stream_options.include_usage)
            return _RunStream(chunks(service.stream(question, earlier), name, with_usage=with_usage), service.slots)
        with service.slots.take():
            return JSONResponse(completion(await service.ask(question, earlier), name))

    async def pauses(request: Request) -> Response:
        return JSONResponse({"object": "list", "data": [pause_of(result) for result in await service.waiting()]})

    async def pause(request: Request) -> Response:
        return JSONResponse(completion(await service.run_of(request.path_params["id"]), name))

    async def decide(request: Request) -> Response:
        decision = parse(PauseDecision, await request.body() or b"{}")
        verdict = True if request.url.path.endswith("/approve") else decision.reason or False
        with service.slots.take():
            return JSONResponse(
                completion(await service.decide(request.path_params["id"], verdict, decision.calls), name)
            )

    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[None]:
        """Hold the models open, so that their connections last from one run to the next."""
        async with AsyncExitStack() as stack:
            for each in filter(None, [agent.model, agent.resolved.host]):
                await stack.enter_async_context(each)
            await stack.enter_async_context(sessions.run())
            yield

    routes = [
        Route("/v1/chat/completions", chat, methods=["POST"]),
        Route("/v1/models", models),
        Route("/v1/models/{name}", model),
        Route("/v1/pauses", pauses),
        Route("/v1/pauses/{id}", pause),
        Route("/v1/pauses/{id}/approve", decide, methods=["POST"]),
        Route("/v1/pauses/{id}/refuse", decide, methods=["POST"]),
        Route("/mcp", StreamableHTTPASGIApp(sessions), methods=["POST"]),
    ]
    handlers: dict[Any, Any] = dict.fromkeys([ApiError, HTTPException, ForestepError, Exception], _error_response)
    return Starlette(
        routes=routes, middleware=[Middleware(Guard, access)], exception_handlers=handlers, lifespan=lifespan
    )


def writers_of(agent: Agent[Any]) -> list[str]:
    """Name all in an agent that may write. A world that can be reset belongs to one run, and so does not count."""
    resolved = agent.resolved
    names = [tool.name for tool in resolved.all_tools() if not tool.read_only]
    if resolved.settings.make_tools and takes_task(resolved.settings.make_tools):
        names.append("the tools from make_tools")
    world: type[Environment] | None = resolved.environment.kind if resolved.environment else None
    if world and not world.resettable:
        names.append(world.__name__)
    return names


class _RunStream(StreamingResponse):
    """Holds a slot until the stream has ended, and stops the run if the client leaves."""

    def __init__(self, pieces: AsyncGenerator[bytes], slots: Slots) -> None:
        self._pieces = _ending_in_any_error(pieces)
        self._slots = slots
        headers = {"cache-control": "no-cache", "x-accel-buffering": "no"}
        super().__init__(self._pieces, headers=headers, media_type="text/event-stream")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # Starlette's own watch cancels again at every await, which would also stop a run's cleaning up.
        sending = asyncio.ensure_future(self._send_in_a_slot(send))
        leaving = asyncio.ensure_future(self.listen_for_disconnect(receive))
        try:
            await asyncio.wait([sending, leaving], return_when=asyncio.FIRST_COMPLETED)
        finally:
            sending.cancel()
            leaving.cancel()
            await asyncio.wait([sending, leaving])
        if not sending.cancelled():
            sending.result()

    async def _send_in_a_slot(self, send: Send) -> None:
        """Send the stream, and free its slot along with the last chunk, since the client may ask again at once."""
        with self._slots.take():
            async with aclosing(self._pieces):
                await self.stream_response(send)


async def _ending_in_any_error(pieces: AsyncGenerator[bytes]) -> AsyncGenerator[bytes]:
    """Pass the pieces on, and turn an error into the last event, since the status has been sent by then."""
    try:
        async with aclosing(pieces):
            async for piece in pieces:
                yield piece
    except Exception as error:
        yield server_event(_as_api_error(error).body)


async def _error_response(request: Request, error: Exception) -> Response:
    return _as_api_error(error).response


def _as_api_error(error: Exception) -> ApiError:
    if isinstance(error, ApiError):
        return error
    if isinstance(error, HTTPException):
        return ApiError(error.status_code, "no_such_route", f"{error.detail}. Chat is at POST /v1/chat/completions.")
    log.error("A request failed: %s", scrub(explain(error)))
    return ApiError(500, "internal_error", "The server failed. Its log has the cause.")
