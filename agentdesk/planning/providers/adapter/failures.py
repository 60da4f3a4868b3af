"""What went wrong with a request: in a few words for the user, and in the provider's own for an admin."""

import json
import re
from dataclasses import dataclass
from typing import Any

from pydantic_ai import exceptions

from agentdesk.core.values import clean_text
from agentdesk.planning.providers.messages import ModelFailed, PromptTooLong, ToolsRefused
from connectors.outcomes import CallFailed

_LONGEST_DETAIL = 800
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


@dataclass(frozen=True)
class Refusal:
    status: int
    text: str
    """Empty unless the request itself was at fault."""
    lacks_route: bool

    @property
    def is_of_reasoning(self) -> bool:
        return any(word in self.text for word in ("signature", "encrypted", "thinking", "reasoning"))


def refusal(error: Exception) -> Refusal:
    status = getattr(error, "status_code", 0)
    is_malformed = status in (400, 422) and not isinstance(error, exceptions.ModelContextWindowExceededError)
    names_model = getattr(error, "provider_error_code", None) in ("model_not_found", "DeploymentNotFound")
    return Refusal(status, _words(error) if is_malformed else "", status in (404, 405, 501) and not names_model)


def explained(error: Exception, key: str) -> ModelFailed:
    causes: list[BaseException] = [error]
    while causes[-1].__cause__ is not None:
        causes.append(causes[-1].__cause__)
    if blocked := next((each for each in causes if isinstance(each, CallFailed)), None):
        return ModelFailed("is at an address that cannot be used", detail=str(blocked))
    status, wait = getattr(error, "status_code", 0), getattr(error, "retry_after", None)
    # An SDK says only "Connection error", of a bad certificate and of an unknown host alike.
    detail = f"HTTP {status}: {_words(error)}" if status else str(causes[-1]) or str(error)
    detail = clean_text(detail.replace(key, "[key]") if key else detail)[:_LONGEST_DETAIL]
    if isinstance(error, exceptions.ModelContextWindowExceededError):
        return too_long(detail)
    if status and _NO_TOOLS.search(detail):
        return ToolsRefused("has no tool calls", detail=detail)
    if status == 529:  # Gateways pass it on, whichever format they speak.
        return ModelFailed("is overloaded", retry=True, wait=wait, detail=detail)
    for kinds, fault, retry in _FAULTS:
        if isinstance(error, kinds):
            return ModelFailed(fault, retry=retry, wait=wait, detail=detail)
    return ModelFailed("broke off or garbled its reply", retry=True, detail=detail, billed=True)


def too_long(detail: str) -> PromptTooLong:
    return PromptTooLong("could not take in so much text", retry=True, wait=0, detail=detail)


def _words(error: Exception) -> str:
    """The message in an error's body. A gateway's `metadata` holds that of the provider behind it."""
    body: Any = getattr(error, "body", None) or str(error)
    body = body[0] if isinstance(body, list) else body
    body = body.get("error", body) if isinstance(body, dict) else body
    if isinstance(body, dict) and isinstance(body.get("message"), str) and "metadata" not in body:
        body = body["message"]
    return body if isinstance(body, str) else json.dumps(body, default=str)
