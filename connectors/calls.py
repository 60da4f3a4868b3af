"""Calling a tool. Only `approvals` imports this module."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from opentelemetry import trace

from agentdesk.core import snapshot
from agentdesk.core.errors import InvalidInput, Refusal
from agentdesk.core.expressions import ExpressionError, Scope
from agentdesk.core.models import User
from agentdesk.core.values import clean
from connectors import bulkhead, claims, credentials, health, shaping
from connectors.drivers import driver_for
from connectors.drivers.base import Inputs, Target, target_of
from connectors.models import Tool
from connectors.names import hashed
from connectors.outcomes import CallFailed, Cause, Reply
from connectors.specs.calls import PLACEHOLDER, Call, parse_call
from connectors.specs.checking import risk_problem
from connectors.specs.saving import load_spec

logger = logging.getLogger(__name__)


@snapshot.derived
def _call(tool: Tool) -> Call:
    return parse_call(tool.connector.kind, tool.call)


def prepare(
    tool: Tool, *, arguments: Mapping[str, Any], scope: Scope, key: str, versions: Mapping[str, str]
) -> dict[str, Any]:
    """The exact request, as plain JSON without credentials. `versions` holds each state read's `Reply.version`."""
    call = _call(tool)
    if problem := risk_problem(call, tool.risk):
        raise InvalidInput(problem)
    inputs = Inputs(arguments, scope.plus(args=dict(arguments)), key, versions)
    try:
        request: dict[str, Any] = clean(driver_for(tool.connector.kind).prepare(call, inputs))
    except ExpressionError as error:
        raise InvalidInput(f"The request of {tool.name} could not be built: {error}") from None
    return request


def send(tool: Tool, request: dict[str, Any], *, user: User | None, resend: bool = False) -> Reply:
    """Make a prepared call. `resend` says that an earlier attempt may have arrived. Raises only CallFailed."""
    try:
        call, target = _call(tool), target_of(tool.connector, user, resend=resend)
    except (Refusal, ValueError) as error:
        raise CallFailed(f"{tool.name} is not set up properly. {error}", cause=Cause.UNAVAILABLE) from None
    span = trace.get_tracer("agentdesk").start_as_current_span(
        f"execute_tool {tool.name}",
        attributes={"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": tool.name},
        record_exception=False,
    )
    with span, bulkhead.admitted(tool.connector, writes=tool.writes):
        try:
            reply = _attempt(target, tool, call, request)
        finally:
            snapshot.expire()
    if tool.writes:
        claim, doubt = claims.of_write(call, reply, request)
        reply = replace(reply, claim=claim, doubt=doubt and f"{target.name} {doubt}.")
    elif not getattr(call, "paging", None):  # Pages are judged one by one, as they come.
        claims.require_good_read(target.name, call, reply, request)
    try:
        return replace(reply, body=shaping.shaped(call, reply.body, request), unshaped=reply.body)
    except ExpressionError as error:
        if tool.writes:  # The write happened, whatever its reply looks like.
            return reply
        raise CallFailed(f"The reply to {tool.name} is not as expected: {error}", cause=Cause.REFUSED) from None


def _attempt(target: Target[Any], tool: Tool, call: Call, request: dict[str, Any]) -> Reply:
    try:
        reply = driver_for(tool.connector.kind).send(target, tool, call, request)
    except CallFailed as failure:
        failure.args = (shaping.scrubbed(str(failure), target.secrets),)
        failure.reply = failure.reply and _scrubbed(failure.reply, target)
        if failure.cause in {Cause.UNAVAILABLE, Cause.UNCERTAIN}:
            health.note_call(tool.connector, failure)
        raise
    except Refusal as refusal:
        raise CallFailed(str(refusal), cause=Cause.UNAVAILABLE) from None
    except Exception as error:
        # Only the type is logged, because a library's own message may quote a credential.
        logger.error("The call of %s raised %s.", tool.name, type(error).__name__)
        cause = Cause.UNCERTAIN if tool.writes else Cause.UNAVAILABLE
        raise CallFailed(f"The call to {target.name} broke off ({type(error).__name__}).", cause=cause) from None
    health.note_call(tool.connector, None)
    return _scrubbed(reply, target)


def _scrubbed(reply: Reply, target: Target[Any]) -> Reply:
    return replace(reply, body=shaping.scrubbed(reply.body, target.secrets))


def honours_key(tool: Tool) -> bool:
    """Whether the stored request may be sent again without being applied twice."""
    return _call(tool).is_repeatable


def is_conditional(tool: Tool) -> bool:
    """Whether the target itself refuses the write when the record has changed since it was read."""
    return _call(tool).is_conditional


def deletes(tool: Tool) -> bool:
    return _call(tool).deletes


def share_an_address(write: Tool, read: Tool) -> bool:
    """Whether both calls name the same resource, as DELETE and GET on /orders/{id} do."""
    paths = {PLACEHOLDER.sub("{}", each.call.get("path", each.name)).rstrip("/") for each in (write, read)}
    return write.connector_id == read.connector_id and len(paths) == 1 and paths.pop().endswith("{}")


@snapshot.derived
def definition(tool: Tool) -> dict[str, Any]:
    call = _call(tool).model_dump(mode="json", exclude_defaults=True)
    if revision := tool.upstream.get("revision"):  # An accepted change may alter what the same call does.
        call["upstream_revision"] = revision
    return call


def fingerprint(tool: Tool, *, user: User | None) -> dict[str, Any]:
    """What an approval depends on: the call, where it goes, and as whom."""
    connector = tool.connector
    spec = load_spec(connector)
    address, secrets = driver_for(connector.kind).identify(spec)
    return {
        "call": definition(tool),
        "destination": {"connector": hashed(connector), "kind": connector.kind, "address": address},
        "credential": credentials.identity(connector, getattr(spec, "auth", None), secrets, user),
    }
