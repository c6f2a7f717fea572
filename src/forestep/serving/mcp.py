"""The agent as the one tool of an MCP server."""

import json
from contextlib import AsyncExitStack
from typing import Any

from mcp import MCPError, types
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.types import Receive, Scope, Send

from forestep.core.text import sanitize, scrub
from forestep.serving.chats import Chat, Said
from forestep.serving.completions import ApiError, content_of, forestep_fields
from forestep.serving.replying import while_connected
from forestep.serving.service import Service

_TOOL = "ask"
_ARGUMENTS = {
    "type": "object",
    "properties": {"question": {"type": "string", "description": "The whole task. The agent sees nothing else."}},
    "required": ["question"],
}


class McpEndpoint:
    """Keeps a turn open until its result has been sent, which the SDK does only after the tool has returned."""

    def __init__(self, sessions: StreamableHTTPSessionManager) -> None:
        self._sessions = sessions

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async with AsyncExitStack() as until_sent:
            scope["state"]["until_sent"] = until_sent
            await self._sessions.handle_request(scope, receive, send)


def mcp_sessions(service: Service, *, read_only: bool, max_body: int) -> StreamableHTTPSessionManager:
    """Build the MCP endpoint. It keeps no session, so any number of processes may serve one address."""
    names = [tool.name for tool in service.agent.resolved.all_tools()]
    description = f"Ask the agent {service.name} to answer a question or to do a task."
    if names:
        description += f" Its tools are {', '.join(names)}."
    hints = types.ToolAnnotations(read_only_hint=read_only)
    tool = types.Tool(name=_TOOL, description=description, input_schema=_ARGUMENTS, annotations=hints)

    async def list_tools(context: Any, params: types.PaginatedRequestParams | None) -> types.ListToolsResult:
        if params and params.cursor:
            raise MCPError(types.INVALID_PARAMS, "There is no such cursor. The list has one page.")
        return types.ListToolsResult(tools=[tool])

    async def call_tool(context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        if params.name != _TOOL:
            raise MCPError(types.INVALID_PARAMS, f"There is no such tool. The only one is {_TOOL}.")
        question = (params.arguments or {}).get("question")
        if not isinstance(question, str) or not question.strip():
            return _failure(f"{_TOOL} takes a question as text.")
        request = context.request
        chat = Chat([Said("user", sanitize(question.strip()))], key=request.headers.get("idempotency-key") or None)
        asking = ask(chat, request.state.until_sent)
        return await while_connected(request.receive, asking) or _failure("The client left.")

    async def ask(chat: Chat, until_sent: AsyncExitStack) -> types.CallToolResult:
        try:
            result = await until_sent.enter_async_context(service.answering(chat))
            answer = content_of(result)
        except Exception as error:
            problem = ApiError.of_exception(error)
            if problem.code == "internal_error":
                raise MCPError(types.INTERNAL_ERROR, str(problem)) from None
            return _failure(str(problem))
        fields = forestep_fields(result)
        content: list[types.ContentBlock] = [types.TextContent(text=answer)]
        if fields["pause"]:  # Many clients show only the text.
            content.append(types.TextContent(text=json.dumps(fields, ensure_ascii=False)))
        return types.CallToolResult(content=content, structured_content={"answer": answer, **fields})

    server = Server(service.name, on_list_tools=list_tools, on_call_tool=call_tool)
    return StreamableHTTPSessionManager(server, json_response=True, stateless=True, max_request_body_size=max_body)


def _failure(message: str) -> types.CallToolResult:
    """Return an error for the client's model to read. Those that no other question could mend are `MCPError`s."""
    return types.CallToolResult(content=[types.TextContent(text=scrub(message))], is_error=True)
