import json
from collections.abc import Mapping
from typing import IO, Any

from rest_framework.exceptions import ParseError
from rest_framework.parsers import JSONParser

from agentdesk.core import long_numbers
from agentdesk.core.values import clean


class StorableJsonParser(JSONParser):
    """Refuses what PostgreSQL could not store, and keeps long decimals whole: nothing sent is changed."""

    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> dict[str, Any]:
        try:
            body = json.loads(stream.read().decode(), parse_float=long_numbers.number)
        except ValueError as error:
            raise ParseError(f"JSON parse error - {error}") from None
        except RecursionError:
            raise ParseError("The body is nested too deeply.") from None
        if not isinstance(body, dict):
            raise ParseError("The body must be a JSON object.")
        if clean(body) != body:
            raise ParseError("The body holds a NUL, a lone surrogate, an infinite number or too deep a nesting.")
        return body
