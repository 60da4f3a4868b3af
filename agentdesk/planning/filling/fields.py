"""What kind of value an argument wants, from its schema and its name."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum, auto
from functools import lru_cache
from typing import Any

from django.utils.functional import cached_property

from agentdesk.core import money
from agentdesk.planning.words import spaced, stems
from connectors.schemas import plain


class Wants(IntEnum):
    """In the order of filling: the surest kinds take their values first."""

    CHOICE = auto()
    EMAIL = auto()
    LINK = auto()
    DAY = auto()
    PATTERN = auto()
    ID = auto()
    MONEY = auto()
    NUMBER = auto()
    FLAG = auto()
    NAME = auto()
    QUERY = auto()
    HEADING = auto()
    PROSE = auto()
    OTHER = auto()


_BY_FORMAT = {
    "email": Wants.EMAIL,
    "uri": Wants.LINK,
    "date": Wants.DAY,
    "date-time": Wants.DAY,
    "uuid": Wants.ID,
    "text": Wants.PROSE,
    "markdown": Wants.PROSE,
}
_BY_LAST_WORD = {
    Wants.EMAIL: "email|mail|to|cc|recipient",
    Wants.LINK: "url|link|website",
    Wants.DAY: "date|day|on|due|deadline|since|until",
    Wants.ID: "id|number|no|code|sku|ref|reference|key|zip",
    Wants.NAME: "name|company|assignee|owner|city",
    Wants.QUERY: "q|query|search|keyword|term|filter",
    Wants.HEADING: "subject|title|summary|topic",
    Wants.PROSE: "reason|body|comment|content|description|message|note|text|detail|justification|explanation",
}


@dataclass(frozen=True)
class Field:
    name: str
    schema: Mapping[str, Any]
    """Of one value, if the argument is a list."""
    many: bool
    required: bool

    @cached_property
    def wants(self) -> Wants:
        kind, last = self.schema.get("type", "string"), spaced(self.name).rpartition(" ")[2]
        if "enum" in self.schema:
            return Wants.CHOICE
        if money.unit_of(self.name, self.schema):
            return Wants.MONEY
        if self.schema.get("format") in _BY_FORMAT:
            return _BY_FORMAT[self.schema["format"]]
        if kind in ("integer", "number"):
            if re.fullmatch(r"amount|price|total|cost|fee", last):
                return Wants.MONEY
            return Wants.ID if re.fullmatch(r"ids?|number|index", last) else Wants.NUMBER
        if kind != "string":
            return Wants.FLAG if kind == "boolean" else Wants.OTHER
        named = next((wants for wants, names in _BY_LAST_WORD.items() if re.fullmatch(f"(?:{names})s?", last)), None)
        if "pattern" in self.schema and named not in (Wants.DAY, Wants.EMAIL):
            return Wants.PATTERN
        return named or Wants.OTHER

    @property
    def identifies(self) -> bool:
        return self.wants in (Wants.PATTERN, Wants.ID, Wants.EMAIL)

    @cached_property
    def stems(self) -> set[str]:
        return stems(f"{spaced(self.name)} {self.schema.get('title', '')}") - {"id", "number"}

    def fits(self, value: Any) -> bool:
        return "pattern" not in self.schema or bool(re.search(self.schema["pattern"], str(value), re.ASCII))


@lru_cache(maxsize=4096)
def fields_of(parameters: str) -> tuple[Field, ...]:
    """From a schema as JSON, so that they outlive a change to the rest of the workspace."""
    root, found = json.loads(parameters), []
    for name, listed in root.get("properties", {}).items():
        schema = plain(listed, root)
        many = schema.get("type") == "array"
        one = plain(schema.get("items"), root) if many else schema
        if not schema.get("writeOnly") and one.get("format") != "password":
            found.append(Field(name, one, many, name in root.get("required", [])))
    return tuple(sorted(found, key=lambda field: (field.wants, not field.required)))
