"""The store's OpenAPI description, made from its operations."""

from collections.abc import Iterable
from typing import Any, get_args

from agentdesk.demo.store import orders
from agentdesk.demo.store.operations import Operation
from agentdesk.demo.store.sample import sample_state

_TYPES = {str: "string", int: "integer", bool: "boolean", list: "array"}
_FORMATS = {"on": {"format": "date"}, "at": {"format": "date-time"}}
_TEXT = {"type": "string"}


def describe(operations: Iterable[Operation], base_url: str) -> dict[str, Any]:
    paths: dict[str, dict[str, Any]] = {}
    for operation in operations:
        paths.setdefault(operation.path, {})[operation.method.lower()] = _operation(operation)
    about = "Sample data for the agentdesk demo. Nothing in it is real."
    info = {"title": "Sample store", "version": "1", "description": about}
    return {"openapi": "3.1.0", "info": info, "servers": [{"url": base_url}], "paths": paths}


def _operation(operation: Operation) -> dict[str, Any]:
    schema = _plain(operation.fields.model_json_schema())
    schema.pop("description", None)
    parameters = [{"name": name, "in": "path", "required": True, "schema": _TEXT} for name in operation.path_names]
    responses = {
        str(operation.status): {"description": "Done.", "content": {"application/json": _reply(operation)}},
        "404": {"description": "There is no such record."},
        "422": {"description": "Refused. Nothing has changed."},
    }
    described = {"operationId": operation.handler.__name__, "summary": operation.handler.__doc__}
    if operation.method == "GET":
        parameters += [{"name": name, "in": "query", "schema": field} for name, field in schema["properties"].items()]
        return {**described, "parameters": parameters, "responses": responses}
    parameters.append({"name": "Idempotency-Key", "in": "header", "schema": _TEXT})
    if operation.path_names:
        parameters.append({"name": "If-Match", "in": "header", "schema": _TEXT})
        responses["412"] = {"description": "The record has changed since its ETag was read."}
    body = {"requestBody": {"content": {"application/json": {"schema": schema}}}} if schema["properties"] else {}
    return {**described, "parameters": parameters, **body, "responses": responses}


def _reply(operation: Operation) -> dict[str, Any]:
    """A read of one record is described by a sample record of its kind."""
    if operation.method != "GET" or not operation.path.endswith("}"):
        return {}
    kind = operation.path_names[0].removesuffix("_id")
    record = next(iter(sample_state()[kind].values()))
    fields: dict[str, dict[str, Any]] = {name: {"type": _TYPES[type(value)]} for name, value in record.items()}
    for name, field in fields.items():
        field |= _FORMATS.get(name.rpartition("_")[2], {})
    if kind == "order":
        fields["status"] |= {"enum": get_args(orders.Status)}
    return {"schema": {"type": "object", "properties": fields}}


def _plain(schema: dict[str, Any]) -> dict[str, Any]:
    """Without pydantic's titles, and with a field that may be left out described by its type alone."""
    found = {name: value for name, value in schema.items() if name not in ("title", "anyOf") and value is not None}
    if "properties" in schema:
        found["properties"] = {name: _plain(field) for name, field in schema["properties"].items()}
    return {**schema.get("anyOf", [{}])[0], **found}
