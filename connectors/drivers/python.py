"""Calls to a registered Python function."""

import asyncio
import inspect
from typing import Any

from django.conf import settings
from django.db import connections
from pydantic import ValidationError
from pydantic_core import to_jsonable_python

from agentdesk.core.values import canonical, clean
from connectors import functions
from connectors.drivers.base import Inputs, Target
from connectors.models import Tool
from connectors.outcomes import CallFailed, Cause, Reply
from connectors.specs.calls import PythonCall
from connectors.specs.kinds import PythonConnector, refusal


def prepare(call: PythonCall, inputs: Inputs) -> dict[str, Any]:
    return {"function": call.function, "arguments": inputs.passed_on(call), "key": inputs.key}


def send(target: Target[PythonConnector], tool: Tool, call: PythonCall, request: dict[str, Any]) -> Reply:
    function = functions.load(request["function"])
    try:
        arguments = dict(function.arguments.model_validate(request["arguments"]))
    except ValidationError as error:
        raise CallFailed(f"{call.function} takes other arguments. {refusal(error)}", cause=Cause.REFUSED) from None
    if function.context_name:
        secrets = {name: target.secret(value) for name, value in target.spec.secrets.items()}
        username = target.user.username if target.user else ""
        arguments[function.context_name] = functions.Context(username, request["key"], target.deadline.left(), secrets)

    def run() -> Any:
        try:
            result = function.run(**arguments)
            return asyncio.run(result) if inspect.iscoroutine(result) else result
        finally:
            connections.close_all()

    try:
        result = target.deadline.wait_for(run)
    except CallFailed:
        raise
    except Exception as error:
        what = "did not finish in time" if target.deadline.passed else f"raised {type(error).__name__}"
        cause = Cause.UNCERTAIN if tool.writes else Cause.UNAVAILABLE
        raise CallFailed(f"{call.function} {what}.", cause=cause) from None
    return _reply(result, writes=tool.writes)


def _reply(result: Any, *, writes: bool) -> Reply:
    try:
        body = clean(to_jsonable_python(result, fallback=str))
    except ValueError:
        body = clean(result)
    if len(text := canonical(body)) <= settings.OUTBOUND_MAX_REPLY_BYTES:
        return Reply(body)
    if writes:
        return Reply(text[:20_000], truncated=True)
    raise CallFailed("The function's result is too large to read.", cause=Cause.REFUSED)


def probe(target: Target[PythonConnector]) -> str:
    for tool in target.connector.tools.all():
        functions.load(tool.call["function"])
    return f"Registered functions: {', '.join(functions.registered()) or 'none'}."


def identify(spec: PythonConnector) -> tuple[Any, Any]:
    return "this server", spec.secrets
