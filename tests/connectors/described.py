"""Judges requests by a published OpenAPI 3 description, with none of the importer's code."""

import json
import re

from jsonschema import Draft4Validator, validators

from connectors.importing.openapi import read_document


def _type(validator, wanted, value, schema):
    if not (value is None and schema.get("nullable")):
        yield from Draft4Validator.VALIDATORS["type"](validator, wanted, value, schema)


def _enum(validator, wanted, value, schema):
    if value not in wanted and value not in map(str, wanted):
        yield from Draft4Validator.VALIDATORS["enum"](validator, wanted, value, schema)


# The published `oneOf` branches overlap, so that the descriptions' own examples match several.
Validator = validators.extend(
    Draft4Validator, {"type": _type, "enum": _enum, "oneOf": Draft4Validator.VALIDATORS["anyOf"]}
)


class Description:
    def __init__(self, path):
        self.document = read_document(path.read_bytes())

    def follow(self, node):
        while "$ref" in node:
            steps, node = node["$ref"].split("/")[1:], self.document
            for step in steps:
                node = node[step]
        return node

    def operation(self, request):
        """The id of the operation that a request is for. A fixed step beats a placeholder."""
        for path in sorted(self.document["paths"], key=lambda path: path.count("{")):
            matches = re.fullmatch(re.sub(r"\{.*?\}", "[^/]+", path), request.path)
            if matches and request.method.lower() in self.document["paths"][path]:
                return f"{request.method} {path}"
        return None

    def objections(self, request):
        if (found := self.operation(request)) is None:
            return [f"no operation for {request.method} {request.path}"]
        item = self.document["paths"][found.split()[1]]
        operation = item[request.method.lower()]
        parameters = [self.follow(one) for one in item.get("parameters", []) + operation.get("parameters", [])]
        query = {one["name"]: one for one in parameters if one["in"] == "query"}
        for name in [name for name, one in query.items() if one["schema"].get("type") == "object"]:
            exploded = query.pop(name)["schema"]
            for part in (exploded, *exploded.get("oneOf", [])):
                query |= {key: {"schema": item} for key, item in part.get("properties", {}).items()}
        problems = [f"{name} is missing" for name in query if query[name].get("required") and name not in request.query]
        problems += self._fields(request.query, {name: one["schema"] for name, one in query.items()})
        for one in parameters:
            if one["in"] == "header" and one["name"] in request.headers and one["name"] != "Accept":  # As OpenAPI says.
                problems += self._errors(one["schema"], request.headers[one["name"]])
        return problems + self._body(request, self.follow(operation.get("requestBody", {})))

    def _body(self, request, body):
        if not request.body:
            return ["the body is missing"] if body.get("required") else []
        if (media := body.get("content", {}).get(request.headers["Content-Type"])) is None:
            return [f"it takes no {request.headers['Content-Type']}"]
        schema = self.follow(media.get("schema", {}))
        if "json" in request.headers["Content-Type"]:
            return self._errors(schema, request.json)
        missing = [f"{name} is missing" for name in schema.get("required", []) if name not in request.form]
        return missing + self._fields(request.form, schema["properties"])

    def _fields(self, given, schemas):
        problems = [f"{name} is unknown" for name in given if name not in schemas]
        for name in set(given) & set(schemas):
            schema = self.follow(schemas[name])
            schema = self.follow(schema["items"]) if schema.get("type") == "array" else schema
            for text in given[name]:
                problems += self._errors(schema, text if schema.get("type", "string") == "string" else json.loads(text))
        return problems

    def _errors(self, schema, value):
        root = {"allOf": [schema], "components": self.document["components"]}
        return [error.message for error in Validator(root).iter_errors(value)]
