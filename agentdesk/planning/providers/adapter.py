"""One request to one provider, through pydantic_ai.direct. No other module sees its types. Import it lazily."""

import asyncio
import json
import re
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from functools import lru_cache
from typing import Any

from pydantic_ai import direct, exceptions, messages
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition

from agentdesk.core.values import clean_text
from agentdesk.planning.providers import configs, transport
from agentdesk.planning.providers.messages import (
    ModelFailed,
    PromptTooLong,
    Reply,
    Request,
    Said,
    ToolCall,
    ToolsRefused,
)
from agentdesk.planning.providers.specs import ADDRESSES, ModelSpec
from connectors.outcomes import CallFailed
from connectors.specs.values import reveal

_DRAFT_SECONDS = 0.04
_NO_TOOLS = re.compile(r"not support (?:tool|function)|tools? .{0,40}(?:not supported|requires)", re.IGNORECASE)
_FAULTS: list[tuple[type[Exception] | tuple[type[Exception], ...], str, bool]] = [
    (exceptions.ModelQuotaExceededError, "has used up its quota", False),
    (exceptions.ModelRateLimitError, "is limiting our requests", True),
    (exceptions.ModelUnavailableError, "is overloaded", True),
    (exceptions.ModelServerError, "had a server error", True),
    ((TimeoutError, exceptions.ModelTimeoutError), "did not answer in time", False),
    (exceptions.ModelConnectionError, "could not be reached, or broke off", True),
    (exceptions.ModelAuthenticationError, "did not accept the API key", False),
    (exceptions.ModelNotFoundError, "is not known to its provider", False),
    ((exceptions.ModelHTTPError, exceptions.UserError), "refused the request", False),
]


def send(spec: ModelSpec, request: Request, *, trusted: bool, on_text: Callable[[str], None] | None) -> Reply:
    """Raises ModelFailed. It is tried once: the SDKs' own retries are off."""
    try:
        key = reveal(spec.api_key)
        address = reveal(spec.base_url) or configs.address(spec)
    except CallFailed as failure:
        raise ModelFailed("is not set up", detail=str(failure)) from None
    model = _model(spec.provider, spec.model, address, key, trusted, spec.timeout_seconds)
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
        try:
            async with asyncio.timeout(spec.timeout_seconds):
                return _reply(spec, await _respond(model, spec, request, note if on_text else None))
        except ModelFailed:
            raise
        except Exception as error:  # A server can send anything, and the SDKs fail on it in every way.
            raise _failure(error, key) from error

    return transport.run(guarded(), started=started, meanwhile=show)


@lru_cache(maxsize=32)
def _model(provider: str, name: str, address: str, key: str, trusted: bool, timeout: float) -> Model:
    http = transport.client(trusted=trusted, timeout=timeout)
    key = key or "none"  # Without one, an SDK would send the key that it finds in the environment.
    if provider == "anthropic":
        from anthropic import AsyncAnthropic
        from pydantic_ai.models.anthropic import AnthropicModel
        from pydantic_ai.providers.anthropic import AnthropicProvider

        claude = AsyncAnthropic(api_key=key, base_url=address, http_client=http, max_retries=0, timeout=timeout)
        return AnthropicModel(name, provider=AnthropicProvider(anthropic_client=claude))
    if provider == "google":
        from google.genai.types import HttpRetryOptions
        from pydantic_ai.models.google import GoogleModel
        from pydantic_ai.providers.google import GoogleProvider

        once = HttpRetryOptions(attempts=1)
        return GoogleModel(
            name, provider=GoogleProvider(api_key=key, base_url=address, http_client=http, retry_options=once)
        )
    from openai import AsyncOpenAI
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.profiles.openai import OpenAIModelProfile
    from pydantic_ai.providers.openai import OpenAIProvider

    profile = OpenAIModelProfile(openai_chat_streaming_requires_finish_reason=True)
    if provider == "openai-compatible":
        profile["supports_json_schema_output"] = True
        profile["json_schema_transformer"] = None
        profile["openai_supports_strict_tool_definition"] = False
        profile["openai_chat_supports_max_completion_tokens"] = False
    client = AsyncOpenAI(api_key=key, base_url=address, http_client=http, max_retries=0, timeout=timeout)
    client.chat.completions.create = _plain_create(client)  # type: ignore[method-assign]
    return OpenAIChatModel(name, provider=OpenAIProvider(openai_client=client), profile=profile)


def _plain_create(client: Any) -> Any:
    """The SDK's own `create` walks the whole prompt against its type hints, which is a third of a call's CPU.

    pydantic_ai has already put it in the wire's form, so that changes nothing.
    """
    from openai import AsyncStream, NotGiven, Omit
    from openai.types.chat import ChatCompletion, ChatCompletionChunk

    chunks = AsyncStream[ChatCompletionChunk]

    async def create(*, extra_headers: Any, extra_body: Any, timeout: Any, **keys: Any) -> Any:
        body = {name: value for name, value in keys.items() if not isinstance(value, Omit | NotGiven)}
        content = json.dumps(body | (extra_body or {}), ensure_ascii=False, allow_nan=False, separators=(",", ":"))
        options = {"headers": extra_headers, "timeout": timeout, "security": {"bearer_auth": True}}
        return await client.post(
            "/chat/completions",
            content=content.encode(),
            options=options,
            cast_to=ChatCompletion,
            stream=keys["stream"],
            stream_cls=chunks,
        )

    return create


async def _respond(
    model: Model, spec: ModelSpec, request: Request, on_text: Callable[[str], None] | None
) -> messages.ModelResponse:
    settings = ModelSettings(max_tokens=spec.output_tokens)
    if spec.profile.temperature is not None or spec.profile.tools == "json":
        settings["temperature"] = spec.profile.temperature or 0
    tools = [
        ToolDefinition(
            name=each.name, description=each.description, parameters_json_schema=dict(each.parameters), strict=False
        )
        for each in request.tools
    ]
    parameters = ModelRequestParameters(function_tools=tools)
    # Anthropic holds replies only to a narrow kind of schema, so there it stands in the prompt alone.
    can_hold = spec.provider != "anthropic" and model.profile.get("supports_json_schema_output")
    if request.schema and spec.profile.json_schema and can_hold:
        shape = OutputObjectDefinition(json_schema=dict(request.schema), name="reply", strict=False)
        parameters = replace(parameters, output_mode="native", output_object=shape)
    history = _history(request)
    if on_text is None or not spec.profile.stream:
        return await direct.model_request(model, history, model_settings=settings, model_request_parameters=parameters)
    async with direct.model_request_stream(
        model, history, model_settings=settings, model_request_parameters=parameters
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


def _history(request: Request) -> list[messages.ModelMessage]:
    history: list[messages.ModelMessage] = []
    for place, each in enumerate(request.history):
        if not isinstance(each, Said):
            made = {f"c{place:04}{number:04}": one for number, one in enumerate(each.exchanges)}
            calls = [messages.ToolCallPart(one.call.name, one.call.arguments, key) for key, one in made.items()]
            results = [messages.ToolReturnPart(one.call.name, one.result, key) for key, one in made.items()]
            history.append(messages.ModelResponse([*([messages.TextPart(each.text)] if each.text else []), *calls]))
            history.append(messages.ModelRequest(results))
        elif each.role == "user":
            history.append(messages.ModelRequest([messages.UserPromptPart(each.text)]))
        else:
            history.append(messages.ModelResponse([messages.TextPart(each.text)]))
    return [messages.ModelRequest([messages.SystemPromptPart(request.instructions)]), *history]


def _reply(spec: ModelSpec, response: messages.ModelResponse) -> Reply:
    if response.finish_reason == "content_filter":
        raise ModelFailed("declined to answer", billed=True)
    price: Decimal | None = None
    if spec.provider in ADDRESSES and spec.price is None:
        with suppress(LookupError, AssertionError, ValueError):
            price = response.cost().total_price
    return Reply(
        text=clean_text(response.text or ""),
        calls=[ToolCall(clean_text(call.tool_name), call.args) for call in response.tool_calls],
        cut_short=response.finish_reason == "length",
        input_tokens=response.usage.input_tokens,
        output_tokens=response.usage.output_tokens,
        list_price=price,
    )


def _failure(error: Exception, key: str) -> ModelFailed:
    cause: BaseException | None = error
    while cause is not None:
        if isinstance(cause, CallFailed):
            return ModelFailed("is at an address that cannot be used", detail=str(cause))
        cause = cause.__cause__
    body: Any = getattr(error, "body", None)
    detail = clean_text(json.dumps(body, default=str) if body else str(error))
    detail = (detail.replace(key, "[key]") if key else detail)[:400]
    if isinstance(error, exceptions.ModelContextWindowExceededError):
        return PromptTooLong("could not take in so much text", retry=True, wait=0, detail=detail)
    if isinstance(error, exceptions.ModelHTTPError) and _NO_TOOLS.search(detail):
        return ToolsRefused("has no tool calls", detail=detail)
    if getattr(error, "status_code", 0) == 529:  # Gateways pass it on, whichever format they speak.
        return ModelFailed("is overloaded", retry=True, wait=getattr(error, "retry_after", None), detail=detail)
    for kinds, fault, retry in _FAULTS:
        if isinstance(error, kinds):
            return ModelFailed(fault, retry=retry, wait=getattr(error, "retry_after", None), detail=detail)
    return ModelFailed("broke off or garbled its reply", retry=True, detail=detail, billed=True)
