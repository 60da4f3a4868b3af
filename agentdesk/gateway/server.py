"""The MCP server. It keeps no session, so any web process can answer any request."""

import asyncio
import json
import logging
import time
from collections.abc import Mapping
from typing import Any
from uuid import UUID

from asgiref.sync import sync_to_async
from django.db import connections
from django.http import HttpRequest, HttpResponse
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

from agentdesk.core.errors import Busy, Refusal
from agentdesk.core.values import clean, clean_text
from agentdesk.gateway import tools
from agentdesk.gateway.callers import Caller, identify
from agentdesk.gateway.tools import Answer
from approvals.actions.decisions import LONGEST_COMMENT
from connectors.arguments import validate

logger = logging.getLogger(__name__)

FIRST_PAUSE, LONGEST_PAUSE = 0.05, 0.5
INSTRUCTIONS = (
    "Answer from documents with the search tool, and read live records with the other tools. A tool that changes "
    "something only proposes the change: people confirm and approve it at the `url` in its result, and you cannot. "
    "Never say that a change was made before its `status` is `succeeded`."
)


async def respond(request: HttpRequest, caller: Caller) -> HttpResponse:
    """Hand one request to the SDK, which speaks every revision of the protocol."""
    # The reply is always JSON, so a plain HTTP client need not say that it would take a stream.
    headers = {name.lower(): value for name, value in request.headers.items()}
    headers["accept"] = "application/json, text/event-stream"
    raw_headers = [(name.encode("latin-1"), value.encode("latin-1")) for name, value in headers.items()]
    scope = {"type": "http", "method": "POST", "path": "/mcp", "query_string": b"", "headers": raw_headers}
    incoming: asyncio.Queue[Any] = asyncio.Queue()
    incoming.put_nowait({"type": "http.request", "body": request.body})
    response = HttpResponse()

    async def send(message: Mapping[str, Any]) -> None:
        response.status_code = message.get("status", response.status_code)
        for name, value in message.get("headers", []):
            response[name.decode()] = value.decode()
        response.write(message.get("body", b""))

    server = _server(caller, request.headers["Authorization"])
    manager = StreamableHTTPSessionManager(server, json_response=True, stateless=True)
    async with manager.run():
        await manager.handle_request(scope, incoming.get, send)
    return response


def _server(caller: Caller, authorization: str) -> Server[Any]:
    async def list_tools(context: Any, params: types.PaginatedRequestParams | None) -> types.ListToolsResult:
        return types.ListToolsResult(
            tools=[types.Tool(**one) for one in await sync_to_async(tools.definitions)(caller)]
        )

    async def call_tool(context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            answer = await _answer(caller, authorization, params)
        except Busy as busy:
            answer = Answer({"error": str(busy), "retry_after_seconds": busy.wait}, is_error=True)
        except Refusal as refusal:
            answer = Answer({"error": str(refusal)}, is_error=True)
        except Exception:
            logger.exception("A call through the gateway failed.")
            answer = Answer({"error": "The server failed. The action may have been recorded."}, is_error=True)
        data = clean(answer.data)
        text = types.TextContent(text=json.dumps(data, ensure_ascii=False))
        return types.CallToolResult(content=[text], structured_content=data, is_error=answer.is_error)

    return Server(
        "agentdesk",
        instructions=INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        get_tool_input_schema=lambda name: None,
    )


async def _answer(caller: Caller, authorization: str, params: types.CallToolRequestParams) -> Answer:
    arguments = params.arguments or {}
    built_in = (await sync_to_async(tools.built_in)(caller)).get(params.name)
    if built_in is tools.SEARCH:
        return await sync_to_async(tools.find_passages)(caller, arguments)
    if built_in is tools.WAIT:
        given = validate(tools.WAIT, arguments)
        return await _wait(authorization, UUID(given["id"]), given["timeout_seconds"])
    meta: Mapping[str, Any] = params.meta or {}
    key, reason = (clean_text(str(meta.get(f"agentdesk/{name}") or "")) for name in ("key", "reason"))
    name = clean_text(params.name)[:200]
    return await sync_to_async(tools.call)(caller, name, arguments, key=key, reason=reason[:LONGEST_COMMENT])


async def _wait(authorization: str, action_id: UUID, seconds: float) -> Answer:
    def look() -> Answer:
        try:
            return tools.outcome(identify(authorization), action_id)  # The token may be revoked meanwhile.
        finally:
            connections.close_all()  # Or each waiting client would hold one of the pool's connections.

    end, pause = time.monotonic() + seconds, FIRST_PAUSE
    while (answer := await sync_to_async(look)()).data["pending"] and (left := end - time.monotonic()) > 0:
        await asyncio.sleep(min(pause, left))
        pause = min(pause * 1.5, LONGEST_PAUSE)
    return answer
