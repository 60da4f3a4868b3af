"""What can be known to be wrong with a call before it is ever made."""

from typing import Any

from pydantic import ValidationError

from agentdesk.core import expressions
from agentdesk.core.errors import InvalidInput
from connectors import statements
from connectors.models import Risk, Tool
from connectors.outbound.client import SAFE_METHODS
from connectors.specs.calls import Call, EmailCall, HttpCall, SqlCall, parse_call
from connectors.specs.kinds import refusal


def check_call(kind: str, call: Any, parameters: dict[str, Any], *, risk: str | None = None) -> dict[str, Any]:
    """The call in its one spelling. InvalidInput's `fields` is keyed by dotted path inside the call."""
    try:
        parsed = parse_call(kind, call)
    except ValidationError as error:
        raise refusal(error) from None
    properties = parameters.get("properties") or {}
    for name in parsed.argument_names():
        if name not in properties:
            message = f"The call uses `{name}`, which is not a parameter. {expressions.suggest(name, properties)}"
            raise InvalidInput(message.strip(), fields={"path" if kind == "http" else "statement": message.strip()})
    on_the_reply = [(key, getattr(parsed, key)) for key in ("select", "succeeded_if", "failed_if")]
    for key, source in [*on_the_reply, *(("map", source) for source in parsed.map.values())]:
        try:
            if source:
                expressions.check(source, {"result": None, "request": None})
        except expressions.ExpressionError as error:
            raise InvalidInput(str(error), fields={key: str(error)}) from None
    if risk and (problem := risk_problem(parsed, risk)):
        raise InvalidInput(problem)
    return parsed.model_dump(mode="json", exclude_defaults=True)


def risk_problem(call: Call, risk: str) -> str:
    """Why this call cannot have this risk class, if it cannot."""
    if isinstance(call, EmailCall) and call.action.startswith("send") and risk != Risk.HIGH_STAKES:
        return "Mail that was sent cannot be taken back, so this tool must be high_stakes."
    if risk != Risk.READ:
        return "Only a read can have `paging`." if isinstance(call, HttpCall) and call.paging else ""
    writes = (
        (isinstance(call, EmailCall) and call.action != "get_draft")
        or (isinstance(call, SqlCall) and statements.is_write(call.statement))
        or (isinstance(call, HttpCall) and call.method in {"PUT", "PATCH", "DELETE"})
    )
    return "This call changes something, so the tool cannot be a read." if writes else ""


def call_warnings(tool: Tool) -> list[str]:
    """What an admin should look at twice."""
    call = parse_call(tool.connector.kind, tool.call)
    if tool.writes:
        return []
    if isinstance(call, HttpCall) and call.method not in SAFE_METHODS:
        return [f"{tool.name} is a read that sends a {call.method}. Make sure that it changes nothing."]
    if tool.upstream.get("definition", {}).get("hints", {}).get("readOnlyHint") is False:
        return [f"{tool.name} is a read, but its server says that it changes things."]
    return []


def call_expressions(tool: Tool) -> list[str]:
    """The expressions that shape the request. They see what a contract sees before the call."""
    return parse_call(tool.connector.kind, tool.call).expressions()


def call_state_names(tool: Tool) -> list[str]:
    call = parse_call(tool.connector.kind, tool.call)
    names = {name for source in call.expressions() for name in expressions.fields(source, "state")}
    return sorted(names | ({call.if_match} if isinstance(call, HttpCall) and call.if_match else set()))
