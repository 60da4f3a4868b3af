"""From arguments to an HTTP request, in which every argument stays data."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import quote, urlencode

import httpx2

from agentdesk.core import expressions, long_numbers
from agentdesk.core.errors import InvalidInput
from agentdesk.core.values import digest
from connectors.drivers.base import Inputs
from connectors.specs.calls import PLACEHOLDER, HttpCall

_SEPARATORS = {"comma": ",", "space": " ", "pipe": "|"}


def prepare(call: HttpCall, inputs: Inputs) -> dict[str, Any]:
    placed = {name for source in call.expressions() for name in expressions.fields(source, "args")}
    placed.update(call.argument_names())
    rest = {name: value for name, value in inputs.arguments.items() if name not in placed}
    bodiless = call.method in {"GET", "HEAD"}
    query = inputs.build(call.query) if call.query is not None else rest if bodiless else {}
    request: dict[str, Any] = {
        "method": call.method,
        "path": _path(call.path, inputs.arguments),
        "query": [list(pair) for pair in _pairs(query, call.styles)],
        "headers": _headers(call, inputs),
    }
    is_form = call.encoding != "json"  # A form has no null, and clears a field with an empty value.
    if call.body is not None:
        body = inputs.build(call.body, null_as_empty=is_form)
    else:
        rest = {name: "" if value is None and is_form else value for name, value in rest.items()}
        body = rest if not bodiless and (rest or call.method in {"POST", "PUT", "PATCH"}) else None
    if body is not None:
        if call.encoding != "json" and not isinstance(body, dict):
            raise InvalidInput("A form's body must be an object of names and values.")
        request["body"] = body
        if numbers := long_numbers.decimals_in(body):  # Once stored, they could not be told from text.
            request["numbers"] = numbers
    return request


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, sort_keys=True, ensure_ascii=False)


def _joined(value: Any, separator: str = ",") -> str:
    return separator.join(map(_text, value)) if isinstance(value, list) else _text(value)


def _path(template: str, arguments: Mapping[str, Any]) -> str:
    def fill(found: re.Match[str]) -> str:
        name = found[1]
        text = "" if arguments.get(name) is None else _joined(arguments[name])
        if not text:
            raise InvalidInput(f"{name} is required.", fields={name: f"{name} is required."})
        # Escaping is not enough for dots: servers and proxies resolve them, some after they have unescaped.
        if {".", ".."} & set(re.split(r"[/\\]", text)):
            message = f"{name} cannot be . or .., or hold them between slashes."
            raise InvalidInput(message, fields={name: message})
        return quote(text, safe="")

    return PLACEHOLDER.sub(fill, template)


def _pairs(values: Mapping[str, Any], styles: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    for name, value in values.items():
        style = styles.get(name)
        if value is None:
            continue
        if style == "json":
            yield name, _text(value)
        elif isinstance(value, dict):
            yield from _pairs({key if style == "flat" else f"{name}[{key}]": value[key] for key in sorted(value)}, {})
        elif isinstance(value, list) and style not in _SEPARATORS:
            for index, item in enumerate(value):
                yield from _pairs({f"{name}[{index}]" if isinstance(item, dict) else name: item}, {})
        else:
            yield name, _joined(value, _SEPARATORS.get(style or "", ","))


def _headers(call: HttpCall, inputs: Inputs) -> dict[str, str]:
    headers = {name: _joined(value) for name, value in inputs.build(call.headers).items() if value is not None}
    if call.idempotency_header and inputs.key:
        headers[call.idempotency_header] = inputs.key
    if call.if_match:
        if not inputs.versions.get(call.if_match):
            raise InvalidInput(f"The write needs the ETag of `{call.if_match}`, but the target sent none with it.")
        headers["If-Match"] = inputs.versions[call.if_match]
    for name, value in headers.items():
        if not value.isprintable() or value != value.strip():
            raise InvalidInput(f"The {name} header cannot hold line breaks, or start or end with a space.")
    return headers


def encode_body(call: HttpCall, request: Mapping[str, Any]) -> tuple[bytes | None, dict[str, str]]:
    """The body and its Content-Type. Keys are sorted, so a request that was stored as jsonb is resent byte for byte."""
    if "body" not in request:
        return None, {}
    body = request["body"]
    if call.encoding == "json":
        return long_numbers.dumps(body, request.get("numbers", ())).encode(), {"Content-Type": "application/json"}
    pairs = list(_pairs(dict(sorted(body.items())), call.styles))
    if call.encoding == "form":
        return urlencode(pairs).encode(), {"Content-Type": "application/x-www-form-urlencoded"}
    headers = {"Content-Type": f"multipart/form-data; boundary={digest(pairs)}"}
    files = [(name, (None, value.encode())) for name, value in pairs]
    return httpx2.Request("POST", "/", headers=headers, files=files).read(), headers
