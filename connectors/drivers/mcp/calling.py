"""A call reads the server's definitions first. That proves the session alive, and the tool still the accepted one."""

import json
import re
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from django.conf import settings
from mcp import Client, MCPError, StdioServerParameters, types

from agentdesk.core import long_numbers
from agentdesk.core.errors import InvalidInput
from agentdesk.core.values import canonical, clean
from connectors import credentials, upstream
from connectors.drivers.base import Inputs, Target
from connectors.drivers.mcp.sessions import Session, program_for
from connectors.drivers.mcp.transport import Carrier
from connectors.models import Tool
from connectors.outcomes import CallFailed, Cause, Reply
from connectors.specs.calls import McpCall
from connectors.specs.kinds import McpConnector
from connectors.specs.values import peek, reveal

_MOST_PAGES = 100
_NEVER_RAN = {types.INVALID_PARAMS, types.METHOD_NOT_FOUND}
# Some servers also say "invalid parameters" of a result that does not fit its schema, when the tool has already run.
_RAN = re.compile(r"output (schema|validation)|structured content|tools/call result", re.IGNORECASE)


@dataclass(frozen=True)
class _Server:
    session: Session
    tools: dict[str, dict[str, Any]]
    carrier: Carrier | None = None


def prepare(call: McpCall, inputs: Inputs) -> dict[str, Any]:
    arguments = inputs.passed_on(call)
    if long_numbers.decimals_in(arguments):
        raise InvalidInput(
            "A decimal has more digits than can be sent exactly over MCP. Send it as text, with string()."
        )
    return {"tool": call.tool, "arguments": arguments}


def send(target: Target[McpConnector], tool: Tool, call: McpCall, request: dict[str, Any]) -> Reply:
    with _reached(target) as server:
        upstream.require_unchanged(tool, call.tool, server.tools.get(call.tool))
        try:
            # The session's own method, because the client's may resend by itself.
            result = server.session.ask(
                lambda client: client.session.call_tool(request["tool"], request["arguments"]), target.deadline
            )
        except Exception as error:
            raise _failure(target, server, error, writes=tool.writes) from None
    reply = _reply(result, server.carrier)
    if result.is_error:
        raise _reported(target.name, call, reply, writes=tool.writes)
    if reply.truncated and not tool.writes:
        raise CallFailed(f"The reply from {target.name} is too large to read.", cause=Cause.REFUSED)
    return reply


def definitions(target: Target[McpConnector]) -> dict[str, dict[str, Any]]:
    with _reached(target) as server:
        return server.tools


def probe(target: Target[McpConnector]) -> str:
    if credentials.is_missing(target.connector, target.user):
        raise CallFailed(credentials.ask_to_connect(target.connector), cause=Cause.NOT_CONNECTED)
    return f"It answers, and offers {len(definitions(target))} tools."


def identify(spec: McpConnector) -> tuple[Any, Any]:
    return peek(spec.url) or [peek(part) for part in (spec.command, *spec.args)], spec.environment


@contextmanager
def _reached(target: Target[McpConnector]) -> Iterator[_Server]:
    with ExitStack() as cleanup:
        yield _over_http(target, cleanup) if target.spec.url else _over_stdio(target, cleanup)


def _over_http(target: Target[McpConnector], cleanup: ExitStack, *, first: bool = True) -> _Server:
    carrier = Carrier(target, credentials.sign(target, target.spec.auth))
    try:
        session = cleanup.enter_context(closing(Session(carrier.streams(), target.deadline)))
        return _Server(session, session.ask(_list, target.deadline), carrier)
    except Exception:
        failure = carrier.failure
    status = failure.reply.status if failure and failure.reply else None
    if first and status == 401 and credentials.rejected(target, target.spec.auth):
        return _over_http(target, cleanup, first=False)
    if failure and failure.is_busy:
        raise CallFailed(str(failure), cause=Cause.UNAVAILABLE, retry_after=failure.retry_after or 1)
    if failure and (status is None or status in {401, 403}):
        raise CallFailed(str(failure), cause=Cause.UNAVAILABLE if failure.may_have_applied else failure.cause)
    raise CallFailed(f"{target.name} does not answer as an MCP server.", cause=Cause.UNAVAILABLE)


def _over_stdio(target: Target[McpConnector], cleanup: ExitStack) -> _Server:
    spec = target.spec
    environment = {name: target.secret(value) for name, value in spec.environment.items()}
    command, args = reveal(spec.command), [reveal(argument) for argument in spec.args]
    program = program_for(StdioServerParameters(command=command, args=args, env=environment))
    for _ in range(2 if program.is_running else 1):  # One that died while idle is started again.
        try:
            session = cleanup.enter_context(program.borrow(target.deadline))
        except Exception:
            break
        with suppress(Exception):
            return _Server(session, session.ask(_list, target.deadline))
        program.retire(session)
    what = "did not answer in time" if target.deadline.passed else "could not be started, or does not speak MCP"
    raise CallFailed(f"The program of {target.name} ({command}) {what}.", cause=Cause.UNAVAILABLE)


async def _list(client: Client) -> dict[str, dict[str, Any]]:
    found, cursor = {}, None
    for _ in range(_MOST_PAGES):
        page = await client.list_tools(cursor=cursor)
        for tool in page.tools:
            hints = tool.annotations.model_dump(by_alias=True, exclude_none=True) if tool.annotations else {}
            found[tool.name] = {"description": tool.description or "", "parameters": tool.input_schema, "hints": hints}
        if (cursor := page.next_cursor) is None:
            break
    return dict(clean(found))


def _failure(target: Target[McpConnector], server: _Server, error: Exception, *, writes: bool) -> CallFailed:
    known = server.carrier.failure if server.carrier else None
    if known and not known.may_have_applied:
        cause = Cause.UNAVAILABLE if known.cause is Cause.NOT_FOUND else known.cause  # 404 is a lost session.
        return CallFailed(str(known), cause=cause, reply=known.reply, retry_after=known.retry_after)
    if not known and isinstance(error, MCPError) and error.code in _NEVER_RAN and not _RAN.search(error.message):
        return CallFailed(f"{target.name} refused the request.", cause=Cause.REFUSED, reply=Reply(clean(error.message)))
    message = f"{target.name} did not answer in time." if target.deadline.passed else f"{target.name} gave no result."
    return CallFailed(str(known or message), cause=Cause.UNCERTAIN if writes else Cause.UNAVAILABLE)


def _reported(name: str, call: McpCall, reply: Reply, *, writes: bool) -> CallFailed:
    if any(words in canonical(reply.body) for words in call.not_found):
        return CallFailed(f"{name} has no such record.", cause=Cause.NOT_FOUND, reply=reply)
    # An error result does not say how far the tool got.
    cause = Cause.UNCERTAIN if writes and not call.errors_change_nothing else Cause.REFUSED
    return CallFailed(f"{name} reported an error.", cause=cause, reply=reply)


def _reply(result: types.CallToolResult, carrier: Carrier | None) -> Reply:
    text = "\n".join(part.text if part.type == "text" else f"({part.type})" for part in result.content)
    body: Any = text
    with suppress(ValueError, RecursionError):
        body = json.loads(text, parse_float=long_numbers.number) if text.lstrip()[:1] in {"{", "["} else text
    if (structured := result.structured_content) is not None:
        # The SDK has already turned its long decimals into floats, but the text or the raw reply may still have them.
        is_more_exact = body is not text and long_numbers.decimals_in(body) and json.loads(text) == structured
        raw = carrier.exact_structure() if carrier else None
        body = body if is_more_exact else raw if long_numbers.decimals_in(raw) else structured
    body = clean(body)
    if len(text := canonical(body)) > settings.OUTBOUND_MAX_REPLY_BYTES:
        return Reply(text[:20_000], truncated=True)
    return Reply(body)
