"""One model at one address: its pydantic_ai model, and what this process has found out about its server."""

import re
from collections.abc import Sequence
from enum import Enum, auto
from functools import lru_cache
from typing import Any

import httpx2
from pydantic_ai.models import Model

from agentdesk.core.values import digest
from agentdesk.planning.providers import transport
from agentdesk.planning.providers.adapter.failures import Refusal
from agentdesk.planning.providers.specs import ADDRESSES


class Quirk(Enum):
    """What a server wants, where neither its provider nor a model's name, which anyone can choose, tells us."""

    NO_RESPONSES = auto()
    WANTS_RESPONSES = auto()
    WANTS_MAX_COMPLETION_TOKENS = auto()
    WANTS_MAX_TOKENS = auto()
    WANTS_REASONING_CONTENT = auto()
    WANTS_SIGNATURES = auto()
    NO_ENCRYPTED_REASONING = auto()
    NO_TEMPERATURE = auto()


_SIGNS = {
    Quirk.WANTS_RESPONSES: re.compile(r"/v1/responses"),
    Quirk.WANTS_REASONING_CONTENT: re.compile(r"reasoning_content.*(?:passed back|missing)|Missing `reasoning_content"),
    Quirk.WANTS_SIGNATURES: re.compile(r"thought_signature"),
    Quirk.NO_ENCRYPTED_REASONING: re.compile(r"Encrypted content is not supported"),
    Quirk.NO_TEMPERATURE: re.compile(r"Unsupported (?:parameter|value): 'temperature'"),
}
_TOOL_AT_FAULT = re.compile(r"schema for function '([\w-]+)'|tools\.(\d+)\.\S*input_schema|declarations\[(\d+)\]")


class Server:
    def __init__(self, provider: str, name: str, address: str, key: str, trusted: bool, timeout: float) -> None:
        self.provider, self.name, self.key, self.timeout = provider, name, key, timeout
        self.url = httpx2.URL(address)
        self.http = transport.client(trusted=trusted, timeout=timeout)
        self.identity = digest([provider, name, address])[:16]
        self.is_azure = provider == "azure" or "api-version" in self.url.params
        self.is_vendors = address.rstrip("/") in ADDRESSES.values()
        self.is_ollama: bool | None = None
        self.quirks: set[Quirk] = set()
        self.refused_tools: set[str] = set()
        if "deepseek" in self.url.host or name.startswith("deepseek-"):
            self.quirks.add(Quirk.WANTS_REASONING_CONTENT)
        if self.url.host.endswith(".googleapis.com") or name.startswith("gemini"):
            self.quirks.add(Quirk.WANTS_SIGNATURES)
        self._models: dict[frozenset[Quirk], Model] = {}
        self.model()  # Here, so that the loop that all threads share never waits for an SDK to be imported.

    @property
    def speaks_responses(self) -> bool:
        if self.provider in ("anthropic", "google") or Quirk.NO_RESPONSES in self.quirks:
            return False
        if Quirk.WANTS_RESPONSES in self.quirks:
            return True
        if self.is_azure:  # A dated version has Chat Completions, unless the address says otherwise.
            is_dated = "api-version" in self.url.params and "/v1" not in self.url.path
            return self.url.path.endswith("/responses") or not (is_dated or "/deployments/" in self.url.path)
        return self.provider == "openai" or self.is_vendors

    def learn(self, refusal: Refusal, tools: Sequence[str]) -> None:
        self.quirks |= {quirk for quirk, sign in _SIGNS.items() if sign.search(refusal.text)}
        if "max_completion_tokens" in refusal.text:
            asks_for_it = "'max_tokens' is not supported" in refusal.text
            self.quirks.add(Quirk.WANTS_MAX_COMPLETION_TOKENS if asks_for_it else Quirk.WANTS_MAX_TOKENS)
        if refusal.lacks_route and self.speaks_responses and not self.is_vendors:
            self.quirks.add(Quirk.NO_RESPONSES)
        for name, *places in _TOOL_AT_FAULT.findall(refusal.text):
            self.refused_tools |= {each for at, each in enumerate(tools) if each == name or str(at) in places}

    def settings(self, *, caches: bool) -> Any:
        if self.provider == "anthropic":
            marks = ("anthropic_cache_tool_definitions", "anthropic_cache_instructions", "anthropic_cache_messages")
            return dict.fromkeys(marks, caches)
        return {"openai_store": False, "cache": caches} if self.speaks_responses else {}

    def model(self) -> Model:
        if (quirks := frozenset(self.quirks)) not in self._models:
            self._models[quirks] = self._built()
        return self._models[quirks]

    def _built(self) -> Model:
        key = self.key or "none"  # Without one, an SDK would send the key that it finds in the environment.
        address, http = str(self.url), self.http
        if self.provider == "anthropic":
            from anthropic import AsyncAnthropic
            from pydantic_ai.models.anthropic import AnthropicModel
            from pydantic_ai.providers.anthropic import AnthropicProvider

            claude = AsyncAnthropic(
                api_key=key, base_url=address, http_client=http, max_retries=0, timeout=self.timeout
            )
            return AnthropicModel(self.name, provider=AnthropicProvider(anthropic_client=claude))
        if self.provider == "google":
            from google.genai.types import HttpRetryOptions
            from pydantic_ai.models.google import GoogleModel
            from pydantic_ai.providers.google import GoogleProvider

            once = HttpRetryOptions(attempts=1)
            google = GoogleProvider(api_key=key, base_url=address, http_client=http, retry_options=once)
            return GoogleModel(self.name, provider=google)
        from agentdesk.planning.providers.adapter import openai_formats

        return openai_formats.model_of(self, key)


server_of = lru_cache(maxsize=32)(Server)
