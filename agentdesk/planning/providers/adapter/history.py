"""The conversation as pydantic_ai has it, with the reasoning that a provider needs back beside each call."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from pydantic import ValidationError
from pydantic_ai import messages

from agentdesk.core.values import clean
from agentdesk.planning.providers import json_mode, tool_schemas
from agentdesk.planning.providers.messages import Reply, Request, Round, Said, ToolCall, Unusable


def reasoning_of(response: messages.ModelResponse, identity: str) -> Any:
    """The reply without its text and arguments, which leaves its thinking, its signatures and its ids, in order."""
    if not response.tool_calls:
        return None
    parts: list[messages.ModelResponsePart] = []
    for part in response.parts:
        if isinstance(part, messages.ToolCallPart):
            parts.append(replace(part, args=None))
        elif isinstance(part, messages.TextPart):
            parts.append(replace(part, content=""))
        elif isinstance(part, messages.ThinkingPart):
            parts.append(part)
    kept = messages.ModelResponse(
        parts, model_name=response.model_name, provider_name=response.provider_name, provider_url=response.provider_url
    )
    [dumped] = messages.ModelMessagesTypeAdapter.dump_python([kept], mode="json", exclude_none=True)
    return {"model": identity, "response": clean(dumped)}


def without_reasoning(request: Request) -> Request:
    return _with_rounds(request, lambda each: replace(each, reasoning=None))


def messages_of(request: Request, identity: str, *, marked: bool) -> list[messages.ModelMessage]:
    """With `marked`, the earlier turns end in a mark for the cache: the next turn starts with them too."""
    said: list[messages.ModelMessage] = [messages.ModelRequest([messages.SystemPromptPart(request.instructions)])]
    asked = [place for place, each in enumerate(request.history) if isinstance(each, Said) and each.role == "user"]
    ids: set[str] = set()
    for place, each in enumerate(request.history):
        if isinstance(each, Round):
            said += _round(each, _stored(each.reasoning, identity), place, ids)
        elif each.role == "assistant":
            said.append(messages.ModelResponse([messages.TextPart(each.text)]))
        elif marked and request.tools and place and place == asked[-1]:
            said.append(messages.ModelRequest([messages.UserPromptPart([messages.CachePoint(), each.text])]))
        else:
            said.append(messages.ModelRequest([messages.UserPromptPart(each.text)]))
    return said


def _stored(reasoning: Any, identity: str) -> messages.ModelResponse:
    """Another model's reasoning is of no use to this one, which would refuse its signatures."""
    if isinstance(reasoning, dict) and reasoning.get("model") == identity:
        with suppress(ValidationError):
            [response] = messages.ModelMessagesTypeAdapter.validate_python([reasoning.get("response")])
            if isinstance(response, messages.ModelResponse):
                return response
    return messages.ModelResponse([])


def _round(made: Round, stored: messages.ModelResponse, place: int, ids: set[str]) -> list[messages.ModelMessage]:
    """The round's own text and calls take the places of those in the stored reply, however many there are of each."""
    if not made.exchanges:
        return [messages.ModelResponse([messages.TextPart(made.text)])] if made.text.strip() else []
    slots = [*stored.parts, *(messages.ToolCallPart("", tool_call_id="") for _ in made.exchanges)]
    if not any(isinstance(slot, messages.TextPart) for slot in slots[: _first_call(slots)]):
        slots.insert(_first_call(slots), messages.TextPart(""))
    parts: list[messages.ModelResponsePart] = []
    results: list[messages.ToolReturnPart] = []
    text = made.text
    for slot in slots:
        if len(results) == len(made.exchanges):  # Providers refuse reasoning that leads to nothing.
            break
        if isinstance(slot, messages.ToolCallPart):
            exchange, key = made.exchanges[len(results)], slot.tool_call_id
            ids.add(key := key if key and key not in ids else f"c{place:04}{len(results):04}")
            kept: Any = {"id": slot.id, "provider_name": slot.provider_name, "provider_details": slot.provider_details}
            parts.append(messages.ToolCallPart(exchange.call.name, exchange.call.arguments, key, **kept))
            results.append(messages.ToolReturnPart(exchange.call.name, exchange.result, key))
        elif not isinstance(slot, messages.TextPart):
            parts.append(slot)
        elif text.strip():
            parts.append(replace(slot, content=text))
            text = ""
    return [replace(stored, parts=parts), messages.ModelRequest(results)]


def _first_call(parts: list[messages.ModelResponsePart]) -> int:
    return next(place for place, part in enumerate(parts) if isinstance(part, messages.ToolCallPart))


def renamed(request: Request) -> Request:
    """With the arguments of earlier calls under the names that the model is offered."""

    def rename(made: Round) -> Round:
        return replace(made, exchanges=[replace(each, call=_as_offered(each.call)) for each in made.exchanges])

    return _with_rounds(request, rename)


def named_back(reply: Reply, request: Request) -> Reply:
    offers, calls = {each.name: each for each in request.tools}, list(reply.calls)
    for place, call in enumerate(calls):
        if call.name in offers and (own := offers[call.name].own_names):
            with suppress(Unusable):  # Whoever reads the call tells the model that it is broken.
                arguments = json_mode.parsed(call.arguments)
                calls[place] = ToolCall(call.name, {own.get(key, key): value for key, value in arguments.items()})
    return replace(reply, calls=calls)


def _as_offered(call: ToolCall) -> ToolCall:
    arguments = json_mode.parsed(call.arguments)
    return ToolCall(call.name, {tool_schemas.wire_key(key): value for key, value in arguments.items()})


def _with_rounds(request: Request, change: Callable[[Round], Round]) -> Request:
    return replace(request, history=[change(each) if isinstance(each, Round) else each for each in request.history])
