"""How an operation is declared, and what all of them share: validation, If-Match and Idempotency-Key."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, TypeVar, get_type_hints

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from agentdesk.demo.store.database import Database, Refused, etag
from agentdesk.demo.store.sample import Record

Text = Annotated[str, Field(min_length=1, max_length=5000)]
Cents = Annotated[int, Field(ge=0, le=10**11)]


class Fields(BaseModel):
    """A request's body or, for a GET, its query."""

    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)


class Referenced(Fields):
    reference: str = ""
    """The caller's own name for what is created. Default: the Idempotency-Key."""


@dataclass(frozen=True)
class Call:
    database: Database
    path: Mapping[str, str]
    record: Record
    """The record that the path names first. What a write changes in it is saved."""


Handler = TypeVar("Handler", bound=Callable[[Call, Any], Any])


@dataclass(frozen=True)
class Operation:
    method: str
    path: str
    status: int
    handler: Callable[[Call, Any], Any]

    @cached_property
    def fields(self) -> type[Fields]:
        model: type[Fields] = get_type_hints(self.handler)["fields"]
        return model

    @cached_property
    def path_names(self) -> list[str]:
        return re.findall(r"\{(\w+)\}", self.path)

    def perform(
        self, database: Database, path: Mapping[str, str], given: Any, *, key: str = "", if_match: str = ""
    ) -> tuple[Any, str]:
        """The reply's body, and the ETag of the record that the path names."""
        fields = parse(self.fields, given)
        if isinstance(fields, Referenced):
            fields.reference = fields.reference or key
        if self.method == "GET":
            call = self._call(database, path)
            return self.handler(call, fields), etag(call.record) if call.record else ""
        request = json.dumps([self.method, self.path, dict(path), given], sort_keys=True)
        with database.transaction():
            # A repeat comes before If-Match: the change that the version would show is the caller's own.
            if key and (earlier := database.replay(key, request)) is not None:
                return earlier, ""
            call = self._call(database, path)
            if call.record and if_match and not {"*", etag(call.record)} & set(map(str.strip, if_match.split(","))):
                raise Refused(412, f"{call.record['id']} has changed since it was read.")
            reply = self.handler(call, fields)
            database.enter(f"{self.method} {self.path.format_map(path)}", given)
            if call.record:
                database.put(self._kind, call.record)
            if key:
                database.remember(key, request, reply)
        return reply, etag(reply) if reply is call.record else ""

    @property
    def _kind(self) -> str:
        return self.path_names[0].removesuffix("_id")

    def _call(self, database: Database, path: Mapping[str, str]) -> Call:
        return Call(database, path, database.get(self._kind, path[self.path_names[0]]) if path else {})


class Operations(list[Operation]):
    def __call__(self, method: str, path: str, status: int = 200) -> Callable[[Handler], Handler]:
        """Declare an operation. The function's name and docstring go into the OpenAPI description."""

        def declare(handler: Handler) -> Handler:
            self.append(Operation(method, path, status, handler))
            return handler

        return declare


Model = TypeVar("Model", bound=Fields)


def parse(model: type[Model], given: Any) -> Model:
    try:
        return model.model_validate(given)
    except ValidationError as error:
        problems = [f"{'.'.join(map(str, found['loc'])) or 'body'}: {found['msg']}." for found in error.errors()]
        raise Refused(422, " ".join(problems)) from None


def require(condition: object, otherwise: str) -> None:
    if not condition:
        raise Refused(422, otherwise)


def add_part(record: Record, field: str, mark: str, fields: Record) -> Record:
    """Append to a list inside a record. The second refund of ORD-1042 is ORD-1042-R2."""
    part = {"id": f"{record['id']}-{mark}{len(record[field]) + 1}", **fields}
    record[field].append(part)
    return part


def get_part(record: Record, field: str, name: str) -> Record:
    parts: list[Record] = record[field]
    for part in parts:
        if part["id"] == name:
            return part
    raise Refused(404, f"{record['id']} has no {name} among its {field}.")
