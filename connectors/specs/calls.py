"""A tool's `call`, for each kind of connector."""

import json
import re
from functools import lru_cache
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from agentdesk.core.expressions import Expression, Shape, sources
from agentdesk.core.specs import AnyCase, Name, Names, Spec
from connectors import statements
from connectors.specs.values import HeaderName

PLACEHOLDER = re.compile(r"\{([^{}/]+)\}")

Method = Annotated[
    Literal["GET", "HEAD", "OPTIONS", "POST", "PUT", "PATCH", "DELETE"],
    BeforeValidator(lambda value: value.strip().upper() if isinstance(value, str) else value),
]
Statement = Annotated[str, AfterValidator(statements.checked)]


class Call(Spec):
    select: Expression | None = None
    """The part of the reply to go on with, as an expression over `result` and `request`."""
    map: dict[str, Expression] = {}
    """Builds a record from `result`, or one from each item if it is a list."""
    keep: Names = []
    """The only fields to keep, as dotted paths. A path goes through lists."""
    succeeded_if: Expression | None = None
    """A condition on `result`, the reply as it came. A reply for which it does not hold is no success."""
    failed_if: Expression | None = None
    """A condition on `result` that holds only if the target did nothing."""

    def expressions(self) -> list[str]:
        """Those that shape the request."""
        return []

    def argument_names(self) -> list[str]:
        """The arguments that it cannot do without."""
        return []

    @property
    def is_repeatable(self) -> bool:
        """The target applies one key only once."""
        return False

    @property
    def is_conditional(self) -> bool:
        """The target refuses the write if the record has changed."""
        return False

    @property
    def deletes(self) -> bool:
        return False


class Paging(Spec):
    style: Annotated[Literal["link", "url", "cursor", "page", "offset"], AnyCase]
    items: str = ""
    """The dotted path of each page's list. Leave it out if the page is the list."""
    next: str = ""
    """The dotted path of the next page's URL or cursor."""
    parameter: str = ""
    """The query parameter (or, where there is a body, the dotted path in it) that takes the cursor, page or offset."""
    max_pages: int = Field(default=5, ge=1, le=100)

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.style in {"url", "cursor"} and not self.next:
            raise ValueError(f"paging by {self.style} needs `next`")
        if self.style in {"cursor", "page", "offset"} and not self.parameter:
            raise ValueError(f"paging by {self.style} needs `parameter`")
        return self

    @property
    def is_counted(self) -> bool:
        """We work out the next page, where other styles are told it."""
        return self.style in {"page", "offset"}


class HttpCall(Call):
    method: Method
    path: str
    query: dict[str, Shape] | None = None
    headers: dict[HeaderName, Shape] = {}
    body: Shape = None
    encoding: Annotated[Literal["json", "form", "multipart"], AnyCase] = "json"
    styles: dict[str, Annotated[Literal["comma", "space", "pipe", "json", "flat"], AnyCase]] = {}
    """How a list or an object is written in a query or a form. By default: a=1&a=2, and a[b]=1."""
    idempotency_header: HeaderName | None = None
    """Only if the target honours it."""
    honours_key: bool = False
    """The target applies a request only once for each `action.key` in its body or query."""
    if_match: Name | None = None
    """The state read whose ETag is sent, only if the target honours it."""
    paging: Paging | None = None
    first_page_only: bool = False
    """The first page is all that is wanted, so a reply that says there is more still counts as whole."""

    @field_validator("path")
    @classmethod
    def _own_origin(cls, path: str) -> str:
        if not path.startswith("/") or path.startswith("//"):
            raise ValueError("a path starts with one /, and is added to the connector's base URL")
        if re.search(r"[{}#\\\s]", PLACEHOLDER.sub("x", path)) or {".", ".."} & set(path.split("/")):
            raise ValueError("a path holds no spaces, #, \\ or .., and names an argument as {name}")
        return path

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.body is not None and self.method in {"GET", "HEAD"}:
            raise ValueError(f"a {self.method} has no body; use `query`")
        if self.paging and self.first_page_only:
            raise ValueError("give `paging` or `first_page_only`, not both")
        if self.honours_key and not any("action.key" in source for source in self.expressions()):
            raise ValueError("`honours_key` needs action.key in the body, the query or a header")
        if any(name.lower() == "authorization" for name in self.headers):
            raise ValueError("credentials go under the connector's `auth`")
        return self

    def expressions(self) -> list[str]:
        return sources([self.query, self.headers, self.body])

    def argument_names(self) -> list[str]:
        return PLACEHOLDER.findall(self.path)

    @property
    def is_repeatable(self) -> bool:
        return bool(self.idempotency_header) or self.honours_key

    @property
    def is_conditional(self) -> bool:
        return bool(self.if_match)

    @property
    def deletes(self) -> bool:
        return self.method == "DELETE"


class ShapedCall(Call):
    arguments: dict[str, Shape] | None = None
    """What to pass instead of the tool's own arguments."""

    def expressions(self) -> list[str]:
        return sources(self.arguments)


class McpCall(ShapedCall):
    tool: Name
    """Its name on the server."""
    not_found: Names = []
    """Words in an error result that mean "there is no such record"."""
    errors_change_nothing: bool = False
    """Say so if the server reports an error only when it has done nothing. Otherwise a person has to look."""


class PythonCall(ShapedCall):
    function: Name
    """The name of an entry point in the group `agentdesk.tools`."""
    honours_key: bool = False
    """The function acts only once for each `context.key`."""

    @property
    def is_repeatable(self) -> bool:
        return self.honours_key


class SqlCall(Call):
    statement: Statement
    values: dict[str, Expression] = {}
    """Parameters that are not arguments."""
    one: bool = False
    """Return the one row rather than a list. No row is "not found"."""
    rows: int = Field(default=1, ge=0)
    """How many rows a write must affect. With any other count it is rolled back."""
    check: Statement | None = None
    """A query that runs first, in the write's transaction, and must return a row. End it with FOR UPDATE."""
    max_rows: int = Field(default=200, ge=1, le=10000)

    def expressions(self) -> list[str]:
        return list(self.values.values())

    def parameter_names(self) -> list[str]:
        return statements.numbered(f"{self.statement}\n{self.check or ''}")[1]

    def argument_names(self) -> list[str]:
        return [name for name in self.parameter_names() if name not in self.values]

    @property
    def is_conditional(self) -> bool:
        return self.check is not None

    @property
    def deletes(self) -> bool:
        return statements.verb(self.statement) == "delete"


class EmailCall(ShapedCall):
    action: Annotated[Literal["draft", "get_draft", "discard_draft", "send_draft", "send"], AnyCase]
    """`draft` and `send` take to, cc, subject and body. The others take draft_id."""

    @property
    def is_repeatable(self) -> bool:
        return self.action in {"draft", "discard_draft"}


CALL_SPECS: dict[str, type[Call]] = {
    "http": HttpCall,
    "mcp": McpCall,
    "sql": SqlCall,
    "email": EmailCall,
    "python": PythonCall,
}


def parse_call(kind: str, call: Any) -> Call:
    return _parse(kind, json.dumps(call, default=str))


@lru_cache(maxsize=2048)
def _parse(kind: str, text: str) -> Call:
    return CALL_SPECS[kind].model_validate(json.loads(text))
