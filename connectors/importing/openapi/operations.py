"""From each operation of a description to a tool's call and parameters."""

import re
from collections.abc import Collection
from dataclasses import replace
from typing import Any

from connectors import replies
from connectors.importing.offers import Offer, checked, tool_name, unused
from connectors.importing.openapi.dialect import Converter, Unsupported, flattened, is_file, resolved, sentence
from connectors.importing.openapi.suggestions import suggest_contract
from connectors.specs.calls import PLACEHOLDER

_METHODS = ("get", "head", "options", "post", "put", "patch", "delete", "trace")
_RESERVED = {"in", "true", "false", "null"}
_OWN_HEADERS = {"authorization", "accept", "accept-encoding", "content-type", "content-length", "host", "cookie"}
_KEY_HEADER = re.compile(r"(x-)?idempotency-?key", re.IGNORECASE)
_ENCODINGS = {
    r"application/(.+\+)?json|\*/\*": "json",
    r"application/x-www-form-urlencoded": "form",
    r"multipart/form-data": "multipart",
}
_STYLES = {
    "csv": "comma",
    "ssv": "space",
    "pipes": "pipe",
    "spaceDelimited": "space",
    "pipeDelimited": "pipe",
}


def offers_in(document: dict[str, Any], *, fixed_headers: Collection[str] = ()) -> list[Offer]:
    """Every operation, as an offer or as a refusal. The headers that the connector sets are no arguments."""
    skipped = {("header", name.lower()) for name in (*_OWN_HEADERS, *fixed_headers)} | _credential_names(document)
    offers: list[Offer] = []
    names: set[str] = set()
    for path, item in document["paths"].items():
        try:
            item = resolved(document, item)
        except Unsupported as reason:
            offers.append(Offer(path, unused(tool_name(path), names), refusal=str(reason)))
            continue
        for method in (key for key in item if key in _METHODS) if isinstance(item, dict) else ():
            offer = _offer(document, path, item, method, skipped)
            offers.append(replace(offer, name=unused(offer.name, names)))
    usable = {offer.id: offer for offer in offers if not offer.refusal}
    return [offer if offer.refusal else replace(offer, suggestion=suggest_contract(offer, usable)) for offer in offers]


def _credential_names(document: dict[str, Any]) -> set[tuple[str, str]]:
    try:
        schemes = document.get("securityDefinitions") or document["components"]["securitySchemes"]
        return {(scheme["in"], scheme["name"].lower()) for scheme in schemes.values() if "in" in scheme}
    except (LookupError, TypeError, AttributeError):
        return set()


def _offer(document: dict[str, Any], path: str, item: Any, method: str, skipped: set[tuple[str, str]]) -> Offer:
    operation = item[method] if isinstance(item[method], dict) else {}
    name = tool_name(str(operation.get("operationId") or f"{method} {path}"))
    offer = Offer(f"{method.upper()} {path}", name)
    try:
        offer = replace(offer, group=str(next(iter(operation.get("tags") or []), "")))
        request = _Request(document, method.upper(), path, skipped)
        request.read([*(item.get("parameters") or []), *(operation.get("parameters") or [])], operation)
    except Unsupported as reason:
        return replace(offer, refusal=str(reason))
    except (LookupError, TypeError, AttributeError, ValueError):
        return replace(offer, refusal="Its definition is malformed.")
    description = sentence(operation.get("summary") or operation.get("description")) or offer.id
    definition = {"description": description, "call": request.call, "parameters": request.parameters}
    hint = {"get": "Looks like a read", "head": "Looks like a read", "delete": "Deletes"}.get(method, "")
    hint = "Deprecated" if operation.get("deprecated") else hint
    offer = replace(offer, definition=definition, call=request.call, hint=hint, suggestion=request.guards)
    return checked("http", replace(offer, returns=_returns(document, operation)))


def _returns(document: dict[str, Any], operation: dict[str, Any]) -> dict[str, Any]:
    """Of its first success. A reply that is described badly does not stop the operation from being a tool."""
    try:
        reply = resolved(document, next(each for code, each in operation["responses"].items() if str(code)[0] == "2"))
        media = next((each for kind, each in reply.get("content", {}).items() if re.search(r"json|\*", kind)), reply)
        return replies.outline(media["schema"], document)
    except (Unsupported, StopIteration, LookupError, TypeError, AttributeError, ValueError):
        return {}


class _Request:
    def __init__(self, document: dict[str, Any], method: str, path: str, skipped: set[tuple[str, str]]) -> None:
        self._document, self._skipped = document, skipped
        self._schemas = Converter(document)
        self.call: dict[str, Any] = {"method": method, "path": path}
        self.parameters: dict[str, Any] = {"type": "object", "properties": {}}
        self.guards: dict[str, Any] = {}
        """Headers that it says make a write safe. They are only suggested, since nobody has checked that."""

    def read(self, declared: list[Any], operation: dict[str, Any]) -> None:
        listed = {(one["in"], one["name"]): one for one in (resolved(self._document, node) for node in declared)}
        renamed = {
            name: self._add(name, self._schema(listed.get(("path", name), {"type": "string"})), required=True)
            for name in dict.fromkeys(PLACEHOLDER.findall(self.call["path"]))
        }
        self.call["path"] = PLACEHOLDER.sub(lambda found: f"{{{renamed[found[1]]}}}", self.call["path"])
        for (place, name), parameter in listed.items():
            if (place, name.lower()) not in self._skipped:
                self._place(place, name, parameter)
        body = operation.get("requestBody") or _swagger_body(self._document, operation, list(listed.values()))
        self._body(resolved(self._document, body) or {})
        if self.call["method"] == "GET" and _passes_through(self.call.get("query")):
            del self.call["query"]

    def _schema(self, parameter: dict[str, Any]) -> dict[str, Any]:
        if parameter.get("style") in {"label", "matrix"}:
            raise Unsupported(f"Its parameter {parameter['name']} has the {parameter['style']} style.")
        holder = next(iter(parameter["content"].values())) if parameter.get("content") else parameter
        schema = self._schemas.convert(holder.get("schema", parameter))
        return {**schema, "description": text} if (text := sentence(parameter.get("description"))) else schema

    def _add(self, name: str, schema: dict[str, Any], *, required: bool) -> str:
        """Give the value an argument, under a name that an expression can use."""
        plain = re.sub(r"\W+", "_", name.replace("<", "_before").replace(">", "_after"), flags=re.ASCII).strip("_")
        plain = plain if plain[:1].isalpha() and plain not in _RESERVED else f"value_{plain}"
        argument = unused(plain, set(self.parameters["properties"]))
        self.parameters["properties"][argument] = schema
        if required:
            self.parameters.setdefault("required", []).append(argument)
        return argument

    def _place(self, place: str, name: str, parameter: dict[str, Any]) -> None:
        required = parameter.get("required") is True
        writes = self.call["method"] not in {"GET", "HEAD", "OPTIONS"}
        if place == "cookie" and required:
            raise Unsupported(f"It needs the cookie {name}.")
        if place == "header" and writes and _KEY_HEADER.fullmatch(name):
            self.guards["idempotency_header"] = name
        elif place == "header" and writes and name.lower() == "if-match":
            self.guards["if_match"] = True
        elif place in {"query", "header"}:
            schema = self._schema(parameter)
            argument = self._add(name, schema, required=required)
            self.call.setdefault("query" if place == "query" else "headers", {})[name] = f"args.{argument}"
            if place == "query":
                self._style(name, schema, parameter, for_objects="flat")

    def _style(self, name: str, schema: dict[str, Any], declared: dict[str, Any], *, for_objects: str) -> None:
        style = None
        if declared.get("content"):
            style = "json"
        elif "items" in schema or schema.get("type") == "array":
            if "swagger" in self._document:
                style = _STYLES.get(declared.get("collectionFormat", "csv"))
            elif not declared.get("explode", declared.get("style", "form") == "form"):
                style = _STYLES.get(declared.get("style", "form"), "comma")
        elif flattened(schema).get("type", "object") == "object":
            style = None if declared.get("style") == "deepObject" else for_objects
        if style:
            self.call.setdefault("styles", {})[name] = style

    def _body(self, body: dict[str, Any]) -> None:
        if self.call["method"] in {"GET", "HEAD"}:
            if body.get("required"):
                raise Unsupported(f"It needs a body on a {self.call['method']}.")
            return
        if not body.get("content"):
            self.call |= {"body": "null"} if self.call["method"] in {"POST", "PUT", "PATCH"} else {}
            return
        encoding, media = _readable(body["content"])
        schema = flattened(self._schemas.convert(media.get("schema")))
        self.call |= {"encoding": encoding} if encoding != "json" else {}
        if is_file(schema):
            raise Unsupported("It uploads a file, and a tool's arguments are text and numbers.")
        if not schema.get("properties"):
            self.call["body"] = f"args.{self._add('body', schema, required=bool(body.get('required')))}"
            return
        shape = self._fields(schema, media.get("encoding") or {}, is_form=encoding != "json")
        self.call |= {} if _passes_through(shape) else {"body": shape}

    def _fields(self, schema: dict[str, Any], encodings: dict[str, Any], *, is_form: bool) -> dict[str, str]:
        shape = {}
        for name, item in schema["properties"].items():
            required = name in schema.get("required", [])
            if not is_file(item):
                shape[name] = f"args.{self._add(name, item, required=required)}"
                if is_form:
                    self._style(name, item, encodings.get(name, {}), for_objects="json")
            elif required or len(schema["properties"]) == 1:
                raise Unsupported("It uploads a file, and a tool's arguments are text and numbers.")
        return shape


def _passes_through(shape: dict[str, str] | None) -> bool:
    return bool(shape) and all(source == f"args.{name}" for name, source in (shape or {}).items())


def _readable(content: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    for pattern, encoding in _ENCODINGS.items():
        for media_type, media in content.items():
            if re.fullmatch(pattern, media_type.partition(";")[0].strip().lower()):
                return encoding, media or {}
    raise Unsupported(f"Its body is {' or '.join(content)}, and only JSON and forms can be sent.")


def _swagger_body(document: dict[str, Any], operation: dict[str, Any], listed: list[Any]) -> dict[str, Any] | None:
    """Swagger 2 gives a body as parameters. This is the same as OpenAPI 3 would put it."""
    consumes = operation.get("consumes") or document.get("consumes") or []
    if body := next((one for one in listed if one["in"] == "body"), None):
        media = {"schema": body.get("schema")}
        return {"required": body.get("required"), "content": dict.fromkeys(consumes or ["application/json"], media)}
    if not (fields := {one["name"]: one for one in listed if one["in"] == "formData"}):
        return None
    schema = {"properties": fields, "required": [name for name, one in fields.items() if one.get("required")]}
    only_multipart = "multipart/form-data" in consumes and "application/x-www-form-urlencoded" not in consumes
    media_type = "multipart/form-data" if only_multipart else "application/x-www-form-urlencoded"
    return {"content": {media_type: {"schema": schema, "encoding": fields}}}
