"""Tool calls for a model that has none: it replies with one JSON object, held to a schema."""

import json
import re
from dataclasses import replace
from typing import Any

from pydantic_core import from_json

from agentdesk.core import long_numbers
from agentdesk.core.values import clean
from agentdesk.planning.providers.messages import Offer, Reply, Request, Round, Said, ToolCall, Unusable
from connectors import schemas

_FORMAT = """Reply with one JSON object and nothing else.
To use a tool: {"tool": "NAME", "arguments": {...}}
To reply to the user: {"answer": "TEXT"}
Tools:"""
# Servers turn the schema into a grammar, and long bounded repetitions make it too big.
_KEPT = ("type", "enum", "const", "required")
_SIMPLE_PATTERN = re.compile(r"\^(?:[\w#@ -]|\[[\w-]+\]|[+*?]|\{\d(?:,\d)?\})+\$")


def parsed(text: Any) -> dict[str, Any]:
    """The JSON object in a reply, even in a code fence or among other words. A broken one is never patched up."""
    if isinstance(text, str) and text.strip():
        try:
            text = json.JSONDecoder(parse_constant=_refuse, parse_float=long_numbers.number).raw_decode(
                text, text.index("{")
            )[0]
        except (ValueError, RecursionError):
            raise Unusable("That was not valid JSON. Send one complete JSON object.") from None
    if text and not isinstance(text, dict):
        raise Unusable("Send one JSON object of names and values.")
    return dict(clean(text or {}))


def _refuse(constant: str) -> None:
    raise ValueError(constant)


def encoded(request: Request) -> Request:
    history: list[Said] = []
    for each in request.history:
        if isinstance(each, Round):
            for exchange in each.exchanges:
                call = exchange.call
                if request.tools:
                    history.append(Said("assistant", json.dumps({"tool": call.name, "arguments": call.arguments})))
                history.append(Said("user", f"Result of {call.name}:\n{exchange.result}"))
        elif request.tools and each.role == "assistant" and not each.text.startswith("{"):
            history.append(Said("assistant", json.dumps({"answer": each.text})))
        else:
            history.append(each)
    if not request.tools:
        return replace(request, history=history)
    shapes = [_object(tool={"const": each.name}, arguments=_shape(each.parameters, each)) for each in request.tools]
    return Request(
        instructions="\n".join([request.instructions, _FORMAT, *map(_line, request.tools)]),
        history=history,
        schema={
            "type": "object",
            "anyOf": shapes if request.must_call else [*shapes, _object(answer={"type": "string"})],
        },
    )


def decoded(reply: Reply) -> Reply:
    if reply.calls or not re.match(r"\s*(?:```|\{)|.*\{\s*\"(?:tool|answer)\"", reply.text, re.DOTALL):
        return reply
    found = parsed(reply.text)
    if isinstance(found.get("tool"), str):
        return replace(reply, text="", calls=[ToolCall(found["tool"], found.get("arguments"))])
    if isinstance(found.get("answer"), str):
        return replace(reply, text=found["answer"])
    raise Unusable('The object needs either "tool" and "arguments", or "answer".')


def draft(text: str) -> str:
    """The answer so far, in an object that is still arriving."""
    try:
        found = from_json(text, allow_partial="trailing-strings")
    except ValueError:
        return ""
    return str(found.get("answer", "")) if isinstance(found, dict) else ""


def _object(**properties: Any) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def _shape(schema: Any, offer: Offer, depth: int = 0) -> dict[str, Any]:
    takes_null, schema = _takes_null(schema, offer), schemas.plain(schema, offer.parameters)
    shape = {name: schema[name] for name in _KEPT if name in schema}
    if _SIMPLE_PATTERN.fullmatch(schema.get("pattern", "")):
        shape["pattern"] = schema["pattern"]
    if "properties" in schema and depth < 4:
        shape["properties"] = {name: _shape(item, offer, depth + 1) for name, item in schema["properties"].items()}
        shape |= {"type": "object", "additionalProperties": False}
    if "items" in schema and depth < 4:
        shape["items"] = _shape(schema["items"], offer, depth + 1)
    return {"anyOf": [shape, {"type": "null"}]} if takes_null else shape


def _takes_null(schema: Any, offer: Offer) -> bool:
    parts = schemas.parts(schema, offer.parameters)
    return "null" in schemas.types(parts) or any(part.get("nullable") is True for part in parts)


def _line(offer: Offer) -> str:
    required = offer.parameters.get("required", [])
    parts = []
    for name, item in offer.parameters.get("properties", {}).items():
        schema = schemas.plain(item, offer.parameters)
        kind = "|".join(map(str, schema.get("enum", []))) or schema.get("type", "any")
        if kind in ("array", "object"):
            kind = json.dumps(_shape(schema, offer))
        kind += "|null" * _takes_null(item, offer)
        note = f" ({schema['description'][:120]})" if "description" in schema else ""
        parts.append(f"{name}{'' if name in required else '?'}: {kind}{note}")
    return f"- {offer.name}({', '.join(parts)}): {offer.description}"
