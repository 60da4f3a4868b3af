"""Values that are secret, or that come from the server's environment."""

import os
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, SecretStr, ValidationError, ValidatorFunctionWrapHandler, WrapValidator

from agentdesk.core.errors import InvalidInput
from agentdesk.core.specs import Spec
from connectors.outbound.addresses import parse_url
from connectors.outcomes import CallFailed, Cause


class FromEnvironment(Spec):
    env: str = Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")
    """The name of a variable in the server's environment."""


class Stored(Spec):
    """Stands for the secret that was saved before."""

    stored: Literal[True]


def _text_or_reference(value: Any, handler: ValidatorFunctionWrapHandler) -> Any:
    if isinstance(value, int) and not isinstance(value, bool):
        value = str(value)
    if isinstance(value, str) and not (value := value.strip()):
        raise ValueError("it is empty")
    try:
        return handler(value)
    except ValidationError:
        raise ValueError("write it as text, or as {env: NAME}") from None


def _address(value: Any) -> Any:
    if isinstance(value, str):
        try:
            parse_url(value)
        except InvalidInput as error:
            raise ValueError(str(error)) from None
    return value


def _header_name(name: str) -> str:
    if not name or not name.isascii() or not name.replace("-", "a").replace("_", "a").replace(".", "a").isalnum():
        raise ValueError(f"{name!r} is not a header name")
    if name.lower() in {"host", "content-length", "transfer-encoding", "connection"}:
        raise ValueError(f"the {name} header cannot be set")
    return name


Text = Annotated[str | FromEnvironment, WrapValidator(_text_or_reference)]
Secret = Annotated[SecretStr | FromEnvironment | Stored, WrapValidator(_text_or_reference)]
Url = Annotated[Text, AfterValidator(_address)]
HeaderName = Annotated[str, AfterValidator(_header_name)]


def peek(value: str | SecretStr | FromEnvironment | Stored | None) -> str:
    """The value in this process, or nothing."""
    if isinstance(value, FromEnvironment):
        return os.environ.get(value.env, "").strip()
    if isinstance(value, SecretStr):
        return value.get_secret_value()
    return value if isinstance(value, str) else ""


def reveal(value: str | SecretStr | FromEnvironment | Stored | None) -> str:
    text = peek(value)
    if not text and isinstance(value, FromEnvironment):
        raise CallFailed(f"The server's environment has no {value.env}.", cause=Cause.UNAVAILABLE)
    return text
