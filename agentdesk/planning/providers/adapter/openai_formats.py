"""OpenAI's two formats: Responses, for OpenAI and Azure, and Chat Completions, which the other servers speak."""

import json
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Any

from openai import AsyncOpenAI, AsyncStream, NotGiven, Omit
from openai.types.chat import ChatCompletion, ChatCompletionChunk
from pydantic_ai.models import Model
from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel, OpenAIStreamedResponse
from pydantic_ai.profiles.google import GoogleOpenAPISchemaTransformer
from pydantic_ai.profiles.openai import OpenAIModelProfile
from pydantic_ai.providers.azure import AzureProvider
from pydantic_ai.providers.openai import OpenAIProvider

from agentdesk.planning.providers.adapter.servers import Quirk, Server

_UNSIGNED = {"google": {"thought_signature": "skip_thought_signature_validator"}}
"""What Google's guide gives for a call that Gemini did not write."""


def model_of(server: Server, key: str) -> Model:
    path, query = _place(server)
    client: Any = AsyncOpenAI(
        api_key=key,
        base_url=server.url.copy_with(path=path, query=None),
        default_query=query,
        default_headers={"api-key": key} if server.is_azure else None,
        http_client=server.http,
        max_retries=0,
        timeout=server.timeout,
    )
    provider = AzureProvider(openai_client=client) if server.is_azure else OpenAIProvider(openai_client=client)
    quirks = frozenset(server.quirks)
    if server.speaks_responses:
        reasons = Quirk.NO_ENCRYPTED_REASONING not in quirks and not server.name.startswith(("gpt-3", "gpt-4"))
        profile = OpenAIModelProfile(openai_supports_encrypted_reasoning_content=reasons)
        return OpenAIResponsesModel(server.name, provider=provider, profile=profile)
    is_openais = (server.provider == "openai" or server.is_azure) and Quirk.WANTS_MAX_TOKENS not in quirks
    profile = OpenAIModelProfile(
        supports_json_schema_output=True,
        json_schema_transformer=GoogleOpenAPISchemaTransformer if Quirk.WANTS_SIGNATURES in quirks else None,
        openai_supports_strict_tool_definition=False,
        openai_chat_streaming_requires_finish_reason=True,
        openai_chat_function_tools_require_reasoning_off=False,  # A gateway may take them. Its refusal will say.
        openai_chat_supports_max_completion_tokens=is_openais or Quirk.WANTS_MAX_COMPLETION_TOKENS in quirks,
    )
    client.chat.completions.create = _plain_create(client, quirks)
    return _ChatModel(server.name, provider=provider, profile=profile)


def _place(server: Server) -> tuple[str, dict[str, str]]:
    """The path that the SDK adds to, and the query. Azure's portal shows a resource's address, or a whole request's."""
    path = server.url.path.rstrip("/").removesuffix("/chat/completions").removesuffix("/responses")
    query = dict(server.url.params)
    resource = path.partition("/openai")[0]
    is_bare = path in (resource + "/openai", "")
    if not server.is_azure or server.url.path.endswith("/responses"):
        return path, query
    if server.speaks_responses and (is_bare or "/deployments/" in path):
        return f"{resource}/openai/v1", {name: value for name, value in query.items() if name != "api-version"}
    if is_bare:
        return resource + (f"/openai/deployments/{server.name}" if "api-version" in query else "/openai/v1"), query
    return path, query


def _plain_create(client: Any, quirks: frozenset[Quirk]) -> Any:
    """The SDK's own `create` walks the whole prompt against its type hints, which is a third of a call's CPU.

    pydantic_ai has already put it in the wire's form, so that changes nothing.
    """
    chunks = AsyncStream[ChatCompletionChunk]

    async def create(*, extra_headers: Any, extra_body: Any, timeout: Any, **keys: Any) -> Any:
        body = {name: value for name, value in keys.items() if not isinstance(value, Omit | NotGiven)}
        for message in body["messages"]:
            _stand_in_for_reasoning(message, quirks)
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


def _stand_in_for_reasoning(message: dict[str, Any], quirks: frozenset[Quirk]) -> None:
    """An earlier turn has none, and nor has a call that we or another model made, but these servers insist."""
    if message["role"] == "assistant" and Quirk.WANTS_REASONING_CONTENT in quirks:
        message["reasoning_content"] = message.get("reasoning_content") or " "
    if message.get("tool_calls") and Quirk.WANTS_SIGNATURES in quirks:
        message["tool_calls"][0].setdefault("extra_content", _UNSIGNED)


@dataclass
class _Call:
    index: int
    id: str | None
    name: str
    arguments: str = ""

    def is_followed_by(self, key: str | None, function: Any) -> bool:
        """Whether a piece starts another call. Ids alone cannot say: servers leave them out, and double them."""
        if not function.name:
            return False
        if key and self.id and key != self.id:
            return True
        try:
            json.loads(self.arguments)
        except ValueError:
            return False
        return bool(function.arguments) or function.name != self.name


class _ChatStream(OpenAIStreamedResponse):
    async def validate_chunks(self) -> AsyncIterator[ChatCompletionChunk]:
        """Gives each call an index of its own. Some servers send all of them at 0, or at none."""
        latest: dict[int | None, _Call] = {}
        count = 0
        async for chunk in super().validate_chunks():
            if chunk.system_fingerprint:
                self.provider_details = {**(self.provider_details or {}), "fingerprint": chunk.system_fingerprint}
            pieces = [each for choice in chunk.choices or () if choice.delta for each in choice.delta.tool_calls or ()]
            for piece in pieces:
                call, function = latest.get(piece.index), piece.function
                if call is None or (function and call.is_followed_by(piece.id, function)):
                    call = latest[piece.index] = _Call(count, piece.id, (function and function.name) or "")
                    count += 1
                elif function and function.name == call.name:
                    function.name = None
                call.arguments += (function and function.arguments) or ""
                piece.index = call.index
            yield chunk


class _ChatModel(OpenAIChatModel):
    """Its replies keep their fingerprint, by which Ollama is known behind a gateway."""

    def _process_provider_details(self, response: ChatCompletion) -> dict[str, Any]:
        return {**(super()._process_provider_details(response) or {}), "fingerprint": response.system_fingerprint}

    @property
    def streamed_response_cls(self) -> type[OpenAIStreamedResponse]:
        return _ChatStream
