"""One request to one provider, through pydantic_ai.direct. No other package sees its types. Import it lazily."""

import asyncio
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal

from pydantic_ai import direct, messages
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition

from agentdesk.core.values import clean_text
from agentdesk.planning.providers import configs, tool_schemas, transport
from agentdesk.planning.providers.adapter import failures, history, ollama
from agentdesk.planning.providers.adapter.servers import Quirk, Server, server_of
from agentdesk.planning.providers.messages import ModelFailed, Reply, Request, Round, ToolCall
from agentdesk.planning.providers.specs import ModelSpec
from connectors.outcomes import CallFailed
from connectors.specs.values import reveal

_DRAFT_SECONDS = 0.04


def send(
    spec: ModelSpec, request: Request, *, trusted: bool, on_text: Callable[[str], None] | None, window: int
) -> Reply:
    """Raises ModelFailed. The SDKs' own retries are off. `window` is the context, in tokens, to ask Ollama for."""
    try:
        key = reveal(spec.api_key)
        address = reveal(spec.base_url) or configs.address(spec)
    except CallFailed as failure:
        raise ModelFailed("is not set up", detail=str(failure)) from None
    server = server_of(spec.provider, spec.model, address, key, trusted, spec.timeout_seconds)
    draft, shown, started = "", "", threading.Event()

    def note(text: str) -> None:
        nonlocal draft
        draft = text
        started.set()

    def show() -> None:
        nonlocal shown
        if on_text and draft != shown:
            on_text(clean_text(shown := draft))

    async def guarded() -> Reply:
        streamed = note if on_text and spec.profile.stream else None
        try:
            async with asyncio.timeout(spec.timeout_seconds):
                if await ollama.serves(server):
                    reply = await ollama.respond(server, spec, history.renamed(request), streamed, window)
                else:
                    reply = await _adapting(server, spec, history.renamed(request), streamed)
                return history.named_back(reply, request)
        except ModelFailed:
            raise
        except Exception as error:  # A server can send anything, and the SDKs fail on it in every way.
            raise failures.explained(error, key) from error

    return transport.run(guarded(), started=started, meanwhile=show)


async def _adapting(server: Server, spec: ModelSpec, request: Request, on_text: Callable[[str], None] | None) -> Reply:
    """A refusal that says what this server wants instead is answered at once, by a request that does so."""
    while True:
        known = set(server.quirks), set(server.refused_tools)
        try:
            response = await _respond(server, spec, request, on_text)
        except Exception as error:
            refusal = failures.refusal(error)
            server.learn(refusal, [each.name for each in request.tools])
            if known != (server.quirks, server.refused_tools):
                continue
            if refusal.lacks_route:  # Then it was the model or the address that was wrong.
                server.quirks.discard(Quirk.NO_RESPONSES)
            has_reasoning = any(isinstance(each, Round) and each.reasoning for each in request.history)
            if not (has_reasoning and refusal.is_of_reasoning):
                raise
            request = history.without_reasoning(request)
        else:
            ollama.check_whole(response, request)
            if any(part.id == "reasoning_content" for part in response.parts if part.part_kind == "thinking"):
                server.quirks.add(Quirk.WANTS_REASONING_CONTENT)
            return _reply(server, spec, response)


def _settings(server: Server, spec: ModelSpec, request: Request) -> ModelSettings:
    settings = ModelSettings(max_tokens=spec.output_tokens)
    if spec.temperature is not None and Quirk.NO_TEMPERATURE not in server.quirks:
        settings["temperature"] = spec.temperature
    # Writing to a cache costs extra, and only a request with tools is followed by one that starts the same.
    settings.update(server.settings(caches=bool(request.tools)))
    return settings


def _parameters(server: Server, model: Model, spec: ModelSpec, request: Request) -> ModelRequestParameters:
    tools = []
    for each in request.tools:
        schema = tool_schemas.in_words(each.portable) if each.name in server.refused_tools else each.portable
        tools.append(
            ToolDefinition(name=each.name, description=each.description, parameters_json_schema=schema, strict=False)
        )
    parameters = ModelRequestParameters(function_tools=tools)
    # Anthropic holds replies only to a narrow kind of schema, so there it stands in the prompt alone.
    can_hold = spec.provider != "anthropic" and model.profile.get("supports_json_schema_output")
    if request.schema and spec.profile.json_schema and can_hold:
        shape = OutputObjectDefinition(json_schema=dict(request.schema), name="reply", strict=False)
        return replace(parameters, output_mode="native", output_object=shape)
    return parameters


async def _respond(
    server: Server, spec: ModelSpec, request: Request, on_text: Callable[[str], None] | None
) -> messages.ModelResponse:
    model = server.model()
    settings, parameters = _settings(server, spec, request), _parameters(server, model, spec, request)
    said = history.messages_of(request, server.identity, marked=spec.provider == "anthropic")
    if on_text is None:
        return await direct.model_request(model, said, model_settings=settings, model_request_parameters=parameters)
    async with direct.model_request_stream(
        model, said, model_settings=settings, model_request_parameters=parameters
    ) as stream:
        # Putting the text together costs as much as it is long, so that is done by the clock and not for each piece.
        loop, timer = asyncio.get_running_loop(), None
        async for _ in stream:
            if timer is None or timer.when() <= loop.time():
                timer = loop.call_later(_DRAFT_SECONDS, lambda: on_text(stream.get().text or ""))
        if timer:
            timer.cancel()
        response = stream.get()
    if response.finish_reason is None and not (response.provider_details or {}).get("finish_reason"):
        raise ModelFailed("broke off its reply", retry=True, billed=True)
    return response


def _reply(server: Server, spec: ModelSpec, response: messages.ModelResponse) -> Reply:
    if response.finish_reason == "content_filter":
        raise ModelFailed("declined to answer", billed=True)
    price: Decimal | None = None
    if spec.is_hosted and spec.price is None:
        with suppress(LookupError, AssertionError, ValueError):
            price = response.cost().total_price
    return Reply(
        text=clean_text(response.text or ""),
        calls=[ToolCall(clean_text(call.tool_name), call.args) for call in response.tool_calls],
        reasoning=history.reasoning_of(response, server.identity),
        cut_short=response.finish_reason == "length",
        input_tokens=response.usage.input_tokens,
        cache_read_tokens=response.usage.cache_read_tokens,
        cache_write_tokens=response.usage.cache_write_tokens,
        output_tokens=response.usage.output_tokens,
        list_price=price,
    )
