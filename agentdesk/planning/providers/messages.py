"""What is said to a model and what it says back, the same for every provider."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Literal

from django.utils.functional import cached_property

from agentdesk.planning.providers import tool_schemas


@dataclass(frozen=True)
class Offer:
    name: str
    description: str
    parameters: Mapping[str, Any]

    @cached_property
    def portable(self) -> dict[str, Any]:
        return tool_schemas.portable(self.parameters)

    @cached_property
    def own_names(self) -> dict[str, str]:
        """Of the parameters that `portable` has renamed."""
        names = tool_schemas.names(self.parameters)
        return {key: name for name in names if (key := tool_schemas.wire_key(name)) != name}

    @cached_property
    def size(self) -> int:
        return len(self.name) + len(self.description) + len(json.dumps(self.portable))


@dataclass(frozen=True)
class ToolCall:
    """It has no id: a model's ids can be missing or doubled, so only the adapter deals with them."""

    name: str
    arguments: Any
    """In a reply, whatever the model wrote."""


@dataclass(frozen=True)
class Said:
    role: Literal["user", "assistant"]
    text: str


@dataclass(frozen=True)
class Exchange:
    """A call together with its result, so that no call can be left without one."""

    call: ToolCall
    result: str


@dataclass(frozen=True)
class Round:
    """One reply of the model that held calls: each with its result, and the text that it wrote beside them."""

    exchanges: Sequence[Exchange]
    text: str = ""
    reasoning: Any = None
    """That reply's `reasoning`, or None where there is none to hand back."""


@dataclass(frozen=True, kw_only=True)
class Request:
    instructions: str
    history: Sequence[Said | Round]
    tools: Sequence[Offer] = ()
    must_call: bool = False
    """With `json` tools, the schema leaves no room for an answer."""
    schema: Mapping[str, Any] | None = None
    """The reply must be JSON that fits this."""

    @property
    def size(self) -> int:
        """In characters."""
        exchanges = [one for each in self.history if isinstance(each, Round) for one in each.exchanges]
        said = [*(each.text for each in self.history), *(f"{each.call}{each.result}" for each in exchanges)]
        return len(self.instructions) + sum(map(len, said)) + sum(each.size for each in self.tools)


@dataclass(frozen=True, kw_only=True)
class Reply:
    text: str = ""
    calls: Sequence[ToolCall] = ()
    reasoning: Any = None
    """JSON that only the adapter reads: what the provider needs back with these calls, and which model wrote it."""
    cut_short: bool = False
    """It reached the limit on its length."""
    input_tokens: int = 0
    """With those that were read from the provider's cache, or written to it."""
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    output_tokens: int = 0
    list_price: Decimal | None = None


class Unusable(Exception):
    """The reply is wrong in a way that the model can put right. The message is written to the model."""

    def __init__(self, message: str, *, fault: str = "gave a reply that could not be used") -> None:
        super().__init__(message)
        self.fault = fault


class ModelFailed(Exception):
    """The message completes "The model NAME …", and is safe to show to anyone."""

    def __init__(
        self, fault: str, *, retry: bool = False, wait: float | None = None, detail: str = "", billed: bool = False
    ) -> None:
        super().__init__(fault)
        self.retry, self.wait, self.billed = retry, wait, billed
        self.detail = detail
        """The provider's own words, for an admin."""


class ToolsRefused(ModelFailed):
    pass


class PromptTooLong(ModelFailed):
    pass
