"""The settings of each kind of connector."""

from email.utils import parseaddr
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, TypeAdapter, ValidationError, field_validator, model_validator

from agentdesk.core.errors import InvalidInput
from agentdesk.core.specs import AnyCase, Name, Names, Spec, Title
from connectors.specs.auth import Auth
from connectors.specs.values import HeaderName, Secret, Text, Url


class BaseConnector(Spec):
    name: Name
    title: Title = ""
    timeout_seconds: float = Field(default=10, gt=0, le=300)
    """The limit for a whole call."""
    trusted: bool = False
    """Text from documents and other systems may be sent to it without asking the requester."""


class HttpConnector(BaseConnector):
    kind: Literal["http"] = "http"
    base_url: Url
    auth: Auth | None = None
    headers: dict[HeaderName, Text] = {}
    """Sent with every call, as written. Secrets belong in `auth`."""
    health_path: str = Field(default="", pattern=r"^(/\S*)?$")
    """A path that answers a GET with 2xx when the target and the credentials are in order."""
    openapi_url: Url | None = None
    """Where its description is published. Imported tools are compared with it every hour."""

    @field_validator("base_url")
    @classmethod
    def _no_query(cls, value: Any) -> Any:
        if isinstance(value, str) and ("?" in value or "#" in value):
            raise ValueError("a base URL has no ? or # in it")
        return value

    @field_validator("headers")
    @classmethod
    def _no_credentials(cls, headers: dict[str, Any]) -> dict[str, Any]:
        if any(name.lower() in {"authorization", "cookie"} and isinstance(headers[name], str) for name in headers):
            raise ValueError("credentials go under `auth`, where they are encrypted")
        return headers


class McpConnector(BaseConnector):
    kind: Literal["mcp"] = "mcp"
    url: Url | None = None
    """A Streamable HTTP server."""
    auth: Auth | None = None
    command: Text | None = None
    """A program that speaks MCP over stdio. Only the operator can name one."""
    args: list[Text] = []
    environment: dict[str, Secret] = {}
    """Variables for the program, which inherits no others but the likes of PATH and HOME."""

    @model_validator(mode="after")
    def _one_transport(self) -> Self:
        if (self.url is None) == (self.command is None):
            raise ValueError("an MCP connector needs either `url` or `command`")
        if self.command and self.auth:
            raise ValueError("a command takes its secrets from `environment`, not from `auth`")
        if self.url and (self.args or self.environment):
            raise ValueError("`args` and `environment` go with `command`")
        return self


class SqlConnector(BaseConnector):
    kind: Literal["sql"] = "sql"
    url: Secret
    """postgresql://USER:PASSWORD@HOST/DATABASE"""


class EmailConnector(BaseConnector):
    kind: Literal["email"] = "email"
    host: Text
    port: int = Field(default=587, ge=1, le=65535)
    security: Annotated[Literal["starttls", "tls", "none"], AnyCase] = "starttls"
    sender: Text
    """The From address."""
    username: Text | None = None
    password: Secret | None = None
    allowed_domains: Names = []
    """If given, mail goes to these domains only."""

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if isinstance(self.sender, str) and ("@" not in parseaddr(self.sender)[1] or not self.sender.isprintable()):
            raise ValueError("`sender` must be an email address")
        if (self.username is None) != (self.password is None):
            raise ValueError("give both `username` and `password`, or neither")
        return self


class PythonConnector(BaseConnector):
    kind: Literal["python"] = "python"
    secrets: dict[str, Secret] = {}
    """Handed to its functions in their context."""


AnyConnector = HttpConnector | McpConnector | SqlConnector | EmailConnector | PythonConnector
CONNECTOR_SPECS: dict[str, type[AnyConnector]] = {
    "http": HttpConnector,
    "mcp": McpConnector,
    "sql": SqlConnector,
    "email": EmailConnector,
    "python": PythonConnector,
}


def _with_kind(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    kind = str(value.get("kind", "http")).strip().lower()
    if kind not in CONNECTOR_SPECS:
        raise ValueError(f"`kind` must be one of {', '.join(CONNECTOR_SPECS)}, not {value['kind']!r}")
    return {**value, "kind": kind}


ConnectorSpec = Annotated[AnyConnector, Field(discriminator="kind"), BeforeValidator(_with_kind)]
_adapter: TypeAdapter[AnyConnector] = TypeAdapter(ConnectorSpec)


def parse_connector(data: Any) -> AnyConnector:
    try:
        return _adapter.validate_python(data)
    except ValidationError as error:
        raise refusal(error, skip=1) from None


def refusal(error: ValidationError, *, skip: int = 0) -> InvalidInput:
    """Pydantic's own text quotes the input, which may be a secret. `fields` is keyed by dotted path."""
    words = {"extra_forbidden": "there is no such setting", "missing": "it is required"}
    fields = {
        ".".join(str(part) for part in problem["loc"][skip:] if part != "[key]"): words.get(problem["type"])
        or problem["msg"].removeprefix("Value error, ").rstrip(".")
        for problem in error.errors()
    }
    sentences = [f"`{path}`: {text}." if path else f"{text[0].upper()}{text[1:]}." for path, text in fields.items()]
    return InvalidInput(" ".join(sentences), fields=fields)
