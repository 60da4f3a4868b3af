"""A model's entry in the workspace. The docstrings are published in the workspace file's JSON Schema."""

import os
import re
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from agentdesk.core.errors import InvalidInput
from agentdesk.core.specs import AnyCase, Name, Spec, Title
from connectors.specs.values import Secret, Url

Provider = Literal["openai", "azure", "openai-compatible", "anthropic", "google"]

ADDRESSES = {
    "openai": "https://api.openai.com/v1",
    "anthropic": "https://api.anthropic.com",
    "google": "https://generativelanguage.googleapis.com",
}
_SHORTHAND = re.compile(r"(openai-compatible|openai|azure|anthropic|google|ollama):(.+?)(?:@(https?://\S+))?")
_SMALL_CONTEXT = 8192
_LOCAL_CONTEXT = 16_000


class Profile(Spec):
    tools: Annotated[Literal["auto", "native", "json"], AnyCase] = "auto"
    """`json` drives a model with no tool calls of its own. `auto` turns to it when the server refuses tools."""
    context_tokens: Annotated[int, Field(ge=2048)] | None = None
    """Prompts are cut to fit. Default: 100,000, but for openai-compatible 16,000, or 4,096 with `json` tools."""
    max_output_tokens: Annotated[int, Field(ge=16)] | None = None
    """Default: an eighth of the context, and at most 8,192."""
    temperature: Annotated[float, Field(ge=0, le=2)] | None = None
    """Default: the provider's own, or 0 with `json` tools."""
    stream: bool = True
    json_schema: bool = True
    """The server can hold a reply to a JSON Schema. Otherwise the schema is only shown in the prompt."""


class Price(Spec):
    input: Annotated[float, Field(ge=0, le=1e6)]
    """For a million tokens."""
    output: Annotated[float, Field(ge=0, le=1e6)]
    cached_input: Annotated[float, Field(ge=0, le=1e6)] | None = None
    """For input that was read from the provider's cache. Default: a tenth of `input` at Anthropic, or else `input`."""


class ModelSpec(Spec):
    name: Name
    title: Title = ""
    provider: Annotated[Provider, AnyCase]
    model: Name
    """The provider's name for it."""
    base_url: Url | None = None
    api_key: Secret | None = None
    fallback: Name | None = None
    """The model to ask when this one fails. The guided planner comes last."""
    timeout_seconds: Annotated[float, Field(gt=0, le=900)] = 120
    price: Price | None = None
    """Default: the provider's list price in US dollars, where it is known."""
    profile: Profile = Profile()

    @model_validator(mode="after")
    def _can_be_reached(self) -> Self:
        if self.base_url is None and self.provider == "azure":
            raise ValueError("Give the resource's address as `base_url`, such as https://NAME.openai.azure.com.")
        if self.base_url is None and self.provider not in ADDRESSES:
            raise ValueError("Give the server's `base_url`, such as http://127.0.0.1:11434/v1.")
        if self.base_url is None and self.api_key is None:
            raise ValueError(f"{self.provider} needs an `api_key`.")
        return self

    @property
    def is_hosted(self) -> bool:
        return self.provider != "openai-compatible"

    @property
    def temperature(self) -> float | None:
        return (self.profile.temperature or 0) if self.profile.tools == "json" else self.profile.temperature

    @property
    def context_tokens(self) -> int:
        local = 4096 if self.profile.tools == "json" else _LOCAL_CONTEXT
        return self.profile.context_tokens or (100_000 if self.is_hosted else local)

    @property
    def window(self) -> int:
        """The context to ask Ollama for. It takes memory, so the default of a hosted model is too much."""
        return self.profile.context_tokens or min(self.context_tokens, _LOCAL_CONTEXT)

    @property
    def output_tokens(self) -> int:
        return self.profile.max_output_tokens or min(self.context_tokens // 8, 8192)

    @property
    def room(self) -> int:
        """Characters that a prompt may have. JSON and ids take about three to a token."""
        return 3 * max(self.context_tokens - self.output_tokens, 1000)

    @property
    def is_small(self) -> bool:
        return self.context_tokens <= _SMALL_CONTEXT

    def with_json_tools(self) -> Self:
        return self.model_copy(update={"profile": self.profile.model_copy(update={"tools": "json"})})


def from_shorthand(text: str, *, name: str = "main") -> dict[str, Any]:
    """A workspace entry from `PROVIDER:MODEL` or `PROVIDER:MODEL@URL`, with the provider's usual key variable."""
    if (found := _SHORTHAND.fullmatch(text.strip())) is None:
        raise InvalidInput(
            f"{text!r} names no model. Write PROVIDER:MODEL or PROVIDER:MODEL@URL, such as ollama:qwen3. "
            "The providers are openai, azure, anthropic, google, ollama and openai-compatible."
        )
    provider, model, address = found.groups()
    if provider == "ollama":
        provider, address = "openai-compatible", address or "http://127.0.0.1:11434/v1"
    variable = f"{provider.upper().replace('-', '_')}_API_KEY"
    key = {"env": variable} if provider != "openai-compatible" or os.environ.get(variable) else None
    return {"name": name, "provider": provider, "model": model, "base_url": address, "api_key": key}
