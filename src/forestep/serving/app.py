"""The server's routes: chat, models, pauses, sessions and MCP."""

import re
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from typing import Any

from pydantic import BaseModel, ConfigDict, StrictBool
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from forestep.agent.agent import Agent
from forestep.core.concurrency import in_thread
from forestep.core.environment import Environment
from forestep.core.errors import ForestepError
from forestep.core.graph import files_to_store
from forestep.serving.chats import ChatRequest
from forestep.serving.completions import ApiError, completion, parse, pause_for_approver
from forestep.serving.guards import Access, Guard, Slots, too_large
from forestep.serving.mcp import McpEndpoint, mcp_sessions
from forestep.serving.replying import ChatResponse
from forestep.serving.service import Service
from forestep.tools.episode_tools import takes_task

_FILE_DATA = re.compile(rb'"(?:url|image_url|file_data)"\s*:\s*"[^"]*+"')


class PauseDecision(BaseModel):
    """The body of a request to approve or refuse a pause."""

    model_config = ConfigDict(extra="forbid")

    reason: str = ""
    """Why the calls are refused, which the model is told."""
    calls: dict[str, StrictBool | str | dict[str, Any]] = {}
    """Another decision for some of the calls, by id. An object approves a call with those arguments corrected."""


class SessionOwner(BaseModel):
    """The body of a request to delete a session."""

    metadata: dict[str, Any] = {}


def make_app(agent: Agent[Any], name: str, access: Access) -> Starlette:
    slots = Slots(access.max_runs)
    service = Service(agent, name, slots)
    service.live.check_tools()
    services = {name: service}
    if agent.resolved.has_tools or agent.resolved.environment:
        services[f"{name}-plain"] = Service(_plain_agent(agent), f"{name}-plain", slots)
    sessions = mcp_sessions(service, read_only=not writers_of(agent), max_body=access.max_body)
    started = int(time.time())
    listed = {each: {"id": each, "object": "model", "created": started, "owned_by": "forestep"} for each in services}

    async def models(request: Request) -> Response:
        return JSONResponse({"object": "list", "data": list(listed.values())})

    async def model(request: Request) -> Response:
        if request.path_params["name"] not in listed:
            raise ApiError(404, "model_not_found", f"The models here are: {', '.join(listed)}.")
        return JSONResponse(listed[request.path_params["name"]])

    async def chat(request: Request) -> Response:
        asked = _chat_request(await request.body(), access.max_body)
        chosen = services.get(asked.model or name, service)
        if asked.answer_schema and chosen is service and agent.resolved.prompt.output is None:
            message = "This agent answers in text. For JSON, its owner must give it an output_type."
            raise ApiError(400, "unsupported_parameter", message, "response_format")
        return ChatResponse(chosen, asked, asked.chat(request.headers))

    async def pauses(request: Request) -> Response:
        return JSONResponse({"object": "list", "data": list(map(pause_for_approver, await service.live.waiting()))})

    async def pause(request: Request) -> Response:
        return JSONResponse(completion(await service.run_of(request.path_params["id"]), name))

    async def pause_file(request: Request) -> Response:
        result = await service.run_of(request.path_params["id"])
        for file in files_to_store(result.graph):
            if file.digest == request.path_params["digest"]:
                headers = {"content-disposition": "attachment", "x-content-type-options": "nosniff"}
                return Response(await in_thread(getattr, file, "data"), headers=headers, media_type=file.media_type)
        raise ApiError(404, "file_not_found", "That run has no file with this digest.")

    async def decide(request: Request, *, approves: bool) -> Response:
        decision = parse(PauseDecision, await request.body() or b"{}")
        verdict = approves or decision.reason or False
        return JSONResponse(completion(await service.decide(request.path_params["id"], verdict, decision.calls), name))

    async def delete_pause(request: Request) -> Response:
        await service.withdraw(request.path_params["id"])
        return JSONResponse({"id": request.path_params["id"], "object": "pause", "deleted": True})

    async def delete_session(request: Request) -> Response:
        deps = parse(SessionOwner, await request.body() or b"{}").metadata
        deps.pop("session", None)
        owner = None if request.state.is_approver and not deps else deps
        session = request.path_params["name"]
        if not await service.live.recorder.delete_session(session, owner):
            raise ApiError(404, "session_not_found", "There is no session of that name.")
        return JSONResponse({"id": session, "object": "session", "deleted": True})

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
        Route("/v1/pauses/{id}", delete_pause, methods=["DELETE"]),
        Route("/v1/pauses/{id}/files/{digest}", pause_file),
        Route("/v1/pauses/{id}/approve", partial(decide, approves=True), methods=["POST"]),
        Route("/v1/pauses/{id}/refuse", partial(decide, approves=False), methods=["POST"]),
        Route("/v1/sessions/{name:path}", delete_session, methods=["DELETE"]),
        Route("/mcp", McpEndpoint(sessions), methods=["POST"]),
    ]
    handlers: dict[Any, Any] = dict.fromkeys([ApiError, HTTPException, ForestepError, Exception], _error_response)
    return Starlette(
        routes=routes, middleware=[Middleware(Guard, access)], exception_handlers=handlers, lifespan=lifespan
    )


def _chat_request(body: bytes, max_body: int) -> ChatRequest:
    """Read a chat's body, which may be larger than `max_body` by the data of its files."""
    if len(body) <= max_body:
        return parse(ChatRequest, body)
    if len(_FILE_DATA.sub(b"0", body)) <= max_body:  # So that no large body of anything else is even parsed.
        asked = parse(ChatRequest, body)
        if len(str(asked.metadata)) <= max_body:  # It is stored, and may have a field called url.
            return asked
    raise too_large(max_body, "apart from its files")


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


def _plain_agent(agent: Agent[Any]) -> Agent[Any]:
    """Return the agent's model with no tools and no record, for a front end's own requests, such as for a title."""
    settings = agent.settings
    limits = {name: getattr(settings, name) for name in ("max_tokens", "max_cost", "max_seconds")}
    return Agent(settings.model, [], "act", fallback_models=agent.resolved.fallbacks, **limits)


async def _error_response(request: Request, error: Exception) -> Response:
    return ApiError.of_exception(error).response
